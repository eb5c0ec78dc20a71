//! How far the run has come, for people and for other processes.

use std::time::Duration;

use gamesweep_schemas::MAX_UNITS;

use super::Coordinator;
use crate::{Activity, activity::seconds_now, process_name};

const SLOW_LISTED: usize = 100;
/// Rates are averaged over this long.
const RATE_WINDOW: Duration = Duration::from_secs(60);

impl Coordinator {
    pub fn activity(&self) -> Activity {
        let now = self.now();
        let mut shared = self.shared.lock();
        let plan = &self.manifest.plan;
        let committed = shared.committed;
        shared.recent_counts.push_back((now, committed));
        while shared.recent_counts.pop_front_if(|(time, _)| *time + RATE_WINDOW < now).is_some() {}
        let (since, before) = shared.recent_counts[0];
        let seconds = (now - since).as_secs_f64().max(0.001);
        let units_per_second = (committed.units - before.units) as f64 / seconds;
        let mut units = 0;
        let mut left = 0;
        for stage in (0..plan.stages.len()).filter(|&stage| shared.scheduler.is_needed(stage)) {
            let known = self.store(stage).map(|store| store.division.units);
            let all = known.unwrap_or_else(|| self.divide.expected_units(stage).min(MAX_UNITS));
            units += all;
            left += shared.scheduler.missing(stage).unwrap_or(all);
        }
        let mut steps = Vec::from_iter(
            shared.scheduler.leases().map(|(unit, _)| &plan.stages[unit.stage].step),
        );
        steps.dedup();
        let mut workers =
            Vec::from_iter(shared.workers.values().map(|worker| worker.activity.clone()));
        workers.sort_by(|a, b| a.name.cmp(&b.name));
        let mut slow = Vec::from_iter(shared.workers.values().flat_map(|it| it.slow.clone()));
        slow.sort_by_key(|row| std::cmp::Reverse(row.seconds));
        slow.truncate(SLOW_LISTED);
        for row in &mut slow {
            row.search = self.searches.as_ref().and_then(|searches| searches.progress(row));
        }
        // The units so far say nothing about how long a slow row will take.
        let is_steady = units_per_second > 0.0 && slow.is_empty();
        Activity {
            process: process_name(),
            updated: seconds_now(),
            ended: shared.ending().is_some(),
            units_done: units - left,
            units,
            units_per_second,
            rows_per_second: (committed.rows - before.rows) as f64 / seconds,
            seconds_left: is_steady.then(|| (left as f64 / units_per_second).ceil() as u64),
            slow,
            steps: steps.into_iter().cloned().collect(),
            workers,
            failed: shared.scheduler.given_up(),
            failures: shared.failures.values().cloned().collect(),
        }
    }

    /// Writes this process's activity for `status` to read. Nothing depends on it, so failures are
    /// ignored.
    pub fn write_activity(&self, activity: &Activity) {
        if activity.ended && activity.failures.is_empty() {
            activity.remove(&self.run);
        } else {
            let _ = activity.write(&self.run);
        }
    }

    /// Whether no other process is coordinating the run.
    pub fn is_alone(&self) -> bool {
        let own = process_name();
        Activity::all(&self.run).iter().all(|other| other.process == own || !other.is_live())
    }

    /// How many units this process has committed.
    pub fn units_committed(&self) -> u64 {
        self.shared.lock().committed.units
    }
}
