//! One stage's results: which there are, and in what files.
//!
//! A stage may have millions of units, so only a byte is kept in memory for each. All else about
//! a result is in the label of its file. The top of this crate defines labels, blocks and packs.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use arrow_schema::SchemaRef;
use gamesweep_schemas::{
    Division, Fingerprint, Size, StageRecord, StageSpec, Totals, Unsolved,
    layout::{self, Blocks},
};
use parking_lot::Mutex;
use tempfile::NamedTempFile;

use crate::{
    directory::{RunDirectory, is_not_found},
    entries::BlockEntries,
    label::{Entry, Label},
    seal::{LoadedStageRecord, Seal},
};

/// Which file a result is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Location {
    /// The result is in a pack of its own, until the rest of its block is done.
    Waiting,
    /// The result is in a file of its own, where it stays.
    Own,
    /// The result is in the file that its block shares.
    Shared,
}

/// A unit's result: its entry in the label of a file, and which file that is.
#[derive(Clone, Copy)]
pub(super) struct StoredResult {
    pub entry: Entry,
    pub location: Location,
}

/// The outcome of registering the results in a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Registration {
    Registered,
    /// None was registered, since this unit's result contradicts what is known.
    Contradiction(u64),
}

/// What this process knows of a stage's results.
pub(super) struct Contents {
    /// For each unit, where its result is, if it has one.
    locations: Vec<Option<Location>>,
    /// The totals of the results that are in their final files.
    final_totals: Totals,
    /// The totals of the results that wait, by block.
    waiting: BTreeMap<u64, Totals>,
    /// For each block, how many of its units have no result.
    missing: Vec<u64>,
    /// The blocks that have all their results, and that no thread has started to compact.
    pub full_blocks: Vec<u64>,
    /// How many blocks this process has still to compact, or to find compacted.
    pub uncompacted_blocks: u64,
    pub seal: Option<Arc<Seal>>,
    /// How many rows come before some evenly spaced units, once a reader has asked.
    pub row_starts: Option<Arc<[u64]>>,
}

/// A divided stage in a run directory.
pub struct StageStore {
    pub(super) run: RunDirectory,
    pub spec: StageSpec,
    pub division: Division,
    pub(super) schema: SchemaRef,
    pub(super) contents: Mutex<Contents>,
    /// Packs that stay open, so that a shuffle does not open each once for every bucket.
    pub(super) open_packs: Mutex<HashMap<String, Arc<File>>>,
    /// The label of the shared file that was last read.
    pub(super) last_block: Mutex<Option<Arc<BlockEntries>>>,
}

impl StageStore {
    pub(super) fn new(
        run: &RunDirectory,
        spec: &StageSpec,
        stage_record: LoadedStageRecord,
    ) -> Self {
        let LoadedStageRecord { division, seal } = stage_record;
        let blocks = Blocks { units: division.units };
        let contents = Contents {
            locations: vec![None; blocks.units as usize],
            final_totals: Totals::default(),
            waiting: BTreeMap::new(),
            missing: (0..blocks.count())
                .map(|block| blocks.units_of(block).count() as u64)
                .collect(),
            full_blocks: Vec::new(),
            uncompacted_blocks: blocks.count(),
            seal: seal.map(Arc::new),
            row_starts: None,
        };
        Self {
            run: run.clone(),
            schema: spec.schema(),
            spec: spec.clone(),
            division,
            contents: Mutex::new(contents),
            open_packs: Mutex::default(),
            last_block: Mutex::default(),
        }
    }

    /// Stores a stage's division, or takes the one that another process stored first.
    pub fn divided(run: &RunDirectory, spec: &StageSpec, division: Division) -> Result<Self> {
        let path = layout::stage_record(spec.fingerprint);
        let json = StageRecord::unsealed_json(spec.fingerprint, &division)?;
        if division.units == 0 || run.write_new(&path, &json)? {
            return Ok(Self::new(run, spec, LoadedStageRecord { division, seal: None }));
        }
        let cannot_read = || run.cannot("read", &path);
        let stored = run.load_stage_record(spec.fingerprint).with_context(cannot_read)?;
        Ok(Self::new(run, spec, stored.with_context(cannot_read)?))
    }

    /// Makes the stage's own directory, and its table's. A result is first written in the former,
    /// which is deleted when a part leaves its table. So a process that still has the old plan can
    /// add nothing to the table.
    pub fn make_directories(&self) -> Result<()> {
        if self.division.units > 0 {
            self.run.make_directory(&layout::stage_directory(&self.spec))?;
        }
        match &self.spec.table {
            Some(table) => self.run.make_directory(&layout::table_directory(table)),
            None => Ok(()),
        }
    }

