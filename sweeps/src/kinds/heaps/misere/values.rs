//! The table `NAME_values` in misère play: the element, the genus and the outcome of each heap.
//!
//! Elements are named as in the rule's own row, whose quotient may have stopped at a `time_limit`.
//! So the inputs list the step's unsolved rows, and each quotient is built to the same heap again.

use std::{collections::HashMap, sync::Arc};

use anyhow::Result;
use gamesweep_games::{
    Arena, Error, Fault, Outcome,
    heaps::{Genera, HeapOptions, Quotient},
    watch,
};
use gamesweep_schemas::{Size, excerpt};

use super::{
    super::{census::MOST_UNITS, values::RuleList},
    row, rules_per_unit,
};
use crate::{
    execution::{Estimate, Unit},
    graph::Definition,
    rows::{Consumer, ListUnsolved, Needs, Producer, Source},
    table::{CellRequest, Heading, Own, Role, Row, Text},
};

const ROWS_PER_UNIT: u64 = 1 << 21;
/// A list has a unit for each of up to this many rules, since any of them may take long.
const OWN_UNITS: u64 = 256;

#[derive(Clone, Copy)]
struct Columns {
    rules: Own<Text>,
    heap: Own<i64>,
    grundy: Own<i64>,
    outcome: Own<Text>,
    genus: Own<Text>,
    element: Own<Text>,
}

pub(super) struct ValueTable {
    rule_list: RuleList,
    /// The columns of the step's own table, which also open its rules.
    step: Arc<row::Columns>,
    columns: Columns,
}

impl ValueTable {
    pub fn source(
        definition: Definition,
        step: Arc<row::Columns>,
        rule_lists: Vec<RuleList>,
    ) -> Source {
        let mut heading = Heading::default();
        let columns = Columns {
            rules: heading.add("rules", Role::Name),
            heap: heading.add("heap", Role::Name),
            grundy: heading.add("grundy", Role::Given),
            outcome: heading.add("outcome", Role::Given),
            genus: heading.add("genus", Role::Given),
            element: heading.add("element", Role::Given),
        };
        let parts = (0..).zip(&rule_lists).map(|(place, rule_list)| {
            rule_list
                .part(place, Self { rule_list: rule_list.clone(), step: step.clone(), columns })
        });
        Source::in_parts(definition, heading, parts.collect())
    }

    /// Gives a row for each of the first `heaps` heaps that the quotient or the genera reach.
    fn push(
        &self,
        text: &str,
        rules: &dyn HeapOptions,
        heaps: usize,
        arena: &mut Arena,
        rows: &mut Consumer,
    ) -> Result<(), Fault> {
        watch::name(|| excerpt(text));
        let mut quotient = Quotient::new(rules)?;
        match quotient.extend_to(heaps, rules, arena.budget()) {
            Err(Fault::Engine(Error::LargeQuotient)) => {}
            extended => extended?,
        }
        let presentation = quotient.presentation();
        let bytes = arena.budget().saturating_sub(quotient.bytes());
        let mut genera = Genera::new(rules)?.of_each_heap(heaps, rules, bytes)?.fuse();
        let columns = self.columns;
        for heap in 0..heaps {
            let genus = genera.next().transpose()?;
            let grundy = genus.as_ref().map(|genus| genus.misere());
            let by_genus = grundy.map(|grundy| if grundy == 0 { Outcome::P } else { Outcome::N });
            let Some(outcome) = quotient.outcome(&[heap]).or(by_genus) else { break };
            let own = |request: &mut CellRequest| {
                request.give(columns.rules, || text.to_owned());
                request.give(columns.heap, || heap as i64);
                request.give_if_any(columns.grundy, || grundy.map(i64::from));
                request.give(columns.outcome, || outcome.letter());
                request.give_if_any(columns.genus, || Some(genus.as_ref()?.to_string().into()));
                request
                    .give_if_any(columns.element, || Some(presentation.element(&[heap])?.into()));
            };
            rows.push(arena, Row { own: &own, game: None })?;
        }
        Ok(())
    }
}

impl Producer for ValueTable {
    fn units(&self, inputs: &[Size], _: &Needs) -> u64 {
        let rules = self.rule_list.len();
        let by_rows = self.rows(inputs).rows.div_ceil(ROWS_PER_UNIT);
        let by_work = match self.rule_list {
            RuleList::Slice(slice) => rules.div_ceil(rules_per_unit(slice.splits())),
            _ => rules.div_ceil(rules_per_unit(true)).max(OWN_UNITS),
        };
        by_rows.max(by_work).min(rules).min(MOST_UNITS)
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::at_most(self.rule_list.len().saturating_mul(self.step.reach.heaps as u64))
    }

    fn produce(&self, unit: &mut Unit, _: &Needs, rows: &mut Consumer) -> Result<()> {
        let step = &*self.step;
        // A quotient that does not close stops at the same heap again by itself.
        let mut cut_short = HashMap::new();
        ListUnsolved::read(unit.inputs, |cells, lacked_resources| {
            if lacked_resources {
                let heaps = cells.get(step.heaps).map_or(0, |&heaps| heaps as usize);
                cut_short.insert(cells.text(step.rules).to_owned(), heaps);
            }
        })?;
        self.rule_list.each(unit.share(self.rule_list.len()), |entry| {
            let (rules, text) = step.open(unit.library, entry)?;
            let heaps = cut_short.get(&text).copied().unwrap_or(step.reach.heaps);
            let pushed = watch::within(None, || self.push(&text, &*rules, heaps, unit.arena, rows));
            Ok(pushed.map_err(|fault| fault.at(|| format!("the heaps of `{}`", excerpt(&text))))?)
        })
    }
}
