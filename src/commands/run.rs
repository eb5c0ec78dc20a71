//! `run` and `resume`: a coordinator and a worker in one process.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use arrow_array::RecordBatch;
use gamesweep_coordinator::{
    Coordinator, process_name,
    scheduler::{Shard, WorkerId},
};
use gamesweep_games::solve::Catalogue;
use gamesweep_schemas::{Classified, EachBatch, Fingerprint, Notes, Selection, Work};
use gamesweep_store::{Changes, RunDirectory, Upload};
use gamesweep_sweeps::Sweep;
use gamesweep_worker::{Job, Lease, Link, ThreadMonitor};

use crate::{
    opening::Destination,
    resources::{self, Limits},
    sources::SweepSource,
    supervise::{self, JoinFileAction, LeaseTime, Signals},
};

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    options: RunOptions,
}

#[derive(clap::Args)]
pub struct Resume {
    /// The run directory
    run: PathBuf,
    #[command(flatten)]
    options: RunOptions,
}

#[derive(clap::Args)]
struct RunOptions {
    /// Work with other processes through the run directory alone: do share I (from 0) of N first
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    shard: Option<Shard>,
    #[command(flatten)]
    lease: LeaseTime,
    #[command(flatten)]
    limits: Limits,
}

fn parse_shard(text: &str) -> Result<Shard, String> {
    let numbers = text
        .split_once('/')
        .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    match numbers {
        Some((index, count)) if index < count => Ok(Shard { index, count }),
        _ => Err("write I/N with I from 0 to N - 1, as in 0/8".to_owned()),
    }
}

impl Run {
    pub fn run(self, catalogue: Catalogue) -> Result<()> {
        self.compute(None, catalogue).map(drop)
    }

    /// Computes the sweep, and returns its run. If `text` is given, that is the sweep, and the
    /// argument only names it.
    pub fn compute(self, text: Option<String>, catalogue: Catalogue) -> Result<RunDirectory> {
        self.options.limits.limit_script_memory();
        let source = match text {
            Some(text) => SweepSource::given(&self.destination.sweep, text, catalogue),
            None => SweepSource::find(&self.destination.sweep, catalogue)?,
        };
        let run = self.destination.directory(&source)?;
        self.options.compute(&source, &run, self.destination.changes())?;
        Ok(run)
    }
}

impl Resume {
    pub fn run(self, catalogue: Catalogue) -> Result<()> {
        self.options.limits.limit_script_memory();
        let run = RunDirectory::existing(&self.run)?;
        self.options.compute(&SweepSource::of_run(&run, catalogue)?, &run, Changes::Refuse)
    }
}

impl RunOptions {
    fn compute(self, source: &SweepSource, run: &RunDirectory, changes: Changes) -> Result<()> {
        let resources = self.limits.resolve();
        let memory = resources.thread_memory() as u64;
        let options = self.lease.options(self.shard);
        let (planned, coordinator) = supervise::start(source, run, changes, Some(memory), options)?;
        supervise::on_runtime(1, async {
            let mut signals = Signals::catch()?;
            let mut monitor = ThreadMonitor::default();
            if coordinator.ending().is_none() {
                tracing::info!(
                    "computing `{}` in {} with {}",
                    planned.stored.name,
                    run.root().display(),
                    resources::describe(resources)
                );
                let name = process_name();
                coordinator.register(Local::WORKER, &name, resources.threads as u32);
                let link = Local { coordinator: coordinator.clone(), sweep: planned.sweep.clone() };
                monitor = gamesweep_worker::work(&Arc::new(link), resources)?;
            }
            let tick = || {
                coordinator.renew_all(Local::WORKER);
                coordinator.set_slow_rows(Local::WORKER, monitor.slow());
            };
            supervise::watch(&coordinator, &planned.sweep, &mut signals, tick).await
        })?;
        supervise::close(&coordinator, JoinFileAction::CloseIfPresent)
    }
}

/// Calls the coordinator as its gRPC service would.
struct Local {
    coordinator: Arc<Coordinator>,
    sweep: Arc<Sweep>,
}

impl Local {
    const WORKER: WorkerId = 0;
}

impl Link for Local {
    type Output = Upload;

    fn lease(&self) -> Option<Lease<Upload>> {
        let Work::Unit(assignment) = self.coordinator.lease(Self::WORKER)? else {
            return Some((self.sweep.clone(), Work::Help));
        };
        let upload = self.coordinator.begin(assignment.stage, assignment.unit);
        let upload = upload.and_then(|upload| upload.context("a leased unit's stage is not open"));
        let output = upload.map_err(|error| self.coordinator.stop(error)).ok()?;
        Some((self.sweep.clone(), Work::Unit(Job { assignment, output })))
    }

    fn exchange(&self, report: Vec<u8>) -> Option<Vec<u8>> {
        self.coordinator.exchange(&report).ok()
    }

    fn refuse_rules(&self, _: Fingerprint, error: anyhow::Error) {
        self.coordinator.stop(error);
    }

    fn read(&self, stage: Fingerprint, selection: &Selection, each: &mut EachBatch) -> Result<()> {
        self.coordinator.read(stage, selection, each)
    }

    fn push(&self, upload: &mut Upload, batch: RecordBatch) -> Result<()> {
        self.coordinator.push(upload, batch)
    }

    fn finish(&self, _: &Sweep, Job { assignment, output }: Job<Upload>, result: Result<Notes>) {
        let committed =
            result.and_then(|notes| self.coordinator.commit(Self::WORKER, output, notes));
        if let Err(error) = committed {
            let error = Classified::of(&error);
            self.coordinator.fail(Self::WORKER, assignment.stage, assignment.unit, error);
        }
    }
}
