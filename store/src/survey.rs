//! What a run directory holds, and what is wrong with it.

use std::{collections::BTreeSet, sync::Arc};

use anyhow::{Context, Result, bail};
use gamesweep_schemas::{Duty, Fingerprint, Manifest, Size, StageSpec, Table, layout};

use crate::{
    directory::{CONFLICTS, RunDirectory, has_contents, has_gone, if_found, is_unreadable},
    label::{self, Label},
    listing::Listing,
    seal::{Recorded, Seal},
    stage::{Home, Noted, StageStore, Stored},
};

pub(crate) const MISSING: &str = "missing";
const STRAY: &str = "stray: it is not from this step of this run";

/// How closely files are looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Only their labels, which shows a file that is missing, stray or cut short.
    Labels,
    /// Every byte.
    Bytes,
}

#[derive(Clone, Debug)]
pub struct Problem {
    /// Relative to the run.
    pub path: String,
    pub what: String,
    /// Whether `resume` mends it.
    pub mendable: bool,
}

/// A look at a run, which changes nothing.
pub struct Survey {
    pub run: RunDirectory,
    pub manifest: Manifest,
    /// By place in the plan; `None` for a stage that is not yet divided.
    pub stages: Vec<Option<Arc<StageStore>>>,
    pub problems: Vec<Problem>,
    /// How many files were found sound.
    pub sound_files: u64,
    /// Small results that a crash left behind after they had been gathered.
    pub(crate) leftovers: Vec<String>,
    pub(crate) depth: Depth,
}

/// A look at single stages, and what it has found on the way.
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

/// Whether a file that could not be taken in may well be sound.
pub(crate) fn is_not_its_fault(error: &anyhow::Error) -> bool {
    is_unreadable(error) || error.is::<NotCompared>()
}

/// Notes the results in a file, and returns the first. `None` if the file has gone.
pub(crate) fn take_in(store: &StageStore, path: &str, depth: Depth) -> Result<Option<Stored>> {
    let read = || {
        let name = path.rsplit('/').next().unwrap_or(path);
        let flaw = if name.starts_with("part") { "damaged" } else { "stray" };
        let file = store.run.open(path).context(flaw)?;
        let label = Label::read(&file).context(flaw)?;
        if depth == Depth::Bytes {
            label::check(&file).context("damaged")?;
        }
        anyhow::Ok(label)
    };
    let label = match read() {
        Err(error) if has_gone(&error) => return Ok(None),
        label => label?,
    };
    let home = store.identify(path, &label).context("stray")?;
    if let Noted::Contradiction(unit) = store.note(&label.entries, home).context(NotCompared)? {
        bail!("stray: it contradicts the recorded result of unit {unit}");
    }
    Ok(Some(Stored { entry: label.entries[0], home }))
}

impl<'a> Inspection<'a> {
    pub fn new(run: &'a RunDirectory, depth: Depth) -> Self {
        Self { run, depth, problems: Vec::new(), sound_files: 0, leftovers: Vec::new() }
    }

    fn report(&mut self, path: impl Into<String>, what: impl Into<String>) {
        self.problems.push(Problem { path: path.into(), what: what.into(), mendable: true });
    }

    pub fn stage(&mut self, spec: &StageSpec) -> Result<Option<StageStore>> {
        let record_path = layout::stage_record(spec.fingerprint);
        // The record first: whatever a seal lists was there before it, so a live run looks sound.
        let known = self.problems.len();
        let record = self.record(spec, &record_path)?;
        let listing = Listing::of(self.run, spec)?;
        let had_directory = self.run.path(&layout::stage_directory(spec)).is_dir();
        if record.is_none() && self.problems.len() == known {
            if self.run.path(&record_path).exists() {
                // It was divided just now.
                return self.stage(spec);
            }
            if listing.paths().any(|path| self.is_labelled(&path, spec.fingerprint)) {
                self.report(record_path, MISSING);
            }
        }
        let Some(record) = record else {
            // Its results are taken in when the stage is divided again.
            for path in listing.paths() {
                if !self.is_labelled(&path, spec.fingerprint) {
                    self.report(path, STRAY);
                }
            }
            return Ok(None);
        };
        let store = StageStore::new(self.run, spec, record);
        if !self.take_in(&store, &listing)? {
            // A file was gathered since the listing, into one that is new.
            self.take_in(&store, &Listing::of(self.run, spec)?.without(&listing))?;
        }
        // Results that are gone altogether were cleared away, and are made again if needed.
        let is_expected = (spec.table.is_some() || had_directory) && !store.is_complete();
        if let Some(seal) = store.seal().filter(|_| is_expected) {
            let mut lost = BTreeSet::new();
            for (unit, receipt) in (0..).zip(seal.all_receipts()?) {
                let receipt = receipt?;
                if !store.has_result(unit) {
                    lost.insert(layout::final_file(
                        spec,
                        &store.blocks().final_stem(unit, &receipt),
                    ));
                }
            }
            self.problems[known..].iter().for_each(|problem| _ = lost.remove(&problem.path));
            lost.into_iter().for_each(|path| self.report(path, MISSING));
        }
        Ok(Some(store))
    }

