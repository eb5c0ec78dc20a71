//! What an arena remembers of its values. The tables are kept apart from the modules that fill them
//! in, because those depend on the arena and the arena holds the tables. An entry is made only once
//! its answer is complete, so an interrupted computation leaves them sound.

mod fights;
mod layouts;
mod thermographs;

use fights::Fights;
pub use fights::Report;
use layouts::Layouts;
pub(crate) use layouts::{Layout, Style, Uptimal};
use thermographs::Thermographs;
pub(crate) use thermographs::{Thermograph, WallId};

use crate::{Game, values::cache::Memo};

/// The properties that are worked out on demand.
#[derive(Default)]
pub(crate) struct Known {
    pub negatives: Memo<u32>,
    pub stops: Memo<Option<[Game; 2]>>,
    pub birthdays: Memo<u64>,
    pub all_small: Memo<Option<bool>>,
    pub ids: Memo<u128>,
    /// A copy of `Arena::pool` with each side sorted by id. It is filled in as ids become known.
    pub pool_by_id: Vec<Game>,
    pub atomic_weights: Memo<Option<Game>>,
    pub reduced: Memo<Option<Game>>,
    pub thermographs: Thermographs,
    pub layouts: Layouts,
    pub encoder: Encoder,
    pub fights: Fights,
}

impl Known {
    pub fn bytes(&self) -> usize {
        self.negatives.bytes()
            + self.stops.bytes()
            + self.birthdays.bytes()
            + self.all_small.bytes()
            + self.ids.bytes()
            + size_of_val(&self.pool_by_id[..])
            + self.atomic_weights.bytes()
            + self.reduced.bytes()
            + self.thermographs.bytes()
            + self.layouts.bytes()
            + self.encoder.bytes()
            + self.fights.bytes()
    }
}

/// The state of `Arena::write_form`. It numbers the entries of all the forms that it writes in one
/// sequence, so nothing is reset between forms.
#[derive(Default)]
pub(crate) struct Encoder {
    /// The number of the latest entry that was written for each value.
    pub entries: Memo<u64>,
    /// How many entries have been written in all, and how many before the current form.
    pub written: u64,
    pub written_before: u64,
}

impl Encoder {
    pub fn bytes(&self) -> usize {
        self.entries.bytes()
    }
}
