//! What a search needs of the games that it plays.

use crate::{Arena, Fault, Game, Player, rules::Margin, values::known::Key};

pub(crate) type Found<T> = Result<T, Fault>;

/// Who wins when the mover has no move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// The other player.
    Normal,
    /// The mover.
    Misere,
}

/// What is known of a part's value before it is searched.
#[derive(Clone, Copy)]
pub(crate) enum Range {
    Unknown,
    AllSmall,
    Within([Margin; 2]),
}

/// The positions of one ruleset, or of any mixture. See [`Sweepable`](crate::rules::Sweepable)
/// for most of the methods.
pub(crate) trait Play {
    type Part: Clone;

    fn options(
        &self,
        arena: &mut Arena,
        part: &Self::Part,
        player: Player,
        out: &mut Vec<Self::Part>,
    ) -> Found<()>;

    /// Appends parts whose sum can stand for the position under this convention.
    fn split(
        &self,
        position: &Self::Part,
        convention: Convention,
        out: &mut Vec<Self::Part>,
    ) -> Found<()>;

    /// It differs between rulesets, and means nothing to another process.
    fn key(&self, part: &Self::Part) -> Key;

    /// A part that is equal in normal play to this one's negative, if that is cheap to find.
    fn opposite(&self, part: &Self::Part) -> Found<Option<Self::Part>>;

    fn bulk(&self, part: &Self::Part) -> Found<u32>;

    fn range(&self, position: &Self::Part) -> Range;

    fn promise(&self, part: &Self::Part, bulk: u32) -> Found<[i32; 2]>;

    /// A part's value, if that is known or worth working out now.
    fn small_value(&self, arena: &mut Arena, part: &Self::Part, bulk: u32) -> Found<Option<Game>>;

    /// Called on entering a part, so many moves deep. It fails if play is found never to end.
    fn enter(&self, arena: &mut Arena, part: &Self::Part, depth: u32) -> Found<()>;
}
