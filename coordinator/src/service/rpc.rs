//! The calls that workers make.

use std::{io::Read, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use arrow_ipc::writer::StreamWriter;
use gamesweep_proto::{self as proto, coordinator_server, upload_part::Part};
use gamesweep_schemas::{
    Class, Fingerprint, Manifest, Notes, Retention, Selection, Work, files, ipc, layout,
};
use serde::{Serialize, Serializer, ser::SerializeSeq};
use tokio::{
    runtime::Handle,
    sync::Semaphore,
    time::{Instant, timeout},
};
use tonic::{Request, Response, Status, Streaming};

use super::stream::{Chunks, status_of, stream};
use crate::{Coordinator, Ending, scheduler::WorkerId};

/// How long a request for a unit is held when there is none.
const LONG_POLL: Duration = Duration::from_secs(1);
/// How many reads are served at once.
const READS: usize = 32;

type Reply<T> = Result<Response<T>, Status>;

pub(super) struct Service {
    coordinator: Arc<Coordinator>,
    uploads: Arc<Semaphore>,
    reads: Arc<Semaphore>,
}

fn invalid(error: impl std::fmt::Display) -> Status {
    Status::invalid_argument(format!("{error:#}"))
}

fn parse_unit(unit: Option<proto::Unit>) -> Result<(Fingerprint, u64)> {
    let unit = unit.context("no unit is named")?;
    Ok((unit.stage.parse()?, unit.index))
}

fn progress(ending: Option<Ending>) -> proto::Progress {
    let stopped = match &ending {
        Some(Ending::Stuck) => "some units failed; `status` lists them".to_owned(),
        // After any other stop the workers wait for the coordinator to come back.
        _ => String::new(),
    };
    proto::Progress { complete: matches!(ending, Some(Ending::Complete)), stopped }
}

impl Service {
    pub fn new(coordinator: Arc<Coordinator>, uploads: usize) -> Self {
        Self {
            coordinator,
            uploads: Arc::new(Semaphore::new(uploads)),
            reads: Arc::new(Semaphore::new(READS)),
        }
    }

    fn register(&self, worker: Option<proto::Worker>) -> Result<WorkerId, Status> {
        let worker = worker.ok_or_else(|| invalid("no worker is named"))?;
        self.coordinator.register(worker.id, &worker.name, worker.threads);
        Ok(worker.id)
    }

    fn progress(&self) -> Reply<proto::Progress> {
        Ok(Response::new(progress(self.coordinator.ending())))
    }

    /// How long the other end of a stream may stall.
    fn stall_timeout(&self) -> Duration {
        self.coordinator.options.lease_time.max(Duration::from_secs(5))
    }
}

/// Turns an error into a lost connection if the run is ending, so that the worker does not blame
/// its unit.
fn unless_ending(coordinator: &Coordinator, error: anyhow::Error) -> anyhow::Error {
    match coordinator.ending() {
        Some(_) => Class::Transport.error(format!("{error:#}")),
        None => error,
    }
}

/// Reads an upload to its trailer, and commits it only if that agrees with what arrived.
fn receive(
    coordinator: &Coordinator,
    header: proto::Header,
    mut next: impl FnMut() -> Result<Part>,
) -> Result<()> {
    let (stage, unit) = parse_unit(header.unit)?;
    let Some(mut upload) = coordinator.begin(stage, unit)? else { return Ok(()) };
    let mut decoder = ipc::Decoder::default();
    let mut notes = Vec::new();
    loop {
        match next()? {
            Part::Data(bytes) => {
                decoder.feed(bytes, &mut |batch| coordinator.push(&mut upload, batch))?
            }
            Part::Notes(bytes) => notes.extend_from_slice(&bytes),
            Part::Trailer(trailer) => {
                decoder.finish()?;
                let receipt = upload.receipt();
                let rows_agree =
                    trailer.rows == receipt.rows && trailer.digest == receipt.digest.to_string();
                let notes_agree = (notes.is_empty() && trailer.notes_digest.is_empty())
                    || trailer.notes_digest == Fingerprint::of(&notes).to_string();
                ensure!(
                    rows_agree && notes_agree,
                    "the rows that arrived are not those that the trailer describes"
                );
                let worker = header.worker.unwrap_or_default().id;
                return coordinator.commit(worker, upload, Notes::from_bytes(notes.into())?);
            }
            Part::Header(_) => bail!("a second header"),
        }
    }
}

/// The files that a copy of the run needs, as a JSON array. The manifest is first.
struct RunFiles<'a>(&'a Coordinator);

