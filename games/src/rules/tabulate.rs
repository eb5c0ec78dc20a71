//! What rules provide so that a table of them is filled in one pass, over a memo that threads share.

use super::{CodeArray, Marks, SolverHints};
use crate::{Player, shapes::Key};

/// Where the memo keeps each part of some options.
///
/// The address of a tuple is its numbers, in normal form. The address of any other part is a
/// [`Key`], as two words, which it shares with the parts that are symmetric to it.
#[derive(Default)]
pub(crate) struct Addresses {
    pub words: Vec<u64>,
    /// Where the addresses of each option end in `words`.
    pub ends: Vec<usize>,
}

impl Addresses {
    #[inline]
    pub fn clear(&mut self) {
        self.words.clear();
        self.ends.clear();
    }

    #[inline]
    pub fn add_key(&mut self, key: Key) {
        self.words.extend([key as u64, (key >> 64) as u64]);
    }

    #[inline]
    pub fn end_option(&mut self) {
        self.ends.push(self.words.len());
    }

    /// The addresses of one option's parts, one after another.
    #[inline]
    pub fn of_option(&self, index: usize) -> &[u64] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.words[start..self.ends[index]]
    }
}

/// Rules whose options can be looked up in the memo without being built as positions.
///
/// Most options of a position are in the memo already. So they are listed in the rules' own form,
/// and only the few that are missing become positions.
///
/// If `keeps_lines` is set, a split or a symmetry may be used only if it
/// [keeps every line of play](super).
pub(crate) trait Tabulate: SolverHints {
    /// The options of one part.
    type Listed: Default;

    /// How many numbers a position has, if it is a tuple.
    fn tuple_fields(&self) -> Option<usize> {
        None
    }

    /// Converts a tuple to a position, or returns `None` if positions are not tuples.
    fn of_tuple(&self, _tuple: &[u64]) -> Option<Self::Position> {
        None
    }

    /// Whether a tuple's address has its numbers sorted.
    fn is_in_any_order(&self) -> bool {
        false
    }

    /// Adds the code of each of a tuple's options to `marks`, and says how many options it has.
    /// Returns `None` if they must be listed instead, as when one is not in the array.
    fn look_up(
        &self,
        _tuple: &[u64],
        _: Player,
        _: CodeArray,
        _marks: &mut Marks,
    ) -> Result<Option<usize>, String> {
        Ok(None)
    }

    /// Splits a position into the parts that have entries of their own in the memo, and appends
    /// them.
    fn split(
        &self,
        position: &Self::Position,
        keeps_lines: bool,
        out: &mut Vec<Self::Position>,
    ) -> Result<(), String>;

    /// Appends the address of one such part.
    fn address(&self, part: &Self::Position, out: &mut Addresses);

    /// Replaces `out` by a part's options, and says how many there are.
    fn list(
        &self,
        part: &Self::Position,
        player: Player,
        out: &mut Self::Listed,
    ) -> Result<usize, String>;

    /// The options' addresses, if each option is just one tuple.
    fn as_tuples<'a>(&self, _listed: &'a mut Self::Listed) -> Option<&'a [u64]> {
        None
    }

    /// Appends the addresses of every option's parts.
    fn addresses(
        &self,
        listed: &mut Self::Listed,
        keeps_lines: bool,
        out: &mut Addresses,
    ) -> Result<(), String>;

    /// Appends one option's parts. [`addresses`](Self::addresses) must have been called.
    fn parts_of(&self, listed: &Self::Listed, option: usize, out: &mut Vec<Self::Position>);

    /// One option, as the rules gave it.
    fn option(&self, listed: &Self::Listed, option: usize) -> Self::Position;

    /// The points that the mover gains by an option.
    fn gain(&self, _: &Self::Listed, _option: usize) -> i64 {
        0
    }

    /// A guess at how much play is left in an option. The lightest option is searched first.
    fn weight(&self, listed: &Self::Listed, option: usize) -> u64;

    /// Roughly how much memory the options take.
    fn bytes(&self, listed: &Self::Listed) -> usize;
}
