//! Terms: literals, switches and braces.

use super::{Dialect, Operand, Parser, nodes_of};
use crate::{
    Player,
    notation::{
        functions,
        quantity::{Quantity, Type},
        scan::{Parsed, Scanner, SyntaxError, is_downs, is_word_character},
        tree::Node,
    },
};

/// Says what a literal that starts with digits turns out to be.
enum Numeral {
    Number,
    Game,
    /// A game that would be arithmetic elsewhere: `3*2`, `2*-1`, `2^3`.
    AmbiguousGame,
}

/// Classifies a literal by what follows its digits.
fn classify(text: &mut Scanner) -> Parsed<Numeral> {
    text.number()?;
    let sees_digit = |text: &Scanner| text.peek().is_some_and(|c| c.is_ascii_digit());
    Ok(if text.eat("*") {
        if sees_digit(text) {
            return Ok(Numeral::AmbiguousGame);
        }
        text.skip_spaces();
        if text.sees_factor() || sees_digit(text) {
            Numeral::Number
        } else if text.sees("-") {
            Numeral::AmbiguousGame
        } else {
            Numeral::Game
        }
    } else if text.eat("^") {
        if text.sees_factor() && !text.sees("v") {
            Numeral::Number
        } else if sees_digit(text) || text.sees("-") {
            Numeral::AmbiguousGame
        } else {
            Numeral::Game
        }
    } else if text.sees("v") || text.sees_tiny() {
        Numeral::Game
    } else {
        Numeral::Number
    })
}

