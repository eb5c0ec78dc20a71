//! Who wins a sum, found by searching its moves and with no canonical form of the whole.
//!
//! There are three searches: for partizan games, for impartial ones, and for misère play. Each is
//! generic over what it plays, and all share one bounded table. What that holds affects only how
//! long they take, so every answer depends on the question alone.

mod context;
mod impartial;
mod misere;
mod partizan;
mod summary;
mod table;
mod value_sum;

pub use self::context::{Context, SearchMemory};
pub(super) use self::{misere::effort as misere_effort, value_sum::ValueSum};
use super::Fallible;
use crate::{Arena, Game, Player, rules::ValueBounds, shapes::Key};

/// Who wins when the mover has no move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// The other player wins.
    Normal,
    /// The mover wins.
    Misere,
}

/// What is known of a part's value before it is searched.
#[derive(Clone, Copy)]
pub(super) enum ValueRange {
    Unknown,
    AllSmall,
    Within([ValueBounds; 2]),
}

/// What a search needs of the games that it plays: the positions of one ruleset, or any mixture of
/// terms. Methods with no comment are those of [`SolverHints`](crate::rules::SolverHints).
pub(super) trait Searchable {
    type Part: Clone;

    const MAY_BE_IMPARTIAL: bool;

    fn options(
        &self,
        arena: &mut Arena,
        part: &Self::Part,
        player: Player,
        out: &mut Vec<Self::Part>,
    ) -> Fallible<()>;

    /// Appends parts whose sum can stand for the position under this convention.
    fn split(
        &self,
        position: &Self::Part,
        convention: Convention,
        out: &mut Vec<Self::Part>,
    ) -> Fallible<()>;

    /// A hash of the part and its ruleset. The key of a sum is the sum of its parts' keys.
    fn key(&self, part: &Self::Part) -> Key;

    /// A part that equals this one's negative in normal play, if that is cheap to find.
    fn negative(&self, part: &Self::Part) -> Fallible<Option<Self::Part>>;

    fn size_hint(&self, part: &Self::Part) -> Fallible<u32>;

    fn range(&self, position: &Self::Part) -> ValueRange;

    fn move_order_score(&self, part: &Self::Part, size_hint: u32) -> Fallible<[i32; 2]>;

    /// A part's value, if that is known or is worth working out now.
    fn small_value(
        &self,
        context: &mut Context,
        part: &Self::Part,
        size_hint: u32,
    ) -> Fallible<Option<Game>>;

    /// Is called before a part's moves are listed, `depth` moves into the search. It fails if play
    /// is found never to end.
    fn enter(&self, arena: &mut Arena, part: &Self::Part, depth: u32) -> Fallible<()>;
}

/// The three searches, for parts that may be known only by their erased types.
pub(super) trait Searches {
    /// Whether `mover` wins the sum of the parts and some values, in normal play.
    fn wins(&self, context: &mut Context, values: &[Game], mover: Player) -> Fallible<bool>;

    /// Whether the first player wins impartial parts beside a nimber, in normal play.
    fn wins_beside_nimber(&self, context: &mut Context, nimber: u32) -> Fallible<bool>;

    /// The Grundy value of impartial parts, in normal play.
    fn grundy(&self, context: &mut Context) -> Fallible<u32>;

    /// Whether `mover` wins the parts beside a Nim heap, in misère play.
    fn wins_misere(
        &self,
        context: &mut Context,
        heap: u32,
        mover: Player,
        is_impartial: bool,
    ) -> Fallible<bool>;
}

/// Some parts, and what plays them.
pub(super) struct Parts<'a, S: Searchable> {
    pub games: &'a S,
    pub parts: Vec<S::Part>,
}

/// Asserting a constant also keeps the impartial search from being compiled for partizan rules.
const NOT_IMPARTIAL: &str = "impartial rules must set `MAY_BE_IMPARTIAL`";

impl<S: Searchable> Searches for Parts<'_, S> {
    fn wins(&self, context: &mut Context, values: &[Game], mover: Player) -> Fallible<bool> {
        partizan::wins(self.games, context, &self.parts, values, mover)
    }

    fn wins_beside_nimber(&self, context: &mut Context, nimber: u32) -> Fallible<bool> {
        assert!(S::MAY_BE_IMPARTIAL, "{NOT_IMPARTIAL}");
        Ok(!impartial::Search::new(self.games).loses(context, &self.parts, nimber)?)
    }

    fn grundy(&self, context: &mut Context) -> Fallible<u32> {
        assert!(S::MAY_BE_IMPARTIAL, "{NOT_IMPARTIAL}");
        impartial::Search::new(self.games).grundy(context, &self.parts)
    }

    fn wins_misere(
        &self,
        context: &mut Context,
        heap: u32,
        mover: Player,
        is_impartial: bool,
    ) -> Fallible<bool> {
        misere::wins(self.games, context, &self.parts, heap, mover, is_impartial)
    }
}
