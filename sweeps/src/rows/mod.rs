//! From a source's rows to a stage's batches. Rows are solved and filtered, and then written to a
//! table, pooled or summed up.
//!
//! - A [`Source`] is all the rows of a step, as its kind describes them.
//! - A [`Part`] is some of those rows, which one stage makes. A step grows by gaining parts.
//! - A [`Recipe`] says which of a source's rows to keep, and what [`Output`] to make of them.
//! - A *summary* is the output for `count_by` or `top`: the counts and greatest rows of one unit.
//! - To *settle* the rows that stay unsolved is to add them to the table with no value or, if the
//!   step does not allow that, to fail.
//! - A *draft* is an early state of a table, such as a search's after some round. It is shown until
//!   the table is finished.

mod calculator;
mod changed_list;
mod collector;
mod consumer;
mod drawn;
mod formulas;
mod hard_row;
mod known;
mod listing;
mod notes;
mod options;
mod output;
mod producer;
mod recipe;
mod scoring;
pub mod so_far;
mod solver;
mod source;
mod stored;
mod summary;
mod unsolved;

pub(crate) use changed_list::parts_with_earlier_answers;
pub(crate) use consumer::Consumer;
pub(crate) use drawn::{Draws, drawn_values};
pub(crate) use gamesweep_games::notation::if_defined;
pub(crate) use hard_row::read_hard_row;
pub(crate) use listing::Listing;
pub(crate) use notes::read_piece;
pub(crate) use options::TableOptions;
pub(crate) use output::{Output, Top};
pub(crate) use producer::{Part, Producer, push_values};
pub(crate) use recipe::{Recipe, Solving};
pub(crate) use scoring::{Scorer, Scoring};
pub(crate) use solver::{Answer, Needs, Solver};
pub(crate) use source::{ImportOrigin, Source};
pub(crate) use stored::{RestoredRows, TableRows};
pub(crate) use summary::{Counts, Greatest};
pub(crate) use unsolved::{ListUnsolved, Settle, retry_part};
