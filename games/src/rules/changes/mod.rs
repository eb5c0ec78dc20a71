//! How the positions of each ruleset are changed a little and joined, in a search for records.

mod boards;
mod graphs;
mod labelling;
mod rows;
mod user;

use super::ruleset::Ruleset;
use crate::Dice;

/// What a throw of the dice made: nothing, if that would be no position or would fall apart.
pub type Made<P> = Result<Option<P>, String>;

/// All of this decides the rows of a search, so a change to it needs a new `records::REVISION`.
pub trait Changeable: Ruleset {
    /// Where a search begins, unless it is told.
    fn smallest(&self) -> Result<Vec<Self::Position>, String>;

    /// The position after one small change.
    fn changed(&self, position: &Self::Position, dice: &mut Dice) -> Made<Self::Position>;

    /// One position that is made of two.
    fn joined(
        &self,
        first: &Self::Position,
        second: &Self::Position,
        dice: &mut Dice,
    ) -> Made<Self::Position>;

    /// The one position that stands for all that are symmetric to this. Unlike
    /// [`normalize`](Ruleset::normalize), it keeps the size and the ruleset's own columns.
    fn representative(&self, position: Self::Position) -> Result<Self::Position, String>;

    /// A guess at the time that its value takes when those of like positions are known, as the
    /// binary logarithm of the microseconds. A search may not look at a clock or into a table.
    fn difficulty(&self, position: &Self::Position) -> Result<u32, String>;
}
