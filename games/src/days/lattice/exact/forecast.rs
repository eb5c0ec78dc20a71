//! An estimate of the cost of a scan, from samples at a few places in its sequence.
//!
//! At any step, a state is fixed by what it holds of the [frontier](super): the scanned elements
//! that still have an unscanned neighbour, and the scanned ones that are [tracked](Slice). A down-set of the
//! frontier is drawn by deciding its *members* one by one. The inverse of the chance of drawing it
//! is an unbiased estimate of the number of such down-sets (Knuth, Math. Comp. 29, 1975). That is
//! then lowered to allow for down-sets that give the same state.

use std::array::from_fn;

use super::Slice;
use crate::{Dice, values::kernel::Instructions};

/// A wider frontier is judged by this many of its elements.
const WIDEST: usize = 256;
/// Estimates of the number of states are in fixed point, with this many bits after the point.
const FRACTION_BITS: u32 = 8;

#[derive(Clone, Copy)]
pub(super) enum Effort {
    Quick,
    Careful,
}

impl Effort {
    fn places(self) -> usize {
        match self {
            Self::Quick => 10,
            Self::Careful => 24,
        }
    }

    fn draws(self) -> u64 {
        match self {
            Self::Quick => 64,
            Self::Careful => 512,
        }
    }
}

pub(super) struct Forecast {
    /// The number of states, summed over the steps of the scan. Each takes about 10 ns.
    pub cost: u64,
    /// Scores each element as one to split the slice at. The score is high if about half of the
    /// states hold it, at places where there are many states.
    pub evenness: Vec<u128>,
}

impl Slice {
    /// A careful forecast of the cost of its scan.
    pub(in crate::days::lattice) fn cost(&self) -> u64 {
        self.forecast(Effort::Careful).cost
    }

    pub(super) fn forecast(&self, effort: Effort) -> Forecast {
        let len = self.elements.len();
        // An element joins the frontier after the step `times[e]`, and leaves it after `exits[e]`.
        let mut times = vec![0; len];
        for (time, &element) in self.sequence.iter().enumerate() {
            times[element] = time;
        }
        let exits = Vec::from_iter((0..len).map(|element| self.exit_of(element, &times, len)));
        // The draws are more even if the elements that decide the fewest others come first.
        let cone_sizes = self.cone_sizes();
        let mut central_first = Vec::from_iter(0..len);
        central_first.sort_by_key(|&element| cone_sizes[element].iter().sum::<u64>());
        let dice = &mut Dice::new(&[]);
        let draws = effort.draws();

        let mut all_states = 0;
        let mut evenness = vec![0; len];
        for place in 0..effort.places() {
            // The sequence is cut into equal stretches, and each is sampled at its middle step.
            let now = (2 * place + 1) * len / (2 * effort.places());
            let members = central_first.iter().filter(|&&e| times[e] < now && now <= exits[e]);
            let frontier = Frontier::new(self, members.copied().take(WIDEST).collect());
            let mut states = 0;
            let mut holders = vec![0; frontier.members.len()];
            for _ in 0..draws {
                let is_scanned = |element: usize| times[element] < now;
                let (held, estimate) = Instructions::Best.with_vectors(
                    #[inline(always)]
                    || frontier.draw(is_scanned, dice),
                );
                states += u128::from(estimate);
                for (member, holders) in holders.iter_mut().enumerate() {
                    *holders += u64::from(held.has(member));
                }
            }
            all_states += states;
            for (&element, holders) in frontier.members.iter().zip(holders) {
                // The geometric mean of the draws that hold it and lack it is greatest at a tie.
                let balance = (holders * (draws - holders)).isqrt();
                evenness[element] += states * u128::from(balance);
            }
        }
        // The cost is the mean of all the estimates, times the number of steps.
        let all_draws = u128::from(draws) * effort.places() as u128;
        let cost = (all_states * len as u128 / all_draws) >> FRACTION_BITS;
        Forecast { cost: cost.try_into().unwrap_or(u64::MAX), evenness }
    }

    /// Counts, for each element, those at or below it and those at or above it.
    pub(super) fn cone_sizes(&self) -> Vec<[u64; 2]> {
        let all = Vec::from_iter(0..self.elements.len());
        let mut sizes = vec![[0, 0]; all.len()];
        for some in all.chunks(WIDEST) {
            let cones = Frontier::new(self, some.to_vec());
            for (element, [below, above]) in sizes.iter_mut().enumerate() {
                *below += cones.at_most[element].count();
                *above += cones.at_least[element].count();
            }
        }
        sizes
    }
}

