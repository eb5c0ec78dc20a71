//! The memo: what is known of the positions of a user's rules, shared by all the threads of a
//! process.
//!
//! It maps a part's [address](crate::rules::Addresses) to a *code*, whose meaning is the caller's.
//! 0 is [`UNKNOWN`], 1 and 2 give only who wins, and the codes from 3 on are whole answers. A
//! [pass](super::one_pass) keeps Grundy values or scores in those, and [`SharedValues`] keeps
//! places in a list of forms. A [`Piece`] is the part of a memo that one unit stores for later
//! units.
//!
//! Tuples within some bounds are kept in an array, at two bytes each, and all else in a hash table.
//! Neither has a lock: every entry is true, so it does not matter which thread writes it, or
//! whether a thread that reads a moment too soon works it out again.

mod dense;
mod piece;
mod pool;
mod sparse;
mod values;

use std::sync::{Arc, atomic::Ordering};

use self::{dense::Dense, pool::Shared, sparse::Sparse};
pub use self::{piece::Piece, pool::Memos};
pub(super) use self::{
    piece::PieceReader,
    pool::{Charge, MemoSource, lock},
    values::SharedValues,
};
use crate::{
    Arena, Error, Result,
    rules::CodeArray,
    shapes::{Key, key_of_words},
};

/// The code of a position of which nothing is known.
pub(super) const UNKNOWN: u32 = 0;
/// The codes up to this give at most who wins. They are stored only where nothing is known.
pub(super) const PARTIAL: u32 = 2;

/// An array is worth having if it has at most this many cells for each tuple that is stored.
const CELLS_FOR_A_TUPLE: u64 = 64;
/// A memo counts as having at least this many tuples, so a small array is always worth having.
const LEAST_TUPLES: u64 = 1 << 10;
/// Whether to grow the array is first asked when this many tuples have fallen outside it.
const FIRST_REVIEW: u64 = 32;

/// One thread's handle on a memo.
pub(super) struct Memo {
    shared: Arc<Shared>,
    /// The tables as this thread last saw them. A table that grows is replaced by a larger one.
    dense: Arc<Dense>,
    sparse: Arc<Sparse>,
    version: u64,
    /// How many numbers a tuple has, or `None` if addresses are keys.
    fields: Option<usize>,
    /// The greatest number in each field, among the tuples that fell outside the array.
    corner: Vec<u64>,
    /// How many codes this handle has stored by address.
    stored: u64,
    /// How many of them the array did not take at once.
    stored_outside: u64,
    /// Whether to grow the array is next asked when `stored_outside` reaches this.
    next_review: u64,
}

impl Memo {
    fn new(shared: Arc<Shared>, fields: Option<usize>) -> Self {
        let version = shared.version.load(Ordering::Acquire);
        let (dense, sparse) = shared.tables();
        Self {
            shared,
            dense,
            sparse,
            version,
            fields,
            corner: vec![0; fields.unwrap_or(0)],
            stored: 0,
            stored_outside: 0,
            next_review: FIRST_REVIEW,
        }
    }

    /// Takes up the latest tables, if another thread has replaced them.
    #[inline(always)]
    pub fn refresh(&mut self) {
        let version = self.shared.version.load(Ordering::Acquire);
        if version != self.version {
            self.reload_tables(version);
        }
    }

    #[cold]
    fn reload_tables(&mut self, version: u64) {
        self.version = version;
        (self.dense, self.sparse) = self.shared.tables();
    }

    /// How many words an address has.
    #[inline]
    pub fn address_words(&self) -> usize {
        self.fields.unwrap_or(2)
    }

    /// The key of the part at an address.
    #[inline(always)]
    pub fn key_at(&self, address: &[u64]) -> Key {
        match self.fields {
            Some(_) => key_of_words(address),
            None => Key::from(address[0]) | Key::from(address[1]) << 64,
        }
    }

    /// Starts to fetch the entries at some addresses, if those are keys.
    #[inline]
    pub fn prefetch(&self, addresses: &[u64]) {
        if self.fields.is_none() {
            addresses
                .as_chunks::<2>()
                .0
                .iter()
                .for_each(|it| self.sparse.prefetch(self.key_at(it)));
        }
    }

    #[inline(always)]
    pub fn get(&self, address: &[u64]) -> u32 {
        if self.fields.is_none() {
            return self.sparse.get(self.key_at(address));
        }
        let code = self.dense.get(address);
        if code > PARTIAL || self.sparse.is_empty() {
            code
        } else {
            self.get_tuple_by_key(address, code)
        }
    }

