//! The watch over the row that a thread is computing: it ends a row that passes its time limit, and
//! shows a slow one to other threads. A *row* is the work for one row of a table of results, such
//! as the value of one position.
//!
//! It belongs to the thread and not to an arena, so that a script's hook can reach it. Most rows
//! take microseconds and never read the clock: a row's time starts at its first [`check`], which
//! the engine makes every few thousand steps. A limit counts [processor time](crate::clock), while
//! what other threads are shown is wall time.

use std::{
    cell::{Cell, OnceCell, RefCell},
    fmt::Display,
    rc::Rc,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use crate::{Error, Fault, Result, clock::Deadline};

/// A row is slow after this long.
const SLOW: Duration = Duration::from_secs(1);
/// A row's name is written out after this long, so that it is ready before the row is slow.
const NAME_AFTER: Duration = Duration::from_millis(100);

/// Something whose text is the name of a row.
type Namer = Rc<dyn Display>;

thread_local! {
    static ROW: Row = const {
        Row {
            is_running: Cell::new(false),
            wants_name: Cell::new(false),
            limit: Cell::new(None),
            started: Cell::new(None),
            deadline: Cell::new(None),
            namer: Cell::new(None),
            watch: OnceCell::new(),
        }
    };
    /// The row's count of subpositions. It is not a field of `ROW`, since a thread-local that needs
    /// no destructor is quicker to reach.
    static VISITED: Cell<u64> = const { Cell::new(0) };
    /// Why a user's rules are about to fail, if that is no fault of theirs.
    static STOPPED_BY: Cell<Option<Error>> = const { Cell::new(None) };
    static LISTENER: RefCell<Option<Rc<dyn Listener>>> = const { RefCell::new(None) };
}

/// Something that the engine consults every few thousand steps. Unlike a time limit, it never stops a
/// call of a user's rules.
pub(crate) trait Listener {
    /// Whether the engine, which has taken this many more steps, is to fail with [`Error::OutOfTime`].
    fn should_stop(&self, steps: u64) -> bool;
}

/// Removes the thread's listener, even after a panic.
struct Listening;

impl Drop for Listening {
    #[inline]
    fn drop(&mut self) {
        LISTENER.set(None);
    }
}

#[inline]
pub(crate) fn with_listener<T>(listener: Rc<dyn Listener>, task: impl FnOnce() -> T) -> T {
    LISTENER.set(Some(listener));
    let _listening = Listening;
    task()
}

pub(crate) fn should_stop(steps: u64) -> bool {
    LISTENER.with_borrow(|listener| listener.as_ref().is_some_and(|it| it.should_stop(steps)))
}

struct Row {
    is_running: Cell<bool>,
    wants_name: Cell<bool>,
    limit: Cell<Option<Duration>>,
    started: Cell<Option<Instant>>,
    /// When the limit ends. It is set together with `started`.
    deadline: Cell<Option<Deadline>>,
    namer: Cell<Option<Namer>>,
    watch: OnceCell<Watch>,
}

impl Row {
    fn watch(&self) -> &Watch {
        self.watch.get_or_init(|| Watch(Arc::default()))
    }

    /// Returns when the row's time started, which is `now` if it had not started yet.
    fn start(&self, now: Instant) -> Instant {
        if let Some(started) = self.started.get() {
            return started;
        }
        self.started.set(Some(now));
        self.deadline.set(self.limit.get().and_then(|limit| Deadline::after(limit, now)));
        now
    }

    fn is_out_of_time(&self, now: Instant) -> bool {
        let Some(mut deadline) = self.deadline.get() else { return false };
        let has_passed = deadline.has_passed(now);
        self.deadline.set(Some(deadline));
        has_passed
    }

    /// Brings what other threads see up to date, and returns the wall time taken so far.
    fn publish(&self, name: Option<String>, now: Instant) -> Duration {
        let started = self.start(now);
        let mut shown = self.watch().shown();
        let shown = shown.get_or_insert(Shown { name: None, started, visited: 0 });
        shown.visited = VISITED.get();
        if name.is_some() {
            shown.name = name;
        }
        now - started
    }
}

/// Ends the row, even if it panics.
struct Ending;

impl Drop for Ending {
    #[inline]
    fn drop(&mut self) {
        STOPPED_BY.set(None);
        ROW.with(|row| {
            row.is_running.set(false);
            row.wants_name.set(false);
            row.namer.set(None);
            if row.started.take().is_some() {
                *row.watch().shown() = None;
            }
        });
    }
}

/// Runs `task` as one row. Once it has had `limit` of processor time, the engine fails with
/// [`Error::OutOfTime`]. Within another row, the task is part of that one and has its limit.
#[inline]
pub fn within<T>(limit: Option<Duration>, task: impl FnOnce() -> T) -> T {
    let _ending = begin(limit).then(|| Ending);
    task()
}

/// Begins a row, or returns `false` if the thread is in one already.
#[inline]
fn begin(limit: Option<Duration>) -> bool {
    ROW.with(|row| {
        if row.is_running.replace(true) {
            return false;
        }
        row.limit.set(limit);
        row.wants_name.set(true);
        VISITED.set(0);
        STOPPED_BY.set(None);
        true
    })
}

/// Fails if the row has passed its limit. If a user's rules then fail, the limit is given as the
/// cause.
pub fn check() -> Result<()> {
    ROW.with(|row| {
        if !row.is_running.get() {
            return Ok(());
        }
        let now = Instant::now();
        let elapsed = row.publish(None, now);
        if elapsed >= NAME_AFTER
            && let Some(namer) = row.namer.take()
        {
            row.publish(Some(namer.to_string()), now);
        }
        if row.is_out_of_time(now) {
            stop(Error::OutOfTime);
            return Err(Error::OutOfTime);
        }
        Ok(())
    })
}

/// Counts the processor time that other threads have spent on the row against its limit.
pub(crate) fn spend(time: Duration) {
    ROW.with(|row| {
        if row.started.get().is_some() && !time.is_zero() {
            row.deadline.set(row.deadline.get().map(|deadline| deadline.sooner_by(time)));
        }
    });
}

/// What other threads see as the row's name. It is empty if the row has none.
pub(crate) fn row_name() -> String {
    ROW.with(|row| {
        if let Some(namer) = row.namer.take() {
            row.publish(Some(namer.to_string()), Instant::now());
        }
        row.watch().shown().as_ref().and_then(|shown| shown.name.clone()).unwrap_or_default()
    })
}

/// Whether the thread is in a row that has a time limit.
pub fn has_limit() -> bool {
    ROW.with(|row| row.is_running.get() && row.limit.get().is_some())
}

/// Says why the method of a ruleset that is running will fail. Its message is then replaced by
/// `error`. This works outside a row too.
pub fn stop(error: Error) {
    STOPPED_BY.set(Some(error));
}

/// Calls a method of a user's rules. If it was stopped and answers all the same, having caught the
/// error, its answer may lack moves: so the call fails.
#[inline]
pub(crate) fn unless_stopped<T>(call: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    STOPPED_BY.set(None);
    let answer = call()?;
    match STOPPED_BY.get() {
        Some(error) => Err(error.to_string()),
        None => Ok(answer),
    }
}

/// The fault of a failed call into a ruleset, or what stopped that call.
#[cold]
pub(crate) fn blame(fault: impl Into<Fault>) -> Fault {
    let fault = fault.into();
    if let Fault::Rules(_) = fault
        && let Some(error) = STOPPED_BY.take()
    {
        return error.into();
    }
    fault
}

/// Names the row and starts its time at once, which costs about 100 ns. The first name holds.
pub fn name(text: impl FnOnce() -> String) {
    if ROW.with(|row| row.wants_name.replace(false)) {
        let text = text();
        ROW.with(|row| row.publish(Some(text), Instant::now()));
    }
}

/// Names the row at almost no cost: the name is written out only if the row turns out to be slow.
/// A position does this for itself when it is evaluated. The first name holds.
#[inline]
pub(crate) fn name_later(namer: impl FnOnce() -> Namer) {
    if ROW.with(|row| row.wants_name.replace(false)) {
        let namer = namer();
        ROW.with(|row| row.namer.set(Some(namer)));
    }
}

/// Counts a subposition, of a position or of a sum, whose value has to be worked out.
#[inline]
pub(crate) fn count_subposition() {
    VISITED.set(VISITED.get().wrapping_add(1));
}

/// What other threads can see of a row.
struct Shown {
    name: Option<String>,
    started: Instant,
    visited: u64,
}

/// A row that has run for more than a second.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlowRow {
    pub name: Option<String>,
    pub elapsed: Duration,
    pub subpositions: u64,
}

/// One thread's rows, as any other thread sees them.
#[derive(Clone)]
pub struct Watch(Arc<Mutex<Option<Shown>>>);

impl Watch {
    pub fn of_this_thread() -> Self {
        ROW.with(|row| row.watch().clone())
    }

    fn shown(&self) -> MutexGuard<'_, Option<Shown>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The row that the thread is computing, if that is slow.
    pub fn slow(&self) -> Option<SlowRow> {
        let shown = self.shown();
        let Shown { name, started, visited } = shown.as_ref()?;
        let elapsed = started.elapsed();
        (elapsed >= SLOW).then(|| SlowRow { name: name.clone(), elapsed, subpositions: *visited })
    }
}
