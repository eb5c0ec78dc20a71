//! The label near the end of every result file, which says what the file holds. It is in a Parquet
//! file's metadata, or is the last bytes of a pack.
//!
//! A label is these five things, in which the hashes are XXH3-128 and the numbers are hexadecimal:
//!
//! 1. A [`Label`] as JSON.
//! 2. The hash of that JSON, which lets it be trusted without reading the whole file.
//! 3. The length of those two together.
//! 4. A marker, by which the label is found.
//! 5. The file's checksum, which is the hash of the whole file without the checksum itself.

use std::{fs::File, os::unix::fs::FileExt, path::Path};

use anyhow::{Context, Result, ensure};
use gamesweep_schemas::{Fingerprint, Receipt, files};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

const MARKER: &str = " gamesweep-xxh3:";
const HASH_DIGITS: u64 = 32;
const LENGTH_DIGITS: u64 = 8;
/// The marker is within this many bytes of the end.
const TAIL: u64 = 2048;
/// The label of the largest block is shorter than this.
const LONGEST_LABEL: u64 = 8 << 20;
/// Any one frame, and any unit's notes, are shorter than this.
const LONGEST_READ: u64 = 2 << 30;

#[derive(Serialize, Deserialize)]
pub(super) struct Label {
    pub stage: Fingerprint,
    /// How many units the stage has.
    pub units: u64,
    pub entries: Vec<Entry>,
}

/// One unit's result in a file.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Entry {
    pub unit: u64,
    pub receipt: Receipt,
    /// Where it starts and ends: rows of a Parquet file, or bytes of a pack.
    pub extent: [u64; 2],
    /// The bytes of the file that hold its notes. In Parquet they lie between row groups, where no
    /// reader looks, so that rows and notes are published as one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notes: Option<[u64; 2]>,
}

impl Label {
    /// The label with a blank checksum, for [`stamp`] to fill in.
    pub fn to_text(&self) -> Result<String> {
        let json = serde_json::to_string(self)?;
        let checked = format!("{json}{}", Fingerprint::of(&json));
        Ok(format!("{checked}{:08x}{MARKER}{}", checked.len(), Fingerprint(0)))
    }

    pub fn read(file: &File) -> Result<Self> {
        let damaged = "its label is damaged";
        let end = (checksum_offset(file)? - MARKER.len() as u64)
            .checked_sub(LENGTH_DIGITS)
            .context(damaged)?;
        let len = String::from_utf8(read_at(file, end, LENGTH_DIGITS)?).ok();
        let len = len.and_then(|digits| u64::from_str_radix(&digits, 16).ok()).context(damaged)?;
        ensure!(len <= LONGEST_LABEL, damaged);
        let checked = read_at(file, end.checked_sub(len).context(damaged)?, len)?;
        let (json, hash) = checked.split_at(checked.len().saturating_sub(HASH_DIGITS as usize));
        ensure!(hash == Fingerprint::of(json).to_string().as_bytes(), damaged);
        serde_json::from_slice(json).context(damaged)
    }
}

pub(super) fn read_at(file: &File, offset: u64, len: u64) -> Result<Vec<u8>> {
    ensure!(len <= LONGEST_READ, "it gives a part of itself an impossible size");
    let mut bytes = vec![0; usize::try_from(len)?];
    file.read_exact_at(&mut bytes, offset)?;
    Ok(bytes)
}

fn checksum_offset(file: &File) -> Result<u64> {
    let len = file.metadata()?.len();
    let start = len.saturating_sub(TAIL);
    let tail = read_at(file, start, len - start)?;
    let found = tail.windows(MARKER.len()).rposition(|bytes| bytes == MARKER.as_bytes());
    let offset = found.map(|found| start + (found + MARKER.len()) as u64);
    offset
        .filter(|offset| offset + HASH_DIGITS <= len)
        .context("it is cut short, or is not gamesweep's")
}

/// Hashes a file, leaving out the digits of its own checksum, which start at `digits_start`.
fn checksum(file: &File, digits_start: u64) -> Result<String> {
    let len = file.metadata()?.len();
    let mut hash = Xxh3Default::new();
    let mut buffer = vec![0; len.clamp(1, 1 << 18) as usize];
    for part in [0..digits_start, digits_start + HASH_DIGITS..len] {
        for offset in part.clone().step_by(buffer.len()) {
            let size = buffer.len().min((part.end - offset) as usize);
            file.read_exact_at(&mut buffer[..size], offset)?;
            hash.update(&buffer[..size]);
        }
    }
    Ok(Fingerprint(hash.digest128()).to_string())
}

/// Fills in the checksum of a file that is otherwise finished.
pub(super) fn stamp(file: &File) -> Result<()> {
    let offset = checksum_offset(file)?;
    Ok(file.write_all_at(checksum(file, offset)?.as_bytes(), offset)?)
}

/// Checks every byte of a file against its checksum.
pub(super) fn check(file: &File) -> Result<()> {
    let offset = checksum_offset(file)?;
    ensure!(
        read_at(file, offset, HASH_DIGITS)? == checksum(file, offset)?.as_bytes(),
        "its checksum does not match"
    );
    Ok(())
}

/// Checks every byte of the result file at `path` against its checksum.
pub fn check_file(path: &Path) -> Result<()> {
    check(&files::open(path)?)
}
