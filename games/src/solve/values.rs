//! A sum of values that is never built: a number, and a few games of mean 0.

use smallvec::SmallVec;

use crate::{
    Arena, Dyadic, Game, Player, Result,
    rules::{MOVE, fingerprint},
    values::known::{Key, Summary},
};

/// Two values are added up if the product of their bulks is no more than this.
const CHEAP_SUM: u32 = 24;

/// A place among the summaries.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Core(u32);

fn in_moves(number: Dyadic) -> i32 {
    const { assert!(MOVE == 256) };
    let most = Dyadic::integer(100);
    number.clamp(-most, most).floor_in_256ths() as i32
}

impl Arena {
    #[inline]
    fn summary(&self, core: Core) -> &Summary {
        &self.known.searches.summaries[core.0 as usize]
    }

    #[inline]
    fn core_of(&mut self, game: Game) -> Result<Core> {
        match self.known.searches.places.get(game) {
            Some(place) => Ok(Core(place - 1)),
            None => self.summarize_for_search(game),
        }
    }

    #[cold]
    fn summarize_for_search(&mut self, game: Game) -> Result<Core> {
        let (mean, temperature) = match self.cold_stop(game)? {
            Some(stop) => (stop, Dyadic::ZERO),
            None => (self.mean(game)?, self.temperature(game)?),
        };
        let core = self.add_number(game, -mean)?;
        let [left, right] = self.stops(core)?;
        let weight = match self.is_all_small(core)? {
            true => Some(self.atomic_weight(core).and_then(|weight| self.stops(weight))?),
            false => None,
        };
        let summary = Summary {
            mean,
            core,
            key: self.id(core)?,
            stops: [left, -right],
            temperature,
            bulk: self.bulk(core)?,
            weight: weight.map(|[greatest, least]| [least, greatest]),
            ups: weight.map_or(0, |[greatest, least]| in_moves(greatest + least) / 2),
            heat: in_moves(temperature),
        };
        let searches = &mut self.known.searches;
        searches.summaries.push(summary);
        Ok(Core(searches.places.set(game, searches.summaries.len() as u32) - 1))
    }

    /// The options that there are two moves deep, or more for a value that is narrow but deep.
    fn bulk(&mut self, game: Game) -> Result<u32> {
        if self.as_leaf(game).is_some() {
            return Ok(1);
        }
        let options =
            self.whole_span(game).map(|place| self.nodes[self.pool[place].index()].counts);
        let each = options.map(|[left, right]| 1 + u32::from(left) + u32::from(right));
        let breadth = each.fold(0, u32::saturating_add);
        Ok(breadth.max(2 * self.birthday(game)?.min(1000) as u32))
    }
}

/// What is known of the rest of a sum, as one player counts it: see [`Margin`](crate::rules::Margin).
#[derive(Clone, Copy)]
pub(super) struct Rest {
    pub first: i64,
    pub second: i64,
    /// Otherwise they hold only to within an infinitesimal.
    pub is_exact: bool,
}

#[derive(Clone, Default)]
pub(super) struct Values {
    number: Dyadic,
    /// None is 0.
    cores: SmallVec<[Core; 6]>,
}

impl Values {
    /// These values, none added to another.
    pub fn apart(arena: &mut Arena, games: &[Game]) -> Result<Self> {
        let mut values = Self::default();
        for &game in games {
            let core = arena.core_of(game)?;
            values.number = (values.number + arena.summary(core).mean).checked()?;
            values.cores.extend((arena.summary(core).core != Game::ZERO).then_some(core));
        }
        Ok(values)
    }

