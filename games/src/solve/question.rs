//! What may be asked of some parts, and which search answers it.

use super::{
    impartial, misere, partizan,
    play::{Found, Play},
};
use crate::{Arena, Game, Player};

/// Each is about the sum of some parts and what it names.
#[derive(Clone, Copy)]
pub(crate) enum Question<'a> {
    Wins {
        values: &'a [Game],
        mover: Player,
    },
    /// The parts are impartial.
    WinsBesideNimber(u32),
    Grundy,
    WinsMisere {
        heap: u32,
        mover: Player,
        is_impartial: bool,
    },
}

impl Question<'_> {
    /// A Grundy value, or else 1 if the mover wins and 0 if not.
    pub(super) fn ask<P: Play>(self, play: &P, arena: &mut Arena, parts: &[P::Part]) -> Found<u32> {
        let wins = match self {
            Self::Wins { values, mover } => partizan::wins(play, arena, parts, values, mover)?,
            Self::WinsBesideNimber(nimber) => {
                !impartial::Search::new(play).loses(arena, parts, nimber)?
            }
            Self::Grundy => return impartial::Search::new(play).grundy(arena, parts),
            Self::WinsMisere { heap, mover, is_impartial } => {
                misere::wins(play, arena, parts, heap, mover, is_impartial)?
            }
        };
        Ok(wins.into())
    }
}
