//! The body of a unit's notes: the rows that it left unsolved, and what it found for the others.
//!
//! The body is three blobs, compressed together: unsolved rows, forms and results. A unit of a census
//! may add a fourth, its piece of the memo. Stored runs depend on this layout.

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use gamesweep_games::{Arena, Error, Fault, FaultClass, Game};
use gamesweep_schemas::{Class, Classified, Selection, Unsolved};
use hashbrown::{HashMap, HashSet};

use crate::{
    execution::{Inputs, Span},
    graph::Budget,
    table::{Cell, Cells},
};

/// Few forms are longer than this.
const USUAL_FORM_BYTES: usize = 512;

/// A row that was left without a value.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct UnsolvedRow {
    pub cells: Cells,
    pub reason: Reason,
    /// The time and the memory that it had.
    pub budget: Budget,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Reason {
    Time,
    Memory,
    /// A misère quotient did not close, which no time or memory would change.
    Size,
    /// The rules failed, or a limit of the engine was met.
    Input(String),
    Bug(String),
}

impl Reason {
    /// The reason for a fault, or `None` if the fault is the machine's and not the row's.
    pub fn of(fault: &Fault) -> Option<Self> {
        let message = || Classified::new(Class::BadInput, fault.to_string()).message;
        match (fault.engine_error(), fault.class()) {
            (Some(Error::OutOfTime), _) => Some(Self::Time),
            (Some(Error::OutOfMemory), _) => Some(Self::Memory),
            (Some(Error::LargeQuotient), _) => Some(Self::Size),
            (_, FaultClass::Input) => Some(Self::Input(message())),
            (_, FaultClass::Bug) => Some(Self::Bug(message())),
            (_, FaultClass::Resources) => None,
        }
    }

    pub fn word(&self) -> &'static str {
        match self {
            Self::Time => "time",
            Self::Memory => "memory",
            Self::Size => "size",
            Self::Input(_) => "input",
            Self::Bug(_) => "bug",
        }
    }

    /// The error of a row that failed, as opposed to one that passed a limit.
    pub fn failure(&self) -> Option<&str> {
        match self {
            Self::Time | Self::Memory | Self::Size => None,
            Self::Input(message) | Self::Bug(message) => Some(message),
        }
    }
}

impl UnsolvedRow {
    /// How many cells its encoding has.
    pub const CELLS: usize = 5;

    pub fn may_succeed_with(&self, budget: Budget) -> bool {
        match self.reason {
            // A script may have run out of steps, and a time limit lifts that bound.
            Reason::Time | Reason::Input(_) => {
                budget.has_more_time_than(self.budget.milliseconds())
            }
            Reason::Memory => budget.memory > self.budget.memory,
            Reason::Size => false,
            Reason::Bug(_) => true,
        }
    }

    fn tally(&self) -> Unsolved {
        let one = Unsolved { rows: 1, ..Unsolved::default() };
        match self.reason {
            Reason::Time | Reason::Input(_) => {
                Unsolved { least_time: Some(self.budget.milliseconds()), ..one }
            }
            Reason::Memory => Unsolved { least_memory: Some(self.budget.memory), ..one },
            Reason::Size => one,
            Reason::Bug(_) => Unsolved { bug: true, ..one },
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        Cell::encode_all(&[
            Cell::Blob(self.cells.to_bytes()),
            Cell::text(self.reason.word()),
            Cell::text(self.reason.failure().unwrap_or_default().to_owned()),
            Cell::Integer(self.budget.milliseconds().cast_signed()),
            Cell::Integer(self.budget.memory.cast_signed()),
        ])
    }

    pub fn decode(cells: &[Cell]) -> Result<Self> {
        use Cell::{Blob, Integer, Text};
        let [Blob(cells), Text(word), Text(message), Integer(milliseconds), Integer(memory)] =
            cells
        else {
            bail!("the note of an unsolved row is damaged");
        };
        let reason = match &**word {
            "time" => Reason::Time,
            "memory" => Reason::Memory,
            "size" => Reason::Size,
            "input" => Reason::Input(message.to_string()),
            _ => Reason::Bug(message.to_string()),
        };
        let budget = Budget::from_stored(milliseconds.cast_unsigned(), memory.cast_unsigned());
        Ok(Self { cells: Cells::from_bytes(cells)?, reason, budget })
    }
}

/// What is known of a row that was solved.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum RowResult {
    /// `where` does not keep it.
    Dropped,
    /// It has the id of its value, if it has one, and the cells that solving it gave.
    Kept { id: Option<u128>, found: Cells },
}

