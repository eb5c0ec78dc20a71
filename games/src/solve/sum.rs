//! A sum of terms under a convention: who wins it, and how.

use std::cmp::Reverse;

use hashbrown::HashSet;

use super::{
    Context, Convention, Fallible,
    erased::{AnyPosition, ErasedPosition},
    misere_theory::{self, HeapSum},
    strips::score_with_strips,
    tables::Method,
    term::{AnyTerms, Term, write_sum},
    winner::{Searchable, ValueRange, ValueSum, misere_effort},
};
use crate::{Arena, Game, Outcome, Player, heaps::Genus, shapes::Key, watch::blame};

/// A game to be solved. It belongs to the arena of its terms.
#[derive(Clone)]
pub struct Sum {
    terms: Vec<Term>,
    convention: Convention,
}

impl Sum {
    pub fn new(terms: Vec<Term>, convention: Convention) -> Self {
        Self { terms, convention }
    }

    pub fn of_values(arena: &mut Arena, values: &[Game]) -> crate::Result<Self> {
        let terms = values.iter().map(|&value| Term::value(arena, value));
        Ok(Self::new(terms.collect::<Result<_, _>>()?, Convention::Normal))
    }

    /// This sum and a Nim heap. The second player wins just when that is its Grundy value.
    pub(super) fn with_heap(&self, arena: &mut Arena, heap: u32) -> crate::Result<Self> {
        let heap = arena.nimber(heap)?;
        let mut sum = self.clone();
        sum.terms.push(Term::value(arena, heap)?);
        Ok(sum)
    }

    pub fn convention(&self) -> Convention {
        self.convention
    }

    /// Whether the players have the same moves throughout, as far as the terms say.
    pub fn is_impartial(&self) -> bool {
        self.terms.iter().all(Term::is_impartial)
    }

    /// An expression that reads back as this sum.
    pub fn text(&self, arena: &mut Arena) -> Fallible<String> {
        let mut text = String::new();
        write_sum(arena, &self.terms, &mut text)?;
        Ok(text)
    }

    /// The position as its rules write it, if the sum is just one. Parts are joined by ` + `.
    pub fn position_text(&self) -> Option<String> {
        let [term] = &self.terms[..] else { return None };
        Some(term.texts().filter(|_| !term.is_negated())?.join(" + "))
    }

    /// What a move leaves, as progress shows it.
    pub(super) fn text_as_move(&self, arena: &mut Arena) -> Fallible<String> {
        self.position_text().map_or_else(|| self.text(arena), Ok)
    }

    /// The texts of its positions.
    pub(super) fn texts(&self) -> Vec<Vec<String>> {
        self.terms.iter().filter_map(Term::texts).collect()
    }

    pub(super) fn positions_that_may_cycle(&self) -> Vec<AnyPosition> {
        let mut positions = Vec::new();
        self.terms.iter().for_each(|term| term.add_positions_that_may_cycle(&mut positions));
        positions
    }

    /// The points that each of a player's [options](Self::options) gains in scoring play.
    pub(super) fn gains(&self, player: Player) -> Fallible<Vec<i64>> {
        let mut gains = Vec::new();
        for term in &self.terms {
            gains.extend(term.gains(player).map_err(blame)?);
        }
        Ok(gains)
    }

    /// Its parts, split only where that keeps every line of play, as a split for misère play does.
    pub(super) fn parts_as_played(&self) -> Fallible<Vec<Term>> {
        Self::new(self.terms.clone(), Convention::Misere).parts()
    }

    pub(super) fn parts(&self) -> Fallible<Vec<Term>> {
        let mut parts = Vec::new();
        for term in &self.terms {
            AnyTerms.split(term, self.convention, &mut parts)?;
        }
        Ok(parts)
    }

    /// A hash of the normalized parts, which is the same on every thread and in every process.
    pub fn key(&self) -> Fallible<Key> {
        let parts = self.parts().map_err(blame)?;
        Ok(parts.iter().fold(0, |key, part| key.wrapping_add(part.key())))
    }

    /// The key of its negative, in normal play.
    pub(super) fn negative_key(&self) -> Fallible<Key> {
        let terms = self.terms.iter().cloned().map(Term::negated).collect();
        Self { terms, ..*self }.key()
    }

    /// Every sum that `player` can move to, term by term.
    pub(super) fn options(&self, arena: &mut Arena, player: Player) -> Fallible<Vec<Self>> {
        let mut sums = Vec::new();
        let mut options = Vec::new();
        for (place, term) in self.terms.iter().enumerate() {
            AnyTerms.options(arena, term, player, &mut options).map_err(blame)?;
            arena.spend(options.len() * self.terms.len())?;
            for option in options.drain(..) {
                let mut sum = self.clone();
                sum.terms[place] = option;
                sums.push(sum);
            }
        }
        Ok(sums)
    }

