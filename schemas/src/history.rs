//! What a run's past adds to its plan.
//!
//! The rows of a sweep do not depend on it, but the stages that make them do: a list that has grown
//! takes its old rows from old stages. Whoever opens the run decides, and stores the decisions
//! here, so that every worker and every later opening plans alike.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{fingerprint::Fingerprint, inheritance::Inheritance, notes::Unsolved, plan::StageSpec};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// The steps that have had a table of each lineage. Identical steps share a lineage, so a step's
    /// index here goes into the fingerprints of its stages.
    #[serde(rename = "twins")]
    pub steps_by_lineage: BTreeMap<Fingerprint, Vec<String>>,
    /// The stages whose unsolved rows a further stage tries again.
    pub retried: BTreeSet<Fingerprint>,
    /// For each list with its present entries, the earlier stages that have answers for some of them.
    #[serde(rename = "lenders")]
    pub answer_stages: BTreeMap<Fingerprint, Vec<StageSpec>>,
    /// The parts that the run began under another fingerprint, before their step gained or lost
    /// its `time_limit`.
    pub converted: BTreeSet<Fingerprint>,
    /// The stages whose notes have held the forms of their values from the first unit on, so that a
    /// later step can read them.
    pub noted: BTreeSet<Fingerprint>,
    /// The steps whose tables have gained columns, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub earlier_columns: BTreeMap<String, EarlierColumns>,
    /// The sequences of ever wider bounds that some work has had in this run, by its lineage.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub growth: BTreeMap<Fingerprint, Vec<serde_json::Value>>,
    /// What is left of a run that was begun in an earlier format.
    #[serde(flatten)]
    pub inherited: Inheritance,
}

/// The columns that a table had before some were added. If its step stores only counts, just
/// the columns of `with` are listed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EarlierColumns {
    /// The columns that it was begun with, which its lineage covers.
    pub first: Vec<String>,
    /// The columns of the stages that solve its rows. Any others are added to a copy.
    pub solved: Vec<String>,
}

/// What a run directory holds of one stage.
#[derive(Clone, Copy, Debug, Default)]
pub struct StageProgress {
    /// How many units have a result.
    pub units: u64,
    pub complete: bool,
    pub unsolved: Unsolved,
}

/// What a run directory holds, as the planner sees it when it decides on a [`History`].
pub trait StoredRun {
    /// The text of the sweep that it was last given.
    fn sweep_text(&self) -> &str;

    /// The stages of its plan, and those that earlier plans have left.
    fn stages(&self) -> Vec<&StageSpec>;

    fn progress(&self, stage: Fingerprint) -> anyhow::Result<StageProgress>;
}
