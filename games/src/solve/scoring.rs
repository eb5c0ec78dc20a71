//! Scoring play: both players' scores and best moves. Play ends when the mover has no move.

use std::cmp::Reverse;

use super::{Answers, Context, Fallible, Sum, Wanted, term::AnyTerms};
use crate::{Player, watch::blame};

/// What is wanted of a score.
#[derive(Clone, Copy)]
pub(super) enum Precision {
    Exact,
    /// Only whether the score reaches this target is wanted. The result reaches it just if the
    /// score does.
    Against(i64),
}

impl Sum {
    /// The points that `mover` gains from here on, less the opponent's.
    fn score(&self, context: &mut Context, mover: Player, precision: Precision) -> Fallible<i64> {
        let parts = self.parts().map_err(blame)?;
        if parts.is_empty() {
            return Ok(0);
        }
        AnyTerms::searches(&parts).score(context, mover, precision).map_err(blame)
    }

    /// A move that reaches the mover's score. Of several, it is the one that gains most at once.
    fn best_move(
        &self,
        context: &mut Context,
        mover: Player,
        score: i64,
    ) -> Fallible<Option<Self>> {
        let mut moves = Vec::new();
        for (option, gain) in
            self.options(context.arena, mover)?.into_iter().zip(self.gains(mover)?)
        {
            // Texts break ties, because a script may list its options in any order.
            moves.push(((Reverse(gain), option.texts()), option));
        }
        moves.sort_by(|a, b| a.0.cmp(&b.0));
        for ((Reverse(gain), _), option) in moves {
            // If the opponent then scores this much, the move falls short of the mover's score.
            let too_much = gain - score + 1;
            if option.score(context, mover.opponent(), Precision::Against(too_much))? < too_much {
                return Ok(Some(option));
            }
        }
        Ok(None)
    }

    pub(super) fn scores(&self, context: &mut Context, wanted: Wanted) -> Fallible<Answers> {
        let mut start = |mover| {
            let score = self.score(context, mover, Precision::Exact)?;
            let best = if wanted.moves { self.best_move(context, mover, score)? } else { None };
            Fallible::Ok((score, best))
        };
        let left = start(Player::Left)?;
        let right = if self.is_impartial() { left.clone() } else { start(Player::Right)? };
        Ok(Answers {
            scores: Some([left.0, -right.0]),
            moves: [left.1, right.1],
            ..Answers::default()
        })
    }
}
