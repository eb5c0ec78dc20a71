//! The rows of CSV and TSV, each with its line.

use anyhow::Result;
use csv_core::ReadFieldResult;

use super::{reader::Mistake, table::Row};
use crate::file::text::TextLines;

/// A quote that is still open after this many bytes is taken to be a stray one.
const LONGEST_CELL: usize = 10_000;

/// The rows that are not blank.
pub(crate) fn rows(lines: TextLines, delimiter: u8) -> impl Iterator<Item = Result<Row>> {
    let parser = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
    let mut rows = Rows { lines, lines_read: 0, delimiter: char::from(delimiter), parser };
    std::iter::from_fn(move || rows.next_row().transpose())
        .filter(|row| !matches!(row, Ok(row) if row.cells.is_empty()))
}

struct Rows<'a> {
    lines: TextLines<'a>,
    lines_read: u64,
    delimiter: char,
    parser: csv_core::Reader,
}

impl Rows<'_> {
    fn next_line(&mut self) -> Result<Option<String>> {
        self.lines_read += 1;
        Ok(self.lines.next().transpose()?.map(|line| line + "\n"))
    }

    fn next_row(&mut self) -> Result<Option<Row>> {
        let Some(text) = self.next_line()? else { return Ok(None) };
        let line = self.lines_read;
        // A quote in a comment opens no cell.
        let is_comment = ["# ", "//"].iter().any(|start| text.trim_start().starts_with(start));
        let cells = if is_comment || !text.contains('"') {
            text.split(self.delimiter).map(|cell| cell.trim().to_owned()).collect()
        } else {
            self.quoted_cells(line, text)?
        };
        Ok(Some(Row::new(line, cells)))
    }

    /// The cells of a row that starts with `text`, and may go on in the following lines.
    fn quoted_cells(&mut self, line: u64, mut text: String) -> Result<Vec<String>> {
        let mut cells = Vec::new();
        let mut start = 0;
        let mut cell = Vec::new();
        while start < text.len() {
            // People type a space after a comma, and a quote after it still opens the cell.
            let rest = text[start..].trim_start_matches(' ');
            if rest == "\n" {
                cells.push(String::new());
                break;
            }
            cell.resize(rest.len(), 0);
            self.parser.reset();
            let (result, read, written) = self.parser.read_field(rest.as_bytes(), &mut cell);
            if !matches!(result, ReadFieldResult::Field { .. }) {
                match self.next_line()? {
                    Some(more) if text.len() <= LONGEST_CELL => text += &more,
                    _ => return Err(Mistake::at(line, "a quote here is never closed")),
                }
                continue;
            }
            // A stray quote pairs with one in a later row, and would swallow the rows between.
            let mut outside_quotes = rest[..read - 1].trim_end().split('"').step_by(2);
            if rest.starts_with('"') && outside_quotes.any(|part| part.contains(|c| c != ' ')) {
                let cause = "a quote that opens here closes in the middle of a cell";
                return Err(Mistake::at(line, cause));
            }
            cells.push(String::from_utf8_lossy(&cell[..written]).trim().to_owned());
            start = text.len() - rest.len() + read;
        }
        Ok(cells)
    }
}