/// Up to [`WIDEST`] elements of a slice, and how they are ordered against all its elements.
struct Frontier<'a> {
    slice: &'a Slice,
    members: Vec<usize>,
    all: Members,
    /// For each element of the slice, the members at or below it, and those at or above it.
    at_most: Vec<Members>,
    at_least: Vec<Members>,
}

impl<'a> Frontier<'a> {
    fn new(slice: &'a Slice, members: Vec<usize>) -> Self {
        let len = slice.elements.len();
        let mut all = Members::default();
        let mut at_most = vec![Members::default(); len];
        for (member, &element) in members.iter().enumerate() {
            at_most[element] = Members::only(member);
            all = all.or(at_most[element]);
        }
        let mut at_least = at_most.clone();
        for element in 0..len {
            let lower = slice.order.lower_covers(element);
            at_most[element] = lower.fold(at_most[element], |cone, e| cone.or(at_most[e]));
        }
        for element in (0..len).rev() {
            let upper = slice.order.upper_covers(element);
            at_least[element] = upper.fold(at_least[element], |cone, e| cone.or(at_least[e]));
        }
        Self { slice, members, all, at_most, at_least }
    }

    /// Draws a down-set of the frontier, and returns it with its estimate of the number of states.
    #[inline(always)]
    fn draw(&self, is_scanned: impl Fn(usize) -> bool, dice: &mut Dice) -> (Members, u64) {
        let mut estimate: u64 = 1 << FRACTION_BITS;
        let mut undecided = self.all;
        let mut held = Members::default();
        let mut chosen = Members::default();
        while let Some(member) = undecided.first() {
            let element = self.members[member];
            let above = undecided.and(self.at_least[element]);
            let below = undecided.and(self.at_most[element]);
            // It is held at odds of `above` to `below`, which in a chain makes every down-set
            // equally likely. The estimate is divided by the chance of the choice that is made.
            let all_ways = above.count() + below.count();
            let is_held = (dice.below(all_ways as usize) as u64) < above.count();
            let chosen_ways = if is_held { above.count() } else { below.count() };
            estimate = estimate.saturating_mul(all_ways) / chosen_ways;
            undecided = undecided.without(if is_held { below } else { above });
            if is_held {
                held = held.or(below);
            }
            chosen = chosen.or(Members::only(member));
        }
        // If a member makes no difference, the down-sets with it and without it are one state, so
        // each counts as a half. Only a member that was chosen, and not forced, can be such a one.
        while let Some(member) = chosen.first() {
            chosen = chosen.without(Members::only(member));
            if self.makes_no_difference(member, held, &is_scanned) {
                estimate /= 2;
            }
        }
        (held, estimate)
    }

    /// Whether a member could be added to a down-set or dropped from it, and leave the same state.
    /// That is so if it is not tracked, and the other members leave it free but decide all of its
    /// unscanned neighbours.
    #[inline(always)]
    fn makes_no_difference(
        &self,
        member: usize,
        held: Members,
        is_scanned: impl Fn(usize) -> bool,
    ) -> bool {
        let element = self.members[member];
        let others_held = held.without(Members::only(member));
        let others_lacking = self.all.without(held).without(Members::only(member));
        let is_forced_in = |e: usize| !others_held.and(self.at_least[e]).is_empty();
        let is_forced_out = |e: usize| !others_lacking.and(self.at_most[e]).is_empty();
        self.slice.elements[element].tracked_bit == 0
            && !is_forced_in(element)
            && !is_forced_out(element)
            && self.slice.order.lower_covers(element).all(|e| is_scanned(e) || is_forced_in(e))
            && self.slice.order.upper_covers(element).all(|e| is_scanned(e) || is_forced_out(e))
    }
}

/// A set of the members of a frontier.
#[derive(Clone, Copy, Default)]
struct Members([u64; WIDEST / 64]);

impl Members {
    #[inline(always)]
    fn only(member: usize) -> Self {
        Self(from_fn(|word| u64::from(word == member / 64) << (member % 64)))
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self(from_fn(|word| self.0[word] | other.0[word]))
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(from_fn(|word| self.0[word] & other.0[word]))
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        Self(from_fn(|word| self.0[word] & !other.0[word]))
    }

    #[inline(always)]
    fn has(self, member: usize) -> bool {
        self.0[member / 64] >> (member % 64) & 1 == 1
    }

    #[inline(always)]
    fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline(always)]
    fn count(self) -> u64 {
        self.0.iter().map(|word| u64::from(word.count_ones())).sum()
    }

    #[inline(always)]
    fn first(self) -> Option<usize> {
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(64 * word + self.0[word].trailing_zeros() as usize)
    }
}
