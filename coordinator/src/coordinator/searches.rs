//! Hard rows, which many threads search together. The coordinator sends idle threads to them and passes
//! their messages on, without reading any.

use anyhow::{Context, Result};
use gamesweep_schemas::{SearchProgress, SlowRow};

use super::Coordinator;

/// The hub that the threads on hard rows report to. It needs game theory, so the caller provides it.
pub trait Searches: Send + Sync {
    /// Takes a thread's report, and returns the reply.
    fn exchange(&self, report: &[u8]) -> Result<Vec<u8>>;

    /// Whether an idle thread should be sent to help with a hard row.
    fn want_help(&self) -> bool;

    /// Counts the nodes that a unit of a step has searched by itself.
    fn count_nodes(&self, step: &str, nodes: u64);

    fn progress(&self, row: &SlowRow) -> Option<SearchProgress>;

    /// Stores what has been proved and counted, if that is due or the run `has_ended`.
    fn save(&self, has_ended: bool) -> Result<()>;
}

impl Coordinator {
    pub(super) fn wants_help(&self) -> bool {
        self.searches.as_ref().is_some_and(|searches| searches.want_help())
    }

    pub fn exchange(&self, report: &[u8]) -> Result<Vec<u8>> {
        let searches = self.searches.as_ref().context("this run shares no searches")?;
        let wanted_help = searches.want_help();
        let reply = searches.exchange(report)?;
        if !wanted_help && searches.want_help() {
            self.notify_waiters();
        }
        Ok(reply)
    }

    /// The caller must call this a few times a second, and when the run has ended.
    pub fn save_searches(&self) {
        let has_ended = self.ending().is_some();
        if let Some(searches) = &self.searches {
            let _ = self.stop_on_error(searches.save(has_ended));
        }
    }
}
