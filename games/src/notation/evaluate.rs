//! Running an expression.
//!
//! NULL is represented by an error of the "undefined" class. So `?` passes it through every
//! operation, and `eval` can still say what was undefined. Only `and`, `or` and `is null` catch it.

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

type Evaluated<T> = Result<T, Fault>;

/// Caches the constant games of one expression from row to row, until the arena is cleared.
#[derive(Default)]
pub struct Memo {
    epoch: u64,
    games: Vec<Option<Game>>,
}

impl Memo {
    fn slot(&mut self, arena: &Arena, index: usize) -> &mut Option<Game> {
        if self.epoch != arena.epoch() {
            self.epoch = arena.epoch();
            self.games.clear();
        }
        if self.games.len() <= index {
            self.games.resize(index + 1, None);
        }
        &mut self.games[index]
    }
}

/// Turns into `None` the errors that mean that the result is undefined or a variable is NULL.
#[inline]
pub fn if_defined<T>(result: Evaluated<T>) -> Evaluated<Option<T>> {
    match result {
        Ok(result) => Ok(Some(result)),
        Err(fault) if fault.engine_error().is_some_and(Error::is_undefined) => Ok(None),
        Err(fault) => Err(fault),
    }
}

/// The parser has checked every type, so only a variable of the wrong type can cause this.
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
    /// Evaluates a node of any type. The result is never [`Quantity::Null`], since NULL is an
    /// error.
    #[inline]
    pub fn quantity(&mut self, node: NodeId) -> Evaluated<Quantity> {
        match self.nodes[node] {
            Node::Variable(index) => self.variable(index),
            _ => with_stack(|| self.compute(node)),
        }
    }

    #[inline]
    fn variable(&mut self, index: usize) -> Evaluated<Quantity> {
        match self.variables.get(self.arena, self.library, index)? {
            Quantity::Null => Err(Error::Null.into()),
            quantity => Ok(quantity),
        }
    }

    /// Evaluates a condition. The commonest ones take a short cut, with no check of the stack.
    #[inline]
    pub fn truth(&mut self, node: NodeId) -> Evaluated<bool> {
        if let Node::Test { variable, relation, constant } = &self.nodes[node] {
            return Ok(relation.holds(self.variable(*variable)?.order(constant)));
        }
        match self.quantity(node)? {
            Quantity::Boolean(truth) => Ok(truth),
            _ => Err(mistyped()),
        }
    }

    pub fn number(&mut self, node: NodeId) -> Evaluated<Number> {
        match self.quantity(node)? {
            Quantity::Number(number) => Ok(number),
            _ => Err(mistyped()),
        }
    }

    pub fn integer(&mut self, node: NodeId) -> Evaluated<i64> {
        Ok(self.number(node)?.as_integer().ok_or(Error::NotAnInteger)?)
    }

    pub fn game(&mut self, node: NodeId) -> Evaluated<Game> {
        match self.quantity(node)? {
            Quantity::Game(game) => Ok(game),
            _ => Err(mistyped()),
        }
    }

    fn games(&mut self, nodes: &[NodeId]) -> Evaluated<Options> {
        nodes.iter().map(|&node| self.game(node)).collect()
    }

    fn compute(&mut self, node: NodeId) -> Evaluated<Quantity> {
        let nodes = self.nodes;
        Ok(match nodes[node] {
            Node::Constant(ref quantity) => quantity.clone(),
            Node::Variable(index) => self.variable(index)?,
            Node::Fact(fact, a) => self.fact(fact, a)?.into(),
            Node::If { condition, then, otherwise } => {
                let branch = if self.truth(condition)? { then } else { otherwise };
                self.quantity(branch)?
            }

            Node::Not(a) => Quantity::Boolean(!self.truth(a)?),
            Node::And(a, b) => Quantity::Boolean(self.and_or(false, a, b)?),
            Node::Or(a, b) => Quantity::Boolean(self.and_or(true, a, b)?),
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
            Node::Folded(number, _) => Quantity::Number(number),
            Node::NumberOfGame(a) => {
                let game = self.game(a)?;
                Quantity::Number(self.arena.as_number(game).ok_or(Error::NotANumber)?.into())
            }

            ref game => Quantity::Game(self.build(game)?),
        })
    }

    /// Evaluates a fact. The result is never [`Datum::Null`], since NULL is an error.
    pub fn fact(&mut self, fact: &Fact, node: NodeId) -> Evaluated<Datum> {
        let game = self.game(node)?;
        match fact.of(self.arena, game)? {
            Datum::Null => Err(Fault::from(Error::Null).at(|| format!("`{}`", fact.name))),
            datum => Ok(datum),
        }
    }

    /// Evaluates `and` or `or` as SQL does: an operand that is `decisive` settles it, even beside
    /// NULL.
    fn and_or(&mut self, decisive: bool, a: NodeId, b: NodeId) -> Evaluated<bool> {
        let first = if_defined(self.truth(a))?;
        if first == Some(decisive) || self.truth(b)? == decisive {
            return Ok(decisive);
        }
        Ok(first.ok_or(Error::Null)?)
    }

    /// Evaluates a node of one of the kinds that are always games.
    fn build(&mut self, node: &Node) -> Evaluated<Game> {
        Ok(match node {
            Node::Leaf(leaf) => self.arena.leaf(*leaf)?,
            Node::Uptimal(family, index) => family.value(self.arena, *index)?,
            Node::GameOfNumber(a) => {
                let number = self.number(*a)?.to_dyadic()?;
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
                let count = self.integer(*count)?;
                let game = self.game(*game)?;
                self.arena.times(count.into(), game)?
            }
            Node::Options { left, right } => {
                let left = self.games(left)?;
                let right = self.games(right)?;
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
            Node::Cached(a, index) => match *self.memo.slot(self.arena, *index) {
                Some(game) => game,
                None => {
                    let game = self.game(*a)?;
                    *self.memo.slot(self.arena, *index).insert(game)
                }
            },
            _ => return Err(mistyped()),
        })
    }

    fn value_of(&mut self, position: &Position, text: &str) -> Evaluated<Game> {
        self.library.open(&position.rules)?.value(self.arena, text)
    }

    /// Writes out the text of a position, and checks that its rules accept it.
    pub fn position(&mut self, position: &Position) -> Evaluated<String> {
        let pattern = match &position.text {
            PositionText::Fixed(text) => return Ok(text.clone()),
            PositionText::Varying(pattern) => pattern,
        };
        let text = pattern.write(|node| self.number(node))?;
        self.library.open(&position.rules)?.read(&text).map_err(|fault| pattern.explain(fault))?;
        Ok(text)
    }
}