    /// The text of each distinct option that wins for `player`.
    pub fn winning_moves(&self, context: &mut Context, player: Player) -> Fallible<Vec<String>> {
        let mut winning = Vec::new();
        let mut seen = HashSet::new();
        for option in self.options(context.arena, player)? {
            let text = option.text(context.arena)?;
            if seen.insert(text.clone()) && !option.wins(context, player.opponent())? {
                winning.push(text);
            }
        }
        Ok(winning)
    }

    /// The options, most promising first. The order depends on the sum alone.
    fn ranked_options(&self, context: &mut Context, player: Player) -> Fallible<Vec<Self>> {
        let options = self.options(context.arena, player)?;
        Self::ranked(context, player, options)
    }

    pub(super) fn ranked(
        context: &mut Context,
        player: Player,
        options: Vec<Self>,
    ) -> Fallible<Vec<Self>> {
        if options.len() < 2 {
            return Ok(options);
        }
        // Only cheap values are used, so that the order does not depend on what the tables hold.
        let cheap_value = |context: &mut Context, part: &Term, size_hint| {
            part.cheap_value(context.arena, size_hint)
        };
        let mut ranked = Vec::new();
        for option in options {
            let score = option.move_order_score(context, player, cheap_value).map_err(blame)?;
            // Texts break ties, because a script may list its options in any order.
            ranked.push(((-score, option.texts()), option));
        }
        ranked.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(ranked.into_iter().map(|(_, option)| option).collect())
    }

    /// The options, most promising first, less those that have the same parts as an earlier one.
    pub(super) fn moves(&self, context: &mut Context, player: Player) -> Fallible<Vec<Self>> {
        let mut moves = Vec::new();
        let mut seen = HashSet::new();
        for option in self.ranked_options(context, player)? {
            if seen.insert(option.key()?) {
                moves.push(option);
            }
        }
        Ok(moves)
    }

    /// The [moves](Self::moves), in about the order that a search tries them. That may depend on
    /// its tables.
    pub(super) fn moves_as_searched(
        &self,
        context: &mut Context,
        player: Player,
    ) -> Fallible<Vec<Self>> {
        let mut ranked = Vec::new();
        let mut seen = HashSet::new();
        for option in self.options(context.arena, player)? {
            if seen.insert(option.key()?) {
                ranked.push((option.score_as_searched(context, player).map_err(blame)?, option));
            }
        }
        ranked.sort_by_key(|&(score, _)| Reverse(score));
        Ok(ranked.into_iter().map(|(_, option)| option).collect())
    }

    /// The usual score, combined with the mean of the player's [strips](super::strips) if every term is
    /// a value or can be cut into strips.
    fn score_as_searched(&self, context: &mut Context, player: Player) -> Fallible<i64> {
        let score = self.move_order_score(context, player, |context, part, size_hint| {
            if part.is_impartial() {
                return part.cheap_value(context.arena, size_hint);
            }
            AnyTerms.small_value(context, part, size_hint)
        })?;
        if self.convention != Convention::Normal {
            return Ok(score);
        }
        let mut mean = 0;
        let mut values = Vec::new();
        for term in &self.terms {
            let Some(position) = term.as_plain_position() else {
                let Some(value) = term.given_value(context.arena)? else { return Ok(score) };
                values.push(value);
                continue;
            };
            let Some(own) = position.cut(context, player, &mut Vec::new())? else {
                return Ok(score);
            };
            mean += own.mean;
        }
        mean += ValueSum::apart(context, &values)?.estimate(context, player).mean;
        Ok(score_with_strips(score, mean).into())
    }

    /// How good the sum looks to the player who has just moved. `value_of` says which parts count as values.
    fn move_order_score(
        &self,
        context: &mut Context,
        player: Player,
        value_of: fn(&mut Context, &Term, u32) -> Fallible<Option<Game>>,
    ) -> Fallible<i64> {
        let mut total = 0;
        let mut values = Vec::new();
        let mut is_all_small = true;
        for part in self.parts()? {
            let size_hint = AnyTerms.size_hint(&part)?;
            if self.convention == Convention::Misere {
                total -= misere_effort(&AnyTerms, &part, part.is_impartial())? as i64;
            } else if let Some(value) = value_of(context, &part, size_hint)? {
                values.push(value);
            } else {
                total += i64::from(AnyTerms.move_order_score(&part, size_hint)?[player as usize]);
                is_all_small &= matches!(AnyTerms.range(&part), ValueRange::AllSmall);
            }
        }
        let values = ValueSum::apart(context, &values)?;
        Ok(total + i64::from(values.move_order_score(context, player, is_all_small)))
    }

    /// Whether `mover` wins by moving first.
    pub fn wins(&self, context: &mut Context, mover: Player) -> Fallible<bool> {
        let answer = match self.convention {
            Convention::Normal => self.wins_normal(context, mover),
            Convention::Misere => self.wins_misere(context, mover),
            Convention::Scoring => Err("scoring play has scores, and no winner".to_owned().into()),
        };
        answer.map_err(blame)
    }