impl Parser<'_> {
    pub(super) fn term(&mut self) -> Parsed<Operand> {
        self.nested(Self::term_body)
    }

    fn no_term(&self) -> SyntaxError {
        self.text.unexpected(match self.dialect {
            Dialect::Games => "a game",
            Dialect::Arithmetic => "a number",
            Dialect::Columns => "a column, a number or a game",
        })
    }

    fn term_body(&mut self) -> Parsed<Operand> {
        self.text.skip_spaces();
        let start = self.text.cursor;
        let has_games = self.dialect != Dialect::Arithmetic;
        if self.text.sees_number() {
            return match self.text.look_ahead(classify)? {
                Numeral::Game if has_games => self.literal(),
                Numeral::AmbiguousGame if has_games => {
                    Ok(Operand { ambiguity: Some(start), ..self.literal()? })
                }
                _ => self.numeral(),
            };
        }
        if has_games && self.text.eat("+-") {
            if self.text.accept("{") {
                return self.braces(start, true);
            }
            let switch_term = self.switch_term()?;
            let game = self.as_game(switch_term)?;
            return Ok(self.switch(&[game], start));
        }
        if self.text.eat("-") {
            let term = self.term()?;
            return self.negative(term, start);
        }
        if self.text.eat("+") {
            return self.term();
        }
        if has_games && self.text.eat("{") {
            return self.braces(start, false);
        }
        match self.text.peek() {
            Some('(') => Ok(Operand { start, ..self.bracketed(Self::expression)? }),
            Some('*') if has_games => self.star(),
            Some('^') if has_games => self.literal(),
            Some('⧾' | '⧿') if has_games => self.tiny_symbol(),
            Some('"' | '\'') if self.dialect == Dialect::Columns => {
                let text = self.text.quoted()?.to_owned();
                Ok(self.constant(Quantity::Text(text.into()), Type::Text, start))
            }
            Some('$') => Err(self.error("`$` belongs in a position; here write `n` for `$n`")),
            Some(c) if is_word_character(c) => {
                let word = self.text.word_ahead();
                if is_downs(word) || !word.is_ascii() {
                    let literal = self.literal()?;
                    return if self.text.cursor == start {
                        Err(self.no_term())
                    } else {
                        Ok(literal)
                    };
                }
                self.text.cursor += word.len();
                self.name(word, start)
            }
            _ => Err(self.no_term()),
        }
    }

    /// Parses `*`, `*2`, `*n` or `*(n + 1)`.
    fn star(&mut self) -> Parsed<Operand> {
        let start = self.text.cursor;
        if !self.text.look_ahead(|text| text.eat("*") && text.sees_factor()) {
            return self.literal();
        }
        self.text.cursor += 1;
        let n = self.term()?;
        if n.kind != Type::Number {
            return Err(self.mismatch(n, "a number after `*`"));
        }
        if self.text.look_ahead(|text| text.accept("/") || text.accept("%")) {
            return Err(self.error("a nimber cannot be divided: write `*(n/2)` or `*(n % 2)`"));
        }
        let n = self.as_game(Operand { ambiguity: None, ..n })?;
        Ok(self.add(Node::Call(functions::nimber, vec![n.node]), Type::Game, start, &[n]))
    }

    fn literal(&mut self) -> Parsed<Operand> {
        let start = self.text.cursor;
        let literal = self.text.literal()?;
        let mut game = self.add(Node::Leaf(literal.leaf), Type::Game, start, &[]);
        if let Some((player, family, index)) = literal.uptimal {
            let mut ups = self.add(Node::Uptimal(family, index), Type::Game, start, &[]);
            if player == Player::Right {
                ups = self.negative(ups, start)?;
            }
            game = self.joined_literal(game, ups);
        }
        if self.text.sees_tiny() {
            let tiny = self.term()?;
            let tiny = self.as_game(tiny)?;
            game = self.joined_literal(game, tiny);
        } else if self.text.since(start).ends_with(['^', '↑'])
            && self.text.sees_factor()
            && !self.text.sees("v")
        {
            return Err(self.no_power());
        }
        Ok(game)
    }

    /// Adds two pieces of a literal. This makes a call and not a [`Node::Sum`], so that even in
    /// misère play the literal is one canonical form, and not a sum of two games.
    fn joined_literal(&mut self, a: Operand, b: Operand) -> Operand {
        let call = Node::Call(functions::add_pieces, vec![a.node, b.node]);
        self.add(call, Type::Game, a.start, &[a, b])
    }

    /// Parses a list with commas, which is empty if a bar or `close` comes first.
    pub(super) fn list(
        &mut self,
        close: &str,
        member: fn(&mut Self) -> Parsed<Operand>,
    ) -> Parsed<Vec<Operand>> {
        self.text.skip_spaces();
        let mut members = Vec::new();
        if !self.text.sees("|") && !self.text.sees(close) {
            while members.is_empty() || self.text.accept(",") {
                members.push(member(self)?);
            }
        }
        Ok(members)
    }

    fn switch(&mut self, left: &[Operand], start: usize) -> Operand {
        self.add(Node::Switch(nodes_of(left)), Type::Game, start, left)
    }

    /// Parses what follows `{`. More bars bind less tightly, so `{a||b|c}` is `{a|{b|c}}`.
    fn braces(&mut self, start: usize, is_switch: bool) -> Parsed<Operand> {
        let open = self.text.cursor - 1;
        // These left sides still wait for their right sides, each with its number of bars.
        let mut waiting: Vec<(Vec<Operand>, usize)> = Vec::new();
        let mut side = self.list("}", Self::game)?;
        if self.text.accept("}") {
            if !is_switch {
                return Err(self.text.error_at(open, "a game needs a `|` between its two sides"));
            }
            return Ok(self.switch(&side, start));
        }
        loop {
            let here = self.text.cursor;
            let closed = self.text.eat("}");
            if !closed {
                self.text.take_while(|c| c == '|');
            }
            // The closing brace counts as more bars than any, so it ends every side that is
            // waiting.
            let bars = if closed { usize::MAX } else { self.text.cursor - here };
            if bars == 0 {
                return Err(match self.text.peek() {
                    None => self.text.error_at(open, "this `{` is never closed"),
                    Some(_) => self.text.unexpected("`,`, `|` or `}`"),
                });
            }
            while let Some((left, earlier)) = waiting.pop_if(|(_, earlier)| *earlier <= bars) {
                if earlier == bars {
                    let message =
                        "ambiguous bars: write `{2||1|0}` or `{2|1||0}`, or use inner braces";
                    return Err(self.text.error_at(here, message));
                }
                let node = Node::Options { left: nodes_of(&left), right: nodes_of(&side) };
                side.extend(left);
                let game = self.add(node, Type::Game, start, &side);
                side.clear();
                side.push(game);
            }
            if closed {
                return Ok(if is_switch { self.switch(&side, start) } else { side[0] });
            }
            waiting.push((side, bars));
            side = self.list("}", Self::game)?;
        }
    }
}
