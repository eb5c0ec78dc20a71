//! Toads and Frogs: Left's toads go right and Right's frogs go left, by a step into an empty cell
//! or a jump over one enemy into one.

use crate::{
    Player,
    rules::{Moves, RecordHints, SolverHints},
    shapes::strip::{Strip, Strips, swap_letters},
};

pub(super) struct ToadsAndFrogs;

impl Moves for ToadsAndFrogs {
    type Position = Strip;
    type Shape = Strips;

    fn shape(&self) -> &Strips {
        &Strips { letters: ".tf" }
    }

    fn options(&self, strip: &Strip, player: Player, out: &mut Vec<Strip>) -> Result<(), String> {
        let moves: [&[u8]; 2] = match player {
            Player::Left => [b"t.", b"tf."],
            Player::Right => [b".f", b".tf"],
        };
        for start in 0..strip.len() {
            for pattern in moves.into_iter().filter(|pattern| strip[start..].starts_with(pattern)) {
                let mut option = strip.clone();
                option.swap(start, start + pattern.len() - 1);
                out.push(option);
            }
        }
        Ok(())
    }

    /// No piece can ever move in or across `ttff`, so the strip splits there. Frogs at the left end
    /// of a part and toads at its right end can never move, so they are dropped.
    fn components(&self, strip: &Strip, out: &mut Vec<Strip>) -> Result<(), String> {
        let mut rest = &strip[..];
        while !rest.is_empty() {
            let jam = rest.windows(4).position(|cells| cells == b"ttff");
            let mut part = &rest[..jam.unwrap_or(rest.len())];
            rest = jam.map_or(&[], |jam| &rest[jam + 4..]);
            while let [b'f', inner @ ..] | [inner @ .., b't'] = part {
                part = inner;
            }
            if part.contains(&b'.') {
                out.push(Strip::from_slice(part));
            }
        }
        Ok(())
    }
}

impl SolverHints for ToadsAndFrogs {
    const SPLITS_IN_MISERE: bool = true;

    fn negative(&self, strip: &Strip) -> Option<Strip> {
        Some(swap_letters(strip, *b"tf").into_iter().rev().collect())
    }
}

impl RecordHints for ToadsAndFrogs {
    fn difficulty(&self, strip: &Strip) -> Result<u32, String> {
        let empty = strip.iter().filter(|&&letter| letter == b'.').count();
        Ok((strip.len() / 4 + empty.min(strip.len() - empty)) as u32)
    }
}
