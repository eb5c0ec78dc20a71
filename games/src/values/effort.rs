//! How much work an arena has done and how deep it is, with the limits on both.

use crate::{Arena, Error, Fault, Result, stack::with_stack, watch};

/// How many moves deep a computation may go.
pub const MAX_DEPTH: u32 = 100_000;

/// The time limit is checked once in this many steps, which take some tens of microseconds.
const STEPS_PER_CHECK: usize = 4096;

/// One level of a recursion takes about this much of the stack.
const BYTES_PER_LEVEL: usize = 512;

pub(super) struct Effort {
    /// The depth of the recursion that is in progress.
    depth: u32,
    /// How many more steps may be taken before the limits are checked.
    steps_to_check: usize,
    /// The counts of steps at which the limits were last checked, and at which they next will be.
    last_check: u64,
    next_check: u64,
    step_limit: u64,
}

impl Default for Effort {
    fn default() -> Self {
        Self {
            depth: 0,
            steps_to_check: STEPS_PER_CHECK,
            last_check: 0,
            next_check: STEPS_PER_CHECK as u64,
            step_limit: u64::MAX,
        }
    }
}

impl Effort {
    pub fn stack_bytes(&self) -> usize {
        self.depth as usize * BYTES_PER_LEVEL
    }
}

impl Arena {
    /// Counts small steps of work, and fails soon after a limit on time or steps has been passed.
    #[inline(always)]
    pub(crate) fn spend(&mut self, steps: usize) -> Result<()> {
        match self.effort.steps_to_check.checked_sub(steps) {
            Some(left) => self.effort.steps_to_check = left,
            None => self.check_limits(steps)?,
        }
        Ok(())
    }

    #[cold]
    fn check_limits(&mut self, steps: usize) -> Result<()> {
        let now = self.steps() + steps as u64;
        let since_last_check = now - std::mem::replace(&mut self.effort.last_check, now);
        self.effort.steps_to_check = STEPS_PER_CHECK;
        self.effort.next_check = now + STEPS_PER_CHECK as u64;
        if watch::should_stop(since_last_check) || now > self.effort.step_limit {
            return Err(Error::OutOfTime);
        }
        watch::check()
    }

    /// Brings the next check of the limits forward, so that a limit of this many steps is kept closely.
    pub(crate) fn check_limits_within(&mut self, steps: usize) {
        let sooner_by = self.effort.steps_to_check.saturating_sub(steps);
        self.effort.steps_to_check -= sooner_by;
        self.effort.next_check -= sooner_by as u64;
    }

    /// Returns how many small steps of work the arena has done.
    pub fn steps(&self) -> u64 {
        self.effort.next_check - self.effort.steps_to_check as u64
    }

    /// Runs `task`, but gives up and returns `None` soon after it has taken `steps` steps.
    pub fn within_steps<T>(
        &mut self,
        steps: u64,
        task: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        let outer = self.effort.step_limit;
        let limit = self.steps().saturating_add(steps);
        self.effort.step_limit = limit.min(outer);
        let result = task(self);
        self.effort.step_limit = outer;
        let is_own_limit = limit < self.steps() && self.steps() <= outer;
        match result {
            Err(fault) if is_own_limit && fault.engine_error() == Some(Error::OutOfTime) => {
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    /// Runs one level of a recursion over subpositions, minding the depth, the stack and the time.
    #[inline]
    pub(crate) fn descend<T, E: From<Error>>(
        &mut self,
        level: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        if self.effort.depth >= MAX_DEPTH {
            return Err(Error::TooDeep.into());
        }
        self.spend(1)?;
        self.effort.depth += 1;
        // Sixteen levels fit well inside the margin that `with_stack` keeps.
        let result =
            if self.effort.depth % 16 == 1 { with_stack(|| level(self)) } else { level(self) };
        self.effort.depth -= 1;
        result
    }
}
