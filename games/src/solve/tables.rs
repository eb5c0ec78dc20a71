//! The choice between one pass over a memo and a search, and what a census asks of the memos.

use super::{
    Context, Convention, Fallible,
    memo::{Memo, Piece, PieceReader},
    one_pass::{Filled, Goal},
    solver::{SharedPasses, Solver},
};
use crate::{Arena, Error, Game, Player, rules::SolverHints, shapes::Tile};

/// The steps of the first turn that each method gets. A row of a table needs far fewer.
pub(super) const FIRST_TURN: u64 = 1 << 17;

/// How a ruleset's outcomes and Grundy values are found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    Search,
    /// A search is used only if the memo runs out of memory.
    OnePass,
    /// A pass is quicker for a table, or if Grundy values are large. A search can be quicker by far
    /// for one large position, most of all if it splits. So the two take turns.
    TakeTurns,
}

/// What is asked of a position.
#[derive(Clone, Copy)]
pub(super) struct Question {
    pub convention: Convention,
    pub mover: Player,
    pub goal: Goal,
}

impl Question {
    pub fn of_grundy(convention: Convention) -> Self {
        Self { convention, mover: Player::Left, goal: Goal::Grundy }
    }
}

/// What the rows of a table are. It says which memos they fill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asked {
    Values,
    Winners(Convention),
}

/// Gives turns of growing length to a pass and a search, until one has the answer. Each keeps what
/// it has proved from turn to turn, so the two take a small multiple of the quicker one's time.
///
/// The search gets only an eighth of a turn until the pass has met a position that splits.
pub(super) fn by_best_method<T>(
    context: &mut Context,
    method: Method,
    has_met_sums: &dyn Fn() -> bool,
    pass: &dyn Fn(&mut Context) -> Fallible<Option<T>>,
    search: &dyn Fn(&mut Context) -> Fallible<T>,
) -> Fallible<T> {
    let mut steps = if method == Method::OnePass { u64::MAX } else { FIRST_TURN };
    loop {
        match context.within_steps(steps, pass) {
            Ok(Some(Some(answer))) => return Ok(answer),
            // The turn ran out of steps.
            Ok(None) => {}
            // No pass applies.
            Ok(Some(None)) => return search(context),
            Err(fault) if fault.engine_error() == Some(Error::OutOfMemory) => {
                return search(context);
            }
            Err(fault) => return Err(fault),
        }
        let share = if has_met_sums() { steps } else { steps / 8 };
        match context.within_steps(share, search) {
            Ok(Some(answer)) => return Ok(answer),
            Ok(None) => {}
            // A pass has no limit of depth.
            Err(fault) if fault.engine_error() == Some(Error::TooDeep) => steps = u64::MAX,
            Err(fault) => return Err(fault),
        }
        steps = steps.saturating_mul(2);
    }
}

impl<R: SolverHints> Solver<R> {
    /// A position's value. Those of its subpositions are remembered, and with `keep` its own is.
    #[inline]
    pub fn value(&self, arena: &mut Arena, position: &R::Position, keep: bool) -> Fallible<Game> {
        if let Some(passes) =
            self.passes.as_ref().filter(|_| R::MAY_CYCLE && self.about.is_impartial)
        {
            let Question { convention, mover, goal } = Question::of_grundy(Convention::Normal);
            let sum = std::slice::from_ref(position);
            let solution = passes.borrow_mut().solve(arena, sum, convention, mover, goal)?;
            return Ok(arena.nimber(solution.grundy().expect("a pass finds what it is asked for"))?);
        }
        self.canonical.borrow_mut().value(arena, position, keep)
    }

    /// The convention of the passes that answer for a table, or `None` if its rows are the values of
    /// partizan rules.
    fn convention_of(&self, asked: Asked) -> Option<Convention> {
        match asked {
            Asked::Values => self.about.is_impartial.then_some(Convention::Normal),
            Asked::Winners(convention) => Some(convention),
        }
    }

