//! Reading the stages that a unit depends on.

use std::ops::Range;

use anyhow::Result;
use gamesweep_schemas::{
    EachBatch, Fingerprint, Selection, Size,
    records::{self, Raw},
};

/// Reads part of a stage that is complete.
pub type ReadInput<'a> = dyn Fn(Fingerprint, &Selection, &mut EachBatch) -> Result<()> + 'a;

/// The stages that a unit reads. Each is known by its index among the inputs of the unit's stage.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub stages: &'a [Fingerprint],
    pub sizes: &'a [Size],
    pub read: &'a ReadInput<'a>,
}

/// Some units of one input.
pub(crate) struct Span {
    pub input: usize,
    pub units: Range<u64>,
}

impl Inputs<'_> {
    pub fn read(&self, input: usize, selection: &Selection, each: &mut EachBatch) -> Result<()> {
        (self.read)(self.stages[input], selection, each)
    }

    pub fn records(
        &self,
        input: usize,
        selection: &Selection,
        mut each: impl FnMut(Raw) -> Result<()>,
    ) -> Result<()> {
        self.read(input, selection, &mut |batch| {
            records::View::of(&batch)?.iter().try_for_each(&mut each)
        })
    }

    pub fn all_records(&self, input: usize, each: impl FnMut(Raw) -> Result<()>) -> Result<()> {
        self.records(input, &Selection::Rows(0..self.sizes[input].rows), each)
    }

    /// Decodes the bytes of some records. They are all read first, so that slow work on one does not
    /// hold a connection open.
    pub fn load<T>(
        &self,
        input: usize,
        rows: Range<u64>,
        decode: impl Fn(&[u8]) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut loaded = Vec::new();
        self.records(input, &Selection::Rows(rows), |raw| {
            loaded.push(decode(raw.bytes)?);
            Ok(())
        })?;
        Ok(loaded)
    }

    /// Numbers the units of all the inputs in one sequence, and says which inputs a range of them
    /// falls in.
    pub fn spans(&self, units: Range<u64>) -> Vec<Span> {
        let mut spans = Vec::new();
        let mut before = 0;
        for (input, size) in self.sizes.iter().enumerate() {
            let within = |unit: u64| unit.saturating_sub(before).min(size.units);
            let units = within(units.start)..within(units.end);
            if !units.is_empty() {
                spans.push(Span { input, units });
            }
            before += size.units;
        }
        spans
    }
}
