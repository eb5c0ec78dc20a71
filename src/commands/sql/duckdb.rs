//! The user's `duckdb`, as a child process.

use std::{
    io::ErrorKind,
    os::unix::process::ExitStatusExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result, anyhow, bail};
use gamesweep_schemas::{bad_input, views::Select};
use tokio::signal::unix::{SignalKind, signal};

use super::cell::Column;
use crate::programs::Program;

/// Stands for NULL in DuckDB's output, in which every other cell starts with `=`.
const NULL: &str = "NULL";

pub struct DuckDb {
    program: Program,
    views: PathBuf,
}

impl DuckDb {
    pub fn new(program: Program, views_sql: &str, scratch: &Path) -> Result<Self> {
        let views = scratch.join("views.sql");
        std::fs::write(&views, views_sql).context("cannot write the views")?;
        Ok(Self { program, views })
    }

    /// The command that starts DuckDB with the views loaded. It avoids `-init`, which would replace
    /// the user's `~/.duckdbrc`.
    fn command(&self) -> Command {
        let path = self.views.display().to_string().replace('\\', "\\\\").replace('"', "\\\"");
        let mut command = self.program.command();
        // One mistaken query of the sweep must not stop the user's.
        command.args(["-cmd", ".bail off", "-cmd", &format!(".read \"{path}\"")]);
        command
    }

    /// The command that makes DuckDB run `sql` and exit.
    fn batch(&self, sql: &str, only_reads: bool) -> Command {
        let mut command = self.command();
        if only_reads {
            // From DuckDB 2.0, this keeps a view from starting a log or a profile in a file.
            command.args(["-cmd", "SET lock_configuration = true"]);
        }
        command.args(["-batch", "-box", "-c", ".bail on", "-c", sql]);
        command
    }

    /// Lets DuckDB read from the terminal or from standard input.
    pub fn prompt(&self) -> Result<()> {
        crate::supervise::on_runtime(1, async {
            // Ctrl-C is for DuckDB, and must not end this process under it.
            let _caught = signal(SignalKind::interrupt());
            finish(start(self.command())?)
        })
    }

    /// Lets DuckDB print the results of some statements.
    pub fn show(&self, sql: &str) -> Result<()> {
        finish(start(self.batch(sql, Select::read(sql).is_ok()))?)
    }

    pub fn columns(&self, select: &str) -> Result<Vec<Column>> {
        let mut columns = Vec::new();
        self.rows(&format!("DESCRIBE SELECT * FROM (\n{select}\n)"), |row| {
            let [Some(name), Some(type_name), ..] = row else {
                bail!("duckdb did not describe the query");
            };
            columns.push(Column::new(name, type_name));
            Ok(())
        })?;
        Ok(columns)
    }

    /// Calls `each` with a query's rows as text.
    pub fn rows(
        &self,
        select: &str,
        mut each: impl FnMut(&[Option<&str>]) -> Result<()>,
    ) -> Result<()> {
        // A `~/.duckdbrc` can put timings and much else on standard output, so the rows come
        // through a pipe of their own. It stands in for standard input, since pip's launcher of
        // DuckDB closes any further descriptor.
        let copy = format!(
            "COPY (SELECT coalesce('=' || COLUMNS(*)::VARCHAR, '{NULL}') FROM (\n{select}\n)) \
             TO '/dev/stdin' (FORMAT csv, HEADER false, USE_TMP_FILE false)"
        );
        let (reader, writer) = std::io::pipe()?;
        let mut command = self.batch(&copy, true);
        command.stdin(writer).stdout(Stdio::null());
        let child = start(command)?;
        let mut records = csv::ReaderBuilder::new().has_headers(false).from_reader(reader);
        let mut record = csv::StringRecord::new();
        while records.read_record(&mut record)? {
            each(&Vec::from_iter(record.iter().map(|cell| cell.strip_prefix('='))))?;
        }
        finish(child)
    }
}

/// Spawns a command and drops it, which closes this process's copies of its pipes.
fn start(mut command: Command) -> Result<Child> {
    command.spawn().map_err(|error| match error.kind() {
        ErrorKind::NotFound => anyhow!(
            "there is no `duckdb` on the PATH. Install it with `pip install duckdb-cli` or \
             `brew install duckdb`, or from https://duckdb.org/install"
        ),
        _ => anyhow!("cannot start duckdb: {error}"),
    })
}

fn finish(mut child: Child) -> Result<()> {
    let status = child.wait()?;
    // If DuckDB was started by a launcher, that reports a signal as a shell does: as 128 plus its
    // number.
    let relayed = status.code().filter(|&code| code > 128).map(|code| code - 128);
    match status.signal().or(relayed) {
        Some(signal) if signal == rustix::process::Signal::PIPE.as_raw() => Ok(()),
        Some(signal) => Err(anyhow!("duckdb ended with signal {signal}")),
        None if status.success() => Ok(()),
        None => Err(bad_input!("duckdb could not run the query")),
    }
}
