//! A sweep as the coordinator sees it: stages, each cut into units.
//!
//! The top of this crate defines the words used here, such as record, part and sealed.

use std::ops::Range;

use arrow_array::RecordBatch;
use serde::{Deserialize, Serialize};

use crate::{
    bad_input,
    columns::{Column, arrow_schema},
    fingerprint::Fingerprint,
    grouped, records,
};

/// The most units in a stage. A process holds a few bytes for each.
pub const MAX_UNITS: u64 = 1 << 24;

/// A callback that consumes batches one at a time.
pub type EachBatch<'a> = dyn FnMut(RecordBatch) -> anyhow::Result<()> + 'a;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The stages, each after its inputs.
    pub stages: Vec<StageSpec>,
    /// The steps' names, in the order of the sweep file.
    pub steps: Vec<String>,
    pub queries: Vec<Query>,
}

impl Plan {
    pub fn find(&self, stage: Fingerprint) -> Option<usize> {
        self.stages.iter().position(|spec| spec.fingerprint == stage)
    }

    /// For each stage, whether it is needed: it is part of a table, or a needed stage that is not
    /// complete waits for it.
    pub fn needed(&self, is_complete: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut needed = Vec::from_iter(self.stages.iter().map(|spec| spec.table.is_some()));
        for (index, spec) in self.stages.iter().enumerate().rev() {
            if needed[index] && !is_complete(index) {
                spec.awaited().for_each(|earlier| needed[earlier] = true);
            }
        }
        needed
    }

    /// The tables, in the order of the steps.
    pub fn tables(&self) -> Vec<Table<'_>> {
        let mut tables = Vec::<Table>::new();
        for (index, spec) in self.stages.iter().enumerate() {
            let Some(name) = &spec.table else { continue };
            match tables.iter_mut().find(|table| table.name == name) {
                Some(table) => table.parts.push(index),
                None => tables.push(Table {
                    name,
                    step: &spec.step,
                    columns: &spec.columns,
                    lineage: spec.lineage,
                    parts: vec![index],
                }),
            }
        }
        // Within a step the names decide, so `NAME` comes before `NAME_top`.
        let order = |table: &Table| self.steps.iter().position(|step| step == table.step);
        tables.sort_by_key(|table| (order(table), table.name));
        tables
    }

    /// Whether the [`Preview`] of some table is made from this stage's records.
    pub fn is_previewed(&self, stage: Fingerprint) -> bool {
        self.stages.iter().any(|spec| match &spec.preview {
            Some(Preview::Counts(stages) | Preview::TopOfRecords(stages, _)) => {
                stages.contains(&stage)
            }
            _ => false,
        })
    }

    /// The table of this name. Case is ignored, as SQL and some filesystems ignore it.
    pub fn table(&self, name: &str) -> Option<Table<'_>> {
        self.tables().into_iter().find(|table| table.name.eq_ignore_ascii_case(name))
    }
}

/// A table is the rows of one or more stages.
#[derive(Clone, Debug)]
pub struct Table<'a> {
    pub name: &'a str,
    pub step: &'a str,
    pub columns: &'a [Column],
    pub lineage: Option<Fingerprint>,
    /// The indices of its stages in the plan.
    pub parts: Vec<usize>,
}

/// A stage as the coordinator and the store know it. The fields that have defaults may be missing
/// from a stored manifest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StageSpec {
    /// A hash of its definition, its inputs and the revisions of all that it uses.
    pub fingerprint: Fingerprint,
    pub step: String,
    /// What the stage does for its step, as messages name it.
    pub role: String,
    /// The indices in the plan of the stages that it reads.
    pub inputs: Vec<usize>,
    /// Stages that it waits for without reading them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<usize>,
    /// The table that it is a part of.
    pub table: Option<String>,
    /// The columns of its rows. A stage with no columns gives [`records`] instead.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<Column>,
    /// A hash of its table's definition, without the revisions and the bounds that may grow. A table
    /// may change only within its lineage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lineage: Option<Fingerprint>,
    /// Identifies the list whose entries it solves. It stays the same when the entries change, so
    /// that a later plan can find this stage's answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub list: Option<Fingerprint>,
    /// The place of its files among those of its table, whose names sort by this number first. It
    /// has nothing to do with a [`Ranking`].
    #[serde(default)]
    pub rank: u16,
    #[serde(default, rename = "keeping")]
    pub retention: Retention,
    #[serde(default, rename = "duty")]
    pub purpose: Purpose,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preview: Option<Preview>,
}

/// How long a stage's records stay in the run. Rows always stay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Retention {
    /// Like `Temporary`, for a stage of the run's [`Inheritance`](crate::Inheritance). The
    /// names of its files leave out its fingerprint, and its units take no notes of their forms.
    ///
    /// This is the default because a manifest of format 1 gives its stages no retention.
    #[default]
    #[serde(rename = "format1")]
    Inherited,
    /// Its records may be cleared away when the run is complete.
    #[serde(rename = "passing")]
    Temporary,
    /// Its records stay, since the run may grow from them.
    Lasting,
}

/// Why a stage is in the plan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// It does new work.
    #[default]
    Compute,
    /// It is from an earlier plan: it is read as far as it got, and never run.
    #[serde(rename = "lend")]
    Reuse,
    /// It tries again the rows that its last input left unsolved.
    Retry,
    /// It lists the rows that its inputs left unsolved, or fails if the step allows none.
    Settle,
}

