//! The run directory, in which every file appears atomically: whole or not at all.

use std::{
    fs::{self, File, Permissions},
    io::{self, ErrorKind, Read, Write},
    os::unix::fs::PermissionsExt,
    path::{Component, Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result};
use gamesweep_schemas::{BadInput, Fingerprint, Manifest, StoredFile, bad_input, files, layout};
use tempfile::NamedTempFile;

use crate::{
    filesystem::{is_unsupported, link, sync},
    guard::{FileIdentity, SweepGuard},
};

/// This file is made first, so that a directory is recognised as a run even if a crash left no
/// manifest.
const MARKER: &str = ".gamesweep";
const TEMPORARY: &str = ".tmp-";
/// NFS gives this name to a deleted file that is still open.
const NFS_REMNANT: &str = ".nfs";
const TRASH: &str = "work/deleting";
const SET_ASIDE: &str = "set-aside";
pub(super) const CONFLICTS: &str = "conflicts";
/// How many names are held while files are moved. A directory may have millions.
const MOVED_AT_ONCE: usize = 20_000;
/// A temporary file younger than this is left alone, since its process may not have locked it yet.
pub(super) const GRACE: Duration = Duration::from_secs(2);

/// A run directory. Paths given to its methods are relative to it.
#[derive(Clone, Debug)]
pub struct RunDirectory {
    root: PathBuf,
    /// The sweep that the run must still have for anything to be changed through this handle.
    guard: Option<Arc<SweepGuard>>,
}

/// Whether an error means that a file is not there. On NFS, a file that another machine has deleted
/// gives a stale handle instead, even in the middle of a read.
fn means_not_found(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle)
}

pub(crate) fn is_not_found(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| cause.downcast_ref().is_some_and(means_not_found))
}

/// Whether an error came from the operating system, so that the file itself may well be sound.
pub(crate) fn is_os_error(error: &anyhow::Error) -> bool {
    let has_code = |cause: &io::Error| cause.raw_os_error().is_some();
    error.chain().any(|cause| cause.downcast_ref().is_some_and(has_code))
}

/// Turns the error of a file that is not there into `None`.
pub fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if means_not_found(&error) => Ok(None),
        other => other.map(Some),
    }
}

/// The size and hash of a file.
pub fn size_and_hash(path: &Path) -> io::Result<StoredFile> {
    let file = files::open(path)?;
    let bytes = file.metadata()?.len();
    Ok(StoredFile { hash: Fingerprint::of_stream(file.take(bytes))?, bytes })
}

/// Whether a file has this size and hash. One of another size is not read.
pub fn has_contents(path: &Path, expected: StoredFile) -> io::Result<bool> {
    match files::open_at_most(path, expected.bytes) {
        Ok(file) => Ok(Fingerprint::of_stream(file.take(expected.bytes))? == expected.hash),
        Err(error) if error.kind() == ErrorKind::InvalidData => Ok(false),
        Err(error) => Err(error),
    }
}

fn parent_of(relative: &str) -> &str {
    relative.rsplit_once('/').map_or("", |(parent, _)| parent)
}

impl RunDirectory {
    /// Opens a directory that must already hold a run.
    pub fn existing(root: &Path) -> Result<Self> {
        if !root.join(layout::MANIFEST).is_file() && !root.join(MARKER).is_file() {
            let root = root.display();
            return Err(bad_input!("{root} is not a run: it has no {}", layout::MANIFEST));
        }
        Ok(Self { root: root.to_owned(), guard: None })
    }

    /// Opens a directory that holds a run, is empty or does not exist yet. Nothing is written.
    pub fn for_output(root: &Path) -> Result<Self> {
        let run = Self { root: root.to_owned(), guard: None };
        if root.exists() && !root.is_dir() {
            return Err(bad_input!(
                "{} is a file, and a run needs a directory: choose another --out",
                root.display()
            ));
        }
        // The listing comes first. Another process that starts the run just now makes the marker
        // before any other file.
        let other = run.list("")?.into_iter().next();
        let has_manifest = || match run.manifest() {
            Ok(manifest) => manifest.is_some(),
            // A `BadInput` means a manifest of a later format, which a newer release has written.
            Err(error) => error.is::<BadInput>(),
        };
        let is_run = run.path(MARKER).is_file() || has_manifest();
        match other {
            Some(name) if !is_run => Err(bad_input!(
                "{} holds other files, such as `{name}`, and is not a run: choose another --out",
                root.display()
            )),
            _ => Ok(run),
        }
    }

