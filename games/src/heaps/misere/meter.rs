//! Keeping a computation within its time and its memory.

use crate::{Error, Result, watch};

/// The time limit is checked once in this many steps.
const STEPS_PER_CHECK: u64 = 1 << 16;
/// A quotient and the candidate for the next are held together, and tables are copied as they grow.
const TABLES: usize = 3;

/// Counts the steps of a computation, each of which takes a few nanoseconds.
pub(super) struct Meter {
    steps: u64,
    next_check: u64,
    /// Past this many steps the computation gives up, at the same point on every machine.
    most_steps: u64,
    /// The memory that one table may take.
    bytes: usize,
}

impl Meter {
    /// A meter for a computation that has `bytes` for all its tables.
    pub fn new(bytes: usize) -> Self {
        Self { steps: 0, next_check: 0, most_steps: u64::MAX, bytes: bytes / TABLES }
    }

    /// Allows this many more steps, from now on.
    pub fn allow(&mut self, steps: u64) {
        self.most_steps = self.steps.saturating_add(steps);
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps as u64;
        if self.steps < self.next_check {
            return Ok(());
        }
        if self.steps > self.most_steps {
            return Err(Error::LargeQuotient);
        }
        self.next_check = self.steps + STEPS_PER_CHECK;
        watch::check()
    }

    /// Fails if a table of this size does not fit.
    pub fn check_memory(&self, bytes: usize) -> Result<()> {
        if bytes > self.bytes { Err(Error::OutOfMemory) } else { Ok(()) }
    }
}
