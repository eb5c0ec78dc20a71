//! The mex in a sparse space.
//!
//! Read two other modules first. [`space`](super::space) divides the values into two classes,
//! *rare* and *common*, numbers each class by *rank*, and groups the ranks into *pages* of 64.
//! [`planes`](super::planes) has the tables, or *planes*, that try one part on a *block* of 128
//! totals at once. A *total* is the number of counters in the two parts of a split.
//!
//! The splits of a total are tried once, however many moves leave it. Those with a rare part give
//! exactly the common values among a heap's options. A sample of the others gives nearly all the
//! rare values. Only the few rare values that are still missing below the least missing common one
//! have to be searched for.

use super::{
    marks,
    planes::{BLOCK, PLANE, Planes},
    space::{Class, PAGE, Space, Sparsest},
};
use crate::{Result, heaps::moves::Moves, watch};

/// This many recent totals are kept, in a ring. It holds whole blocks: enough for the largest octal
/// move, and one more.
const RING: usize = 512;
/// The method is used only if at most one heap in this many is rare.
const SPARSE_ENOUGH: usize = 4;
/// It also needs the number of rare heaps times that of ranks to be at most this for each heap.
const MOST_WORK: usize = 16;
/// With more ranks, the tables that are kept for each would not fit in the least memory.
const MOST_RANKS: usize = 1024;
/// The sample has this many splits for each common value that a part may have.
const SAMPLE_PER_VALUE: usize = 8;
/// Its parts are among this many of the first heaps.
const SAMPLED_HEAPS: usize = 1 << 15;
/// The planes go back at least this many heaps, so that the sample has enough parts.
const LEAST_REACH: usize = 1 << 12;

/// Holds the tables that speed up the next heaps. All of them follow from the values so far.
pub(super) struct Sparse<'a> {
    moves: &'a Moves,
    space: Space,
    /// Only ranks below this are tracked. It is a multiple of [`PLANE`] above all ranks so far.
    ranks: usize,
    planes: Planes,
    /// Lists the rare heaps below [`BLOCK`]. With such a part, the other part may lie in the same
    /// block as the total. The planes miss those splits, so `record` adds them.
    small_parts: Vec<SmallParts>,
    /// Lists, in ascending order, the rare heaps that the planes do not try, and that are tried
    /// directly on each total. They are beyond the planes' reach, or wait for the next block.
    direct_parts: Vec<usize>,
    /// Has, for each page, class and total, a bit for each rank that a split is known to have.
    splits: Vec<[[u64; RING]; 2]>,
    /// This is the first total whose common values are not all known.
    next_total: usize,
}

/// Lists the small rare parts that have one rank, in ascending order.
struct SmallParts {
    rank: usize,
    parts: Vec<usize>,
}

impl<'a> Sparse<'a> {
    /// Prepares for the heaps after `values`, unless too many are rare or `bytes` is too little.
    pub fn if_worthwhile(moves: &'a Moves, values: &[u16], bytes: usize) -> Option<Self> {
        let Sparsest { space, rare_heaps, largest_rank } = Sparsest::of(values, moves);
        let ranks = (largest_rank + 1).next_multiple_of(PLANE);
        let pays = rare_heaps * SPARSE_ENOUGH <= values.len()
            && rare_heaps * ranks <= MOST_WORK * values.len();
        let fits = ranks <= MOST_RANKS && rare_heaps * size_of::<usize>() <= bytes / 4;
        if !(pays && fits) {
            return None;
        }
        let is_rare = |&heap: &usize| space.class(heap, values[heap]) == Class::Rare;
        let rare = Vec::from_iter((1..values.len()).filter(is_rare).take(rare_heaps));
        let useful_reach = (2 * rare.last().unwrap_or(&0)).max(LEAST_REACH);
        let first_total = values.len() - moves.leave_two[moves.leave_two.len() - 1];
        let mut sparse = Self {
            moves,
            space,
            ranks,
            planes: Planes::new(ranks, useful_reach.min(bytes / 4 / (ranks / PLANE))),
            small_parts: Vec::new(),
            direct_parts: rare,
            splits: vec![[[0; RING]; 2]; ranks.div_ceil(PAGE)],
            next_total: first_total / BLOCK * BLOCK,
        };
        sparse.find_small_parts(values);
        sparse.fill_planes(values);
        Some(sparse)
    }

