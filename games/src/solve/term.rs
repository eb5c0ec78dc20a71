//! The terms of a sum: positions of any rulesets, values, and forms as they were written.

use std::rc::Rc;

use super::{
    Context, Convention, Fallible,
    erased::{AnyPosition, ErasedPosition},
    tables::Method,
    winner::{Parts, Searchable, Searches, ValueRange},
};
use crate::{
    Arena, Error, Game, Player,
    heaps::HeapRules,
    shapes::{Key, key_of},
    stack::with_stack,
};

/// The longest text of a value that is written out in a move.
const MAX_TEXT: usize = 1 << 24;

/// One game in a sum. It belongs to the arena that it was made with, until that is cleared.
#[derive(Clone)]
pub struct Term {
    kind: Kind,
    is_negated: bool,
}

#[derive(Clone)]
enum Kind {
    Position(AnyPosition),
    /// A value, which is played in canonical form.
    Value {
        game: Game,
        id: Key,
        is_nimber: bool,
    },
    Form(Rc<Form>),
    /// An option of a form.
    Sum(Rc<[Term]>),
}

struct Form {
    options: [Vec<Rc<[Term]>>; 2],
    key: Key,
    /// Its value in normal play, if that was wanted.
    value: Option<Game>,
    is_impartial: bool,
    /// The positions of a user's rules that it holds.
    may_cycle: Vec<AnyPosition>,
}

impl Drop for Form {
    fn drop(&mut self) {
        // Braces may be nested many thousands deep.
        with_stack(|| self.options = Default::default());
    }
}

fn key_of_sum(terms: &[Term]) -> Key {
    terms.iter().fold(0, |key, term| key.wrapping_add(term.key()))
}

impl Term {
    pub(super) fn position(position: AnyPosition) -> Self {
        Self { kind: Kind::Position(position), is_negated: false }
    }

    pub fn value(arena: &mut Arena, game: Game) -> crate::Result<Self> {
        let kind = Kind::Value { game, id: arena.id(game)?, is_nimber: arena.is_nimber(game) };
        Ok(Self { kind, is_negated: false })
    }

    /// A form with these options, each a sum. Normal play needs its `value`.
    pub fn form(options: [Vec<Vec<Self>>; 2], value: Option<Game>) -> Self {
        let keys = options.each_ref().map(|side| {
            let mut keys = Vec::from_iter(side.iter().map(|option| key_of_sum(option)));
            keys.sort_unstable();
            keys.dedup();
            keys
        });
        let is_impartial =
            keys[0] == keys[1] && options[0].iter().flatten().all(Self::is_impartial);
        let mut may_cycle = Vec::new();
        options
            .iter()
            .flatten()
            .flatten()
            .for_each(|it| it.add_positions_that_may_cycle(&mut may_cycle));
        let options = options.map(|side| side.into_iter().map(Rc::from).collect());
        let form = Form { options, key: key_of(&("form", keys)), value, is_impartial, may_cycle };
        Self { kind: Kind::Form(Rc::new(form)), is_negated: false }
    }

    /// The same game with the players' roles swapped.
    #[must_use]
    pub fn negated(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }

    /// Takes an option or a part of this term, and negates it if this term is negated.
    fn inner(&self, term: Self) -> Self {
        if self.is_negated { term.negated() } else { term }
    }

    /// The player whose moves `player` has, which is the opponent in a negated term.
    fn role(&self, player: Player) -> Player {
        if self.is_negated { player.opponent() } else { player }
    }

    fn by_roles<T: Copy>(&self, pair: [T; 2]) -> [T; 2] {
        Player::BOTH.map(|player| pair[self.role(player) as usize])
    }

    pub(super) fn is_impartial(&self) -> bool {
        match &self.kind {
            Kind::Position(position) => position.about().is_impartial,
            Kind::Value { is_nimber, .. } => *is_nimber,
            Kind::Form(form) => form.is_impartial,
            Kind::Sum(terms) => terms.iter().all(Self::is_impartial),
        }
    }

