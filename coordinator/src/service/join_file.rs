//! The run's `join.toml`, which holds a token only while a coordinator is serving.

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

/// Takes the token out of a run whose coordinator stops, unless another has written its own `offer`.
pub fn withdraw_offer(run: &RunDirectory, offer: &JoinFile) -> Result<()> {
    if read_join_file(run).as_ref() != Some(offer) {
        return Ok(());
    }
    let address = offer.address.clone();
    write_join_file(run, &JoinFile { stopped: true, address, ..JoinFile::default() })
}

/// Leaves no secret of a complete run, and tells late workers to leave. Unless `always`, a run
/// that never had a `join.toml` gets none.
pub fn close_join_file(run: &RunDirectory, always: bool) -> Result<()> {
    let closed = JoinFile { complete: true, ..JoinFile::default() };
    let is_wanted = always || run.path(layout::JOIN).symlink_metadata().is_ok();
    if is_wanted && !run.holds(layout::JOIN, closed.to_toml()?.as_bytes())? {
        write_join_file(run, &closed)?;
    }
    run.check_sweep()?;
    Credentials::forget(run);
    Ok(())
}
