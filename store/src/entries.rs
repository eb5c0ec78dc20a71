//! Looking up a unit's entry. Entries stay in the labels of their files, and are read on demand.

use std::{ops::Range, sync::Arc};

use anyhow::{Context, Result};
use gamesweep_schemas::Receipt;

use crate::{
    directory::is_not_found,
    label::{Entry, Label},
    stage::{Location, StageStore, StoredResult},
};

/// The entries of one block's shared file, in the order of their units.
pub(super) struct BlockEntries {
    block: u64,
    entries: Vec<Entry>,
}

impl StageStore {
    /// The results of those units in a range that have one, in order.
    pub(super) fn stored_in(
        &self,
        units: Range<u64>,
    ) -> impl Iterator<Item = Result<StoredResult>> {
        let mut cached = None;
        let units = units.start..units.end.min(self.division.units);
        units.filter_map(move |unit| self.find(unit, &mut cached).transpose())
    }

    pub(super) fn stored(&self, unit: u64) -> Result<Option<StoredResult>> {
        self.find(unit, &mut None)
    }

    /// A unit's receipt, from its file or else from the seal.
    pub(super) fn known_receipt(&self, unit: u64) -> Result<Option<Receipt>> {
        match (self.stored(unit), self.seal()) {
            (Ok(Some(stored)), _) => Ok(Some(stored.entry.receipt)),
            (Ok(None), Some(seal)) => seal.receipt(unit).map(Some),
            // A complete run deletes its large files of records, and their receipts stay in the seal.
            (Err(error), Some(seal)) if is_not_found(&error) => seal.receipt(unit).map(Some),
            (Ok(None), None) => Ok(None),
            (Err(error), _) => Err(error),
        }
    }

    fn find(
        &self,
        unit: u64,
        cached: &mut Option<Arc<BlockEntries>>,
    ) -> Result<Option<StoredResult>> {
        let Some(mut location) = self.location(unit) else { return Ok(None) };
        let mut entry = self.entry(unit, location, cached);
        let was_compacted =
            location == Location::Waiting && entry.as_ref().is_err_and(is_not_found);
        if was_compacted && self.load_if_present(&self.path(unit, Location::Shared))? {
            location = Location::Shared;
            entry = self.entry(unit, location, cached);
        }
        Ok(Some(StoredResult { entry: entry?, location }))
    }

    /// Reads a unit's entry from the file at `location`. `cached` holds the label of the last
    /// shared file that the caller used, so that neighbouring units do not each read it.
    pub(super) fn entry(
        &self,
        unit: u64,
        location: Location,
        cached: &mut Option<Arc<BlockEntries>>,
    ) -> Result<Entry> {
        let among = |entries: &[Entry]| {
            let index = entries.binary_search_by_key(&unit, |entry| entry.unit).ok();
            index.map(|index| entries[index]).context("it has been replaced")
        };
        let entry = if location == Location::Shared {
            self.block_entries(unit, cached).and_then(|block| among(&block.entries))
        } else {
            self.entries_in(&self.path(unit, location)).and_then(|entries| among(&entries))
        };
        entry.with_context(|| self.damaged(&self.path(unit, location)))
    }

    fn block_entries(
        &self,
        unit: u64,
        cached: &mut Option<Arc<BlockEntries>>,
    ) -> Result<Arc<BlockEntries>> {
        let block = self.blocks().of(unit);
        let is_wanted = |known: &Arc<BlockEntries>| known.block == block;
        let known = cached
            .take()
            .filter(is_wanted)
            .or_else(|| self.last_block.lock().clone().filter(is_wanted));
        if let Some(known) = known {
            return Ok(cached.insert(known).clone());
        }
        let entries = self.entries_in(&self.path(unit, Location::Shared))?;
        let read = Arc::new(BlockEntries { block, entries });
        *self.last_block.lock() = Some(read.clone());
        Ok(cached.insert(read).clone())
    }

    fn entries_in(&self, path: &str) -> Result<Vec<Entry>> {
        let open = self.open_packs.lock().get(path).cloned();
        let label = match open {
            Some(file) => Label::read(&file)?,
            None => Label::read(&self.run.open(path)?)?,
        };
        self.identify(path, &label)?;
        Ok(label.entries)
    }
}
