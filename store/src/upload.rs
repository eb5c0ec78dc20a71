//! One unit's result on its way to disk.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use arrow_array::RecordBatch;
use gamesweep_schemas::{Notes, Receipt, RowDigest};
use tempfile::NamedTempFile;

use crate::{
    directory::CONFLICTS,
    label::Entry,
    pack::PackWriter,
    stage::{Location, Registration, StageStore, StoredResult},
    table_file::TableWriter,
};

/// What became of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Committed {
    /// The result is on disk, or one that agrees with it already was.
    Stored,
    /// The result was to replace a lost one of a sealed stage, but it leaves some rows unsolved. It
    /// was not stored, since later stages may have used those rows.
    TooFewRows,
}

/// Receives a unit's batches. If it is dropped before it commits, nothing of them remains.
pub struct Upload {
    pub store: Arc<StageStore>,
    pub unit: u64,
    digest: RowDigest,
    notes: Notes,
    /// The batches, while they are few enough to share a file.
    buffered: Vec<RecordBatch>,
    writer: Option<Writer>,
}

enum Writer {
    Table(Box<TableWriter>),
    Pack(PackWriter),
}

impl Upload {
    pub fn begin(store: Arc<StageStore>, unit: u64) -> Self {
        Self {
            store,
            unit,
            digest: RowDigest::default(),
            notes: Notes::default(),
            buffered: Vec::new(),
            writer: None,
        }
    }

    pub fn check_columns(&self, batch: &RecordBatch) -> Result<()> {
        let fits = batch.schema_ref().fields() == self.store.schema.fields();
        ensure!(fits, "{} gave the wrong columns", self.store.spec.describe(self.unit));
        Ok(())
    }

    pub fn push(&mut self, batch: RecordBatch) -> Result<()> {
        self.digest.update(&batch)?;
        if batch.num_rows() > 0 {
            self.buffered.push(batch);
        }
        if !self.is_small() {
            let writer = self.flush().with_context(|| self.store.cannot_write(self.unit))?;
            self.writer = Some(writer);
        }
        Ok(())
    }

    fn is_small(&self) -> bool {
        let so_far = Receipt { bytes: self.digest.bytes(), ..Receipt::default() };
        self.store.blocks().shares(self.unit, &so_far.with_notes(&self.notes))
    }

    /// Writes the buffered batches, and returns the writer, which it creates if there is none.
    fn flush(&mut self) -> Result<Writer> {
        let store = &self.store;
        let has_rows = self.store.spec.has_rows();
        let mut writer = match self.writer.take() {
            Some(writer) => writer,
            None if has_rows && !self.is_small() => {
                Writer::Table(Box::new(TableWriter::new(store.temporary()?, &store.spec.columns)?))
            }
            None => Writer::Pack(PackWriter::new(store.temporary()?)),
        };
        for batch in self.buffered.drain(..) {
            match &mut writer {
                Writer::Table(table) => table.write(&batch)?,
                Writer::Pack(pack) if has_rows => pack.write_rows(&batch)?,
                Writer::Pack(pack) => pack.write_records(&batch)?,
            }
        }
        Ok(writer)
    }

    pub fn receipt(&self) -> Receipt {
        self.digest.finish().with_notes(&self.notes)
    }

    /// Finishes the file without publishing it, and returns it with its entry.
    fn finish(&mut self) -> Result<(NamedTempFile, StoredResult)> {
        let writer = self.flush()?;
        let notes = self.notes.to_bytes()?;
        let receipt = self.receipt();
        let mut entry = Entry { unit: self.unit, receipt, extent: [0, receipt.rows], notes: None };
        let file = match writer {
            Writer::Table(mut table) => {
                entry.notes = table.write_notes(&notes)?;
                table.finish(&self.store.label(vec![entry]))?
            }
            Writer::Pack(mut pack) => {
                entry.extent = pack.end_segment()?;
                entry.notes = pack.write_notes(&notes)?;
                pack.finish(&self.store.label(vec![entry]))?
            }
        };
        let location = if self.is_small() { Location::Waiting } else { Location::Own };
        Ok((file, StoredResult { entry, location }))
    }

    /// Makes the result durable. A second result for a unit must agree with the first.
    pub fn commit(mut self, notes: Notes) -> Result<Committed> {
        self.notes = notes;
        let store = self.store.clone();
        let unit = self.unit;
        let receipt = self.receipt();
        if store.look_for(unit)? && store.agrees_with(unit, receipt, &self.notes)? {
            return Ok(Committed::Stored);
        }
        // If the stage is already sealed, the result must be the one that the seal lists.
        let listed = store.seal().map(|seal| seal.receipt(unit)).transpose()?;
        let is_as_listed = listed.is_none_or(|listed| listed.has_rows_of(&receipt));
        let is_first = !store.has_result(unit);
        if is_first && listed.is_some() && !receipt.unsolved.is_empty() {
            return Ok(Committed::TooFewRows);
        }
        let (mut file, stored) = self.finish().with_context(|| store.cannot_write(unit))?;
        let path = store.path(unit, stored.location);
        if is_first && is_as_listed {
            match store.run.publish(file, &path)? {
                Some(unpublished) => file = unpublished,
                None if store.register(&[stored.entry], stored.location)?
                    == Registration::Registered =>
                {
                    return Ok(Committed::Stored);
                }
                None => return Err(self.conflict(&path)),
            }
            // Another attempt has taken the file's name meanwhile, so compare with that one.
            if !store.look_for(unit)? {
                bail!("{}: a file came and went under its name", store.cannot_write(unit));
            }
            if store.agrees_with(unit, receipt, &self.notes)? {
                return Ok(Committed::Stored);
            }
        }
        let kept = format!("{CONFLICTS}/{}-{}", receipt.digest, path.replace('/', "-"));
        store.run.make_directory(CONFLICTS)?;
        store.run.publish(file, &kept)?;
        Err(self.conflict(&kept))
    }

    fn conflict(&self, second: &str) -> anyhow::Error {
        let store = &self.store;
        let unit = self.unit;
        let first = store.known_receipt(unit).ok().flatten().unwrap_or_default();
        anyhow!(
            "{} gave two different results, so a machine or the rules cannot be trusted. Both are \
             kept: the first has {} rows and the digest {}, and the second is {}",
            store.spec.describe(unit),
            first.rows,
            first.digest,
            store.run.path(second).display()
        )
    }
}

impl StageStore {
    /// Whether another attempt at a unit agrees with the stored result. It must have the same rows,
    /// unless one of the two left rows unsolved or the result depends on timing.
    pub fn agrees_with(&self, unit: u64, receipt: Receipt, notes: &Notes) -> Result<bool> {
        let Some(known) = self.known_receipt(unit)? else { return Ok(false) };
        if notes.depends_on_timing {
            return Ok(true);
        }
        if known.unsolved.is_empty() && receipt.unsolved.is_empty() {
            return Ok(known.has_rows_of(&receipt));
        }
        Ok(!self.has_result(unit) || self.notes(unit)?.agree(notes))
    }
}
