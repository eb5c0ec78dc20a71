//! The table `NAME_values`: a row for each heap of each rule, past a proved period too.

use std::{ops::Range, sync::Arc};

use anyhow::Result;
use gamesweep_games::heaps::Sequence;
use gamesweep_schemas::Size;

use super::{
    census::{MOST_UNITS, Slice},
    pieces::{LongRule, failure, load},
    row::{Reach, read_rules},
    script::Script,
};
use crate::{
    execution::{Estimate, Unit},
    graph::Definition,
    inputs::entries::Entries,
    rows::{Consumer, Needs, Part, Producer, Source},
    table::{CellRequest, Heading, Own, Role, Row, Text},
};

const ROWS_PER_UNIT: u64 = 1 << 21;
/// Each unit of a long sequence reads the whole of it, so there are no more than this.
const MOST_LONG_UNITS: u64 = 64;

/// The rules of one part of the table.
#[derive(Clone)]
pub(super) enum RuleList {
    Slice(Slice),
    Listed(Arc<Entries>),
    Long(LongRule),
}

impl RuleList {
    pub fn len(&self) -> u64 {
        match self {
            Self::Slice(slice) => slice.len(),
            Self::Listed(entries) => entries.len(),
            Self::Long(_) => 1,
        }
    }

    /// Calls `each` with the text of the rules at some of its places.
    pub fn each(
        &self,
        mut places: Range<u64>,
        mut each: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Slice(slice) => {
                slice.rules(places).try_for_each(|rules| each(&rules.to_string()))
            }
            Self::Listed(entries) => entries.each(places, |_, entry| each(entry.text)),
            Self::Long(long) => places.try_for_each(|_| each(&long.rules.to_string())),
        }
    }

    /// The part that a producer makes from these rules, which have this place among the table's.
    pub fn part(&self, place: u16, producer: impl Producer + 'static) -> Part {
        match self {
            Self::Slice(slice) => slice.part(producer),
            Self::Listed(entries) => Part::new(producer).within(entries.fingerprint(), 0),
            Self::Long(long) => {
                let bounds = (long.rules.to_string(), place);
                Part::new(producer).reading(long.pieces.clone()).within(bounds, place)
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Columns {
    rules: Own<Text>,
    heap: Own<i64>,
    grundy: Own<i64>,
    outcome: Own<Text>,
}

pub(super) struct ValueTable {
    rule_list: RuleList,
    script: Option<Arc<Script>>,
    reach: Reach,
    columns: Columns,
}

impl ValueTable {
    pub fn source(
        definition: Definition,
        reach: Reach,
        rule_lists: Vec<RuleList>,
        script: Option<Arc<Script>>,
    ) -> Source {
        let definition = match &script {
            Some(script) => script.define(definition),
            None => definition,
        };
        let mut heading = Heading::default();
        let columns = Columns {
            rules: heading.add("rules", Role::Name),
            heap: heading.add("heap", Role::Name),
            grundy: heading.add("grundy", Role::Given),
            outcome: heading.add("outcome", Role::Given),
        };
        let parts = (0..).zip(&rule_lists).map(|(place, rule_list)| {
            rule_list.part(
                place,
                Self { rule_list: rule_list.clone(), script: script.clone(), reach, columns },
            )
        });
        Source::in_parts(definition, heading, parts.collect())
    }

    fn push_script(
        &self,
        script: &Script,
        text: &str,
        unit: &mut Unit,
        rows: &mut Consumer,
    ) -> Result<()> {
        let columns = self.columns;
        let script = script.open(unit.library, text)?;
        for heap in 0..self.reach.heaps {
            let solved = unit.arena.with_room(|arena| script.solve(arena, unit.library, heap));
            let (outcome, grundy) =
                solved.map_err(|fault| fault.at(|| format!("heap {heap} of `{text}`")))?;
            let own = |request: &mut CellRequest| {
                request.give(columns.rules, || text.to_owned());
                request.give(columns.heap, || heap as i64);
                request.give_if_any(columns.grundy, || grundy.map(i64::from));
                request.give(columns.outcome, || outcome.letter());
            };
            rows.push(unit.arena, Row { own: &own, game: None })?;
        }
        Ok(())
    }

    fn push(
        &self,
        mut sequence: Sequence,
        heaps: Range<u64>,
        unit: &mut Unit,
        rows: &mut Consumer,
    ) -> Result<()> {
        let reach = self.reach;
        let columns = self.columns;
        let text = sequence.rules().to_string();
        let extended = reach.extend(&mut sequence, heaps.end as usize, unit.arena);
        extended.map_err(|error| failure(error, sequence.rules(), reach))?;
        for heap in heaps.start as usize..heaps.end as usize {
            let own = |request: &mut CellRequest| {
                request.give(columns.rules, || text.clone());
                request.give(columns.heap, || heap as i64);
                request.give_if_any(columns.grundy, || sequence.grundy(heap)?.try_into().ok());
                request
                    .give_if_any(columns.outcome, || Some(sequence.outcome(heap)?.letter().into()));
            };
            rows.push(unit.arena, Row { own: &own, game: None })?;
        }
        Ok(())
    }
}

impl Producer for ValueTable {
    fn units(&self, inputs: &[Size], _: &Needs) -> u64 {
        let by_rows = self.rows(inputs).rows.div_ceil(ROWS_PER_UNIT);
        if let RuleList::Long(_) = self.rule_list {
            return by_rows.min(MOST_LONG_UNITS);
        }
        // The rules of a list are taken to split heaps, which is the costlier case.
        let splits = match self.rule_list {
            RuleList::Slice(slice) => slice.splits(),
            _ => true,
        };
        let by_work = self.rule_list.len().div_ceil(self.reach.rules_per_unit(splits));
        by_rows.max(by_work).min(self.rule_list.len()).min(MOST_UNITS)
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::exact(self.rule_list.len().saturating_mul(self.reach.heaps as u64))
    }

    fn produce(&self, unit: &mut Unit, _: &Needs, rows: &mut Consumer) -> Result<()> {
        let places = unit.share(self.rule_list.len());
        let heaps = self.reach.heaps as u64;
        if let RuleList::Long(long) = &self.rule_list {
            let sequence = load(unit, 0..long.pieces.len(), &long.rules, self.reach)?;
            return self.push(sequence, unit.share(heaps), unit, rows);
        }
        self.rule_list.each(places, |text| match &self.script {
            Some(script) => self.push_script(script, text, unit, rows),
            None => self.push(Sequence::new(read_rules(text)?), 0..heaps, unit, rows),
        })
    }
}
