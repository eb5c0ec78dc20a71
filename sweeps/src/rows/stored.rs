//! Rows that are read from a table of this run, and not made again.

use std::{ops::Range, sync::Arc};

use anyhow::Result;
use gamesweep_games::{Arena, Fault, solve::Library, watch};
use gamesweep_schemas::{Column, Selection, Size};
use hashbrown::HashMap;

use super::{
    consumer::Consumer,
    notes::UnitNotes,
    producer::{Part, Producer},
    solver::{Answer, Needs, Solver},
    source::{Source, with_formulas},
};
use crate::{
    execution::{Estimate, Span, Trimmer, Unit, units_for},
    graph::{Definition, StageId},
    table::{CellRequest, Heading, Role, Row, StoredRow, StoredRows},
};

const ROWS_A_UNIT: u64 = 1 << 20;

fn units_to_read(inputs: &[Size]) -> u64 {
    let size = Size::total(inputs);
    units_for(size.rows, ROWS_A_UNIT).min(size.units)
}

/// Stored rows, with just the columns that they have.
pub(crate) struct TableRows {
    columns: Vec<Column>,
    heading: Heading,
}

impl TableRows {
    /// The rows of some stages that were made from rows with the `original` heading, and whose
    /// columns start with these. They gain any computed columns that they are enough for.
    pub fn source(original: &Heading, stages: &[StageId], columns: &[Column]) -> Source {
        let heading = Heading::of_stored(columns);
        let part = Part::new(Self { columns: columns.to_vec(), heading: heading.clone() });
        let mut source =
            Source::new(Definition::new("table"), heading, part.reading(stages.to_vec()));
        source.heading.add_computable(original);
        if source.heading.computed().next().is_some() {
            source.define_computed();
        }
        source
    }
}

impl Producer for TableRows {
    fn units(&self, inputs: &[Size], _: &Needs) -> u64 {
        units_to_read(inputs)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::exact(Size::total(inputs).rows)
    }

    fn produce(&self, unit: &mut Unit, needs: &Needs, rows: &mut Consumer) -> Result<()> {
        let reader = StoredRows::new(&self.columns, &self.heading, |name| needs.has(name));
        for Span { input, units } in unit.spans() {
            let selection = Selection::Table { units, columns: reader.places.clone() };
            unit.inputs.read(input, &selection, &mut |batch| {
                reader.each(&batch, |stored| {
                    let row = Row { own: &|request| request.give_from(&stored.own), game: None };
                    Ok(rows.push(unit.arena, row)?)
                })
            })?;
        }
        Ok(())
    }
}

/// Stored rows with their values restored, for a stage that needs more than the table's columns. A
/// value comes from its `form` or from the unit's notes, and only failing both from the solver.
pub(crate) struct RestoredRows {
    columns: Vec<Column>,
    heading: Heading,
    solver: Option<Arc<dyn Solver>>,
}

impl RestoredRows {
    /// The rows of some stages that were made from `original`, and whose columns start with these.
    pub fn source(original: &Source, stages: &[StageId], columns: &[Column]) -> Source {
        let heading = original.heading.clone();
        let solver = original.solver.clone();
        let restored = Self { columns: columns.to_vec(), heading: heading.clone(), solver };
        // "revival" is an old word for restoring, which stays because it is hashed.
        let mut definition = Definition::new("revival");
        // The inputs' fingerprints cover the formulas of the columns that they have.
        let added =
            Vec::from_iter(heading.computed().filter(|column| !restored.is_stored(column.name)));
        if !added.is_empty() {
            definition = with_formulas(definition, added);
        }
        Source::new(definition, heading, Part::new(restored).reading(stages.to_vec()))
    }

    fn is_stored(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.name == name)
    }

    /// Whether a column with such a role is needed and not stored.
    fn lacks(&self, needs: &Needs, role: impl Fn(Role) -> bool) -> bool {
        self.heading
            .own_with(role)
            .any(|(_, own)| needs.has(&own.name) && !self.is_stored(&own.name))
    }

    /// The forms in the notes of some units, by id. None are read if the table has the column
    /// `form`.
    fn forms(
        &self,
        unit: &Unit,
        input: usize,
        units: Range<u64>,
    ) -> Result<HashMap<u128, Vec<u8>>> {
        let mut forms = HashMap::new();
        if !self.is_stored("form") {
            UnitNotes::read(unit.inputs, &Span { input, units }, false, |notes| {
                forms.extend(notes.forms()?);
                Ok(())
            })?;
        }
        Ok(forms)
    }

    fn solver(&self) -> Result<&dyn Solver, Fault> {
        self.solver.as_deref().ok_or_else(|| Fault::Panic("a stored row cannot be solved".into()))
    }
}

/// What a stage needs of each stored row that is not among its cells.
struct Missing<'a> {
    needs: &'a Needs,
    /// Whether it needs any cell that is known before a row is solved, and any that solving finds.
    given: bool,
    found: bool,
    forms: HashMap<u128, Vec<u8>>,
}

impl RestoredRows {
    fn answer(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        row: &mut StoredRow,
        missing: &Missing,
    ) -> Result<Answer, Fault> {
        if missing.given {
            self.solver()?.complete(library, &mut row.own)?;
        }
        let form = row.form.as_ref().or_else(|| missing.forms.get(&row.id?));
        match (form, row.id) {
            (Some(form), _) if !missing.found => Ok(Answer::value(Some(arena.read_form(form)?))),
            // A row with no id has no value to restore.
            (None, None) if !missing.found => Ok(Answer::value(None)),
            _ => self.solver()?.solve(arena, library, &row.own, missing.needs),
        }
    }
}

impl Producer for RestoredRows {
    fn units(&self, inputs: &[Size], _: &Needs) -> u64 {
        units_to_read(inputs)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::exact(Size::total(inputs).rows)
    }

    fn produce(&self, unit: &mut Unit, needs: &Needs, rows: &mut Consumer) -> Result<()> {
        let reader = StoredRows::new(&self.columns, &self.heading, |_| true);
        let given = self.lacks(needs, Role::is_known_at_once);
        let found = self.lacks(needs, Role::is_found);
        let mut trimmer = Trimmer::new(unit.memory);
        for Span { input, units } in unit.spans() {
            for index in units {
                let missing = Missing {
                    needs,
                    given,
                    found,
                    forms: self.forms(unit, input, index..index + 1)?,
                };
                let selection =
                    Selection::Table { units: index..index + 1, columns: reader.places.clone() };
                unit.inputs.read(input, &selection, &mut |batch| {
                    reader.each(&batch, |stored| {
                        trimmer.before_row(unit.arena);
                        let task = |arena: &mut Arena| {
                            let Answer { game, found } =
                                self.answer(arena, unit.library, stored, &missing)?;
                            let own = |request: &mut CellRequest| {
                                request.give_from(&stored.own);
                                request.give_from(&found);
                            };
                            rows.push(arena, Row { own: &own, game })
                        };
                        let pushed = watch::within(None, || unit.arena.with_room(task));
                        let name = || {
                            self.solver
                                .as_ref()
                                .map_or("a row".into(), |it| it.describe(&stored.own))
                        };
                        Ok(pushed.map_err(|fault| fault.at(name))?)
                    })
                })?;
            }
        }
        Ok(())
    }
}
