//! Keeping a process from changing a run whose sweep is no longer its own.

use std::{fs, os::unix::fs::MetadataExt, path::Path};

use anyhow::Result;
use gamesweep_schemas::{Manifest, Plan, StoredSweep, layout};
use parking_lot::Mutex;

use crate::directory::{RunDirectory, if_found, is_os_error};

/// The error of a process that finds another sweep in its run.
#[derive(Debug)]
pub struct SweepChanged(String);

impl SweepChanged {
    pub fn of(run: &RunDirectory) -> Self {
        Self(run.root().display().to_string())
    }
}

impl std::error::Error for SweepChanged {}

impl std::fmt::Display for SweepChanged {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "another process has changed the sweep of {}, so this one stops and leaves the run as it is",
            self.0
        )
    }
}

/// Tells a file from its copies, and from any other file that had or will have its name. It cannot
/// be forged, since no user can set the time of an inode's last change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileIdentity {
    inode: u64,
    changed_seconds: i64,
    changed_nanoseconds: i64,
}

impl FileIdentity {
    pub(crate) fn of(path: &Path) -> std::io::Result<Self> {
        let found = fs::symlink_metadata(path)?;
        Ok(Self {
            inode: found.ino(),
            changed_seconds: found.ctime(),
            changed_nanoseconds: found.ctime_nsec(),
        })
    }
}

impl std::fmt::Display for FileIdentity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}.{:09}", self.inode, self.changed_seconds, self.changed_nanoseconds)
    }
}

/// What was found when the manifest was last looked at.
#[derive(Debug)]
enum ManifestState {
    Unread,
    /// The manifest in this file has our sweep.
    Ours(FileIdentity),
    /// The manifest had another sweep. This is final, since files may have moved even if our sweep
    /// comes back.
    Changed,
}

/// The sweep and the plan that a process works on.
#[derive(Debug)]
pub(crate) struct SweepGuard {
    sweep: StoredSweep,
    plan: Plan,
    /// How many users' rulesets had failed their checks. If another fails, every process must stop.
    false_rules: usize,
    state: Mutex<ManifestState>,
}

impl SweepGuard {
    pub fn new(manifest: &Manifest) -> Self {
        Self {
            sweep: manifest.sweep.clone(),
            plan: manifest.plan.clone(),
            false_rules: manifest.false_rules.len(),
            state: Mutex::new(ManifestState::Unread),
        }
    }

    /// Fails unless the run still has this sweep and plan. The manifest is read only if it has been
    /// replaced.
    pub fn check(&self, run: &RunDirectory) -> Result<()> {
        let identity = if_found(FileIdentity::of(&run.path(layout::MANIFEST)))?;
        let mut state = self.state.lock();
        match *state {
            ManifestState::Ours(known) if Some(known) == identity => return Ok(()),
            ManifestState::Changed => return Err(SweepChanged::of(run).into()),
            ManifestState::Ours(_) | ManifestState::Unread => {}
        }
        let manifest = match run.manifest() {
            Err(error) if is_os_error(&error) => return Err(error),
            other => other.ok().flatten(),
        };
        let is_ours = manifest.is_some_and(|manifest| {
            manifest.sweep.is_written_as(&self.sweep)
                && manifest.plan == self.plan
                && manifest.false_rules.len() <= self.false_rules
        });
        if !is_ours {
            *state = ManifestState::Changed;
            return Err(SweepChanged::of(run).into());
        }
        *state = identity.map_or(ManifestState::Unread, ManifestState::Ours);
        Ok(())
    }
}
