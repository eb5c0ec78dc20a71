//! Stops, and how a cold value sits among the multiples of up.

use crate::{Arena, Dyadic, Game, Leaf, Player, Result};

impl Arena {
    /// Returns the left and the right stop.
    pub fn stops(&mut self, game: Game) -> Result<[Dyadic; 2]> {
        let stops = self.stop_handles(game)?;
        Ok(stops.map(|stop| self.as_leaf(stop).unwrap_or_default().number))
    }

    /// Returns the stop of a value whose two stops agree, and `None` for a hot one.
    pub fn cold_stop(&mut self, game: Game) -> Result<Option<Dyadic>> {
        let [left, right] = self.stop_handles(game)?;
        Ok(self.as_number(left).filter(|_| left == right))
    }

    #[inline]
    pub(crate) fn stop_handles(&mut self, game: Game) -> Result<[Game; 2]> {
        match self.known.stops.get(game).flatten() {
            Some(stops) => Ok(stops),
            None => self.find_stops(game),
        }
    }

    fn find_stops(&mut self, game: Game) -> Result<[Game; 2]> {
        let mut stops = [Game::ZERO; 2];
        if let Some(leaf) = self.as_leaf(game) {
            stops = [self.number(leaf.number)?; 2];
        } else {
            for player in Player::BOTH {
                let options = self.options(game, player)?;
                let best = self.descend(|arena| arena.best_stop(player, &options))?;
                stops[player as usize] = best.unwrap_or(Game::ZERO);
            }
        }
        self.known.stops.set(game, Some(stops));
        Ok(stops)
    }

    /// Returns the best stop that `player` reaches through one of `options`, if there are any.
    #[inline]
    pub(crate) fn best_stop(&mut self, player: Player, options: &[Game]) -> Result<Option<Game>> {
        let mut best = None;
        for &option in options {
            let stop = self.stop_handles(option)?[player.opponent() as usize];
            best = match best {
                Some(best) if self.favours(player, best, stop)? => Some(best),
                _ => Some(stop),
            };
        }
        Ok(best)
    }

    /// Bounds a cold `G` with stop `x` by multiples of up. For Left this is the largest `n` with
    /// `n·↑ <= G - x`, and for Right the least with `G - x <= n·↑`. It is `None` if `G` is hot.
    pub fn ups_bound(&mut self, game: Game, player: Player) -> Result<Option<i64>> {
        let Some(number) = self.cold_stop(game)? else { return Ok(None) };
        let start = self.as_leaf(game).map_or(0, |leaf| player.view(leaf.ups));
        let mut holds = |n: i64| {
            let bound = self.leaf(Leaf { number, ups: player.view(n), nimber: 0 })?;
            self.favours(player, game, bound)
        };
        // Widen until it holds at `low` and fails at `high`, then bisect.
        let mut low = start;
        let mut high = start + 1;
        while !holds(low)? {
            let width = high - low;
            high = low;
            low -= 2 * width;
        }
        while holds(high)? {
            let width = high - low;
            low = high;
            high += 2 * width;
        }
        while high - low > 1 {
            let middle = low.midpoint(high);
            if holds(middle)? {
                low = middle;
            } else {
                high = middle;
            }
        }
        Ok(Some(player.view(low)))
    }
}
