//! The tables of a search, which can be made from the leaderboard after any round.

use std::sync::Arc;

use anyhow::Result;
use gamesweep_games::{Arena, Error, Fault, solve::Library};
use gamesweep_schemas::Size;

use super::{
    Search,
    leaderboard::{Candidate, Section, Verdict},
};
use crate::{
    execution::{Estimate, Unit},
    graph::{Definition, StageId},
    inputs::entries::excerpt,
    rows::{Answer, Consumer, Needs, Part, Producer, Solver, Source},
    table::{CellRequest, Cells, Heading, Own, Role, Row, SCORE, Text},
};

/// A source whose rows come from the last round. Each earlier round gives a draft of them.
fn by_rounds(
    definition: Definition,
    heading: Heading,
    producer: impl Producer + 'static,
    leaderboard: &[StageId],
) -> Source {
    let part = Part::new(producer);
    let mut drafts = Vec::from_iter(leaderboard.iter().map(|&it| part.clone().reading(vec![it])));
    let last = drafts.pop().unwrap_or(part);
    Source { drafts, is_filtered: true, ..Source::new(definition, heading, last) }
}

/// The best positions of each size. `heading` has the columns of a position.
pub(super) fn best(
    definition: &Definition,
    search: &Arc<Search>,
    mut heading: Heading,
    leaderboard: &[StageId],
) -> Source {
    let score = heading.add(SCORE, Role::Given);
    let round = heading.add("round", Role::Given);
    let best = Best { search: search.clone(), score, round };
    by_rounds(definition.clone(), heading, best.clone(), leaderboard).solved_by(Arc::new(best))
}

#[derive(Clone)]
struct Best {
    search: Arc<Search>,
    score: Own<f64>,
    round: Own<i64>,
}

impl Producer for Best {
    fn units(&self, _: &[Size], _: &Needs) -> u64 {
        1
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        let Search { keep, sizes, limit, .. } = *self.search;
        // Under a time limit each size has a list of unsolved positions too.
        let lists = if limit.is_some() { 2 } else { 1 };
        Estimate::at_most((lists * keep * sizes.sizes().count()) as u64)
    }

    fn produce(&self, unit: &mut Unit, _: &Needs, rows: &mut Consumer) -> Result<()> {
        let rules = unit.library.open(&self.search.rules)?;
        let mut candidates = Vec::new();
        Section::Best.candidates(unit.inputs, 0, |candidate| candidates.push(candidate))?;
        for candidate in candidates {
            let mut cells = Cells::default();
            cells.set(self.search.columns.size, candidate.size);
            cells.set_if_any(self.score, candidate.score());
            cells.set(self.round, candidate.round.cast_signed());
            self.search.columns.complete(&rules.position(&candidate.position)?, &mut cells)?;
            let mut pass_over = |error: Error| {
                rows.solve(unit.arena, &|request| request.give_from(&cells), |_| Err(error.into()))
            };
            match &candidate.verdict {
                Verdict::OutOfTime => pass_over(Error::OutOfTime)?,
                Verdict::OutOfMemory => pass_over(Error::OutOfMemory)?,
                Verdict::Scored { form, .. } => {
                    rows.recall(unit.arena, &cells, Some(form), &Cells::default())?;
                }
            }
        }
        Ok(())
    }
}

impl Solver for Best {
    fn solve(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        cells: &Cells,
        _: &Needs,
    ) -> Result<Answer, Fault> {
        // The search has gone on without this position, so it stays unsolved even with more memory.
        if cells.get(self.score).is_none() {
            return Err(Error::OutOfMemory.into());
        }
        let position = cells.text(self.search.columns.position);
        Ok(Answer::value(Some(library.open(&self.search.rules)?.value(arena, position)?)))
    }

    fn describe(&self, cells: &Cells) -> String {
        format!("position \"{}\"", excerpt(cells.text(self.search.columns.position)))
    }
}

/// Each position that was the best of its size at the end of the round that met it.
pub(super) fn records(definition: &Definition, search: &Search, leaderboard: &[StageId]) -> Source {
    let mut heading = Heading::default();
    let records = Records {
        sizes: search.sizes.sizes().count() as u64,
        round: heading.add("round", Role::Given),
        size: heading.add("size", Role::Given),
        score: heading.add(SCORE, Role::Given),
        position: heading.add("position", Role::Given),
    };
    by_rounds(definition.clone(), heading, records, leaderboard)
}

struct Records {
    sizes: u64,
    round: Own<i64>,
    size: Own<i64>,
    score: Own<f64>,
    position: Own<Text>,
}

impl Producer for Records {
    fn units(&self, _: &[Size], _: &Needs) -> u64 {
        1
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::about(3 * self.sizes)
    }

    fn produce(&self, unit: &mut Unit, _: &Needs, rows: &mut Consumer) -> Result<()> {
        let mut candidates = Vec::<Candidate>::new();
        Section::Records.candidates(unit.inputs, 0, |candidate| candidates.push(candidate))?;
        for candidate in candidates {
            let own = |request: &mut CellRequest| {
                request.give(self.round, || candidate.round.cast_signed());
                request.give(self.size, || candidate.size);
                request.give_if_any(self.score, || candidate.score());
                request.give(self.position, || candidate.position.clone());
            };
            rows.push(unit.arena, Row { own: &own, game: None })?;
        }
        Ok(())
    }
}
