//! Working out `where` and `with` for the rows of one unit.

use std::cell::{OnceCell, RefCell};

use anyhow::{Context, Result};
use gamesweep_games::{
    Arena, Fault,
    notation::{Memo, Number, Quantity, Variables},
    solve::Library,
};
use gamesweep_schemas::Type;

use super::output::Output;
use crate::table::{Cell, Cells, Formula, Heading, LONGEST_TEXT, Row, Slot};

/// Where a variable comes from.
#[derive(Clone, Copy)]
enum Origin<'a> {
    Column(&'a str, Slot),
    /// An index among the computed columns.
    Computed(usize),
}

/// A formula whose variables have been bound to the columns of one heading.
pub(super) struct Bound<'a> {
    formula: &'a Formula,
    /// The source of each variable that the formula uses, by the variable's index.
    origins: Vec<Option<Origin<'a>>>,
    /// The columns that it reads, directly or through computed columns.
    slots: Vec<Slot>,
    memo: RefCell<Memo>,
}

impl<'a> Bound<'a> {
    pub fn new(formula: &'a Formula, heading: &Heading) -> Result<Self> {
        let mut origins = Vec::new();
        for input in &formula.inputs {
            let slot = heading.slot(&input.name).context("a formula's column is missing")?;
            origins.resize(input.variable, None);
            origins.push(Some(match heading.computed().position(|it| it.name == input.name) {
                Some(place) => Origin::Computed(place),
                None => Origin::Column(&input.name, slot),
            }));
        }
        let names = formula.inputs.iter().map(|input| input.name.clone());
        let slots = heading.slots(&heading.underlying(names))?;
        Ok(Self { formula, origins, slots, memo: RefCell::default() })
    }

    /// Whether every column that the formula reads passes a test.
    pub fn reads_only(&self, test: impl Fn(Slot) -> bool) -> bool {
        self.slots.iter().all(|&slot| test(slot))
    }
}

/// A column of `with`.
struct Computed<'a> {
    name: &'a str,
    /// Its index among the heading's own columns.
    place: usize,
    bound: Bound<'a>,
    /// Whether the stage gives it out, and whether it groups rows by it.
    is_output: bool,
    is_grouped_by: bool,
    /// Whether it is stored as a number, even if its formula gives a condition or a game.
    is_number: bool,
    /// Whether an unsolved row has this cell. It does if the formula needs no answer, and builds no
    /// game, which might take long.
    is_known_unsolved: bool,
    /// Its value in the current row, once that has been computed.
    found: OnceCell<Quantity>,
}

pub(super) struct Calculator<'a> {
    computed: Vec<Computed<'a>>,
    /// Formulas may name positions, and the unit's own library may be in use by the producer.
    library: Library,
    /// Whether the stage gives out any computed column.
    pub has_output: bool,
}

impl<'a> Calculator<'a> {
    pub fn new(heading: &'a Heading, output: &Output, library: Library) -> Result<Self> {
        let mut computed = Vec::<Computed>::new();
        let columns = output.columns();
        for column in heading.computed() {
            let bound = Bound::new(column.formula, heading)?;
            let is_known = |origin: &Origin| match *origin {
                Origin::Column(_, slot) => heading.is_known_unsolved(slot),
                Origin::Computed(place) => computed[place].is_known_unsolved,
            };
            let is_known_unsolved = !column.formula.expression.builds_games()
                && bound.origins.iter().flatten().all(is_known);
            computed.push(Computed {
                name: column.name,
                place: column.place,
                is_output: columns.iter().any(|name| name == column.name),
                is_grouped_by: output.groups().any(|name| name == column.name),
                is_number: heading.own[column.place].column.kind == Type::Double,
                is_known_unsolved,
                bound,
                found: OnceCell::new(),
            });
        }
        let has_output = computed.iter().any(|column| column.is_output);
        Ok(Self { computed, library, has_output })
    }

    #[inline]
    fn forget_last_row(&mut self) {
        self.computed.iter_mut().for_each(|column| column.found = OnceCell::new());
    }

