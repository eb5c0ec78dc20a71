//! The shapes of positions: their notation, censuses, symmetries and pictures.

pub(crate) mod all;
pub(crate) mod board;
pub(crate) mod census;
pub(crate) mod dimensions;
pub(crate) mod graph6;
pub(crate) mod regions;
mod sketch;
pub(crate) mod strip;
pub(crate) mod words;

pub use all::{All, Bounds};
pub use census::{AnyCensus, Census, Count, Share};
pub use sketch::Sketch;