    pub(super) fn blocks(&self) -> Blocks {
        Blocks { units: self.division.units }
    }

    pub(super) fn temporary(&self) -> Result<NamedTempFile> {
        self.run.temporary(&layout::stage_directory(&self.spec))
    }

    pub(super) fn label(&self, entries: Vec<Entry>) -> Label {
        Label { stage: self.spec.fingerprint, units: self.division.units, entries }
    }

    pub(super) fn cannot_write(&self, unit: u64) -> String {
        format!(
            "cannot write the result of {} in {}",
            self.spec.describe(unit),
            self.run.root().display()
        )
    }

    pub(super) fn path(&self, unit: u64, location: Location) -> String {
        let blocks = self.blocks();
        match location {
            Location::Waiting => layout::waiting_file(&self.spec, unit),
            Location::Own => layout::final_file(&self.spec, &Blocks::own_stem(unit)),
            Location::Shared => {
                layout::final_file(&self.spec, &blocks.shared_stem(blocks.of(unit)))
            }
        }
    }

    /// Checks that a file's label and path belong to this stage, and returns the kind of file that
    /// it is.
    pub(super) fn identify(&self, path: &str, label: &Label) -> Result<Location> {
        let ours = label.stage == self.spec.fingerprint && label.units == self.division.units;
        ensure!(ours && !label.entries.is_empty(), "it is not from this step of this run");
        let first = label.entries[0];
        let is_in_place = |entry: &Entry| {
            let extents = [entry.extent, entry.notes.unwrap_or_default()];
            entry.unit < label.units
                && self.blocks().of(entry.unit) == self.blocks().of(first.unit)
                && extents.iter().all(|[start, end]| start <= end)
        };
        let is_in_order = label.entries.is_sorted_by(|a, b| a.unit < b.unit);
        ensure!(is_in_order && label.entries.iter().all(is_in_place), "its label is damaged");
        let locations: &[Location] = if self.blocks().shares(first.unit, &first.receipt) {
            &[Location::Shared, Location::Waiting]
        } else {
            &[Location::Own]
        };
        let location =
            locations.iter().copied().find(|&location| self.path(first.unit, location) == path);
        location.context("it is a copy of a result under another name")
    }

    /// Registers all the results in one file, or none if one contradicts what is known. An error
    /// means that the known results could not be read, and not that this file is damaged.
    pub(super) fn register(&self, entries: &[Entry], location: Location) -> Result<Registration> {
        let contents = &mut *self.contents.lock();
        if let Some(unit) = self.first_contradiction(contents, entries, location)? {
            return Ok(Registration::Contradiction(unit));
        }
        for entry in entries {
            let block = self.blocks().of(entry.unit);
            match contents.locations[entry.unit as usize] {
                Some(Location::Waiting) if location == Location::Shared => {
                    contents.waiting.remove(&block);
                }
                Some(_) => continue,
                None => {
                    contents.missing[block as usize] -= 1;
                    if contents.missing[block as usize] == 0 {
                        contents.full_blocks.push(block);
                    }
                }
            }
            contents.locations[entry.unit as usize] = Some(location);
            let totals = match location {
                Location::Waiting => contents.waiting.entry(block).or_default(),
                Location::Own | Location::Shared => &mut contents.final_totals,
            };
            totals.add(Totals::of(&entry.receipt));
        }
        Ok(Registration::Registered)
    }

    /// The first unit whose entry in a file disagrees with its result elsewhere, or with the seal.
    fn first_contradiction(
        &self,
        contents: &Contents,
        entries: &[Entry],
        location: Location,
    ) -> Result<Option<u64>> {
        let (Some(first), Some(last)) = (entries.first(), entries.last()) else { return Ok(None) };
        let listed = match &contents.seal {
            Some(seal) => seal.receipts(first.unit..last.unit + 1)?.collect::<Result<_>>()?,
            None => Vec::new(),
        };
        for &Entry { unit, receipt, .. } in entries {
            let agrees = match contents.locations[unit as usize] {
                None => {
                    let listed = listed.get((unit - first.unit) as usize);
                    listed.is_none_or(|listed| listed.has_rows_of(&receipt))
                }
                // It is the same file.
                Some(known) if known == location => true,
                Some(_) if location == Location::Own => false,
                Some(known) => match self.entry(unit, known, &mut None) {
                    // An attempt that came too late to be compacted may have solved other rows. The
                    // compacted result wins.
                    Ok(other) => {
                        let may_vary = other.receipt.may_vary() || receipt.may_vary();
                        other.receipt.has_rows_of(&receipt) || (known != Location::Own && may_vary)
                    }
                    // Another process has compacted it, and this is the file that it made.
                    Err(error) if known == Location::Waiting && is_not_found(&error) => true,
                    Err(error) => return Err(error),
                },
            };
            if !agrees {
                return Ok(Some(unit));
            }
        }
        Ok(None)
    }

