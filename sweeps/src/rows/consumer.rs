//! The consumer of a producer's rows. It takes them one by one, so that a row which is too hard, or
//! fails, costs only itself.

use std::{
    cell::RefCell,
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Result, anyhow};
use gamesweep_games::{Arena, Fault, solve::Library, watch};
use gamesweep_schemas::{Checks, EachBatch, Notes};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    calculator::{Bound, Calculator},
    collector::Collector,
    hard_row::Sharing,
    notes::{NotesWriter, Reason, RowResult, UnsolvedRow},
    solver::{Answer, Needs, Solver},
};
use crate::{
    graph::Budget,
    table::{Cell, CellRequest, Cells, Heading, Own, OwnCells, Role, Row, Slot},
};

/// If the notes on failed rows pass this size, the whole unit fails.
const MOST_FAILED_BYTES: usize = 16 << 20;

/// How many of its values' forms a unit keeps in its notes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Forms {
    None,
    /// As many as add little to the table, in case a step that is added later wants them.
    Few,
    /// All of them, up to 8 MiB. A row whose form is missing is solved again.
    Most,
    All,
}

impl Forms {
    /// How many bytes the forms may take once the unit has tried this many rows.
    fn room(self, rows: u64) -> usize {
        match self {
            Self::None => 0,
            Self::Few => ((256 << 10) + 16 * rows as usize).min(4 << 20),
            Self::Most => 8 << 20,
            Self::All => usize::MAX,
        }
    }
}

/// How a stage treats the rows that it solves.
pub(super) struct SolvePolicy<'a> {
    pub solver: &'a dyn Solver,
    pub budget: Budget,
    /// This is `None` unless a hard row can be shared with other threads.
    pub sharing: Option<Sharing<'a>>,
    pub forms: Forms,
    /// Whether it notes each row's answer, for a list that may change.
    pub notes_answers: bool,
    pub has_warned: &'a AtomicBool,
}

impl SolvePolicy<'_> {
    /// Whether the notes need the id of each row's value.
    fn notes_ids(&self) -> bool {
        self.forms != Forms::None || self.notes_answers || self.budget.time.is_some()
    }
}

/// Takes a producer's rows, solves and filters them, and passes them on to the unit's output.
pub(crate) struct Consumer<'a, 'b> {
    heading: &'a Heading,
    /// The conditions that can be judged before a row is solved, and the others.
    early: Vec<Bound<'a>>,
    late: Vec<Bound<'a>>,
    calculator: Calculator<'a>,
    collector: Collector,
    out: &'a mut EachBatch<'b>,
    /// The error that `out` returned, which is kept here because a `Fault` cannot carry it.
    output_error: Option<anyhow::Error>,
    /// If this is `None`, a row that fails makes the whole unit fail.
    policy: Option<SolvePolicy<'a>>,
    notes: NotesWriter,
    /// The size of the notes on rows that have failed, as opposed to passing a `time_limit`.
    failed_bytes: usize,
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

impl<'a, 'b> Consumer<'a, 'b> {
    pub(super) fn new(
        heading: &'a Heading,
        filters: Vec<Bound<'a>>,
        calculator: Calculator<'a>,
        collector: Collector,
        policy: Option<SolvePolicy<'a>>,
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
            output_error: None,
            policy,
            notes: NotesWriter::default(),
            failed_bytes: 0,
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
            let own = |request: &mut CellRequest| {
                (row.own)(request);
                request.give_from(&computed);
            };
            self.collector.take(arena, Row { own: &own, ..row }, weight, reason)?;
        } else {
            self.collector.take(arena, row, weight, reason)?;
        }
        self.collector.give(self.out).map_err(|error| {
            Fault::Machine(format!("{:#}", self.output_error.insert(error)).into())
        })
    }

    /// Whether a row may pass the conditions, judging by this one column alone.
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

    /// Whether a row with this answer may pass the conditions, whatever its other cells are.
    pub fn may_keep_answer(&mut self, arena: &mut Arena, answer: &Answer) -> Result<bool, Fault> {
        let heading = self.heading;
        let is_found = |slot: Slot| heading.role(slot).is_none_or(Role::is_found);
        let filters = self.late.iter().filter(|filter| filter.reads_only(is_found));
        let row = Row { own: &|request| request.give_from(&answer.found), game: answer.game };
        self.calculator.all_hold(filters, arena, row)
    }

