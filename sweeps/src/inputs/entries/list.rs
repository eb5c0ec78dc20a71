//! A list of entries that may be longer than memory.

use std::{fs::File, io::Write, ops::Range, os::unix::fs::FileExt};

use anyhow::{Context, Result, ensure};
use gamesweep_schemas::Fingerprint;
use xxhash_rust::xxh3::Xxh3Default;

/// A block is closed once it has this many bytes. Reading one entry reads its block.
const BLOCK_BYTES: usize = 16 << 10;
/// Past this many bytes, the blocks in memory are moved to the file.
const HELD_BYTES: usize = 2 << 20;

/// A game or a position, and the numbers that go with it, such as a family's `n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry<'a> {
    pub text: &'a str,
    pub parameters: &'a [Option<i64>],
}

impl<'a> Entry<'a> {
    pub fn plain(text: &'a str) -> Self {
        Self { text, parameters: &[] }
    }
}

/// Where a block starts: the place of its first entry, and its first byte.
#[derive(Clone, Copy)]
struct Block {
    place: u64,
    offset: u64,
}

/// Entries in the order in which they were added. Any number of threads may read at once.
///
/// An entry is stored as the length of its text (4 bytes), the number of its parameters (1), each
/// parameter (1 for whether it is there, and 8), and the text.
#[derive(Default)]
pub(crate) struct Entries {
    len: u64,
    blocks: Vec<Block>,
    /// The first `spilled` bytes are in an unnamed temporary file, and the rest are held. No block
    /// is partly in each.
    file: Option<File>,
    spilled: u64,
    held: Vec<u8>,
    digest: Box<Digest>,
}

impl Entries {
    /// Adds an entry. An error is the machine's, such as a full disk.
    pub fn push(&mut self, entry: Entry) -> Result<()> {
        let length = u32::try_from(entry.text.len()).context("an entry is too long")?;
        let count = u8::try_from(entry.parameters.len()).context("too many parameters")?;
        let offset = self.bytes();
        if self.blocks.last().is_none_or(|last| offset - last.offset >= BLOCK_BYTES as u64) {
            if self.held.len() >= HELD_BYTES {
                self.spill().with_context(|| {
                    let directory = std::env::temp_dir();
                    format!("cannot keep entries in {}; TMPDIR moves them", directory.display())
                })?;
            }
            self.blocks.push(Block { place: self.len, offset });
        }
        self.held.extend(length.to_le_bytes());
        self.held.push(count);
        let start = self.held.len();
        for parameter in entry.parameters {
            self.held.push(u8::from(parameter.is_some()));
            self.held.extend(parameter.unwrap_or_default().to_le_bytes());
        }
        self.digest.add(self.len, entry.text, &self.held[start..]);
        self.held.extend(entry.text.as_bytes());
        self.len += 1;
        Ok(())
    }

    fn bytes(&self) -> u64 {
        self.spilled + self.held.len() as u64
    }

    fn spill(&mut self) -> std::io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(tempfile::tempfile()?),
        };
        file.write_all(&self.held)?;
        self.spilled = self.bytes();
        self.held.clear();
        Ok(())
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Calls `visit` with each of these places and its entry, in order, until it fails.
    pub fn each(
        &self,
        places: Range<u64>,
        mut visit: impl FnMut(u64, Entry) -> Result<()>,
    ) -> Result<()> {
        ensure!(places.end <= self.len, "there are only {} entries", self.len);
        let first = self.blocks.partition_point(|block| block.place <= places.start);
        let mut buffer = Vec::new();
        let mut parameters = Vec::new();
        for index in first.saturating_sub(1)..self.blocks.len() {
            let mut place = self.blocks[index].place;
            if place >= places.end {
                break;
            }
            let mut bytes = self.block(index, &mut buffer)?;
            while !bytes.is_empty() && place < places.end {
                let text = take_entry(&mut bytes, &mut parameters)
                    .context("the temporary file of entries is damaged")?;
                if place >= places.start {
                    visit(place, Entry { text: str::from_utf8(text)?, parameters: &parameters })?;
                }
                place += 1;
            }
        }
        Ok(())
    }

    fn block<'a>(&'a self, index: usize, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let start = self.blocks[index].offset;
        let end = self.blocks.get(index + 1).map_or(self.bytes(), |next| next.offset);
        let length = (end - start) as usize;
        match &self.file {
            Some(file) if start < self.spilled => {
                buffer.resize(length, 0);
                file.read_exact_at(buffer, start).context("cannot read entries back")?;
                Ok(buffer)
            }
            _ => Ok(&self.held[(start - self.spilled) as usize..][..length]),
        }
    }

    /// A hash of the entries, which does not depend on how their file was saved.
    pub fn fingerprint(&self) -> String {
        let Digest { texts, ends, parameters, .. } = &*self.digest;
        let hashes = [texts, ends].into_iter().chain(parameters);
        hashes.map(|hash| Fingerprint(hash.digest128()).to_string()).collect()
    }
}

