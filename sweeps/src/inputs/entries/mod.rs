//! The entries of a step, from the sweep file or from files as people have them.

mod columnar;
pub(crate) mod delimited;
mod float;
mod grammar;
pub(crate) mod header;
mod lines;
mod list;
mod reader;
mod spreadsheet;
mod table;
mod workbook;

use std::{fs::File, io, os::unix::fs::FileExt};

use anyhow::{Error, Result};

pub(crate) use gamesweep_schemas::excerpt;
use gamesweep_schemas::{bad_input, counted};

use self::reader::Mistake;
pub(crate) use self::{
    grammar::{Grammar, Subject},
    lines::read_text,
    list::{Entries, Entry},
    reader::Reader,
};
use super::reading::{Reading, TextFile};
use crate::file::{
    document::{Item, Keys},
    files::Files,
};

/// The files and settings with which a step's entries are read.
pub(crate) struct Loader<'a> {
    pub files: &'a dyn Files,
    /// Whether to check each entry of a file. Those of a stored run have been checked.
    pub checks_entries: bool,
    pub reading: &'a dyn Reading,
    /// The messages for the user, which gain a line if anything in a file is passed over.
    pub messages: &'a mut Vec<String>,
}

impl Loader<'_> {
    /// The entries that `item` gives: a list, or a `file`.
    pub fn load(self, keys: Keys, item: Item, grammar: &mut Grammar) -> Result<Entries> {
        let column = keys.get("column");
        if item.key == "file" {
            return self.load_file(item, column.map(Item::text).transpose()?, grammar);
        }
        if let Some(column) = column {
            return Err(column.key_error("`column` goes with `file`"));
        }
        let noun = grammar.subject.noun();
        let mut entries = Entries::default();
        for member in item.list() {
            let entry = member.entry()?;
            (grammar.check)(entry.trim()).map_err(|cause| {
                member.error(format!("`{}` is not a {noun}: {cause}", excerpt(&entry)))
            })?;
            entries.push(Entry::plain(entry.trim()))?;
        }
        Ok(entries)
    }

    fn load_file(self, item: Item, column: Option<&str>, grammar: &mut Grammar) -> Result<Entries> {
        let path = item.text()?;
        let noun = grammar.subject.noun();
        let file = self.files.open(path).map_err(|error| item.error(format!("{error:#}")))?;
        let mut reader = Reader::new(grammar, self.checks_entries && self.reading.allows_checks());
        let extension = path.rsplit('.').next().unwrap_or_default().to_lowercase();
        let format = Format::of(&file, &extension);
        let read = match format {
            Format::Parquet => columnar::read(file, column, &mut reader),
            Format::Workbook => workbook::read(file, column, &mut reader),
            Format::Text => self
                .reading
                .entries(TextFile { file: &file, extension: &extension, column }, &mut reader),
        };
        let source = match &reader.sheet {
            Some(sheet) => format!("{path}, sheet `{sheet}`"),
            None => path.to_owned(),
        };
        read.map_err(|error| locate(error, item, &source, format))?;
        if reader.entries.len() == 0 {
            return Err(item.error(format!("{source} holds no {noun}")));
        }
        if let Some(skipped) = reader.skipped.describe() {
            let read = counted(reader.entries.len(), noun);
            self.messages.push(format!("{source}: read {read}, passing over {skipped}"));
        }
        Ok(reader.entries)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Parquet,
    Workbook,
    Text,
}

impl Format {
    fn of(file: &File, extension: &str) -> Self {
        let has_mark = |wanted: &[u8; 4], offset| {
            let mut mark = [0; 4];
            file.read_exact_at(&mut mark, offset).is_ok() && mark == *wanted
        };
        let is_parquet = has_mark(b"PAR1", 0)
            && file.metadata().is_ok_and(|about| has_mark(b"PAR1", about.len() - 4));
        if is_parquet || extension == "parquet" {
            Self::Parquet
        } else if has_mark(b"PK\x03\x04", 0) {
            // A workbook is a ZIP archive.
            Self::Workbook
        } else {
            Self::Text
        }
    }
}

/// Adds to an error the place in `source` where it was met. `item` is the key that names the file.
fn locate(error: Error, item: Item, source: &str, format: Format) -> Error {
    let mut cause = error.to_string();
    if cause.contains(char::REPLACEMENT_CHARACTER) {
        cause += ": the file is not UTF-8, or a character was lost when it was saved. Save it as \
                  UTF-8, which a spreadsheet calls `CSV UTF-8`";
    }
    let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
    match error.downcast_ref::<Mistake>() {
        Some(&Mistake { line: Some(line), .. }) if format == Format::Text => {
            bad_input!("{source}:{line}: {cause}")
        }
        Some(&Mistake { line: Some(row), .. }) => bad_input!("{source}, row {row}: {cause}"),
        None if kind != Some(io::ErrorKind::InvalidData) => {
            error.context(format!("cannot read {source}"))
        }
        _ => item.error(format!("{source}: {cause}")),
    }
}
