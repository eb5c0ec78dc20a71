//! What a stage is, and what one of its units has to work with.
//!
//! A stage gives either the rows of a table, or *records* for later stages to read. A record is a
//! 128-bit key, some bytes and a number, whose meanings are the stage's own. Beside those, a unit
//! may leave *notes*, such as which rows it could not solve.
//!
//! A *pool* is the distinct values of a step, which other steps read. Its *members* are records of
//! a value's id and its *form*, which is its canonical form as bytes.

mod cache;
mod contexts;
mod inputs;
mod searcher;
mod sorter;
mod stage;
mod trimmer;
mod unit;
mod values;

pub(crate) use cache::{Cache, Contexts};
pub(crate) use contexts::MOST_IN_A_PIECE;
pub use inputs::ReadInput;
pub(crate) use inputs::{Inputs, Span};
pub(crate) use searcher::Searcher;
pub(crate) use sorter::{Combine, Flush, SHORT_RUN, Sorter};
pub use stage::{Estimate, Precision};
pub(crate) use stage::{Extent, Stage, units_for};
pub(crate) use trimmer::Trimmer;
pub(crate) use unit::Unit;
pub use unit::Workspace;
pub(crate) use values::{Mark, Members, ValueRecord, ValueSorter, Width, mark, name_of};
