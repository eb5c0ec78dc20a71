//! The [`Hub`] through which threads share the searches of a run's hard rows. This gives it a clock,
//! and keeps its facts and its counts of nodes in the run directory.

use std::time::{Duration, Instant};

use anyhow::Result;
use gamesweep_coordinator::Searches;
use gamesweep_games::solve::{Fact, Hub, Progress, Report};
use gamesweep_schemas::{Fingerprint, FirstMove, SearchProgress, SlowRow};
use gamesweep_store::{NodeCounts, RunDirectory};
use parking_lot::Mutex;

/// Between two saves of the facts, a process waits for a twentieth of the time that it has run so
/// far, but never longer than this.
const LONGEST_INTERVAL: Duration = Duration::from_secs(30);

pub struct RunSearches {
    run: RunDirectory,
    shard: u64,
    started: Instant,
    hub: Mutex<Hub>,
    /// The nodes of finished units, which the stored counts lack.
    new_nodes: Mutex<NodeCounts>,
    next_save: Mutex<Duration>,
}

pub fn search_progress(progress: Progress) -> SearchProgress {
    let first_moves = progress.first_moves.into_iter();
    SearchProgress {
        nodes: progress.nodes,
        nodes_per_second: progress.nodes_per_second as u64,
        question: progress.question,
        first_moves: first_moves.map(|(leaves, wins)| FirstMove { leaves, wins }).collect(),
    }
}

impl RunSearches {
    pub fn new(run: RunDirectory, shard: u64) -> Self {
        Self {
            run,
            shard,
            started: Instant::now(),
            hub: Mutex::default(),
            new_nodes: Mutex::default(),
            next_save: Mutex::default(),
        }
    }

    fn stored_facts(&self, scope: Fingerprint) -> Vec<Fact> {
        let mut facts = Vec::new();
        let read = self.run.read_facts(scope, |bytes| {
            facts.extend(postcard::from_bytes::<Vec<Fact>>(bytes).unwrap_or_default());
        });
        if let Err(error) = read {
            tracing::warn!("{error:#}; what it held is searched again");
        }
        facts
    }

    fn save_nodes(&self) -> Result<()> {
        let reported = self.hub.lock().take_nodes();
        let of_units = std::mem::take(&mut *self.new_nodes.lock());
        if reported.is_empty() && of_units.is_empty() {
            return Ok(());
        }
        let mut counts = self.run.nodes_of_shard(self.shard);
        for (step, nodes) in reported.into_iter().chain(of_units) {
            let count = counts.entry(step).or_default();
            *count = count.saturating_add(nodes);
        }
        self.run.write_nodes(self.shard, &counts)
    }
}

impl Searches for RunSearches {
    fn exchange(&self, report: &[u8]) -> Result<Vec<u8>> {
        let report: Report = postcard::from_bytes(report)?;
        let mut hub = self.hub.lock();
        if let Some(scope) = report.scope() {
            hub.restore(scope, || self.stored_facts(Fingerprint(scope)));
        }
        let reply = hub.exchange(report, self.started.elapsed());
        drop(hub);
        Ok(postcard::to_stdvec(&reply)?)
    }

    fn want_help(&self) -> bool {
        self.hub.lock().wants_help(self.started.elapsed())
    }

    fn count_nodes(&self, step: &str, nodes: u64) {
        let mut counts = self.new_nodes.lock();
        let count = counts.entry(step.to_owned()).or_default();
        *count = count.saturating_add(nodes);
    }

    fn progress(&self, row: &SlowRow) -> Option<SearchProgress> {
        let hub = self.hub.lock();
        let mut rows = hub.progress(self.started.elapsed());
        let (_, _, progress) =
            rows.find(|&(step, name, _)| step == row.step && name == row.name)?;
        Some(search_progress(progress))
    }

    fn save(&self, has_ended: bool) -> Result<()> {
        self.save_nodes()?;
        let now = self.started.elapsed();
        let mut next_save = self.next_save.lock();
        if now < *next_save && !has_ended {
            return Ok(());
        }
        *next_save = now + (now / 20).min(LONGEST_INTERVAL);
        let changed = self.hub.lock().take_changed_facts();
        for (scope, facts) in changed {
            self.run.write_facts(Fingerprint(scope), self.shard, &postcard::to_stdvec(&facts)?)?;
        }
        Ok(())
    }
}
