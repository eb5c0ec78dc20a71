//! Refusing *false rules*, and all that a run has made with them. Those are a user's rules that have
//! failed a check, for example because their splitting or their symmetry changes a value.

use anyhow::{Error, Result};
use gamesweep_games::solve::FalseRules;
use gamesweep_schemas::{BadInput, Classified, Manifest};
use gamesweep_store::{Depth, RunDirectory, Survey};
use gamesweep_sweeps::Sweep;

use crate::so_far;

/// The error for false rules, where there are no stored results to set aside.
pub fn bad_rules(rules: FalseRules) -> Error {
    BadInput(rules.message).into()
}

/// The false rules that a unit's error names, or `None` if the error is about something else.
pub fn named_in(error: &Classified) -> Option<FalseRules> {
    Some(FalseRules { name: error.false_rules.clone()?, message: error.message.clone() })
}

/// Any rules of a sweep that its run has found false before. Checks use samples, so they might not
/// find the mistake again.
pub fn known_to(manifest: &Manifest, sweep: &Sweep) -> Option<FalseRules> {
    let mut known = manifest.false_rules.iter();
    let (name, message) = known.find(|(name, _)| !sweep.stages_using(name).is_empty())?;
    Some(FalseRules { name: name.clone(), message: message.clone() })
}

/// Takes all that was made with false rules out of a run, and returns the error to end with.
/// `manifest` reads the run's manifest, in the present format.
pub fn refuse(
    run: &RunDirectory,
    sweep: &Sweep,
    rules: FalseRules,
    manifest: impl FnOnce() -> Result<Option<Manifest>>,
) -> Error {
    let set_aside = || {
        // The handle that we were given may be one that stops working when the manifest changes.
        let run = RunDirectory::for_output(run.root())?;
        let users = sweep.stages_using(&rules.name);
        let Some(manifest) = run.withdraw_rules(&rules.name, &rules.message, &users, manifest)?
        else {
            return Ok(false);
        };
        so_far::write_views(&Survey::of(&run, manifest, Depth::Labels)?)?;
        anyhow::Ok(true)
    };
    let outcome = match set_aside() {
        Ok(false) => return bad_rules(rules),
        Ok(true) => {
            "No row that was made with these rules is left in the run's tables. Mend them, \
             and run the sweep again (for rules in Rust, with --recompute)"
                .to_owned()
        }
        Err(error) => format!(
            "Do not trust the rows that were made with these rules: they could not be set aside \
             ({error:#})"
        ),
    };
    BadInput(format!("{}\n{outcome}", rules.message)).into()
}
