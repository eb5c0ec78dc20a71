//! Repairing a run: what is unsound is set aside, so that it is computed again.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use gamesweep_schemas::{StageRecord, layout};

use crate::{
    directory::GRACE,
    listing::StageFiles,
    stage::StageStore,
    survey::{Depth, MISSING, Problem, Survey, is_inconclusive, load},
};

impl Survey {
    /// Sets aside what is damaged or stray, and clears away what crashes left.
    pub fn repair(&mut self) -> Result<()> {
        if let Some(problem) = self.problems.iter().find(|problem| !problem.is_repairable) {
            return Err(anyhow!("{}: {}", self.run.path(&problem.path).display(), problem.what));
        }
        let unusable = self.unusable_directories();
        for Problem { path, what, .. } in self.problems.drain(..) {
            // If a missing file has appeared since, another process made it, and it must stay.
            let moved_to = if what == MISSING { None } else { self.run.set_aside(&path)? };
            match moved_to {
                Some(place) => tracing::warn!("{path}: {what}; moved to {place}"),
                None => tracing::warn!("{path}: {what}"),
            }
        }
        unusable.iter().for_each(|directory| self.run.remove_directory(directory));
        for path in self.leftovers.drain(..) {
            let _ = self.run.remove(&path);
        }
        self.run.remove_stale_temporaries(layout::WORK, GRACE);
        for spec in &self.manifest.plan.stages {
            self.run.remove_stale_temporaries(&layout::stage_directory(spec), GRACE);
        }
        for table in self.manifest.plan.tables() {
            self.run.remove_stale_temporaries(&layout::table_directory(table.name), GRACE);
        }
        while self.reopen_a_varying_stage()? {
            *self = Self::of(&self.run, self.manifest.clone(), self.depth)?;
            self.problems.clear();
        }
        Ok(())
    }

    /// The directories of damaged stages that nothing needs any more. Those stages are not computed
    /// again, so what is left of them is useless.
    fn unusable_directories(&self) -> Vec<String> {
        let mut unusable = Vec::new();
        let needed = self.needed();
        for (index, spec) in self.manifest.plan.stages.iter().enumerate() {
            let name = spec.fingerprint.to_string();
            let has_problem = self.problems.iter().any(|problem| problem.path.contains(&name));
            if has_problem && !needed[index] && !self.is_finished(index) {
                unusable.push(layout::stage_directory(spec));
            }
        }
        unusable
    }

    /// A lost result that was made under a time or memory limit may have other rows when it is
    /// computed again. So its stage is unsealed, and all that was made from it is set aside.
    /// Returns whether there was such a stage.
    fn reopen_a_varying_stage(&self) -> Result<bool> {
        let Some(store) = self.stage_that_lost_a_varying_result()? else { return Ok(false) };
        let mut stale = self.manifest.with_dependents(BTreeSet::from([store.fingerprint()]));
        stale.remove(&store.fingerprint());
        for stage in self.manifest.all_stages() {
            if stale.contains(&stage.spec.fingerprint) {
                self.run.withdraw(&stage.spec, "made from a result that is lost")?;
            }
        }
        let unsealed = StageRecord::unsealed_json(store.fingerprint(), &store.division)?;
        self.run.write(&layout::stage_record(store.fingerprint()), &unsealed)?;
        Ok(true)
    }

    fn stage_that_lost_a_varying_result(&self) -> Result<Option<&StageStore>> {
        let needed = self.needed();
        let wanted = (0..needed.len()).filter(|&stage| needed[stage] && !self.is_finished(stage));
        for store in wanted.filter_map(|stage| self.stages[stage].as_deref()) {
            let Some(seal) = store.seal() else { continue };
            for (unit, receipt) in (0..).zip(seal.all_receipts()?) {
                if receipt?.may_vary() && !store.has_result(unit) {
                    return Ok(Some(store));
                }
            }
        }
        Ok(None)
    }
}

impl StageStore {
    /// Loads any results that are already on disk when the stage is divided, and sets aside those
    /// that are unsound.
    pub fn load_earlier_results(&self) -> Result<()> {
        for path in StageFiles::of(&self.run, &self.spec)?.paths() {
            match load(self, &path, Depth::Bytes) {
                Ok(_) => {}
                Err(error) if is_inconclusive(&error) => {
                    return Err(error.context(self.run.cannot("read", &path)));
                }
                Err(error) => {
                    let place = self.run.set_aside(&path)?.unwrap_or_default();
                    tracing::warn!("{path}: {error:#}; moved to {place}");
                }
            }
        }
        Ok(())
    }
}
