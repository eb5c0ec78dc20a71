//! A sample of the positions that a user's rules are asked about, kept so that they can be checked.

use std::cell::{Cell, RefCell};

use hashbrown::HashSet;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Dice, rules::shaped::CheckSchedule};

/// The most positions that a reservoir holds.
const MOST_POSITIONS: usize = 4096;
/// The most text that a reservoir holds, in bytes.
const MOST_BYTES: usize = 1 << 19;
/// After this many positions, the sample forgets which ones it has seen.
const MOST_REMEMBERED: usize = 1 << 15;
/// A random number of positions is skipped between two that are looked at. The bound on that number
/// grows by one after this many looks, until it is [`WIDEST_GAP`].
const LOOKS_PER_WIDENING: usize = 4096;
const WIDEST_GAP: usize = 256;

/// The positions that one thread has met since its rules were last checked.
#[derive(Default)]
pub(crate) struct Sample {
    /// Positions that were read from text: those of rows and of expressions.
    given: Stream,
    /// Positions that were met in play. They would crowd the given ones out of a single sample.
    played: Stream,
    /// The hashes of recent positions, so that each is offered only once.
    seen: RefCell<HashSet<u64>>,
    is_used: Cell<bool>,
    uses_neighbours: Cell<bool>,
    /// A script with a shape is not sampled. This says when to check it instead.
    pub schedule: CheckSchedule,
}

/// One kind of position. At first each of them is looked at, and later only one now and then,
/// which keeps sampling cheap beside the quickest rules.
#[derive(Default)]
struct Stream {
    to_skip: Cell<usize>,
    reservoir: RefCell<Reservoir>,
}

/// A uniform sample of the positions that were offered to it.
struct Reservoir {
    positions: Vec<String>,
    bytes: usize,
    offers: usize,
    /// How many positions of its stream were ever looked at.
    looks: usize,
    dice: Dice,
}

impl Default for Reservoir {
    fn default() -> Self {
        Self { positions: Vec::new(), bytes: 0, offers: 0, looks: 0, dice: Dice::new(&[]) }
    }
}

impl Reservoir {
    /// How many positions to pass over before the next look. A fixed gap could keep in step with
    /// a pattern in the calls, so it is random.
    fn next_gap(&mut self) -> usize {
        self.looks += 1;
        self.dice.below(1 + (self.looks / LOOKS_PER_WIDENING).min(WIDEST_GAP))
    }

    fn offer(&mut self, position: String) {
        self.offers += 1;
        if self.positions.len() < MOST_POSITIONS && self.bytes < MOST_BYTES {
            self.bytes += position.len();
            self.positions.push(position);
            return;
        }
        if let Some(old) = self.positions.get_mut(self.dice.below(self.offers)) {
            self.bytes = self.bytes + position.len() - old.len();
            *old = position;
        }
        while self.bytes > 2 * MOST_BYTES {
            self.bytes -= self.remove_any().map_or(0, |removed| removed.len());
        }
    }

    fn remove_any(&mut self) -> Option<String> {
        let place = self.dice.below(self.positions.len());
        (place < self.positions.len()).then(|| self.positions.swap_remove(place))
    }
}

impl Sample {
    /// Notes a position that the rules have read.
    #[inline]
    pub(super) fn note_given(&self, text: &str) {
        self.is_used.set(true);
        self.note(&self.given, || text.to_owned());
    }

    /// Notes a position that was met in play. `text` is called only if it is looked at.
    #[inline]
    pub(super) fn note_played(&self, text: impl FnOnce() -> String) {
        self.note(&self.played, text);
    }

    pub(in crate::rules) fn note_use(&self) {
        self.is_used.set(true);
    }

    pub(super) fn note_use_of_neighbours(&self) {
        self.uses_neighbours.set(true);
    }

    #[inline]
    fn note(&self, stream: &Stream, text: impl FnOnce() -> String) {
        match stream.to_skip.get() {
            0 => self.look_at(stream, text()),
            remaining => stream.to_skip.set(remaining - 1),
        }
    }

    #[cold]
    fn look_at(&self, stream: &Stream, position: String) {
        let mut reservoir = stream.reservoir.borrow_mut();
        stream.to_skip.set(reservoir.next_gap());
        let mut seen = self.seen.borrow_mut();
        if seen.len() == MOST_REMEMBERED {
            seen.clear();
        }
        if seen.insert(xxh3_64(position.as_bytes())) {
            reservoir.offer(position);
        }
    }

    /// Whether the rules have been used since this was last asked.
    pub(crate) fn take_use(&self) -> bool {
        self.is_used.take()
    }

    /// Whether a search for records has asked the rules for `neighbours`.
    pub(crate) fn uses_neighbours(&self) -> bool {
        self.uses_neighbours.get()
    }

    /// Empties the sample. Its positions come in a random order, played and given ones in turn, so
    /// that any first few of them are a fair sample too. A played one comes first, so that a check
    /// does not ask in the same order as the computation, which started with a given one.
    pub(crate) fn take(&self) -> Vec<String> {
        let mut reservoirs = [&self.played, &self.given].map(|it| it.reservoir.borrow_mut());
        let mut positions = Vec::new();
        while reservoirs.iter().any(|reservoir| !reservoir.positions.is_empty()) {
            positions.extend(reservoirs.iter_mut().filter_map(|reservoir| reservoir.remove_any()));
        }
        for reservoir in &mut reservoirs {
            reservoir.bytes = 0;
            reservoir.offers = 0;
        }
        positions
    }
}
