//! The units of a round, each of which explores from one group of the population.

use std::sync::Arc;

use anyhow::{Result, bail};
use gamesweep_games::{
    Arena, Dice, Error, Fault,
    records::{self, Fitness, GROUP_SIZE, Member},
    solve::Position,
    watch,
};
use gamesweep_schemas::{EachBatch, Size};
use hashbrown::HashMap;

use super::{
    Search,
    leaderboard::{Candidate, Leaderboard, Section, SectionWriter, Verdict, read_groups},
};
use crate::{
    execution::{Estimate, Extent, Stage, Unit},
    inputs::entries::{Entries, Entry, excerpt},
    rows::Scorer,
    table::{CellRequest, Row},
};

/// Gives the members that a unit ends with, and its best candidates. Its input is the round before.
pub(super) struct Explore {
    pub search: Arc<Search>,
    pub round: u64,
}

impl Extent for Explore {
    fn units(&self, _: &[Size]) -> u64 {
        match self.round {
            0 => self.search.groups.min(self.search.starts.len()),
            _ => self.search.groups,
        }
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        let of_a_size = (2 * GROUP_SIZE + self.search.keep) as u64 * self.units(inputs);
        Estimate::about(of_a_size * u64::from(self.search.sizes.greatest()))
    }
}

impl Stage for Explore {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let search = &*self.search;
        let inputs = unit.inputs;
        // What it finds depends on which positions it solves in time.
        unit.notes.depends_on_timing = search.limit.is_some();
        let rules = unit.library.open(&search.rules)?;
        let starts = unit.share(search.starts.len());
        let mut evaluator = Evaluator {
            search,
            round: self.round,
            scorer: search.scoring.scorer(unit.library.sibling())?,
            arena: unit.arena,
            thresholds: HashMap::new(),
            leaderboard: Leaderboard::new(search.keep),
        };
        let mut members = MemberList::default();
        if self.round == 0 {
            search.starts.each(starts, |_, Entry { text, .. }| {
                let start = rules.position(text)?;
                let size = start.size()?;
                let difficulty = start.difficulty()?;
                let fitness = evaluator.fitness(&start)?.unwrap_or_else(|| Fitness::unknown(text));
                members.push(&Member { position: text.to_owned(), size, difficulty, fitness })
            })?;
        } else {
            Section::Thresholds.candidates(inputs, 0, |threshold| {
                evaluator.thresholds.insert(threshold.size, threshold.score());
            })?;
            let mut group = Vec::new();
            read_groups(inputs, 0, unit.index..=unit.index, |member| group.push(member))?;
            let dice = Dice::new(&[search.seed, self.round, unit.index]);
            let best = records::explore(&rules, group, search.sizes, dice, &mut |it| {
                evaluator.fitness(it)
            })?;
            best.iter().try_for_each(|member| members.push(member))?;
        }
        let mut sections = SectionWriter::new(out);
        evaluator
            .leaderboard
            .candidates()
            .try_for_each(|candidate| sections.add_candidate(Section::Best, candidate))?;
        members.each(|member| sections.add_member(unit.index, member))?;
        sections.finish()
    }
}

/// The members that a unit ends with. In round 0 they may be millions, so most wait on disk,
/// each as an entry whose parameters are its numbers.
#[derive(Default)]
struct MemberList(Entries);

impl MemberList {
    fn push(&mut self, member: &Member) -> Result<()> {
        let parameters = &[
            Some(member.size.into()),
            Some(member.difficulty.into()),
            Some(member.fitness.is_eligible.into()),
            member.fitness.score.map(|score| score.to_bits().cast_signed()),
            Some(member.fitness.niche.cast_signed()),
        ];
        self.0.push(Entry { text: &member.position, parameters })
    }

    fn each(&self, mut visit: impl FnMut(&Member) -> Result<()>) -> Result<()> {
        self.0.each(0..self.0.len(), |_, entry| {
            let &[Some(size), Some(difficulty), Some(is_eligible), score, Some(niche)] =
                entry.parameters
            else {
                bail!("a position of a search is damaged");
            };
            let score = score.map(|bits| f64::from_bits(bits.cast_unsigned()));
            visit(&Member {
                position: entry.text.to_owned(),
                size: size.try_into()?,
                difficulty: difficulty.try_into()?,
                fitness: Fitness {
                    is_eligible: is_eligible == 1,
                    score,
                    niche: niche.cast_unsigned(),
                },
            })
        })
    }
}

/// Scores positions, and keeps those that may be rows.
struct Evaluator<'a> {
    search: &'a Search,
    round: u64,
    scorer: Scorer<'a>,
    arena: &'a mut Arena,
    /// The score to beat at each size, from the rounds before.
    thresholds: HashMap<u32, Option<f64>>,
    leaderboard: Leaderboard,
}

impl Evaluator<'_> {
    /// Scores a position. Returns `None` if it is passed over for lack of time or memory.
    fn fitness(&mut self, position: &Position) -> Result<Option<Fitness>, Fault> {
        let size = position.size()?;
        let limit = self.search.limit;
        let is_wanted = self.search.sizes.sizes().contains(&size);
        let solved = watch::within(limit, || self.solve(position, size, is_wanted));
        let (fitness, verdict) = match solved {
            Ok((fitness, verdict)) => (Some(fitness), verdict),
            Err(fault) => (None, Some(self.pass_over(position, fault)?)),
        };
        if let Some(verdict) = verdict.filter(|_| is_wanted) {
            self.leaderboard.add(Candidate {
                position: position.text(),
                size,
                round: self.round,
                verdict,
            });
        }
        Ok(fitness)
    }

    /// The verdict on a position that could not be solved, or its fault if the search must stop.
    fn pass_over(&self, position: &Position, fault: Fault) -> Result<Verdict, Fault> {
        let is_limited = self.search.limit.is_some();
        let way_out = match fault.engine_error() {
            Some(Error::OutOfTime) if is_limited => return Ok(Verdict::OutOfTime),
            Some(Error::OutOfMemory) if is_limited => return Ok(Verdict::OutOfMemory),
            Some(Error::OutOfMemory) => ", which a `time_limit` would pass over",
            _ => "",
        };
        let text = excerpt(&position.text());
        Err(fault.at(|| format!("position \"{text}\"{way_out}")))
    }

    /// Returns a position's fitness, with its verdict if it is good enough for the leaderboard.
    fn solve(
        &mut self,
        position: &Position,
        size: u32,
        is_wanted: bool,
    ) -> Result<(Fitness, Option<Verdict>), Fault> {
        let columns = &self.search.columns;
        let own = &|request: &mut CellRequest| {
            columns.give(request, position, size, &columns.default_values)
        };
        let threshold = self.leaderboard.threshold(size).and_then(Candidate::score);
        let threshold = threshold.or(self.thresholds.get(&size).copied().flatten());
        self.arena.with_room(|arena| {
            if !self.scorer.may_count(arena, own)? {
                return Ok((Fitness::unknown(&position.text()), None));
            }
            let game = position.value(arena)?;
            let row = Row { own, game: Some(game) };
            let score = self.scorer.score(arena, row)?;
            let is_allowed = self.scorer.is_allowed(arena, row)?;
            let fitness = Fitness::new(arena, game, score, is_allowed)?;
            let Some(score) = score.filter(|_| is_wanted && is_allowed && score > threshold) else {
                return Ok((fitness, None));
            };
            let mut form = Vec::new();
            arena.write_form(game, &mut form)?;
            Ok((fitness, Some(Verdict::Scored { score, form })))
        })
    }
}
