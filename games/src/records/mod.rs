//! A search for record positions, where there are too many to list.
//!
//! A [`Population`] holds good and varied positions of each size. Each round splits it into groups,
//! one for each unit. Every group is [explored](explore) by itself, and the best of all that they
//! find is the next population.
//!
//! No choice depends on a clock or on what is cached, unless the [`Judge`] gives up on a position.
//! In place of time the search counts *work*: the microseconds that a position is predicted to
//! take. A position's *difficulty* is the binary logarithm of its work, as its rules guess it.

mod explorer;
mod population;

pub use explorer::{Judge, explore};
pub use population::{Fitness, GROUP_SIZE, Member, Population};

/// Raise this when a change to the search, or to any shape's mutations, would find other positions.
pub const REVISION: u32 = 1;
