//! Making rows from what earlier stages know of them. A row that was solved is recalled, one that
//! was left unsolved is tried again if it may now succeed, and any other is solved.

use std::sync::Arc;

use anyhow::{Result, bail};
use gamesweep_schemas::{Size, counted};
use serde::Serialize;

use super::{
    consumer::Consumer,
    listing::Listing,
    notes::UnsolvedRow,
    producer::Producer,
    solver::{Needs, Solver},
};
use crate::{
    execution::{Estimate, Unit, units_for},
    table::{Cell, Cells},
};

/// Up to this many rows are tried again in a unit each.
const MOST_RETRY_UNITS: u64 = 4096;
const SOLVED_ROWS_A_UNIT: u64 = 50_000;
/// A unit of a changed list reads about this many bytes at most.
const BYTES_A_UNIT: u64 = 4 << 20;

/// What an earlier stage knows of a row.
pub(super) enum Known {
    Dropped,
    Solved { form: Option<Vec<u8>>, found: Cells },
    Unsolved(UnsolvedRow),
}

impl Known {
    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Dropped => Cell::encode_all(&[Cell::Null]),
            Self::Solved { form, found } => {
                let form = form.clone().map_or(Cell::Null, Cell::Blob);
                Cell::encode_all(&[form, Cell::Blob(found.to_bytes())])
            }
            Self::Unsolved(unsolved_row) => unsolved_row.to_bytes(),
        }
    }

    pub fn decode(cells: &[Cell]) -> Result<Self> {
        Ok(match cells {
            [Cell::Null] => Self::Dropped,
            [form, Cell::Blob(found)] => {
                let form = if let Cell::Blob(form) = form { Some(form.clone()) } else { None };
                Self::Solved { form, found: Cells::from_bytes(found)? }
            }
            _ => Self::Unsolved(UnsolvedRow::decode(cells)?),
        })
    }

    /// An answer is better than a failed attempt, and of two attempts the one with more time is
    /// better.
    pub fn is_better_than(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unsolved(own), Self::Unsolved(other)) => {
                (own.budget.time, own.budget.memory) > (other.budget.time, other.budget.memory)
            }
            (_, other) => matches!(other, Self::Unsolved(_)),
        }
    }
}

/// How far earlier stages got with an entry. The names are part of fingerprints.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub(super) enum EntryState {
    Solved,
    Unsolved,
    New,
}

impl EntryState {
    pub fn of(known: Option<&Known>) -> Self {
        match known {
            Some(Known::Dropped | Known::Solved { .. }) => Self::Solved,
            Some(Known::Unsolved(_)) => Self::Unsolved,
            None => Self::New,
        }
    }
}

/// Why rows are made from what is known of them.
pub(super) enum Occasion {
    /// Unsolved rows have more time or memory than they had.
    Retry,
    /// No unsolved row can succeed yet, so they are only handed on. The stage is planned all the
    /// same because [stored runs](crate::graph::FormerRounds) have it.
    HandOn,
    /// A list has changed, and these are its entries that are in one state.
    ChangedList(Listing, EntryState),
}

/// Makes a row for each record of its first input.
pub(super) struct KnownRows {
    pub solver: Arc<dyn Solver>,
    pub occasion: Occasion,
}

/// Reads a row's cells and what is known of it. In a retry the record is an [`UnsolvedRow`], whose
/// first field is the cells. In a changed list it is the cells and then any [`Known`], which never
/// makes the same number of fields.
fn decode_record(bytes: &[u8]) -> Result<(Cells, Option<Known>)> {
    let fields = Cell::decode_all(bytes)?;
    let [Cell::Blob(cells), rest @ ..] = &fields[..] else { bail!("a row's record is damaged") };
    let known = if fields.len() == UnsolvedRow::CELLS { &fields } else { rest };
    let known = if known.is_empty() { None } else { Some(Known::decode(known)?) };
    Ok((Cells::from_bytes(cells)?, known))
}

impl Producer for KnownRows {
    fn units(&self, inputs: &[Size], _: &Needs) -> u64 {
        let Size { rows, bytes, .. } = inputs[0];
        let units = match &self.occasion {
            Occasion::Retry | Occasion::HandOn => return rows.min(MOST_RETRY_UNITS),
            Occasion::ChangedList(_, EntryState::Solved) => units_for(rows, SOLVED_ROWS_A_UNIT),
            Occasion::ChangedList(listing, _) => listing.units_for(rows),
        };
        units.max(bytes / BYTES_A_UNIT)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::exact(inputs[0].rows)
    }

    fn remark(&self, inputs: &[Size]) -> Option<String> {
        let rows = |noun| counted(inputs[0].rows, noun);
        Some(match self.occasion {
            Occasion::ChangedList(_, EntryState::Solved) => {
                format!("kept {} from before its entries changed", rows("row"))
            }
            Occasion::ChangedList(_, EntryState::New) => format!("computing {}", rows("new row")),
            Occasion::HandOn => return None,
            _ if inputs[0].rows == 0 => return None,
            Occasion::ChangedList(..) => format!("taking over {}", rows("unsolved row")),
            Occasion::Retry => format!("trying {} again", rows("unsolved row")),
        })
    }

    fn produce(&self, unit: &mut Unit, needs: &Needs, rows: &mut Consumer) -> Result<()> {
        let share = unit.share(unit.inputs.sizes[0].rows);
        for record in unit.inputs.load(0, share, |bytes| Ok(bytes.to_vec()))? {
            let (cells, known) = decode_record(&record)?;
            match known {
                None => rows.solve_named(unit.arena, unit.library, &*self.solver, cells, needs)?,
                Some(Known::Dropped) => {}
                Some(Known::Solved { form, found }) => {
                    rows.recall(unit.arena, &cells, form.as_deref(), &found)?
                }
                Some(Known::Unsolved(earlier)) => {
                    let cells = rows.with_found(cells, &earlier.cells);
                    rows.retry(unit.arena, unit.library, UnsolvedRow { cells, ..earlier }, needs)?
                }
            }
        }
        Ok(())
    }
}
