//! Whole tiles of tuples. Nearly every option of such a tuple is in the memo's array already, so it
//! is solved with no recursion, and compiled code looks its options up as it makes them.

use super::{Goal, Pass, Solution};
use crate::{
    Arena, Player,
    rules::Tabulate,
    shapes::{Packed, Tile},
    solve::{
        Fallible,
        memo::{PieceReader, UNKNOWN},
    },
    watch,
};

/// A tile stops trying `by_looking_up` once its failures outnumber its successes by this many.
const MOST_MISSES: i64 = 1000;

/// A tuple's address. It is written in `buffer` if it differs from the tuple.
#[inline]
fn address_of<'a>(tuple: &'a [u64], is_in_any_order: bool, buffer: &'a mut Packed) -> &'a [u64] {
    if !is_in_any_order || tuple.is_sorted() {
        return tuple;
    }
    *buffer = Packed::from_slice(tuple);
    buffer.sort_unstable();
    buffer
}

impl<R: Tabulate> Pass<R> {
    /// Appends a solution for each tuple of a tile and, under partizan rules, for each mover.
    pub fn fill(
        &mut self,
        arena: &mut Arena,
        tile: &Tile,
        goal: Goal,
        solutions: &mut Vec<Solution>,
    ) -> Fallible<()> {
        let movers = &Player::BOTH[..self.memos.len()];
        let is_in_any_order = self.rules.is_in_any_order();
        let buffer = &mut Packed::new();
        let mut misses = 0;
        tile.try_each(|tuple| {
            let address = address_of(tuple, is_in_any_order, buffer);
            for &mover in movers {
                let mut solution =
                    Solution::from_code(self.memos[mover as usize].get(address), goal);
                if solution.is_none() && misses < MOST_MISSES {
                    solution = self.by_looking_up(arena, address, mover, goal)?;
                    misses += if solution.is_some() { -1 } else { 1 };
                }
                solutions.push(match solution {
                    Some(solution) => solution,
                    None => self.by_recursion(arena, tuple, mover, goal)?,
                });
            }
            Ok(())
        })
    }

    /// Solves a tuple and stores its solution, or returns `None` if the array knows too little of
    /// its options.
    #[inline(always)]
    fn by_looking_up(
        &mut self,
        arena: &mut Arena,
        tuple: &[u64],
        mover: Player,
        goal: Goal,
    ) -> Fallible<Option<Solution>> {
        let array = self.memos[self.turn(mover.opponent()) as usize].array();
        self.marks.clear_for(goal);
        let Some(count) = self.rules.look_up(tuple, mover, array, &mut self.marks)? else {
            return Ok(None);
        };
        arena.spend(1 + count)?;
        let solution =
            if count == 0 { Some(self.without_moves()) } else { self.marks.solution(goal) };
        if let Some(solution) = solution {
            watch::count_subposition();
            self.memos[mover as usize].set(arena, tuple, solution.0)?;
        }
        Ok(solution)
    }

    #[inline(never)]
    fn by_recursion(
        &mut self,
        arena: &mut Arena,
        tuple: &[u64],
        mover: Player,
        goal: Goal,
    ) -> Fallible<Solution> {
        let position = self.rules.of_tuple(tuple).expect("only rules of tuples have tiles");
        self.solve(arena, &[position], mover, goal)
    }

    /// Takes the next codes of a piece as those of a tile.
    pub fn import_tile(
        &mut self,
        arena: &mut Arena,
        tile: &Tile,
        piece: &mut PieceReader,
    ) -> Fallible<()> {
        let is_in_any_order = self.rules.is_in_any_order();
        let buffer = &mut Packed::new();
        tile.try_each(|tuple| {
            for memo in &mut self.memos {
                let code = piece.next_code();
                if code != UNKNOWN {
                    memo.set(arena, address_of(tuple, is_in_any_order, buffer), code)?;
                }
            }
            Ok(())
        })
    }
}
