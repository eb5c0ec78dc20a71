//! Workers, and the units that they hold.

use std::time::Duration;

use anyhow::Result;
use gamesweep_schemas::{Assignment, Class, Classified, Fingerprint, SlowRow, Work};

use super::{ConnectedWorker, Coordinator, Ending, FAILURES_KEPT, Shared};
use crate::{
    Failure, WorkerActivity,
    scheduler::{MAX_LOSSES, Unit, WorkerId},
};

/// How soon a unit that another shard has claimed is looked at again.
const CLAIM_POLL: Duration = Duration::from_millis(100);
/// The worker that the scheduler is told of when another shard has done a unit. It holds no lease.
const ANOTHER_SHARD: WorkerId = WorkerId::MAX;

impl Coordinator {
    /// Records that a worker is connected, and has been heard from now.
    pub fn register(&self, worker: WorkerId, name: &str, threads: u32) {
        let now = self.now();
        let mut shared = self.shared.lock();
        let activity = WorkerActivity { name: name.to_owned(), threads, units_done: 0 };
        let connected = ConnectedWorker { activity, last_heard: now, slow: Vec::new() };
        shared.workers.entry(worker).or_insert(connected).last_heard = now;
    }

    /// Notes the rows that are taking a worker long.
    pub fn set_slow_rows(&self, worker: WorkerId, slow: Vec<SlowRow>) {
        self.shared.lock().workers.entry(worker).and_modify(|connected| connected.slow = slow);
    }

    /// Takes back a worker's units, and forgets it.
    pub fn deregister(&self, worker: WorkerId) {
        let mut shared = self.shared.lock();
        shared.scheduler.deregister(worker);
        shared.workers.remove(&worker);
        drop(shared);
        self.notify_waiters();
    }

    pub fn has_workers(&self) -> bool {
        !self.shared.lock().workers.is_empty()
    }

    /// Finds work if there is some now. The error says why there will be no more.
    pub fn try_lease(&self, worker: WorkerId) -> Result<Option<Work<Assignment>>, Ending> {
        let wants_help = self.wants_help();
        let work = self.shared.lock().lease(worker, wants_help, self.now())?;
        Ok(work.and_then(|work| self.assignment(work)))
    }

    fn assignment(&self, work: Work<Unit>) -> Option<Work<Assignment>> {
        let Work::Unit(unit) = work else { return Some(Work::Help) };
        let store = self.store(unit.stage)?;
        Some(Work::Unit(Assignment {
            stage: store.spec.fingerprint,
            unit: unit.index,
            division: store.division.clone(),
        }))
    }

    /// Blocks a thread of this process until it has work. Returns `None` when the run has ended.
    pub fn lease(&self, worker: WorkerId) -> Option<Work<Assignment>> {
        loop {
            let wants_help = self.wants_help();
            let mut shared = self.shared.lock();
            let Some(work) = shared.lease(worker, wants_help, self.now()).ok()? else {
                self.changed.wait_for(&mut shared, CLAIM_POLL);
                continue;
            };
            drop(shared);
            let is_ours = match work {
                Work::Unit(unit) => self.stop_on_error(self.claim(worker, unit)).ok()?,
                Work::Help => true,
            };
            if is_ours {
                return self.assignment(work);
            }
        }
    }

    /// Whether a unit is this process's to do: no other shard has done it or is doing it.
    fn claim(&self, worker: WorkerId, unit: Unit) -> Result<bool> {
        let (Some(claims), Some(store)) = (&self.claims, self.store(unit.stage)) else {
            return Ok(true);
        };
        self.run.check_sweep()?;
        let stage = store.spec.fingerprint;
        if !store.look_for(unit.index)? {
            if !claims.take(stage, unit.index) {
                self.shared.lock().scheduler.defer(worker, unit, self.now() + CLAIM_POLL);
                return Ok(false);
            }
            // Its last claimant may have finished between the look and the claim.
            if !store.look_for(unit.index)? {
                return Ok(true);
            }
            claims.release(stage, unit.index);
        }
        self.shared.lock().scheduler.commit(ANOTHER_SHARD, unit, self.now());
        self.advance(unit.stage, store)?;
        Ok(false)
    }

