//! Rows that are too hard for one thread: their searches are cut into tasks, round after round.
//!
//! Such a row is first noted as unsolved. In each round one unit reads all that has been proved so
//! far and lists the tasks that are still needed, and a unit for each works on it for a while. What
//! a task gets done may vary, but it is true, so the row that is made of it in the end does not.

use std::{ops::Range, sync::Arc, time::Duration};

use anyhow::{Result, bail};
use gamesweep_games::{
    Error, Fault,
    clock::processor_time,
    solve::{Node, Proof, Wanted},
    watch,
};
use gamesweep_schemas::{Duty, EachBatch, Selection, Size, records::Raw};
use hashbrown::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_128;

use super::{
    findings::{Gap, Reason},
    producer::{Part, Producer},
    solver::{Needs, Searcher},
    taker::Rows,
};
use crate::{
    execution::{Combine, Estimate, Extent, Inputs, Sorter, Stage, Unit},
    graph::{Allowance, Definition, Graph, NewStage, Round, StageId, Stop},
    table::{Cell, Cells},
};

/// Whatever is left after these is one thread's work.
const ROUNDS: u32 = 36;
const LEAST_SLICE: Duration = Duration::from_secs(1);
/// When a row's time is nearly up, it gets fewer tasks rather than shorter ones than this.
const LAST_SLICE: Duration = Duration::from_millis(100);
const MOST_PATIENCE: Duration = Duration::from_secs(60);
const MOST_UNITS: u64 = 1 << 16;

/// What the stages of all rounds know.
#[derive(Clone)]
pub(crate) struct Rounds {
    pub(super) searcher: Arc<dyn Searcher>,
    pub(super) wanted: Wanted,
    pub(super) limit: Option<Duration>,
}

impl Rounds {
    /// How long one thread tries a row before it is shared. Threads share no table, so sharing
    /// pays only if some would be idle; and under a limit, only if that is long.
    pub(super) fn patience(entries: u64, limit: Option<Duration>) -> Duration {
        match limit {
            Some(_) => MOST_PATIENCE,
            None => Duration::from_secs(entries.max(1)).min(MOST_PATIENCE),
        }
    }

    /// Adds the rounds for the `gaps` that the stage `earlier` left, and returns the part that
    /// makes their rows. `work` has the stages that have proved anything of them, and gains more.
    pub fn add(
        &self,
        graph: &mut Graph,
        gaps: StageId,
        earlier: StageId,
        work: &mut Vec<StageId>,
    ) -> Part {
        let round = |round: u32| {
            let definition = Definition::new("split").with("round", round);
            let split = Split { rounds: self.clone(), round };
            let split = NewStage::new("split", definition, Vec::new(), split);
            let search = Search(self.clone());
            let work = NewStage::new("search", Definition::new("search"), Vec::new(), search);
            Round { split: Some(split), work, merge: None }
        };
        graph.add_rounds(&[gaps], work, Stop::AtEmptyResult, (0..ROUNDS).map(round));
        let part = Part::new(Conclude(self.clone()));
        Part {
            duty: Duty::Retry,
            rank: 990,
            ..part.reading([&[gaps], &work[..], &[earlier]].concat())
        }
    }

    /// Whether a row lacked only time, and now has enough more to be worth sharing.
    fn takes(&self, gap: &Gap) -> bool {
        gap.reason == Reason::Time
            && gap.may_close_with(Allowance { time: self.limit, memory: 0 })
            && self.limit.is_none_or(|limit| limit > MOST_PATIENCE)
    }

    /// What some stages of work have found, by the key of each row.
    fn progress(&self, inputs: Inputs, work: Range<usize>) -> Result<HashMap<u128, Progress>> {
        let mut rows = HashMap::new();
        for input in work.filter(|&input| inputs.sizes[input].rows > 0) {
            inputs.all_records(input, |raw| {
                let row = rows.entry(raw.key).or_insert_with(|| Progress::new(self.wanted));
                // Findings that cannot be read are proved again, so their time is not counted.
                if !row.proof.add_bytes(raw.bytes)? {
                    return Ok(());
                }
                match Effort::of(raw) {
                    Effort::Spent(time) => row.spent += time,
                    Effort::Failed => row.has_failed = true,
                }
                Ok(())
            })?;
        }
        Ok(rows)
    }

