//! `verify`: reads every byte of a run, and may compute some of it again.

use std::{
    io::{ErrorKind, Write},
    path::PathBuf,
    sync::{Arc, mpsc},
};

use anyhow::{Context, Result, anyhow, ensure};
use arrow_array::RecordBatch;
use gamesweep_games::solve::Catalogue;
use gamesweep_schemas::{
    Assignment, Classified, EachBatch, FORMAT, Fingerprint, Manifest, Notes, Purpose, RowDigest,
    Selection, Work, counted, files, layout, views,
};
use gamesweep_store::{Depth, RunDirectory, StageStore, Survey, if_found};
use gamesweep_sweeps::Sweep;
use gamesweep_worker::{Job, Lease, Link};
use parking_lot::Mutex;

use crate::{false_rules, resources::Limits, sources::SweepSource};

/// A query's text may be escaped in `views.sql`, so that may be larger than the manifest.
const LARGEST_VIEWS: u64 = 4 * Manifest::MAX_BYTES;

#[derive(clap::Args)]
pub struct Verify {
    /// The run directory
    run: PathBuf,
    /// Also compute a random share of the units again, such as 5%, and compare
    #[arg(long, value_name = "SHARE", value_parser = parse_share)]
    recompute: Option<f64>,
    #[command(flatten)]
    limits: Limits,
}

fn parse_share(text: &str) -> Result<f64, String> {
    let percent = text.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    let percent = percent.filter(|&percent| percent > 0.0 && percent <= 100.0);
    percent
        .map(|percent| percent / 100.0)
        .ok_or("write a percentage above 0 and up to 100, as in 5%".to_owned())
}

impl Verify {
    pub fn run(self, catalogue: Catalogue) -> Result<()> {
        let run = RunDirectory::existing(&self.run)?;
        let survey = Arc::new(Survey::of(&run, run.required_manifest()?, Depth::Bytes)?);
        let named = |path: &str, what: &str| format!("{}: {what}", run.path(path).display());
        let mut problems = Vec::from_iter(
            survey.problems.iter().map(|problem| named(&problem.path, &problem.what)),
        );
        if let Some(what) = fault_of_views(&survey)? {
            problems.push(named(layout::VIEWS, what));
        }
        for fault in views::faults(&survey.manifest.plan) {
            let what = format!("{fault}; mend the sweep file, and `run` it into this directory");
            problems.push(named(layout::MANIFEST, &what));
        }
        let mut out = std::io::stdout().lock();
        problems.iter().try_for_each(|problem| writeln!(out, "{problem}"))?;
        ensure!(
            problems.is_empty(),
            "found {}; `resume` sets aside what is unsound and computes what is missing",
            counted(problems.len() as u64, "problem")
        );
        let state = if survey.is_complete() { "complete" } else { "unfinished" };
        writeln!(out, "{} sound; the run is {state}", counted(survey.sound_files, "file"))?;
        let Some(share) = self.recompute else { return Ok(()) };
        let sweep = SweepSource::of_run(&run, catalogue)?.plan_read_only()?.sweep;
        let Choice { units, count: total, skipped } = choose(&survey, &sweep, share)?;
        let (verdicts, results) = mpsc::channel();
        let audit = Audit { survey, sweep, units: Mutex::new(units), verdicts };
        gamesweep_worker::work(&Arc::new(audit), self.limits.resolve())?;
        let mut wrong = 0;
        for error in results.iter().take(total).filter_map(Result::err) {
            if let Some(rules) = false_rules::named_in(&Classified::of(&error)) {
                return Err(false_rules::bad_rules(rules));
            }
            writeln!(out, "{error:#}")?;
            wrong += 1;
        }
        ensure!(
            wrong == 0,
            "{wrong} of {} did not give the stored rows",
            counted(total as u64, "recomputed unit")
        );
        writeln!(out, "recomputed {}: all gave the stored rows", counted(total as u64, "unit"))?;
        if skipped > 0 {
            writeln!(
                out,
                "{} could not be chosen: their inputs are cleared away, or from another release",
                counted(skipped, "unit")
            )?;
        }
        Ok(())
    }
}

