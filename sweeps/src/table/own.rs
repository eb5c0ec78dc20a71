//! A kind's own columns, by handles that know their types.

use std::{borrow::Cow, marker::PhantomData};

use anyhow::Result;
use gamesweep_schemas::Type;

use super::cell::Cell;

pub(crate) type Text = Cow<'static, str>;

/// What a column may hold.
pub(crate) trait CellValue: Sized {
    const TYPE: Type;

    fn into_cell(self) -> Cell;
    fn from_cell(cell: &Cell) -> Option<&Self>;
}

macro_rules! cell_values {
    ($($value:ty => $variant:ident),*) => {$(
        impl CellValue for $value {
            const TYPE: Type = Type::$variant;

            fn into_cell(self) -> Cell {
                Cell::$variant(self)
            }

            fn from_cell(cell: &Cell) -> Option<&Self> {
                match cell {
                    Cell::$variant(value) => Some(value),
                    _ => None,
                }
            }
        }
    )*};
}

cell_values!(bool => Boolean, i64 => Integer, f64 => Double, u128 => Id, Text => Text, Vec<u8> => Blob);

/// One of a kind's own columns, as `Heading::add` gives it.
pub(crate) struct Own<T> {
    pub(super) place: usize,
    pub(super) holds: PhantomData<fn() -> T>,
}

impl<T> Clone for Own<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Own<T> {}

impl<T> Own<T> {
    pub fn place(self) -> usize {
        self.place
    }
}

/// A request for one cell of a row. If nobody gives it, it is NULL.
pub(crate) struct CellRequest<'a> {
    place: usize,
    cell: &'a mut Cell,
}

impl CellRequest<'_> {
    /// Asks a row for the cell at a place among its own columns.
    #[inline]
    pub fn of(own: OwnCells, place: usize) -> Cell {
        let mut cell = Cell::Null;
        Self::fill(own, place, &mut cell);
        cell
    }

    /// Like [`of`](Self::of), but has the row write to `cell`, which must be NULL.
    #[inline]
    pub fn fill(own: OwnCells, place: usize, cell: &mut Cell) {
        own(&mut CellRequest { place, cell });
    }

    /// Makes the cell, if it is of this column.
    #[inline]
    pub fn give<T: CellValue, V: Into<T>>(&mut self, column: Own<T>, make: impl FnOnce() -> V) {
        if column.place == self.place {
            *self.cell = make().into().into_cell();
        }
    }

    /// Like [`give`](Self::give), for a cell that may be NULL.
    #[inline]
    pub fn give_if_any<T: CellValue>(&mut self, column: Own<T>, make: impl FnOnce() -> Option<T>) {
        if column.place == self.place {
            *self.cell = make().map_or(Cell::Null, T::into_cell);
        }
    }

    /// Takes the cell from these, if they have it.
    #[inline]
    pub fn give_from(&mut self, cells: &Cells) {
        match cells.at(self.place) {
            Cell::Null => {}
            cell => *self.cell = cell.clone(),
        }
    }
}

/// A row's own cells, each made only if it is asked for.
pub(crate) type OwnCells<'a> = &'a dyn Fn(&mut CellRequest);

/// The cells of a kind that has no columns of its own.
pub(crate) const NO_CELLS: OwnCells = &|_| {};

/// A row's own cells, held in memory. Any that has not been set is NULL.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Cells(Vec<Cell>);

impl Cells {
    pub fn set<T: CellValue>(&mut self, column: Own<T>, value: impl Into<T>) {
        self.put(column.place, value.into().into_cell());
    }

    pub fn set_if_any<T: CellValue>(&mut self, column: Own<T>, value: Option<T>) {
        self.put(column.place, value.map_or(Cell::Null, T::into_cell));
    }

    pub fn get<T: CellValue>(&self, column: Own<T>) -> Option<&T> {
        T::from_cell(self.at(column.place))
    }

    /// A text, which is empty if it is NULL.
    pub fn text(&self, column: Own<Text>) -> &str {
        self.get(column).map_or("", |text| text)
    }

    /// The cell at an index, for code that serves every kind and so has no typed handle.
    pub fn at(&self, place: usize) -> &Cell {
        self.0.get(place).unwrap_or(&Cell::Null)
    }

    pub fn put(&mut self, place: usize, cell: Cell) {
        if self.0.len() <= place {
            self.0.resize(place + 1, Cell::Null);
        }
        self.0[place] = cell;
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        Cell::encode_all(&self.0)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Cell::decode_all(bytes).map(Self)
    }
}
