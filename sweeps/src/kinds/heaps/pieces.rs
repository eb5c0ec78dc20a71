//! Long sequences, kept in pieces so that a kill or a raised bound loses little.
//!
//! Each piece is a stage of one unit, which reads all the pieces before it. Only the last ends at a
//! heap that depends on the step's `heaps`. A record holds some consecutive terms, and its key is
//! the first of their heaps.

use std::{ops::Range, sync::Arc};

use anyhow::{Result, ensure};
use gamesweep_games::{
    Error, Fault,
    heaps::{HeapRules, Sequence},
    watch,
};
use gamesweep_schemas::{EachBatch, Size, records::Raw};

use super::row::{Columns, Reach, SHORT, Wanted, read_rules};
use crate::{
    execution::{Estimate, Extent, Stage, Unit},
    graph::{Definition, Graph, NewStage, Round, StageId, Stop},
    inputs::entries::Entries,
    rows::{Consumer, Needs, Producer},
    table::{Cells, Own},
};

/// A longer list is not cut into pieces. It has a unit for each core anyway, and would need
/// thousands of stages.
const MOST_RULES: u64 = 32;
const PIECES_PER_DOUBLING: usize = 8;
const TERMS_PER_RECORD: usize = 1 << 16;

/// An entry of a short list, with the pieces of its sequence. A rule that does not split heaps has
/// none, since its sequence fills the memory in seconds.
#[derive(Clone)]
pub(super) struct LongRule {
    pub rules: HeapRules,
    parameters: Vec<Option<i64>>,
    pub pieces: Vec<StageId>,
}

impl LongRule {
    /// Adds the pieces of a list's sequences, if it is short and they may be long.
    pub fn plan(graph: &mut Graph, entries: &Entries, reach: Reach) -> Result<Option<Vec<Self>>> {
        if entries.len() > MOST_RULES || reach.heaps <= SHORT {
            return Ok(None);
        }
        let mut long = Vec::new();
        entries.each(0..entries.len(), |_, entry| {
            let rules = read_rules(entry.text)?;
            let pieces = if rules.splits() { add_pieces(graph, &rules, reach) } else { Vec::new() };
            long.push(Self { rules, parameters: entry.parameters.to_vec(), pieces });
            Ok(())
        })?;
        Ok(long.iter().any(|rule| !rule.pieces.is_empty()).then_some(long))
    }
}

fn add_pieces(graph: &mut Graph, rules: &HeapRules, reach: Reach) -> Vec<StageId> {
    let mut rounds = Vec::new();
    let mut heaps = 0..SHORT;
    while !heaps.is_empty() {
        let definition = Definition::new("heap-piece")
            .with("rules", rules.to_string())
            .bound("end", heaps.end)
            .revision("heaps", HeapRules::REVISION);
        let piece = Piece { rules: rules.clone(), heaps: heaps.clone(), reach };
        let work = NewStage::new("piece", definition, Vec::new(), piece);
        rounds.push(Round { split: None, work, merge: None });
        let length = (1 << heaps.end.ilog2()) / PIECES_PER_DOUBLING;
        heaps = heaps.end..(heaps.end + length).min(reach.heaps);
    }
    // A piece is empty once the period is proved.
    let mut pieces = Vec::new();
    graph.add_rounds(&mut pieces, Stop::AtEmptyResult, rounds);
    pieces
}

/// The sequence whose pieces are these of a unit's inputs.
pub(super) fn load(
    unit: &Unit,
    pieces: Range<usize>,
    rules: &HeapRules,
    reach: Reach,
) -> Result<Sequence> {
    let mut terms = Vec::new();
    for input in pieces.filter(|&input| unit.inputs.sizes[input].rows > 0) {
        unit.inputs.all_records(input, |raw| {
            ensure!(raw.key == terms.len() as u128, "the pieces of `{rules}` do not fit together");
            let more = raw.bytes.as_chunks().0;
            if Sequence::bytes_for(terms.len() + more.len()) > unit.arena.budget() {
                return Err(failure(Error::OutOfMemory, rules, reach).into());
            }
            terms.reserve_exact(more.len());
            terms.extend(more.iter().copied().map(u16::from_le_bytes));
            Ok(())
        })?;
    }
    Ok(Sequence::resume(rules.clone(), terms).map_err(|error| failure(error, rules, reach))?)
}

pub(super) fn failure(fault: impl Into<Fault>, rules: &HeapRules, reach: Reach) -> Fault {
    fault.into().at(|| reach.describe(&rules.to_string()))
}

/// Gives the terms of some heaps, as far as they are needed to prove a period.
struct Piece {
    rules: HeapRules,
    heaps: Range<usize>,
    /// The step's bound, which decides only whether the sequence is refused as too large.
    reach: Reach,
}

impl Extent for Piece {
    fn units(&self, _: &[Size]) -> u64 {
        1
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::at_most(self.heaps.len().div_ceil(TERMS_PER_RECORD) as u64)
    }
}

impl Stage for Piece {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let Self { rules, heaps, reach } = self;
        let mut sequence = load(unit, 0..unit.inputs.sizes.len(), rules, *reach)?;
        let known = sequence.terms().len();
        let extended = watch::within(None, || {
            watch::name(|| format!("{rules} to {} heaps", heaps.end));
            reach.extend(&mut sequence, heaps.end, unit.arena)
        });
        extended.map_err(|error| failure(error, rules, *reach))?;
        let runs = sequence.terms()[known..].chunks(TERMS_PER_RECORD);
        for (first, terms) in (known..).step_by(TERMS_PER_RECORD).zip(runs) {
            let bytes = Vec::from_iter(terms.iter().flat_map(|term| term.to_le_bytes()));
            out(Raw { key: first as u128, bytes: &bytes, number: 0 }.to_batch()?)?;
        }
        Ok(())
    }
}

/// Gives a row for each rule, each from a unit of its own. Its inputs are the pieces of all the
/// rules in turn.
pub(super) struct LongRows {
    pub long: Vec<LongRule>,
    pub columns: Arc<Columns>,
    pub parameters: Vec<Own<i64>>,
}

impl Producer for LongRows {
    fn units(&self, _: &[Size], _: &Needs) -> u64 {
        self.long.len() as u64
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::exact(self.long.len() as u64)
    }

    fn produce(&self, unit: &mut Unit, needs: &Needs, rows: &mut Consumer) -> Result<()> {
        let place = unit.index as usize;
        let columns = &*self.columns;
        let LongRule { rules, parameters, pieces } = &self.long[place];
        let first: usize = self.long[..place].iter().map(|rule| rule.pieces.len()).sum();
        let mut sequence = load(unit, first..first + pieces.len(), rules, columns.reach)?;
        let mut cells = Cells::default();
        cells.set(columns.rules, rules.to_string());
        for (&column, &parameter) in self.parameters.iter().zip(parameters) {
            cells.set_if_any(column, parameter);
        }
        let solved = rows.solve(unit.arena, &|request| request.give_from(&cells), |arena| {
            columns.answer(&mut sequence, Wanted::by(needs), arena)
        });
        Ok(solved.map_err(|fault| failure(fault, rules, columns.reach))?)
    }
}
