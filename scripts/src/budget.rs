//! The steps, time and memory that a script may take. A thread runs one call at a time.
//!
//! Steps are limited for each call. Time is limited for the whole row of results that the thread is
//! computing, by the engine's [`watch`].

use std::cell::Cell;

use gamesweep_games::watch;

/// The most steps in one call. A step is one Lua instruction, or as much time in a library function.
pub(super) const STEPS: u64 = 100_000_000;
/// Loading a script and `positions` do much at once, so they get more.
pub(super) const LONG_STEPS: u64 = 2_000_000_000;
/// The watch is checked after this many steps may have been taken.
const CHECK_EVERY: u64 = 10_000;

thread_local! {
    static MEMORY: Cell<usize> = const { Cell::new(256 << 20) };
    /// How many loaded scripts share `MEMORY`.
    static SHARES: Cell<usize> = const { Cell::new(0) };
    static STEPS_LEFT: Cell<u64> = const { Cell::new(0) };
    /// Whether the row's time limit applies to the current call.
    static IS_WATCHED: Cell<bool> = const { Cell::new(false) };
    static HAS_RUN_OUT: Cell<bool> = const { Cell::new(false) };
    /// The steps that may have been taken since the watch was last checked.
    static UNCHECKED: Cell<u64> = const { Cell::new(0) };
}

/// Sets the bytes that this thread's scripts may take together, from their next calls on. A call
/// that needs more fails with `OutOfMemory`. The default is 256 MiB.
pub fn set_script_memory(bytes: usize) {
    MEMORY.set(bytes);
}

/// The bytes that one script may take.
pub(super) fn memory() -> usize {
    MEMORY.get() / SHARES.get().max(1)
}

/// A loaded script's claim on an equal part of its thread's memory.
pub(super) struct Share(());

impl Share {
    pub fn take() -> Self {
        SHARES.set(SHARES.get() + 1);
        Self(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        SHARES.set(SHARES.get() - 1);
    }
}

/// Why a call must end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spent {
    Steps,
    Time,
}

/// Starts a call that counts towards the time of the row, if there is one.
pub(super) fn start_call(steps: u64) {
    STEPS_LEFT.set(steps);
    IS_WATCHED.set(true);
    HAS_RUN_OUT.set(false);
}

/// Whether the last call was stopped for its steps or its time.
pub(super) fn has_run_out() -> bool {
    HAS_RUN_OUT.get()
}

fn run_out(spent: Spent) -> Result<(), Spent> {
    HAS_RUN_OUT.set(true);
    Err(spent)
}

/// Starts loading a script. That serves many rows, so no one row's limit may cut it short.
pub(super) fn start_loading() {
    STEPS_LEFT.set(LONG_STEPS);
    IS_WATCHED.set(false);
}

/// Whether the call has a time limit, which then replaces the limit on steps.
fn is_timed() -> bool {
    IS_WATCHED.get() && watch::has_limit()
}

/// Charges for some steps, and fails if the call has passed its limit on steps or time.
pub(super) fn spend(steps: u64) -> Result<(), Spent> {
    match STEPS_LEFT.get().checked_sub(steps) {
        Some(left) => STEPS_LEFT.set(left),
        None if is_timed() => STEPS_LEFT.set(u64::MAX),
        None => return run_out(Spent::Steps),
    }
    may_take(steps)
}

/// Charges for work that is already done. It never fails: the next [`spend`] enforces the limit.
pub(super) fn owe(steps: u64) {
    STEPS_LEFT.set(STEPS_LEFT.get().saturating_sub(steps));
    UNCHECKED.set(UNCHECKED.get().saturating_add(steps));
}

/// Notes work that may take up to this many steps, without charging for them. It brings the next look
/// at the clock closer, and fails if that look finds the time is up.
pub(super) fn may_take(steps: u64) -> Result<(), Spent> {
    let unchecked = UNCHECKED.get().saturating_add(steps);
    if unchecked < CHECK_EVERY {
        UNCHECKED.set(unchecked);
        return Ok(());
    }
    UNCHECKED.set(0);
    if IS_WATCHED.get() && watch::check().is_err() { run_out(Spent::Time) } else { Ok(()) }
}
