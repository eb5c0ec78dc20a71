//! Large enumerations of short partizan games. Most people use the `gamesweep` command; this
//! library is for computing with single values, and for sweeping a ruleset written in Rust.
//!
//! # Values
//!
//! ```
//! use std::cmp::Ordering;
//!
//! use gamesweep::{Outcome, Rational, Value};
//!
//! let switch: Value = "{2|-1}".parse()?;
//! assert_eq!(switch.temperature()?, Rational::new(3, 2));
//! assert_eq!(switch.outcome()?, Outcome::N);
//! assert_eq!(switch.plus(&switch)?, "1".parse()?);
//! assert_eq!(switch.compare(&"domineering('..|..')".parse()?)?, Some(Ordering::Greater));
//! # Ok::<(), gamesweep::Error>(())
//! ```
//!
//! # Your own ruleset
//!
//! Implement [`Ruleset`], and give it to [`Cli`]. The program that results is `gamesweep` with
//! one more name for `rules`. `examples/subtraction.rs` is a whole one.

mod arguments;
mod commands;
mod describe;
mod draw;
mod examples;
mod expressions;
mod false_rules;
#[doc(hidden)]
pub mod for_python;
mod log;
mod opening;
mod preview;
mod programs;
mod resources;
mod room;
mod rule_files;
mod searches;
mod shell;
mod so_far;
mod sources;
mod supervise;

use std::{ffi::OsString, process::ExitCode};

use clap::Parser;
use gamesweep_games::solve::Catalogue;
pub use gamesweep_games::{
    Outcome, Player, Rational,
    rules::Ruleset,
    value::{Error, Value},
};
use gamesweep_schemas::BadInput;
use programs::Programs;

/// The `gamesweep` command line, with any rulesets of your own.
#[derive(Default)]
pub struct Cli {
    catalogue: Catalogue,
}

impl Cli {
    /// The command line with the built-in rulesets.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a ruleset, of which each thread makes its own copy.
    ///
    /// Stored results go by `name` alone, so change it whenever you change the rules.
    #[must_use]
    pub fn ruleset<R: Ruleset>(
        mut self,
        name: &str,
        make: impl Fn() -> R + Send + Sync + 'static,
    ) -> Self {
        self.catalogue.add(name, make);
        self
    }

    /// Runs the command that the program's arguments give. Return the result from `main`: threads
    /// of an interrupted run end only with the process.
    pub fn main(self) -> ExitCode {
        self.exit_status(std::env::args_os(), &Programs::default()).into()
    }

    fn exit_status(self, arguments: impl Iterator<Item = OsString>, programs: &Programs) -> u8 {
        let arguments =
            arguments::Arguments::parse_from(expressions::escape_negative_games(arguments));
        log::start();
        resources::Limits::default().limit_script_memory();
        let Err(error) = arguments.command.run(self.catalogue, programs) else {
            return 0;
        };
        let kind = error.downcast_ref::<std::io::Error>().map(std::io::Error::kind);
        // Whoever was reading the output, such as `head`, has what they wanted.
        if kind == Some(std::io::ErrorKind::BrokenPipe) && error.chain().count() == 1 {
            return 0;
        }
        log::line(&format!("error: {error:#}"));
        if error.is::<BadInput>() { 2 } else { 1 }
    }
}
