//! What a run directory holds, and what is wrong with it.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use anyhow::{Context, Result, bail};
use gamesweep_schemas::{Fingerprint, Manifest, Purpose, Size, StageSpec, Table, layout};

use crate::{
    directory::{CONFLICTS, RunDirectory, has_contents, if_found, is_not_found, is_os_error},
    label::{self, Label},
    listing::StageFiles,
    seal::{LoadedStageRecord, Seal},
    stage::{Location, Registration, StageStore, StoredResult},
};

pub(crate) const MISSING: &str = "missing";
const STRAY: &str = "stray: it is not from this step of this run";

/// How closely files are looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Only labels are read, which finds files that are missing, stray or cut short.
    Labels,
    /// Every byte is checked against its checksum.
    Bytes,
}

#[derive(Clone, Debug)]
pub struct Problem {
    /// The file's path, relative to the run.
    pub path: String,
    pub what: String,
    /// Whether `resume` repairs it.
    pub is_repairable: bool,
}

/// A snapshot of a run's stages and problems. Taking one changes nothing on disk.
pub struct Survey {
    pub run: RunDirectory,
    pub manifest: Manifest,
    /// The stages in the order of the plan, with `None` for one that is not yet divided.
    pub stages: Vec<Option<Arc<StageStore>>>,
    pub problems: Vec<Problem>,
    /// How many files were found sound.
    pub sound_files: u64,
    /// Small results that a crash left behind after they had been compacted.
    pub(crate) leftovers: Vec<String>,
    pub(crate) depth: Depth,
}

/// Checks stages one at a time, and collects the problems that it finds.
pub(crate) struct Inspection<'a> {
    run: &'a RunDirectory,
    depth: Depth,
    problems: Vec<Problem>,
    sound_files: u64,
    leftovers: Vec<String>,
}

/// Marks a failure to read what a file's results were to be compared with.
#[derive(Debug)]
struct NotCompared;

impl std::fmt::Display for NotCompared {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "cannot compare it with the other results")
    }
}

/// Whether a file may be sound although loading it gave this error.
pub(crate) fn is_inconclusive(error: &anyhow::Error) -> bool {
    is_os_error(error) || error.is::<NotCompared>()
}

/// Registers the results in a file, and returns the first, or `None` if the file has gone.
pub(crate) fn load(store: &StageStore, path: &str, depth: Depth) -> Result<Option<StoredResult>> {
    let read = || {
        let name = path.rsplit('/').next().unwrap_or(path);
        let problem = if name.starts_with("part") { "damaged" } else { "stray" };
        let file = store.run.open(path).context(problem)?;
        let label = Label::read(&file).context(problem)?;
        if depth == Depth::Bytes {
            label::check(&file).context("damaged")?;
        }
        anyhow::Ok(label)
    };
    let label = match read() {
        Err(error) if is_not_found(&error) => return Ok(None),
        label => label?,
    };
    let location = store.identify(path, &label).context("stray")?;
    let registration = store.register(&label.entries, location).context(NotCompared)?;
    if let Registration::Contradiction(unit) = registration {
        bail!("stray: it contradicts the recorded result of unit {unit}");
    }
    Ok(Some(StoredResult { entry: label.entries[0], location }))
}

impl<'a> Inspection<'a> {
    pub fn new(run: &'a RunDirectory, depth: Depth) -> Self {
        Self { run, depth, problems: Vec::new(), sound_files: 0, leftovers: Vec::new() }
    }

    fn report(&mut self, path: impl Into<String>, what: impl Into<String>) {
        self.problems.push(Problem { path: path.into(), what: what.into(), is_repairable: true });
    }

