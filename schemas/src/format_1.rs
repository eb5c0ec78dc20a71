//! Migrating a run of format 1.
//!
//! That format made its fingerprints another way, and cut some steps into other stages. Every result
//! file carries the fingerprint of its stage, so those stages are kept as they are, and a migration
//! replaces nothing but the manifest. That is one rename, so a crash loses nothing.
//!
//! [`migrate`] has the stored sweep planned again, and pairs the new stages with the old ones. It
//! records what it finds as an [`Inheritance`], which is all that later plans go by.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Fingerprint, FormerStage, History, Manifest, Plan, StageSpec, records};

/// The ways in which a run's plan must differ from a new run's, so that it keeps the stages that it
/// was begun with. A new run inherits nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inheritance {
    /// The fingerprint of each inherited stage, by the one that it would have in a new run.
    #[serde(rename = "format_1_names")]
    fingerprints: BTreeMap<Fingerprint, Fingerprint>,
    /// For each step, the bounds within which all its rows are one stage.
    #[serde(rename = "format_1_bounds")]
    bounds: BTreeMap<String, Value>,
    /// Whether lists of entries are read as the first release read them, mistakes and all. A unit is
    /// a range of entries, so any other reading would put its stored rows out of place.
    #[serde(rename = "format_1_reading")]
    pub misreads_entries: bool,
    /// Whether the plan is being made for [`migrate`], so that every stage counts as inherited.
    #[serde(skip)]
    is_migrating: bool,
}

impl Inheritance {
    /// The fingerprint that the run holds a stage under, given the one that a new run would use.
    pub fn fingerprint(&self, stage: Fingerprint) -> Fingerprint {
        self.fingerprints.get(&stage).copied().unwrap_or(stage)
    }

    /// Whether the run has inherited the stage that would have this fingerprint in a new run.
    pub fn has(&self, stage: Fingerprint) -> bool {
        self.is_migrating || self.fingerprints.contains_key(&stage)
    }

    /// The bounds of a step's inherited stage, if it has one. `now` are the step's present bounds.
    pub fn bounds(&mut self, step: &str, now: Value) -> Option<Value> {
        if self.is_migrating {
            self.bounds.insert(step.to_owned(), now);
        }
        self.bounds.get(step).cloned()
    }
}

/// Fills in what a manifest says in other words, if it is of format 1. It was read from `json`.
pub(crate) fn complete(manifest: &mut Manifest, json: &[u8]) -> Result<()> {
    #[derive(Deserialize)]
    struct Tables {
        /// The tables that have left the sweep.
        #[serde(default)]
        retired: BTreeMap<String, Fingerprint>,
    }
    if manifest.format != 1 {
        return Ok(());
    }
    for (table, fingerprint) in serde_json::from_slice::<Tables>(json)?.retired {
        // Its true columns were not recorded, and nothing reads its rows.
        let columns = records::columns();
        let spec = StageSpec { fingerprint, table: Some(table), columns, ..Default::default() };
        manifest.former.push(FormerStage { spec, inputs: Vec::new() });
    }
    manifest.sweep.history.inherited.misreads_entries = true;
    Ok(())
}

/// A run's stored sweep, as this release plans it.
pub struct Replanned {
    pub plan: Plan,
    pub history: History,
    /// The stages whose results a correction has changed since the first release.
    pub revised: BTreeSet<Fingerprint>,
}

/// Brings a manifest up to date in memory. If it is of format 1, `replan` is called to plan its
/// sweep by the history that it is given.
pub fn migrate(
    manifest: &mut Manifest,
    replan: impl FnOnce(&Manifest, &History) -> Result<Replanned>,
) -> Result<()> {
    if manifest.format != 1 {
        return Ok(());
    }
    let inherited =
        Inheritance { misreads_entries: true, is_migrating: true, ..Inheritance::default() };
    let new = replan(manifest, &History { inherited, ..History::default() })?;

    let mut pairs = BTreeMap::new();
    for old_index in 0..manifest.plan.stages.len() {
        let table = &manifest.plan.stages[old_index].table;
        let is_same_table = |spec: &StageSpec| table.is_some() && spec.table == *table;
        if let Some(new_index) = new.plan.stages.iter().position(is_same_table) {
            pair(&new, new_index, &manifest.plan, old_index, &mut pairs);
            manifest.plan.stages[old_index].lineage = new.plan.stages[new_index].lineage;
        }
    }

    let mut history = new.history;
    history.inherited.is_migrating = false;
    for (new_index, old_index) in pairs {
        let new_stage = &new.plan.stages[new_index];
        let old_stage = &mut manifest.plan.stages[old_index];
        old_stage.list = new_stage.list;
        history.inherited.fingerprints.insert(new_stage.fingerprint, old_stage.fingerprint);
    }
    manifest.sweep.history = history;
    Ok(())
}

/// Whether an old stage can stand for a new one, which it can if they do the same job on inputs
/// that pair up in turn. `pairs` gains the old index of each new stage that has a partner.
fn pair(
    new: &Replanned,
    new_index: usize,
    old: &Plan,
    old_index: usize,
    pairs: &mut BTreeMap<usize, usize>,
) -> bool {
    if let Some(&partner) = pairs.get(&new_index) {
        return partner == old_index;
    }
    let new_stage = &new.plan.stages[new_index];
    let old_stage = &old.stages[old_index];
    if new_stage.role != old_stage.role
        || new_stage.columns != old_stage.columns
        || new_stage.inputs.len() != old_stage.inputs.len()
    {
        return false;
    }
    // The inputs of a revised stage are still worth pairing.
    let mut is_same = !new.revised.contains(&new_stage.fingerprint);
    for (&new_input, &old_input) in new_stage.inputs.iter().zip(&old_stage.inputs) {
        is_same &= pair(new, new_input, old, old_input, pairs);
    }
    if is_same {
        pairs.insert(new_index, old_index);
    }
    is_same
}
