//! The sweeps that are built in, and the files that they name.

use std::io::Write;

use anyhow::Result;
use gamesweep_games::notation::unknown;
use gamesweep_schemas::bad_input;

macro_rules! built_in {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../examples/", $name)))),*] };
}

static FILES: &[(&str, &str)] = built_in![
    "survey.toml",
    "days.toml",
    "stops.toml",
    "switches.toml",
    "reports.toml",
    "universes.toml",
    "end-nim.toml",
    "day-four.toml",
    "domineering.toml",
    "clobber.toml",
    "snort.toml",
    "toads-and-frogs.toml",
    "conjectures.toml",
    "octal.toml",
    "subtraction.toml",
    "hexadecimal.toml",
    "misere.toml",
    "squares.toml",
    "wythoff.toml",
    "staircase.toml",
    "chomp.toml",
    "queens.toml",
    "node-kayles.toml",
    "placement.toml",
    "fair-shares.toml",
    "cumulative.toml",
    "pnim.toml",
    "kayles.toml",
    "push.toml",
    "typical.toml",
    "exact-count.toml",
    "who-wins.toml",
    "clobber-6x6.toml",
    "records.toml",
    "cold-share.toml",
    "bends.toml",
    "undecided.toml",
    "reach.toml",
    "merged.toml",
    "end-nim-rows.toml",
    "hottest-regions.toml",
    "squares.lua",
    "wythoff.lua",
    "staircase.lua",
    "chomp.lua",
    "queens.lua",
    "node-kayles.lua",
    "placement.lua",
    "fair-shares.lua",
    "cumulative.lua",
    "pnim.lua",
    "kayles.lua",
    "push.lua",
    "graphs.g6"
];

pub fn file(name: &str) -> Option<&'static str> {
    FILES.iter().find(|file| file.0 == name).map(|file| file.1)
}

/// Each sweep's name and text.
pub fn sweeps() -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().filter_map(|(name, text)| Some((name.strip_suffix(".toml")?, *text)))
}

pub fn sweep(name: &str) -> Option<&'static str> {
    sweeps().find(|sweep| sweep.0 == name).map(|sweep| sweep.1)
}

/// Prints one example, or lists them all by the comment on their first line.
pub fn print(name: Option<&str>) -> Result<()> {
    let mut out = std::io::stdout().lock();
    let names =
        Vec::from_iter(FILES.iter().map(|(name, _)| name.strip_suffix(".toml").unwrap_or(name)));
    if let Some(name) = name {
        let text = sweep(name)
            .or_else(|| file(name))
            .ok_or_else(|| bad_input!("{}", unknown("example", name, &names)))?;
        for (named, _) in FILES.iter().filter(|file| text.contains(&format!("\"{}\"", file.0))) {
            tracing::info!("it needs this file too: gamesweep examples {named} > {named}");
        }
        return Ok(out.write_all(text.as_bytes())?);
    }
    let width = names.iter().map(|name| name.len()).max().unwrap_or(0);
    for (name, text) in sweeps() {
        let title = text.lines().next().unwrap_or_default().trim_start_matches(['#', '-', ' ']);
        writeln!(out, "{name:<width$}  {title}")?;
    }
    let others =
        Vec::from_iter(FILES.iter().map(|file| file.0).filter(|name| !name.ends_with(".toml")));
    Ok(writeln!(out, "\nFiles that they name: {}", others.join(", "))?)
}
