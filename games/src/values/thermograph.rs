//! Thermographs, means and temperatures.
//!
//! Right's wall is stored negated, so each player wants the least of the opponent's walls.

use crate::{
    Arena, Dyadic, Game, Player, Result,
    values::{
        known::{Thermograph, WallId},
        wall::Wall,
    },
};

/// Both walls of a thermograph at one height.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level {
    pub height: Dyadic,
    pub left: Dyadic,
    pub right: Dyadic,
}

impl Arena {
    #[inline]
    fn interned_graph(&mut self, game: Game) -> Result<&Thermograph> {
        let graph = match self.known.thermographs.of_game.get(game) {
            Some(graph) => graph,
            None => self.descend(|arena| arena.compute_thermograph(game))?,
        };
        Ok(&self.known.thermographs.graphs[graph as usize - 1])
    }

    fn compute_thermograph(&mut self, game: Game) -> Result<u32> {
        let graph = if let Some(leaf) = self.as_leaf(game) {
            let temperature = if leaf.is_number() { -leaf.number.step() } else { Dyadic::ZERO };
            let masts = Player::BOTH.map(|player| Wall::mast(player.view(leaf.number)));
            self.known.thermographs.add(temperature, masts)
        } else {
            let mut replies = [0; 2];
            for player in Player::BOTH {
                let options = self.options(game, player)?;
                replies[player as usize] = self.best_reply_wall(player, &options)?.unwrap_or(0);
            }
            self.known.thermographs.meet(replies)?
        };
        Ok(self.known.thermographs.of_game.set(game, graph))
    }

    /// Returns the least of the opponent's walls among `player`'s options, or `None` if there are
    /// none. A thermograph depends on nothing else of that side.
    #[inline]
    pub(crate) fn best_reply_wall(
        &mut self,
        player: Player,
        options: &[Game],
    ) -> Result<Option<WallId>> {
        let mut least = None;
        for &option in options {
            let wall = self.interned_graph(option)?.walls[player.opponent() as usize];
            least = Some(least.map_or(wall, |least| self.known.thermographs.min(least, wall)));
        }
        Ok(least)
    }

    /// Returns the temperature. That of a number `m/2^k` in lowest terms is `-1/2^k`.
    pub fn temperature(&mut self, game: Game) -> Result<Dyadic> {
        Ok(self.interned_graph(game)?.temperature)
    }

    pub fn mean(&mut self, game: Game) -> Result<Dyadic> {
        Ok(self.interned_graph(game)?.mean)
    }

    /// Whether the value is hot, with a wall that is vertical somewhere below its temperature.
    pub fn is_bent(&mut self, game: Game) -> Result<bool> {
        let &Thermograph { temperature, walls, .. } = self.interned_graph(game)?;
        let straight = |id| self.known.thermographs.wall(id).is_straight_up_to(temperature);
        Ok(temperature > Dyadic::ZERO && !walls.into_iter().all(straight))
    }

    /// Returns the walls at height 0 and wherever either turns. Above the last level is the mast.
    pub fn thermograph(&mut self, game: Game) -> Result<Vec<Level>> {
        let walls = self.interned_graph(game)?.walls;
        let [left, right] = walls.map(|id| self.known.thermographs.wall(id));
        let level = |height| Level { height, left: left.at(height), right: -right.at(height) };
        Ok(left.corners_with(right).into_iter().map(level).collect())
    }
}
