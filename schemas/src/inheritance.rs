//! What a manifest records of a run that was begun in format 1. The `migration` module of the sweeps
//! crate works it out.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Fingerprint, FormerStage, Manifest, StageSpec, records};

/// The ways in which a run's plan must differ from a new run's, so that it keeps the stages that it
/// was begun with. A new run inherits nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inheritance {
    /// The fingerprint of each inherited stage, by the one that it would have in a new run.
    #[serde(rename = "format_1_names")]
    pub fingerprints: BTreeMap<Fingerprint, Fingerprint>,
    /// For each step, the bounds within which all its rows are one stage.
    #[serde(rename = "format_1_bounds")]
    pub bounds: BTreeMap<String, Value>,
    /// Whether lists of entries are read as the first release read them, mistakes and all. A unit is
    /// a range of entries, so any other reading would put its stored rows out of place.
    #[serde(rename = "format_1_reading")]
    pub misreads_entries: bool,
    /// Whether the plan is being made for the migration, so that every stage counts as inherited.
    #[serde(skip)]
    pub is_migrating: bool,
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

/// Fills in the fields that a manifest of format 1 stores differently, or only implies. `json` is
/// the text that it was read from. A manifest of a later format is left alone.
pub(crate) fn fill_in_format_1(manifest: &mut Manifest, json: &[u8]) -> Result<()> {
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