    pub(super) fn key(&self) -> Key {
        let key = match &self.kind {
            Kind::Position(position) => position.key(),
            Kind::Value { game: Game::ZERO, .. } => return 0,
            Kind::Value { id, .. } => *id,
            Kind::Form(form) => form.key,
            Kind::Sum(terms) => key_of_sum(terms),
        };
        if self.is_negated && !self.is_impartial() { key_of(&("minus", key)) } else { key }
    }

    /// Its value in normal play, or `None` if that has to be worked out.
    pub(super) fn given_value(&self, arena: &mut Arena) -> crate::Result<Option<Game>> {
        let value = match &self.kind {
            Kind::Value { game, .. } => Some(*game),
            Kind::Form(form) => form.value,
            Kind::Position(_) | Kind::Sum(_) => None,
        };
        self.signed(arena, value)
    }

    /// Negates a value if this term is negated.
    fn signed(&self, arena: &mut Arena, value: Option<Game>) -> crate::Result<Option<Game>> {
        value.map(|value| arena.seen_by(self.role(Player::Left), value)).transpose()
    }

    /// Its value in normal play, if that is given or always cheap.
    pub(super) fn cheap_value(&self, arena: &mut Arena, size_hint: u32) -> Fallible<Option<Game>> {
        let Kind::Position(position) = &self.kind else { return Ok(self.given_value(arena)?) };
        let value = position.cheap_value(arena, size_hint)?;
        Ok(self.signed(arena, value)?)
    }

    /// The value of a part in normal play, however long that takes. A form may have none.
    pub(super) fn value_of_part(&self, arena: &mut Arena) -> Fallible<Option<Game>> {
        let Kind::Position(position) = &self.kind else { return Ok(self.given_value(arena)?) };
        let value = position.value(arena, true)?;
        Ok(self.signed(arena, Some(value))?)
    }

    /// Its size, if it is a nimber. That is played as a Nim heap, in misère play too.
    pub(super) fn as_heap(&self, arena: &Arena) -> Option<u32> {
        match self.kind {
            Kind::Value { game, is_nimber: true, .. } => Some(arena.as_leaf(game)?.nimber),
            _ => None,
        }
    }

    /// The texts of its summands if it is a position, whether or not it is negated.
    pub(super) fn texts(&self) -> Option<Vec<String>> {
        match &self.kind {
            Kind::Position(position) => {
                Some(position.summands().iter().map(|summand| summand.text()).collect())
            }
            _ => None,
        }
    }

    /// Whether its winner is found by searching its moves, and not by one pass or from a heap game's theory.
    pub(super) fn is_searched(&self) -> bool {
        let Kind::Position(position) = &self.kind else { return true };
        position.about().method != Method::OnePass && position.as_heap().is_none()
    }

    /// The position that it is, or `None` if it is something else or has the players swapped.
    pub(super) fn as_plain_position(&self) -> Option<&dyn ErasedPosition> {
        let Kind::Position(position) = &self.kind else { return None };
        (!self.is_negated || position.about().is_impartial).then_some(&**position)
    }

    /// Whether play in it is sure to end, as it is unless it holds a position of a user's rules.
    fn is_short(&self) -> bool {
        match &self.kind {
            Kind::Position(position) => !position.about().may_cycle,
            Kind::Value { .. } => true,
            Kind::Form(form) => form.value.is_some() || form.may_cycle.is_empty(),
            Kind::Sum(terms) => terms.iter().all(Self::is_short),
        }
    }

    /// Appends the positions of a user's rules that it holds.
    pub(super) fn add_positions_that_may_cycle(&self, out: &mut Vec<AnyPosition>) {
        match &self.kind {
            Kind::Position(position) if position.about().may_cycle => out.push(Rc::clone(position)),
            Kind::Position(_) | Kind::Value { .. } => {}
            Kind::Form(form) => out.extend_from_slice(&form.may_cycle),
            Kind::Sum(terms) => {
                terms.iter().for_each(|term| term.add_positions_that_may_cycle(out))
            }
        }
    }