impl Serialize for RunFiles<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(coordinator) = self;
        let manifest = &coordinator.manifest;
        let mut paths = serializer.serialize_seq(None)?;
        paths.serialize_element(layout::MANIFEST)?;
        for file in manifest.sweep.files.values() {
            paths.serialize_element(&layout::input(file.hash))?;
        }
        let is_complete = |stage| coordinator.store(stage).is_some_and(|it| it.is_complete());
        for (stage, is_needed) in manifest.plan.needed(is_complete).into_iter().enumerate() {
            let Some(store) = coordinator.store(stage) else { continue };
            // A copy needs the tables, the records behind their rows so far, and those that the run
            // may grow from.
            let is_previewed = is_needed && manifest.plan.is_previewed(store.fingerprint());
            if store.spec.has_rows() || store.spec.retention == Retention::Lasting || is_previewed {
                store.all_files().try_for_each(|path| paths.serialize_element(&path))?;
            }
            if store.division.units > 0 {
                paths.serialize_element(&layout::stage_record(store.fingerprint()))?;
            }
        }
        paths.end()
    }
}

/// Whether a path that a caller asks for is one that may be downloaded.
fn is_run_file(coordinator: &Coordinator, path: &str) -> bool {
    let plain = |name: &str| !name.is_empty() && !name.starts_with('.');
    match path.split('/').collect::<Vec<_>>()[..] {
        [layout::MANIFEST] => true,
        [layout::INPUTS | layout::STAGES, name] => plain(name),
        [layout::TABLES, table, name] => {
            plain(name) && coordinator.manifest.plan.table(table).is_some()
        }
        [layout::WORK | layout::KEPT, stage, name] => {
            plain(name) && stage.parse::<Fingerprint>().is_ok()
        }
        _ => false,
    }
}

#[tonic::async_trait]
impl coordinator_server::Coordinator for Service {
    type JoinStream = Chunks;
    type ReadStream = Chunks;
    type ListStream = Chunks;
    type DownloadStream = Chunks;

    async fn join(&self, request: Request<proto::JoinRequest>) -> Reply<Chunks> {
        let worker = request.into_inner().worker;
        if let Some(worker) = &worker {
            let threads = gamesweep_schemas::counted(worker.threads.into(), "thread");
            tracing::info!("worker {} joined with {threads}", worker.name);
        }
        self.register(worker)?;
        let coordinator = self.coordinator.clone();
        stream(&self.reads, self.stall_timeout(), move |out| {
            Ok(serde_json::to_writer(out, &coordinator.manifest.sweep)?)
        })
        .await
    }

    async fn lease(&self, request: Request<proto::Worker>) -> Reply<proto::LeaseReply> {
        let worker = self.register(Some(request.into_inner()))?;
        let lease_millis = self.coordinator.options.lease_time.as_millis() as u64;
        let mut reply = proto::LeaseReply { lease_millis, ..Default::default() };
        let deadline = Instant::now() + LONG_POLL;
        loop {
            let changed = self.coordinator.changed_async.notified();
            match self.coordinator.try_lease(worker) {
                Ok(None) if tokio::time::timeout_at(deadline, changed).await.is_ok() => continue,
                Ok(None) => {}
                Ok(Some(Work::Help)) => reply.help = true,
                Ok(Some(Work::Unit(assignment))) => {
                    reply.unit = Some(proto::Unit {
                        stage: assignment.stage.to_string(),
                        index: assignment.unit,
                    });
                    reply.division =
                        serde_json::to_string(&assignment.division).map_err(invalid)?;
                }
                Err(Ending::Stopped(reason)) => {
                    let message = format!("the coordinator is stopping: {reason:#}");
                    return Err(Status::unavailable(message));
                }
                Err(ending) => reply.progress = Some(progress(Some(ending))),
            }
            return Ok(Response::new(reply));
        }
    }

    async fn renew(&self, request: Request<proto::RenewRequest>) -> Reply<proto::Progress> {
        let request = request.into_inner();
        let worker = self.register(request.worker)?;
        if request.leaving {
            self.coordinator.deregister(worker);
        } else {
            let slow = serde_json::from_str(&request.slow).unwrap_or_default();
            let units = request.units.into_iter().filter_map(|unit| parse_unit(Some(unit)).ok());
            self.coordinator.set_slow_rows(worker, slow);
            self.coordinator.renew(worker, units);
        }
        self.progress()
    }

