//! Entries that a file holds as floating-point numbers, which may have been rounded.

use gamesweep_games::Dyadic;

/// How a number was stored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Float {
    Half,
    Single,
    Double,
    /// A double, of which a spreadsheet keeps only 15 digits when it is typed in.
    Spreadsheet,
}

/// A number as an entry.
pub(super) struct Written {
    pub text: String,
    /// Why the number may not be the one that was meant, if it may not.
    pub doubt: Option<String>,
}

impl Float {
    /// The bits of its significand.
    fn bits(self) -> u32 {
        match self {
            Self::Half => 11,
            Self::Single => f32::MANTISSA_DIGITS,
            Self::Double | Self::Spreadsheet => f64::MANTISSA_DIGITS,
        }
    }

    /// Whether rounding may have made this number out of another integer.
    fn is_too_large(self, number: f64) -> bool {
        let limit = if self == Self::Spreadsheet { 1e15 } else { (1u64 << self.bits()) as f64 };
        number.abs() >= limit
    }

    fn written(self, text: String, may_be_rounded: bool) -> Written {
        let holder = match self {
            Self::Half => "a 16-bit float",
            Self::Single => "a 32-bit float",
            Self::Double => "a double",
            Self::Spreadsheet => "a spreadsheet's number",
        };
        let doubt = may_be_rounded.then(|| {
            format!(
                "`{text}` may have been rounded, since {holder} does not keep so many digits: \
                 store the column as text"
            )
        });
        Written { text, doubt }
    }

    /// The number in the fewest decimal digits that give it back, as for the octal code 0.77.
    pub fn decimal(self, number: f64) -> Written {
        // Adding zero turns -0 into 0.
        let number = number + 0.0;
        let text = match self {
            Self::Half | Self::Single => (number as f32).to_string(),
            Self::Double | Self::Spreadsheet => number.to_string(),
        };
        let sure_digits = match self {
            Self::Half => 3,
            Self::Single => f32::DIGITS,
            Self::Double => f64::DIGITS,
            // A number with all 15 digits may be what is left of a longer one.
            Self::Spreadsheet => 14,
        };
        let digits = text.replace(['-', '.'], "").trim_start_matches('0').len();
        let is_too_long = number.fract() != 0.0 && digits > sure_digits as usize;
        self.written(text, is_too_long || self.is_too_large(number))
    }

    /// The number as an exact fraction, as for the game 1/2. Every float is such a fraction, but
    /// the one nearest to 0.1 is not what anybody meant. So one with a long numerator is written
    /// as a decimal, which the notation then refuses as no short game.
    pub fn fraction(self, number: f64) -> Written {
        // A fraction is taken as meant if its numerator is short, or its denominator at most 16.
        let short_bits = if matches!(self, Self::Half | Self::Single) { 16 } else { 40 };
        if let Some(exact) = Dyadic::from_f64(number) {
            let (numerator, exponent) = exact.parts();
            let numerator = numerator.unsigned_abs();
            if numerator < 1 << short_bits || exponent <= 4 {
                // A rounded fraction fills the significand, but for a few bits that are 0 by chance.
                let fills_significand = exponent > 0 && numerator >= 1 << (self.bits() - 4);
                let may_be_rounded = fills_significand || self.is_too_large(number);
                return self.written(exact.to_string(), may_be_rounded);
            }
        }
        self.written(self.decimal(number).text, self.is_too_large(number))
    }
}
