//! `sql`: the user's `duckdb`, with a run's views loaded.

mod cell;
mod duckdb;
mod formats;
mod stored;

use std::{
    fs::File,
    io::{BufWriter, Seek, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use cell::{Column, Printer};
use duckdb::DuckDb;
use formats::{
    bfile::BFile,
    csv::Csv,
    json::Json,
    latex::{Latex, Typeset},
    markdown::Markdown,
    xlsx::Xlsx,
};
use gamesweep_schemas::{BadInput, bad_input, grouped, views::Select};
pub use stored::{files_of, views_of};

use crate::programs::Program;

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
enum Format {
    /// For programs; a spreadsheet may misread it
    Csv,
    /// An array of objects; fractions are text
    Json,
    #[value(alias = "md")]
    Markdown,
    /// A `tabular`, which needs no package
    #[value(alias = "tex")]
    Latex,
    /// An OEIS b-file, from an index and a term, or from terms alone counted from 1
    #[value(alias = "b-file", alias = "oeis")]
    Bfile,
    /// A workbook for spreadsheets, whose text stays text; needs --out
    Xlsx,
}

#[derive(clap::Args)]
pub struct Sql {
    /// The run directory
    run: PathBuf,
    /// Without one, DuckDB reads from the terminal or from standard input
    #[arg(allow_hyphen_values = true)]
    query: Option<String>,
    /// Write the result for a paper or a program, with exact fractions
    #[arg(long, value_enum, requires = "query")]
    format: Option<Format>,
    /// With --format, write 0.5 and not 1/2
    #[arg(long, requires = "format")]
    decimals: bool,
    /// With --format latex, set numbers and games as mathematics. The games are in the columns
    /// listed, or else in those named as in the tables, such as `value`
    #[arg(long, requires = "format", value_name = "COLUMNS")]
    #[arg(num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    typeset: Option<Vec<String>>,
    /// With --format, write to this file, once the whole result is there
    #[arg(long, requires = "format", required_if_eq("format", "xlsx"), value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Sql {
    pub fn run(self, duckdb: Program) -> Result<()> {
        if self.typeset.is_some() && self.format != Some(Format::Latex) {
            return Err(bad_input!("--typeset goes with --format latex"));
        }
        let scratch = tempfile::tempdir().context("cannot make a temporary directory")?;
        let views = views_of(&self.run, self.query.as_deref(), scratch.path())?;
        let duckdb = DuckDb::new(duckdb, &views, scratch.path())?;
        let Some(query) = &self.query else { return duckdb.prompt() };
        let Some(format) = self.format else { return duckdb.show(query) };
        let select = Select::read(query).map_err(|cause| bad_input!("with --format, {cause}"))?;
        let Some(path) = self.out.as_ref().filter(|path| *path != Path::new("-")) else {
            return self.print(&duckdb, &select.text(), format, std::io::stdout().lock());
        };
        // A query that fails half-way must leave an earlier file as it was.
        let mut whole = tempfile::tempfile_in(scratch.path())?;
        self.print(&duckdb, &select.text(), format, &mut whole)?;
        whole.rewind()?;
        let mut file = File::create(path)
            .map_err(|error| bad_input!("cannot write {}: {error}", path.display()))?;
        std::io::copy(&mut whole, &mut file)
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(())
    }

    fn print(&self, duckdb: &DuckDb, select: &str, format: Format, out: impl Write) -> Result<()> {
        let columns = duckdb.columns(select)?;
        let fractions = match format {
            Format::Bfile => true,
            Format::Xlsx => false,
            _ => !self.decimals,
        };
        let mut out = BufWriter::new(out);
        let mut printer = self.printer(format, &columns, &mut out)?;
        let mut rows = 0u64;
        duckdb.rows(select, |texts| {
            rows += 1;
            let cells = columns
                .iter()
                .zip(texts)
                .map(|(column, text)| text.map(|text| column.cell(text, fractions)));
            match printer.row(&Vec::from_iter(cells)) {
                Err(error) if error.is::<BadInput>() => {
                    Err(error.context(format!("row {}", grouped(rows))))
                }
                printed => printed,
            }
        })?;
        printer.finish()?;
        drop(printer);
        Ok(out.flush()?)
    }

    fn printer<'a>(
        &'a self,
        format: Format,
        columns: &[Column],
        out: impl Write + 'a,
    ) -> Result<Box<dyn Printer + 'a>> {
        let typeset = match self.typeset.as_deref() {
            None => Typeset::Nothing,
            Some([]) => Typeset::Usual,
            Some(names) => Typeset::Named(names),
        };
        Ok(match format {
            Format::Csv => Box::new(Csv::start(columns, out)?),
            Format::Json => Box::new(Json::start(columns, !self.decimals, out)?),
            Format::Markdown => Box::new(Markdown::start(columns, out)?),
            Format::Latex => Box::new(Latex::start(columns, typeset, out)?),
            Format::Bfile => Box::new(BFile::start(columns, out)?),
            Format::Xlsx => Box::new(Xlsx::start(columns, !self.decimals, out)?),
        })
    }
}