    async fn read(&self, request: Request<proto::ReadRequest>) -> Reply<Chunks> {
        let request = request.into_inner();
        let stage: Fingerprint = request.stage.parse().map_err(invalid)?;
        let selection: Selection = serde_json::from_str(&request.selection).map_err(invalid)?;
        let coordinator = self.coordinator.clone();
        stream(&self.reads, self.stall_timeout(), move |out| {
            // The writer needs a schema, so it is made when the first batch comes.
            let mut out = Some(out);
            let mut writer = None;
            let read = coordinator.read(stage, &selection, &mut |batch| {
                if let Some(out) = out.take() {
                    writer = Some(StreamWriter::try_new(out, batch.schema_ref())?);
                }
                Ok(writer.iter_mut().try_for_each(|writer| writer.write(&batch))?)
            });
            read.map_err(|error| unless_ending(&coordinator, error))?;
            Ok(writer.iter_mut().try_for_each(StreamWriter::finish)?)
        })
        .await
    }

    async fn upload(
        &self,
        request: Request<Streaming<proto::UploadPart>>,
    ) -> Reply<proto::Progress> {
        // Waiting here leaves the stream unread, which is what slows workers to the disk's pace.
        let permit = self.uploads.clone().acquire_owned().await.map_err(invalid)?;
        let coordinator = self.coordinator.clone();
        let stall_timeout = self.stall_timeout();
        let mut parts = request.into_inner();
        let received = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            let mut next = || {
                let message = Handle::current()
                    .block_on(async { timeout(stall_timeout, parts.message()).await });
                match message {
                    Ok(Ok(Some(proto::UploadPart { part: Some(part) }))) => Ok(part),
                    Ok(_) => Err(Class::Transport.error("the upload was cut short")),
                    Err(_) => Err(Class::Transport.error("the upload stalled")),
                }
            };
            let Part::Header(header) = next()? else { bail!("an upload starts with a header") };
            receive(&coordinator, header, next)
        });
        match received.await.map_err(anyhow::Error::new).flatten() {
            Ok(()) => self.progress(),
            Err(error) if self.coordinator.ending().is_some() => {
                Err(Status::unavailable(format!("{error:#}")))
            }
            Err(error) => {
                tracing::warn!("dropped an upload: {error:#}");
                Err(status_of(&error))
            }
        }
    }

    async fn exchange(&self, request: Request<proto::Message>) -> Reply<proto::Message> {
        let reply = self.coordinator.exchange(&request.into_inner().data).map_err(invalid)?;
        Ok(Response::new(proto::Message { data: reply.into() }))
    }

    async fn fail(&self, request: Request<proto::FailRequest>) -> Reply<proto::Progress> {
        let request = request.into_inner();
        let (stage, unit) = parse_unit(request.unit).map_err(invalid)?;
        let error = serde_json::from_str(&request.error).map_err(invalid)?;
        self.coordinator.fail(self.register(request.worker)?, stage, unit, error);
        self.progress()
    }

    async fn list(&self, _: Request<proto::ListRequest>) -> Reply<Chunks> {
        let coordinator = self.coordinator.clone();
        stream(&self.reads, self.stall_timeout(), move |out| {
            let has_ended = coordinator.ending().is_some();
            Ok(serde_json::to_writer(out, &(has_ended, RunFiles(&coordinator)))?)
        })
        .await
    }

    async fn download(&self, request: Request<proto::DownloadRequest>) -> Reply<Chunks> {
        let path = request.into_inner().path;
        if !is_run_file(&self.coordinator, &path) {
            return Err(invalid(format!("{path} is not part of the run")));
        }
        let run = self.coordinator.run.clone();
        let mut inputs = self.coordinator.manifest.sweep.files.values();
        let limit = match inputs.find(|file| layout::input(file.hash) == path) {
            Some(input) => input.bytes,
            None if path == layout::MANIFEST => Manifest::MAX_BYTES,
            None => u64::MAX,
        };
        stream(&self.reads, self.stall_timeout(), move |out| {
            let copied = files::open_at_most(&run.path(&path), limit).and_then(|file| {
                let size = file.metadata()?.len();
                std::io::copy(&mut file.take(size), out)
            });
            let sent = copied.map(drop).with_context(|| run.cannot("send", &path));
            // Other files may be missing because they were compacted, which `fetch` expects.
            sent.inspect_err(|error| {
                if path.starts_with(layout::INPUTS) {
                    tracing::warn!("{error:#}; `run` with the sweep file restores it");
                }
            })
        })
        .await
    }
}
