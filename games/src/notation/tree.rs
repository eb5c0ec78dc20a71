//! The parts of a checked expression.

use super::{
    functions::{Arithmetic, Operator},
    number::Number,
    pattern::Pattern,
    quantity::{Quantity, Relation},
};
use crate::{
    Leaf,
    values::{facts::Fact, known::Uptimal},
};

/// Indexes a node of an expression. The nodes lie in one list, so that a deep expression needs no
/// recursion to copy or to drop.
pub(super) type NodeId = usize;

/// The parser guarantees that each operand has the type that its node needs.
#[derive(Clone, Debug)]
pub(super) enum Node {
    // Of any type.
    Constant(Quantity),
    Variable(usize),
    Fact(&'static Fact, NodeId),
    If {
        condition: NodeId,
        then: NodeId,
        otherwise: NodeId,
    },

    // True or false.
    Not(NodeId),
    And(NodeId, NodeId),
    Or(NodeId, NodeId),
    IsNull(NodeId),
    /// Compares a variable with a constant that is not a game, as most conditions do.
    Test {
        variable: usize,
        relation: Relation,
        constant: Quantity,
    },
    Compare(NodeId, Relation, NodeId),

    // Numbers.
    /// A function of one number has the same node as both operands.
    Arithmetic(Arithmetic, NodeId, NodeId),
    Plus(NodeId, NodeId),
    /// The negative of a number.
    Minus(NodeId),
    /// Holds the result of a constant sum, and the sum as it was written, which misère play needs.
    Folded(Number, NodeId),
    NumberOfGame(NodeId),

    /// Text that is written out on request, and never part of another node.
    Pattern(Box<Pattern>),

    // Games.
    Leaf(Leaf),
    Uptimal(Uptimal, u32),
    GameOfNumber(NodeId),
    Position(Box<Position>),
    Negative(NodeId),
    Sum(Vec<NodeId>),
    Multiple {
        count: NodeId,
        game: NodeId,
    },
    Options {
        left: Vec<NodeId>,
        right: Vec<NodeId>,
    },
    /// `{L | -L}`.
    Switch(Vec<NodeId>),
    Call(Operator, Vec<NodeId>),
    /// Holds a game that uses no variable, and its index in the [`Memo`](super::Memo).
    Cached(NodeId, usize),
}

#[derive(Clone, Debug)]
pub(super) struct Position {
    pub rules: String,
    pub text: PositionText,
    /// Whether it is in a branch of an `if`, and so need not make sense for every row.
    pub is_guarded: bool,
}

#[derive(Clone, Debug)]
pub(super) enum PositionText {
    /// The rules have accepted it.
    Fixed(String),
    Varying(Pattern),
}
