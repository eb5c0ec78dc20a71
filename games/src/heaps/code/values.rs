//! The Grundy values of a code.
//!
//! A move leaves some *total* of counters, in up to three heaps. For each total and number of heaps
//! there is a set of the values that can result, and the values of a heap's options are a union of
//! such sets. Those that the repeating digits allow are gathered as the heaps grow, in one set for
//! each place in the digits' cycle.

use std::collections::VecDeque;

use super::{Code, MOST_PARTS};
use crate::{Error, Result, watch};

const WORD: usize = u64::BITS as usize;

#[derive(Clone, Default)]
struct ValueSet(Vec<u64>);

impl ValueSet {
    fn widen(&mut self, words: usize) {
        self.0.resize(self.0.len().max(words), 0);
    }

    #[inline]
    fn insert(&mut self, value: u16) {
        let value = usize::from(value);
        if self.0.len() <= value / WORD {
            self.widen((value / WORD + 1).next_power_of_two());
        }
        self.0[value / WORD] |= 1 << (value % WORD);
    }

    fn insert_all(&mut self, other: &Self) {
        self.widen(other.0.len());
        self.0.iter_mut().zip(&other.0).for_each(|(mine, theirs)| *mine |= theirs);
    }

    fn mex(&self) -> usize {
        let full = self.0.iter().take_while(|&&word| word == u64::MAX).count();
        full * WORD + self.0.get(full).map_or(0, |word| word.trailing_ones() as usize)
    }
}

/// The values of the splits of one total into two heaps.
fn pairs_of(values: &[u16], total: usize) -> ValueSet {
    let mut set = ValueSet::default();
    (1..=total / 2).for_each(|smaller| set.insert(values[smaller] ^ values[total - smaller]));
    set
}

/// The values of the splits of one total into three heaps. All values fit in `words` words.
fn triples_of(values: &[u16], pairs: &[ValueSet], total: usize, words: usize) -> ValueSet {
    // The high bits of a nim-sum move whole words. The low bits move bits within each word, which
    // is done only once for all the heaps that have the same low bits.
    let mut by_low_bits = vec![0; WORD * words];
    for (least, &value) in (1..=total / 3).zip(values.iter().skip(1)) {
        let value = usize::from(value);
        let row = &mut by_low_bits[value % WORD * words..][..words];
        for (place, word) in pairs[total - least].0.iter().enumerate() {
            row[place ^ (value / WORD)] |= word;
        }
    }
    let mut set = vec![0; words];
    for (low_bits, row) in by_low_bits.chunks(words).enumerate() {
        set.iter_mut().zip(row).for_each(|(all, &word)| *all |= nim_add(word, low_bits));
    }
    ValueSet(set)
}

/// Moves each bit of a word to the nim-sum of its place and `value`.
fn nim_add(mut word: u64, value: usize) -> u64 {
    for distance in [1, 2, 4, 8, 16, 32].into_iter().filter(|distance| value & distance != 0) {
        let lower_halves = u64::MAX / ((1 << distance) + 1);
        word = (word & lower_halves) << distance | (word >> distance) & lower_halves;
    }
    word
}

/// The values of the ways to leave some counters in no, one, two and three heaps.
type ByParts = [ValueSet; MOST_PARTS + 1];

/// Adds Grundy values until there are `heaps`, with tables of at most `bytes`.
pub(in crate::heaps) fn extend_values(
    code: &Code,
    values: &mut Vec<u16>,
    heaps: usize,
    bytes: usize,
) -> Result<()> {
    let known = values.len();
    let cycle = code.repeating.len();
    let most_parts = code.most_parts();
    let mut largest = values.iter().copied().max().unwrap_or(0);
    // These are the pairs of every total, which are kept only if triples are made from them.
    let mut all_pairs = Vec::new();
    // These are the pairs and triples of the totals that the first digits leave, the largest first.
    let mut near = VecDeque::<[ValueSet; 2]>::new();
    // These hold the smaller totals, by their remainder in the cycle.
    let mut far = vec![ByParts::default(); cycle];
    for heap in 0..heaps {
        let words = (usize::from(largest) / WORD + 1).next_power_of_two();
        let sets = all_pairs.len() + if most_parts >= 2 { 2 * near.len() } else { 0 };
        if sets * (size_of::<ValueSet>() + words * size_of::<u64>()) > bytes {
            return Err(Error::OutOfMemory);
        }
        if heap % 64 == 63 {
            watch::check()?;
        }
        let mut splits = <[ValueSet; 2]>::default();
        if most_parts >= 2 {
            splits[0] = pairs_of(values, heap);
        }
        if most_parts == 3 {
            all_pairs.push(splits[0].clone());
            if !code.ends() || heap + code.lead() >= known {
                splits[1] = triples_of(values, &all_pairs, heap, words);
            }
        }
        near.push_front(splits);
        if let Some(total) = heap.checked_sub(code.lead() + 1)
            && let Some([pairs, triples]) = near.pop_back()
            && let Some(remainder) = total.checked_rem(cycle)
        {
            let gathered = &mut far[remainder];
            // Unsplit, the total is one heap, or no heap if it is 0.
            gathered[total.min(1)].insert(values[total]);
            gathered[2].insert_all(&pairs);
            gathered[3].insert_all(&triples);
        }
        if heap >= known {
            let mex = options_of(code, values, &near, &far).mex();
            values.push(u16::try_from(mex).or(Err(Error::LargeGrundyValue))?);
            largest = largest.max(values[heap]);
        }
    }
    Ok(())
}

/// The values of the options of the heap that comes after `values`.
fn options_of(
    code: &Code,
    values: &[u16],
    near: &VecDeque<[ValueSet; 2]>,
    far: &[ByParts],
) -> ValueSet {
    let heap = values.len();
    let mut options = ValueSet::default();
    for (taken, splits) in near.iter().enumerate() {
        let total = heap - taken;
        if code.allows(taken, total.min(1)) {
            options.insert(values[total]);
        }
        for (_, set) in (2..).zip(splits).filter(|&(parts, _)| code.allows(taken, parts)) {
            options.insert_all(set);
        }
    }
    for taken in (code.lead() + 1..=heap).take(far.len()) {
        let gathered = far[(heap - taken) % far.len()].iter().enumerate();
        for (_, set) in gathered.filter(|&(parts, _)| code.allows(taken, parts)) {
            options.insert_all(set);
        }
    }
    options
}
