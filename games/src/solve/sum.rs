//! A sum of terms under a convention: who wins it, and how.

use hashbrown::HashSet;

use super::{
    misere,
    play::{Convention, Found, Play, Range},
    question::Question,
    term::{Mixed, Term, write_sum},
    values::Values,
};
use crate::{Arena, Game, Outcome, Player, values::known::Key, watch::blame};

/// A game to be solved. It belongs to the arena of its terms.
#[derive(Clone)]
pub struct Sum {
    terms: Vec<Term>,
    convention: Convention,
}

/// How a player fares by moving first.
#[derive(Clone)]
pub(super) struct Start {
    pub wins: bool,
    /// The first of the player's [moves](Sum::moves) that wins. A win in misère play may need none.
    pub option: Option<Sum>,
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
        let (mut sum, heap) = (self.clone(), arena.nimber(heap)?);
        sum.terms.push(Term::value(arena, heap)?);
        Ok(sum)
    }

    pub(super) fn without_last_term(&self) -> Self {
        let mut sum = self.clone();
        sum.terms.pop();
        sum
    }

    pub fn convention(&self) -> Convention {
        self.convention
    }

    /// Whether the players have the same moves throughout, as far as the terms say.
    pub fn is_impartial(&self) -> bool {
        self.terms.iter().all(Term::is_impartial)
    }

    /// An expression that reads back as this sum.
    pub fn text(&self, arena: &mut Arena) -> Found<String> {
        let mut text = String::new();
        write_sum(arena, &self.terms, &mut text)?;
        Ok(text)
    }

    /// The position as its rules write it, if the sum is just one. Parts are joined by ` + `.
    pub fn position_text(&self) -> Option<String> {
        let [term] = &self.terms[..] else { return None };
        Some(term.texts().filter(|_| !term.is_negated())?.join(" + "))
    }

    fn parts(&self) -> Found<Vec<Term>> {
        let mut parts = Vec::new();
        for term in &self.terms {
            Mixed.split(term, self.convention, &mut parts)?;
        }
        Ok(parts)
    }

    /// The same for sums that have the same parts, on one thread.
    fn key(&self) -> Found<Key> {
        let parts = self.parts().map_err(blame)?;
        Ok(parts.iter().fold(0, |key, part| key.wrapping_add(part.key())))
    }

    /// The key of its negative, in normal play.
    fn opposite_key(&self) -> Found<Key> {
        let terms = self.terms.iter().cloned().map(Term::negated).collect();
        Self { terms, ..*self }.key()
    }

    /// Every sum that `player` can move to, term by term.
    fn options(&self, arena: &mut Arena, player: Player) -> Found<Vec<Self>> {
        let (mut sums, mut options) = (Vec::new(), Vec::new());
        for (place, term) in self.terms.iter().enumerate() {
            Mixed.options(arena, term, player, &mut options).map_err(blame)?;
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
    pub fn winning_moves(&self, arena: &mut Arena, player: Player) -> Found<Vec<String>> {
        let (mut winning, mut seen) = (Vec::new(), HashSet::new());
        for option in self.options(arena, player)? {
            let text = option.text(arena)?;
            if seen.insert(text.clone()) && !option.wins(arena, player.opponent())? {
                winning.push(text);
            }
        }
        Ok(winning)
    }

    /// The options, most promising first, less those with the same parts as an earlier one. The
    /// order depends on the sum alone.
    pub fn moves(&self, arena: &mut Arena, player: Player) -> Found<Vec<Self>> {
        let mut ranked = Vec::new();
        for option in self.options(arena, player)? {
            let promise = option.promise(arena, player).map_err(blame)?;
            // A script may list its options in any order.
            let texts = Vec::from_iter(option.terms.iter().filter_map(Term::texts));
            ranked.push((-promise, texts, option));
        }
        ranked.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
        let (mut moves, mut seen) = (Vec::new(), HashSet::new());
        for (_, _, option) in ranked {
            if seen.insert(option.key()?) {
                moves.push(option);
            }
        }
        Ok(moves)
    }

    /// How good it looks to the player who has just moved, with no help from any table.
    fn promise(&self, arena: &mut Arena, player: Player) -> Found<i64> {
        let (mut total, mut values, mut is_all_small) = (0, Vec::new(), true);
        for part in self.parts()? {
            let bulk = Mixed.bulk(&part)?;
            if self.convention == Convention::Misere {
                total -= misere::effort(&Mixed, &part, part.is_impartial())? as i64;
            } else if let Some(value) = part.evident_value(arena, bulk)? {
                values.push(value);
            } else {
                total += i64::from(Mixed.promise(&part, bulk)?[player as usize]);
                is_all_small &= matches!(Mixed.range(&part), Range::AllSmall);
            }
        }
        let values = Values::apart(arena, &values)?;
        Ok(total + i64::from(values.promise(arena, player, is_all_small)))
    }

    /// Whether `mover` wins by moving first.
    pub fn wins(&self, arena: &mut Arena, mover: Player) -> Found<bool> {
        let answer = match self.convention {
            Convention::Normal => self.wins_normal(arena, mover),
            Convention::Misere => self.wins_misere(arena, mover),
        };
        Ok(answer.map_err(blame)? != 0)
    }

    fn wins_normal(&self, arena: &mut Arena, mover: Player) -> Found<u32> {
        let (mut values, mut impartial, mut partizan) = (Vec::new(), Vec::new(), Vec::new());
        for part in self.parts()? {
            if let Some(value) = part.given_value(arena)? {
                values.push(value);
            } else if part.is_impartial() {
                match part.evident_value(arena, Mixed.bulk(&part)?)? {
                    Some(value) => values.push(value),
                    None => impartial.push(part),
                }
            } else {
                partizan.push(part);
            }
        }
        if partizan.is_empty() && values.iter().all(|&value| arena.is_nimber(value)) {
            let heaps = values.iter().filter_map(|&value| arena.as_leaf(value));
            let nimber = heaps.fold(0, |sum, heap| sum ^ heap.nimber);
            return Mixed::ask(arena, &impartial, Question::WinsBesideNimber(nimber));
        }
        let nimber = Mixed::ask(arena, &impartial, Question::Grundy)?;
        values.push(arena.nimber(nimber)?);
        // What is left once the small parts are gone is often of one ruleset.
        let mut large = Vec::new();
        for part in partizan {
            match Mixed.small_value(arena, &part, Mixed.bulk(&part)?)? {
                Some(value) => values.push(value),
                None => large.push(part),
            }
        }
        Mixed::ask(arena, &large, Question::Wins { values: &values, mover })
    }

    fn wins_misere(&self, arena: &mut Arena, mover: Player) -> Found<u32> {
        let mut parts = self.parts()?;
        let place = parts.iter().rposition(|part| part.as_heap(arena).is_some());
        let heap = place.and_then(|place| parts.remove(place).as_heap(arena)).unwrap_or(0);
        let is_impartial = self.is_impartial();
        Mixed::ask(arena, &parts, Question::WinsMisere { heap, mover, is_impartial })
    }

    /// Whether Right fares just as Left does, by the same moves or their mirror images.
    pub(super) fn is_symmetric(&self) -> Found<bool> {
        let is_normal = self.convention == Convention::Normal;
        Ok(self.is_impartial() || (is_normal && self.key()? == self.opposite_key()?))
    }

    pub fn outcome(&self, arena: &mut Arena) -> Found<Outcome> {
        let left = self.wins(arena, Player::Left)?;
        let right = if self.is_symmetric()? { left } else { self.wins(arena, Player::Right)? };
        Ok(Outcome::from_first_player_wins([left, right]))
    }

    pub(super) fn start(&self, arena: &mut Arena, mover: Player) -> Found<Start> {
        // A search of the whole may see at once what takes long to see of each option.
        if arena.within_steps(0, |arena| self.wins(arena, mover))? == Some(false) {
            return Ok(Start { wins: false, option: None });
        }
        let moves = self.moves(arena, mover)?;
        let wins = moves.is_empty() && self.convention == Convention::Misere;
        for option in moves {
            if !option.wins(arena, mover.opponent())? {
                return Ok(Start { wins: true, option: Some(option) });
            }
        }
        Ok(Start { wins, option: None })
    }

    /// Right's start in a [symmetric](Self::is_symmetric) sum, from Left's.
    pub(super) fn mirror(&self, arena: &mut Arena, left: &Start) -> Found<Option<Start>> {
        let Some(option) = &left.option else { return Ok(Some(left.clone())) };
        let key = if self.is_impartial() { option.key()? } else { option.opposite_key()? };
        for option in self.moves(arena, Player::Right)? {
            if option.key()? == key {
                return Ok(Some(Start { wins: true, option: Some(option) }));
            }
        }
        Ok(None)
    }

    /// Its Grundy value under its convention, if it is impartial.
    pub fn grundy(&self, arena: &mut Arena) -> Found<Option<u32>> {
        if !self.is_impartial() {
            return Ok(None);
        }
        if self.convention == Convention::Misere {
            let mut heap = 0;
            while self.with_heap(arena, heap)?.wins(arena, Player::Left)? {
                heap += 1;
            }
            return Ok(Some(heap));
        }
        let (mut nimber, mut parts) = (0, Vec::new());
        for part in self.parts().map_err(blame)? {
            let bulk = Mixed.bulk(&part).map_err(blame)?;
            let value = part.evident_value(arena, bulk).map_err(blame)?;
            match value.and_then(|value| arena.as_leaf(value)) {
                Some(heap) => nimber ^= heap.nimber,
                None => parts.push(part),
            }
        }
        Ok(Some(nimber ^ Mixed::ask(arena, &parts, Question::Grundy).map_err(blame)?))
    }
}
