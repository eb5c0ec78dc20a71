//! The threads that compute. They are apart from the runtime that renews leases, so a busy
//! machine never looks dead.

use std::{
    collections::HashMap,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use anyhow::{Context, Result};
use arrow_array::RecordBatch;
use gamesweep_games::{Fault, watch::Watch};
use gamesweep_schemas::{Assignment, EachBatch, Fingerprint, Notes, Selection, SlowRow, Work};
use gamesweep_sweeps::{Sweep, Workspace};
use parking_lot::Mutex;

use crate::hub_link::ThroughCoordinator;

/// The memory set apart for the program and its buffers, which no thread gets.
const RESERVE: u64 = 48 << 20;

/// What a process may use.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    pub threads: usize,
    /// The memory of the whole process, in bytes.
    pub memory: u64,
}

impl Resources {
    /// One thread's share of the memory.
    pub fn thread_memory(self) -> usize {
        let shared = self.memory - RESERVE.min(self.memory / 4);
        usize::try_from(shared / self.threads as u64).unwrap_or(usize::MAX)
    }
}

/// A unit to run.
pub struct Job<T> {
    pub assignment: Assignment,
    /// Where the unit's batches go.
    pub output: T,
}

/// Work for a thread, and the sweep that it belongs to.
pub type Lease<T> = (Arc<Sweep>, Work<Job<T>>);

/// Where units come from and results go. Each method may block.
pub trait Link: Send + Sync + 'static {
    type Output;

    /// Whether its threads share hard rows, through [`exchange`](Self::exchange).
    const SHARES_ROWS: bool = true;

    /// The next work, or `None` when there will be no more.
    fn lease(&self) -> Option<Lease<Self::Output>>;

    fn read(&self, stage: Fingerprint, selection: &Selection, each: &mut EachBatch) -> Result<()>;

    /// Takes one batch of a unit's result.
    fn push(&self, output: &mut Self::Output, batch: RecordBatch) -> Result<()>;

    /// Ends a unit: its result is whole, or it failed.
    fn finish(&self, sweep: &Sweep, job: Job<Self::Output>, result: Result<Notes>);

    /// Sends a report on a hard row, and returns the reply. `None` if none can be had just now.
    fn exchange(&self, _report: Vec<u8>) -> Option<Vec<u8>> {
        None
    }

    /// Stops the run, because a thread that helped with a stage has seen its rules fail a check.
    fn refuse_rules(&self, _stage: Fingerprint, _error: anyhow::Error) {}
}

/// A handle through which another thread can see what the computing threads are doing.
#[derive(Clone, Default)]
pub struct ThreadMonitor(Arc<Mutex<HashMap<usize, WatchedThread>>>);

/// A thread, and the step that it is on.
struct WatchedThread {
    watch: Watch,
    step: String,
}

impl ThreadMonitor {
    /// The rows that are taking long.
    pub fn slow(&self) -> Vec<SlowRow> {
        let slow = |watched: &WatchedThread| {
            let row = watched.watch.slow()?;
            let seconds = row.elapsed.as_secs();
            let subpositions = row.subpositions;
            let name = row.name.unwrap_or_else(|| "a row".to_owned());
            Some(SlowRow { step: watched.step.clone(), name, seconds, subpositions, search: None })
        };
        self.0.lock().values().filter_map(slow).collect()
    }

    fn watch_this_thread(&self, thread: usize, sweep: &Sweep, stage: Fingerprint) {
        let plan = &sweep.plan;
        let step = plan.find(stage).map(|stage| plan.stages[stage].step.clone());
        let watched =
            WatchedThread { watch: Watch::of_this_thread(), step: step.unwrap_or_default() };
        self.0.lock().insert(thread, watched);
    }
}

/// Starts threads that run units until the link has no more. It does not wait for them.
pub fn work<L: Link>(link: &Arc<L>, resources: Resources) -> Result<ThreadMonitor> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(resources.threads)
        .thread_name(|index| format!("unit-{index}"));
    let link = link.clone();
    let monitor = ThreadMonitor::default();
    let handle = monitor.clone();
    pool.build().context("cannot start threads")?.spawn_broadcast(move |thread| {
        // A thread keeps its workspace between units, until the sweep changes or a unit fails.
        let mut warm: Option<(Arc<Sweep>, Workspace)> = None;
        while let Some((sweep, work)) = link.lease() {
            warm.take_if(|(known, _)| !Arc::ptr_eq(known, &sweep));
            let (_, workspace) = warm.get_or_insert_with(|| {
                let mut workspace = sweep.workspace(resources.thread_memory(), resources.threads);
                if L::SHARES_ROWS {
                    workspace.join(ThroughCoordinator(link.clone()));
                }
                (sweep.clone(), workspace)
            });
            let Work::Unit(mut job) = work else {
                if let Some((stage, error)) = sweep.help(workspace) {
                    link.refuse_rules(stage, error);
                }
                continue;
            };
            monitor.watch_this_thread(thread.index(), &sweep, job.assignment.stage);
            let result = run(&*link, &sweep, &mut job, workspace);
            if result.is_err() {
                warm = None;
            }
            link.finish(&sweep, job, result);
        }
    });
    Ok(handle)
}

fn run<L: Link>(
    link: &L,
    sweep: &Sweep,
    Job { assignment, output }: &mut Job<L::Output>,
    workspace: &mut Workspace,
) -> Result<Notes> {
    let read =
        |stage, selection: &Selection, each: &mut EachBatch| link.read(stage, selection, each);
    let unit = AssertUnwindSafe(|| {
        sweep.run(assignment, workspace, &read, &mut |batch| link.push(output, batch))
    });
    catch_unwind(unit).unwrap_or_else(|panic| Err(Fault::from_panic(&*panic).into()))
}
