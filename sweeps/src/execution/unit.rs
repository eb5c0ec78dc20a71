//! A unit that is being run, and what its thread keeps between units.

use std::ops::Range;

use gamesweep_games::{
    Arena,
    solve::{HubLink, Library},
};
use gamesweep_schemas::{Division, Notes, Size, StageSpec, records};

use super::{
    cache::Cache,
    inputs::{Inputs, Span},
};

/// A slice of a bucket holds at least this much, however little memory there is.
const LEAST_SLICE_BYTES: usize = 2 << 20;

/// What one thread keeps warm between units.
pub struct Workspace {
    pub(crate) arena: Arena,
    pub(crate) library: Library,
    /// The thread's share of `--memory`, in bytes.
    pub(crate) memory: usize,
    /// The step of the last unit that it ran.
    pub(crate) last_step: String,
}

impl Workspace {
    /// Lets the thread share hard rows with others, through a link to their hub.
    pub fn join(&mut self, link: impl HubLink + 'static) {
        self.library.join(link);
    }
}

pub(crate) struct Unit<'a> {
    pub stage: &'a StageSpec,
    pub index: u64,
    pub division: &'a Division,
    pub inputs: Inputs<'a>,
    pub arena: &'a mut Arena,
    pub library: &'a mut Library,
    /// Its thread's share of `--memory`, in bytes.
    pub memory: usize,
    pub cache: &'a Cache,
    /// When it gives out its counts, its rankings or the records that it regroups.
    pub flush: super::Flush,
    /// Whether a stage of this plan will want its values again.
    pub are_forms_wanted: bool,
    /// What the unit reports besides its rows.
    pub notes: Notes,
}

impl Unit<'_> {
    /// The bytes that it may use beside the arena.
    pub fn spare_memory(&self) -> usize {
        self.memory / 8
    }

    /// This unit's share of `0..total`.
    pub fn share(&self, total: u64) -> Range<u64> {
        gamesweep_schemas::share(total, self.index, self.division.units)
    }

    /// This unit's share of the units of all its inputs.
    pub fn spans(&self) -> Vec<Span> {
        self.inputs.spans(self.share(Size::total(self.inputs.sizes).units))
    }

    /// This unit's range of the keys of a shuffle.
    pub fn bucket(&self) -> records::Keys {
        records::bucket(self.index, self.division.units)
    }

    /// This unit's [`bucket`](Self::bucket) of records of this total size, cut into slices that fit in
    /// its spare memory.
    pub fn bucket_slices(&self, size: Size) -> Vec<records::Keys> {
        let room = self.spare_memory().max(LEAST_SLICE_BYTES) as u64;
        let slices = (size.bytes / self.division.units).div_ceil(room).max(1);
        let slice = |place| records::bucket(place, self.division.units * slices);
        (self.index * slices..(self.index + 1) * slices).map(slice).collect()
    }
}
