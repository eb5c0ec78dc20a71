//! The values born by a given day: enumerating them, drawing from them and counting them.

mod born_by;
pub mod lattice;

pub use born_by::{BornBy, Class, TooMany};
