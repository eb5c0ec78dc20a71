//! Records of values. Each has an id, a form, and a number called its mark, whose meaning depends
//! on the stage.

use std::{cell::Cell, marker::PhantomData, ops::Range};

use anyhow::Result;
use gamesweep_games::{Arena, Error, Game};
use gamesweep_schemas::{EachBatch, Selection, records::Raw};

use super::{
    inputs::Inputs,
    sorter::{Combine, Sorter},
};

/// The number that goes with a value.
pub(crate) trait Mark: Copy + From<i64> + Into<i64> {
    /// What becomes of two marks of one value.
    const COMBINE: Combine;
}

/// Defines a [`Mark`] that wraps an `i64`, and names the variant of [`Combine`] that it has.
macro_rules! mark {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident, combined by $combine:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        $visibility struct $name(pub i64);

        impl From<i64> for $name {
            fn from(number: i64) -> Self {
                Self(number)
            }
        }

        impl From<$name> for i64 {
            fn from(mark: $name) -> Self {
                mark.0
            }
        }

        impl $crate::execution::Mark for $name {
            const COMBINE: $crate::execution::Combine = $crate::execution::Combine::$combine;
        }
    };
}
pub(crate) use mark;

mark! {
    /// The mark of a pool's member. In a pool of sums it is the fewest terms of a sum that has the
    /// value, and in any other it is 1.
    pub(crate) struct Width, combined by Least
}

#[derive(Clone, Copy)]
pub(crate) struct ValueRecord<'a, M> {
    pub id: u128,
    pub form: &'a [u8],
    pub mark: M,
}

impl<'a, M: Mark> From<Raw<'a>> for ValueRecord<'a, M> {
    fn from(raw: Raw<'a>) -> Self {
        Self { id: raw.key, form: raw.bytes, mark: raw.number.into() }
    }
}

/// Distinct values, given out in id order.
pub(crate) struct ValueSorter<M>(Sorter, PhantomData<M>);

impl<M: Mark> ValueSorter<M> {
    pub fn new() -> Self {
        Self(Sorter::new(M::COMBINE), PhantomData)
    }

    #[inline]
    pub fn add(&mut self, arena: &mut Arena, game: Game, mark: M) -> Result<(), Error> {
        self.add_with(arena.id(game)?, mark, |form| arena.write_form(game, form))
    }

    /// Adds a value by its id. `write` appends the form, and is called only if the value is new.
    #[inline]
    pub fn add_with<E: From<Error>>(
        &mut self,
        id: u128,
        mark: M,
        write: impl FnOnce(&mut Vec<u8>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.0.add(id, mark.into(), write)
    }

    pub fn add_record(&mut self, ValueRecord { id, form, mark }: ValueRecord<M>) -> Result<()> {
        Ok(self.0.combine(Raw { key: id, bytes: form, number: mark.into() })?)
    }

    pub fn remove(&mut self, id: u128) {
        self.0.remove(id);
    }

    pub fn sorted(&mut self) -> impl Iterator<Item = ValueRecord<'_, M>> {
        self.0.sorted().map(ValueRecord::from)
    }

    #[inline]
    pub fn flush_if_full(&mut self, out: &mut EachBatch) -> Result<()> {
        self.0.flush_if_full(out)
    }

    pub fn flush(&mut self, out: &mut EachBatch) -> Result<()> {
        self.0.flush(out)
    }
}

/// Some members of a pool, each brought into the arena when it is first used.
pub(crate) struct Members<M = Width> {
    pub ids: Vec<u128>,
    pub marks: Vec<M>,
    /// The forms end to end, and the offset at which each ends.
    forms: Vec<u8>,
    ends: Vec<usize>,
    /// The members that are in the arena. They are forgotten when its `epoch` changes.
    games: Vec<Cell<Option<Game>>>,
    epoch: Cell<u64>,
}

impl<M: Mark> Members<M> {
    pub fn new() -> Self {
        Self {
            ids: Vec::new(),
            marks: Vec::new(),
            forms: Vec::new(),
            ends: Vec::new(),
            games: Vec::new(),
            epoch: Cell::new(0),
        }
    }

    pub fn load(inputs: Inputs, input: usize, rows: Range<u64>) -> Result<Self> {
        let mut members = Self::new();
        members.extend(inputs, input, rows)?;
        Ok(members)
    }

    pub fn extend(&mut self, inputs: Inputs, input: usize, rows: Range<u64>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        inputs.records(input, &Selection::Rows(rows), |raw| {
            self.push(raw.into());
            Ok(())
        })
    }

    pub fn push(&mut self, member: ValueRecord<M>) {
        self.ids.push(member.id);
        self.marks.push(member.mark);
        self.forms.extend_from_slice(member.form);
        self.ends.push(self.forms.len());
        self.games.push(Cell::new(None));
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn form(&self, place: usize) -> &[u8] {
        let start = place.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.forms[start..self.ends[place]]
    }

    #[inline]
    pub fn get(&self, arena: &mut Arena, place: usize) -> Result<Game, Error> {
        if self.epoch.replace(arena.epoch()) != arena.epoch() {
            self.games.iter().for_each(|game| game.set(None));
        }
        if let Some(game) = self.games[place].get() {
            return Ok(game);
        }
        let game = arena.read_form(self.form(place))?;
        self.games[place].set(Some(game));
        Ok(game)
    }

    pub fn all(&self, arena: &mut Arena) -> Result<Vec<Game>, Error> {
        (0..self.len()).map(|place| self.get(arena, place)).collect()
    }
}

/// How errors name a value.
pub(crate) fn name_of(id: u128) -> String {
    format!("the value with id {}", uuid::Uuid::from_u128(id))
}
