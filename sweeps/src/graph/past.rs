//! The decisions that depend on what a run already holds.
//!
//! Whoever opens a run makes them. Workers follow the [`History`] that records them.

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

/// What a step must say of itself, so that its table can be found in a run after it has gained columns.
pub(crate) trait GainsColumns {
    /// Whether it has `count_by`.
    fn is_counted(&self) -> bool;

    /// Those of its columns that may have been added since the run was begun.
    fn addable_columns(&self) -> Vec<String>;

    /// The columns that the run shows it to have had, if `table` was its own table.
    fn stored_columns(&self, run: &dyn StoredRun, table: &StageSpec) -> Vec<String>;

    /// The lineage that its table would have with only these of its addable columns.
    fn lineage_with(&self, columns: &[String]) -> Option<Fingerprint>;
}

struct Opening {
    run: Arc<dyn StoredRun>,
    /// The memory of each thread that will compute, if it is known.
    thread_memory: Option<u64>,
    progress: HashMap<Fingerprint, StageProgress>,
}

/// The state of the run that a sweep is planned for. The default is a run that holds nothing.
#[derive(Default)]
pub struct Past {
    /// The decisions that the manifest held, and those of the plan that is being made.
    earlier: History,
    decided: History,
    opening: Option<Opening>,
}

impl Past {
    /// Follows the decisions of whoever opened the run.
    pub fn decided(history: &History) -> Self {
        // These decisions are recorded only while the plan uses them. For example, a list that
        // comes back may find more earlier answers than it had the first time.
        let decided = History {
            answer_stages: Default::default(),
            converted: Default::default(),
            noted: Default::default(),
            ..history.clone()
        };
        Self { earlier: history.clone(), decided, ..Self::default() }
    }

    /// Decides anew, for a run that is being opened.
    pub fn opening(history: &History, run: Arc<dyn StoredRun>, thread_memory: Option<u64>) -> Self {
        let opening = Opening { run, thread_memory, progress: HashMap::new() };
        Self { opening: Some(opening), ..Self::decided(history) }
    }

    pub(crate) fn history(&self) -> &History {
        &self.decided
    }

    pub(crate) fn inherited(&mut self) -> &mut Inheritance {
        &mut self.decided.inherited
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
        let owners = self.decided.steps_by_lineage.entry(lineage).or_default();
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

    /// The columns that a step's table had before, if the run holds that table with the columns
    /// that are now wanted, or with fewer.
    pub(crate) fn earlier_columns(
        &mut self,
        name: &str,
        steps: &[String],
        step: &impl GainsColumns,
    ) -> Result<Option<EarlierColumns>> {
        let Some(run) = self.run() else {
            return Ok(self.earlier.earlier_columns.get(name).cloned());
        };
        let wanted = step.addable_columns();
        let stages = run.stages();
        let mut tables = stages.clone();
        tables.retain(|spec| spec.table.as_ref() == Some(&spec.step) && spec.lineage.is_some());
        // The step's own table comes before any that it may have had under another name.
        tables.sort_by_key(|spec| (spec.step != name, &spec.step));
        tables.dedup_by_key(|spec| spec.step.clone());
        for table in tables {
            let mut stored = step.stored_columns(&*run, table);
            stored.retain(|column| wanted.contains(column));
            let is_own = table.step == name;
            let is_renamed = !steps.contains(&table.step) && stored == wanted;
            let began_with = |columns: &[String]| step.lineage_with(columns) == table.lineage;
            let found = match self.earlier.earlier_columns.get(&table.step) {
                Some(recorded) if is_own || is_renamed => {
                    began_with(&recorded.first).then(|| recorded.clone())
                }
                // The last columns of `NAME_top` may be there only because it is ranked by them.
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
        self.decided.earlier_columns.remove(step);
        self.decided.earlier_columns.extend(columns.map(|columns| (step.to_owned(), columns)));
    }

    /// The bounds that some work has grown through in this run, each within the next, and the
    /// last of them `now`. A kind that cuts its stages at these bounds finds the earlier ones done.
    pub(crate) fn growth<T: PartialEq + Serialize + DeserializeOwned>(
        &mut self,
        lineage: Fingerprint,
        now: T,
        is_within: impl Fn(&T, &T) -> bool,
    ) -> Result<Vec<T>> {
        let mut longest: Vec<T> = Vec::new();
        for recorded in self.earlier.growth.get(&lineage).into_iter().flatten() {
            let bounds = Vec::<T>::deserialize(recorded)?;
            let goes_further = |last: &T| longest.last().is_none_or(|other| is_within(other, last));
            if bounds.last().is_some_and(|last| is_within(last, &now) && goes_further(last)) {
                longest = bounds;
            }
        }
        if longest.last() != Some(&now) {
            longest.push(now);
        }
        let record = serde_json::to_value(&longest)?;
        let records = self.decided.growth.entry(lineage).or_default();
        if !records.contains(&record) {
            records.push(record);
        }
        Ok(longest)
    }

    /// Whether a further stage tries again the rows that this one leaves unsolved.
    pub(crate) fn is_retried(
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
                self.decided.retried.insert(stage);
            }
        }
        Ok(self.decided.retried.contains(&stage))
    }

    /// Whether the run has begun the stage `wanted` as the stage `other`, which differs from it
    /// only in having or lacking the column `unsolved`.
    pub(crate) fn is_converted(&mut self, wanted: Fingerprint, other: Fingerprint) -> Result<bool> {
        let is_converted = match (self.progress(wanted)?, self.progress(other)?) {
            (Some(wanted), Some(other)) => wanted.units == 0 && other.units > 0,
            _ => self.earlier.converted.contains(&wanted),
        };
        if is_converted {
            self.decided.converted.insert(wanted);
        }
        Ok(is_converted)
    }

    /// Whether a stage whose forms are now wanted has noted them all, from its first unit on.
    pub(crate) fn is_noted(&mut self, stage: Fingerprint) -> Result<bool> {
        let is_new = self.progress(stage)?.is_some_and(|progress| progress.units == 0);
        if is_new || self.earlier.noted.contains(&stage) {
            self.decided.noted.insert(stage);
        }
        Ok(self.decided.noted.contains(&stage))
    }

    /// The stages that have answers for a list's entries. The choice is made when the list first
    /// has these entries, and then stands.
    pub(crate) fn answer_stages(
        &mut self,
        list: Fingerprint,
        entries: Fingerprint,
    ) -> Result<Vec<StageSpec>> {
        let key = Fingerprint::of(format!("{list} {entries}"));
        let mut answer_stages = Vec::new();
        if let Some(known) = self.earlier.answer_stages.get(&key) {
            answer_stages.clone_from(known);
        } else if let Some(run) = self.run() {
            for spec in run.stages().into_iter().filter(|spec| spec.list == Some(list)) {
                if self.has_results(spec.fingerprint)? {
                    answer_stages.push(spec.clone());
                }
            }
        }
        self.decided.answer_stages.insert(key, answer_stages.clone());
        Ok(answer_stages)
    }
}
