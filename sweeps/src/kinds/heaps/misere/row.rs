//! The row of one rule in misère play.

use std::sync::Arc;

use gamesweep_games::{
    Arena, Fault, Player,
    heaps::{HeapOptions, Quotient, RuleOptions},
    solve::Library,
    watch,
};
use gamesweep_schemas::excerpt;

use super::super::{
    row::{Reach, read_rules},
    script::Script,
};
use crate::{
    rows::{Answer, Needs, Solver},
    table::{Cells, Heading, Own, Role, Text},
};

/// The columns of the step's own table. It is also the solver that fills them in.
pub(super) struct Columns {
    pub reach: Reach,
    /// The step's script, if its rules are one.
    pub script: Option<Arc<Script>>,
    pub rules: Own<Text>,
    pub heaps: Own<i64>,
    last_heap: Own<i64>,
    order: Own<i64>,
    p_positions: Own<i64>,
    preperiod: Own<i64>,
    period: Own<i64>,
    outcome_preperiod: Own<i64>,
    outcome_period: Own<i64>,
    largest_move: Own<i64>,
    presentation: Own<Text>,
}

impl Columns {
    pub fn add_to(heading: &mut Heading, reach: Reach, script: Option<Arc<Script>>) -> Self {
        Self {
            reach,
            script,
            rules: heading.add("rules", Role::Name),
            heaps: heading.add("heaps", Role::Found),
            last_heap: heading.add("last_heap", Role::Found),
            order: heading.add("quotient_order", Role::Found),
            p_positions: heading.add("quotient_p_positions", Role::Found),
            preperiod: heading.add("preperiod", Role::Found),
            period: heading.add("period", Role::Found),
            outcome_preperiod: heading.add("outcome_preperiod", Role::Found),
            outcome_period: heading.add("outcome_period", Role::Found),
            largest_move: heading.add("largest_move", Role::Found),
            presentation: heading.add("quotient", Role::Found),
        }
    }

    /// The rules that an entry names, and how tables write them.
    pub fn open(
        &self,
        library: &mut Library,
        entry: &str,
    ) -> Result<(Box<dyn HeapOptions>, String), Fault> {
        if let Some(script) = &self.script {
            return Ok((Box::new(script.open(library, entry)?), entry.to_owned()));
        }
        let rules = read_rules(entry)?;
        let usual = rules.to_string();
        Ok((Box::new(RuleOptions::new(rules, Player::Left)), usual))
    }

    fn cells(&self, quotient: &Quotient, rules: &dyn HeapOptions, needs: &Needs) -> Cells {
        let period = quotient.period();
        let outcomes = quotient.outcome_period();
        let mut found = Cells::default();
        for (column, number) in [
            (self.heaps, Some(quotient.heaps())),
            (self.last_heap, quotient.heaps().checked_sub(1)),
            (self.order, Some(quotient.order())),
            (self.p_positions, Some(quotient.p_positions())),
            (self.preperiod, period.map(|it| it.preperiod)),
            (self.period, period.map(|it| it.period)),
            (self.outcome_preperiod, outcomes.map(|it| it.preperiod)),
            (self.outcome_period, outcomes.map(|it| it.period)),
            (self.largest_move, rules.written().and_then(|rules| rules.largest_move())),
        ] {
            found.set_if_any(column, number.map(|number| number as i64));
        }
        if needs.has("quotient") {
            found.set(self.presentation, quotient.presentation().to_string());
        }
        found
    }
}

impl Solver for Columns {
    fn complete(&self, library: &mut Library, cells: &mut Cells) -> Result<(), Fault> {
        let (_, usual) = self.open(library, cells.text(self.rules))?;
        cells.set(self.rules, usual);
        Ok(())
    }

    fn solve(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        cells: &Cells,
        needs: &Needs,
    ) -> Result<Answer, Fault> {
        self.solve_or_reach(arena, library, cells, needs, &mut Cells::default())
    }

    fn solve_or_reach(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        cells: &Cells,
        needs: &Needs,
        reached: &mut Cells,
    ) -> Result<Answer, Fault> {
        let text = cells.text(self.rules);
        watch::name(|| excerpt(text));
        let (rules, _) = self.open(library, text)?;
        let mut quotient = Quotient::new(&*rules)?;
        let extended = quotient.extend_to(self.reach.heaps, &*rules, arena.budget());
        let found = self.cells(&quotient, &*rules, needs);
        if let Err(fault) = extended {
            *reached = found;
            return Err(fault);
        }
        Ok(Answer { found, ..Answer::default() })
    }

    fn describe(&self, cells: &Cells) -> String {
        format!("the misère quotient of `{}`", excerpt(cells.text(self.rules)))
    }
}
