//! The reduced canonical form: the simplest game infinitesimally close to a given one.
//!
//! After Grossman and Siegel, *Reductions of partizan games*: a cold game reduces to its stop,
//! and a hot one is simplified as usual, but with comparisons that ignore infinitesimals.

use crate::{Arena, Dyadic, Game, Options, Player, Result};

impl Arena {
    pub fn reduced(&mut self, game: Game) -> Result<Game> {
        let [left_stop, right_stop] = self.stop_handles(game)?;
        if left_stop == right_stop {
            return Ok(left_stop);
        }
        if let Some(reduced) = self.known.reduced.get(game).flatten() {
            return Ok(reduced);
        }
        let [left, right] = self.map_options(game, |arena, _, option| arena.reduced(option))?;
        let left = self.reduce_side(game, Player::Left, left)?;
        let right = self.reduce_side(game, Player::Right, right)?;
        let reduced = self.game(&left, &right)?;
        self.known.reduced.set(game, Some(reduced));
        Ok(reduced)
    }

    /// Bypasses the options that are reversible, and drops those that are dominated, when
    /// infinitesimals are ignored.
    fn reduce_side(&mut self, game: Game, player: Player, mut pending: Options) -> Result<Options> {
        let mut kept = Options::new();
        let mut next = 0;
        'options: while let Some(&option) = pending.get(next) {
            next += 1;
            if !self.is_number(option) {
                for reply in self.options(option, player.opponent())? {
                    if self.nearly_favours(player, game, reply)? {
                        let mut further = self.options(reply, player)?;
                        further.retain(|further| !pending.contains(further));
                        pending.extend(further);
                        continue 'options;
                    }
                }
            }
            let mut undominated = Options::new();
            for &other in &kept {
                if self.nearly_favours(player, other, option)? {
                    continue 'options;
                }
                if !self.nearly_favours(player, option, other)? {
                    undominated.push(other);
                }
            }
            kept = undominated;
            kept.push(option);
        }
        Ok(kept)
    }

    /// Whether `player` likes `g` at least as much as `h`, give or take an infinitesimal.
    pub(crate) fn nearly_favours(&mut self, player: Player, g: Game, h: Game) -> Result<bool> {
        let (low, high) = if player == Player::Left { (h, g) } else { (g, h) };
        let low_stops = self.stops(low)?;
        let high_stops = self.stops(high)?;
        if low_stops[0] > high_stops[0] || low_stops[1] > high_stops[1] {
            return Ok(false);
        }
        if low_stops[0] <= high_stops[1] || self.le(low, high)? {
            return Ok(true);
        }
        let difference = self.subtract(high, low)?;
        Ok(self.stops(difference)?[1] >= Dyadic::ZERO)
    }
}
