//! Literals: a number, then ups, then a star, with no spaces.

use super::{
    number::Number,
    scan::{MAX_NESTING, Parsed, Scanner, SyntaxError},
};
use crate::{Arena, Error, Game, Leaf, Player, Rational, Result, values::known::Uptimal};

impl Uptimal {
    pub fn brackets(self) -> [&'static str; 2] {
        match self {
            Self::Total => ["[", "]"],
            Self::Power => ["<", ">"],
        }
    }

    /// Returns `^[index]` or `^<index>`.
    pub fn value(self, arena: &mut Arena, index: u32) -> Result<Game> {
        let star = arena.nimber(1)?;
        // `^[n]` is `{^[n-1] | *}`, and `^<n>` is `{0 | * - ^[n-1]}`.
        let total_index = if self == Self::Power { index.saturating_sub(1) } else { index };
        let mut total = Game::ZERO;
        for _ in 0..total_index {
            total = arena.game(&[total], &[star])?;
        }
        if self == Self::Total {
            return Ok(total);
        }
        let reply = arena.subtract(star, total)?;
        arena.game(&[Game::ZERO], &[reply])
    }
}

/// A literal, whose value is the sum of its two fields.
pub(super) struct Literal {
    pub leaf: Leaf,
    /// A term such as `^[2]` or `v<3>`: the player that it favours, its family and its index.
    pub uptimal: Option<(Player, Uptimal, u32)>,
}

fn vulgar_fraction(symbol: char) -> Option<Rational> {
    let index = "⅛¼⅜½⅝¾⅞".chars().position(|c| c == symbol)?;
    Some(Rational::new(index as i128 + 1, 8))
}

impl Scanner<'_> {
    pub(super) fn sees_number(&self) -> bool {
        let sign = usize::from(self.sees("-"));
        let digit = |ahead| self.peek_at(ahead).is_some_and(|c| c.is_ascii_digit());
        digit(sign)
            || (self.peek_at(sign) == Some('.') && digit(sign + 1))
            || self.peek_at(sign).and_then(vulgar_fraction).is_some()
    }

    fn out_of_range(&self, start: usize) -> SyntaxError {
        self.error_at(start, Error::Overflow.to_string())
    }

    fn digits<T: std::str::FromStr>(&mut self) -> Parsed<Option<T>> {
        let start = self.cursor;
        match self.take_while(|c| c.is_ascii_digit()) {
            "" => Ok(None),
            digits => digits.parse().map(Some).map_err(|_| self.out_of_range(start)),
        }
    }

    fn rational(&mut self) -> Parsed<Rational> {
        let start = self.cursor;
        let sign = if self.eat("-") { -1 } else { 1 };
        let whole: i128 = self.digits()?.unwrap_or(0);
        // This gives the numerator and denominator of `whole + part/parts`, unless that overflows.
        let mixed =
            |part: i128, parts: i128| whole.checked_mul(parts)?.checked_add(part).zip(Some(parts));
        let fraction = if let Some(part) = self.peek().and_then(vulgar_fraction) {
            self.cursor += 1;
            mixed(*part.numer(), *part.denom())
        } else if self.eat(".") {
            let decimals = self.take_while(|c| c.is_ascii_digit()).trim_end_matches('0');
            let parts = u32::try_from(decimals.len()).ok().and_then(|n| 10i128.checked_pow(n));
            parts.and_then(|parts| mixed(decimals.parse().unwrap_or(0), parts))
        } else if self.sees("/") && self.peek_at(1).is_some_and(|c| c.is_ascii_digit()) {
            self.cursor += 1;
            match self.digits()? {
                None | Some(0) => return Err(self.error_at(start, "a denominator cannot be zero")),
                Some(denominator) => Some((whole, denominator)),
            }
        } else {
            Some((whole, 1))
        };
        let (numerator, denominator) = fraction.ok_or_else(|| self.out_of_range(start))?;
        Ok(Rational::new(sign * numerator, denominator))
    }

    pub(super) fn number(&mut self) -> Parsed<Number> {
        let start = self.cursor;
        Number::new(self.rational()?).map_err(|_| self.out_of_range(start))
    }

    /// Reads the index in `[n]` or `<n>`. A `<` with no `>` after its digits is left, as a
    /// comparison.
    fn uptimal_index(&mut self) -> Parsed<Option<(Uptimal, u32)>> {
        let start = self.cursor;
        for family in [Uptimal::Total, Uptimal::Power] {
            let [open, close] = family.brackets();
            if self.eat(open)
                && let Ok(index) = self.take_while(|c| c.is_ascii_digit()).parse::<u32>()
                && self.eat(close)
            {
                if !(1..=MAX_NESTING).contains(&index) {
                    return Err(
                        self.error_at(start, format!("an index goes from 1 to {MAX_NESTING}"))
                    );
                }
                return Ok(Some((family, index)));
            }
            self.cursor = start;
        }
        Ok(None)
    }

    pub(super) fn literal(&mut self) -> Parsed<Literal> {
        let start = self.cursor;
        let mut literal = Literal { leaf: Leaf::default(), uptimal: None };
        if self.sees_number() {
            let number = self.number()?.to_dyadic_or_explain();
            literal.leaf.number = number.map_err(|message| self.error_at(start, message))?;
        }
        for (player, arrow) in [(Player::Left, "^"), (Player::Right, "v")] {
            let mut ups = 0;
            while self.eat(arrow) {
                ups += 1;
            }
            if ups == 0 {
                continue;
            }
            // A single arrow may be followed by an index, as in `^[2]`, or by a count, as in `^3`.
            if ups == 1 {
                literal.uptimal = self.uptimal_index()?.map(|(family, n)| (player, family, n));
                ups = if literal.uptimal.is_some() { 0 } else { self.digits()?.unwrap_or(1) };
            }
            literal.leaf.ups = player.view(ups);
            break;
        }
        if self.eat("*") {
            literal.leaf.nimber = self.digits()?.unwrap_or(1);
        }
        literal.leaf.checked().map_err(|_| self.out_of_range(start))?;
        Ok(literal)
    }
}
