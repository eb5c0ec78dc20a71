//! The shapes that positions have: strips of letters, rows and heaps of counters, grids and graphs.
//!
//! A shape gives its positions their notation and their pictures ([`Shape`]), their censuses
//! ([`Enumerate`]) and the small changes that a search for records makes ([`Mutate`]). It knows
//! nothing of moves or values.

mod all;
mod census;
pub(crate) mod counters;
mod dimensions;
pub(crate) mod graph;
pub(crate) mod grid;
mod key;
mod sequence;
mod shape;
pub(crate) mod strip;
mod words;

pub use all::{All, Bounds};
pub(crate) use census::{AnyCensus, EachSize, Enumerate};
pub use census::{Count, Share};
pub use key::Key;
pub(crate) use key::key_of;
pub use shape::Sketch;
pub(crate) use shape::{Mutate, Mutated, Shape, spilled_bytes};
