//! A list whose entries have changed takes its old answers from the stages that found them.
//!
//! Its entries and those answers are shuffled by the hash of a row's name. That sorts the entries
//! by their [`Standing`], and each sort is a part of the table.

use anyhow::{Result, bail};
use gamesweep_schemas::{
    Column, EachBatch, Fingerprint, Keeping, Selection, Size, counted, records::Raw,
};
use hashbrown::HashMap;
use serde::Serialize;

use super::{
    findings::{Findings, Gap, Memo},
    listing::Listing,
    producer::{Part, Producer},
    solver::Needs,
    source::Source,
    taker::Rows,
};
use crate::{
    execution::{Combine, Estimate, Extent, Sorter, Stage, Unit, units_for},
    graph::{Definition, Graph, NewStage, Shuffle, small_buckets},
    table::{Cell, Cells, Heading, StoredRows},
};

/// What a record of the shuffle holds, which its number says.
#[derive(Clone, Copy)]
enum Side {
    /// The cells of the entry at this index in the list.
    Entry(u64),
    /// What an earlier stage knows of a row.
    Answer,
}

impl Side {
    fn to_number(self) -> i64 {
        match self {
            Self::Entry(index) => index.cast_signed(),
            Self::Answer => -1,
        }
    }

    fn of(record: Raw) -> Self {
        u64::try_from(record.number).map_or(Self::Answer, Self::Entry)
    }
}

/// The parts that give a source's rows with the least work. `list` tells its stages from others.
pub(crate) fn grown_parts(
    graph: &mut Graph,
    source: &Source,
    list: Fingerprint,
) -> Result<Vec<Part>> {
    let Some(listing) = &source.listing else { return Ok(source.parts.clone()) };
    let entries = Fingerprint::of(listing.entries.fingerprint());
    let lenders = graph.past.lenders(list, entries)?;
    if lenders.is_empty() {
        return Ok(source.parts.clone());
    }
    let definition = |name| Definition::new(name).with("list", list);
    let ask = Ask { listing: listing.clone(), heading: source.heading.clone() };
    let asked = NewStage::new("ask", definition("ask").bound("entries", entries), Vec::new(), ask);
    let mut scattered = vec![graph.add(asked)];
    for lender in lenders {
        let has_forms = lender.columns.iter().any(|column| column.name == "form");
        let table =
            (lender.keeping == Keeping::Inherited && has_forms).then(|| lender.columns.clone());
        let (recall, lent) =
            (Recall { heading: source.heading.clone(), table }, graph.lend(lender));
        let definition = definition("recall").bound("entries", entries);
        scattered.push(graph.add(NewStage::new("recall", definition, vec![lent], recall)));
    }
    let (shuffle, inputs) = graph.shuffle(&scattered);
    let part = |standing: Standing| {
        let (definition, stage) =
            (definition("match").with("standing", standing), Match { shuffle, standing });
        let matched = graph.add(NewStage::new("match", definition, inputs.clone(), stage));
        let producer = Matched { listing: listing.clone(), standing };
        Part::new(producer).reading(vec![matched]).within(standing, standing as u16)
    };
    Ok([Standing::Solved, Standing::Unsolved, Standing::New].map(part).into())
}

/// How far earlier stages came with an entry.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
enum Standing {
    Solved,
    Unsolved,
    New,
}

impl Standing {
    fn of(known: Option<&Known>) -> Self {
        match known {
            Some(Known::Dropped | Known::Solved { .. }) => Self::Solved,
            Some(Known::Unsolved(_)) => Self::Unsolved,
            None => Self::New,
        }
    }
}

/// What an earlier stage knows of a row.
enum Known {
    Dropped,
    Solved { form: Option<Vec<u8>>, found: Cells },
    Unsolved(Gap),
}

