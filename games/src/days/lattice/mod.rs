//! The down-sets of a finite order, drawn uniformly, and counted by random walks or exactly.
//!
//! A *down-set* is a set that holds everything below each of its elements. The values born by a
//! [`Day`] are the down-sets of an [`Order`].
//!
//! A random walk that adds or drops one element at a time tends to the uniform distribution, but
//! may practically never cross from one *mode*, or cluster of down-sets, to another. So an
//! [`Interval`] is first cut into [`Pieces`], in each of which the walks from its two ends meet.
//! Within a piece a draw is exact, and annealing estimates the piece's size.
//!
//! Walks go 256 at a time, one in each *lane* of a vector of bits. Their length is counted in
//! *sweeps*, or passes over all the elements, and in *runs* of sweeps: see `walk.rs`.
//!
//! Every constant of the walks, the numbering of the elements and the use of each coin are part of
//! the definition of a seeded draw, which never changes.

mod anneal;
mod coins;
mod day;
mod draw;
mod estimate;
mod exact;
mod lanes;
mod order;
mod outlook;
mod pieces;
#[cfg(test)]
mod tests;
mod walk;

pub use day::{Day, LAST_DAY};
pub use draw::DRAWS_IN_A_BATCH;
pub use estimate::{Estimate, Tally};
pub use exact::{Counts, Halves, Overflow, SLICING_REVISION, Slice};
pub use order::{Interval, Order, Set};
pub use pieces::Pieces;
