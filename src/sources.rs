//! Where a sweep and its files come from: the disk, the binary, or a run that has stored them.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{Read, Seek, Write},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use gamesweep_games::{notation::unknown, solve::Catalogue};
use gamesweep_schemas::{Fingerprint, Manifest, StoredFile, StoredSweep, bad_input, files, layout};
use gamesweep_store::{Changes, ExistingRun, RunDirectory, check_file, size_and_hash};
use gamesweep_sweeps::{
    Files, Past, Sweep, SweepFile, decode,
    migration::{Replanned, migrate},
};
use parking_lot::Mutex;

use crate::{examples, false_rules::bad_rules};

/// The largest file that is read whole.
const MAX_FILE: u64 = 2 << 30;

#[derive(Clone)]
enum Origin {
    /// Paths are relative to this directory.
    Disk(PathBuf),
    BuiltIn,
    Stored(RunDirectory, BTreeMap<String, StoredFile>),
}

/// The files of a sweep, with the size and hash of each one that planning has used.
struct TrackedFiles {
    origin: Origin,
    used: Mutex<BTreeMap<String, StoredFile>>,
    /// The run that holds copies of them all, once there is one. The originals may be deleted after
    /// that.
    copies: OnceLock<RunDirectory>,
}

fn changed_or_damaged(path: &str) -> String {
    format!(
        "`{path}` has changed, or its copy in the run is damaged: `run` with the sweep file restores it"
    )
}

fn cannot_read(path: &Path, error: impl std::fmt::Display) -> anyhow::Error {
    bad_input!("cannot read {}: {error}", path.display())
}

impl TrackedFiles {
    /// Where a file is on disk; `None` if it is built in.
    fn locate(&self, path: &str) -> Result<Option<PathBuf>> {
        let stored = |run: &RunDirectory, files: &BTreeMap<String, StoredFile>| {
            let file =
                files.get(path).with_context(|| format!("the run does not hold `{path}`"))?;
            let copy = run.path(&layout::input(file.hash));
            let is_too_large = copy.metadata().is_ok_and(|found| found.len() > file.bytes);
            ensure!(!is_too_large, changed_or_damaged(path));
            Ok(Some(copy))
        };
        match (self.copies.get(), &self.origin) {
            (Some(run), _) => stored(run, &self.used.lock()),
            (_, Origin::Stored(run, files)) => stored(run, files),
            (_, Origin::BuiltIn) => Ok(None),
            (_, Origin::Disk(base)) if base.join(path).exists() => Ok(Some(base.join(path))),
            // The path may have been written on Windows.
            (_, Origin::Disk(base)) => Ok(Some(base.join(path.replace('\\', "/")))),
        }
    }

    /// Remembers that a file was used. Fails if it differs from what was read before, or from what
    /// the run has stored.
    fn note(&self, path: &str, found: StoredFile) -> Result<()> {
        let known = *self.used.lock().entry(path.to_owned()).or_insert(match &self.origin {
            Origin::Stored(_, files) => files.get(path).copied().unwrap_or(found),
            _ => found,
        });
        ensure!(known == found, changed_or_damaged(path));
        Ok(())
    }

    fn copy(&self, path: &str, out: &mut impl Write) -> Result<()> {
        match self.locate(path)? {
            Some(location) => {
                let file = files::open(&location)?;
                let size = file.metadata()?.len();
                std::io::copy(&mut file.take(size), out)?;
            }
            None => out.write_all(&self.read(path)?)?,
        }
        Ok(())
    }
}

/// Reads a file whole, unless it is too large.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        ensure!(fs::metadata(path)?.len() <= MAX_FILE, "it is larger than 2 GiB");
        Ok(fs::read(path)?)
    };
    read().map_err(|error| cannot_read(path, error))
}

impl Files for TrackedFiles {
    fn read(&self, path: &str) -> Result<Bytes> {
        let bytes: Bytes = match self.locate(path)? {
            Some(location) => files::read(&location, MAX_FILE)
                .map_err(|error| cannot_read(&location, error))?
                .into(),
            None => examples::file(path)
                .with_context(|| format!("no example is named `{path}`"))?
                .into(),
        };
        self.note(path, StoredFile { hash: Fingerprint::of(&bytes), bytes: bytes.len() as u64 })?;
        Ok(bytes)
    }

    fn open(&self, path: &str) -> Result<File> {
        let Some(location) = self.locate(path)? else {
            let mut file = tempfile::tempfile()?;
            file.write_all(&self.read(path)?)?;
            file.rewind()?;
            return Ok(file);
        };
        let unreadable = |error| cannot_read(&location, error);
        self.note(path, size_and_hash(&location).map_err(unreadable)?)?;
        files::open(&location).map_err(unreadable)
    }

    fn check_size(&self, path: &str, limit: u64) -> Result<()> {
        let Some(location) = self.locate(path)? else { return Ok(()) };
        files::open_at_most(&location, limit)
            .map(drop)
            .map_err(|error| cannot_read(&location, error))
    }

    fn exists(&self, path: &str) -> bool {
        match self.locate(path) {
            Ok(Some(location)) => location.try_exists().unwrap_or(true),
            Ok(None) => examples::file(path).is_some(),
            Err(_) => matches!(&self.origin, Origin::Stored(_, files) if files.contains_key(path)),
        }
    }

    fn include_table_file(&self, path: &str) -> Result<()> {
        let location = self.locate(path)?.context("an example imports nothing")?;
        let sound = check_file(&location).and_then(|()| Ok(size_and_hash(&location)?));
        self.note(path, sound.with_context(|| format!("cannot use {}", location.display()))?)
    }
}

