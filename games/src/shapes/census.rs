//! Every position of a shape, cut into shares that are listed independently.

use std::ops::{ControlFlow, Range};

use super::{All, Bounds, Shape};

/// The most positions in one census.
pub(super) const MAX_POSITIONS: u64 = 1 << 44;

/// A shape whose positions can be listed.
pub(crate) trait Enumerate: Shape {
    /// Fails if `all` does not suit the shape, with a message that says what does.
    fn census(&self, all: &All) -> Result<AnyCensus<Self::Position>, String>;

    /// Calls `each` with the positions of each size in turn, leaving out any that came at a smaller
    /// size. This is how a user's rules with no shape answer [`All::Size`], and how checks find
    /// small positions. The default lists nothing, and only passes on the error with which
    /// [`census`](Self::census) refuses `All::Size`.
    fn list(&self, sizes: Bounds, _each: &mut EachSize<Self::Position>) -> Result<(), String> {
        self.census(&All::Size(sizes)).map(drop)
    }
}

/// Takes a size and its positions.
pub(crate) type EachSize<'a, P> = dyn FnMut(u32, &[P]) -> ControlFlow<()> + 'a;

/// How large a census is.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    pub positions: u64,
    pub exact: bool,
    /// Roughly how many microseconds a position takes.
    pub cost: u64,
}

/// One of the `parts` pieces into which a census is divided. `index` counts from 0.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub index: u64,
    pub parts: u64,
}

impl Share {
    pub const WHOLE: Self = Self { index: 0, parts: 1 };

    /// Cuts `0..total` into nearly equal ranges, and returns the one that belongs to this share.
    pub fn of(self, total: u64) -> Range<u64> {
        let cut = |index| (u128::from(total) * u128::from(index) / u128::from(self.parts)) as u64;
        cut(self.index)..cut(self.index + 1)
    }
}

pub(crate) type AnyCensus<P> = Box<dyn Census<P>>;

/// Takes a position and its size.
pub(crate) type EachPosition<'a, P> = dyn FnMut(P, u32) -> ControlFlow<()> + 'a;

/// A set of positions.
pub(crate) trait Census<P> {
    fn count(&self) -> Count;

    /// Calls `each` with the positions of one share and their sizes, always in the same order.
    fn visit(&self, share: Share, each: &mut EachPosition<P>) -> ControlFlow<()>;

    /// Returns a bound on the size of any option of its positions. The value of a larger position
    /// is never needed again, so it is not kept.
    fn largest_option(&self) -> u32 {
        u32::MAX
    }
}

/// The positions of a census that pass a test.
pub(super) struct Filtered<P, F> {
    pub census: AnyCensus<P>,
    pub keeps: F,
}

impl<P, F: Fn(&P) -> bool> Census<P> for Filtered<P, F> {
    fn count(&self) -> Count {
        Count { exact: false, ..self.census.count() }
    }

    fn visit(&self, share: Share, each: &mut EachPosition<P>) -> ControlFlow<()> {
        self.census.visit(share, &mut |position, size| {
            if (self.keeps)(&position) { each(position, size) } else { ControlFlow::Continue(()) }
        })
    }
}

/// The positions of a census, each converted to another type.
pub(crate) struct Mapped<P, F> {
    pub census: AnyCensus<P>,
    pub convert: F,
}

impl<P, Q, F: Fn(P) -> Q> Census<Q> for Mapped<P, F> {
    fn count(&self) -> Count {
        self.census.count()
    }

    fn visit(&self, share: Share, each: &mut EachPosition<Q>) -> ControlFlow<()> {
        self.census.visit(share, &mut |position, size| each((self.convert)(position), size))
    }
}
