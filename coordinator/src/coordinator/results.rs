//! Units' inputs going out, and their results coming in.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow_array::RecordBatch;
use gamesweep_schemas::{Class, EachBatch, Fingerprint, Notes, Selection};
use gamesweep_store::{Committed, StageStore, Upload};

use super::Coordinator;
use crate::scheduler::{Unit, WorkerId};

impl Coordinator {
    fn find(&self, stage: Fingerprint) -> Result<(usize, &Arc<StageStore>)> {
        let not_under_way = || format!("stage {stage} is not under way in this run");
        let index = *self.stage_indices.get(&stage).with_context(not_under_way)?;
        Ok((index, self.store(index).with_context(not_under_way)?))
    }

    /// Reads part of a complete stage.
    pub fn read(
        &self,
        stage: Fingerprint,
        selection: &Selection,
        each: &mut EachBatch,
    ) -> Result<()> {
        let (index, store) = self.find(stage)?;
        ensure!(self.shared.lock().scheduler.is_complete(index), "stage {stage} is not sealed");
        // A failure of the reader concerns only its own unit, and one of the store stops the run.
        let mut reader_failed = false;
        let read =
            store.read(selection, &mut |batch| each(batch).inspect_err(|_| reader_failed = true));
        if reader_failed { read } else { self.stop_on_error(read) }
    }

    /// Starts receiving a unit's result. Returns `None` if its stage is neither open nor complete,
    /// so that the result is not needed.
    pub fn begin(&self, stage: Fingerprint, unit: u64) -> Result<Option<Upload>> {
        let (index, store) = self.find(stage)?;
        ensure!(unit < store.division.units, "{} does not exist", store.spec.describe(unit));
        let scheduler = &self.shared.lock().scheduler;
        let known = scheduler.is_open(index) || scheduler.is_complete(index);
        Ok(known.then(|| Upload::begin(store.clone(), unit)))
    }

    pub fn push(&self, upload: &mut Upload, batch: RecordBatch) -> Result<()> {
        upload.check_columns(&batch)?;
        self.stop_on_error(upload.push(batch))
    }

    /// Stores a result. When this returns, the result survives a crash.
    pub fn commit(&self, worker: WorkerId, upload: Upload, mut notes: Notes) -> Result<()> {
        let store = upload.store.clone();
        let index = upload.unit;
        let rows = upload.receipt().rows;
        let unit = Unit { stage: self.stage_indices[&store.spec.fingerprint], index };
        let is_second = store.has_result(index);
        let news = notes.news.clone();
        if let Some((searches, nodes)) = self.searches.as_ref().zip(notes.nodes.take()) {
            searches.count_nodes(&store.spec.step, nodes);
        }
        if self.stop_on_error(upload.commit(notes))? == Committed::TooFewRows {
            return Err(Class::Resources.error(
                "its result was lost, and now some of its rows are not solved: give it the \
                 --memory and the `time_limit` that it had",
            ));
        }
        if is_second {
            tracing::info!("a late result of {} agrees with the first", store.spec.describe(index));
        } else {
            for line in news {
                tracing::info!("`{}`: {}", store.spec.step, line.replace(char::is_control, " "));
            }
        }
        self.claims.iter().for_each(|claims| claims.release(store.spec.fingerprint, index));
        let mut shared = self.shared.lock();
        if shared.scheduler.commit(worker, unit, self.now()) {
            shared.failures.remove(&unit);
            shared.committed.units += 1;
            shared.committed.rows += rows;
            shared.workers.entry(worker).and_modify(|it| it.activity.units_done += 1);
        }
        let open = shared.scheduler.is_open(unit.stage);
        drop(shared);
        // This may have been the last unit that could still be done.
        self.changed.notify_all();
        if open { self.stop_on_error(self.advance(unit.stage, &store)) } else { Ok(()) }
    }
}
