//! Opening a run: planning a sweep against what the run holds, and saying what is kept.

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use gamesweep_coordinator::service::read_join_file;
use gamesweep_schemas::{Manifest, Purpose, Retention, Size, StageSpec, counted, layout};
use gamesweep_store::{Changes, Depth, ExistingRun, RunDirectory, Survey, SweepChanged};
use gamesweep_sweeps::{Past, Sweep};

use crate::{
    false_rules, room,
    sources::{PlannedSweep, SweepSource},
};

/// A sweep and where its results go.
#[derive(clap::Args)]
pub struct Destination {
    /// A sweep file, or the name of a built-in example
    pub sweep: PathBuf,
    /// The run directory [default: runs/NAME]
    #[arg(long, value_name = "RUN")]
    pub out: Option<PathBuf>,
    /// Set aside the results of steps that have changed, and of what depends on them, and compute them again
    #[arg(long)]
    pub recompute: bool,
}

impl Destination {
    pub fn directory(&self, source: &SweepSource) -> Result<RunDirectory> {
        RunDirectory::for_output(self.out.as_deref().unwrap_or(&source.default_out))
    }

    pub fn changes(&self) -> Changes {
        if self.recompute { Changes::Recompute } else { Changes::Refuse }
    }
}

/// How a run is to be opened.
#[derive(Clone, Copy)]
pub struct OpenOptions {
    pub changes: Changes,
    pub depth: Depth,
    /// The memory of each thread that will compute, if it is known.
    pub thread_memory: Option<u64>,
}

impl OpenOptions {
    /// Stores a sweep in a run, and sets aside whatever there is unsound. Nothing can be
    /// changed through the survey's `run` once another process has stored another sweep.
    pub fn open(self, source: &SweepSource, run: &RunDirectory) -> Result<(PlannedSweep, Survey)> {
        let mut first_found: Option<Arc<ExistingRun>> = None;
        // The plan depends on what the run holds. If another process changes the manifest before
        // ours is stored, `store_in` gives `None`, and the sweep is planned again.
        let (planned, found, manifest) = loop {
            let found = Arc::new(source.look_at(run)?);
            let history = found.manifest.as_ref().map(|manifest| manifest.sweep.history.clone());
            let mut history = history.unwrap_or_default();
            // The first release's misreading of lists is kept only for a sweep that comes from a
            // run. One that is given as a file is read correctly.
            history.inherited.misreads_entries &= source.is_stored();
            let planned =
                source.plan(Past::opening(&history, found.clone(), self.thread_memory))?;
            let first_found = first_found.get_or_insert_with(|| found.clone());
            if let Some(now) = &found.manifest {
                // If another process has stored a different sweep since we first looked, that one
                // is newer than ours, and we give way.
                let first = first_found.manifest.as_ref();
                let was_there = first.is_some_and(|first| first.sweep.is_written_as(&now.sweep));
                let is_ours = now.sweep.is_written_as(&planned.stored);
                if !was_there && !is_ours {
                    return Err(SweepChanged::of(run).into());
                }
            }
            self.check_rules(source, &planned.sweep, run, &found)?;
            room::check_tables(&planned.sweep, run)?;
            room::check_units(&planned.sweep)?;
            if let Some(manifest) = planned.store_in(run, &found, self.changes)? {
                break (planned, found, manifest);
            }
        };
        planned.log_skipped_input();
        let run = &run.guarded_by(&manifest);
        let mut survey = Survey::of(run, manifest, self.depth)?;
        survey.repair()?;
        if read_join_file(run).is_some_and(|join| join.complete) && !survey.is_complete() {
            // The old join file would tell workers that the run is complete.
            let _ = run.remove(layout::JOIN);
        }
        let _ = run.remove(layout::STALE_CREDENTIALS);
        if let Some(before) = &found.manifest {
            log_changes(&survey, before);
        }
        Ok((planned, survey))
    }

    /// Fails if a user's rules fail their checks now, or have failed one earlier in this run, and
    /// then sets aside all that was made with them. `--recompute` forgets the earlier failures.
    fn check_rules(
        self,
        source: &SweepSource,
        sweep: &Sweep,
        run: &RunDirectory,
        found: &ExistingRun,
    ) -> Result<()> {
        let earlier = found.manifest.as_ref().filter(|_| self.changes == Changes::Refuse);
        let known = earlier.and_then(|manifest| false_rules::known_to(manifest, sweep));
        let Some(rules) = known.or_else(|| sweep.check_rules().err()) else { return Ok(()) };
        Err(false_rules::refuse(run, sweep, rules, || Ok(source.look_at(run)?.manifest)))
    }
}

/// Logs what was kept of each step that has gained or lost parts.
fn log_changes(survey: &Survey, before: &Manifest) {
    let old = &before.plan;
    let new = &survey.manifest.plan;
    for step in new.steps.iter().filter(|&step| old.steps.contains(step)) {
        let is_part = |spec: &&StageSpec| {
            let lasts = spec.has_rows() || spec.retention != Retention::Temporary;
            spec.step == *step && spec.purpose == Purpose::Compute && lasts
        };
        let gains =
            new.stages.iter().filter(is_part).any(|spec| old.find(spec.fingerprint).is_none());
        let is_left_behind = |spec: &StageSpec| {
            let is_former =
                survey.manifest.former.iter().any(|it| it.spec.fingerprint == spec.fingerprint);
            let is_only_read =
                survey.store(spec.fingerprint).is_some_and(|it| it.spec.purpose == Purpose::Reuse);
            spec.has_rows() && spec.preview.is_none() && (is_former || is_only_read)
        };
        let loses = old.stages.iter().filter(is_part).any(is_left_behind);
        let mut kept = Size::default();
        for spec in new.stages.iter().filter(is_part) {
            let held =
                survey.store(spec.fingerprint).map(|store| store.size_so_far()).unwrap_or_default();
            kept.units += held.units;
            kept.rows += if spec.has_rows() { held.rows } else { 0 };
        }
        if (gains || loses) && kept.units > 0 {
            let rows = if kept.rows > 0 {
                format!("{} in ", counted(kept.rows, "row"))
            } else {
                String::new()
            };
            tracing::info!("`{step}` has changed: kept {rows}{}", counted(kept.units, "unit"));
        }
        // A step whose list has changed may keep no unit, and yet read the answers of its old stages.
        let reads_old_stages =
            new.stages.iter().any(|spec| spec.step == *step && spec.purpose == Purpose::Reuse);
        if loses && (kept.units > 0 || reads_old_stages) {
            tracing::info!(
                "`{step}`: any rows that drop out are not destroyed, and stay in {}",
                survey.run.path(layout::KEPT).display()
            );
        }
    }
}
