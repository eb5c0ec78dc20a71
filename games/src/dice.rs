//! Seeded pseudo-random numbers.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A pseudo-random generator that gives the same numbers on every machine.
pub struct Dice {
    seed: u64,
    throws: u64,
}

impl Dice {
    /// Seeds a generator from several numbers, such as the user's seed, a round and a unit.
    pub fn new(seeds: &[u64]) -> Self {
        let bytes = Vec::from_iter(seeds.iter().flat_map(|number| number.to_le_bytes()));
        Self { seed: xxh3_64(&bytes), throws: 0 }
    }

    /// Returns the next 64 random bits.
    pub fn word(&mut self) -> u64 {
        self.throws += 1;
        xxh3_64_with_seed(&self.throws.to_le_bytes(), self.seed)
    }

    /// Returns a number from 0 to `count - 1`, or 0 if `count` is 0.
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.word()) * count as u128) >> 64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }
}
