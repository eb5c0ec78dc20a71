//! One bit for each of 256 walks.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use crate::values::kernel::Instructions;

/// How many walks go side by side. It is part of the definition of every draw and estimate, and
/// has nothing to do with the width of the processor's vectors.
pub const LANES: usize = 256;

/// Lane `64j + i` is bit `i` of word `j`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(32))]
pub(super) struct Lanes(pub [u64; 4]);

impl Lanes {
    pub const NONE: Self = Self([0; 4]);
    pub const ALL: Self = Self([!0; 4]);

    #[inline(always)]
    pub fn all_if(bit: bool) -> Self {
        Self([u64::from(bit).wrapping_neg(); 4])
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> bool {
        self.0[lane / 64] >> (lane % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn count(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    #[inline(always)]
    fn zip(self, other: Self, op: impl Fn(u64, u64) -> u64) -> Self {
        let (a, b) = (self.0, other.0);
        Self([op(a[0], b[0]), op(a[1], b[1]), op(a[2], b[2]), op(a[3], b[3])])
    }

    #[inline(always)]
    fn map(self, op: impl Fn(u64) -> u64) -> Self {
        self.zip(self, |word, _| op(word))
    }
}

macro_rules! lane_by_lane {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, u64::$method)
            }
        }
    )*};
}
lane_by_lane!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Not for Lanes {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self.map(|word| !word)
    }
}

/// Two walks in each lane, which toss the same coins. It fills one line of the processor's cache.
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

/// A count for each lane, in binary: plane `i` holds every lane's digit for `2^i`.
pub(super) struct Counts(Vec<Lanes>);

impl Counts {
    pub fn up_to(largest: usize) -> Self {
        Self(vec![Lanes::NONE; (usize::BITS - largest.leading_zeros()) as usize])
    }

    #[inline(always)]
    pub fn add(&mut self, mut carry: Lanes) {
        for plane in &mut self.0 {
            (*plane, carry) = (*plane ^ carry, *plane & carry);
        }
    }

    /// Multiplies each lane's weight by `factor` to the power of its count.
    #[inline(always)]
    pub fn scale(&self, weights: &mut [f64; LANES], mut factor: f64) {
        for plane in &self.0 {
            for (weights, word) in weights.chunks_exact_mut(64).zip(plane.0) {
                for (bit, weight) in weights.iter_mut().enumerate() {
                    *weight *= if word >> bit & 1 == 1 { factor } else { 1.0 };
                }
            }
            factor *= factor;
        }
    }
}

/// Runs `kernel`, which must be `#[inline(always)]`, compiled for the best vectors that this
/// processor has. Each copy gives the same bits: Rust neither fuses nor reorders arithmetic.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(super) fn vectorised<T>(instructions: Instructions, kernel: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if instructions == Instructions::Best {
        #[target_feature(enable = "avx512vl")]
        fn avx512<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }
        #[target_feature(enable = "avx2")]
        fn avx2<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }
        // SAFETY: the processor has the instructions, as just checked. `benches/lattice.rs` measures
        // what they gain.
        if is_x86_feature_detected!("avx512vl") {
            return unsafe { avx512(kernel) };
        }
        if is_x86_feature_detected!("avx2") {
            return unsafe { avx2(kernel) };
        }
    }
    kernel()
}
