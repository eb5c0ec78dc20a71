//! A sum of values that is never built: a number, and a few games of mean 0, which are its *cores*.

use smallvec::SmallVec;

use super::{
    Context,
    summary::{Core, Estimate, Summary, score_of},
};
use crate::{
    Arena, Dyadic, Game, Leaf, Player, Result,
    shapes::{Key, key_of},
};

/// Two values are added up if the product of their size hints is no more than this.
const CHEAP_SUM: u32 = 24;

/// One player's [bounds](crate::rules::ValueBounds) on the rest of a sum, beside its values.
#[derive(Clone, Copy)]
pub(super) struct RestBounds {
    pub first: i64,
    pub second: i64,
    /// Whether the bounds hold exactly, and not just to within an infinitesimal.
    pub is_exact: bool,
}

impl RestBounds {
    pub const OF_ZERO: Self = Self { first: -1, second: 0, is_exact: true };
}

#[derive(Clone, Default)]
pub(in crate::solve) struct ValueSum {
    number: Dyadic,
    /// None of these is the game 0.
    cores: SmallVec<[Core; 6]>,
}

impl ValueSum {
    /// The sum of these values, with all their cores kept apart.
    pub fn apart(context: &mut Context, games: &[Game]) -> Result<Self> {
        let mut values = Self::default();
        for &game in games {
            let core = context.core_of(game)?;
            values.number = (values.number + context.own.summaries[core].mean).checked()?;
            values.cores.extend((context.own.summaries[core].core != Game::ZERO).then_some(core));
        }
        Ok(values)
    }

    /// Two values are added up if that is cheap, and otherwise kept side by side.
    #[inline]
    pub fn add(&mut self, context: &mut Context, game: Game) -> Result<()> {
        if game == Game::ZERO {
            return Ok(());
        }
        let new = context.core_of(game)?;
        let Summary { mean, core, size_hint, .. } = context.own.summaries[new];
        self.number = (self.number + mean).checked()?;
        if core == Game::ZERO {
            return Ok(());
        }
        let negative = context.arena.known.negatives.get(core).map(Game);
        for place in 0..self.cores.len() {
            let other = &context.own.summaries[self.cores[place]];
            let is_cheap = other.size_hint.saturating_mul(size_hint) <= CHEAP_SUM
                && context.own.had_room_for_values;
            if (is_cheap && can_be_added(context.arena, core, other.core))
                || Some(other.core) == negative
            {
                let sum = context.arena.add(core, other.core)?;
                self.cores.swap_remove(place);
                return self.add(context, sum);
            }
        }
        self.cores.push(new);
        Ok(())
    }

    /// Returns the key of the cores, and how far the number puts `player` ahead, in 256ths. A
    /// number that is too large or too fine for that becomes part of the key.
    #[inline]
    pub fn key_and_lead(&self, context: &Context, player: Player) -> (Key, i16) {
        let (number, lead) = match player.view(self.number).in_256ths() {
            Some(lead) => (0, lead),
            None => (key_of(&("number", self.number)), 0),
        };
        let keys = self.cores.iter().map(|&core| context.own.summaries[core].key);
        (keys.fold(number, Key::wrapping_add), lead)
    }

    #[inline]
    pub fn estimate(&self, context: &Context, player: Player) -> Estimate {
        let temperatures = self.cores.iter().map(|&core| context.own.summaries[core].temperature);
        Estimate::new(player.view(self.number), temperatures.max().unwrap_or(Dyadic::ZERO))
    }

    /// How good the sum looks to the player who has just moved. Among all-small games an up counts
    /// as a move does elsewhere.
    #[inline]
    pub fn move_order_score(&self, context: &Context, player: Player, is_all_small: bool) -> i32 {
        let mut ups = 0i32;
        let mut heat = 0;
        for &core in &self.cores {
            let summary = &context.own.summaries[core];
            ups = ups.saturating_add(summary.weight_score);
            heat = heat.max(summary.temperature_score);
        }
        let lead = score_of(self.number).saturating_add(if is_all_small { ups } else { ups / 16 });
        player.view(lead.clamp(-1 << 28, 1 << 28)) - heat * 3 / 2
    }

    /// The sums that `player` can move to. By the Number Avoidance Theorem, the number is left
    /// alone while there is any other value.
    pub fn options(&self, context: &mut Context, player: Player) -> Result<SmallVec<[Self; 4]>> {
        let mut sums = SmallVec::new();
        if self.cores.is_empty() && self.number != Dyadic::ZERO {
            for option in Leaf::number(self.number).options(player)? {
                sums.push(Self { number: option.number, cores: SmallVec::new() });
            }
        }
        for (place, core) in self.cores.iter().enumerate() {
            if self.cores[..place].contains(core) {
                continue;
            }
            for option in context.arena.span(context.own.summaries[*core].core, player)? {
                let mut sum = self.clone();
                sum.cores.swap_remove(place);
                sum.add(context, context.arena.pool[option])?;
                sums.push(sum);
            }
        }
        Ok(sums)
    }

