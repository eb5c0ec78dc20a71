//! The set of a subtraction game.

/// Holds the numbers of counters that a player may take. A census makes billions of sets, so those
/// with only small moves need no allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct MoveSet {
    /// Bit `k` says that `k` may be taken.
    small: u64,
    /// Lists the moves from 64 on, in ascending order.
    large: Vec<u32>,
}

impl MoveSet {
    pub(super) fn new(mut moves: Vec<u32>) -> Self {
        moves.sort_unstable();
        moves.dedup();
        let large = moves.split_off(moves.partition_point(|&taken| taken < u64::BITS));
        Self { small: moves.iter().fold(0, |bits, taken| bits | 1 << taken), large }
    }

    #[inline]
    pub(super) fn from_word(small: u64) -> Self {
        Self { small, large: Vec::new() }
    }

    /// Returns a word with bit `k` set for each move `k`, unless some move is too large for that.
    #[inline]
    pub(super) fn as_word(&self) -> Option<u64> {
        self.large.is_empty().then_some(self.small)
    }

    #[inline]
    pub(super) fn largest(&self) -> u32 {
        self.large.last().copied().or(self.small.checked_ilog2()).unwrap_or(0)
    }

    /// Lists the moves in ascending order.
    pub(super) fn iter(&self) -> impl Iterator<Item = u32> {
        let mut bits = self.small;
        let small = std::iter::from_fn(move || {
            let least = (bits != 0).then(|| bits.trailing_zeros())?;
            bits &= bits - 1;
            Some(least)
        });
        small.chain(self.large.iter().copied())
    }
}
