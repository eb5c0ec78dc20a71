//! Advisory claims, which keep shards from all doing the same unit. Nothing depends on them: a
//! claim that is lost, ignored or left behind only costs time.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::Result;
use gamesweep_schemas::{Fingerprint, files};
use gamesweep_store::RunDirectory;

use crate::process::{host_name, is_dead};

const DIRECTORY: &str = "work/claims";
/// A claim holds a host's name and a process id, which take less than this.
const LARGEST_CLAIM: u64 = 1024;

pub(crate) struct Claims {
    directory: PathBuf,
    lifetime: Duration,
    host: String,
}

impl Claims {
    pub fn new(run: &RunDirectory, lifetime: Duration) -> Result<Self> {
        run.make_directory(DIRECTORY)?;
        Ok(Self { directory: run.path(DIRECTORY), lifetime, host: host_name() })
    }

    fn path(&self, stage: Fingerprint, unit: u64) -> PathBuf {
        self.directory.join(format!("{stage}-{unit}"))
    }

    /// Claims a unit, and says whether to go ahead with it. That is so unless a live process has it.
    pub fn take(&self, stage: Fingerprint, unit: u64) -> bool {
        let path = self.path(stage, unit);
        let owner = format!("{} {}", self.host, std::process::id());
        let create = || File::create_new(&path)?.write_all(owner.as_bytes());
        if create().is_ok() {
            return true;
        }
        let Ok(renewed) = fs::symlink_metadata(&path).and_then(|claim| claim.modified()) else {
            return true;
        };
        // A time in the future is from a clock that is ahead, and must not hold for ever.
        let age = renewed.elapsed().unwrap_or_else(|ahead| ahead.duration());
        let abandoned = age > self.lifetime || self.has_dead_owner(&path);
        if abandoned {
            // The file is replaced and not overwritten, since it may be a symbolic link.
            let _ = fs::remove_file(&path);
            let _ = create();
        }
        abandoned
    }

    fn has_dead_owner(&self, claim: &Path) -> bool {
        let owner = files::read(claim, LARGEST_CLAIM).unwrap_or_default();
        String::from_utf8_lossy(&owner).strip_prefix(&self.host).is_some_and(is_dead)
    }

    pub fn renew(&self, stage: Fingerprint, unit: u64) {
        let path = self.path(stage, unit);
        if !path.symlink_metadata().is_ok_and(|claim| claim.is_file()) {
            return;
        }
        let claim = File::options().write(true).open(path);
        let _ = claim.and_then(|file| file.set_modified(SystemTime::now()));
    }

    pub fn release(&self, stage: Fingerprint, unit: u64) {
        let _ = fs::remove_file(self.path(stage, unit));
    }
}
