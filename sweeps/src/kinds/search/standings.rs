//! The best positions so far, and the records in which the stages of a search pass things on.

use std::{cmp::Ordering, collections::BTreeMap};

use anyhow::{Result, bail};
use gamesweep_games::records::{Fitness, Member};
use gamesweep_schemas::{EachBatch, Selection, records::Raw};

use crate::{
    execution::{Combine, Inputs, Sorter},
    table::Cell,
};

/// How a position has fared.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Verdict {
    Scored { score: f64, form: Vec<u8> },
    OutOfTime,
    OutOfMemory,
}

/// A position that may be a row.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Find {
    pub position: String,
    pub size: u32,
    /// The round that first met it.
    pub round: u64,
    pub verdict: Verdict,
}

impl Find {
    pub fn score(&self) -> Option<f64> {
        match self.verdict {
            Verdict::Scored { score, .. } => Some(score),
            _ => None,
        }
    }
}

/// The key of a record: what it is for.
#[derive(Clone, Copy)]
pub(super) enum Pile {
    /// A [`Find`] that is among the best of its size, or unsolved.
    Best,
    /// A find that was the best of its size when it was met.
    Records,
    /// The last find of a size that has all it keeps. A new one must beat that.
    Floors,
    /// A [`Member`] that the unit with this number has, or is to have.
    Hand(u64),
}

impl Pile {
    fn key(self) -> u64 {
        match self {
            Self::Best => 0,
            Self::Records => 1,
            Self::Floors => 2,
            Self::Hand(unit) => 3 + unit,
        }
    }

    fn read(
        self,
        last: u64,
        inputs: Inputs,
        input: usize,
        mut each: impl FnMut(Vec<Cell>) -> Result<()>,
    ) -> Result<()> {
        let all = Selection::Keys { units: 0..inputs.sizes[input].units, keys: self.key()..=last };
        inputs.records(input, &all, |raw| each(Cell::decode_all(raw.bytes)?))
    }

    pub fn finds(self, inputs: Inputs, input: usize, mut each: impl FnMut(Find)) -> Result<()> {
        self.read(self.key(), inputs, input, |cells| {
            use Cell::{Blob, Boolean, Double, Integer, Text};
            let verdict = match cells.get(3..) {
                Some([Double(score), Blob(form)]) => {
                    Verdict::Scored { score: *score, form: form.clone() }
                }
                Some([Boolean(true)]) => Verdict::OutOfTime,
                _ => Verdict::OutOfMemory,
            };
            let [Text(position), Integer(size), Integer(round), ..] = &cells[..] else {
                bail!("a find of a search is damaged");
            };
            let (size, round) = ((*size).try_into()?, (*round).try_into()?);
            each(Find { position: position.to_string(), size, round, verdict });
            Ok(())
        })
    }
}

/// Reads the members in the hands of some units.
pub(super) fn read_hands(
    inputs: Inputs,
    input: usize,
    units: std::ops::RangeInclusive<u64>,
    mut each: impl FnMut(Member),
) -> Result<()> {
    Pile::Hand(*units.start()).read(Pile::Hand(*units.end()).key(), inputs, input, |cells| {
        use Cell::{Boolean, Double, Integer, Text};
        let Ok(
            [
                Text(position),
                Integer(size),
                Integer(difficulty),
                Boolean(counts),
                score,
                Integer(niche),
            ],
        ) = <[Cell; 6]>::try_from(cells)
        else {
            bail!("a position of a search is damaged");
        };
        let score = if let Double(score) = score { Some(score) } else { None };
        let fitness = Fitness { counts, score, niche: niche.cast_unsigned() };
        let (size, difficulty) = (size.try_into()?, difficulty.try_into()?);
        each(Member { position: position.into_owned(), size, difficulty, fitness });
        Ok(())
    })
}

/// A unit's records, as they are written.
pub(super) struct Piles<'a, 'b> {
    sorter: Sorter,
    out: &'a mut EachBatch<'b>,
}

impl<'a, 'b> Piles<'a, 'b> {
    pub fn new(out: &'a mut EachBatch<'b>) -> Self {
        Self { sorter: Sorter::short(Combine::Add), out }
    }

    fn add(&mut self, pile: Pile, cells: &[Cell]) -> Result<()> {
        let mut bytes = Vec::new();
        cells.iter().for_each(|cell| cell.encode(&mut bytes));
        self.sorter.append(Raw { key: u128::from(pile.key()) << 64, bytes: &bytes, number: 0 })?;
        self.sorter.flush_if_full(self.out)
    }

    pub fn add_find(&mut self, pile: Pile, find: &Find) -> Result<()> {
        let mut cells = vec![
            Cell::text(find.position.clone()),
            Cell::Integer(find.size.into()),
            Cell::Integer(find.round.try_into()?),
        ];
        match &find.verdict {
            Verdict::Scored { score, form } => {
                cells.extend([Cell::Double(*score), Cell::Blob(form.clone())]);
            }
            verdict => cells.push(Cell::Boolean(*verdict == Verdict::OutOfTime)),
        }
        self.add(pile, &cells)
    }

    pub fn add_member(&mut self, unit: u64, member: &Member) -> Result<()> {
        let cells = [
            Cell::text(member.position.clone()),
            Cell::Integer(member.size.into()),
            Cell::Integer(member.difficulty.into()),
            Cell::Boolean(member.fitness.counts),
            member.fitness.score.map_or(Cell::Null, Cell::Double),
            Cell::Integer(member.fitness.niche.cast_signed()),
        ];
        self.add(Pile::Hand(unit), &cells)
    }

    pub fn finish(mut self) -> Result<()> {
        self.sorter.flush(self.out)
    }
}

/// The finds of one size, each list with the better first.
#[derive(Default)]
struct Podium {
    scored: Vec<Find>,
    unsolved: Vec<Find>,
}

/// For each size, the `keep` best finds, and the first `keep` that were unsolved. Of two with one
/// score, the one that was met first stays.
pub(super) struct Standings {
    keep: usize,
    sizes: BTreeMap<u32, Podium>,
}

impl Standings {
    pub fn new(keep: usize) -> Self {
        Self { keep, sizes: BTreeMap::new() }
    }

    pub fn add(&mut self, find: Find) {
        let Podium { scored, unsolved } = self.sizes.entry(find.size).or_default();
        // Under a time limit a position may be solved by one unit and not by another.
        if scored.iter().any(|known| known.position == find.position) {
            return;
        }
        let tried = unsolved.iter().position(|known| known.position == find.position);
        let list = match (find.score(), tried) {
            (None, Some(_)) => return,
            (None, None) => unsolved,
            (Some(_), _) => {
                tried.into_iter().for_each(|place| _ = unsolved.remove(place));
                scored
            }
        };
        let is_ahead =
            |known: &Find| known.score().partial_cmp(&find.score()) != Some(Ordering::Less);
        list.insert(list.partition_point(is_ahead), find);
        list.truncate(self.keep);
    }

    pub fn best(&self, size: u32) -> Option<&Find> {
        self.sizes.get(&size)?.scored.first()
    }

    /// The find that a new one must beat, if the size has all that it keeps.
    pub fn floor(&self, size: u32) -> Option<&Find> {
        self.sizes.get(&size)?.scored.get(self.keep - 1)
    }

    pub fn sizes(&self) -> impl Iterator<Item = u32> {
        self.sizes.keys().copied()
    }

    /// By size, the better first.
    pub fn finds(&self) -> impl Iterator<Item = &Find> {
        self.sizes.values().flat_map(|podium| podium.scored.iter().chain(&podium.unsolved))
    }
}