    /// Loads a file that another process may have published, and says whether it is there.
    pub(super) fn load_if_present(&self, path: &str) -> Result<bool> {
        let load = || {
            let label = Label::read(&self.run.open(path)?)?;
            match self.register(&label.entries, self.identify(path, &label)?)? {
                Registration::Registered => Ok(()),
                Registration::Contradiction(unit) => {
                    bail!("it contradicts another result of unit {unit}")
                }
            }
        };
        match load() {
            Ok(()) => Ok(true),
            Err(error) if is_not_found(&error) => Ok(false),
            Err(error) => Err(error.context(self.damaged(path))),
        }
    }

    pub(super) fn damaged(&self, path: &str) -> String {
        format!("cannot use {} (`resume` sets a damaged file aside)", self.run.path(path).display())
    }

    pub(super) fn location(&self, unit: u64) -> Option<Location> {
        *self.contents.lock().locations.get(unit as usize)?
    }

    /// A snapshot of every unit's location.
    pub(super) fn locations(&self) -> Vec<Option<Location>> {
        self.contents.lock().locations.clone()
    }

    /// Whether a unit has a result that this process knows of.
    pub fn has_result(&self, unit: u64) -> bool {
        self.location(unit).is_some()
    }

    /// Whether a unit has a result. If this process knows of none, it looks on disk for one that
    /// another has stored.
    pub fn look_for(&self, unit: u64) -> Result<bool> {
        // Compaction publishes the shared file before it deletes the waiting one. So if the waiting
        // file has just gone, the shared one is there. In the other order both could be missed.
        for location in [Location::Own, Location::Waiting, Location::Shared] {
            if !self.has_result(unit) {
                self.load_if_present(&self.path(unit, location))?;
            }
        }
        Ok(self.has_result(unit))
    }

    /// For each unit, whether it has a result.
    pub fn done(&self) -> Vec<bool> {
        self.contents.lock().locations.iter().map(Option::is_some).collect()
    }

    /// The size of the results that it has so far.
    pub fn size_so_far(&self) -> Size {
        self.contents.lock().totals().size
    }

    /// The rows that it has left without a value, even if its files have since been deleted.
    pub fn unsolved(&self) -> Unsolved {
        let contents = self.contents.lock();
        contents.seal.as_ref().map_or_else(|| contents.totals(), |seal| seal.totals).unsolved
    }

    /// Whether it is sealed, with every result in its final file.
    pub fn is_complete(&self) -> bool {
        let contents = self.contents.lock();
        contents.seal.is_some() && contents.final_totals.size.units == self.division.units
    }

    /// The list of all its receipts, or `None` if it is not sealed yet.
    pub fn seal(&self) -> Option<Arc<Seal>> {
        self.contents.lock().seal.clone()
    }

    /// The final files that it has so far.
    pub fn final_files(&self) -> impl Iterator<Item = String> {
        self.files(self.locations(), &[Location::Own, Location::Shared])
    }

    /// The final files that hold at least one row.
    pub fn final_files_with_rows(&self) -> Result<Vec<String>> {
        let mut locations = vec![None; self.division.units as usize];
        for stored in self.stored_in(0..self.division.units) {
            let StoredResult { entry, location } = stored?;
            locations[entry.unit as usize] = (entry.receipt.rows > 0).then_some(location);
        }
        self.close_packs();
        Ok(self.files(locations, &[Location::Own, Location::Shared]).collect())
    }

    /// Every file that holds a result.
    pub fn all_files(&self) -> impl Iterator<Item = String> {
        self.files(self.locations(), &[Location::Own, Location::Shared, Location::Waiting])
    }

    /// The files of the `wanted` kinds among these locations, in the order of their first units.
    pub(super) fn files(
        &self,
        locations: Vec<Option<Location>>,
        wanted: &'static [Location],
    ) -> impl Iterator<Item = String> {
        let mut last_block = None;
        (0..).zip(locations).filter_map(move |(unit, location)| {
            let location = location.filter(|location| wanted.contains(location))?;
            let block = self.blocks().of(unit);
            if location == Location::Shared && last_block.replace(block) == Some(block) {
                return None;
            }
            Some(self.path(unit, location))
        })
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.spec.fingerprint
    }
}

impl Contents {
    fn totals(&self) -> Totals {
        let mut totals = self.final_totals;
        self.waiting.values().for_each(|&waiting| totals.add(waiting));
        totals
    }
}
