//! Rulesets written in Lua, run with no files, network, clock or randomness.
//!
//! A script either has a [shape](shaped), and is then [compiled](compiler) if it can be, or works
//! on [strings](script).
//!
//! A *check* is the engine's search for mistakes in a user's rules, which calls the script only to
//! test it. A *step* in this crate is a measure of a script's [work](budget), not a step of a sweep.

mod blind_conditions;
mod budget;
mod compiler;
mod creation_order;
mod message;
mod meter;
mod players;
mod results;
mod sandbox;
mod script;
mod shaped;
mod tokens;
mod wrong_players;

use std::sync::Arc;

use gamesweep_games::solve::{Catalogue, LoadedScript};

pub use self::budget::set_script_memory;
use self::{script::Script, shaped::Source};

/// Adds a script to a catalogue under `name`. Messages refer to it by its `path`. This fails if the
/// script does not load. A mistake in its rules is reported later, when the engine checks them.
pub fn add_script(
    catalogue: &mut Catalogue,
    name: &str,
    path: &str,
    text: String,
) -> Result<(), String> {
    // Lua's own interpreter passes over a first line such as `#!/usr/bin/lua`.
    let text = if text.starts_with('#') { format!("--{text}") } else { text };
    let source = Arc::new(Source::new(path, text));
    catalogue.add_script(name, path, move |parameters| load(&source, parameters))
}

/// Loads a script of either kind. One that defines `options` works on strings, whatever else it sets.
fn load(
    source: &Arc<Source>,
    parameters: &[(String, i64)],
) -> Result<LoadedScript<Script>, String> {
    let on_strings = || {
        let script = Script::load(&source.path, &source.text)?;
        let extras = script.extras();
        Ok(LoadedScript::OnStrings(script, extras))
    };
    match shaped::load(source, parameters) {
        Ok(Some(script)) => Ok(LoadedScript::WithShape(script)),
        Ok(None) => on_strings(),
        // If it loads neither way, the error to show is the one about its shape.
        Err(message) => on_strings().map_err(|_: String| message),
    }
}
