//! The atomic weight calculus of *Winning Ways*.

use std::cmp::Ordering;

use crate::{Arena, Dyadic, Error, Game, Player, Result};

impl Arena {
    /// Returns the atomic weight of an all-small value, which is itself a game.
    pub fn atomic_weight(&mut self, game: Game) -> Result<Game> {
        if let Some(weight) = self.known.atomic_weights.get(game).flatten() {
            return Ok(weight);
        }
        if !self.is_all_small(game)? {
            return Err(Error::NotAllSmall);
        }
        let weight = match self.as_leaf(game) {
            Some(leaf) => self.integer(leaf.ups)?,
            None => self.atomic_weight_from_options(game)?,
        };
        self.known.atomic_weights.set(game, Some(weight));
        Ok(weight)
    }

    /// The weight is `{w(G^L) - 2 | w(G^R) + 2}`, unless that is an integer. In that case it
    /// depends on how the game compares with a remote star.
    fn atomic_weight_from_options(&mut self, game: Game) -> Result<Game> {
        let shifts = [self.integer(-2)?, self.integer(2)?];
        let sides = self.map_options(game, |arena, player, option| {
            let weight = arena.atomic_weight(option)?;
            arena.add(weight, shifts[player as usize])
        })?;
        let weight = self.game(&sides[0], &sides[1])?;
        if !self.as_number(weight).is_some_and(Dyadic::is_integer) {
            return Ok(weight);
        }
        let remote_star = self.nimber(self.nodes[game.index()].remote)?;
        let ahead = match self.compare(game, remote_star)? {
            Some(Ordering::Greater) => Player::Left,
            Some(Ordering::Less) => Player::Right,
            _ => return Ok(Game::ZERO),
        };
        // If Left is ahead, it is the greatest integer that is less than or confused with every
        // `w(G^R) + 2`. The rule for Right is the mirror image.
        let mut best = None;
        for &entry in &sides[ahead.opponent() as usize] {
            let entry = self.seen_by(ahead, entry)?;
            let mut bound = self.stops(entry)?[0].floor();
            let integer = self.number(bound)?;
            if self.le(entry, integer)? {
                bound = bound - Dyadic::ONE;
            }
            best = Some(best.map_or(bound, |best: Dyadic| best.min(bound)));
        }
        self.number(ahead.view(best.unwrap_or_default()))
    }
}
