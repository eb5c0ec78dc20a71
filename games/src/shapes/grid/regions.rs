//! Connected regions of the grid, by Redelmeier's method (*Counting polyominoes: yet another
//! attack*, 1981): a search tree in which every fixed polyomino is one node. Each unit of work
//! visits only its own subtrees.

use std::ops::ControlFlow;

use super::{Board, Cells};
use crate::shapes::{
    Bounds,
    census::{Census, Count, EachPosition, Share},
};

/// Every region of up to this many cells fits on a [`Board`], whatever its bounding box.
const MAX_CELLS: u32 = 20;
/// The search grid is wide enough for a region to grow either way from [`ORIGIN`], its first cell,
/// and has a border.
const WIDTH: usize = 2 * MAX_CELLS as usize + 1;
const ORIGIN: usize = WIDTH + MAX_CELLS as usize;
/// The roots of the shares' subtrees have this many cells fewer than the largest regions. If the
/// subtrees were shallower, a share would spend longer finding them than searching them.
const SUBTREE_DEPTH: u32 = 6;
/// A root has at most this many cells.
const LARGEST_ROOT: u32 = 11;
/// Roughly how many microseconds a region takes.
const COST: u64 = 5;

pub(crate) struct Regions {
    cells: Bounds,
}

impl Regions {
    pub fn new(cells: Bounds) -> Result<Self, String> {
        if cells.greatest() > MAX_CELLS {
            return Err(format!("regions have at most {MAX_CELLS} cells"));
        }
        Ok(Self { cells })
    }
}

impl<const N: usize> Census<Board<N>> for Regions {
    /// Fixed polyominoes number about `0.3169 · 4.0626^n / n` (Jensen and Guttmann, 2000), and
    /// most have four reflections.
    fn count(&self) -> Count {
        if self.cells.is_empty() {
            return Count { positions: 0, exact: true, cost: COST };
        }
        // Units are cut by this figure, so it avoids `powf`, which machines round differently.
        let mut power = 0.3169;
        let mut regions = 0.0;
        for cells in 1..=self.cells.greatest() {
            power *= 4.0626;
            if cells >= self.cells.least() {
                regions += power / f64::from(cells) / 4.0;
            }
        }
        Count { positions: regions as u64 + 1, exact: false, cost: COST }
    }

    fn visit(&self, share: Share, each: &mut EachPosition<Board<N>>) -> ControlFlow<()> {
        if self.cells.is_empty() {
            return ControlFlow::Continue(());
        }
        let mut search = Search {
            smallest: self.cells.least(),
            largest: self.cells.greatest(),
            root_size: self.cells.greatest().saturating_sub(SUBTREE_DEPTH).clamp(1, LARGEST_ROOT),
            roots_seen: 0,
            share,
            reached: vec![false; WIDTH * (MAX_CELLS as usize + 2)],
            untried: vec![ORIGIN],
            rows: [0; MAX_CELLS as usize + 1],
            each: &mut |region, size| each(region.as_first_plane(), size),
        };
        // The first cell is the leftmost of the top row.
        search.reached[..=ORIGIN].fill(true);
        search.grow(0, 1)
    }

    /// The built-in games on these regions are Domineering and Cram, whose moves take two cells.
    fn largest_option(&self) -> u32 {
        self.cells.greatest().saturating_sub(2)
    }
}

struct Search<'a, 'b> {
    smallest: u32,
    largest: u32,
    /// The regions of this size are the roots of subtrees, which go to each share in turn.
    root_size: u32,
    roots_seen: u64,
    share: Share,
    /// Whether each cell of the search grid is or was a candidate on this branch.
    reached: Vec<bool>,
    /// The candidates, which are the cells that may be added, in the order that they were reached.
    untried: Vec<usize>,
    /// The region, a bit set for each row.
    rows: [u64; MAX_CELLS as usize + 1],
    each: &'a mut EachPosition<'b, Board<1>>,
}

impl Search<'_, '_> {
    /// Makes regions of `size` cells by adding each candidate from `first` on.
    fn grow(&mut self, first: usize, size: u32) -> ControlFlow<()> {
        let end = self.untried.len();
        for place in first..end {
            if size == self.root_size {
                self.roots_seen += 1;
                if (self.roots_seen - 1) % self.share.parts != self.share.index {
                    continue;
                }
            }
            let cell = self.untried[place];
            self.rows[cell / WIDTH - 1] ^= 1 << (cell % WIDTH);
            // Every share passes through the regions above the roots, so only the first gives them.
            if size >= self.smallest && (size >= self.root_size || self.share.index == 0) {
                self.give_if_least(size)?;
            }
            if size < self.largest {
                for next in [cell + 1, cell + WIDTH, cell - 1, cell - WIDTH] {
                    if !std::mem::replace(&mut self.reached[next], true) {
                        self.untried.push(next);
                    }
                }
                self.grow(place + 1, size + 1)?;
                for next in self.untried.drain(end..) {
                    self.reached[next] = false;
                }
            }
            self.rows[cell / WIDTH - 1] ^= 1 << (cell % WIDTH);
        }
        ControlFlow::Continue(())
    }

    /// Passes the region on if it is the least of its reflections.
    fn give_if_least(&mut self, size: u32) -> ControlFlow<()> {
        let rows = &self.rows[..self.rows.iter().take_while(|&&row| row != 0).count()];
        // The least reflection has the least bottom row, so half are turned away at once.
        if rows[0] < rows[rows.len() - 1] {
            return ControlFlow::Continue(());
        }
        let used = rows.iter().fold(0, |used, row| used | row);
        let first = used.trailing_zeros();
        let columns = u64::BITS - used.leading_zeros() - first;
        let cells = rows
            .iter()
            .rev()
            .fold(0, |cells, row| cells << (columns + 1) | Cells::from(row >> first));
        let board = Board::new([cells], rows.len() as u32, columns);
        if board == board.normalized() {
            (self.each)(board, size)
        } else {
            ControlFlow::Continue(())
        }
    }
}