/// What is wrong with `views.sql`, if anything.
fn fault_of_views(survey: &Survey) -> Result<Option<&'static str>> {
    let run = &survey.run;
    match if_found(files::open_at_most(&run.path(layout::VIEWS), LARGEST_VIEWS)) {
        Ok(Some(_)) => {}
        Ok(None) => return Ok(survey.is_complete().then_some("missing")),
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            return Ok(Some("damaged: it is not a regular file, or is far too large"));
        }
        Err(error) => return Err(error).with_context(|| run.cannot("read", layout::VIEWS)),
    }
    // Another release may word the views differently, and `sql` makes its own.
    let is_ours = survey.manifest.provenance.version == gamesweep_schemas::VERSION
        && survey.manifest.format == FORMAT;
    if !is_ours || !survey.is_complete() {
        return Ok(None);
    }
    let expected = survey.views();
    let is_sound = run.holds(layout::VIEWS, expected.as_bytes())?
        || run.holds(layout::VIEWS, views::in_earlier_wording(&expected).as_bytes())?;
    Ok((!is_sound).then_some("damaged or out of date"))
}

/// A random share of the units that can be computed again.
struct Choice {
    /// The units in order, each as the index of its stage and its index in that stage.
    units: Box<dyn Iterator<Item = (usize, u64)> + Send>,
    count: usize,
    /// How many units cannot be computed again.
    skipped: u64,
}

fn choose(survey: &Survey, sweep: &Sweep, share: f64) -> Result<Choice> {
    let mut candidates = Vec::new();
    let mut left = 0;
    let mut skipped = 0;
    for (stage, store) in survey.stages.iter().enumerate() {
        let Some(store) = store.as_ref().filter(|store| store.spec.purpose != Purpose::Reuse)
        else {
            continue;
        };
        let mut inputs = store.spec.inputs.iter().zip(&store.division.inputs);
        let is_possible = sweep.plan.find(store.spec.fingerprint).is_some()
            && inputs.all(|(&input, size)| size.units == 0 || survey.is_finished(input));
        let mut done = store.done();
        if store.seal().is_some() {
            done.fill(true);
        }
        let count = done.iter().filter(|&&is_done| is_done).count() as u64;
        if is_possible {
            left += count;
            let units = (0..).zip(done).filter(|&(_, is_done)| is_done);
            candidates.push(units.map(move |(unit, _)| (stage, unit)));
        } else {
            skipped += count;
        }
    }
    let seed = getrandom::u64().map_err(|error| anyhow!("cannot choose at random: {error}"))?;
    let count = (left as f64 * share).ceil() as u64;
    // This is selection sampling: each unit is taken with the chance `wanted / left`, so no list of
    // them is needed.
    let mut wanted = count;
    let units = candidates.into_iter().flatten().filter(move |_| {
        let random = Fingerprint::of([seed, left].map(u64::to_le_bytes).as_flattened()).0;
        let is_taken = random % u128::from(left) < u128::from(wanted);
        wanted -= u64::from(is_taken);
        left -= 1;
        is_taken
    });
    Ok(Choice { units: Box::new(units), count: count as usize, skipped })
}

/// Runs units only for their digests.
struct Audit {
    survey: Arc<Survey>,
    sweep: Arc<Sweep>,
    units: Mutex<Box<dyn Iterator<Item = (usize, u64)> + Send>>,
    verdicts: mpsc::Sender<Result<()>>,
}

impl Audit {
    fn store(&self, stage: Fingerprint) -> Result<&StageStore> {
        self.survey.store(stage).map(Arc::as_ref).context("a stage is missing")
    }
}

impl Link for Audit {
    type Output = RowDigest;

    /// Sharing would bring in what the run's searches have proved, which an audit must not trust.
    const SHARES_ROWS: bool = false;

    fn lease(&self) -> Option<Lease<RowDigest>> {
        let (stage, unit) = self.units.lock().next()?;
        let store = self.survey.stages[stage].as_ref()?;
        let assignment =
            Assignment { stage: store.spec.fingerprint, unit, division: store.division.clone() };
        Some((self.sweep.clone(), Work::Unit(Job { assignment, output: RowDigest::default() })))
    }

    fn read(&self, stage: Fingerprint, selection: &Selection, each: &mut EachBatch) -> Result<()> {
        self.store(stage)?.read(selection, each)
    }

    fn push(&self, digest: &mut RowDigest, batch: RecordBatch) -> Result<()> {
        digest.update(&batch)
    }

    fn finish(&self, _: &Sweep, job: Job<RowDigest>, result: Result<Notes>) {
        let Job { assignment: Assignment { stage, unit, .. }, output, .. } = job;
        let verdict = self.store(stage).and_then(|store| {
            let compared = result.and_then(|notes| {
                let agrees = store.agrees_with(unit, output.finish().with_notes(&notes), &notes)?;
                agrees.then_some(()).context("the rows differ from the stored ones")
            });
            compared.with_context(|| store.spec.describe(unit))
        });
        let _ = self.verdicts.send(verdict);
    }
}
