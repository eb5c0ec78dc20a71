//! Birthdays and all-smallness, which both depend on every subposition.

use crate::{Arena, Dyadic, Game, Result};

impl Arena {
    pub fn birthday(&mut self, game: Game) -> Result<u64> {
        if let Some(leaf) = self.as_leaf(game) {
            return Ok(leaf.birthday());
        }
        if let Some(birthday) = self.known.birthdays.get(game) {
            return Ok(birthday);
        }
        let mut latest = 0;
        for index in self.whole_span(game) {
            latest = latest.max(self.descend(|arena| arena.birthday(arena.pool[index]))?);
        }
        Ok(self.known.birthdays.set(game, latest + 1))
    }

    /// Whether, in every subposition, Left can move just when Right can.
    pub fn is_all_small(&mut self, game: Game) -> Result<bool> {
        if self.nodes[game.index()].summary.stops != [0.0; 2] {
            return Ok(false);
        }
        if let Some(leaf) = self.as_leaf(game) {
            return Ok(leaf.number == Dyadic::ZERO);
        }
        if let Some(answer) = self.known.all_small.get(game).flatten() {
            return Ok(answer);
        }
        let mut answer = true;
        for index in self.whole_span(game) {
            answer = answer && self.descend(|arena| arena.is_all_small(arena.pool[index]))?;
        }
        self.known.all_small.set(game, Some(answer));
        Ok(answer)
    }
}
