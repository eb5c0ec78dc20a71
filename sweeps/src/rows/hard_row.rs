//! The rows of a search that turn out to be hard, which other threads then [help](Team) with.

use std::rc::Rc;

use anyhow::Result;
use gamesweep_games::solve::{FACTS_REVISION, HardRow, Team};
use gamesweep_schemas::{Fingerprint, StageSpec};

use crate::{graph::Definition, table::Cells};

/// What a unit needs in order to offer its hard rows to other threads.
pub(super) struct Sharing<'a> {
    pub team: Rc<Team>,
    pub stage: &'a StageSpec,
    /// The definition of the step's rows, which covers their rules but not which positions they are.
    pub definition: &'a Definition,
}

impl Sharing<'_> {
    /// The row that some cells name. Its `recipe`, the bytes from which another thread makes the
    /// same row, is the stage's fingerprint and then the cells.
    pub fn hard_row(&self, cells: &Cells) -> HardRow {
        let facts = Definition::new("facts").containing("source", self.definition);
        HardRow {
            scope: facts.revision("facts", FACTS_REVISION).fingerprint().0,
            step: self.stage.step.clone(),
            recipe: [&self.stage.fingerprint.0.to_le_bytes()[..], &cells.to_bytes()].concat(),
        }
    }
}

/// The stage and the cells of a hard row.
pub(crate) fn read_hard_row(row: &HardRow) -> Result<(Fingerprint, Cells)> {
    let (stage, cells) = row.recipe.split_first_chunk().unwrap_or((&[0; 16], &[]));
    Ok((Fingerprint(u128::from_le_bytes(*stage)), Cells::from_bytes(cells)?))
}
