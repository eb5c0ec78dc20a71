//! The search for a sequence in which a scan has few states.
//!
//! A scan level by level has a whole level in its frontier, which is far too much. A good one
//! crosses the levels. Each attempt gives every tracked element a weight, sorts all the elements by
//! the total weight at or below them, and anneals the weights. It then anneals the places of single
//! elements. Both use the rough measure of a [`Profile`], and a forecast judges the result.

use super::{Slice, profile::Profile};
use crate::Dice;

const MOST_ATTEMPTS: u64 = 16;
/// The search ends once its attempts have taken about a fifth as long as the scan will. This is
/// five times the cost of an attempt, for each element.
const COST_WORTH_AN_ATTEMPT: u64 = 100_000;

const WEIGHT_CHANGES: usize = 2000;
/// A random weight is at most this far from 0.
const WEIGHT_RANGE: usize = 1000;
const WEIGHT_STEPS: [usize; 3] = [200, 600, 1200];
/// The number of slots in the profile by which weights are judged.
const COARSE_SLOTS: usize = 48;

/// Single elements are moved among slots of about this size, which may grow to twice that.
const SLOT_SIZE: usize = 3;
const LONGEST_SHIFT: usize = 12;
const SHIFTS_IN_AN_ATTEMPT: usize = 100;

/// How much worse a change may be at the start of an annealing, in parts of 1,024.
const WEIGHT_TOLERANCE: usize = 300;
const SHIFT_TOLERANCE: usize = 50;

/// While weights are annealed, an element with as much above it as below has this size in the
/// profile. One near the top or the bottom of the order seldom varies, and has size 1.
const CENTRAL_SIZE: u64 = 32;
/// While single elements are moved, they all have one size, or else the small ones would crowd the
/// frontier. A tracked one has half of that, since it is a cheap element to split a slice at.
const ORDINARY_SIZE: i64 = 2;
const TRACKED_SIZE: i64 = 1;

type Weights = [i64; 64];

impl Slice {
    /// Returns the slice with the cheapest sequence that some attempts find.
    pub fn sequenced(self, seed: u64) -> Self {
        let dice = &mut Dice::new(&[seed]);
        let worth_an_attempt = COST_WORTH_AN_ATTEMPT * self.elements.len().max(1) as u64;
        let mut least_cost = self.cost();
        let mut best = self;
        for attempt in 1..=MOST_ATTEMPTS {
            if least_cost <= attempt * worth_an_attempt {
                break;
            }
            let other = best.attempt(dice);
            let cost = other.cost();
            if cost < least_cost {
                least_cost = cost;
                best = other;
            }
        }
        best
    }

    /// Returns the slice with a new sequence, which is annealed from random weights.
    pub(in crate::days::lattice) fn attempt(&self, dice: &mut Dice) -> Self {
        let mut slice = Self { sequence: self.anneal_weights(dice), ..self.clone() };
        slice.polish(SHIFTS_IN_AN_ATTEMPT, dice);
        slice
    }

    /// Improves some random weights, and returns the sequence that they then give.
    fn anneal_weights(&self, dice: &mut Dice) -> Vec<usize> {
        let size_of = |&[below, above]: &[u64; 2]| {
            1 + (4 * below * above * (CENTRAL_SIZE - 1) / (below + above).pow(2)) as i64
        };
        let sizes = Vec::from_iter(self.cone_sizes().iter().map(size_of));
        let differing = self.elements.iter().fold(0, |differing, element| {
            differing | (element.coordinates ^ self.elements[0].coordinates)
        });
        let bits = Vec::from_iter((0..64).filter(|bit| differing >> bit & 1 == 1));
        let work_of = |sequence: &[usize]| {
            Profile::new(self, &sizes, sequence, COARSE_SLOTS).work(0..COARSE_SLOTS)
        };
        let mut weights: Weights = std::array::from_fn(|_| signed(dice, WEIGHT_RANGE));
        let mut sequence = self.sorted_by(&weights);
        let mut work = work_of(&sequence);
        for done in 0..WEIGHT_CHANGES {
            let (Some(&raised), Some(&lowered)) = (dice.pick(&bits), dice.pick(&bits)) else {
                break;
            };
            let step = WEIGHT_STEPS[dice.below(WEIGHT_STEPS.len())];
            let change = signed(dice, step);
            let mut changed = weights;
            changed[raised] += change;
            if dice.one_in(2) {
                changed[lowered] -= change;
            }
            let other = self.sorted_by(&changed);
            let other_work = work_of(&other);
            let tolerance = WEIGHT_TOLERANCE * (WEIGHT_CHANGES - done) / WEIGHT_CHANGES;
            if is_accepted(other_work, work, tolerance, dice) {
                weights = changed;
                sequence = other;
                work = other_work;
            }
        }
        sequence
    }

    /// Sorts the elements by the total weight of their coordinates.
    fn sorted_by(&self, weights: &Weights) -> Vec<usize> {
        // Each element's number goes in the low bits of its key, and breaks ties.
        const NUMBER_BITS: u32 = 16;
        let mut keys = Vec::with_capacity(self.elements.len());
        for (number, element) in self.elements.iter().enumerate() {
            let mut total = 0;
            let mut bits = element.coordinates;
            while bits != 0 {
                total += weights[bits.trailing_zeros() as usize];
                bits &= bits - 1;
            }
            keys.push(total << NUMBER_BITS | number as i64);
        }
        keys.sort_unstable();
        keys.into_iter().map(|key| usize::from(key as u16)).collect()
    }

    /// Improves its sequence by trying to move each element about `shifts` times.
    pub(super) fn polish(&mut self, shifts: usize, dice: &mut Dice) {
        let len = self.elements.len();
        let slot_count = len.div_ceil(SLOT_SIZE);
        let sizes =
            Vec::from_iter(self.elements.iter().map(|element| {
                if element.tracked_bit == 0 { ORDINARY_SIZE } else { TRACKED_SIZE }
            }));
        let mut profile = Profile::new(self, &sizes, &self.sequence, slot_count);
        let tries = shifts * len;
        for done in 0..tries {
            let element = dice.below(len);
            let from = profile.slots[element];
            let to = (from + dice.below(2 * LONGEST_SHIFT + 1)).saturating_sub(LONGEST_SHIFT);
            if to == from || to >= slot_count || profile.members[to] as usize >= 2 * SLOT_SIZE {
                continue;
            }
            let changed = from.min(to)..from.max(to) + 1;
            let work = profile.work(changed.clone());
            profile.shift(element, to);
            let tolerance = SHIFT_TOLERANCE * (tries - done) / tries;
            if !is_accepted(profile.work(changed), work, tolerance, dice) {
                profile.shift(element, from);
            }
        }
        let slots = profile.slots;
        self.sequence.sort_by_key(|&element| slots[element]);
    }
}

/// A random number from `-most` to `most`.
fn signed(dice: &mut Dice, most: usize) -> i64 {
    dice.below(2 * most + 1) as i64 - most as i64
}

/// Whether to take a change. It may add a random amount of work, up to `tolerance` parts in 1,024.
fn is_accepted(new: u128, old: u128, tolerance: usize, dice: &mut Dice) -> bool {
    new <= old || new - old <= old / 1024 * dice.below(tolerance) as u128
}
