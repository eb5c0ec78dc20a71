//! Parsing an expression, inspecting it and evaluating it.

use std::sync::Arc;

use super::{
    evaluate::{Evaluation, Memo, if_defined},
    number::Number,
    parse::{Dialect, Dollars, Operand, Parser},
    quantity::{Quantity, Type, Variable, Variables},
    scan::Parsed,
    tree::{Node, NodeId, Position, PositionText},
    written::{Written, written},
};
use crate::{
    Arena, Fault, Game, Options, Player,
    solve::Library,
    values::facts::{Datum, Fact},
};

/// The result of an expression that is given to `eval`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Value(Game),
    Truth(bool),
    Values(Options),
    /// A fact that is no game, such as an outcome.
    Fact(Datum),
}

/// The variables and rulesets that an expression may name, if all its variables are games.
pub struct Scope<'a> {
    pub variables: &'a [&'a str],
    pub library: &'a mut Library,
}

fn game_variables<'a>(names: &[&'a str]) -> Vec<Variable<'a>> {
    names.iter().map(|&name| Variable { name, kind: Type::Game }).collect()
}

/// An expression whose names and types have been checked. It holds no handles of any arena.
#[derive(Clone, Debug)]
pub struct Expression {
    nodes: Arc<[Node]>,
    /// Its own nodes are `nodes[first..end]`. That is all of them, unless it is a conjunct of
    /// another.
    first: NodeId,
    end: usize,
    root: NodeId,
    kind: Type,
    /// If this is set, the incentives of these players are wanted in place of the game itself.
    incentives: Option<&'static [Player]>,
    revision: u32,
}

/// These functions parse an expression.
impl Expression {
    fn read<'a>(
        mut parser: Parser<'a>,
        rule: impl FnOnce(&mut Parser<'a>) -> Parsed<Operand>,
    ) -> Parsed<Self> {
        let Operand { node: root, kind, .. } = rule(&mut parser)?;
        let revision = parser.revision;
        let nodes = parser.finish()?;
        let end = nodes.len();
        Ok(Self { first: 0, end, nodes: nodes.into(), root, kind, incentives: None, revision })
    }

    /// Reads what `eval` takes: a value, a condition, a fact or a set of incentives.
    pub fn parse(text: &str, scope: Scope) -> Parsed<Self> {
        let variables = game_variables(scope.variables);
        let mut parser = Parser::new(text, Dialect::Games, &variables, scope.library);
        let incentives = parser.incentives();
        let rule = if incentives.is_some() { Parser::bracketed_game } else { Parser::question };
        Ok(Self { incentives, ..Self::read(parser, rule)? })
    }

    /// Reads a game whose variables are all games.
    pub fn parse_value(text: &str, scope: Scope) -> Parsed<Self> {
        Self::parse_game(text, &game_variables(scope.variables), scope.library)
    }

    pub fn parse_game(text: &str, variables: &[Variable], library: &mut Library) -> Parsed<Self> {
        Self::read(Parser::new(text, Dialect::Games, variables, library), Parser::game)
    }

    /// Reads arithmetic, in which `*` is always a product.
    pub fn parse_number(text: &str, variables: &[Variable], library: &mut Library) -> Parsed<Self> {
        Self::read(Parser::new(text, Dialect::Arithmetic, variables, library), Parser::number)
    }

    /// Reads an expression of any type over the columns of a row.
    pub fn parse_formula(text: &str, columns: &[Variable], library: &mut Library) -> Parsed<Self> {
        Self::read(Parser::new(text, Dialect::Columns, columns, library), Parser::formula)
    }

    /// Reads an expression over the columns of a row that is true or false.
    pub fn parse_condition(
        text: &str,
        columns: &[Variable],
        library: &mut Library,
    ) -> Parsed<Self> {
        Self::read(Parser::new(text, Dialect::Columns, columns, library), Parser::condition)
    }

