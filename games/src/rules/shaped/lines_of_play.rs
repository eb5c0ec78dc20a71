//! Telling whether two sums have the same lines of play, by playing them out with no splitting and
//! no symmetry.
//!
//! A sum's *signature* is a hash of the signatures of its options, and so of its whole game tree.

use hashbrown::HashMap;

use super::ShapedRules;
use crate::{
    Player,
    shapes::{Key, OptionList, Packed, key_of, key_of_words},
    stack::with_stack,
};

/// Playing out one list of sums gives up after this many options.
const MOST_OPTIONS: usize = 300_000;
/// It also gives up at this depth.
const MOST_MOVES: usize = 1000;

/// Combines the hash of an option with the points that the move to it gains.
pub(super) fn with_gain(signature: Key, gain: i64) -> Key {
    signature.wrapping_add(gain as Key)
}

/// A cache of signatures, by the key of the sum.
#[derive(Default)]
pub(super) struct LinesOfPlay {
    signatures: HashMap<Key, Key>,
    options_left: usize,
}

impl LinesOfPlay {
    /// Returns the signature of each sum. Returns `None` if they are too large to play out, or if
    /// the script fails.
    pub fn signatures<'a>(
        &mut self,
        rules: &ShapedRules,
        sums: impl Iterator<Item = &'a [Packed]>,
    ) -> Option<Vec<Key>> {
        if self.signatures.len() > MOST_OPTIONS {
            self.signatures.clear();
        }
        self.options_left = MOST_OPTIONS;
        sums.map(|sum| self.signature(rules, sum, 0)).collect()
    }

    fn signature(&mut self, rules: &ShapedRules, sum: &[Packed], depth: usize) -> Option<Key> {
        let key = sum.iter().fold(0, |key: Key, part| key.wrapping_add(key_of_words(part)));
        if let Some(&signature) = self.signatures.get(&key) {
            return Some(signature);
        }
        if depth == MOST_MOVES {
            return None;
        }
        let listed = &mut OptionList::default();
        let mut sides = [Vec::new(), Vec::new()];
        for player in Player::BOTH {
            let signatures = &mut sides[player as usize];
            for (place, part) in sum.iter().enumerate() {
                rules.script.moves.list(part, player, listed).ok()?;
                let count = listed.count(rules.fields());
                self.options_left = self.options_left.checked_sub(1 + count)?;
                for index in 0..count {
                    let mut option = [&sum[..place], &sum[place + 1..]].concat();
                    option.extend(listed.option(index, rules.fields()).map(Packed::from_slice));
                    let signature = with_stack(|| self.signature(rules, &option, depth + 1))?;
                    signatures.push(with_gain(signature, listed.gain(index)));
                }
            }
            signatures.sort_unstable();
            signatures.dedup();
        }
        let signature = key_of(&sides);
        self.signatures.insert(key, signature);
        Some(signature)
    }
}
