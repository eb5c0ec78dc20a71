//! The units of a round, each of which goes on from a hand of positions.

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
    standings::{Find, Pile, Piles, Standings, Verdict, read_hands},
};
use crate::{
    execution::{Estimate, Extent, Precision, Stage, Unit},
    inputs::entries::{Entries, Entry, excerpt},
    rows::Scorer,
    table::{Asked, Row},
};

/// Gives the members that it ends with, and its best finds. Its input is the round before.
pub(super) struct Explore {
    pub search: Arc<Search>,
    pub round: u64,
}

impl Extent for Explore {
    fn units(&self, _: &[Size]) -> u64 {
        match self.round {
            0 => self.search.hands.min(self.search.starts.len()),
            _ => self.search.hands,
        }
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        let of_a_size = (2 * GROUP_SIZE + self.search.keep) as u64 * self.units(inputs);
        Estimate {
            rows: of_a_size * u64::from(self.search.sizes.greatest()),
            precision: Precision::About,
        }
    }
}

impl Stage for Explore {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let (search, inputs) = (&*self.search, unit.inputs);
        // What it finds depends on which positions it solves in time.
        unit.notes.is_progress = search.limit.is_some();
        let rules = unit.library.open(&search.rules)?;
        let starts = unit.share(search.starts.len());
        let mut judge = Judge {
            search,
            round: self.round,
            scorer: search.scoring.scorer(unit.library.sibling())?,
            arena: unit.arena,
            floors: HashMap::new(),
            standings: Standings::new(search.keep),
        };
        let mut members = MemberList::default();
        if self.round == 0 {
            search.starts.each(starts, |_, Entry { text, .. }| {
                let start = rules.position(text)?;
                let size = start.size()?;
                let difficulty = start.difficulty()?;
                let fitness = judge.fitness(&start)?.unwrap_or_else(|| Fitness::unknown(text));
                members.push(&Member { position: text.to_owned(), size, difficulty, fitness })
            })?;
        } else {
            Pile::Floors
                .finds(inputs, 0, |floor| _ = judge.floors.insert(floor.size, floor.score()))?;
            let mut hand = Vec::new();
            read_hands(inputs, 0, unit.index..=unit.index, |member| hand.push(member))?;
            let dice = Dice::new(&[search.seed, self.round, unit.index]);
            let best =
                records::explore(&rules, hand, search.sizes, dice, &mut |it| judge.fitness(it))?;
            best.iter().try_for_each(|member| members.push(member))?;
        }
        let mut piles = Piles::new(out);
        judge.standings.finds().try_for_each(|find| piles.add_find(Pile::Best, find))?;
        members.each(|member| piles.add_member(unit.index, member))?;
        piles.finish()
    }
}

/// The members that a unit ends with. In round 0 they may be millions, so most wait on disk.
#[derive(Default)]
struct MemberList(Entries);

impl MemberList {
    fn push(&mut self, member: &Member) -> Result<()> {
        let parameters = &[
            Some(member.size.into()),
            Some(member.difficulty.into()),
            Some(member.fitness.counts.into()),
            member.fitness.score.map(|score| score.to_bits().cast_signed()),
            Some(member.fitness.niche.cast_signed()),
        ];
        self.0.push(Entry { text: &member.position, parameters })
    }

    fn each(&self, mut visit: impl FnMut(&Member) -> Result<()>) -> Result<()> {
        self.0.each(0..self.0.len(), |_, entry| {
            let &[Some(size), Some(difficulty), Some(counts), score, Some(niche)] =
                entry.parameters
            else {
                bail!("a position of a search is damaged");
            };
            let score = score.map(|bits| f64::from_bits(bits.cast_unsigned()));
            visit(&Member {
                position: entry.text.to_owned(),
                size: size.try_into()?,
                difficulty: difficulty.try_into()?,
                fitness: Fitness { counts: counts == 1, score, niche: niche.cast_unsigned() },
            })
        })
    }
}

/// Scores positions, and keeps those that may be rows.
struct Judge<'a> {
    search: &'a Search,
    round: u64,
    scorer: Scorer<'a>,
    arena: &'a mut Arena,
    /// The score to beat at each size, from the rounds before.
    floors: HashMap<u32, Option<f64>>,
    standings: Standings,
}

impl Judge<'_> {
    /// `None` if the position passes the time limit.
    fn fitness(&mut self, position: &Position) -> Result<Option<Fitness>, Fault> {
        let (size, limit) = (position.size()?, self.search.limit);
        let is_wanted = self.search.sizes.sizes().contains(&size);
        let (fitness, verdict) =
            match watch::within(limit, || self.solve(position, size, is_wanted)) {
                Ok((fitness, verdict)) => (Some(fitness), verdict),
                Err(fault) => match (fault.engine_error(), limit) {
                    (Some(Error::OutOfTime), Some(_)) => (None, Some(Verdict::OutOfTime)),
                    (Some(Error::OutOfMemory), Some(_)) => (None, Some(Verdict::OutOfMemory)),
                    (error, _) => {
                        let way_out = match error {
                            Some(Error::OutOfMemory) => ", which a `time_limit` would pass over",
                            _ => "",
                        };
                        let text = excerpt(&position.text());
                        return Err(fault.at(|| format!("position \"{text}\"{way_out}")));
                    }
                },
            };
        if let Some(verdict) = verdict.filter(|_| is_wanted) {
            self.standings.add(Find {
                position: position.text(),
                size,
                round: self.round,
                verdict,
            });
        }
        Ok(fitness)
    }

    /// Its fitness, and its verdict if that is among the best.
    fn solve(
        &mut self,
        position: &Position,
        size: u32,
        is_wanted: bool,
    ) -> Result<(Fitness, Option<Verdict>), Fault> {
        let own = &|asked: &mut Asked| self.search.columns.give(asked, position, size);
        let floor = self.standings.floor(size).and_then(Find::score);
        let floor = floor.or(self.floors.get(&size).copied().flatten());
        self.arena.with_room(|arena| {
            if !self.scorer.may_count(arena, own)? {
                return Ok((Fitness::unknown(&position.text()), None));
            }
            let game = position.value(arena)?;
            let row = Row { own, game: Some(game) };
            let (score, is_allowed) =
                (self.scorer.score(arena, row)?, self.scorer.is_allowed(arena, row)?);
            let fitness = Fitness::new(arena, game, score, is_allowed)?;
            let Some(score) = score.filter(|_| is_wanted && is_allowed && score > floor) else {
                return Ok((fitness, None));
            };
            let mut form = Vec::new();
            arena.write_form(game, &mut form)?;
            Ok((fitness, Some(Verdict::Scored { score, form })))
        })
    }
}
