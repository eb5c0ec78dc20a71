//! The integer columns that a table runs over, such as a tuple's fields or a family's parameters.

use std::ops::ControlFlow;

use anyhow::Result;
use arrow_array::{Int64Array, RecordBatch, cast::AsArray, types::Int64Type};
use gamesweep_schemas::Type;

use crate::so_far::TableFiles;

/// The integer columns that hold results, and so are not axes.
const FACTS: [&str; 14] = [
    "left_score",
    "right_score",
    "size",
    "grundy",
    "degree",
    "birthday",
    "left_options",
    "right_options",
    "followers",
    "stop_count",
    "ups_below",
    "ups_above",
    "score",
    "round",
];

#[derive(Clone)]
pub struct Axis {
    /// The place of its column in the table.
    pub index: usize,
    pub name: String,
    pub least: i64,
    pub greatest: i64,
}

impl Axis {
    /// The axes of a table of positions, in the order of its columns. Those that take only one value
    /// come last.
    pub fn all_of(contents: &TableFiles) -> Result<Vec<Self>> {
        let mut axes = Vec::new();
        for (index, column) in contents.columns.iter().enumerate() {
            if column.kind == Type::Integer && !FACTS.contains(&column.name.as_str()) {
                let name = column.name.clone();
                axes.push(Self { index, name, least: i64::MAX, greatest: i64::MIN });
            }
        }
        if axes.len() < 2 || contents.find("position").or(contents.find("input")).is_none() {
            return Ok(Vec::new());
        }
        contents.scan(&Vec::from_iter(axes.iter().map(|axis| axis.index)), |batch| {
            for axis in &mut axes {
                for number in axis.numbers(batch).iter().flatten() {
                    axis.least = axis.least.min(number);
                    axis.greatest = axis.greatest.max(number);
                }
            }
            ControlFlow::Continue(())
        })?;
        axes.retain(|axis| axis.least <= axis.greatest);
        axes.sort_by_key(|axis| axis.length() == 1);
        Ok(axes)
    }

    pub fn numbers<'a>(&self, batch: &'a RecordBatch) -> &'a Int64Array {
        batch[self.name.as_str()].as_primitive::<Int64Type>()
    }

    /// How many integers it spans.
    pub fn length(&self) -> u64 {
        self.greatest.abs_diff(self.least).saturating_add(1)
    }

    /// How far along it a number is, or `None` if that is not on it.
    pub fn place_of(&self, number: i64) -> Option<usize> {
        let is_on_it = self.least <= number && number <= self.greatest;
        is_on_it.then_some(number.abs_diff(self.least) as usize)
    }

    /// Its first part, which spans at most this many integers.
    pub fn cut_to(&self, length: u64) -> Self {
        let greatest = self.greatest.min(self.least.saturating_add_unsigned(length - 1));
        Self { greatest, ..self.clone() }
    }

    /// A few round numbers on it.
    pub fn ticks(&self) -> Vec<i64> {
        let steps = (0..).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
        let mut steps = steps.filter(|step| self.length() / step < 8);
        let step = steps.next().unwrap_or(1).cast_signed();
        (self.least..=self.greatest).filter(|number| number % step == 0).collect()
    }
}
