//! The commands and their flags.

use std::{io::Write, path::PathBuf};

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use gamesweep_games::solve::Catalogue;

use crate::{
    commands::{
        check_rules, coordinator, eval, fetch, plan, report, run, solve, sql, status, submit,
        verify, worker,
    },
    programs::Programs,
};

/// The values and winners of combinatorial games, by the million: resumable, stored as Parquet, queried with DuckDB.
#[derive(Parser)]
#[command(
    name = "gamesweep",
    version,
    after_help = "\
Examples:
  gamesweep run survey
  gamesweep sql runs/survey \"SELECT outcome, count(*) FROM day3 GROUP BY ALL\"
  gamesweep eval '{2|-1} + ^*'

Exit status: 0 is complete, 2 is bad input, 1 is anything else."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compute a sweep on this machine; run again, it resumes
    #[command(after_help = "\
Examples:
  gamesweep run survey
  gamesweep run mine.toml --out runs/mine --threads 4 --memory 8GiB
  gamesweep run mine.toml --out /shared/mine --shard 3/100")]
    Run(run::Run),
    /// Carry on with the sweep that a run has stored
    #[command(after_help = "Example:\n  gamesweep resume runs/survey --memory 16GiB")]
    Resume(run::Resume),
    /// Show a sweep's steps and their sizes, without computing them
    #[command(after_help = "Example:\n  gamesweep plan day-four")]
    Plan {
        /// A sweep file, or the name of a built-in example
        sweep: PathBuf,
    },
    /// Hand out a sweep's units to workers, and store their results
    #[command(after_help = "\
Example:
  gamesweep coordinator mine.toml --out runs/mine --listen 0.0.0.0:7457
  gamesweep worker --join runs/mine/join.toml")]
    Coordinator(coordinator::Coordinate),
    /// Compute units for a coordinator until its run ends
    #[command(after_help = "Example:\n  gamesweep worker --join runs/mine/join.toml --threads 16")]
    Worker(worker::Work),
    /// Launch a coordinator and workers on a cluster
    #[command(subcommand)]
    Submit(submit::Submit),
    /// Copy a run from its coordinator
    #[command(
        after_help = "Example:\n  gamesweep fetch --join join.toml --address 127.0.0.1:7457 --out runs/mine"
    )]
    Fetch(fetch::Fetch),
    /// Show how far a run has come, and who is working on it
    #[command(after_help = "Example:\n  gamesweep status runs/survey --json")]
    Status {
        /// The run directory
        run: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Check every file of a run
    #[command(after_help = "Example:\n  gamesweep verify runs/survey --recompute 5%")]
    Verify(verify::Verify),
    /// Query a run with your `duckdb`
    #[command(after_help = "\
Examples:
  gamesweep sql runs/survey
  gamesweep sql runs/survey \"SELECT value, mean FROM day2\" --format latex --typeset
  gamesweep sql runs/survey \"FROM plateau\" --format xlsx --out plateau.xlsx
  gamesweep sql runs/survey \"SELECT width, contexts FROM day4_by_width\" --format bfile")]
    Sql(sql::Sql),
    /// Evaluate expressions, from the arguments or from lines of standard input
    #[command(after_help = "\
Examples:
  gamesweep eval '{2|-1} + ^*' 'cool({3|-1}, 1)' '^ > *2'
  gamesweep eval --moves 'domineering(\"...|...\")'
  gamesweep eval --svg '{4|1||-1}' > thermograph.svg
  gamesweep eval --json < games.txt")]
    Eval(eval::Eval),
    /// Find who wins a position or a sum, and how, without its value
    #[command(after_help = "\
Examples:
  gamesweep solve 'domineering(\"7x7\")'
  gamesweep solve 'clobber(\"3x5\") + nogo(\"1x12\") + {1|0}'
  gamesweep solve --misere --grundy 'cram(\"3x8\")'
  gamesweep solve --json < sums.txt")]
    Solve(solve::Solve),
    /// Write one self-contained HTML page about a run
    #[command(after_help = "Example:\n  gamesweep report runs/survey --out survey.html")]
    Report {
        /// The run directory
        run: PathBuf,
        /// Where to write it; `-` is standard output [default: RUN/report.html]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Test a Lua ruleset's splitting, symmetry and impartiality against plain evaluation
    #[command(after_help = "\
Examples:
  gamesweep check-rules mygame.lua
  gamesweep check-rules mygame.lua xx.xxx x.x.xx")]
    CheckRules(check_rules::CheckRules),
    /// List the built-in sweeps, or print one
    #[command(after_help = "Example:\n  gamesweep examples survey > mine.toml")]
    Examples {
        /// A sweep, or a file that one of them names
        name: Option<String>,
    },
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(gamesweep completions bash)")]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub fn run(self, catalogue: Catalogue, programs: &Programs) -> Result<()> {
        crate::resources::raise_file_limit();
        match self {
            Self::Run(command) => command.run(catalogue),
            Self::Resume(command) => command.run(catalogue),
            Self::Plan { sweep } => plan::run(&sweep, catalogue),
            Self::Coordinator(command) => command.run(catalogue),
            Self::Worker(command) => command.run(catalogue),
            Self::Submit(command) => command.run(catalogue, programs),
            Self::Fetch(command) => command.run(),
            Self::Status { run, json } => status::run(&run, json),
            Self::Verify(command) => command.run(catalogue),
            Self::Sql(command) => command.run(programs.duckdb()),
            Self::Eval(command) => command.run(catalogue),
            Self::Solve(command) => command.run(catalogue),
            Self::Report { run, out } => report::run(&run, out.as_deref(), &catalogue),
            Self::CheckRules(command) => command.run(catalogue),
            Self::Examples { name } => crate::examples::print(name.as_deref()),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "gamesweep", &mut script);
                Ok(std::io::stdout().write_all(&script)?)
            }
        }
    }
}
