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
use arrow::array::RecordBatch;
use gamesweep_games::solve::Catalogue;
use gamesweep_proto::{self as proto, upload_part::Part};
use gamesweep_schemas::{
    Assignment, BadInput, Class, Classified, EachBatch, Fingerprint, Notes, Selection, StoredSweep,
    ipc,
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
    files::{LatestWire, RemoteFiles},
    spool::{Spool, Spooled},
    threads::{Crew, Job, Link, Resources, work},
    wire::{Target, Wire},
};

/// Results on their way at once. Further threads wait, so a slow coordinator slows the worker.
const UPLOADS: usize = 2;
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const CALL_TIME: Duration = Duration::from_secs(20);

/// Why a worker stops.
#[derive(Debug)]
pub enum Parting {
    Complete,
    /// No coordinator answered for as long as the worker would wait.
    Abandoned(String),
    Failed(anyhow::Error),
}

pub struct Remote {
    this: Weak<Self>,
    runtime: Handle,
    target: Target,
    patience: Duration,
    identity: proto::Worker,
    resources: Resources,
    catalogue: Catalogue,
    wire: LatestWire,
    crew: OnceLock<Crew>,
    /// The sweep, locked while a connection is being made.
    sweep: tokio::sync::Mutex<Option<(StoredSweep, Arc<Sweep>)>>,
    /// The units that are being computed or sent.
    held: Mutex<Vec<proto::Unit>>,
    lease_millis: AtomicU64,
    uploads: Arc<Semaphore>,
    parting: SetOnce<Parting>,
}

impl Remote {
    /// Starts a worker that waits up to `patience` for a coordinator. It needs a runtime.
    pub fn start(
        target: Target,
        patience: Duration,
        name: String,
        resources: Resources,
        catalogue: Catalogue,
    ) -> Result<Arc<Self>> {
        let id = getrandom::u64().map_err(|error| anyhow!("cannot make an id: {error}"))?;
        let remote = Arc::new_cyclic(|this| Self {
            this: this.clone(),
            runtime: Handle::current(),
            target,
            patience,
            identity: proto::Worker { id, name, threads: resources.threads as u32 },
            resources,
            catalogue,
            wire: LatestWire::default(),
            crew: OnceLock::new(),
            sweep: tokio::sync::Mutex::default(),
            held: Mutex::default(),
            lease_millis: AtomicU64::new(1000),
            uploads: Arc::new(Semaphore::new(UPLOADS)),
            parting: SetOnce::new(),
        });
        let crew = work(&remote, resources)?;
        remote.crew.get_or_init(|| crew);
        tokio::spawn(remote.clone().keep_leases());
        Ok(remote)
    }

    pub async fn parting(&self) -> &Parting {
        self.parting.wait().await
    }

    /// Stops working, and gives the leases back if the coordinator can be told quickly.
    pub async fn leave(&self) {
        self.part(Parting::Failed(anyhow!("stopped")));
        if let Ok(wire) = self.wire() {
            let request = proto::RenewRequest {
                worker: Some(self.identity.clone()),
                leaving: true,
                ..Default::default()
            };
            let _ = timeout(Duration::from_secs(1), wire.client().renew(request)).await;
        }
    }

    fn part(&self, parting: Parting) {
        let _ = self.parting.set(parting);
    }

    fn wire(&self) -> Result<Arc<Wire>> {
        self.wire.lock().clone().ok_or_else(|| Class::Transport.error("not connected"))
    }

    fn note(&self, progress: proto::Progress) {
        if progress.complete {
            self.part(Parting::Complete);
        } else if !progress.stopped.is_empty() {
            self.part(Parting::Failed(anyhow!(
                "the run has ended unfinished: {}",
                progress.stopped
            )));
        }
    }

