//! Reading parts of a stage, for the units of later ones.

use std::{fs::File, ops::Range, sync::Arc};

use anyhow::{Context, Result, bail, ensure};
use gamesweep_schemas::{
    EachBatch, Notes, Selection,
    records::{Keys, Raw, View},
};

use crate::{
    directory::is_not_found,
    label::{self, read_at},
    pack::{self, Frame},
    stage::{Location, StageStore, StoredResult},
    table_file,
};

/// The most packs that one stage keeps open. A shuffle regroups its data to need no more.
const OPEN_PACKS: usize = 256;
/// To find a row by its index, the number of earlier rows is cached for one unit in this many.
const ROW_STRIDE: u64 = 8;

impl StageStore {
    /// Calls `each` with the selected rows. An error from `each` is returned unchanged.
    pub fn read(&self, selection: &Selection, each: &mut EachBatch) -> Result<()> {
        // `select` blames any error on the file that it is reading, so it gets only a copy of this.
        let mut callers_error = None;
        let mut each =
            |batch| each(batch).map_err(|error| anyhow::anyhow!("{}", callers_error.insert(error)));
        let read = self.select(selection, &mut each);
        callers_error.map_or(read, Err)
    }

    fn select(&self, selection: &Selection, each: &mut EachBatch) -> Result<()> {
        match selection {
            Selection::Keys { units, keys } => {
                if let Some(unit) = units.clone().find(|&unit| !self.has_result(unit)) {
                    bail!(self.no_result(unit));
                }
                let mut results = self.stored_in(units.clone());
                results.try_for_each(|stored| self.select_keys(&stored?, keys, each))
            }
            Selection::Rows(rows) => self.select_rows(rows, each),
            Selection::Table { units, columns } => self.select_table(units, columns, each),
            Selection::Notes { units, only_with_unsolved } => {
                self.select_notes(units, *only_with_unsolved, each)
            }
        }
    }

    fn select_keys(&self, stored: &StoredResult, keys: &Keys, each: &mut EachBatch) -> Result<()> {
        self.each_frame(stored, |file, frame| {
            if frame.keys.end() < keys.start() || keys.end() < frame.keys.start() {
                return Ok(());
            }
            frame.read(file, &mut |batch| {
                let rows = View::of(&batch)?.rows_in(keys);
                if rows.is_empty() { Ok(()) } else { each(batch.slice(rows.start, rows.len())) }
            })
        })
    }

    /// Reads some columns of some units. Units that have no result yet are skipped.
    fn select_table(
        &self,
        units: &Range<u64>,
        columns: &[usize],
        each: &mut EachBatch,
    ) -> Result<()> {
        // Neighbours in a shared file are read in one go.
        let mut pending: Option<(StoredResult, Range<u64>)> = None;
        for stored in self.stored_in(units.clone()) {
            let stored = stored?;
            let [start, end] = stored.entry.extent;
            if let Some((first, rows)) = &mut pending
                && self.path_of(first) == self.path_of(&stored)
            {
                rows.end = end;
            } else if let Some((first, rows)) = pending.replace((stored, start..end)) {
                self.select_from_file(&first, rows, columns, each)?;
            }
        }
        pending.map_or(Ok(()), |(first, rows)| self.select_from_file(&first, rows, columns, each))
    }

