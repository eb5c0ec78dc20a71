//! Censuses of heaps whose order does not matter. Each position has its largest heap first. A
//! position can be computed from its rank, so a share need not list the positions before its own.

use std::ops::ControlFlow;

use super::{
    Bounds, Packed,
    census::{Census, Count, EachPosition, MAX_POSITIONS, Share},
    counters::MAX_COUNTERS,
    sequence::MAX_LENGTH,
};

/// There are more than [`MAX_POSITIONS`] partitions of this size.
const TOO_LARGE_SIZE: u32 = 250;
/// Roughly how many microseconds a position takes.
const COST: u64 = 20;

/// Adds up the counts of each size, and fails if the total is too large for a census.
fn count_of(counts: impl Iterator<Item = u64>) -> Result<Count, String> {
    let positions = counts.fold(0, u64::saturating_add);
    if positions > MAX_POSITIONS {
        return Err("that is too many positions; a census has at most 2^44".to_owned());
    }
    Ok(Count { positions, exact: true, cost: COST })
}

/// The partitions of some sizes, in dictionary order within each size.
pub(super) struct Partitions {
    sizes: Bounds,
    /// `ways[n][k]` counts the partitions of `n` whose heaps are at most `k`.
    ways: Vec<Vec<u64>>,
    count: Count,
}

impl Partitions {
    pub fn new(sizes: Bounds) -> Result<Self, String> {
        let largest = sizes.greatest().min(TOO_LARGE_SIZE) as usize;
        let mut ways = vec![vec![1u64; largest + 1]];
        for size in 1..=largest {
            let mut row = vec![0];
            for heap in 1..=largest {
                let with_heap = size.checked_sub(heap).map_or(0, |rest| ways[rest][heap]);
                row.push(row[heap - 1] + with_heap);
            }
            ways.push(row);
        }
        let count_at = |size: u32| ways.get(size as usize).map_or(u64::MAX, |row| row[largest]);
        Ok(Self { count: count_of(sizes.sizes().map(count_at))?, sizes, ways })
    }

    /// The partition of `size` that has `rank` others before it.
    fn nth(&self, mut size: usize, mut rank: u64) -> Packed {
        let mut heaps = Packed::new();
        while size > 0 {
            let heap = self.ways[size].partition_point(|&ways| ways <= rank);
            rank -= self.ways[size][heap - 1];
            heaps.push(heap as u64);
            size -= heap;
        }
        heaps
    }

    /// Calls `each` with every partition of a size.
    pub fn each_of_size(size: u32, mut each: impl FnMut(&[u64])) {
        if let Ok(census) = Self::new(Bounds::just(size)) {
            let _ = census.visit(Share::WHOLE, &mut |heaps, _| {
                each(&heaps);
                ControlFlow::Continue(())
            });
        }
    }
}

impl Census<Packed> for Partitions {
    fn count(&self) -> Count {
        self.count
    }

    fn visit(&self, share: Share, each: &mut EachPosition<Packed>) -> ControlFlow<()> {
        for size in self.sizes.sizes() {
            for rank in share.of(self.ways[size as usize][size as usize]) {
                each(self.nth(size as usize, rank), size)?;
            }
        }
        ControlFlow::Continue(())
    }
}

/// The multisets of heaps whose number is within `heaps`, and whose largest is within `counters`.
pub(super) struct Multisets {
    heaps: Bounds,
    counters: Bounds,
    count: Count,
}

/// Counts the multisets of this many heaps, each of 1 to `largest` counters. That is a binomial
/// coefficient, which saturates at `u64::MAX`.
fn choices(heaps: u32, largest: u32) -> u64 {
    let Some(spare) = largest.checked_sub(1) else { return u64::from(heaps == 0) };
    let total = u128::from(heaps + spare);
    let mut ways = 1;
    for taken in 0..u128::from(heaps.min(spare)) {
        ways = ways * (total - taken) / (taken + 1);
        if ways > u64::MAX.into() {
            return u64::MAX;
        }
    }
    ways as u64
}

impl Multisets {
    pub fn new(heaps: Bounds, counters: Bounds) -> Result<Self, String> {
        if heaps.greatest() as usize > MAX_LENGTH || counters.greatest() > MAX_COUNTERS.into() {
            return Err(format!(
                "a census has at most {MAX_LENGTH} heaps, of at most {MAX_COUNTERS} counters"
            ));
        }
        let count_at = |length| match choices(length, counters.greatest()) {
            u64::MAX => u64::MAX,
            all => all.saturating_sub(choices(length, counters.least() - 1)),
        };
        Ok(Self { heaps, counters, count: count_of(heaps.sizes().map(count_at))? })
    }

    /// The multiset of `length` heaps that has `rank` others before it in dictionary order.
    fn nth(length: u32, mut rank: u64) -> Packed {
        let mut heaps = Packed::new();
        for remaining in (1..=length).rev() {
            let mut heap = 1;
            while choices(remaining, heap) <= rank {
                heap += 1;
            }
            rank -= choices(remaining, heap - 1);
            heaps.push(heap.into());
        }
        heaps
    }

    /// Changes a multiset into the next one in dictionary order.
    fn advance(heaps: &mut [u64]) {
        let grows = (1..heaps.len()).rfind(|&place| heaps[place] < heaps[place - 1]).unwrap_or(0);
        heaps[grows] += 1;
        heaps[grows + 1..].fill(1);
    }
}

impl Census<Packed> for Multisets {
    fn count(&self) -> Count {
        self.count
    }

    fn visit(&self, share: Share, each: &mut EachPosition<Packed>) -> ControlFlow<()> {
        for length in self.heaps.sizes() {
            let skipped = choices(length, self.counters.least() - 1);
            let ranks = share.of(choices(length, self.counters.greatest()).saturating_sub(skipped));
            let mut heaps = Self::nth(length, skipped + ranks.start);
            for _ in ranks {
                each(heaps.clone(), heaps.iter().sum::<u64>() as u32)?;
                Self::advance(&mut heaps);
            }
        }
        ControlFlow::Continue(())
    }
}
