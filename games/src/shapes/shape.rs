//! What every shape provides.

use std::hash::Hash;

use smallvec::SmallVec;

use super::key::{Key, key_of};
use crate::Dice;

/// How positions are read, written, measured and drawn. An error is a message for the user.
pub(crate) trait Shape: 'static {
    type Position: Clone + Eq + Hash;

    /// What goes between the repeats in a family such as `(3 1)^n`.
    fn separator(&self) -> &'static str {
        ""
    }

    fn parse(&self, text: &str) -> Result<Self::Position, String>;

    /// Writes a position so that [`parse`](Self::parse) reads it back.
    fn write(&self, position: &Self::Position) -> String;

    /// The `size` column.
    fn size(&self, position: &Self::Position) -> Result<u32, String>;

    /// The `size` column, for a shape whose sizes can pass 32 bits.
    fn large_size(&self, position: &Self::Position) -> Result<i64, String> {
        self.size(position).map(i64::from)
    }

    /// Returns the text that tables show for a position that was given as `text`, or `None` if they
    /// show what [`write`](Self::write) gives.
    fn spelling<'a>(&self, _text: &'a str) -> Option<&'a str> {
        None
    }

    fn sketch(&self, position: &Self::Position) -> Sketch {
        Sketch::Grid(self.write(position).split('|').map(str::to_owned).collect())
    }

    /// The memory that a position has allocated, in bytes.
    fn allocated_bytes(&self, _position: &Self::Position) -> usize {
        0
    }

    /// A hash of the whole position, which must be the same on every thread and in every process.
    #[inline]
    fn key(&self, position: &Self::Position) -> Key {
        key_of(position)
    }
}

/// The result of a random change. It is `None` if the change gave no legal position.
pub(crate) type Mutated<P> = Result<Option<P>, String>;

/// The random changes by which a search for records goes from position to position.
///
/// They decide the rows of a `search` step, so altering them needs a new
/// [`REVISION`](crate::records::REVISION).
pub(crate) trait Mutate: Shape {
    /// The positions that a search starts from, unless the user gives some.
    fn smallest(&self) -> Result<Vec<Self::Position>, String>;

    /// Makes one small change to a position.
    fn change(&self, position: &Self::Position, dice: &mut Dice) -> Mutated<Self::Position>;

    /// Makes one position out of two.
    fn join(
        &self,
        first: &Self::Position,
        second: &Self::Position,
        dice: &mut Dice,
    ) -> Mutated<Self::Position>;
}

/// What is needed to draw a position.
pub enum Sketch {
    /// Rows of letters.
    Grid(Vec<String>),
    Heaps(Vec<u16>),
    /// Each vertex has a letter, and a bit set of the vertices that it has an edge or an arc to.
    Graph {
        neighbours: Vec<u64>,
        letters: String,
        is_directed: bool,
    },
}

/// The memory that a small vector has allocated, in bytes.
pub(crate) fn spilled_bytes<A: smallvec::Array>(items: &SmallVec<A>) -> usize {
    if items.spilled() { 16 + items.capacity() * size_of::<A::Item>() } else { 0 }
}
