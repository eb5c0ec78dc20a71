//! Values, Grundy values and who wins, from any rules, with their tables.
//!
//! A [`Library`] opens rulesets by name, as [`AnyRules`], and these give [`Position`]s. A position
//! has a value, and as a [`Term`] it can be part of a [`Sum`] whose winner is searched for.
//!
//! The solvers are generic over the rules. Their types are erased in one place, `erased.rs`, and
//! all that is built on that is compiled only once. A solver that fails or is interrupted leaves
//! its table sound, because an entry is made only when its answer is complete.
//!
//! A *part* is a normalized component of a sum. A *row* is one position or sum of a table of
//! results. Work is measured in the engine's *steps*, of which listing an option takes about one.

mod answers;
mod any_rules;
mod canonical;
mod checks;
mod erased;
mod heap_script;
mod library;
mod loopy;
mod memo;
mod misere_theory;
mod one_pass;
mod path;
mod plain;
mod position;
mod scoring;
mod solver;
mod strips;
mod sum;
mod tables;
mod team;
mod term;
mod winner;

pub use answers::{Answers, Wanted};
pub use any_rules::{AnyRules, Mutation, Slice};
pub use checks::{FalseRules, Mistake};
pub use heap_script::HeapScript;
pub use library::{Catalogue, Library, LoadedScript};
pub use loopy::Winners;
pub use memo::{Memos, Piece};
pub use one_pass::{Filled, Verdict};
pub use position::Position;
pub use solver::ScriptInfo;
pub use sum::Sum;
pub use tables::Asked;
pub use team::{FACTS_REVISION, Fact, HardRow, Hub, HubLink, Progress, Reply, Report, Team};
pub use term::Term;
pub use winner::{Context, Convention, SearchMemory};

/// Raise this when a change to the order of moves gives other winning moves, or to correct a fault.
pub const REVISION: u32 = 1;

type Fallible<T> = Result<T, crate::Fault>;
