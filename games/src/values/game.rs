//! Handles on values.

use smallvec::SmallVec;

/// A handle on a value. It is valid only in the arena that made it, and until that is cleared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Game(pub(crate) u32);

impl Game {
    pub const ZERO: Self = Self(0);

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// One player's options.
pub type Options = SmallVec<[Game; 12]>;
