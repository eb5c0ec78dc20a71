//! Checks of a user's rules: that they always give the same answer, and that what they claim of
//! `impartial`, `components` and `normalize` is true.
//!
//! Small positions are checked when the rules are loaded, and a sample of those that were really
//! met is checked before any result is given out. A check that fails with an error, or runs out of
//! time, finds nothing. So right rules are never refused.
//!
//! A script with a shape needs no values or fresh copies to be checked, and checks itself in play.
//! This module gives it small positions, and keeps the verdict.

mod answers;
mod budget;
mod checker;
mod claims;

use std::{
    sync::{Once, OnceLock},
    time::Duration,
};

pub(super) use self::checker::Checker;
pub use self::checker::Mistake;
use self::{budget::Budget, claims::Evaluation};
use crate::{
    Arena,
    rules::{CheckTime, Sample},
    solve::AnyRules,
};

/// A usual script needs a tenth of these times, so which of its positions are checked does not
/// depend on the machine.
const TIME_TO_LIST: Duration = Duration::from_millis(20);
const TIME_FOR_SMALL_POSITIONS: Duration = Duration::from_millis(100);
const MEMORY_FOR_SMALL_POSITIONS: usize = 8 << 20;
const SMALL_POSITIONS: usize = 100;
/// A faulty cache that confuses several positions keeps the answer for the first that it meets,
/// which often has no move. So the rules are loaded afresh after this many small positions.
const POSITIONS_A_COPY: usize = 10;
const LARGEST_SMALL_SIZE: u32 = 12;

/// A user's rules have failed a check, so nothing that was computed with them can be trusted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct FalseRules {
    /// Their name in the catalogue.
    pub name: String,
    pub message: String,
}

/// How far the checks of one ruleset have come. All threads share it.
pub(super) struct Checks {
    name: String,
    /// What messages call the rules, such as the path of a script.
    label: String,
    small_positions: Once,
    budget: Budget,
    verdict: OnceLock<FalseRules>,
}

impl Checks {
    pub fn new(name: &str, label: &str) -> Self {
        Self {
            name: name.to_owned(),
            label: label.to_owned(),
            small_positions: Once::new(),
            budget: Budget::new(),
            verdict: OnceLock::new(),
        }
    }

    /// Fails if any thread has found a mistake.
    pub fn verdict(&self) -> Result<(), FalseRules> {
        self.verdict.get().cloned().map_or(Ok(()), Err)
    }

    pub fn has_checked_small_positions(&self) -> bool {
        self.small_positions.is_completed()
    }

    /// Checks the smallest positions that the rules list, unless that has been done.
    pub fn check_small_positions(&self, checker: &Checker) {
        self.small_positions.call_once(|| {
            let arena = &mut Arena::with_budget(MEMORY_FOR_SMALL_POSITIONS);
            self.record(arena, checker, |arena| {
                let time = CheckTime::from_now(TIME_TO_LIST);
                let mut listed = checker.listed(LARGEST_SMALL_SIZE, SMALL_POSITIONS, time);
                // This copy of the rules meets them in reverse order, and the fresh copy in their
                // own.
                listed.reverse();
                let count = listed.len();
                // A shape lists no board with a blocked cell, and no graph with a piece on it. Only
                // followers have those, so room is left for more of them.
                let has_shape = checker.rules.script().is_some();
                let most = SMALL_POSITIONS + if has_shape { count } else { 0 };
                let mut positions = checker.followers(listed, most, time);
                positions[..count].reverse();
                let time = CheckTime::from_now(TIME_FOR_SMALL_POSITIONS);
                let mut groups = positions.chunks(POSITIONS_A_COPY).take_while(|_| !time.is_up());
                groups.find_map(|it| checker.first_mistake(arena, it, Evaluation::OneMove, time))
            });
        });
    }

    /// Checks as much of a sample as the budget allows. The arena's values are used, and added to.
    pub fn check_sample(&self, checker: &Checker, sample: &Sample, arena: &mut Arena) {
        self.budget.spend(|time| {
            let positions = sample.take();
            self.record(arena, checker, |arena| {
                checker.first_mistake(arena, &positions, Evaluation::OneMove, time)
            });
        });
    }

    /// Makes a check and, if it finds a mistake, keeps the smallest like it as the verdict.
    fn record(
        &self,
        arena: &mut Arena,
        checker: &Checker,
        mut check: impl FnMut(&mut Arena) -> Option<Mistake>,
    ) {
        // Rules in Rust may panic on a question that no run asks them, and that is no mistake.
        let Ok(Some(found)) = arena.with_room(|arena| Ok(check(arena))) else { return };
        let smallest = arena.with_room(|arena| Ok(checker.smallest_like(arena, &found)));
        self.refuse(smallest.unwrap_or(found).message);
    }

    /// Keeps the smallest mistake like one that a script with a shape has found in play.
    pub fn record_found_in_play(
        &self,
        arena: &mut Arena,
        rules: Option<AnyRules>,
        parameters: &[(String, i64)],
        found: Mistake,
    ) {
        let smallest = rules.map(|rules| {
            let load = &|| Ok(rules.clone());
            Checker { rules: rules.clone(), load, with_neighbours: false }
                .smallest_like(arena, &found)
        });
        let mut message = smallest.unwrap_or(found).message;
        message.extend(parameters.iter().map(|(name, value)| format!(", with {name} = {value}")));
        self.refuse(message);
    }

    fn refuse(&self, mut message: String) {
        if !message.starts_with(&self.label) {
            message = format!("{}: {message}", self.label);
        }
        self.verdict.get_or_init(|| FalseRules { name: self.name.clone(), message });
    }
}
