//! Expressions from the command line, or from lines of standard input.

use std::{
    convert::Infallible,
    ffi::OsString,
    io::{self, Write},
};

use anyhow::{Result, anyhow};
use gamesweep_games::Fault;
use gamesweep_schemas::{BadInput, bad_input, counted};
use gamesweep_sweeps::stream_lines;
use serde_json::{Map, Value, json};

use crate::log;

/// The commands that take [`Expressions`].
const COMMANDS: [&str; 2] = ["eval", "solve"];

#[derive(clap::Args)]
pub struct Expressions {
    /// Games, positions or sums. Without any, each line of standard input is one
    #[arg(value_name = "EXPR", value_parser = unescape_negative_game)]
    expressions: Vec<String>,
}

/// The program's arguments, with a space before each game that starts with `-`, which clap would
/// take for a flag. Its own `allow_hyphen_values` would take every later flag for a game.
pub fn escape_negative_games(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments = Vec::from_iter(arguments);
    if arguments.get(1).is_some_and(|command| COMMANDS.iter().any(|name| command == name)) {
        for argument in &mut arguments[2..] {
            if let Some(game) = argument.to_str().filter(|word| is_negative_game(word)) {
                *argument = format!(" {game}").into();
            }
        }
    }
    arguments
}

/// Tells a game that starts with `-` from a flag. After its dashes, a flag starts with a letter. A
/// game does so only if it is a call, as in `-cool(1, 1)`, or if it starts with downs, as in `-vv`.
fn is_negative_game(argument: &str) -> bool {
    let rest = argument.trim_start_matches('-');
    let name = rest.split('=').next().unwrap_or(rest);
    let is_flag = name.starts_with(|c: char| c.is_ascii_alphabetic() && !matches!(c, 'v' | 'V'))
        && !name.contains('(');
    argument.starts_with('-') && !rest.is_empty() && !is_flag
}

fn unescape_negative_game(argument: &str) -> Result<String, Infallible> {
    let game = argument.strip_prefix(' ').filter(|game| game.starts_with('-'));
    Ok(game.unwrap_or(argument).to_owned())
}

/// A fault as an error that gives the right exit status.
pub fn classified(fault: Fault) -> anyhow::Error {
    if fault.is_of_the_input() { bad_input!("{fault}") } else { anyhow!("{fault}") }
}

/// An expression, as its error names it.
pub fn excerpt(text: &str) -> String {
    format!("`{}`", gamesweep_schemas::excerpt(text))
}

/// What is printed for one expression.
pub enum Reply {
    Text(String),
    /// An object, to which the key `input` is added.
    Json(Value),
}

impl Reply {
    fn print(self, input: &str, out: &mut impl Write) -> io::Result<()> {
        let text = match self {
            Self::Text(text) => text,
            Self::Json(fields) => {
                let mut object = Map::from_iter([("input".to_owned(), input.into())]);
                if let Value::Object(fields) = fields {
                    object.extend(fields);
                }
                Value::Object(object).to_string()
            }
        };
        out.write_all((text + "\n").as_bytes())
    }
}

impl Expressions {
    /// Prints the answer to each as it comes. One that has none is reported, and the rest go on.
    /// In JSON it has a line too, so that a program can pair the lines with its inputs.
    pub fn each(&self, is_json: bool, mut answer: impl FnMut(&str) -> Result<Reply>) -> Result<()> {
        let mut out = io::stdout().lock();
        let mut failures = 0;
        let mut is_bad_input = false;
        let mut print = |place: &str, text: &str, reply: Result<Reply>| match reply {
            Ok(reply) => reply.print(text, &mut out),
            Err(error) => {
                log::line(&format!("error: {place}{}: {error:#}", excerpt(text)));
                failures += 1;
                is_bad_input |= error.is::<BadInput>();
                if is_json {
                    Reply::Json(json!({ "error": format!("{error:#}") })).print(text, &mut out)?;
                }
                Ok(())
            }
        };
        for text in &self.expressions {
            print("", text, answer(text))?;
        }
        if self.expressions.is_empty() {
            for (line, number) in stream_lines(io::stdin().lock()).zip(1u64..) {
                let place = format!("line {number}: ");
                let line = match line {
                    Ok(line) => line,
                    Err(cause) => {
                        print(&place, "", Err(bad_input!("standard input: {cause}")))?;
                        continue;
                    }
                };
                let text = line.trim();
                if !text.is_empty() && !text.starts_with('#') {
                    print(&place, text, answer(text))?;
                }
            }
        }
        let message = format!("{} had no answer", counted(failures, "expression"));
        match failures {
            0 => Ok(()),
            _ if is_bad_input => Err(BadInput(message).into()),
            _ => Err(anyhow!(message)),
        }
    }
}