    /// Two values are added up if that is cheap, and otherwise kept side by side.
    #[inline]
    pub fn add(&mut self, arena: &mut Arena, game: Game) -> Result<()> {
        if game == Game::ZERO {
            return Ok(());
        }
        let new = arena.core_of(game)?;
        let &Summary { mean, core, bulk, .. } = arena.summary(new);
        self.number = (self.number + mean).checked()?;
        if core == Game::ZERO {
            return Ok(());
        }
        let negative = arena.known.negatives.get(core).map(Game);
        for place in 0..self.cores.len() {
            let other = arena.summary(self.cores[place]);
            let is_cheap =
                other.bulk.saturating_mul(bulk) <= CHEAP_SUM && arena.known.searches.has_room;
            if (is_cheap && can_be_added(arena, core, other.core)) || Some(other.core) == negative {
                let sum = arena.add(core, other.core)?;
                self.cores.swap_remove(place);
                return self.add(arena, sum);
            }
        }
        self.cores.push(new);
        Ok(())
    }

    /// The key of all but `player`'s lead, and that lead in 256ths. A number that is too large or
    /// too fine for that is part of the key.
    #[inline]
    pub fn key_and_lead(&self, arena: &Arena, player: Player) -> (Key, i16) {
        let (number, lead) = match player.view(self.number).in_256ths() {
            Some(lead) => (0, lead),
            None => (fingerprint(&("number", self.number)), 0),
        };
        let keys = self.cores.iter().map(|&core| arena.summary(core).key);
        (keys.fold(number, Key::wrapping_add), lead)
    }

    /// How good it looks to the player who has just moved. Among all-small games an up counts
    /// as a move does elsewhere.
    #[inline]
    pub fn promise(&self, arena: &Arena, player: Player, is_all_small: bool) -> i32 {
        let (mut ups, mut heat) = (0i32, 0);
        for &core in &self.cores {
            let summary = arena.summary(core);
            ups = ups.saturating_add(summary.ups);
            heat = heat.max(summary.heat);
        }
        let lead = in_moves(self.number).saturating_add(if is_all_small { ups } else { ups / 16 });
        player.view(lead.clamp(-1 << 28, 1 << 28)) - heat * 3 / 2
    }

    /// The sums that `player` can move to. By the Number Avoidance Theorem, the number is left
    /// alone while there is any other value.
    pub fn options(&self, arena: &mut Arena, player: Player) -> Result<SmallVec<[Self; 4]>> {
        let mut sums = SmallVec::new();
        if self.cores.is_empty() && self.number != Dyadic::ZERO {
            for option in crate::Leaf::number(self.number).options(player)? {
                sums.push(Self { number: option.number, cores: SmallVec::new() });
            }
        }
        for (place, core) in self.cores.iter().enumerate() {
            if self.cores[..place].contains(core) {
                continue;
            }
            for option in arena.span(arena.summary(*core).core, player)? {
                let mut sum = self.clone();
                sum.cores.swap_remove(place);
                sum.add(arena, arena.pool[option])?;
                sums.push(sum);
            }
        }
        Ok(sums)
    }

    /// At least what stop the cores give `player`, moving first and moving second. A stop is no
    /// further from the mean than the temperature, and the first player's is no worse than it.
    #[inline]
    fn least_stops(&self, arena: &Arena, player: Player) -> Result<[Dyadic; 2]> {
        let (mut second, mut gain, mut temperature) = (Dyadic::ZERO, Dyadic::ZERO, Dyadic::ZERO);
        for &core in &self.cores {
            let summary = arena.summary(core);
            let theirs = summary.stops[player.opponent() as usize];
            second = (second - theirs).checked()?;
            gain = gain.max(summary.stops[player as usize] + theirs);
            temperature = temperature.max(summary.temperature);
        }
        Ok([(second + gain).max(Dyadic::ZERO), second.max(-temperature)])
    }

