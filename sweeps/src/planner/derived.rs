//! What is made from a step's stored rows without solving them again: pools, rankings, and copies
//! with more columns.
//!
//! Each takes the cheapest way that gives all it needs: the stored columns, then the values that
//! the run holds, and only failing both the step's own source.

use std::sync::Arc;

use anyhow::Result;
use gamesweep_schemas::Column;

use super::{
    parts::TableIdentity,
    step::{Step, StoredTable},
};
use crate::{
    graph::{Graph, Pool, StageId},
    rows::{Output, Recipe, RestoredRows, TableRows},
    table::{Heading, Order, Role, UNSOLVED},
};

/// The recipe that reads stored rows, or `None` if their columns are not enough for the output.
/// `heading` is that of the source that they were made from.
pub(super) fn from_columns(
    heading: &Heading,
    table: &StoredTable,
    output: &Output,
) -> Option<Recipe> {
    let stored = Arc::new(TableRows::source(heading, &table.stages, &table.columns));
    Recipe::from_stored(&stored, &[], output)
}

/// Whether the notes of a table's units hold the form of every row, or will once they have run.
fn has_every_form_noted(graph: &mut Graph, table: &StoredTable) -> Result<bool> {
    // Only the stages that solve the rows take notes.
    let mut is_noted = table.settled_by.is_some();
    for &stage in &table.stages {
        let spec = graph.spec(stage);
        let fingerprint = spec.fingerprint;
        let has_unsolved_column = spec.columns.iter().any(|column| column.name == UNSOLVED);
        // Where rows have hidden cells, a stage with that column notes every form in any case.
        is_noted = is_noted && (has_unsolved_column || graph.past.decide_if_noted(fingerprint)?);
    }
    Ok(is_noted)
}

/// The recipe that gives stored rows their values back, or `None` if there is no way to them.
fn from_values(
    graph: &mut Graph,
    step: &Step,
    table: &StoredTable,
    output: &Output,
) -> Result<Option<Recipe>> {
    let source = &step.source;
    let has_forms = table.columns.iter().any(|column| column.name == "form");
    let has_hidden = source.heading.own_with(|role| role == Role::Hidden).next().is_some();
    // Without its form, a row's value comes from the notes or else from the solver. The solver is
    // no use if it needs hidden cells, which no table has, so then the notes must be complete.
    let has_values = has_forms
        || (source.solver.is_some() && (!has_hidden || has_every_form_noted(graph, table)?));
    if !has_values {
        return Ok(None);
    }
    table.stages.iter().for_each(|&stage| graph.want_forms(stage));
    let restored = Arc::new(RestoredRows::source(source, &table.stages, &table.columns));
    Ok(Some(Recipe::new(&restored, &[], output.clone())))
}

/// The cheaper of [`from_columns`] and [`from_values`] that is possible.
fn from_table(
    graph: &mut Graph,
    step: &Step,
    table: &StoredTable,
    output: &Output,
) -> Result<Option<Recipe>> {
    match from_columns(&step.source.heading, table, output) {
        Some(recipe) => Ok(Some(recipe)),
        None => from_values(graph, step, table, output),
    }
}

/// Makes a table with these `columns` of copies of some stored rows, which gain those that they lack.
/// Returns `false`, and adds nothing, if the rows would have to be solved again for that.
pub(super) fn add_copies(
    graph: &mut Graph,
    step: &Step,
    table: &StoredTable,
    columns: &[String],
    identity: &TableIdentity,
) -> Result<bool> {
    let heading = &step.source.heading;
    let output = Output::Table(columns.to_vec());
    let needed = heading.underlying(columns.to_vec());
    let is_missing = |(_, column): (usize, &Column)| {
        needed.contains(&column.name) && !table.columns.contains(column)
    };
    // A solver gives the cells that are known at once without solving the row.
    let is_cheap = |role: Role| role.is_known_at_once() && step.source.solver.is_some();
    let takes_work = |role: Role| role != Role::Unsolved && !is_cheap(role);
    let must_solve = heading.own_with(takes_work).any(is_missing);
    if must_solve && from_columns(heading, table, &output).is_none() {
        return Ok(false);
    }
    // A copy for each stage means that a table which grows copies only its new parts.
    let mut copies = Vec::new();
    for &stage in &table.stages {
        let part = StoredTable { stages: vec![stage], ..table.clone() };
        let Some(mut recipe) = from_table(graph, step, &part, &output)? else { return Ok(false) };
        // With `count_by`, the only rows are those of `NAME_top`, and they are all solved.
        recipe.has_unsolved_column =
            step.options.time_limit.is_some() && step.options.count_by.is_none();
        let mut copy = recipe.stage("add columns", &recipe.source.parts[0]);
        copy.spec.rank = graph.spec(stage).rank;
        copies.push(identity.adopt(copy));
    }
    for copy in copies {
        graph.add(copy);
    }
    Ok(true)
}

/// Adds the stages that make records from a step's rows. The rows are made again only if that costs
/// next to nothing, or if they were stored with no way back to their values.
pub(super) fn add_derived(
    graph: &mut Graph,
    role: &str,
    step: &Step,
    output: &Output,
) -> Result<Vec<StageId>> {
    let recipe = Recipe::new(&step.source, &step.options.conditions, output.clone());
    let from_source =
        Vec::from_iter(recipe.source.parts.iter().map(|part| recipe.stage(role, part)));
    if let Some(table) = &step.table {
        // Rows that need no solver are so cheap to make again that their values are not restored.
        let is_cheap = step.source.solver.is_none();
        // A run of format 1 made these records from the source, and goes on with those stages.
        let is_inherited = step.options.time_limit.is_none()
            && from_source.iter().all(|new| graph.is_inherited(new));
        let stored = if is_cheap || is_inherited {
            from_columns(&step.source.heading, table, output)
        } else {
            from_table(graph, step, table, output)?
        };
        if let Some(stored) = stored {
            return Ok(vec![graph.add(table.read_by(role, &stored))]);
        }
    }
    Ok(from_source.into_iter().map(|new| graph.add(new)).collect())
}

/// The output that makes a step's pool, and the greatest width in that pool.
fn pool_output(step: &Step) -> (Output, u64) {
    let widest = step.source.heading.values.and_then(|values| values.widest);
    (Output::Pool { has_width: widest.is_some() }, widest.unwrap_or(1))
}

pub(super) fn add_pool(graph: &mut Graph, step: &Step) -> Result<Pool> {
    let (output, widest) = pool_output(step);
    let scattered = add_derived(graph, "pool", step, &output)?;
    let order = step.source.heading.values.map(|values| values.order);
    let stage = match order {
        // The records are a pool already, with no shuffle.
        Some(Order::Sorted) if step.source.parts.len() == 1 && scattered.len() == 1 => scattered[0],
        _ => graph.gather(&scattered, order != Some(Order::Repeating)),
    };
    Ok(Pool { stage, widest })
}

/// The pool of a step's greatest rows, or `None` if their values cannot be had.
pub(super) fn add_top_pool(graph: &mut Graph, step: &Step) -> Result<Option<Pool>> {
    let Some(top) = &step.top else { return Ok(None) };
    let (output, widest) = pool_output(step);
    let Some(recipe) = from_table(graph, step, top, &output)? else { return Ok(None) };
    let scattered = graph.add(top.read_by("pool", &recipe));
    Ok(Some(Pool { stage: graph.gather(&[scattered], false), widest }))
}