    fn find_small_parts(&mut self, values: &[u16]) {
        for &part in self.direct_parts.iter().take_while(|&&part| part < BLOCK) {
            let rank = self.space.rank(values[part]);
            match self.small_parts.iter_mut().find(|small| small.rank == rank) {
                Some(small) => small.parts.push(part),
                None => self.small_parts.push(SmallParts { rank, parts: vec![part] }),
            }
        }
    }

    /// Gives the planes the sample, and the last heaps. The rare parts follow with the first block.
    fn fill_planes(&mut self, values: &[u16]) {
        let Self { space, planes, .. } = self;
        let per_value = SAMPLE_PER_VALUE.div_ceil(self.moves.leave_two.len());
        let sampled = values.len().min(planes.reach()).min(SAMPLED_HEAPS);
        for (part, &value) in values[..sampled].iter().enumerate().skip(BLOCK) {
            let class = space.class(part, value);
            let rank = space.rank(value);
            if class == Class::Common && planes.parts(class, rank) < per_value {
                planes.add_part(part, class, rank);
            }
        }
        // Heap 0 is never a part, and `split_next_total` records the heap just before its total.
        let first = self.next_total.saturating_sub(planes.reach()).max(1);
        let earlier = &values[..self.next_total.saturating_sub(1)];
        for (heap, &value) in earlier.iter().enumerate().skip(first) {
            planes.push(space.class(heap, value), space.rank(value));
        }
    }

    /// Adds values until there are `heaps`, or until one has a rank that is not tracked.
    #[inline(always)]
    pub fn extend(mut self, values: &mut Vec<u16>, heaps: usize) -> Result<()> {
        for heap in values.len()..heaps {
            while self.next_total + self.moves.leave_two[0] <= heap {
                self.split_next_total(values)?;
            }
            match self.mex(values) {
                Some(value) => values.push(value),
                None => marks::extend_values(self.moves, values, heap + 1)?,
            }
            if self.space.rank(values[heap]) >= self.ranks {
                break;
            }
            if self.space.class(heap, values[heap]) == Class::Rare {
                self.direct_parts.push(heap);
            }
        }
        Ok(())
    }

    /// Adds `heap` to the planes, so that later blocks find the splits that have it as a part. Its
    /// own block has been tried already, so if it is common, its splits with the small rare parts
    /// are added here to the rest of that block.
    #[inline(always)]
    fn record(&mut self, heap: usize, value: u16) {
        let class = self.space.class(heap, value);
        let rank = self.space.rank(value);
        self.planes.push(class, rank);
        if class == Class::Rare {
            return;
        }
        let rest_of_block = heap % RING..(heap % RING + 1).next_multiple_of(BLOCK);
        for small in &self.small_parts {
            let sum_rank = rank ^ small.rank;
            let Some(page) = self.splits.get_mut(sum_rank / PAGE) else { continue };
            let totals = &mut page[Class::Common as usize][rest_of_block.clone()];
            for &part in &small.parts {
                let Some(total) = totals.get_mut(part) else { break };
                *total |= 1 << (sum_rank % PAGE);
            }
        }
    }

    /// Completes the entry of `splits` for the next total.
    #[inline(always)]
    fn split_next_total(&mut self, values: &[u16]) -> Result<()> {
        let total = self.next_total;
        if total > 1 {
            self.record(total - 1, values[total - 1]);
        }
        if total.is_multiple_of(BLOCK) {
            watch::check()?;
            self.split_block(values);
        }
        for &part in self.direct_parts.iter().take_while(|&&part| part < total) {
            let other = total - part;
            let sum_rank = self.space.rank(values[part] ^ values[other]);
            if sum_rank < self.ranks && self.space.class(other, values[other]) == Class::Common {
                self.splits[sum_rank / PAGE][Class::Common as usize][total % RING] |=
                    1 << (sum_rank % PAGE);
            }
        }
        if self.moves.unequal && total.is_multiple_of(2) {
            // The two parts may have been equal, which is not allowed. For such a total 0 is rare,
            // so it is safe to forget it: it will be searched for.
            self.splits[0][Class::Rare as usize][total % RING] &= !1;
        }
        self.next_total += 1;
        Ok(())
    }

