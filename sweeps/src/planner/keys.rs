//! Refusing a key that a step does not take, with advice on what was meant.

use anyhow::Result;
use gamesweep_games::notation::nearest;

use crate::{
    file::document::{Item, Keys},
    inputs::all::BOUNDS,
};

/// Refuses the first key that is not `known`. Numbers under an unknown name are most likely a
/// parameter of `for`, or a bound of `all`, that was written outside its table.
pub(super) fn check_keys(keys: Keys, known: &[&str]) -> Result<()> {
    let unknown = keys.items().into_iter().find(|item| !known.contains(&item.key));
    if let Some(item) = unknown
        && let Some(table) = table_for(item, known)
    {
        let key = item.key;
        return Err(item.key_error(format!(
            "unknown key `{key}`; did you mean `{table} = {{ {key} = ... }}`?"
        )));
    }
    keys.allow(known)
}

/// The known key within which an item probably belongs.
fn table_for(item: Item, known: &[&str]) -> Option<&'static str> {
    // `n` is itself short for a parameter of `for`, so it is no better guess than that.
    if nearest(item.key, known.iter().copied()).is_some_and(|key| key != "n") {
        return None;
    }
    let is_range = item.keys().is_ok_and(|range| range.get("from").or(range.get("to")).is_some());
    let is_number = |member: &Item| member.text().is_err() && member.entry().is_ok();
    if !is_range && !item.list().iter().any(is_number) {
        return None;
    }
    let table = if BOUNDS.contains(&item.key) && known.contains(&"all") { "all" } else { "for" };
    // A lone number under a long name, such as `threads = 4`, is hardly a parameter.
    let is_setting = table == "for" && is_number(&item) && item.key.len() > 2;
    (known.contains(&table) && !is_setting).then_some(table)
}
