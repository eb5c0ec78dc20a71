//! The columns that some rows can have, and where each one's cells come from.

use std::{marker::PhantomData, sync::Arc};

use anyhow::{Context, Result};
use gamesweep_games::{
    Arena, Fault, Game,
    notation::{self, Variable},
};
use gamesweep_schemas::{Column, Type};
use xxhash_rust::xxh3::xxh3_128;

use super::{
    cell::Cell,
    columns::{COLUMNS, Compute, ValueColumn, column_of, fill_cell},
    formula::{Formula, SCORE},
    own::{CellRequest, CellValue, Cells, Own, OwnCells},
};

/// What one of a kind's own columns means for its row, and when tables have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Together with the other such columns, it identifies the row. Tables always have it.
    Name,
    /// It is known before the row is solved. Tables always have it.
    Given,
    /// As `Given`, but only if `columns` names it.
    OnRequest,
    /// The kind needs it to solve the row again. Users never see it.
    Hidden,
    /// It comes from solving the row. Tables have it unless `columns` leaves it out.
    Found,
    /// As `Found`, but only if `columns` names it.
    FoundOnRequest,
    /// Why the row is not solved.
    Unsolved,
    /// A formula of `with` gives it, from the other columns. Tables always have it.
    Computed,
}

impl Role {
    /// Whether its cell is known before the row is solved.
    pub fn is_known_at_once(self) -> bool {
        !self.is_found() && !matches!(self, Self::Unsolved | Self::Computed)
    }

    pub fn is_found(self) -> bool {
        matches!(self, Self::Found | Self::FoundOnRequest)
    }
}

#[derive(Clone)]
pub(crate) struct OwnColumn {
    pub column: Column,
    pub role: Role,
    /// The formula, if the column is computed.
    formula: Option<Arc<Formula>>,
}

/// A column of `with`.
pub(crate) struct ComputedColumn<'a> {
    pub name: &'a str,
    pub place: usize,
    pub formula: &'a Arc<Formula>,
}

/// How the values of some rows repeat.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Repeating,
    Distinct,
    /// Distinct, and within each part in id order from the first unit to the last.
    Sorted,
}

/// What a pool must know of rows that have values.
#[derive(Clone, Copy)]
pub(crate) struct Values {
    pub order: Order,
    /// The greatest `width`, if the rows have that column.
    pub widest: Option<u64>,
}

#[derive(Clone, Default)]
pub(crate) struct Heading {
    pub own: Vec<OwnColumn>,
    /// If this is set, the rows have the value columns too, and make a pool.
    pub values: Option<Values>,
}

/// Where a column's cells come from.
#[derive(Clone, Copy)]
pub(crate) enum Slot {
    Own(usize, Type),
    Value(&'static ValueColumn),
}

#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub own: OwnCells<'a>,
    /// `None` where an expression is undefined, or the row is unsolved.
    pub game: Option<Game>,
}

impl Slot {
    #[inline]
    pub fn cell(self, arena: &mut Arena, row: Row) -> Result<Cell, Fault> {
        let mut cell = Cell::Null;
        self.fill(arena, row, &mut cell)?;
        Ok(cell)
    }

    /// Writes the row's cell over a NULL. In a loop over all rows, returning each cell and moving
    /// it into place would take as long as making it.
    #[inline]
    pub fn fill(self, arena: &mut Arena, row: Row, cell: &mut Cell) -> Result<(), Fault> {
        match (self, row.game) {
            (Self::Own(place, _), _) => CellRequest::fill(row.own, place, cell),
            (Self::Value(column), Some(game)) => fill_cell(column, arena, game, cell)?,
            (Self::Value(_), None) => {}
        }
        Ok(())
    }

    pub fn kind(self) -> Type {
        match self {
            Self::Own(_, kind) => kind,
            Self::Value(column) => column_of(column).kind,
        }
    }

    pub fn holds_games(self) -> bool {
        matches!(self, Self::Value(column) if column.holds_games())
    }

