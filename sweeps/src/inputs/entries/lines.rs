//! Entries from text: one to a line, or one column of CSV or TSV.

use std::fs::File;

use anyhow::Result;

use super::{
    delimited::rows,
    excerpt,
    grammar::Subject,
    header::{Beginning, HEADER_ROWS, Layout, same_name},
    reader::{Mistake, Reader},
};
use crate::{file::text::file_lines, inputs::reading::TextFile};

pub(crate) fn read_text(text: TextFile, reader: &mut Reader) -> Result<()> {
    let TextFile { file, extension, column } = text;
    let first = file_lines(file)?.next().transpose()?.unwrap_or_default();
    let declared =
        first.trim_matches('"').strip_prefix("sep=").and_then(|rest| rest.bytes().next());
    let layout =
        Layout { column, is_table: text.is_table(), skipped: u64::from(declared.is_some()) };
    // The likeliest delimiter comes last.
    let delimiters = match (declared.filter(u8::is_ascii), extension) {
        (Some(delimiter), _) => vec![delimiter],
        (_, "csv") => b"\t;,".into(),
        _ => b",;\t".into(),
    };
    let mut beginnings = Vec::new();
    for delimiter in delimiters {
        // A row that cannot be read with this delimiter may be sound with another.
        let rows = rows(file_lines(file)?, delimiter).take(HEADER_ROWS).flatten().collect();
        beginnings.push(Beginning { delimiter: Some(delimiter), rows });
    }
    reader.may_be_mangled = layout.is_table || !reader.takes_anything;
    let Some(header) = layout.header(beginnings, reader)? else {
        reader.read_lines(file, layout.skipped, layout.is_table, None)?;
        return reader.check_decimal_commas(file);
    };
    let delimiter = header.delimiter.expect("a text has a delimiter");
    reader.read_table(rows(file_lines(file)?, delimiter), &header)?;
    if header.row.cells.len() == 1 {
        reader.read_lines(file, header.row.line, true, Some(header.name()))?;
    }
    Ok(())
}

impl Reader<'_, '_> {
    /// Refuses a line such as `0,4` in a file with no header, where it may be the two codes 0 and
    /// 4, unless a line such as `0,77` shows that the file has decimal commas.
    fn check_decimal_commas(&mut self, file: &File) -> Result<()> {
        if self.grammar.subject != Subject::HeapRules || !self.checks_entries {
            return Ok(());
        }
        let mut doubtful = None;
        for (number, line) in (1..).zip(file_lines(file)?) {
            let line = line?;
            let Some(("0" | "4" | "8", digits)) = line.trim().split_once(',') else { continue };
            if self.grammar.is_entry(digits) {
                doubtful.get_or_insert((number, line));
            } else if digits.starts_with(|c: char| c.is_ascii_digit()) {
                return Ok(());
            }
        }
        let Some((number, line)) = doubtful else { return Ok(()) };
        self.doubt(number, line.trim(), "two", "write a point, or put each on a line of its own")
    }

    /// Reads one entry a line, after the first `skipped`. A comma in a game is then no delimiter.
    fn read_lines(
        &mut self,
        file: &File,
        skipped: u64,
        is_table: bool,
        header: Option<&str>,
    ) -> Result<()> {
        let mut after_comment = false;
        let mut header_is_padded = false;
        for (number, whole) in (1..).zip(file_lines(file)?) {
            let whole = whole?;
            // A spreadsheet saves its empty columns too.
            let bare = whole
                .trim_matches(|c: char| c.is_whitespace() || (is_table && matches!(c, ',' | ';')));
            let is_padded = !bare.is_empty() && bare != whole.trim();
            if number <= skipped {
                header_is_padded = is_padded && header.is_some();
                continue;
            }
            let unquoted = bare
                .strip_prefix('"')
                .and_then(|line| line.strip_suffix('"'))
                .map(|line| line.replace("\"\"", "\""));
            let line = unquoted.as_deref().unwrap_or(bare).trim();
            // A line of hashes may set a comment off, or may be a board of blocked cells.
            let is_divider =
                (line.len() == 1 || line.len() > 4) && line.bytes().all(|byte| byte == b'#');
            if self.grammar.is_comment(line) {
                self.pass_comment(number, line)?;
                after_comment = true;
                continue;
            }
            if line.starts_with("# ") || (is_divider && after_comment) {
                let way_out = "write a board without spaces, start a comment with `//`, or put a blank line before it";
                let cause = format!("`{}` may be a board or a comment: {way_out}", excerpt(line));
                return Err(Mistake::at(number, cause));
            }
            after_comment = false;
            if header.is_some_and(|name| same_name(line, name)) {
                if !self.grammar.is_entry(line) {
                    self.skipped.repeated_headers += 1;
                    continue;
                }
                self.doubt_repeated_header(number, line)?;
            }
            if self.takes_anything && is_table && unquoted.is_none() {
                let way_out = "put the whole position in quotes, on one line";
                if bare.starts_with('"') {
                    self.doubt(number, bare, "the start of a quoted cell", way_out)?;
                } else if is_padded && !header_is_padded {
                    self.doubt(number, &whole, "one beside an empty cell", way_out)?;
                }
            }
            let entry = self.without_comment(number, line)?;
            if has_several_cells(entry, is_table) {
                let cause =
                    "a tab here makes several columns: add a header, and name one in `column`";
                return Err(Mistake::at(number, cause));
            }
            if !entry.is_empty() {
                self.take(number, entry)?;
            }
        }
        Ok(())
    }

    /// A line without the comment at its end.
    fn without_comment<'l>(&mut self, number: u64, line: &'l str) -> Result<&'l str> {
        let is_call = line.ends_with(')') && line.contains(['"', '\'']);
        let is_quoted = line
            .strip_prefix('\'')
            .and_then(|rest| rest.find('\''))
            .is_some_and(|end| end + 2 == line.len());
        if is_call || is_quoted {
            return Ok(line);
        }
        for (at, space) in line.match_indices(char::is_whitespace) {
            let rest = &line[at + space.len()..];
            if self.grammar.is_comment(rest) {
                self.pass_comment(number, rest)?;
                return Ok(line[..at].trim_end());
            }
        }
        Ok(line)
    }
}

/// Whether a line has a tab that is not mere spacing, inside braces or between heaps.
fn has_several_cells(line: &str, is_table: bool) -> bool {
    let is_heaps = !is_table && line.chars().all(|c| c.is_ascii_digit() || c.is_whitespace());
    let mut depth = 0;
    let mut is_bare_tab = |c: char| {
        depth += i64::from(c == '{') - i64::from(c == '}');
        c == '\t' && depth == 0
    };
    !is_heaps && line.chars().any(&mut is_bare_tab)
}
