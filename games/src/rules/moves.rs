//! The moves of a game.

use std::hash::Hash;

use crate::{Player, shapes::Shape};

/// The moves that can be made in positions of some shape. An error is a message for the user.
pub(crate) trait Moves: Sized + 'static {
    type Position: Clone + Eq + Hash;
    type Shape: Shape<Position = Self::Position>;

    /// Raise this when a correction changes any rows, so that they are computed again.
    const REVISION: u32 = 1;
    /// The ruleset's own columns, which tables have on request.
    const COLUMNS: &'static [Column<Self::Position>] = &[];

    fn shape(&self) -> &Self::Shape;

    /// Appends the positions that `player` can move to.
    fn options(
        &self,
        position: &Self::Position,
        player: Player,
        out: &mut Vec<Self::Position>,
    ) -> Result<(), String>;

    /// Returns the points that each option gains in scoring play, in the order of
    /// [`options`](Self::options). The list is empty if the rules have no points.
    fn gains(&self, _position: &Self::Position, _: Player) -> Result<Vec<i64>, String> {
        Ok(Vec::new())
    }

    /// Whether both players always have the same options. Only Left's are then asked for.
    fn is_impartial(&self) -> bool {
        false
    }

    /// Appends the parts of a position that a move has left as a sum, or else the position itself.
    /// Unlike [`components`](Self::components), this always keeps every line of play.
    fn summands(&self, position: &Self::Position, out: &mut Vec<Self::Position>) {
        out.push(position.clone());
    }

    /// Appends independent parts whose sum has the position's value in normal play.
    fn components(
        &self,
        position: &Self::Position,
        out: &mut Vec<Self::Position>,
    ) -> Result<(), String> {
        out.push(position.clone());
        Ok(())
    }

    /// A position of the same value in normal play, which symmetric positions tend to share.
    fn normalize(&self, position: Self::Position) -> Result<Self::Position, String> {
        Ok(position)
    }

    /// Returns the field at index `place`, or `None` if the position is not one tuple.
    fn field(&self, _position: &Self::Position, _place: usize) -> Option<i64> {
        None
    }

    /// Describes the move that keeps a line of play from ending, if the rules can tell which it is.
    fn cause_of_endless_play(&self, _line: &[Self::Position]) -> Option<String> {
        None
    }

    /// Runs the checks that apply only to this kind of user's rules, such as those of a script's
    /// claims, and describes the first mistake at this position. That may leave this copy of the
    /// rules unfit for any other use.
    fn own_mistake(&self, _position: &Self::Position) -> Option<String> {
        None
    }
}

/// An integer column that only one ruleset has.
pub(crate) struct Column<P> {
    pub name: &'static str,
    pub of: fn(&P) -> i64,
}
