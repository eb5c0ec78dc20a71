//! Who does which unit: a state machine with no clock, no sockets and no files.
//!
//! Leases only keep workers from duplicating each other's work. Nothing here has to survive a
//! crash, and a result is accepted whether or not its lease has expired.

#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    ops::RangeInclusive,
    time::Duration,
};

/// The time since any fixed moment.
pub type Time = Duration;
pub type WorkerId = u64;

/// How often a unit is tried before it is given up.
pub const MAX_ATTEMPTS: u32 = 3;
/// A unit is given up when this many workers have gone silent on it. It may be what kills them, but
/// so may the cluster's pre-emption, so the number is high.
pub const MAX_LOSSES: u32 = 20;
/// How often the leases are scanned for overdue units.
const SCAN_INTERVAL: Duration = Duration::from_millis(100);
/// How many failed units a request looks through for one that its worker has not tried.
const RETRIES_SCANNED: usize = 64;
/// A unit is overdue, or a straggler, only once it has run both this long and this many times its
/// stage's mean time.
const STRAGGLER_AGE: Duration = Duration::from_secs(2);
const STRAGGLER_FACTOR: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Unit {
    pub stage: usize,
    pub index: u64,
}

/// What is known of a stage at the start.
#[derive(Clone, Debug)]
pub struct InitialStage {
    pub inputs: Vec<usize>,
    pub needed: bool,
    /// Whether it is sealed, with every result at hand.
    pub complete: bool,
}

/// This process is number `index` of `count` that share a run directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    Complete,
    /// All that remains is units that were given up, and what depends on them.
    Stuck,
}

enum Phase {
    Unneeded,
    Waiting,
    /// The stage has been returned by [`Scheduler::take_ready`], and is not open yet.
    Opening,
    Open(Box<Queue>),
    Complete,
}

/// The units of an open stage.
#[derive(Default)]
struct Queue {
    done: Vec<bool>,
    missing: u64,
    /// How many units have been looked at for a first lease.
    offered: u64,
    /// Units that came back without a result. They go last, in case they are what kills workers.
    returned: VecDeque<u64>,
    /// The workers that each unit has failed on, once for each time.
    failures: HashMap<u64, Vec<WorkerId>>,
    /// How many times each unit's lease has expired.
    losses: HashMap<u64, u32>,
    given_up: BTreeSet<u64>,
    /// The total time of `timed_units` finished units, which gives the stage's mean time.
    time_spent: Duration,
    timed_units: u32,
}

#[derive(Clone, Copy)]
struct Lease {
    granted: Time,
    expires: Time,
}

pub struct Scheduler {
    inputs: Vec<Vec<usize>>,
    phases: Vec<Phase>,
    leases: BTreeMap<(Unit, WorkerId), Lease>,
    /// Units that another process has claimed, and when to look at them again.
    deferred: VecDeque<(Time, Unit)>,
    lease_time: Duration,
    shard: Shard,
    /// When each worker last asked for a unit or renewed one.
    last_heard: HashMap<WorkerId, Time>,
    /// The units that were overdue at the last scan, the longest-running last. Scanning only
    /// now and then keeps the requests of thousands of idle threads cheap.
    overdue: Vec<Unit>,
    next_scan: Time,
}

/// The range of the keys of all the leases on a unit.
fn holders_of(unit: Unit) -> RangeInclusive<(Unit, WorkerId)> {
    (unit, 0)..=(unit, WorkerId::MAX)
}

impl Scheduler {
    /// Creates a scheduler for `stages`, each of which must come after its inputs.
    pub fn new(stages: Vec<InitialStage>, lease_time: Duration, shard: Option<Shard>) -> Self {
        let phase = |stage: &InitialStage| {
            if stage.complete {
                Phase::Complete
            } else if stage.needed {
                Phase::Waiting
            } else {
                Phase::Unneeded
            }
        };
        Self {
            phases: stages.iter().map(phase).collect(),
            inputs: stages.into_iter().map(|stage| stage.inputs).collect(),
            leases: BTreeMap::new(),
            deferred: VecDeque::new(),
            lease_time,
            shard: shard.unwrap_or(Shard { index: 0, count: 1 }),
            last_heard: HashMap::new(),
            overdue: Vec::new(),
            next_scan: Time::ZERO,
        }
    }

