//! Cutting a slice into smaller ones.
//!
//! States that differ in an element of the frontier seldom merge while it stays there. So little is
//! lost by counting the down-sets that hold such an element apart from those that lack it. Each
//! part then has its sequence improved, which wins back about as much as was lost.

use std::cmp::Reverse;

use super::{Slice, forecast::Effort};
use crate::Dice;

/// This many of the elements that divide the states most evenly are tried.
const CANDIDATES: usize = 5;
const SHIFTS_AFTER_A_SPLIT: usize = 30;

impl Slice {
    /// Cuts it into slices that are each forecast to cost at most `most_cost`, where 100 million is
    /// about a second. Each of its down-sets is in exactly one of them.
    pub fn cut(self, most_cost: u64) -> Vec<Self> {
        if self.forecast(Effort::Quick).cost <= most_cost {
            return vec![self];
        }
        self.split().into_iter().flat_map(|part| part.cut(most_cost)).collect()
    }

    /// Chooses an element, and splits the slice into the down-sets that lack it and those that hold
    /// it. The slice must have more than one down-set.
    pub(super) fn split(&self) -> [Self; 2] {
        let evenness = self.forecast(Effort::Quick).evenness;
        let mut candidates = Vec::from_iter(0..self.elements.len());
        candidates.sort_by_key(|&element| Reverse(evenness[element]));
        candidates.truncate(CANDIDATES);
        let parts_at = |element| [false, true].map(|held| self.pinned(element, held));
        let cost_of = |parts: &[Self; 2]| -> u128 {
            parts.iter().map(|part| u128::from(part.forecast(Effort::Quick).cost)).sum()
        };
        let best = candidates.into_iter().map(parts_at).min_by_key(cost_of);
        let mut parts = best.expect("a slice with one down-set is never split");
        for part in &mut parts {
            part.polish(SHIFTS_AFTER_A_SPLIT, &mut Dice::new(&[]));
        }
        parts
    }
}