    /// Whether `player` is sure to win this beside the rest, moving first or else second.
    #[inline]
    pub fn is_sure_win(
        &self,
        arena: &mut Arena,
        rest: Rest,
        player: Player,
        is_first: bool,
    ) -> Result<bool> {
        let [first, second] = self.least_stops(arena, player)?;
        let spare = |margin| player.view(self.number) + Dyadic::integer(margin);
        // Whoever moves first may start here or in the rest.
        let mut wins = |margin, stop, starts_here| match spare(margin) + stop {
            Dyadic::ZERO if rest.is_exact => {
                self.wins_tie(arena, spare(margin), player, starts_here)
            }
            lead => Ok(lead > Dyadic::ZERO),
        };
        match is_first {
            true => Ok(wins(rest.second, first, true)? || wins(rest.first, second, false)?),
            false => wins(rest.second, second, false),
        }
    }

    /// Whether `player` surely wins the cores with `spare` moves, where the stops do not tell.
    fn wins_tie(
        &self,
        arena: &mut Arena,
        spare: Dyadic,
        player: Player,
        is_first: bool,
    ) -> Result<bool> {
        let core = match self.cores[..] {
            [] => return Ok(!is_first),
            [core] => arena.summary(core).core,
            _ => return Ok(false),
        };
        let level = arena.number(player.view(-spare))?;
        match is_first {
            true => Ok(!arena.favours(player, level, core)?),
            false => arena.favours(player, core, level),
        }
    }

    /// Whether `mover` wins this sum alone, if that can be told with no search.
    pub fn verdict(&self, arena: &mut Arena, mover: Player) -> Result<Option<bool>> {
        let nothing = Rest { first: -1, second: 0, is_exact: true };
        if self.is_sure_win(arena, nothing, mover, true)? {
            return Ok(Some(true));
        }
        if self.cores.len() < 2 || self.is_sure_win(arena, nothing, mover.opponent(), false)? {
            return Ok(Some(false));
        }
        if let Some(verdict) = self.verdict_by_weight(arena, mover)? {
            return Ok(Some(verdict));
        }
        let [a, b] = self.cores[..] else { return Ok(None) };
        let (a, b) = (arena.summary(a), arena.summary(b));
        let (large, small) = if a.bulk < b.bulk { (b.core, a.core) } else { (a.core, b.core) };
        let other = arena.add_number(small, self.number)?;
        let level = arena.negate(other)?;
        Ok(Some(!arena.favours(mover, level, large)?))
    }

    /// The two-ahead rule: an atomic weight of 2 wins, and one of 1 wins for the first player.
    fn verdict_by_weight(&self, arena: &mut Arena, mover: Player) -> Result<Option<bool>> {
        if self.number != Dyadic::ZERO {
            return Ok(None);
        }
        let mut total = [Dyadic::ZERO; 2];
        for &core in &self.cores {
            let Some([least, greatest]) = arena.summary(core).weight else { return Ok(None) };
            total = [(total[0] + least).checked()?, (total[1] + greatest).checked()?];
        }
        let [least, greatest] = if mover == Player::Left { total } else { [-total[1], -total[0]] };
        let two = Dyadic::integer(2);
        if least > Dyadic::ONE || greatest < -two {
            return Ok(Some(least > Dyadic::ONE));
        }
        if greatest < Dyadic::ONE && least > -two {
            return Ok(None);
        }
        let mut weight = Game::ZERO;
        for &core in &self.cores {
            let own = arena.atomic_weight(arena.summary(core).core)?;
            weight = arena.add(weight, own)?;
        }
        let [ahead, behind] = [arena.integer(mover.view(1))?, arena.integer(mover.view(-2))?];
        if arena.favours(mover, weight, ahead)? {
            return Ok(Some(true));
        }
        Ok(arena.favours(mover, behind, weight)?.then_some(false))
    }
}

/// A leaf of many ups, or a large nimber, has far more subpositions than its bulk says.
#[inline]
fn can_be_added(arena: &Arena, a: Game, b: Game) -> bool {
    match (arena.as_leaf(a), arena.as_leaf(b)) {
        (Some(leaf), None) | (None, Some(leaf)) => leaf.ups.abs() <= 8 && leaf.nimber <= 8,
        _ => true,
    }
}
