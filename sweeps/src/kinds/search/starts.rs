//! The positions that a search starts from. A family may give more of them than memory holds, so
//! they are sorted in runs, which wait in a temporary file until they are merged.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
    ops::Range,
};

use anyhow::Result;
use gamesweep_games::{
    Dice, Fault,
    solve::{AnyRules, Mutation},
};

use crate::{
    file::document::Keys,
    graph::Texts,
    inputs::{
        entries::{Entries, Entry},
        family::Family,
    },
    kind::Planning,
};

/// The memory in which one run is sorted.
const RUN_BYTES: usize = 8 << 20;
/// A run is read back in this many pieces, so that merging holds little of each.
const PIECES_IN_A_RUN: u64 = 256;

/// The positions of round 0, each as the representative of its symmetries, in order and with no
/// repeats. The rules must be able to change them.
pub(super) fn starts_of(
    keys: Keys,
    planner: &mut dyn Planning,
    rules: &AnyRules,
) -> Result<Entries> {
    let named = keys.required("rules")?;
    let given = keys.get("start");
    let refusal = |fault: Fault| match given {
        Some(_) => named.error(fault.to_string()),
        None => named.error(format!("{fault}. If the rules are right, give the step a `start`")),
    };
    let mut written = Entries::default();
    if let Some(item) = given {
        let family = Family::parse(keys, planner.catalogue().library())?;
        written = family.positions(planner.loader(), item, rules)?;
    } else if let Some(family) = keys.get("for").or(keys.get("n")) {
        return Err(family.key_error("a family needs a `start` whose positions it repeats"));
    } else {
        for text in rules.smallest().map_err(refusal)? {
            written.push(Entry::plain(&text))?;
        }
    }
    if written.len() == 0 {
        let item = given.unwrap_or(named);
        return Err(item.error("a search needs at least one position to `start` from"));
    }
    let dice = &mut Dice::new(&[]);
    let mut sorter = TextSorter::new(RUN_BYTES);
    written.each(0..written.len(), |place, Entry { text, .. }| {
        if place == 0 {
            // One trial shows whether the rules can change a position at all.
            rules.mutated(text, &[Mutation::Change], dice).map_err(refusal)?;
        }
        // With no mutation, this only finds the representative.
        match rules.mutated(text, &[], dice).map_err(refusal)? {
            Some(start) => sorter.add(start.text()),
            None => Ok(()),
        }
    })?;
    drop(written);
    sorter.finish()
}

impl Texts for Entries {
    fn each_text(&self, visit: &mut dyn FnMut(&str)) -> Result<()> {
        self.each(0..self.len(), |_, entry| {
            visit(entry.text);
            Ok(())
        })
    }
}

/// Sorts any number of texts, and drops repeats.
struct TextSorter {
    run_bytes: usize,
    /// The texts since the last run, and the memory that they take.
    held: Vec<String>,
    held_bytes: usize,
    /// The sorted runs end to end, and the places of each.
    stored: Entries,
    runs: Vec<Range<u64>>,
}

impl TextSorter {
    fn new(run_bytes: usize) -> Self {
        let stored = Entries::default();
        Self { run_bytes, held: Vec::new(), held_bytes: 0, stored, runs: Vec::new() }
    }

    fn add(&mut self, text: String) -> Result<()> {
        self.held_bytes += text.capacity() + 2 * size_of::<String>();
        self.held.push(text);
        if self.held_bytes < self.run_bytes { Ok(()) } else { self.end_run() }
    }

    fn end_run(&mut self) -> Result<()> {
        self.held.sort_unstable();
        self.held.dedup();
        let start = self.stored.len();
        for text in self.held.drain(..) {
            self.stored.push(Entry::plain(&text))?;
        }
        self.runs.push(start..self.stored.len());
        self.held_bytes = 0;
        Ok(())
    }

    fn finish(mut self) -> Result<Entries> {
        self.end_run()?;
        let mut readers = Vec::from_iter(self.runs.into_iter().map(RunReader::new));
        let mut heads = BinaryHeap::new();
        for (run, reader) in readers.iter_mut().enumerate() {
            heads.extend(reader.next(&self.stored)?.map(|text| Reverse((text, run))));
        }
        let mut sorted = Entries::default();
        let mut last = None;
        while let Some(Reverse((text, run))) = heads.pop() {
            heads.extend(readers[run].next(&self.stored)?.map(|text| Reverse((text, run))));
            if last.as_ref() != Some(&text) {
                sorted.push(Entry::plain(&text))?;
                last = Some(text);
            }
        }
        Ok(sorted)
    }
}

struct RunReader {
    unread: Range<u64>,
    piece_len: u64,
    piece: VecDeque<String>,
}

impl RunReader {
    fn new(run: Range<u64>) -> Self {
        let piece_len = (run.end - run.start).div_ceil(PIECES_IN_A_RUN);
        Self { unread: run, piece_len, piece: VecDeque::new() }
    }

    fn next(&mut self, stored: &Entries) -> Result<Option<String>> {
        if self.piece.is_empty() {
            let end = self.unread.end.min(self.unread.start + self.piece_len);
            stored.each(self.unread.start..end, |_, entry| {
                self.piece.push_back(entry.text.to_owned());
                Ok(())
            })?;
            self.unread.start = end;
        }
        Ok(self.piece.pop_front())
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeSet, sync::Arc};

    use super::*;
    use crate::graph::Definition;

    #[test]
    fn starts_from_many_runs_have_the_order_and_the_fingerprints_of_a_list_in_memory() {
        let texts = Vec::from_iter((0..50_000u64).map(|n| format!("\"é\\{}", n * n % 30_011)));
        let mut sorter = TextSorter::new(100_000);
        texts.iter().for_each(|text| sorter.add(text.clone()).unwrap());
        assert!(sorter.runs.len() > 10);
        let search = || Definition::new("search").with("seed", 1).with("with", "x");
        let long = search().with_long_list("start", Arc::new(sorter.finish().unwrap()));
        let plain = search().with("start", BTreeSet::from_iter(&texts));
        for round in 0..3 {
            let hashes = |inner: &Definition| {
                let outer = Definition::new("rows").containing("source", inner).bound("n", round);
                [inner.fingerprint(), inner.lineage(), outer.fingerprint(), outer.lineage()]
            };
            assert_eq!(hashes(&long), hashes(&plain));
        }
    }
}
