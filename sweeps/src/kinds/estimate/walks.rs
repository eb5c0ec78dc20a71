//! Estimating the size of an interval of a day by random walks.
//!
//! The walks come in numbered batches, called *shares*. In each round one stage looks at the walks
//! so far, and orders as many more shares as a goal needs; the next stage walks them. The goals are
//! fixed numbers that do not depend on `error`, so a step that lowers it finds those rounds done.
//! Spare rounds then aim at `error` itself, if it is still missed.

use std::{ops::Range, sync::Arc};

use anyhow::{Result, bail, ensure};
use gamesweep_games::days::lattice::{self, LAST_DAY, Tally};
use gamesweep_schemas::{EachBatch, Selection, Size, records::Raw, share};
use serde::Serialize;

use super::{Answer, Method};
use crate::{
    execution::{Combine, Estimate, Extent, Inputs, Sorter, Stage, Unit, units_for},
    graph::{Definition, Graph, NewStage, Round, StageId, Stop},
    inputs::interval::DayInterval,
    table::Cell,
};

/// The relative errors that the rounds aim at. Each needs about twice the walks of the one before.
const GOALS: [f64; 21] = [
    2e-2, 1.5e-2, 1e-2, 7e-3, 5e-3, 3e-3, 2e-3, 1.5e-3, 1e-3, 7e-4, 5e-4, 3e-4, 2e-4, 1.5e-4, 1e-4,
    7e-5, 5e-5, 3e-5, 2e-5, 1.5e-5, 1e-5,
];
pub(super) const LEAST_ERROR: f64 = GOALS[GOALS.len() - 1];
/// A round orders this many times the walks that seem enough, so that it seldom falls short.
const MARGIN: f64 = 1.05;
/// How many rounds may follow if the last goal is missed.
const SPARE_ROUNDS: u64 = 4;
/// This many visits to an element of the order make about a second of work.
const VISITS_IN_A_UNIT: u64 = 80_000_000;
/// The error that one share leaves on day four, for planning only.
const LIKELY_ERROR: f64 = 0.013;

/// Adds the rounds of walks that reach a relative `error`, and returns their results.
pub(super) fn add_stages(
    graph: &mut Graph,
    interval: &Arc<DayInterval>,
    definition: &Definition,
    seed: u64,
    error: f64,
) -> (Box<dyn Method>, Vec<StageId>) {
    let round = |goal: Goal| {
        let split = PlanWalks { interval: interval.clone(), goal };
        let split =
            NewStage::new("judge", definition.clone().bound("goal", goal), Vec::new(), split);
        let walk = Walk { interval: interval.clone(), seed };
        let work = NewStage::new("walk", Definition::new("walk"), Vec::new(), walk);
        Round { split: Some(split.lasting()), work, merge: None }
    };
    let mut rounds = vec![round(Goal::Start)];
    for goal in GOALS {
        rounds.push(round(Goal::Within(goal)));
        if goal <= error {
            break;
        }
    }
    let spare_rounds = (0..SPARE_ROUNDS).map(|_| round(Goal::Within(error)));
    let mut walked = Vec::new();
    graph.add_rounds(&mut walked, Stop::Never, rounds);
    graph.add_rounds(&mut walked, Stop::AtNoTasks, spare_rounds);
    (Box::new(Walks { error }), walked)
}

#[derive(Clone, Copy, Serialize)]
enum Goal {
    /// Share 0, which visits every piece.
    Start,
    /// A standard error of at most this part of the count.
    Within(f64),
}

/// Some shares that one unit is to walk.
struct Task(Range<u64>);

impl Task {
    fn to_record(&self) -> Raw<'static> {
        Raw { key: self.0.start.into(), bytes: &[], number: self.0.end.cast_signed() }
    }

    fn from_record(raw: Raw) -> Result<Self> {
        Ok(Self(raw.key.try_into()?..raw.number.try_into()?))
    }
}

/// The totals of some consecutive shares of walks, which end before the number `shares`.
#[derive(Default)]
struct Walked {
    shares: u64,
    estimate: lattice::Estimate,
}

impl Walked {
    /// Gives a record for each piece of the interval.
    fn write(&self, out: &mut EachBatch) -> Result<()> {
        let mut sorter = Sorter::new(Combine::Add);
        for tally in self.estimate.tallies() {
            let mut bytes = Vec::new();
            Cell::Integer(tally.walks.try_into()?).encode(&mut bytes);
            Cell::Double(tally.sum).encode(&mut bytes);
            Cell::Double(tally.sum_of_squares).encode(&mut bytes);
            let number = self.shares.try_into()?;
            sorter.append(Raw { key: tally.piece as u128, bytes: &bytes, number })?;
        }
        sorter.flush(out)
    }