/// Collects a unit's notes while it runs.
#[derive(Default)]
pub(super) struct NotesWriter {
    pub unsolved: Unsolved,
    unsolved_rows: Vec<u8>,
    forms: Vec<u8>,
    /// The values whose forms it has.
    ids: HashSet<u128>,
    /// Some of the same, as handles of the arena with this epoch. They are quicker to look up.
    handles: HashSet<Game>,
    epoch: u64,
    results: Vec<u8>,
    pub piece: Vec<u8>,
}

impl NotesWriter {
    pub fn add_unsolved(&mut self, unsolved_row: &UnsolvedRow) {
        self.unsolved.add(unsolved_row.tally());
        self.unsolved_rows.extend(unsolved_row.to_bytes());
    }

    pub fn unsolved_bytes(&self) -> usize {
        self.unsolved_rows.len()
    }

    /// Keeps a value's form, unless the forms already take `room` bytes.
    #[inline]
    pub fn add_form(&mut self, arena: &mut Arena, game: Game, room: usize) -> Result<(), Error> {
        if self.epoch != arena.epoch() {
            self.epoch = arena.epoch();
            self.handles.clear();
        }
        if self.forms.len() >= room || self.handles.contains(&game) {
            return Ok(());
        }
        let id = arena.id(game)?;
        if !self.ids.contains(&id) {
            let mut form = Vec::with_capacity(USUAL_FORM_BYTES);
            arena.write_form(game, &mut form)?;
            Cell::Id(id).encode(&mut self.forms);
            Cell::Blob(form).encode(&mut self.forms);
            self.ids.insert(id);
        }
        self.handles.insert(game);
        Ok(())
    }

    /// `key` is a hash of the row's name.
    pub fn add_result(&mut self, key: u128, result: &RowResult) {
        let (id, found) = match result {
            RowResult::Dropped => (Cell::Null, Cell::Null),
            RowResult::Kept { id, found } => {
                (id.map_or(Cell::Null, Cell::Id), Cell::Blob(found.to_bytes()))
            }
        };
        [Cell::Id(key), id, found].iter().for_each(|cell| cell.encode(&mut self.results));
    }

    pub fn into_body(self) -> Result<Bytes> {
        let mut runs = vec![self.unsolved_rows, self.forms, self.results];
        if !self.piece.is_empty() {
            runs.push(self.piece);
        }
        if runs.iter().all(Vec::is_empty) {
            return Ok(Bytes::new());
        }
        let bytes = Cell::encode_all(&Vec::from_iter(runs.into_iter().map(Cell::Blob)));
        Ok(zstd::bulk::compress(&bytes, 1)?.into())
    }
}

/// A unit's notes, as a later unit reads them.
#[derive(Default)]
pub(super) struct UnitNotes {
    unsolved_rows: Vec<u8>,
    forms: Vec<u8>,
    results: Vec<u8>,
    piece: Vec<u8>,
}

/// The piece of the memo that one unit of an input has stored. It is empty if there is none.
pub(crate) fn read_piece(inputs: Inputs, input: usize, unit: u64) -> Result<Vec<u8>> {
    let mut piece = Vec::new();
    let selection = Selection::Notes { units: unit..unit + 1, only_with_unsolved: false };
    inputs.records(input, &selection, |raw| {
        piece = UnitNotes::from_body(raw.bytes)?.piece;
        Ok(())
    })?;
    Ok(piece)
}