    /// The time that a row may still take, over all its tasks.
    fn time_left(&self, gap: &Gap, progress: &Progress) -> Duration {
        let first_try = gap.allowance.time.unwrap_or_default().min(MOST_PATIENCE);
        self.limit.map_or(Duration::MAX, |limit| limit.saturating_sub(progress.spent + first_try))
    }
}

/// How far one row has come.
struct Progress {
    proof: Proof,
    spent: Duration,
    /// A task met a fault, which the row will then meet and report for itself.
    has_failed: bool,
}

impl Progress {
    fn new(wanted: Wanted) -> Self {
        Self { proof: Proof::new(wanted), spent: Duration::ZERO, has_failed: false }
    }
}

/// How a task ended, which the number of its record says.
enum Effort {
    /// It worked for this much processor time.
    Spent(Duration),
    /// It met a fault other than the end of its time.
    Failed,
}

impl Effort {
    fn to_number(&self) -> Result<i64> {
        match self {
            Self::Spent(time) => Ok(time.as_millis().try_into()?),
            Self::Failed => Ok(-1),
        }
    }

    fn of(record: Raw) -> Self {
        u64::try_from(record.number).map(Duration::from_millis).map_or(Self::Failed, Self::Spent)
    }
}

fn key_of(cells: &Cells) -> u128 {
    xxh3_128(&cells.to_bytes())
}

/// Some of the unsolved rows, which are a unit's first input.
fn gaps_of(inputs: Inputs, places: Range<u64>) -> Result<Vec<Gap>> {
    let mut gaps = Vec::new();
    inputs.records(0, &Selection::Rows(places), |raw| {
        gaps.push(Gap::decode(&Cell::decode_all(raw.bytes)?)?);
        Ok(())
    })?;
    Ok(gaps)
}

struct Task {
    cells: Cells,
    node: Vec<u8>,
    /// The findings that it starts from.
    known: Vec<u8>,
    slice: Duration,
}

impl Task {
    fn to_bytes(&self) -> Vec<u8> {
        let milliseconds = i64::try_from(self.slice.as_millis()).unwrap_or(i64::MAX);
        let mut bytes = Vec::new();
        Cell::Blob(self.cells.to_bytes()).encode(&mut bytes);
        Cell::Blob(self.node.clone()).encode(&mut bytes);
        Cell::Blob(self.known.clone()).encode(&mut bytes);
        Cell::Integer(milliseconds).encode(&mut bytes);
        bytes
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        use Cell::{Blob, Integer};
        let Ok([Blob(cells), Blob(node), Blob(known), Integer(milliseconds)]) =
            <[Cell; 4]>::try_from(Cell::decode_all(bytes)?)
        else {
            bail!("a task is damaged");
        };
        Ok(Self {
            cells: Cells::from_bytes(&cells)?,
            node,
            known,
            slice: Duration::from_millis(milliseconds.unsigned_abs()),
        })
    }
}

/// Gives a record for each task of a round. Its inputs are the gaps, then all the work so far.
struct Split {
    rounds: Rounds,
    round: u32,
}

impl Split {
    /// How long a task runs before it reports. A round lasts as long as its slowest task, and a
    /// kill loses the tasks that are running, so this is a small part of the work so far. The last
    /// rounds must get further.
    fn slice(&self, spent: Duration, tasks: u32) -> Duration {
        let late = Duration::from_secs((1u64 << self.round) >> (ROUNDS - 14));
        LEAST_SLICE.max(spent / (8 + tasks / 4)).max(late)
    }
}

impl Extent for Split {
    fn units(&self, _: &[Size]) -> u64 {
        1
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::at_most(inputs[0].rows)
    }
}

