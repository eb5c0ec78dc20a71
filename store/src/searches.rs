//! What a run keeps of its searches for the winner besides their rows: their counts of nodes, and
//! their *facts*, which are the entries of their transposition tables that were costliest to prove.
//! Facts are filed by *scope*, a key that is the same for rows that can use each other's facts.
//!
//! Each shard has files of its own, which it replaces whole. No row depends on them, so one that is
//! lost or damaged costs only time.

use std::collections::BTreeMap;

use anyhow::Result;
use gamesweep_schemas::{Fingerprint, layout};

use crate::directory::RunDirectory;

/// No process writes a larger file than this, so a larger one is ignored.
const LARGEST_FILE: u64 = 64 << 20;

/// The number of nodes of each step.
pub type NodeCounts = BTreeMap<String, u64>;

/// A file of facts starts with this. It covers the scope, so that a file is of no use under another name.
fn checksum(scope: Fingerprint, facts: &[u8]) -> [u8; 16] {
    (Fingerprint::of(facts).0 ^ scope.0).to_le_bytes()
}

impl RunDirectory {
    pub fn write_facts(&self, scope: Fingerprint, shard: u64, facts: &[u8]) -> Result<()> {
        self.make_directory(layout::FACTS)?;
        let path = format!("{}/{scope}-{shard}", layout::FACTS);
        self.write(&path, &[&checksum(scope, facts), facts].concat())
    }

    /// Calls `each` with the facts that every shard has written for a scope.
    pub fn read_facts(&self, scope: Fingerprint, mut each: impl FnMut(&[u8])) -> Result<()> {
        let prefix = format!("{scope}-");
        for name in self.list(layout::FACTS)?.iter().filter(|name| name.starts_with(&prefix)) {
            let path = format!("{}/{name}", layout::FACTS);
            let bytes = self.read(&path, LARGEST_FILE)?.unwrap_or_default();
            match bytes.split_first_chunk() {
                Some((&found, facts)) if found == checksum(scope, facts) => each(facts),
                _ => tracing::warn!("{path}: damaged; what it held is searched again"),
            }
        }
        Ok(())
    }

    pub fn write_nodes(&self, shard: u64, counts: &NodeCounts) -> Result<()> {
        self.make_directory(layout::NODES)?;
        self.write_advisory(
            &format!("{}/{shard}.json", layout::NODES),
            &serde_json::to_vec(counts)?,
        )
    }

    fn nodes_in(&self, name: &str) -> Option<NodeCounts> {
        let bytes = self.read(&format!("{}/{name}", layout::NODES), LARGEST_FILE).ok()??;
        serde_json::from_slice(&bytes).ok()
    }

    pub fn nodes_of_shard(&self, shard: u64) -> NodeCounts {
        self.nodes_in(&format!("{shard}.json")).unwrap_or_default()
    }

    /// The counts of all the shards together.
    pub fn nodes(&self) -> NodeCounts {
        let mut totals = NodeCounts::new();
        let names = self.list(layout::NODES).unwrap_or_default();
        for (step, nodes) in names.iter().filter_map(|name| self.nodes_in(name)).flatten() {
            let total = totals.entry(step).or_default();
            *total = total.saturating_add(nodes);
        }
        totals
    }
}
