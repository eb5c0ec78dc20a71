//! Grundy values and outcomes in one pass: each position's options are listed once, and looked up in
//! a [memo](super::memo). This is the method for tables, whose positions are each other's options.
//!
//! In normal play the parts of an impartial sum are solved apart, and their Grundy values added.
//! In misère and scoring play, and for partizan rules, a sum is one position.
//!
//! A [`Tile`] is a box of tuples, which is solved all at once. A [`Piece`] is the part of a memo
//! that one unit stores for later units.

mod filled;
mod pass;
mod solution;

use std::rc::Rc;

use self::pass::Pass;
pub use self::{
    filled::{Filled, Verdict},
    solution::{Goal, Solution},
};
use super::{
    Context, Convention, Fallible,
    memo::{Memo, MemoSource, Piece, PieceReader},
    scoring::Precision,
};
use crate::{
    Arena, Player,
    rules::Tabulate,
    shapes::{Key, Tile},
};

/// The passes over one ruleset, whose type is known only by that of its positions.
pub(super) trait AnyPasses<P> {
    /// How `mover` fares in the sum of some positions. Partizan rules have only outcomes.
    fn solve(
        &mut self,
        arena: &mut Arena,
        sum: &[P],
        convention: Convention,
        mover: Player,
        goal: Goal,
    ) -> Fallible<Solution>;

    /// The options of a position from which `mover` goes on to win, and how many there are in all.
    fn winning_options(
        &mut self,
        arena: &mut Arena,
        position: &P,
        convention: Convention,
        mover: Player,
    ) -> Fallible<(Vec<P>, usize)>;

    /// Appends a solution for each tuple of a tile and, under partizan rules, for each mover.
    fn fill(
        &mut self,
        arena: &mut Arena,
        tile: &Tile,
        convention: Convention,
        goal: Goal,
        solutions: &mut Vec<Solution>,
    ) -> Fallible<()>;

    /// Takes the next codes of a piece as those of a tile.
    fn import_tile(
        &mut self,
        arena: &mut Arena,
        tile: &Tile,
        convention: Convention,
        piece: &mut PieceReader,
    ) -> Fallible<()>;

    /// The score of a sum, by a search. `salt` tells these rules from all others in its table.
    fn by_alpha_beta(
        &mut self,
        context: &mut Context,
        sum: &[P],
        mover: Player,
        precision: Precision,
        salt: Key,
    ) -> Fallible<i64>;

    /// Whether any option has been seen to be a sum.
    fn has_met_sums(&self) -> bool;

    /// The memos of a convention: one for impartial rules, and otherwise one for each mover.
    fn memos(&mut self, convention: Convention) -> &mut [Memo];

    /// Adds what is known of a position to a piece.
    fn export(&mut self, position: &P, convention: Convention, piece: &mut Piece);

    /// Takes the next codes of a piece as a position's.
    fn import(
        &mut self,
        arena: &mut Arena,
        position: &P,
        convention: Convention,
        piece: &mut PieceReader,
    ) -> Fallible<()>;

    /// Lets go of the memos, so that a thread with nothing to do holds no memory of theirs.
    fn rest(&mut self);
}

pub(super) struct Passes<R: Tabulate> {
    rules: Rc<R>,
    source: MemoSource,
    /// A pass for each convention that is in use.
    passes: [Option<Pass<R>>; 3],
}

impl<R: Tabulate> Passes<R> {
    pub fn new(rules: Rc<R>, source: MemoSource) -> Self {
        Self { rules, source, passes: Default::default() }
    }

    #[inline]
    fn pass(&mut self, convention: Convention) -> &mut Pass<R> {
        let new = || Pass::new(Rc::clone(&self.rules), &self.source, convention);
        self.passes[convention as usize].get_or_insert_with(new)
    }
}

impl<R: Tabulate> AnyPasses<R::Position> for Passes<R> {
    fn solve(
        &mut self,
        arena: &mut Arena,
        sum: &[R::Position],
        convention: Convention,
        mover: Player,
        goal: Goal,
    ) -> Fallible<Solution> {
        self.pass(convention).solve(arena, sum, mover, goal)
    }

    fn winning_options(
        &mut self,
        arena: &mut Arena,
        position: &R::Position,
        convention: Convention,
        mover: Player,
    ) -> Fallible<(Vec<R::Position>, usize)> {
        self.pass(convention).winning_options(arena, position, mover)
    }

    fn fill(
        &mut self,
        arena: &mut Arena,
        tile: &Tile,
        convention: Convention,
        goal: Goal,
        solutions: &mut Vec<Solution>,
    ) -> Fallible<()> {
        self.pass(convention).fill(arena, tile, goal, solutions)
    }

    fn import_tile(
        &mut self,
        arena: &mut Arena,
        tile: &Tile,
        convention: Convention,
        piece: &mut PieceReader,
    ) -> Fallible<()> {
        self.pass(convention).import_tile(arena, tile, piece)
    }

    fn by_alpha_beta(
        &mut self,
        context: &mut Context,
        sum: &[R::Position],
        mover: Player,
        precision: Precision,
        salt: Key,
    ) -> Fallible<i64> {
        self.pass(Convention::Scoring).by_alpha_beta(context, sum, mover, precision, salt)
    }

    fn has_met_sums(&self) -> bool {
        self.passes.iter().flatten().any(|pass| pass.has_met_sums)
    }

    fn memos(&mut self, convention: Convention) -> &mut [Memo] {
        &mut self.pass(convention).memos
    }

    fn export(&mut self, position: &R::Position, convention: Convention, piece: &mut Piece) {
        self.pass(convention).export(position, piece);
    }

    fn import(
        &mut self,
        arena: &mut Arena,
        position: &R::Position,
        convention: Convention,
        piece: &mut PieceReader,
    ) -> Fallible<()> {
        self.pass(convention).import(arena, position, piece)
    }

    fn rest(&mut self) {
        self.passes = Default::default();
    }
}
