//! A step's rows, as its kind describes them to the planner.

use std::sync::Arc;

use super::{
    formulas::Condition,
    listing::Listing,
    producer::Part,
    solver::{Searcher, Solver},
};
use crate::{
    graph::Definition,
    table::{ComputedColumn, Heading},
};

#[derive(Clone)]
pub(crate) struct Source {
    /// All that its rows depend on, but for its pools and the bounds of its parts.
    pub definition: Definition,
    pub heading: Heading,
    pub parts: Vec<Part>,
    /// Whether it may gain parts, so that the summaries of those that it has are worth keeping.
    pub grows: bool,
    /// Earlier states of its rows, in order. Until its table is finished, the latest stands for it.
    pub drafts: Vec<Part>,
    /// Whether its kind has seen to `where`.
    pub is_filtered: bool,
    /// Whether all its values are known to be born by day four.
    pub is_born_by_day_four: bool,
    pub solver: Option<Arc<dyn Solver>>,
    /// Its solver again, if that is one.
    pub searcher: Option<Arc<dyn Searcher>>,
    /// Its entries, if its one part is a list. When they change, the old answers are used again.
    pub listing: Option<Listing>,
    pub borrowed: Borrowed,
}

/// What comes with rows from another run.
#[derive(Clone, Default)]
pub(crate) struct Borrowed {
    /// Conditions that they have to meet before those of the step.
    pub conditions: Vec<Condition>,
    /// The columns that they had there.
    pub columns: Option<Vec<String>>,
    /// The same rows, read and not computed, for stages that need only the columns that it has.
    pub stored: Option<Arc<Source>>,
}

impl Source {
    /// Rows in one part.
    pub fn new(definition: Definition, heading: Heading, part: Part) -> Self {
        Self { grows: false, ..Self::in_parts(definition, heading, vec![part]) }
    }

    /// Rows in at least one part, and more when a bound is raised.
    pub fn in_parts(definition: Definition, heading: Heading, parts: Vec<Part>) -> Self {
        Self {
            definition,
            heading,
            parts,
            grows: true,
            drafts: Vec::new(),
            is_filtered: false,
            is_born_by_day_four: false,
            solver: None,
            searcher: None,
            listing: None,
            borrowed: Borrowed::default(),
        }
    }

    /// A row for each entry.
    pub fn listed(definition: Definition, heading: Heading, listing: Listing) -> Self {
        let source = Self::in_parts(definition, heading, vec![listing.whole()]);
        Self { solver: Some(listing.solver.clone()), listing: Some(listing), ..source }
    }

    /// Adds the heading's computed columns to the definition. If the rows are also stored in
    /// another run, the stored rows gain the computed columns that they are enough for.
    pub fn define_computed(&mut self) {
        self.definition = with_formulas(self.definition.clone(), self.heading.computed());
        if let Some(stored) = self.borrowed.stored.as_mut().map(Arc::make_mut) {
            stored.heading.add_computable(&self.heading);
            stored.define_computed();
        }
    }

    pub fn solved_by(self, solver: Arc<dyn Solver>) -> Self {
        Self { solver: Some(solver), ..self }
    }
}

/// Adds the formulas of some computed columns to a definition.
pub(super) fn with_formulas<'a>(
    mut definition: Definition,
    columns: impl IntoIterator<Item = ComputedColumn<'a>>,
) -> Definition {
    let mut texts = Vec::new();
    for column in columns {
        texts.push((column.name, &column.formula.text));
        definition = definition.revisions(&column.formula.revisions);
    }
    definition.with("with", texts)
}
