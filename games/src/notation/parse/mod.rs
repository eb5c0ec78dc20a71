//! The grammar of expressions. Types are checked as it is read.
//!
//! ```text
//! expression  = conjunction {"or" conjunction}
//! conjunction = negation {"and" negation}
//! negation    = "not" negation | sum [relation operand | "is" ["not"] "null"]
//! sum         = product {"+" product | "-" product | "+-" switch}
//! product     = term {("*" | "/" | "%") term}
//! term        = literal [Tiny "(" sum ")"] | "-" term | "+-" switch | "*" term
//!             | "(" expression ")" | "{" options bars options {bars options} "}"
//!             | variable | name "(" arguments ")" | quoted text | "true" | "false"
//! switch      = "{" options "}" | term {("/" | "%") term}
//! ```
//!
//! This file has the parser's state and the conversions between types. Each of the others adds the
//! rules of one level.

mod arithmetic;
mod calls;
mod logic;
mod position;
mod terms;
mod tiny;

use super::{
    functions::INCENTIVES,
    number::Number,
    quantity::{Quantity, Type, Variable},
    scan::{MAX_NESTING, Parsed, Scanner, SyntaxError},
    tree::{Node, NodeId},
};
use crate::{Leaf, Player, solve::Library, stack::with_stack};

/// Says what is being read, which decides what `3*2` means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// In a game, it is three plus star two.
    Games,
    /// In a count or a bound, it is six.
    Arithmetic,
    /// In a formula over a row, it is a game where only a game can be meant, as in a sum with
    /// another game. Elsewhere it is refused as ambiguous.
    Columns,
}

/// Says what `$n` means in a position.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dollars {
    /// It is plain text, which a script may accept. So is any repeat that cannot be read.
    AreText,
    WriteNumbers,
}

/// A part of the expression that has been read.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub node: NodeId,
    pub kind: Type,
    /// It starts at this character of the text.
    start: usize,
    /// Whether it uses no variable.
    is_constant: bool,
    /// If the operand could be read as arithmetic or as a game, this is the character to blame: the
    /// `*` of the number `2*n`, or the start of the game `3*2` or `2^3`. The way that the operand
    /// is used then either settles which is meant, or makes this an error.
    ambiguity: Option<usize>,
}

fn nodes_of(operands: &[Operand]) -> Vec<NodeId> {
    operands.iter().map(|operand| operand.node).collect()
}

pub(super) struct Parser<'a> {
    text: Scanner<'a>,
    dialect: Dialect,
    variables: &'a [Variable<'a>],
    library: &'a mut Library,
    nodes: Vec<Node>,
    depth: u32,
    /// How many round brackets are open.
    brackets: u32,
    /// How many branches of `if` are open.
    branches: u32,
    /// How many nodes are [`Node::Cached`].
    cached: usize,
    /// See [`Expression::revision`](super::Expression::revision).
    pub revision: u32,
}

