//! Cooling, heating, overheating, ordinal sums, Norton products and incentives.
//! Each works on the canonical form of its first argument.

use hashbrown::HashMap;

use crate::{Arena, Dyadic, Error, Game, Options, Player, Result};

/// An operator of the shape `f(G) = {f(G^L) + shift | f(G^R) - shift}` for each of `shifts`,
/// except where `base` gives the answer outright.
struct Recursion<'a, F> {
    shifts: &'a [Game],
    base: F,
    cache: HashMap<Game, Game>,
}

impl<F: FnMut(&mut Arena, Game) -> Result<Option<Game>>> Recursion<'_, F> {
    fn apply(&mut self, arena: &mut Arena, game: Game) -> Result<Game> {
        if let Some(&image) = self.cache.get(&game) {
            return Ok(image);
        }
        if let Some(image) = (self.base)(arena, game)? {
            return Ok(image);
        }
        let images = arena.map_options(game, |arena, _, option| self.apply(arena, option))?;
        let mut sides = [Options::new(), Options::new()];
        for player in Player::BOTH {
            for &shift in self.shifts {
                let shift = arena.seen_by(player, shift)?;
                for &image in &images[player as usize] {
                    sides[player as usize].push(arena.add(image, shift)?);
                }
            }
        }
        let image = arena.game(&sides[0], &sides[1])?;
        self.cache.insert(game, image);
        Ok(image)
    }
}

impl Arena {
    fn recurse(
        &mut self,
        game: Game,
        shifts: &[Game],
        base: impl FnMut(&mut Self, Game) -> Result<Option<Game>>,
    ) -> Result<Game> {
        Recursion { shifts, base, cache: HashMap::new() }.apply(self, game)
    }

    /// The value as an integer, if it is one.
    pub fn as_integer(&self, game: Game) -> Option<i128> {
        self.as_number(game).filter(|number| number.is_integer()).map(|number| number.parts().0)
    }

    /// Cools `game` by `tax`, which must be a number greater than -1.
    pub fn cool(&mut self, game: Game, tax: Game) -> Result<Game> {
        let t = self.as_number(tax).filter(|&t| t > -Dyadic::ONE).ok_or(Error::BadCooling)?;
        if t == Dyadic::ZERO {
            return Ok(game);
        }
        let shift = self.negate(tax)?;
        self.recurse(game, &[shift], |arena, game| {
            if t <= arena.temperature(game)? {
                return Ok(None);
            }
            let mean = arena.mean(game)?;
            arena.number(mean).map(Some)
        })
    }

    /// Heats `game` by `t`. Numbers are left alone.
    pub fn heat(&mut self, game: Game, t: Game) -> Result<Game> {
        self.recurse(game, &[t], |arena, game| Ok(arena.is_number(game).then_some(game)))
    }

    /// Overheats `game` from `s` to `t`, so that an integer `n` becomes `n` copies of `s`.
    pub fn overheat(&mut self, game: Game, s: Game, t: Game) -> Result<Game> {
        self.scale(game, s, &[t])
    }

    fn scale(&mut self, game: Game, unit: Game, shifts: &[Game]) -> Result<Game> {
        self.recurse(game, shifts, |arena, game| {
            arena.as_integer(game).map(|n| arena.times(n, unit)).transpose()
        })
    }

    /// The Norton product of `game` with a positive `unit`.
    pub fn norton(&mut self, game: Game, unit: Game) -> Result<Game> {
        if unit == Game::ZERO || !self.le(Game::ZERO, unit)? {
            return Err(Error::UnitNotPositive);
        }
        let mut shifts = Options::new();
        for incentive in self.incentives(unit, &Player::BOTH)? {
            shifts.push(self.add(unit, incentive)?);
        }
        self.scale(game, unit, &shifts)
    }

    /// The maximal incentives of `players`: `G^L - G` for Left and `G - G^R` for Right.
    pub fn incentives(&mut self, game: Game, players: &[Player]) -> Result<Options> {
        let mut best = Options::new();
        for &player in players {
            for option in self.options(game, player)? {
                let change = self.subtract(option, game)?;
                let incentive = self.seen_by(player, change)?;
                self.add_undominated(&mut best, Player::Left, incentive)?;
            }
        }
        Ok(best)
    }

    /// Returns `base : branch`, in which a move in the base wipes out the branch.
    pub fn ordinal_sum(&mut self, base: Game, branch: Game) -> Result<Game> {
        self.ordinal_sum_cached(base, branch, &mut HashMap::new())
    }

    fn ordinal_sum_cached(
        &mut self,
        base: Game,
        branch: Game,
        cache: &mut HashMap<Game, Game>,
    ) -> Result<Game> {
        if base == Game::ZERO {
            return Ok(branch);
        }
        if let Some(&sum) = cache.get(&branch) {
            return Ok(sum);
        }
        let mut sides = self.map_options(branch, |arena, _, option| {
            arena.ordinal_sum_cached(base, option, cache)
        })?;
        for player in Player::BOTH {
            sides[player as usize].extend(self.options(base, player)?);
        }
        let sum = self.game(&sides[0], &sides[1])?;
        cache.insert(branch, sum);
        Ok(sum)
    }
}