    pub fn create(&self) -> Result<()> {
        let make = || -> io::Result<()> {
            fs::create_dir_all(&self.root)?;
            match File::create_new(self.path(MARKER)) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
                _ => Ok(()),
            }
        };
        make().with_context(|| format!("cannot make {}", self.root.display()))?;
        [layout::WORK, layout::STAGES, layout::TABLES]
            .into_iter()
            .try_for_each(|name| self.make_directory(name))
    }

    /// A handle for a process that works on this manifest's sweep. Once the run has another, every
    /// change through the handle fails with [`SweepChanged`](crate::SweepChanged).
    pub fn guarded_by(&self, manifest: &Manifest) -> Self {
        Self { root: self.root.clone(), guard: Some(Arc::new(SweepGuard::new(manifest))) }
    }

    /// Fails if the run no longer has the sweep that this handle is [guarded by](Self::guarded_by).
    pub fn check_sweep(&self) -> Result<()> {
        self.guard.as_ref().map_or(Ok(()), |guard| guard.check(self))
    }

    /// An identity that tells this directory from any copy of it, even one that has replaced it.
    pub fn identity(&self) -> io::Result<FileIdentity> {
        FileIdentity::of(&self.path(MARKER))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    /// The full path of a directory to write in. A run may come from anyone, so symbolic links on
    /// the way are refused. Every change to the run passes through here.
    fn writable(&self, directory: &str) -> Result<PathBuf> {
        self.check_sweep()?;
        let mut path = self.root.clone();
        for component in Path::new(directory).components() {
            path.push(component);
            if !matches!(component, Component::Normal(_)) || path.is_symlink() {
                return Err(bad_input!(
                    "{} is a link or leads out of the run, and nothing is written through one: \
                     replace it by a directory",
                    path.display()
                ));
            }
        }
        Ok(path)
    }

    /// The full path of a file to create, replace or delete. If that is a symbolic link, the link
    /// itself is replaced.
    fn replaceable(&self, relative: &str) -> Result<PathBuf> {
        self.writable(parent_of(relative))?;
        Ok(self.path(relative))
    }

    /// The message for a failed operation on a file, as in `cannot read runs/a/views.sql`.
    pub fn cannot(&self, verb: &str, relative: &str) -> String {
        format!("cannot {verb} {}", self.path(relative).display())
    }

    pub fn manifest(&self) -> Result<Option<Manifest>> {
        let damaged = || {
            let path = self.path(layout::MANIFEST);
            format!(
                "cannot use {} (if it is damaged, `run` with the sweep file mends it)",
                path.display()
            )
        };
        let read = |path: &Path| Manifest::read(files::open_at_most(path, Manifest::MAX_BYTES)?);
        self.read_with(layout::MANIFEST, read).with_context(damaged)
    }

    pub fn required_manifest(&self) -> Result<Manifest> {
        let path = self.path(layout::MANIFEST);
        self.manifest()?.with_context(|| {
            format!("{} is missing: `run` with the sweep file mends it", path.display())
        })
    }

    pub fn open(&self, relative: &str) -> io::Result<File> {
        files::open(&self.path(relative))
    }

    /// Applies `read` to a file, or returns `None` if the file is not there.
    pub(crate) fn read_with<T>(
        &self,
        relative: &str,
        read: impl Fn(&Path) -> Result<T>,
    ) -> Result<Option<T>> {
        let path = self.path(relative);
        // On NFS, a file that another machine has just replaced is stale at first, so try twice.
        let read = read(&path)
            .or_else(|error| if is_not_found(&error) { read(&path) } else { Err(error) });
        match read {
            Err(error) if is_not_found(&error) => Ok(None),
            other => other.map(Some),
        }
    }

    /// The contents of a file. `None` if it is not there, or is not a regular file of at most
    /// `limit` bytes.
    pub fn read(&self, relative: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        match self.read_with(relative, |path| Ok(files::read(path, limit)?)) {
            Err(error) if !is_os_error(&error) => Ok(None),
            other => other.with_context(|| self.cannot("read", relative)),
        }
    }

    /// Whether a file has just these contents.
    pub fn holds(&self, relative: &str, bytes: &[u8]) -> Result<bool> {
        Ok(self.read(relative, bytes.len() as u64)?.as_deref() == Some(bytes))
    }

    /// The names in a directory, in any order; none if it is not there. Temporary files are left
    /// out, and so is what file managers leave behind.
    pub(crate) fn names(&self, relative: &str) -> Result<impl Iterator<Item = Result<String>>> {
        let cannot_list = || self.cannot("list", relative);
        let entries = if_found(fs::read_dir(self.path(relative))).with_context(cannot_list)?;
        let names = entries.into_iter().flatten().map(move |entry| {
            Ok(entry.with_context(cannot_list)?.file_name().to_string_lossy().into_owned())
        });
        let is_passed_over = |name: &String| {
            name.starts_with(TEMPORARY) || name.starts_with(NFS_REMNANT) || layout::is_clutter(name)
        };
        Ok(names.filter(move |name: &Result<String>| !name.as_ref().is_ok_and(is_passed_over)))
    }

    /// Like [`names`](Self::names), but sorted.
    pub fn list(&self, relative: &str) -> Result<Vec<String>> {
        let mut names = self.names(relative)?.collect::<Result<Vec<_>>>()?;
        names.sort_unstable();
        Ok(names)
    }

    pub fn make_directory(&self, relative: &str) -> Result<()> {
        if !self.writable(relative)?.is_dir() {
            fs::create_dir_all(self.path(relative))
                .with_context(|| self.cannot("make", relative))?;
            self.sync_parent(relative)?;
        }
        Ok(())
    }

    fn sync_parent(&self, relative: &str) -> Result<()> {
        self.sync_directory(parent_of(relative))
    }

    fn sync_directory(&self, directory: &str) -> Result<()> {
        let synced = File::open(self.path(directory)).and_then(|opened| sync(&opened));
        // Some network filesystems cannot sync a directory, and make its changes durable at once.
        match synced {
            Err(error) if is_unsupported(&error) => Ok(()),
            other => other.with_context(|| self.cannot("sync", directory)),
        }
    }

    /// Creates a file that is deleted unless it is published. It is locked, to tell other processes
    /// that it is in use.
    pub fn temporary(&self, directory: &str) -> Result<NamedTempFile> {
        self.temporary_with_mode(directory, 0o666)
    }

    fn temporary_with_mode(&self, directory: &str, mode: u32) -> Result<NamedTempFile> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(TEMPORARY).rand_bytes(12).permissions(Permissions::from_mode(mode));
        let file = builder
            .tempfile_in(self.writable(directory)?)
            .with_context(|| self.cannot("write in", directory))?;
        let _ = file.as_file().try_lock();
        Ok(file)
    }

    /// Deletes the temporary files that dead processes left in a directory.
    pub fn remove_stale_temporaries(&self, directory: &str, grace: Duration) {
        for entry in self.temporaries(directory) {
            let idle = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
            if idle().is_some_and(|idle| idle >= grace)
                && files::open(&entry.path()).is_ok_and(|file| file.try_lock_shared().is_ok())
            {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    /// Deletes the temporary files that other processes are about to rename into place. A process
    /// that was suspended just after it checked the run's sweep then has nothing to rename.
    pub(crate) fn revoke_temporaries(&self) {
        for entry in self.temporaries(layout::WORK) {
            let _ = fs::remove_file(entry.path());
        }
    }

    /// The temporary files in a directory, if it can be listed and written to.
    fn temporaries(&self, directory: &str) -> impl Iterator<Item = fs::DirEntry> {
        let listing = self.writable(directory).ok().and_then(|path| fs::read_dir(path).ok());
        let entries = listing.into_iter().flatten().flatten();
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(TEMPORARY))
    }

    /// Deletes a directory with all that it holds, and ignores any failure. It is renamed first, so
    /// that it is never seen half gone.
    pub fn remove_directory(&self, directory: &str) {
        let (Ok(directory), Ok(trash)) = (self.replaceable(directory), self.replaceable(TRASH))
        else {
            return;
        };
        let _ = fs::remove_dir_all(&trash);
        let _ = fs::rename(directory, &trash).and_then(|()| fs::remove_dir_all(&trash));
    }

    /// Deletes a file, if it is there.
    pub fn remove(&self, relative: &str) -> Result<()> {
        let removed = if_found(fs::remove_file(self.replaceable(relative)?));
        removed.map(drop).with_context(|| self.cannot("delete", relative))
    }

    /// Deletes a directory if it holds nothing but what file managers leave behind.
    pub(crate) fn remove_if_empty(&self, directory: &str) {
        let Ok(path) = self.writable(directory) else { return };
        if !self.names(directory).is_ok_and(|mut names| names.next().is_none()) {
            return;
        }
        for entry in fs::read_dir(&path).into_iter().flatten().flatten() {
            if layout::is_clutter(&entry.file_name().to_string_lossy()) {
                let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
            }
        }
        let _ = fs::remove_dir(path);
    }

    /// Moves the files whose names are `wanted` from one directory to another. Any that has gone is
    /// passed over.
    pub(crate) fn move_files(
        &self,
        from: &str,
        to: &str,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<()> {
        loop {
            let names = self.names(from)?.filter(|name| name.as_deref().map_or(true, &wanted));
            let names = names.take(MOVED_AT_ONCE).collect::<Result<Vec<_>>>()?;
            if names.is_empty() {
                return Ok(());
            }
            self.make_directory(to)?;
            let source = self.writable(from)?;
            let target = self.writable(to)?;
            let mut has_moved_any = false;
            for name in &names {
                let moved = if_found(fs::rename(source.join(name), target.join(name)))
                    .with_context(|| self.cannot("move", &format!("{from}/{name}")))?;
                has_moved_any |= moved.is_some();
            }
            self.sync_directory(to)?;
            self.sync_directory(from)?;
            if names.len() < MOVED_AT_ONCE || !has_moved_any {
                return Ok(());
            }
        }
    }

    /// Takes a lock that keeps other processes from changing the run's sweep. On a filesystem
    /// without locks, two processes that change it at once only repeat each other's work.
    pub(crate) fn lock(&self) -> Option<File> {
        let marker = self.path(MARKER);
        marker.symlink_metadata().ok().filter(|found| found.is_file())?;
        File::options().write(true).open(&marker).ok().filter(|file| file.lock().is_ok())
    }

    /// Gives a finished file its name, unless that is taken: then the file is handed back.
    pub fn publish(&self, file: NamedTempFile, relative: &str) -> Result<Option<NamedTempFile>> {
        let cannot_write = || self.cannot("write", relative);
        sync(file.as_file()).with_context(cannot_write)?;
        let unpublished = link(file, &self.replaceable(relative)?).with_context(cannot_write)?;
        // Sync even if another process took the name, since that process may die before it syncs.
        self.sync_parent(relative)?;
        Ok(unpublished)
    }

    /// Gives a finished file its name, in place of any that has it.
    pub fn replace_with(&self, file: NamedTempFile, relative: &str) -> Result<()> {
        let cannot_write = || self.cannot("write", relative);
        sync(file.as_file()).with_context(cannot_write)?;
        let path = self.replaceable(relative)?;
        file.persist(path).map_err(io::Error::from).with_context(cannot_write)?;
        self.sync_parent(relative)
    }

    fn temporary_holding(&self, relative: &str, bytes: &[u8], mode: u32) -> Result<NamedTempFile> {
        let mut file = self.temporary_with_mode(layout::WORK, mode)?;
        file.as_file_mut().write_all(bytes).with_context(|| self.cannot("write", relative))?;
        Ok(file)
    }

    /// Writes a file unless there is one, and says whether it did.
    pub fn write_new(&self, relative: &str, bytes: &[u8]) -> Result<bool> {
        Ok(self.publish(self.temporary_holding(relative, bytes, 0o666)?, relative)?.is_none())
    }

    /// Makes a file hold `bytes`. One that already does is left alone.
    pub fn write(&self, relative: &str, bytes: &[u8]) -> Result<()> {
        if self.holds(relative, bytes)? {
            return Ok(());
        }
        self.replace_with(self.temporary_holding(relative, bytes, 0o666)?, relative)
    }

    /// Writes a file that only its owner may read.
    pub fn write_secret(&self, relative: &str, bytes: &[u8]) -> Result<()> {
        self.replace_with(self.temporary_holding(relative, bytes, 0o600)?, relative)
    }

    /// Writes a file that nothing depends on, without waiting for the disk.
    pub fn write_advisory(&self, relative: &str, bytes: &[u8]) -> Result<()> {
        self.temporary_holding(relative, bytes, 0o666)?.persist(self.replaceable(relative)?)?;
        Ok(())
    }

    /// Moves a file or directory to `set-aside/`. Returns where it went, or `None` if it is not there.
    pub fn set_aside(&self, relative: &str) -> Result<Option<String>> {
        if self.path(relative).symlink_metadata().is_err() {
            return Ok(None);
        }
        let stamp = humantime::format_rfc3339_nanos(SystemTime::now()).to_string().replace(':', "");
        let place = format!("{SET_ASIDE}/{stamp}-{}", relative.replace('/', "-"));
        self.make_directory(SET_ASIDE)?;
        let moved = if_found(fs::rename(self.replaceable(relative)?, self.path(&place)));
        let moved = moved.with_context(|| self.cannot("move", relative))?;
        self.sync_parent(relative)?;
        Ok(moved.map(|()| place))
    }

    /// The bytes that this user may still write to its filesystem, if that can be known.
    pub fn free_space(&self) -> Option<u64> {
        let root = std::path::absolute(&self.root).ok()?;
        let found = root.ancestors().find_map(|path| rustix::fs::statvfs(path).ok())?;
        (found.f_blocks > 0).then(|| found.f_bavail.saturating_mul(found.f_frsize))
    }
}
