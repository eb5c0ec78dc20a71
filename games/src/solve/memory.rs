//! How searches share an arena's budget with the values.

use crate::{
    Arena,
    values::known::{Key, Searches},
};

/// The table of an arena that has no budget stops here.
const DEFAULT_TABLE_BYTES: usize = 1 << 30;

impl Arena {
    /// Keeps the table of searches smaller than the budget would, until the arena is cleared.
    pub fn limit_table(&mut self, bytes: usize) {
        self.known.searches.table_limit = Some(bytes);
    }

    /// How many options its searches have looked at.
    pub fn options_seen(&self) -> u64 {
        self.known.searches.options_seen
    }

    /// Counts the options of a position that is being searched.
    #[inline]
    pub(super) fn see_options(&mut self, count: usize) -> crate::Result<()> {
        crate::watch::count_subposition();
        let before = self.known.searches.options_seen;
        self.known.searches.options_seen += count as u64 + 1;
        if before / 64 != self.known.searches.options_seen / 64 {
            self.known.searches.has_room = self.has_room_for_values();
        }
        self.spend(count)
    }

    /// Keeps a fact, whose proof began when so many options had been seen.
    #[inline]
    pub(super) fn remember(&mut self, key: Key, fact: u32, began: u64) {
        let (budget, Searches { table, options_seen, table_limit, .. }) =
            (self.budget(), &mut self.known.searches);
        let share = if budget == usize::MAX { DEFAULT_TABLE_BYTES } else { budget / 2 };
        table.set(key, fact, *options_seen - began, || table_limit.unwrap_or(share));
    }

    /// Clears the arena if earlier values have left a search no room for its own.
    pub fn make_room_for_search(&mut self) {
        if !self.has_room_for_values() {
            self.clear();
        }
    }

    /// Whether a search may go on making values that it could do without.
    pub(crate) fn has_room_for_values(&self) -> bool {
        self.bytes() - self.known.searches.table.bytes() < self.budget() / 4
    }
}
