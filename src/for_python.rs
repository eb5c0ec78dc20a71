//! What the Python package shares with the command line. None of it is promised: any release may
//! change it.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::Result;
use clap::Parser;
use gamesweep_games::solve::Catalogue;
use gamesweep_schemas::bad_input;
use gamesweep_store::{Depth, Survey};

use crate::{
    Cli,
    commands::{run::Run, status::Status},
    log,
    resources::{self, Limits},
};
pub use crate::{
    commands::{
        eval::LONGEST_TEXT,
        solve::Solution,
        sql::{files_of, views_of},
    },
    draw::value as draw,
    expressions::excerpt,
    programs::{Program, Programs},
    rule_files::add_script_files,
};

/// Runs a whole command line, and returns its exit status.
pub fn main(arguments: Vec<OsString>, programs: &Programs) -> u8 {
    Cli::new().exit_status(arguments.into_iter(), programs)
}

/// Sets a process up as every command does, and returns the memory that its arena may take.
pub fn take_over_process() -> usize {
    log::start();
    resources::raise_file_limit();
    Limits::default().limit_script_memory();
    Limits::default().arena_budget()
}

#[derive(Parser)]
#[command(no_binary_name = true)]
struct RunArguments {
    #[command(flatten)]
    run: Run,
}

/// Does `gamesweep run` with these arguments, and returns the run directory. If `text` is given,
/// that is the sweep, and the argument only names it.
pub fn run(arguments: Vec<OsString>, text: Option<String>) -> Result<PathBuf> {
    let RunArguments { run } = RunArguments::try_parse_from(arguments).map_err(|error| {
        let message = error.to_string();
        bad_input!("{}", message.lines().next().unwrap_or_default().trim_start_matches("error: "))
    })?;
    Ok(run.compute(text, Catalogue::default())?.root().to_owned())
}

/// What `gamesweep status --json` prints.
pub fn status(run: &Path) -> Result<String> {
    let survey = Survey::of_directory(run, Depth::Labels)?;
    Ok(serde_json::to_string(&Status::of(&survey))?)
}
