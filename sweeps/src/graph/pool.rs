//! Pools: the distinct values of a step, in id order, each with its [`Width`].

use anyhow::Result;
use gamesweep_schemas::{EachBatch, Size};

use super::{
    definition::Definition,
    shuffle::Shuffle,
    stages::{Graph, NewStage, StageId},
};
use crate::execution::{Estimate, Extent, Stage, Unit, Width};

#[derive(Clone, Copy)]
pub(crate) struct Pool {
    pub stage: StageId,
    /// The widths go from 1 to this.
    pub widest: u64,
}

impl Graph {
    /// Adds the stages that make a pool of the values that the `scattered` stages give. `distinct`
    /// says that no value comes twice.
    pub fn gather(&mut self, scattered: &[StageId], distinct: bool) -> StageId {
        let (shuffle, inputs) = self.shuffle(scattered);
        let definition = Definition::new("gather");
        self.add(NewStage::new("gather", definition, inputs, Gather { shuffle, distinct }))
    }
}

struct Gather {
    shuffle: Shuffle,
    distinct: bool,
}

impl Extent for Gather {
    fn units(&self, inputs: &[Size]) -> u64 {
        self.shuffle.buckets(inputs)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        let rows = self.shuffle.size(inputs).rows;
        if self.distinct { Estimate::exact(rows) } else { Estimate::at_most(rows) }
    }
}

impl Stage for Gather {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        for keys in self.shuffle.slices(unit) {
            self.shuffle.values::<Width>(unit.inputs, keys)?.flush(out)?;
        }
        Ok(())
    }
}
