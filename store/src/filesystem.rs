//! Syncing a file and naming it without overwriting, which filesystems do in different ways.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::Path,
};

use parking_lot::Mutex;
use rustix::io::Errno;
use tempfile::NamedTempFile;

/// Whether an error says that the filesystem lacks an operation. The standard library gives macOS's
/// `ENOTSUP` no kind.
pub(crate) fn is_unsupported(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported)
        || Errno::from_io_error(error) == Some(Errno::NOTSUP)
}

/// Makes sure that a file or directory reaches the disk before anything that is written later.
#[cfg(not(target_os = "macos"))]
pub fn sync(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// Makes sure that a file or directory reaches the disk before anything that is written later.
///
/// On macOS `sync_all` waits until the drive has emptied its whole cache, and fails on an SMB share.
/// A barrier only keeps the writes in order. A power cut may then lose the last results, which are
/// computed again, but it leaves no name without its contents.
#[cfg(target_os = "macos")]
pub fn sync(file: &File) -> io::Result<()> {
    use nix::{
        errno::Errno::{EINVAL, ENOTSUP, ENOTTY, EOPNOTSUPP},
        fcntl::{FcntlArg, fcntl},
    };

    match fcntl(file, FcntlArg::F_BARRIERFSYNC) {
        Ok(_) => Ok(()),
        // Only Apple's own filesystems have barriers.
        Err(EINVAL | ENOTSUP | ENOTTY | EOPNOTSUPP) => Ok(rustix::fs::fsync(file)?),
        Err(error) => Err(error.into()),
    }
}

/// Gives a file its name without overwriting. If the name is taken, the file is returned.
///
/// Where a rename cannot be told not to overwrite, that takes a hard link, which BeeGFS before 7.4
/// makes only within one directory. So after a failure the file is moved there, and tried again.
pub(crate) fn link(file: NamedTempFile, path: &Path) -> io::Result<Option<NamedTempFile>> {
    let attempt = |file: NamedTempFile| match file.persist_noclobber(path) {
        Ok(_) => Ok(None),
        Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => Ok(Some(taken.file)),
        Err(failed) => Err(failed),
    };
    let file = match attempt(file) {
        Ok(unnamed) => return Ok(unnamed),
        // On macOS `tempfile` does not go on to a hard link when the rename is refused.
        Err(failed) if cfg!(target_os = "macos") && is_unsupported(&failed.error) => {
            return hard_link_or_rename(failed.file, path);
        }
        Err(failed) => failed.file,
    };
    let beside = path.with_file_name(file.path().file_name().unwrap_or_default());
    let moved = tempfile::TempPath::try_from_path(&beside)?;
    let file = NamedTempFile::from_parts(file.persist(&beside)?, moved);
    attempt(file).map_err(|failed| failed.error)
}

/// Does what [`link`] does, on a volume of a Mac whose renames always overwrite. NFS has hard links,
/// but SMB and exFAT have none.
fn hard_link_or_rename(file: NamedTempFile, path: &Path) -> io::Result<Option<NamedTempFile>> {
    match fs::hard_link(file.path(), path) {
        Ok(()) => Ok(None),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(Some(file)),
        Err(error) if is_unsupported(&error) => rename_if_free(file, path),
        Err(error) => Err(error),
    }
}

/// Looks whether the name is free, and then takes it. No other thread can come between the two, but
/// another process can, so on such a volume only one process at a time may write to a run.
fn rename_if_free(file: NamedTempFile, path: &Path) -> io::Result<Option<NamedTempFile>> {
    static RENAMING: Mutex<()> = Mutex::new(());
    let _alone = RENAMING.lock();
    match path.symlink_metadata() {
        Ok(_) => Ok(Some(file)),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            file.persist(path)?;
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use std::{sync::Barrier, thread};

    use super::*;

    #[test]
    fn of_many_threads_one_gets_the_name_and_the_others_keep_their_files() {
        const THREADS: usize = 8;
        for name_file in [link, hard_link_or_rename, rename_if_free] {
            let directory = tempfile::tempdir().unwrap();
            let path = directory.path().join("result");
            let start = Barrier::new(THREADS);
            let compete = |text: String| {
                let file = NamedTempFile::new_in(&directory).unwrap();
                fs::write(&file, &text).unwrap();
                start.wait();
                match name_file(file, &path).unwrap() {
                    Some(kept) => {
                        assert_eq!(fs::read_to_string(kept).unwrap(), text);
                        None
                    }
                    None => Some(text),
                }
            };
            let winners = thread::scope(|scope| {
                let spawn = |number: usize| scope.spawn(move || compete(number.to_string()));
                let threads = Vec::from_iter((0..THREADS).map(spawn));
                Vec::from_iter(threads.into_iter().filter_map(|thread| thread.join().unwrap()))
            });
            assert_eq!(winners, [fs::read_to_string(&path).unwrap()]);
            assert_eq!(fs::read_dir(&directory).unwrap().count(), 1, "a temporary file is left");
        }
    }
}
