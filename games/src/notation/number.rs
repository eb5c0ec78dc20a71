//! Exact numbers, dyadic or not.

use std::fmt;

use num_traits::{CheckedAdd, CheckedDiv, CheckedMul};

use crate::{Dyadic, Error, Rational, Result};

/// The greatest power of two that the denominator of a [`Rational`] can hold.
const FINEST: i128 = 1 << 126;

/// A rational number whose absolute value is at most 2^62.
///
/// Nearly all are dyadic, and need no division to add or compare. The derived order is the true
/// one, since a number with a `fraction` lies just above its `floor`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Number {
    /// This is the number rounded down to a [`Dyadic`], whose denominator is at most 2^62.
    floor: Dyadic,
    /// This is the number itself, or `None` if it equals `floor`.
    fraction: Option<Rational>,
}

impl From<Dyadic> for Number {
    #[inline]
    fn from(number: Dyadic) -> Self {
        Self { floor: number, fraction: None }
    }
}

impl From<i64> for Number {
    #[inline]
    fn from(number: i64) -> Self {
        Dyadic::integer(number).into()
    }
}

impl Number {
    pub(super) fn new(number: Rational) -> Result<Self> {
        let denominator = *number.denom();
        if denominator.count_ones() == 1 && denominator.ilog2() <= 62 {
            return Ok(Dyadic::new(*number.numer(), denominator.ilog2())?.into());
        }
        Ok(Self { floor: Dyadic::floor_of(number)?.0, fraction: Some(number) })
    }

    /// The number that a double equals, if there is one.
    pub fn from_f64(x: f64) -> Option<Self> {
        if let Some(dyadic) = Dyadic::from_f64(x) {
            return dyadic.checked().ok().map(Self::from);
        }
        let scaled = x * FINEST as f64;
        let is_exact = x.abs() < 1.0 && scaled.fract() == 0.0;
        is_exact.then(|| Self::new(Rational::new(scaled as i128, FINEST)).ok())?
    }

    fn to_rational(self) -> Rational {
        self.fraction.unwrap_or_else(|| self.floor.to_rational())
    }

    pub fn as_dyadic(self) -> Option<Dyadic> {
        self.fraction.is_none().then_some(self.floor)
    }

    /// Returns the double that equals it, or for a fraction such as 1/3 the nearest one. A dyadic
    /// number that no double equals gives `None`, since a rounding could be taken for exact.
    pub fn to_f64(self) -> Option<f64> {
        let Some(fraction) = self.fraction else { return self.floor.to_f64() };
        let fits = fraction.numer().unsigned_abs() < 1 << f64::MANTISSA_DIGITS;
        (fits || !is_dyadic(fraction)).then(|| nearest_double(fraction))
    }

    /// Whether its numerator or its denominator has more than 32 bits.
    pub(super) fn has_long_terms(self) -> bool {
        let fraction = self.to_rational();
        fraction.numer().abs().max(*fraction.denom()) > 1 << 32
    }

    pub fn as_integer(self) -> Option<i64> {
        match self.as_dyadic()?.parts() {
            (integer, 0) => integer.try_into().ok(),
            _ => None,
        }
    }

    /// Converts the number for use in a game. As a game 1/3 is undefined, whereas 1/2^63 is a game
    /// that is beyond our limits.
    pub(super) fn to_dyadic(self) -> Result<Dyadic> {
        match self.fraction {
            None => Ok(self.floor),
            Some(fraction) if is_dyadic(fraction) => Err(Error::Overflow),
            Some(_) => Err(Error::NotDyadic),
        }
    }

    /// Does the same as [`to_dyadic`](Self::to_dyadic), with a message that names the number.
    pub(super) fn to_dyadic_or_explain(self) -> Result<Dyadic, String> {
        self.to_dyadic().map_err(|error| match error {
            Error::NotDyadic => {
                format!("{self} is no short game: a denominator must be a power of two")
            }
            error => error.to_string(),
        })
    }

    pub(super) fn negative(self) -> Result<Self> {
        match self.fraction {
            None => Ok((-self.floor).into()),
            Some(fraction) => Self::new(-fraction),
        }
    }

    pub(super) fn floor(self) -> Self {
        self.floor.floor().into()
    }

    pub(super) fn plus(self, other: Self) -> Result<Self> {
        if let (Some(a), Some(b)) = (self.as_dyadic(), other.as_dyadic()) {
            return Ok((a + b).checked()?.into());
        }
        Self::new(self.to_rational().checked_add(&other.to_rational()).ok_or(Error::Overflow)?)
    }

    pub(super) fn minus(self, other: Self) -> Result<Self> {
        self.plus(other.negative()?)
    }

    pub(super) fn times(self, other: Self) -> Result<Self> {
        if let (Some(a), Some(b)) = (self.as_integer(), other.as_integer()) {
            return Ok(Dyadic::new(i128::from(a) * i128::from(b), 0)?.into());
        }
        Self::new(self.to_rational().checked_mul(&other.to_rational()).ok_or(Error::Overflow)?)
    }

    pub(super) fn over(self, other: Self) -> Result<Self> {
        if other == Self::from(0) {
            return Err(Error::DivisionByZero);
        }
        Self::new(self.to_rational().checked_div(&other.to_rational()).ok_or(Error::Overflow)?)
    }

    /// Returns the remainder after the quotient is rounded down, which has the sign of `other`.
    pub(super) fn remainder(self, other: Self) -> Result<Self> {
        if let (Some(a), Some(b @ 1..)) = (self.as_integer(), other.as_integer()) {
            return Ok(a.rem_euclid(b).into());
        }
        self.minus(self.over(other)?.floor().times(other)?)
    }

    pub(super) fn power(self, exponent: Self) -> Result<Self> {
        let exponent = exponent.as_integer().ok_or(Error::NotAnInteger)?;
        let mut power = Self::from(1);
        let base = if exponent < 0 { power.over(self)? } else { self };
        for bit in (0..i64::BITS).rev() {
            power = power.times(power)?;
            if exponent.unsigned_abs() >> bit & 1 == 1 {
                power = power.times(base)?;
            }
        }
        Ok(power)
    }
}

fn is_dyadic(fraction: Rational) -> bool {
    fraction.denom().count_ones() == 1
}

/// The double that is nearest to a fraction other than zero. It rounds only once, so that a greater
/// fraction never gives a lesser double.
fn nearest_double(fraction: Rational) -> f64 {
    let numerator = fraction.numer().unsigned_abs();
    let denominator = fraction.denom().unsigned_abs();
    let size = if numerator.max(denominator) < 1 << f64::MANTISSA_DIGITS {
        numerator as f64 / denominator as f64
    } else {
        // Long division gives 64 bits. The last is set if any later one is, which settles ties.
        let mut quotient = numerator / denominator;
        let mut rest = numerator % denominator;
        let mut scale = 1.0;
        while quotient < 1 << 63 {
            quotient = 2 * quotient + 2 * rest / denominator;
            rest = 2 * rest % denominator;
            scale /= 2.0;
        }
        (quotient | u128::from(rest != 0)) as f64 * scale
    };
    if *fraction.numer() < 0 { -size } else { size }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_rational().fmt(f)
    }
}
