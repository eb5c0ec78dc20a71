//! Sums and products.

use super::{Dialect, Operand, Parser};
use crate::notation::{
    functions::Arithmetic,
    number::Number,
    quantity::{Quantity, Type},
    scan::{Parsed, Scanner, SyntaxError, is_keyword, is_word_character},
    tree::Node,
};

const NO_PRODUCT: &str = "a literal has no spaces; for a multiple write `times(3, g)`, and for a \
                          star beside a variable `n + *`";

impl Scanner<'_> {
    /// Tells whether a name or a bracket comes next. Neither can continue a literal.
    pub(super) fn sees_factor(&mut self) -> bool {
        let is_name = self.peek().is_some_and(|c| is_word_character(c) && !c.is_ascii_digit());
        let is_tiny = self.sees("tiny") || self.sees("miny");
        self.sees("(") || (is_name && !is_tiny && !is_keyword(self.word_ahead()))
    }
}

impl Parser<'_> {
    pub(super) fn sum(&mut self) -> Parsed<Operand> {
        let mut sum = self.product()?;
        loop {
            self.text.skip_spaces();
            let is_switch = self.text.sees("+-") && self.dialect != Dialect::Arithmetic;
            let term = if is_switch || self.text.eat("+") {
                self.product()?
            } else if self.text.eat("-") {
                let term = self.product()?;
                self.negative(term, term.start)?
            } else {
                return Ok(sum);
            };
            sum = self.plus(sum, term)?;
        }
    }

    pub(super) fn plus(&mut self, a: Operand, b: Operand) -> Parsed<Operand> {
        let ambiguity = self.shared_ambiguity(a, b);
        if a.kind == Type::Number && b.kind == Type::Number {
            let sum = self.add(Node::Plus(a.node, b.node), Type::Number, a.start, &[a, b]);
            let known = self.known_number(a.node).zip(self.known_number(b.node));
            let known = known.and_then(|(x, y)| x.plus(y).ok());
            return Ok(Operand { ambiguity, ..self.folded(sum, known) });
        }
        let a = self.as_game(a)?;
        let b = self.as_game(b)?;
        if let Node::Sum(terms) = &mut self.nodes[a.node] {
            terms.push(b.node);
            return Ok(Operand { is_constant: a.is_constant && b.is_constant, ambiguity, ..a });
        }
        let sum = self.add(Node::Sum(vec![a.node, b.node]), Type::Game, a.start, &[a, b]);
        Ok(Operand { ambiguity, ..sum })
    }

    /// Wraps a sum or a negation in a [`Node::Folded`], if its result is `known` while parsing.
    fn folded(&mut self, written: Operand, known: Option<Number>) -> Operand {
        let Some(number) = known else { return written };
        self.add(Node::Folded(number, written.node), Type::Number, written.start, &[written])
    }

    /// Returns the ambiguity that is left when two operands are combined. If either is clearly a
    /// game, the other is read as one too.
    pub(super) fn shared_ambiguity(&self, a: Operand, b: Operand) -> Option<usize> {
        let is_plain_game =
            |operand: Operand| operand.kind == Type::Game && operand.ambiguity.is_none();
        if is_plain_game(a) || is_plain_game(b) { None } else { a.ambiguity.or(b.ambiguity) }
    }

    pub(super) fn negative(&mut self, operand: Operand, start: usize) -> Parsed<Operand> {
        let negative = if operand.kind == Type::Number {
            let minus = self.add(Node::Minus(operand.node), Type::Number, start, &[operand]);
            self.folded(minus, self.known_number(operand.node).and_then(|x| x.negative().ok()))
        } else {
            let game = self.as_game(operand)?;
            self.add(Node::Negative(game.node), Type::Game, start, &[game])
        };
        Ok(Operand { start, ambiguity: operand.ambiguity, ..negative })
    }

    /// Applies a function to two numbers. If both are constants, the result is computed now.
    pub(super) fn arithmetic(
        &mut self,
        apply: Arithmetic,
        a: Operand,
        b: Operand,
    ) -> Parsed<Operand> {
        let mut known = [a, b].into_iter().filter_map(|operand| self.known_number(operand.node));
        if known.any(Number::has_long_terms) {
            self.note_revision_2();
        }
        let (Some(x), Some(y)) = (self.known_number(a.node), self.known_number(b.node)) else {
            let node = Node::Arithmetic(apply, a.node, b.node);
            return Ok(self.add(node, Type::Number, a.start, &[a, b]));
        };
        let number = apply(x, y).map_err(|error| self.text.error_at(a.start, error.to_string()))?;
        self.nodes[a.node] = Node::Constant(Quantity::Number(number));
        Ok(Operand { ambiguity: None, ..a })
    }

    fn product(&mut self) -> Parsed<Operand> {
        self.text.skip_spaces();
        let mut is_literal = self.text.sees_number();
        let mut product = self.term()?;
        loop {
            self.text.skip_spaces();
            product = match self.text.peek() {
                Some('*') => self.times(product, is_literal)?,
                Some('/') => self.divided(product, Number::over)?,
                Some('%') => self.divided(product, Number::remainder)?,
                Some('^') if product.kind == Type::Number => return Err(self.no_power()),
                _ => return Ok(product),
            };
            is_literal = false;
        }
    }

    /// Parses what follows `+-` without braces: a term with its divisors, so that `+-n/2` reads as
    /// `+-3/2` does. A product is left out, since `+-1 * n` may mean `n` switches.
    pub(super) fn switch_term(&mut self) -> Parsed<Operand> {
        let mut switch_term = self.term()?;
        loop {
            self.text.skip_spaces();
            switch_term = match self.text.peek() {
                Some('/') => self.divided(switch_term, Number::over)?,
                Some('%') => self.divided(switch_term, Number::remainder)?,
                _ => return Ok(switch_term),
            };
            self.note_revision_2();
        }
    }

    /// Parses a `*` and its right operand. `is_literal` says that `left` is a number in digits.
    fn times(&mut self, left: Operand, is_literal: bool) -> Parsed<Operand> {
        let star = self.text.cursor;
        let space_before = self.text.since(star - 1).ends_with(char::is_whitespace);
        self.text.cursor += 1;
        let is_spaced = space_before && self.text.peek().is_some_and(char::is_whitespace);
        self.text.skip_spaces();
        self.refuse_ambiguous_game(left)?;
        // Where games are allowed, `n*-1` could be `n* - 1`, so a negative factor needs spaces.
        let signed = self.text.sees("-") && (is_spaced || self.dialect == Dialect::Arithmetic);
        let digits = self.text.sees_number() && !self.text.sees("-");
        let has_factor = signed || digits || self.text.sees_factor();
        // A typeset `3*2` is often copied as `3 * 2`, so in a game that is refused.
        let may_be_literal = is_literal && digits && self.dialect == Dialect::Games;
        if left.kind == Type::Game || may_be_literal || !has_factor {
            return Err(match self.dialect {
                Dialect::Arithmetic => self.text.unexpected("a number"),
                _ => self.text.error_at(star, NO_PRODUCT),
            });
        }
        let right = self.factor()?;
        if right.kind == Type::Game {
            self.refuse_ambiguous_game(right)?;
            return Err(self.text.error_at(star, NO_PRODUCT));
        }
        let left = self.as_number(left)?;
        let right = self.as_number(right)?;
        let is_plain = is_spaced || self.dialect == Dialect::Arithmetic;
        let ambiguity = (!is_plain).then_some(star);
        Ok(Operand { ambiguity, ..self.arithmetic(Number::times, left, right)? })
    }

    /// Parses a `/` or `%` and its right operand.
    fn divided(&mut self, left: Operand, apply: Arithmetic) -> Parsed<Operand> {
        self.text.cursor += 1;
        self.text.skip_spaces();
        let start = self.text.cursor;
        let right = self.factor()?;
        let written = self.text.since(start);
        if written.contains(['/', '⁄', '∕']) && !written.contains('(') {
            let message = "this reads two ways: write `x / (1/2)` or `(x / 1) / 2`";
            return Err(self.text.error_at(start, message));
        }
        let left = self.as_number(left)?;
        let right = self.as_number(right)?;
        self.arithmetic(apply, left, right)
    }

    /// Parses the right operand of a product or quotient, where digits never start a game.
    fn factor(&mut self) -> Parsed<Operand> {
        if self.text.sees_number() { self.numeral() } else { self.term() }
    }

    pub(super) fn numeral(&mut self) -> Parsed<Operand> {
        let start = self.text.cursor;
        let number = self.text.number()?;
        if number.as_dyadic().is_none() && number.has_long_terms() {
            self.note_revision_2();
        }
        Ok(self.constant(Quantity::Number(number), Type::Number, start))
    }

    pub(super) fn no_power(&self) -> SyntaxError {
        self.error("write `power(x, n)` for a power, or `x + times(n, ^)` for ups")
    }
}
