//! The best positions so far, and the records in which the stages of a search pass things on.

use std::{cmp::Ordering, collections::BTreeMap};

use anyhow::{Result, bail};
use gamesweep_games::records::{Fitness, Member};
use gamesweep_schemas::{EachBatch, Selection, records::Raw};

use crate::{
    execution::{Combine, Inputs, Sorter},
    table::Cell,
};

/// What came of scoring a position.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Verdict {
    Scored { score: f64, form: Vec<u8> },
    OutOfTime,
    OutOfMemory,
}

/// A position that may be a row.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Candidate {
    pub position: String,
    pub size: u32,
    /// The round that first met it.
    pub round: u64,
    pub verdict: Verdict,
}

impl Candidate {
    pub fn score(&self) -> Option<f64> {
        match self.verdict {
            Verdict::Scored { score, .. } => Some(score),
            _ => None,
        }
    }
}

/// The sections of a round's records. A record's key says which section it is in.
#[derive(Clone, Copy)]
pub(super) enum Section {
    /// A [`Candidate`] that is among the best of its size, or unsolved.
    Best,
    /// A candidate that was the best of its size when it was met.
    Records,
    /// The worst candidate of a size that already has `keep` of them. A new one must beat it.
    Thresholds,
    /// A [`Member`] that the unit with this number has, or is to have.
    Group(u64),
}

impl Section {
    fn key(self) -> u64 {
        match self {
            Self::Best => 0,
            Self::Records => 1,
            Self::Thresholds => 2,
            Self::Group(unit) => 3 + unit,
        }
    }

    /// Reads the sections from this one to that whose key is `last`.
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

    pub fn candidates(
        self,
        inputs: Inputs,
        input: usize,
        mut each: impl FnMut(Candidate),
    ) -> Result<()> {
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
                bail!("a candidate of a search is damaged");
            };
            let size = (*size).try_into()?;
            let round = (*round).try_into()?;
            each(Candidate { position: position.to_string(), size, round, verdict });
            Ok(())
        })
    }
}

/// Reads the members in the groups of some units.
pub(super) fn read_groups(
    inputs: Inputs,
    input: usize,
    units: std::ops::RangeInclusive<u64>,
    mut each: impl FnMut(Member),
) -> Result<()> {
    let last = Section::Group(*units.end()).key();
    Section::Group(*units.start()).read(last, inputs, input, |cells| {
        use Cell::{Boolean, Double, Integer, Text};
        let [Text(position), Integer(size), Integer(difficulty), rest @ ..] = &cells[..] else {
            bail!("a position of a search is damaged");
        };
        let [Boolean(is_eligible), score, Integer(niche)] = rest else {
            bail!("a fitness of a search is damaged");
        };
        let score = if let Double(score) = score { Some(*score) } else { None };
        each(Member {
            position: position.to_string(),
            size: (*size).try_into()?,
            difficulty: (*difficulty).try_into()?,
            fitness: Fitness { is_eligible: *is_eligible, score, niche: niche.cast_unsigned() },
        });
        Ok(())
    })
}

/// A unit's records, as they are written.
pub(super) struct SectionWriter<'a, 'b> {
    sorter: Sorter,
    out: &'a mut EachBatch<'b>,
}

impl<'a, 'b> SectionWriter<'a, 'b> {
    pub fn new(out: &'a mut EachBatch<'b>) -> Self {
        Self { sorter: Sorter::short(Combine::Add), out }
    }

    fn add(&mut self, section: Section, cells: &[Cell]) -> Result<()> {
        // Records are selected by the top 64 bits of their keys.
        let key = u128::from(section.key()) << 64;
        self.sorter.push(Raw { key, bytes: &Cell::encode_all(cells), number: 0 }, self.out)
    }

    pub fn add_candidate(&mut self, section: Section, candidate: &Candidate) -> Result<()> {
        let mut cells = vec![
            Cell::text(candidate.position.clone()),
            Cell::Integer(candidate.size.into()),
            Cell::Integer(candidate.round.try_into()?),
        ];
        match &candidate.verdict {
            Verdict::Scored { score, form } => {
                cells.extend([Cell::Double(*score), Cell::Blob(form.clone())]);
            }
            verdict => cells.push(Cell::Boolean(*verdict == Verdict::OutOfTime)),
        }
        self.add(section, &cells)
    }

    pub fn add_member(&mut self, unit: u64, member: &Member) -> Result<()> {
        let cells = [
            Cell::text(member.position.clone()),
            Cell::Integer(member.size.into()),
            Cell::Integer(member.difficulty.into()),
            Cell::Boolean(member.fitness.is_eligible),
            member.fitness.score.map_or(Cell::Null, Cell::Double),
            Cell::Integer(member.fitness.niche.cast_signed()),
        ];
        self.add(Section::Group(unit), &cells)
    }

    pub fn finish(mut self) -> Result<()> {
        self.sorter.flush(self.out)
    }
}

/// The candidates of one size. In each list the better come first.
#[derive(Default)]
struct Ranking {
    scored: Vec<Candidate>,
    unsolved: Vec<Candidate>,
}

/// For each size, the `keep` best candidates, and the first `keep` that were unsolved. Of two with
/// one score, the one that was met first stays.
pub(super) struct Leaderboard {
    keep: usize,
    sizes: BTreeMap<u32, Ranking>,
}

impl Leaderboard {
    pub fn new(keep: usize) -> Self {
        Self { keep, sizes: BTreeMap::new() }
    }

    pub fn add(&mut self, candidate: Candidate) {
        let Ranking { scored, unsolved } = self.sizes.entry(candidate.size).or_default();
        // Under a time limit a position may be solved by one unit and not by another.
        if scored.iter().any(|known| known.position == candidate.position) {
            return;
        }
        let tried = unsolved.iter().position(|known| known.position == candidate.position);
        let list = match (candidate.score(), tried) {
            (None, Some(_)) => return,
            (None, None) => unsolved,
            (Some(_), _) => {
                if let Some(place) = tried {
                    unsolved.remove(place);
                }
                scored
            }
        };
        let is_ahead = |known: &Candidate| {
            known.score().partial_cmp(&candidate.score()) != Some(Ordering::Less)
        };
        list.insert(list.partition_point(is_ahead), candidate);
        list.truncate(self.keep);
    }

    pub fn best(&self, size: u32) -> Option<&Candidate> {
        self.sizes.get(&size)?.scored.first()
    }

    /// The candidate that a new one must beat, or `None` if the size has fewer than `keep`.
    pub fn threshold(&self, size: u32) -> Option<&Candidate> {
        self.sizes.get(&size)?.scored.get(self.keep - 1)
    }

    pub fn sizes(&self) -> impl Iterator<Item = u32> {
        self.sizes.keys().copied()
    }

    /// All the candidates, by size and with the better first.
    pub fn candidates(&self) -> impl Iterator<Item = &Candidate> {
        self.sizes.values().flat_map(|ranking| ranking.scored.iter().chain(&ranking.unsolved))
    }
}