    /// Checks a stage's files, and loads its results. Returns `None` if the stage is not divided, or
    /// if its stage record is damaged.
    pub fn stage(&mut self, spec: &StageSpec) -> Result<Option<StageStore>> {
        let record_path = layout::stage_record(spec.fingerprint);
        let earlier_problems = self.problems.len();
        // The stage record is read before the files are listed. All that a seal lists was written
        // before it, so nothing seems missing from a run that is going on.
        let stage_record = self.stage_record(spec, &record_path)?;
        let is_damaged = self.problems.len() > earlier_problems;
        let listing = StageFiles::of(self.run, spec)?;
        let had_directory = self.run.path(&layout::stage_directory(spec)).is_dir();
        if stage_record.is_none() && !is_damaged {
            if self.run.path(&record_path).exists() {
                // It was divided just now.
                return self.stage(spec);
            }
            if listing.paths().any(|path| self.may_belong_to(&path, spec.fingerprint)) {
                self.report(record_path, MISSING);
            }
        }
        let Some(stage_record) = stage_record else {
            // Its results are loaded when the stage is divided again.
            for path in listing.paths() {
                if !self.may_belong_to(&path, spec.fingerprint) {
                    self.report(path, STRAY);
                }
            }
            return Ok(None);
        };
        let store = StageStore::new(self.run, spec, stage_record);
        let all_there = self.load(&store, &listing)?;
        if !all_there {
            // A listed file has been compacted into one that the listing does not have.
            self.load(&store, &StageFiles::of(self.run, spec)?.without(&listing))?;
        }
        // A result that the seal lists and no file holds is lost, with one exception. A complete run
        // may delete the whole directory of a stage that is in no table, and that is no problem.
        let was_tidied_away = spec.table.is_none() && !had_directory;
        if !was_tidied_away
            && !store.is_complete()
            && let Some(seal) = store.seal()
        {
            let mut lost = BTreeSet::new();
            for (unit, receipt) in (0..).zip(seal.all_receipts()?) {
                let receipt = receipt?;
                if !store.has_result(unit) {
                    let stem = store.blocks().final_stem(unit, &receipt);
                    lost.insert(layout::final_file(spec, &stem));
                }
            }
            // A file that is already reported as damaged is not also reported as missing.
            for problem in &self.problems[earlier_problems..] {
                lost.remove(&problem.path);
            }
            lost.into_iter().for_each(|path| self.report(path, MISSING));
        }
        Ok(Some(store))
    }

    /// Whether a file's label names this stage. A file that has gone or cannot be read gets the
    /// benefit of the doubt.
    fn may_belong_to(&self, path: &str, stage: Fingerprint) -> bool {
        match self.run.open(path).map_err(anyhow::Error::new).and_then(|file| Label::read(&file)) {
            Ok(label) => label.stage == stage,
            Err(error) => is_not_found(&error) || is_os_error(&error),
        }
    }

    /// Loads a stage record. A damaged one is reported, and then counts as absent.
    fn stage_record(&mut self, spec: &StageSpec, path: &str) -> Result<Option<LoadedStageRecord>> {
        match self.run.load_stage_record(spec.fingerprint) {
            Ok(loaded) => {
                self.sound_files += u64::from(loaded.is_some());
                Ok(loaded)
            }
            Err(error) if is_os_error(&error) => Err(error.context(self.run.cannot("read", path))),
            Err(error) => {
                self.report(path, format!("damaged: {error:#}"));
                Ok(None)
            }
        }
    }

    /// Loads the listed files, and says whether all of them were still there.
    fn load(&mut self, store: &StageStore, listing: &StageFiles) -> Result<bool> {
        let mut all_there = true;
        for path in listing.paths() {
            match load(store, &path, self.depth) {
                Ok(Some(StoredResult { entry, location })) => {
                    self.sound_files += 1;
                    if location == Location::Waiting
                        && store.location(entry.unit) == Some(Location::Shared)
                    {
                        self.leftovers.push(path);
                    }
                }
                Ok(None) => all_there = false,
                Err(error) if is_inconclusive(&error) => {
                    return Err(error.context(self.run.cannot("read", &path)));
                }
                Err(error) => self.report(path, format!("{error:#}")),
            }
        }
        Ok(all_there)
    }

    /// Reports the files in `tables/` that belong to no part of any table.
    fn strays(&mut self, manifest: &Manifest) -> Result<()> {
        let stages = manifest.all_stages();
        for table in self.run.list(layout::TABLES)? {
            let directory = layout::table_directory(&table);
            let parts = stages.iter().map(|stage| &stage.spec);
            let parts = Vec::from_iter(parts.filter(|spec| spec.table.as_ref() == Some(&table)));
            if parts.is_empty() {
                self.report(directory, "stray: the sweep has no such table");
                continue;
            }
            for name in self.run.names(&directory)? {
                let name = name?;
                if !parts.iter().any(|spec| layout::is_named_for(spec, &name)) {
                    self.report(format!("{directory}/{name}"), STRAY);
                }
            }
        }
        Ok(())
    }

