//! The graph of stages, with its rounds and shuffles, and the decisions that depend on a run's
//! past.

mod definition;
mod former_rounds;
mod long_list;
mod past;
mod pool;
mod rounds;
mod shuffle;
mod stages;

pub(crate) use definition::Definition;
pub(crate) use former_rounds::FormerRounds;
pub(crate) use long_list::Texts;
pub use past::Past;
pub(crate) use past::{Budget, GainsColumns};
pub(crate) use pool::Pool;
pub(crate) use rounds::{Round, Stop};
pub(crate) use shuffle::{Shuffle, buckets, small_buckets};
pub(crate) use stages::{Graph, NewStage, Node, StageId};
