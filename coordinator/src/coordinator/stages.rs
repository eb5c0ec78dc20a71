//! The life of a stage: divided, opened, sealed, and in the end tidied away.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use anyhow::Result;
use gamesweep_schemas::{Division, Retention, Size, StageSpec, layout};

use gamesweep_store::{StageStore, views_sql};

use super::Coordinator;

/// A complete run keeps all its temporary records if together they take no more bytes than this.
const KEPT_RECORDS: u64 = 64 << 20;
/// If they take more, it keeps only those of the stages that have no more bytes than this.
const KEPT_RECORDS_OF_A_STAGE: u64 = KEPT_RECORDS / 16;

/// Whether a stage gives records that a complete run can do without.
fn is_temporary(spec: &StageSpec) -> bool {
    !spec.has_rows() && spec.retention != Retention::Lasting
}

impl Coordinator {
    fn is_finished(&self, stage: usize) -> bool {
        self.store(stage).is_some_and(|store| store.is_complete())
    }

    pub fn write_views(&self) -> Result<()> {
        let _only_writer = self.views.lock();
        let finished = |stage| self.is_finished(stage);
        self.run
            .write(layout::VIEWS, views_sql(&self.run, &self.manifest.plan, finished).as_bytes())
    }

    pub(super) fn open_ready_stages(&self) -> Result<()> {
        loop {
            let Some(stage) = self.shared.lock().scheduler.take_ready() else { return Ok(()) };
            let store = match self.store(stage) {
                Some(store) => {
                    store.make_directories()?;
                    store
                }
                None => self.divide(stage)?,
            };
            self.shared.lock().scheduler.open(stage, store.done());
            self.notify_waiters();
            self.seal_if_done(stage, store)?;
        }
    }

    fn divide(&self, stage: usize) -> Result<&Arc<StageStore>> {
        let spec = &self.manifest.plan.stages[stage];
        let size = |&input: &usize| match self.store(input) {
            // A stage of an earlier plan may lack some of its units.
            Some(store) => Size { units: store.division.units, ..store.size_so_far() },
            None => Size::default(),
        };
        let inputs = Vec::from_iter(spec.inputs.iter().map(size));
        let units = self.divide.units(stage, &inputs)?;
        spec.check_units(units)?;
        let store = StageStore::divided(&self.run, spec, Division { units, inputs })?;
        store.make_directories()?;
        // A shard finds the others' results one by one, as it needs them.
        if self.claims.is_none() {
            store.load_earlier_results()?;
        }
        Ok(self.stages[stage].get_or_init(|| Arc::new(store)))
    }

    /// Seals a stage if it is done, and says whether it was.
    fn seal_if_done(&self, stage: usize, store: &StageStore) -> Result<bool> {
        if !store.compact_and_seal()? {
            return Ok(false);
        }
        if let Some(table) = store.spec.table.as_deref().and_then(|it| self.manifest.plan.table(it))
            && table.parts.iter().all(|&part| self.is_finished(part))
        {
            self.write_views()?;
        }
        for input in store.spec.inputs.iter().filter_map(|&input| self.store(input)) {
            input.close_packs();
        }
        self.shared.lock().scheduler.seal(stage);
        self.notify_waiters();
        Ok(true)
    }

    /// Seals a stage if it is done, and then opens the stages that were waiting for it.
    pub(super) fn advance(&self, stage: usize, store: &StageStore) -> Result<()> {
        if self.seal_if_done(stage, store)? { self.open_ready_stages() } else { Ok(()) }
    }

    /// Clears away what a complete run no longer needs, unless another process is still on it.
    /// Small records stay, since they let new steps and `verify --recompute` start at once.
    pub fn tidy(&self) {
        if !self.is_alone() {
            return;
        }
        self.run.remove_directory(layout::SO_FAR);
        let stores = Vec::from_iter(self.stages.iter().filter_map(OnceLock::get));
        let temporary_bytes = |store: &StageStore| {
            if is_temporary(&store.spec) { store.size_so_far().bytes } else { 0 }
        };
        let is_large =
            stores.iter().map(|store| temporary_bytes(store)).sum::<u64>() > KEPT_RECORDS;
        for store in stores {
            let directory = layout::stage_directory(&store.spec);
            self.run.remove_stale_temporaries(&directory, Duration::ZERO);
            if is_large && temporary_bytes(store) > KEPT_RECORDS_OF_A_STAGE {
                self.run.remove_directory(&directory);
            }
        }
    }
}
