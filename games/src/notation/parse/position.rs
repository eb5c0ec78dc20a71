//! Positions, with their repeats and numbers.
//!
//! Rules give their own meaning to every character, so only `(GROUP)^COUNT`, `$NAME` and
//! `$(ARITHMETIC)` are interpreted here. All else is passed on to the rules as it is.

use super::{Dialect, Dollars, Operand, Parser};
use crate::{
    heaps::HeapRules,
    notation::{
        number::Number,
        pattern::{Pattern, Piece},
        quantity::{Quantity, Type},
        scan::{Parsed, Scanner, SyntaxError},
        tree::{Node, NodeId, Position, PositionText},
    },
    suggest::unknown,
};

impl Scanner<'_> {
    /// Whether the bracket that comes next closes with `)^`.
    fn sees_group(&mut self) -> bool {
        self.look_ahead(|text| {
            let mut open = 0;
            while let Some(c) = text.peek() {
                text.cursor += 1;
                open += i32::from(c == '(') - i32::from(c == ')');
                if open == 0 {
                    break;
                }
            }
            text.sees("^")
        })
    }
}

impl Parser<'_> {
    pub(super) fn quoted_position(&mut self, rules: &str) -> Parsed<Operand> {
        self.text.skip_spaces();
        if !matches!(self.text.peek(), Some('"' | '\'')) {
            return Err(self.text.unexpected("a position in quotes"));
        }
        let end = self.text.look_ahead(|text| text.quoted().map(|_| text.cursor - 1))?;
        self.text.cursor += 1;
        let has_numbers = self.variables.iter().any(|variable| variable.kind == Type::Number);
        let dollars = if has_numbers { Dollars::WriteNumbers } else { Dollars::AreText };
        self.up_to(end, |parser| parser.position(rules, dollars))
    }

    /// Reads the rest of the text as a position. One that uses no variable is checked at once.
    fn position(&mut self, rules: &str, dollars: Dollars) -> Parsed<Operand> {
        let start = self.text.cursor;
        let separator = self.library.open(rules).map(|rules| rules.separator());
        let separator = separator.map_err(|fault| self.text.error_at(start, fault.to_string()))?;
        let first_node = self.nodes.len();
        let pattern = self.pattern(separator, dollars)?;
        self.position_from(rules, pattern, start, first_node)
    }

    /// Parses the arguments of `heap("0.77", 12)` or `heap("0.77", "3 5 9")`.
    pub(super) fn heap(&mut self) -> Parsed<Operand> {
        self.text.skip_spaces();
        let start = self.text.cursor;
        let Ok(written) = self.text.quoted() else {
            let message = "write the rules in quotes: `heap(\"0.77\", 12)`";
            return Err(self.text.error_at(start, message));
        };
        let rules = written.parse::<HeapRules>().map_err(|why| self.text.error_at(start, why))?;
        let rules = rules.to_string();
        self.text.expect(",")?;
        if self.text.look_ahead(|text| text.quoted().is_ok()) {
            return self.quoted_position(&rules);
        }
        let start = self.text.cursor;
        let first_node = self.nodes.len();
        let size = self.count()?;
        let pattern =
            Pattern { pieces: vec![Piece::Number(size)], separator: "", deferred_error: None };
        self.position_from(&rules, pattern, start, first_node)
    }

    /// Adds the position for a `pattern` that was read from `start` on, and made the nodes from
    /// `first_node` on.
    fn position_from(
        &mut self,
        rules: &str,
        pattern: Pattern,
        start: usize,
        first_node: NodeId,
    ) -> Parsed<Operand> {
        let is_constant =
            !self.nodes[first_node..].iter().any(|node| matches!(node, Node::Variable(_)));
        let text = if pattern.numbers().all(|node| self.known_number(node).is_some()) {
            let written = pattern.write(|node| Ok(self.known_number(node).expect("all are known")));
            let checked = written.and_then(|text| {
                self.library.open(rules)?.read(&text).map_err(|fault| pattern.explain(fault))?;
                Ok(text)
            });
            PositionText::Fixed(
                checked.map_err(|fault| self.text.error_at(start, fault.to_string()))?,
            )
        } else {
            PositionText::Varying(pattern)
        };
        let position = Position { rules: rules.to_owned(), text, is_guarded: self.branches > 0 };
        let game = self.add(Node::Position(Box::new(position)), Type::Game, start, &[]);
        Ok(Operand { is_constant, ..game })
    }

    /// Reads the rest of the text as a pattern that belongs to no ruleset.
    pub(in crate::notation) fn bare_pattern(
        &mut self,
        separator: &'static str,
        dollars: Dollars,
    ) -> Parsed<Operand> {
        let start = self.text.cursor;
        let pattern = self.pattern(separator, dollars)?;
        Ok(self.add(Node::Pattern(Box::new(pattern)), Type::Text, start, &[]))
    }

    /// Reads the rest of the text as plain text, repeats and numbers.
    fn pattern(&mut self, separator: &'static str, dollars: Dollars) -> Parsed<Pattern> {
        let mut pattern = Pattern { pieces: Vec::new(), separator, deferred_error: None };
        let Pattern { pieces, deferred_error, .. } = &mut pattern;
        // These are the indexes in `pieces` of the brackets that are not closed yet. Each stays
        // text unless `)^` closes it.
        let mut open = Vec::new();
        while self.text.peek().is_some() {
            let start = self.text.cursor;
            let known_nodes = self.nodes.len();
            if self.text.eat(")^") {
                // `(..)^n` is surely meant as a repeat, so an error in it is reported at once.
                let is_family = !open.is_empty() && self.text.sees("n");
                match self.repeat(open.pop()) {
                    Ok((group, count)) => {
                        pieces[group] = Piece::Repeat { count, end: pieces.len() };
                        pieces.push(Piece::End);
                        continue;
                    }
                    Err(error) if is_family || dollars == Dollars::WriteNumbers => {
                        return Err(error);
                    }
                    Err(error) => {
                        deferred_error.get_or_insert(error.message);
                        self.nodes.truncate(known_nodes);
                        self.text.cursor = self.text.end;
                    }
                }
            } else if self.text.eat("$") {
                if let Some(number) = self.dollar(dollars, deferred_error)? {
                    pieces.push(Piece::Number(number));
                    continue;
                }
            } else if self.text.eat("(") {
                open.push(pieces.len());
            } else if self.text.eat(")") {
                open.pop();
            } else {
                self.text.take_while(|c| !matches!(c, '(' | ')' | '$'));
            }
            pieces.push(Piece::Text(self.text.since(start).to_owned()));
        }
        Ok(pattern)
    }

    /// Parses the count after `)^`. `group` is the index of the piece with the matching `(`, if
    /// there is one. Returns that index and the count.
    fn repeat(&mut self, group: Option<usize>) -> Parsed<(usize, NodeId)> {
        let start = self.text.cursor;
        let group = group.ok_or_else(|| self.error("a `)^` has no `(` before it"))?;
        if self.text.sees("(") {
            return Ok((group, self.bracketed_count()?));
        }
        let digits = self.text.take_while(|c| c.is_ascii_digit());
        if !digits.is_empty() {
            let count = Number::from(digits.parse().unwrap_or(i64::MAX));
            return Ok((group, self.constant(Quantity::Number(count), Type::Number, start).node));
        }
        Ok((group, self.parameter().ok_or_else(|| self.no_parameter("(xo)^"))?))
    }

    /// Parses the number after `$`, or returns `None` if the `$` is plain text.
    fn dollar(
        &mut self,
        dollars: Dollars,
        deferred_error: &mut Option<String>,
    ) -> Parsed<Option<NodeId>> {
        if dollars == Dollars::AreText {
            deferred_error.get_or_insert_with(|| "`$` writes a parameter of `for`".to_owned());
            return Ok(None);
        }
        if self.text.sees("(") && !self.text.sees_group() {
            return self.bracketed_count().map(Some);
        }
        let parameter = self.parameter();
        if parameter.is_none() && deferred_error.is_none() {
            *deferred_error = Some(self.no_parameter("$").message);
        }
        Ok(parameter)
    }

    fn bracketed_count(&mut self) -> Parsed<NodeId> {
        self.bracketed(Self::count)
    }

    fn count(&mut self) -> Parsed<NodeId> {
        let outer = std::mem::replace(&mut self.dialect, Dialect::Arithmetic);
        let count = self.number();
        self.dialect = outer;
        Ok(count?.node)
    }

    /// Parses the longest name of a numeric variable that comes next, in either case. Letters of
    /// the position may follow it at once, as in `(x)^no`.
    fn parameter(&mut self) -> Option<NodeId> {
        let numbers =
            self.variables.iter().enumerate().filter(|(_, known)| known.kind == Type::Number);
        let seen = numbers.filter(|(_, known)| self.text.sees(&known.name.to_lowercase()));
        let (index, variable) = seen.max_by_key(|(_, known)| known.name.len())?;
        let start = self.text.cursor;
        self.text.cursor += variable.name.len();
        Some(self.variable(index, start).node)
    }

    fn no_parameter(&mut self, sign: &str) -> SyntaxError {
        let numbers = self.variables.iter().filter(|known| known.kind == Type::Number);
        let names = Vec::from_iter(numbers.map(|known| known.name));
        let message = match self.text.word_ahead() {
            "" => format!("write `{sign}n` or `{sign}(n + 1)`"),
            _ if names.is_empty() => "this is a family, which needs a step with \
                                      `for = { n = { from = 1, to = 12 } }`"
                .to_owned(),
            word => unknown("parameter", word, &names),
        };
        self.error(message)
    }
}
