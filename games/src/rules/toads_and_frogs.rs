//! Toads and Frogs: Left's toads go right and Right's frogs go left, by a step into an empty cell
//! or a jump over one enemy into one.

use super::ruleset::{Ruleset, Sweepable};
use crate::{
    Player,
    shapes::{
        all::All,
        census::AnyCensus,
        strip::{self, Strip, strip_methods},
    },
};

pub(super) const LETTERS: &str = ".tf";

pub(super) struct ToadsAndFrogs;

impl Ruleset for ToadsAndFrogs {
    type Position = Strip;

    strip_methods!(LETTERS);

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

    /// Nobody ever passes `ttff`, and those who have reached the far end are out of play.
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

impl Sweepable for ToadsAndFrogs {
    const KEEPS_PLAY: bool = true;
    const OTHER_ALL: &'static str = strip::STRIPS;

    fn census(&self, all: All) -> Result<AnyCensus<Strip>, String> {
        strip::census(all, LETTERS)
    }

    fn opposite(&self, strip: &Strip) -> Option<Strip> {
        Some(strip::swapped(strip, *b"tf").into_iter().rev().collect())
    }

    fn heap_bytes(&self, strip: &Strip) -> usize {
        strip::spilled(strip)
    }
}
