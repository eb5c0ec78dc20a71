//! The checksum that ends a manifest or a stage record. It is the last member of the JSON object,
//! and is the hash of all the text before it.

use std::io::{Read, Seek, SeekFrom};

use anyhow::{Result, ensure};

use crate::fingerprint::Fingerprint;

/// The end of a JSON object, with the checksum of the text that comes before it.
pub(crate) fn closing_text(hash: Fingerprint) -> String {
    format!(",\n  \"checksum\": \"{hash}\"\n}}\n")
}

/// Checks a whole file against its checksum, holding little of it in memory.
pub(crate) fn check(file: &mut (impl Read + Seek)) -> Result<()> {
    let mismatch = "its checksum does not match";
    let mut ending = closing_text(Fingerprint::default()).into_bytes();
    let size = file.seek(SeekFrom::End(0))?;
    ensure!(size >= ending.len() as u64, mismatch);
    let body_size = size - ending.len() as u64;
    file.seek(SeekFrom::Start(body_size))?;
    file.read_exact(&mut ending)?;
    // This avoids hashing a huge file that is clearly something else.
    ensure!(ending.ends_with(b"\"\n}\n"), mismatch);
    file.rewind()?;
    let hash = Fingerprint::of_stream(file.take(body_size))?;
    ensure!(ending == closing_text(hash).as_bytes(), mismatch);
    Ok(())
}
