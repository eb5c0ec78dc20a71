//! What a `search` step has found: the best position of each size, and its scores by round. A record
//! here is a best score so far, as in sport.

use std::{collections::BTreeMap, fmt::Write, ops::ControlFlow};

use anyhow::Result;
use arrow_array::{Array, RecordBatch, cast::AsArray, types::Float64Type, types::Int64Type};
use serde::Serialize;

use crate::{preview::fraction, so_far::TableFiles};

const COLUMNS: [&str; 4] = ["round", "size", "score", "position"];
/// The page shows the largest sizes, and the plot fewer still.
const MOST_SIZES: usize = 100;
const MOST_LINES: usize = 8;
const WIDTH: f64 = 480.0;
const HEIGHT: f64 = 160.0;

/// A position that was the best of its size in some round.
#[derive(Clone)]
pub struct Record {
    pub round: i64,
    pub size: i64,
    pub score: f64,
    pub position: String,
}

/// The records of each size, by rising score.
#[derive(Default)]
pub struct Records(BTreeMap<i64, Vec<Record>>);

/// The best score by round, as the page draws it.
#[derive(Serialize)]
pub struct Progress {
    last_round: i64,
    lowest: String,
    highest: String,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    size: i64,
    score: String,
    /// An SVG path.
    path: String,
}

impl Records {
    /// Reads the records of a table `NAME_records`. Any other table has none.
    pub fn of(contents: &TableFiles) -> Result<Self> {
        let mut records = Self::default();
        if contents.columns.iter().map(|column| &column.name).eq(COLUMNS) {
            contents.scan(&[0, 1, 2, 3], |batch| {
                records.add(batch);
                ControlFlow::Continue(())
            })?;
        }
        records.0.values_mut().for_each(|of_a_size| of_a_size.sort_by_key(|record| record.round));
        Ok(records)
    }

    fn add(&mut self, batch: &RecordBatch) -> Option<()> {
        let integers = |name| batch.column_by_name(name)?.as_primitive_opt::<Int64Type>();
        let rounds = integers("round")?;
        let sizes = integers("size")?;
        let scores = batch.column_by_name("score")?.as_primitive_opt::<Float64Type>()?;
        let positions = batch.column_by_name("position")?.as_string_opt::<i32>()?;
        for row in (0..batch.num_rows()).filter(|&row| scores.is_valid(row)) {
            self.0.entry(sizes.value(row)).or_default().push(Record {
                round: rounds.value(row),
                size: sizes.value(row),
                score: scores.value(row),
                position: positions.value(row).to_owned(),
            });
        }
        Some(())
    }

    fn largest(&self, most: usize) -> impl Iterator<Item = &[Record]> {
        self.0.values().skip(self.0.len().saturating_sub(most)).map(Vec::as_slice)
    }

    pub fn best(&self) -> impl Iterator<Item = &Record> {
        self.largest(MOST_SIZES).filter_map(<[Record]>::last)
    }

    pub fn progress(&self) -> Option<Progress> {
        let all = || self.largest(MOST_LINES).flatten();
        let lowest = all().map(|record| record.score).reduce(f64::min)?;
        let highest = all().map(|record| record.score).reduce(f64::max)?;
        let last_round = all().map(|record| record.round).max()?;
        let x = |round: i64| WIDTH * round as f64 / (last_round as f64 + 1.0);
        let y = |score: f64| HEIGHT * (highest - score) / (highest - lowest).max(f64::MIN_POSITIVE);
        let mut lines = Vec::new();
        for (index, records) in self.largest(MOST_LINES).enumerate() {
            let first = records.first()?;
            let last = records.last()?;
            // Sizes often share a score, and their lines must not hide each other.
            let y = |score| y(score) + 1.5 * index as f64;
            let mut path = format!("M{:.1} {:.1}", x(first.round), y(first.score));
            for record in records {
                let _ = write!(path, "H{:.1}V{:.1}", x(record.round), y(record.score));
            }
            let _ = write!(path, "H{WIDTH}");
            lines.push(Line { size: last.size, score: fraction(last.score), path });
        }
        Some(Progress { last_round, lowest: fraction(lowest), highest: fraction(highest), lines })
    }
}
