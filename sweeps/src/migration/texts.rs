//! The copies of text files that stored runs hold.
//!
//! Release 0.1.0 also accepted Windows-1252, and UTF-16 with no byte-order mark. Its runs keep such
//! files byte for byte, so they are converted to UTF-8 before they are read.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek, Write},
};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::file::text::{decode, decode_next};

/// The characters of Windows-1252 that runs of format 1 hold as U+FFFD.
const LOST_IN_FORMAT_1: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}˜™š›œ\u{9d}žŸ";

/// How the files of a sweep are read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reading {
    /// They are the user's own files.
    New,
    /// They are a run's copies, which may be in an encoding that is no longer accepted.
    Stored,
    /// They are the copies of a run that was begun in format 1. A unit is a range of entries, so its
    /// rows stay in place only if the first release's mistakes are repeated. That release took a
    /// repeated header for an entry, and an entry or a `sep=` line for a header. It cut a comment
    /// out of a quoted entry, kept U+FFFD, and passed `$n` on to a script as it was.
    Format1,
}

impl Reading {
    /// A script in an encoding that is accepted today.
    pub fn script(self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        if self == Self::New || decode(bytes).is_ok() {
            return Ok(bytes.to_vec());
        }
        let (text, ..) = encoding(bytes)?.decode(bytes);
        Ok(text.into_owned().into())
    }

    /// A temporary copy in UTF-8 of a stored file of entries.
    pub fn converted(self, mut file: &File) -> io::Result<File> {
        file.rewind()?;
        let encoding = encoding(BufReader::new(file))?;
        let loses_characters = self == Self::Format1 && encoding == WINDOWS_1252;
        file.rewind()?;
        let mut input = BufReader::new(file);
        let mut decoder = encoding.new_decoder();
        let mut copy = tempfile::tempfile()?;
        loop {
            let (mut text, has_ended) = decode_next(&mut input, &mut decoder)?;
            if loses_characters {
                text = text.replace(|c| LOST_IN_FORMAT_1.contains(c), "\u{fffd}");
            }
            copy.write_all(text.as_bytes())?;
            if has_ended {
                return Ok(copy);
            }
        }
    }
}

/// The encoding in which a stored text was read when it was stored.
fn encoding(mut text: impl BufRead) -> io::Result<&'static Encoding> {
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
