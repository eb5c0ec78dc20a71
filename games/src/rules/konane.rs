//! Konane: jump over a neighbouring enemy stone into an empty cell and capture it, as many times
//! in one straight line as the mover likes.

use super::{
    hints::by_mobility,
    ruleset::{Ruleset, Sweepable},
};
use crate::{
    Player,
    shapes::{
        all::All,
        board::{BOARDS_OR_STRIPS, PIECE_LETTERS, Pieces, board_methods, each_cell, shifted},
        census::AnyCensus,
    },
};

pub(super) struct Konane;

impl Ruleset for Konane {
    type Position = Pieces;

    board_methods!(PIECE_LETTERS, start = "xo");

    fn options(&self, board: &Pieces, player: Player, out: &mut Vec<Pieces>) -> Result<(), String> {
        let start = board.seen_by(player);
        for stone in each_cell(start[0]) {
            for &step in &board.steps()[..4] {
                let (mut from, [mut own, mut enemy, mut empty]) = (stone, start);
                loop {
                    let over = shifted(from, step) & enemy;
                    let to = shifted(over, step) & empty;
                    if to == 0 {
                        break;
                    }
                    [own, enemy, empty] = [own ^ from ^ to, enemy ^ over, empty ^ from ^ over ^ to];
                    out.push(board.after(player, [own, enemy, empty]));
                    from = to;
                }
            }
        }
        Ok(())
    }

    fn components(&self, board: &Pieces, out: &mut Vec<Pieces>) -> Result<(), String> {
        let [left, right, _] = board.planes();
        let live = board
            .regions(board.occupied(), false)
            .filter(|room| room & left != 0 && room & right != 0);
        out.extend(live.map(|room| board.only(room)));
        Ok(())
    }

    #[inline]
    fn normalize(&self, board: Pieces) -> Result<Pieces, String> {
        Ok(board.normalized())
    }
}

impl Sweepable for Konane {
    const KEEPS_PLAY: bool = true;
    const OTHER_ALL: &'static str = BOARDS_OR_STRIPS;

    fn census(&self, all: All) -> Result<AnyCensus<Pieces>, String> {
        Pieces::census(all, &[3, 1, 2], 5, Self::OTHER_ALL)
    }

    #[inline]
    fn fingerprint(&self, board: &Pieces) -> u128 {
        board.fingerprint()
    }

    fn opposite(&self, board: &Pieces) -> Option<Pieces> {
        Some(board.colours_swapped())
    }

    /// By the jumps that each player has.
    fn promise(&self, board: &Pieces, bulk: u32) -> Result<[i32; 2], String> {
        let jumps = Player::BOTH.map(|player| {
            let [own, enemy, empty] = board.seen_by(player);
            let landings = |&step| (shifted(shifted(own, step) & enemy, step) & empty).count_ones();
            board.steps()[..4].iter().map(landings).sum::<u32>() as i32
        });
        Ok(by_mobility(jumps, bulk))
    }
}