impl<'a> Parser<'a> {
    pub fn new(
        text: &'a str,
        dialect: Dialect,
        variables: &'a [Variable<'a>],
        library: &'a mut Library,
    ) -> Self {
        Self {
            text: Scanner::new(text),
            dialect,
            variables,
            library,
            nodes: Vec::new(),
            depth: 0,
            brackets: 0,
            branches: 0,
            cached: 0,
            revision: 1,
        }
    }

    pub fn finish(mut self) -> Parsed<Vec<Node>> {
        self.expect_end()?;
        Ok(self.nodes)
    }

    fn expect_end(&mut self) -> Parsed<()> {
        self.text.skip_spaces();
        match (self.text.peek(), self.dialect) {
            (None, _) => Ok(()),
            (Some(c @ ('}' | ')')), _) => Err(self.error(format!("this `{c}` closes nothing"))),
            (Some('|' | ','), Dialect::Games) => {
                Err(self.error("options go inside braces, as in `{1,*|0}`"))
            }
            (_, Dialect::Games) => Err(self.text.unexpected("`+`, `-` or the end of the game")),
            _ => Err(self.text.unexpected("an operator or the end")),
        }
    }

    /// Consumes the name of a function that gives incentives, if one comes first.
    pub fn incentives(&mut self) -> Option<&'static [Player]> {
        INCENTIVES.iter().find(|(name, _)| self.text.accept_word(name)).map(|&(_, players)| players)
    }

    pub fn game(&mut self) -> Parsed<Operand> {
        let operand = self.sum()?;
        self.as_game(operand)
    }

    pub fn bracketed_game(&mut self) -> Parsed<Operand> {
        self.bracketed(Self::game)
    }

    /// Parses a game, a condition, or one fact of any type.
    pub fn question(&mut self) -> Parsed<Operand> {
        let operand = self.expression()?;
        let is_fact = matches!(self.nodes[operand.node], Node::Fact(..));
        if operand.kind == Type::Boolean || (is_fact && !operand.kind.is_value()) {
            return Ok(operand);
        }
        self.as_game(operand)
    }

    pub fn number(&mut self) -> Parsed<Operand> {
        let operand = self.sum()?;
        self.as_number(operand)
    }

    pub fn formula(&mut self) -> Parsed<Operand> {
        let operand = self.expression()?;
        self.refuse_ambiguous_game(operand)?;
        Ok(operand)
    }

    pub fn condition(&mut self) -> Parsed<Operand> {
        let operand = self.expression()?;
        self.expect_end()?;
        self.as_truth(operand)
    }

    fn error(&self, message: impl Into<String>) -> SyntaxError {
        self.text.error_at(self.text.cursor, message)
    }

    /// Runs a rule that may be recursive, minding the depth and the stack.
    fn nested(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<Operand>) -> Parsed<Operand> {
        if self.depth > MAX_NESTING {
            return Err(self.error(format!("nested more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let parsed = with_stack(|| rule(self));
        self.depth -= 1;
        parsed
    }

    fn bracketed<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.text.expect("(")?;
        self.brackets += 1;
        let inside = rule(self);
        self.brackets -= 1;
        let inside = inside?;
        self.text.expect(")")?;
        Ok(inside)
    }

    /// Runs a rule on the text from here to the closing quote at `end`, and steps past that.
    fn up_to<T>(&mut self, end: usize, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.text.end, end);
        let inside = rule(self).and_then(|inside| self.expect_end().map(|()| inside));
        self.text.cursor = end + 1;
        self.text.end = outer;
        inside
    }

    /// Notes that the text has something whose answers were corrected in revision 2.
    fn note_revision_2(&mut self) {
        self.revision = self.revision.max(2);
    }

    fn find_variable(&self, name: &str) -> Option<usize> {
        self.variables.iter().position(|variable| variable.name == name)
    }

    /// Adds a node that is made of `parts`.
    fn add(&mut self, node: Node, kind: Type, start: usize, parts: &[Operand]) -> Operand {
        let is_constant =
            !matches!(node, Node::Variable(_)) && parts.iter().all(|part| part.is_constant);
        self.nodes.push(node);
        Operand { node: self.nodes.len() - 1, kind, start, is_constant, ambiguity: None }
    }

    fn constant(&mut self, quantity: Quantity, kind: Type, start: usize) -> Operand {
        self.add(Node::Constant(quantity), kind, start, &[])
    }

    fn variable(&mut self, index: usize, start: usize) -> Operand {
        self.add(Node::Variable(index), self.variables[index].kind, start, &[])
    }

    fn known_number(&self, node: NodeId) -> Option<Number> {
        match self.nodes[node] {
            Node::Constant(Quantity::Number(number)) | Node::Folded(number, _) => Some(number),
            _ => None,
        }
    }

    fn mismatch(&self, operand: Operand, wanted: &str) -> SyntaxError {
        let subject = match self.nodes[operand.node] {
            Node::Variable(index) => format!("`{}`", self.variables[index].name),
            _ => "this".to_owned(),
        };
        let message = format!("expected {wanted}, but {subject} is {}", operand.kind.noun());
        self.text.error_at(operand.start, message)
    }

    fn as_truth(&self, operand: Operand) -> Parsed<Operand> {
        match operand.kind {
            Type::Boolean => Ok(operand),
            _ => Err(self.mismatch(operand, "a condition, such as `temperature >= 2`")),
        }
    }

    fn as_game(&mut self, operand: Operand) -> Parsed<Operand> {
        match (operand.kind, operand.ambiguity) {
            (Type::Game, _) => Ok(operand),
            (Type::Number, Some(star)) => Err(self.text.error_at(
                star,
                "in a game, this `*` could be a product or a star: write `a * b`, with spaces, \
                 for the product, or `a + *b` for the star",
            )),
            (Type::Number, None) => {
                if let Some(number) = self.known_number(operand.node) {
                    let number = number.to_dyadic_or_explain();
                    let number = number.map_err(|why| self.text.error_at(operand.start, why))?;
                    if let constant @ Node::Constant(_) = &mut self.nodes[operand.node] {
                        *constant = Node::Leaf(Leaf::number(number));
                        return Ok(Operand { kind: Type::Game, ..operand });
                    }
                }
                let node = Node::GameOfNumber(operand.node);
                Ok(self.add(node, Type::Game, operand.start, &[operand]))
            }
            _ => Err(self.mismatch(operand, "a game")),
        }
    }

    /// Converts an operand to a number. A game that varies is accepted, and is undefined where it
    /// is not a number. A literal or a switch is refused, since it would be undefined unless it is
    /// zero.
    fn as_number(&mut self, operand: Operand) -> Parsed<Operand> {
        self.refuse_ambiguous_game(operand)?;
        match operand.kind {
            Type::Number => Ok(Operand { ambiguity: None, ..operand }),
            Type::Game if !matches!(self.nodes[operand.node], Node::Leaf(_) | Node::Switch(_)) => {
                let node = Node::NumberOfGame(operand.node);
                Ok(self.add(node, Type::Number, operand.start, &[operand]))
            }
            _ => Err(self.mismatch(operand, "a number")),
        }
    }

    fn refuse_ambiguous_game(&self, operand: Operand) -> Parsed<()> {
        match (operand.kind, operand.ambiguity) {
            (Type::Game, Some(literal)) => Err(self.text.error_at(
                literal,
                "among numbers, this could be arithmetic or a game: write `3 * 2` or \
                 `power(2, 3)` for a number, and `3 + *2` or `2 + ^3` for a game",
            )),
            _ => Ok(()),
        }
    }
}
