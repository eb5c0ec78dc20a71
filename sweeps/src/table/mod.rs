//! Cells, rows, batches and columns.

mod batch;
mod cell;
mod columns;
mod formula;
mod heading;
mod own;
mod stored;

pub(crate) use batch::Batcher;
pub(crate) use cell::Cell;
pub(crate) use columns::{COLUMNS, LONGEST_TEXT, ValueColumn};
pub(crate) use formula::{COUNT, Formula, Input, SCORE, UNSOLVED, check_column_name, revisions_in};
pub(crate) use heading::{ComputedColumn, Heading, Order, Role, Row, Slot, Values};
pub(crate) use own::{CellRequest, Cells, NO_CELLS, Own, OwnCells, Text};
pub(crate) use stored::{StoredRow, StoredRows};
