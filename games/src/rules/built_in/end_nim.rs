//! End-Nim: Left takes any number from the leftmost heap, and Right from the rightmost.

use crate::{
    Player,
    rules::{Moves, RecordHints, SolverHints},
    shapes::counters::{Row, Rows},
};

pub(super) struct EndNim;

impl Moves for EndNim {
    type Position = Row;
    type Shape = Rows;

    fn shape(&self) -> &Rows {
        &Rows
    }

    fn options(&self, row: &Row, player: Player, out: &mut Vec<Row>) -> Result<(), String> {
        let Some(last) = row.len().checked_sub(1) else { return Ok(()) };
        let (end, rest) = match player {
            Player::Left => (0, &row[1..]),
            Player::Right => (last, &row[..last]),
        };
        // The smallest options come first, so that a solver goes only as deep as there are heaps.
        out.push(Row::from_slice(rest));
        for heap in 1..row[end] {
            let mut option = Row::from_slice(row);
            option[end] = heap;
            out.push(option);
        }
        Ok(())
    }
}

impl SolverHints for EndNim {
    const SPLITS_IN_MISERE: bool = true;
    const IS_ALL_SMALL: bool = true;

    fn negative(&self, row: &Row) -> Option<Row> {
        Some(row.iter().rev().copied().collect())
    }
}

impl RecordHints for EndNim {
    fn difficulty(&self, row: &Row) -> Result<u32, String> {
        let counters: usize = row.iter().copied().map(usize::from).sum();
        let largest = row.iter().copied().max().map_or(0, usize::from);
        Ok((counters.pow(2) / 16).saturating_mul(largest).max(1).ilog2())
    }
}
