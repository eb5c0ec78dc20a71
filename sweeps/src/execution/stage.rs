//! What a stage is.

use anyhow::Result;
use gamesweep_schemas::{EachBatch, Size};

use super::{searcher::Searcher, unit::Unit};

/// How far a number of rows can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Exact,
    About,
    AtMost,
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// The number of rows, or `u64::MAX` if there are more.
    pub rows: u64,
    pub precision: Precision,
}

impl Estimate {
    pub(crate) fn exact(rows: u64) -> Self {
        Self { rows, precision: Precision::Exact }
    }

    /// The rows of several parts together.
    pub fn total(parts: impl IntoIterator<Item = Self>) -> Self {
        parts.into_iter().fold(Self::exact(0), |total, part| Self {
            rows: total.rows.saturating_add(part.rows),
            precision: total.precision.max(part.precision),
        })
    }

    pub(crate) fn about(rows: u64) -> Self {
        Self { rows, precision: Precision::About }
    }

    pub(crate) fn at_most(rows: u64) -> Self {
        Self { rows, precision: Precision::AtMost }
    }
}

/// The size of a stage, from the sizes of its inputs. While a sweep is only planned those are
/// guesses, and may be as large as `u64::MAX`.
pub(crate) trait Extent: Send + Sync {
    fn units(&self, inputs: &[Size]) -> u64;
    fn rows(&self, inputs: &[Size]) -> Estimate;

    /// A realistic guess at the rows, for planning later stages where [`rows`](Self::rows) is only
    /// a loose bound.
    fn likely_rows(&self, inputs: &[Size]) -> u64 {
        self.rows(inputs).rows
    }

    /// The length of a typical form among its values, if that is known before they are computed.
    fn form_bytes(&self) -> Option<u64> {
        None
    }

    /// A message for the log when the stage starts, if there is one.
    fn remark(&self, _inputs: &[Size]) -> Option<String> {
        None
    }
}

pub(crate) trait Stage: Extent {
    /// Gives a unit's batches. They must be the same rows in the same order, on any machine and
    /// with any memory.
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()>;

    /// This is `None` unless its rows are searches for the winner.
    fn searcher(&self) -> Option<&dyn Searcher> {
        None
    }
}

/// How many units to cut `items` into, if about `per_unit` make a second of work. A short stage
/// gets smaller ones, so that it still uses every core of a laptop, and none idles long at its end.
pub(crate) fn units_for(items: u64, per_unit: u64) -> u64 {
    let smaller = |times: u64, most: u64| items.div_ceil(per_unit.div_ceil(times)).min(most);
    // Units shrink to 1/4 of their size to make up to 64 of them, and to 1/32 to make up to 16.
    items.div_ceil(per_unit).max(smaller(4, 64)).max(smaller(32, 16)).max(1)
}
