//! Taking a producer's rows one by one, so that one which is too hard, or fails, costs only itself.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use anyhow::{Result, anyhow};
use gamesweep_games::{Arena, Fault, solve::Library, watch};
use gamesweep_schemas::{Checks, EachBatch, Notes};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    calculator::{Bound, Calculator},
    collector::Collector,
    findings::{Gap, Memo, Notebook, Reason},
    solver::{Answer, Needs, Solver},
};
use crate::{
    graph::Allowance,
    table::{Asked, Cell, Cells, Heading, Own, OwnCells, Role, Row, Slot},
};

/// When the rows that failed take this much to note, the unit fails instead.
const MOST_GAP_BYTES: usize = 16 << 20;

/// How many of its values' forms a unit keeps in its notes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Forms {
    None,
    /// As many as add little to the table, in case a step that is added later wants them.
    Few,
    /// All, within reason. A row whose form is missing is solved again.
    Most,
    All,
}

/// How a stage treats the rows that it solves.
pub(super) struct Terms<'a> {
    pub solver: &'a dyn Solver,
    pub allowance: Allowance,
    /// A row that takes longer is noted as unsolved, for later stages to share out.
    pub patience: Option<Duration>,
    pub forms: Forms,
    /// Whether it notes each row's answer, for a list that may change.
    pub memoizes: bool,
    pub has_warned: &'a AtomicBool,
}

/// Takes a producer's rows.
pub(crate) struct Rows<'a, 'b> {
    heading: &'a Heading,
    /// The conditions that can be judged before a row is solved, and the others.
    early: Vec<Bound<'a>>,
    late: Vec<Bound<'a>>,
    calculator: Calculator<'a>,
    collector: Collector,
    out: &'a mut EachBatch<'b>,
    /// Why `out` failed. A fault cannot carry that.
    refusal: Option<anyhow::Error>,
    /// Without them, a row that fails fails the unit.
    terms: Option<Terms<'a>>,
    notebook: Notebook,
    checks: Checks,
    attempts: u64,
}

/// Whether a row is new to the run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Novelty {
    New,
    /// An earlier stage has noted its answer, which takes no time.
    Recalled,
}

impl<'a, 'b> Rows<'a, 'b> {
    pub(super) fn new(
        heading: &'a Heading,
        filters: Vec<Bound<'a>>,
        calculator: Calculator<'a>,
        collector: Collector,
        terms: Option<Terms<'a>>,
        out: &'a mut EachBatch<'b>,
    ) -> Self {
        let is_given = |slot: Slot| heading.role(slot).is_some_and(Role::is_known_at_once);
        let (early, late) = filters.into_iter().partition(|filter| filter.reads_only(is_given));
        Self {
            heading,
            early,
            late,
            calculator,
            collector,
            out,
            refusal: None,
            terms,
            notebook: Notebook::default(),
            checks: Checks::default(),
            attempts: 0,
        }
    }

    /// Takes a row. If the arena runs out of memory nothing is kept, so it may be pushed again.
    #[inline]
    pub fn push(&mut self, arena: &mut Arena, row: Row) -> Result<(), Fault> {
        self.push_many(arena, row, 1)
    }

    /// Takes a row that stands for `weight` rows, which is allowed if they are only counted.
    #[inline]
    pub fn push_many(&mut self, arena: &mut Arena, row: Row, weight: u64) -> Result<(), Fault> {
        if self.calculator.all_hold(&self.early, arena, row)?
            && self.calculator.all_hold(&self.late, arena, row)?
        {
            self.collect(arena, row, weight, None)?;
        }
        Ok(())
    }

    #[inline]
    fn collect(
        &mut self,
        arena: &mut Arena,
        row: Row,
        weight: u64,
        reason: Option<&'static str>,
    ) -> Result<(), Fault> {
        if self.calculator.has_output {
            let computed = self.calculator.cells(arena, row, reason.is_none())?;
            let own = |asked: &mut Asked| {
                (row.own)(asked);
                asked.give_from(&computed);
            };
            self.collector.take(arena, Row { own: &own, ..row }, weight, reason)?;
        } else {
            self.collector.take(arena, row, weight, reason)?;
        }
        self.collector
            .give(self.out)
            .map_err(|error| Fault::Machine(format!("{:#}", self.refusal.insert(error)).into()))
    }