    /// Whether each condition is true of a row, and neither false nor NULL.
    #[inline]
    pub fn all_hold<'c, 'f: 'c>(
        &mut self,
        conditions: impl IntoIterator<Item = &'c Bound<'f>>,
        arena: &mut Arena,
        row: Row,
    ) -> Result<bool, Fault> {
        self.forget_last_row();
        for bound in conditions {
            let columns = Columns { bound, computed: &self.computed, row };
            let memo = &mut bound.memo.borrow_mut();
            if !bound.formula.expression.holds(arena, &mut self.library, &columns, memo)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The cells of the computed columns that the stage gives out.
    pub fn cells(&mut self, arena: &mut Arena, row: Row, is_solved: bool) -> Result<Cells, Fault> {
        self.forget_last_row();
        let mut cells = Cells::default();
        for column in &self.computed {
            if column.is_output && (is_solved || column.is_known_unsolved) {
                let quantity = column.quantity(arena, &mut self.library, &self.computed, row)?;
                cells.put(column.place, column.cell(arena, quantity)?);
            }
        }
        Ok(cells)
    }
}

impl Computed<'_> {
    fn quantity(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        computed: &[Computed],
        row: Row,
    ) -> Result<Quantity, Fault> {
        if let Some(found) = self.found.get() {
            return Ok(found.clone());
        }
        let bound = &self.bound;
        let memo = &mut self.bound.memo.borrow_mut();
        let columns = Columns { bound, computed, row };
        let found = bound.formula.expression.evaluate(arena, library, &columns, memo);
        let found = found.map_err(|fault| fault.at(|| format!("column `{}`", self.name)))?;
        let found = match found {
            Quantity::Boolean(truth) if self.is_number => Quantity::Number(i64::from(truth).into()),
            Quantity::Game(game) if self.is_number => {
                arena.as_number(game).map_or(Quantity::Null, |it| Quantity::Number(it.into()))
            }
            found => found,
        };
        Ok(self.found.get_or_init(|| found).clone())
    }

    fn cell(&self, arena: &mut Arena, quantity: Quantity) -> Result<Cell, Fault> {
        let name = self.name;
        Ok(match quantity {
            Quantity::Null => Cell::Null,
            Quantity::Boolean(truth) => Cell::Boolean(truth),
            Quantity::Number(number) => Cell::Double(number.to_f64().ok_or_else(|| {
                format!("its `{name}` is {number}, which no double equals; `value(...)` gives text")
            })?),
            Quantity::Game(game) => match arena.text(game, LONGEST_TEXT)? {
                Some(text) => Cell::text(text),
                // All such games would fall into one group.
                None if self.is_grouped_by => {
                    let cause = "is too long to write, so rows cannot be grouped by it";
                    return Err(format!("its `{name}` {cause}: group by `id({name})`").into());
                }
                None => Cell::Null,
            },
            Quantity::Text(text) => Cell::Text(text),
            Quantity::Id(id) => Cell::Id(id),
            Quantity::Ids(ids) => Cell::Ids(ids),
            Quantity::Bytes(bytes) => Cell::Blob(bytes),
        })
    }
}

/// A row, as one formula sees it.
struct Columns<'a> {
    bound: &'a Bound<'a>,
    computed: &'a [Computed<'a>],
    row: Row<'a>,
}

impl Variables for Columns<'_> {
    #[inline]
    fn get(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        place: usize,
    ) -> Result<Quantity, Fault> {
        match self.bound.origins[place].expect("the formula uses this variable") {
            Origin::Column(_, Slot::Value(column)) => match self.row.game {
                Some(game) => Ok(column.of(arena, game)?.into()),
                None => Ok(Quantity::Null),
            },
            Origin::Column(name, slot) => quantity_of(name, slot.cell(arena, self.row)?),
            Origin::Computed(place) => {
                self.computed[place].quantity(arena, library, self.computed, self.row)
            }
        }
    }
}

#[inline]
fn quantity_of(name: &str, cell: Cell) -> Result<Quantity, Fault> {
    Ok(match cell {
        Cell::Null => Quantity::Null,
        Cell::Boolean(truth) => Quantity::Boolean(truth),
        Cell::Integer(number) => Quantity::Number(number.into()),
        Cell::Double(number) => Quantity::Number(Number::from_f64(number).ok_or_else(|| {
            format!("its `{name}` is {number:e}, which is beyond exact arithmetic: use a query")
        })?),
        Cell::Text(text) => Quantity::Text(text),
        Cell::Id(id) => Quantity::Id(id),
        Cell::Ids(ids) => Quantity::Ids(ids),
        Cell::Blob(bytes) => Quantity::Bytes(bytes),
    })
}
