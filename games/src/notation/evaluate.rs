//! Running an expression.
//!
//! NULL travels as an undefined error, so that it passes through every operation by itself and
//! `eval` can still say what was undefined. Only `and`, `or` and `is null` stop it.

use super::{
    number::Number,
    quantity::{Quantity, Variables},
    tree::{Node, NodeId, Position, PositionText},
};
use crate::{
    Arena, Error, Fault, Game, Options,
    solve::Library,
    stack::with_stack,
    values::facts::{Datum, Fact},
};

type Found<T> = Result<T, Fault>;

/// The constant games of one expression, kept from row to row while their arena lasts.
#[derive(Default)]
pub struct Memo {
    epoch: u64,
    games: Vec<Option<Game>>,
}

impl Memo {
    fn slot(&mut self, arena: &Arena, place: usize) -> &mut Option<Game> {
        if self.epoch != arena.epoch() {
            self.epoch = arena.epoch();
            self.games.clear();
        }
        if self.games.len() <= place {
            self.games.resize(place + 1, None);
        }
        &mut self.games[place]
    }
}

/// `None` where the mathematics gives no answer, or a variable is NULL.
#[inline]
pub(super) fn if_defined<T>(found: Found<T>) -> Found<Option<T>> {
    match found {
        Ok(found) => Ok(Some(found)),
        Err(fault) if fault.engine_error().is_some_and(Error::is_undefined) => Ok(None),
        Err(fault) => Err(fault),
    }
}

#[cold]
fn mistyped() -> Fault {
    Fault::Machine("a variable is not of its stated type".into())
}

pub(super) struct Evaluation<'a, V: ?Sized> {
    pub nodes: &'a [Node],
    pub arena: &'a mut Arena,
    pub library: &'a mut Library,
    pub variables: &'a V,
    pub memo: &'a mut Memo,
}

