//! Short partizan games under normal play: values, notation, rules and solvers.
//!
//! Every value lives in an [`Arena`] in canonical form, so two [`Game`]s of one arena are equal
//! just when their handles are. Theorems are cited from Siegel, *Combinatorial Game Theory*
//! (2013), by name.

mod arena;
mod atomic_weight;
mod birthday;
mod born_by;
mod cache;
mod canonical;
pub mod clock;
mod dice;
mod dyadic;
mod error;
pub mod facts;
mod feet;
mod followers;
mod form;
mod game;
mod glance;
pub mod heaps;
pub mod hunt;
mod id;
pub mod kernel;
mod known;
mod landmarks;
pub mod lattice;
mod leaf;
pub mod notation;
mod operators;
mod order;
mod player;
mod reduced;
pub mod rules;
pub mod rulesets;
pub mod search;
mod solvers;
mod stack;
mod stops;
mod suggest;
mod sum;
mod thermograph;
pub mod value;
mod wall;
pub mod watch;

pub use arena::{Arena, MAX_DEPTH};
pub use born_by::{BornBy, Class, TooMany};
pub use dice::Dice;
pub use dyadic::{Dyadic, Rational};
pub use error::{Error, Fault, FaultClass, Result};
pub use game::{Game, Options};
pub use id::Id;
pub use known::Report;
pub use leaf::Leaf;
pub use player::{Outcome, Player};
pub use thermograph::Level;