/// A sweep that has been found, and is still to be planned.
pub struct SweepSource {
    /// How messages name the sweep.
    shown: String,
    name: String,
    text: String,
    origin: Origin,
    /// The run directory if none is given.
    pub default_out: PathBuf,
    catalogue: Catalogue,
}

/// A sweep that has been checked and planned.
pub struct PlannedSweep {
    pub sweep: Arc<Sweep>,
    pub stored: StoredSweep,
    files: Arc<TrackedFiles>,
}

impl SweepSource {
    /// Finds a sweep file, a built-in example, or the sweep of a run.
    pub fn find(argument: &Path, catalogue: Catalogue) -> Result<Self> {
        let shown = argument.to_string_lossy();
        match examples::sweep(&shown).filter(|_| !argument.is_file()) {
            Some(text) => Ok(Self {
                origin: Origin::BuiltIn,
                ..Self::given(argument, text.to_owned(), catalogue)
            }),
            None if argument.is_dir() => {
                Self::of_run(&RunDirectory::existing(argument)?, catalogue)
            }
            None if !argument.exists() => {
                let names = Vec::from_iter(examples::sweeps().map(|(name, _)| name));
                let examples = unknown("example", &shown, &names);
                Err(bad_input!("there is no file {shown}, and {examples}"))
            }
            None => {
                let text = decode(&read_file(argument)?)
                    .map_err(|cause| bad_input!("{shown}: {cause}"))?;
                Ok(Self::given(argument, text, catalogue))
            }
        }
    }

    /// The sweep that a file at `path` would be, if it held `text`.
    pub fn given(path: &Path, text: String, catalogue: Catalogue) -> Self {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let origin = Origin::Disk(path.parent().unwrap_or(Path::new("")).to_owned());
        let shown = path.display().to_string();
        let default_out = Path::new("runs").join(&name);
        Self { shown, name, text, origin, default_out, catalogue }
    }

    pub fn of_run(run: &RunDirectory, catalogue: Catalogue) -> Result<Self> {
        Ok(Self::stored(run, run.required_manifest()?.sweep, catalogue))
    }

    fn stored(run: &RunDirectory, sweep: StoredSweep, catalogue: Catalogue) -> Self {
        let StoredSweep { name, text, files, .. } = sweep;
        let shown = format!("the sweep of {}", run.root().display());
        let origin = Origin::Stored(run.clone(), files);
        let default_out = run.root().to_owned();
        Self { shown, name, text, origin, default_out, catalogue }
    }

    pub fn is_stored(&self) -> bool {
        matches!(self.origin, Origin::Stored(..))
    }

    pub fn plan(&self, past: Past) -> Result<PlannedSweep> {
        let origin = self.origin.clone();
        let files =
            Arc::new(TrackedFiles { origin, used: Mutex::default(), copies: OnceLock::new() });
        let file = SweepFile {
            path: &self.shown,
            text: &self.text,
            files: files.clone(),
            trusted: self.is_stored(),
        };
        let sweep = Sweep::new(file, self.catalogue.clone(), past)?;
        let stored = StoredSweep {
            name: self.name.clone(),
            text: self.text.clone(),
            files: files.used.lock().clone(),
            history: sweep.history.clone(),
        };
        Ok(PlannedSweep { sweep: Arc::new(sweep), stored, files })
    }

    /// Plans the sweep without writing anything. A run's sweep is planned by its stored history,
    /// and any other as for a new run.
    pub fn plan_read_only(&self) -> Result<PlannedSweep> {
        let planned = self.plan_with_its_history()?;
        planned.sweep.check_rules().map_err(bad_rules)?;
        Ok(planned)
    }

    fn plan_with_its_history(&self) -> Result<PlannedSweep> {
        let Origin::Stored(run, _) = &self.origin else {
            return self.plan(Past::default()).inspect(PlannedSweep::log_skipped_input);
        };
        let mut manifest = run.required_manifest()?;
        self.migrate(run, &mut manifest)?;
        self.plan(Past::decided(&manifest.sweep.history))
    }

    /// What a run holds, with its manifest in the present format.
    pub fn look_at(&self, run: &RunDirectory) -> Result<ExistingRun> {
        ExistingRun::in_run(run)?.migrated(|manifest| self.migrate(run, manifest))
    }

    fn migrate(&self, run: &RunDirectory, manifest: &mut Manifest) -> Result<()> {
        migrate(manifest, |old, history| {
            let stored = Self::stored(run, old.sweep.clone(), self.catalogue.clone());
            let planned = stored.plan(Past::decided(history)).or_else(|error| {
                // If the run has lost its copy of a file, the same sweep from elsewhere will do.
                let ours = self.plan(Past::decided(history)).ok();
                ours.filter(|ours| ours.stored.is_written_as(&old.sweep)).ok_or(error)
            })?;
            Ok(Replanned {
                plan: planned.sweep.plan.clone(),
                revised: planned.sweep.revised_stages(),
                history: planned.stored.history,
            })
        })
    }
}

impl PlannedSweep {
    pub fn log_skipped_input(&self) {
        if !matches!(self.files.origin, Origin::Stored(..)) {
            self.sweep.notes.iter().for_each(|note| tracing::info!("{note}"));
        }
    }

    /// Stores the sweep and its files in a run. Returns `None` if the run has changed since it was
    /// `found`.
    pub fn store_in(
        &self,
        run: &RunDirectory,
        found: &ExistingRun,
        changes: Changes,
    ) -> Result<Option<Manifest>> {
        let copy = |path: &str, out: &mut File| self.files.copy(path, out);
        let manifest = run.prepare(found, &self.stored, &self.sweep.plan, &copy, changes)?;
        if manifest.is_some() {
            self.files.copies.get_or_init(|| run.clone());
        }
        Ok(manifest)
    }

    pub fn file(&self, path: &str) -> Result<Bytes> {
        self.files.read(path)
    }
}
