//! Censuses of tuples. A table is cut into tiles, and computed a diagonal of tiles at a time.
//!
//! Most moves make numbers smaller, so a tile usually needs only the tiles of earlier diagonals,
//! and those of one diagonal can go to different workers. A *diagonal* is the set of the tiles
//! whose coordinates in the grid of tiles have the same sum.

use std::{
    collections::BTreeMap,
    fmt,
    ops::{ControlFlow, RangeInclusive},
    sync::Arc,
};

use super::{
    Packed,
    census::{Census, Count, EachPosition, MAX_POSITIONS, Share},
};

/// A table is cut into about this many tiles, if that gives each from [`SMALLEST_TILE`] to
/// [`LARGEST_TILE`] tuples.
const USUAL_TILES: u64 = 64;
const SMALLEST_TILE: u64 = 1 << 12;
const LARGEST_TILE: u64 = 1 << 20;
/// Tiles grow beyond [`LARGEST_TILE`] rather than make more diagonals, or tiles, than this.
const MOST_DIAGONALS: u64 = 256;
const MOST_TILES: u64 = 1 << 16;
/// If a diagonal has fewer tiles than this, each is cut into slabs, to keep a laptop's threads
/// busy.
const ENOUGH_TILES: usize = 8;
/// A tile is cut into at most this many slabs. They are kept few, because a worker that shares no
/// memory with the others must compute the earlier slabs of the tile again.
const MOST_SLABS: usize = 4;
/// A tile is cut into no more slabs than it would take if each had this many tuples.
const SMALL_SLAB: u64 = SMALLEST_TILE / 16;
/// Roughly how many microseconds a position takes.
const COST: u64 = 2;

/// The tuples that have each field within a range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tile(Vec<RangeInclusive<u64>>);

fn length(range: &RangeInclusive<u64>) -> u64 {
    if range.is_empty() { 0 } else { (range.end() - range.start()).saturating_add(1) }
}

/// A range cut into this many nearly equal pieces, or fewer if it is short.
fn pieces(range: &RangeInclusive<u64>, parts: u64) -> impl Iterator<Item = RangeInclusive<u64>> {
    let shares = (0..parts).map(move |index| Share { index, parts }.of(length(range)));
    let shares = shares.filter(|share| !share.is_empty());
    shares.map(|share| range.start() + share.start..=range.start() + share.end - 1)
}

impl Tile {
    pub fn new(ranges: Vec<RangeInclusive<u64>>) -> Self {
        Self(ranges)
    }

    pub fn fields(&self) -> usize {
        self.0.len()
    }

    /// How many tuples it has. The count saturates at `u64::MAX`.
    pub fn count(&self) -> u64 {
        self.0.iter().map(length).fold(1, u64::saturating_mul)
    }

    /// The tuple that has the greatest number in each field.
    pub fn corner(&self) -> Vec<u64> {
        self.0.iter().map(|range| *range.end()).collect()
    }

    pub fn contains(&self, other: &Self) -> bool {
        let mut pairs = self.0.iter().zip(&other.0);
        pairs.all(|(own, other)| own.contains(other.start()) && own.contains(other.end()))
    }

    /// Returns the number of pieces to cut each field into. The longest side of a tile is shortened
    /// until tiles are small enough.
    fn cuts(&self) -> Vec<u64> {
        let wanted = (self.count() / USUAL_TILES).clamp(SMALLEST_TILE, LARGEST_TILE);
        let mut cuts = vec![1; self.fields()];
        loop {
            let side = |field: usize| length(&self.0[field]).div_ceil(cuts[field]);
            let volume = (0..self.fields()).map(side).fold(1, u64::saturating_mul);
            // A tile that is only a little too large is left alone.
            if volume <= wanted + wanted / 8
                || cuts.iter().sum::<u64>() >= MOST_DIAGONALS
                || cuts.iter().product::<u64>() >= MOST_TILES
            {
                return cuts;
            }
            let longest = (0..self.fields()).rev().max_by_key(|&field| side(field));
            cuts[longest.unwrap_or(0)] += 1;
        }
    }

