//! Censuses of all the words over an alphabet: strips, boards and rows of heaps.

use std::ops::ControlFlow;

use super::census::{AnyCensus, Census, Count, EachPosition, MAX_POSITIONS, Share};

/// A set of words of one length, in dictionary order.
#[derive(Clone, Copy)]
pub(super) struct Words {
    /// A letter is a number below this.
    pub letters: u32,
    /// Each word has at least one *high* letter, which is this or more. That is how a row's largest
    /// heap gets a lower bound.
    pub threshold: u32,
    pub length: u32,
    /// For a board, the length of its rows.
    pub columns: u32,
}

impl Words {
    pub fn all(letters: usize, length: u32) -> Self {
        Self { letters: letters as u32, threshold: 0, length, columns: length }
    }

    /// Counts the ways to finish a word with `length` more letters, given whether it has a high
    /// letter already. Returns `None` if the count overflows.
    fn endings(self, length: u32, has_high: bool) -> Option<u64> {
        let power = |letters| u128::from(letters).checked_pow(length);
        let lacking = if has_high { 0 } else { power(self.threshold)? };
        u64::try_from(power(self.letters)?.saturating_sub(lacking)).ok()
    }

    fn count(self) -> u64 {
        self.endings(self.length, false).unwrap_or(u64::MAX)
    }

    /// The word that has `rank` others before it.
    fn nth(self, mut rank: u64) -> Vec<u32> {
        let mut word = Vec::new();
        let mut has_high = false;
        for rest in (0..self.length).rev() {
            let endings = |has_high| self.endings(rest, has_high).unwrap_or(u64::MAX);
            // A word that has no high letter yet has fewer endings if its next letter is low too.
            // Those words come first. From `first_free` on, a letter may be followed by anything.
            let first_free = if has_high { 0 } else { self.threshold };
            let before_free = endings(false).saturating_mul(first_free.into());
            let (first, each) = if rank < before_free {
                (0, endings(false))
            } else {
                rank -= before_free;
                has_high = true;
                (first_free, endings(true))
            };
            word.push(first + (rank / each) as u32);
            rank %= each;
        }
        word
    }

    /// Changes a word into the next one.
    #[inline]
    fn advance(self, word: &mut [u32]) {
        for letter in word.iter_mut().rev() {
            *letter += 1;
            if *letter < self.letters {
                break;
            }
            *letter = 0;
        }
        // The next word that has a high letter differs from this one only in its last letter.
        if word.iter().all(|&letter| letter < self.threshold)
            && let Some(last) = word.last_mut()
        {
            *last = self.threshold;
        }
    }
}

/// The census of these sets of words. `make` turns a word into a position and its size, and `cost`
/// is the [cost](Count::cost) of one.
pub(super) fn census<P: 'static>(
    sets: impl IntoIterator<Item = Words>,
    cost: u64,
    make: impl Fn(&[u32], Words) -> (P, u32) + 'static,
) -> Result<AnyCensus<P>, String> {
    let sets = Vec::from_iter(sets.into_iter().filter(|words| words.threshold < words.letters));
    let positions = sets.iter().fold(0, |total: u64, words| total.saturating_add(words.count()));
    if positions > MAX_POSITIONS {
        let digits = |words: &Words| f64::from(words.length) * f64::from(words.letters).log10();
        let digits = sets.iter().map(digits).fold(0.0, f64::max);
        return Err(format!("that is about 10^{digits:.0} positions; a census has at most 2^44"));
    }
    Ok(Box::new(WordCensus { sets, count: Count { positions, exact: true, cost }, make }))
}

struct WordCensus<F> {
    sets: Vec<Words>,
    count: Count,
    make: F,
}

impl<P, F: Fn(&[u32], Words) -> (P, u32)> Census<P> for WordCensus<F> {
    fn count(&self) -> Count {
        self.count
    }

    fn visit(&self, share: Share, each: &mut EachPosition<P>) -> ControlFlow<()> {
        // A share takes the same fraction of the words of each length, so its short words are
        // mostly prefixes of its long ones.
        for &words in &self.sets {
            let ranks = share.of(words.count());
            let mut word = words.nth(ranks.start);
            for _ in ranks {
                let (position, size) = (self.make)(&word, words);
                each(position, size)?;
                words.advance(&mut word);
            }
        }
        ControlFlow::Continue(())
    }
}
