//! What `run`, `resume` and `coordinator` share: starting a run, watching it, and closing it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, ensure};
use gamesweep_coordinator::{
    Activity, Coordinator, Divide, Ending, Options, scheduler::Shard, service::close_join_file,
};
use gamesweep_schemas::{Class, Purpose, Size, StageSpec, bad_input, counted, grouped, layout};
use gamesweep_store::{Changes, Depth, RunDirectory, Survey};
use gamesweep_sweeps::Sweep;
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::{
    false_rules,
    log::Progress,
    opening::OpenOptions,
    preview, room,
    searches::RunSearches,
    so_far,
    sources::{PlannedSweep, SweepSource},
};

const TICK: Duration = Duration::from_millis(200);
const ACTIVITY_INTERVAL: Duration = Duration::from_secs(2);
/// How many failed units an error lists.
const FAILURES_SHOWN: usize = 5;
/// A run that stops puts its rows so far in `views.sql` only if it holds no more than this, since
/// whoever stopped it is waiting.
const QUICKLY_READ: u64 = 256 << 20;
/// The limit on the number of files, for the same purpose.
const QUICKLY_OPENED: usize = 20_000;
/// The most units that are expected of a stage while only an upper bound on its inputs is known. A
/// guess from a loose bound would make the time left absurd.
const MOST_GUESSED_UNITS: u64 = 16;

#[derive(clap::Args, Clone, Copy)]
pub struct LeaseTime {
    /// How long a silent worker or shard keeps its units
    #[arg(long = "lease", value_name = "TIME", default_value = "30s", value_parser = parse_lease)]
    pub time: Duration,
}

impl LeaseTime {
    pub fn options(self, shard: Option<Shard>) -> Options {
        Options { lease_time: self.time, shard }
    }
}

fn parse_lease(text: &str) -> Result<Duration, String> {
    let time = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    let sensible = Duration::from_secs(1)..=Duration::from_secs(86_400);
    sensible.contains(&time).then_some(time).ok_or("a lease lasts from 1s to 1day".to_owned())
}

/// Runs a task on a runtime that is never shut down: threads that are in the middle of a unit
/// cannot be stopped, and may use it until the process ends.
pub fn on_runtime<T>(threads: usize, task: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
    Box::leak(Box::new(runtime)).block_on(task)
}

pub struct Signals([Signal; 2]);

