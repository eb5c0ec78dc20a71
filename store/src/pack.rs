//! Packs, which are the files that hold records, and small results until they are compacted.
//!
//! A pack has a segment for each unit, followed by that unit's notes, and it ends with a label.
//! A segment is these three things, in which a word is a little-endian `u64`:
//!
//! 1. Its frames, each of which is a whole Arrow IPC stream.
//! 2. An index, with five words for each frame: its bytes, its rows, its least and greatest key, and
//!    its checksum.
//! 3. A footer of two words: the number of frames, and the index's checksum.
//!
//! Segments hold no offsets, so packs are merged by copying them.

use std::{
    fs::File,
    io::{BufWriter, Write},
    ops::Range,
};

use anyhow::{Context, Result, ensure};
use arrow_array::RecordBatch;
use gamesweep_schemas::{
    EachBatch, ipc,
    records::{ALL_KEYS, Keys, View},
};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

use crate::label::{self, Label, read_at};

/// Frames of records are this small so that reading one bucket reads little of its neighbours.
const FRAME_BYTES: usize = 32 << 10;
const INDEX_WORDS: usize = 5;
const FOOTER_BYTES: u64 = 16;

pub(super) struct PackWriter {
    out: BufWriter<NamedTempFile>,
    written: u64,
    segment_start: u64,
    index: Vec<[u8; 8]>,
}

impl PackWriter {
    pub fn new(file: NamedTempFile) -> Self {
        Self {
            out: BufWriter::with_capacity(1 << 17, file),
            written: 0,
            segment_start: 0,
            index: Vec::new(),
        }
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.written += bytes.len() as u64;
        Ok(self.out.write_all(bytes)?)
    }

    pub fn write_rows(&mut self, batch: &RecordBatch) -> Result<()> {
        self.write_frame(batch, ALL_KEYS)
    }

    pub fn write_records(&mut self, batch: &RecordBatch) -> Result<()> {
        let records = View::of(batch)?;
        let top = |row| (records.key(row) >> 64) as u64;
        let mut start = 0;
        while start < batch.num_rows() {
            let end = records.slice_end(start, FRAME_BYTES);
            self.write_frame(&batch.slice(start, end - start), top(start)..=top(end - 1))?;
            start = end;
        }
        Ok(())
    }

    fn write_frame(&mut self, batch: &RecordBatch, keys: Keys) -> Result<()> {
        let bytes = ipc::encode(batch)?;
        let words = [
            bytes.len() as u64,
            batch.num_rows() as u64,
            *keys.start(),
            *keys.end(),
            xxh3_64(&bytes),
        ];
        self.index.extend(words.map(u64::to_le_bytes));
        self.put(&bytes)
    }

    /// Ends the segment of the frames written so far, and returns its extent.
    pub fn end_segment(&mut self) -> Result<[u64; 2]> {
        let mut index = std::mem::take(&mut self.index);
        let footer = [(index.len() / INDEX_WORDS) as u64, xxh3_64(index.as_flattened())];
        index.extend(footer.map(u64::to_le_bytes));
        self.put_last(index.as_flattened())
    }

    /// Copies a segment of another pack, and returns its new extent.
    pub fn copy_segment(&mut self, from: &File, [start, end]: [u64; 2]) -> Result<[u64; 2]> {
        self.put_last(&read_at(from, start, end - start)?)
    }

    /// Puts a unit's notes after its segment, and returns their extent if there are any.
    pub fn write_notes(&mut self, notes: &[u8]) -> Result<Option<[u64; 2]>> {
        if notes.is_empty() { Ok(None) } else { self.put_last(notes).map(Some) }
    }

    /// Writes the last bytes of a segment or of some notes, and returns the extent of the whole.
    fn put_last(&mut self, bytes: &[u8]) -> Result<[u64; 2]> {
        self.put(bytes)?;
        let extent = [self.segment_start, self.written];
        self.segment_start = self.written;
        Ok(extent)
    }

    pub fn finish(mut self, label: &Label) -> Result<NamedTempFile> {
        self.put(label.to_text()?.as_bytes())?;
        let file = self.out.into_inner().map_err(|error| error.into_error())?;
        label::stamp(file.as_file())?;
        Ok(file)
    }
}

pub(super) struct Frame {
    bytes: Range<u64>,
    /// Its rows, counted from the start of its segment.
    pub rows: Range<u64>,
    pub keys: Keys,
    checksum: u64,
}

/// The frames of a segment.
pub(super) fn frames(file: &File, [start, end]: [u64; 2]) -> Result<Vec<Frame>> {
    let words = |bytes: &[u8]| {
        Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)))
    };
    let damaged = "its index is damaged";
    let index_end = end.checked_sub(FOOTER_BYTES).context(damaged)?;
    let footer = words(&read_at(file, index_end, FOOTER_BYTES)?);
    let len = footer[0]
        .checked_mul(8 * INDEX_WORDS as u64)
        .filter(|&len| len <= index_end)
        .context(damaged)?;
    let index = read_at(file, index_end - len, len)?;
    ensure!(xxh3_64(&index) == footer[1], damaged);
    let mut offset = start;
    let mut row = 0;
    let frame = |&[bytes, rows, least, greatest, checksum]: &[u64; INDEX_WORDS]| {
        offset += bytes;
        row += rows;
        Frame {
            bytes: offset - bytes..offset,
            rows: row - rows..row,
            keys: least..=greatest,
            checksum,
        }
    };
    Ok(words(&index).as_chunks().0.iter().map(frame).collect())
}

impl Frame {
    pub fn read(&self, file: &File, each: &mut EachBatch) -> Result<()> {
        let bytes = read_at(file, self.bytes.start, self.bytes.end - self.bytes.start)?;
        ensure!(xxh3_64(&bytes) == self.checksum, "a frame's checksum does not match");
        ipc::Decoder::default().feed(bytes.into(), each)
    }
}
