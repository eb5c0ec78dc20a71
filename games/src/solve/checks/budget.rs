//! How much time goes on checking the positions that a computation has met.

use std::{
    cell::Cell,
    sync::{Mutex, PoisonError},
    time::Duration,
};

use crate::{clock::processor_time, rules::CheckTime};

/// What a ruleset gets however short the run is. It is enough to check all of a small table.
const HEAD_START: Duration = Duration::from_millis(110);
/// Beyond that, checks get this share of each thread's processor time.
const PERCENT: u32 = 2;
/// With less than this, loading a fresh copy of the rules would take much of the time.
const LEAST: Duration = Duration::from_millis(3);

thread_local! {
    /// How much of its share this thread has spent, on any rules.
    static SHARE_SPENT: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

pub(super) struct Budget {
    /// What is left of the head start.
    head_start: Mutex<Duration>,
}

impl Budget {
    pub fn new() -> Self {
        Self { head_start: Mutex::new(HEAD_START) }
    }

    /// Calls `check` with the time that it may take, unless that is too little.
    pub fn spend(&self, check: impl FnOnce(CheckTime)) {
        let head_start = || self.head_start.lock().unwrap_or_else(PoisonError::into_inner);
        let began = processor_time();
        let earned = (began * PERCENT / 100).saturating_sub(SHARE_SPENT.get());
        let mut left = head_start();
        // The rest is for the other threads, and for the larger positions that come later.
        let borrowed = *left * 3 / 4;
        if earned + borrowed < LEAST {
            return;
        }
        *left -= borrowed;
        drop(left);

        check(CheckTime::from_now(earned + borrowed));

        let spent = processor_time() - began;
        let mut left = head_start();
        *left += borrowed;
        let from_head_start = spent.min(*left);
        *left -= from_head_start;
        SHARE_SPENT.set(SHARE_SPENT.get() + (spent - from_head_start));
    }
}
