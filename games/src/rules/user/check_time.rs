//! The time that a check of a user's rules may take.

use std::{cell::Cell, time::Duration};

use crate::{Error, Result, clock::processor_time, watch};

/// A check ends between two calls of the rules, because a script that is interrupted loses its
/// caches. Only a call that runs this long past the end is interrupted.
const GRACE: Duration = Duration::from_millis(25);

thread_local! {
    /// The allowance of the check that this thread is making, if it is making one.
    static CURRENT: Cell<Option<CheckTime>> = const { Cell::new(None) };
}

/// An allowance of processor time on the calling thread.
#[derive(Clone, Copy)]
pub(crate) struct CheckTime {
    /// The thread's processor time at which it ends. `None` if it never does.
    end: Option<Duration>,
}

/// Whether the rules are being called to check them, and not to compute anything.
pub fn is_checking() -> bool {
    CURRENT.get().is_some()
}

/// Fails if the thread is making a check whose time is up.
pub(super) fn ensure_time_to_check() -> Result<()> {
    if CURRENT.get().is_some_and(CheckTime::is_up) {
        watch::stop(Error::OutOfTime);
        return Err(Error::OutOfTime);
    }
    Ok(())
}

/// Runs a check in the middle of a row, whose own limits go on holding.
pub(in crate::rules) fn as_a_check<T>(check: impl FnOnce() -> T) -> T {
    let _restore = Restore(CURRENT.replace(Some(CheckTime::UNLIMITED)));
    check()
}

/// Puts the outer allowance back, even if the rules panic.
struct Restore(Option<CheckTime>);

impl Drop for Restore {
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

impl CheckTime {
    pub const UNLIMITED: Self = Self { end: None };

    pub fn from_now(length: Duration) -> Self {
        Self { end: Some(processor_time() + length) }
    }

    fn remaining(self) -> Option<Duration> {
        self.end.map(|end| end.saturating_sub(processor_time()))
    }

    pub fn is_up(self) -> bool {
        self.remaining() == Some(Duration::ZERO)
    }

    /// Returns an allowance of one `n`th of the time that remains.
    pub fn fraction(self, n: u32) -> Self {
        self.remaining().map_or(self, |remaining| Self::from_now(remaining / n))
    }

    pub fn extended_by(self, extra: Duration) -> Self {
        Self { end: self.end.map(|end| end + extra) }
    }

    /// Runs part of a check. Once the time is up, every call of the rules fails.
    pub fn run<T>(self, check: impl FnOnce() -> T) -> T {
        let _restore = Restore(CURRENT.replace(Some(self)));
        watch::within(self.remaining().map(|remaining| remaining + GRACE), check)
    }
}
