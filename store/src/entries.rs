//! Finding a unit's entry, which stays in the label of its file until it is wanted.

use std::{ops::Range, sync::Arc};

use anyhow::{Context, Result};
use gamesweep_schemas::Receipt;

use crate::{
    directory::has_gone,
    label::{Entry, Label},
    stage::{Home, StageStore, Stored},
};

/// The entries of one block's shared file, in the order of their units.
pub(super) struct BlockEntries {
    block: u64,
    entries: Vec<Entry>,
}

impl StageStore {
    /// The results that some units have, in order.
    pub(super) fn stored_in(&self, units: Range<u64>) -> impl Iterator<Item = Result<Stored>> {
        let mut at_hand = None;
        let units = units.start..units.end.min(self.division.units);
        units.filter_map(move |unit| self.find(unit, &mut at_hand).transpose())
    }

    pub(super) fn stored(&self, unit: u64) -> Result<Option<Stored>> {
        self.find(unit, &mut None)
    }

    /// A unit's receipt, from its file or else from the seal.
    pub(super) fn known_receipt(&self, unit: u64) -> Result<Option<Receipt>> {
        match (self.stored(unit), self.seal()) {
            (Ok(Some(stored)), _) => Ok(Some(stored.entry.receipt)),
            (Ok(None), Some(seal)) => seal.receipt(unit).map(Some),
            // A complete run clears its large records away.
            (Err(error), Some(seal)) if has_gone(&error) => seal.receipt(unit).map(Some),
            (other, _) => other.map(|_| None),
        }
    }

    fn find(&self, unit: u64, at_hand: &mut Option<Arc<BlockEntries>>) -> Result<Option<Stored>> {
        let Some(mut home) = self.home(unit) else { return Ok(None) };
        let mut entry = self.entry(unit, home, at_hand);
        let was_gathered = home == Home::Waiting && entry.as_ref().is_err_and(has_gone);
        if was_gathered && self.adopt(&self.path(unit, Home::Shared))? {
            home = Home::Shared;
            entry = self.entry(unit, home, at_hand);
        }
        Ok(Some(Stored { entry: entry?, home }))
    }

    /// A unit's entry in the file that is its `home`. `at_hand` is the shared file's label that the
    /// caller last used, so that neighbours do not each read it.
    pub(super) fn entry(
        &self,
        unit: u64,
        home: Home,
        at_hand: &mut Option<Arc<BlockEntries>>,
    ) -> Result<Entry> {
        let among = |entries: &[Entry]| {
            let place = entries.binary_search_by_key(&unit, |entry| entry.unit).ok();
            place.map(|place| entries[place]).context("it has been replaced")
        };
        let entry = if home == Home::Shared {
            self.block_entries(unit, at_hand).and_then(|block| among(&block.entries))
        } else {
            self.entries_in(&self.path(unit, home)).and_then(|entries| among(&entries))
        };
        entry.with_context(|| self.damaged(&self.path(unit, home)))
    }

    fn block_entries(
        &self,
        unit: u64,
        at_hand: &mut Option<Arc<BlockEntries>>,
    ) -> Result<Arc<BlockEntries>> {
        let block = self.blocks().of(unit);
        let is_wanted = |known: &Arc<BlockEntries>| known.block == block;
        let known = at_hand
            .take()
            .filter(is_wanted)
            .or_else(|| self.last_block.lock().clone().filter(is_wanted));
        if let Some(known) = known {
            return Ok(at_hand.insert(known).clone());
        }
        let entries = self.entries_in(&self.path(unit, Home::Shared))?;
        let read = Arc::new(BlockEntries { block, entries });
        *self.last_block.lock() = Some(read.clone());
        Ok(at_hand.insert(read).clone())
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