    fn is_ready(&self, stage: usize) -> bool {
        matches!(self.phases[stage], Phase::Waiting)
            && self.inputs[stage].iter().all(|&input| matches!(self.phases[input], Phase::Complete))
    }

    /// A stage whose inputs are all sealed. The caller divides it and calls [`open`](Self::open).
    pub fn take_ready(&mut self) -> Option<usize> {
        let stage = (0..self.phases.len()).find(|&stage| self.is_ready(stage))?;
        self.phases[stage] = Phase::Opening;
        Some(stage)
    }

    /// Starts leasing the units of a stage that are not `done`.
    pub fn open(&mut self, stage: usize, done: Vec<bool>) {
        self.phases[stage] = Phase::Open(Box::new(Queue {
            missing: done.iter().filter(|&&done| !done).count() as u64,
            done,
            ..Queue::default()
        }));
    }

    pub fn seal(&mut self, stage: usize) {
        self.phases[stage] = Phase::Complete;
        self.leases.retain(|(unit, _), _| unit.stage != stage);
    }

    pub fn is_open(&self, stage: usize) -> bool {
        matches!(self.phases[stage], Phase::Open(_))
    }

    pub fn is_complete(&self, stage: usize) -> bool {
        matches!(self.phases[stage], Phase::Complete)
    }

    pub fn is_needed(&self, stage: usize) -> bool {
        !matches!(self.phases[stage], Phase::Unneeded)
    }

    fn queue(&mut self, stage: usize) -> Option<&mut Queue> {
        match self.phases.get_mut(stage)? {
            Phase::Open(queue) => Some(queue),
            _ => None,
        }
    }

    fn holders(&self, unit: Unit) -> impl Iterator<Item = (WorkerId, Lease)> {
        let leases = self.leases.range(holders_of(unit));
        leases.map(|(&(_, worker), &lease)| (worker, lease))
    }

    fn is_held(&self, unit: Unit) -> bool {
        self.holders(unit).next().is_some()
    }

    /// Leases a unit to `worker`, if one is available now. It may be a copy of one that is overdue.
    pub fn lease(&mut self, worker: WorkerId, now: Time) -> Option<Unit> {
        self.lease_waiting(worker, now).or_else(|| {
            let unit = self.straggler(worker, now)?;
            Some(self.grant(worker, unit, now))
        })
    }

    /// Leases only a unit that no worker has.
    pub fn lease_waiting(&mut self, worker: WorkerId, now: Time) -> Option<Unit> {
        while let Some((_, unit)) = self.deferred.pop_front_if(|(until, _)| *until <= now) {
            self.requeue(unit);
        }
        self.last_heard.insert(worker, now);
        let unit = self.next_waiting(worker)?;
        Some(self.grant(worker, unit, now))
    }

    fn grant(&mut self, worker: WorkerId, unit: Unit, now: Time) -> Unit {
        self.leases.insert((unit, worker), Lease { granted: now, expires: now + self.lease_time });
        unit
    }

    fn next_waiting(&mut self, worker: WorkerId) -> Option<Unit> {
        for (stage, phase) in self.phases.iter_mut().enumerate() {
            let Phase::Open(queue) = phase else { continue };
            // One bad worker must not use up a unit's attempts while others could try it.
            let may_retry = |tried: &[WorkerId]| {
                !tried.contains(&worker)
                    || self.last_heard.keys().all(|other| tried.contains(other))
            };
            while let Some(index) = queue.next(self.shard, may_retry) {
                // A unit may be leased already: `renew` grants it to a worker that had it before a restart,
                // or before its lease expired.
                let unit = Unit { stage, index };
                if self.leases.range(holders_of(unit)).next().is_none() {
                    return Some(unit);
                }
            }
        }
        None
    }

    /// Whether a unit has run so long that another worker should start a copy. Each copy that is
    /// already running doubles the wait, so a unit that is merely long gets few.
    fn is_overdue(&self, unit: Unit, now: Time) -> bool {
        let Phase::Open(queue) = &self.phases[unit.stage] else { return false };
        let mean = queue.time_spent.checked_div(queue.timed_units);
        let threshold =
            STRAGGLER_AGE.max(mean.map_or(self.lease_time, |mean| mean * STRAGGLER_FACTOR));
        let copies = self.holders(unit).count() as u32;
        // Copies of a unit that kills its workers would keep it held, and so never given up.
        let may_kill = queue.losses.get(&unit.index).is_some_and(|&losses| losses >= MAX_LOSSES);
        (1..MAX_ATTEMPTS).contains(&copies)
            && !may_kill
            && queue.is_wanted(unit.index)
            && self
                .holders(unit)
                .all(|(_, lease)| lease.granted + threshold * (1 << (copies - 1)) <= now)
    }

