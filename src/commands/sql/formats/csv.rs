//! CSV, which stays exact for programs, however a spreadsheet would misread it.

use std::io::Write;

use anyhow::{Result, anyhow};
use chrono::Month;

use super::xlsx::DIGITS;
use crate::commands::sql::cell::{Cell, Column, Kind, Printer, is_plain_integer};

pub struct Csv<W: Write> {
    writer: csv::Writer<W>,
    /// The first cell that a spreadsheet may change.
    at_risk: Option<String>,
}

/// Whether a spreadsheet may take text for a formula, a date, a time or another number.
fn is_at_risk(text: &str, kind: Kind) -> bool {
    if is_plain_integer(text) {
        return text.trim_start_matches('-').len() > DIGITS;
    }
    match kind {
        Kind::Boolean | Kind::Integer => false,
        Kind::Real(_) => text.contains('/') || text == "-inf",
        Kind::Decimal => text.trim_matches(['-', '0', '.']).replace('.', "").len() > DIGITS,
        Kind::Text => {
            let text = text.trim().to_lowercase();
            let is_numeric_word = |word: &str| {
                matches!(word, "" | "e" | "am" | "pm" | "sept") || word.parse::<Month>().is_ok()
            };
            let is_numeric_sign = |c: char| c.is_ascii_digit() || " +-/:.,%$()".contains(c);
            text.starts_with(['=', '+', '-', '@'])
                || matches!(&*text, "true" | "false")
                || (text.contains(|c: char| c.is_ascii_digit())
                    && text.split(is_numeric_sign).all(is_numeric_word))
        }
    }
}

impl<W: Write> Csv<W> {
    pub fn start(columns: &[Column], out: W) -> Result<Self> {
        let mut csv = Self { writer: csv::Writer::from_writer(out), at_risk: None };
        csv.record(columns.iter().map(|column| (&*column.name, Kind::Text)))?;
        Ok(csv)
    }

    fn record<'a>(&mut self, cells: impl Iterator<Item = (&'a str, Kind)>) -> Result<()> {
        for (text, kind) in cells {
            if self.at_risk.is_none() && is_at_risk(text, kind) {
                self.at_risk = Some(text.chars().take(40).collect());
            }
            self.writer.write_field(text).map_err(as_io_error)?;
        }
        self.writer.write_record(None::<&str>).map_err(as_io_error)
    }
}

/// Unwraps an I/O error, so that a closed pipe is known for what it is.
fn as_io_error(error: csv::Error) -> anyhow::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error.into(),
        other => anyhow!("cannot write CSV: {other:?}"),
    }
}

impl<W: Write> Printer for Csv<W> {
    fn row(&mut self, cells: &[Option<Cell>]) -> Result<()> {
        self.record(cells.iter().map(|cell| match cell {
            Some(cell) => (&*cell.text, cell.kind),
            None => ("", Kind::Text),
        }))
    }

    fn finish(&mut self) -> Result<()> {
        if let Some(text) = &self.at_risk {
            tracing::warn!(
                "a spreadsheet may turn a cell such as {text:?} into a date, a formula or another \
                 number; for one, use `--format xlsx --out FILE`"
            );
        }
        Ok(self.writer.flush()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_at_risk_if_a_spreadsheet_would_read_it_as_something_else() {
        for text in [
            "1/2",
            "=1+1",
            "+-1",
            "-1*",
            "@x",
            "3-4-5",
            "007",
            "1e5",
            "1:2",
            "1.50",
            "(1)",
            "5%",
            "Mar1",
            "TRUE",
            " =1",
            "1234567890123456",
        ] {
            assert!(is_at_risk(text, Kind::Text), "{text}");
        }
        for text in ["", "0", "-12", "1*", "*2", "{1|0}", "x.o", "...", "L", "day3", "DhC:x...x"] {
            assert!(!is_at_risk(text, Kind::Text), "{text}");
        }
        assert!(is_at_risk("-1/2", Kind::Real(53)) && !is_at_risk("-0.5", Kind::Real(53)));
    }
}
