//! The stages that run a source's parts.

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use anyhow::Result;
use gamesweep_schemas::{Column, EachBatch, Purpose, Size, Type};

use super::{
    calculator::{Bound, Calculator},
    collector::Collector,
    consumer::{Consumer, Forms, SolvePolicy},
    formulas::Condition,
    hard_row::Sharing,
    output::Output,
    producer::Part,
    solver::{Needs, Solver},
    source::Source,
    stored::TableRows,
};
use crate::{
    execution::{Estimate, Extent, Searcher, Stage, Unit},
    graph::{Budget, Definition, NewStage, StageId},
    table::{Heading, Role, Slot, UNSOLVED},
};

/// Summaries are guessed to have at most this many groups a unit, for planning only.
const GROUPS_GUESSED: u64 = 1000;

/// How a step treats rows that are too hard.
#[derive(Clone)]
pub(crate) struct Solving {
    pub solver: Arc<dyn Solver>,
    pub limit: Option<Duration>,
    /// Whether its answers are noted, for when its list changes.
    pub notes_answers: bool,
    pub has_warned: Arc<AtomicBool>,
}

/// Says what to make of each part of a source: which rows to keep, and what to give for them.
#[derive(Clone)]
pub(crate) struct Recipe {
    pub source: Arc<Source>,
    /// The definition that all the parts share. It leaves out the `time_limit`.
    pub definition: Definition,
    /// If this is `None`, a row that fails makes its whole unit fail.
    pub solving: Option<Solving>,
    /// Whether a table ends with the column `unsolved`.
    pub has_unsolved_column: bool,
    conditions: Arc<[Condition]>,
    output: Output,
    needs: Needs,
}

impl Recipe {
    /// Makes a recipe. It reads imported rows from their files, if those have all that is needed.
    pub fn new(source: &Arc<Source>, conditions: &[Condition], output: Output) -> Self {
        if let Some(stored) = &source.origin.stored
            && let Some(recipe) = Self::from_stored(stored, conditions, &output)
        {
            return recipe;
        }
        let conditions = [&source.origin.conditions, conditions].concat();
        let inputs = conditions.iter().flat_map(|it| &it.inputs).map(|input| input.name.clone());
        let columns = source.heading.underlying(output.columns().into_iter().chain(inputs));
        let mut definition = Definition::new("rows")
            .containing("source", &source.definition)
            .with("where", Vec::from_iter(conditions.iter().map(|condition| &condition.text)))
            .with("output", &output)
            .revisions(conditions.iter().flat_map(|condition| &condition.revisions));
        for name in &columns {
            if let Some(Slot::Value(column)) = source.heading.slot(name) {
                let revision = if source.is_born_by_day_four {
                    column.revision_to_day_four
                } else {
                    column.revision
                };
                definition = definition.revision(column.name, revision);
            }
        }
        let counted = matches!(output, Output::Summary { top: None, .. });
        let needs = Needs { columns, counted, filtered: !conditions.is_empty() };
        Self {
            source: source.clone(),
            definition,
            solving: None,
            has_unsolved_column: false,
            conditions: conditions.into(),
            output,
            needs,
        }
    }

    /// The recipe for stored rows, or `None` if they lack something that is needed.
    pub fn from_stored(
        stored: &Arc<Source>,
        conditions: &[Condition],
        output: &Output,
    ) -> Option<Self> {
        let recipe = Self::new(stored, conditions, output.clone());
        let heading = &stored.heading;
        let is_enough = !output.needs_games()
            && conditions.iter().all(|condition| heading.serves(condition))
            && heading.slots(&recipe.needs.columns).is_ok();
        is_enough.then_some(recipe)
    }

    /// The columns of its stages. There are none if the stages give records.
    pub fn columns(&self) -> Vec<Column> {
        let Output::Table(names) = &self.output else { return Vec::new() };
        let mut columns = self.source.heading.columns(names);
        if self.has_unsolved_column {
            columns.push(Column::new(UNSOLVED, Type::Text));
        }
        columns
    }

