//! Negatives and disjunctive sums.

use crate::{Arena, Dyadic, Game, Leaf, Options, Player, Result, watch};

impl Arena {
    pub fn negate(&mut self, game: Game) -> Result<Game> {
        if game == Game::ZERO {
            return Ok(game);
        }
        if let Some(negative) = self.known.negatives.get(game) {
            return Ok(Game(negative));
        }
        let negative = match self.as_leaf(game) {
            Some(leaf) => self.leaf(-leaf)?,
            None => {
                let [mut left, mut right] =
                    self.map_options(game, |arena, _, g| arena.negate(g))?;
                self.intern(&mut right, &mut left)?
            }
        };
        self.known.negatives.set(game, negative.0);
        self.known.negatives.set(negative, game.0);
        Ok(negative)
    }

    #[inline]
    pub fn add(&mut self, g: Game, h: Game) -> Result<Game> {
        let (g, h) = if g.0 <= h.0 { (g, h) } else { (h, g) };
        if g == Game::ZERO {
            return Ok(h);
        }
        match self.sums.get(g, h) {
            Some(sum) => Ok(Game(sum)),
            None => self.add_uncached(g, h),
        }
    }

    fn add_uncached(&mut self, g: Game, h: Game) -> Result<Game> {
        let sum = match (self.as_leaf(g), self.as_leaf(h)) {
            (Some(g), Some(h)) => self.leaf(g.plus(h))?,
            (Some(leaf), None) => self.add_leaf(h, g, leaf)?,
            (None, Some(leaf)) => self.add_leaf(g, h, leaf)?,
            (None, None) if self.known.negatives.get(g) == Some(h.0) => Game::ZERO,
            (None, None) => self.add_by_definition(g, h)?,
        };
        self.sums.set(g, h, sum.0);
        Ok(sum)
    }

    /// Adds `leaf`, whose handle is `handle`, to a value that is not a leaf.
    fn add_leaf(&mut self, node: Game, handle: Game, leaf: Leaf) -> Result<Game> {
        if leaf.is_number() {
            // By the Number Translation Theorem the number is added to each option, and the result
            // is already canonical.
            let [mut left, mut right] =
                self.map_options(node, |arena, _, g| arena.add(g, handle))?;
            self.intern(&mut left, &mut right)
        } else if leaf.number == Dyadic::ZERO {
            self.add_by_definition(node, handle)
        } else {
            let small = self.leaf(Leaf { number: Dyadic::ZERO, ..leaf })?;
            let sum = self.add(node, small)?;
            self.add_number(sum, leaf.number)
        }
    }

    fn add_by_definition(&mut self, g: Game, h: Game) -> Result<Game> {
        watch::count_subposition();
        self.descend(|arena| {
            let mut sides = [Options::new(), Options::new()];
            for player in Player::BOTH {
                for (moved, other) in [(g, h), (h, g)] {
                    for index in arena.span(moved, player)? {
                        let option = arena.add(arena.pool[index], other)?;
                        arena.add_undominated(&mut sides[player as usize], player, option)?;
                    }
                }
            }
            arena.simplify(&sides)
        })
    }

    pub fn add_number(&mut self, game: Game, number: Dyadic) -> Result<Game> {
        let number = self.number(number)?;
        self.add(game, number)
    }

    pub fn subtract(&mut self, g: Game, h: Game) -> Result<Game> {
        let minus_h = self.negate(h)?;
        self.add(g, minus_h)
    }

    /// Returns `game` for Left and its negative for Right, so that more is better for `player`.
    pub(crate) fn seen_by(&mut self, player: Player, game: Game) -> Result<Game> {
        match player {
            Player::Left => Ok(game),
            Player::Right => self.negate(game),
        }
    }

    /// Adds `n` copies of `game`, by repeated doubling.
    pub fn times(&mut self, n: i128, game: Game) -> Result<Game> {
        let game = if n < 0 { self.negate(game)? } else { game };
        let n = n.unsigned_abs();
        let mut sum = Game::ZERO;
        for bit in (0..128 - n.leading_zeros()).rev() {
            sum = self.add(sum, sum)?;
            if n >> bit & 1 == 1 {
                sum = self.add(sum, game)?;
            }
        }
        Ok(sum)
    }
}
