//! The shapes that positions have: strips of letters, tuples, rows and heaps of counters, grids and
//! graphs.
//!
//! A shape gives its positions their notation and their pictures ([`Shape`]), their censuses
//! ([`Enumerate`]) and the small changes that a search for records makes ([`Mutate`]). It knows
//! nothing of moves or values.
//!
//! A *census* is the set of all the positions within some bounds, which a sweep asks for with the
//! key `all`. It is cut into *slices* by size, so that raising a bound adds slices to those that
//! are computed already. A slice is cut into [*shares*](Share), which are listed independently.

mod all;
mod census;
pub(crate) mod counters;
mod dimensions;
pub(crate) mod graph;
pub(crate) mod grid;
mod key;
mod packed;
mod partitions;
mod sequence;
mod shape;
pub(crate) mod strip;
mod tiles;
mod words;

pub use all::{All, Bounds, GraphClass};
pub(crate) use census::{AnyCensus, EachSize, Enumerate, Mapped};
pub use census::{Count, Share};
pub use graph::CENSUS_REVISION as GRAPH_CENSUS_REVISION;
pub use key::Key;
pub(crate) use key::key_of;
pub(crate) use packed::key_of_words;
pub use packed::{
    BadDeclaration, Declaration, Letters, MOST_POINTS, OptionList, OptionParts, Packed,
    PackedGraph, PackedGrid, PackedShape, ShapeKind,
};
pub use shape::Sketch;
pub(crate) use shape::{Mutate, Mutated, Shape, spilled_bytes};
pub use tiles::Tile;
