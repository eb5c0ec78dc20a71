//! The types and results of variables and expressions, and the relations between them.

use std::{borrow::Cow, cmp::Ordering};

use super::number::Number;
use crate::{
    Arena, Fault, Game, Id,
    solve::Library,
    values::facts::{Compute, Datum, Fact},
};

/// The type that a variable or an expression has whenever it is not NULL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Boolean,
    Number,
    Game,
    Text,
    /// Text that is `L`, `R`, `N` or `P`.
    Outcome,
    Id,
    Ids,
    Bytes,
}

impl Type {
    pub fn of(fact: &Fact) -> Self {
        match fact.compute {
            Compute::Boolean(_) => Self::Boolean,
            Compute::Integer(_) | Compute::Number(_) => Self::Number,
            Compute::Game(_) => Self::Game,
            Compute::Id(_) => Self::Id,
            Compute::Ids(_) => Self::Ids,
            Compute::Text(_) if fact.name == "outcome" => Self::Outcome,
            Compute::Text(_) => Self::Text,
            Compute::Bytes(_) => Self::Bytes,
        }
    }

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Boolean => "true or false",
            Self::Number => "a number",
            Self::Game => "a game",
            Self::Text => "text",
            Self::Outcome => "an outcome",
            Self::Id => "an id",
            Self::Ids => "a list of ids",
            Self::Bytes => "a form",
        }
    }

    pub(super) fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::Outcome)
    }

    /// Whether it may stand in a game.
    pub(super) fn is_value(self) -> bool {
        matches!(self, Self::Number | Self::Game)
    }
}

/// A name that an expression may use.
#[derive(Clone, Copy, Debug)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub kind: Type,
}

/// The result of an expression. It is like a fact's [`Datum`], but a number may be any fraction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Quantity {
    Null,
    Boolean(bool),
    Number(Number),
    Game(Game),
    Text(Cow<'static, str>),
    Id(Id),
    Ids(Vec<Id>),
    Bytes(Vec<u8>),
}

impl From<Datum> for Quantity {
    #[inline]
    fn from(datum: Datum) -> Self {
        match datum {
            Datum::Null => Self::Null,
            Datum::Boolean(truth) => Self::Boolean(truth),
            Datum::Integer(number) => Self::Number(number.into()),
            Datum::Number(number) => Self::Number(number.into()),
            Datum::Game(game) => Self::Game(game),
            Datum::Id(id) => Self::Id(id),
            Datum::Ids(ids) => Self::Ids(ids),
            Datum::Text(text) => Self::Text(text),
            Datum::Bytes(bytes) => Self::Bytes(bytes),
        }
    }
}

impl Quantity {
    /// Compares two quantities of one type. Games need the arena, and are compared elsewhere.
    #[inline]
    pub(super) fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => Some(a.cmp(b)),
            (Self::Id(a), Self::Id(b)) => Some(a.cmp(b)),
            _ => (self == other).then_some(Ordering::Equal),
        }
    }
}

/// Gives the variables of an expression, each by its index in the scope, and only when it is
/// needed. Each must be NULL or of its stated type.
pub trait Variables {
    fn get(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        index: usize,
    ) -> Result<Quantity, Fault>;
}

impl Variables for [Game] {
    fn get(&self, _: &mut Arena, _: &mut Library, index: usize) -> Result<Quantity, Fault> {
        Ok(Quantity::Game(self[index]))
    }
}

impl Variables for [i64] {
    fn get(&self, _: &mut Arena, _: &mut Library, index: usize) -> Result<Quantity, Fault> {
        Ok(Quantity::Number(self[index].into()))
    }
}

/// A comparison operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Confused,
}

impl Relation {
    /// Longer spellings come before those that they start with.
    pub const SPELLINGS: [(&'static str, Self); 13] = [
        ("==", Self::Equal),
        ("!=", Self::Unequal),
        ("<>", Self::Unequal),
        ("<=", Self::AtMost),
        (">=", Self::AtLeast),
        ("||", Self::Confused),
        ("=", Self::Equal),
        ("<", Self::Less),
        (">", Self::Greater),
        ("≠", Self::Unequal),
        ("≤", Self::AtMost),
        ("≥", Self::AtLeast),
        ("‖", Self::Confused),
    ];

    /// Whether it holds of two things in this order, `None` meaning confused.
    #[inline]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        match self {
            Self::Equal => order.is_some_and(Ordering::is_eq),
            Self::Unequal => !order.is_some_and(Ordering::is_eq),
            Self::Less => order.is_some_and(Ordering::is_lt),
            Self::AtMost => order.is_some_and(Ordering::is_le),
            Self::Greater => order.is_some_and(Ordering::is_gt),
            Self::AtLeast => order.is_some_and(Ordering::is_ge),
            Self::Confused => order.is_none(),
        }
    }
}
