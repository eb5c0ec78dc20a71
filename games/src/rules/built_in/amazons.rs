//! Amazons: move a piece like a chess queen, then shoot an arrow the same way to block a cell.

use crate::{
    Player,
    rules::{Moves, ONE_MOVE, RecordHints, SolverHints},
    shapes::grid::{Cells, Grids, Pieces, each_cell, shifted},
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

impl Moves for Amazons {
    type Position = Pieces;
    type Shape = Grids<3>;

    fn shape(&self) -> &Grids<3> {
        &Grids {
            census_letters: ".xo#",
            new_letters: "xo....",
            joins_at_corners: true,
            ..Grids::PIECES
        }
    }

    fn options(&self, board: &Pieces, player: Player, out: &mut Vec<Pieces>) -> Result<(), String> {
        let [own, enemy, empty] = board.seen_by(player);
        for from in each_cell(own) {
            for to in each_cell(reach(board, from, empty)) {
                let own = own ^ from ^ to;
                let empty = empty ^ from ^ to;
                let arrows = each_cell(reach(board, to, empty));
                out.extend(arrows.map(|arrow| board.after(player, [own, enemy, empty ^ arrow])));
            }
        }
        Ok(())
    }

    fn components(&self, board: &Pieces, out: &mut Vec<Pieces>) -> Result<(), String> {
        let empty = board.planes()[2];
        let live = board
            .regions(board.unblocked(), true)
            .filter(|region| region & empty != 0 && region & !empty != 0);
        out.extend(live.map(|region| board.only(region)));
        Ok(())
    }

    #[inline]
    fn normalize(&self, board: Pieces) -> Result<Pieces, String> {
        Ok(board.normalized_with_turns())
    }
}

impl SolverHints for Amazons {
    const SPLITS_IN_MISERE: bool = true;

    fn negative(&self, board: &Pieces) -> Option<Pieces> {
        Some(board.colours_swapped())
    }

    /// A player is ahead whose pieces can reach more cells.
    fn move_order_score(&self, board: &Pieces, size_hint: u32) -> Result<[i32; 2], String> {
        let [left, right, empty] = board.planes();
        let mobility = |pieces| reach(board, pieces, empty).count_ones() as i32;
        let lead = (mobility(left) - mobility(right)) * (ONE_MOVE / 2);
        let effort = (size_hint * size_hint) as i32 / 4;
        Ok([lead - effort, -lead - effort])
    }
}

impl RecordHints for Amazons {
    fn difficulty(&self, board: &Pieces) -> Result<u32, String> {
        let [left, right, empty] = board.planes().map(Cells::count_ones);
        Ok(1 + empty + (left + right).min(empty))
    }
}