impl Signals {
    pub fn catch() -> Result<Self> {
        // This signal is caught so that a write past a file size limit fails like one to a full
        // disk.
        drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?);
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    pub async fn received(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

struct Divider {
    sweep: Arc<Sweep>,
    run: RunDirectory,
}

impl Divide for Divider {
    fn units(&self, stage: usize, inputs: &[Size]) -> Result<u64> {
        room::check_rows(&self.sweep, &self.run, stage, self.sweep.rows(stage, inputs))?;
        if let Some(remark) = self.sweep.remark(stage, inputs) {
            tracing::info!("`{}`: {remark}", self.sweep.plan.stages[stage].step);
        }
        Ok(self.sweep.units(stage, inputs))
    }

    fn expected_units(&self, stage: usize) -> u64 {
        let (_, units) = self.sweep.forecast(stage);
        if room::is_foreseeable(&self.sweep, stage) { units } else { units.min(MOST_GUESSED_UNITS) }
    }
}

/// Opens a run and starts coordinating it. `thread_memory` is that of the threads that will
/// compute, if it is known.
pub fn start(
    source: &SweepSource,
    run: &RunDirectory,
    changes: Changes,
    thread_memory: Option<u64>,
    options: Options,
) -> Result<(PlannedSweep, Arc<Coordinator>)> {
    // A thousand shards must not each read the whole run.
    let depth = if options.shard.is_some() { Depth::Labels } else { Depth::Bytes };
    let (planned, survey) = OpenOptions { changes, depth, thread_memory }.open(source, run)?;
    let kept: u64 = survey.stages.iter().flatten().map(|store| store.size_so_far().units).sum();
    let root = run.root().display();
    let units = counted(kept, "unit");
    if survey.is_complete() {
        tracing::info!("{root} is already complete: kept all {units}, nothing to compute");
    } else if kept > 0 {
        let tables = survey.manifest.plan.tables();
        let finished = tables.iter().filter(|table| survey.is_table_finished(table)).count();
        let tables = counted(tables.len() as u64, "table");
        tracing::info!("resuming {root}: kept {units}, and {finished} of {tables} finished");
    }
    let divider = Box::new(Divider { sweep: planned.sweep.clone(), run: run.clone() });
    let shard = options.shard.map_or(0, |shard| shard.index);
    let searches = Box::new(RunSearches::new(survey.run.clone(), shard));
    Ok((planned, Coordinator::start(survey, divider, Some(searches), options)?))
}

/// Watches a run until it ends, calling `tick` a few times a second.
pub async fn watch(
    coordinator: &Arc<Coordinator>,
    sweep: &Sweep,
    signals: &mut Signals,
    tick: impl Fn(),
) -> Result<()> {
    let started = Instant::now();
    let mut last_written = None::<Instant>;
    let mut progress = Progress::new();
    let ending = loop {
        if let Err(error) = coordinator.run.check_sweep() {
            coordinator.stop(error);
        }
        let activity = coordinator.activity();
        if !activity.ended && last_written.is_none_or(|time| time.elapsed() >= ACTIVITY_INTERVAL) {
            last_written = Some(Instant::now());
            coordinator.write_activity(&activity);
            // If no unit is leased here, another process may be doing the work, and may have finished.
            let is_idle = activity.steps.is_empty();
            if is_idle && is_complete_on_disk(coordinator) {
                coordinator.stop(anyhow!("another process has finished the run"));
            }
        }
        progress.show(&activity);
        tokio::select! {
            ending = coordinator.ended_within(TICK) => if let Some(ending) = ending { break ending },
            () = signals.received() => coordinator.stop(anyhow!("interrupted")),
        }
        tick();
        coordinator.expire();
        coordinator.save_searches();
    };
    coordinator.save_searches();
    drop(progress);
    coordinator.write_activity(&coordinator.activity());
    let units = coordinator.units_committed();
    if units > 0 {
        let seconds = started.elapsed().as_secs_f64();
        tracing::info!("computed {} in {seconds:.1} s", counted(units, "unit"));
    }
    refuse_false_rules(coordinator, sweep, &ending)?;
    conclude(coordinator, ending)
}

/// Fails if this process, or another on the same run, has seen a user's rules fail a check.
fn refuse_false_rules(coordinator: &Coordinator, sweep: &Sweep, ending: &Ending) -> Result<()> {
    let Ending::Stopped(reason) = ending else { return Ok(()) };
    let run = &coordinator.run;
    let found_by_another = || false_rules::known_to(&run.manifest().ok()??, sweep);
    match false_rules::named_in(reason).or_else(found_by_another) {
        Some(rules) => Err(false_rules::refuse(run, sweep, rules, || run.manifest())),
        None => Ok(()),
    }
}

/// Turns the way in which a run has ended into the command's result.
fn conclude(coordinator: &Coordinator, ending: Ending) -> Result<()> {
    let run = &coordinator.run;
    let advice = "What was finished is kept, and the same command resumes";
    run.check_sweep()?;
    // Another process may have finished the run and cleared away what this one was using.
    let is_stopped = matches!(&ending, Ending::Stopped(reason) if reason.class != Class::BadInput);
    if is_stopped && is_complete_on_disk(coordinator) {
        return Ok(());
    }
    if !matches!(ending, Ending::Complete) {
        let _ = leave_views(coordinator);
    }
    match ending {
        Ending::Complete => Ok(()),
        Ending::Stuck => {
            let Activity { failures, failed, .. } = coordinator.activity();
            let lines =
                failures.iter().take(FAILURES_SHOWN).map(|failure| format!("\n  {failure}"));
            let more = (failed > FAILURES_SHOWN as u64)
                .then(|| format!("\n  and {} more", grouped(failed - FAILURES_SHOWN as u64)));
            let lines = String::from_iter(lines.chain(more));
            let units = counted(failed, "unit");
            let message = format!(
                "{units} failed on every attempt:{lines}\nAll that does not depend on that is finished"
            );
            Err(if failures.iter().all(|failure| failure.bad_input) {
                bad_input!("{message}. Mend the sweep and run it again")
            } else {
                anyhow!("{message}. {advice}")
            })
        }
        Ending::Stopped(reason) if reason.class == Class::BadInput => Err(reason.into_error()),
        Ending::Stopped(reason) => Err(anyhow!("{reason:#}. {advice} {}", run.root().display())),
    }
}

/// Writes the views of a run that stops unfinished.
fn leave_views(coordinator: &Coordinator) -> Result<()> {
    coordinator.write_views()?;
    let stores =
        (0..coordinator.manifest.plan.stages.len()).filter_map(|stage| coordinator.store(stage));
    let to_read = stores.filter(|store| !store.is_complete() || !store.spec.has_rows());
    let mut bytes = 0;
    let mut files = 0;
    for store in to_read {
        bytes += store.size_so_far().bytes;
        files += store.all_files().count();
    }
    let is_quick = bytes <= QUICKLY_READ && files <= QUICKLY_OPENED;
    if is_quick && coordinator.options.shard.is_none() && coordinator.is_alone() {
        let survey = Survey::of(&coordinator.run, coordinator.manifest.clone(), Depth::Labels)?;
        so_far::write_views(&survey)?;
    }
    Ok(())
}

fn is_complete_on_disk(coordinator: &Coordinator) -> bool {
    let run = &coordinator.run;
    let is_sealed = |spec: &StageSpec| {
        let stage_record = run.load_stage_record(spec.fingerprint).ok().flatten();
        stage_record.is_some_and(|loaded| loaded.seal.is_some())
    };
    // The last stages are checked first, since they are the least likely to be sealed.
    let stages = coordinator.manifest.plan.stages.iter().rev();
    stages.filter(|spec| spec.table.is_some() && spec.purpose == Purpose::Compute).all(is_sealed)
        && Survey::of(run, coordinator.manifest.clone(), Depth::Labels)
            .is_ok_and(|survey| survey.is_complete() && survey.problems.is_empty())
}

/// Tidies a complete run, and prints what it holds.
pub fn close(coordinator: &Coordinator, join_file: JoinFileAction) -> Result<()> {
    let run = &coordinator.run;
    let survey = Survey::of(run, coordinator.manifest.clone(), Depth::Labels);
    // The survey means nothing if the run has another sweep by now.
    run.check_sweep()?;
    let survey = survey?;
    ensure!(
        survey.is_complete(),
        "files of {} were lost while it ran; the same command computes them again",
        run.root().display()
    );
    if join_file != JoinFileAction::Keep {
        close_join_file(run, join_file == JoinFileAction::Close)?;
    }
    coordinator.tidy();
    // What searches have proved is kept only while some row may yet need it.
    if survey.manifest.plan.steps.iter().all(|step| survey.unsolved(step) == 0) {
        run.remove_directory(layout::FACTS);
    }
    so_far::write_views(&survey)?;
    preview::print_run(&survey)
}

/// What becomes of `join.toml` when a run is complete.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JoinFileAction {
    /// It is rewritten to say only that the run is complete.
    Close,
    /// It is rewritten in the same way, but a run that has none does not get one.
    CloseIfPresent,
    /// It stays as it is, since the coordinator goes on serving.
    Keep,
}
