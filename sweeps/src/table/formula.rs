//! Expressions over the columns of a row, and the names that such columns may have.

use gamesweep_games::{
    Fault,
    notation::{Expression, is_keyword, is_variable_name},
    solve::Library,
};

use crate::file::document::{PLAIN_NAME, is_plain_name};

/// Under a `time_limit`, the column that says why a row has no value.
pub(crate) const UNSOLVED: &str = "unsolved";
/// The last column of the table of a step with `count_by`.
pub(crate) const COUNT: &str = "count";

/// The column that `maximize` gives.
pub(crate) const SCORE: &str = "score";

/// An expression that finds its columns by name, so that it also serves rows that are read back.
#[derive(Clone)]
pub(crate) struct Formula {
    pub text: String,
    pub expression: Expression,
    pub inputs: Vec<Input>,
    /// The revisions of the rulesets and value columns that it calls, and of its notation.
    pub revisions: Vec<(String, u32)>,
}

/// A column that a formula reads.
#[derive(Clone)]
pub(crate) struct Input {
    /// Its place among the expression's variables.
    pub variable: usize,
    pub name: String,
    /// Whether a stored cell holds the exact value. A game's text does not, and nor does the double
    /// for 1/3.
    pub is_stored_whole: bool,
}

/// The notation of an expression, and the rulesets and facts that it calls, each with its revision.
pub(crate) fn revisions_in(
    expression: &Expression,
    library: &mut Library,
) -> Result<Vec<(String, u32)>, Fault> {
    let facts = expression.facts().map(|fact| (fact.name.to_owned(), fact.revision));
    let mut revisions = Vec::from_iter(facts);
    revisions.push(("notation".to_owned(), expression.revision()));
    for rules in expression.rulesets() {
        revisions.push((rules.to_owned(), library.open(rules)?.revision()));
    }
    Ok(revisions)
}

/// Refuses a name for a new column that expressions could not use, or SQL tell from another.
pub(crate) fn check_column_name(name: &str, taken: &[&str]) -> Result<(), String> {
    if !is_plain_name(name) {
        return Err(format!("`{name}` {PLAIN_NAME}"));
    }
    if !is_variable_name(name) {
        return Err(format!("`{name}` cannot be a name: `v`, `vv`, `v3` and their like are downs"));
    }
    if is_keyword(name) {
        return Err(format!("`{name}` cannot be a name, since conditions use that word"));
    }
    let mut taken = taken.iter().chain(&[UNSOLVED, COUNT]);
    match taken.find(|other| other.eq_ignore_ascii_case(name)) {
        Some(other) => Err(format!("`{name}` would collide with the column `{other}`")),
        None => Ok(()),
    }
}