    pub fn has_time_limit(&self) -> bool {
        self.policy.as_ref().is_some_and(|policy| policy.budget.time.is_some())
    }

    /// Says that every answer of this unit is known already, so that no row can be hard.
    pub fn stop_sharing(&mut self) {
        if let Some(policy) = &mut self.policy {
            policy.sharing = None;
        }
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
        let limit = self.policy.as_ref().and_then(|policy| policy.budget.time);
        let solved = watch::within(limit, || {
            if let Err(fault) = arena.with_room(|_| solver.complete(library, &mut cells)) {
                return self.fail(cells.clone(), fault);
            }
            let reached = RefCell::new(Cells::default());
            let own = |request: &mut CellRequest| {
                request.give_from(&cells);
                request.give_from(&reached.borrow());
            };
            self.solve(arena, &own, |arena| {
                solver.solve_or_reach(arena, library, &cells, needs, &mut reached.borrow_mut())
            })
        });
        solved.map_err(|fault| fault.at(|| solver.describe(&cells)))
    }

    /// Stores what the memo knows of this unit's positions, for the units of larger ones.
    pub fn note_piece(&mut self, piece: Vec<u8>) {
        self.notes.piece = piece;
    }

    /// Takes a row whose answer an earlier stage has noted.
    pub fn recall(
        &mut self,
        arena: &mut Arena,
        cells: &Cells,
        form: Option<&[u8]>,
        found: &Cells,
    ) -> Result<(), Fault> {
        self.attempt(arena, &|request| request.give_from(cells), Novelty::Recalled, |arena| {
            let game = form.map(|form| arena.read_form(form)).transpose()?;
            Ok(Answer { game, found: found.clone() })
        })
    }

    /// Adds to a row's cells whatever an earlier attempt found before it stopped.
    pub(super) fn with_found(&self, mut cells: Cells, earlier: &Cells) -> Cells {
        self.heading.add_found(&|request| request.give_from(earlier), &mut cells);
        cells
    }

    /// Solves a row that was left unsolved, if it now has more of the time or memory that it
    /// lacked.
    pub(super) fn retry(
        &mut self,
        arena: &mut Arena,
        library: &mut Library,
        unsolved_row: UnsolvedRow,
        needs: &Needs,
    ) -> Result<(), Fault> {
        match &self.policy {
            Some(policy) if unsolved_row.may_succeed_with(policy.budget) => {
                self.solve_named(arena, library, policy.solver, unsolved_row.cells, needs)
            }
            _ => {
                self.notes.add_unsolved(&unsolved_row);
                self.count_attempt(None);
                Ok(())
            }
        }
    }

