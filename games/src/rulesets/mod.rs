//! Rulesets by name: any [rules](crate::rules), joined to the solvers, with their types erased.

mod checks;
mod library;
mod named;
mod position;

pub use checks::{FalseRules, Mistake};
pub use library::{Catalogue, Library};
pub use named::{Rules, Slice, Step};
pub use position::{Playable, Position};
