//! A vector of 256 bits, with which one operation serves 256 games or random walks at once.

use std::ops::{BitAnd, BitOr, BitXor, Not};

/// This many games or walks go side by side. Every seeded draw and estimate depends on the number,
/// so it must not follow the width of the processor's vectors.
pub const LANES: usize = 256;

/// Holds one bit for each lane: lane `64j + i` is bit `i` of word `j`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(32))]
pub struct Lanes(pub [u64; 4]);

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
    pub(super) fn zip(self, other: Self, op: impl Fn(u64, u64) -> u64) -> Self {
        let Self(a) = self;
        let Self(b) = other;
        Self([op(a[0], b[0]), op(a[1], b[1]), op(a[2], b[2]), op(a[3], b[3])])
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
        self ^ Self::ALL
    }
}
