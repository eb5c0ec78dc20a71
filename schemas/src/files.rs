//! Opening the files of a run.
//!
//! A run may come from anyone. Where a file is expected there may be a pipe, which would block its
//! reader for ever, a link to a device that never ends, or a file of any size.

use std::{
    fs::{self, File},
    io::{Error, ErrorKind, Read, Result},
    path::Path,
};

use crate::grouped;

/// Opens a regular file, or a link to one. Anything else is an error of the kind `InvalidData`.
pub fn open(path: &Path) -> Result<File> {
    if let Ok(found) = fs::symlink_metadata(path) {
        let is_regular = found.is_file() || (found.is_symlink() && path.is_file());
        if !is_regular {
            return Err(Error::new(ErrorKind::InvalidData, "it is not a regular file"));
        }
    }
    File::open(path)
}

/// Like [`open`], but a file of more than `limit` bytes is `InvalidData` too.
pub fn open_at_most(path: &Path, limit: u64) -> Result<File> {
    let file = open(path)?;
    if file.metadata()?.len() > limit {
        let cause = format!("it is larger than {} bytes", grouped(limit));
        return Err(Error::new(ErrorKind::InvalidData, cause));
    }
    Ok(file)
}

/// The contents of a regular file of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = open_at_most(path, limit)?;
    // Some files in /proc claim to be empty, and never end.
    let size = file.metadata()?.len();
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(size).read_to_end(&mut bytes)?;
    Ok(bytes)
}
