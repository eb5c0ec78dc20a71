//! The facts about a value, as the columns of a table.

pub(crate) use gamesweep_games::values::facts::{Compute, FACTS as COLUMNS, Fact as ValueColumn};
use gamesweep_games::{Arena, Fault, Game, values::facts::Datum};
use gamesweep_schemas::{Column, Type};

use super::cell::Cell;

/// In a table, the text of a value is NULL past this many characters.
pub(crate) const LONGEST_TEXT: usize = 4096;

/// The stored type of a column. Numbers are stored as doubles, and games as text.
pub(crate) fn column_of(fact: &ValueColumn) -> Column {
    let kind = match fact.compute {
        Compute::Boolean(_) => Type::Boolean,
        Compute::Integer(_) => Type::Integer,
        Compute::Number(_) => Type::Double,
        Compute::Game(_) | Compute::Text(_) => Type::Text,
        Compute::Id(_) => Type::Id,
        Compute::Ids(_) => Type::Ids,
        Compute::Bytes(_) => Type::Blob,
    };
    Column::new(fact.name, kind)
}

#[inline]
pub(super) fn fill_cell(
    fact: &ValueColumn,
    arena: &mut Arena,
    game: Game,
    cell: &mut Cell,
) -> Result<(), Fault> {
    *cell = match fact.of(arena, game)? {
        Datum::Null => Cell::Null,
        Datum::Boolean(truth) => Cell::Boolean(truth),
        Datum::Integer(number) => Cell::Integer(number),
        Datum::Number(number) => Cell::Double(number.to_f64().ok_or_else(|| {
            let name = fact.name;
            format!("its {name} is {number}, which no double equals; leave that out of `columns`")
        })?),
        Datum::Game(game) => arena.text(game, LONGEST_TEXT)?.map_or(Cell::Null, Cell::text),
        Datum::Id(id) => Cell::Id(id),
        Datum::Ids(ids) => Cell::Ids(ids),
        Datum::Text(text) => Cell::Text(text),
        Datum::Bytes(bytes) => Cell::Blob(bytes),
    };
    Ok(())
}
