//! Clobber: move a stone onto a neighbouring enemy stone, which is removed.

use super::{
    hints::MOVE,
    ruleset::{Ruleset, Sweepable},
};
use crate::{
    Player,
    shapes::{
        all::All,
        board::{
            BOARDS_OR_STRIPS, PIECE_LETTERS, Pieces, board_methods, each_cell, in_words, shifted,
        },
        census::AnyCensus,
    },
};

pub(super) struct Clobber;

impl Ruleset for Clobber {
    type Position = Pieces;

    board_methods!(PIECE_LETTERS, start = "xo");

    fn options(&self, board: &Pieces, player: Player, out: &mut Vec<Pieces>) -> Result<(), String> {
        let [own, enemy, empty] = board.seen_by(player);
        for &step in &board.steps()[..4] {
            for to in each_cell(shifted(own, step) & enemy) {
                let from = shifted(to, -step);
                out.push(board.after(player, [own ^ from ^ to, enemy ^ to, empty | from]));
            }
        }
        Ok(())
    }

    fn components(&self, board: &Pieces, out: &mut Vec<Pieces>) -> Result<(), String> {
        let [left, right, _] = board.planes();
        let fights = board
            .regions(left | right, false)
            .filter(|group| group & left != 0 && group & right != 0);
        out.extend(fights.map(|group| board.only(group)));
        Ok(())
    }

    #[inline]
    fn normalize(&self, board: Pieces) -> Result<Pieces, String> {
        Ok(board.normalized_lying())
    }
}

impl Sweepable for Clobber {
    const KEEPS_PLAY: bool = true;
    const ALL_SMALL: bool = true;
    const SMALL: u32 = 6;
    const OTHER_ALL: &'static str = BOARDS_OR_STRIPS;

    fn census(&self, all: All) -> Result<AnyCensus<Pieces>, String> {
        Pieces::census(all, &[3, 1, 2], 20, Self::OTHER_ALL)
    }

    #[inline]
    fn fingerprint(&self, board: &Pieces) -> u128 {
        board.fingerprint()
    }

    fn opposite(&self, board: &Pieces) -> Option<Pieces> {
        Some(board.colours_swapped())
    }

    /// The fewer moves are left the better. A stone under attack is worth more beside a friend.
    #[inline]
    fn promise(&self, board: &Pieces, bulk: u32) -> Result<[i32; 2], String> {
        let ([left, right, _], down) = (board.planes(), board.stride());
        in_words!(left | right <= u64::MAX.into(), Word => {
            let (left, right) = (left as Word, right as Word);
            let count = |cells: Word| cells.count_ones() as i32;
            let around = |cells: Word| {
                [cells << 1, cells >> 1, cells.unbounded_shl(down), cells.unbounded_shr(down)]
            };
            let beside = |cells: Word| around(cells).into_iter().fold(0, |all, side| all | side);
            let contested = beside(left) & beside(right);
            let lead = (count(left & contested) - count(right & contested)) * (MOVE / 16);
            let moves: i32 = around(left).map(|next| count(next & right)).iter().sum();
            let effort = (bulk * bulk) as i32 / 2 + 72 * moves;
            Ok([lead - effort, -lead - effort])
        })
    }
}
