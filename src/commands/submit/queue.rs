//! Slurm's commands, all aimed at one cluster and at this user's jobs.

use std::process::Command;

use anyhow::{Result, bail, ensure};
use gamesweep_schemas::bad_input;

use super::call;
use crate::shell::quoted;

/// The tasks that an array numbered from 1 may have under Slurm's default `MaxArraySize`.
pub const DEFAULT_ARRAY_LIMIT: u32 = 1000;

/// The beginnings of the variables that are kept from Slurm's commands.
const HIDDEN_VARIABLES: [&str; 4] = [
    // These are a user's defaults, which would hide jobs or start several coordinators.
    "SQUEUE_",
    "SCANCEL_",
    "SBATCH_ARRAY_INX",
    // These come from a job that we are running in. A new job overwrites only the one that it uses.
    "SLURM_MEM_PER_",
];

pub struct Queue {
    /// The cluster's name, or `None` for the local one.
    cluster: Option<String>,
}

impl Queue {
    /// The queue that `sbatch` would choose, given these options and our environment.
    pub fn chosen_by(options: &[String]) -> Result<Self> {
        let inherited = || {
            let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
            variable("SLURM_CLUSTERS").or_else(|| variable("SBATCH_CLUSTERS"))
        };
        let cluster = cluster_option(options).map(str::to_owned).or_else(inherited);
        if let Some(names) = &cluster
            && (names.contains(',') || names.eq_ignore_ascii_case("all"))
        {
            return Err(bad_input!(
                "sbatch may choose among the clusters `{names}`, and a run's jobs must all be on \
                 one. Name it: -- --clusters=NAME"
            ));
        }
        Ok(Self { cluster })
    }

    /// The id of the job of some name, if one is running or waiting to.
    pub fn find(&self, name: &str) -> Result<Option<String>> {
        let mut squeue = self.command("squeue");
        squeue.args(["--noheader", "--all", "--format=%A", &user_option()]);
        squeue.args(["--states=PENDING,RUNNING,SUSPENDED,CONFIGURING", &format!("--name={name}")]);
        // With --clusters, a line may name the cluster in spite of --noheader.
        let listing = call(&mut squeue, "")?;
        Ok(listing.lines().map(str::trim).find(|line| is_job_id(line)).map(str::to_owned))
    }

    /// How many tasks one array may have.
    pub fn array_limit(&self) -> Result<u32> {
        let settings = call(self.command("scontrol").args(["show", "config"]), "");
        let settings = settings.unwrap_or_default();
        let words =
            Vec::from_iter(settings.split([' ', '\n', '=', ',']).filter(|word| !word.is_empty()));
        let setting = |name: &str| {
            let pair = words.windows(2).find(|pair| pair[0].eq_ignore_ascii_case(name))?;
            pair[1].parse::<u32>().ok()
        };
        let last_index =
            setting("MaxArraySize").map_or(DEFAULT_ARRAY_LIMIT, |size| size.saturating_sub(1));
        let limit = last_index.min(setting("max_array_tasks").unwrap_or(u32::MAX));
        ensure!(
            limit > 0,
            "this cluster allows no job arrays: submit `gamesweep run --shard I/N` as separate jobs"
        );
        Ok(limit)
    }

    /// Submits a job whose options include `--parsable`, and returns its id.
    pub fn submit(&mut self, options: &[String], script: &str) -> Result<String> {
        let reply = call(self.command("sbatch").args(options), script)?;
        // A site's wrapper may print notices as well.
        for line in reply.lines().rev() {
            let (id, cluster) = line.split_once(';').unwrap_or((line, ""));
            if !is_job_id(id) {
                continue;
            }
            // A site's defaults may have chosen a cluster where the options did not.
            if !cluster.is_empty() {
                self.cluster = Some(cluster.to_owned());
            }
            return Ok(id.to_owned());
        }
        bail!("sbatch printed no job id, but `{reply}`")
    }

    /// Takes back jobs that were just submitted. If it cannot, `scancel` has said why.
    pub fn cancel(&self, ids: &[String]) {
        // With no ids, it would cancel all that the user has.
        if !ids.is_empty() {
            let _ = call(self.command("scancel").args(ids), "");
        }
    }

    /// The `squeue` or `scancel` for the jobs of some names, for the user to paste.
    pub fn command_line(&self, program: &str, names: &str) -> String {
        let mut words = vec![program.to_owned()];
        words.extend(self.cluster.iter().map(|name| format!("--clusters={}", quoted(name))));
        words.extend([user_option(), format!("--name={names}")]);
        words.join(" ")
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for (variable, _) in std::env::vars_os() {
            let name = variable.to_string_lossy();
            if HIDDEN_VARIABLES.iter().any(|start| name.starts_with(start)) {
                command.env_remove(&variable);
            }
        }
        // The option says the same, and the commands differ in which of these they read.
        command.env_remove("SLURM_CLUSTERS").env_remove("SBATCH_CLUSTERS");
        command.args(self.cluster.iter().map(|name| format!("--clusters={name}")));
        command
    }
}

/// The option that selects this user's jobs. Older releases of Slurm have no `--me`.
fn user_option() -> String {
    format!("--user={}", rustix::process::getuid().as_raw())
}

fn is_job_id(text: &str) -> bool {
    text.parse::<u64>().is_ok()
}

/// The value of the last `--clusters` or `-M` among options for `sbatch`.
fn cluster_option(options: &[String]) -> Option<&str> {
    let mut found = None;
    let mut words = options.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let joined =
            ["--clusters=", "--cluster=", "-M"].iter().find_map(|start| word.strip_prefix(start));
        if matches!(word, "--clusters" | "--cluster" | "-M") {
            found = words.next();
        } else if joined.is_some() {
            found = joined;
        }
    }
    found
}
