//! What rules may tell the solvers and the search for records, beyond their moves.

use super::Moves;
use crate::{
    Player,
    heaps::HeapRules,
    shapes::{Shape, grid::Cells},
};

/// What makes solving quicker. The defaults are right for any short game.
pub(crate) trait SolverHints: Moves {
    /// Whether `components` and `normalize` keep every line of play, and so hold in misère play.
    const SPLITS_IN_MISERE: bool = false;
    /// Whether in every position either both players can move or neither can.
    const IS_ALL_SMALL: bool = false;
    /// Whether [`is_impartial`](Moves::is_impartial) can be true. If not, the search for Grundy
    /// values need not be compiled for these rules.
    const MAY_BE_IMPARTIAL: bool = false;
    /// Whether to watch for play that never ends, as a user's rules may allow.
    const MAY_CYCLE: bool = false;
    /// A search always evaluates a part whose [size hint](Self::size_hint) is at most this.
    const SMALL_SIZE: u32 = 0;
    /// Whether a search may bound a board's value by cutting it into strips. The rules must then
    /// implement [`as_rows`](Self::as_rows) and [`of_rows`](Self::of_rows).
    const HAS_STRIPS: bool = false;

    /// The position with the players' roles swapped, or `None` if that is not cheap to find.
    fn negative(&self, _position: &Self::Position) -> Option<Self::Position> {
        None
    }

    /// If a part is one heap that is best left to [`heaps`](crate::heaps), returns its rules and
    /// its size.
    #[inline]
    fn as_heap(&self, _part: &Self::Position) -> Option<(&HeapRules, usize)> {
        None
    }

    /// A part's numbers, if positions are tuples.
    #[inline]
    fn as_tuple<'a>(&self, _part: &'a Self::Position) -> Option<&'a [u64]> {
        None
    }

    /// Appends ways in which a component may turn out to be a sum.
    #[inline]
    fn cuts(&self, _part: &Self::Position, _out: &mut Vec<Cut<Self::Position>>) {}

    /// Roughly how much play is left in a part. A search replaces the smallest parts by their
    /// values.
    #[inline]
    fn size_hint(&self, part: &Self::Position) -> Result<u32, String> {
        self.shape().size(part)
    }

    /// Left's and Right's bounds on the value, if they can be told without a search.
    #[inline]
    fn bounds(&self, _position: &Self::Position) -> Option<[ValueBounds; 2]> {
        None
    }

    /// The position as `player` sees it, if that is a board which can be cut between any two rows
    /// without taking a move from the opponent. Turning it upside down must not change its value.
    #[inline]
    fn as_rows(&self, _position: &Self::Position, _player: Player) -> Option<Rows> {
        None
    }

    /// The position that Left sees as these rows.
    fn of_rows(&self, _rows: Rows) -> Option<Self::Position> {
        None
    }

    /// How much Left, and Right, would like to leave this part after a move. Moves with higher
    /// scores are searched first, and a row shows the first one that wins. So changing the scores
    /// needs a new [`REVISION`](crate::solve::REVISION).
    ///
    /// Most rules give the player's *lead*, which is [`ONE_MOVE`] for each spare move, less a
    /// penalty for the *effort* of searching the part.
    #[inline]
    fn move_order_score(&self, _part: &Self::Position, size_hint: u32) -> Result<[i32; 2], String> {
        Ok(score_by_size(size_hint))
    }
}

/// What a search for records needs of the rules. It decides the rows of a `search` step, so
/// changing it needs a new [`REVISION`](crate::records::REVISION).
pub(crate) trait RecordHints: Moves {
    /// The one position that stands for all those that are symmetric to this. It must keep the size
    /// and the ruleset's own columns, so the default does not suit every `normalize`.
    fn representative(&self, position: Self::Position) -> Result<Self::Position, String> {
        self.normalize(position)
    }

    /// A guess at the time that a position's value takes when those of similar positions are known,
    /// as the binary logarithm of the microseconds. A search uses this in place of a clock, so that
    /// its rows are the same on every machine.
    fn difficulty(&self, position: &Self::Position) -> Result<u32, String>;
}

/// What one spare move adds to a [score](SolverHints::move_order_score).
pub(crate) const ONE_MOVE: i32 = 256;

/// Scores that put the smallest parts first, since they are settled soonest.
#[inline]
pub(super) fn score_by_size(size_hint: u32) -> [i32; 2] {
    [-(size_hint.min(1 << 10).pow(2) as i32); 2]
}

/// Scores for a part in which Left and Right have this many moves. The opponent's moves count double,
/// since each of them has to be answered.
#[inline]
pub(super) fn score_by_mobility([left, right]: [i32; 2], size_hint: u32) -> [i32; 2] {
    let effort = size_hint.min(1 << 16) as i32;
    [left - 2 * right, right - 2 * left].map(|lead| lead * (ONE_MOVE / 4) - effort)
}

/// How many spare moves a player can give away and still win, moving first and moving second. It is
/// negative if the player needs to be given some. So for Left, `G >= second` is true and
/// `G <= first` is false.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueBounds {
    pub first: i32,
    pub second: i32,
}

impl ValueBounds {
    /// Both players' bounds in a position that the second player wins.
    pub(crate) const OF_ZERO: [Self; 2] = [Self { first: -1, second: 0 }; 2];
}

/// The empty cells of a board, whose rows start `stride` bits apart.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub cells: Cells,
    pub stride: u32,
}

/// A way to split a position that holds on one condition: if `side_with_bridge` has the same value
/// as `side`, the whole is `side + rest`. Each of the three is one component, and is smaller than
/// the whole.
pub(crate) struct Cut<P> {
    pub side: P,
    pub side_with_bridge: P,
    pub rest: P,
}
