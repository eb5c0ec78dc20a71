//! `heaps`: the Grundy sequences or misère quotients of heap games, and their proved periods.

mod census;
mod misere;
mod pieces;
mod row;
mod script;
mod values;

use std::sync::Arc;

use anyhow::Result;
use gamesweep_games::{heaps::HeapRules, notation::unknown};

use self::{
    census::Census,
    pieces::{LongRows, LongRule},
    row::{Columns, Reach, read_rules},
    script::{Script, ScriptRows},
    values::{RuleList, ValueTable},
};
use crate::{
    file::document::{Item, Keys},
    graph::Definition,
    inputs::{
        entries::{Entries, Grammar, Subject},
        family::{Family, Syntax},
    },
    kind::{Kind, Planning},
    rows::{Listing, Part, Source},
    table::Heading,
};

pub(super) const KIND: Kind = Kind {
    name: "heaps",
    keys: &[
        "rules",
        "file",
        "column",
        "all",
        "for",
        "n",
        "heaps",
        "play",
        "sequence",
        "time_limit",
    ],
    plan,
};

const DEFAULT_HEAPS: u64 = 100_000;
const MOST_HEAPS: u64 = 1 << 40;

fn plan(keys: Keys, planner: &mut dyn Planning) -> Result<Source> {
    let item = keys.one_of(&["rules", "file", "all"])?;
    let reach =
        Reach { heaps: keys.number("heaps", 1..=MOST_HEAPS)?.unwrap_or(DEFAULT_HEAPS) as usize };
    let has_values = keys.get("sequence").map(Item::truth).transpose()? == Some(true);
    let script = Script::named_by(item, planner)?;
    if is_misere(keys)? {
        return misere::plan(keys, item, reach, has_values, script, planner);
    }
    if let Some(limit) = keys.get("time_limit").filter(|_| has_values) {
        return Err(limit.key_error(
            "`sequence = true` stores every rule's values in full, so it takes no `time_limit`: \
             lower `heaps`, or ask for the values in a step of their own",
        ));
    }
    let (source, rule_lists) = match (item.key, &script) {
        (_, Some(script)) => plan_script(keys, script, reach, planner)?,
        ("all", _) => plan_census(keys, item, reach)?,
        _ => plan_list(keys, item, reach, planner)?,
    };
    if has_values {
        let definition = definition("heap-values", reach);
        planner.add_table("values", ValueTable::source(definition, reach, rule_lists, script));
    }
    Ok(source)
}

fn is_misere(keys: Keys) -> Result<bool> {
    let Some(item) = keys.get("play") else { return Ok(false) };
    match item.text()? {
        "normal" => Ok(false),
        "misere" | "misère" => Ok(true),
        other => Err(item.error(unknown("way to play", other, &["normal", "misere"]))),
    }
}

fn definition(name: &'static str, reach: Reach) -> Definition {
    Definition::new(name).bound("heaps", reach.heaps).revision("heaps", HeapRules::REVISION)
}

fn plan_census(keys: Keys, item: Item, reach: Reach) -> Result<(Source, Vec<RuleList>)> {
    // None of the other keys goes with `all`.
    keys.one_of(&["all", "column", "for", "n"])?;
    let (sort, slices) = census::parse(item)?;
    let mut heading = Heading::default();
    let columns = Arc::new(Columns::add_to(&mut heading, reach));
    let parts = slices.iter().map(|&slice| slice.part(Census { slice, columns: columns.clone() }));
    let source =
        Source::in_parts(definition("heaps", reach).with("all", sort), heading, parts.collect());
    Ok((source.solved_by(columns), slices.into_iter().map(RuleList::Slice).collect()))
}

fn plan_script(
    keys: Keys,
    script: &Arc<Script>,
    reach: Reach,
    planner: &mut dyn Planning,
) -> Result<(Source, Vec<RuleList>)> {
    let mut heading = Heading::default();
    let columns = Columns::add_to(&mut heading, reach);
    let (entries, parameters) = script.entries(keys, &mut heading, planner)?;
    let listing = Listing {
        per_unit: reach.rules_per_unit(true),
        entries: entries.clone(),
        text: columns.rules,
        parameters,
        solver: Arc::new(ScriptRows { script: script.clone(), columns }),
    };
    let source = Source::listed(script.define(definition("heaps", reach)), heading, listing);
    Ok((source, vec![RuleList::Listed(entries)]))
}

fn plan_list(
    keys: Keys,
    item: Item,
    reach: Reach,
    planner: &mut dyn Planning,
) -> Result<(Source, Vec<RuleList>)> {
    let mut heading = Heading::default();
    let mut columns = Columns::add_to(&mut heading, reach);
    let family = Family::parse(keys, planner.catalogue().library())?;
    let parameters = family.add_columns(&mut heading)?;
    let entries =
        read_entries(&family, item, planner, &mut |text| text.parse::<HeapRules>().map(drop))?;
    if any_may_have_saltus(&entries)? {
        if parameters.names.iter().any(|name| name == "saltus") {
            return Err(
                item.error("these rules have a column `saltus`, so name the parameter otherwise")
            );
        }
        columns.add_saltus(&mut heading);
    }
    let columns = Arc::new(columns);
    let definition = definition("heaps", reach).with("for", &parameters.names);

    // A `time_limit` is measured within one unit, so a row that has one is not cut into pieces.
    if keys.get("time_limit").is_none()
        && let Some(long) = LongRule::plan(planner.graph(), &entries, reach)?
    {
        let rule_lists = long.iter().cloned().map(RuleList::Long).collect();
        let inputs = long.iter().flat_map(|rule| rule.pieces.clone()).collect();
        let rows = LongRows { long, columns, parameters: parameters.columns };
        let part = Part::new(rows).reading(inputs).within(entries.fingerprint(), 0);
        return Ok((Source::new(definition, heading, part), rule_lists));
    }
    let listing = Listing {
        per_unit: reach.rules_per_unit(first_splits(&entries)?),
        entries: entries.clone(),
        text: columns.rules,
        parameters: parameters.columns,
        solver: columns,
    };
    Ok((Source::listed(definition, heading, listing), vec![RuleList::Listed(entries)]))
}

/// The rules that `item` lists, each of which must pass `check`.
fn read_entries(
    family: &Family,
    item: Item,
    planner: &mut dyn Planning,
    check: &mut dyn FnMut(&str) -> Result<(), String>,
) -> Result<Arc<Entries>> {
    let mut grammar = Grammar { subject: Subject::HeapRules, has_hashes: false, check };
    let syntax = Syntax::Patterns { separator: "" };
    Ok(Arc::new(family.entries(planner.loader(), item, syntax, &mut grammar)?))
}

fn any_may_have_saltus(entries: &Entries) -> Result<bool> {
    let mut may_have = false;
    entries.each(0..entries.len(), |_, entry| {
        may_have = may_have || read_rules(entry.text)?.may_have_saltus();
        Ok(())
    })?;
    Ok(may_have)
}

/// Whether a list starts with rules that split heaps, as a guess at the rest.
fn first_splits(entries: &Entries) -> Result<bool> {
    let mut splits = false;
    entries.each(0..entries.len().min(1), |_, entry| {
        splits = read_rules(entry.text)?.splits();
        Ok(())
    })?;
    Ok(splits)
}
