//! Bytes from blocking code, as a bounded stream of chunks.

use std::{
    io::{self, Write},
    sync::Arc,
    time::Duration,
};

use anyhow::Result;
use gamesweep_proto::{CLASS_KEY, Chunk};
use gamesweep_schemas::{Classified, ipc::CHUNK};
use tokio::{
    runtime::Handle,
    sync::{Semaphore, mpsc},
};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Response, Status};

/// The most bytes of an error's message. It travels in a header, where each byte may take three and
/// all must fit in 16 KiB.
const LONGEST_MESSAGE: usize = 2000;

pub(super) type Chunks = ReceiverStream<Result<Chunk, Status>>;

pub(super) struct ChunkWriter {
    pending: Vec<u8>,
    sender: mpsc::Sender<Result<Chunk, Status>>,
    /// How long a reader may stall before its stream is ended, which frees its permit.
    stall_timeout: Duration,
}

impl ChunkWriter {
    fn send(&mut self, last: bool) -> io::Result<()> {
        let chunk = Chunk { data: std::mem::take(&mut self.pending).into(), last };
        let sent =
            Handle::current().block_on(self.sender.send_timeout(Ok(chunk), self.stall_timeout));
        sent.map_err(|_| io::Error::other("the worker stopped reading"))
    }
}

impl Write for ChunkWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(CHUNK - self.pending.len());
        self.pending.extend_from_slice(&bytes[..taken]);
        if self.pending.len() == CHUNK {
            self.send(false)?;
        }
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Turns an error into a gRPC status that keeps its class.
pub(super) fn status_of(error: &anyhow::Error) -> Status {
    let Classified { class, message, .. } = Classified::of(error);
    let mut status = Status::aborted(&message[..message.floor_char_boundary(LONGEST_MESSAGE)]);
    if let Ok(class) = serde_json::json!(class).to_string().parse() {
        status.metadata_mut().insert(CLASS_KEY, class);
    }
    status
}

/// Streams what `produce` writes, once one of the `permits` is free.
pub(super) async fn stream(
    permits: &Arc<Semaphore>,
    stall_timeout: Duration,
    produce: impl FnOnce(&mut ChunkWriter) -> Result<()> + Send + 'static,
) -> Result<Response<Chunks>, Status> {
    let permit =
        permits.clone().acquire_owned().await.map_err(|_| Status::unavailable("closing"))?;
    let (sender, receiver) = mpsc::channel(1);
    tokio::task::spawn_blocking(move || {
        let _permit = permit;
        let mut writer = ChunkWriter { pending: Vec::new(), sender, stall_timeout };
        if let Err(error) = produce(&mut writer).and_then(|()| Ok(writer.send(true)?)) {
            let sent = writer.sender.send_timeout(Err(status_of(&error)), stall_timeout);
            let _ = Handle::current().block_on(sent);
        }
    });
    Ok(Response::new(ReceiverStream::new(receiver)))
}
