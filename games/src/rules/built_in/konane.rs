//! Konane: jump over a neighbouring enemy stone into an empty cell and capture it, as many times
//! in one straight line as the mover likes.

use crate::{
    Player,
    rules::{Moves, RecordHints, SolverHints, hints::score_by_mobility},
    shapes::grid::{Cells, Grids, Pieces, each_cell, shifted},
};

pub(super) struct Konane;

impl Moves for Konane {
    type Position = Pieces;
    type Shape = Grids<3>;

    fn shape(&self) -> &Grids<3> {
        &Grids { start: "xo", census_cost: 5, ..Grids::PIECES }
    }

    fn options(&self, board: &Pieces, player: Player, out: &mut Vec<Pieces>) -> Result<(), String> {
        let start = board.seen_by(player);
        for stone in each_cell(start[0]) {
            for &step in &board.steps()[..4] {
                let [mut own, mut enemy, mut empty] = start;
                let mut from = stone;
                loop {
                    let over = shifted(from, step) & enemy;
                    let to = shifted(over, step) & empty;
                    if to == 0 {
                        break;
                    }
                    own ^= from ^ to;
                    enemy ^= over;
                    empty ^= from ^ over ^ to;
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
            .regions(board.unblocked(), false)
            .filter(|region| region & left != 0 && region & right != 0);
        out.extend(live.map(|region| board.only(region)));
        Ok(())
    }

    #[inline]
    fn normalize(&self, board: Pieces) -> Result<Pieces, String> {
        Ok(board.normalized())
    }
}

impl SolverHints for Konane {
    const SPLITS_IN_MISERE: bool = true;

    fn negative(&self, board: &Pieces) -> Option<Pieces> {
        Some(board.colours_swapped())
    }

    /// A player is ahead who has more jumps.
    fn move_order_score(&self, board: &Pieces, size_hint: u32) -> Result<[i32; 2], String> {
        let jumps = Player::BOTH.map(|player| {
            let [own, enemy, empty] = board.seen_by(player);
            let landings = |&step| (shifted(shifted(own, step) & enemy, step) & empty).count_ones();
            board.steps()[..4].iter().map(landings).sum::<u32>() as i32
        });
        Ok(score_by_mobility(jumps, size_hint))
    }
}

impl RecordHints for Konane {
    fn representative(&self, board: Pieces) -> Result<Pieces, String> {
        Ok(board.normalized_with_turns())
    }

    fn difficulty(&self, board: &Pieces) -> Result<u32, String> {
        let [left, right, empty] = board.planes().map(Cells::count_ones);
        Ok(2 + (left + right + left.min(right).min(empty)) / 4)
    }
}