/// Takes an entry off the front of some bytes, and gives its text.
fn take_entry<'a>(bytes: &mut &'a [u8], parameters: &mut Vec<Option<i64>>) -> Option<&'a [u8]> {
    let length = u32::from_le_bytes(*bytes.split_off(..4)?.first_chunk()?);
    parameters.clear();
    for _ in 0..*bytes.split_off_first()? {
        let is_there = *bytes.split_off_first()? == 1;
        let number = i64::from_le_bytes(*bytes.split_off(..8)?.first_chunk()?);
        parameters.push(is_there.then_some(number));
    }
    bytes.split_off(..length as usize)
}

/// The hashes of the entries so far. Stored runs depend on the first two.
#[derive(Default)]
struct Digest {
    /// The hash of all the texts, end to end.
    texts: Xxh3Default,
    /// The hash of the offsets at which the texts end, modulo 2^32.
    ends: Xxh3Default,
    end: u32,
    parameters: Option<Xxh3Default>,
}

impl Digest {
    fn add(&mut self, place: u64, text: &str, parameters: &[u8]) {
        self.end = self.end.wrapping_add(text.len() as u32);
        self.texts.update(text.as_bytes());
        self.ends.update(&self.end.to_le_bytes());
        if !parameters.is_empty() {
            let hash = self.parameters.get_or_insert_default();
            hash.update(&place.to_le_bytes());
            hash.update(&parameters.len().to_le_bytes());
            hash.update(parameters);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry_at(place: u64) -> (String, Vec<Option<i64>>) {
        let repeats = if place % 9000 == 7 { 20_000 } else { place % 30 };
        let parameters = [Some(-(place as i64)), None, Some(i64::MAX)];
        ("é.".repeat(repeats as usize), parameters[..place as usize % 4].to_vec())
    }

    #[test]
    fn any_range_comes_back_from_the_file_and_from_memory() {
        let mut entries = Entries::default();
        for (text, parameters) in (0..100_000).map(entry_at) {
            entries.push(Entry { text: &text, parameters: &parameters }).unwrap();
        }
        assert!(entries.spilled > 0 && entries.held.len() < 2 * HELD_BYTES);
        let singles = entries.blocks.iter().map(|block| block.place..block.place + 1);
        for range in [0..100_000, 0..0, 5..9, 99_999..100_000].into_iter().chain(singles) {
            let mut seen = Vec::new();
            let visit = |place, entry: Entry| {
                assert_eq!((entry.text.to_owned(), entry.parameters.to_vec()), entry_at(place));
                seen.push(place);
                Ok(())
            };
            entries.each(range.clone(), visit).unwrap();
            assert_eq!(seen, Vec::from_iter(range));
        }
    }

    #[test]
    fn the_fingerprint_is_that_of_stored_runs_until_a_parameter_counts() {
        let of = |parameters| {
            let mut entries = Entries::default();
            entries.push(Entry::plain("ab")).unwrap();
            entries.push(Entry { text: "c", parameters }).unwrap();
            entries.fingerprint()
        };
        let ends = Fingerprint::of([2, 0, 0, 0, 3, 0, 0, 0]);
        assert_eq!(of(&[]), format!("{}{ends}", Fingerprint::of("abc")));
        assert_ne!(of(&[Some(0)]), of(&[None]));
    }
}
