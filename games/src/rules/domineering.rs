//! Domineering, where Left lays dominoes upright and Right flat, and Cram, where both do either.

use super::{
    bridges,
    hints::{Cut, Margin},
    ruleset::{Ruleset, Sweepable},
    safe_moves,
};
use crate::{
    Player,
    shapes::{
        all::All,
        board::{Board, Cells, board_methods, each_cell, in_words},
        census::AnyCensus,
        regions::Regions,
    },
};

pub(super) struct Dominoes<const CRAM: bool>;

/// In Cram, cells whose only neighbour is the same one can stand for each other. This keeps one.
#[inline]
fn without_twin_ends(board: &Board<1>) -> Board<1> {
    let ([empty], down) = (board.planes(), board.stride());
    in_words!(empty <= u64::MAX.into(), Word => {
        let empty = empty as Word;
        let (up, back) = (Word::unbounded_shl, Word::unbounded_shr);
        let [a, b, c, d] = [empty << 1, empty >> 1, up(empty, down), back(empty, down)];
        let ends = empty & !(a & b | c & d | (a | b) & (c | d));
        // The cells that have an end on each side.
        let [a, b, c, d] = [ends << 1, ends >> 1, up(ends, down), back(ends, down)].map(|it| it & empty);
        let twins = (b & a) << 1 | back(c & (a | b), down) | up(d & (a | b | c), down);
        board.with([Cells::from(empty & !twins)])
    })
}

/// Whether the second player wins Cram by answering each move with its image under a half turn.
#[inline]
fn can_be_mirrored(empty: Cells, down: u32) -> bool {
    let ends = in_words!(empty <= u64::MAX.into(), Word => {
        let empty = empty as Word;
        let (low, high) = (empty.trailing_zeros(), empty.leading_zeros());
        if empty == 0 || empty >> low != empty.reverse_bits() >> high {
            return false;
        }
        low + (Word::BITS - 1 - high)
    });
    // No cell may be its own image, or beside it.
    let is_taken =
        |gap| ends >= gap && (ends - gap) % 2 == 0 && empty >> ((ends - gap) / 2) & 1 == 1;
    ![0, 1, down].into_iter().any(is_taken)
}

/// How hard a part of Cram is to search. Each cell counts by its neighbours: 1 at an end, 2 at a
/// bend, 4 with three, 5 in a straight corridor, and 6 with all four. These were found by trial.
#[inline]
fn openness(empty: Cells, down: u32) -> i32 {
    in_words!(empty <= u64::MAX.into(), Word => {
        let empty = empty as Word;
        let [a, b, c, d] = [empty << 1, empty >> 1, empty.unbounded_shl(down), empty.unbounded_shr(down)];
        let count = |cells: Word| (cells & empty).count_ones() as i32;
        let (straight, turning) = (a & b | c & d, (a | b) & (c | d));
        count(!(straight | turning)) + 2 * count(turning) + 2 * count(straight)
            + 3 * count(straight & !turning) + 2 * count(a & b & c & d)
    })
}

impl<const CRAM: bool> Ruleset for Dominoes<CRAM> {
    type Position = Board<1>;

    board_methods!("#.");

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
        let ([empty], down) = (board.planes(), board.stride());
        let beside =
            empty << 1 | empty >> 1 | empty.unbounded_shl(down) | empty.unbounded_shr(down);
        out.extend(board.regions(empty & beside, false).map(|region| board.with([region])));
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
        // The commonest part of all is one domino, and turning an upright one is slow.
        let board = without_twin_ends(&board);
        let [empty] = board.planes();
        let lowest = empty & empty.wrapping_neg();
        let other = empty ^ lowest;
        if other != 0 && (other == lowest << 1 || other == lowest.unbounded_shl(board.stride())) {
            return Ok(Board::new([0b11], 1, 2));
        }
        Ok(board.normalized_lying())
    }
}

impl<const CRAM: bool> Sweepable for Dominoes<CRAM> {
    const KEEPS_PLAY: bool = true;
    const SMALL: u32 = if CRAM { 0 } else { 8 };
    const OTHER_ALL: &'static str =
        "for these rules `all` is `{ cells = N }`, `{ rows = R, columns = C }` or `{ length = N }`";

    fn census(&self, all: All) -> Result<AnyCensus<Board<1>>, String> {
        match all {
            All::Cells(cells) => Ok(Box::new(Regions::new(cells)?)),
            _ => Board::census(all, &[0, 1], 2, Self::OTHER_ALL),
        }
    }

    #[inline]
    fn fingerprint(&self, board: &Board<1>) -> u128 {
        board.fingerprint()
    }

    #[inline]
    fn cuts(&self, board: &Board<1>, out: &mut Vec<Cut<Board<1>>>) {
        if !CRAM {
            bridges::cuts(board, out);
        }
    }

    fn opposite(&self, board: &Board<1>) -> Option<Board<1>> {
        if CRAM { None } else { board.transposed() }
    }

    #[inline]
    fn margins(&self, board: &Board<1>) -> Option<[Margin; 2]> {
        let ([empty], down) = (board.planes(), board.stride());
        match CRAM {
            true => can_be_mirrored(empty, down).then_some(Margin::OF_ZERO),
            false => Some(safe_moves::margins(empty, down)),
        }
    }

    /// In Domineering, by the moves that each player has room for and cannot be denied.
    #[inline]
    fn promise(&self, board: &Board<1>, bulk: u32) -> Result<[i32; 2], String> {
        let ([empty], down) = (board.planes(), board.stride());
        if CRAM {
            return Ok([-openness(empty, down).pow(2); 2]);
        }
        let (lead, effort) = (safe_moves::lead(empty, down), (bulk * bulk) as i32);
        Ok([lead - effort / 16, -lead - effort / 16])
    }
}
