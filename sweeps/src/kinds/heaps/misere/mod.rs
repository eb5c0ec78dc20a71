//! `play = "misere"`: the misère quotient of each rule.

mod row;
mod values;

use std::sync::Arc;

use anyhow::Result;
use gamesweep_games::heaps::{HeapRules, Quotient};
use gamesweep_schemas::Size;

use self::{row::Columns, values::ValueTable};
use super::{
    census::{self, MOST_UNITS, Slice},
    first_splits, read_entries,
    row::Reach,
    script::Script,
    values::RuleList,
};
use crate::{
    execution::{Estimate, Unit},
    file::document::{Item, Keys},
    graph::Definition,
    inputs::family::Family,
    kind::Planning,
    rows::{Consumer, Listing, Needs, Producer, Source},
    table::{Cells, Heading},
};

const ONLY_IMPARTIAL: &str = "a misère quotient is built for impartial rules only; a `solve` step with \
                              `play = \"misere\"` says who wins a partizan heap";

pub(super) fn plan(
    keys: Keys,
    item: Item,
    reach: Reach,
    has_values: bool,
    script: Option<Arc<Script>>,
    planner: &mut dyn Planning,
) -> Result<Source> {
    if script.as_ref().is_some_and(|script| !script.is_impartial) {
        return Err(
            item.error(format!("the script does not set `impartial = true`, and {ONLY_IMPARTIAL}"))
        );
    }
    let mut heading = Heading::default();
    let columns = Arc::new(Columns::add_to(&mut heading, reach, script));
    let (source, rule_lists) = match item.key {
        "all" => plan_census(keys, item, heading, &columns)?,
        _ => plan_list(keys, item, heading, &columns, planner)?,
    };
    if has_values {
        let definition = definition("quotient-values", &columns);
        planner.add_table("values", ValueTable::source(definition, columns, rule_lists));
    }
    Ok(Source { may_stay_unsolved: true, ..source })
}

fn definition(name: &'static str, columns: &Columns) -> Definition {
    let definition =
        super::definition(name, columns.reach).revision("quotients", Quotient::REVISION);
    match &columns.script {
        Some(script) => script.define(definition),
        None => definition,
    }
}

/// About how many rules make a second of work. Most quotients that close take a millisecond, and
/// those that do not take about a second.
fn rules_per_unit(splits: bool) -> u64 {
    if splits { 4 } else { 2000 }
}

fn plan_census(
    keys: Keys,
    item: Item,
    heading: Heading,
    columns: &Arc<Columns>,
) -> Result<(Source, Vec<RuleList>)> {
    // None of the other keys goes with `all`.
    keys.one_of(&["all", "column", "for", "n"])?;
    let (sort, slices) = census::parse(item)?;
    let parts = slices.iter().map(|&slice| slice.part(Census { slice, columns: columns.clone() }));
    let definition = definition("quotients", columns).with("all", sort);
    let source = Source::in_parts(definition, heading, parts.collect());
    Ok((source.solved_by(columns.clone()), slices.into_iter().map(RuleList::Slice).collect()))
}

fn plan_list(
    keys: Keys,
    item: Item,
    mut heading: Heading,
    columns: &Arc<Columns>,
    planner: &mut dyn Planning,
) -> Result<(Source, Vec<RuleList>)> {
    let mut definition = definition("quotients", columns);
    let (entries, parameters) = if let Some(script) = &columns.script {
        script.entries(keys, &mut heading, planner)?
    } else {
        let family = Family::parse(keys, planner.catalogue().library())?;
        let parameters = family.add_columns(&mut heading)?;
        definition = definition.with("for", &parameters.names);
        (read_entries(&family, item, planner, &mut check_impartial)?, parameters.columns)
    };
    let listing = Listing {
        per_unit: rules_per_unit(columns.script.is_some() || first_splits(&entries)?),
        entries: entries.clone(),
        text: columns.rules,
        parameters,
        solver: columns.clone(),
    };
    Ok((Source::listed(definition, heading, listing), vec![RuleList::Listed(entries)]))
}

fn check_impartial(text: &str) -> Result<(), String> {
    if text.parse::<HeapRules>()?.is_impartial() { Ok(()) } else { Err(ONLY_IMPARTIAL.into()) }
}

struct Census {
    slice: Slice,
    columns: Arc<Columns>,
}

impl Producer for Census {
    fn units(&self, _: &[Size], _: &Needs) -> u64 {
        self.slice.len().div_ceil(rules_per_unit(self.slice.splits())).min(MOST_UNITS)
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::exact(self.slice.len())
    }

    fn produce(&self, unit: &mut Unit, needs: &Needs, rows: &mut Consumer) -> Result<()> {
        for rules in self.slice.rules(unit.share(self.slice.len())) {
            let mut cells = Cells::default();
            cells.set(self.columns.rules, rules.to_string());
            rows.solve_named(unit.arena, unit.library, &*self.columns, cells, needs)?;
        }
        Ok(())
    }
}
