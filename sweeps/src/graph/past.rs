//! The decisions that depend on what a run already holds.
//!
//! The process that opens a run looks at its results and makes them. They are stored in the
//! manifest as a [`History`], which every other process follows, so that all make the same plan.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use gamesweep_schemas::{
    EarlierColumns, Fingerprint, History, Inheritance, StageProgress, StageSpec, StoredRun,
};
use hashbrown::HashMap;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// The time and the memory that one row may take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Budget {
    pub time: Option<Duration>,
    /// The memory of one thread, in bytes.
    pub memory: u64,
}

impl Budget {
    /// Reads the numbers that notes store, in which 0 milliseconds means no limit.
    pub fn from_stored(milliseconds: u64, memory: u64) -> Self {
        Self { time: (milliseconds > 0).then(|| Duration::from_millis(milliseconds)), memory }
    }

    /// The time as notes store it.
    pub fn milliseconds(self) -> u64 {
        self.time.map_or(0, |time| u64::try_from(time.as_millis()).unwrap_or(u64::MAX))
    }

    /// Whether a row that was not solved under an earlier limit may be solved under this one. A
    /// longer limit counts, and so does removing the limit. So does adding one, since that lifts the
    /// bound on a script's steps.
    pub fn has_more_time_than(self, milliseconds: u64) -> bool {
        match self.time {
            Some(_) => self.milliseconds() > milliseconds,
            None => milliseconds > 0,
        }
    }
}

/// What [`Past::earlier_columns`] asks of a step, to find its table after it has gained columns.
pub(crate) trait GainsColumns {
    /// Whether it has `count_by`.
    fn is_counted(&self) -> bool;

    /// Those of its columns that may have been added since the run was begun.
    fn addable_columns(&self) -> Vec<String>;

    /// The columns that it has in the run, supposing that `table` is its own table there.
    fn stored_columns(&self, run: &dyn StoredRun, table: &StageSpec) -> Vec<String>;

    /// Whether `table` has the lineage that its own would have with only these of its addable columns.
    fn began_with(&self, run: &dyn StoredRun, table: &StageSpec, columns: &[String]) -> bool;
}

/// What is known only to the process that opens the run.
struct Opening {
    run: Arc<dyn StoredRun>,
    /// The memory of each thread that will compute, if it is known.
    thread_memory: Option<u64>,
    /// What `run` has said of each stage so far.
    progress: HashMap<Fingerprint, StageProgress>,
}

/// The state of the run that a sweep is planned for. The default is a run that holds nothing.
#[derive(Default)]
pub struct Past {
    /// The decisions that the manifest held.
    stored: History,
    /// The decisions of the plan that is being made.
    current: History,
    opening: Option<Opening>,
}

impl Past {
    /// Follows the decisions of whoever opened the run.
    pub fn decided(history: &History) -> Self {
        // These three start empty, and planning copies back the entries that it still uses, so the
        // others lapse. For example, a list that is changed and then changed back looks afresh for
        // stages with answers, and may find more than it did the first time.
        let current = History {
            answer_stages: Default::default(),
            converted: Default::default(),
            noted: Default::default(),
            ..history.clone()
        };
        Self { stored: history.clone(), current, ..Self::default() }
    }

    /// Decides anew, for a run that is being opened.
    pub fn opening(history: &History, run: Arc<dyn StoredRun>, thread_memory: Option<u64>) -> Self {
        let opening = Opening { run, thread_memory, progress: HashMap::new() };
        Self { opening: Some(opening), ..Self::decided(history) }
    }

    pub(crate) fn history(&self) -> &History {
        &self.current
    }

    pub(crate) fn inherited(&mut self) -> &mut Inheritance {
        &mut self.current.inherited
    }

    /// What the run holds, or `None` unless it is being opened.
    fn run(&self) -> Option<Arc<dyn StoredRun>> {
        self.opening.as_ref().map(|opening| opening.run.clone())
    }

    fn has_results(&mut self, stage: Fingerprint) -> Result<bool> {
        Ok(self.progress(stage)?.is_some_and(|progress| progress.units > 0))
    }