    /// Reports conflicting results, and stored inputs that are missing or damaged.
    fn conflicts_and_inputs(&mut self, manifest: &Manifest) -> Result<()> {
        for name in self.run.list(CONFLICTS)? {
            let what =
                "a unit gave two different results; delete this file to accept the first".into();
            let path = format!("{CONFLICTS}/{name}");
            self.problems.push(Problem { path, what, is_repairable: false });
        }
        for (name, &file) in manifest.sweep.files.iter().filter(|_| self.depth == Depth::Bytes) {
            let path = layout::input(file.hash);
            match if_found(has_contents(&self.run.path(&path), file))
                .with_context(|| self.run.cannot("read", &path))?
            {
                Some(true) => self.sound_files += 1,
                found => {
                    let state = if found.is_some() { "damaged" } else { "missing" };
                    let what = format!(
                        "{state}: it is the copy of `{name}`, and `run` with the sweep file restores it"
                    );
                    self.problems.push(Problem { path, what, is_repairable: false });
                }
            }
        }
        Ok(())
    }
}

/// Whether a stage is there only for unsolved rows, and is known to have none to deal with.
fn is_idle(spec: &StageSpec, earlier: &[Option<Arc<StageStore>>]) -> bool {
    let left_none = |&input: &usize| {
        let store = earlier[input].as_ref();
        store.is_some_and(|store| store.seal().is_some() && store.unsolved().is_empty())
    };
    !spec.unsolved_from().is_empty() && spec.unsolved_from().iter().all(left_none)
}

impl Survey {
    /// Surveys the run in a directory, as its stored manifest describes it.
    pub fn of_directory(root: &Path, depth: Depth) -> Result<Self> {
        let run = RunDirectory::existing(root)?;
        Self::of(&run, run.required_manifest()?, depth)
    }

    /// Surveys the files of the stages that `manifest` lists.
    pub fn of(run: &RunDirectory, manifest: Manifest, depth: Depth) -> Result<Self> {
        let mut inspection = Inspection::new(run, depth);
        let mut stages = Vec::new();
        for spec in &manifest.plan.stages {
            let mut store = inspection.stage(spec)?;
            if store.is_none() && is_idle(spec, &stages) {
                let sealed_and_empty = LoadedStageRecord {
                    seal: Some(Seal::default()),
                    ..LoadedStageRecord::default()
                };
                store = Some(StageStore::new(run, spec, sealed_and_empty));
            }
            stages.push(store.map(Arc::new));
        }
        inspection.strays(&manifest)?;
        inspection.conflicts_and_inputs(&manifest)?;
        let Inspection { problems, sound_files, leftovers, .. } = inspection;
        // The manifest is sound too.
        let sound_files = sound_files + 1;
        Ok(Self { run: run.clone(), manifest, stages, problems, sound_files, leftovers, depth })
    }

    /// The stage with this fingerprint, if it is divided.
    pub fn store(&self, stage: Fingerprint) -> Option<&Arc<StageStore>> {
        self.stages[self.manifest.plan.find(stage)?].as_ref()
    }

    /// Whether nothing more is to be done for a stage: it is complete, or is only there to be read.
    pub fn is_finished(&self, stage: usize) -> bool {
        self.manifest.plan.stages[stage].purpose == Purpose::Reuse
            || self.stages[stage].as_ref().is_some_and(|store| store.is_complete())
    }

    pub fn is_table_finished(&self, table: &Table) -> bool {
        table.parts.iter().all(|&part| self.is_finished(part))
    }

    pub fn is_complete(&self) -> bool {
        self.manifest.plan.tables().iter().all(|table| self.is_table_finished(table))
    }

    /// Those of a table's parts that are divided.
    pub fn parts<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = &'a Arc<StageStore>> {
        table.parts.iter().filter_map(|&part| self.stages[part].as_ref())
    }

    /// How much of a table is there so far.
    pub fn size_so_far(&self, table: &Table) -> Size {
        Size::total(&Vec::from_iter(self.sources(table).iter().map(|store| store.size_so_far())))
    }

    /// Which stages the tables still need.
    pub fn needed(&self) -> Vec<bool> {
        self.manifest.plan.needed(|stage| self.is_finished(stage))
    }

    /// How many rows of a step are without a value so far, those that wait for a retry included.
    pub fn unsolved(&self, step: &str) -> u64 {
        let specs = &self.manifest.plan.stages;
        let settling =
            specs.iter().find(|spec| spec.step == step && spec.purpose == Purpose::Settle);
        // Each input is the last of a chain of retries. The latest sealed one has the present count,
        // and if none is sealed, the first attempt has.
        let left = |&last: &usize| {
            let mut stage = last;
            while specs[stage].purpose == Purpose::Retry
                && self.stages[stage].as_ref().is_none_or(|store| store.seal().is_none())
                && let Some(&earlier) = specs[stage].inputs.last()
            {
                stage = earlier;
            }
            self.stages[stage].as_ref().map_or(0, |store| store.unsolved().rows)
        };
        settling.map_or(0, |spec| spec.inputs.iter().map(left).sum())
    }
}
