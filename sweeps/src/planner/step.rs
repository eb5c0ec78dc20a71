//! A step that has been planned.
//!
//! A table keeps the lineage that it began with. To recognise it after columns have been added,
//! [`Step::before_adding`] rebuilds the step as it was, and `began_with` compares the lineages.

use std::sync::Arc;

use gamesweep_schemas::{Column, Fingerprint, StageSpec, StoredRun};

use crate::{
    file::document::computed_columns_of,
    graph::{Definition, GainsColumns, NewStage, StageId},
    rows::{Output, Recipe, Solving, Source, TableOptions, Top},
    table::{COUNT, Role},
};

#[derive(Clone)]
pub(super) struct Step {
    pub name: String,
    pub source: Arc<Source>,
    pub options: TableOptions,
    /// The source as the kind gave it, before `with` or `time_limit` added any column.
    pub bare_source: Arc<Source>,
    /// The lineages of the pools that it reads.
    pub pools: Vec<Fingerprint>,
    /// Its solved rows. `None` if they are only counted, or if the step is another run's.
    pub table: Option<StoredTable>,
    /// The table `NAME_top`, if it ranks rows and not counts.
    pub top: Option<StoredTable>,
}

impl Step {
    /// A hash of the definitions of its source and of its pools, but of none of their bounds.
    pub fn lineage(&self) -> Fingerprint {
        self.source.definition.clone().with("pools", &self.pools).lineage()
    }

    /// The lineage of its table `NAME` + `suffix`, whose rows have this definition.
    pub fn table_lineage(&self, suffix: &str, definition: &Definition) -> Fingerprint {
        Fingerprint::of(format!("{} {} {suffix}", self.lineage(), definition.lineage()))
    }

    /// The recipe that computes its rows from the source, and makes this output of them.
    pub fn recipe(&self, output: Output) -> Recipe {
        let limit = self.options.time_limit;
        let mut recipe = Recipe::new(&self.source, &self.options.conditions, output);
        recipe.has_unsolved_column = limit.is_some();
        recipe.solving = self.source.solver.clone().map(|solver| Solving {
            solver,
            limit,
            notes_answers: self.source.listing.is_some(),
            has_warned: Arc::default(),
        });
        recipe
    }

    /// The recipe that gives a table of its rows.
    pub fn table_recipe(&self) -> Recipe {
        self.recipe(Output::Table(self.options.columns.clone()))
    }

    /// The recipe of its own table, which holds its rows or else their counts. One pass gives both
    /// the counts and the greatest rows.
    pub fn own_recipe(&self) -> Recipe {
        let TableOptions { count_by, top, .. } = self.options.clone();
        if count_by.is_none() {
            return self.table_recipe();
        }
        self.recipe(Output::Summary { count_by, top: top.filter(|top| top.by != COUNT) })
    }

    /// The definition that the lineage of `NAME_top` is made from.
    pub fn top_definition(&self, top: &Top) -> Definition {
        let rows = self.table_recipe().definition;
        rows.with("count_by", &self.options.count_by).with("top", top.ranking())
    }

    /// Whether any of its tables has rows with its `columns`. A step with `count_by` has such rows
    /// only in `NAME_top`, and only if that does not rank the counts.
    fn stores_rows(&self) -> bool {
        !self.is_counted() || self.options.top.as_ref().is_some_and(|top| top.by != COUNT)
    }

    fn is_computed(&self, column: &str) -> bool {
        self.source.heading.formula(column).is_some()
    }

    /// The step as it would be if it had only these of its [`addable_columns`](Self::addable_columns).
    /// Returns `None` if one of them is computed from a column of `with` that is left out.
    pub fn before_adding(&self, earlier: &[String]) -> Option<Self> {
        let was_there = |name: &String| !self.is_computed(name) || earlier.contains(name);
        let mut step = if self.stores_rows() {
            self.with_only(earlier)?
        } else {
            let mut columns = self.options.columns.clone();
            columns.retain(was_there);
            self.with_only(&columns)?
        };
        if let Some(groups) = &mut step.options.count_by {
            groups.retain(was_there);
        }
        Some(step)
    }

    /// The step as it would be if its table had only these columns. Returns `None` if it lacks one
    /// of them, or if one is computed from a column of `with` that is left out.
    fn with_only(&self, columns: &[String]) -> Option<Self> {
        if columns == self.options.columns {
            return Some(self.clone());
        }
        let mut heading = self.source.heading.clone();
        heading.own.retain(|own| own.role != Role::Computed || columns.contains(&own.column.name));
        let is_subset = columns.iter().all(|name| self.options.columns.contains(name));
        if !is_subset || heading.slots(&heading.underlying(columns.to_vec())).is_err() {
            return None;
        }
        let mut source = Source { heading, ..Source::clone(&self.bare_source) };
        if source.heading.computed().count() > self.bare_source.heading.computed().count() {
            source.define_computed();
        }
        let options = self.options.with_only(columns);
        Some(Self { source: Arc::new(source), options, ..self.clone() })
    }
}

impl GainsColumns for Step {
    fn is_counted(&self) -> bool {
        self.options.count_by.is_some()
    }

    /// If it stores no rows, only the columns of `with` make a difference.
    fn addable_columns(&self) -> Vec<String> {
        let mut columns = self.options.columns.clone();
        columns.retain(|name| self.stores_rows() || self.is_computed(name));
        columns
    }

    fn stored_columns(&self, run: &dyn StoredRun, table: &StageSpec) -> Vec<String> {
        if !self.stores_rows() {
            return computed_columns_of(run.sweep_text(), &table.step);
        }
        let rows = if self.is_counted() { stored_top(run, table) } else { Some(table) };
        rows.iter().flat_map(|rows| &rows.columns).map(|column| column.name.clone()).collect()
    }

    fn began_with(&self, run: &dyn StoredRun, table: &StageSpec, columns: &[String]) -> bool {
        let Some(step) = self.before_adding(columns) else { return false };
        // Counts are made alike whether or not `columns` names a column that `top` ranks by. Only
        // the lineage of `NAME_top` tells.
        if let Some(top) = &step.options.top
            && step.is_counted()
            && step.stores_rows()
        {
            let lineage = step.table_lineage("_top", &step.top_definition(top));
            if stored_top(run, table).and_then(|stored| stored.lineage) != Some(lineage) {
                return false;
            }
        }
        table.lineage == Some(step.table_lineage("", &step.own_recipe().definition))
    }
}

/// A stage of the run's `NAME_top`, where `table` is one of `NAME`.
fn stored_top<'a>(run: &'a dyn StoredRun, table: &StageSpec) -> Option<&'a StageSpec> {
    let name = Some(format!("{}_top", table.step));
    run.stages().into_iter().find(|spec| spec.table == name)
}

/// The stages that hold the solved rows of a table.
#[derive(Clone)]
pub(super) struct StoredTable {
    pub stages: Vec<StageId>,
    /// The columns of the stages, which may also have `unsolved` at the end.
    pub columns: Vec<Column>,
    /// The stage that settles the unsolved rows. Readers of the rows wait for it.
    pub settled_by: Option<StageId>,
}

impl StoredTable {
    /// The stage of a recipe whose source is these rows.
    pub fn read_by(&self, role: &str, recipe: &Recipe) -> NewStage {
        let mut new = recipe.stage(role, &recipe.source.parts[0]);
        new.spec.after.extend(self.settled_by);
        new
    }
}
