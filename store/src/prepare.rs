//! Bringing a run directory in line with a sweep, which may have changed since it was last run.
//!
//! Parts that leave a table go to `kept/`, then the manifest changes, and then parts that return
//! come from there. So after a crash a table may lack rows until the run is opened again, but it
//! never has one too many.

use std::{collections::BTreeSet, fs::File};

use anyhow::{Context, Result, ensure};
use gamesweep_schemas::{
    FormerStage, Manifest, Plan, Retention, StageSpec, StoredSweep, Table, bad_input, layout,
};

use crate::{
    directory::{RunDirectory, has_contents, size_and_hash},
    existing::ExistingRun,
    label::Label,
    listing::StageFiles,
};

/// What to do about steps that the run holds under another definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Changes {
    Refuse,
    /// Set their results aside, so that they are computed again.
    Recompute,
}

/// Writes a file that the sweep names into an open file.
pub type CopyInput<'a> = dyn Fn(&str, &mut File) -> Result<()> + 'a;

/// What a new plan means for the stages that a run has.
#[derive(Default)]
struct PlanChanges {
    /// Parts that leave their table, and stay in the run.
    leaving: Vec<StageSpec>,
    /// Parts of tables that are now defined otherwise.
    replaced: Vec<StageSpec>,
    /// The steps of the replaced parts that have results, each in backquotes.
    changed_steps: BTreeSet<String>,
    /// The stages that the new manifest lists as no longer in the plan.
    former: Vec<FormerStage>,
}

impl RunDirectory {
    /// Stores a sweep that was planned for the run as it was `found`, and returns the manifest.
    /// `None` if another process has changed the run since: then it must be planned again.
    pub fn prepare(
        &self,
        found: &ExistingRun,
        sweep: &StoredSweep,
        plan: &Plan,
        copy: &CopyInput,
        changes: Changes,
    ) -> Result<Option<Manifest>> {
        let mut manifest = Manifest::new(sweep.clone(), plan.clone());
        self.create()?;
        let _lock = self.lock();
        if ExistingRun::in_run(self)?.stored != found.stored {
            return Ok(None);
        }
        let Some(old) = &found.manifest else {
            if self.manifest().is_err()
                && let Some(place) = self.set_aside(layout::MANIFEST)?
            {
                tracing::warn!("{}: damaged; moved to {place}", layout::MANIFEST);
            }
            self.store_inputs(sweep, copy)?;
            let is_first = self.write_new(layout::MANIFEST, &manifest.to_json()?)?;
            return Ok(is_first.then_some(manifest));
        };
        let PlanChanges { leaving, replaced, changed_steps, former } = self.compare(old, plan)?;
        if !changed_steps.is_empty() && changes == Changes::Refuse {
            return Err(bad_input!(
                "{} holds results of {} from another definition, or from other inputs. Choose another \
                 --out, or add --recompute to set those results aside and compute them again",
                self.root().display(),
                Vec::from_iter(changed_steps).join(", ")
            ));
        }
        self.store_inputs(sweep, copy)?;
        manifest.provenance = old.provenance.clone();
        manifest.former = former;
        // `--recompute` forgets the mistakes that have been found in users' rules.
        if changes == Changes::Refuse {
            manifest.false_rules.clone_from(&old.false_rules);
        }
        if manifest.plan.stages != old.plan.stages {
            // The old views would present tables as finished that no longer are.
            self.remove(layout::VIEWS)?;
        }
        for spec in &leaving {
            self.take_out(spec)?;
        }
        for spec in &replaced {
            self.withdraw(spec, "from the old definition")?;
        }
        for table in old.plan.tables().iter().filter(|table| plan.table(table.name).is_none()) {
            let directory = layout::table_directory(table.name);
            if self.names(&directory)?.next().is_some() {
                tracing::info!(
                    "`{}` has left the sweep; its files stay in {directory}",
                    table.name
                );
            }
        }
        self.write(layout::MANIFEST, &manifest.to_json()?)?;
        if manifest.plan != old.plan || !manifest.sweep.is_written_as(&old.sweep) {
            self.revoke_temporaries();
        }
        plan.stages.iter().try_for_each(|spec| self.bring_in(spec))?;
        Ok(Some(manifest))
    }

    /// Updates a fetched copy of a run for the manifest `new`, which the original now has.
    pub fn update_copy(&self, new: &Manifest) -> Result<()> {
        let Some(old) = self.manifest()? else { return Ok(()) };
        let changes = self.compare(&old, &new.plan)?;
        let is_of_another_run = |table: &Table| {
            let name_remains =
                new.all_stages().iter().any(|it| it.spec.table.as_deref() == Some(table.name));
            let is_planned =
                |&part: &usize| new.plan.find(old.plan.stages[part].fingerprint).is_some();
            let is_known = name_remains || table.parts.iter().any(is_planned);
            let is_redefined = changes.changed_steps.contains(&format!("`{}`", table.step));
            !is_known || is_redefined
        };
        if let Some(table) = old.plan.tables().into_iter().find(is_of_another_run) {
            return Err(bad_input!(
                "{} holds another run, with its own `{}`: choose another --out",
                self.root().display(),
                table.name
            ));
        }
        self.remove(layout::VIEWS)?;
        changes.leaving.iter().try_for_each(|spec| self.take_out(spec))?;
        new.plan.stages.iter().try_for_each(|spec| self.bring_in(spec))
    }