    /// Reads text with repeats and numbers in it, such as a position with no quotes round it.
    /// `separator` goes between repeats.
    pub fn parse_pattern(
        text: &str,
        separator: &'static str,
        dollars: Dollars,
        variables: &[Variable],
        library: &mut Library,
    ) -> Parsed<Self> {
        let parser = Parser::new(text, Dialect::Games, variables, library);
        Self::read(parser, |parser| parser.bare_pattern(separator, dollars))
    }
}

/// These methods inspect an expression without evaluating it.
impl Expression {
    pub fn kind(&self) -> Type {
        self.kind
    }

    /// Returns the last revision of the language that may have changed this expression's answers,
    /// so that older stored answers are computed again. It is usually 1. It is 2 for a switch of a
    /// quotient, such as `+-n/2`, and for arithmetic that may go finer than 1/2^62: a `power`, or a
    /// constant of more than 32 bits.
    pub fn revision(&self) -> u32 {
        self.revision
    }

    /// The ruleset and position, if the expression is just one fixed position.
    pub fn as_position(&self) -> Option<(&str, &str)> {
        match self.lone_position()? {
            Position { rules, text: PositionText::Fixed(text), .. } => Some((rules, text)),
            _ => None,
        }
    }

    fn lone_position(&self) -> Option<&Position> {
        match &self.nodes[self.root] {
            Node::Position(position) if self.incentives.is_none() => Some(position),
            _ => None,
        }
    }

    fn own_nodes(&self) -> impl Iterator<Item = &Node> {
        self.nodes[self.first..self.end].iter()
    }

    fn positions(&self) -> impl Iterator<Item = &Position> {
        self.own_nodes().filter_map(|node| match node {
            Node::Position(position) => Some(&**position),
            _ => None,
        })
    }

    /// Lists the rulesets of its positions, as the library spells them, perhaps more than once.
    pub fn rulesets(&self) -> impl Iterator<Item = &str> {
        self.positions().map(|position| position.rules.as_str())
    }

    /// Lists the facts that it calls as functions, perhaps more than once.
    pub fn facts(&self) -> impl Iterator<Item = &'static Fact> {
        self.own_nodes().filter_map(|node| match *node {
            Node::Fact(fact, _) => Some(fact),
            _ => None,
        })
    }

    /// Whether it mentions the variable at this index in its scope.
    pub fn uses(&self, variable: usize) -> bool {
        self.own_nodes().any(|node| matches!(*node, Node::Variable(used) if used == variable))
    }

    /// Whether it is one comparison, and nothing else.
    pub fn is_comparison(&self) -> bool {
        matches!(self.nodes[self.root], Node::Compare(..))
    }

    /// Whether it makes any game of its own, which may take long.
    pub fn builds_games(&self) -> bool {
        use Node::{GameOfNumber, Leaf, Options, Position, Switch};
        self.own_nodes().any(|node| {
            matches!(node, Leaf(_) | GameOfNumber(_) | Position(_) | Options { .. } | Switch(_))
        })
    }

    /// Splits it into the conditions that are joined by `and` at the top level, in order.
    pub fn conjuncts(self) -> Vec<Self> {
        let mut waiting = vec![self];
        let mut conjuncts = Vec::new();
        while let Some(whole) = waiting.pop() {
            let Node::And(a, b) = whole.nodes[whole.root] else {
                conjuncts.push(whole);
                continue;
            };
            // A condition's root is the last of its nodes.
            waiting.push(Self { first: a + 1, root: b, end: b + 1, ..whole.clone() });
            waiting.push(Self { root: a, end: a + 1, ..whole });
        }
        conjuncts
    }
}