    /// Lists or counts a row that stays unsolved. A condition on a cell that was not found cannot
    /// be judged, so it does not drop the row.
    pub(super) fn push_unsolved(
        &mut self,
        arena: &mut Arena,
        unsolved_row: &UnsolvedRow,
    ) -> Result<(), Fault> {
        let mut cells = unsolved_row.cells.clone();
        let heading = self.heading;
        for (place, _) in heading.own_with(|role| role == Role::Unsolved) {
            cells.put(place, Cell::text(unsolved_row.reason.word()));
        }
        let row = Row { own: &|request| request.give_from(&cells), game: None };
        let is_known = |slot: Slot| heading.is_known_unsolved(slot);
        let filters = self.late.iter().filter(|filter| filter.reads_only(is_known));
        if self.calculator.all_hold(filters, arena, row)? {
            self.collect(arena, row, 1, Some(unsolved_row.reason.word()))?;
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
        let limit = self.policy.as_ref().and_then(|policy| policy.budget.time);
        let task = |arena: &mut Arena| {
            if !self.calculator.all_hold(&self.early, arena, Row { own, game: None })? {
                return self.note_result(arena, own, novelty, None);
            }
            let answer = match self.policy.as_ref().and_then(|policy| policy.sharing.as_ref()) {
                Some(sharing) => {
                    let row = || sharing.hard_row(&self.heading.cells_of_unsolved(own));
                    sharing.team.solve_row(arena, row, &mut solve)?
                }
                None => solve(arena)?,
            };
            let is_kept = self.keep(arena, own, &answer)?;
            self.note_result(arena, own, novelty, is_kept.then_some(&answer))
        };
        let limit = limit.filter(|_| novelty == Novelty::New);
        watch::within(limit, || arena.with_room(task))
            .or_else(|fault| self.fail(self.heading.cells_of_unsolved(own), fault))
    }

    /// Collects a solved row if it meets the conditions, and says whether it does.
    #[inline]
    fn keep(&mut self, arena: &mut Arena, own: OwnCells, answer: &Answer) -> Result<bool, Fault> {
        let with_found = |request: &mut CellRequest| {
            own(request);
            request.give_from(&answer.found);
        };
        let row = Row { own: &with_found, game: answer.game };
        if !self.calculator.all_hold(&self.late, arena, row)? {
            return Ok(false);
        }
        if let (Some(policy), Some(game)) = (&self.policy, answer.game)
            && policy.notes_ids()
        {
            // Finding the id may fail, which is too late once the row has been collected.
            arena.id(game)?;
            self.notes.add_form(arena, game, policy.forms.room(self.attempts))?;
        }
        self.collect(arena, row, 1, None)?;
        Ok(true)
    }

    /// Notes what became of a row, if that is of any use. It has no answer if it was dropped.
    #[inline]
    fn note_result(
        &mut self,
        arena: &mut Arena,
        own: OwnCells,
        novelty: Novelty,
        answer: Option<&Answer>,
    ) -> Result<(), Fault> {
        let notes_answers = self.policy.as_ref().is_some_and(|policy| policy.notes_answers);
        if !notes_answers && !self.has_time_limit() {
            self.attempts += 1;
            return Ok(());
        }
        let result = match answer {
            Some(Answer { game, found }) => {
                let id = game.map(|game| arena.id(game)).transpose()?;
                RowResult::Kept { id, found: found.clone() }
            }
            None => RowResult::Dropped,
        };
        if notes_answers && novelty == Novelty::New {
            self.notes.add_result(self.heading.key(own), &result);
        }
        self.count_attempt(Some(&result));
        Ok(())
    }

    /// Notes a row as unsolved, or passes its fault on.
    #[cold]
    fn fail(&mut self, cells: Cells, fault: Fault) -> Result<(), Fault> {
        let (Some(policy), Some(reason)) = (&self.policy, Reason::of(&fault)) else {
            return Err(fault);
        };
        let budget = policy.budget;
        let is_allowed = budget.time.is_some() && reason.failure().is_none();
        if !is_allowed && self.failed_bytes > MOST_FAILED_BYTES {
            return Err(fault);
        }
        if !is_allowed && !policy.has_warned.swap(true, Ordering::Relaxed) {
            let cause = reason.failure().unwrap_or("out of memory");
            tracing::warn!(
                "{}: {cause}; going on with the other rows",
                policy.solver.describe(&cells)
            );
        }

        let noted_before = self.notes.unsolved_bytes();
        self.notes.add_unsolved(&UnsolvedRow { cells, reason, budget });
        if !is_allowed {
            self.failed_bytes += self.notes.unsolved_bytes() - noted_before;
        }
        self.count_attempt(None);
        Ok(())
    }

    /// Counts a row, which is unsolved if it has no result. Under a `time_limit` it also goes into the
    /// checksums by which two attempts at the unit are compared.
    #[inline]
    fn count_attempt(&mut self, result: Option<&RowResult>) {
        if self.has_time_limit() {
            let hash = result.map(|result| match result {
                RowResult::Dropped => 0,
                RowResult::Kept { id, found } => {
                    xxh3_64(&found.to_bytes()) ^ id.unwrap_or(0) as u64
                }
            });
            self.checks.add(self.attempts, hash);
        }
        self.attempts += 1;
    }

    /// Gives out what is left, if the producer succeeded, and returns the unit's notes.
    pub(super) fn finish(mut self, produced: Result<()>) -> Result<Notes> {
        if let Some(output_error) = self.output_error.take() {
            return Err(output_error);
        }
        produced?;
        self.collector.finish(self.out)?;
        let checks = self.has_time_limit().then_some(self.checks);
        let unsolved = self.notes.unsolved;
        let body =
            self.notes.into_body().map_err(|error| anyhow!("cannot note its findings: {error}"))?;
        Ok(Notes { unsolved, checks, body, ..Notes::default() })
    }
}
