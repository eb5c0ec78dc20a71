//! A cluster in virtual time, with the real hub and the real searches. Each worker has its own table.
//! A thread's clock runs by the steps of its engine, and messages are served in the order of those clocks.

use std::{
    cell::Cell,
    sync::{Arc, Condvar, Mutex, MutexGuard},
    thread,
    time::Duration,
};

use gamesweep_games::{
    Arena, Fault,
    notation::read_sum,
    solve::{Catalogue, Convention, HardRow, Hub, HubLink, Library, Reply, Report, Sum, Wanted},
};

/// What it takes a thread to send a fact, or to put one in its table.
const TIME_PER_FACT: Duration = Duration::from_nanos(100);
/// How often an idle thread asks whether help is wanted.
const IDLE_TIME: Duration = Duration::from_millis(5);

pub struct Problem<'a> {
    pub text: &'a str,
    pub convention: Convention,
    pub wanted: Wanted,
    pub catalogue: &'a (dyn Fn() -> Catalogue + Sync),
}

/// The outcome, the winning moves and the Grundy value.
pub type Row = (Option<&'static str>, [Option<String>; 2], Option<u32>);

pub struct Solved {
    pub row: Row,
    /// The nodes of all the threads.
    pub nodes: u64,
    /// The steps of the first thread, by which the benchmark sets its clock.
    #[allow(dead_code)]
    pub steps: u64,
    pub time: Duration,
}

impl Problem<'_> {
    fn sum(&self, arena: &mut Arena, library: &mut Library) -> Result<Sum, Fault> {
        read_sum(arena, library, self.text, self.convention)
    }

    fn row(&self, arena: &mut Arena, library: &mut Library) -> Result<Row, Fault> {
        let answers = self.sum(arena, library)?.solve(&mut library.context(arena), self.wanted)?;
        let moves = answers.moves.map(|option| option.map(|it| it.text(arena).unwrap()));
        Ok((answers.outcome.map(|it| it.letter()), moves, answers.grundy))
    }

    pub fn solve_alone(&self, memory: usize) -> Solved {
        let arena = &mut Arena::with_budget(memory);
        let library = &mut (self.catalogue)().library();
        let row = self.row(arena, library).unwrap();
        let nodes = library.context(arena).nodes();
        Solved { row, nodes, steps: arena.steps(), time: Duration::ZERO }
    }
}

#[derive(Clone, Copy)]
pub struct Cluster {
    pub workers: usize,
    /// The threads of each worker.
    pub threads: usize,
    /// The memory of all the workers together.
    pub memory: usize,
    pub seconds_per_step: f64,
    /// The time from a report to its reply.
    pub delay: Duration,
}

struct State {
    hub: Hub,
    /// Each thread's clock. That of a thread which has ended stands at the end of time.
    clocks: Vec<Duration>,
}

impl State {
    fn earliest(&self) -> usize {
        (0..self.clocks.len()).min_by_key(|&thread| self.clocks[thread]).unwrap()
    }
}

struct World {
    cluster: Cluster,
    state: Mutex<State>,
    /// Each thread waits on its own for its turn.
    turns: Vec<Condvar>,
    /// Everything is killed at this time, by a panic that is not shown.
    end: Duration,
}

impl World {
    fn set_clock(&self, thread: usize, time: Duration) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap();
        state.clocks[thread] = time;
        self.turns[state.earliest()].notify_one();
        state
    }
}

/// Thread 0 leads.
struct Link {
    world: Arc<World>,
    thread: usize,
    working: Cell<Duration>,
    waiting: Cell<Duration>,
}

impl Link {
    fn now(&self) -> Duration {
        self.working.get() + self.waiting.get()
    }

    /// Waits until no thread's clock is behind this one's.
    fn turn(&self) -> MutexGuard<'_, State> {
        let state = self.world.set_clock(self.thread, self.now());
        self.world.turns[self.thread].wait_while(state, |it| it.earliest() != self.thread).unwrap()
    }
}

impl HubLink for &Link {
    fn exchange(&self, report: Report) -> Option<Reply> {
        let delay = self.world.cluster.delay;
        self.wait(delay / 2 + TIME_PER_FACT * report.fact_count() as u32);
        if self.now() > self.world.end {
            return None;
        }
        let reply = self.turn().hub.exchange(report, self.now());
        self.wait(delay / 2 + TIME_PER_FACT * reply.fact_count() as u32);
        Some(reply)
    }

    fn effort(&self, steps: u64) -> Duration {
        self.working
            .set(Duration::from_secs_f64(steps as f64 * self.world.cluster.seconds_per_step));
        drop(self.world.set_clock(self.thread, self.now()));
        self.working.get()
    }

    fn wait(&self, time: Duration) {
        self.waiting.set(self.waiting.get() + time);
        if self.thread == 0 && self.now() > self.world.end && !thread::panicking() {
            std::panic::resume_unwind(Box::new("killed"));
        }
    }
}

impl Link {
    fn lead(&self, problem: &Problem, arena: &mut Arena, library: &mut Library) -> Option<Solved> {
        let team = library.team().unwrap();
        let row = arena.with_room(|arena| {
            team.solve_row(arena, HardRow::default, |arena| problem.row(arena, library))
        });
        if self.now() > self.world.end {
            return None;
        }
        Some(Solved {
            row: row.unwrap(),
            nodes: library.take_nodes(),
            steps: arena.steps(),
            time: self.now(),
        })
    }

    fn help(&self, problem: &Problem, arena: &mut Arena, library: &mut Library) {
        let team = library.team().unwrap();
        while self.turn().clocks[0] != Duration::MAX {
            team.help(arena, library, |arena, library, _| problem.sum(arena, library));
            self.wait(IDLE_TIME);
        }
    }
}

/// Lets the other threads go on when one has ended, even by a panic.
struct Ending<'a>(&'a Link);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        drop(self.0.world.set_clock(self.0.thread, Duration::MAX));
    }
}

impl Cluster {
    /// Solves a problem with a hub, which may have facts already. Returns `None` if the `end` comes first.
    pub fn solve(self, problem: &Problem, hub: &mut Hub, end: Duration) -> Option<Solved> {
        let count = self.workers * self.threads;
        let state = State { hub: std::mem::take(hub), clocks: vec![Duration::ZERO; count] };
        let turns = (0..count).map(|_| Condvar::new()).collect();
        let world = Arc::new(World { cluster: self, state: Mutex::new(state), turns, end });
        let catalogues = Vec::from_iter((0..self.workers).map(|_| (problem.catalogue)()));
        let run = |thread: usize| {
            let world = world.clone();
            let link = Link { world, thread, working: Cell::default(), waiting: Cell::default() };
            let link: &'static Link = Box::leak(Box::new(link));
            let _ending = Ending(link);
            let catalogue = &catalogues[thread / self.threads];
            catalogue.memos().share_among(self.threads);
            let arena = &mut Arena::with_budget(self.memory / count);
            let library = &mut catalogue.library();
            library.join(link);
            if thread == 0 {
                return link.lead(problem, arena, library);
            }
            link.help(problem, arena, library);
            None
        };
        let solved = thread::scope(|scope| {
            for thread in 1..count {
                scope.spawn(move || run(thread));
            }
            run(0)
        });
        *hub = std::mem::take(&mut world.state.lock().unwrap().hub);
        let reported: u64 = hub.take_nodes().values().sum();
        solved.map(|solved| Solved { nodes: solved.nodes + reported, ..solved })
    }
}
