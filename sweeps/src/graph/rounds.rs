//! Work in rounds, where what one round does depends on the results of those before it.
//!
//! A kind declares the stages of each [`Round`], and when the rounds end. This module connects the
//! stages, keeps every round's result in the run, and skips the rounds that are not needed. A
//! round's fingerprint covers only the rounds before it, so a run that is given more rounds, or
//! was killed, goes on from the last one that it has.

use std::sync::Arc;

use anyhow::Result;
use gamesweep_schemas::{EachBatch, Size};

use super::stages::{Graph, NewStage, StageId};
use crate::execution::{Estimate, Extent, Inputs, Stage, Unit};

/// The stages of one round, without their inputs. The records of the last are the round's result.
///
/// The *state* that a round starts from is the results of all the earlier rounds. If the round has
/// a `merge`, it is only the latest result, which stands for them all.
pub(crate) struct Round {
    /// Reads the state, and lists the round's tasks.
    pub split: Option<NewStage>,
    /// Reads the tasks or, if there is no `split`, the state.
    pub work: NewStage,
    /// Reads the work and then the state, and sums them up.
    pub merge: Option<NewStage>,
}

/// When the remaining rounds are skipped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stop {
    Never,
    /// After a round whose result has no record. Only the first stage of a later round is skipped,
    /// so any others must give nothing when that gives nothing.
    AtEmptyResult,
    /// After a round whose `split` lists no task. Every stage of a later round is skipped.
    AtNoTasks,
}

impl Graph {
    /// Adds rounds that follow those whose `results` are given, and appends their own results.
    /// `stop` looks only at the new rounds, so the first of them always runs.
    pub fn add_rounds(
        &mut self,
        results: &mut Vec<StageId>,
        stop: Stop,
        rounds: impl IntoIterator<Item = Round>,
    ) {
        let mut last_result = None;
        let mut last_tasks = None;
        for Round { split, work, merge } in rounds {
            let state = if merge.is_some() {
                Vec::from_iter(results.last().copied())
            } else {
                results.to_vec()
            };
            // A gate is a stage of the round before. A stage is skipped if its gate is empty.
            let gate_of_first_stage = match stop {
                Stop::Never => None,
                Stop::AtEmptyResult => last_result,
                Stop::AtNoTasks => last_tasks,
            };
            let gate_of_others = if stop == Stop::AtNoTasks { last_tasks } else { None };
            last_tasks =
                split.map(|split| self.add(connect(split, state.clone(), gate_of_first_stage)));
            let mut last = match last_tasks {
                Some(tasks) => connect(work, vec![tasks], gate_of_others),
                None => connect(work, state.clone(), gate_of_first_stage),
            };
            if let Some(merge) = merge {
                last = connect(merge, [vec![self.add(last)], state].concat(), gate_of_others);
            }
            let result = self.add(last.lasting());
            results.push(result);
            last_result = Some(result);
        }
    }
}

/// Gives a stage its inputs, and has it skipped if the stage `gate` has no record.
fn connect(mut new: NewStage, mut inputs: Vec<StageId>, gate: Option<StageId>) -> NewStage {
    if let Some(gate) = gate {
        let own_inputs = inputs.len();
        let place = inputs.iter().position(|&input| input == gate).unwrap_or(own_inputs);
        if place == own_inputs {
            inputs.push(gate);
        }
        new.stage = Arc::new(Gated { stage: new.stage, gate: place, own_inputs });
    }
    new.spec.inputs = inputs;
    new
}

/// A stage that has no unit unless one of its inputs, the gate, has a record.
struct Gated {
    stage: Arc<dyn Stage>,
    /// The place of the gate among the inputs.
    gate: usize,
    /// How many inputs the stage itself reads. A gate that comes after them is hidden from it.
    own_inputs: usize,
}

impl Gated {
    /// The inputs that the stage reads, or `None` if it is skipped.
    fn open<'a>(&self, inputs: &'a [Size]) -> Option<&'a [Size]> {
        (inputs[self.gate].rows > 0).then(|| &inputs[..self.own_inputs])
    }
}

impl Extent for Gated {
    fn units(&self, inputs: &[Size]) -> u64 {
        self.open(inputs).map_or(0, |inputs| self.stage.units(inputs))
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        self.open(inputs).map_or(Estimate::exact(0), |inputs| self.stage.rows(inputs))
    }

    fn likely_rows(&self, inputs: &[Size]) -> u64 {
        self.open(inputs).map_or(0, |inputs| self.stage.likely_rows(inputs))
    }
}

impl Stage for Gated {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let Inputs { stages, sizes, read } = unit.inputs;
        let own = ..self.own_inputs;
        unit.inputs = Inputs { stages: &stages[own], sizes: &sizes[own], read };
        self.stage.run(unit, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::{Definition, Past};

    /// Gives three records in the first round, and one fewer in each later round.
    struct Countdown;

    impl Extent for Countdown {
        fn units(&self, _: &[Size]) -> u64 {
            1
        }

        fn rows(&self, inputs: &[Size]) -> Estimate {
            Estimate::exact(inputs.last().map_or(3, |input| input.rows.saturating_sub(1)))
        }
    }

    impl Stage for Countdown {
        fn run(&self, _: &mut Unit, _: &mut EachBatch) -> Result<()> {
            Ok(())
        }
    }

    #[test]
    fn rounds_end_after_the_first_that_gives_no_record() {
        let mut graph = Graph::new(Past::default());
        let round = |_| {
            let work = NewStage::new("count", Definition::new("down"), Vec::new(), Countdown);
            Round { split: None, work, merge: None }
        };
        graph.add_rounds(&mut Vec::new(), Stop::AtEmptyResult, (0..6).map(round));
        let units = Vec::from_iter(graph.nodes.iter().map(|node| node.size.units));
        assert_eq!(units, [1, 1, 1, 1, 0, 0]);
    }
}
