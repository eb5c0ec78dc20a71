//! `coordinator`: serves a run's units over gRPC.

use std::{
    net::{SocketAddr, ToSocketAddrs},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Context, Result};
use gamesweep_coordinator::{
    Activity, Ending, host_name,
    service::{self, Credentials},
};
use gamesweep_games::solve::Catalogue;
use gamesweep_proto::JoinFile;
use gamesweep_schemas::{BadInput, layout};
use gamesweep_store::RunDirectory;
use tokio::net::TcpListener;

use crate::{
    opening::Destination,
    resources::Limits,
    shell::quoted,
    sources::SweepSource,
    supervise::{self, JoinFileAction, LeaseTime, Signals},
};

/// The memory that writing one result may take.
const UPLOAD_MEMORY: u64 = 32 << 20;
/// How long workers are told of bad input. Kubernetes needs this long to route them to a new
/// coordinator.
const REFUSAL_TIME: Duration = Duration::from_secs(30);
/// How often a coordinator that only serves `fetch` looks whether the run still has its sweep.
const SWEEP_CHECK_INTERVAL: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Coordinate {
    #[command(flatten)]
    destination: Destination,
    /// The address to listen on; [::] is all of IPv4 and IPv6. Port 0 is the run's last port if that is free, or else any
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = parse_address)]
    listen: SocketAddr,
    /// The HOST or HOST:PORT that workers dial [default: the address listened on, or this host's name]
    #[arg(long, value_name = "ADDR")]
    advertise: Option<String>,
    /// Stay up when the run has ended, for `fetch`, until stopped
    #[arg(long)]
    keep_serving: bool,
    /// Also answer gRPC health checks, in plain text, on this address
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    health: Option<SocketAddr>,
    /// Use the certificate, key and token in this file, as `submit kubernetes` makes it
    #[arg(long, value_name = "FILE")]
    credentials: Option<PathBuf>,
    /// The bytes of each worker's thread, if they all have the same: rows that did not fit in as much are not tried again
    #[arg(long, value_name = "BYTES", hide = true)]
    worker_thread_memory: Option<u64>,
    #[command(flatten)]
    lease: LeaseTime,
    #[command(flatten)]
    limits: Limits,
}

