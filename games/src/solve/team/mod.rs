//! Many threads, in any number of processes, on one hard row.
//!
//! A *row* is one sum to be solved, which gives one row of a table of results. It is *hard* if one
//! thread has not solved it after a short first try.
//!
//! The thread that has the row is its *leader*. It asks a series of questions, each of the form
//! "does the mover win after this line of play?". Idle threads are its *helpers*. All of them
//! report to one [`Hub`], which keeps the top of the question's proof as a graph, and hands out the
//! open leaves that are likeliest to be needed, as *tasks*. There is no barrier. A thread checks in
//! many times a second, and is told to go on, to drop its task, or to split it.
//!
//! Reports also carry the costliest entries of each process's transposition table, as [`Fact`]s.
//! The hub passes these on to the other tables, and a run stores them. That is all the work that is
//! kept: a fact is filed by position, so a new proof soon gets as far as the old one had. Nothing
//! here can change an answer.
//!
//! *Effort* is processor time. A count of `nodes` is of the positions that searches have looked at,
//! and a fact's *level of work* is the number of binary digits in the count that it took to prove.

mod facts;
mod hub;
mod line;
mod member;
mod messages;
mod proof;
mod questions;

pub(super) use self::questions::MoveOrder;
pub use self::{
    facts::{FACTS_REVISION, Fact},
    hub::{Hub, Progress},
    member::{HubLink, Team},
    messages::{HardRow, Reply, Report},
};