    /// Whether a file may hold results of this stage.
    fn is_labelled(&self, path: &str, stage: Fingerprint) -> bool {
        match self.run.open(path).map_err(anyhow::Error::new).and_then(|file| Label::read(&file)) {
            Ok(label) => label.stage == stage,
            Err(error) => has_gone(&error) || is_unreadable(&error),
        }
    }

    fn record(&mut self, spec: &StageSpec, path: &str) -> Result<Option<Recorded>> {
        match self.run.recorded(spec.fingerprint) {
            Ok(record) => {
                self.sound_files += u64::from(record.is_some());
                Ok(record)
            }
            Err(error) if is_unreadable(&error) => {
                Err(error.context(self.run.cannot("read", path)))
            }
            Err(error) => {
                self.report(path, format!("damaged: {error:#}"));
                Ok(None)
            }
        }
    }

    /// Says whether all the files were still there.
    fn take_in(&mut self, store: &StageStore, listing: &Listing) -> Result<bool> {
        let mut all_there = true;
        for path in listing.paths() {
            match take_in(store, &path, self.depth) {
                Ok(Some(Stored { entry, home })) => {
                    self.sound_files += 1;
                    if home == Home::Waiting && store.home(entry.unit) == Some(Home::Shared) {
                        self.leftovers.push(path);
                    }
                }
                Ok(None) => all_there = false,
                Err(error) if is_not_its_fault(&error) => {
                    return Err(error.context(self.run.cannot("read", &path)));
                }
                Err(error) => self.report(path, format!("{error:#}")),
            }
        }
        Ok(all_there)
    }

    /// The files in `tables/` that belong to no part of any table.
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

    /// The conflicts, and the stored inputs.
    fn surroundings(&mut self, manifest: &Manifest) -> Result<()> {
        for name in self.run.list(CONFLICTS)? {
            let what =
                "a unit gave two different results; delete this file to accept the first".into();
            let path = format!("{CONFLICTS}/{name}");
            self.problems.push(Problem { path, what, mendable: false });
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
                    self.problems.push(Problem { path, what, mendable: false });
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
    match spec.duty {
        Duty::Retry => spec.inputs.last().is_some_and(left_none),
        Duty::Settle => spec.inputs.iter().all(left_none),
        Duty::Compute | Duty::Lend => false,
    }
}

impl Survey {
    pub fn of(run: &RunDirectory, manifest: Manifest, depth: Depth) -> Result<Self> {
        let (mut inspection, mut stages) = (Inspection::new(run, depth), Vec::new());
        for spec in &manifest.plan.stages {
            let mut store = inspection.stage(spec)?;
            if store.is_none() && is_idle(spec, &stages) {
                let record = Recorded { seal: Some(Seal::default()), ..Recorded::default() };
                store = Some(StageStore::new(run, spec, record));
            }
            stages.push(store.map(Arc::new));
        }
        inspection.strays(&manifest)?;
        inspection.surroundings(&manifest)?;
        let Inspection { problems, sound_files, leftovers, .. } = inspection;
        // The manifest is sound too.
        let sound_files = sound_files + 1;
        Ok(Self { run: run.clone(), manifest, stages, problems, sound_files, leftovers, depth })
    }

    /// The stage with this fingerprint, if it is divided.
    pub fn store(&self, stage: Fingerprint) -> Option<&Arc<StageStore>> {
        self.stages[self.manifest.plan.find(stage)?].as_ref()
    }

    /// Whether nothing more is to be done for a stage.
    pub fn is_finished(&self, stage: usize) -> bool {
        self.manifest.plan.stages[stage].duty == Duty::Lend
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
    pub fn held(&self, table: &Table) -> Size {
        Size::total(&Vec::from_iter(self.sources(table).iter().map(|store| store.held())))
    }

    /// Which stages the tables still need.
    pub fn needed(&self) -> Vec<bool> {
        self.manifest.plan.needed(|stage| self.is_finished(stage))
    }

    /// How many rows of a step are without a value so far, those that wait for a retry included.
    pub fn unsolved(&self, step: &str) -> u64 {
        let specs = &self.manifest.plan.stages;
        let settling = specs.iter().find(|spec| spec.step == step && spec.duty == Duty::Settle);
        let left = |&last: &usize| {
            let mut stage = last;
            while specs[stage].duty == Duty::Retry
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
