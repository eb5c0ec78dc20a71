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
    /// Whether a name or a bracket comes next, which no literal goes on with.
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
        let doubt = self.shared_doubt(a, b);
        if a.kind == Type::Number && b.kind == Type::Number {
            let sum = self.add(Node::Plus(a.node, b.node), Type::Number, a.start, &[a, b]);
            let known = self.known_number(a.node).zip(self.known_number(b.node));
            return Ok(Operand {
                doubt,
                ..self.worked_out(sum, known.and_then(|(x, y)| x.plus(y).ok()))
            });
        }
        let (a, b) = (self.as_game(a)?, self.as_game(b)?);
        if let Node::Sum(terms) = &mut self.nodes[a.node] {
            terms.push(b.node);
            return Ok(Operand { is_constant: a.is_constant && b.is_constant, doubt, ..a });
        }
        let sum = self.add(Node::Sum(vec![a.node, b.node]), Type::Game, a.start, &[a, b]);
        Ok(Operand { doubt, ..sum })
    }

    /// A sum or a negative, with its result if that is `known` already.
    fn worked_out(&mut self, written: Operand, known: Option<Number>) -> Operand {
        let Some(number) = known else { return written };
        self.add(Node::Known(number, written.node), Type::Number, written.start, &[written])
    }

    /// The doubt that is left when two operands stand together. A plain game settles it.
    pub(super) fn shared_doubt(&self, a: Operand, b: Operand) -> Option<usize> {
        let is_plain_game =
            |operand: Operand| operand.kind == Type::Game && operand.doubt.is_none();
        if is_plain_game(a) || is_plain_game(b) { None } else { a.doubt.or(b.doubt) }
    }

    pub(super) fn negative(&mut self, operand: Operand, start: usize) -> Parsed<Operand> {
        let negative = if operand.kind == Type::Number {
            let minus = self.add(Node::Minus(operand.node), Type::Number, start, &[operand]);
            self.worked_out(minus, self.known_number(operand.node).and_then(|x| x.negative().ok()))
        } else {
            let game = self.as_game(operand)?;
            self.add(Node::Negative(game.node), Type::Game, start, &[game])
        };
        Ok(Operand { start, doubt: operand.doubt, ..negative })
    }

    /// Applies a function to two numbers: at once if both are known.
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
            return Ok(self.add(
                Node::Arithmetic(apply, a.node, b.node),
                Type::Number,
                a.start,
                &[a, b],
            ));
        };
        let number = apply(x, y).map_err(|error| self.text.error_at(a.start, error.to_string()))?;
        self.nodes[a.node] = Node::Constant(Quantity::Number(number));
        Ok(Operand { doubt: None, ..a })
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

    /// What follows `+-` without braces: a term with its divisors, so that `+-n/2` reads as `+-3/2`
    /// does. A product is left out, since `+-1 * n` may mean `n` switches.
    pub(super) fn stake(&mut self) -> Parsed<Operand> {
        let mut stake = self.term()?;
        loop {
            self.text.skip_spaces();
            stake = match self.text.peek() {
                Some('/') => self.divided(stake, Number::over)?,
                Some('%') => self.divided(stake, Number::remainder)?,
                _ => return Ok(stake),
            };
            self.note_revision_2();
        }
    }

    /// What follows the left operand of `*`, which `is_literal` if it is a number in digits.
    fn times(&mut self, left: Operand, is_literal: bool) -> Parsed<Operand> {
        let star = self.text.place;
        let space_before = self.text.since(star - 1).ends_with(char::is_whitespace);
        self.text.place += 1;
        let is_spaced = space_before && self.text.peek().is_some_and(char::is_whitespace);
        self.text.skip_spaces();
        self.refuse_doubtful_game(left)?;
        // `n*-1` could be `n* - 1`, and `3 * 2` is how a typeset `3*2` is often copied.
        let signed = self.text.sees("-") && (is_spaced || self.dialect == Dialect::Arithmetic);
        let digits = self.text.sees_number() && !self.text.sees("-");
        let may_be_literal = is_literal && digits && self.dialect == Dialect::Games;
        if left.kind == Type::Game
            || may_be_literal
            || !(signed || digits || self.text.sees_factor())
        {
            return Err(match self.dialect {
                Dialect::Arithmetic => self.text.unexpected("a number"),
                _ => self.text.error_at(star, NO_PRODUCT),
            });
        }
        let right = self.factor()?;
        if right.kind == Type::Game {
            self.refuse_doubtful_game(right)?;
            return Err(self.text.error_at(star, NO_PRODUCT));
        }
        let (left, right) = (self.as_number(left)?, self.as_number(right)?);
        let is_plain = is_spaced || self.dialect == Dialect::Arithmetic;
        let doubt = (!is_plain).then_some(star);
        Ok(Operand { doubt, ..self.arithmetic(Number::times, left, right)? })
    }

    /// What follows the left operand of `/` or `%`.
    fn divided(&mut self, left: Operand, apply: Arithmetic) -> Parsed<Operand> {
        self.text.place += 1;
        self.text.skip_spaces();
        let start = self.text.place;
        let right = self.factor()?;
        let written = self.text.since(start);
        if written.contains(['/', '⁄', '∕']) && !written.contains('(') {
            let message = "this reads two ways: write `x / (1/2)` or `(x / 1) / 2`";
            return Err(self.text.error_at(start, message));
        }
        let (left, right) = (self.as_number(left)?, self.as_number(right)?);
        self.arithmetic(apply, left, right)
    }

    /// The right operand of a product or quotient, where digits are never the start of a game.
    fn factor(&mut self) -> Parsed<Operand> {
        if self.text.sees_number() { self.numeral() } else { self.term() }
    }

    pub(super) fn numeral(&mut self) -> Parsed<Operand> {
        let start = self.text.place;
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
