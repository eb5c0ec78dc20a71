//! The stages that run a source's parts.

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use anyhow::Result;
use gamesweep_schemas::{Column, Duty, EachBatch, Size, Type};

use super::{
    calculator::{Bound, Calculator},
    collector::Collector,
    formulas::Condition,
    output::Output,
    producer::Part,
    rounds::Rounds,
    solver::{Needs, Solver},
    source::Source,
    taker::{Forms, Rows, Terms},
};
use crate::{
    execution::{Estimate, Extent, Stage, Unit},
    graph::{Allowance, Definition, NewStage},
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
    pub memoizes: bool,
    pub has_warned: Arc<AtomicBool>,
}

/// What is to be made of each part of a source.
#[derive(Clone)]
pub(crate) struct Recipe {
    pub source: Arc<Source>,
    /// Covers neither the part nor the `time_limit`.
    pub definition: Definition,
    /// Without it, a row that fails fails its unit.
    pub solving: Option<Solving>,
    /// Whether a table ends with the column `unsolved`.
    pub is_flagged: bool,
    conditions: Arc<[Condition]>,
    output: Output,
    needs: Needs,
}

impl Recipe {
    /// Reads the rows where they are stored, if that gives all that is needed.
    pub fn new(source: &Arc<Source>, conditions: &[Condition], output: Output) -> Self {
        if let Some(stored) = &source.borrowed.stored
            && let Some(recipe) = Self::from_stored(stored, conditions, &output)
        {
            return recipe;
        }
        let conditions = [&source.borrowed.conditions, conditions].concat();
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
            is_flagged: false,
            conditions: conditions.into(),
            output,
            needs,
        }
    }

    /// For stored rows, if they have all that is needed.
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

    /// The columns of its stages: none, if they give records.
    pub fn columns(&self) -> Vec<Column> {
        let Output::Table(names) = &self.output else { return Vec::new() };
        let mut columns = self.source.heading.columns(names);
        if self.is_flagged {
            columns.push(Column::new(UNSOLVED, Type::Text));
        }
        columns
    }

    /// The stage for one part.
    pub fn stage(&self, role: &str, part: &Part) -> NewStage {
        let definition = self.definition.clone().bound("part", (part.duty, &part.bounds));
        let shaped = Shaped { recipe: self.clone(), part: part.clone() };
        let mut new = NewStage::new(role, definition, part.inputs.clone(), shaped);
        (new.spec.columns, new.spec.rank, new.spec.duty) = (self.columns(), part.rank, part.duty);
        new
    }

    /// What shares its hard rows among the threads, if they can be shared.
    pub fn rounds(&self) -> Option<Rounds> {
        let searcher = self.source.searcher.clone().filter(|_| self.source.listing.is_some())?;
        let (wanted, limit) = (searcher.wanted(&self.needs), self.solving.as_ref()?.limit);
        Some(Rounds { searcher, wanted, limit })
    }

    /// How long a row is tried before it is left to the rounds, unless its limit comes first.
    fn patience(&self) -> Option<Duration> {
        let limit = self.rounds()?.limit;
        let patience = Rounds::patience(self.source.listing.as_ref()?.entries.len(), limit);
        limit.is_none_or(|limit| patience < limit).then_some(patience)
    }

    fn heading(&self) -> &Heading {
        &self.source.heading
    }

    fn terms(&self, unit: &Unit, duty: Duty) -> Option<Terms<'_>> {
        let Solving { solver, limit, memoizes, has_warned } = self.solving.as_ref()?;
        let lacks_forms = matches!(&self.output, Output::Table(names) if !names.iter().any(|name| name == "form"));
        // A table's rows cannot be solved again if that takes cells which it does not have.
        let is_hidden = self.heading().own_with(|role| role == Role::Hidden).next().is_some();
        let forms = match (lacks_forms, is_hidden) {
            (true, true) if self.is_flagged || unit.is_revived => Forms::All,
            _ if *memoizes => Forms::Most,
            (_, true) => Forms::None,
            (true, _) if unit.is_revived => Forms::Most,
            (true, _) => Forms::Few,
            (false, _) => Forms::None,
        };
        let allowance = Allowance { time: *limit, memory: unit.memory as u64 };
        let patience = self.patience().filter(|_| duty == Duty::Compute);
        Some(Terms {
            solver: &**solver,
            allowance,
            patience,
            forms,
            memoizes: *memoizes,
            has_warned,
        })
    }
}

struct Shaped {
    recipe: Recipe,
    part: Part,
}

impl Extent for Shaped {
    fn units(&self, inputs: &[Size]) -> u64 {
        let units = self.part.producer.units(inputs, &self.recipe.needs);
        // An empty table still has a file, which gives its columns.
        if self.part.duty == Duty::Compute { units.max(1) } else { units }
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

impl Stage for Shaped {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let (recipe, heading) = (&self.recipe, self.recipe.heading());
        let mut filters = Vec::new();
        for condition in recipe.conditions.iter() {
            filters.push(Bound::new(condition, heading)?);
        }
        let collector = Collector::new(&recipe.output, heading, &recipe.columns(), unit.flush)?;
        let terms = recipe.terms(unit, self.part.duty).filter(|_| self.part.duty != Duty::Settle);
        let calculator = Calculator::new(heading, &recipe.output, unit.library.sibling())?;
        let mut rows = Rows::new(heading, filters, calculator, collector, terms, out);
        let produced = self.part.producer.produce(unit, &recipe.needs, &mut rows);
        unit.notes = rows.finish(produced)?;
        Ok(())
    }
}
