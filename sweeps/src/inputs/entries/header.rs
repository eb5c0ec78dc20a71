//! Finding the header of a table, and with it the delimiter.

use anyhow::Result;
use gamesweep_games::notation::unknown;

use super::{
    reader::{Mistake, Reader},
    table::Row,
};

/// A header is looked for in this many rows.
pub(crate) const HEADER_ROWS: usize = 30;
/// Without `column`, only these are taken for a header: any other word may be a mistyped entry.
const USUAL_HEADERS: &str =
    "game value position board input expression graph graph6 sparse6 strip row heap entry";

pub(super) struct Header {
    /// The delimiter between cells. A workbook has none.
    pub delimiter: Option<u8>,
    pub row: Row,
    /// The place of the entries' column.
    pub place: usize,
}

impl Header {
    pub fn name(&self) -> &str {
        &self.row.cells[self.place]
    }
}

/// The first rows of a sheet, or of a text as one delimiter parts it into cells.
pub(super) struct Beginning {
    pub delimiter: Option<u8>,
    pub rows: Vec<Row>,
}

/// What is known of a file before it is read.
pub(super) struct Layout<'a> {
    pub column: Option<&'a str>,
    /// Whether it is CSV, TSV or a workbook, and not plain lines.
    pub is_table: bool,
    /// 1 if the first line names the delimiter, as in `sep=;`, and otherwise 0.
    pub skipped: u64,
}

pub(crate) fn same_name(cell: &str, name: &str) -> bool {
    let plain =
        |text: &str| text.trim_start_matches('#').trim().to_lowercase().replace([' ', '-'], "_");
    plain(cell) == plain(name)
}

pub(crate) fn is_usual_header(cell: &str) -> bool {
    let word = cell.to_lowercase();
    USUAL_HEADERS.split(' ').any(|usual| usual == word.strip_suffix('s').unwrap_or(&word))
}

impl Layout<'_> {
    /// Finds the header, given a beginning for each delimiter that the file may have. Of several
    /// headers it takes the lowest in the file, then the one with most cells, and then that of the
    /// last beginning. If there is none, each line is an entry.
    pub fn header(
        &self,
        mut beginnings: Vec<Beginning>,
        reader: &mut Reader,
    ) -> Result<Option<Header>> {
        let mut headers = Vec::new();
        for beginning in &mut beginnings {
            self.drop_comments(beginning, reader);
            headers.extend(self.header_in(beginning, reader));
        }
        let header =
            headers.into_iter().max_by_key(|header| (header.row.line, header.row.cells.len()));
        match &header {
            Some(header) => self.check(header, reader)?,
            None => self.check_without_header(&beginnings, reader)?,
        }
        Ok(header)
    }

    pub fn has_header(&self, mut beginning: Beginning, reader: &mut Reader) -> bool {
        self.drop_comments(&mut beginning, reader);
        self.header_in(&beginning, reader).is_some()
    }

    /// Drops the comments and any `sep=` line. With `column`, a row of several cells stays even if
    /// it starts as a comment, since it may be the header.
    fn drop_comments(&self, Beginning { rows, .. }: &mut Beginning, reader: &Reader) {
        rows.retain(|Row { cells, .. }| {
            !reader.grammar.is_comment(&cells[0]) || (self.column.is_some() && cells.len() > 1)
        });
        rows.retain(|row| row.line > self.skipped);
    }

    /// The last row that names the column before the entries start; a title may name it too.
    fn header_in(&self, beginning: &Beginning, reader: &mut Reader) -> Option<Header> {
        let &Beginning { delimiter, ref rows } = beginning;
        let only_first = reader.takes_anything && self.column.is_none();
        let mut found: Option<Header> = None;
        for row in rows.iter().take(if only_first { 1 } else { HEADER_ROWS }) {
            let place = self.place_in(row, delimiter, reader);
            if let Some(header) = &found {
                // The search ends at a repeat of the header, or at the first entry under it.
                let cell = row.cells.get(header.place).filter(|_| place.is_none());
                if row.cells == header.row.cells
                    || cell.is_some_and(|cell| reader.grammar.is_entry(cell))
                {
                    break;
                }
            }
            if let Some(place) = place {
                found = Some(Header { delimiter, row: row.clone(), place });
            }
        }
        found
    }

    /// Where a row names the column.
    fn place_in(&self, row: &Row, delimiter: Option<u8>, reader: &mut Reader) -> Option<usize> {
        if let Some(name) = self.column {
            return row.cells.iter().position(|cell| same_name(cell, name));
        }
        let own = row.cells.iter().position(|cell| reader.grammar.subject.is_own_column(cell));
        let place = own.or_else(|| row.cells.iter().position(|cell| is_usual_header(cell)))?;
        if row.cells.len() > 1 {
            // A spreadsheet saves a table with tabs as `.txt`.
            let has_tabs = delimiter == Some(b'\t')
                && own.is_some()
                && !reader.takes_anything
                && !row.cells.iter().any(|cell| cell.contains(['#', '/', '{']));
            return (self.is_table || has_tabs).then_some(place);
        }
        // `Graphs` is a graph on eight vertices.
        let is_entry = !reader.takes_anything && reader.grammar.is_entry(&row.cells[place]);
        (!is_entry).then_some(place)
    }

    fn check(&self, header: &Header, reader: &Reader) -> Result<()> {
        let Row { line, cells: names, .. } = &header.row;
        let name = header.name();
        let is_chosen = self.column.is_some() || reader.grammar.subject.is_own_column(name);
        if !is_chosen && names.iter().filter(|name| !name.is_empty()).count() > 1 {
            return Err(Mistake::several_columns(names));
        }
        if names[header.place + 1..].iter().any(|other| same_name(other, name)) {
            return Err(Mistake::at(*line, format!("two columns are named `{name}`")));
        }
        if reader.takes_anything && !self.is_table {
            doubt_header(*line, name, reader)?;
        }
        Ok(())
    }

    /// Refuses a file that seems to have a header all the same.
    fn check_without_header(&self, beginnings: &[Beginning], reader: &mut Reader) -> Result<()> {
        let depth = if reader.takes_anything && self.column.is_none() { 1 } else { HEADER_ROWS };
        let rows = beginnings.iter().flat_map(|beginning| beginning.rows.iter().take(depth));
        // The likeliest header is the first of the widest rows that hold no game.
        let wordy = rows.filter(|row| !row.cells.iter().any(|cell| cell.contains(['{', '}', '|'])));
        let widest = wordy.max_by_key(|row| (row.cells.len(), std::cmp::Reverse(row.line)));
        let names = widest.map_or(&[][..], |row| &row.cells);
        if let Some(column) = self.column {
            return Err(Mistake::of_file(unknown("column", column, names)));
        }
        if !self.is_table || !reader.checks_entries {
            return Ok(());
        }
        if names.len() > 1
            && (reader.takes_anything || !names.iter().any(|name| reader.grammar.is_entry(name)))
        {
            return Err(Mistake::several_columns(names));
        }
        for row in beginnings.iter().flat_map(|beginning| &beginning.rows) {
            if let Some(word) = row.cells.iter().find(|cell| is_usual_header(cell)) {
                doubt_header(row.line, word, reader)?;
            }
        }
        Ok(())
    }
}

fn doubt_header(line: u64, word: &str, reader: &Reader) -> Result<()> {
    let way_out = "name a header in `column`, or put an entry in single quotes";
    reader.doubt(line, word, "a header", way_out)
}
