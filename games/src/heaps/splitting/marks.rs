//! Finding the mex by marking the value of each of a heap's options in turn.

use crate::{Error, Result, heaps::moves::Moves, watch};

/// Without a sparse space, the time limit is checked once in this many heaps.
pub(super) const HEAPS_PER_CHECK: usize = 64;

/// Adds values until there are `heaps`, by marking every option.
pub(super) fn extend_values(moves: &Moves, values: &mut Vec<u16>, heaps: usize) -> Result<()> {
    let mut marks = Marks::new(values);
    for heap in values.len()..heaps {
        if heap.is_multiple_of(HEAPS_PER_CHECK) {
            watch::check()?;
        }
        marks.begin_heap(moves, values);
        for total in moves.totals(heap) {
            marks.add_splits(values, total, moves.largest_smaller_part(total));
        }
        let mex = marks.by_value().iter().take_while(|&&is_marked| is_marked).count();
        values.push(u16::try_from(mex).or(Err(Error::LargeGrundyValue))?);
    }
    Ok(())
}

pub(super) struct Marks {
    /// Every `u16` is a valid index, so the compiler leaves out the bounds checks.
    marks: Box<[bool; 1 << 16]>,
    /// This power of two, at least 16, is above every value so far and so above every nim-sum.
    bound: usize,
}

impl Marks {
    /// Makes marks that serve for each of the heaps after `values` in turn.
    pub fn new(values: &[u16]) -> Self {
        let largest = values.iter().copied().fold(15, u16::max);
        Self { marks: Box::new([false; _]), bound: bound_of(largest) }
    }

    pub fn by_value(&self) -> &[bool] {
        &self.marks[..self.bound]
    }

    /// Clears the marks, and then marks the next heap's options that do not split it.
    #[inline(always)]
    pub fn begin_heap(&mut self, moves: &Moves, values: &[u16]) {
        self.bound = self.bound.max(bound_of(values[values.len() - 1]));
        self.marks[..self.bound].fill(false);
        moves.each_without_splitting(values.len(), |rest| {
            self.marks[usize::from(values[rest])] = true;
        });
    }

    /// Marks the splits of `total` whose smaller part is at most `most`.
    #[inline(always)]
    pub fn add_splits(&mut self, values: &[u16], total: usize, most: usize) {
        /// This many nim-sums are computed together, with vector instructions, and then marked.
        const RUN: usize = 256;
        let marks = &mut *self.marks;
        let mut sums = [0; RUN];
        let smaller = &values[1..=most];
        let larger = &values[total - most..total];
        for (smaller, larger) in smaller.chunks(RUN).zip(larger.rchunks(RUN)) {
            for (sum, (a, b)) in sums.iter_mut().zip(smaller.iter().zip(larger.iter().rev())) {
                *sum = a ^ b;
            }
            for &sum in &sums[..smaller.len()] {
                marks[usize::from(sum)] = true;
            }
        }
    }
}

/// The least power of two above `value`.
pub(super) fn bound_of(value: u16) -> usize {
    (usize::from(value) + 1).next_power_of_two()
}
