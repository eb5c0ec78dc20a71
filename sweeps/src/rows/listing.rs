//! Rows that are named one by one: the entries of a list, a file or a family.

use std::{ops::Range, sync::Arc};

use anyhow::Result;
use gamesweep_schemas::Size;

use super::{
    consumer::Consumer,
    producer::{Part, Producer},
    solver::{Needs, Solver},
};
use crate::{
    execution::{Estimate, Unit, units_for},
    inputs::entries::Entries,
    table::{Cells, Own, Text},
};

/// Entries that were picked by hand may each take long, so up to this many get a unit each.
const OWN_UNITS: u64 = 256;

#[derive(Clone)]
pub(crate) struct Listing {
    pub entries: Arc<Entries>,
    /// The columns of an entry's text and of its parameters.
    pub text: Own<Text>,
    pub parameters: Vec<Own<i64>>,
    pub solver: Arc<dyn Solver>,
    /// About how many cheap entries make a second of work.
    pub per_unit: u64,
}

impl Listing {
    /// The part that solves all the entries.
    pub(super) fn whole(&self) -> Part {
        Part::new(self.clone()).within(self.entries.fingerprint(), 0)
    }

    pub(super) fn units_for(&self, entries: u64) -> u64 {
        units_for(entries, self.per_unit).max(entries.min(OWN_UNITS))
    }

    /// Calls `each` with every index in a range, and with the cells that name that entry's row.
    pub(super) fn each(
        &self,
        places: Range<u64>,
        mut each: impl FnMut(u64, Cells) -> Result<()>,
    ) -> Result<()> {
        self.entries.each(places, |place, entry| {
            let mut cells = Cells::default();
            cells.set(self.text, entry.text.to_owned());
            for (&column, &parameter) in self.parameters.iter().zip(entry.parameters) {
                cells.set_if_any(column, parameter);
            }
            each(place, cells)
        })
    }
}

impl Producer for Listing {
    fn units(&self, _: &[Size], _: &Needs) -> u64 {
        self.units_for(self.entries.len())
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::exact(self.entries.len())
    }

    fn produce(&self, unit: &mut Unit, needs: &Needs, rows: &mut Consumer) -> Result<()> {
        self.each(unit.share(self.entries.len()), |_, cells| {
            Ok(rows.solve_named(unit.arena, unit.library, &*self.solver, cells, needs)?)
        })
    }
}
