//! Solving rows that may be costly, or may fail. Each is named by its cells, and can be solved from
//! them alone.

use gamesweep_games::{Arena, Fault, Game, solve::Library};

use crate::table::Cells;

/// What a stage reads of its source's rows, so that a producer can skip computing the rest.
#[derive(Clone, Default)]
pub(crate) struct Needs {
    /// The columns that are read.
    pub columns: Vec<String>,
    /// Whether rows are only counted, so that one may stand for many.
    pub counted: bool,
    /// Whether the rows must meet any condition.
    pub filtered: bool,
}

impl Needs {
    pub fn has(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column == name)
    }
}

/// What solving a row gives.
#[derive(Default)]
pub(crate) struct Answer {
    /// `None` if the kind's rows are not values, or the mathematics gives none.
    pub game: Option<Game>,
    /// The cells of those of its own columns that are found by solving.
    pub found: Cells,
}

impl Answer {
    pub fn value(game: Option<Game>) -> Self {
        Self { game, found: Cells::default() }
    }
}

/// Solves a row from the cells that name it. A kind that has a solver takes `time_limit`, keeps the
/// other rows when one fails, and tries that one again when it may succeed.
pub(crate) trait Solver: Send + Sync {
    /// Brings a row's name to its usual spelling, and adds the other cells that are known before
    /// the row is solved.
    fn complete(&self, _library: &mut Library, _cells: &mut Cells) -> Result<(), Fault> {
        Ok(())
    }

    /// Solves a row. If the arena runs out of memory, this is called again with an empty one.
    fn solve(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        cells: &Cells,
        needs: &Needs,
    ) -> Result<Answer, Fault>;

    /// As [`solve`](Self::solve). If that fails, this leaves in `reached` whatever the row keeps
    /// when it is written as unsolved.
    fn solve_or_reach(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        cells: &Cells,
        needs: &Needs,
        _reached: &mut Cells,
    ) -> Result<Answer, Fault> {
        self.solve(arena, library, cells, needs)
    }

    /// How errors name a row, as in `position "..|.."`.
    fn describe(&self, cells: &Cells) -> String;
}
