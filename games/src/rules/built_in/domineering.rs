//! Domineering, where Left lays dominoes upright and Right flat, and Cram, where both do either.

use super::{bridges, safe_moves};
use crate::{
    Player,
    rules::{Cut, Moves, RecordHints, Rows, SolverHints, ValueBounds},
    shapes::grid::{Board, Cells, Grids, beside, each_cell, in_words, sides},
};

pub(super) struct Dominoes<const CRAM: bool>;

/// An *end* is a cell that has only one neighbour. In Cram, ends that have the same neighbour are
/// interchangeable and only one of them can ever be covered, so this removes all but one.
#[inline]
fn without_twin_ends(board: &Board<1>) -> Board<1> {
    let [empty] = board.planes();
    let down = board.stride();
    in_words!(empty <= u64::MAX.into(), Word => {
        let empty = empty as Word;
        let [a, b, c, d] = sides!(empty, down);
        let ends = empty & !(a & b | c & d | (a | b) & (c | d));
        // The cells that have an end on each side.
        let [a, b, c, d] = sides!(ends, down).map(|cells| cells & empty);
        let twins = (b & a) << 1
            | (c & (a | b)).unbounded_shr(down)
            | (d & (a | b | c)).unbounded_shl(down);
        board.with([Cells::from(empty & !twins)])
    })
}

/// Whether the second player wins Cram by answering each move with its image under a half turn.
#[inline]
fn can_be_mirrored(empty: Cells, down: u32) -> bool {
    // The half turn sends the cell at bit `i` to bit `index_sum - i`.
    let index_sum = in_words!(empty <= u64::MAX.into(), Word => {
        let empty = empty as Word;
        let low = empty.trailing_zeros();
        let high = empty.leading_zeros();
        if empty == 0 || empty >> low != empty.reverse_bits() >> high {
            return false;
        }
        low + (Word::BITS - 1 - high)
    });
    // No empty cell may be its own image, or beside its image.
    let has_image_at = |gap| {
        index_sum >= gap && (index_sum - gap) % 2 == 0 && empty >> ((index_sum - gap) / 2) & 1 == 1
    };
    ![0, 1, down].into_iter().any(has_image_at)
}

/// How hard a part of Cram is to search. Each cell counts by its neighbours: 1 at an end, 2 at a
/// bend, 4 with three, 5 in a straight corridor, and 6 with all four. These were found by trial.
#[inline]
fn openness(empty: Cells, down: u32) -> i32 {
    in_words!(empty <= u64::MAX.into(), Word => {
        let empty = empty as Word;
        let [a, b, c, d] = sides!(empty, down);
        let count = |cells: Word| (cells & empty).count_ones() as i32;
        let straight = a & b | c & d;
        let turning = (a | b) & (c | d);
        count(!(straight | turning)) + 2 * count(turning) + 2 * count(straight)
            + 3 * count(straight & !turning) + 2 * count(a & b & c & d)
    })
}

impl<const CRAM: bool> Moves for Dominoes<CRAM> {
    type Position = Board<1>;
    type Shape = Grids<1>;

    fn shape(&self) -> &Grids<1> {
        &Grids::EMPTY_CELLS
    }

    #[inline]
    fn options(
        &self,
        board: &Board<1>,
        player: Player,
        out: &mut Vec<Board<1>>,
    ) -> Result<(), String> {
        let [empty] = board.planes();
        for (owner, step) in [(Player::Left, board.stride()), (Player::Right, 1)] {
            if CRAM || owner == player {
                let starts = each_cell(empty & empty.unbounded_shr(step));
                out.extend(starts.map(|cell| board.with([empty ^ cell ^ cell << step])));
            }
        }
        Ok(())
    }

    #[inline]
    fn components(&self, board: &Board<1>, out: &mut Vec<Board<1>>) -> Result<(), String> {
        let [empty] = board.planes();
        let usable = empty & beside(empty, board.stride());
        out.extend(board.regions(usable, false).map(|region| board.with([region])));
        Ok(())
    }

    fn is_impartial(&self) -> bool {
        CRAM
    }

    #[inline]
    fn normalize(&self, board: Board<1>) -> Result<Board<1>, String> {
        if !CRAM {
            return Ok(board.normalized());
        }
        let board = without_twin_ends(&board);
        // A single domino is the commonest part of all, and turning an upright one is slow, so it
        // takes a short cut.
        let [empty] = board.planes();
        let lowest = empty & empty.wrapping_neg();
        let other = empty ^ lowest;
        if other != 0 && (other == lowest << 1 || other == lowest.unbounded_shl(board.stride())) {
            return Ok(Board::new([0b11], 1, 2));
        }
        Ok(board.normalized_with_turns())
    }
}

impl<const CRAM: bool> SolverHints for Dominoes<CRAM> {
    const SPLITS_IN_MISERE: bool = true;
    const MAY_BE_IMPARTIAL: bool = CRAM;
    const SMALL_SIZE: u32 = if CRAM { 0 } else { 8 };
    const HAS_STRIPS: bool = !CRAM;

    #[inline]
    fn cuts(&self, board: &Board<1>, out: &mut Vec<Cut<Board<1>>>) {
        if !CRAM {
            bridges::cuts(board, out);
        }
    }

    fn negative(&self, board: &Board<1>) -> Option<Board<1>> {
        if CRAM { None } else { board.transposed() }
    }

    #[inline]
    fn bounds(&self, board: &Board<1>) -> Option<[ValueBounds; 2]> {
        let [empty] = board.planes();
        let down = board.stride();
        if CRAM {
            can_be_mirrored(empty, down).then_some(ValueBounds::OF_ZERO)
        } else {
            Some(safe_moves::bounds(empty, down))
        }
    }

    #[inline]
    fn as_rows(&self, board: &Board<1>, player: Player) -> Option<Rows> {
        let board = if player == Player::Left { *board } else { board.transposed()? };
        Some(Rows { cells: board.unblocked(), stride: board.stride() })
    }

    fn of_rows(&self, Rows { cells, stride }: Rows) -> Option<Board<1>> {
        let rows = (Cells::BITS - cells.leading_zeros()).div_ceil(stride);
        Some(Board::new([cells], rows, stride - 1))
    }

    /// In Domineering, a player is ahead who has room for more moves and cannot be denied them.
    #[inline]
    fn move_order_score(&self, board: &Board<1>, size_hint: u32) -> Result<[i32; 2], String> {
        let [empty] = board.planes();
        let down = board.stride();
        if CRAM {
            return Ok([-openness(empty, down).pow(2); 2]);
        }
        let lead = safe_moves::lead(empty, down);
        let effort = (size_hint * size_hint) as i32;
        Ok([lead - effort / 16, -lead - effort / 16])
    }
}

impl<const CRAM: bool> RecordHints for Dominoes<CRAM> {
    fn representative(&self, board: Board<1>) -> Result<Board<1>, String> {
        Ok(if CRAM { board.normalized_with_turns() } else { board.normalized() })
    }

    /// A region with no cycle of cells soon splits into parts, and each cycle delays that.
    fn difficulty(&self, board: &Board<1>) -> Result<u32, String> {
        let cells = board.unblocked().count_ones();
        let cycles = (board.shared_sides(board.unblocked()) + 1).saturating_sub(cells);
        Ok((cells + 2 * cycles).saturating_sub(8) * 5 / 12)
    }
}
