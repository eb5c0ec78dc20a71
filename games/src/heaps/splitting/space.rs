//! Sparse spaces (Gangolli and Plambeck, 1989).
//!
//! A mask divides the values into *rare* ones, which have an even number of its bits, and *common*
//! ones. The nim-sum of two common values is rare. So every split with a common value has a part
//! with a rare one, and trying the rare heaps finds them all. That holds for any mask: the choice
//! decides only the speed.
//!
//! A value's *rank* is the number of smaller ones in its class. It is the value without the mask's
//! lowest bit, so the rank of a nim-sum is the nim-sum of the ranks.

use super::marks::bound_of;
use crate::heaps::moves::Moves;

/// A *page* has this many ranks, one for each bit of a word. Its two classes together cover a run
/// of twice as many values.
pub(super) const PAGE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Rare,
    Common,
}

/// A way to tell rare values from common ones.
#[derive(Clone, Copy)]
pub(super) struct Space {
    /// Its lowest bit is at most [`PAGE`], or pages would overlap.
    mask: u16,
    /// Says whether the two classes are swapped on even heaps, and on odd ones. Some games are
    /// sparse only with such a swap. It is sound if the moves that split all take an odd number or
    /// all an even one, and the swapped heaps are those that leave an odd total.
    swapped: [bool; 2],
}

/// The best space for the heaps so far.
pub(super) struct Sparsest {
    pub space: Space,
    /// Heap 0 is not counted, since it is never a part.
    pub rare_heaps: usize,
    pub largest_rank: usize,
}

impl Sparsest {
    pub fn of(values: &[u16], moves: &Moves) -> Self {
        let bound = bound_of(values.iter().copied().fold(1, u16::max));
        // The first half counts the even heaps with each value, and the second half the odd ones.
        let mut counts = vec![0_i64; 2 * bound];
        for (heap, &value) in values.iter().enumerate() {
            counts[heap % 2 * bound + usize::from(value)] += 1;
        }
        counts[usize::from(values[0])] -= 1;

        let parity = moves.leave_two[0] % 2;
        let may_swap = moves.leave_two.iter().all(|taken| taken % 2 == parity);
        let mut balance = counts.clone();
        // The heaps whose classes may be swapped must be in the second half.
        if parity == 1 {
            balance.rotate_left(bound);
        }
        walsh_transform(&mut balance);
        // Each entry is now the number of rare heaps minus that of common ones, for one mask. The
        // second half has the same masks with swapped classes.
        let entries = if may_swap { 2 * bound } else { bound };
        let masks = (0..entries).filter(|mask| !(mask % bound).is_multiple_of(2 * PAGE));
        let best = masks.min_by_key(|&mask| balance[mask]).unwrap_or(1);
        let swapped = [0, 1].map(|heap| best >= bound && heap != parity);
        let space = Space { mask: (best % bound) as u16, swapped };

        let in_use = (0..2 * bound).filter(|&entry| counts[entry] > 0);
        let ranks = in_use.map(|entry| space.rank((entry % bound) as u16));
        let rare_heaps = (balance[0] + balance[best]) as usize / 2;
        Self { space, rare_heaps, largest_rank: ranks.fold(0, usize::max) }
    }
}

impl Space {
    #[inline(always)]
    pub fn class(self, heap: usize, value: u16) -> Class {
        let is_even = (value & self.mask).count_ones().is_multiple_of(2);
        if is_even == self.swapped[heap % 2] { Class::Common } else { Class::Rare }
    }

    #[inline(always)]
    pub fn rank(self, value: u16) -> usize {
        let below = self.lowest_bit().wrapping_sub(1);
        usize::from(value & below | (value >> 1) & !below)
    }

    /// The value that has this class and rank, if `heap` has it.
    #[inline(always)]
    pub fn value(self, heap: usize, class: Class, rank: usize) -> u16 {
        let rank = rank as u16;
        let below = self.lowest_bit().wrapping_sub(1);
        let without_bit = rank & below | (rank & !below) << 1;
        let with_bit = without_bit | self.lowest_bit();
        std::hint::select_unpredictable(self.class(heap, with_bit) == class, with_bit, without_bit)
    }

    #[inline(always)]
    fn lowest_bit(self) -> u16 {
        self.mask & self.mask.wrapping_neg()
    }
}

fn walsh_transform(table: &mut [i64]) {
    let mut half = 1;
    while half < table.len() {
        for pair in table.chunks_exact_mut(2 * half) {
            let (low, high) = pair.split_at_mut(half);
            for (a, b) in low.iter_mut().zip(high) {
                (*a, *b) = (*a + *b, *a - *b);
            }
        }
        half *= 2;
    }
}