    /// The game in a column that holds games.
    pub fn game(self, arena: &mut Arena, row: Row) -> Result<Option<Game>, Fault> {
        match (self, row.game) {
            (Self::Value(ValueColumn { compute: Compute::Game(compute), .. }), Some(game)) => {
                Ok(compute(arena, game)?)
            }
            _ => Ok(None),
        }
    }
}

impl Heading {
    /// A heading for rows that have values.
    pub fn of_values(order: Order) -> Self {
        Self { own: Vec::new(), values: Some(Values { order, widest: None }) }
    }

    /// A heading for stored rows, which takes every column as it is.
    pub fn of_stored(columns: &[Column]) -> Self {
        let own = |column: &Column| OwnColumn {
            column: column.clone(),
            role: Role::Given,
            formula: None,
        };
        Self { own: columns.iter().map(own).collect(), values: None }
    }

    pub fn add<T: CellValue>(&mut self, name: impl Into<String>, role: Role) -> Own<T> {
        self.own.push(OwnColumn { column: Column::new(name, T::TYPE), role, formula: None });
        Own { place: self.own.len() - 1, holds: PhantomData }
    }

    pub fn add_computed(&mut self, name: &str, formula: Arc<Formula>) {
        let column = Column::new(name, stored_type(formula.expression.kind()));
        self.own.push(OwnColumn { column, role: Role::Computed, formula: Some(formula) });
    }

    /// Adds the computed columns of `other` that these stored rows lack and are enough for.
    pub fn add_computable(&mut self, other: &Self) {
        for column in other.computed() {
            if self.slot(column.name).is_none() && self.serves(column.formula) {
                self.add_computed(column.name, column.formula.clone());
            }
        }
    }

    /// Adds a computed column that is a number whatever its formula gives: 1 or 0 for a condition,
    /// and NULL for a game that is no number.
    pub fn add_score(&mut self, formula: Arc<Formula>) {
        let column = Column::new(SCORE, Type::Double);
        self.own.push(OwnColumn { column, role: Role::Computed, formula: Some(formula) });
    }

