//! The processor time that a thread has been given, which is what time limits count. It stands
//! still while the process is suspended, or waits for a core.
//!
//! Reading it is a system call, which costs about ten times as much as reading the wall clock. A
//! thread never gets more processor time than wall time, so the wall clock says when a reading is
//! not needed.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use rustix::time::{ClockId, clock_gettime};

/// A deadline may start from a reading that is up to this old, and so may pass up to this late.
const RECENT: Duration = Duration::from_micros(100);

thread_local! {
    /// When the processor time was last read to start a deadline, and what it was then.
    static LAST_READING: Cell<Option<(Instant, Duration)>> = const { Cell::new(None) };
}

/// The processor time that the calling thread has used since it began.
pub fn processor_time() -> Duration {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    Duration::try_from(time).expect("processor time is not negative")
}

/// At least [`processor_time`], and at most [`RECENT`] more. Rows that take microseconds share one
/// system call this way.
fn approximate_processor_time(now: Instant) -> Duration {
    if let Some((then, time)) = LAST_READING.get()
        && now - then < RECENT
    {
        return time + (now - then);
    }
    let time = processor_time();
    LAST_READING.set(Some((now, time)));
    time
}

/// The end of an allowance of processor time. It holds only on the thread that started it.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    /// The thread's processor time when the allowance began.
    start: Duration,
    allowance: Duration,
    /// The allowance cannot be used up before this moment.
    earliest: Instant,
}

impl Deadline {
    /// Starts an allowance `now`. Returns `None` if it is so long that it never ends.
    pub fn after(allowance: Duration, now: Instant) -> Option<Self> {
        let earliest = now.checked_add(allowance)?;
        Some(Self { start: approximate_processor_time(now), allowance, earliest })
    }

    pub fn sooner_by(self, time: Duration) -> Self {
        Self { allowance: self.allowance.saturating_sub(time), earliest: Instant::now(), ..self }
    }

    /// Whether the thread has used up the allowance by `now`.
    pub fn has_passed(&mut self, now: Instant) -> bool {
        if now < self.earliest {
            return false;
        }
        let used = processor_time().saturating_sub(self.start);
        let remaining = self.allowance.saturating_sub(used);
        self.earliest = now + remaining;
        remaining.is_zero()
    }
}
