//! Ending a line early because a player wins even after cutting the boards into
//! [strips](crate::solve::strips). The player then has *one hand tied*, having given up every move
//! that crosses a cut.
//!
//! Means add over a sum, and the first player's stop is at least the mean. So a positive total wins
//! for the player who is to move. If the total is zero or a little less, the sum of the strips is
//! searched, which costs far less than a search of the boards.

use super::{Search, Sum};
use crate::{
    Player,
    solve::{
        Context, Fallible,
        winner::{Estimate, Searchable},
    },
};

impl<S: Searchable> Search<'_, S> {
    /// Puts a player's strips of a sum's large parts in `strips`, and estimates the whole.
    fn cut(
        &mut self,
        context: &mut Context,
        sum: &Sum,
        player: Player,
    ) -> Fallible<Option<Estimate>> {
        self.strips.clear();
        let mut total = sum.values.estimate(context, player);
        for &place in &sum.large {
            let part = &self.large[place as usize].part;
            let Some(own) = self.games.cut(context, part, player, &mut self.strips)? else {
                return Ok(None);
            };
            total = total.plus(own);
        }
        Ok(Some(total))
    }

    /// Whether `player` wins the `strips` beside a sum's values, when `mover` starts.
    fn wins_strips(
        &mut self,
        context: &mut Context,
        sum: &Sum,
        player: Player,
        mover: Player,
    ) -> Fallible<bool> {
        let mut values = sum.values.clone();
        for &strip in &self.strips {
            let value = context.arena.seen_by(player, strip)?;
            values.add(context, value)?;
        }
        // This sum has no large parts, so its search cuts nothing, and leaves `strips` and `open`
        // alone.
        let mover_wins = self.wins(context, &Sum { values, ..Sum::default() }, mover)?;
        Ok(mover_wins == (mover == player))
    }

    /// Whether the mover wins even with one hand tied.
    #[inline]
    pub(super) fn wins_hand_tied(
        &mut self,
        context: &mut Context,
        sum: &Sum,
        mover: Player,
    ) -> Fallible<bool> {
        if !S::HAS_STRIPS || sum.large.is_empty() {
            return Ok(false);
        }
        match self.cut(context, sum, mover)? {
            Some(Estimate { mean: 1.., .. }) => Ok(true),
            // Moving first gains at most the temperature, and seldom nearly all of it.
            Some(Estimate { mean, temperature }) if mean + temperature * 3 / 4 >= 0 => {
                self.wins_strips(context, sum, mover, mover)
            }
            _ => Ok(false),
        }
    }

    /// The mean of a sum once it is cut into a player's strips, or `None` if it cannot be cut.
    #[inline]
    pub(super) fn mean_of_strips(
        &mut self,
        context: &mut Context,
        sum: &Sum,
        player: Player,
    ) -> Fallible<Option<i64>> {
        if !S::HAS_STRIPS || sum.large.is_empty() {
            return Ok(None);
        }
        Ok(self.cut(context, sum, player)?.map(|estimate| estimate.mean))
    }

    /// Drops the `open` options after which the opponent's strips, with those of the `rest`, are ahead.
    pub(super) fn drop_options_that_lose(
        &mut self,
        context: &mut Context,
        rest: &Sum,
        opponent: Player,
    ) -> Fallible<()> {
        let Some(beside) = self.cut(context, rest, opponent)? else { return Ok(()) };
        let mut kept = 0;
        for place in 0..self.open.len() {
            let option = &self.open[place].position;
            let theirs = self.games.cut(context, option, opponent, &mut self.strips)?;
            if theirs.is_none_or(|theirs| beside.plus(theirs).mean <= 0) {
                self.open.swap(kept, place);
                kept += 1;
            }
        }
        self.open.truncate(kept);
        Ok(())
    }

    /// Whether one of the `open` options, beside the `rest`, wins with one hand tied. If none does, they
    /// have all been given their means.
    pub(super) fn an_option_wins_hand_tied(
        &mut self,
        context: &mut Context,
        rest: &Sum,
        mover: Player,
    ) -> Fallible<bool> {
        let Some(beside) = self.cut(context, rest, mover)? else { return Ok(false) };
        let strips_of_rest = self.strips.len();
        for place in (0..self.open.len()).rev() {
            self.strips.truncate(strips_of_rest);
            let option = &self.open[place].position;
            let Some(own) = self.games.cut(context, option, mover, &mut self.strips)? else {
                continue;
            };
            let mean = beside.plus(own).mean;
            self.open[place].mean = Some(mean);
            // The player who moves second gets no more than the mean.
            if mean >= 0 && self.wins_strips(context, rest, mover, mover.opponent())? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