impl Stage for Split {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let (rounds, inputs) = (&self.rounds, unit.inputs);
        // Its tasks depend on the `time_limit`, which may change.
        unit.notes.is_progress = true;
        let progress = rounds.progress(inputs, 1..inputs.sizes.len())?;
        let (untried, mut seen) = (Progress::new(rounds.wanted), HashSet::new());
        let (mut sorter, mut place) = (Sorter::short(Combine::Add), 0);
        for gap in gaps_of(inputs, 0..inputs.sizes[0].rows)? {
            let row = progress.get(&key_of(&gap.cells)).unwrap_or(&untried);
            let time_left = rounds.time_left(&gap, row);
            if !rounds.takes(&gap)
                || row.has_failed
                || time_left.is_zero()
                || !seen.insert(key_of(&gap.cells))
            {
                continue;
            }
            let (mut nodes, known) = (row.proof.tasks(), row.proof.for_task().to_bytes());
            nodes.truncate(time_left.div_duration_f64(LAST_SLICE).ceil() as usize);
            let tasks = u32::try_from(nodes.len().max(1))?;
            let slice = self.slice(row.spent, tasks).min((time_left / tasks).max(LAST_SLICE));
            for node in nodes.iter().map(Node::to_bytes) {
                let task = Task { cells: gap.cells.clone(), node, known: known.clone(), slice };
                sorter.append(Raw { key: place, bytes: &task.to_bytes(), number: 0 })?;
                sorter.flush_if_full(out)?;
                place += 1;
            }
        }
        sorter.flush(out)
    }
}

/// Works on tasks, and gives a record of what each found.
struct Search(Rounds);

impl Extent for Search {
    fn units(&self, inputs: &[Size]) -> u64 {
        inputs[0].rows.min(MOST_UNITS)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::exact(inputs[0].rows)
    }
}

impl Search {
    fn work(&self, unit: &mut Unit, task: &Task, proof: &mut Proof) -> Result<(), Fault> {
        let searcher = &self.0.searcher;
        watch::name(|| searcher.describe(&task.cells));
        // The task may have been stored by a release that named its moves in another way.
        let Some(node) = Node::from_bytes(&task.node) else { return Ok(()) };
        unit.library.make_room_for_search(unit.arena);
        unit.arena.within_time(task.slice, |arena| {
            arena.with_room(|arena| {
                let sum = searcher.sum(arena, unit.library, &task.cells)?;
                proof.work(&mut unit.library.context(arena), &sum, &node)
            })
        })
    }
}

impl Stage for Search {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        unit.notes.is_progress = true;
        let (share, mut tasks) =
            (Selection::Rows(unit.share(unit.inputs.sizes[0].rows)), Vec::new());
        unit.inputs.records(0, &share, |raw| {
            tasks.push(Task::from_bytes(raw.bytes)?);
            Ok(())
        })?;
        for task in tasks {
            let started = processor_time();
            let mut proof = Proof::new(self.0.wanted);
            proof.add_bytes(&task.known)?;
            let effort = match watch::within(None, || self.work(unit, &task, &mut proof)) {
                Err(fault) if fault.engine_error() != Some(Error::OutOfTime) => Effort::Failed,
                _ => Effort::Spent(processor_time() - started),
            };
            let number = effort.to_number()?;
            out(Raw { key: key_of(&task.cells), bytes: &proof.to_bytes(), number }.to_batch()?)?;
        }
        Ok(())
    }
}

/// Makes the rows. Its inputs are the gaps, the work, and the stage that left the gaps.
struct Conclude(Rounds);

impl Producer for Conclude {
    fn units(&self, inputs: &[Size], _: &Needs) -> u64 {
        inputs[0].rows.min(MOST_UNITS)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::exact(inputs[0].rows)
    }

    fn produce(&self, unit: &mut Unit, needs: &Needs, rows: &mut Rows) -> Result<()> {
        let (rounds, inputs) = (&self.0, unit.inputs);
        let progress = rounds.progress(inputs, 1..inputs.sizes.len() - 1)?;
        let untried = Progress::new(rounds.wanted);
        for gap in gaps_of(inputs, unit.share(inputs.sizes[0].rows))? {
            if !rounds.takes(&gap) {
                rows.retry(unit.arena, unit.library, gap, needs)?;
                continue;
            }
            let row = progress.get(&key_of(&gap.cells)).unwrap_or(&untried);
            let is_late = rounds.time_left(&gap, row).is_zero() && !row.proof.is_complete();
            rows.solve(unit.arena, &|asked| asked.give_from(&gap.cells), |arena| {
                if is_late {
                    return Err(Error::OutOfTime.into());
                }
                rounds.searcher.answer(arena, unit.library, &gap.cells, &row.proof)
            })?;
        }
        Ok(())
    }
}
