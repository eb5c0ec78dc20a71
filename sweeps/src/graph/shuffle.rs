//! Bringing together the records that share a key.
//!
//! The records are *scattered* over the units of some stages, each of which gives its own in key
//! order. Each later unit reads one *bucket*, a range of keys, from all of them. When there are
//! many of both, that would be units × buckets small reads, so a stage in between regroups them.
//! For `n` units it has a square of about `√n` by `√n`, in which each unit reads one range of keys
//! from one group of the `n`.

use std::ops::Range;

use anyhow::Result;
use gamesweep_schemas::{
    EachBatch, Selection, Size,
    records::{self, Keys, Raw},
    share,
};

use super::{
    definition::Definition,
    stages::{Graph, NewStage, StageId},
};
use crate::execution::{
    Combine, Estimate, Extent, Inputs, Mark, SHORT_RUN, Sorter, Span, Stage, Unit, ValueSorter,
    units_for,
};

/// A bucket holds about this much before its records are combined.
const BUCKET_BYTES: u64 = 24 << 20;
const BUCKET_RECORDS: u64 = 200_000;
const SMALL_BUCKET_RECORDS: u64 = 40_000;
/// Records are not regrouped if they come from at most this many units, or go to at most this many
/// buckets.
const DIRECT_UNITS: u64 = 256;
const DIRECT_BUCKETS: u64 = 16;

/// Reads a stage's first inputs by key. They are the stages that give the records, followed by the
/// stage that regroups them.
#[derive(Clone, Copy)]
pub(crate) struct Shuffle {
    /// How many stages give the records.
    scattered: usize,
}

impl Graph {
    /// A shuffle of these stages' records, and the inputs that a stage must start with to read it.
    pub fn shuffle(&mut self, scattered: &[StageId]) -> (Shuffle, Vec<StageId>) {
        let definition = Definition::new("regroup");
        let regrouped = self.add(NewStage::new("regroup", definition, scattered.to_vec(), Regroup));
        (Shuffle { scattered: scattered.len() }, [scattered, &[regrouped]].concat())
    }
}

/// How many buckets records of this size make.
pub(crate) fn buckets(size: Size) -> u64 {
    units_for(size.rows, BUCKET_RECORDS).max(size.bytes.div_ceil(BUCKET_BYTES))
}

/// The number of buckets for a stage that holds several times the bytes that it reads.
pub(crate) fn small_buckets(size: Size) -> u64 {
    let by_bytes = size.bytes.div_ceil(SHORT_RUN as u64);
    buckets(size).max(size.rows.div_ceil(SMALL_BUCKET_RECORDS)).max(by_bytes)
}

impl Shuffle {
    /// The index of the reading stage's first input that is not part of the shuffle.
    pub fn end(self) -> usize {
        self.scattered + 1
    }

    /// The size of all the records.
    pub fn size(self, inputs: &[Size]) -> Size {
        Size::total(&inputs[..self.scattered])
    }

    pub fn buckets(self, inputs: &[Size]) -> u64 {
        buckets(self.size(inputs))
    }

    /// Calls `each` with the records whose keys are in a range.
    pub fn read(
        self,
        inputs: Inputs,
        keys: Keys,
        each: impl FnMut(Raw) -> Result<()>,
    ) -> Result<()> {
        // The units of all the inputs are numbered in one sequence, with those that regroup last.
        let scattered = self.size(inputs.sizes).units;
        let side = inputs.sizes[self.scattered].units.isqrt();
        let units = if side == 0 {
            0..scattered
        } else {
            // Each range of keys is in `side` consecutive units of the square.
            let ranges = records::buckets_holding(&keys, side);
            scattered + ranges.start * side..scattered + ranges.end * side
        };
        read_keys(inputs, units, &keys, each)
    }

    /// A unit's bucket, in slices that it can hold.
    pub fn slices(self, unit: &Unit) -> Vec<Keys> {
        unit.bucket_slices(self.size(unit.inputs.sizes))
    }

    /// The distinct values whose ids are in a range.
    pub fn values<M: Mark>(self, inputs: Inputs, keys: Keys) -> Result<ValueSorter<M>> {
        let mut values = ValueSorter::new();
        self.read(inputs, keys, |raw| values.add_record(raw.into()))?;
        Ok(values)
    }
}