    /// A tuple may have been stored before the array reached it. `code` is what the array has.
    #[inline(never)]
    fn get_tuple_by_key(&self, address: &[u64], code: u32) -> u32 {
        let earlier = self.sparse.get(self.key_at(address));
        if earlier > code {
            self.dense.set(address, earlier);
        }
        code.max(earlier)
    }

    #[inline]
    pub fn get_by_key(&self, key: Key) -> u32 {
        self.sparse.get(key)
    }

    /// Calls `visit` with the code that the array has for each of some tuples. A tuple that is not in
    /// the array is [`UNKNOWN`] here.
    #[inline(always)]
    pub fn each_in_array(&self, tuples: &[u64], visit: impl FnMut(u16)) {
        self.dense.each(tuples, visit);
    }

    #[inline]
    pub fn array(&self) -> CodeArray<'_> {
        self.dense.as_array()
    }

    #[inline(always)]
    pub fn set(&mut self, arena: &mut Arena, address: &[u64], code: u32) -> Result<()> {
        self.refresh();
        self.stored += 1;
        if self.fields.is_some() && self.dense.set(address, code) {
            return Ok(());
        }
        self.set_outside_the_array(arena, address, code)
    }

    #[inline(never)]
    fn set_outside_the_array(
        &mut self,
        arena: &mut Arena,
        address: &[u64],
        code: u32,
    ) -> Result<()> {
        if self.fields.is_some() && self.grows_to(arena, address) && self.dense.set(address, code) {
            return Ok(());
        }
        self.set_by_key(arena, self.key_at(address), code)
    }

    #[inline]
    pub fn set_by_key(&mut self, arena: &mut Arena, key: Key, code: u32) -> Result<()> {
        if code > sparse::GREATEST_CODE {
            return Err(Error::Overflow);
        }
        while !self.sparse.set(key, code) {
            let grown = self.shared.grow_sparse(arena, &self.sparse);
            self.refresh();
            grown?;
        }
        Ok(())
    }

    /// Notes a tuple that the array did not take, and says whether the array has now grown.
    fn grows_to(&mut self, arena: &mut Arena, tuple: &[u64]) -> bool {
        for (greatest, &number) in self.corner.iter_mut().zip(tuple) {
            *greatest = number.max(*greatest);
        }
        self.stored_outside += 1;
        if self.stored_outside < self.next_review {
            return false;
        }
        // Some spare room keeps a table that is asked for row by row from being copied each time.
        let side = |(field, &greatest): (usize, &u64)| match self.dense.side(field) {
            side if greatest < side => side,
            side => (greatest + 1).max(side + side / 2),
        };
        let sides = Vec::from_iter(self.corner.iter().enumerate().map(side));
        // Nobody counts the array's entries, so it is taken to have just enough to be worth its
        // size.
        let in_array = self.dense.cells() / CELLS_FOR_A_TUPLE;
        let tuples = (self.stored + self.sparse.entries() + in_array).max(LEAST_TUPLES);
        let is_worth_it = dense::cells(&sides) / CELLS_FOR_A_TUPLE <= tuples;
        let has_grown = is_worth_it && self.shared.grow_dense(arena, &sides).is_ok();
        self.refresh();
        let wait = if has_grown { FIRST_REVIEW } else { self.stored_outside / 4 };
        self.next_review = self.stored_outside + wait;
        has_grown
    }

    /// Makes the array reach a tuple, for a census of this many `positions` up to that one.
    pub fn reserve(&mut self, arena: &mut Arena, corner: &[u64], positions: u64) -> Result<()> {
        let sides = Vec::from_iter(corner.iter().map(|greatest| greatest + 1));
        if dense::cells(&sides) / CELLS_FOR_A_TUPLE <= positions {
            self.shared.grow_dense(arena, &sides)?;
            self.refresh();
        }
        Ok(())
    }

    /// Runs `import`, unless the memo has had the piece of this name. A memo imports one piece at a
    /// time, so any other thread that calls this meanwhile waits.
    pub fn import_once<E>(
        &self,
        name: Key,
        import: impl FnOnce() -> Result<(), E>,
    ) -> Result<(), E> {
        self.shared.import_once(name, import)
    }

    /// Another handle on the same memo.
    pub fn handle(&self) -> Self {
        Self::new(Arc::clone(&self.shared), self.fields)
    }
}
