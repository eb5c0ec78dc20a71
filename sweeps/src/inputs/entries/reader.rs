//! Checking and gathering the entries of one file.

use anyhow::{Error, Result};
use gamesweep_schemas::counted;

use super::{
    excerpt,
    grammar::Grammar,
    list::{Entries, Entry},
    spreadsheet::{self, RETYPE},
};

/// What is wrong in a file.
#[derive(Debug)]
pub(super) struct Mistake {
    /// The line of the mistake, or `None` if it concerns the whole file.
    pub line: Option<u64>,
    pub cause: String,
}

impl Mistake {
    pub fn at(line: u64, cause: impl Into<String>) -> Error {
        Error::msg(Self { line: Some(line), cause: cause.into() })
    }

    pub fn of_file(cause: String) -> Error {
        Error::msg(Self { line: None, cause })
    }

    pub fn several_columns(names: &[String]) -> Error {
        let names = Vec::from_iter(names.iter().filter(|name| !name.is_empty()).cloned());
        let names = excerpt(&names.join(", "));
        Self::of_file(format!("it has several columns, so choose one with `column`: {names}"))
    }
}

impl std::fmt::Display for Mistake {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.cause)
    }
}

/// What was passed over.
#[derive(Default)]
pub(crate) struct Skipped {
    pub comments: u64,
    pub titles: u64,
    /// The header's line.
    pub header: Option<u64>,
    pub repeated_headers: u64,
    /// The other sheets of a workbook.
    pub sheets: u64,
}

impl Skipped {
    pub fn describe(&self) -> Option<String> {
        let mut parts = Vec::new();
        parts.extend((self.comments > 0).then(|| counted(self.comments, "comment")));
        parts.extend(self.header.map(|line| format!("the header on line {line}")));
        parts.extend((self.titles > 0).then(|| "the title above it".to_owned()));
        let repeats = self.repeated_headers;
        parts.extend((repeats > 0).then(|| counted(repeats, "repeated header")));
        parts.extend((self.sheets > 0).then(|| counted(self.sheets, "other sheet")));
        (!parts.is_empty()).then(|| parts.join(" and "))
    }
}

pub(crate) struct Reader<'a, 'b> {
    pub grammar: &'a mut Grammar<'b>,
    /// Whether any text at all passes as an entry, as it may for a script. Then a title cannot be
    /// told from an entry by its text.
    pub takes_anything: bool,
    /// Whether to check entries and refuse what is ambiguous. Which entries there are never
    /// depends on it, so a stored file reads the same after a check has been added.
    pub checks_entries: bool,
    /// Whether an entry has U+FFFD, which stands for bytes that are not of the file's encoding.
    pub has_lost_characters: bool,
    /// Whether to refuse a cell that looks like a date or an error, even if it passes as an entry.
    pub may_be_mangled: bool,
    /// The sheet that is being read, if the file is a workbook.
    pub sheet: Option<String>,
    pub entries: Entries,
    pub skipped: Skipped,
}

impl<'a, 'b> Reader<'a, 'b> {
    pub fn new(grammar: &'a mut Grammar<'b>, checks_entries: bool) -> Self {
        Self {
            takes_anything: grammar.is_entry("Any title at all"),
            grammar,
            checks_entries,
            has_lost_characters: false,
            may_be_mangled: false,
            sheet: None,
            entries: Entries::default(),
            skipped: Skipped::default(),
        }
    }

    /// Forgets all that it has read.
    pub fn start_again(&mut self) {
        self.has_lost_characters = false;
        self.entries = Entries::default();
        self.skipped = Skipped::default();
    }

    /// Refuses a text that may be an entry or something else, unless the file is a stored one.
    pub fn doubt(&self, line: u64, text: &str, other: &str, way_out: &str) -> Result<()> {
        if !self.checks_entries {
            return Ok(());
        }
        let text = excerpt(text);
        let noun = self.grammar.subject.noun();
        Err(Mistake::at(line, format!("`{text}` may be a {noun} or {other}: {way_out}")))
    }

    /// Passes over a comment.
    pub fn pass_comment(&mut self, line: u64, comment: &str) -> Result<()> {
        let rest = comment.trim_start_matches('/');
        let is_prose = rest.starts_with(' ') && rest.contains(char::is_alphanumeric);
        if self.takes_anything && comment.starts_with("//") && !is_prose {
            let way_out = "put a position in single quotes, or a space and a word after `//`";
            self.doubt(line, comment, "a comment", way_out)?;
        }
        self.skipped.comments += 1;
        Ok(())
    }

    /// Checks the entry in a cell, and adds it.
    pub fn take(&mut self, line: u64, cell: &str) -> Result<()> {
        let entry = spreadsheet::unwrapped(cell);
        self.has_lost_characters |= entry.contains(char::REPLACEMENT_CHARACTER);
        if self.checks_entries {
            self.check(line, cell, entry)?;
        }
        self.entries.push(Entry::plain(entry))
    }

    fn check(&mut self, line: u64, cell: &str, entry: &str) -> Result<()> {
        let noun = self.grammar.subject.noun();
        if self.has_lost_characters {
            return Err(Mistake::at(line, format!("`{}` is not a {noun}", excerpt(entry))));
        }
        let refuse = |cause: &str| {
            Err(Mistake::at(line, format!("`{}` is not a {noun}: {cause}", excerpt(entry))))
        };
        let parsed = (self.grammar.check)(entry);
        if (parsed.is_err() || (self.may_be_mangled && cell == entry))
            && let Some(what) = spreadsheet::mangling(entry)
        {
            let or =
                if parsed.is_ok() { ", or put it in single quotes if it is meant" } else { "" };
            return refuse(&format!("it looks like {what}. {RETYPE}{or}"));
        }
        if let Err(cause) = parsed {
            let may_be_header = self.entries.len() == 0 && self.skipped.header.is_none();
            return refuse(&if entry.starts_with('#') {
                format!("{cause}. A comment starts with `# `")
            } else if may_be_header && entry.starts_with(char::is_alphabetic) {
                format!("{cause}. If this is a header, name it in `column`")
            } else {
                cause
            });
        }
        if self.takes_anything && cell.starts_with('\'') && !cell[1..].ends_with('\'') {
            let other = "one with a spreadsheet's `'` before it";
            self.doubt(line, cell, other, "put the whole position in single quotes")?;
        }
        Ok(())
    }
}
