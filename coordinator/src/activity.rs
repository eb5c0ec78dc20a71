//! What a coordinator is doing, written where any machine that sees the run can read it.

use std::time::{Duration, SystemTime};

use anyhow::Result;
use gamesweep_schemas::{Class, Slow};
use rustix::{
    io::Errno,
    process::{Pid, test_kill_process},
};
use serde::{Deserialize, Serialize};

use gamesweep_store::RunDirectory;

const DIRECTORY: &str = "work/activity";
/// A process that has not written for this long is taken for dead.
const SILENCE: Duration = Duration::from_secs(15);
/// A larger file is no process's word, and is passed over.
const LARGEST_FILE: u64 = 16 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Activity {
    /// Host and process id.
    pub process: String,
    /// Seconds since 1970.
    pub updated: f64,
    pub ended: bool,
    pub units_done: u64,
    /// Counts an estimate for stages that are not yet divided.
    pub units: u64,
    pub units_per_second: f64,
    pub rows_per_second: f64,
    pub seconds_left: Option<u64>,
    /// The steps that have units out.
    pub steps: Vec<String>,
    pub workers: Vec<WorkerActivity>,
    /// The rows that are taking long, the longest first.
    #[serde(default)]
    pub slow: Vec<Slow>,
    /// How many units were given up, and the first of them.
    pub failed: u64,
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
    /// Format 1 has none.
    pub class: Option<Class>,
}

pub(crate) fn seconds_now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

impl Activity {
    pub fn is_live(&self) -> bool {
        !self.ended && seconds_now() - self.updated < SILENCE.as_secs_f64()
    }

    /// Like [`is_live`](Self::is_live), but quick to see the death of a process on this machine.
    /// Containers can fool it, so it is only for people.
    pub fn seems_live(&self) -> bool {
        let local = self.process.strip_prefix(&format!("{}-", crate::host_name()));
        let id = local.and_then(|id| Pid::from_raw(id.parse::<u32>().ok()?.try_into().ok()?));
        self.is_live() && id.is_none_or(|id| test_kill_process(id) != Err(Errno::SRCH))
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

    /// The last word of each process that has worked on a run and not been cleared away.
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
