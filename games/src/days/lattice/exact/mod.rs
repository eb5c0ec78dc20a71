//! Counting down-sets exactly.
//!
//! A *scan* goes through the elements of an order in some *sequence*, and decides whether a
//! down-set holds each. Partial down-sets that leave the same elements undecided are merged into
//! one *state*. The number of states depends on the *frontier*: the elements that have been
//! scanned, and that cover or are covered by one that has not. So most of this module looks for a
//! sequence that keeps the frontier small, and cuts a large scan into [`Slice`]s that are counted
//! independently.
//!
//! Only `scan.rs`, `halves.rs` and the pinning in `slice.rs` bear on a count. The rest decides how
//! long it takes. All of it is integer arithmetic on seeded choices, so every machine finds the
//! same slices. Whatever changes those slices must raise [`SLICING_REVISION`].

mod cut;
mod forecast;
mod halves;
mod profile;
mod scan;
mod sequence;
mod slice;

pub use halves::Halves;
pub use slice::{Counts, Overflow, Slice};

/// The revision of the way in which a count is cut into slices.
pub const SLICING_REVISION: u32 = 1;