impl Known {
    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        match self {
            Self::Dropped => Cell::Null.encode(&mut bytes),
            Self::Solved { form, found } => {
                form.clone().map_or(Cell::Null, Cell::Blob).encode(&mut bytes);
                Cell::Blob(found.to_bytes()).encode(&mut bytes);
            }
            Self::Unsolved(gap) => gap.encode(&mut bytes),
        }
        bytes
    }

    fn decode(cells: &[Cell]) -> Result<Self> {
        Ok(match cells {
            [Cell::Null] => Self::Dropped,
            [form, Cell::Blob(found)] => {
                let form = if let Cell::Blob(form) = form { Some(form.clone()) } else { None };
                Self::Solved { form, found: Cells::from_bytes(found)? }
            }
            _ => Self::Unsolved(Gap::decode(cells)?),
        })
    }

    /// An answer beats an attempt, and a generous attempt a mean one.
    fn is_better_than(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unsolved(own), Self::Unsolved(other)) => {
                (own.allowance.time, own.allowance.memory)
                    > (other.allowance.time, other.allowance.memory)
            }
            (_, other) => matches!(other, Self::Unsolved(_)),
        }
    }
}

/// Gives a record of each entry's cells.
struct Ask {
    listing: Listing,
    heading: Heading,
}

impl Extent for Ask {
    fn units(&self, _: &[Size]) -> u64 {
        units_for(self.listing.entries.len(), 500_000)
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::exact(self.listing.entries.len())
    }
}

impl Stage for Ask {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let mut sorter = Sorter::short(Combine::Add);
        self.listing.each(unit.share(self.listing.entries.len()), |place, mut cells| {
            // What fails here fails again where the row is solved, and is dealt with there.
            let _ =
                unit.arena.with_room(|_| self.listing.solver.complete(unit.library, &mut cells));
            let key = self.heading.key(&|asked| asked.give_from(&cells));
            sorter.append(Raw {
                key,
                bytes: &cells.to_bytes(),
                number: Side::Entry(place).to_number(),
            })?;
            sorter.flush_if_full(out)
        })?;
        sorter.flush(out)
    }
}

/// Gives a record of each row that an earlier stage knows of.
struct Recall {
    heading: Heading,
    /// The columns of an inherited stage. That took no notes, so its rows are read instead.
    table: Option<Vec<Column>>,
}

impl Extent for Recall {
    fn units(&self, inputs: &[Size]) -> u64 {
        inputs[0].units.div_ceil(64).max(1)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::at_most(inputs[0].rows)
    }
}

impl Stage for Recall {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let mut sorter = Sorter::short(Combine::Add);
        let mut give = |key: u128, known: Known| {
            sorter.append(Raw {
                key,
                bytes: &known.to_bytes(),
                number: Side::Answer.to_number(),
            })?;
            sorter.flush_if_full(out)
        };
        let key = |cells: &Cells| self.heading.key(&|asked| asked.give_from(cells));
        for span in unit.spans() {
            Findings::read(unit.inputs, &span, false, |findings| {
                let forms = findings.forms()?;
                for (key, memo) in findings.memos()? {
                    match memo {
                        Memo::Dropped => give(key, Known::Dropped)?,
                        // Its form was too much to keep.
                        Memo::Kept { id: Some(id), .. } if !forms.contains_key(&id) => {}
                        Memo::Kept { id, found } => give(
                            key,
                            Known::Solved { form: id.map(|id| forms[&id].clone()), found },
                        )?,
                    }
                }
                findings
                    .gaps()?
                    .into_iter()
                    .try_for_each(|gap| give(key(&gap.cells), Known::Unsolved(gap)))
            })?;
            let Some(columns) = &self.table else { continue };
            let reader = StoredRows::new(columns, &self.heading, |_| true);
            let selection = Selection::Table { units: span.units, columns: reader.places.clone() };
            unit.inputs.read(span.input, &selection, &mut |batch| {
                reader.each(&batch, |row| {
                    give(
                        key(&row.own),
                        Known::Solved { form: row.form.take(), found: Cells::default() },
                    )
                })
            })?;
        }
        sorter.flush(out)
    }
}

