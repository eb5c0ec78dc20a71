//! The keys `with` and `where`.

use std::sync::Arc;

use anyhow::Result;
use gamesweep_games::{
    notation::{Expression, Relation, Type},
    solve::Library,
};

use crate::{
    file::document::Item,
    table::{Formula, Heading, Input, check_column_name, revisions_in},
};

/// One column may read another, so this also bounds the depth of a row's arithmetic.
const MOST_COMPUTED: usize = 100;

/// A formula that a row must meet.
pub(crate) type Condition = Formula;

/// Adds the columns of `with` to a heading. Each may use those before it.
pub(super) fn add_computed(with: Item, heading: &mut Heading, library: &mut Library) -> Result<()> {
    for (place, item) in with.keys()?.items().into_iter().enumerate() {
        if place == MOST_COMPUTED {
            return Err(item.key_error(format!("`with` takes at most {MOST_COMPUTED} columns")));
        }
        check_column_name(item.key, &heading.names()).map_err(|cause| item.key_error(cause))?;
        let parsed = Expression::parse_formula(&item.entry()?, &heading.variables(), library);
        let expression = parsed.map_err(|error| item.error(error.to_string()))?;
        heading.add_computed(item.key, Arc::new(formula(item, expression, heading, library)?));
    }
    Ok(())
}

/// The conditions of `where`. A condition with `and` is split, so that a half which needs no value
/// can rule a row out before it is solved.
pub(super) fn conditions(
    list: Item,
    heading: &Heading,
    library: &mut Library,
) -> Result<Vec<Condition>> {
    let mut conditions = Vec::new();
    for item in list.list() {
        let parsed = Expression::parse_condition(item.text()?, &heading.variables(), library);
        for part in parsed.map_err(|error| item.error(error.to_string()))?.conjuncts() {
            conditions.push(formula(item, part, heading, library)?);
        }
    }
    Ok(conditions)
}

pub(super) fn formula(
    item: Item,
    expression: Expression,
    heading: &Heading,
    library: &mut Library,
) -> Result<Formula> {
    let mut inputs = Vec::new();
    for (variable, column) in heading.variables().into_iter().enumerate() {
        if expression.uses(variable) {
            let is_rounded = column.kind == Type::Number && heading.formula(column.name).is_some();
            let is_stored_whole = column.kind != Type::Game && !is_rounded;
            inputs.push(Input { variable, name: column.name.to_owned(), is_stored_whole });
        }
    }
    let revisions = revisions_in(&expression, library)?;
    Ok(Formula { text: normalize_spaces(&item.entry()?), expression, inputs, revisions })
}

/// Rewrites `mean<1` as `mean < 1`, so that the two give one fingerprint. Other spaces may matter,
/// and stay.
fn normalize_spaces(text: &str) -> String {
    let text = text.trim();
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let column = &text[..text.len() - rest.len()];
    let rest = rest.trim_start();
    for (relation, _) in Relation::SPELLINGS {
        if let Some(operand) = rest.strip_prefix(relation) {
            return format!("{column} {relation} {}", operand.trim_start());
        }
    }
    text.to_owned()
}
