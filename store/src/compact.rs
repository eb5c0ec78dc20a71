//! Compacting a stage's small results into shared files, and sealing the stage.

use std::{fs::File, io::BufWriter, sync::Arc};

use anyhow::{Context, Result, bail};
use gamesweep_schemas::{StageRecord, layout};
use tempfile::NamedTempFile;

use crate::{
    directory::{has_contents, size_and_hash},
    label::{Entry, Label, read_at},
    pack::{self, PackWriter},
    seal::Seal,
    stage::{Location, StageStore},
    table_file::TableWriter,
};

impl StageStore {
    /// Moves the small results of full blocks into their shared files, and seals the stage after
    /// the last. Only the call that leaves the stage complete returns true, or every call if it has
    /// no units.
    pub fn compact_and_seal(&self) -> Result<bool> {
        let blocks = std::mem::take(&mut self.contents.lock().full_blocks);
        for &block in &blocks {
            self.compact(block)?;
        }
        let mut contents = self.contents.lock();
        contents.uncompacted_blocks -= blocks.len() as u64;
        // A stage with no units has no blocks, and is complete from the start.
        let did_last_block = !blocks.is_empty() && contents.uncompacted_blocks == 0;
        if !did_last_block && self.division.units > 0 {
            return Ok(false);
        }
        if contents.seal.is_none() {
            drop(contents);
            let seal = self.write_seal()?;
            self.contents.lock().seal = Some(Arc::new(seal));
        }
        Ok(true)
    }

    /// Lists every unit's receipt in the stage record.
    fn write_seal(&self) -> Result<Seal> {
        if self.division.units == 0 {
            return Ok(Seal::default());
        }
        let path = layout::stage_record(self.fingerprint());
        let file = self.run.temporary(layout::WORK)?;
        let receipts = self.stored_in(0..self.division.units).map(|it| Ok(it?.entry.receipt));
        let mut out = BufWriter::new(file.as_file());
        StageRecord::write_sealed(self.fingerprint(), &self.division, receipts, &mut out)
            .with_context(|| self.run.cannot("write", &path))?;
        drop(out);
        self.close_packs();
        // Another process may have written the same file. It then stays, since it may have readers.
        if !has_contents(&self.run.path(&path), size_and_hash(file.path())?).unwrap_or(false) {
            self.run.replace_with(file, &path)?;
        }
        let cannot_read = || self.run.cannot("read", &path);
        let loaded = self.run.load_stage_record(self.fingerprint()).with_context(cannot_read)?;
        loaded.and_then(|loaded| loaded.seal).with_context(cannot_read)
    }

    fn compact(&self, block: u64) -> Result<()> {
        let units = self.blocks().units_of(block);
        let waiting = Vec::from_iter(
            units.clone().filter(|&unit| self.location(unit) == Some(Location::Waiting)),
        );
        if waiting.is_empty() {
            return Ok(());
        }
        let path = self.path(units.start, Location::Shared);
        // Another process may be doing the same, and deleting the packs as we read them. So
        // our own attempt may fail, and that matters only if the shared file is not there.
        let merged = self.temporary().and_then(|file| self.merge_waiting(&waiting, file));
        let published = merged.and_then(|file| self.run.publish(file, &path));
        if !self.load_if_present(&path)? {
            published?;
            bail!("{} vanished", self.run.path(&path).display());
        }
        for unit in waiting {
            let _ = self.run.remove(&self.path(unit, Location::Waiting));
        }
        Ok(())
    }

    /// Opens the pack of a waiting result, and returns it with its entry and its notes.
    fn open_waiting(&self, unit: u64) -> Result<(File, Entry, Vec<u8>)> {
        let path = self.path(unit, Location::Waiting);
        let open = || {
            let pack = self.open_checked(&path)?;
            let label = Label::read(&pack)?;
            self.identify(&path, &label)?;
            let entry = label.entries[0];
            let [start, end] = entry.notes.unwrap_or_default();
            let notes = read_at(&pack, start, end - start)?;
            anyhow::Ok((pack, entry, notes))
        };
        open().with_context(|| self.damaged(&path))
    }

    /// Fills a file with the results of units that are waiting.
    pub(super) fn merge_waiting(
        &self,
        waiting: &[u64],
        file: NamedTempFile,
    ) -> Result<NamedTempFile> {
        let cannot_write = || self.cannot_write(waiting[0]);
        let mut entries = Vec::new();
        if !self.spec.has_rows() {
            let mut merged = PackWriter::new(file);
            for &unit in waiting {
                let (pack, entry, notes) = self.open_waiting(unit)?;
                let extent = merged.copy_segment(&pack, entry.extent).with_context(cannot_write)?;
                let notes = merged.write_notes(&notes).with_context(cannot_write)?;
                entries.push(Entry { extent, notes, ..entry });
            }
            return merged.finish(&self.label(entries)).with_context(cannot_write);
        }
        let mut table = TableWriter::new(file, &self.spec.columns)?;
        for &unit in waiting {
            let (pack, entry, notes) = self.open_waiting(unit)?;
            let start = table.rows;
            for frame in pack::frames(&pack, entry.extent)? {
                frame.read(&pack, &mut |batch| table.write(&batch)).with_context(cannot_write)?;
            }
            let notes = table.write_notes(&notes).with_context(cannot_write)?;
            entries.push(Entry { extent: [start, table.rows], notes, ..entry });
        }
        table.finish(&self.label(entries)).with_context(cannot_write)
    }
}