    /// What the run holds of one stage, or `None` unless it is being opened.
    fn progress(&mut self, stage: Fingerprint) -> Result<Option<StageProgress>> {
        let Some(Opening { run, progress, .. }) = &mut self.opening else { return Ok(None) };
        if !progress.contains_key(&stage) {
            progress.insert(stage, run.progress(stage)?);
        }
        Ok(Some(progress[&stage]))
    }

    /// A number that tells a step's table from those of identical steps. A new step takes over the
    /// number of one that is no longer among `steps`, so a renamed step keeps its results.
    pub(crate) fn step_number(
        &mut self,
        lineage: Fingerprint,
        step: &str,
        steps: &[String],
    ) -> usize {
        let owners = self.current.steps_by_lineage.entry(lineage).or_default();
        if let Some(own) = owners.iter().position(|owner| owner == step) {
            return own;
        }
        if let Some(vacant) = owners.iter().position(|owner| !steps.contains(owner)) {
            owners[vacant] = step.to_owned();
            return vacant;
        }
        owners.push(step.to_owned());
        owners.len() - 1
    }

    /// Looks in the run for the table of the step `name`, which may have gained columns since it
    /// was begun. Returns the columns that it was begun with and those that its rows are solved
    /// with, or `None` if there is no such table. `steps` are the names of all the sweep's steps.
    pub(crate) fn earlier_columns(
        &mut self,
        name: &str,
        steps: &[String],
        step: &impl GainsColumns,
    ) -> Result<Option<EarlierColumns>> {
        let Some(run) = self.run() else {
            return Ok(self.stored.earlier_columns.get(name).cloned());
        };
        let wanted = step.addable_columns();
        let stages = run.stages();
        // The candidates are one stage of each table that has its step's name, with no suffix.
        let mut tables = stages.clone();
        tables.retain(|spec| spec.table.as_ref() == Some(&spec.step) && spec.lineage.is_some());
        // The step's own table comes before any that it may have had under another name.
        tables.sort_by_key(|spec| (spec.step != name, &spec.step));
        tables.dedup_by_key(|spec| spec.step.clone());
        for table in tables {
            let mut stored = step.stored_columns(&*run, table);
            stored.retain(|column| wanted.contains(column));
            let is_own = table.step == name;
            // A step that has left the sweep, and had the same columns, may be this one renamed.
            let is_renamed = !steps.contains(&table.step) && stored == wanted;
            let began_with = |columns: &[String]| step.began_with(&*run, table, columns);
            let found = match self.stored.earlier_columns.get(&table.step) {
                Some(recorded) if is_own || is_renamed => {
                    began_with(&recorded.first).then(|| recorded.clone())
                }
                // No gain is recorded, so it was begun with the stored columns. Fewer are tried
                // too, since the last columns of `NAME_top` may be there only because it is ranked
                // by them.
                None if is_own => (0..=stored.len())
                    .rev()
                    .map(|count| stored[..count].to_vec())
                    .find(|columns| began_with(columns))
                    .map(|columns| EarlierColumns { first: columns.clone(), solved: columns }),
                _ => None,
            };
            let Some(mut columns) = found else { continue };
            if step.is_counted() || columns.solved == wanted {
                return Ok(Some(columns));
            }
            for spec in stages.iter().filter(|spec| spec.lineage == table.lineage) {
                if self.has_results(spec.fingerprint)? {
                    return Ok(Some(columns));
                }
            }
            // No row has been solved, so there is nothing to copy.
            columns.solved = wanted;
            return Ok(Some(columns));
        }
        Ok(None)
    }

    /// Records the columns that a step's table had before, or that it has gained none.
    pub(crate) fn set_earlier_columns(&mut self, step: &str, columns: Option<EarlierColumns>) {
        self.current.earlier_columns.remove(step);
        self.current.earlier_columns.extend(columns.map(|columns| (step.to_owned(), columns)));
    }

