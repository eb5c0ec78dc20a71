//! The terms of a sum: positions of any rulesets, values, and forms as they were written.

use std::rc::Rc;

use super::{
    placed::AnyPlaced,
    play::{Convention, Found, Play, Range},
    question::Question,
};
use crate::{
    Arena, Error, Game, Player, heaps::HeapRules, rules::fingerprint, stack::with_stack,
    values::known::Key,
};

/// The longest value that is written out in a move.
const MAX_TEXT: usize = 1 << 24;

/// One game in a sum. It belongs to the arena that it was made with, until that is cleared.
#[derive(Clone)]
pub struct Term {
    shape: Shape,
    is_negated: bool,
}

#[derive(Clone)]
enum Shape {
    Position(AnyPlaced),
    /// It is played in canonical form.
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
    pub(crate) fn position(placed: AnyPlaced) -> Self {
        Self { shape: Shape::Position(placed), is_negated: false }
    }

    pub fn value(arena: &mut Arena, game: Game) -> crate::Result<Self> {
        let shape = Shape::Value { game, id: arena.id(game)?, is_nimber: arena.is_nimber(game) };
        Ok(Self { shape, is_negated: false })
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
        let options = options.map(|side| side.into_iter().map(Rc::from).collect());
        let form = Form { options, key: fingerprint(&("form", keys)), value, is_impartial };
        Self { shape: Shape::Form(Rc::new(form)), is_negated: false }
    }

    /// The same game with the players' roles swapped.
    #[must_use]
    pub fn negated(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }

    /// Something that is part of this term, and so negated if this is.
    fn inner(&self, term: Self) -> Self {
        if self.is_negated { term.negated() } else { term }
    }

    /// Who plays `player`'s role in the shape.
    fn role(&self, player: Player) -> Player {
        if self.is_negated { player.opponent() } else { player }
    }

    fn by_roles<T: Copy>(&self, pair: [T; 2]) -> [T; 2] {
        Player::BOTH.map(|player| pair[self.role(player) as usize])
    }

    pub(super) fn is_impartial(&self) -> bool {
        match &self.shape {
            Shape::Position(placed) => placed.is_impartial(),
            Shape::Value { is_nimber, .. } => *is_nimber,
            Shape::Form(form) => form.is_impartial,
            Shape::Sum(terms) => terms.iter().all(Self::is_impartial),
        }
    }

    pub(super) fn key(&self) -> Key {
        let key = match &self.shape {
            Shape::Position(placed) => placed.key(),
            Shape::Value { game: Game::ZERO, .. } => return 0,
            Shape::Value { id, .. } => *id,
            Shape::Form(form) => form.key,
            Shape::Sum(terms) => key_of_sum(terms),
        };
        if self.is_negated && !self.is_impartial() { fingerprint(&("minus", key)) } else { key }
    }

    /// Its value in normal play, if it is no position.
    pub(super) fn given_value(&self, arena: &mut Arena) -> crate::Result<Option<Game>> {
        let value = match &self.shape {
            Shape::Value { game, .. } => Some(*game),
            Shape::Form(form) => form.value,
            Shape::Position(_) | Shape::Sum(_) => None,
        };
        value.map(|value| arena.seen_by(self.role(Player::Left), value)).transpose()
    }

    /// Its value in normal play, if that is given or always cheap.
    pub(super) fn evident_value(&self, arena: &mut Arena, bulk: u32) -> Found<Option<Game>> {
        let Shape::Position(placed) = &self.shape else { return Ok(self.given_value(arena)?) };
        let value = placed.evident_value(arena, bulk)?;
        Ok(value.map(|value| arena.seen_by(self.role(Player::Left), value)).transpose()?)
    }

    /// The size of the Nim heap that it is, in either convention.
    pub(super) fn as_heap(&self, arena: &Arena) -> Option<u32> {
        match self.shape {
            Shape::Value { game, is_nimber: true, .. } => Some(arena.as_leaf(game)?.nimber),
            _ => None,
        }
    }

    /// The texts of its positions, if it is nothing else, be it negated or not.
    pub(super) fn texts(&self) -> Option<Vec<String>> {
        match &self.shape {
            Shape::Position(placed) => Some(placed.texts()),
            _ => None,
        }
    }

    pub(super) fn is_negated(&self) -> bool {
        self.is_negated
    }

