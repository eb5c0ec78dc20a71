//! The trait that users implement.

use std::hash::Hash;

use crate::Player;

/// The rules of a short game.
///
/// The methods must be pure: the same answer every time, in every process. That is checked on a
/// sample of positions, and so is what `is_impartial`, `components` and `normalize` claim. An error
/// is a message for the user.
pub trait Ruleset: 'static {
    /// A position. Equal positions must have the same moves.
    type Position: Clone + Eq + Hash;

    /// Reads a position.
    fn parse(&self, text: &str) -> Result<Self::Position, String>;

    /// Writes a position so that [`parse`](Self::parse) reads it back.
    fn write(&self, position: &Self::Position) -> String;

    /// The `size` column.
    fn size(&self, position: &Self::Position) -> Result<u32, String>;

    /// Appends the positions that `player` can move to.
    fn options(
        &self,
        position: &Self::Position,
        player: Player,
        out: &mut Vec<Self::Position>,
    ) -> Result<(), String>;

    /// Appends `player`'s further options that leave several independent positions, or none, each
    /// as the list of them. Unlike [`components`](Self::components), this holds in misère play too.
    fn split_options(
        &self,
        _position: &Self::Position,
        _player: Player,
        _out: &mut Vec<Vec<Self::Position>>,
    ) -> Result<(), String> {
        Ok(())
    }

    /// Whether both players always have the same options. Only Left's are then asked for, and
    /// positions have Grundy values.
    fn is_impartial(&self) -> bool {
        false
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

    /// A position of the same value in normal play, chosen so that symmetric positions tend to share it.
    fn normalize(&self, position: Self::Position) -> Result<Self::Position, String> {
        Ok(position)
    }

    /// Every position of a size, for `all = { size = N }`.
    fn positions(&self, size: u32) -> Result<Vec<Self::Position>, String> {
        Err(format!("this ruleset cannot list its positions of size {size}"))
    }

    /// Appends the positions that differ a little from this one, larger and smaller ones among them.
    /// A `search` step goes from position to position by these.
    fn neighbours(
        &self,
        _position: &Self::Position,
        _out: &mut Vec<Self::Position>,
    ) -> Result<(), String> {
        Err("a search needs these rules to implement `Ruleset::neighbours`, which lists the \
             positions that differ a little from one"
            .to_owned())
    }
}
