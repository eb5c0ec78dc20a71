//! A step's rows, as its kind describes them to the planner.

use std::sync::Arc;

use super::{formulas::Condition, listing::Listing, producer::Part, solver::Solver};
use crate::{
    execution::Searcher,
    graph::Definition,
    table::{ComputedColumn, Heading},
};

#[derive(Clone)]
pub(crate) struct Source {
    /// Everything that the rows depend on, except the pools and the bounds of the parts.
    pub definition: Definition,
    pub heading: Heading,
    pub parts: Vec<Part>,
    /// Whether it may gain parts, so that the summaries of those that it has are worth keeping.
    pub grows: bool,
    /// Earlier states of the rows, in order. Until the table is finished, the latest one is shown
    /// in its place.
    pub drafts: Vec<Part>,
    /// Whether the kind has applied `where` itself.
    pub is_filtered: bool,
    /// Whether all its values are known to be born by day four.
    pub is_born_by_day_four: bool,
    /// Whether a row may have no answer however long it takes, so that the step has the column
    /// `unsolved` even with no `time_limit`. The parts of such a step's further tables get the
    /// lists of its unsolved rows as their inputs.
    pub may_stay_unsolved: bool,
    pub solver: Option<Arc<dyn Solver>>,
    /// Lets other threads help with a hard row. It is `None` unless rows are searches for the
    /// winner.
    pub searcher: Option<Arc<dyn Searcher>>,
    /// The entries, if the rows are listed one by one. When they change, the old answers are used
    /// again.
    pub listing: Option<Listing>,
    pub origin: ImportOrigin,
}

/// What the planner must know about rows that are imported from another run.
#[derive(Clone, Default)]
pub(crate) struct ImportOrigin {
    /// The other run's conditions, which the rows must meet before those of this step.
    pub conditions: Vec<Condition>,
    /// The columns that the rows had in the other run.
    pub columns: Option<Vec<String>>,
    /// The same rows as they are stored. A stage reads these if it needs no other column.
    pub stored: Option<Arc<Source>>,
}

impl Source {
    /// A source whose rows are one part.
    pub fn new(definition: Definition, heading: Heading, part: Part) -> Self {
        Self { grows: false, ..Self::in_parts(definition, heading, vec![part]) }
    }

    /// A source with at least one part, which gains more when a bound is raised.
    pub fn in_parts(definition: Definition, heading: Heading, parts: Vec<Part>) -> Self {
        Self {
            definition,
            heading,
            parts,
            grows: true,
            drafts: Vec::new(),
            is_filtered: false,
            is_born_by_day_four: false,
            may_stay_unsolved: false,
            solver: None,
            searcher: None,
            listing: None,
            origin: ImportOrigin::default(),
        }
    }

    /// A source with a row for each entry of a list.
    pub fn listed(definition: Definition, heading: Heading, listing: Listing) -> Self {
        let source = Self::in_parts(definition, heading, vec![listing.whole()]);
        Self { solver: Some(listing.solver.clone()), listing: Some(listing), ..source }
    }

    /// Adds the heading's computed columns to the definition. If the rows are also stored in
    /// another run, the stored rows gain the computed columns that they are enough for.
    pub fn define_computed(&mut self) {
        self.definition = with_formulas(self.definition.clone(), self.heading.computed());
        if let Some(stored) = self.origin.stored.as_mut().map(Arc::make_mut) {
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
