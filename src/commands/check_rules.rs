//! `check-rules`: the checks that every command makes of a script, on every position in reach.

use std::{
    collections::HashSet,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::Result;
use gamesweep_games::{
    Arena, Fault, Player,
    shapes::Bounds,
    solve::{AnyRules, Catalogue},
};
use gamesweep_schemas::{BadInput, bad_input, counted, grouped};

use crate::{expressions::classified, resources::Limits, sources::read_file};

/// Without `--size`, sizes grow until there are this many positions.
const ENOUGH_POSITIONS: usize = 2000;
const DEFAULT_SIZE: u32 = 8;
const MOST_POSITIONS: usize = 10_000_000;
const MISTAKES_SHOWN: usize = 5;

#[derive(clap::Args)]
pub struct CheckRules {
    /// The Lua script
    script: PathBuf,
    /// Positions to start from [default: the smallest of the script's shape, or those that its
    /// `positions` lists]
    positions: Vec<String>,
    /// The largest size of those to start from [default: 8, or less if that lists thousands]
    #[arg(long, value_name = "N", conflicts_with = "positions", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    size: Option<u32>,
    #[command(flatten)]
    limits: Limits,
}

/// Adds a script to a catalogue under the name of its file, and returns that name.
pub fn add_script_file(catalogue: &mut Catalogue, path: &Path) -> Result<String> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let text = read_file(path)?;
    let added =
        gamesweep_sweeps::add_script(catalogue, Some(&name), &path.to_string_lossy(), &text);
    Ok(added.map_err(BadInput)?)
}

impl CheckRules {
    pub fn run(self, mut catalogue: Catalogue) -> Result<()> {
        let memory = usize::try_from(self.limits.resolve().memory).unwrap_or(usize::MAX);
        self.limits.limit_script_memory();
        let name = add_script_file(&mut catalogue, &self.script)?;
        let mut library = catalogue.library();
        let rules = &library.open(&name)?;
        let arena = &mut Arena::with_budget(memory / 2);
        let starts = self
            .starts(rules)
            .map_err(|fault| bad_input!("{fault}; or give positions after the script's name"))?;
        let reachable = Reachable::starting_at(rules, starts).map_err(classified)?;
        let checked = counted(reachable.positions.len() as u64, "position");
        let mut out = std::io::stdout().lock();
        let mut mistakes = library.mistakes(&name, &reachable.positions, arena);
        // Positions that have a part in common share the mistake in it.
        let mut messages = HashSet::new();
        mistakes.retain(|mistake| messages.insert(mistake.message.clone()));
        for mistake in mistakes.iter().take(MISTAKES_SHOWN) {
            writeln!(out, "{}", mistake.message)?;
        }
        if !mistakes.is_empty() {
            let script = self.script.display();
            return Err(bad_input!("{script} is wrong on {} of {checked}", mistakes.len()));
        }
        // The checks skip a position that has no value, such as one in a cycle of moves. So each is
        // evaluated here, to report that.
        for position in &reachable.positions {
            let values = arena.with_room(|arena| {
                rules.position(position)?.plain_value(arena)?;
                rules.value(arena, position)
            });
            values.map_err(|fault| classified(at(position, fault)))?;
        }
        if reachable.positions.is_empty() {
            return Err(bad_input!(
                "`positions` lists nothing to check: give a larger --size, or positions after the script's name"
            ));
        }
        writeln!(
            out,
            "{}: splitting and symmetry agree with plain evaluation on {checked}",
            self.script.display()
        )?;
        if rules.is_impartial() {
            writeln!(out, "both players have the same options in each of them")?;
        }
        let (splitting, symmetry) = match rules.script() {
            Some(_) => ("regions", "symmetry"),
            None => ("components", "normalize"),
        };
        for (function, changed) in [(splitting, reachable.split), (symmetry, reachable.normalized)]
        {
            match changed {
                0 => writeln!(out, "`{function}` is not defined, or changes none of them"),
                _ => writeln!(out, "`{function}` changes {} of them", grouped(changed)),
            }?;
        }
        match rules.script().map(|script| &script.why_interpreted) {
            Some(None) => {
                writeln!(out, "it is compiled, and agrees with the interpreter on all of them")
            }
            Some(Some(reason)) => writeln!(out, "it is not compiled: {reason}"),
            None => writeln!(out, "it is not compiled: only a script with a `shape` can be"),
        }?;
        Ok(())
    }

    fn starts(&self, rules: &AnyRules) -> Result<Vec<String>, Fault> {
        if !self.positions.is_empty() {
            return Ok(self.positions.clone());
        }
        let mut starts = Vec::new();
        // Adds the positions of some sizes, and returns how many there are by now.
        let mut take = |sizes| {
            rules.list(sizes, |_, positions| {
                // A script with a shape has far more small positions than one that lists its own,
                // so its listing may be cut short within a size.
                let may_be_cut = rules.script().is_some() && self.size.is_none();
                if !may_be_cut || starts.len() < ENOUGH_POSITIONS {
                    starts.extend(positions);
                }
                Ok::<_, Fault>(())
            })?;
            Ok::<_, Fault>(starts.len())
        };
        match self.size {
            Some(size) => _ = take(Bounds::up_to(size))?,
            None => {
                for size in 1..=DEFAULT_SIZE {
                    if take(Bounds::just(size))? >= ENOUGH_POSITIONS {
                        break;
                    }
                }
            }
        }
        Ok(starts)
    }
}

fn at(position: &str, fault: Fault) -> Fault {
    fault.at(|| format!("position \"{position}\""))
}

/// Some positions and all their subpositions.
struct Reachable {
    /// The positions, smallest first.
    positions: Vec<String>,
    /// How many of them `components` changes, and how many `normalize` does.
    split: u64,
    normalized: u64,
}

impl Reachable {
    fn starting_at(rules: &AnyRules, mut pending: Vec<String>) -> Result<Self, Fault> {
        let mut seen = HashSet::new();
        pending.retain(|position| seen.insert(position.clone()));
        let mut by_size = Vec::new();
        let mut split = 0;
        let mut normalized = 0;
        while let Some(text) = pending.pop() {
            let mut visit = || {
                let position = rules.position(&text)?;
                by_size.push((position.size()?, text.len(), text.clone()));
                split += u64::from(position.components()? != [text.as_str()]);
                normalized += u64::from(position.normalized()? != text);
                for player in Player::BOTH {
                    let parts = position.options_in_parts(player)?.into_iter().flatten();
                    pending.extend(parts.filter(|part| seen.insert(part.clone())));
                }
                Ok(())
            };
            visit().map_err(|fault| at(&text, fault))?;
            if seen.len() > MOST_POSITIONS {
                let most = grouped(MOST_POSITIONS as u64);
                return Err(Fault::from(format!(
                    "more than {most} positions can be reached, which is too many to check: does \
                     play end? If it does, start from smaller ones"
                )));
            }
        }
        by_size.sort_unstable();
        let positions = by_size.into_iter().map(|(_, _, text)| text).collect();
        Ok(Self { positions, split, normalized })
    }
}
