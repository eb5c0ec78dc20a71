//! What becomes of unsolved rows: they are tried again, listed, or refused.
//!
//! A result never changes once it is stored. So a unit puts its unsolved rows in its notes and not
//! among its rows. Later stages add them to the table, with their values or in the end without.

use std::sync::Arc;

use anyhow::Result;
use gamesweep_games::Error;
use gamesweep_schemas::{Class, EachBatch, Purpose, Size, counted, records::Raw};

use super::{
    consumer::Consumer,
    known::{KnownRows, Occasion},
    notes::{Reason, UnitNotes, UnsolvedRow},
    producer::{Part, Producer, RANK_OF_UNSOLVED},
    solver::{Needs, Solver},
};
use crate::{
    execution::{Combine, Estimate, Extent, Inputs, Sorter, Span, Stage, Unit},
    graph::StageId,
    table::{Cell, Cells},
};

/// How many units' notes one unit reads.
const NOTES_A_UNIT: u64 = 1024;

fn units_to_read(inputs: &[Size]) -> u64 {
    let size = Size::total(inputs);
    if size.unsolved == 0 { 0 } else { size.units.div_ceil(NOTES_A_UNIT) }
}

/// Calls `each` with the unsolved rows of some units of the inputs.
fn each_unsolved(
    inputs: Inputs,
    spans: Vec<Span>,
    mut each: impl FnMut(UnsolvedRow) -> Result<()>,
) -> Result<()> {
    for span in spans {
        UnitNotes::read(inputs, &span, true, |notes| {
            notes.unsolved_rows()?.into_iter().try_for_each(&mut each)
        })?;
    }
    Ok(())
}

/// Gives a record for each unsolved row of its input, so that they can be shared out evenly.
pub(crate) struct ListUnsolved;

impl ListUnsolved {
    /// Calls `each` with the cells of every row in `inputs`, which are all such stages, and with
    /// whether the row lacked time or memory.
    pub fn read(inputs: Inputs, mut each: impl FnMut(Cells, bool)) -> Result<()> {
        for input in (0..inputs.sizes.len()).filter(|&input| inputs.sizes[input].rows > 0) {
            inputs.all_records(input, |raw| {
                let UnsolvedRow { cells, reason, .. } =
                    UnsolvedRow::decode(&Cell::decode_all(raw.bytes)?)?;
                each(cells, reason != Reason::Size);
                Ok(())
            })?;
        }
        Ok(())
    }
}

impl Extent for ListUnsolved {
    fn units(&self, inputs: &[Size]) -> u64 {
        units_to_read(inputs)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::exact(inputs[0].unsolved)
    }
}

impl Stage for ListUnsolved {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let mut sorter = Sorter::short(Combine::Add);
        let mut place = 0;
        each_unsolved(unit.inputs, unit.spans(), |unsolved_row| {
            sorter.push(Raw { key: place, bytes: &unsolved_row.to_bytes(), number: 0 }, out)?;
            place += 1;
            Ok(())
        })?;
        sorter.flush(out)
    }
}

/// The part that tries again the rows in `unsolved_rows`, which is the [`ListUnsolved`] of `earlier`.
/// Unless some row `may_succeed`, the part only hands them on.
pub(crate) fn retry_part(
    solver: Arc<dyn Solver>,
    unsolved_rows: StageId,
    earlier: StageId,
    may_succeed: bool,
) -> Part {
    let occasion = if may_succeed { Occasion::Retry } else { Occasion::HandOn };
    Part::new(KnownRows { solver, occasion }).retrying(vec![unsolved_rows], earlier)
}

/// Gives the rows that stay unsolved, with no value. It fails at the first row that had an error,
/// or at any row if the step has no `time_limit`.
pub(crate) struct Settle {
    solver: Arc<dyn Solver>,
    is_limited: bool,
}

impl Settle {
    /// The part that settles the rows that the stages in `last` left unsolved.
    pub fn part(solver: Arc<dyn Solver>, is_limited: bool, last: Vec<StageId>) -> Part {
        let part = Part::new(Self { solver, is_limited }).within(is_limited, RANK_OF_UNSOLVED);
        Part { purpose: Purpose::Settle, ..part.reading(last) }
    }

    fn refuse(&self, unsolved_row: &UnsolvedRow, unsolved: u64) -> anyhow::Error {
        let way_out =
            "With a `time_limit`, such a row is written as unsolved and the run completes";
        let (class, cause) = match &unsolved_row.reason {
            Reason::Input(message) => (Class::BadInput, message.clone()),
            Reason::Bug(message) => (Class::Bug, message.clone()),
            Reason::Memory => (Class::Resources, format!("{}. {way_out}", Error::OutOfMemory)),
            Reason::Size => (Class::BadInput, Error::LargeQuotient.to_string()),
            Reason::Time => (Class::Resources, Error::OutOfTime.to_string()),
        };
        let row = self.solver.describe(&unsolved_row.cells);
        class.error(format!(
            "{row}: {cause} ({} of the step without a value)",
            counted(unsolved, "row")
        ))
    }
}

impl Producer for Settle {
    fn units(&self, inputs: &[Size], _: &Needs) -> u64 {
        units_to_read(inputs)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::exact(Size::total(inputs).unsolved)
    }

    fn produce(&self, unit: &mut Unit, _: &Needs, rows: &mut Consumer) -> Result<()> {
        let unsolved = Size::total(unit.inputs.sizes).unsolved;
        each_unsolved(unit.inputs, unit.spans(), |unsolved_row| {
            if !self.is_limited || unsolved_row.reason.failure().is_some() {
                return Err(self.refuse(&unsolved_row, unsolved));
            }
            Ok(unit.arena.with_room(|arena| rows.push_unsolved(arena, &unsolved_row))?)
        })
    }
}