/// Where to find the rows that a part of a table has so far, while that part is unfinished.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Preview {
    /// The stage's only input has the same rows, apart from the column `unsolved`.
    Input,
    /// They are those of its last finished draft. The drafts are the stages in its `after`, which
    /// each make the same table from less work, such as from an earlier round of a search.
    Drafts,
    /// They are the counts in the records of these stages.
    Counts(Vec<Fingerprint>),
    /// They are the greatest rows in the records of these stages.
    TopOfRecords(Vec<Fingerprint>, Ranking),
    /// They are the greatest rows of this table.
    TopOfTable(String, Ranking),
}

/// What `top` asks for: the `n` greatest rows by the column `by`, in each group of the columns `per`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ranking {
    pub by: String,
    pub per: Vec<String>,
    pub n: usize,
}

impl StageSpec {
    /// Whether its results are rows. Otherwise they are records.
    pub fn has_rows(&self) -> bool {
        !self.columns.is_empty()
    }

    pub fn schema(&self) -> arrow_schema::SchemaRef {
        if self.has_rows() {
            arrow_schema(&self.columns)
        } else {
            arrow_schema(&records::columns())
        }
    }

    /// The stages that must be complete before it starts.
    pub fn awaited(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().chain(&self.after).copied()
    }

    /// The inputs whose unsolved rows it deals with. If there are some and they leave no row
    /// unsolved, the stage has nothing to do, and gets no stage record.
    pub fn unsolved_from(&self) -> &[usize] {
        match self.purpose {
            Purpose::Retry => &self.inputs[self.inputs.len().saturating_sub(1)..],
            Purpose::Settle => &self.inputs,
            Purpose::Compute | Purpose::Reuse => &[],
        }
    }

    /// Refuses more units than a coordinator keeps track of.
    pub fn check_units(&self, units: u64) -> anyhow::Result<()> {
        if units <= MAX_UNITS {
            return Ok(());
        }
        let units = grouped(units);
        let limit = grouped(MAX_UNITS);
        Err(bad_input!("step `{}` needs {units} units, and the limit is {limit}", self.step))
    }

    /// Names one of its units for a message, as in `step day4 (draw), unit 7`.
    pub fn describe(&self, unit: u64) -> String {
        format!("step `{}` ({}), unit {unit}", self.step, self.role)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Query {
    pub name: String,
    /// A query with parameters becomes a table macro, and one without them a view.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<String>,
    pub sql: String,
}

/// How much a stage holds, or is expected to hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub units: u64,
    pub rows: u64,
    pub bytes: u64,
    /// The rows that it left without a value, which are not among `rows`.
    #[serde(default)]
    pub unsolved: u64,
}

impl Size {
    /// The size of several stages together. The sums saturate, since a guessed size may be huge.
    pub fn total<'a>(sizes: impl IntoIterator<Item = &'a Self>) -> Self {
        sizes.into_iter().fold(Self::default(), |total, size| Self {
            units: total.units.saturating_add(size.units),
            rows: total.rows.saturating_add(size.rows),
            bytes: total.bytes.saturating_add(size.bytes),
            unsolved: total.unsolved.saturating_add(size.unsolved),
        })
    }
}

/// How a stage is cut into units, and the sizes that this was worked out from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Division {
    pub units: u64,
    pub inputs: Vec<Size>,
}

/// All that a worker needs to know, beside the sweep, to run a unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    pub stage: Fingerprint,
    pub unit: u64,
    pub division: Division,
}

/// What an idle thread is to do.
pub enum Work<U> {
    Unit(U),
    /// It is to help with a hard row of some other thread's unit.
    Help,
}

/// A row that a thread has been on for a while.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlowRow {
    pub step: String,
    /// Its position or expression.
    pub name: String,
    pub seconds: u64,
    pub subpositions: u64,
    /// This is present if the row is a search for the winner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<SearchProgress>,
}

/// How far a search for the winner has come, on all the threads that share it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SearchProgress {
    pub nodes: u64,
    pub nodes_per_second: u64,
    /// What is being asked now, as in `Left starts`. It is empty between questions.
    pub question: String,
    pub first_moves: Vec<FirstMove>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FirstMove {
    /// The position or sum that the move leaves.
    pub leaves: String,
    /// Whether the move wins, or `None` while that is not known.
    pub wins: Option<bool>,
}

/// What to read of a stage's results. It arrives in the order of units, and then of rows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Selection {
    /// The records of some units whose keys are in a range.
    Keys { units: Range<u64>, keys: records::Keys },
    /// Records by their index among all those of the stage.
    Rows(Range<u64>),
    /// Some columns, by index, of some units of a table.
    Table { units: Range<u64>, columns: Vec<usize> },
    /// The notes of some units, skipping those that have no result. Each unit gives one record,
    /// whose bytes are the body of its notes and whose number is the unit's.
    Notes { units: Range<u64>, only_with_unsolved: bool },
}

/// Cuts `0..total` into `parts` nearly equal ranges, and returns the one at `index`.
pub fn share(total: u64, index: u64, parts: u64) -> Range<u64> {
    let cut = |index: u64| (u128::from(total) * u128::from(index) / u128::from(parts)) as u64;
    cut(index)..cut(index + 1)
}
