//! Caches of results. Those about pairs of games may be overwritten, and those about one game stay.

use crate::Game;

/// A direct-mapped cache of a function of two games. It doubles while it is busy, up to a limit.
pub(crate) struct PairCache {
    /// A slot holds the two games and the result. It is free if all are zero, since no caller
    /// stores the pair (0, 0).
    slots: Vec<[u32; 3]>,
    shift: u32,
    stores: usize,
    max_slots: usize,
}

impl PairCache {
    const FIRST_SLOTS: usize = 1 << 10;

    pub fn new(max_bytes: usize) -> Self {
        Self {
            slots: vec![[0; 3]; Self::FIRST_SLOTS],
            shift: 64 - Self::FIRST_SLOTS.ilog2(),
            stores: 0,
            max_slots: max_bytes / size_of::<[u32; 3]>(),
        }
    }

    #[inline]
    fn slot(&self, a: u32, b: u32) -> usize {
        let key = u64::from(a) << 32 | u64::from(b);
        (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> self.shift) as usize
    }

    #[inline]
    pub fn get(&self, a: Game, b: Game) -> Option<u32> {
        let [x, y, result] = self.slots[self.slot(a.0, b.0)];
        (x == a.0 && y == b.0).then_some(result)
    }

    #[inline]
    pub fn set(&mut self, a: Game, b: Game, result: u32) {
        let slot = self.slot(a.0, b.0);
        self.slots[slot] = [a.0, b.0, result];
        self.stores += 1;
        if self.stores > self.slots.len() {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        self.stores = 0;
        let old = self.slots.len();
        if old * 2 > self.max_slots {
            return;
        }
        self.slots.resize(old * 2, [0; 3]);
        self.shift -= 1;
        // Slot i splits into 2i and 2i + 1, so going down overwrites nothing unread.
        for index in (0..old).rev() {
            let entry = std::mem::take(&mut self.slots[index]);
            if entry[..2] != [0, 0] {
                let slot = self.slot(entry[0], entry[1]);
                self.slots[slot] = entry;
            }
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.slots[..])
    }
}

/// Holds a property of each game, once it has been computed. The default value means unknown.
#[derive(Default)]
pub(crate) struct Memo<T>(Vec<T>);

impl<T: Copy + Default + PartialEq> Memo<T> {
    #[inline]
    pub fn get(&self, game: Game) -> Option<T> {
        self.0.get(game.index()).copied().filter(|&known| known != T::default())
    }

    #[inline]
    pub fn set(&mut self, game: Game, known: T) -> T {
        if game.index() >= self.0.len() {
            self.0.resize(game.index() + 256, T::default());
        }
        self.0[game.index()] = known;
        known
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }
}
