//! What makes a step's rows.

use std::sync::Arc;

use anyhow::Result;
use gamesweep_games::Fault;
use gamesweep_schemas::{Fingerprint, Purpose, Size};
use serde::Serialize;
use serde_json::{Value, json};

use super::{consumer::Consumer, solver::Needs};
use crate::{
    execution::{Estimate, Mark, Trimmer, Unit, ValueRecord, ValueSorter, name_of},
    graph::StageId,
    table::{CellRequest, Own, Row},
};

/// The [ranks](Part::rank) that put the files of retried rows, and then of unsolved rows, last.
const RANK_OF_RETRIED: u16 = 990;
pub(super) const RANK_OF_UNSOLVED: u16 = 999;

/// Makes the rows of one part, and hands them to a [`Consumer`].
pub(crate) trait Producer: Send + Sync {
    fn units(&self, inputs: &[Size], needs: &Needs) -> u64;
    fn rows(&self, inputs: &[Size]) -> Estimate;
    fn produce(&self, unit: &mut Unit, needs: &Needs, rows: &mut Consumer) -> Result<()>;

    /// A message for the log when the stage starts, if there is one.
    fn remark(&self, _inputs: &[Size]) -> Option<String> {
        None
    }
}

/// Some of a step's rows. A step grows by gaining parts, while the others stay as they are.
#[derive(Clone)]
pub(crate) struct Part {
    pub producer: Arc<dyn Producer>,
    /// Says which rows the part has, where the step's definition and the part's inputs do not.
    pub bounds: Value,
    pub inputs: Vec<StageId>,
    /// The inputs that its stage had in release 0.1, which are still hashed. See [`FormerRounds`].
    ///
    /// [`FormerRounds`]: crate::graph::FormerRounds
    pub former_inputs: Vec<Fingerprint>,
    /// The indices of earlier parts of its source that it reads. Their stages come after `inputs`.
    pub follows: Vec<usize>,
    /// The files of a table sort by this number. A kind gives one from 0 to 900, which must depend
    /// only on the bounds.
    pub rank: u16,
    pub purpose: Purpose,
}

impl Part {
    pub fn new(producer: impl Producer + 'static) -> Self {
        Self {
            producer: Arc::new(producer),
            bounds: Value::Null,
            inputs: Vec::new(),
            former_inputs: Vec::new(),
            follows: Vec::new(),
            rank: 0,
            purpose: Purpose::Compute,
        }
    }

    pub fn reading(self, inputs: Vec<StageId>) -> Self {
        Self { inputs, ..self }
    }

    /// Makes it a part that tries again the rows that `earlier` left unsolved. That stage becomes its
    /// last input.
    pub fn retrying(self, mut inputs: Vec<StageId>, earlier: StageId) -> Self {
        inputs.push(earlier);
        Self { inputs, purpose: Purpose::Retry, rank: RANK_OF_RETRIED, ..self }
    }

    /// Sets the bounds that say which rows it has, and the rank of its files.
    pub fn within(self, bounds: impl Serialize, rank: u16) -> Self {
        Self { bounds: json!(bounds), rank, ..self }
    }
}

/// Gives a row for each value, and puts the value's mark in `column`, if there is one.
pub(crate) fn push_values<M: Mark>(
    values: &mut ValueSorter<M>,
    column: Option<Own<i64>>,
    unit: &mut Unit,
    rows: &mut Consumer,
) -> Result<()> {
    let mut trimmer = Trimmer::new(unit.memory);
    for ValueRecord { id, form, mark } in values.sorted() {
        trimmer.before_row(unit.arena);
        let pushed = unit.arena.with_room(|arena| {
            let game = Some(arena.read_form(form)?);
            let own = |request: &mut CellRequest| {
                if let Some(column) = column {
                    request.give(column, || mark);
                }
            };
            rows.push(arena, Row { own: &own, game })
        });
        pushed.map_err(|fault: Fault| fault.at(|| name_of(id)))?;
    }
    Ok(())
}
