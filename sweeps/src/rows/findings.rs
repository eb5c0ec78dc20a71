//! The body of a unit's notes: the rows that it left unsolved, and what it found for the others.
//!
//! It is three runs of cells, compressed. Stored runs depend on their layout.

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use gamesweep_games::{Arena, Error, Fault, FaultClass, Game};
use gamesweep_schemas::{Class, Classified, Selection, Unsolved};
use hashbrown::{HashMap, HashSet};

use crate::{
    execution::{Inputs, Span},
    graph::Allowance,
    table::{Cell, Cells},
};

/// A row that was left without a value.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Gap {
    pub cells: Cells,
    pub reason: Reason,
    /// The time and the memory that it had.
    pub allowance: Allowance,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Reason {
    Time,
    Memory,
    /// The rules failed, or a limit of the engine was met.
    Input(String),
    Bug(String),
}

impl Reason {
    /// `None` if the fault is not the row's.
    pub fn of(fault: &Fault) -> Option<Self> {
        let message = || Classified::new(Class::BadInput, fault.to_string()).message;
        match (fault.engine_error(), fault.class()) {
            (Some(Error::OutOfTime), _) => Some(Self::Time),
            (Some(Error::OutOfMemory), _) => Some(Self::Memory),
            (_, FaultClass::Input) => Some(Self::Input(message())),
            (_, FaultClass::Bug) => Some(Self::Bug(message())),
            (_, FaultClass::Resources) => None,
        }
    }

    pub fn word(&self) -> &'static str {
        match self {
            Self::Time => "time",
            Self::Memory => "memory",
            Self::Input(_) => "input",
            Self::Bug(_) => "bug",
        }
    }

    /// The error of a row that failed, as opposed to one that passed a limit.
    pub fn failure(&self) -> Option<&str> {
        match self {
            Self::Time | Self::Memory => None,
            Self::Input(message) | Self::Bug(message) => Some(message),
        }
    }
}

impl Gap {
    const CELLS: usize = 5;

    pub fn may_close_with(&self, allowance: Allowance) -> bool {
        match self.reason {
            Reason::Time | Reason::Input(_) => {
                allowance.has_more_time_than(self.allowance.milliseconds())
            }
            Reason::Memory => allowance.memory > self.allowance.memory,
            Reason::Bug(_) => true,
        }
    }

    fn tally(&self) -> Unsolved {
        let one = Unsolved { rows: 1, ..Unsolved::default() };
        match self.reason {
            Reason::Time | Reason::Input(_) => {
                Unsolved { least_time: Some(self.allowance.milliseconds()), ..one }
            }
            Reason::Memory => Unsolved { least_memory: Some(self.allowance.memory), ..one },
            Reason::Bug(_) => Unsolved { bug: true, ..one },
        }
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        Cell::Blob(self.cells.to_bytes()).encode(out);
        Cell::text(self.reason.word()).encode(out);
        Cell::text(self.reason.failure().unwrap_or_default().to_owned()).encode(out);
        Cell::Integer(self.allowance.milliseconds().cast_signed()).encode(out);
        Cell::Integer(self.allowance.memory.cast_signed()).encode(out);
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
            "input" => Reason::Input(message.to_string()),
            _ => Reason::Bug(message.to_string()),
        };
        let allowance =
            Allowance::from_stored(milliseconds.cast_unsigned(), memory.cast_unsigned());
        Ok(Self { cells: Cells::from_bytes(cells)?, reason, allowance })
    }
}

/// What is known of a row that was solved.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Memo {
    /// `where` does not keep it.
    Dropped,
    Kept {
        id: Option<u128>,
        found: Cells,
    },
}

/// Findings as a unit makes them.
#[derive(Default)]
pub(super) struct Notebook {
    pub unsolved: Unsolved,
    gaps: Vec<u8>,
    forms: Vec<u8>,
    ids: HashSet<u128>,
    memos: Vec<u8>,
}

impl Notebook {
    pub fn add_gap(&mut self, gap: &Gap) {
        self.unsolved.add(gap.tally());
        gap.encode(&mut self.gaps);
    }

    pub fn gap_bytes(&self) -> usize {
        self.gaps.len()
    }

    /// Keeps a value's form, unless the forms already take `room` bytes.
    #[inline]
    pub fn add_form(
        &mut self,
        arena: &mut Arena,
        game: Game,
        id: u128,
        room: usize,
    ) -> Result<(), Error> {
        if self.forms.len() < room && !self.ids.contains(&id) {
            let mut form = Vec::new();
            arena.write_form(game, &mut form)?;
            Cell::Id(id).encode(&mut self.forms);
            Cell::Blob(form).encode(&mut self.forms);
            self.ids.insert(id);
        }
        Ok(())
    }

