//! The threads of the `solve` command. The main one leads, and the others start when a sum is hard.

use std::{
    sync::{Arc, Once},
    time::{Duration, Instant},
};

use gamesweep_games::{
    Arena, Error, Fault,
    notation::read_sum,
    solve::{
        Catalogue, Convention, FalseRules, HardRow, Hub, HubLink, Library, Reply, Report, Wanted,
    },
};
use parking_lot::{Condvar, Mutex};

use super::Solution;
use crate::{
    log::SearchLog,
    resources::{Limits, arena_budget},
    searches::search_progress,
};

/// Progress is shown once a search has taken this long, and is then brought up to date this often.
const FIRST_PROGRESS: Duration = Duration::from_secs(1);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

struct State {
    hub: Hub,
    /// When the present sum was begun, and when its progress is next shown.
    began: Instant,
    next_progress: Duration,
    log: SearchLog,
    /// How many helpers are at work.
    helping: usize,
    /// The first mistake that a helper has found in a script.
    false_rules: Option<FalseRules>,
}

impl State {
    fn new() -> Self {
        Self {
            hub: Hub::default(),
            began: Instant::now(),
            next_progress: FIRST_PROGRESS,
            log: SearchLog::default(),
            helping: 0,
            false_rules: None,
        }
    }
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
    helpers_started: Once,
    catalogue: Catalogue,
    convention: Convention,
    threads: usize,
    /// The memory for the values and tables of all the threads together.
    budget: usize,
    script_memory: usize,
}

#[derive(Clone)]
struct Link(Arc<Shared>);

impl HubLink for Link {
    fn exchange(&self, report: Report) -> Option<Reply> {
        let mut guard = self.0.state.lock();
        let State { hub, began, next_progress, log, helping, .. } = &mut *guard;
        let now = began.elapsed();
        let reply = hub.exchange(report, now);
        if now >= *next_progress {
            *next_progress = now + PROGRESS_INTERVAL;
            hub.progress(now)
                .for_each(|(_, _, progress)| log.show(&search_progress(progress), now));
        }
        if *helping + 1 < self.0.threads && hub.wants_help(now) {
            self.0.helpers_started.call_once(|| self.start_helpers());
            self.0.changed.notify_all();
        }
        Some(reply)
    }
}

impl Link {
    fn start_helpers(&self) {
        for _ in 1..self.0.threads {
            let link = self.clone();
            // If a thread cannot be started, the others do its part.
            let _ = std::thread::Builder::new().spawn(move || link.help());
        }
    }

    /// Helps whenever that is wanted, until the process ends.
    fn help(self) {
        let Shared { state, changed, catalogue, convention, threads, budget, .. } = &*self.0;
        gamesweep_sweeps::set_script_memory(self.0.script_memory / threads);
        let arena = &mut Arena::with_budget(budget / threads);
        let library = &mut catalogue.library();
        library.join(self.clone());
        let Some(team) = library.team() else { return };
        loop {
            let mut idle = state.lock();
            changed.wait_while(&mut idle, |state| !state.hub.wants_help(state.began.elapsed()));
            idle.helping += 1;
            drop(idle);
            team.help(arena, library, |arena, library, row| {
                read_sum(arena, library, &String::from_utf8_lossy(&row.recipe), *convention)
            });
            let verdict = library.check_what_was_met(arena);
            library.rest();
            let mut done = state.lock();
            done.helping -= 1;
            done.false_rules = done.false_rules.take().or(verdict.err());
            changed.notify_all();
        }
    }
}

pub struct Threads {
    shared: Arc<Shared>,
    arena: Arena,
    library: Library,
}

/// What became of one sum.
pub struct Attempt {
    pub solution: Result<Solution, Fault>,
    /// The nodes of all the threads.
    pub nodes: u64,
}

impl Threads {
    pub fn new(catalogue: Catalogue, convention: Convention, limits: Limits) -> Self {
        let resources = limits.resolve();
        let budget = arena_budget(resources);
        catalogue.memos().share_among(resources.threads);
        let mut library = catalogue.library();
        let shared = Arc::new(Shared {
            state: Mutex::new(State::new()),
            changed: Condvar::new(),
            helpers_started: Once::new(),
            catalogue,
            convention,
            threads: resources.threads,
            budget,
            script_memory: usize::try_from(resources.memory / 5).unwrap_or(usize::MAX),
        });
        library.join(Link(shared.clone()));
        Self { shared, arena: Arena::with_budget(budget / resources.threads), library }
    }

    pub fn solve(&mut self, text: &str, wanted: Wanted) -> Result<Attempt, FalseRules> {
        let Self { shared, arena, library } = self;
        let find = |arena: &mut Arena, library: &mut Library| {
            Solution::find(arena, library, text, shared.convention, wanted)
        };
        *shared.state.lock() = State::new();
        let team = library.team().expect("the library has joined the hub");
        let row = || HardRow { recipe: text.into(), ..HardRow::default() };
        let mut solution = team.solve_row(arena, row, |arena| find(arena, library));

        let mut state = shared.state.lock();
        shared.changed.wait_while(&mut state, |state| state.helping > 0);
        let reported: u64 = state.hub.take_nodes().values().sum();
        let false_rules = std::mem::replace(&mut *state, State::new()).false_rules;
        drop(state);

        // Some methods work on one thread, and may need all the memory for it.
        let lacks_memory = |fault: &Fault| fault.engine_error() == Some(Error::OutOfMemory);
        if shared.threads > 1 && solution.as_ref().is_err_and(lacks_memory) {
            arena.clear();
            shared.catalogue.memos().share_among(1);
            solution = find(&mut Arena::with_budget(shared.budget), library);
            shared.catalogue.memos().share_among(shared.threads);
        }
        library.check_what_was_met(arena)?;
        let nodes = reported + library.take_nodes();
        match false_rules {
            Some(rules) => Err(rules),
            None => Ok(Attempt { solution, nodes }),
        }
    }
}
