//! The scheduler under seeded crashes, delays, duplicates, losses and reordering, in virtual time.
//! `GAMESWEEP_SEED=17 cargo test -p gamesweep-coordinator simulation` replays one seed.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use super::*;

const SEEDS: u64 = 5000;
const TICK: Duration = Duration::from_millis(250);
const LEASE: Duration = Duration::from_secs(5);
/// Faults stop at this tick, and the run must have ended by [`DEADLINE`].
const FAULTS_END: u32 = 400;
const DEADLINE: u32 = 20_000;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(1);
        xxhash_rust::xxh3::xxh3_64(&self.0.to_le_bytes()) % bound
    }

    fn one_in(&mut self, odds: u64) -> bool {
        self.below(odds) == 0
    }
}

#[derive(Clone)]
enum Message {
    Request,
    Grant(Unit),
    Renew(Unit),
    Result(Unit),
    Failure(Unit),
}

struct Worker {
    id: WorkerId,
    /// Its unit, and the ticks of work left.
    job: Option<(Unit, u64)>,
    frozen_until: u32,
}

struct World {
    random: Random,
    /// Each stage's inputs and number of units.
    stages: Vec<(Vec<usize>, u64)>,
    /// Units that fail every time.
    poisoned: BTreeSet<Unit>,
    /// The run directory: results and seals survive the coordinator.
    stored: BTreeSet<Unit>,
    sealed: BTreeSet<usize>,
    scheduler: Scheduler,
    workers: Vec<Worker>,
    network: BTreeMap<(u32, u64), (WorkerId, Message)>,
    tick: u32,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut random = Random(seed << 32);
        let mut stage =
            |place| (Vec::from_iter((0..place).filter(|_| random.one_in(2))), random.below(25));
        let stages = Vec::from_iter((0..1 + seed as usize % 5).map(&mut stage));
        let units = stages
            .iter()
            .enumerate()
            .flat_map(|(stage, &(_, units))| (0..units).map(move |index| Unit { stage, index }));
        let poisoned = units.filter(|_| seed.is_multiple_of(7) && random.one_in(30)).collect();
        let workers =
            (0..=random.below(6)).map(|id| Worker { id, job: None, frozen_until: 0 }).collect();
        let scheduler = Scheduler::new(Vec::new(), LEASE, None);
        let stored = BTreeSet::new();
        let sealed = BTreeSet::new();
        let network = BTreeMap::new();
        let mut world =
            Self { random, stages, poisoned, stored, sealed, scheduler, workers, network, tick: 0 };
        world.start_coordinator();
        world
    }

    fn fault(&mut self, odds: u64) -> bool {
        self.tick < FAULTS_END && self.random.one_in(odds)
    }

    fn start_coordinator(&mut self) {
        let initial = |(stage, (inputs, _)): (usize, &(Vec<usize>, u64))| InitialStage {
            inputs: inputs.clone(),
            needed: true,
            complete: self.sealed.contains(&stage),
        };
        let shard = self.random.one_in(2).then(|| Shard { index: self.random.below(4), count: 4 });
        self.scheduler =
            Scheduler::new(self.stages.iter().enumerate().map(initial).collect(), LEASE, shard);
        self.advance();
    }

    /// Seals full stages and opens ready ones, as the coordinator does.
    fn advance(&mut self) {
        loop {
            let is_full = |&stage: &usize| {
                self.scheduler.is_open(stage) && self.scheduler.missing(stage) == Some(0)
            };
            if let Some(stage) = (0..self.stages.len()).find(is_full) {
                assert!(
                    (0..self.stages[stage].1)
                        .all(|index| self.stored.contains(&Unit { stage, index }))
                );
                self.sealed.insert(stage);
                self.scheduler.seal(stage);
            } else if let Some(stage) = self.scheduler.take_ready() {
                let done = (0..self.stages[stage].1)
                    .map(|index| self.stored.contains(&Unit { stage, index }));
                self.scheduler.open(stage, done.collect());
            } else {
                return;
            }
        }
    }

    fn send(&mut self, worker: WorkerId, message: Message) {
        let duplicated = u32::from(self.fault(10));
        let lost = u32::from(self.fault(10));
        for _ in 0..1 + duplicated - lost {
            let delay = if self.fault(8) { self.random.below(60) as u32 } else { 0 };
            self.network.insert(
                (self.tick + delay, self.random.below(u64::MAX)),
                (worker, message.clone()),
            );
        }
    }

    fn deliver(&mut self, worker: WorkerId, message: Message) {
        let now = TICK * self.tick;
        match message {
            Message::Request => {
                if let Some(unit) = self.scheduler.lease(worker, now) {
                    assert!(
                        !self.stored.contains(&unit),
                        "{unit:?} is leased again after its commit"
                    );
                    assert!(
                        self.stages[unit.stage].0.iter().all(|input| self.sealed.contains(input)),
                        "a barrier broke"
                    );
                    if self.fault(15) {
                        self.scheduler.defer(worker, unit, now + TICK)
                    } else {
                        self.send(worker, Message::Grant(unit))
                    }
                }
            }
            Message::Grant(unit) => {
                let work = if self.fault(20) { 200 } else { self.random.below(12) };
                if let Some(idle) =
                    self.workers.iter_mut().find(|other| other.id == worker && other.job.is_none())
                {
                    idle.job = Some((unit, work));
                }
            }
            Message::Renew(unit) => self.scheduler.renew(worker, unit, now),
            Message::Failure(unit) => _ = self.scheduler.fail(worker, unit),
            Message::Result(unit) if self.scheduler.is_open(unit.stage) => {
                let is_first = self.stored.insert(unit);
                if self.fault(40) {
                    // It dies between storing a result and noting it.
                    return self.start_coordinator();
                }
                assert_eq!(
                    self.scheduler.commit(worker, unit, now),
                    is_first,
                    "{unit:?} must commit once"
                );
                self.advance();
            }
            Message::Result(_) => {}
        }
    }

    fn step_worker(&mut self, place: usize) {
        let id = self.workers[place].id;
        if self.fault(80) {
            if self.random.one_in(3) {
                self.scheduler.deregister(id);
            }
            self.workers[place] =
                Worker { id: self.random.below(u64::MAX), job: None, frozen_until: 0 };
        } else if self.fault(80) {
            self.workers[place].frozen_until = self.tick + self.random.below(100) as u32;
        } else if self.workers[place].frozen_until <= self.tick {
            let job = self.workers[place].job;
            self.workers[place].job =
                job.and_then(|(unit, left)| Some((unit, left.checked_sub(1)?)));
            let message = match job {
                None => Message::Request,
                Some((unit, 0)) if self.poisoned.contains(&unit) => Message::Failure(unit),
                Some((unit, 0)) => Message::Result(unit),
                Some((unit, _)) => Message::Renew(unit),
            };
            self.send(id, message);
        }
    }

    fn run(mut self) {
        while self.scheduler.state() == State::Running {
            self.tick += 1;
            assert!(self.tick < DEADLINE, "the run does not end once the faults stop");
            if self.fault(100) {
                self.start_coordinator();
            }
            (0..self.workers.len()).for_each(|place| self.step_worker(place));
            while let Some(entry) =
                self.network.first_entry().filter(|entry| entry.key().0 <= self.tick)
            {
                let (worker, message) = entry.remove();
                self.deliver(worker, message);
            }
            self.scheduler.expire(TICK * self.tick);
        }
        // A unit is stored if and only if it is not poisoned and depends on none that is.
        let mut blocked = BTreeSet::new();
        let mut expected = BTreeSet::new();
        for (stage, (inputs, units)) in self.stages.iter().enumerate() {
            let waits = inputs.iter().any(|input| blocked.contains(input));
            expected.extend(
                (0..*units)
                    .map(|index| Unit { stage, index })
                    .filter(|unit| !waits && !self.poisoned.contains(unit)),
            );
            if waits || self.poisoned.iter().any(|unit| unit.stage == stage) {
                blocked.insert(stage);
            }
        }
        assert_eq!(self.stored, expected);
        assert_eq!(
            self.scheduler.state(),
            if blocked.is_empty() { State::Complete } else { State::Stuck }
        );
    }
}

#[test]
fn every_unit_commits_once_and_the_run_ends() {
    let chosen = std::env::var("GAMESWEEP_SEED").ok().map(|seed| seed.parse::<u64>().unwrap());
    for seed in chosen.map_or(0..=SEEDS - 1, |seed| seed..=seed) {
        let passed = std::panic::catch_unwind(|| World::new(seed).run()).is_ok();
        assert!(passed, "replay with GAMESWEEP_SEED={seed}");
    }
}
