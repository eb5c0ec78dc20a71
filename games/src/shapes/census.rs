//! Every position of a shape, cut into shares that are listed independently.

use std::ops::{ControlFlow, Range};

/// How large a census is.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    pub positions: u64,
    pub exact: bool,
    /// Roughly how many microseconds a position takes.
    pub cost: u64,
}

/// Part `index` of `parts`.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub index: u64,
    pub parts: u64,
}

impl Share {
    pub const WHOLE: Self = Self { index: 0, parts: 1 };

    /// This share of `0..total`.
    pub fn of(self, total: u64) -> Range<u64> {
        let cut = |index| (u128::from(total) * u128::from(index) / u128::from(self.parts)) as u64;
        cut(self.index)..cut(self.index + 1)
    }
}

pub type AnyCensus<P> = Box<dyn Census<P>>;

/// Takes a position and its size.
pub type EachPosition<'a, P> = dyn FnMut(&P, u32) -> ControlFlow<()> + 'a;

/// A set of positions.
pub trait Census<P> {
    fn count(&self) -> Count;

    /// Calls `each` with the positions of one share and their sizes, always in the same order.
    fn visit(&self, share: Share, each: &mut EachPosition<P>) -> ControlFlow<()>;

    /// Positions larger than this are no option of any other, so not worth remembering.
    fn largest_option(&self) -> u32 {
        u32::MAX
    }
}
