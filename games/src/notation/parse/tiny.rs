//! The symbols `⧾` and `⧿`, for tiny and miny.

use super::{Operand, Parser};
use crate::notation::{
    functions,
    quantity::{Quantity, Type},
    scan::{Parsed, Scanner},
    tree::Node,
};

fn subscript_digit(symbol: char) -> Option<char> {
    let digit = "₀₁₂₃₄₅₆₇₈₉".chars().position(|c| c == symbol)?;
    char::from_digit(digit as u32, 10)
}

impl Scanner<'_> {
    /// Whether a tiny or a miny comes next, as a word or as a symbol.
    pub(super) fn sees_tiny(&self) -> bool {
        self.sees("tiny") || self.sees("miny") || matches!(self.peek(), Some('⧾' | '⧿'))
    }

    /// Whether braces come next that hold no bar of their own, and so only group, as in LaTeX.
    fn sees_braces_that_group(&mut self) -> bool {
        self.look_ahead(|text| {
            let mut depth = usize::from(text.eat("{"));
            while depth > 0 {
                match text.peek() {
                    None => return false,
                    Some('|') if depth == 1 => return false,
                    Some('}') if depth == 1 => return true,
                    Some('}') => depth -= 1,
                    Some('{') => depth += 1,
                    Some(_) => {}
                }
                text.cursor += 1;
            }
            false
        })
    }
}

impl Parser<'_> {
    /// Parses a symbol and its subscript, as in `⧾2`, `⧾₂`, `⧿_{1/2}`, `⧾{2|1}` or `⧾(n + 1)`.
    pub(super) fn tiny_symbol(&mut self) -> Parsed<Operand> {
        let start = self.text.cursor;
        let is_miny = self.text.peek() == Some('⧿');
        self.text.cursor += 1;
        let subscript = self.subscript()?;
        let game = self.as_game(subscript)?;
        let call =
            Node::Call(if is_miny { functions::miny } else { functions::tiny }, vec![game.node]);
        Ok(self.add(call, Type::Game, start, &[game]))
    }

    fn subscript(&mut self) -> Parsed<Operand> {
        let start = self.text.cursor;
        let lowered = self.text.take_while(|c| subscript_digit(c).is_some());
        if !lowered.is_empty() {
            let digits = String::from_iter(lowered.chars().filter_map(subscript_digit));
            let number = Scanner::new(&digits).number();
            let number = number.map_err(|error| self.text.error_at(start, error.message))?;
            return Ok(self.constant(Quantity::Number(number), Type::Number, start));
        }
        self.text.eat("_");
        self.text.skip_spaces();
        if self.text.sees_braces_that_group() {
            self.text.expect("{")?;
            let game = self.game()?;
            self.text.expect("}")?;
            return Ok(game);
        }
        if !self.text.sees_number() {
            return self.term();
        }
        let number = self.numeral()?;
        if matches!(self.text.peek(), Some('*' | '^' | 'v')) {
            return Err(self
                .error("this may belong to the subscript or be added: write `⧾(2*)` or `⧾2 + *`"));
        }
        Ok(number)
    }
}
