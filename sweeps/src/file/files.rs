//! The files that a sweep names.

use std::fs::File;

use anyhow::Result;
use bytes::Bytes;

/// The files that a sweep names, by the paths that it gives. Reading or opening a file makes it
/// part of the sweep.
pub trait Files: Send + Sync {
    /// The contents of a small file.
    fn read(&self, path: &str) -> Result<Bytes>;

    /// A file of any size, at its start.
    fn open(&self, path: &str) -> Result<File>;

    /// Fails, without reading it, if a file is known to be larger than `limit` bytes.
    fn check_size(&self, _path: &str, _limit: u64) -> Result<()> {
        Ok(())
    }

    /// Whether a file is there, be it readable or not.
    fn exists(&self, path: &str) -> bool;

    /// Makes a table file of another run part of the sweep, to be read by a unit.
    fn include_table_file(&self, _path: &str) -> Result<()> {
        Ok(())
    }
}
