//! What a run directory already holds, before a sweep is planned for it.

use anyhow::Result;
use gamesweep_schemas::{
    BadInput, Fingerprint, FormerStage, Manifest, StageProgress, StageSpec, StoredRun,
};

use crate::{
    directory::{RunDirectory, is_os_error},
    survey::{Depth, Inspection},
};

pub struct ExistingRun {
    run: RunDirectory,
    /// The manifest, or `None` if the run is new or its manifest is damaged.
    pub manifest: Option<Manifest>,
    /// The manifest as it is on disk, before any migration.
    pub(crate) stored: Option<Manifest>,
    stages: Vec<FormerStage>,
}

impl ExistingRun {
    pub fn in_run(run: &RunDirectory) -> Result<Self> {
        let manifest = match run.manifest() {
            Ok(manifest) => manifest,
            // The manifest is of a later format or cannot be read just now, so it may be sound.
            Err(error) if error.is::<BadInput>() || is_os_error(&error) => return Err(error),
            Err(_) => None,
        };
        let stages = manifest.as_ref().map_or(Vec::new(), Manifest::all_stages);
        Ok(Self { run: run.clone(), stored: manifest.clone(), manifest, stages })
    }

    /// Applies `migrate` to the manifest in memory. Nothing is written until a sweep is stored.
    pub fn migrated(mut self, migrate: impl FnOnce(&mut Manifest) -> Result<()>) -> Result<Self> {
        if let Some(manifest) = &mut self.manifest {
            migrate(manifest)?;
            self.stages = manifest.all_stages();
        }
        Ok(self)
    }
}

impl StoredRun for ExistingRun {
    fn sweep_text(&self) -> &str {
        self.manifest.as_ref().map_or("", |manifest| &manifest.sweep.text)
    }

    fn stages(&self) -> Vec<&StageSpec> {
        self.stages.iter().map(|stage| &stage.spec).collect()
    }

    fn progress(&self, stage: Fingerprint) -> Result<StageProgress> {
        let Some(known) = self.stages.iter().find(|known| known.spec.fingerprint == stage) else {
            return Ok(StageProgress::default());
        };
        let Some(store) = Inspection::new(&self.run, Depth::Labels).stage(&known.spec)? else {
            return Ok(StageProgress::default());
        };
        let units = store.size_so_far().units;
        let complete = store.is_complete();
        Ok(StageProgress { units, complete, unsolved: store.unsolved() })
    }
}
