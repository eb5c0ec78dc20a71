//! `status`: how far a run has come, from its directory alone.

use std::{collections::BTreeSet, io::Write, path::Path};

use anyhow::Result;
use gamesweep_coordinator::{Activity, Failure, WorkerActivity};
use gamesweep_schemas::{Purpose, SlowRow, counted, grouped};
use gamesweep_store::{Coverage, Depth, Problem, Survey};
use serde::Serialize;

use crate::{
    log::{rates, settled_moves, slow_row},
    preview::print_aligned,
};

#[derive(Serialize)]
pub struct Status {
    pub sweep: String,
    pub complete: bool,
    /// Whether any process is working on it.
    pub running: bool,
    pub steps: Vec<Step>,
    pub workers: Vec<WorkerActivity>,
    pub units_per_second: f64,
    pub rows_per_second: f64,
    pub seconds_left: Option<u64>,
    /// The rows that are taking long, the longest first.
    pub slow: Vec<SlowRow>,
    pub failures: Vec<Failure>,
    /// Files that are missing, stray or cut short. Only `verify` reads every byte.
    pub problems: Vec<String>,
}

#[derive(Serialize)]
pub struct Step {
    pub name: String,
    /// `complete`, `failed`, `partial` or `waiting`.
    pub state: &'static str,
    pub units_done: u64,
    /// The units of the stages that are divided so far.
    pub units: u64,
    /// How many of its rows are without a value so far.
    pub unsolved: u64,
    /// How many positions its searches have looked at. Only a `solve` step has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nodes: Option<u64>,
    pub tables: Vec<Table>,
}

#[derive(Serialize)]
pub struct Table {
    pub name: String,
    pub complete: bool,
    pub rows: u64,
    /// For an unfinished table, the units that its rows so far come from.
    pub coverage: Option<Coverage>,
}

impl Status {
    pub fn of(survey: &Survey) -> Self {
        let plan = &survey.manifest.plan;
        let activities = Activity::all(&survey.run);
        let still_lacks_result = |failure: &&Failure| {
            let store = plan.find(failure.stage).and_then(|stage| survey.stages[stage].as_ref());
            store.is_some_and(|store| !store.has_result(failure.unit))
        };
        let failures = BTreeSet::from_iter(
            activities
                .iter()
                .flat_map(|activity| &activity.failures)
                .filter(still_lacks_result)
                .cloned(),
        );
        let live = Vec::from_iter(activities.iter().filter(|activity| activity.seems_live()));
        let units_per_second =
            live.iter().fold(0.0, |sum, activity| sum + activity.units_per_second);
        let nodes = survey.run.nodes();
        let step = |name: &String| step(survey, name, &failures, nodes.get(name).copied());
        let steps = Vec::from_iter(plan.steps.iter().map(step));
        // Each shard counts the others' units as still to do, until it comes across them.
        let done: u64 = steps.iter().map(|step| step.units_done).sum();
        let left = live
            .iter()
            .map(|activity| activity.units.saturating_sub(activity.units_done.max(done)))
            .min();
        let mut slow = Vec::from_iter(live.iter().flat_map(|activity| activity.slow.clone()));
        slow.sort_by_key(|row| std::cmp::Reverse(row.seconds));
        let describe = |problem: &Problem| format!("{}: {}", problem.path, problem.what);
        Self {
            sweep: survey.manifest.sweep.name.clone(),
            complete: survey.is_complete(),
            running: !live.is_empty(),
            steps,
            workers: live.iter().flat_map(|activity| activity.workers.clone()).collect(),
            units_per_second,
            rows_per_second: live.iter().fold(0.0, |sum, activity| sum + activity.rows_per_second),
            seconds_left: left
                .filter(|_| units_per_second > 0.0 && slow.is_empty())
                .map(|left| (left as f64 / units_per_second).ceil() as u64),
            slow,
            failures: failures.into_iter().collect(),
            problems: survey.problems.iter().map(describe).collect(),
        }
    }
}

fn step(survey: &Survey, name: &str, failures: &BTreeSet<Failure>, nodes: Option<u64>) -> Step {
    let plan = &survey.manifest.plan;
    let needed = survey.needed();
    let mut units_done = 0;
    let mut units = 0;
    for (store, needed) in survey.stages.iter().zip(needed) {
        if let Some(store) = store
            .as_ref()
            .filter(|store| store.spec.step == name && store.spec.purpose != Purpose::Reuse)
        {
            // A sealed stage that nothing needs may have had its files deleted, but it was all done.
            let cleared = !needed && store.seal().is_some();
            units_done += if cleared { store.division.units } else { store.size_so_far().units };
            units += store.division.units;
        }
    }
    let table = |table: &gamesweep_schemas::Table| {
        let complete = survey.is_table_finished(table);
        let coverage = (!complete).then(|| survey.coverage(table));
        Table {
            name: table.name.to_owned(),
            complete,
            rows: survey.size_so_far(table).rows,
            coverage,
        }
    };
    let tables = Vec::from_iter(plan.tables().iter().filter(|table| table.step == name).map(table));
    let state = if failures.iter().any(|failure| failure.step == name) {
        "failed"
    } else if tables.iter().all(|table| table.complete) {
        "complete"
    } else if units > 0 {
        "partial"
    } else {
        "waiting"
    };
    let unsolved = survey.unsolved(name);
    Step { name: name.to_owned(), state, units_done, units, unsolved, nodes, tables }
}

pub fn run(path: &Path, json: bool) -> Result<()> {
    let status = Status::of(&Survey::of_directory(path, Depth::Labels)?);
    let mut out = std::io::stdout().lock();
    if json {
        return Ok(writeln!(out, "{}", serde_json::to_string(&status)?)?);
    }
    let state = if status.complete {
        "complete".to_owned()
    } else if status.running {
        let rates = rates(status.units_per_second, status.rows_per_second, status.seconds_left);
        format!("running, {rates}")
    } else {
        "unfinished, and nothing is working on it; `resume` carries on".to_owned()
    };
    writeln!(out, "{}: {state}", status.sweep)?;
    let mut rows = vec![["step", "state", "units", "rows"].map(String::from).to_vec()];
    for step in &status.steps {
        let main =
            step.tables.iter().find(|table| table.name == step.name).map_or(0, |table| table.rows);
        let units = format!("{}/{}", grouped(step.units_done), grouped(step.units));
        rows.push(vec![step.name.clone(), step.state.to_owned(), units, grouped(main)]);
    }
    print_aligned(&mut out, &rows)?;
    for step in &status.steps {
        if step.unsolved > 0 {
            writeln!(out, "{}: {}", step.name, counted(step.unsolved, "unsolved row"))?;
        }
        for Table { name, coverage, .. } in &step.tables {
            if let Some(coverage) = coverage.filter(|coverage| coverage.units_done > 0) {
                writeln!(out, "{name}_partial covers {coverage}")?;
            }
        }
    }
    for row in &status.slow {
        writeln!(out, "slow: {}", slow_row(row))?;
        row.search.iter().flat_map(settled_moves).try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    if status.running {
        writeln!(out, "{}", counted(status.workers.len() as u64, "worker"))?;
    }
    for worker in &status.workers {
        let threads = counted(worker.threads.into(), "thread");
        let units = counted(worker.units_done, "unit");
        writeln!(out, "  {}: {threads}, {units} done", worker.name)?;
    }
    status.failures.iter().try_for_each(|failure| writeln!(out, "missing: {failure}"))?;
    Ok(status.problems.iter().try_for_each(|problem| writeln!(out, "problem: {problem}"))?)
}
