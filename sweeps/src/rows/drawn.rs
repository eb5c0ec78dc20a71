//! The distinct values of a sample, each with how often it was drawn.

use anyhow::Result;
use gamesweep_schemas::Size;

use super::{
    consumer::Consumer,
    producer::{Part, Producer, push_values},
    solver::Needs,
    source::Source,
};
use crate::{
    execution::{Estimate, Unit, mark},
    graph::{Definition, Graph, Shuffle, StageId},
    table::{Heading, Order, Own, Role},
};

/// No value is met twice, so the arena is emptied while it still fits the processor's cache.
const VALUES_KEPT: usize = 200_000;

mark! {
    /// How often the value was drawn.
    pub(crate) struct Draws, combined by Add
}

/// The rows of the values that some stages scatter, marked with their [`Draws`]. `expected` is
/// their number, if the kind knows more of that than how many records there are.
pub(crate) fn drawn_values(
    graph: &mut Graph,
    definition: Definition,
    drawn: &[StageId],
    expected: Option<Estimate>,
) -> Source {
    let (shuffle, inputs) = graph.shuffle(drawn);
    let mut heading = Heading::of_values(Order::Sorted);
    let distinct = Distinct { shuffle, expected, draws: heading.add("draws", Role::Given) };
    Source::new(definition, heading, Part::new(distinct).reading(inputs))
}

struct Distinct {
    shuffle: Shuffle,
    expected: Option<Estimate>,
    draws: Own<i64>,
}

impl Producer for Distinct {
    fn units(&self, inputs: &[Size], _: &Needs) -> u64 {
        self.shuffle.buckets(inputs)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        self.expected.unwrap_or(Estimate::at_most(self.shuffle.size(inputs).rows))
    }

    fn produce(&self, unit: &mut Unit, _: &Needs, rows: &mut Consumer) -> Result<()> {
        if unit.arena.values() > VALUES_KEPT {
            unit.arena.clear();
        }
        for keys in self.shuffle.slices(unit) {
            let mut values = self.shuffle.values::<Draws>(unit.inputs, keys)?;
            push_values(&mut values, Some(self.draws), unit, rows)?;
        }
        Ok(())
    }
}