    fn unit(&self, stage: Fingerprint, index: u64) -> Option<Unit> {
        Some(Unit { stage: *self.stage_indices.get(&stage)?, index })
    }

    pub fn renew(&self, worker: WorkerId, units: impl IntoIterator<Item = (Fingerprint, u64)>) {
        for (stage, index) in units {
            if let Some(unit) = self.unit(stage, index) {
                self.shared.lock().scheduler.renew(worker, unit, self.now());
                self.claims.iter().for_each(|claims| claims.renew(stage, index));
            }
        }
    }

    /// Renews all the leases of a worker that lives and dies with this process.
    pub fn renew_all(&self, worker: WorkerId) {
        let now = self.now();
        let mut shared = self.shared.lock();
        let held =
            Vec::from_iter(shared.scheduler.leases().filter(|&(_, holder)| holder == worker));
        held.iter().for_each(|&(unit, _)| shared.scheduler.renew(worker, unit, now));
        shared.workers.entry(worker).and_modify(|connected| connected.last_heard = now);
        drop(shared);
        if let Some(claims) = &self.claims {
            for (unit, _) in held {
                claims.renew(self.manifest.plan.stages[unit.stage].fingerprint, unit.index);
            }
        }
    }

    /// Takes back a unit that has no result. The error's class decides whether it is tried again.
    pub fn fail(&self, worker: WorkerId, stage: Fingerprint, index: u64, error: Classified) {
        let Some(unit) = self.unit(stage, index) else { return };
        self.claims.iter().for_each(|claims| claims.release(stage, index));
        if error.false_rules.is_some() {
            self.stop(error.clone().into_error());
        }
        let mut shared = self.shared.lock();
        let given_up = if shared.stopped.is_some() || error.class == Class::Transport {
            shared.scheduler.give_back(worker, unit);
            false
        } else if error.class == Class::BadInput {
            shared.scheduler.give_up(worker, unit)
        } else {
            shared.scheduler.fail(worker, unit)
        };
        if given_up {
            self.note_given_up(&mut shared, unit, error);
        }
        drop(shared);
        self.notify_waiters();
    }

    fn note_given_up(&self, shared: &mut Shared, unit: Unit, error: Classified) {
        let spec = &self.manifest.plan.stages[unit.stage];
        let failure = Failure {
            step: spec.step.clone(),
            stage: spec.fingerprint,
            unit: unit.index,
            error: error.message,
            bad_input: error.class == Class::BadInput,
            class: Some(error.class),
        };
        if shared.failures.is_empty() && shared.ending().is_none() {
            tracing::warn!("giving up on {failure}; going on with the rest");
        }
        shared.failures.insert(unit, failure);
        if shared.failures.len() > FAILURES_KEPT {
            shared.failures.pop_last();
        }
    }

    /// Takes back the leases of silent workers. The caller must call it about once a second.
    pub fn expire(&self) {
        let now = self.now();
        let mut shared = self.shared.lock();
        let expired = shared.scheduler.expire(now);
        for &(unit, _) in expired.iter().filter(|&&(_, given_up)| given_up) {
            let message = format!(
                "{MAX_LOSSES} workers went silent while they had it; is their memory less than --memory?"
            );
            self.note_given_up(&mut shared, unit, Classified::new(Class::Resources, message));
        }
        let silent = |_: &WorkerId, worker: &mut ConnectedWorker| {
            now.saturating_sub(worker.last_heard) > self.options.lease_time
        };
        for (_, worker) in shared.workers.extract_if(silent) {
            tracing::warn!(
                "worker {} has gone silent; its units go to others",
                worker.activity.name
            );
        }
        drop(shared);
        if !expired.is_empty() {
            self.notify_waiters();
        }
    }
}