    /// `key` is a hash of the row's name.
    pub fn add_memo(&mut self, key: u128, memo: &Memo) {
        let (id, found) = match memo {
            Memo::Dropped => (Cell::Null, Cell::Null),
            Memo::Kept { id, found } => {
                (id.map_or(Cell::Null, Cell::Id), Cell::Blob(found.to_bytes()))
            }
        };
        [Cell::Id(key), id, found].iter().for_each(|cell| cell.encode(&mut self.memos));
    }

    pub fn into_body(self) -> Result<Bytes> {
        let runs = [self.gaps, self.forms, self.memos];
        if runs.iter().all(Vec::is_empty) {
            return Ok(Bytes::new());
        }
        let mut bytes = Vec::new();
        runs.into_iter().for_each(|run| Cell::Blob(run).encode(&mut bytes));
        Ok(zstd::bulk::compress(&bytes, 1)?.into())
    }
}

/// Findings as they are read.
#[derive(Default)]
pub(super) struct Findings {
    gaps: Vec<u8>,
    forms: Vec<u8>,
    memos: Vec<u8>,
}

impl Findings {
    fn from_body(body: &[u8]) -> Result<Self> {
        if body.is_empty() {
            return Ok(Self::default());
        }
        match <[Cell; 3]>::try_from(Cell::decode_all(&zstd::decode_all(body)?)?) {
            Ok([Cell::Blob(gaps), Cell::Blob(forms), Cell::Blob(memos)]) => {
                Ok(Self { gaps, forms, memos })
            }
            _ => bail!("a unit's notes are damaged"),
        }
    }

    /// Calls `each` with those of each unit of a span that has a result.
    pub fn read(
        inputs: Inputs,
        span: &Span,
        only_with_unsolved: bool,
        mut each: impl FnMut(Self) -> Result<()>,
    ) -> Result<()> {
        let selection = Selection::Notes { units: span.units.clone(), only_with_unsolved };
        inputs.records(span.input, &selection, |raw| each(Self::from_body(raw.bytes)?))
    }

    pub fn gaps(&self) -> Result<Vec<Gap>> {
        Cell::decode_all(&self.gaps)?.chunks(Gap::CELLS).map(Gap::decode).collect()
    }

    /// The forms of some of its values, by id.
    pub fn forms(&self) -> Result<HashMap<u128, Vec<u8>>> {
        let (mut forms, mut cells) = (HashMap::new(), Cell::decode_all(&self.forms)?.into_iter());
        while let (Some(Cell::Id(id)), Some(Cell::Blob(form))) = (cells.next(), cells.next()) {
            forms.insert(id, form);
        }
        Ok(forms)
    }

    /// By the hash of each row's name.
    pub fn memos(&self) -> Result<Vec<(u128, Memo)>> {
        let memo = |cells: &[Cell]| match cells {
            &[Cell::Id(key), _, Cell::Null] => Some((key, Memo::Dropped)),
            [Cell::Id(key), id, Cell::Blob(found)] => {
                let id = if let Cell::Id(id) = id { Some(*id) } else { None };
                Some((*key, Memo::Kept { id, found: Cells::from_bytes(found).ok()? }))
            }
            _ => None,
        };
        let memos = Cell::decode_all(&self.memos)?.chunks(3).map(memo).collect::<Option<Vec<_>>>();
        memos.context("a unit's notes are damaged")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn findings_come_back_as_they_were_noted() {
        let (mut notebook, mut cells, arena) =
            (Notebook::default(), Cells::default(), &mut Arena::default());
        cells.put(1, Cell::text("..|.."));
        let gap = Gap {
            cells: cells.clone(),
            reason: Reason::Input("no".into()),
            allowance: Allowance { time: None, memory: u64::MAX },
        };
        let memos = [(1, Memo::Dropped), (2, Memo::Kept { id: Some(7), found: cells })];
        notebook.add_gap(&gap);
        notebook.add_form(arena, Game::ZERO, 7, 1).unwrap();
        notebook.add_form(arena, Game::ZERO, 8, 1).unwrap();
        memos.iter().for_each(|(key, memo)| notebook.add_memo(*key, memo));
        let findings = Findings::from_body(&notebook.into_body().unwrap()).unwrap();
        assert_eq!(findings.gaps().unwrap(), [gap]);
        assert_eq!(findings.memos().unwrap(), memos);
        let forms = findings.forms().unwrap();
        assert_eq!((forms.len(), arena.read_form(&forms[&7])), (1, Ok(Game::ZERO)));
    }
}
