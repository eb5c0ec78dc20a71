//! Pools and rankings, which are made from a step's rows without computing those again.

use std::sync::Arc;

use anyhow::Result;

use super::step::{Step, Stored};
use crate::{
    graph::{Graph, NewStage, Pool, StageId},
    rows::{Output, Recipe, Revival, TableRows},
    table::{Order, Role, UNSOLVED},
};

/// The stage that reads stored rows, if their columns are all that is needed.
pub(super) fn from_columns(role: &str, table: &Stored, output: &Output) -> Option<NewStage> {
    let stored = Arc::new(TableRows::source(&table.stages, &table.columns));
    let mut new = Recipe::from_stored(&stored, &[], output)?.stage(role, &stored.parts[0]);
    new.spec.after.extend(table.settled_by);
    Some(new)
}

/// Whether the form of every row of a table is in its units' notes, or will be.
fn is_noted(graph: &mut Graph, table: &Stored) -> Result<bool> {
    // Only the stages that solve the rows take notes.
    let mut is_noted = table.settled_by.is_some();
    for &stage in &table.stages {
        let spec = graph.spec(stage);
        let (fingerprint, is_flagged) =
            (spec.fingerprint, spec.columns.iter().any(|column| column.name == UNSOLVED));
        is_noted = is_noted && (is_flagged || graph.past.is_noted(fingerprint)?);
    }
    Ok(is_noted)
}

/// The stage that gives stored rows their values back, if that can be done.
fn from_values(
    graph: &mut Graph,
    role: &str,
    step: &Step,
    table: &Stored,
    output: &Output,
) -> Result<Option<NewStage>> {
    let source = &step.source;
    let has_forms = table.columns.iter().any(|column| column.name == "form");
    let is_solvable = source.heading.own_with(|role| role == Role::Hidden).next().is_none();
    if source.solver.is_none() || !(has_forms || is_solvable || is_noted(graph, table)?) {
        return Ok(None);
    }
    table.stages.iter().for_each(|&stage| graph.revive(stage));
    let revival = Arc::new(Revival::source(source, &table.stages, &table.columns));
    let mut new = Recipe::new(&revival, &[], output.clone()).stage(role, &revival.parts[0]);
    new.spec.after.extend(table.settled_by);
    Ok(Some(new))
}

/// Adds stages of records from a step's rows. Those are made again only if they cost next to
/// nothing, or were stored with no way back to their values.
pub(super) fn add_derived(
    graph: &mut Graph,
    role: &str,
    step: &Step,
    output: &Output,
) -> Result<Vec<StageId>> {
    if let Some(new) = step.table.as_ref().and_then(|table| from_columns(role, table, output)) {
        return Ok(vec![graph.add(new)]);
    }
    let recipe = Recipe::new(&step.source, &step.shape.conditions, output.clone());
    let again = Vec::from_iter(recipe.source.parts.iter().map(|part| recipe.stage(role, part)));
    let is_begun =
        step.shape.time_limit.is_none() && again.iter().all(|new| graph.is_inherited(new));
    if let Some(table) = step.table.as_ref().filter(|_| !is_begun)
        && let Some(new) = from_values(graph, role, step, table, output)?
    {
        return Ok(vec![graph.add(new)]);
    }
    Ok(again.into_iter().map(|new| graph.add(new)).collect())
}

fn pool_output(step: &Step) -> (Output, u64) {
    let widest = step.source.heading.values.and_then(|values| values.widest);
    (Output::Pool { has_width: widest.is_some() }, widest.unwrap_or(1))
}

pub(super) fn add_pool(graph: &mut Graph, step: &Step) -> Result<Pool> {
    let (output, widest) = pool_output(step);
    let scattered = add_derived(graph, "pool", step, &output)?;
    let order = step.source.heading.values.map(|values| values.order);
    let stage = match order {
        Some(Order::Sorted) if step.source.parts.len() == 1 && scattered.len() == 1 => scattered[0],
        _ => graph.gather(&scattered, order != Some(Order::Repeating)),
    };
    Ok(Pool { stage, widest })
}

/// The pool of a step's greatest rows, if their values can be had.
pub(super) fn add_top_pool(graph: &mut Graph, step: &Step) -> Result<Option<Pool>> {
    let (Some(top), (output, widest)) = (&step.top, pool_output(step)) else { return Ok(None) };
    let new = match from_columns("pool", top, &output) {
        Some(new) => Some(new),
        None => from_values(graph, "pool", step, top, &output)?,
    };
    let scattered = new.map(|new| graph.add(new));
    Ok(scattered.map(|stage| Pool { stage: graph.gather(&[stage], false), widest }))
}
