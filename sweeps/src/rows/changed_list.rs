//! A list whose entries have changed takes its old answers from the stages that found them.
//!
//! The entries and those answers are joined by a shuffle on the hash of a row's name. The entries
//! then fall into three groups by their [`EntryState`], and each group is a part of the table.

use anyhow::Result;
use gamesweep_schemas::{Column, EachBatch, Fingerprint, Retention, Selection, Size, records::Raw};
use hashbrown::HashMap;

use super::{
    known::{EntryState, Known, KnownRows, Occasion},
    listing::Listing,
    notes::{RowResult, UnitNotes},
    producer::Part,
    source::Source,
};
use crate::{
    execution::{Combine, Estimate, Extent, Sorter, Stage, Unit, units_for},
    graph::{Definition, Graph, NewStage, Shuffle, small_buckets},
    table::{Cell, Cells, Heading, StoredRows},
};

const ENTRIES_A_UNIT: u64 = 500_000;
/// How many units of an earlier stage one unit reads.
const EARLIER_UNITS_A_UNIT: u64 = 64;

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

/// A source's parts or, if it is a list whose entries have changed, parts that use its earlier
/// answers. `list` is the hash that all the stages of this list carry, whatever its entries were.
pub(crate) fn parts_with_earlier_answers(
    graph: &mut Graph,
    source: &Source,
    list: Fingerprint,
) -> Result<Vec<Part>> {
    let Some(listing) = &source.listing else { return Ok(source.parts.clone()) };
    let entries = Fingerprint::of(listing.entries.fingerprint());
    let earlier_answers = graph.past.answer_stages(list, entries)?;
    if earlier_answers.is_empty() {
        return Ok(source.parts.clone());
    }
    // The words "ask", "recall", "match" and "standing" are hashed, so they must stay.
    let definition = |name| Definition::new(name).with("list", list);
    let list_entries = ListEntries { listing: listing.clone(), heading: source.heading.clone() };
    let listed =
        NewStage::new("ask", definition("ask").bound("entries", entries), Vec::new(), list_entries);
    let mut scattered = vec![graph.add(listed)];
    for earlier in earlier_answers {
        let has_forms = earlier.columns.iter().any(|column| column.name == "form");
        let table = (earlier.retention == Retention::Inherited && has_forms)
            .then(|| earlier.columns.clone());
        let recall = ListAnswers { heading: source.heading.clone(), table };
        let earlier_stage = graph.add_earlier(earlier);
        let definition = definition("recall").bound("entries", entries);
        scattered.push(graph.add(NewStage::new("recall", definition, vec![earlier_stage], recall)));
    }
    let (shuffle, inputs) = graph.shuffle(&scattered);
    let part = |state: EntryState| {
        let definition = definition("match").with("standing", state);
        let stage = Join { shuffle, state };
        let joined = graph.add(NewStage::new("match", definition, inputs.clone(), stage));
        let occasion = Occasion::ChangedList(listing.clone(), state);
        let producer = KnownRows { solver: listing.solver.clone(), occasion };
        Part::new(producer).reading(vec![joined]).within(state, state as u16)
    };
    Ok([EntryState::Solved, EntryState::Unsolved, EntryState::New].map(part).into())
}

/// Gives a record of each entry's cells.
struct ListEntries {
    listing: Listing,
    heading: Heading,
}

impl Extent for ListEntries {
    fn units(&self, _: &[Size]) -> u64 {
        units_for(self.listing.entries.len(), ENTRIES_A_UNIT)
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::exact(self.listing.entries.len())
    }
}

impl Stage for ListEntries {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let mut sorter = Sorter::short(Combine::Add);
        self.listing.each(unit.share(self.listing.entries.len()), |place, mut cells| {
            // An entry that fails here fails again when its row is solved, and is reported then.
            let _ =
                unit.arena.with_room(|_| self.listing.solver.complete(unit.library, &mut cells));
            let key = self.heading.key(&|request| request.give_from(&cells));
            let number = Side::Entry(place).to_number();
            sorter.push(Raw { key, bytes: &cells.to_bytes(), number }, out)
        })?;
        sorter.flush(out)
    }
}

/// Gives a record of each row that an earlier stage knows of.
struct ListAnswers {
    heading: Heading,
    /// The columns of an inherited stage. That took no notes, so its rows are read instead.
    table: Option<Vec<Column>>,
}

impl Extent for ListAnswers {
    fn units(&self, inputs: &[Size]) -> u64 {
        inputs[0].units.div_ceil(EARLIER_UNITS_A_UNIT).max(1)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::at_most(inputs[0].rows)
    }
}

impl Stage for ListAnswers {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let mut sorter = Sorter::short(Combine::Add);
        let number = Side::Answer.to_number();
        let mut give = |key: u128, known: Known| {
            sorter.push(Raw { key, bytes: &known.to_bytes(), number }, out)
        };
        let key = |cells: &Cells| self.heading.key(&|request| request.give_from(cells));
        for span in unit.spans() {
            UnitNotes::read(unit.inputs, &span, false, |notes| {
                let forms = notes.forms()?;
                for (key, result) in notes.results()? {
                    match result {
                        RowResult::Dropped => give(key, Known::Dropped)?,
                        // The unit had no room for this form, so the row is solved again.
                        RowResult::Kept { id: Some(id), .. } if !forms.contains_key(&id) => {}
                        RowResult::Kept { id, found } => {
                            let form = id.map(|id| forms[&id].clone());
                            give(key, Known::Solved { form, found })?;
                        }
                    }
                }
                notes.unsolved_rows()?.into_iter().try_for_each(|unsolved_row| {
                    give(key(&unsolved_row.cells), Known::Unsolved(unsolved_row))
                })
            })?;
            let Some(columns) = &self.table else { continue };
            let reader = StoredRows::new(columns, &self.heading, |_| true);
            let selection = Selection::Table { units: span.units, columns: reader.places.clone() };
            unit.inputs.read(span.input, &selection, &mut |batch| {
                reader.each(&batch, |row| {
                    let known = Known::Solved { form: row.form.take(), found: Cells::default() };
                    give(key(&row.own), known)
                })
            })?;
        }
        sorter.flush(out)
    }
}

/// Gives the entries that are in one state, each followed by what is known of it.
struct Join {
    shuffle: Shuffle,
    state: EntryState,
}

impl Extent for Join {
    fn units(&self, inputs: &[Size]) -> u64 {
        small_buckets(self.shuffle.size(inputs))
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        // For planning, all the entries are taken to be solved.
        Estimate::at_most(if self.state == EntryState::Solved { inputs[0].rows } else { 0 })
    }
}

impl Stage for Join {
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
            if EntryState::of(known) != self.state {
                return Ok(());
            }
            let mut bytes = Cell::encode_all(&[Cell::Blob(raw.bytes.to_vec())]);
            bytes.extend(known.iter().flat_map(|known| known.to_bytes()));
            sorter.push(Raw { key: index.into(), bytes: &bytes, number: 0 }, out)
        })?;
        sorter.flush(out)
    }
}