    /// Whether a row of which only this column is known may be kept.
    pub fn may_keep<T>(
        &mut self,
        arena: &mut Arena,
        column: Own<T>,
        own: OwnCells,
    ) -> Result<bool, Fault> {
        let is_it = |slot: Slot| matches!(slot, Slot::Own(place, _) if place == column.place());
        let filters = self.early.iter().filter(|filter| filter.reads_only(is_it));
        self.calculator.all_hold(filters, arena, Row { own, game: None })
    }

    /// Takes a row that `solve` gives the answer for, unless its own cells rule it out. If that
    /// fails or passes a limit, the row is noted as unsolved.
    #[inline]
    pub fn solve(
        &mut self,
        arena: &mut Arena,
        own: OwnCells,
        solve: impl FnMut(&mut Arena) -> Result<Answer, Fault>,
    ) -> Result<(), Fault> {
        self.attempt(arena, own, Novelty::New, solve)
    }

    /// Solves the row that some cells name.
    pub fn solve_named(
        &mut self,
        arena: &mut Arena,
        library: &mut Library,
        solver: &dyn Solver,
        mut cells: Cells,
        needs: &Needs,
    ) -> Result<(), Fault> {
        let limit = self.terms.as_ref().and_then(|terms| terms.allowance.time);
        let solved = watch::within(limit, || {
            if let Err(fault) = arena.with_room(|_| solver.complete(library, &mut cells)) {
                return self.fail(cells.clone(), fault);
            }
            self.solve(arena, &|asked| asked.give_from(&cells), |arena| {
                solver.solve(arena, library, &cells, needs)
            })
        });
        solved.map_err(|fault| fault.at(|| solver.describe(&cells)))
    }

    /// Takes a row whose answer an earlier stage has noted.
    pub fn recall(
        &mut self,
        arena: &mut Arena,
        cells: &Cells,
        form: Option<&[u8]>,
        found: &Cells,
    ) -> Result<(), Fault> {
        self.attempt(arena, &|asked| asked.give_from(cells), Novelty::Recalled, |arena| {
            let game = form.map(|form| arena.read_form(form)).transpose()?;
            Ok(Answer { game, found: found.clone() })
        })
    }

    /// Solves a row that was left unsolved, if it now has more of what it lacked.
    pub(super) fn retry(
        &mut self,
        arena: &mut Arena,
        library: &mut Library,
        gap: Gap,
        needs: &Needs,
    ) -> Result<(), Fault> {
        match &self.terms {
            Some(terms) if gap.may_close_with(terms.allowance) => {
                self.solve_named(arena, library, terms.solver, gap.cells, needs)
            }
            _ => {
                self.notebook.add_gap(&gap);
                self.check(None);
                Ok(())
            }
        }
    }

    /// Lists or counts a row that stays unsolved. Whether it meets a condition on what was not
    /// found is unknown, so such a condition does not drop it.
    pub(super) fn push_unsolved(&mut self, arena: &mut Arena, gap: &Gap) -> Result<(), Fault> {
        let (mut cells, heading) = (gap.cells.clone(), self.heading);
        for (place, _) in heading.own_with(|role| role == Role::Unsolved) {
            cells.put(place, Cell::text(gap.reason.word()));
        }
        let row = Row { own: &|asked| asked.give_from(&cells), game: None };
        let is_known = |slot: Slot| heading.is_known_unsolved(slot);
        let filters = self.late.iter().filter(|filter| filter.reads_only(is_known));
        if self.calculator.all_hold(filters, arena, row)? {
            self.collect(arena, row, 1, Some(gap.reason.word()))?;
        }
        Ok(())
    }

