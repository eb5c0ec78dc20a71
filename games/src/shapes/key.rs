//! Hashes that are so wide that tables store them in place of positions, and ignore collisions.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::xxh3_128;

/// A 128-bit hash. It has no random seed, so every thread and every process finds the same one.
pub type Key = u128;

/// The key of all the bytes that `Hash` writes.
#[inline]
pub(crate) fn key_of(item: &impl Hash) -> Key {
    let mut hasher = KeyHasher { buffer: [0; 128], length: 0 };
    item.hash(&mut hasher);
    hasher.key()
}

/// Collects the bytes and hashes them at the end, which is quicker for short input than a stream.
struct KeyHasher {
    buffer: [u8; 128],
    length: usize,
}

impl KeyHasher {
    #[inline]
    fn key(&self) -> Key {
        xxh3_128(&self.buffer[..self.length])
    }

    /// Replaces the buffer's contents, and `bytes` that do not fit after them, by their hashes.
    #[cold]
    fn write_long(&mut self, bytes: &[u8]) {
        let hashes = [self.key(), xxh3_128(bytes)];
        self.buffer[..32].copy_from_slice(hashes.map(u128::to_le_bytes).as_flattened());
        self.length = 32;
    }
}

impl Hasher for KeyHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        match self.buffer.get_mut(self.length..self.length + bytes.len()) {
            Some(room) => {
                room.copy_from_slice(bytes);
                self.length += bytes.len();
            }
            None => self.write_long(bytes),
        }
    }

    fn finish(&self) -> u64 {
        self.key() as u64
    }
}
