//! What a coordinator is doing, written where any machine that sees the run can read it.

use std::time::{Duration, SystemTime};

use anyhow::Result;
use gamesweep_schemas::{Class, SlowRow};
use gamesweep_store::RunDirectory;
use serde::{Deserialize, Serialize};

use crate::process::{host_name, is_dead};

const DIRECTORY: &str = "work/activity";
/// A process that has not written for this long is taken for dead.
const MAX_SILENCE: Duration = Duration::from_secs(15);
/// No process writes a larger file than this, so a larger one is ignored.
const LARGEST_FILE: u64 = 16 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Activity {
    /// The process's host and id.
    pub process: String,
    /// When this was written, in seconds since 1970.
    pub updated: f64,
    pub ended: bool,
    pub units_done: u64,
    /// All the run's units, with an estimate for stages that are not yet divided.
    pub units: u64,
    pub units_per_second: f64,
    pub rows_per_second: f64,
    pub seconds_left: Option<u64>,
    /// The steps that have units leased to workers.
    pub steps: Vec<String>,
    pub workers: Vec<WorkerActivity>,
    /// The rows that are taking long, the longest first.
    #[serde(default)]
    pub slow: Vec<SlowRow>,
    /// How many units were given up.
    pub failed: u64,
    /// The first of those units.
    pub failures: Vec<Failure>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WorkerActivity {
    pub name: String,
    pub threads: u32,
    pub units_done: u64,
}

/// A unit that was given up.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Failure {
    pub step: String,
    pub stage: gamesweep_schemas::Fingerprint,
    pub unit: u64,
    pub error: String,
    /// Whether the sweep is to blame, so that resuming will not help.
    pub bad_input: bool,
    /// A failure that the first release stored has no class.
    pub class: Option<Class>,
}

pub(crate) fn seconds_now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

impl Activity {
    pub fn is_live(&self) -> bool {
        !self.ended && seconds_now() - self.updated < MAX_SILENCE.as_secs_f64()
    }

    /// Like [`is_live`](Self::is_live), but sees at once that a process on this machine has died.
    /// Containers can fool it, so it is used only in messages.
    pub fn seems_live(&self) -> bool {
        let local_id = self.process.strip_prefix(&format!("{}-", host_name()));
        self.is_live() && !local_id.is_some_and(is_dead)
    }

    fn path(&self) -> String {
        format!("{DIRECTORY}/{}.json", self.process.replace('/', "-"))
    }

    pub(crate) fn write(&self, run: &RunDirectory) -> Result<()> {
        run.make_directory(DIRECTORY)?;
        run.write_advisory(&self.path(), &serde_json::to_vec(self)?)
    }

    pub(crate) fn remove(&self, run: &RunDirectory) {
        let _ = run.remove(&self.path());
    }

    /// The latest activity of each process that has worked on a run, unless it has been removed.
    pub fn all(run: &RunDirectory) -> Vec<Self> {
        let read = |name| {
            let bytes = run.read(&format!("{DIRECTORY}/{name}"), LARGEST_FILE).ok()??;
            serde_json::from_slice(&bytes).ok()
        };
        run.list(DIRECTORY).unwrap_or_default().into_iter().filter_map(read).collect()
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "step `{}`, unit {}: {}", self.step, self.unit, self.error)
    }
}