    /// A sound connection and its sweep, once there is one. `None` when the worker is to stop.
    async fn connection(&self) -> Option<(Arc<Wire>, Arc<Sweep>)> {
        let mut known = self.sweep.lock().await;
        let (started, mut pause, mut complaint) =
            (Instant::now(), Duration::from_millis(25), String::new());
        while !self.parting.initialized() {
            if let (Ok(wire), Some((_, sweep))) = (self.wire(), &*known)
                && !wire.is_broken()
            {
                return Some((wire, sweep.clone()));
            }
            let Err(error) = self.connect(&mut known).await else { continue };
            self.wire().iter().for_each(|wire| wire.give_up());
            if Class::of(&error) != Class::Transport {
                self.part(Parting::Failed(error));
            } else if started.elapsed() >= self.patience {
                self.part(Parting::Abandoned(format!("{error:#}")));
            } else {
                // A coordinator that has just finished is gone a moment before its join file says so.
                if complaint != format!("{error:#}") && pause > Duration::from_millis(100) {
                    complaint = format!("{error:#}");
                    tracing::info!("waiting: {complaint}");
                }
                sleep(pause).await;
                pause = (pause * 2).min(LONGEST_PAUSE);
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
            self.part(Parting::Complete);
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
        let wire = Arc::new(Wire::dial(&self.target, join).await?);
        *self.wire.lock() = Some(wire.clone());
        let reply =
            wire.client().join(proto::JoinRequest { worker: Some(self.identity.clone()) }).await;
        let stored: StoredSweep = serde_json::from_slice(&wire.collect(reply).await?)?;
        if known.as_ref().is_none_or(|(known, _)| *known != stored) {
            *known = Some((stored.clone(), Arc::new(self.plan(stored.clone()).await?)));
        }
        tracing::info!("joined `{}` at {}", stored.name, wire.address);
        Ok(())
    }

    async fn plan(&self, stored: StoredSweep) -> Result<Sweep> {
        let StoredSweep { name, text, files, history } = stored;
        let remote_files = Arc::new(RemoteFiles {
            runtime: self.runtime.clone(),
            wire: self.wire.clone(),
            stored: files,
            failure: Mutex::default(),
        });
        let (files, catalogue) = (remote_files.clone(), self.catalogue.clone());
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
            sleep((lease / 4).min(LONGEST_PAUSE)).await;
            let Some((wire, _)) = self.connection().await else { return };
            let units = self.held.lock().clone();
            let slow = serde_json::json!(self.crew.get().map(Crew::slow).unwrap_or_default());
            let worker = Some(self.identity.clone());
            let request =
                proto::RenewRequest { worker, units, leaving: false, slow: slow.to_string() };
            match timeout(CALL_TIME, wire.client().renew(request)).await {
                Ok(reply) => wire.reply(reply).into_iter().for_each(|progress| self.note(progress)),
                Err(_) => wire.give_up(),
            }
        }
    }

    async fn next_job(&self) -> Option<Job<Spool>> {
        loop {
            let (wire, sweep) = self.connection().await?;
            let Ok(reply) = wire.reply(wire.client().lease(self.identity.clone()).await) else {
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            self.lease_millis.store(reply.lease_millis.max(100), Ordering::Relaxed);
            self.note(reply.progress.unwrap_or_default());
            let Some(unit) = reply.unit else { continue };
            let stage = unit.stage.parse().ok().filter(|&stage| sweep.plan.find(stage).is_some());
            let (Some(stage), Ok(division)) = (stage, serde_json::from_str(&reply.division)) else {
                // The channel reconnects by itself, perhaps to a coordinator with another sweep.
                let same = self.sweep.lock().await.take().map(|(stored, _)| stored);
                wire.give_up();
                self.connection().await?;
                if self.sweep.lock().await.as_ref().map(|(stored, _)| stored) == same.as_ref() {
                    let cause = "incompatible build: this worker plans the sweep differently from its coordinator";
                    self.part(Parting::Failed(BadInput(cause.to_owned()).into()));
                }
                continue;
            };
            let assignment = Assignment { stage, unit: unit.index, division };
            self.held.lock().push(unit);
            let spool = Spool::new((self.resources.thread_memory() / 8).min(256 << 20));
            return Some(Job { sweep, assignment, ticket: spool });
        }
    }

    /// Sends a result until it is stored, across any number of coordinators.
    async fn upload(&self, unit: &proto::Unit, mut result: Spooled) -> Result<()> {
        while let Some((wire, _)) = self.connection().await {
            let (sender, parts) = mpsc::channel(1);
            let send = async {
                let send =
                    async |part| sender.send(proto::UploadPart { part: Some(part) }).await.is_ok();
                let mut open = send(Part::Header(proto::Header {
                    worker: Some(self.identity.clone()),
                    unit: Some(unit.clone()),
                }))
                .await;
                for place in 0.. {
                    let chunk = result.chunk(place)?;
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
                std::future::pending::<std::io::Result<()>>().await
            };
            let mut client = wire.client();
            let reply = tokio::select! {
                reply = client.upload(ReceiverStream::new(parts)) => reply,
                Err(error) = send => return Err(error.into()),
            };
            match wire.reply(reply) {
                Ok(progress) => {
                    self.note(progress);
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
    async fn give_back(&self, unit: proto::Unit, error: Classified) {
        self.release(&unit);
        let Some((wire, _)) = self.connection().await else { return };
        let request = proto::FailRequest {
            worker: Some(self.identity.clone()),
            unit: Some(unit),
            error: serde_json::json!(error).to_string(),
        };
        if let Ok(progress) = wire.reply(wire.client().fail(request).await) {
            self.note(progress);
        }
    }
}

impl Link for Remote {
    type Ticket = Spool;

    fn lease(&self) -> Option<Job<Self::Ticket>> {
        self.runtime.block_on(self.next_job())
    }

    fn read(&self, stage: Fingerprint, selection: &Selection, each: &mut EachBatch) -> Result<()> {
        let wire = self.wire()?;
        let request = proto::ReadRequest {
            stage: stage.to_string(),
            selection: serde_json::to_string(selection)?,
        };
        let mut chunks = wire.reply(self.runtime.block_on(wire.client().read(request)))?;
        let mut decoder = ipc::Decoder::default();
        loop {
            let chunk = self.runtime.block_on(wire.next_chunk(&mut chunks))?;
            decoder.feed(chunk.data, each)?;
            if chunk.last {
                return decoder.finish();
            }
        }
    }

    fn push(&self, spool: &mut Spool, batch: RecordBatch) -> Result<()> {
        spool.push(&batch)
    }

    fn finish(&self, job: Job<Spool>, result: Result<Notes>) {
        let Job { sweep, assignment, ticket: spool } = job;
        let unit = proto::Unit { stage: assignment.stage.to_string(), index: assignment.unit };
        let Some(this) = self.this.upgrade() else { return };
        let spec = sweep.plan.find(assignment.stage).map(|stage| &sweep.plan.stages[stage]);
        let name = spec.map(|spec| spec.describe(unit.index)).unwrap_or_default();
        let complain = move |error: anyhow::Error| {
            let error = Classified::of(&error);
            if error.class != Class::Transport {
                tracing::warn!("{name}: {error}");
            }
            error
        };
        match result.and_then(|notes| spool.finish(&notes)) {
            Ok(result) => {
                let turn = self.runtime.block_on(self.uploads.clone().acquire_owned());
                self.runtime.spawn(async move {
                    let sent = this.upload(&unit, result).await;
                    drop(turn);
                    match sent {
                        Ok(()) => this.release(&unit),
                        Err(error) => this.give_back(unit, complain(error)).await,
                    }
                });
            }
            Err(error) => self.runtime.block_on(self.give_back(unit, complain(error))),
        }
    }
}