    /// Cuts it into diagonals of tiles, in the order to compute them. Whatever is in `done`, a
    /// smaller table within it, is left out.
    pub fn diagonals(&self, done: Option<&Self>) -> Vec<Arc<[Self]>> {
        // Each entry has a tile's diagonal and its ranges, over the fields that are cut so far.
        let mut tiles = vec![(0, Vec::new())];
        for (field, cuts) in self.cuts().into_iter().enumerate() {
            let range = &self.0[field];
            let mut starts = Vec::from_iter(pieces(range, cuts).map(|piece| *piece.start()));
            // The edges of `done` are cuts too, so that no tile lies partly within it.
            if let Some(done) = done {
                starts.extend([*done.0[field].start(), done.0[field].end() + 1]);
            }
            starts.push(range.end() + 1);
            starts.sort_unstable();
            starts.dedup();
            let mut longer = Vec::new();
            for (diagonal, ranges) in &tiles {
                for (step, ends) in starts.windows(2).enumerate() {
                    longer.push((diagonal + step, [ranges, &[ends[0]..=ends[1] - 1][..]].concat()));
                }
            }
            tiles = longer;
        }
        let mut diagonals = BTreeMap::<usize, Vec<Self>>::new();
        for (diagonal, ranges) in tiles {
            let tile = Self(ranges);
            if !done.is_some_and(|done| done.contains(&tile)) {
                diagonals.entry(diagonal).or_default().push(tile);
            }
        }
        let in_slabs = |tiles: Vec<Self>| {
            let slabs = ENOUGH_TILES.div_ceil(tiles.len()).min(MOST_SLABS);
            // A slab needs the earlier ones of its tile, so the first slabs of all tiles come
            // first.
            let of_each = tiles.iter().flat_map(|tile| (0..).zip(tile.slabs(slabs as u64)));
            let mut all: Vec<(u32, Self)> = of_each.collect();
            all.sort_by_key(|&(place, _)| place);
            all.into_iter().map(|(_, slab)| slab).collect()
        };
        diagonals.into_values().map(in_slabs).collect()
    }

    /// Cuts it into at most `count` slabs, by dividing the first field that has several values.
    fn slabs(&self, count: u64) -> Vec<Self> {
        let field = self.0.iter().position(|range| length(range) > 1).unwrap_or(0);
        let count = count.min(self.count().div_ceil(SMALL_SLAB));
        let slab = |range| {
            let mut slab = self.clone();
            slab.0[field] = range;
            slab
        };
        pieces(&self.0[field], count).map(slab).collect()
    }

    fn visit(&self, each: &mut EachPosition<Packed>) -> ControlFlow<()> {
        let visited = self.try_each(|tuple| {
            each(Packed::from_slice(tuple), tuple.iter().sum::<u64>() as u32)
                .continue_value()
                .ok_or(())
        });
        if visited.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    /// Calls `each` with its tuples, the last field moving fastest, until that fails.
    #[inline]
    pub(crate) fn try_each<E>(
        &self,
        mut each: impl FnMut(&[u64]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut tuple = Vec::from_iter(self.0.iter().map(|range| *range.start()));
        for _ in 0..self.count() {
            each(&tuple)?;
            for (number, range) in tuple.iter_mut().zip(&self.0).rev() {
                if *number < *range.end() {
                    *number += 1;
                    break;
                }
                *number = *range.start();
            }
        }
        Ok(())
    }
}

/// Runs are stored under these names, so they never change.
impl fmt::Display for Tile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ranges = self.0.iter().map(|range| format!("{}-{}", range.start(), range.end()));
        f.write_str(&Vec::from_iter(ranges).join(","))
    }
}

/// The tuples of some tiles. A share has whole tiles.
pub(super) struct TileCensus {
    tiles: Arc<[Tile]>,
    positions: u64,
}

impl TileCensus {
    pub fn new(tiles: Arc<[Tile]>) -> Result<Self, String> {
        let positions = tiles.iter().map(Tile::count).fold(0, u64::saturating_add);
        if positions > MAX_POSITIONS {
            return Err("that is too many positions; a census has at most 2^44".to_owned());
        }
        let largest_size = |tile: &Tile| tile.corner().into_iter().fold(0, u64::saturating_add);
        if tiles.iter().any(|tile| largest_size(tile) > u32::MAX.into()) {
            return Err(format!("in a census, a tuple's numbers add up to at most {}", u32::MAX));
        }
        Ok(Self { tiles, positions })
    }
}

impl Census<Packed> for TileCensus {
    fn count(&self) -> Count {
        Count { positions: self.positions, exact: true, cost: COST }
    }

    fn visit(&self, share: Share, each: &mut EachPosition<Packed>) -> ControlFlow<()> {
        share.of(self.tiles.len() as u64).try_for_each(|tile| self.tiles[tile as usize].visit(each))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_diagonals_hold_each_new_tuple_once() {
        let old = Tile::new(vec![2..=60, 0..=9, 5..=5]);
        let new = Tile::new(vec![0..=199, 0..=40, 5..=11]);
        let mut seen = BTreeSet::new();
        let diagonals = [old.diagonals(None), new.diagonals(Some(&old))].concat();
        for tile in diagonals.iter().flat_map(|tiles| tiles.iter()) {
            assert!(new.contains(tile));
            let _ = tile.visit(&mut |tuple, _| {
                assert!(seen.insert(tuple));
                ControlFlow::Continue(())
            });
        }
        assert_eq!(seen.len() as u64, new.count());
        assert!(diagonals.len() > 4);
    }
}