    /// Adds up the records of all the inputs, which come in the order of their shares.
    fn read(inputs: Inputs) -> Result<Self> {
        let mut walked = Self::default();
        for input in (0..inputs.sizes.len()).filter(|&input| inputs.sizes[input].rows > 0) {
            inputs.all_records(input, |raw| {
                let [Cell::Integer(walks), Cell::Double(sum), Cell::Double(sum_of_squares)] =
                    Cell::decode_all(raw.bytes)?[..]
                else {
                    bail!("a tally of walks is damaged");
                };
                let piece = raw.key.try_into()?;
                let walks = walks.try_into()?;
                walked.estimate.add(Tally { piece, walks, sum, sum_of_squares });
                walked.shares = raw.number.try_into()?;
                Ok(())
            })?;
        }
        Ok(walked)
    }

    fn is_within(&self, error: f64) -> bool {
        self.estimate.standard_error() <= error * self.estimate.count()
    }

    /// The shares that must follow these to meet a goal.
    fn shares_wanted(&self, goal: Goal) -> Range<u64> {
        let end = match goal {
            Goal::Start => 1,
            Goal::Within(error) if self.is_within(error) => self.shares,
            Goal::Within(error) => {
                let excess = self.estimate.standard_error() / (error * self.estimate.count());
                (self.shares as f64 * excess * excess * MARGIN).ceil() as u64
            }
        };
        self.shares..end
    }
}

/// Gives a [`Task`] for each unit of the round, or none if its goal is met.
struct PlanWalks {
    interval: Arc<DayInterval>,
    goal: Goal,
}

impl Extent for PlanWalks {
    fn units(&self, _: &[Size]) -> u64 {
        1
    }

    fn rows(&self, walked: &[Size]) -> Estimate {
        let units = match self.goal {
            Goal::Within(error) if self.interval.day == LAST_DAY => {
                let in_all = (LIKELY_ERROR / error).powi(2).ceil() as u64;
                in_all.saturating_sub(Size::total(walked).units)
            }
            Goal::Within(_) => 0,
            Goal::Start => 1,
        };
        Estimate::about(units)
    }
}

impl Stage for PlanWalks {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let wanted = Walked::read(unit.inputs)?.shares_wanted(self.goal);
        let shares = wanted.end - wanted.start;
        if shares == 0 {
            return Ok(());
        }
        let per_unit = VISITS_IN_A_UNIT / self.interval.pieces().visits_in_a_share();
        let units = units_for(shares, per_unit.max(1)).min(shares);
        let mut sorter = Sorter::new(Combine::Add);
        for index in 0..units {
            let part = share(shares, index, units);
            sorter.append(Task(wanted.start + part.start..wanted.start + part.end).to_record())?;
            sorter.flush_if_full(out)?;
        }
        sorter.flush(out)
    }
}

struct Walk {
    interval: Arc<DayInterval>,
    seed: u64,
}

impl Extent for Walk {
    fn units(&self, tasks: &[Size]) -> u64 {
        tasks[0].rows
    }

    fn rows(&self, tasks: &[Size]) -> Estimate {
        Estimate::about(tasks[0].rows)
    }
}

impl Stage for Walk {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let mut shares = 0..0;
        unit.inputs.records(0, &Selection::Rows(unit.index..unit.index + 1), |raw| {
            shares = Task::from_record(raw)?.0;
            Ok(())
        })?;
        let mut walked = Walked { shares: shares.end, ..Walked::default() };
        for share in shares {
            for tally in self.interval.pieces().tally(self.seed, share) {
                walked.estimate.add(tally);
            }
        }
        walked.write(out)
    }
}

/// Counting by walks, to a relative `error`.
struct Walks {
    error: f64,
}

impl Method for Walks {
    fn answer(&self, inputs: Inputs) -> Result<Answer> {
        let walked = Walked::read(inputs)?;
        ensure!(
            walked.is_within(self.error),
            "the spread of the walks kept growing, and the count is not within `error`. Lower it, for more rounds"
        );
        Ok(Answer {
            count: walked.estimate.count(),
            standard_error: walked.estimate.standard_error(),
            walks: walked.estimate.walks().cast_signed(),
            exact: None,
        })
    }
}
