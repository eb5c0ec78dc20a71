//! `worker`: computes units for a coordinator elsewhere.

use std::{net::Ipv6Addr, path::PathBuf, time::Duration};

use anyhow::{Result, anyhow, bail};
use gamesweep_coordinator::process_name;
use gamesweep_games::solve::Catalogue;
use gamesweep_schemas::{BadInput, bad_input};
use gamesweep_worker::{RemoteWorker, StopReason, Target};

use crate::{
    log,
    resources::{self, Limits},
    supervise::{self, Signals},
};

/// How to reach a coordinator.
#[derive(clap::Args)]
pub struct Join {
    /// The run's join.toml, or a copy of it
    #[arg(long, value_name = "FILE")]
    join: PathBuf,
    /// A HOST:PORT to try before the one in the file, such as a forwarded port
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    address: Option<String>,
}

/// Brackets an IPv6 host, which comes bare from Kubernetes.
fn parse_address(text: &str) -> Result<String, String> {
    match text.rsplit_once(':') {
        Some((host, port)) if host.parse::<Ipv6Addr>().is_ok() => Ok(format!("[{host}]:{port}")),
        _ => Ok(text.to_owned()),
    }
}

impl Join {
    pub fn target(self) -> Target {
        Target { join_file: self.join, address: self.address }
    }
}

#[derive(clap::Args)]
pub struct Work {
    #[command(flatten)]
    join: Join,
    /// How long to wait for a coordinator that has not started, or has gone
    #[arg(long, value_name = "TIME", default_value = "24h", value_parser = humantime::parse_duration)]
    wait: Duration,
    /// Exit with N, not 1, if the run has failed or no coordinator came: when a restart would not help
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    final_status: Option<u8>,
    #[command(flatten)]
    limits: Limits,
}

impl Work {
    pub fn run(self, catalogue: Catalogue) -> Result<()> {
        let resources = self.limits.resolve();
        let name = process_name();
        tracing::info!("worker {name} has {}", resources::describe(resources));
        let fail_permanently = |error: anyhow::Error| match self.final_status {
            Some(status) => {
                log::line(&format!("error: {error:#}"));
                std::process::exit(status.into())
            }
            None => Err(error),
        };
        supervise::on_runtime(1, async {
            let mut signals = Signals::catch()?;
            let remote =
                RemoteWorker::start(self.join.target(), self.wait, name, resources, catalogue)?;
            let stop_reason = tokio::select! {
                stop_reason = remote.stop_reason() => Some(stop_reason),
                () = signals.received() => None,
            };
            remote.leave().await;
            match stop_reason {
                Some(StopReason::Complete) => tracing::info!("the run is complete"),
                Some(StopReason::TimedOut(cause)) => {
                    let waited = humantime::format_duration(self.wait);
                    return fail_permanently(anyhow!("gave up after {waited}: {cause}"));
                }
                Some(StopReason::Failed(error)) if error.is::<BadInput>() => {
                    return Err(bad_input!("{error:#}"));
                }
                Some(StopReason::Failed(error)) => return fail_permanently(anyhow!("{error:#}")),
                None => bail!("interrupted; the units in flight go to other workers"),
            }
            Ok(())
        })
    }
}
