//! The partial order, and outcomes.

use std::cmp::Ordering;

use crate::{Arena, Game, Leaf, Outcome, Player, Result};

/// [`Arena::nearest_remote_star`] leaves the stars below this one as they are.
const LEAST_LARGE_STAR: u32 = 16;

impl Arena {
    /// Whether `g <= h`.
    #[inline(always)]
    pub fn le(&mut self, g: Game, h: Game) -> Result<bool> {
        match self.nodes[g.index()].summary.le(&self.nodes[h.index()].summary) {
            Some(answer) => Ok(answer),
            None if g == h => Ok(true),
            None => match self.order.get(g, h) {
                Some(answer) => Ok(answer != 0),
                None => self.le_uncached(g, h),
            },
        }
    }

    #[inline(never)]
    fn le_uncached(&mut self, g: Game, h: Game) -> Result<bool> {
        if let (Some(g), Some(h)) = (self.as_leaf(g), self.as_leaf(h)) {
            return Ok(g.at_most(h));
        }

        let answer = self.descend(|arena| arena.le_by_definition(g, h))?;
        self.order.set(g, h, u32::from(answer));
        Ok(answer)
    }

    /// `g <= h` unless some `g^L >= h` or some `h^R <= g`. At least one of the two is not a number,
    /// so by the Number Avoidance Theorem moves in a number need not be tried.
    fn le_by_definition(&mut self, g: Game, h: Game) -> Result<bool> {
        let g = self.nearest_remote_star(g, self.nodes[h.index()].remote)?;
        let h = self.nearest_remote_star(h, self.nodes[g.index()].remote)?;
        if !self.is_number(g) {
            for index in self.span(g, Player::Left)? {
                if self.le(h, self.pool[index])? {
                    return Ok(false);
                }
            }
        }
        if !self.is_number(h) {
            for index in self.span(h, Player::Right)? {
                if self.le(self.pool[index], g)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Replaces a large `x + *m` by `x + *remote`, so that its options are never listed. All stars
    /// that are remote for a game compare with it in the same way.
    #[inline]
    pub(crate) fn nearest_remote_star(&mut self, game: Game, remote: u32) -> Result<Game> {
        let node = &self.nodes[game.index()];
        if node.is_leaf()
            && node.remote > remote.max(LEAST_LARGE_STAR)
            && let Some(leaf @ Leaf { ups: 0, .. }) = self.as_leaf(game)
        {
            return self.leaf(Leaf { nimber: remote, ..leaf });
        }
        Ok(game)
    }

    /// Whether `player` likes `g` at least as much as `h`.
    #[inline(always)]
    pub fn favours(&mut self, player: Player, g: Game, h: Game) -> Result<bool> {
        let (low, high) = if player == Player::Left { (h, g) } else { (g, h) };
        self.le(low, high)
    }

    /// Compares `g` with `h`, and returns `None` if they are confused.
    pub fn compare(&mut self, g: Game, h: Game) -> Result<Option<Ordering>> {
        Ok(if g == h {
            Some(Ordering::Equal)
        } else if self.le(g, h)? {
            Some(Ordering::Less)
        } else if self.le(h, g)? {
            Some(Ordering::Greater)
        } else {
            None
        })
    }

    pub fn outcome(&mut self, game: Game) -> Result<Outcome> {
        self.outcome_of_sum(game, Game::ZERO)
    }

    /// Finds the outcome of `g + h` without building the sum, by comparing `g` with `-h`.
    pub fn outcome_of_sum(&mut self, g: Game, h: Game) -> Result<Outcome> {
        let minus_h = self.negate(h)?;
        Ok(Outcome::from_second_player_wins(self.le(minus_h, g)?, self.le(g, minus_h)?))
    }
}