    /// Lower bounds on the stop that the cores give `player`, moving first and second. A stop is no
    /// further from the mean than the temperature, and the first player's is no worse than it.
    #[inline]
    fn least_stops(&self, context: &Context, player: Player) -> Result<[Dyadic; 2]> {
        let mut second = Dyadic::ZERO;
        let mut gain = Dyadic::ZERO;
        let mut temperature = Dyadic::ZERO;
        for &core in &self.cores {
            let summary = &context.own.summaries[core];
            let theirs = summary.stops[player.opponent() as usize];
            second = (second - theirs).checked()?;
            gain = gain.max(summary.stops[player as usize] + theirs);
            temperature = temperature.max(summary.temperature);
        }
        Ok([(second + gain).max(Dyadic::ZERO), second.max(-temperature)])
    }

    /// Whether `player` is sure to win this beside the rest, moving first or else second.
    #[inline]
    pub(super) fn is_sure_win(
        &self,
        context: &mut Context,
        rest: RestBounds,
        player: Player,
        is_first: bool,
    ) -> Result<bool> {
        let [first, second] = self.least_stops(context, player)?;
        let spare = |bound| player.view(self.number) + Dyadic::integer(bound);
        // Whoever moves first may start here or in the rest.
        let mut wins = |bound, stop, starts_here| match spare(bound) + stop {
            Dyadic::ZERO if rest.is_exact => {
                self.wins_tie(context, spare(bound), player, starts_here)
            }
            lead => Ok(lead > Dyadic::ZERO),
        };
        if is_first {
            Ok(wins(rest.second, first, true)? || wins(rest.first, second, false)?)
        } else {
            wins(rest.second, second, false)
        }
    }

    /// Whether `player` surely wins the cores with `spare` moves, where the stops do not tell.
    fn wins_tie(
        &self,
        context: &mut Context,
        spare: Dyadic,
        player: Player,
        is_first: bool,
    ) -> Result<bool> {
        let core = match self.cores[..] {
            [] => return Ok(!is_first),
            [core] => context.own.summaries[core].core,
            _ => return Ok(false),
        };
        let threshold = context.arena.number(player.view(-spare))?;
        if is_first {
            Ok(!context.arena.favours(player, threshold, core)?)
        } else {
            context.arena.favours(player, core, threshold)
        }
    }

    /// Whether `mover` wins this sum alone, if that can be told with no search.
    pub fn verdict(&self, context: &mut Context, mover: Player) -> Result<Option<bool>> {
        let nothing = RestBounds::OF_ZERO;
        if self.is_sure_win(context, nothing, mover, true)? {
            return Ok(Some(true));
        }
        // With at most one core the test above is exact, so the mover loses.
        if self.cores.len() < 2 || self.is_sure_win(context, nothing, mover.opponent(), false)? {
            return Ok(Some(false));
        }
        if let Some(verdict) = self.verdict_by_weight(context, mover)? {
            return Ok(Some(verdict));
        }
        // Of two games, the larger is compared with the negative of the rest.
        let [mut large, mut small] = self.cores[..] else { return Ok(None) };
        if context.own.summaries[large].size_hint < context.own.summaries[small].size_hint {
            std::mem::swap(&mut large, &mut small);
        }
        let rest = context.arena.add_number(context.own.summaries[small].core, self.number)?;
        let threshold = context.arena.negate(rest)?;
        Ok(Some(!context.arena.favours(mover, threshold, context.own.summaries[large].core)?))
    }

    /// The two-ahead rule: an atomic weight of 2 wins, and one of 1 wins for the first player.
    fn verdict_by_weight(&self, context: &mut Context, mover: Player) -> Result<Option<bool>> {
        if self.number != Dyadic::ZERO {
            return Ok(None);
        }
        let mut total = [Dyadic::ZERO; 2];
        for &core in &self.cores {
            let Some([least, greatest]) = context.own.summaries[core].weight else {
                return Ok(None);
            };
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
            let own = context.arena.atomic_weight(context.own.summaries[core].core)?;
            weight = context.arena.add(weight, own)?;
        }
        let ahead = context.arena.integer(mover.view(1))?;
        let behind = context.arena.integer(mover.view(-2))?;
        if context.arena.favours(mover, weight, ahead)? {
            return Ok(Some(true));
        }
        Ok(context.arena.favours(mover, behind, weight)?.then_some(false))
    }
}

/// Whether adding two cores is as cheap as their size hints say. It is not if just one is a
/// [`Leaf`], and has many ups or a large nimber, since every leaf has the size hint 1.
#[inline]
fn can_be_added(arena: &Arena, a: Game, b: Game) -> bool {
    match (arena.as_leaf(a), arena.as_leaf(b)) {
        (Some(leaf), None) | (None, Some(leaf)) => leaf.ups.abs() <= 8 && leaf.nimber <= 8,
        _ => true,
    }
}