/// These methods evaluate an expression.
impl Expression {
    #[inline]
    fn evaluation<'a, V: ?Sized>(
        &'a self,
        arena: &'a mut Arena,
        library: &'a mut Library,
        variables: &'a V,
        memo: &'a mut Memo,
    ) -> Evaluation<'a, V> {
        Evaluation { nodes: &self.nodes, arena, library, variables, memo }
    }

    /// Evaluates a game whose variables are all games. An undefined result is an error.
    pub fn value(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        variables: &[Game],
    ) -> Result<Game, Fault> {
        self.evaluation(arena, library, variables, &mut Memo::default()).game(self.root)
    }

    /// Evaluates a game whose variables are integer parameters. An undefined result is an error.
    pub fn value_at(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        parameters: &[i64],
    ) -> Result<Game, Fault> {
        self.evaluation(arena, library, parameters, &mut Memo::default()).game(self.root)
    }

    /// Returns a game, or a comparison of two, as a sum whose positions and braces are unevaluated.
    pub fn as_written(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        parameters: &[i64],
    ) -> Result<Written, Fault> {
        if self.incentives.is_some() {
            return Err("incentives are a set of games, and not a sum".to_owned().into());
        }
        written(self.evaluation(arena, library, parameters, &mut Memo::default()), self.root)
    }

    /// Evaluates [arithmetic](Self::parse_number). An undefined result is an error.
    pub fn number_at(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        parameters: &[i64],
    ) -> Result<Number, Fault> {
        self.evaluation(arena, library, parameters, &mut Memo::default()).number(self.root)
    }

    /// Checks that the rules accept its positions, except for those in the branches of an `if`.
    pub fn check_positions_at(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        parameters: &[i64],
    ) -> Result<(), Fault> {
        let memo = &mut Memo::default();
        let mut evaluation = self.evaluation(arena, library, parameters, memo);
        let mut unguarded = self.positions().filter(|position| !position.is_guarded);
        unguarded.try_for_each(|position| evaluation.position(position).map(drop))
    }

    /// Writes out a [pattern](Self::parse_pattern), which `check` may refuse.
    pub fn write_at(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        parameters: &[i64],
        check: impl FnOnce(&str) -> Result<(), String>,
    ) -> Result<String, Fault> {
        let Node::Pattern(pattern) = &self.nodes[self.root] else {
            return Err(Fault::Panic("only a pattern can be written out".into()));
        };
        let memo = &mut Memo::default();
        let mut evaluation = self.evaluation(arena, library, parameters, memo);
        let text = pattern.write(|node| evaluation.number(node))?;
        check(&text).map_err(|refusal| pattern.explain(refusal.into()))?;
        Ok(text)
    }

    /// Evaluates it for one row. An undefined result is NULL.
    pub fn evaluate(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        row: &impl Variables,
        memo: &mut Memo,
    ) -> Result<Quantity, Fault> {
        let quantity = if_defined(self.evaluation(arena, library, row, memo).quantity(self.root))?;
        Ok(quantity.unwrap_or(Quantity::Null))
    }

    /// Whether a condition is true of one row, and neither false nor NULL.
    #[inline]
    pub fn holds(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        row: &impl Variables,
        memo: &mut Memo,
    ) -> Result<bool, Fault> {
        Ok(if_defined(self.evaluation(arena, library, row, memo).truth(self.root))? == Some(true))
    }

    /// Evaluates an expression from [`parse`](Self::parse).
    pub fn answer(&self, arena: &mut Arena, library: &mut Library) -> Result<Answer, Fault> {
        let memo = &mut Memo::default();
        let mut evaluation = self.evaluation::<[Game]>(arena, library, &[], memo);
        match (self.kind, &self.nodes[self.root]) {
            (Type::Boolean, _) => return Ok(Answer::Truth(evaluation.truth(self.root)?)),
            (kind, &Node::Fact(fact, game)) if kind != Type::Game => {
                return Ok(Answer::Fact(evaluation.fact(fact, game)?));
            }
            _ => {}
        }
        let game = self.value(arena, library, &[])?;
        Ok(match self.incentives {
            Some(players) => Answer::Values(arena.incentives(game, players)?),
            None => Answer::Value(game),
        })
    }
}
