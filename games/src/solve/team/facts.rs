//! The costly entries of tables, on their way to other tables and to the run directory.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::messages::Id;
use crate::shapes::Key;

/// Runs store facts. Raise this when a key, or the 32 bits filed under it, could mean something else
/// than before. A key that is merely no longer used does no harm.
pub const FACTS_REVISION: u32 = 1;

/// This many of the latest facts are kept at each level of work. An older one is seldom missed, since a
/// costlier fact has been proved from it by then.
const KEPT_AT_A_LEVEL: usize = 1 << 15;
/// This many facts fit in one message.
pub(super) const MOST_IN_A_MESSAGE: usize = 100_000;
/// A count of nodes has at most 64 binary digits.
const LEVELS: usize = 65;
/// The source of a fact that no table is known to have.
pub(super) const NO_TABLE: Id = 0;

/// An entry of a transposition table, with its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fact {
    /// The key is kept as bytes, since it is random and would not be shorter as a number.
    key: [u8; 16],
    /// The 32 bits that the table has under the key.
    pub(super) value: u32,
    /// Its level of work.
    pub(super) work: u8,
}

impl Fact {
    pub(super) fn new(key: Key, value: u32, work: u8) -> Self {
        Self { key: key.to_le_bytes(), value, work }
    }

    pub(super) fn key(&self) -> Key {
        Key::from_le_bytes(self.key)
    }
}

#[derive(Default)]
struct Level {
    /// The facts, oldest first, each with the table that it came from.
    facts: VecDeque<(Fact, Id)>,
    /// How many older ones have been dropped.
    dropped: usize,
}

/// The facts of one scope.
pub(super) struct FactLog {
    levels: [Level; LEVELS],
    /// For each table, how many of each level's facts it has been sent.
    sent: HashMap<Id, [usize; LEVELS]>,
    /// Whether it has gained facts since they were last stored.
    pub has_changed: bool,
}

impl FactLog {
    /// Starts from some stored facts, among which the same one may come several times.
    pub fn new(stored: Vec<Fact>) -> Self {
        let levels = std::array::from_fn(|_| Level::default());
        let mut log = Self { levels, sent: HashMap::new(), has_changed: false };
        let mut seen = HashSet::new();
        for fact in stored.into_iter().filter(|fact| seen.insert((fact.key, fact.value))) {
            log.add(fact, NO_TABLE);
        }
        Self { has_changed: false, ..log }
    }

    pub fn add(&mut self, fact: Fact, source: Id) {
        let Some(level) = self.levels.get_mut(usize::from(fact.work)) else { return };
        if level.facts.len() == KEPT_AT_A_LEVEL {
            level.facts.pop_front();
            level.dropped += 1;
        }
        level.facts.push_back((fact, source));
        self.has_changed = true;
    }

    /// The facts that a table has not had yet, the costliest first.
    pub fn news_for(&mut self, table: Id) -> Vec<Fact> {
        let mut news = Vec::new();
        let sent = self.sent.entry(table).or_insert([0; LEVELS]);
        for (level, sent) in self.levels.iter().zip(sent).rev() {
            let first = sent.saturating_sub(level.dropped);
            let end = level.facts.len().min(first + MOST_IN_A_MESSAGE - news.len());
            let unsent = level.facts.range(first..end).filter(|(_, source)| *source != table);
            news.extend(unsent.map(|(fact, _)| *fact));
            *sent = level.dropped + end;
        }
        news
    }

    pub fn all(&self) -> Vec<Fact> {
        self.levels.iter().flat_map(|level| &level.facts).map(|(fact, _)| *fact).collect()
    }
}
