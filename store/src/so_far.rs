//! The rows that an unfinished table has so far, as Parquet files.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use gamesweep_schemas::{
    Column, EachBatch, Fingerprint, Plan, Preview, Selection, Table, counted, fitted, grouped,
    layout,
    views::{self, Source},
};
use serde::Serialize;
use tempfile::{NamedTempFile, TempDir};

use crate::{
    directory::{RunDirectory, is_not_found},
    label::Label,
    stage::{Location, StageStore},
    survey::Survey,
    table_file::TableWriter,
};

/// How many waiting results are put in one file, which bounds the size of its label.
const RESULTS_IN_A_FILE: usize = 4096;

/// A directory for rows that are not yet in a file of their table.
pub struct Scratch(TempDir);

impl Scratch {
    /// Creates a directory outside any run, which is deleted when it is dropped.
    pub fn temporary() -> Result<Self> {
        Ok(Self(tempfile::tempdir()?))
    }

    /// Creates a directory inside `directory`, which the caller is to delete.
    pub fn within(directory: &Path) -> Result<Self> {
        Ok(Self(tempfile::Builder::new().disable_cleanup(true).tempdir_in(directory)?))
    }

    /// Creates a directory that stays in the run, and deletes the previous one.
    pub fn in_run(run: &RunDirectory) -> Result<Self> {
        run.remove_directory(layout::SO_FAR);
        run.make_directory(layout::SO_FAR)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix("").disable_cleanup(true);
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o777));
        Ok(Self(builder.tempdir_in(run.path(layout::SO_FAR))?))
    }

    fn file(&self) -> Result<NamedTempFile> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("rows-").suffix(".parquet");
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        Ok(builder.tempfile_in(self.0.path())?)
    }

    /// Writes the batches that `fill` gives to a new Parquet file.
    pub fn write(
        &self,
        columns: &[Column],
        fill: impl FnOnce(&mut EachBatch) -> Result<()>,
    ) -> Result<PathBuf> {
        let mut writer = TableWriter::new(self.file()?, columns)?;
        fill(&mut |batch| writer.write(&batch))?;
        let label = Label { stage: Fingerprint::default(), units: 0, entries: Vec::new() };
        Ok(writer.finish(&label)?.keep()?.1)
    }
}

impl StageStore {
    /// Files that hold all the stage's rows so far. It starts again if a running process compacts
    /// some of them.
    fn rows_so_far(&self, scratch: &Scratch) -> Result<Vec<PathBuf>> {
        loop {
            match self.files_with_all_rows(self.locations(), scratch) {
                Err(error) if is_not_found(&error) && self.catch_up()? => {}
                other => return other,
            }
        }
    }

    /// The final files among these locations, followed by new files that hold the waiting results.
    fn files_with_all_rows(
        &self,
        locations: Vec<Option<Location>>,
        scratch: &Scratch,
    ) -> Result<Vec<PathBuf>> {
        let files = self.files(locations.clone(), &[Location::Own, Location::Shared]);
        let mut paths = Vec::from_iter(files.map(|file| self.run.path(&file)));
        let units = (0..).zip(locations);
        let mut waiting =
            units.filter(|&(_, location)| location == Some(Location::Waiting)).map(|it| it.0);
        loop {
            let some = Vec::from_iter(waiting.by_ref().take(RESULTS_IN_A_FILE));
            if some.is_empty() {
                return Ok(paths);
            }
            paths.push(self.merge_waiting(&some, scratch.file()?)?.keep()?.1);
        }
    }

    /// Loads any shared files that waiting results have been compacted into, and says whether there
    /// were any.
    fn catch_up(&self) -> Result<bool> {
        let mut found = false;
        for block in 0..self.blocks().count() {
            let mut units = self.blocks().units_of(block);
            if let Some(unit) = units.find(|&unit| self.location(unit) == Some(Location::Waiting)) {
                found |= self.load_if_present(&self.path(unit, Location::Shared))?;
            }
        }
        Ok(found)
    }

    /// Reads from one unit's result, even if a running process compacts it meanwhile.
    pub fn read_unit(&self, selection: &Selection, each: &mut EachBatch) -> Result<()> {
        // The batches are held back, so that `each` gets none twice if the reading starts again.
        let mut batches = Vec::new();
        let mut read = self.read(selection, &mut |batch| {
            batches.push(batch);
            Ok(())
        });
        if read.as_ref().is_err_and(is_not_found) && self.catch_up()? {
            batches.clear();
            read = self.read(selection, each);
        }
        read.and_then(|()| batches.into_iter().try_for_each(each))
    }
}

/// How much of what a table is made from is done.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Coverage {
    pub units_done: u64,
    /// The units of the stages that are divided so far.
    pub units: u64,
}

