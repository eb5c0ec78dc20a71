//! Keeping a process from changing a run whose sweep is no longer its own.

use std::{fs, os::unix::fs::MetadataExt, path::Path};

use anyhow::Result;
use gamesweep_schemas::{Manifest, Plan, StoredSweep, layout};
use parking_lot::Mutex;

use crate::directory::{RunDirectory, if_found, is_unreadable};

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

/// Tells a file from its copies, and from whatever has its name earlier or later. No user can set
/// the time of an inode's last change.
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
enum Verdict {
    Unread,
    /// The manifest in this file has our sweep.
    Ours(FileIdentity),
    /// This is final: the run's files may have moved, even if our sweep comes back.
    Changed,
}

/// The sweep and the plan that a process works on.
#[derive(Debug)]
pub(crate) struct SweepGuard {
    sweep: StoredSweep,
    plan: Plan,
    /// Rules that turn out to be false must stop every process that uses them.
    false_rules: usize,
    verdict: Mutex<Verdict>,
}

impl SweepGuard {
    pub fn new(manifest: &Manifest) -> Self {
        Self {
            sweep: manifest.sweep.clone(),
            plan: manifest.plan.clone(),
            false_rules: manifest.false_rules.len(),
            verdict: Mutex::new(Verdict::Unread),
        }
    }

    /// Fails unless the run still has them. The manifest is read only when it has been replaced.
    pub fn check(&self, run: &RunDirectory) -> Result<()> {
        let identity = if_found(FileIdentity::of(&run.path(layout::MANIFEST)))?;
        let mut verdict = self.verdict.lock();
        match *verdict {
            Verdict::Ours(known) if Some(known) == identity => return Ok(()),
            Verdict::Changed => return Err(SweepChanged::of(run).into()),
            Verdict::Ours(_) | Verdict::Unread => {}
        }
        let manifest = match run.manifest() {
            Err(error) if is_unreadable(&error) => return Err(error),
            other => other.ok().flatten(),
        };
        let is_ours = manifest.is_some_and(|manifest| {
            manifest.sweep.is_written_as(&self.sweep)
                && manifest.plan == self.plan
                && manifest.false_rules.len() <= self.false_rules
        });
        if !is_ours {
            *verdict = Verdict::Changed;
            return Err(SweepChanged::of(run).into());
        }
        *verdict = identity.map_or(Verdict::Unread, Verdict::Ours);
        Ok(())
    }
}
