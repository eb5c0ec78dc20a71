//! Sequences straight from the definitions, trying every move.

use super::{
    moves::Moves,
    options::{HeapOptions, RuleOptions},
};
use crate::{Error, Fault, Outcome, Result, watch};

/// The time limit is checked once in this many heaps.
const HEAPS_PER_CHECK: usize = 1024;

/// Adds Grundy values until there are `heaps`: each is the least that no option has.
pub(super) fn extend_values(moves: &Moves, values: &mut Vec<u16>, heaps: usize) -> Result<()> {
    let largest = values.iter().copied().max().unwrap_or(0);
    // This holds, for each Grundy value, the last heap that had an option with that value.
    let mut reached_from = vec![usize::MAX; (usize::from(largest) + 1).next_power_of_two()];
    for heap in values.len()..heaps {
        check_now_and_then(heap)?;
        moves.each(heap, |a, b| reached_from[usize::from(values[a] ^ values[b])] = heap);
        let mex = reached_from.iter().take_while(|&&from| from == heap).count();
        if mex == reached_from.len() {
            reached_from.resize(2 * mex, usize::MAX);
        }
        values.push(u16::try_from(mex).or(Err(Error::LargeGrundyValue))?);
    }
    Ok(())
}

/// Does the same for rules that are known only by their options.
pub(super) fn extend_by_options(
    rules: &dyn HeapOptions,
    values: &mut Vec<u16>,
    heaps: usize,
) -> Result<(), Fault> {
    let mut reached_from = vec![usize::MAX; 1 << u16::BITS];
    for heap in values.len()..heaps {
        watch::check()?;
        rules.each_option(heap, &mut |parts| {
            let value = parts.iter().fold(0, |sum, &part| sum ^ values[part]);
            reached_from[usize::from(value)] = heap;
        })?;
        let mex = reached_from.iter().take_while(|&&from| from == heap).count();
        values.push(u16::try_from(mex).or(Err(Error::LargeGrundyValue))?);
    }
    Ok(())
}

/// Adds the misère Grundy values of rules that split no heap, until there are `heaps`.
pub(super) fn extend_misere_values(
    rules: &RuleOptions,
    values: &mut Vec<u16>,
    heaps: usize,
) -> Result<()> {
    let mut reached_from = vec![usize::MAX; 1 << u16::BITS];
    for heap in values.len()..heaps {
        check_now_and_then(heap)?;
        let mut has_move = false;
        rules.each(heap, |parts| {
            has_move = true;
            reached_from[usize::from(values[parts.first().copied().unwrap_or(0)])] = heap;
        });
        let mex = reached_from.iter().take_while(|&&from| from == heap).count();
        // In misère play a heap with no move is won, and has the value 1.
        let value = if has_move { mex } else { 1 };
        values.push(u16::try_from(value).or(Err(Error::LargeGrundyValue))?);
    }
    Ok(())
}

/// Adds the outcomes of a subtraction game until there are `heaps`. Each has bit 0 set if Left
/// wins going first, and bit 1 if Right does.
pub(super) fn extend_outcomes(
    moves: &[Moves; 2],
    wins: &mut Vec<u16>,
    heaps: usize,
    is_misere: bool,
) -> Result<()> {
    for heap in wins.len()..heaps {
        check_now_and_then(heap)?;
        let wins_first = |moves: &Moves, opponent: u16| {
            let mut possible = moves.leave_one.iter().take_while(|&&taken| taken <= heap);
            let has_no_move = moves.leave_one.first().is_none_or(|&least| least > heap);
            (is_misere && has_no_move) || possible.any(|taken| wins[heap - taken] & opponent == 0)
        };
        let left = if wins_first(&moves[0], RIGHT_WINS) { LEFT_WINS } else { 0 };
        let right = if wins_first(&moves[1], LEFT_WINS) { RIGHT_WINS } else { 0 };
        wins.push(left | right);
    }
    Ok(())
}

const LEFT_WINS: u16 = 1;
const RIGHT_WINS: u16 = 2;

/// Reads an entry of [`extend_outcomes`].
pub(super) fn outcome(wins: u16) -> Outcome {
    Outcome::from_first_player_wins([wins & LEFT_WINS != 0, wins & RIGHT_WINS != 0])
}

fn check_now_and_then(heap: usize) -> Result<()> {
    if (heap + 1).is_multiple_of(HEAPS_PER_CHECK) { watch::check() } else { Ok(()) }
}