    /// The computed columns. Each comes after those that it reads.
    pub fn computed(&self) -> impl Iterator<Item = ComputedColumn<'_>> {
        self.own.iter().enumerate().filter_map(|(place, own)| {
            Some(ComputedColumn { name: &own.column.name, place, formula: own.formula.as_ref()? })
        })
    }

    pub fn formula(&self, name: &str) -> Option<&Formula> {
        self.computed().find(|column| column.name == name).map(|column| &**column.formula)
    }

    /// The named columns, with each computed one replaced by the columns that it reads.
    pub fn underlying(&self, names: impl IntoIterator<Item = String>) -> Vec<String> {
        let mut waiting = Vec::from_iter(names);
        let mut seen = Vec::new();
        while let Some(name) = waiting.pop() {
            if !seen.contains(&name) {
                let inputs = self.formula(&name).into_iter().flat_map(|formula| &formula.inputs);
                waiting.extend(inputs.map(|input| input.name.clone()));
                seen.push(name);
            }
        }
        seen.retain(|name| self.formula(name).is_none());
        seen
    }

    /// Whether stored rows of this heading hold all that a formula reads.
    pub fn serves(&self, formula: &Formula) -> bool {
        formula.inputs.iter().all(|input| match self.slot(&input.name) {
            Some(_) => input.is_stored_whole || self.formula(&input.name).is_some(),
            None => false,
        })
    }

    /// Its columns, as a formula sees them.
    pub fn variables(&self) -> Vec<Variable<'_>> {
        let variable = |name| {
            let kind = match (self.formula(name), self.slot(name)?) {
                (_, Slot::Own(_, Type::Double)) => notation::Type::Number,
                (Some(formula), _) => formula.expression.kind(),
                (None, Slot::Value(column)) => notation::Type::of(column),
                (None, Slot::Own(_, kind)) => type_in_formulas(name, kind),
            };
            Some(Variable { name, kind })
        };
        self.names().into_iter().filter_map(variable).collect()
    }

    /// Whether a row that stays unsolved still has this column.
    /// For a computed column, ask instead about the columns that it reads.
    pub fn is_known_unsolved(&self, slot: Slot) -> bool {
        self.role(slot).is_some_and(|role| !role.is_found())
    }

    /// The own columns whose role is wanted, each with its index.
    pub fn own_with(
        &self,
        wanted: impl Fn(Role) -> bool,
    ) -> impl Iterator<Item = (usize, &Column)> {
        let chosen = self.own.iter().enumerate().filter(move |(_, own)| wanted(own.role));
        chosen.map(|(place, own)| (place, &own.column))
    }

    pub fn slot(&self, name: &str) -> Option<Slot> {
        let mut visible = self.own_with(|role| role != Role::Hidden);
        if let Some((place, column)) = visible.find(|(_, column)| column.name == name) {
            return Some(Slot::Own(place, column.kind));
        }
        self.values.and(ValueColumn::find(name)).map(Slot::Value)
    }

    pub fn slots(&self, names: &[String]) -> Result<Vec<Slot>> {
        names
            .iter()
            .map(|name| self.slot(name).with_context(|| format!("no column `{name}`")))
            .collect()
    }

    /// A hash of the cells that name a row. Stored runs depend on it.
    pub fn key(&self, own: OwnCells) -> u128 {
        let mut bytes = Vec::with_capacity(64);
        for (place, _) in self.own_with(|role| role == Role::Name) {
            CellRequest::of(own, place).encode(&mut bytes);
        }
        xxh3_128(&bytes)
    }

    /// The cells that an unsolved row keeps: those known at once, and any that were found.
    pub fn cells_of_unsolved(&self, own: OwnCells) -> Cells {
        let mut cells = Cells::default();
        for (place, _) in self.own_with(Role::is_known_at_once) {
            cells.put(place, CellRequest::of(own, place));
        }
        self.add_found(own, &mut cells);
        cells
    }

    /// Copies those of a row's cells that come from solving it and are not NULL.
    pub fn add_found(&self, own: OwnCells, cells: &mut Cells) {
        for (place, _) in self.own_with(Role::is_found) {
            match CellRequest::of(own, place) {
                Cell::Null => {}
                cell => cells.put(place, cell),
            }
        }
    }

    /// The role of a column that is one of its own.
    pub fn role(&self, slot: Slot) -> Option<Role> {
        match slot {
            Slot::Own(place, _) => Some(self.own[place].role),
            Slot::Value(_) => None,
        }
    }

    pub fn names(&self) -> Vec<&str> {
        let own = self.own_with(|role| role != Role::Hidden).map(|(_, column)| &*column.name);
        let values = COLUMNS.iter().filter(|_| self.values.is_some()).map(|column| column.name);
        own.chain(values).collect()
    }

    /// The named columns, with their types.
    pub fn columns(&self, names: &[String]) -> Vec<Column> {
        names.iter().filter_map(|name| Some(Column::new(name, self.slot(name)?.kind()))).collect()
    }
}

/// The stored type of a column. Numbers are stored as doubles, and games as text.
fn stored_type(kind: notation::Type) -> Type {
    match kind {
        notation::Type::Boolean => Type::Boolean,
        notation::Type::Number => Type::Double,
        notation::Type::Game | notation::Type::Text | notation::Type::Outcome => Type::Text,
        notation::Type::Id => Type::Id,
        notation::Type::Ids => Type::Ids,
        notation::Type::Bytes => Type::Blob,
    }
}

fn type_in_formulas(name: &str, kind: Type) -> notation::Type {
    match kind {
        Type::Boolean => notation::Type::Boolean,
        Type::Integer | Type::Double => notation::Type::Number,
        Type::Text if name == "outcome" => notation::Type::Outcome,
        Type::Text => notation::Type::Text,
        Type::Id => notation::Type::Id,
        Type::Ids => notation::Type::Ids,
        Type::Blob => notation::Type::Bytes,
    }
}
