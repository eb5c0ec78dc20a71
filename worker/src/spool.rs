//! A unit's result, held until the coordinator has stored it.
//!
//! It is sent only once it is whole. So an upload never waits on a computation, and a result
//! outlives a coordinator that dies while it is being sent.

use std::io::{self, Read, Seek, SeekFrom};

use anyhow::{Context, Result};
use arrow_array::RecordBatch;
use arrow_ipc::writer::StreamWriter;
use bytes::Bytes;
use gamesweep_schemas::{Notes, Receipt, RowDigest, ipc::CHUNK};
use tempfile::SpooledTempFile;

pub struct Spool {
    /// Past this many bytes it moves to a temporary file.
    in_memory: usize,
    digest: RowDigest,
    writer: Option<StreamWriter<SpooledTempFile>>,
}

/// A whole result, as an Arrow IPC stream.
pub(crate) struct Spooled {
    pub notes: Bytes,
    pub receipt: Receipt,
    bytes: SpooledTempFile,
}

impl Spool {
    pub(crate) fn new(in_memory: usize) -> Self {
        Self { in_memory, digest: RowDigest::default(), writer: None }
    }

    pub(crate) fn push(&mut self, batch: &RecordBatch) -> Result<()> {
        self.digest.update(batch)?;
        let writer = match &mut self.writer {
            Some(writer) => writer,
            empty => empty.insert(StreamWriter::try_new(
                SpooledTempFile::new(self.in_memory),
                batch.schema_ref(),
            )?),
        };
        writer
            .write(batch)
            .with_context(|| format!("cannot hold a result in {}", std::env::temp_dir().display()))
    }

    pub(crate) fn finish(self, notes: &Notes) -> Result<Spooled> {
        let bytes = self.writer.map_or(Ok(SpooledTempFile::new(0)), StreamWriter::into_inner)?;
        Ok(Spooled { notes: notes.to_bytes()?.into(), receipt: self.digest.finish(), bytes })
    }
}

impl Spooled {
    /// The chunk with this index, which is empty past the end.
    pub fn chunk(&mut self, index: u64) -> io::Result<Vec<u8>> {
        let left = self.bytes.seek(SeekFrom::End(0))?.saturating_sub(index * CHUNK as u64);
        let mut chunk = vec![0; left.min(CHUNK as u64) as usize];
        self.bytes.seek(SeekFrom::Start(index * CHUNK as u64))?;
        self.bytes.read_exact(&mut chunk)?;
        Ok(chunk)
    }
}
