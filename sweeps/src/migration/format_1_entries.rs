//! The entries that the first release found in a text file.
//!
//! A unit is a range of entries, so the rows of a run of format 1 stay in place only if its copies of
//! files are read as they were then. That release took a repeated header for an entry, and an entry or
//! a `sep=` line for a header. It also cut a comment out of a quoted entry. Its runs keep those
//! mistakes until the user gives the sweep file again, which is then read as any other.
//!
//! That release has accepted each of these files, so nothing is checked here.

use std::{cmp::Reverse, io};

use anyhow::Result;

use super::texts::{StoredFiles, in_utf_8};
use crate::{
    file::text::file_lines,
    inputs::{
        entries::{
            Reader,
            delimited::rows,
            header::{HEADER_ROWS, is_usual_header, same_name},
        },
        reading::{Reading, TextFile},
    },
};

/// The characters of Windows-1252 that runs of format 1 hold as U+FFFD.
const LOST: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}˜™š›œ\u{9d}žŸ";

pub(super) struct Format1Files;

impl Reading for Format1Files {
    fn script(&self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        StoredFiles.script(bytes)
    }

    fn entries(&self, text: TextFile, reader: &mut Reader) -> Result<()> {
        let text = TextFile { file: &in_utf_8(text.file, LOST)?, ..text };
        let first_line = file_lines(text.file)?.next().transpose()?.unwrap_or_default();
        let separator = first_line.trim_matches('"').strip_prefix("sep=");
        let declared = separator.and_then(|rest| rest.bytes().next());
        match find_header(text, declared, reader)? {
            None => read_lines(text, u64::from(declared.is_some()), text.is_table(), reader),
            Some(header) if header.width == 1 => read_lines(text, header.line, true, reader),
            Some(header) => read_column(text, &header, reader),
        }
    }

    fn allows_checks(&self) -> bool {
        false
    }

    fn expands_dollar_n(&self) -> bool {
        false
    }
}

struct Header {
    delimiter: u8,
    line: u64,
    /// The number of its cells, and the place of the entries' column among them.
    width: usize,
    place: usize,
}

/// The last of the first rows that names the column, by the delimiter that gives it the most cells.
fn find_header(text: TextFile, declared: Option<u8>, reader: &Reader) -> Result<Option<Header>> {
    let delimiters = match (declared.filter(u8::is_ascii), text.extension) {
        (Some(delimiter), _) => vec![delimiter],
        (_, "csv") => b",;\t".into(),
        _ => b"\t;,".into(),
    };
    let is_comment = |cells: &[String]| {
        reader.grammar.is_comment(&cells[0]) && (text.column.is_none() || cells.len() == 1)
    };
    let names_column = |cell: &String| match text.column {
        Some(name) => same_name(cell, name),
        None => is_usual_header(cell),
    };
    let depth = if reader.takes_anything && text.column.is_none() { 1 } else { HEADER_ROWS };
    let mut headers = Vec::new();
    for delimiter in delimiters {
        let first_rows = rows(file_lines(text.file)?, delimiter).take(HEADER_ROWS).flatten();
        for row in first_rows.filter(|row| !is_comment(&row.cells)).take(depth) {
            let width = row.cells.len();
            if let Some(place) = row.cells.iter().position(names_column)
                && (text.is_table() || width == 1)
            {
                headers.push(Header { delimiter, line: row.line, width, place });
            }
        }
    }
    Ok(headers.into_iter().min_by_key(|header| Reverse((header.line, header.width))))
}

fn read_column(text: TextFile, header: &Header, reader: &mut Reader) -> Result<()> {
    for row in rows(file_lines(text.file)?, header.delimiter) {
        let row = row?;
        if row.line > header.line && !reader.is_comment(&row) {
            reader.take(row.line, row.cell(header.place))?;
        }
    }
    Ok(())
}

/// Reads one entry a line, after the first `skipped`.
fn read_lines(text: TextFile, skipped: u64, is_table: bool, reader: &mut Reader) -> Result<()> {
    for (number, line) in (1..).zip(file_lines(text.file)?).skip(skipped as usize) {
        let line = line?;
        let is_padding = |c: char| c.is_whitespace() || (is_table && matches!(c, ',' | ';'));
        let line = line.trim_matches(is_padding);
        let quoted = line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let line = quoted.map_or(line.to_owned(), |inside| inside.replace("\"\"", "\""));
        let entry = before_comment(line.trim(), reader);
        if !entry.is_empty() {
            reader.take(number, entry)?;
        }
    }
    Ok(())
}

fn before_comment<'a>(line: &'a str, reader: &Reader) -> &'a str {
    if reader.grammar.is_comment(line) {
        return "";
    }
    let is_call = line.ends_with(')') && line.contains(['"', '\'']);
    let mut spaces = line.match_indices(char::is_whitespace);
    match spaces.find(|&(at, space)| reader.grammar.is_comment(&line[at + space.len()..])) {
        Some((at, _)) if !is_call => line[..at].trim_end(),
        _ => line,
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::inputs::entries::{Grammar, Subject};

    /// The entries of a file, for rules that take any text but a title.
    fn entries(extension: &str, column: Option<&str>, bytes: &[u8]) -> Vec<String> {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes).unwrap();
        let check =
            &mut |text: &str| if text.contains("title") { Err(String::new()) } else { Ok(()) };
        let mut grammar = Grammar { subject: Subject::Positions, has_hashes: false, check };
        let mut reader = Reader::new(&mut grammar, false);
        Format1Files.entries(TextFile { file: &file, extension, column }, &mut reader).unwrap();
        let mut texts = Vec::new();
        let all = 0..reader.entries.len();
        let listed = reader.entries.each(all, |_, entry| {
            texts.push(entry.text.to_owned());
            Ok(())
        });
        listed.unwrap();
        texts
    }

    #[test]
    fn files_are_read_as_the_first_release_read_them() {
        assert_eq!(entries("txt", None, b"# all\na # first\n\n\"b\"\r\n"), ["a", "b"]);
        assert_eq!(
            entries("csv", Some("g"), b"A title\nn;g\n1;\"a;b\"\n# no\n2;c\n"),
            ["a;b", "c"]
        );
        let quoted = b"\"g\"\t\"note\"\n\"1\"\t\"a, g, b\"\n\"2\"\t\"c\"\n";
        assert_eq!(entries("tsv", Some("g"), quoted), ["1", "2"]);
        assert_eq!(entries("csv", Some("g"), "sep=§\ng\na§\"b\"\n".as_bytes()), ["a§\"b\""]);
        // Each of these is a mistake.
        assert_eq!(entries("txt", None, b"a\nGraphs\nb\n"), ["b"]);
        assert_eq!(entries("txt", None, b"'a # b'\n"), ["a"]);
        assert_eq!(entries("txt", None, b"\xe9\x80\n"), ["é\u{fffd}"]);
        let joined = format!("n,g\n{}n,g\n", "1,a\n".repeat(HEADER_ROWS));
        assert_eq!(entries("csv", Some("g"), joined.as_bytes()).last().unwrap(), "g");
    }
}