fn parse_address(text: &str) -> Result<SocketAddr, String> {
    let found = text
        .to_socket_addrs()
        .map_err(|error| format!("{error}; write HOST:PORT, as in 0.0.0.0:7457"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or("the name has no address".to_owned())
}

/// Makes credentials, and saves them for the run's next coordinator if it can.
fn new_credentials(run: &RunDirectory) -> Result<Credentials> {
    let credentials = Credentials::generate()?;
    if let Err(error) = credentials.save(run) {
        tracing::warn!(
            "{error:#}. If this coordinator is restarted, workers that have a copy of join.toml \
             will need the new one"
        );
    }
    Ok(credentials)
}

impl Coordinate {
    pub fn run(self, catalogue: Catalogue) -> Result<()> {
        self.limits.limit_script_memory();
        let resources = self.limits.resolve();
        supervise::on_runtime(resources.threads.min(8), async {
            // Health checks start first, since checking a large run takes longer than a probe will
            // wait.
            if let Some(address) = self.health {
                service::serve_health(address)?;
            }
            let source = SweepSource::find(&self.destination.sweep, catalogue)?;
            let given = self.credentials.as_deref().map(Credentials::read).transpose()?;
            let run = self.destination.directory(&source)?;
            let known = given.clone().or_else(|| Credentials::load_saved(&run));
            let listener =
                self.listener(known.as_ref().and_then(|_| service::read_join_file(&run)))?;
            for other in Activity::all(&run).iter().filter(|other| other.seems_live()) {
                tracing::warn!(
                    "{} is already working on this run. No result is at risk, but join.toml will name this coordinator, and older copies of it will not",
                    other.process
                );
            }
            let changes = self.destination.changes();
            let options = self.lease.options(None);
            let started =
                supervise::start(&source, &run, changes, self.worker_thread_memory, options);
            // Workers that were launched with these credentials would wait for us in vain.
            if let (Err(error), Some(credentials)) = (&started, &given)
                && error.is::<BadInput>()
            {
                tracing::warn!("turning workers away: {error:#}");
                service::reject_workers(listener, credentials, format!("{error:#}"))?;
                tokio::time::sleep(REFUSAL_TIME).await;
                return started.map(drop);
            }
            let (planned, coordinator) = started?;
            let mut signals = Signals::catch()?;
            if matches!(coordinator.ending(), Some(Ending::Complete)) && !self.keep_serving {
                return supervise::close(&coordinator, JoinFileAction::Close);
            }
            let run = &coordinator.run;
            let credentials = known.map_or_else(|| new_credentials(run), Ok)?;
            let mut join_file = credentials.join_file(&self.advertised(listener.local_addr()?));
            // The file is written before any worker is answered, so that a rejected worker finds
            // the new one.
            service::write_join_file(run, &join_file)?;
            let uploads = (resources.memory / 2 / UPLOAD_MEMORY).clamp(2, 64) as usize;
            service::serve(coordinator.clone(), listener, &credentials, uploads)?;
            tracing::info!(
                "serving at {}; add workers with: gamesweep worker --join {}",
                join_file.address,
                quoted(run.path(layout::JOIN))
            );
            // A second coordinator on the run replaces the join file. If that one dies, this writes
            // ours again, so that its workers come here.
            let reclaim = || {
                let is_ours = || service::read_join_file(run).as_ref() == Some(&join_file);
                if !coordinator.has_workers() && !is_ours() && coordinator.is_alone() {
                    let _ = service::write_join_file(run, &join_file);
                }
            };
            let watched =
                supervise::watch(&coordinator, &planned.sweep, &mut signals, reclaim).await;
            if watched.is_ok() && !self.keep_serving {
                service::close_join_file(run, true)?;
            }
            if matches!(coordinator.ending(), Some(Ending::Stopped(_))) && watched.is_err() {
                let _ = service::mark_stopped(run, &join_file);
                return watched;
            }
            service::wait_for_workers(&coordinator).await;
            if self.keep_serving {
                match &watched {
                    Ok(()) => {
                        join_file.complete = true;
                        service::write_join_file(run, &join_file)?;
                        supervise::close(&coordinator, JoinFileAction::Keep)?;
                    }
                    Err(error) => tracing::warn!("{error:#}"),
                }
                tracing::info!("the run has ended; serving `fetch` until stopped");
                while tokio::time::timeout(SWEEP_CHECK_INTERVAL, signals.received()).await.is_err()
                {
                    run.check_sweep()?;
                }
            }
            match watched {
                Ok(()) if self.keep_serving => service::close_join_file(run, true),
                Ok(()) => supervise::close(&coordinator, JoinFileAction::Close),
                Err(error) => {
                    let _ = service::mark_stopped(run, &join_file);
                    Err(error)
                }
            }
        })
    }

    /// Takes the port of the `last` coordinator with our credentials if it can, so that copies of
    /// `join.toml` stay good.
    fn listener(&self, last: Option<JoinFile>) -> Result<TcpListener> {
        let last_port = last.and_then(|join| join.address.rsplit_once(':')?.1.parse().ok());
        let on_last_port = last_port
            .filter(|_| self.listen.port() == 0)
            .and_then(|port| service::listen(SocketAddr::new(self.listen.ip(), port)).ok());
        on_last_port
            .map_or_else(|| service::listen(self.listen), Ok)
            .with_context(|| format!("cannot listen on {}", self.listen))
    }

    /// The address for the join file, given the one that the listener is `bound` to.
    fn advertised(&self, bound: SocketAddr) -> String {
        let has_port = |address: &str| {
            address.rsplit_once(':').is_some_and(|(host, port)| {
                port.parse::<u16>().is_ok() && (!host.contains(':') || host.ends_with(']'))
            })
        };
        match &self.advertise {
            Some(address) if has_port(address) => address.clone(),
            Some(host) if host.contains(':') && !host.starts_with('[') => {
                format!("[{host}]:{}", bound.port())
            }
            Some(host) => format!("{host}:{}", bound.port()),
            None if bound.ip().is_unspecified() => format!("{}:{}", host_name(), bound.port()),
            None => bound.to_string(),
        }
    }
}
