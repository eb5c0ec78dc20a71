//! Keeping the arena small in units that go through many values, each of which they meet once.

use gamesweep_games::Arena;

/// What such a unit holds beside its arena: a run of records, some input, and a result's buffers.
const BYTES_BESIDE_ARENA: usize = 36 << 20;
/// The arena is measured once in this many rows.
const ROWS_BETWEEN_CHECKS: u64 = 64;

/// Empties the arena between rows, before it and the unit's buffers pass the thread's memory.
pub(crate) struct Trimmer {
    /// The bytes that the arena may keep.
    room: usize,
    /// The rows since the arena was emptied, or since the unit began.
    rows: u64,
    has_emptied: bool,
}

impl Trimmer {
    /// `memory` is the thread's share of `--memory`.
    pub fn new(memory: usize) -> Self {
        let room = memory.saturating_sub(BYTES_BESIDE_ARENA) / 5 * 3;
        Self { room: room.max(memory / 8), rows: 0, has_emptied: false }
    }

    /// Call this before each row, while no `Game` of the arena is held.
    #[inline]
    pub fn before_row(&mut self, arena: &mut Arena) {
        self.rows += 1;
        if !self.rows.is_multiple_of(ROWS_BETWEEN_CHECKS) || arena.bytes() <= self.room {
            return;
        }
        if self.has_emptied && self.rows == ROWS_BETWEEN_CHECKS {
            // It filled up at once, so the rows may share costly work that must not be done again.
            self.room = self.room.saturating_mul(2);
            return;
        }
        arena.clear();
        self.rows = 0;
        self.has_emptied = true;
    }
}
