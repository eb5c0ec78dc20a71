//! What searches for the winner keep in an arena.

use super::proofs::{Key, Table};
use crate::{Dyadic, Game, values::cache::Memo};

/// What a search needs to know of a value, which is `mean + core`.
#[derive(Clone, Copy)]
pub(crate) struct Summary {
    pub mean: Dyadic,
    pub core: Game,
    /// The rest is about the core.
    pub key: Key,
    /// The stop that each player gets by moving first, as that player counts it.
    pub stops: [Dyadic; 2],
    pub temperature: Dyadic,
    /// Roughly how many subpositions it has.
    pub bulk: u32,
    /// If it is all-small, the least and the greatest stop of its atomic weight.
    pub weight: Option<[Dyadic; 2]>,
    /// Its atomic weight and its temperature, roughly, for ordering moves.
    pub ups: i32,
    pub heat: i32,
}

#[derive(Default)]
pub(crate) struct Searches {
    pub table: Table,
    pub table_limit: Option<usize>,
    pub summaries: Vec<Summary>,
    /// Each value's place among the summaries, from 1.
    pub places: Memo<u32>,
    /// How many options they have looked at.
    pub options_seen: u64,
    /// Whether they had room for more values, when they last looked.
    pub has_room: bool,
}

impl Searches {
    pub fn bytes(&self) -> usize {
        self.table.bytes() + size_of_val(&self.summaries[..]) + self.places.bytes()
    }
}
