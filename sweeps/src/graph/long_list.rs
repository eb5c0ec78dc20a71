//! A list of texts in a [`Definition`](super::Definition) that may be longer than memory.
//!
//! A definition is hashed as JSON. It holds a placeholder for such a list, and the hash is taken as
//! if the list stood there.

use std::{fmt, sync::Arc};

use gamesweep_schemas::Fingerprint;
use hashbrown::HashMap;
use parking_lot::Mutex;
use serde_json::{Value, json};
use xxhash_rust::xxh3::Xxh3Default;

/// Texts that are kept elsewhere.
pub(crate) trait Texts: Send + Sync {
    /// Calls `visit` with each text, in order.
    fn each_text(&self, visit: &mut dyn FnMut(&str)) -> anyhow::Result<()>;
}

pub(super) struct LongList {
    texts: Arc<dyn Texts>,
    /// The state of the hash after the list, by the JSON that came before it. Thousands of stages
    /// may differ only in what comes after, and then the list is read once for them all.
    hashed: Mutex<HashMap<String, Xxh3Default>>,
}

impl LongList {
    pub fn new(texts: Arc<dyn Texts>) -> Self {
        Self { texts, hashed: Mutex::default() }
    }

    /// What stands for the list in a definition. No key of a sweep takes this text.
    pub fn placeholder() -> Value {
        json!("\0a long list")
    }

    /// The fingerprint of some JSON, with the list in the place of its placeholder.
    pub fn fingerprint(&self, json: &str) -> Fingerprint {
        let (before, after) = json
            .split_once(&Self::placeholder().to_string())
            .expect("a definition with a long list holds its placeholder");
        let mut hashed = self.hashed.lock();
        let mut hash = hashed.entry_ref(before).or_insert_with(|| self.hash_after(before)).clone();
        hash.update(after.as_bytes());
        Fingerprint(hash.digest128())
    }

    fn hash_after(&self, before: &str) -> Xxh3Default {
        let mut hash = Xxh3Default::new();
        hash.update(before.as_bytes());
        hash.update(b"[");
        let mut separator = "";
        let mut quoted = Vec::new();
        let read = self.texts.each_text(&mut |text| {
            quoted.clear();
            serde_json::to_writer(&mut quoted, text).expect("any text can be written to memory");
            hash.update(separator.as_bytes());
            hash.update(&quoted);
            separator = ",";
        });
        read.expect("a list that has just been written can be read back");
        hash.update(b"]");
        hash
    }
}

impl fmt::Debug for LongList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a long list")
    }
}
