//! Layer 8: steps into stages, and the sweep that results.

mod derived;
mod keys;
mod parts;
mod queries;
mod step;
mod steps;
pub(crate) mod sweep;
mod tables;