    fn compare(&self, old: &Manifest, plan: &Plan) -> Result<PlanChanges> {
        let mut changes = PlanChanges::default();
        let tables = plan.tables();
        for mut stage in old.all_stages() {
            let spec = stage.spec.clone();
            let now = plan.find(spec.fingerprint).map(|place| &plan.stages[place]);
            let name = spec.table.as_deref().unwrap_or_default();
            let successor = tables.iter().find(|table| table.name.eq_ignore_ascii_case(name));
            match (now, successor) {
                // The stage is still in the plan, though perhaps not in the same table.
                (Some(now), _) => {
                    if spec.table.is_some() && now.table != spec.table {
                        changes.leaving.push(spec);
                    }
                    continue;
                }
                // Its table has changed within its lineage, so the stage may be wanted again.
                (None, Some(table)) if table.lineage == spec.lineage => {
                    stage.spec.table = None;
                    changes.leaving.push(spec);
                }
                // Its table has another definition.
                (None, Some(table)) => {
                    if !StageFiles::of(self, &spec)?.is_empty() {
                        changes.changed_steps.insert(format!("`{}`", table.step));
                    }
                    changes.replaced.push(spec);
                    continue;
                }
                // It was in no table, or its whole table has left the sweep.
                (None, None) => {}
            }
            let is_begun = self.path(&layout::stage_record(stage.spec.fingerprint)).exists();
            if is_begun || stage.spec.table.is_some() {
                changes.former.push(stage);
            }
        }
        Ok(changes)
    }

    /// Moves a part from its table to `kept/`.
    fn take_out(&self, spec: &StageSpec) -> Result<()> {
        let Some(table) = spec.table.as_deref().map(layout::table_directory) else { return Ok(()) };
        let work = layout::stage_directory(spec);
        let kept = layout::kept_directory(spec.fingerprint);
        self.move_files(&work, &kept, |_| true)?;
        self.remove_directory(&work);
        let is_labelled_for_it = |name: &str| {
            let file = self.open(&format!("{table}/{name}"));
            file.is_ok_and(|file| Label::read(&file).is_ok_and(|it| it.stage == spec.fingerprint))
        };
        // The name of an inherited stage's file does not tell it from a stray one.
        self.move_files(&table, &kept, |name| {
            layout::is_named_for(spec, name)
                && (spec.retention != Retention::Inherited || is_labelled_for_it(name))
        })?;
        self.remove_if_empty(&table);
        Ok(())
    }

    /// Moves a part from `kept/` to its table, if it is there.
    fn bring_in(&self, spec: &StageSpec) -> Result<()> {
        let Some(table) = spec.table.as_deref().map(layout::table_directory) else { return Ok(()) };
        let kept = layout::kept_directory(spec.fingerprint);
        self.move_files(&kept, &table, |name| name.ends_with(".parquet"))?;
        self.move_files(&kept, &layout::stage_directory(spec), |name| !name.ends_with(".parquet"))?;
        self.remove_if_empty(&kept);
        Ok(())
    }

    /// Sets aside all of a stage's results, and says `why`.
    pub(crate) fn withdraw(&self, spec: &StageSpec, why: &str) -> Result<()> {
        self.take_out(spec)?;
        let directory = layout::stage_directory(&StageSpec { table: None, ..spec.clone() });
        self.remove_if_empty(&directory);
        if let Some(place) = self.set_aside(&directory)? {
            let name = spec.table.as_ref().unwrap_or(&spec.step);
            tracing::info!("results of `{name}` are {why}; moved to {place}");
        }
        self.remove(&layout::stage_record(spec.fingerprint))
    }

    fn store_inputs(&self, sweep: &StoredSweep, copy: &CopyInput) -> Result<()> {
        for (name, &file) in &sweep.files {
            let path = layout::input(file.hash);
            if has_contents(&self.path(&path), file).unwrap_or(false) {
                continue;
            }
            self.make_directory(layout::INPUTS)?;
            let mut temporary = self.temporary(layout::WORK)?;
            copy(name, temporary.as_file_mut())
                .with_context(|| format!("cannot store `{name}` in the run"))?;
            ensure!(
                size_and_hash(temporary.path())? == file,
                "`{name}` changed while it was being read"
            );
            self.replace_with(temporary, &path)?;
        }
        Ok(())
    }
}
