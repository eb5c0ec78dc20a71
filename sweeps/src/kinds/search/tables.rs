//! The tables of a search, from the standings after any round.

use std::sync::Arc;

use anyhow::Result;
use gamesweep_games::{Arena, Error, Fault, solve::Library};
use gamesweep_schemas::Size;

use super::{
    Search,
    standings::{Find, Pile, Verdict},
};
use crate::{
    execution::{Estimate, Precision, Unit},
    graph::{Definition, StageId},
    inputs::entries::excerpt,
    rows::{Answer, Needs, Part, Producer, Rows, Solver, Source},
    table::{Asked, Cells, Heading, Own, Role, Row, SCORE, Text},
};

/// Rows that the last round gives, and that each earlier one gives a draft of.
fn by_rounds(
    definition: Definition,
    heading: Heading,
    producer: impl Producer + 'static,
    standings: &[StageId],
) -> Source {
    let part = Part::new(producer);
    let mut drafts = Vec::from_iter(standings.iter().map(|&it| part.clone().reading(vec![it])));
    let last = drafts.pop().unwrap_or(part);
    Source { drafts, is_filtered: true, ..Source::new(definition, heading, last) }
}

/// The best positions of each size. `heading` has the columns of a position.
pub(super) fn best(
    definition: &Definition,
    search: &Arc<Search>,
    mut heading: Heading,
    standings: &[StageId],
) -> Source {
    let (score, round) = (heading.add(SCORE, Role::Given), heading.add("round", Role::Given));
    let best = Best { search: search.clone(), score, round };
    by_rounds(definition.clone(), heading, best.clone(), standings).solved_by(Arc::new(best))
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
        let lists = if limit.is_some() { 2 } else { 1 };
        Estimate::at_most((lists * keep * sizes.sizes().count()) as u64)
    }

    fn produce(&self, unit: &mut Unit, _: &Needs, rows: &mut Rows) -> Result<()> {
        let (rules, mut finds) = (unit.library.open(&self.search.rules)?, Vec::new());
        Pile::Best.finds(unit.inputs, 0, |find| finds.push(find))?;
        for find in finds {
            let mut cells = Cells::default();
            cells.set(self.search.columns.size, find.size);
            cells.set_if_any(self.score, find.score());
            cells.set(self.round, find.round.cast_signed());
            self.search.columns.complete(&rules.position(&find.position)?, &mut cells)?;
            let mut pass_over = |error: Error| {
                rows.solve(unit.arena, &|asked| asked.give_from(&cells), |_| Err(error.into()))
            };
            match &find.verdict {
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
        // More memory does not bring back a position that the search has gone on without.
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
pub(super) fn records(definition: &Definition, search: &Search, standings: &[StageId]) -> Source {
    let mut heading = Heading::default();
    let records = Records {
        sizes: search.sizes.sizes().count() as u64,
        round: heading.add("round", Role::Given),
        size: heading.add("size", Role::Given),
        score: heading.add(SCORE, Role::Given),
        position: heading.add("position", Role::Given),
    };
    by_rounds(definition.clone(), heading, records, standings)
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
        Estimate { rows: 3 * self.sizes, precision: Precision::About }
    }

    fn produce(&self, unit: &mut Unit, _: &Needs, rows: &mut Rows) -> Result<()> {
        let mut finds = Vec::<Find>::new();
        Pile::Records.finds(unit.inputs, 0, |find| finds.push(find))?;
        for find in finds {
            let own = |asked: &mut Asked| {
                asked.give(self.round, || find.round.cast_signed());
                asked.give(self.size, || find.size);
                asked.give_if_any(self.score, || find.score());
                asked.give(self.position, || find.position.clone());
            };
            rows.push(unit.arena, Row { own: &own, game: None })?;
        }
        Ok(())
    }
}
