//! Misère play of impartial heap games: their quotients, and the genus of their sums.
//!
//! Two sums of a game's heaps are *indistinguishable* if they have the same outcome beside every
//! such sum. The classes form a commutative monoid, the [`Quotient`] (Plambeck and Siegel, *Misère
//! quotients for impartial games*, 2008). It may be infinite. The [`Genera`] of sums need no
//! quotient, but then their cost grows with the number of smaller sums.
//!
//! A sum's *label* is its outcome or its misère Grundy value, whichever the quotient is to tell,
//! and its *element* is its class in the quotient. To see how a quotient is found, start at
//! `builder.rs`.

mod builder;
mod diagram;
mod followers;
mod forms;
mod genera;
mod genus;
mod layers;
mod meter;
mod monoid;
mod presentation;
mod quotient;
mod sums;
mod verifier;

pub use genera::Genera;
pub use genus::Genus;
pub use presentation::Presentation;
pub use quotient::Quotient;
pub(crate) use sums::{MisereHeaps, NimHeaps};