fn read_keys(
    inputs: Inputs,
    units: Range<u64>,
    keys: &Keys,
    mut each: impl FnMut(Raw) -> Result<()>,
) -> Result<()> {
    for Span { input, units } in inputs.spans(units) {
        inputs.records(input, &Selection::Keys { units, keys: keys.clone() }, &mut each)?;
    }
    Ok(())
}

/// The stage that regroups the records. It has no unit if they can be read directly.
struct Regroup;

impl Extent for Regroup {
    fn units(&self, inputs: &[Size]) -> u64 {
        let size = Size::total(inputs);
        let direct = size.units <= DIRECT_UNITS || buckets(size) <= DIRECT_BUCKETS;
        if direct { 0 } else { (size.units.isqrt() + 1).saturating_pow(2) }
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::exact(if self.units(inputs) == 0 { 0 } else { Size::total(inputs).rows })
    }
}

impl Stage for Regroup {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let side = unit.division.units.isqrt();
        let units = share(Size::total(unit.inputs.sizes).units, unit.index % side, side);
        let keys = records::bucket(unit.index / side, side);
        let mut sorter = Sorter::flushing(Combine::Add, unit.flush);
        read_keys(unit.inputs, units, &keys, |raw| sorter.push(raw, out))?;
        sorter.flush(out)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use arrow_array::RecordBatch;
    use gamesweep_schemas::{Division, Fingerprint};

    use super::*;

    #[test]
    fn regrouping_loses_nothing_and_saves_reads() {
        let key = |number: i64| Fingerprint::of(number.to_le_bytes()).0;
        let mut stages: [Vec<Vec<RecordBatch>>; 2] = [vec![Vec::new(); 400], Vec::new()];
        for (unit, batches) in (0..).zip(&mut stages[0]) {
            let mut sorter = Sorter::new(Combine::Add);
            (100 * unit..100 * unit + 100).for_each(|number| {
                sorter.append(Raw { key: key(number), bytes: &[], number }).unwrap()
            });
            sorter
                .flush(&mut |batch| {
                    batches.push(batch);
                    Ok(())
                })
                .unwrap();
        }
        let reads = Cell::new(0);
        let select = |stage: &[Vec<RecordBatch>], selection: &Selection, each: &mut EachBatch| {
            let Selection::Keys { units, keys } = selection else { unreachable!() };
            reads.set(reads.get() + units.clone().count());
            stage[units.start as usize..units.end as usize].iter().flatten().try_for_each(|batch| {
                let rows = records::View::of(batch)?.rows_in(keys);
                each(batch.slice(rows.start, rows.len()))
            })
        };
        let scattered = Size { units: 400, rows: 80_000_000, ..Size::default() };
        let division = Division { units: Regroup.units(&[scattered]), inputs: vec![scattered] };
        let names = [Fingerprint(0), Fingerprint(1)];
        for index in 0..division.units {
            let first = &stages[0];
            let mut batches = Vec::new();
            let mut unit = Unit {
                stage: &Default::default(),
                index,
                division: &division,
                inputs: Inputs {
                    stages: &names,
                    sizes: &division.inputs,
                    read: &|_, selection, each| select(first, selection, each),
                },
                arena: &mut Default::default(),
                library: &mut Default::default(),
                memory: 0,
                flush: crate::execution::Flush::Early,
                are_forms_wanted: false,
                notes: Default::default(),
                cache: &Default::default(),
            };
            Regroup
                .run(&mut unit, &mut |batch| {
                    batches.push(batch);
                    Ok(())
                })
                .unwrap();
            stages[1].push(batches);
        }
        let sizes = [scattered, Size { units: division.units, ..scattered }];
        let inputs = Inputs {
            stages: &names,
            sizes: &sizes,
            read: &|stage, selection, each| select(&stages[stage.0 as usize], selection, each),
        };
        let mut found = Vec::new();
        for bucket in
            (0..buckets(scattered)).map(|index| records::bucket(index, buckets(scattered)))
        {
            Shuffle { scattered: 1 }
                .read(inputs, bucket, |raw| {
                    found.push(raw.number);
                    Ok(())
                })
                .unwrap();
        }
        found.sort_unstable();
        assert_eq!(found, Vec::from_iter(0..40_000));
        assert!(reads.get() < 400 * 400 / 8, "{} reads", reads.get());
    }
}
