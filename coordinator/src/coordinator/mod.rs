//! The scheduler joined to the run directory and a clock.

mod leases;
mod progress;
mod results;
mod searches;
mod stages;

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use anyhow::Result;
use gamesweep_schemas::{Classified, Fingerprint, Manifest, Size, SlowRow, Work};
use gamesweep_store::{RunDirectory, StageStore, Survey};
use parking_lot::{Condvar, Mutex};
use tokio::sync::Notify;

pub use self::searches::Searches;
use crate::{
    Activity, Failure, WorkerActivity,
    claims::Claims,
    scheduler::{InitialStage, Scheduler, Shard, State, Unit, WorkerId},
};

/// How many units that were given up are remembered with their errors.
const FAILURES_KEPT: usize = 100;

/// What the coordinator asks of the sweep.
pub trait Divide: Send + Sync {
    /// How many units the stage at this index has, given its sealed inputs.
    fn units(&self, stage: usize, inputs: &[Size]) -> Result<u64>;

    /// A guess at the stage's units, for use before its inputs are known.
    fn expected_units(&self, stage: usize) -> u64;
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub lease_time: Duration,
    pub shard: Option<Shard>,
}

/// Why no more units are handed out.
#[derive(Clone, Debug)]
pub enum Ending {
    Complete,
    /// Some units were given up, and all that does not depend on them is done.
    Stuck,
    Stopped(Classified),
}

/// What this process has committed.
#[derive(Clone, Copy, Default)]
struct CommitCounts {
    units: u64,
    rows: u64,
}

struct ConnectedWorker {
    activity: WorkerActivity,
    last_heard: Duration,
    slow: Vec<SlowRow>,
}

struct Shared {
    scheduler: Scheduler,
    stopped: Option<Classified>,
    workers: HashMap<WorkerId, ConnectedWorker>,
    /// The first [`FAILURES_KEPT`] of the units that were given up.
    failures: BTreeMap<Unit, Failure>,
    committed: CommitCounts,
    /// What had been committed at recent times, from which the rates are worked out.
    recent_counts: VecDeque<(Duration, CommitCounts)>,
}

pub struct Coordinator {
    pub run: RunDirectory,
    pub manifest: Manifest,
    pub options: Options,
    divide: Box<dyn Divide>,
    searches: Option<Box<dyn Searches>>,
    stage_indices: HashMap<Fingerprint, usize>,
    stages: Vec<OnceLock<Arc<StageStore>>>,
    claims: Option<Claims>,
    started: Instant,
    shared: Mutex<Shared>,
    /// Held while `views.sql` is made, so that an older state never overwrites a newer one.
    views: Mutex<()>,
    /// These wake the threads and the tasks that wait for work, or for the end of the run.
    changed: Condvar,
    pub(crate) changed_async: Notify,
}

impl Coordinator {
    /// Starts coordinating a run that has been surveyed and repaired.
    pub fn start(
        survey: Survey,
        divide: Box<dyn Divide>,
        searches: Option<Box<dyn Searches>>,
        options: Options,
    ) -> Result<Arc<Self>> {
        let specs = &survey.manifest.plan.stages;
        let needed = survey.needed();
        let initial = |(index, spec): (usize, &gamesweep_schemas::StageSpec)| InitialStage {
            inputs: spec.awaited().collect(),
            needed: needed[index],
            complete: survey.is_finished(index),
        };
        let initial_stages = specs.iter().enumerate().map(initial).collect();
        let stage_indices = specs.iter().map(|spec| spec.fingerprint).zip(0..).collect();
        let stores = survey.stages.iter().cloned();
        let claims = options.shard.map(|_| Claims::new(&survey.run, options.lease_time));
        let coordinator = Arc::new(Self {
            stage_indices,
            stages: stores.map(|store| store.map_or_else(OnceLock::new, OnceLock::from)).collect(),
            claims: claims.transpose()?,
            shared: Mutex::new(Shared {
                scheduler: Scheduler::new(initial_stages, options.lease_time, options.shard),
                stopped: None,
                workers: HashMap::new(),
                failures: BTreeMap::new(),
                committed: CommitCounts::default(),
                recent_counts: VecDeque::from([(Duration::ZERO, CommitCounts::default())]),
            }),
            run: survey.run,
            manifest: survey.manifest,
            options,
            divide,
            searches,
            started: Instant::now(),
            views: Mutex::new(()),
            changed: Condvar::new(),
            changed_async: Notify::new(),
        });
        for old in Activity::all(&coordinator.run).iter().filter(|activity| !activity.is_live()) {
            old.remove(&coordinator.run);
        }
        coordinator.write_views()?;
        coordinator.open_ready_stages()?;
        Ok(coordinator)
    }

    fn now(&self) -> Duration {
        self.started.elapsed()
    }

    fn notify_waiters(&self) {
        self.changed.notify_all();
        self.changed_async.notify_waiters();
    }

    /// Ends the run, unfinished. The first reason is the one kept.
    pub fn stop(&self, reason: anyhow::Error) {
        self.shared.lock().stopped.get_or_insert(Classified::of(&reason));
        self.notify_waiters();
    }

    /// Stops the run if `result` is an error. This is for failures of the run directory, which
    /// every unit would meet.
    fn stop_on_error<T>(&self, result: Result<T>) -> Result<T> {
        result.inspect_err(|error| self.stop(Classified::of(error).into_error()))
    }

    pub fn ending(&self) -> Option<Ending> {
        self.shared.lock().ending()
    }

    pub fn store(&self, stage: usize) -> Option<&Arc<StageStore>> {
        self.stages[stage].get()
    }

    /// Waits for the run to end, or for `timeout` to pass.
    pub async fn ended_within(&self, timeout: Duration) -> Option<Ending> {
        let ended = async {
            loop {
                let changed = self.changed_async.notified();
                match self.ending() {
                    Some(ending) => break ending,
                    None => changed.await,
                }
            }
        };
        tokio::time::timeout(timeout, ended).await.ok()
    }
}

impl Shared {
    fn ending(&self) -> Option<Ending> {
        match (&self.stopped, self.scheduler.state()) {
            (Some(reason), _) => Some(Ending::Stopped(reason.clone())),
            (None, State::Complete) => Some(Ending::Complete),
            (None, State::Stuck) => Some(Ending::Stuck),
            (None, State::Running) => None,
        }
    }

    /// Chooses a worker's next work. Units that nobody has come first, then help with a hard row,
    /// and last a copy of an overdue unit.
    fn lease(
        &mut self,
        worker: WorkerId,
        wants_help: bool,
        now: Duration,
    ) -> Result<Option<Work<Unit>>, Ending> {
        if self.stopped.is_none() {
            let unit = if wants_help {
                self.scheduler.lease_waiting(worker, now)
            } else {
                self.scheduler.lease(worker, now)
            };
            if let Some(unit) = unit {
                return Ok(Some(Work::Unit(unit)));
            }
        }
        match self.ending() {
            Some(ending) => Err(ending),
            None => Ok(wants_help.then_some(Work::Help)),
        }
    }
}
