//! Toppling Dominoes: push one of your own, or an `e`, either way; it falls with all beyond it.

use crate::{
    Player,
    rules::{Moves, RecordHints, SolverHints},
    shapes::strip::{Strip, Strips, swap_letters},
};

pub(super) struct TopplingDominoes;

impl Moves for TopplingDominoes {
    type Position = Strip;
    type Shape = Strips;

    fn shape(&self) -> &Strips {
        &Strips { letters: "lre" }
    }

    fn options(&self, row: &Strip, player: Player, out: &mut Vec<Strip>) -> Result<(), String> {
        let theirs = b"rl"[player as usize];
        // The shortest options come first, which keeps a solver from going deep.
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

impl SolverHints for TopplingDominoes {
    const SPLITS_IN_MISERE: bool = true;
    /// Every subposition is a substring of the row, so even a long row is cheap to evaluate.
    const SMALL_SIZE: u32 = u32::MAX;

    fn negative(&self, row: &Strip) -> Option<Strip> {
        Some(swap_letters(row, *b"lr"))
    }
}

impl RecordHints for TopplingDominoes {
    fn difficulty(&self, row: &Strip) -> Result<u32, String> {
        Ok((row.len().pow(3) / 32).max(1).ilog2())
    }
}
