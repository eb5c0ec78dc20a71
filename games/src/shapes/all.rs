//! The census that a sweep's `all` key asks for, and how it is cut into [slices](super).

use std::{fmt, ops::RangeInclusive, sync::Arc};

use super::Tile;

/// Rows of heaps are sliced by their largest heap: one size to a slice up to this size, and beyond
/// it a block of this many sizes.
const HEAP_BLOCK: u32 = 32;

/// An inclusive range of sizes. It starts at 1 or above, since no census has a size 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    from: u32,
    to: u32,
}

impl Bounds {
    pub fn new(from: u32, to: u32) -> Self {
        Self { from: from.max(1), to }
    }

    pub fn up_to(to: u32) -> Self {
        Self::new(1, to)
    }

    pub fn just(size: u32) -> Self {
        Self::new(size, size)
    }

    pub fn least(self) -> u32 {
        self.from
    }

    pub fn greatest(self) -> u32 {
        self.to
    }

    pub fn is_empty(self) -> bool {
        self.from > self.to
    }

    pub fn sizes(self) -> RangeInclusive<u32> {
        self.from..=self.to
    }

    /// Cuts a range of largest heaps into the ranges of its slices. See [`HEAP_BLOCK`].
    fn heap_blocks(self) -> Vec<Self> {
        let mut blocks = Vec::new();
        let mut from = self.from;
        while from <= self.to {
            let end = if from <= HEAP_BLOCK { from } else { from.next_multiple_of(HEAP_BLOCK) };
            blocks.push(Self::new(from, end.min(self.to)));
            from = end + 1;
        }
        blocks
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.from == self.to {
            write!(f, "{}", self.to)
        } else {
            write!(f, "{}-{}", self.from, self.to)
        }
    }
}

/// Which graphs a census takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GraphClass {
    Connected,
    Trees,
    All,
}

impl GraphClass {
    pub const EVERY: [Self; 3] = [Self::Connected, Self::Trees, Self::All];

    /// Its name as the value of `class`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Connected => "connected",
            Self::Trees => "trees",
            Self::All => "all",
        }
    }
}

/// Which positions a census takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum All {
    /// Every row of this many heaps, the largest of which has this many counters.
    Heaps { heaps: Bounds, counters: Bounds },
    /// The rows of another census, with one counter less in every heap. This is how a census has
    /// empty heaps, though [`Bounds`] start at 1.
    Lowered(Box<All>),
    /// Every strip of this many cells.
    Length(Bounds),
    /// Every board of these sizes.
    Boards { rows: Bounds, columns: Bounds },
    /// Every connected region of this many cells, up to the two reflections.
    Cells(Bounds),
    /// Every partition of these sizes, or what a user's rules list for them.
    Size(Bounds),
    /// Every graph of a class on this many vertices, up to isomorphism.
    Graphs { vertices: Bounds, class: GraphClass },
    /// Every tuple in these tiles.
    Tuples(Arc<[Tile]>),
}

impl All {
    /// Returns disjoint censuses that make up this one, smallest first. Call it only after a
    /// ruleset has accepted the bounds, since unchecked ones may give billions of slices.
    pub(crate) fn slices(&self) -> Vec<Self> {
        let each = |bounds: Bounds| bounds.sizes().map(Bounds::just);
        match *self {
            Self::Tuples(ref tiles) => {
                tiles.iter().flat_map(|tile| tile.diagonals(None)).map(Self::Tuples).collect()
            }
            Self::Graphs { vertices, class } => {
                each(vertices).map(|vertices| Self::Graphs { vertices, class }).collect()
            }
            Self::Lowered(ref rows) => {
                rows.slices().into_iter().map(Box::new).map(Self::Lowered).collect()
            }
            Self::Length(lengths) => each(lengths).map(Self::Length).collect(),
            Self::Cells(cells) => each(cells).map(Self::Cells).collect(),
            Self::Size(sizes) => each(sizes).map(Self::Size).collect(),
            Self::Boards { rows, columns } => {
                let board = |(rows, columns)| Self::Boards {
                    rows: Bounds::just(rows),
                    columns: Bounds::just(columns),
                };
                board_sizes(rows, columns).into_iter().map(board).collect()
            }
            Self::Heaps { heaps, counters } => {
                let blocks = counters.heap_blocks();
                let mut slices = Vec::new();
                for heaps in each(heaps) {
                    slices.extend(blocks.iter().map(|&counters| Self::Heaps { heaps, counters }));
                }
                slices
            }
        }
    }
}

/// Runs are stored under these names, so they never change.
impl fmt::Display for All {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Heaps { heaps, counters } => write!(f, "heaps={heaps} counters={counters}"),
            Self::Lowered(rows) => write!(f, "lowered {rows}"),
            Self::Length(lengths) => write!(f, "length={lengths}"),
            Self::Boards { rows, columns } => write!(f, "rows={rows} columns={columns}"),
            Self::Cells(cells) => write!(f, "cells={cells}"),
            Self::Size(sizes) => write!(f, "size={sizes}"),
            Self::Graphs { vertices, class } => {
                write!(f, "vertices={vertices} class={}", class.name())
            }
            Self::Tuples(tiles) => {
                write!(f, "tuples={}", Vec::from_iter(tiles.iter().map(Tile::to_string)).join(" "))
            }
        }
    }
}

/// Returns every pair of a number of rows and a number of columns, smallest area first.
pub(super) fn board_sizes(rows: Bounds, columns: Bounds) -> Vec<(u32, u32)> {
    let mut sizes = Vec::new();
    for rows in rows.sizes() {
        sizes.extend(columns.sizes().map(|columns| (rows, columns)));
    }
    sizes.sort_by_key(|&(rows, columns)| rows * columns);
    sizes
}
