//! The copies of text files that stored runs hold.
//!
//! Release 0.1.0 also accepted Windows-1252, and UTF-16 with no byte-order mark. Its runs keep
//! such files byte for byte, and resume only if those are read in the same way. No other file is
//! read through this module.

use std::{
    fs::File,
    io::{self, BufRead},
    sync::Arc,
};

use anyhow::Result;
use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::{files::Files, text::decode};

/// The characters of Windows-1252 that runs of format 1 hold as U+FFFD.
const LOST_IN_FORMAT_1: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}˜™š›œ\u{9d}žŸ";

/// The encoding in which a stored text was read when it was stored.
pub(crate) fn encoding(mut text: impl BufRead) -> io::Result<&'static Encoding> {
    let start = text.fill_buf()?;
    if let Some((marked, _)) = Encoding::for_bom(start) {
        return Ok(marked);
    }
    // Only UTF-16 was accepted with zeros in it, and most of those are the high bytes of ASCII.
    let zeros_from = |first| start.iter().skip(first).step_by(2).filter(|&&b| b == 0).count();
    if start.contains(&0) {
        return Ok(if zeros_from(1) > zeros_from(0) { UTF_16LE } else { UTF_16BE });
    }
    for line in text.split(b'\n') {
        if str::from_utf8(&line?).is_err() {
            return Ok(WINDOWS_1252);
        }
    }
    Ok(UTF_8)
}

/// An entry from a file in Windows-1252, as a run of format 1 holds it.
pub(crate) fn as_in_format_1(entry: &str) -> String {
    entry.replace(|c| LOST_IN_FORMAT_1.contains(c), "\u{fffd}")
}

/// The files of a stored run, with its scripts in an encoding that is accepted today.
pub(crate) struct StoredFiles(pub Arc<dyn Files>);

impl Files for StoredFiles {
    fn read(&self, path: &str) -> Result<Bytes> {
        let bytes = self.0.read(path)?;
        if !path.to_lowercase().ends_with(".lua") || decode(&bytes).is_ok() {
            return Ok(bytes);
        }
        let (text, ..) = encoding(&bytes[..])?.decode(&bytes);
        Ok(text.into_owned().into())
    }

    fn open(&self, path: &str) -> Result<File> {
        self.0.open(path)
    }

    fn exists(&self, path: &str) -> bool {
        self.0.exists(path)
    }

    fn include_table_file(&self, path: &str) -> Result<()> {
        self.0.include_table_file(path)
    }
}