    /// Records that a lineage's bounds are `now`, and returns the bounds that it has grown through
    /// in this run. Each is within the next, and the last is `now`. A kind that cuts its stages at
    /// these bounds finds the earlier ones done.
    pub(crate) fn growth<T: PartialEq + Serialize + DeserializeOwned>(
        &mut self,
        lineage: Fingerprint,
        now: T,
        is_within: impl Fn(&T, &T) -> bool,
    ) -> Result<Vec<T>> {
        // Each sequence that a plan has used is recorded, since bounds may be lowered as well as
        // raised. This takes the one that goes furthest and is still within `now`.
        let mut furthest: Vec<T> = Vec::new();
        for recorded in self.stored.growth.get(&lineage).into_iter().flatten() {
            let bounds = Vec::<T>::deserialize(recorded)?;
            let goes_further =
                |last: &T| furthest.last().is_none_or(|other| is_within(other, last));
            if bounds.last().is_some_and(|last| is_within(last, &now) && goes_further(last)) {
                furthest = bounds;
            }
        }
        if furthest.last() != Some(&now) {
            furthest.push(now);
        }
        let sequence = serde_json::to_value(&furthest)?;
        let sequences = self.current.growth.entry(lineage).or_default();
        if !sequences.contains(&sequence) {
            sequences.push(sequence);
        }
        Ok(furthest)
    }

    /// Decides, and records, whether a further stage tries again the rows that this one leaves
    /// unsolved. `time` is the step's `time_limit`.
    pub(crate) fn decide_if_retried(
        &mut self,
        stage: Fingerprint,
        time: Option<Duration>,
    ) -> Result<bool> {
        if let Some(StageProgress { unsolved, complete, .. }) = self.progress(stage)? {
            let memory = self.opening.as_ref().and_then(|opening| opening.thread_memory);
            let budget = Budget { time, memory: memory.unwrap_or(0) };
            let more_time = unsolved.least_time.is_some_and(|had| budget.has_more_time_than(had));
            // If the workers' memory is unknown here, the stage is retried once it is complete. A worker
            // skips any row that has already failed with as much memory as it has.
            let more_memory = match (unsolved.least_memory, memory) {
                (Some(had), Some(memory)) => memory > had,
                (Some(_), None) => complete,
                (None, _) => false,
            };
            if more_time || more_memory || (unsolved.bug && complete) {
                self.current.retried.insert(stage);
            }
        }
        Ok(self.current.retried.contains(&stage))
    }

    /// Decides, and records, whether the stage `wanted` is made by copying the stage `other`, which
    /// differs only in having or lacking the column `unsolved`. It is if the run has begun `other`
    /// and not `wanted`.
    pub(crate) fn decide_if_converted(
        &mut self,
        wanted: Fingerprint,
        other: Fingerprint,
    ) -> Result<bool> {
        let is_converted = match (self.progress(wanted)?, self.progress(other)?) {
            (Some(wanted), Some(other)) => wanted.units == 0 && other.units > 0,
            _ => self.stored.converted.contains(&wanted),
        };
        if is_converted {
            self.current.converted.insert(wanted);
        }
        Ok(is_converted)
    }

    /// Decides, and records, whether every unit of a stage keeps all its forms in its notes, now
    /// that a later stage wants them. That is so if the stage has no result yet, or if they were
    /// already wanted when it was begun.
    pub(crate) fn decide_if_noted(&mut self, stage: Fingerprint) -> Result<bool> {
        let is_new = self.progress(stage)?.is_some_and(|progress| progress.units == 0);
        if is_new || self.stored.noted.contains(&stage) {
            self.current.noted.insert(stage);
        }
        Ok(self.current.noted.contains(&stage))
    }

    /// The earlier stages of a list that have results, and so may have answers for its present
    /// `entries`. They are chosen when the entries change, and the choice stands until they next
    /// do.
    pub(crate) fn answer_stages(
        &mut self,
        list: Fingerprint,
        entries: Fingerprint,
    ) -> Result<Vec<StageSpec>> {
        let key = Fingerprint::of(format!("{list} {entries}"));
        let mut answer_stages = Vec::new();
        if let Some(known) = self.stored.answer_stages.get(&key) {
            answer_stages.clone_from(known);
        } else if let Some(run) = self.run() {
            for spec in run.stages().into_iter().filter(|spec| spec.list == Some(list)) {
                if self.has_results(spec.fingerprint)? {
                    answer_stages.push(spec.clone());
                }
            }
        }
        self.current.answer_stages.insert(key, answer_stages.clone());
        Ok(answer_stages)
    }
}
