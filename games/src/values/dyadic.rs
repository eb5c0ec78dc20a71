//! Dyadic rationals in fixed point.

use std::{fmt, ops};

use crate::{Error, Result};

/// An exact fraction, in which numbers are given to and by other crates.
pub type Rational = num_rational::Ratio<i128>;

const FRACTION_BITS: u32 = 62;
const ONE: i128 = 1 << FRACTION_BITS;
const LIMIT: i128 = ONE << 62;

/// A multiple of 2^-62.
///
/// The numbers in games are at most 2^62 in size, which [`Dyadic::checked`] enforces. That leaves
/// room to add up to seven of them with the plain operators.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dyadic(i128);

impl Dyadic {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(ONE);

    /// `numerator / 2^exponent`.
    pub fn new(numerator: i128, exponent: u32) -> Result<Self> {
        let shift = FRACTION_BITS.checked_sub(exponent).ok_or(Error::Overflow)?;
        Self(numerator.checked_mul(1 << shift).ok_or(Error::Overflow)?).checked()
    }

    pub fn integer(n: i64) -> Self {
        Self(i128::from(n) << FRACTION_BITS)
    }

    /// Returns this number, or `Overflow` if it is too large for a game.
    pub fn checked(self) -> Result<Self> {
        if (-LIMIT..=LIMIT).contains(&self.0) { Ok(self) } else { Err(Error::Overflow) }
    }

    /// Returns the numerator and the exponent of the denominator, in lowest terms.
    pub fn parts(self) -> (i128, u32) {
        let zeros = self.0.trailing_zeros().min(FRACTION_BITS);
        (self.0 >> zeros, FRACTION_BITS - zeros)
    }

    pub fn is_integer(self) -> bool {
        self.0 & (ONE - 1) == 0
    }

    pub fn floor(self) -> Self {
        Self(self.0 & !(ONE - 1))
    }

    #[inline]
    pub(crate) fn floor_in_256ths(self) -> i128 {
        self.0 >> (FRACTION_BITS - 8)
    }

    /// Returns the number as a count of 256ths, if that count is whole and under 2^14 in size.
    #[inline]
    pub(crate) fn in_256ths(self) -> Option<i16> {
        let count = self.floor_in_256ths();
        let is_whole = self.0 & (ONE / 256 - 1) == 0;
        (is_whole && count.abs() < 1 << 14).then_some(count as i16)
    }

    /// Returns one over the denominator, which is how far a fraction's options are from it.
    pub fn step(self) -> Self {
        Self(ONE >> self.parts().1)
    }

    pub fn half(self) -> Result<Self> {
        if self.0 & 1 == 0 { Ok(Self(self.0 >> 1)) } else { Err(Error::Overflow) }
    }

    /// Returns the simplest number strictly between two bounds, either of which may be absent, or
    /// `Overflow` if it is too fine or too large. The caller ensures that `low < high`.
    pub(crate) fn simplest_between(low: Option<Self>, high: Option<Self>) -> Result<Self> {
        let Some(low) = low.filter(|low| low.0 >= 0) else {
            return match high {
                Some(high) if high.0 <= 0 => {
                    Self::simplest_between(Some(-high), low.map(|low| -low)).map(|x| -x)
                }
                _ => Ok(Self::ZERO),
            };
        };
        (0..=FRACTION_BITS)
            .map(|exponent| ONE >> exponent)
            .map(|step| Self((low.0 & !(step - 1)) + step))
            .find(|&next| high.is_none_or(|high| next < high))
            .ok_or(Error::Overflow)?
            .checked()
    }

    /// Whether this number is born before `other`, when both lie in one interval.
    pub(crate) fn is_simpler_than(self, other: Self) -> bool {
        (self.parts().1, self.0.abs()) < (other.parts().1, other.0.abs())
    }

    /// The double that equals this number, if there is one.
    pub fn to_f64(self) -> Option<f64> {
        let size = self.0.unsigned_abs();
        let zeros = size.trailing_zeros().min(127);
        let odd = self.0 >> zeros;
        (odd.unsigned_abs() < 1 << f64::MANTISSA_DIGITS).then(|| {
            // This is 2^(zeros - FRACTION_BITS), made by writing the exponent of a double.
            let scale = f64::from_bits(u64::from(1023 + zeros - FRACTION_BITS) << 52);
            odd as i64 as f64 * scale
        })
    }

    /// The number that a double equals, if there is one.
    pub fn from_f64(x: f64) -> Option<Self> {
        let number = Self((x * ONE as f64) as i128);
        (number.to_f64() == Some(x)).then_some(number)
    }

    /// Rounds monotonically: if one rounding is less than another, so are the numbers.
    pub(crate) fn rounded(self) -> f32 {
        self.0 as f32 / ONE as f32
    }

    /// Returns the greatest dyadic that is at most `x`, and whether it equals `x`.
    pub fn floor_of(x: Rational) -> Result<(Self, bool)> {
        let (numerator, denominator) = x.into_raw();
        let mut bits = Self::new(numerator.div_euclid(denominator), 0)?.0;
        let mut rest = numerator.rem_euclid(denominator) as u128;
        let denominator = denominator as u128;
        for bit in (0..FRACTION_BITS).rev() {
            rest *= 2;
            if rest >= denominator {
                rest -= denominator;
                bits |= 1 << bit;
            }
        }
        Ok((Self(bits), rest == 0))
    }

    /// Returns the exact decimal expansion.
    pub fn to_decimal(self) -> String {
        let size = self.0.abs();
        let mut text = format!("{}{}", if self.0 < 0 { "-" } else { "" }, size / ONE);
        let mut rest = size % ONE;
        text.extend((rest != 0).then_some('.'));
        while rest != 0 {
            text.push(char::from(b'0' + (rest * 10 / ONE) as u8));
            rest = rest * 10 % ONE;
        }
        text
    }

    pub fn to_rational(self) -> Rational {
        let (numerator, exponent) = self.parts();
        Rational::new_raw(numerator, 1 << exponent)
    }
}

impl ops::Add for Dyadic {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl ops::Sub for Dyadic {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl ops::Neg for Dyadic {
    type Output = Self;
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl fmt::Display for Dyadic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.parts() {
            (numerator, 0) => write!(f, "{numerator}"),
            (numerator, exponent) => write!(f, "{numerator}/{}", 1u64 << exponent),
        }
    }
}

impl fmt::Debug for Dyadic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