    /// Appends an expression for it to that of the terms before it, which starts at `start`.
    fn write(&self, arena: &mut Arena, start: usize, out: &mut String) -> Found<()> {
        let sign = |out: &mut String, is_negated| match (out.len() > start, is_negated) {
            (false, false) => {}
            (false, true) => out.push('-'),
            (true, false) => out.push_str(" + "),
            (true, true) => out.push_str(" - "),
        };
        match &self.shape {
            Shape::Position(placed) => {
                for text in placed.texts() {
                    sign(out, self.is_negated);
                    *out += &call(placed.rules(), &text);
                }
            }
            Shape::Value { game: Game::ZERO, .. } => {}
            Shape::Value { game, .. } => {
                sign(out, false);
                let game = arena.seen_by(self.role(Player::Left), *game)?;
                if !arena.write_text(game, MAX_TEXT, out)? {
                    return Err(Error::TooWide.into());
                }
            }
            Shape::Form(form) => {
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
            Shape::Sum(terms) => {
                for term in terms.iter() {
                    self.inner(term.clone()).write(arena, start, out)?;
                }
            }
        }
        Ok(())
    }
}

pub(super) fn write_sum(arena: &mut Arena, terms: &[Term], out: &mut String) -> Found<()> {
    let start = out.len();
    for term in terms {
        term.write(arena, start, out)?;
    }
    out.extend((out.len() == start).then_some('0'));
    Ok(())
}

/// Plays any terms, at the price of an erased call for each step.
pub(super) struct Mixed;

impl Mixed {
    /// Asks the ruleset's own search if all the parts are of one.
    pub fn ask(arena: &mut Arena, parts: &[Term], question: Question) -> Found<u32> {
        let mut positions = Vec::new();
        for part in parts {
            match &part.shape {
                Shape::Position(placed) if !part.is_negated || placed.is_impartial() => {
                    positions.push(&**placed);
                }
                _ => return question.ask(&Self, arena, parts),
            }
        }
        let answer = positions.first().and_then(|first| first.ask(arena, &positions, question));
        answer.unwrap_or_else(|| question.ask(&Self, arena, parts))
    }
}

impl Play for Mixed {
    type Part = Term;

    fn options(
        &self,
        arena: &mut Arena,
        term: &Term,
        player: Player,
        out: &mut Vec<Term>,
    ) -> Found<()> {
        let (role, is_negated) = (term.role(player), term.is_negated);
        match &term.shape {
            Shape::Position(placed) => {
                let options = placed.options(arena, role)?.into_iter();
                out.extend(options.map(|option| term.inner(Term::position(option))));
            }
            Shape::Value { game, .. } => {
                for (_, option) in arena.options_with_ids(*game, role)? {
                    out.push(term.inner(Term::value(arena, option)?));
                }
            }
            Shape::Form(form) => {
                let options = form.options[role as usize].iter().cloned();
                out.extend(options.map(|sum| Term { shape: Shape::Sum(sum), is_negated }));
            }
            Shape::Sum(terms) => {
                for (place, moved) in terms.iter().enumerate() {
                    let mut options = Vec::new();
                    with_stack(|| self.options(arena, moved, role, &mut options))?;
                    for option in options {
                        let mut sum = terms.to_vec();
                        sum[place] = option;
                        out.push(Term { shape: Shape::Sum(sum.into()), is_negated });
                    }
                }
            }
        }
        Ok(())
    }

    fn split(&self, term: &Term, convention: Convention, out: &mut Vec<Term>) -> Found<()> {
        match &term.shape {
            Shape::Position(placed) => {
                let turns = term.is_negated && convention == Convention::Normal;
                for part in placed.split(convention)? {
                    let opposite = if turns { part.opposite()? } else { None };
                    out.push(match opposite {
                        Some(opposite) => Term::position(opposite),
                        None => term.inner(Term::position(part)),
                    });
                }
            }
            // This one has no moves at all.
            Shape::Value { game: Game::ZERO, .. } => {}
            Shape::Value { .. } | Shape::Form(_) => out.push(term.clone()),
            Shape::Sum(terms) => {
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

    fn opposite(&self, term: &Term) -> Found<Option<Term>> {
        if let (Shape::Position(placed), false) = (&term.shape, term.is_negated)
            && let Some(opposite) = placed.opposite()?
        {
            return Ok(Some(Term::position(opposite)));
        }
        Ok(Some(term.clone().negated()))
    }

    fn bulk(&self, term: &Term) -> Found<u32> {
        match &term.shape {
            Shape::Position(placed) => placed.bulk(),
            _ => Ok(1),
        }
    }

    fn range(&self, term: &Term) -> Range {
        let Shape::Position(placed) = &term.shape else { return Range::Unknown };
        match placed.range() {
            Range::Within(margins) => Range::Within(term.by_roles(margins)),
            range => range,
        }
    }

    fn promise(&self, term: &Term, bulk: u32) -> Found<[i32; 2]> {
        match &term.shape {
            Shape::Position(placed) => Ok(term.by_roles(placed.promise(bulk)?)),
            _ => Ok([0; 2]),
        }
    }

    fn small_value(&self, arena: &mut Arena, term: &Term, bulk: u32) -> Found<Option<Game>> {
        let Shape::Position(placed) = &term.shape else { return Ok(term.given_value(arena)?) };
        let value = placed.small_value(arena, bulk)?;
        Ok(value.map(|value| arena.seen_by(term.role(Player::Left), value)).transpose()?)
    }

    fn enter(&self, arena: &mut Arena, term: &Term, depth: u32) -> Found<()> {
        match &term.shape {
            Shape::Position(placed) => placed.enter(arena, depth),
            _ => Ok(()),
        }
    }
}

/// A position as an expression has it.
fn call(rules: &str, position: &str) -> String {
    let quote = if position.contains('"') { '\'' } else { '"' };
    // A user's ruleset may be named `grundy` too, and is then what `heap` finds.
    match rules.parse::<HeapRules>() {
        Ok(_) if position.parse::<u32>().is_ok() => format!("heap(\"{rules}\", {position})"),
        Ok(_) => format!("heap(\"{rules}\", \"{position}\")"),
        Err(_) => format!("{}({quote}{position}{quote})", rules.replace('-', "_")),
    }
}
