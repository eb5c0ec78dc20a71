//! What a ruleset is, and the built-in ones. Nothing here knows of values.
//!
//! A ruleset is a [shape](crate::shapes) and its [`Moves`]. It may also give [`SolverHints`], which
//! make solving quicker, and it gives [`RecordHints`] to the `search` step. A user implements the
//! one trait [`Ruleset`], and [`UserRules`] makes all of these from it. A script with a shape gives
//! only [`ShapedMoves`], and [`ShapedRules`] does the same for that.
//!
//! A *part* is one term of a sum of positions. Splitting a position into parts, or replacing it by
//! a symmetric one, *keeps every line of play* if it leaves the game tree the same, and not only
//! the value in normal play. Only then is it sound in misère play too.

mod built_in;
mod hints;
mod lookup;
mod moves;
mod parts;
mod shaped;
mod tabulate;
mod user;

pub(crate) use built_in::{HeapGame, Register, register_built_in};
pub use hints::ValueBounds;
pub(crate) use hints::{Cut, ONE_MOVE, RecordHints, Rows, SolverHints};
pub use lookup::{CodeArray, Marks};
pub(crate) use moves::Moves;
pub(crate) use parts::Parts;
pub(crate) use shaped::ShapedRules;
pub use shaped::{ShapedMoves, ShapedScript};
pub(crate) use tabulate::{Addresses, Tabulate};
pub(crate) use user::{CheckTime, Sample, UserRules};
pub use user::{Extras, Ruleset, is_checking};

use crate::shapes::{Enumerate, Mutate};

/// Rules that every step and command can use.
pub(crate) trait FullRules:
    Moves<Shape: Enumerate + Mutate> + SolverHints + RecordHints
{
}

impl<R: Moves<Shape: Enumerate + Mutate> + SolverHints + RecordHints> FullRules for R {}