    fn passes_of(&self, asked: Asked) -> Option<(Convention, &SharedPasses<R::Position>)> {
        let convention = self.convention_of(asked)?;
        Some((convention, self.passes_for(convention)?))
    }

    /// New handles on the memos that a table fills. There are none if threads share nothing of it.
    pub fn memos(&self, asked: Asked) -> Vec<Memo> {
        match (self.convention_of(asked), self.passes_of(asked)) {
            (_, Some((convention, passes))) => {
                passes.borrow_mut().memos(convention).iter().map(Memo::handle).collect()
            }
            (Some(_), None) => Vec::new(),
            (None, _) => {
                Vec::from_iter(self.canonical.borrow_mut().shared().map(|it| it.memo.handle()))
            }
        }
    }

    /// Solves some tiles of tuples, or returns `None` if no pass answers what is asked of them.
    pub fn fill(
        &self,
        arena: &mut Arena,
        tiles: &[Tile],
        asked: Asked,
        wants_grundy: bool,
    ) -> Fallible<Option<Filled>> {
        let Some((convention, passes)) = self.passes_of(asked) else {
            return Ok(None);
        };
        if convention == Convention::Scoring || self.about.has_cycle.get() {
            return Ok(None);
        }
        let is_impartial = self.about.is_impartial;
        let wants_grundy = is_impartial && (wants_grundy || asked == Asked::Values);
        let goal = if wants_grundy { Goal::Grundy } else { Goal::Outcome };
        let mut solutions = Vec::new();
        for tile in tiles {
            passes.borrow_mut().fill(arena, tile, convention, goal, &mut solutions)?;
        }
        Ok(Some(Filled { solutions, movers: if is_impartial { 1 } else { 2 }, goal }))
    }

    /// Loads a stored piece of some tiles into the memos. It reads nothing, and returns `false`, if no
    /// pass answers what is asked.
    pub fn import_tiles(
        &self,
        arena: &mut Arena,
        tiles: &[Tile],
        asked: Asked,
        piece: &mut PieceReader,
    ) -> Fallible<bool> {
        let Some((convention, passes)) = self.passes_of(asked) else {
            return Ok(false);
        };
        for tile in tiles {
            passes.borrow_mut().import_tile(arena, tile, convention, piece)?;
        }
        Ok(true)
    }

    /// Appends a position's entries in the memos to a piece. Only a user's rules have memos, and
    /// `MAY_CYCLE` is true just for those.
    pub fn export(&self, position: &R::Position, asked: Asked, piece: &mut Piece) {
        if !R::MAY_CYCLE {
            return;
        }
        if let Some((convention, passes)) = self.passes_of(asked) {
            passes.borrow_mut().export(position, convention, piece);
        } else if let Some(shared) = self.canonical.borrow_mut().shared()
            && let Ok(part) = self.rules.normalize(position.clone())
            && let Some(tuple) = self.rules.as_tuple(&part)
        {
            shared.export(tuple, piece);
        }
    }

    /// Reads a position's entries from a stored piece into the memos.
    pub fn import(
        &self,
        arena: &mut Arena,
        position: &R::Position,
        asked: Asked,
        piece: &mut PieceReader,
    ) -> Fallible<()> {
        if !R::MAY_CYCLE {
            return Ok(());
        }
        if let Some((convention, passes)) = self.passes_of(asked) {
            passes.borrow_mut().import(arena, position, convention, piece)?;
        } else if let Some(shared) = self.canonical.borrow_mut().shared()
            && let part = self.rules.normalize(position.clone())?
            && let Some(tuple) = self.rules.as_tuple(&part)
        {
            shared.import(arena, tuple, piece)?;
        }
        Ok(())
    }

    /// Lets go of the memos, so that a thread with nothing to do holds no memory of theirs.
    pub fn rest(&self) {
        self.canonical.borrow_mut().rest();
        self.passes.iter().for_each(|passes| passes.borrow_mut().rest());
    }
}
