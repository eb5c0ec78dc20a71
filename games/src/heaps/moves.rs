//! The moves from one heap.

/// The moves of one player, by how many heaps they leave. Each list holds the numbers of counters
/// that may be taken, in ascending order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Moves {
    pub leave_none: Vec<usize>,
    pub leave_one: Vec<usize>,
    pub leave_two: Vec<usize>,
    /// Whether two heaps that are left must differ.
    pub unequal: bool,
}

impl Moves {
    /// Returns how large the smaller heap may be, when `total` counters are split into two.
    #[inline]
    pub fn largest_smaller_part(&self, total: usize) -> usize {
        total.saturating_sub(usize::from(self.unequal)) / 2
    }

    /// Visits the two heaps that each move from `heap` leaves. Either may be 0, for no heap.
    #[inline]
    pub fn each(&self, heap: usize, mut visit: impl FnMut(usize, usize)) {
        self.each_without_splitting(heap, |rest| visit(0, rest));
        for total in self.totals(heap) {
            for smaller in 1..=self.largest_smaller_part(total) {
                visit(smaller, total - smaller);
            }
        }
    }

    /// Visits what is left of `heap` by each move that does not split it.
    #[inline(always)]
    pub fn each_without_splitting(&self, heap: usize, mut visit: impl FnMut(usize)) {
        if self.leave_none.last().is_some_and(|&most| heap <= most)
            && self.leave_none.binary_search(&heap).is_ok()
        {
            visit(0);
        }
        for &taken in self.leave_one.iter().take_while(|&&taken| taken < heap) {
            visit(heap - taken);
        }
    }

    /// Lists the *totals* of `heap`: the numbers of counters that a move may leave in two heaps.
    #[inline]
    pub fn totals(&self, heap: usize) -> impl Iterator<Item = usize> {
        self.leave_two.iter().filter_map(move |&taken| heap.checked_sub(taken))
    }
}
