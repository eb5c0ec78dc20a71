//! A worker's side of the protocol. It outlives its coordinator, and finds the next one through
//! the join file.

use std::{
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use anyhow::{Result, anyhow};
use arrow_array::RecordBatch;
use gamesweep_games::solve::Catalogue;
use gamesweep_proto::{self as proto, upload_part::Part};
use gamesweep_schemas::{
    Assignment, BadInput, Class, Classified, EachBatch, Fingerprint, Notes, Selection, StoredSweep,
    Work, ipc,
};
use gamesweep_sweeps::{Past, Sweep, SweepFile};
use parking_lot::Mutex;
use tokio::{
    runtime::Handle,
    sync::{Semaphore, SetOnce, mpsc},
    time::{Instant, sleep, timeout},
};
use tokio_stream::wrappers::ReceiverStream;

use crate::{
    connection::{Connection, Target},
    files::{LatestConnection, RemoteFiles},
    spool::{Spool, Spooled},
    threads::{Job, Lease, Link, Resources, ThreadMonitor, work},
};

/// How many results may be uploading at once. Further threads wait, so a slow coordinator slows the
/// worker.
const UPLOADS: usize = 2;
const MAX_BACKOFF: Duration = Duration::from_secs(2);
const CALL_TIMEOUT: Duration = Duration::from_secs(20);
/// The protocol reports a failure by its unit. This index, which no unit has, is sent for one that
/// concerns a whole stage.
const NO_UNIT: u64 = u64::MAX;
/// The most memory that one result takes before it moves to a temporary file.
const MAX_SPOOL_MEMORY: usize = 256 << 20;

/// Why a worker stops.
#[derive(Debug)]
pub enum StopReason {
    Complete,
    /// No coordinator answered for as long as the worker would wait.
    TimedOut(String),
    Failed(anyhow::Error),
}

pub struct RemoteWorker {
    this: Weak<Self>,
    runtime: Handle,
    target: Target,
    longest_wait: Duration,
    identity: proto::Worker,
    resources: Resources,
    catalogue: Catalogue,
    connection: LatestConnection,
    monitor: OnceLock<ThreadMonitor>,
    /// The sweep as the coordinator sent it, and as it was planned here. It is locked while a
    /// connection is being made.
    sweep: tokio::sync::Mutex<Option<(StoredSweep, Arc<Sweep>)>>,
    /// The units that are being computed or sent.
    held: Mutex<Vec<proto::Unit>>,
    lease_millis: AtomicU64,
    uploads: Arc<Semaphore>,
    stop_reason: SetOnce<StopReason>,
}

impl RemoteWorker {
    /// Starts a worker that waits up to `longest_wait` for a coordinator. It must be called on a
    /// Tokio runtime.
    pub fn start(
        target: Target,
        longest_wait: Duration,
        name: String,
        resources: Resources,
        catalogue: Catalogue,
    ) -> Result<Arc<Self>> {
        let id = getrandom::u64().map_err(|error| anyhow!("cannot make an id: {error}"))?;
        let remote = Arc::new_cyclic(|this| Self {
            this: this.clone(),
            runtime: Handle::current(),
            target,
            longest_wait,
            identity: proto::Worker { id, name, threads: resources.threads as u32 },
            resources,
            catalogue,
            connection: LatestConnection::default(),
            monitor: OnceLock::new(),
            sweep: tokio::sync::Mutex::default(),
            held: Mutex::default(),
            lease_millis: AtomicU64::new(1000),
            uploads: Arc::new(Semaphore::new(UPLOADS)),
            stop_reason: SetOnce::new(),
        });
        let monitor = work(&remote, resources)?;
        remote.monitor.get_or_init(|| monitor);
        tokio::spawn(remote.clone().keep_leases());
        Ok(remote)
    }

    pub async fn stop_reason(&self) -> &StopReason {
        self.stop_reason.wait().await
    }

    /// Stops working, and gives the leases back if the coordinator can be told quickly.
    pub async fn leave(&self) {
        self.stop(StopReason::Failed(anyhow!("stopped")));
        if let Ok(connection) = self.connection.get() {
            let request = proto::RenewRequest {
                worker: Some(self.identity.clone()),
                leaving: true,
                ..Default::default()
            };
            let _ = timeout(Duration::from_secs(1), connection.client().renew(request)).await;
        }
    }

    fn stop(&self, stop_reason: StopReason) {
        let _ = self.stop_reason.set(stop_reason);
    }

    /// Stops the worker if the coordinator says that the run has ended.
    fn stop_if_ended(&self, progress: proto::Progress) {
        if progress.complete {
            self.stop(StopReason::Complete);
        } else if !progress.stopped.is_empty() {
            let error = anyhow!("the run has ended unfinished: {}", progress.stopped);
            self.stop(StopReason::Failed(error));
        }
    }

    /// Waits for a working connection, and returns it with its sweep. Returns `None` when the
    /// worker is to stop.
    async fn connected(&self) -> Option<(Arc<Connection>, Arc<Sweep>)> {
        let mut known = self.sweep.lock().await;
        let started = Instant::now();
        let mut pause = Duration::from_millis(25);
        let mut last_error = String::new();
        while !self.stop_reason.initialized() {
            if let (Ok(connection), Some((_, sweep))) = (self.connection.get(), &*known)
                && !connection.is_broken()
            {
                return Some((connection, sweep.clone()));
            }
            let Err(error) = self.connect(&mut known).await else { continue };
            self.connection.mark_broken();
            if Class::of(&error) != Class::Transport {
                self.stop(StopReason::Failed(error));
            } else if started.elapsed() >= self.longest_wait {
                self.stop(StopReason::TimedOut(format!("{error:#}")));
            } else {
                // The first few failures are not logged, since a coordinator that has just finished
                // is gone a moment before its join file says so.
                if last_error != format!("{error:#}") && pause > Duration::from_millis(100) {
                    last_error = format!("{error:#}");
                    tracing::info!("waiting: {last_error}");
                }
                sleep(pause).await;
                pause = (pause * 2).min(MAX_BACKOFF);
            }
        }
        None
    }

    async fn connect(&self, known: &mut Option<(StoredSweep, Arc<Sweep>)>) -> Result<()> {
        let Some(join) = self.target.read()? else {
            let path = self.target.join_file.display();
            return Err(Class::Transport.error(format!("{path} is not there")));
        };
        if join.complete {
            self.stop(StopReason::Complete);
            return Ok(());
        }
        match self.join(&join, known).await {
            // We called with the old file just as a coordinator with new credentials replaced it.
            Err(error) if error.is::<BadInput>() && self.target.read()?.as_ref() != Some(&join) => {
                Err(Class::Transport.error(format!("{error:#}")))
            }
            joined => joined,
        }
    }

    async fn join(
        &self,
        join: &proto::JoinFile,
        known: &mut Option<(StoredSweep, Arc<Sweep>)>,
    ) -> Result<()> {
        let connection = Arc::new(Connection::open(&self.target, join).await?);
        self.connection.set(connection.clone());
        let request = proto::JoinRequest { worker: Some(self.identity.clone()) };
        let reply = connection.client().join(request).await;
        let stored = StoredSweep::from_json(&connection.collect(reply).await?)?;
        if known.as_ref().is_none_or(|(known, _)| *known != stored) {
            *known = Some((stored.clone(), Arc::new(self.plan(stored.clone()).await?)));
        }
        tracing::info!("joined `{}` at {}", stored.name, connection.address);
        Ok(())
    }

    async fn plan(&self, stored: StoredSweep) -> Result<Sweep> {
        let StoredSweep { name, text, files, history } = stored;
        let remote_files = Arc::new(RemoteFiles {
            runtime: self.runtime.clone(),
            connection: self.connection.clone(),
            stored: files,
            failure: Mutex::default(),
        });
        let files = remote_files.clone();
        let catalogue = self.catalogue.clone();
        let plan = move || {
            let file = SweepFile { path: &name, text: &text, files, trusted: true };
            Sweep::new(file, catalogue, Past::decided(&history))
        };
        let planned = tokio::task::spawn_blocking(plan).await?;
        match remote_files.failure.lock().take() {
            Some(failure) => Err(failure.into_error()),
            None => planned,
        }
    }

    async fn keep_leases(self: Arc<Self>) {
        loop {
            let lease = Duration::from_millis(self.lease_millis.load(Ordering::Relaxed));
            sleep((lease / 4).min(MAX_BACKOFF)).await;
            let Some((connection, _)) = self.connected().await else { return };
            let units = self.held.lock().clone();
            let slow =
                serde_json::json!(self.monitor.get().map(ThreadMonitor::slow).unwrap_or_default());
            let worker = Some(self.identity.clone());
            let request =
                proto::RenewRequest { worker, units, leaving: false, slow: slow.to_string() };
            match timeout(CALL_TIMEOUT, connection.client().renew(request)).await {
                Ok(reply) => {
                    if let Ok(progress) = connection.reply(reply) {
                        self.stop_if_ended(progress);
                    }
                }
                Err(_) => connection.mark_broken(),
            }
        }
    }

    async fn next_work(&self) -> Option<Lease<Spool>> {
        loop {
            let (connection, sweep) = self.connected().await?;
            let reply = connection.client().lease(self.identity.clone()).await;
            let Ok(reply) = connection.reply(reply) else {
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            self.lease_millis.store(reply.lease_millis.max(100), Ordering::Relaxed);
            self.stop_if_ended(reply.progress.unwrap_or_default());
            if reply.help {
                return Some((sweep, Work::Help));
            }
            let Some(unit) = reply.unit else { continue };
            let stage = unit.stage.parse().ok().filter(|&stage| sweep.plan.find(stage).is_some());
            let (Some(stage), Ok(division)) = (stage, serde_json::from_str(&reply.division)) else {
                // The channel reconnects by itself, perhaps to a coordinator with another sweep. So
                // join afresh, and see whether the sweep is still the one that this thread had.
                self.connection.mark_broken();
                let (_, joined) = self.connected().await?;
                if Arc::ptr_eq(&joined, &sweep) {
                    let cause = "incompatible build: this worker plans the sweep differently from its coordinator";
                    self.stop(StopReason::Failed(BadInput(cause.to_owned()).into()));
                }
                continue;
            };
            let assignment = Assignment { stage, unit: unit.index, division };
            self.held.lock().push(unit);
            let spool = Spool::new((self.resources.thread_memory() / 8).min(MAX_SPOOL_MEMORY));
            return Some((sweep, Work::Unit(Job { assignment, output: spool })));
        }
    }

    /// Sends a result until it is stored, across any number of coordinators.
    async fn upload(&self, unit: &proto::Unit, mut result: Spooled) -> Result<()> {
        while let Some((connection, _)) = self.connected().await {
            let (sender, parts) = mpsc::channel(1);
            let send_all = async {
                let send =
                    async |part| sender.send(proto::UploadPart { part: Some(part) }).await.is_ok();
                let worker = Some(self.identity.clone());
                let header = proto::Header { worker, unit: Some(unit.clone()) };
                let mut open = send(Part::Header(header)).await;
                for index in 0.. {
                    let chunk = result.chunk(index)?;
                    if chunk.is_empty() || !open {
                        break;
                    }
                    open = send(Part::Data(chunk.into())).await;
                }
                for chunk in result.notes.chunks(ipc::CHUNK) {
                    send(Part::Notes(result.notes.slice_ref(chunk))).await;
                }
                send(Part::Trailer(proto::Trailer {
                    rows: result.receipt.rows,
                    digest: result.receipt.digest.to_string(),
                    notes_digest: Fingerprint::of(&result.notes).to_string(),
                }))
                .await;
                drop(sender);
                // Never finish, so that `select!` ends only with the reply or with an error above.
                std::future::pending::<std::io::Result<()>>().await
            };
            let mut client = connection.client();
            let reply = tokio::select! {
                reply = client.upload(ReceiverStream::new(parts)) => reply,
                Err(error) = send_all => return Err(error.into()),
            };
            match connection.reply(reply) {
                Ok(progress) => {
                    self.stop_if_ended(progress);
                    break;
                }
                Err(error) if Class::of(&error) != Class::Transport => return Err(error),
                Err(_) => sleep(Duration::from_millis(100)).await,
            }
        }
        Ok(())
    }

    fn release(&self, unit: &proto::Unit) {
        self.held.lock().retain(|held| held != unit);
    }

    /// Hands back a unit that has no result, and says why.
    async fn report_failure(&self, unit: proto::Unit, error: Classified) {
        self.release(&unit);
        let Some((connection, _)) = self.connected().await else { return };
        let request = proto::FailRequest {
            worker: Some(self.identity.clone()),
            unit: Some(unit),
            error: serde_json::json!(error).to_string(),
        };
        if let Ok(progress) = connection.reply(connection.client().fail(request).await) {
            self.stop_if_ended(progress);
        }
    }
}

impl Link for RemoteWorker {
    type Output = Spool;

    fn lease(&self) -> Option<Lease<Spool>> {
        self.runtime.block_on(self.next_work())
    }

    fn exchange(&self, report: Vec<u8>) -> Option<Vec<u8>> {
        let connection = self.connection.get().ok().filter(|it| !it.is_broken())?;
        let mut client = connection.client();
        let request = proto::Message { data: report.into() };
        let call = async { timeout(CALL_TIMEOUT, client.exchange(request)).await };
        let reply = self.runtime.block_on(call).inspect_err(|_| connection.mark_broken()).ok()?;
        Some(connection.reply(reply).ok()?.data.into())
    }

    fn refuse_rules(&self, stage: Fingerprint, error: anyhow::Error) {
        let unit = proto::Unit { stage: stage.to_string(), index: NO_UNIT };
        self.runtime.block_on(self.report_failure(unit, Classified::of(&error)));
    }

    fn read(&self, stage: Fingerprint, selection: &Selection, each: &mut EachBatch) -> Result<()> {
        let connection = self.connection.get()?;
        let request = proto::ReadRequest {
            stage: stage.to_string(),
            selection: serde_json::to_string(selection)?,
        };
        let mut chunks =
            connection.reply(self.runtime.block_on(connection.client().read(request)))?;
        let mut decoder = ipc::Decoder::default();
        loop {
            let chunk = self.runtime.block_on(connection.next_chunk(&mut chunks))?;
            decoder.feed(chunk.data, each)?;
            if chunk.last {
                return decoder.finish();
            }
        }
    }

    fn push(&self, spool: &mut Spool, batch: RecordBatch) -> Result<()> {
        spool.push(&batch)
    }

    fn finish(&self, sweep: &Sweep, job: Job<Spool>, result: Result<Notes>) {
        let Job { assignment, output: spool } = job;
        let unit = proto::Unit { stage: assignment.stage.to_string(), index: assignment.unit };
        let Some(this) = self.this.upgrade() else { return };
        let spec = sweep.plan.find(assignment.stage).map(|stage| &sweep.plan.stages[stage]);
        let name = spec.map(|spec| spec.describe(unit.index)).unwrap_or_default();
        let classify_and_log = move |error: anyhow::Error| {
            let error = Classified::of(&error);
            if error.class != Class::Transport {
                tracing::warn!("{name}: {error}");
            }
            error
        };
        match result.and_then(|notes| spool.finish(&notes)) {
            Ok(result) => {
                let permit = self.runtime.block_on(self.uploads.clone().acquire_owned());
                self.runtime.spawn(async move {
                    let sent = this.upload(&unit, result).await;
                    drop(permit);
                    match sent {
                        Ok(()) => this.release(&unit),
                        Err(error) => this.report_failure(unit, classify_and_log(error)).await,
                    }
                });
            }
            Err(error) => self.runtime.block_on(self.report_failure(unit, classify_and_log(error))),
        }
    }
}