    /// The longest-running unit that is overdue, of those that the worker has not had.
    fn straggler(&mut self, worker: WorkerId, now: Time) -> Option<Unit> {
        if now >= self.next_scan {
            let mut overdue = Vec::from_iter(
                self.leases.iter().filter(|((unit, _), _)| self.is_overdue(*unit, now)),
            );
            overdue.sort_by_key(|(_, lease)| std::cmp::Reverse(lease.granted));
            self.overdue = overdue.into_iter().map(|(&(unit, _), _)| unit).collect();
            self.next_scan = now + SCAN_INTERVAL;
        }
        loop {
            let is_new = |&unit: &Unit| {
                let failed = match &self.phases[unit.stage] {
                    Phase::Open(queue) => queue.tried(unit.index).contains(&worker),
                    _ => false,
                };
                !failed && !self.leases.contains_key(&(unit, worker))
            };
            let unit = self.overdue.remove(self.overdue.iter().rposition(is_new)?);
            if self.is_overdue(unit, now) {
                return Some(unit);
            }
        }
    }

    /// Extends a lease, or grants one for a unit that the worker had from an earlier coordinator.
    pub fn renew(&mut self, worker: WorkerId, unit: Unit, now: Time) {
        self.last_heard.insert(worker, now);
        if self.queue(unit.stage).is_some_and(|queue| queue.is_wanted(unit.index)) {
            let lease =
                self.leases.entry((unit, worker)).or_insert(Lease { granted: now, expires: now });
            lease.expires = now + self.lease_time;
        }
    }

    /// Takes back the leases that were not renewed. Returns their units, each with whether it has
    /// been lost so often that it is now given up.
    pub fn expire(&mut self, now: Time) -> Vec<(Unit, bool)> {
        self.last_heard.retain(|_, last_heard| *last_heard + self.lease_time > now);
        let lost = self.take_back(|_, lease| lease.expires <= now);
        let mut count_loss = |unit: Unit| {
            let is_held = self.is_held(unit);
            let queue = self.queue(unit.stage)?;
            let losses = queue.losses.entry(unit.index).or_default();
            *losses += 1;
            let is_given_up =
                *losses >= MAX_LOSSES && !is_held && queue.given_up.insert(unit.index);
            Some((unit, is_given_up))
        };
        lost.into_iter().filter_map(&mut count_loss).collect()
    }

    /// Takes back all of a worker's leases.
    pub fn deregister(&mut self, worker: WorkerId) {
        self.last_heard.remove(&worker);
        self.take_back(|holder, _| holder == worker);
    }

    fn take_back(&mut self, lost: impl Fn(WorkerId, &Lease) -> bool) -> BTreeSet<Unit> {
        let lost = self.leases.extract_if(.., |&(_, worker), lease| lost(worker, lease));
        let units = BTreeSet::from_iter(lost.map(|((unit, _), _)| unit));
        units.iter().for_each(|&unit| self.requeue(unit));
        units
    }

    fn requeue(&mut self, unit: Unit) {
        if !self.is_held(unit)
            && let Some(queue) = self.queue(unit.stage)
        {
            queue.returned.push_back(unit.index);
        }
    }

    /// Takes a unit back without counting a failed attempt.
    pub fn give_back(&mut self, worker: WorkerId, unit: Unit) {
        if self.leases.remove(&(unit, worker)).is_some() {
            self.requeue(unit);
        }
    }

    /// Takes a unit back, and offers it again at `until`.
    pub fn defer(&mut self, worker: WorkerId, unit: Unit, until: Time) {
        self.leases.remove(&(unit, worker));
        self.deferred.push_back((until, unit));
    }

    /// Counts a failed attempt, and says whether the unit is now given up. It never is while another
    /// worker is still at it, since that one may have the memory that the others lacked.
    pub fn fail(&mut self, worker: WorkerId, unit: Unit) -> bool {
        // A report that arrives twice is one failure.
        if !self.leases.contains_key(&(unit, worker)) {
            return false;
        }
        self.give_back(worker, unit);
        let is_held = self.is_held(unit);
        let Some(queue) = self.queue(unit.stage) else { return false };
        let failures = queue.failures.entry(unit.index).or_default();
        failures.push(worker);
        failures.len() >= MAX_ATTEMPTS as usize && !is_held && queue.given_up.insert(unit.index)
    }

