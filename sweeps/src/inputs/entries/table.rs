//! Entries from one column of a table, which is CSV, TSV or a sheet of a workbook.

use anyhow::Result;

use super::{
    excerpt,
    header::{Header, same_name},
    reader::{Mistake, Reader},
};

#[derive(Clone)]
pub(crate) struct Row {
    pub line: u64,
    /// The cells, without the empty ones at the end.
    pub cells: Vec<String>,
    /// The number of cells, with those empty ones.
    pub width: usize,
    /// The places of the cells that cannot be entries, such as a workbook's dates, each with why.
    pub flaws: Vec<(usize, String)>,
}

impl Row {
    pub fn new(line: u64, mut cells: Vec<String>) -> Self {
        let width = cells.len();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        Self { line, cells, width, flaws: Vec::new() }
    }

    pub fn cell(&self, place: usize) -> &str {
        self.cells.get(place).map_or("", String::as_str)
    }

    /// Refuses the row if its cell at this place has a flaw.
    pub fn check(&self, place: usize) -> Result<()> {
        match self.flaws.iter().find(|(flawed, _)| *flawed == place) {
            Some((_, cause)) => Err(Mistake::at(self.line, cause)),
            None => Ok(()),
        }
    }
}

impl Reader<'_, '_> {
    /// Reads the rows of a table: any titles, the header, and the entries under it.
    pub(super) fn read_table(
        &mut self,
        rows: impl Iterator<Item = Result<Row>>,
        header: &Header,
    ) -> Result<()> {
        self.skipped.header = Some(header.row.line);
        for row in rows {
            let row = row?;
            if row.line < header.row.line {
                self.pass_title(&row, header)?;
            } else if row.line > header.row.line {
                self.read_row(&row, header)?;
            } else if header.row.cells.len() == 1 && header.delimiter.is_some() {
                // Text with one column is read by lines, so that a game may hold a bare comma.
                break;
            }
        }
        Ok(())
    }

    pub(crate) fn is_comment(&self, row: &Row) -> bool {
        let first = row.cell(0);
        let may_be_comment =
            row.cells.len() == 1 || first.starts_with("# ") || first.starts_with("//");
        may_be_comment && self.grammar.is_comment(first)
    }

    /// Passes over a row above the header, unless it seems to hold an entry.
    fn pass_title(&mut self, row: &Row, header: &Header) -> Result<()> {
        if self.is_comment(row) {
            return self.pass_comment(row.line, row.cell(0));
        }
        let cell = row.cell(header.place);
        // A script takes any text, so only the width of a row tells it from a title.
        let is_wide = row.cells.len() > 1 && row.cells.len() == header.row.cells.len();
        if self.checks_entries
            && self.grammar.is_entry(cell)
            && (is_wide || !self.takes_anything)
            && !same_name(cell, header.name())
        {
            let cause =
                format!("`{}` stands above the header on line {}", excerpt(cell), header.row.line);
            return Err(Mistake::at(row.line, cause));
        }
        self.skipped.titles += 1;
        Ok(())
    }

    /// Reads a row under the header.
    fn read_row(&mut self, row: &Row, header: &Header) -> Result<()> {
        if self.is_repeated(header, row)? {
            self.skipped.repeated_headers += 1;
            return Ok(());
        }
        row.check(header.place)?;
        if self.is_comment(row) {
            if self.checks_entries && self.may_be_row(header, row) {
                let cause = "this may be a row or a comment: delete it, or its `#`";
                return Err(Mistake::at(row.line, cause));
            }
            return self.pass_comment(row.line, row.cell(0));
        }
        if let Some(delimiter) = header.delimiter {
            self.check_width(row, header, char::from(delimiter))?;
        }
        match row.cell(header.place) {
            "" => {
                Err(Mistake::at(row.line, format!("the column `{}` is empty here", header.name())))
            }
            cell => self.take(row.line, cell),
        }
    }

    /// Refuses a row in which a delimiter seems to have cut a cell in two.
    fn check_width(&mut self, row: &Row, header: &Header, delimiter: char) -> Result<()> {
        let headings = header.row.cells.len();
        // With an empty last column, `0,77,` has a cell too many, and would be read as the code 0.
        let may_be_cut =
            self.checks_entries && !self.takes_anything && row.width > header.row.width;
        let is_cut = may_be_cut && {
            let next = row.cell(header.place + 1);
            let joined = format!("{}{delimiter}{next}", row.cell(header.place));
            delimiter == ',' && !next.is_empty() && self.grammar.is_entry(&joined)
        };
        if row.cells.len() <= headings && !is_cut {
            return Ok(());
        }
        let found = if is_cut { row.width } else { row.cells.len() };
        let way_out = format!("put quotes around a cell that holds `{delimiter}`");
        Err(Mistake::at(row.line, format!("{found} cells under {headings} headings: {way_out}")))
    }

    /// Whether a row that starts as a comment has an entry further on.
    fn may_be_row(&mut self, header: &Header, row: &Row) -> bool {
        let has_room = !self.takes_anything || row.cells.len() == header.row.cells.len();
        header.place > 0 && has_room && self.grammar.is_entry(row.cell(header.place))
    }

    /// Whether a row is the header again, as where files were joined end to end.
    fn is_repeated(&mut self, header: &Header, row: &Row) -> Result<bool> {
        let names = &header.row.cells;
        let has = |name: &String| row.cells.iter().any(|cell| same_name(cell, name));
        if row.cells.len() < names.len() || !names.iter().all(has) {
            return Ok(false);
        }
        let cell = row.cell(header.place);
        if !same_name(cell, header.name()) {
            let cause = "the header is repeated here with its columns moved";
            return Err(Mistake::at(row.line, cause));
        }
        if names.len() == 1 && self.grammar.is_entry(cell) {
            self.doubt_repeated_header(row.line, cell)?;
        }
        Ok(true)
    }

    pub(super) fn doubt_repeated_header(&self, line: u64, text: &str) -> Result<()> {
        let way_out = "delete a header, or put an entry in single quotes";
        self.doubt(line, text, "the header again", way_out)
    }
}
