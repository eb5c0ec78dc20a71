//! The two players and the four outcomes.

/// One of the two players.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Player {
    /// Prefers positive values.
    Left,
    /// Prefers negative values.
    Right,
}

impl Player {
    /// Left, then Right.
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];

    /// The other player.
    #[inline]
    pub fn opponent(self) -> Self {
        match self {
            Self::Left => Self::Right,
            Self::Right => Self::Left,
        }
    }

    /// Returns `x` for Left and `-x` for Right, so that more is better for this player.
    #[inline]
    pub(crate) fn view<T: std::ops::Neg<Output = T>>(self, x: T) -> T {
        match self {
            Self::Left => x,
            Self::Right => -x,
        }
    }
}

/// Who wins with best play.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    /// Left, whoever starts.
    L,
    /// Right, whoever starts.
    R,
    /// The next player.
    N,
    /// The previous player.
    P,
}

impl Outcome {
    /// The outcome in which Left and Right do, or do not, win when the other starts.
    #[inline]
    pub(crate) fn from_second_player_wins(left: bool, right: bool) -> Self {
        match (left, right) {
            (true, false) => Self::L,
            (false, true) => Self::R,
            (false, false) => Self::N,
            (true, true) => Self::P,
        }
    }

    /// The outcome in which Left and Right do, or do not, win when they start.
    #[doc(hidden)]
    pub fn from_first_player_wins([left, right]: [bool; 2]) -> Self {
        Self::from_second_player_wins(!right, !left)
    }

    /// `L`, `R`, `N` or `P`.
    pub fn letter(self) -> &'static str {
        ["L", "R", "N", "P"][self as usize]
    }
}
