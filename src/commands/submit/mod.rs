//! `submit`: launches a coordinator and workers on a cluster, whose own engine then places,
//! restarts and pre-empts them.

mod claim;
mod kubectl;
mod kubernetes;
mod queue;
mod slurm;

use std::{
    io::{ErrorKind, Write},
    process::{Command, Stdio},
};

use anyhow::{Result, anyhow, ensure};
use gamesweep_games::solve::Catalogue;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};

use crate::programs::Programs;

#[derive(clap::Subcommand)]
pub enum Submit {
    /// Submit a coordinator job and an array of workers; submitted again, it resumes
    #[command(after_help = "\
Example:
  gamesweep submit slurm mine.toml --out /scratch/me/mine --workers 50 --cpus 8 \\
      --memory 16GiB --time 4:00:00 --partition batch -- --account=maths")]
    Slurm(slurm::Slurm),
    /// Apply the manifests of a coordinator and a Job of workers; applied again, it resumes
    #[command(after_help = "\
Example:
  gamesweep submit kubernetes mine.toml --image registry.example/gamesweep:0.1.0 --workers 20 --cpus 4")]
    Kubernetes(kubernetes::Kubernetes),
}

impl Submit {
    pub fn run(self, catalogue: Catalogue, programs: &Programs) -> Result<()> {
        match self {
            Self::Slurm(command) => command.run(catalogue, &programs.gamesweep()?),
            Self::Kubernetes(command) => command.run(catalogue),
        }
    }
}

/// Fills in a template. Its values are quoted by the caller, or by the `tojson` filter.
fn render(template: &str, values: minijinja::Value) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_trim_blocks(true);
    Ok(environment.render_str(template, values)? + "\n")
}

/// Runs one of the cluster's programs with some input, and returns its output.
fn call(command: &mut Command, input: &str) -> Result<String> {
    let program = command.get_program().display().to_string();
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = started.map_err(|error| match error.kind() {
        ErrorKind::NotFound => {
            anyhow!("there is no `{program}` on the PATH; --dry-run prints what would be submitted")
        }
        _ => anyhow!("cannot start {program}: {error}"),
    })?;
    // If it stops reading, its own message and status say why.
    let _ = child.stdin.take().map(|mut pipe| pipe.write_all(input.as_bytes()));
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "{program} failed ({})", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// A name with only what a job's or a Service's name may hold. Different names may give the same.
fn plain_name(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = Vec::from_iter(["gamesweep"].into_iter().chain(words)).join("-").to_lowercase();
    name[..name.len().min(36)].trim_end_matches('-').to_owned()
}
