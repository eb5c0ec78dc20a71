//! The files of a sweep, fetched from its coordinator.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{Read, Seek},
    sync::Arc,
};

use anyhow::{Context, Result};
use bytes::Bytes;
use gamesweep_schemas::{Class, Classified, Fingerprint, StoredFile, layout};
use gamesweep_sweeps::Files;
use parking_lot::Mutex;
use tokio::runtime::Handle;

use crate::connection::Connection;

/// The latest connection to the coordinator, which may be broken.
#[derive(Clone, Default)]
pub(crate) struct LatestConnection(Arc<Mutex<Option<Arc<Connection>>>>);

impl LatestConnection {
    pub fn get(&self) -> Result<Arc<Connection>> {
        self.0.lock().clone().ok_or_else(|| Class::Transport.error("not connected"))
    }

    pub fn set(&self, connection: Arc<Connection>) {
        *self.0.lock() = Some(connection);
    }

    pub fn mark_broken(&self) {
        if let Ok(connection) = self.get() {
            connection.mark_broken();
        }
    }
}

pub(crate) struct RemoteFiles {
    pub runtime: Handle,
    pub connection: LatestConnection,
    pub stored: BTreeMap<String, StoredFile>,
    /// Why a download failed. It is kept here because the planner would report it as a mistake in
    /// the sweep.
    pub failure: Mutex<Option<Classified>>,
}

impl RemoteFiles {
    fn download(&self, path: &str, file: StoredFile) -> Result<File> {
        let connection = self.connection.get()?;
        let mut copy = tempfile::tempfile()?;
        self.runtime.block_on(connection.download(&layout::input(file.hash), &mut copy))?;
        copy.rewind()?;
        if Fingerprint::of_stream(&copy)? != file.hash {
            return Err(Class::Resources.error(format!("the run's copy of `{path}` is damaged")));
        }
        copy.rewind()?;
        Ok(copy)
    }
}

impl Files for RemoteFiles {
    fn read(&self, path: &str) -> Result<Bytes> {
        let mut bytes = Vec::new();
        self.open(path)?.read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }

    fn exists(&self, path: &str) -> bool {
        self.stored.contains_key(path)
    }

    fn open(&self, path: &str) -> Result<File> {
        let file =
            self.stored.get(path).with_context(|| format!("the run does not hold `{path}`"))?;
        let copy = self.download(path, *file).with_context(|| format!("cannot fetch `{path}`"));
        copy.inspect_err(|error| *self.failure.lock() = Some(Classified::of(error)))
    }
}
