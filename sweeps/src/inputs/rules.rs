//! The key `rules`: a ruleset by name, heap rules, or a script.

use anyhow::Result;
use gamesweep_games::{
    heaps::HeapRules,
    notation::unknown,
    solve::{AnyRules, Catalogue},
};
use gamesweep_schemas::Fingerprint;

use super::reading::Reading;
use crate::file::{document::Item, files::Files, text::decode};

/// How the names of a sweep's scripts start in a catalogue.
const PREFIX: &str = "script:";

/// Adds a script to a catalogue, under `name` or else one made from its text, and returns the name.
pub fn add_script(
    catalogue: &mut Catalogue,
    name: Option<&str>,
    path: &str,
    bytes: &[u8],
) -> Result<String, String> {
    let text = decode(bytes).map_err(|cause| format!("{path}: {cause}"))?;
    let from_text = format!("{PREFIX}{}", Fingerprint::of(&text));
    let is_there = name.is_none() && catalogue.library().spelling(&from_text).is_some();
    let name = name.map_or(from_text, str::to_owned);
    if !is_there {
        gamesweep_scripts::add_script(catalogue, &name, path, text)?;
    }
    Ok(name)
}

/// A line for the log, if the rules are a script with a shape that is not compiled.
pub fn note_if_interpreted(rules: &AnyRules) -> Option<String> {
    let reason = rules.script()?.why_interpreted.as_ref()?;
    Some(format!("{reason}. So the script is interpreted, which is slower"))
}

/// The rules that `item` names, and their name in the catalogue. A script's is made from its text,
/// so that an edited script is another step.
pub(crate) fn open(
    item: Item,
    files: &dyn Files,
    reading: &dyn Reading,
    catalogue: &mut Catalogue,
) -> Result<(String, AnyRules)> {
    let written = item.text()?;
    let name = if written.to_lowercase().ends_with(".lua") {
        let script = files.read(written).map_err(|error| item.error(format!("{error:#}")))?;
        add_script(catalogue, None, written, &reading.script(&script)?)
            .map_err(|error| item.error(error))?
    } else if catalogue.library().spelling(written).is_none() && HeapRules::is_meant_by(written) {
        written.parse::<HeapRules>().map_err(|error| item.error(error))?.to_string()
    } else {
        let library = catalogue.library();
        let Some(name) = library.spelling(written) else {
            let known = Vec::from_iter(library.names().filter(|name| !name.starts_with(PREFIX)));
            let cause = unknown("ruleset", written, &known);
            return Err(item.error(format!(
                "{cause}, or heap rules such as `0.77`, or a file that ends in .lua"
            )));
        };
        name.to_owned()
    };
    let rules = catalogue.library().open(&name).map_err(|fault| item.error(fault.to_string()))?;
    Ok((name, rules))
}
