//! Rulesets written in Lua, run with no files, network, clock or randomness.

mod blind_tests;
mod budget;
mod creation_order;
mod message;
mod meter;
mod results;
mod sandbox;
mod script;
mod tokens;
mod wrong_players;

use gamesweep_games::solve::Catalogue;

pub use self::budget::set_script_memory;
use self::script::Script;

/// Adds a script to a catalogue under `name`. Messages call it by its `path`. It fails if the script
/// does not load; a mistake in its rules is reported when a library next checks them.
pub fn add_script(
    catalogue: &mut Catalogue,
    name: &str,
    path: &str,
    text: String,
) -> Result<(), String> {
    let own_path = path.to_owned();
    let load = move || Ok((Script::load(&own_path, &text)?, Script::EXTRAS));
    catalogue.add_script(name, path, load)
}