impl std::fmt::Display for Coverage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Some(percent) = (100 * self.units_done).checked_div(self.units) else {
            return write!(f, "nothing yet");
        };
        write!(f, "{} of {} ({percent}%)", grouped(self.units_done), counted(self.units, "unit"))
    }
}

impl Survey {
    /// The preview of a table of counts or of greatest rows. Returns `None` for any other table, and
    /// for a finished one.
    pub fn summary_preview(&self, table: &Table) -> Option<&Preview> {
        let preview = self.manifest.plan.stages[table.parts[0]].preview.as_ref();
        let is_summary = |preview: &&Preview| !matches!(preview, Preview::Input | Preview::Drafts);
        preview.filter(is_summary).filter(|_| !self.is_table_finished(table))
    }

    /// The table that a `top` ranks. Returns `None` if there is none of this name, or if it would
    /// itself be previewed by ranking a table, so that previews cannot form a cycle.
    pub fn ranked_table(&self, name: &str) -> Option<Table<'_>> {
        let table = self.manifest.plan.table(name)?;
        (!matches!(self.summary_preview(&table), Some(Preview::TopOfTable(..)))).then_some(table)
    }

    /// The units that a table's rows so far come from.
    pub fn coverage(&self, table: &Table) -> Coverage {
        let first = &self.manifest.plan.stages[table.parts[0]];
        if first.preview == Some(Preview::Drafts) && !self.is_finished(table.parts[0]) {
            // Each draft is one unit, and so is the table.
            let units_done = first.after.iter().filter(|&&draft| self.is_finished(draft)).count();
            return Coverage { units_done: units_done as u64, units: first.after.len() as u64 + 1 };
        }
        let stores = match self.summary_preview(table) {
            Some(Preview::Counts(stages) | Preview::TopOfRecords(stages, _)) => {
                stages.iter().filter_map(|&stage| self.store(stage).cloned()).collect()
            }
            Some(Preview::TopOfTable(name, _)) => {
                let ranked = self.ranked_table(name);
                return ranked.map(|table| self.coverage(&table)).unwrap_or_default();
            }
            Some(Preview::Input | Preview::Drafts) | None => self.sources(table),
        };
        let units_done = stores.iter().map(|store| store.size_so_far().units).sum();
        Coverage { units_done, units: stores.iter().map(|store| store.division.units).sum() }
    }

    /// The stages that have a table's rows so far: its parts, or for an unfinished part the stage
    /// that its preview names.
    pub fn sources(&self, table: &Table) -> Vec<Arc<StageStore>> {
        let source = |&part: &usize| {
            let spec = &self.manifest.plan.stages[part];
            let stage = match spec.preview.as_ref().filter(|_| !self.is_finished(part)) {
                Some(Preview::Input) => *spec.inputs.first()?,
                Some(Preview::Drafts) => *spec.after.iter().rfind(|&&it| self.is_finished(it))?,
                _ => part,
            };
            self.stages[stage].clone()
        };
        table.parts.iter().filter_map(source).collect()
    }

    /// Files with every row that [`size_so_far`](Self::size_so_far) counts.
    pub fn rows_so_far(&self, table: &Table, scratch: &Scratch) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for store in self.sources(table) {
            if store.spec.columns == table.columns {
                paths.extend(store.rows_so_far(scratch)?);
                continue;
            }
            paths.push(scratch.write(table.columns, |out| {
                for (unit, _) in (0..).zip(store.done()).filter(|&(_, is_done)| is_done) {
                    let columns = (0..store.spec.columns.len()).collect();
                    let selection = Selection::Table { units: unit..unit + 1, columns };
                    store
                        .read_unit(&selection, &mut |batch| out(fitted(&batch, table.columns)?))?;
                }
                store.close_packs();
                Ok(())
            })?);
        }
        Ok(paths)
    }

    /// The SQL for the run's views, of the files that are in `tables/`.
    pub fn views(&self) -> String {
        views_sql(&self.run, &self.manifest.plan, |stage| self.is_finished(stage))
    }
}

/// The SQL for a run's views, given which stages are finished. Its paths are relative to the run.
pub fn views_sql(run: &RunDirectory, plan: &Plan, finished: impl Fn(usize) -> bool) -> String {
    let view = |table: Table| {
        let directory = layout::table_directory(table.name);
        let glob = layout::table_glob(table.name);
        let is_matched = |name: String| name.starts_with("part") && name.ends_with(".parquet");
        let has_files =
            || run.names(&directory).is_ok_and(|names| names.map_while(Result::ok).any(is_matched));
        let source = if table.parts.iter().all(|&part| finished(part)) {
            Source::Finished(glob)
        } else if has_files() {
            Source::Partial(vec![glob])
        } else {
            Source::Partial(Vec::new())
        };
        views::Table { name: table.name.to_owned(), columns: table.columns.to_vec(), source }
    };
    views::sql(&Vec::from_iter(plan.tables().into_iter().map(view)), &plan.queries)
}
