//! Clobber: move a stone onto a neighbouring enemy stone, which is removed.

use crate::{
    Player,
    rules::{Moves, ONE_MOVE, RecordHints, SolverHints},
    shapes::grid::{Grids, Pieces, each_cell, in_words, shifted, sides},
};

pub(super) struct Clobber;

impl Moves for Clobber {
    type Position = Pieces;
    type Shape = Grids<3>;

    fn shape(&self) -> &Grids<3> {
        // A search for records adds no empty cells, since in Clobber they act as blocked ones do.
        &Grids { start: "xo", new_letters: "xo", ..Grids::PIECES }
    }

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
        Ok(board.normalized_with_turns())
    }
}

impl SolverHints for Clobber {
    const SPLITS_IN_MISERE: bool = true;
    const IS_ALL_SMALL: bool = true;
    const SMALL_SIZE: u32 = 6;

    fn negative(&self, board: &Pieces) -> Option<Pieces> {
        Some(board.colours_swapped())
    }

    /// A player is ahead who has more stones that are beside both an enemy and a friend. The effort
    /// grows with the number of moves that are left.
    #[inline]
    fn move_order_score(&self, board: &Pieces, size_hint: u32) -> Result<[i32; 2], String> {
        let [left, right, _] = board.planes();
        let down = board.stride();
        in_words!(left | right <= u64::MAX.into(), Word => {
            let left = left as Word;
            let right = right as Word;
            let count = |cells: Word| cells.count_ones() as i32;
            let around = |cells: Word| sides!(cells, down);
            let beside = |cells: Word| around(cells).into_iter().fold(0, |all, side| all | side);
            let contested = beside(left) & beside(right);
            let lead = (count(left & contested) - count(right & contested)) * (ONE_MOVE / 16);
            let moves: i32 = around(left).map(|next| count(next & right)).iter().sum();
            let effort = (size_hint * size_hint) as i32 / 2 + 72 * moves;
            Ok([lead - effort, -lead - effort])
        })
    }
}

impl RecordHints for Clobber {
    fn difficulty(&self, board: &Pieces) -> Result<u32, String> {
        let [left, right, _] = board.planes();
        Ok(((left | right).count_ones() + board.shared_sides(left | right)) / 3)
    }
}
