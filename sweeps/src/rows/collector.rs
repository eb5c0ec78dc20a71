//! One unit's output, as it is built from rows.

use anyhow::Result;
use gamesweep_games::{Arena, Fault};
use gamesweep_schemas::{Column, EachBatch};

use super::{output::Output, summary::Summary};
use crate::{
    execution::{Flush, ValueSorter, Width},
    table::{Batcher, Cell, Heading, Row, Slot},
};

pub(super) enum Collector {
    Table(Listed),
    Pool(Pooled),
    Summary(Box<Summary>),
}

pub(super) struct Listed {
    slots: Vec<Slot>,
    batcher: Batcher,
    /// The row that was last taken. It ends with a cell for `unsolved`, which the batcher passes
    /// over if the table has no such column.
    cells: Vec<Cell>,
}

pub(super) struct Pooled {
    id: Slot,
    form: Slot,
    width: Option<Slot>,
    values: ValueSorter<Width>,
}

impl Collector {
    /// `columns` are those of the stage, if it gives a table.
    pub fn new(
        output: &Output,
        heading: &Heading,
        columns: &[Column],
        flush: Flush,
    ) -> Result<Self> {
        let slots = heading.slots(&output.columns())?;
        Ok(match output {
            Output::Table(_) => {
                let cells = vec![Cell::Null; slots.len() + 1];
                Self::Table(Listed { slots, batcher: Batcher::new(columns), cells })
            }
            Output::Pool { .. } => {
                let width = slots.get(2).copied();
                Self::Pool(Pooled {
                    id: slots[0],
                    form: slots[1],
                    width,
                    values: ValueSorter::new(),
                })
            }
            Output::Summary { count_by, top } => Self::Summary(Box::new(Summary::new(
                heading,
                count_by.as_deref(),
                top.as_ref(),
                flush,
            )?)),
        })
    }

    /// Takes a row that stands for `weight` rows, and is unsolved if there is a `reason`. If this
    /// fails, nothing is kept. If it succeeds, call [`give`](Self::give) next.
    #[inline]
    pub fn take(
        &mut self,
        arena: &mut Arena,
        row: Row,
        weight: u64,
        reason: Option<&'static str>,
    ) -> Result<(), Fault> {
        match self {
            Self::Table(Listed { slots, cells, .. }) => {
                cells.fill_with(|| Cell::Null);
                for (slot, cell) in slots.iter().zip(cells.iter_mut()) {
                    slot.fill(arena, row, cell)?;
                }
                if let Some(reason) = reason {
                    cells[slots.len()] = Cell::text(reason);
                }
                Ok(())
            }
            Self::Pool(pooled) => pooled.take(arena, row),
            Self::Summary(summary) => summary.push(arena, row, weight, reason),
        }
    }

    /// Gives out a batch, if there is enough for one.
    #[inline]
    pub fn give(&mut self, out: &mut EachBatch) -> Result<()> {
        match self {
            Self::Table(listed) => listed.batcher.push(&listed.cells, out),
            Self::Pool(pooled) => pooled.values.flush_if_full(out),
            Self::Summary(summary) => summary.flush_if_full(out),
        }
    }

    pub fn finish(&mut self, out: &mut EachBatch) -> Result<()> {
        match self {
            Self::Table(listed) => listed.batcher.flush(out),
            Self::Pool(pooled) => pooled.values.flush(out),
            Self::Summary(summary) => summary.finish(out),
        }
    }
}

impl Pooled {
    fn take(&mut self, arena: &mut Arena, row: Row) -> Result<(), Fault> {
        let Cell::Id(id) = self.id.cell(arena, row)? else { return Ok(()) };
        let width = match self.width {
            Some(slot) => slot.cell(arena, row)?.rank(),
            None => None,
        };
        self.values.add_with(id, Width(width.unwrap_or(1)), |bytes| {
            if let Cell::Blob(form) = self.form.cell(arena, row)? {
                bytes.extend_from_slice(&form);
            }
            Ok(())
        })
    }
}