impl<V: Variables + ?Sized> Evaluation<'_, V> {
    /// Never [`Quantity::Null`].
    #[inline]
    pub fn quantity(&mut self, node: NodeId) -> Found<Quantity> {
        match self.nodes[node] {
            Node::Variable(place) => self.variable(place),
            _ => with_stack(|| self.compute(node)),
        }
    }

    #[inline]
    fn variable(&mut self, place: usize) -> Found<Quantity> {
        match self.variables.get(self.arena, self.library, place)? {
            Quantity::Null => Err(Error::Null.into()),
            quantity => Ok(quantity),
        }
    }

    /// The commonest conditions are met here, with no call and no check of the stack.
    #[inline]
    pub fn truth(&mut self, node: NodeId) -> Found<bool> {
        if let Node::Test { variable, relation, constant } = &self.nodes[node] {
            return Ok(relation.holds(self.variable(*variable)?.order(constant)));
        }
        match self.quantity(node)? {
            Quantity::Boolean(truth) => Ok(truth),
            _ => Err(mistyped()),
        }
    }

    pub fn number(&mut self, node: NodeId) -> Found<Number> {
        match self.quantity(node)? {
            Quantity::Number(number) => Ok(number),
            _ => Err(mistyped()),
        }
    }

    pub fn integer(&mut self, node: NodeId) -> Found<i64> {
        Ok(self.number(node)?.as_integer().ok_or(Error::NotAnInteger)?)
    }

    pub fn game(&mut self, node: NodeId) -> Found<Game> {
        match self.quantity(node)? {
            Quantity::Game(game) => Ok(game),
            _ => Err(mistyped()),
        }
    }

    fn games(&mut self, nodes: &[NodeId]) -> Found<Options> {
        nodes.iter().map(|&node| self.game(node)).collect()
    }

    fn compute(&mut self, node: NodeId) -> Found<Quantity> {
        let nodes = self.nodes;
        Ok(match nodes[node] {
            Node::Constant(ref quantity) => quantity.clone(),
            Node::Variable(place) => self.variable(place)?,
            Node::Fact(fact, a) => self.fact(fact, a)?.into(),
            Node::If { condition, then, otherwise } => {
                let branch = if self.truth(condition)? { then } else { otherwise };
                self.quantity(branch)?
            }

            Node::Not(a) => Quantity::Boolean(!self.truth(a)?),
            Node::And(a, b) => Quantity::Boolean(self.unless_either_is(false, a, b)?),
            Node::Or(a, b) => Quantity::Boolean(self.unless_either_is(true, a, b)?),
            Node::IsNull(a) => Quantity::Boolean(if_defined(self.quantity(a))?.is_none()),
            Node::Test { .. } => Quantity::Boolean(self.truth(node)?),
            Node::Compare(a, relation, b) => {
                let order = match (&self.quantity(a)?, &self.quantity(b)?) {
                    (Quantity::Game(a), Quantity::Game(b)) => self.arena.compare(*a, *b)?,
                    (a, b) => a.order(b),
                };
                Quantity::Boolean(relation.holds(order))
            }

            Node::Arithmetic(apply, a, b) => {
                let x = self.number(a)?;
                let y = if a == b { x } else { self.number(b)? };
                Quantity::Number(apply(x, y)?)
            }
            Node::Plus(a, b) => Quantity::Number(self.number(a)?.plus(self.number(b)?)?),
            Node::Minus(a) => Quantity::Number(self.number(a)?.negative()?),
            Node::Known(number, _) => Quantity::Number(number),
            Node::NumberOfGame(a) => {
                let game = self.game(a)?;
                Quantity::Number(self.arena.as_number(game).ok_or(Error::NotANumber)?.into())
            }

            ref game => Quantity::Game(self.build(game)?),
        })
    }

    /// Never [`Datum::Null`].
    pub fn fact(&mut self, fact: &Fact, node: NodeId) -> Found<Datum> {
        let game = self.game(node)?;
        match fact.of(self.arena, game)? {
            Datum::Null => Err(Fault::from(Error::Null).at(|| format!("`{}`", fact.name))),
            datum => Ok(datum),
        }
    }

    /// `and` and `or` as in SQL: one operand that is `decisive` settles it, even beside a NULL.
    fn unless_either_is(&mut self, decisive: bool, a: NodeId, b: NodeId) -> Found<bool> {
        let first = if_defined(self.truth(a))?;
        if first == Some(decisive) || self.truth(b)? == decisive {
            return Ok(decisive);
        }
        Ok(first.ok_or(Error::Null)?)
    }

    fn build(&mut self, node: &Node) -> Found<Game> {
        Ok(match node {
            Node::Leaf(leaf) => self.arena.leaf(*leaf)?,
            Node::Uptimal(family, index) => family.value(self.arena, *index)?,
            Node::GameOfNumber(a) => {
                let number = self.number(*a)?.in_a_game()?;
                self.arena.number(number)?
            }
            Node::Position(position) => match &position.text {
                PositionText::Fixed(text) => self.value_of(position, text)?,
                PositionText::Varying(_) => {
                    let text = self.position(position)?;
                    self.value_of(position, &text)?
                }
            },
            Node::Negative(a) => {
                let game = self.game(*a)?;
                self.arena.negate(game)?
            }
            Node::Sum(terms) => {
                let mut sum = self.game(terms[0])?;
                for &term in &terms[1..] {
                    let term = self.game(term)?;
                    sum = self.arena.add(sum, term)?;
                }
                sum
            }
            Node::Multiple { count, game } => {
                let (count, game) = (self.integer(*count)?, self.game(*game)?);
                self.arena.times(count.into(), game)?
            }
            Node::Options { left, right } => {
                let (left, right) = (self.games(left)?, self.games(right)?);
                self.arena.game(&left, &right)?
            }
            Node::Switch(left) => {
                let left = self.games(left)?;
                let right = left.iter().map(|&game| self.arena.negate(game));
                let right = right.collect::<Result<Options, _>>()?;
                self.arena.game(&left, &right)?
            }
            Node::Call(apply, arguments) => {
                let arguments = self.games(arguments)?;
                apply(self.arena, &arguments)?
            }
            Node::Remembered(a, place) => match *self.memo.slot(self.arena, *place) {
                Some(game) => game,
                None => {
                    let game = self.game(*a)?;
                    *self.memo.slot(self.arena, *place).insert(game)
                }
            },
            _ => return Err(mistyped()),
        })
    }

    fn value_of(&mut self, position: &Position, text: &str) -> Found<Game> {
        self.library.open(&position.rules)?.value(self.arena, text)
    }

    /// A position written out, which its rules accept.
    pub fn position(&mut self, position: &Position) -> Found<String> {
        let pattern = match &position.text {
            PositionText::Fixed(text) => return Ok(text.clone()),
            PositionText::Varying(pattern) => pattern,
        };
        let text = pattern.write(|node| self.number(node))?;
        self.library.open(&position.rules)?.read(&text).map_err(|fault| pattern.explain(fault))?;
        Ok(text)
    }
}
