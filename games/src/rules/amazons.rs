//! Amazons: move a piece like a chess queen, then shoot an arrow the same way to block a cell.

use super::{
    hints::MOVE,
    ruleset::{Ruleset, Sweepable},
};
use crate::{
    Player,
    shapes::{
        all::All,
        board::{
            BOARDS_OR_STRIPS, Cells, PIECE_LETTERS, Pieces, board_methods, each_cell, shifted,
        },
        census::AnyCensus,
    },
};

pub(super) struct Amazons;

/// The cells that queens reach from `cells` through `empty` ones.
fn reach(board: &Pieces, cells: Cells, empty: Cells) -> Cells {
    let mut reached = 0;
    for step in board.steps() {
        let mut next = shifted(cells, step) & empty;
        while next != 0 {
            reached |= next;
            next = shifted(next, step) & empty;
        }
    }
    reached
}

impl Ruleset for Amazons {
    type Position = Pieces;

    board_methods!(PIECE_LETTERS);

    fn options(&self, board: &Pieces, player: Player, out: &mut Vec<Pieces>) -> Result<(), String> {
        let [own, enemy, empty] = board.seen_by(player);
        for from in each_cell(own) {
            for to in each_cell(reach(board, from, empty)) {
                let (own, empty) = (own ^ from ^ to, empty ^ from ^ to);
                let arrows = each_cell(reach(board, to, empty));
                out.extend(arrows.map(|arrow| board.after(player, [own, enemy, empty ^ arrow])));
            }
        }
        Ok(())
    }

    fn components(&self, board: &Pieces, out: &mut Vec<Pieces>) -> Result<(), String> {
        let empty = board.planes()[2];
        let live = board
            .regions(board.occupied(), true)
            .filter(|room| room & empty != 0 && room & !empty != 0);
        out.extend(live.map(|room| board.only(room)));
        Ok(())
    }

    #[inline]
    fn normalize(&self, board: Pieces) -> Result<Pieces, String> {
        Ok(board.normalized_lying())
    }
}

impl Sweepable for Amazons {
    const KEEPS_PLAY: bool = true;
    const OTHER_ALL: &'static str = BOARDS_OR_STRIPS;

    fn census(&self, all: All) -> Result<AnyCensus<Pieces>, String> {
        Pieces::census(all, &[3, 1, 2, 0], 20, Self::OTHER_ALL)
    }

    #[inline]
    fn fingerprint(&self, board: &Pieces) -> u128 {
        board.fingerprint()
    }

    fn opposite(&self, board: &Pieces) -> Option<Pieces> {
        Some(board.colours_swapped())
    }

    /// By the cells that each player's pieces can reach.
    fn promise(&self, board: &Pieces, bulk: u32) -> Result<[i32; 2], String> {
        let [left, right, empty] = board.planes();
        let room = |pieces| reach(board, pieces, empty).count_ones() as i32;
        let (lead, effort) = ((room(left) - room(right)) * (MOVE / 2), (bulk * bulk) as i32 / 4);
        Ok([lead - effort, -lead - effort])
    }
}
