//! The results of one pass over some tiles of tuples.

use super::{Goal, Solution};
use crate::{Outcome, solve::Piece};

/// Who wins a position, and its Grundy value if that was wanted and it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub outcome: Outcome,
    pub grundy: Option<u32>,
}

impl Verdict {
    /// The verdict from each player's solution as the mover. For impartial rules the two are the
    /// same.
    #[inline]
    pub(in crate::solve) fn new([left, right]: [Solution; 2], goal: Goal) -> Self {
        let outcome = Outcome::from_first_player_wins([left.wins(), right.wins()]);
        Self { outcome, grundy: left.grundy().filter(|_| goal == Goal::Grundy) }
    }

    /// A small number that tells it from any other verdict of its table.
    #[inline]
    pub fn index(self) -> usize {
        self.grundy.map_or(self.outcome as usize, |grundy| grundy as usize)
    }
}

/// The solutions of the positions of one share of a census, in their order.
pub struct Filled {
    pub(in crate::solve) solutions: Vec<Solution>,
    /// How many solutions each position has.
    pub(in crate::solve) movers: usize,
    pub(in crate::solve) goal: Goal,
}

impl Filled {
    #[inline]
    pub fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        let verdict = |solutions: &[Solution]| {
            Verdict::new([solutions[0], solutions[solutions.len() - 1]], self.goal)
        };
        self.solutions.chunks_exact(self.movers).map(verdict)
    }

    pub fn export(&self, piece: &mut Piece) {
        for solution in &self.solutions {
            piece.add_code(solution.0);
        }
    }
}
