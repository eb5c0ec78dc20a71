//! The run's `join.toml`, which gives workers their coordinator's address, certificate and token.
//! It holds a token only while a coordinator is serving.

use anyhow::Result;
use gamesweep_proto::JoinFile;
use gamesweep_schemas::layout;
use gamesweep_store::RunDirectory;

use super::credentials::Credentials;

/// The run's join file, if it has one that can be read.
pub fn read_join_file(run: &RunDirectory) -> Option<JoinFile> {
    let bytes = run.read(layout::JOIN, JoinFile::MAX_BYTES).ok()??;
    JoinFile::from_toml(&String::from_utf8_lossy(&bytes)).ok()
}

pub fn write_join_file(run: &RunDirectory, join: &JoinFile) -> Result<()> {
    run.write_secret(layout::JOIN, join.to_toml()?.as_bytes())
}

/// Takes the token out of the join file when its coordinator stops, unless another coordinator has
/// replaced `ours`, the file that this one wrote.
pub fn mark_stopped(run: &RunDirectory, ours: &JoinFile) -> Result<()> {
    if read_join_file(run).as_ref() != Some(ours) {
        return Ok(());
    }
    let address = ours.address.clone();
    write_join_file(run, &JoinFile { stopped: true, address, ..JoinFile::default() })
}

/// Deletes the secrets of a complete run, and tells late workers to leave. A run that never had a
/// `join.toml` gets one only if `always` is set.
pub fn close_join_file(run: &RunDirectory, always: bool) -> Result<()> {
    let closed = JoinFile { complete: true, ..JoinFile::default() };
    let is_wanted = always || run.path(layout::JOIN).symlink_metadata().is_ok();
    if is_wanted && !run.holds(layout::JOIN, closed.to_toml()?.as_bytes())? {
        write_join_file(run, &closed)?;
    }
    run.check_sweep()?;
    Credentials::delete_saved(run);
    Ok(())
}
