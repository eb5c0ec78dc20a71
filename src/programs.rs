//! How the programs that commands need are started.

use std::{ffi::OsString, process::Command};

use anyhow::{Context, Result};

use crate::shell::quoted;

/// A program, and the arguments that come before any others.
#[derive(Clone)]
pub struct Program {
    pub path: OsString,
    pub arguments: Vec<OsString>,
}

impl Program {
    fn plain(path: impl Into<OsString>) -> Self {
        Self { path: path.into(), arguments: Vec::new() }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.arguments);
        command
    }

    /// The program and its arguments, quoted for a shell.
    pub fn quoted(&self) -> String {
        Vec::from_iter([&self.path].into_iter().chain(&self.arguments).map(quoted)).join(" ")
    }
}

/// Where the programs are, if not in their usual places.
#[derive(Default)]
pub struct Programs {
    pub gamesweep: Option<Program>,
    pub duckdb: Option<Program>,
}

impl Programs {
    pub fn gamesweep(&self) -> Result<Program> {
        if let Some(program) = &self.gamesweep {
            return Ok(program.clone());
        }
        Ok(Program::plain(std::env::current_exe().context("cannot find this program's path")?))
    }

    pub fn duckdb(&self) -> Program {
        self.duckdb.clone().unwrap_or_else(|| Program::plain("duckdb"))
    }
}
