//! The description of everything that a stage's rows depend on, besides its inputs.
//!
//! A definition has three sorts of member:
//!
//! - A *parameter*, such as the rules, is fixed for the life of a table.
//! - A *bound*, such as the largest size of board, may change within a run.
//! - A *revision* numbers the versions of an algorithm, and is raised by a correction.
//!
//! Its *fingerprint* is a hash of all three, and its *lineage* is a hash that leaves out the bounds
//! and the revisions.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use gamesweep_schemas::Fingerprint;
use serde::Serialize;
use serde_json::{Value, json};

use super::long_list::{LongList, Texts};

/// Results are filed under a hash of this, so its keys and values must never change their spelling.
/// Some of them therefore keep words that the code no longer uses.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Definition {
    name: &'static str,
    parameters: BTreeMap<&'static str, Value>,
    bounds: BTreeMap<&'static str, Value>,
    revisions: BTreeMap<String, u32>,
    /// The names of the algorithms, columns and rulesets that it uses, at any revision.
    #[serde(skip)]
    pub(super) uses: BTreeSet<String>,
    /// The list that one of its parameters stands for, if there is one.
    #[serde(skip)]
    long_list: Option<Arc<LongList>>,
}

impl Definition {
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            parameters: BTreeMap::new(),
            bounds: BTreeMap::new(),
            revisions: BTreeMap::new(),
            uses: BTreeSet::new(),
            long_list: None,
        }
    }

    /// Adds a parameter. A run refuses a sweep in which one has changed.
    pub fn with(mut self, key: &'static str, value: impl Serialize) -> Self {
        self.parameters.insert(key, json!(value));
        self
    }

    /// Adds a parameter that is a list of texts, without copying them into memory. It hashes as it
    /// would by [`with`](Self::with). A definition takes only one such list.
    pub fn with_long_list(mut self, key: &'static str, texts: Arc<dyn Texts>) -> Self {
        self.long_list = Some(Arc::new(LongList::new(texts)));
        self.with(key, LongList::placeholder())
    }

    /// Adds a bound. It may change within a run, whose tables then grow or shrink.
    pub fn bound(mut self, key: &'static str, value: impl Serialize) -> Self {
        self.bounds.insert(key, json!(value));
        self
    }

    /// Adds the revision of an algorithm, a column or a ruleset that is used. When a correction
    /// raises it, what used it is computed again.
    pub fn revision(mut self, of: &str, revision: u32) -> Self {
        self.uses.insert(of.to_owned());
        if revision > 1 {
            self.revisions.insert(of.to_owned(), revision);
        }
        self
    }

    pub fn revisions<'a>(self, revisions: impl IntoIterator<Item = &'a (String, u32)>) -> Self {
        revisions.into_iter().fold(self, |all, (of, revision)| all.revision(of, *revision))
    }

    /// Nests the whole of another definition under `key`.
    pub fn containing(mut self, key: &'static str, other: &Self) -> Self {
        self.revisions.extend(other.revisions.clone());
        self.uses.extend(other.uses.clone());
        self.long_list = self.long_list.or_else(|| other.long_list.clone());
        self.with(key, (other.name, &other.parameters)).bound(key, &other.bounds)
    }

    /// Whether anything that it uses is past its first revision.
    pub fn is_revised(&self) -> bool {
        !self.revisions.is_empty()
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.hash(&json!(self))
    }

    /// The hash that stays the same as a table grows.
    pub fn lineage(&self) -> Fingerprint {
        self.hash(&json!((self.name, &self.parameters)))
    }

    fn hash(&self, json: &Value) -> Fingerprint {
        match &self.long_list {
            Some(list) => list.fingerprint(&json.to_string()),
            None => Fingerprint::of(json.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_or_a_revision_changes_the_fingerprint_and_not_the_lineage() {
        let nest = |inner: Definition| Definition::new("rows").containing("source", &inner);
        let first = || Definition::new("census").with("rules", "cram").bound("cells", 3);
        for other in [first().bound("cells", 4), first().revision("cram", 2)] {
            assert_ne!(nest(other.clone()).fingerprint(), nest(first()).fingerprint());
            assert_eq!(nest(other).lineage(), nest(first()).lineage());
        }
        assert_eq!(first().revision("cram", 1).fingerprint(), first().fingerprint());
        assert_ne!(nest(first().with("rules", "col")).lineage(), nest(first()).lineage());
    }
}
