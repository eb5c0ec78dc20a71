//! Deciding when to check a script with a shape. It is checked during a computation, on the
//! position that the solver is asking about, so that positions need not be kept for later.

use std::{
    cell::{Cell, OnceCell, RefCell},
    time::{Duration, Instant},
};

use crate::rules::user::as_a_check;

/// At first every position is checked, for this long.
const FIRST_TIME: Duration = Duration::from_millis(6);
/// Then checks get a quarter of the time, until they have had this much beyond their usual share.
const HEAD_START: Duration = Duration::from_millis(40);
/// Their usual share is one part in this many.
const SHARE: u32 = 50;
/// Once checks are over their share, a random number of positions is skipped before the clock is
/// read again. That number has this many bits.
const GAP_BITS: u32 = 7;

/// A mistake that was found in play.
pub(crate) struct Report {
    pub parameters: Vec<(String, i64)>,
    pub position: String,
    pub message: String,
}

/// One thread's checks of one script, under any values of its parameters.
#[derive(Default)]
pub(crate) struct CheckSchedule {
    to_skip: Cell<u32>,
    /// The state of a linear congruential generator.
    random: Cell<u32>,
    began: OnceCell<Instant>,
    spent: Cell<Duration>,
    report: RefCell<Option<Report>>,
}

impl CheckSchedule {
    /// Whether to call [`check`](Self::check) for the current position.
    #[inline]
    pub(super) fn is_due(&self) -> bool {
        let to_skip = self.to_skip.get();
        self.to_skip.set(to_skip.saturating_sub(1));
        to_skip == 0
    }

    /// Looks for a mistake, if checks have had less than their share of the time.
    pub(super) fn check<T>(&self, look: impl FnOnce() -> Option<T>) -> Option<T> {
        let now = Instant::now();
        let elapsed = now - *self.began.get_or_init(|| now);
        let allowed = (FIRST_TIME + elapsed / 4).min(HEAD_START + elapsed / SHARE);
        if self.spent.get() > allowed {
            // A fixed gap could keep in step with a pattern in the positions.
            self.random.set(self.random.get().wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
            self.to_skip.set(self.random.get() >> (u32::BITS - GAP_BITS));
            return None;
        }
        let found = as_a_check(look);
        self.spent.set(self.spent.get() + now.elapsed());
        found
    }

    pub(super) fn report(&self, report: Report) {
        self.report.borrow_mut().get_or_insert(report);
    }

    /// The first mistake since this was last called.
    pub fn take_report(&self) -> Option<Report> {
        self.report.take()
    }
}
