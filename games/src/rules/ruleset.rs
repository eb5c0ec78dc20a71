//! What a ruleset is.

use std::{hash::Hash, ops::ControlFlow};

use super::{
    changes::Changeable,
    hints::{Cut, Margin, effort, fingerprint},
};
use crate::{
    Player,
    heaps::HeapRules,
    shapes::{
        Sketch,
        all::{All, Bounds},
        census::AnyCensus,
    },
};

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

/// What a ruleset may know beyond its rules, to be swept faster or more conveniently.
pub trait Sweepable: Changeable + Sized {
    /// Raised when a correction changes any of its rows, so that they are computed again.
    const REVISION: u32 = 1;
    /// `components` and `normalize` keep every line of play, and so hold in misère play too.
    const KEEPS_PLAY: bool = false;
    /// In every position either both players can move or neither can.
    const ALL_SMALL: bool = false;
    /// A search always takes the value of a part of up to this [bulk](Self::bulk).
    const SMALL: u32 = 0;
    /// Users wrote the rules, so play may never end.
    const MAY_CYCLE: bool = false;
    /// What goes between the repeats in a family such as `(3 1)^n`.
    const SEPARATOR: &'static str = "";
    /// Its own columns, which tables have on request.
    const COLUMNS: &'static [Column<Self::Position>] = &[];
    /// What to tell a user whose `all` does not suit these rules.
    const OTHER_ALL: &'static str;

    /// The positions that `all` asks for.
    fn census(&self, _all: All) -> Result<AnyCensus<Self::Position>, String> {
        Err(Self::OTHER_ALL.to_owned())
    }

    /// For rules that have no census but can list their positions: those of each size in turn,
    /// less any that a smaller size has.
    fn list(&self, _sizes: Bounds, _each: &mut EachSize<Self::Position>) -> Result<(), String> {
        Err(Self::OTHER_ALL.to_owned())
    }

    /// How tables show the position that `text` is, if not as [`Ruleset::write`] writes it.
    fn spelling<'a>(&self, _text: &'a str) -> Option<&'a str> {
        None
    }

    /// A mistake that a user's rules can be seen to make at this position, beyond those that are
    /// looked for in all of them. Looking may spoil the rules for any other use.
    fn own_mistake(&self, _position: &Self::Position) -> Option<String> {
        None
    }

    /// The position with the players' roles swapped, if that is cheap to find.
    fn opposite(&self, _position: &Self::Position) -> Option<Self::Position> {
        None
    }

    /// What the position looks like.
    fn sketch(&self, position: &Self::Position) -> Sketch {
        Sketch::Grid(self.write(position).split('|').map(str::to_owned).collect())
    }

    /// The bytes that a position holds on the heap.
    fn heap_bytes(&self, _position: &Self::Position) -> usize {
        0
    }

    /// Appends the positions that this one is written as the sum of.
    fn summands(&self, position: &Self::Position, out: &mut Vec<Self::Position>) {
        out.push(position.clone());
    }

    /// The rules and size of the heap that a part is, if its value is best found as a heap's.
    #[inline]
    fn as_heap(&self, _part: &Self::Position) -> Option<(&HeapRules, usize)> {
        None
    }

    /// Appends ways in which a component may turn out to be a sum.
    #[inline]
    fn cuts(&self, _part: &Self::Position, _out: &mut Vec<Cut<Self::Position>>) {}

    /// A 128-bit hash of the whole position.
    #[inline]
    fn fingerprint(&self, position: &Self::Position) -> u128 {
        fingerprint(position)
    }

    /// How much there is to play in a part. A search takes the values of those with least.
    #[inline]
    fn bulk(&self, part: &Self::Position) -> Result<u32, String> {
        self.size(part)
    }

    /// Bounds on the value, for Left and for Right, that can be told at a glance.
    #[inline]
    fn margins(&self, _position: &Self::Position) -> Option<[Margin; 2]> {
        None
    }

    /// How much Left, and Right, would like to leave this part after a move. It orders a search,
    /// and so picks among winning moves: a change to it needs a new `solve::REVISION`.
    #[inline]
    fn promise(&self, _part: &Self::Position, bulk: u32) -> Result<[i32; 2], String> {
        Ok([-effort(bulk); 2])
    }
}

/// Takes a size and its positions.
pub type EachSize<'a, P> = dyn FnMut(u32, &[P]) -> ControlFlow<()> + 'a;

/// An integer that a ruleset tells of each position.
pub struct Column<P> {
    pub name: &'static str,
    pub of: fn(&P) -> i64,
}
