//! Trying one split on a whole block of totals at once.
//!
//! A *block* is 128 consecutive totals. Splitting the same part off each of them leaves a run of
//! 128 consecutive heaps. A *plane* has a byte for each heap, whose bits say which of eight common
//! values the heap has, if any. So reading one run of a plane tries the split on the whole block,
//! for eight values at once. [`space`](super::space) defines common values and ranks.

use super::space::{Class, PAGE};

/// A block has this many totals.
pub(super) const BLOCK: usize = 128;
/// A plane covers this many ranks.
pub(super) const PLANE: usize = 8;
const PLANES_PER_PAGE: usize = PAGE / PLANE;

/// Holds a byte for each total of a block.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct BlockBytes([u64; BLOCK / 8]);

#[derive(Clone)]
struct Plane {
    /// Has a byte for each of the latest heaps, and zeros for those to come.
    bytes: Vec<u8>,
    /// All the bytes from this index on are 0.
    end: usize,
    /// This many heaps have had one of the plane's values.
    members: usize,
}

pub(super) struct Planes {
    planes: Vec<Plane>,
    /// No larger part than this can be tried, since the planes go back no further.
    reach: usize,
    /// The next heap's byte has this index in each plane. It runs from `reach` to twice that.
    next: usize,
    /// Holds `reach - part` for each part to try, by the part's class and rank. That is where the
    /// run that the part leaves starts, among the last `reach` heaps.
    starts: [Vec<Vec<u32>>; 2],
    /// Holds the nim-sums found, by their class, their plane, and the low three bits of the part's
    /// rank. Those three bits have yet to be XORed into the ranks within each byte.
    found: [Vec<[BlockBytes; PLANE]>; 2],
}

impl Planes {
    /// `ranks` must be a multiple of [`PLANE`]. The planes start as if no earlier heap were common.
    pub fn new(ranks: usize, reach: usize) -> Self {
        let empty = Plane { bytes: vec![0; 2 * reach + BLOCK], end: 0, members: 0 };
        Self {
            planes: vec![empty; ranks / PLANE],
            reach,
            next: reach,
            starts: [(); 2].map(|()| vec![Vec::new(); ranks]),
            found: [(); 2].map(|()| vec![[BlockBytes::EMPTY; PLANE]; ranks / PLANE]),
        }
    }

    pub fn reach(&self) -> usize {
        self.reach
    }

    pub fn parts(&self, class: Class, rank: usize) -> usize {
        self.starts[class as usize][rank].len()
    }

    pub fn add_part(&mut self, part: usize, class: Class, rank: usize) {
        assert!(part <= self.reach);
        self.starts[class as usize][rank].push((self.reach - part) as u32);
    }

    /// Records the class and rank of the next heap's value.
    #[inline(always)]
    pub fn push(&mut self, class: Class, rank: usize) {
        if class == Class::Common {
            let plane = &mut self.planes[rank / PLANE];
            plane.bytes[self.next] = 1 << (rank % PLANE);
            plane.end = self.next + 1;
            plane.members += 1;
        }
        self.next += 1;
        if self.next == 2 * self.reach {
            self.slide();
        }
    }

    #[cold]
    fn slide(&mut self) {
        for plane in &mut self.planes {
            plane.bytes.copy_within(self.reach..self.next, 0);
            plane.bytes[self.reach..].fill(0);
            plane.end = plane.end.saturating_sub(self.reach);
        }
        self.next = self.reach;
    }

    /// Tries the parts on the block of totals that starts at the next heap: the rare ones on every
    /// plane, and the common ones on those planes that are likely to repay it. A split that leaves
    /// a heap of the block itself is not found.
    #[inline(always)]
    pub fn try_block(&mut self) {
        let members: usize = self.planes.iter().map(|plane| plane.members).sum();
        let half_the_mean = members / self.planes.len() / 2;
        for plane in 0..self.planes.len() {
            if self.planes[plane].end > self.next - self.reach {
                self.try_plane(plane, Class::Rare, Class::Common);
                if self.planes[plane].members >= half_the_mean {
                    self.try_plane(plane, Class::Common, Class::Rare);
                }
            }
        }
    }

    #[inline(always)]
    fn try_plane(&mut self, plane: usize, parts: Class, sums: Class) {
        let recent = &self.planes[plane].bytes[self.next - self.reach..self.next + BLOCK];
        for (parts_plane, starts) in self.starts[parts as usize].chunks_exact(PLANE).enumerate() {
            let Some(found) = self.found[sums as usize].get_mut(plane ^ parts_plane) else {
                continue;
            };
            for (found, starts) in found.iter_mut().zip(starts) {
                if starts.is_empty() {
                    continue;
                }
                let mut bytes = *found;
                for &start in starts {
                    let run = recent.as_ptr().wrapping_add(start as usize).cast::<BlockBytes>();
                    // SAFETY: no start is above `reach`, and `recent` has a block more than that.
                    bytes = bytes.or(unsafe { run.read_unaligned() });
                }
                *found = bytes;
            }
        }
    }

    /// Returns, for each total of the block, a bit for each rank of `class` on `page` that was
    /// found, and clears them for the next block.
    #[inline(always)]
    pub fn take_found(&mut self, page: usize, class: Class) -> [u64; BLOCK] {
        let mut words = [0; BLOCK];
        let planes = &mut self.found[class as usize][page * PLANES_PER_PAGE..];
        for (index, found) in planes.iter_mut().take(PLANES_PER_PAGE).enumerate() {
            let low = found[0].with::<1>(found[1]).with::<2>(found[2].with::<1>(found[3]));
            let high = found[4].with::<1>(found[5]).with::<2>(found[6].with::<1>(found[7]));
            let bytes = low.with::<4>(high).0.map(u64::to_ne_bytes);
            for (word, &byte) in words.iter_mut().zip(bytes.as_flattened()) {
                *word |= u64::from(byte) << (PLANE * index);
            }
            *found = [BlockBytes::EMPTY; PLANE];
        }
        words
    }
}

impl BlockBytes {
    const EMPTY: Self = Self([0; _]);

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    /// Returns the union of these ranks with the `other` ones, each of those XORed with `BIT`.
    #[inline(always)]
    fn with<const BIT: u8>(self, other: Self) -> Self {
        let without_bit = u64::MAX / ((1 << BIT) + 1);
        self.or(Self(other.0.map(|word| (word & without_bit) << BIT | (word >> BIT) & without_bit)))
    }
}
