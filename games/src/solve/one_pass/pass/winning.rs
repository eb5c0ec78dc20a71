//! The winning moves of a position, which a pass finds along with its own solution.

use super::{Goal, Level, Pass, Solution};
use crate::{
    Arena, Player,
    rules::Tabulate,
    solve::{Fallible, memo::UNKNOWN},
};

impl<R: Tabulate> Pass<R> {
    /// The options of a position from which `mover` goes on to win, and how many there are in all.
    /// The position's own solution goes into the memo too, so that its options are listed only
    /// once.
    pub fn winning_options(
        &mut self,
        arena: &mut Arena,
        position: &R::Position,
        mover: Player,
    ) -> Fallible<(Vec<R::Position>, usize)> {
        let mover = self.turn(mover);
        let mut level = self.spare_levels.pop().unwrap_or_default();
        let count = self.rules.list(position, mover, &mut level.listed)?;
        let next = self.turn(mover.opponent());
        let (winning, mut solution) = match self.winning_tuples(&mut level, next) {
            Some(found) => found,
            None => self.winning_places(arena, &mut level, next)?,
        };
        if count == 0 {
            solution = self.without_moves();
        }
        if self.find_own_address(position)? {
            self.memos[mover as usize].set(arena, &self.address.words, solution.0)?;
        }
        let options = winning.into_iter().map(|option| self.rules.option(&level.listed, option));
        let options = options.collect();
        self.spare_levels.push(level);
        Ok((options, count))
    }

    /// The places of the listed options that are lost, and the solution that follows, if the
    /// options are all tuples that the array knows.
    fn winning_tuples(
        &mut self,
        level: &mut Level<R>,
        next: Player,
    ) -> Option<(Vec<usize>, Solution)> {
        let tuples = self.rules.as_tuples(&mut level.listed)?;
        let memo = &mut self.memos[next as usize];
        memo.refresh();
        let mut winning = Vec::new();
        let mut place = 0;
        self.marks.clear();
        memo.each_in_array(tuples, |code| {
            self.marks.add(code);
            if !Solution(code.into()).wins() {
                winning.push(place);
            }
            place += 1;
        });
        let has_unknown = self.marks.contains(UNKNOWN as u16);
        let grundy = self.marks.mex().filter(|_| self.is_impartial);
        let solution = solution_of(grundy, &winning);
        let is_enough = if self.is_impartial { grundy.is_some() } else { !has_unknown };
        is_enough.then_some((winning, solution))
    }

    /// The places of the listed options that are lost, and the solution that follows.
    fn winning_places(
        &mut self,
        arena: &mut Arena,
        level: &mut Level<R>,
        next: Player,
    ) -> Fallible<(Vec<usize>, Solution)> {
        let Level { listed, addresses, values, parts, .. } = level;
        addresses.clear();
        values.clear();
        self.rules.addresses(listed, self.keeps_lines(), addresses)?;
        // A Grundy value is found from every follower, so it shows that no move leads round in a circle.
        let goal = if self.is_impartial { Goal::Grundy } else { Goal::Outcome };
        let mut winning = Vec::new();
        for option in 0..addresses.ends.len() {
            let solution = match self.known_option(addresses.of_option(option), next, goal) {
                Some(solution) => solution,
                None => {
                    parts.clear();
                    self.rules.parts_of(listed, option, parts);
                    self.at_any_depth(arena, parts, next, goal)?
                }
            };
            winning.extend((!solution.wins()).then_some(option));
            values.extend(solution.grundy());
        }
        let has_all_values = self.is_impartial && values.len() == addresses.ends.len();
        let solution = solution_of(has_all_values.then(|| self.marks.mex_of(values)), &winning);
        Ok((winning, solution))
    }
}

/// The solution of a position that has options, from its winning ones and any Grundy value.
fn solution_of(grundy: Option<u32>, winning: &[usize]) -> Solution {
    match grundy {
        Some(value) => Solution::of_grundy(value),
        None if winning.is_empty() => Solution::LOST,
        None => Solution::WON,
    }
}
