//! Toppling Dominoes: push one of your own, or an `e`, either way; it falls with all beyond it.

use super::ruleset::{Ruleset, Sweepable};
use crate::{
    Player,
    shapes::{
        all::All,
        census::AnyCensus,
        strip::{self, Strip, strip_methods},
    },
};

pub(super) const LETTERS: &str = "lre";

pub(super) struct TopplingDominoes;

impl Ruleset for TopplingDominoes {
    type Position = Strip;

    strip_methods!(LETTERS);

    fn options(&self, row: &Strip, player: Player, out: &mut Vec<Strip>) -> Result<(), String> {
        let theirs = b"rl"[player as usize];
        // Shortest first, which keeps a solver from going deep.
        for standing in 0..row.len() {
            if row[standing] != theirs {
                out.push(Strip::from_slice(&row[..standing]));
            }
            let mirror = row.len() - 1 - standing;
            if row[mirror] != theirs {
                out.push(Strip::from_slice(&row[mirror + 1..]));
            }
        }
        Ok(())
    }

    fn normalize(&self, mut row: Strip) -> Result<Strip, String> {
        if row.iter().rev().lt(&row) {
            row.reverse();
        }
        Ok(row)
    }
}

impl Sweepable for TopplingDominoes {
    const KEEPS_PLAY: bool = true;
    /// A row has only as many subpositions as it has stretches.
    const SMALL: u32 = u32::MAX;
    const OTHER_ALL: &'static str = strip::STRIPS;

    fn census(&self, all: All) -> Result<AnyCensus<Strip>, String> {
        strip::census(all, LETTERS)
    }

    fn opposite(&self, row: &Strip) -> Option<Strip> {
        Some(strip::swapped(row, *b"lr"))
    }

    fn heap_bytes(&self, row: &Strip) -> usize {
        strip::spilled(row)
    }
}