    /// The points that each of a player's options gains in scoring play, in their order.
    pub(super) fn gains(&self, player: Player) -> Fallible<Vec<i64>> {
        let Kind::Position(position) = &self.kind else { return Ok(Vec::new()) };
        position.gains(if position.about().is_impartial { Player::Left } else { self.role(player) })
    }

    pub(super) fn is_negated(&self) -> bool {
        self.is_negated
    }

    /// Appends an expression for it to that of the terms before it, which starts at `start`.
    fn write(&self, arena: &mut Arena, start: usize, out: &mut String) -> Fallible<()> {
        let sign = |out: &mut String, is_negated| match (out.len() > start, is_negated) {
            (false, false) => {}
            (false, true) => out.push('-'),
            (true, false) => out.push_str(" + "),
            (true, true) => out.push_str(" - "),
        };
        match &self.kind {
            Kind::Position(position) => {
                for summand in position.summands() {
                    sign(out, self.is_negated);
                    *out += &call(&position.about().name, &summand.text());
                }
            }
            Kind::Value { game: Game::ZERO, .. } => {}
            Kind::Value { game, .. } => {
                sign(out, false);
                let game = arena.seen_by(self.role(Player::Left), *game)?;
                if !arena.write_text(game, MAX_TEXT, out)? {
                    return Err(Error::TooWide.into());
                }
            }
            Kind::Form(form) => {
                sign(out, self.is_negated);
                for (opening, side) in ['{', '|'].into_iter().zip(&form.options) {
                    out.push(opening);
                    for (place, option) in side.iter().enumerate() {
                        out.extend((place > 0).then_some(','));
                        with_stack(|| write_sum(arena, option, out))?;
                    }
                }
                out.push('}');
            }
            Kind::Sum(terms) => {
                for term in terms.iter() {
                    self.inner(term.clone()).write(arena, start, out)?;
                }
            }
        }
        Ok(())
    }
}

pub(super) fn write_sum(arena: &mut Arena, terms: &[Term], out: &mut String) -> Fallible<()> {
    let start = out.len();
    for term in terms {
        term.write(arena, start, out)?;
    }
    out.extend((out.len() == start).then_some('0'));
    Ok(())
}

/// Plays any mixture of terms, at the price of a dynamic call for each step.
pub(super) struct AnyTerms;

impl AnyTerms {
    /// The searches of a sum of parts. If all are of one ruleset, these are its own, which are
    /// faster.
    pub fn searches(parts: &[Term]) -> Box<dyn Searches + '_> {
        let positions: Option<Vec<_>> = parts.iter().map(Term::as_plain_position).collect();
        let own = positions.and_then(|positions| positions.first()?.searches(&positions));
        own.unwrap_or_else(|| Box::new(Parts { games: &Self, parts: parts.to_vec() }))
    }
}

impl Searchable for AnyTerms {
    type Part = Term;

    const MAY_BE_IMPARTIAL: bool = true;

    fn options(
        &self,
        arena: &mut Arena,
        term: &Term,
        player: Player,
        out: &mut Vec<Term>,
    ) -> Fallible<()> {
        let role = term.role(player);
        let is_negated = term.is_negated;
        match &term.kind {
            Kind::Position(position) => {
                let role = if position.about().is_impartial { Player::Left } else { role };
                let options = position.options(role)?.into_iter();
                out.extend(options.map(|option| term.inner(Term::position(option))));
            }
            Kind::Value { game, .. } => {
                for (_, option) in arena.options_with_ids(*game, role)? {
                    out.push(term.inner(Term::value(arena, option)?));
                }
            }
            Kind::Form(form) => {
                let options = form.options[role as usize].iter().cloned();
                out.extend(options.map(|sum| Term { kind: Kind::Sum(sum), is_negated }));
            }
            Kind::Sum(terms) => {
                for (place, moved) in terms.iter().enumerate() {
                    let mut options = Vec::new();
                    with_stack(|| self.options(arena, moved, role, &mut options))?;
                    for option in options {
                        let mut sum = terms.to_vec();
                        sum[place] = option;
                        out.push(Term { kind: Kind::Sum(sum.into()), is_negated });
                    }
                }
            }
        }
        Ok(())
    }

