//! The table `[queries]`, and the names that a run's views take.

use std::collections::HashMap;

use anyhow::Result;
use gamesweep_schemas::{Plan, Query, Table, views};

use crate::file::document::{Item, Keys, PLAIN_NAME, is_plain_name};

/// Reads the queries. A name such as `decides(names)` makes a table macro.
pub(crate) fn parse(queries: Keys) -> Result<Vec<Query>> {
    let query = |item: Item| {
        let call = item.key.strip_suffix(')').and_then(|call| call.split_once('('));
        let name = call.map_or(item.key, |(name, _)| name);
        let parameters = Vec::from_iter(
            call.iter().flat_map(|(_, list)| list.split(',')).map(|word| word.trim().to_owned()),
        );
        if let Some(word) = [name]
            .into_iter()
            .chain(parameters.iter().map(String::as_str))
            .find(|word| !is_plain_name(word))
        {
            return Err(item.key_error(format!("`{word}` {PLAIN_NAME}")));
        }
        let query =
            Query { name: name.to_owned(), parameters, sql: item.text()?.trim().to_owned() };
        views::check_text(&query)
            .map_err(|cause| item.error(format!("query `{name}`: {cause}")))?;
        Ok(query)
    };
    queries.items().into_iter().map(query).collect()
}

/// Refuses the names that would change what something else means in SQL. A run that already has
/// such a name still resumes, and its views leave out what has the name.
pub(crate) fn check_nothing_is_hidden(
    plan: &Plan,
    steps: Keys,
    queries: Option<Keys>,
) -> Result<()> {
    for table in plan.tables() {
        let step = steps.required(table.step)?;
        views::check_view_name(table.name)
            .map_err(|cause| step.key_error(format!("table `{}`: {cause}", table.name)))?;
        let mut taken = HashMap::new();
        for column in table.columns {
            if let Some(other) = taken.insert(column.name.to_lowercase(), &column.name) {
                return Err(step.key_error(format!(
                    "the columns `{other}` and `{}` of `{}` would collide in SQL, which ignores case",
                    column.name, table.name
                )));
            }
        }
    }
    for (query, item) in plan.queries.iter().zip(queries.iter().flat_map(|queries| queries.items()))
    {
        views::check_query_name(query)
            .map_err(|cause| item.key_error(format!("query `{}`: {cause}", query.name)))?;
    }
    Ok(())
}

/// Refuses two views whose names are one in SQL, which ignores case.
pub(crate) fn check_names(plan: &Plan, steps: Keys, queries: Option<Keys>) -> Result<()> {
    let mut views = Vec::new();
    for Table { name: table, step, .. } in plan.tables() {
        let step = steps.required(step)?;
        views.push((table.to_owned(), format!("a table of step `{}`", step.key), step));
        views.push((format!("{table}_partial"), format!("the unfinished table `{table}`"), step));
    }
    for (query, item) in plan.queries.iter().zip(queries.iter().flat_map(|queries| queries.items()))
    {
        views.push((query.name.clone(), format!("query `{}`", query.name), item));
    }
    let mut taken = HashMap::new();
    for (name, what, item) in views {
        if let Some(other) = taken.insert(name.to_lowercase(), what.clone()) {
            return Err(item.key_error(format!("the name `{name}` would collide in SQL, which ignores case: it is both {other} and {what}")));
        }
    }
    Ok(())
}
