//! A search for record positions, where there are too many to list.
//!
//! A [`Population`] holds good and varied positions of each size. In every round it is dealt out in
//! hands, each hand is [explored](explore) by itself, and the best of them all is the next
//! population. No choice depends on a clock or on what a table holds.

mod explorer;
mod population;

pub use explorer::{Judge, explore};
pub use population::{Fitness, GROUP_SIZE, Member, Population};

/// Raised when the search, or any ruleset's changes, would find other positions.
pub const REVISION: u32 = 1;
