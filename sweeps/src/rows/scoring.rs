//! `maximize`, `with` and `where`, for a kind that judges rows before it has any to give.

use anyhow::Result;
use gamesweep_games::{
    Arena, Fault,
    notation::{Expression, Type},
    solve::Library,
};

use super::{
    calculator::{Bound, Calculator},
    formulas::{self, Condition},
    output::Output,
};
use crate::{
    file::document::Keys,
    graph::Definition,
    table::{Cell, Heading, OwnCells, Role, Row, SCORE, Slot},
};

/// A step's formulas, over the columns of its rows.
pub(crate) struct Scoring {
    /// The heading, with the columns of `with` and then the score added.
    heading: Heading,
    conditions: Vec<Condition>,
}

impl Scoring {
    pub fn parse(keys: Keys, mut heading: Heading, library: &mut Library) -> Result<Self> {
        if let Some(with) = keys.get("with") {
            if let Some(item) = with.keys()?.get(SCORE) {
                return Err(item.key_error("`score` is the column that `maximize` gives"));
            }
            formulas::add_computed(with, &mut heading, library)?;
        }
        let item = keys.required("maximize")?;
        let parsed = Expression::parse_formula(&item.entry()?, &heading.variables(), library);
        let expression = parsed.map_err(|error| item.error(error.to_string()))?;
        if !matches!(expression.kind(), Type::Number | Type::Game | Type::Boolean) {
            return Err(
                item.error("`maximize` takes a number, as in \"temperature\", or a condition")
            );
        }
        let formula = formulas::formula(item, expression, &heading, library)?;
        heading.add_score(formula.into());
        let conditions = match keys.get("where") {
            Some(list) => formulas::conditions(list, &heading, library)?,
            None => Vec::new(),
        };
        Ok(Self { heading, conditions })
    }

    /// Adds the formulas that decide a search's course. A column of `with` that they do not read is
    /// left out.
    pub fn define(&self, mut definition: Definition) -> Definition {
        let mut waiting =
            Vec::from_iter(self.heading.formula(SCORE).into_iter().chain(&self.conditions));
        let mut texts = Vec::new();
        let mut seen = Vec::new();
        while let Some(formula) = waiting.pop() {
            definition = definition.revisions(&formula.revisions);
            texts.push(&formula.text);
            for input in &formula.inputs {
                if let Some(Slot::Value(column)) = self.heading.slot(&input.name) {
                    definition = definition.revision(column.name, column.revision);
                }
                if !seen.contains(&&input.name) {
                    seen.push(&input.name);
                    waiting.extend(self.heading.formula(&input.name));
                }
            }
        }
        definition.with("formulas", texts).with("conditions", self.conditions.len())
    }

    pub fn scorer(&self, library: Library) -> Result<Scorer<'_>> {
        let heading = &self.heading;
        let is_given = |slot: Slot| heading.role(slot).is_some_and(Role::is_known_at_once);
        let mut early = Vec::new();
        let mut late = Vec::new();
        for condition in &self.conditions {
            let bound = Bound::new(condition, heading)?;
            if bound.reads_only(is_given) { early.push(bound) } else { late.push(bound) }
        }
        let calculator = Calculator::new(heading, &Output::Table(vec![SCORE.to_owned()]), library)?;
        Ok(Scorer { calculator, early, late, score: heading.own.len() - 1 })
    }
}

/// Judges the rows of one unit.
pub(crate) struct Scorer<'a> {
    calculator: Calculator<'a>,
    /// The conditions that can be judged before a row is solved, and the others.
    early: Vec<Bound<'a>>,
    late: Vec<Bound<'a>>,
    /// The index of the score among the heading's own columns.
    score: usize,
}

impl Scorer<'_> {
    /// Whether a row meets the conditions that need no value.
    pub fn may_count(&mut self, arena: &mut Arena, own: OwnCells) -> Result<bool, Fault> {
        self.calculator.all_hold(&self.early, arena, Row { own, game: None })
    }

    /// Whether a solved row meets the other conditions.
    pub fn is_allowed(&mut self, arena: &mut Arena, row: Row) -> Result<bool, Fault> {
        self.calculator.all_hold(&self.late, arena, row)
    }

    pub fn score(&mut self, arena: &mut Arena, row: Row) -> Result<Option<f64>, Fault> {
        match self.calculator.cells(arena, row, true)?.at(self.score) {
            &Cell::Double(score) => Ok(Some(score)),
            _ => Ok(None),
        }
    }
}