    /// Tries the planes' parts on the block that starts at the next total.
    #[inline(always)]
    fn split_block(&mut self, values: &[u16]) {
        let within_reach = self.direct_parts.partition_point(|&part| part <= self.planes.reach());
        for part in self.direct_parts.drain(..within_reach) {
            self.planes.add_part(part, Class::Rare, self.space.rank(values[part]));
        }
        self.planes.try_block();
        let start = self.next_total % RING;
        for (page, totals) in self.splits.iter_mut().enumerate() {
            for class in [Class::Rare, Class::Common] {
                let found = self.planes.take_found(page, class);
                totals[class as usize][start..][..BLOCK].copy_from_slice(&found);
            }
        }
    }

    /// Returns the value of the heap after `values`, or `None` if its rank is not tracked.
    #[inline(always)]
    fn mex(&self, values: &[u16]) -> Option<u16> {
        let heap = values.len();
        for page in 0..self.splits.len() {
            let [rare, common] = self.known_options(values, page);
            let common_rank = PAGE * page + common.trailing_ones() as usize;
            // No common value below `ceiling` is missing, so a lower mex can only be a rare value.
            let ceiling = self.space.value(heap, Class::Common, common_rank);
            let mut candidates = !rare;
            while candidates != 0 {
                let rank = PAGE * page + candidates.trailing_zeros() as usize;
                let candidate = self.space.value(heap, Class::Rare, rank);
                if candidate > ceiling {
                    break;
                }
                if !has_split(self.moves, values, candidate) {
                    return Some(candidate);
                }
                candidates &= candidates - 1;
            }
            if common != u64::MAX {
                return (common_rank < self.ranks).then_some(ceiling);
            }
        }
        None
    }

    /// Returns the ranks on `page` that the next heap's options are known to have: rare, then
    /// common.
    #[inline(always)]
    fn known_options(&self, values: &[u16], page: usize) -> [u64; 2] {
        let heap = values.len();
        let [mut rare, mut common] = [0; 2];
        for total in self.moves.totals(heap) {
            rare |= self.splits[page][Class::Rare as usize][total % RING];
            common |= self.splits[page][Class::Common as usize][total % RING];
        }
        self.moves.each_without_splitting(
            heap,
            #[inline(always)]
            |rest| {
                let rank = self.space.rank(values[rest]);
                let bit = u64::from(rank / PAGE == page) << (rank % PAGE);
                // The classes may swap with a heap's parity, and the mex is taken in those of `heap`.
                match self.space.class(heap, values[rest]) {
                    Class::Rare => rare |= bit,
                    Class::Common => common |= bit,
                }
            },
        );
        [rare, common]
    }
}

/// Whether a split of the heap that follows `values` has `value`.
#[inline(always)]
fn has_split(moves: &Moves, values: &[u16], value: u16) -> bool {
    /// This many splits are compared before the result is tested.
    const RUN: usize = 128;
    for total in moves.totals(values.len()) {
        let most = moves.largest_smaller_part(total);
        let (smaller, last_smaller) = values[1..=most].as_chunks::<RUN>();
        let (last_larger, larger) = values[total - most..total].as_rchunks::<RUN>();
        for (smaller, larger) in smaller.iter().zip(larger.iter().rev()) {
            if has_nim_sum(smaller, larger, value) {
                return true;
            }
        }
        if has_nim_sum(last_smaller, last_larger, value) {
            return true;
        }
    }
    false
}

/// This never stops early, so that the compiler can use vector instructions.
#[inline(always)]
fn has_nim_sum(smaller: &[u16], larger: &[u16], value: u16) -> bool {
    let mut least = u16::MAX;
    for (a, b) in smaller.iter().zip(larger.iter().rev()) {
        least = least.min(a ^ b ^ value);
    }
    least == 0
}