/// Gives the entries of one standing, each followed by what is known.
struct Match {
    shuffle: Shuffle,
    standing: Standing,
}

impl Extent for Match {
    fn units(&self, inputs: &[Size]) -> u64 {
        small_buckets(self.shuffle.size(inputs))
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        // Before it is run, all are guessed to be solved.
        Estimate::at_most(if self.standing == Standing::Solved { inputs[0].rows } else { 0 })
    }
}

impl Stage for Match {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let mut answers = HashMap::<u128, Known>::new();
        self.shuffle.read(unit.inputs, unit.bucket(), |raw| {
            if let Side::Answer = Side::of(raw) {
                let known = Known::decode(&Cell::decode_all(raw.bytes)?)?;
                if answers.get(&raw.key).is_none_or(|other| known.is_better_than(other)) {
                    answers.insert(raw.key, known);
                }
            }
            Ok(())
        })?;
        let mut sorter = Sorter::short(Combine::Add);
        self.shuffle.read(unit.inputs, unit.bucket(), |raw| {
            let Side::Entry(index) = Side::of(raw) else { return Ok(()) };
            let known = answers.get(&raw.key);
            if Standing::of(known) != self.standing {
                return Ok(());
            }
            let mut bytes = Vec::new();
            Cell::Blob(raw.bytes.to_vec()).encode(&mut bytes);
            bytes.extend(known.iter().flat_map(|known| known.to_bytes()));
            sorter.append(Raw { key: index.into(), bytes: &bytes, number: 0 })?;
            sorter.flush_if_full(out)
        })?;
        sorter.flush(out)
    }
}

/// The rows of the entries that a [`Match`] gives.
struct Matched {
    listing: Listing,
    standing: Standing,
}

impl Producer for Matched {
    fn units(&self, inputs: &[Size], _: &Needs) -> u64 {
        let Size { rows, bytes, .. } = inputs[0];
        let units = match self.standing {
            Standing::Solved => units_for(rows, 50_000),
            Standing::Unsolved | Standing::New => self.listing.units_for(rows),
        };
        units.max(bytes >> 22)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::exact(inputs[0].rows)
    }

    fn remark(&self, inputs: &[Size]) -> Option<String> {
        let rows = |noun| counted(inputs[0].rows, noun);
        match self.standing {
            Standing::Solved => {
                Some(format!("kept {} from before its entries changed", rows("row")))
            }
            Standing::Unsolved if inputs[0].rows == 0 => None,
            Standing::Unsolved => Some(format!("taking over {}", rows("unsolved row"))),
            Standing::New => Some(format!("computing {}", rows("new row"))),
        }
    }

    fn produce(&self, unit: &mut Unit, needs: &Needs, rows: &mut Rows) -> Result<()> {
        let (share, solver) = (unit.share(unit.inputs.sizes[0].rows), &*self.listing.solver);
        // They are read first, since a slow row must not hold up a stream.
        let mut records = Vec::new();
        unit.inputs.records(0, &Selection::Rows(share), |raw| {
            records.push(raw.bytes.to_vec());
            Ok(())
        })?;
        for record in records {
            let fields = Cell::decode_all(&record)?;
            let [Cell::Blob(cells), known @ ..] = &fields[..] else { bail!("an entry is damaged") };
            let cells = Cells::from_bytes(cells)?;
            if known.is_empty() {
                rows.solve_named(unit.arena, unit.library, solver, cells, needs)?;
                continue;
            }
            match Known::decode(known)? {
                Known::Dropped => {}
                Known::Solved { form, found } => {
                    rows.recall(unit.arena, &cells, form.as_deref(), &found)?
                }
                Known::Unsolved(gap) => {
                    rows.retry(unit.arena, unit.library, Gap { cells, ..gap }, needs)?
                }
            }
        }
        Ok(())
    }
}