impl UnitNotes {
    fn from_body(body: &[u8]) -> Result<Self> {
        if body.is_empty() {
            return Ok(Self::default());
        }
        let mut runs = Cell::decode_all(&zstd::decode_all(body)?)?;
        if runs.len() == 3 {
            runs.push(Cell::Blob(Vec::new()));
        }
        match <[Cell; 4]>::try_from(runs) {
            Ok(
                [
                    Cell::Blob(unsolved_rows),
                    Cell::Blob(forms),
                    Cell::Blob(results),
                    Cell::Blob(piece),
                ],
            ) => Ok(Self { unsolved_rows, forms, results, piece }),
            _ => bail!("a unit's notes are damaged"),
        }
    }

    /// Calls `each` with the notes of every unit in a span that has a result.
    pub fn read(
        inputs: Inputs,
        span: &Span,
        only_with_unsolved: bool,
        mut each: impl FnMut(Self) -> Result<()>,
    ) -> Result<()> {
        let selection = Selection::Notes { units: span.units.clone(), only_with_unsolved };
        inputs.records(span.input, &selection, |raw| each(Self::from_body(raw.bytes)?))
    }

    pub fn unsolved_rows(&self) -> Result<Vec<UnsolvedRow>> {
        Cell::decode_all(&self.unsolved_rows)?
            .chunks(UnsolvedRow::CELLS)
            .map(UnsolvedRow::decode)
            .collect()
    }

    /// The forms of some of its values, by id.
    pub fn forms(&self) -> Result<HashMap<u128, Vec<u8>>> {
        let mut forms = HashMap::new();
        let mut cells = Cell::decode_all(&self.forms)?.into_iter();
        while let (Some(Cell::Id(id)), Some(Cell::Blob(form))) = (cells.next(), cells.next()) {
            forms.insert(id, form);
        }
        Ok(forms)
    }

    /// The result of each solved row, with the hash of the row's name.
    pub fn results(&self) -> Result<Vec<(u128, RowResult)>> {
        let result = |cells: &[Cell]| match cells {
            &[Cell::Id(key), _, Cell::Null] => Some((key, RowResult::Dropped)),
            [Cell::Id(key), id, Cell::Blob(found)] => {
                let id = if let Cell::Id(id) = id { Some(*id) } else { None };
                Some((*key, RowResult::Kept { id, found: Cells::from_bytes(found).ok()? }))
            }
            _ => None,
        };
        let results =
            Cell::decode_all(&self.results)?.chunks(3).map(result).collect::<Option<Vec<_>>>();
        results.context("a unit's notes are damaged")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_come_back_as_they_were_written() {
        let mut notes = NotesWriter::default();
        let mut cells = Cells::default();
        let arena = &mut Arena::default();
        cells.put(1, Cell::text("..|.."));
        let unsolved_row = UnsolvedRow {
            cells: cells.clone(),
            reason: Reason::Input("no".into()),
            budget: Budget { time: None, memory: u64::MAX },
        };
        let results = [(1, RowResult::Dropped), (2, RowResult::Kept { id: Some(7), found: cells })];
        notes.add_unsolved(&unsolved_row);
        let one = arena.integer(1).unwrap();
        notes.add_form(arena, Game::ZERO, 1).unwrap();
        notes.add_form(arena, one, 1).unwrap();
        results.iter().for_each(|(key, result)| notes.add_result(*key, result));
        let notes = UnitNotes::from_body(&notes.into_body().unwrap()).unwrap();
        assert_eq!(notes.unsolved_rows().unwrap(), [unsolved_row]);
        assert_eq!(notes.results().unwrap(), results);
        let forms = notes.forms().unwrap();
        let id = arena.id(Game::ZERO).unwrap();
        assert_eq!((forms.len(), arena.read_form(&forms[&id])), (1, Ok(Game::ZERO)));
    }
}