    /// Reads some rows of the file that holds the result `first`.
    fn select_from_file(
        &self,
        first: &StoredResult,
        rows: Range<u64>,
        columns: &[usize],
        each: &mut EachBatch,
    ) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        if first.location == Location::Waiting {
            return self.each_frame(first, |file, frame| {
                frame.read(file, &mut |batch| each(batch.project(columns)?))
            });
        }
        let path = self.path_of(first);
        let read = || {
            let file = self.open_checked(&path)?;
            table_file::batches(file, Some(rows), columns)?.try_for_each(|batch| each(batch?))
        };
        read().with_context(|| self.damaged(&path))
    }

    fn select_notes(
        &self,
        units: &Range<u64>,
        only_with_unsolved: bool,
        each: &mut EachBatch,
    ) -> Result<()> {
        let mut open = None;
        for stored in self.stored_in(units.clone()) {
            let stored = stored?;
            if only_with_unsolved && stored.entry.receipt.unsolved.is_empty() {
                continue;
            }
            let body = self.notes_in(&stored, &mut open)?.body;
            each(Raw { key: 0, bytes: &body, number: stored.entry.unit as i64 }.to_batch()?)?;
        }
        Ok(())
    }

    /// The notes of a unit that has a result.
    pub fn notes(&self, unit: u64) -> Result<Notes> {
        let notes = || self.notes_in(&self.required(unit)?, &mut None);
        let shared_file = || self.path(unit, Location::Shared);
        match notes() {
            // Another process has compacted the result into its block's file.
            Err(error) if is_not_found(&error) && self.load_if_present(&shared_file())? => notes(),
            notes => notes,
        }
    }

    /// Reads a result's notes. `open` caches the last file read, so that neighbouring units do not
    /// each check it.
    fn notes_in(&self, stored: &StoredResult, open: &mut Option<(String, File)>) -> Result<Notes> {
        let Some([start, end]) = stored.entry.notes else { return Ok(Notes::default()) };
        let path = self.path_of(stored);
        let mut read = || {
            let file = match open.take() {
                Some((known, file)) if known == path => file,
                _ => self.open_checked(&path)?,
            };
            let bytes = read_at(&file, start, end - start)?;
            *open = Some((path.clone(), file));
            Notes::from_bytes(bytes.into())
        };
        read().with_context(|| self.damaged(&path))
    }

    pub(super) fn open_checked(&self, path: &str) -> Result<File> {
        let file = self.run.open(path)?;
        label::check(&file)?;
        Ok(file)
    }

    fn path_of(&self, stored: &StoredResult) -> String {
        self.path(stored.entry.unit, stored.location)
    }

    fn select_rows(&self, rows: &Range<u64>, each: &mut EachBatch) -> Result<()> {
        let starts = self.row_starts()?;
        let stride = starts.partition_point(|&start| start <= rows.start).saturating_sub(1);
        let mut unit_start = starts.get(stride).copied().unwrap_or(0);
        for stored in self.stored_in(stride as u64 * ROW_STRIDE..self.division.units) {
            let stored = stored?;
            let unit_end = unit_start + stored.entry.receipt.rows;
            if unit_end > rows.start {
                self.each_frame(&stored, |file, frame| {
                    let base = unit_start + frame.rows.start;
                    let start = base.max(rows.start);
                    let end = (unit_start + frame.rows.end).min(rows.end);
                    if start >= end {
                        return Ok(());
                    }
                    frame.read(file, &mut |batch| {
                        each(batch.slice((start - base) as usize, (end - start) as usize))
                    })
                })?;
            }
            if unit_end >= rows.end {
                break;
            }
            unit_start = unit_end;
        }
        Ok(())
    }

    /// How many rows come before unit 0, unit `ROW_STRIDE`, and so on.
    fn row_starts(&self) -> Result<Arc<[u64]>> {
        if let Some(starts) = &self.contents.lock().row_starts {
            return Ok(starts.clone());
        }
        let mut starts = Vec::new();
        let mut total = 0;
        for (unit, stored) in (0..).zip(self.stored_in(0..self.division.units)) {
            let entry = stored?.entry;
            ensure!(entry.unit == unit, self.no_result(unit));
            if unit % ROW_STRIDE == 0 {
                starts.push(total);
            }
            total += entry.receipt.rows;
        }
        Ok(self.contents.lock().row_starts.insert(starts.into()).clone())
    }

    fn no_result(&self, unit: u64) -> String {
        format!("{} has no result", self.spec.describe(unit))
    }

    fn required(&self, unit: u64) -> Result<StoredResult> {
        self.stored(unit)?.with_context(|| self.no_result(unit))
    }

    fn each_frame(
        &self,
        stored: &StoredResult,
        mut each: impl FnMut(&File, &Frame) -> Result<()>,
    ) -> Result<()> {
        if stored.entry.receipt.rows == 0 {
            return Ok(());
        }
        let path = self.path_of(stored);
        let mut read = || {
            let file = self.open_pack(&path)?;
            pack::frames(&file, stored.entry.extent)?
                .iter()
                .try_for_each(|frame| each(&file, frame))
        };
        read().with_context(|| self.damaged(&path))
    }

    fn open_pack(&self, path: &str) -> Result<Arc<File>> {
        if let Some(file) = self.open_packs.lock().get(path) {
            return Ok(file.clone());
        }
        let file = Arc::new(self.run.open(path)?);
        let mut open = self.open_packs.lock();
        if open.len() >= OPEN_PACKS {
            open.clear();
        }
        open.insert(path.to_owned(), file.clone());
        Ok(file)
    }

    /// Closes the packs that reading has opened, and forgets the label that it has kept.
    pub fn close_packs(&self) {
        self.last_block.lock().take();
        self.open_packs.lock().clear();
    }
}