    /// The stage for one part.
    pub fn stage(&self, role: &str, part: &Part) -> NewStage {
        let definition = self.definition.clone().bound("part", (part.purpose, &part.bounds));
        let stage = PartStage { recipe: self.clone(), part: part.clone() };
        let mut new = NewStage::new(role, definition, part.inputs.clone(), stage);
        new.former_inputs.clone_from(&part.former_inputs);
        new.spec.columns = self.columns();
        new.spec.rank = part.rank;
        new.spec.purpose = part.purpose;
        new
    }

    /// The stage that copies the rows of another, which has or lacks the column `unsolved` where
    /// this recipe does not.
    pub fn copy_of(&self, stage: StageId) -> NewStage {
        let columns = self.heading().columns(&self.output.columns());
        let stored = Arc::new(TableRows::source(self.heading(), &[stage], &columns));
        let mut copy = Self::new(&stored, &[], self.output.clone());
        copy.has_unsolved_column = self.has_unsolved_column;
        NewStage { definition: Definition::new("copy"), ..copy.stage("copy", &stored.parts[0]) }
    }

    fn heading(&self) -> &Heading {
        &self.source.heading
    }

    fn policy<'a, 'b: 'a>(&'a self, unit: &mut Unit<'b>) -> Option<SolvePolicy<'a>> {
        let Solving { solver, limit, notes_answers, has_warned } = self.solving.as_ref()?;
        let lacks_forms = matches!(&self.output, Output::Table(names) if !names.iter().any(|name| name == "form"));
        // A later stage gets a missing form by solving the row again. With hidden cells it cannot, so
        // then the notes are of use only if they hold every form.
        let has_hidden_cells =
            self.heading().own_with(|role| role == Role::Hidden).next().is_some();
        let forms = match (lacks_forms, has_hidden_cells) {
            (true, true) if self.has_unsolved_column || unit.are_forms_wanted => Forms::All,
            _ if *notes_answers => Forms::Most,
            (_, true) => Forms::None,
            (true, _) if unit.are_forms_wanted => Forms::Most,
            (true, _) => Forms::Few,
            (false, _) => Forms::None,
        };
        let budget = Budget { time: *limit, memory: unit.memory as u64 };
        let team = unit.library.team().filter(|_| self.source.searcher.is_some());
        let definition = &self.source.definition;
        Some(SolvePolicy {
            solver: &**solver,
            budget,
            sharing: team.map(|team| Sharing { team, stage: unit.stage, definition }),
            forms,
            notes_answers: *notes_answers,
            has_warned,
        })
    }
}

struct PartStage {
    recipe: Recipe,
    part: Part,
}

impl Extent for PartStage {
    fn units(&self, inputs: &[Size]) -> u64 {
        let units = self.part.producer.units(inputs, &self.recipe.needs);
        // An empty table still has a file, which gives its columns.
        if self.part.purpose == Purpose::Compute { units.max(1) } else { units }
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        let made = self.part.producer.rows(inputs);
        let is_summed = matches!(self.recipe.output, Output::Summary { .. });
        if is_summed || self.recipe.needs.filtered { Estimate::at_most(made.rows) } else { made }
    }

    fn likely_rows(&self, inputs: &[Size]) -> u64 {
        let rows = self.rows(inputs).rows;
        match self.recipe.output {
            Output::Summary { .. } => rows.min(self.units(inputs).saturating_mul(GROUPS_GUESSED)),
            _ => rows,
        }
    }

    fn remark(&self, inputs: &[Size]) -> Option<String> {
        self.part.producer.remark(inputs)
    }
}

impl Stage for PartStage {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let recipe = &self.recipe;
        let heading = self.recipe.heading();
        let mut filters = Vec::new();
        for condition in recipe.conditions.iter() {
            filters.push(Bound::new(condition, heading)?);
        }
        let collector = Collector::new(&recipe.output, heading, &recipe.columns(), unit.flush)?;
        let policy = recipe.policy(unit).filter(|_| self.part.purpose != Purpose::Settle);
        let calculator = Calculator::new(heading, &recipe.output, unit.library.sibling())?;
        let mut rows = Consumer::new(heading, filters, calculator, collector, policy, out);
        let produced = self.part.producer.produce(unit, &recipe.needs, &mut rows);
        unit.notes = rows.finish(produced)?;
        Ok(())
    }

    fn searcher(&self) -> Option<&dyn Searcher> {
        self.recipe.source.searcher.as_deref()
    }
}
