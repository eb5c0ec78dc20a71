//! A sum as it was written, for solvers that must not, or need not, find its value.
//!
//! Under misère play `1 - 1` is not `0`, and `{0,*2|0,*2}` is not `*`. So sums, negatives,
//! multiples and braces are kept as they are. Only literals and other functions are evaluated.

use super::{
    evaluate::Evaluation,
    quantity::{Quantity, Relation, Variables},
    tree::{Node, NodeId},
};
use crate::{Fault, Game, stack::with_stack};

/// `times` may not make a sum of more than this many parts.
const MOST_PARTS: usize = 100_000;

/// A sum of games, or one comparison of two, as it was written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Written {
    /// The terms of the sum, in order.
    pub parts: Vec<Part>,
    /// The games that were written in braces or as switches. A form refers only to earlier ones, so
    /// reading them needs no recursion.
    pub forms: Vec<Form>,
    /// If `a` is compared with `b`, the parts are those of `a - b`, and this is their relation to
    /// zero.
    pub relation: Option<Relation>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub summand: Summand,
    pub is_negated: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Summand {
    /// A position that its rules have accepted, with any repeats written out.
    Position { rules: String, text: String },
    /// A canonical form.
    Value(Game),
    /// This is an index into [`Written::forms`].
    Form(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Form {
    /// Left's options, then Right's. Each is a sum.
    pub options: [Vec<Vec<Part>>; 2],
}

fn negated(parts: &[Part]) -> Vec<Part> {
    parts.iter().map(|part| Part { is_negated: !part.is_negated, ..part.clone() }).collect()
}

pub(super) fn written<V: Variables + ?Sized>(
    evaluation: Evaluation<V>,
    root: NodeId,
) -> Result<Written, Fault> {
    let nodes = evaluation.nodes;
    let mut walk = Walk { evaluation, forms: Vec::new() };
    let (parts, relation) = match nodes[root] {
        Node::Compare(a, relation, b) => {
            let mut parts = walk.parts(a)?;
            walk.append(b, true, &mut parts)?;
            (parts, Some(relation))
        }
        _ => (walk.parts(root)?, None),
    };
    Ok(Written { parts, forms: walk.forms, relation })
}

struct Walk<'a, V: ?Sized> {
    evaluation: Evaluation<'a, V>,
    forms: Vec<Form>,
}

impl<V: Variables + ?Sized> Walk<'_, V> {
    fn parts(&mut self, node: NodeId) -> Result<Vec<Part>, Fault> {
        let mut parts = Vec::new();
        self.append(node, false, &mut parts)?;
        Ok(parts)
    }

    fn options(&mut self, nodes: &[NodeId]) -> Result<Vec<Vec<Part>>, Fault> {
        nodes.iter().map(|&node| self.parts(node)).collect()
    }

    fn append(&mut self, node: NodeId, is_negated: bool, out: &mut Vec<Part>) -> Result<(), Fault> {
        let nodes = self.evaluation.nodes;
        with_stack(|| match nodes[node] {
            Node::Folded(_, a) | Node::GameOfNumber(a) | Node::Cached(a, _) => {
                self.append(a, is_negated, out)
            }
            Node::Negative(a) | Node::Minus(a) => self.append(a, !is_negated, out),
            Node::Plus(a, b) => {
                self.append(a, is_negated, out)?;
                self.append(b, is_negated, out)
            }
            Node::Sum(ref terms) => {
                terms.iter().try_for_each(|&term| self.append(term, is_negated, out))
            }
            Node::If { condition, then, otherwise } => {
                let branch = if self.evaluation.truth(condition)? { then } else { otherwise };
                self.append(branch, is_negated, out)
            }
            Node::Multiple { count, game } => {
                let count = self.evaluation.integer(count)?;
                let mut one = Vec::new();
                self.append(game, is_negated != (count < 0), &mut one)?;
                let copies = usize::try_from(count.unsigned_abs()).unwrap_or(usize::MAX);
                let added = copies.saturating_mul(one.len());
                if added.saturating_add(out.len()) > MOST_PARTS {
                    return Err(format!("a sum has at most {MOST_PARTS} parts").into());
                }
                out.extend(one.iter().cycle().take(added).cloned());
                Ok(())
            }
            _ => {
                out.push(Part { summand: self.summand(node)?, is_negated });
                Ok(())
            }
        })
    }

    fn summand(&mut self, node: NodeId) -> Result<Summand, Fault> {
        let nodes = self.evaluation.nodes;
        let options = match &nodes[node] {
            Node::Position(position) => {
                let text = self.evaluation.position(position)?;
                return Ok(Summand::Position { rules: position.rules.clone(), text });
            }
            Node::Options { left, right } => [self.options(left)?, self.options(right)?],
            Node::Switch(left) => {
                let left = self.options(left)?;
                let right = left.iter().map(|option| negated(option)).collect();
                [left, right]
            }
            _ => return self.value(node).map(Summand::Value),
        };
        self.forms.push(Form { options });
        Ok(Summand::Form(self.forms.len() - 1))
    }

    fn value(&mut self, node: NodeId) -> Result<Game, Fault> {
        match self.evaluation.quantity(node)? {
            Quantity::Game(game) => Ok(game),
            Quantity::Number(number) => Ok(self.evaluation.arena.number(number.to_dyadic()?)?),
            _ => Err("expected a sum of games, or one comparison of two".to_owned().into()),
        }
    }
}
