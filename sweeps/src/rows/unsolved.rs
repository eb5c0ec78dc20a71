//! What becomes of unsolved rows: they are tried again, listed, or refused.
//!
//! A result never changes once it is stored. So its unsolved rows are in its notes and not among
//! its rows, and later stages add them to the table: with their values, or in the end without.

use std::sync::Arc;

use anyhow::Result;
use gamesweep_games::Error;
use gamesweep_schemas::{Class, Duty, EachBatch, Selection, Size, counted, records::Raw};

use super::{
    findings::{Findings, Gap, Reason},
    producer::{Part, Producer},
    solver::{Needs, Solver},
    taker::Rows,
};
use crate::{
    execution::{Combine, Estimate, Extent, Sorter, Stage, Unit},
    graph::StageId,
    table::Cell,
};

/// How many units' notes one unit reads.
const NOTES_A_UNIT: u64 = 1024;
/// Up to this many rows are tried again in a unit each.
const MOST_RETRY_UNITS: u64 = 4096;

fn units_to_read(inputs: &[Size]) -> u64 {
    let size = Size::total(inputs);
    if size.unsolved == 0 { 0 } else { size.units.div_ceil(NOTES_A_UNIT) }
}

/// Calls `each` with the unsolved rows of a unit's share of its inputs.
fn each_gap(unit: &Unit, mut each: impl FnMut(Gap) -> Result<()>) -> Result<()> {
    for span in unit.spans() {
        Findings::read(unit.inputs, &span, true, |findings| {
            findings.gaps()?.into_iter().try_for_each(&mut each)
        })?;
    }
    Ok(())
}

/// Gives a record for each unsolved row of its input, so that they can be shared out evenly.
pub(crate) struct GapList;

impl Extent for GapList {
    fn units(&self, inputs: &[Size]) -> u64 {
        units_to_read(inputs)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::exact(inputs[0].unsolved)
    }
}

impl Stage for GapList {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let (mut sorter, mut place) = (Sorter::short(Combine::Add), 0);
        each_gap(unit, |gap| {
            let mut bytes = Vec::new();
            gap.encode(&mut bytes);
            sorter.append(Raw { key: place, bytes: &bytes, number: 0 })?;
            place += 1;
            sorter.flush_if_full(out)
        })?;
        sorter.flush(out)
    }
}

pub(crate) struct Retry;

impl Retry {
    /// `gaps` is the [`GapList`] of `earlier`.
    pub fn part(gaps: StageId, earlier: StageId) -> Part {
        Part { duty: Duty::Retry, rank: 990, ..Part::new(Self).reading(vec![gaps, earlier]) }
    }
}

impl Producer for Retry {
    fn units(&self, inputs: &[Size], _: &Needs) -> u64 {
        inputs[0].rows.min(MOST_RETRY_UNITS)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::exact(inputs[0].rows)
    }

    fn remark(&self, inputs: &[Size]) -> Option<String> {
        (inputs[0].rows > 0)
            .then(|| format!("trying {} again", counted(inputs[0].rows, "unsolved row")))
    }

    fn produce(&self, unit: &mut Unit, needs: &Needs, rows: &mut Rows) -> Result<()> {
        let (share, mut gaps) =
            (Selection::Rows(unit.share(unit.inputs.sizes[0].rows)), Vec::new());
        unit.inputs.records(0, &share, |raw| {
            gaps.push(Gap::decode(&Cell::decode_all(raw.bytes)?)?);
            Ok(())
        })?;
        Ok(gaps.into_iter().try_for_each(|gap| rows.retry(unit.arena, unit.library, gap, needs))?)
    }
}

/// Lists the rows that stay unsolved, or fails with the first that may not.
pub(crate) struct Settle {
    solver: Arc<dyn Solver>,
    is_limited: bool,
}

impl Settle {
    /// `last` are the stages whose unsolved rows nothing tries again.
    pub fn part(solver: Arc<dyn Solver>, is_limited: bool, last: Vec<StageId>) -> Part {
        let part = Part::new(Self { solver, is_limited }).within(is_limited, 999);
        Part { duty: Duty::Settle, ..part.reading(last) }
    }

    fn refuse(&self, gap: &Gap, unsolved: u64) -> anyhow::Error {
        let way_out =
            "With a `time_limit`, such a row is written as unsolved and the run completes";
        let (class, cause) = match &gap.reason {
            Reason::Input(message) => (Class::BadInput, message.clone()),
            Reason::Bug(message) => (Class::Bug, message.clone()),
            Reason::Memory => (Class::Resources, format!("{}. {way_out}", Error::OutOfMemory)),
            Reason::Time => (Class::Resources, Error::OutOfTime.to_string()),
        };
        let row = self.solver.describe(&gap.cells);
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

    fn produce(&self, unit: &mut Unit, _: &Needs, rows: &mut Rows) -> Result<()> {
        let (inputs, unsolved) = (unit.inputs, Size::total(unit.inputs.sizes).unsolved);
        for span in unit.spans() {
            Findings::read(inputs, &span, true, |findings| {
                for gap in findings.gaps()? {
                    if !self.is_limited || gap.reason.failure().is_some() {
                        return Err(self.refuse(&gap, unsolved));
                    }
                    unit.arena.with_room(|arena| rows.push_unsolved(arena, &gap))?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
