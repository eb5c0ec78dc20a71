//! Values, Grundy values and who wins, from any rules, with their tables.

mod canonical;
mod checks;
mod impartial;
mod library;
mod memory;
mod misere;
mod named;
mod partizan;
mod path;
mod placed;
mod plain;
mod play;
mod position;
mod proof;
mod question;
mod ruled;
mod sum;
mod term;
mod values;
mod winning;

pub(crate) use canonical::Canonical;
pub use checks::{FalseRules, Mistake};
pub use library::{Catalogue, Library};
pub use named::{AnyRules, Mutation, Slice};
pub(crate) use placed::place;
pub(crate) use plain::Plain;
pub use play::Convention;
pub use position::{Playable, Position};
pub use proof::{Answers, Node, Proof, Wanted};
pub(crate) use ruled::Ruled;
pub use sum::Sum;
pub use term::Term;
pub(crate) use winning::winning_moves;

/// Raised when a change to the order of moves gives other winning moves, or to correct a fault.
pub const REVISION: u32 = 1;
