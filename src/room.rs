//! Sweeps that are refused for their size, before any work is done.

use anyhow::Result;
use bytesize::ByteSize;
use gamesweep_schemas::{bad_input, layout};
use gamesweep_store::RunDirectory;
use gamesweep_sweeps::{Estimate, Precision, Sweep};

use crate::preview;

/// A table of up to this many bytes is never refused. If the disk fills, the run stops and can be
/// resumed.
const NEVER_REFUSED: u64 = 1 << 30;

/// Whether the size of each of a stage's inputs is known or estimated, and not merely bounded.
pub fn is_foreseeable(sweep: &Sweep, stage: usize) -> bool {
    let is_known = |&input: &usize| {
        let (rows, _) = sweep.forecast(input);
        rows.precision != Precision::AtMost
    };
    sweep.plan.stages[stage].inputs.iter().all(is_known)
}

/// Refuses a step that is known to need more units than a coordinator keeps track of.
pub fn check_units(sweep: &Sweep) -> Result<()> {
    for (stage, spec) in sweep.plan.stages.iter().enumerate() {
        if is_foreseeable(sweep, stage) {
            let (_, units) = sweep.forecast(stage);
            spec.check_units(units)?;
        }
    }
    Ok(())
}

/// Refuses a sweep if one of its tables, or the forms that a step draws, is known not to fit on the
/// disk. Only the stages that the run has not begun are counted.
pub fn check_tables(sweep: &Sweep, run: &RunDirectory) -> Result<()> {
    let is_new = |&&part: &&usize| {
        !run.path(&layout::stage_record(sweep.plan.stages[part].fingerprint)).exists()
    };
    for step in &sweep.plan.steps {
        let stages = Vec::from_iter(stages_of(sweep, step));
        let kept = stages.iter().filter(is_new).map(|&stage| sweep.kept_bytes(stage)).sum();
        if let Some(free) = lacks_room(run, kept) {
            return Err(bad_input!(
                "step `{step}` keeps about {} of drawn forms, whatever its columns, and the disk of {} \
                 has {free} free. Draw fewer `values`",
                ByteSize(kept),
                run.root().display(),
            ));
        }
    }
    for table in sweep.plan.tables() {
        let rows = table.parts.iter().filter(is_new).map(|&part| sweep.forecast(part).0);
        check_rows(sweep, run, table.parts[0], Estimate::total(rows))?;
    }
    Ok(())
}

/// Refuses this many rows of a stage, if they are known not to fit.
pub fn check_rows(
    sweep: &Sweep,
    run: &RunDirectory,
    stage: usize,
    estimate: Estimate,
) -> Result<()> {
    let bytes = sweep.table_bytes(stage, estimate.rows);
    match lacks_room(run, bytes) {
        Some(free) if estimate.precision != Precision::AtMost => Err(bad_input!(
            "step `{}` has {} rows, about {}, and the disk of {} has {} free. Keep fewer rows with \
                 `where`, count them with `count_by`, or choose fewer `columns`",
            sweep.plan.stages[stage].step,
            preview::estimated(estimate),
            ByteSize(bytes),
            run.root().display(),
            free,
        )),
        _ => Ok(()),
    }
}

/// The places in the plan of a step's stages.
pub fn stages_of(sweep: &Sweep, step: &str) -> impl Iterator<Item = usize> {
    (0..sweep.plan.stages.len()).filter(move |&stage| sweep.plan.stages[stage].step == step)
}

/// The free space of a run's disk, if this many bytes do not fit in it.
fn lacks_room(run: &RunDirectory, bytes: u64) -> Option<ByteSize> {
    run.free_space().filter(|&free| bytes > free.max(NEVER_REFUSED)).map(ByteSize)
}
