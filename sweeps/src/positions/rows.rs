//! The rows of one share of a census. Tuples are solved all at once, and other positions one by one.

use anyhow::Result;
use gamesweep_games::{
    Arena, Fault,
    shapes::Share,
    solve::{AnyRules, Filled, Piece, Position, Slice, Verdict, Wanted},
};

use super::{Positions, Question};
use crate::{
    execution::Unit,
    rows::{Answer, Consumer, Needs},
    table::{CellRequest, Row},
};

/// One unit's share of a slice, under one setting.
pub(super) struct ShareOfSlice<'a, Q> {
    pub solver: &'a Positions<Q>,
    pub rules: &'a AnyRules,
    /// The values of the script's parameters.
    pub values: &'a [i64],
    pub slice: &'a Slice,
    pub share: Share,
}

/// The positions that have one verdict.
#[derive(Clone, Copy)]
struct Group {
    verdict: Verdict,
    count: u64,
}

/// The groups of some positions, each at the index of its verdict.
fn groups(filled: &Filled) -> Vec<Option<Group>> {
    let mut groups = Vec::new();
    for verdict in filled.verdicts() {
        if groups.len() <= verdict.index() {
            groups.resize(verdict.index() + 1, None);
        }
        groups[verdict.index()].get_or_insert(Group { verdict, count: 0 }).count += 1;
    }
    groups
}

impl<Q: Question> ShareOfSlice<'_, Q> {
    /// Gives its rows, and adds each position to a piece if there is one.
    pub fn produce(
        &self,
        unit: &mut Unit,
        needs: &Needs,
        rows: &mut Consumer,
        mut piece: Option<&mut Piece>,
    ) -> Result<()> {
        let question = &self.solver.question;
        let asked = question.asked();
        let wanted = question.wanted(needs);
        // If solving them all at once fails, the same fault is met again below, in its own row.
        if !wanted.moves
            && !wanted.genus
            && !rows.has_time_limit()
            && let Ok(Some(filled)) =
                self.rules.fill(unit.arena, self.slice, self.share, asked, wanted.grundy)
        {
            if let Some(piece) = piece {
                filled.export(piece);
            }
            return Ok(self.give_filled(unit.arena, needs, rows, &filled, wanted)?);
        }
        Ok(self.rules.visit(self.slice, self.share, |position| {
            let solved = self.give(unit.arena, rows, position, |arena| {
                question.answer(arena, unit.library, position, wanted)
            });
            if let Some(piece) = &mut piece {
                position.export(asked, piece);
            }
            solved
        })?)
    }

    #[inline]
    fn give(
        &self,
        arena: &mut Arena,
        rows: &mut Consumer,
        position: &Position,
        solve: impl FnMut(&mut Arena) -> Result<Answer, Fault>,
    ) -> Result<(), Fault> {
        let size = position.size()?;
        let columns = &self.solver.columns;
        let own = |request: &mut CellRequest| columns.give(request, position, size, self.values);
        let solved = rows.solve(arena, &own, solve);
        solved.map_err(|fault| fault.at(|| format!("position \"{}\"", position.text())))
    }

    /// Gives the rows of positions that are solved. Where only the verdict matters, to a count or to
    /// a condition, each verdict is looked at once.
    fn give_filled(
        &self,
        arena: &mut Arena,
        needs: &Needs,
        rows: &mut Consumer,
        filled: &Filled,
        wanted: Wanted,
    ) -> Result<(), Fault> {
        let answer =
            |arena: &mut Arena, verdict| self.solver.question.answer_from(arena, verdict, wanted);
        rows.stop_sharing();
        let mut groups = groups(filled);
        if needs.counted && !self.solver.columns.are_needed(self.rules, needs) {
            for &Group { verdict, count } in groups.iter().flatten() {
                arena.with_room(|arena| {
                    let Answer { game, found } = answer(arena, verdict)?;
                    let own = &|request: &mut CellRequest| {
                        self.solver.columns.give_parameters(request, self.values);
                        request.give_from(&found);
                    };
                    rows.push_many(arena, Row { own, game }, count)
                })?;
            }
            return Ok(());
        }
        if needs.filtered {
            // A group that the conditions rule out is dropped. A fault is met again in its own row.
            for group in &mut groups {
                group.take_if(|group| {
                    let is_kept = answer(arena, group.verdict)
                        .and_then(|it| rows.may_keep_answer(arena, &it));
                    matches!(is_kept, Ok(false))
                });
            }
        }
        let mut verdicts = filled.verdicts();
        self.rules.visit(self.slice, self.share, |position| {
            match verdicts.next().filter(|verdict| groups[verdict.index()].is_some()) {
                Some(verdict) => self.give(arena, rows, position, |arena| answer(arena, verdict)),
                None => Ok(()),
            }
        })
    }
}
