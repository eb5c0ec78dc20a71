//! What the walks keep for each of their 256 lanes, besides single bits.

use std::ops::{BitAnd, BitOr};

pub(super) use crate::values::kernel::{LANES, Lanes};

/// Holds two walks in each lane, which toss the same coins. It fills one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Pair {
    pub low: Lanes,
    pub high: Lanes,
}

impl From<Lanes> for Pair {
    #[inline(always)]
    fn from(both: Lanes) -> Self {
        Self { low: both, high: both }
    }
}

impl BitAnd for Pair {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self { low: self.low & other.low, high: self.high & other.high }
    }
}

impl BitOr for Pair {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self { low: self.low | other.low, high: self.high | other.high }
    }
}

/// Holds a count for each lane, in binary: entry `i` has every lane's digit for `2^i`.
pub(super) struct LaneCounts(Vec<Lanes>);

impl LaneCounts {
    pub fn up_to(largest: usize) -> Self {
        Self(vec![Lanes::NONE; (usize::BITS - largest.leading_zeros()) as usize])
    }

    /// Adds one to the count of each lane whose bit is set in `carry`.
    #[inline(always)]
    pub fn add(&mut self, mut carry: Lanes) {
        for digits in &mut self.0 {
            let sum = *digits ^ carry;
            carry = *digits & carry;
            *digits = sum;
        }
    }

    /// Multiplies each lane's weight by `factor` to the power of its count.
    #[inline(always)]
    pub fn scale(&self, weights: &mut [f64; LANES], mut factor: f64) {
        for digits in &self.0 {
            for (weights, word) in weights.chunks_exact_mut(64).zip(digits.0) {
                for (bit, weight) in weights.iter_mut().enumerate() {
                    *weight *= if word >> bit & 1 == 1 { factor } else { 1.0 };
                }
            }
            factor *= factor;
        }
    }
}