    fn wins_normal(&self, context: &mut Context, mover: Player) -> Fallible<bool> {
        let mut values = Vec::new();
        let mut impartial = Vec::new();
        let mut partizan = Vec::new();
        for part in self.parts()? {
            if let Some(value) = part.given_value(context.arena)? {
                values.push(value);
            } else if part.is_impartial() {
                match part.cheap_value(context.arena, AnyTerms.size_hint(&part)?)? {
                    Some(value) => values.push(value),
                    None => impartial.push(part),
                }
            } else {
                partizan.push(part);
            }
        }
        if partizan.is_empty() && values.iter().all(|&value| context.arena.is_nimber(value)) {
            let heaps = values.iter().filter_map(|&value| context.arena.as_leaf(value));
            let nimber = heaps.fold(0, |sum, heap| sum ^ heap.nimber);
            return AnyTerms::searches(&impartial).wins_beside_nimber(context, nimber);
        }
        let nimber = AnyTerms::searches(&impartial).grundy(context)?;
        values.push(context.arena.nimber(nimber)?);
        // What is left once the small parts are gone is often of one ruleset.
        let mut large = Vec::new();
        for part in partizan {
            match AnyTerms.small_value(context, &part, AnyTerms.size_hint(&part)?)? {
                Some(value) => values.push(value),
                None => large.push(part),
            }
        }
        AnyTerms::searches(&large).wins(context, &values, mover)
    }

    fn wins_misere(&self, context: &mut Context, mover: Player) -> Fallible<bool> {
        let mut parts = self.parts()?;
        if let Some(heaps) = HeapSum::of(context.arena, &parts) {
            return heaps.wins(context, mover);
        }
        let nim_heaps: Option<Vec<u32>> =
            parts.iter().map(|it| it.as_heap(context.arena)).collect();
        if let Some(heaps) = nim_heaps {
            // Misère Nim is played as normal Nim, unless no heap has more than one counter (Bouton).
            let is_lost_in_normal_play = heaps.iter().fold(0, |sum, heap| sum ^ heap) == 0;
            return Ok(is_lost_in_normal_play == heaps.iter().all(|&heap| heap <= 1));
        }
        let place = parts.iter().rposition(|part| part.as_heap(context.arena).is_some());
        let heap = place.and_then(|place| parts.remove(place).as_heap(context.arena)).unwrap_or(0);
        AnyTerms::searches(&parts).wins_misere(context, heap, mover, self.is_impartial())
    }

    /// Whether Right fares just as Left does, by the same moves or their mirror images.
    pub(super) fn is_symmetric(&self) -> Fallible<bool> {
        let is_normal = self.convention == Convention::Normal;
        Ok(self.is_impartial() || (is_normal && self.key()? == self.negative_key()?))
    }

    pub fn outcome(&self, context: &mut Context) -> Fallible<Outcome> {
        let left = self.wins(context, Player::Left)?;
        let right = if self.is_symmetric()? { left } else { self.wins(context, Player::Right)? };
        Ok(Outcome::from_first_player_wins([left, right]))
    }

    /// The position that the sum is, if it is just one, and of rules that have a memo.
    pub(super) fn as_table_row(&self) -> Option<&dyn ErasedPosition> {
        let [term] = &self.terms[..] else { return None };
        let position = term.as_plain_position().filter(|_| !term.is_negated())?;
        (position.about().method != Method::Search && position.summands().len() == 1)
            .then_some(position)
    }

    /// Its genus, if it is impartial. That is the same under either convention.
    pub fn genus(&self, context: &mut Context) -> Fallible<Option<Genus>> {
        if !self.is_impartial() {
            return Ok(None);
        }
        let parts = self.parts_as_played().map_err(blame)?;
        misere_theory::genus(context, &parts).map(Some).map_err(blame)
    }

    /// Its Grundy value under its convention, if it is impartial.
    pub fn grundy(&self, context: &mut Context) -> Fallible<Option<u32>> {
        if !self.is_impartial() {
            return Ok(None);
        }
        if self.convention == Convention::Misere {
            let parts = self.parts().map_err(blame)?;
            if let Some(heaps) = HeapSum::of(context.arena, &parts)
                && let Some(value) = heaps.grundy(context)?
            {
                return Ok(Some(value));
            }
            if let Some(value) = AnyTerms::searches(&parts).misere_grundy(context).map_err(blame)? {
                return Ok(Some(value));
            }
            let mut heap = 0;
            while self.with_heap(context.arena, heap)?.wins(context, Player::Left)? {
                heap += 1;
            }
            return Ok(Some(heap));
        }
        let mut nimber = 0;
        let mut parts = Vec::new();
        for part in self.parts().map_err(blame)? {
            let size_hint = AnyTerms.size_hint(&part).map_err(blame)?;
            let value = part.cheap_value(context.arena, size_hint).map_err(blame)?;
            match value.and_then(|value| context.arena.as_leaf(value)) {
                Some(heap) => nimber ^= heap.nimber,
                None => parts.push(part),
            }
        }
        Ok(Some(nimber ^ AnyTerms::searches(&parts).grundy(context).map_err(blame)?))
    }
}