    fn split(&self, term: &Term, convention: Convention, out: &mut Vec<Term>) -> Fallible<()> {
        match &term.kind {
            Kind::Position(position) => {
                // A negative that the rules can give lets the ruleset's own search be used.
                let wants_negative = term.is_negated && convention == Convention::Normal;
                for part in position.split(convention)? {
                    let negative = if wants_negative { part.negative()? } else { None };
                    out.push(match negative {
                        Some(negative) => Term::position(negative),
                        None => term.inner(Term::position(part)),
                    });
                }
            }
            // Zero has no moves, so it can be left out under any convention.
            Kind::Value { game: Game::ZERO, .. } => {}
            Kind::Value { .. } | Kind::Form(_) => out.push(term.clone()),
            Kind::Sum(terms) => {
                for inner in terms.iter() {
                    with_stack(|| self.split(&term.inner(inner.clone()), convention, out))?;
                }
            }
        }
        Ok(())
    }

    fn key(&self, term: &Term) -> Key {
        term.key()
    }

    fn negative(&self, term: &Term) -> Fallible<Option<Term>> {
        if let Kind::Position(position) = &term.kind
            && !term.is_negated
            && let Some(negative) = position.negative()?
        {
            return Ok(Some(Term::position(negative)));
        }
        Ok(Some(term.clone().negated()))
    }

    fn is_short(&self, term: &Term) -> bool {
        term.is_short()
    }

    fn size_hint(&self, term: &Term) -> Fallible<u32> {
        match &term.kind {
            Kind::Position(position) => position.size_hint(),
            _ => Ok(1),
        }
    }

    fn range(&self, term: &Term) -> ValueRange {
        let Kind::Position(position) = &term.kind else { return ValueRange::Unknown };
        match position.range() {
            ValueRange::Within(bounds) => ValueRange::Within(term.by_roles(bounds)),
            range => range,
        }
    }

    fn move_order_score(&self, term: &Term, size_hint: u32) -> Fallible<[i32; 2]> {
        match &term.kind {
            Kind::Position(position) => Ok(term.by_roles(position.move_order_score(size_hint)?)),
            _ => Ok([0; 2]),
        }
    }

    fn small_value(
        &self,
        context: &mut Context,
        term: &Term,
        size_hint: u32,
    ) -> Fallible<Option<Game>> {
        let Kind::Position(position) = &term.kind else {
            return Ok(term.given_value(context.arena)?);
        };
        let value = position.small_value(context, size_hint)?;
        Ok(term.signed(context.arena, value)?)
    }

    fn enter(&self, arena: &mut Arena, term: &Term, depth: u32) -> Fallible<()> {
        match &term.kind {
            Kind::Position(position) => position.enter(arena, depth),
            _ => Ok(()),
        }
    }
}

/// Writes a position as a call in the expression language.
fn call(rules: &str, position: &str) -> String {
    let quote = if position.contains('"') { '\'' } else { '"' };
    // Any name that reads as heap rules is written with `heap`. That is right even for a user's
    // ruleset with such a name, like `grundy`, since `heap` then opens the user's.
    match rules.parse::<HeapRules>() {
        Ok(_) if position.parse::<u32>().is_ok() => format!("heap(\"{rules}\", {position})"),
        Ok(_) => format!("heap(\"{rules}\", \"{position}\")"),
        Err(_) => format!("{}({quote}{position}{quote})", rules.replace('-', "_")),
    }
}
