//! How the files of a sweep are read.

use std::{fs::File, io};

use anyhow::Result;

use super::entries::{Reader, read_text};

/// A text file of entries.
#[derive(Clone, Copy)]
pub(crate) struct TextFile<'a> {
    pub file: &'a File,
    /// The extension of its name, in lower case.
    pub extension: &'a str,
    /// The step's `column`.
    pub column: Option<&'a str>,
}

impl TextFile<'_> {
    /// Whether it is CSV or TSV, and not plain lines.
    pub fn is_table(self) -> bool {
        self.column.is_some() || matches!(self.extension, "csv" | "tsv" | "tab")
    }
}

/// A way to read the files of a sweep. The methods as they stand are for a user's own files, and
/// [`crate::migration`] replaces them for the copies that earlier releases have stored.
pub(crate) trait Reading {
    /// A script in an encoding that is accepted.
    fn script(&self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        Ok(bytes.to_vec())
    }

    fn entries(&self, text: TextFile, reader: &mut Reader) -> Result<()> {
        read_text(text, reader)
    }

    /// Whether entries may be checked, and refused.
    fn allows_checks(&self) -> bool {
        true
    }

    /// Whether `$n` stands for a number in a step that has the key `n`, as it does with `for`. In
    /// format 1 it was plain text.
    fn expands_dollar_n(&self) -> bool {
        true
    }
}

pub(crate) struct OwnFiles;

impl Reading for OwnFiles {}
