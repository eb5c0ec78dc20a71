//! One pass over a table, in bounded memory: its histograms and its hottest rows.

use std::{collections::BTreeMap, ops::ControlFlow};

use anyhow::Result;
use arrow_array::{Array, RecordBatch, cast::AsArray, types::Float64Type, types::Int64Type};
use serde::Serialize;

use crate::{preview::fraction, so_far::TableFiles};

const MAX_BARS: usize = 24;
const HOTTEST: usize = 4;
const OUTCOMES: [&str; 9] = ["L", "R", "N", "P", "D", "LD", "DL", "DR", "RD"];
/// The outcomes after this many have a draw, and are shown only if some row has them.
const SHORT_OUTCOMES: usize = 4;
const SCORES: [&str; 2] = ["left_score", "right_score"];
/// The columns that the charts are made from, besides the scores.
const CHART_COLUMNS: [&str; 6] =
    ["temperature", "birthday", "outcome", "count", "width", "merged_pairs"];
/// The columns that serve only to show the hottest rows.
const HOT_ROW_COLUMNS: [&str; 4] = ["id", "value", "form", "position"];

#[derive(Serialize)]
pub struct Chart {
    title: &'static str,
    bars: Vec<(String, u64)>,
}

/// Counts of each number while few are distinct, and then of ever wider intervals.
#[derive(Default)]
struct Histogram {
    /// The width of an interval, which is a power of two, or 0 while the counts are exact.
    step: f64,
    /// Each interval's start and count, in ascending order.
    bins: Vec<(f64, u64)>,
}

impl Histogram {
    fn add(&mut self, number: f64, count: u64) {
        let start = if self.step > 0.0 { (number / self.step).floor() * self.step } else { number };
        match self.bins.binary_search_by(|bin| bin.0.total_cmp(&start)) {
            Ok(index) => self.bins[index].1 += count,
            Err(index) => self.bins.insert(index, (start, count)),
        }
        if self.bins.len() > MAX_BARS {
            // The width at least doubles, and is about the smallest gap between bins if that is more.
            let gaps = self.bins.windows(2).map(|pair| pair[1].0 - pair[0].0);
            self.step =
                (2.0 * self.step).max(gaps.fold(f64::INFINITY, f64::min).log2().floor().exp2());
            for (start, count) in std::mem::take(&mut self.bins) {
                self.add(start, count);
            }
        }
    }

    fn bars(&self) -> Vec<(String, u64)> {
        let label = |start| {
            if self.step > 0.0 {
                format!("[{}, {})", fraction(start), fraction(start + self.step))
            } else {
                fraction(start)
            }
        };
        self.bins.iter().map(|&(start, count)| (label(start), count)).collect()
    }
}

pub struct HotRow {
    pub temperature: f64,
    id: Vec<u8>,
    pub value: Option<String>,
    pub form: Option<Vec<u8>>,
    pub position: Option<String>,
}

#[derive(Default)]
pub struct Tally {
    temperatures: Histogram,
    birthdays: Histogram,
    outcomes: [u64; OUTCOMES.len()],
    scores: [Histogram; 2],
    merged_pairs: BTreeMap<i64, u64>,
    /// Distinct values, the hottest first.
    pub hottest: Vec<HotRow>,
}

impl Tally {
    pub fn of(contents: &TableFiles) -> Result<Self> {
        let columns = &contents.columns;
        let mut tally = Self::default();
        let has = |name: &str| columns.iter().any(|column| column.name == name);
        if ["temperature", "birthday", "outcome", "merged_pairs"].into_iter().chain(SCORES).any(has)
        {
            let wanted = |name: &str| {
                SCORES.contains(&name)
                    || CHART_COLUMNS.contains(&name)
                    || (has("temperature") && HOT_ROW_COLUMNS.contains(&name))
            };
            let indices =
                Vec::from_iter((0..columns.len()).filter(|&index| wanted(&columns[index].name)));
            contents.scan(&indices, |batch| {
                tally.add(batch);
                ControlFlow::Continue(())
            })?;
        }
        Ok(tally)
    }

    fn add(&mut self, batch: &RecordBatch) {
        let column = |name: &str| batch.column_by_name(name);
        let integers = |name| column(name)?.as_primitive_opt::<Int64Type>();
        let texts = |name| column(name)?.as_string_opt::<i32>();
        let doubles = |name| column(name)?.as_primitive_opt::<Float64Type>();
        let temperatures = doubles("temperature");
        let ids = column("id").and_then(|array| array.as_fixed_size_binary_opt());
        let forms = column("form").and_then(|array| array.as_binary_opt::<i32>());
        let counts = integers("count");
        let birthdays = integers("birthday");
        let outcomes = texts("outcome");
        let merged = integers("width").zip(integers("merged_pairs"));
        let scores = SCORES.map(integers);
        for row in 0..batch.num_rows() {
            let count = counts.map_or(1, |counts| counts.value(row) as u64);
            if let Some(birthdays) = birthdays.filter(|array| array.is_valid(row)) {
                self.birthdays.add(birthdays.value(row) as f64, count);
            }
            for (histogram, scores) in self.scores.iter_mut().zip(scores) {
                if let Some(scores) = scores.filter(|array| array.is_valid(row)) {
                    histogram.add(scores.value(row) as f64, count);
                }
            }
            if let Some(index) = outcomes
                .and_then(|array| OUTCOMES.iter().position(|&letter| letter == array.value(row)))
            {
                self.outcomes[index] += count;
            }
            if let Some((widths, pairs)) = merged {
                self.merged_pairs.insert(widths.value(row), pairs.value(row) as u64);
            }
            let Some(temperatures) = temperatures.filter(|array| array.is_valid(row)) else {
                continue;
            };
            let temperature = temperatures.value(row);
            self.temperatures.add(temperature, count);
            let index = self.hottest.partition_point(|hot| hot.temperature >= temperature);
            if let Some(id) = ids.filter(|_| index < HOTTEST).map(|ids| ids.value(row))
                && self.hottest.iter().all(|hot| hot.id != id)
            {
                let text = |name| {
                    let array = texts(name)?;
                    array.is_valid(row).then(|| array.value(row).to_owned())
                };
                let form = forms.map(|forms| forms.value(row).to_vec());
                let value = text("value");
                let position = text("position");
                let hot = HotRow { temperature, id: id.to_vec(), value, form, position };
                self.hottest.insert(index, hot);
                self.hottest.truncate(HOTTEST);
            }
        }
    }

    pub fn charts(&self) -> Vec<Chart> {
        let outcomes =
            OUTCOMES.iter().zip(self.outcomes).map(|(&letter, count)| (letter.to_owned(), count));
        let outcomes =
            outcomes.enumerate().filter(|(place, bar)| *place < SHORT_OUTCOMES || bar.1 > 0);
        let merged = self.merged_pairs.iter().map(|(width, &pairs)| (width.to_string(), pairs));
        let charts = [
            Chart { title: "Temperature", bars: self.temperatures.bars() },
            Chart {
                title: "Outcome",
                bars: outcomes
                    .map(|(_, bar)| bar)
                    .filter(|_| self.outcomes != [0; OUTCOMES.len()])
                    .collect(),
            },
            Chart { title: "Score when Left starts", bars: self.scores[0].bars() },
            Chart { title: "Score when Right starts", bars: self.scores[1].bars() },
            Chart { title: "Birthday", bars: self.birthdays.bars() },
            Chart { title: "Merged pairs against width", bars: merged.collect() },
        ];
        charts.into_iter().filter(|chart| !chart.bars.is_empty()).collect()
    }
}
