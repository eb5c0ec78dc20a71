//! Heap games: octal games, Grundy's game and subtraction games, on plain integers.
//!
//! A [`Sequence`] holds the Grundy value of each heap in turn, or its outcome if the rules are
//! partizan, and grows until its [`Period`] is proved.

mod census;
mod moves;
mod period;
mod plain;
mod rules;
mod sequence;
mod set;
mod splitting;
mod subtraction;
mod value;

pub use census::AllRules;
pub(crate) use moves::Moves;
pub use period::Period;
pub use rules::HeapRules;
pub use sequence::{Largest, Resources, Sequence, outcome_period};
pub use set::MoveSet;
pub(crate) use value::HeapValues;
