//! The copies of text files that stored runs hold.
//!
//! Release 0.1.0 also accepted Windows-1252, and UTF-16 with no byte-order mark. Its runs keep such
//! files byte for byte, so they are converted to UTF-8 before they are read.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek, Write},
};

use anyhow::Result;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::{
    file::text::{decode, decode_next},
    inputs::{
        entries::{Reader, read_text},
        reading::{Reading, TextFile},
    },
};

/// A run's copies of files, which may be in an encoding that is no longer accepted.
pub(super) struct StoredFiles;

impl Reading for StoredFiles {
    fn script(&self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        if decode(bytes).is_ok() {
            return Ok(bytes.to_vec());
        }
        let (text, ..) = encoding(bytes)?.decode(bytes);
        Ok(text.into_owned().into())
    }

    fn entries(&self, text: TextFile, reader: &mut Reader) -> Result<()> {
        if read_text(text, reader).is_ok() && !reader.has_lost_characters {
            return Ok(());
        }
        reader.start_again();
        read_text(TextFile { file: &in_utf_8(text.file, "")?, ..text }, reader)
    }
}

/// A temporary copy in UTF-8 of a stored file. If that is in Windows-1252, the characters in `lost`
/// become U+FFFD.
pub(super) fn in_utf_8(mut file: &File, lost: &str) -> io::Result<File> {
    file.rewind()?;
    let encoding = encoding(BufReader::new(file))?;
    file.rewind()?;
    let mut input = BufReader::new(file);
    let mut decoder = encoding.new_decoder();
    let mut copy = tempfile::tempfile()?;
    loop {
        let (mut text, has_ended) = decode_next(&mut input, &mut decoder)?;
        if encoding == WINDOWS_1252 {
            text = text.replace(|c| lost.contains(c), "\u{fffd}");
        }
        copy.write_all(text.as_bytes())?;
        if has_ended {
            return Ok(copy);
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