    #[inline]
    fn attempt(
        &mut self,
        arena: &mut Arena,
        own: OwnCells,
        novelty: Novelty,
        mut solve: impl FnMut(&mut Arena) -> Result<Answer, Fault>,
    ) -> Result<(), Fault> {
        let limit = self.terms.as_ref().and_then(|terms| terms.allowance.time);
        let patience = self.terms.as_ref().and_then(|terms| terms.patience);
        let task = |arena: &mut Arena| {
            if !self.calculator.all_hold(&self.early, arena, Row { own, game: None })? {
                return Ok(Memo::Dropped);
            }
            let answer = match patience {
                Some(patience) => arena.within_time(patience, &mut solve)?,
                None => solve(arena)?,
            };
            self.keep(arena, own, answer)
        };
        let memo = match watch::within(limit.filter(|_| novelty == Novelty::New), || {
            arena.with_room(task)
        }) {
            Ok(memo) => memo,
            Err(fault) => return self.fail(self.heading.cells_known_at_once(own), fault),
        };
        if novelty == Novelty::New && self.terms.as_ref().is_some_and(|terms| terms.memoizes) {
            self.notebook.add_memo(self.heading.key(own), &memo);
        }
        self.check(Some(&memo));
        Ok(())
    }

    /// Collects a solved row, if it meets the conditions.
    #[inline]
    fn keep(
        &mut self,
        arena: &mut Arena,
        own: OwnCells,
        Answer { game, found }: Answer,
    ) -> Result<Memo, Fault> {
        let with_found = |asked: &mut Asked| {
            own(asked);
            asked.give_from(&found);
        };
        let row = Row { own: &with_found, game };
        if !self.calculator.all_hold(&self.late, arena, row)? {
            return Ok(Memo::Dropped);
        }
        let mut id = None;
        if let (Some(terms), Some(game)) = (&self.terms, game)
            && (terms.forms != Forms::None || terms.allowance.time.is_some())
        {
            let room = match terms.forms {
                Forms::None => 0,
                Forms::Few => ((256 << 10) + 16 * self.attempts as usize).min(4 << 20),
                Forms::Most => 8 << 20,
                Forms::All => usize::MAX,
            };
            let known = *id.insert(arena.id(game)?);
            self.notebook.add_form(arena, game, known, room)?;
        }
        self.collect(arena, row, 1, None)?;
        Ok(Memo::Kept { id, found })
    }

    /// Notes a row as unsolved, or passes its fault on.
    #[cold]
    fn fail(&mut self, cells: Cells, fault: Fault) -> Result<(), Fault> {
        let (Some(terms), Some(reason)) = (&self.terms, Reason::of(&fault)) else {
            return Err(fault);
        };
        let mut allowance = terms.allowance;
        if reason == Reason::Time {
            allowance.time = terms.patience.or(allowance.time);
        }
        let is_allowed = allowance.time.is_some() && reason.failure().is_none();
        if !is_allowed && self.notebook.gap_bytes() > MOST_GAP_BYTES {
            return Err(fault);
        }
        if !is_allowed && !terms.has_warned.swap(true, Ordering::Relaxed) {
            let cause = reason.failure().unwrap_or("out of memory");
            tracing::warn!(
                "{}: {cause}; going on with the other rows",
                terms.solver.describe(&cells)
            );
        }

        self.notebook.add_gap(&Gap { cells, reason, allowance });
        self.check(None);
        Ok(())
    }

    fn is_timed(&self) -> bool {
        self.terms.as_ref().is_some_and(|terms| terms.allowance.time.or(terms.patience).is_some())
    }

    #[inline]
    fn check(&mut self, memo: Option<&Memo>) {
        if self.is_timed() {
            let hash = memo.map(|memo| match memo {
                Memo::Dropped => 0,
                Memo::Kept { id, found } => xxh3_64(&found.to_bytes()) ^ id.unwrap_or(0) as u64,
            });
            self.checks.add(self.attempts, hash);
        }
        self.attempts += 1;
    }

    /// Gives out what is left, if the producer succeeded, and returns the unit's notes.
    pub(super) fn finish(mut self, produced: Result<()>) -> Result<Notes> {
        if let Some(refusal) = self.refusal.take() {
            return Err(refusal);
        }
        produced?;
        self.collector.finish(self.out)?;
        let checks = self.is_timed().then_some(self.checks);
        let unsolved = self.notebook.unsolved;
        let body = self
            .notebook
            .into_body()
            .map_err(|error| anyhow!("cannot note its findings: {error}"))?;
        Ok(Notes { unsolved, checks, body, ..Notes::default() })
    }
}
