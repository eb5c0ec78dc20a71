//! What a pass has found of a position, and the mex that finds it.
//!
//! A solution is held as its code in the [memo](crate::solve::memo):
//!
//! | Code | Meaning |
//! |---|---|
//! | 0 | Nothing is known. |
//! | 1 | The mover wins. |
//! | 2 | The mover loses. |
//! | 3 + n | The Grundy value is n. In scoring play, the score is item n of 0, -1, 1, -2 and so on. |
//!
//! The codes of a position's options are gathered in [`Marks`], which is a set of codes.

use crate::{
    Error,
    rules::Marks,
    solve::memo::{PARTIAL, UNKNOWN},
};

/// How much is wanted of a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Whether the mover wins. The first winning move settles that.
    Outcome,
    Grundy,
    /// What the mover gains in scoring play, less what the opponent does.
    Score,
}

/// The memo has codes for scores up to this, either way.
const GREATEST_SCORE: i64 = 8_000_000;

/// Who wins, or else the Grundy value or the score.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Solution(pub(super) u32);

impl Solution {
    pub(super) const WON: Self = Self(PARTIAL - 1);
    /// Unlike the Grundy value 0, this is found without following every line of play. So it does not
    /// show that the game is short.
    pub(super) const LOST: Self = Self(PARTIAL);
    const ZERO: Self = Self::of_grundy(0);

    #[inline]
    pub(super) const fn of_grundy(value: u32) -> Self {
        Self(value + PARTIAL + 1)
    }

    #[inline]
    pub(super) fn of_score(score: i64) -> Result<Self, Error> {
        if score.abs() > GREATEST_SCORE {
            return Err(Error::LargeScore);
        }
        Ok(Self::of_grundy(2 * score.unsigned_abs() as u32 - u32::from(score < 0)))
    }

    #[inline]
    pub fn score(self) -> i64 {
        let place = i64::from(self.0 - Self::ZERO.0);
        if place % 2 == 0 { place / 2 } else { -(place + 1) / 2 }
    }

    /// The solution that a code stands for, if that is enough for the goal.
    #[inline]
    pub(super) fn from_code(code: u32, goal: Goal) -> Option<Self> {
        let too_little = if goal == Goal::Outcome { UNKNOWN } else { PARTIAL };
        (code > too_little).then_some(Self(code))
    }

    /// Whether the player who is to move wins.
    #[inline]
    pub fn wins(self) -> bool {
        self != Self::LOST && self != Self::ZERO
    }

    #[inline]
    pub fn grundy(self) -> Option<u32> {
        self.0.checked_sub(PARTIAL + 1)
    }
}

impl Marks {
    #[inline]
    fn has(&self, solution: Solution) -> bool {
        self.contains(solution.0 as u16)
    }

    /// Empties the set, as far as the goal will look at it.
    #[inline]
    pub(super) fn clear_for(&mut self, goal: Goal) {
        if goal == Goal::Outcome {
            self.marks[..=Solution::ZERO.0 as usize].fill(0);
        } else {
            self.clear();
        }
    }

    /// The solution of a position whose options have these codes, if they are enough for the goal.
    /// It must have an option.
    #[inline]
    pub(super) fn solution(&self, goal: Goal) -> Option<Solution> {
        match goal {
            Goal::Score => None,
            Goal::Grundy => self.mex().map(Solution::of_grundy),
            Goal::Outcome if self.has(Solution::LOST) || self.has(Solution::ZERO) => {
                Some(Solution::WON)
            }
            Goal::Outcome => (!self.contains(UNKNOWN as u16)).then_some(Solution::LOST),
        }
    }

    /// The least Grundy value that is not in the set, or `None` if some code in it has no value.
    #[inline]
    pub(super) fn mex(&self) -> Option<u32> {
        if self.contains(UNKNOWN as u16) || self.has(Solution::WON) || self.has(Solution::LOST) {
            return None;
        }
        // Each code has a byte. Eight are compared at once, and the first that differs is the mex.
        let values = &self.marks[Solution::ZERO.0 as usize..];
        let all_marked = u64::from_ne_bytes([self.mark; 8]);
        let unmarked =
            values.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word) ^ all_marked);
        let (place, word) = unmarked.enumerate().find(|&(_, word)| word != 0)?;
        Some(8 * place as u32 + word.trailing_zeros() / 8)
    }

    /// The least number that is none of some values.
    #[inline]
    pub(super) fn mex_of(&mut self, values: &mut [u32]) -> u32 {
        // The mex is at most the number of values, so larger ones do not matter.
        let count = values.len() as u32;
        if Solution::of_grundy(count).0 < u16::MAX.into() {
            self.clear();
            for &value in values.iter() {
                self.add(Solution::of_grundy(value.min(count + 1)).0 as u16);
            }
            return self.mex().expect("only the codes of values were added");
        }
        values.sort_unstable();
        values.iter().fold(0, |mex, &value| mex + u32::from(value == mex))
    }
}
