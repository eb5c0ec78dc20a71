//! Counting an interval of a day exactly.
//!
//! Each of the interval's two [`Halves`] has three stages. One unit finds a sequence for its scan,
//! and cuts it into some tens of parts. A unit for each part cuts that into slices, and a unit for
//! each slice counts it. The stages depend on the half alone, so all the steps that have a half in
//! common share them, and an interval that is its own negative needs them only once.

use std::sync::Arc;

use anyhow::{Context, Result};
use arrow_buffer::i256;
use gamesweep_games::days::lattice::{Counts, Halves, SLICING_REVISION, Slice};
use gamesweep_schemas::{EachBatch, Fingerprint, Size, records::Raw};

use super::{Answer, Method};
use crate::{
    execution::{Combine, Estimate, Extent, Inputs, Sorter, Stage, Unit},
    graph::{Definition, Graph, NewStage, StageId},
    inputs::interval::DayInterval,
};

const SEQUENCE_SEED: u64 = 0;
/// The most that a slice is forecast to cost. It then takes about a third of a second and 50 MB.
const SLICE_COST: u64 = 40_000_000;
/// About this many slices are cut from one part.
const SLICES_IN_A_PART: u64 = 32;
/// All of day four has this many free elements in a half, and about this many slices.
const DAY_FOUR_ELEMENTS: u64 = 1474;
const DAY_FOUR_SLICES: u64 = 1000;

/// Adds the stages that count each half, and returns the last of each.
pub(super) fn add_stages(
    graph: &mut Graph,
    interval: &DayInterval,
) -> (Box<dyn Method>, Vec<StageId>) {
    let halves = interval.halves();
    let mut counted = Vec::from_iter(halves.slices.iter().map(|half| {
        let half = Arc::new(half.clone());
        let definition = Definition::new("sequence")
            .with("day", interval.day)
            .with("half", Fingerprint::of(half.to_bytes()))
            .with("seed", SEQUENCE_SEED)
            .with("costs", [SLICE_COST, SLICES_IN_A_PART])
            .revision("slicing", SLICING_REVISION);
        let order = NewStage::new("order", definition, Vec::new(), FindSequence(half.clone()));
        let parts = graph.add(order.lasting());
        let cut = NewStage::new("cut", Definition::new("cut"), vec![parts], Cut(half.clone()));
        let slices = graph.add(cut.lasting());
        let scan = NewStage::new("scan", Definition::new("scan"), vec![slices], Scan(half));
        graph.add(scan.lasting())
    }));
    counted.dedup();
    (Box::new(halves), counted)
}

/// Guesses the number of slices, for planning only. It grows as about the fifth power of the size.
fn likely_slices(half: &Slice) -> u64 {
    let elements = half.free_elements() as u64;
    (DAY_FOUR_SLICES * elements.pow(5)).div_ceil(DAY_FOUR_ELEMENTS.pow(5)).max(1)
}

fn write_slices(slices: &[Slice], out: &mut EachBatch) -> Result<()> {
    let mut sorter = Sorter::new(Combine::Add);
    for (key, slice) in (0..).zip(slices) {
        sorter.append(Raw { key, bytes: &slice.to_bytes(), number: 0 })?;
    }
    sorter.flush(out)
}

/// Reads the slice of a half that a unit is to work on.
fn read_slice(half: &Slice, unit: &Unit) -> Result<Slice> {
    let decode = |bytes: &[u8]| half.read_part(bytes).context("a slice is damaged");
    unit.inputs.load(0, unit.index..unit.index + 1, decode)?.pop().context("a slice is missing")
}

/// Gives a record for each part of a half.
struct FindSequence(Arc<Slice>);

impl Extent for FindSequence {
    fn units(&self, _: &[Size]) -> u64 {
        1
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::about(likely_slices(&self.0).div_ceil(SLICES_IN_A_PART))
    }
}

impl Stage for FindSequence {
    fn run(&self, _: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let half = Slice::clone(&self.0).sequenced(SEQUENCE_SEED);
        write_slices(&half.cut(SLICES_IN_A_PART * SLICE_COST), out)
    }
}

/// Gives a record for each slice of a part.
struct Cut(Arc<Slice>);

impl Extent for Cut {
    fn units(&self, parts: &[Size]) -> u64 {
        parts[0].rows
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::about(likely_slices(&self.0))
    }
}

impl Stage for Cut {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        write_slices(&read_slice(&self.0, unit)?.cut(SLICE_COST), out)
    }
}

/// Gives a record for each join that a slice's down-sets have, with their number.
struct Scan(Arc<Slice>);

impl Extent for Scan {
    fn units(&self, slices: &[Size]) -> u64 {
        slices[0].rows
    }

    fn rows(&self, slices: &[Size]) -> Estimate {
        Estimate::about(slices[0].rows)
    }
}

impl Stage for Scan {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        // The scan needs no values, so it takes the arena's share of the memory.
        unit.library.close();
        unit.arena.clear();
        let counts = read_slice(&self.0, unit)?.count(unit.arena.budget())?;
        let mut sorter = Sorter::new(Combine::Add);
        for (join, count) in counts.iter() {
            sorter.append(Raw { key: join.into(), bytes: &count.to_le_bytes(), number: 0 })?;
        }
        sorter.flush(out)
    }
}

fn read_counts(inputs: Inputs, input: usize) -> Result<Counts> {
    let mut counts = Counts::default();
    inputs.all_records(input, |raw| {
        let count = u128::from_le_bytes(raw.bytes.try_into().context("a count is damaged")?);
        Ok(counts.add(raw.key.try_into()?, count)?)
    })?;
    Ok(counts)
}

impl Method for Halves {
    fn answer(&self, inputs: Inputs) -> Result<Answer> {
        let first = read_counts(inputs, 0)?;
        let second = if inputs.sizes.len() == 1 { &first } else { &read_counts(inputs, 1)? };
        let total = count_pairs(self, &first, second).context("the count passes 255 bits")?;
        let exact = total.to_string();
        Ok(Answer { count: exact.parse()?, standard_error: 0.0, walks: 0, exact: Some(exact) })
    }
}

/// Counts the pairs of down-sets that make a value. Returns `None` if that overflows.
fn count_pairs(halves: &Halves, first: &Counts, second: &Counts) -> Option<i256> {
    let widened = |count: u128| i256::from_parts(count, 0);
    let mut total = i256::ZERO;
    for (join, count) in second.iter() {
        let partners =
            halves.partners(first, join).map(widened).try_fold(i256::ZERO, i256::checked_add)?;
        total = total.checked_add(partners.checked_mul(widened(count))?)?;
    }
    Some(total)
}

#[cfg(test)]
mod tests {
    use gamesweep_games::days::lattice::{Day, Interval};

    use super::*;

    #[test]
    fn a_total_past_128_bits_is_exact_and_one_past_255_is_refused() {
        let day = Day::shared(1).unwrap();
        let halves = Halves::new(day, &Interval::whole(day.order()));
        let square = |count: u128| {
            let mut counts = Counts::default();
            counts.add(0, count).unwrap();
            count_pairs(&halves, &counts, &counts).map(|total| total.to_string())
        };
        let expected = format!("1{0}2{0}1", "0".repeat(29));
        assert_eq!(square(10u128.pow(30) + 1), Some(expected));
        assert_eq!(square(u128::MAX), None);
    }
}