    /// Gives up a unit that would fail on any worker, and says whether it had not been given up
    /// before.
    pub fn give_up(&mut self, worker: WorkerId, unit: Unit) -> bool {
        if self.leases.remove(&(unit, worker)).is_none() {
            return false;
        }
        let queue = self.queue(unit.stage).filter(|queue| queue.is_wanted(unit.index));
        queue.is_some_and(|queue| queue.given_up.insert(unit.index))
    }

    /// Records that a unit's result is stored, and says whether it is the unit's first.
    pub fn commit(&mut self, worker: WorkerId, unit: Unit, now: Time) -> bool {
        let ended = Vec::from_iter(self.leases.extract_if(holders_of(unit), |_, _| true));
        let Some(queue) = self.queue(unit.stage) else { return false };
        match queue.done.get_mut(unit.index as usize) {
            Some(done @ false) => *done = true,
            _ => return false,
        }
        queue.missing -= 1;
        queue.given_up.remove(&unit.index);
        if let Some((_, lease)) = ended.iter().find(|((_, holder), _)| *holder == worker) {
            queue.time_spent += now.saturating_sub(lease.granted);
            queue.timed_units = queue.timed_units.saturating_add(1);
        }
        true
    }

    /// How many units of a stage are still to do, or `None` if it has yet to be opened.
    pub fn missing(&self, stage: usize) -> Option<u64> {
        match &self.phases[stage] {
            Phase::Open(queue) => Some(queue.missing),
            Phase::Complete | Phase::Unneeded => Some(0),
            Phase::Waiting | Phase::Opening => None,
        }
    }

    /// How many units have been given up.
    pub fn given_up(&self) -> u64 {
        let given_up = |phase: &Phase| match phase {
            Phase::Open(queue) => queue.given_up.len() as u64,
            _ => 0,
        };
        self.phases.iter().map(given_up).sum()
    }

    pub fn leases(&self) -> impl Iterator<Item = (Unit, WorkerId)> {
        self.leases.keys().copied()
    }

    pub fn state(&self) -> State {
        let can_progress = |(stage, phase): (usize, &Phase)| match phase {
            // A stage that has all its results is about to be sealed.
            Phase::Open(queue) => queue.missing == 0 || queue.missing > queue.given_up.len() as u64,
            Phase::Opening => true,
            _ => self.is_ready(stage),
        };
        if self.phases.iter().all(|phase| matches!(phase, Phase::Complete | Phase::Unneeded)) {
            State::Complete
        } else if self.phases.iter().enumerate().any(can_progress) {
            State::Running
        } else {
            State::Stuck
        }
    }
}

impl Queue {
    fn is_wanted(&self, index: u64) -> bool {
        self.done.get(index as usize) == Some(&false) && !self.given_up.contains(&index)
    }

    fn tried(&self, index: u64) -> &[WorkerId] {
        self.failures.get(&index).map_or(&[], Vec::as_slice)
    }

    /// The next unit to offer. The shard's own units come first, in order. Then come the other
    /// shards' units backwards, so as to collide with their owners as late as possible, and last
    /// the units that came back without a result.
    fn next(&mut self, shard: Shard, may_retry: impl Fn(&[WorkerId]) -> bool) -> Option<u64> {
        let units = self.done.len() as u64;
        let own = gamesweep_schemas::share(units, shard.index, shard.count);
        loop {
            let index = if self.offered < units {
                let turn = self.offered;
                self.offered += 1;
                let own_count = own.end - own.start;
                if turn < own_count {
                    own.start + turn
                } else {
                    let steps_back = turn - own_count + 1;
                    (own.start + units - steps_back) % units
                }
            } else {
                // A unit that is no longer wanted is taken out too, and is dropped below.
                let suits = |&index: &u64| !self.is_wanted(index) || may_retry(self.tried(index));
                let place = self.returned.iter().take(RETRIES_SCANNED).position(suits)?;
                self.returned.remove(place)?
            };
            if self.is_wanted(index) {
                return Some(index);
            }
        }
    }
}
