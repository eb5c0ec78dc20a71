//! Values: numbers, the arena of canonical forms, and a module for each thing done with them.
//!
//! A *leaf* is a number plus ups plus a nimber, which is stored without its options. The *landmarks*
//! are 32 small values with which every value is compared. A star is *remote* from a game if it is
//! larger than any star in it.

mod arena;
mod atomic_weight;
mod birthday;
pub(crate) mod cache;
mod canonical;
mod dyadic;
mod effort;
pub mod facts;
mod feet;
mod followers;
mod form;
mod game;
mod id;
pub mod kernel;
pub(crate) mod known;
mod landmarks;
mod leaf;
mod operators;
mod order;
mod order_summary;
mod player;
mod reduced;
mod stops;
mod sum;
mod thermograph;
mod wall;

pub use arena::Arena;
pub use dyadic::{Dyadic, Rational};
pub use effort::MAX_DEPTH;
pub use game::{Game, Options};
pub use id::Id;
pub use known::Report;
pub use leaf::Leaf;
pub use player::{Outcome, Player};
pub use thermograph::Level;
