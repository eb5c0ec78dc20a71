//! The fingerprints under which stored runs have the hard rows of a `solve` step.
//!
//! Release 0.1 searched each hard row of a list in 36 rounds of stages, and then made the row in a stage
//! that had all the rounds among its inputs. Every such step had that stage. The rounds are gone, and the
//! stage is now an ordinary retry. It keeps its fingerprint, so that stored runs keep those rows.

use gamesweep_schemas::Fingerprint;

use super::{
    definition::Definition,
    stages::{Graph, StageId, natural_fingerprint},
};

const ROUNDS: u32 = 36;

/// The fingerprints that the rounds would have had, for all the retries of one part so far.
#[derive(Default)]
pub(crate) struct FormerRounds(Vec<Fingerprint>);

impl FormerRounds {
    /// Adds the rounds of one more retry, whose list of unsolved rows is given. Returns all so far.
    pub fn add(&mut self, graph: &Graph, unsolved_rows: StageId) -> Vec<Fingerprint> {
        for round in 0..ROUNDS {
            let inputs = [&[graph.nodes[unsolved_rows].natural], &self.0[..]].concat();
            let split = Definition::new("split").with("round", round);
            let tasks = natural_fingerprint(&split, &inputs, &[]);
            self.0.push(natural_fingerprint(&Definition::new("search"), &[tasks], &[]));
        }
        self.0.clone()
    }
}
