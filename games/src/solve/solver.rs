//! One thread's copy of a ruleset, with the values that it knows and its part in searches.
//!
//! `R::MAY_CYCLE` is true just for a user's rules. Being a constant, it also keeps the code that
//! only they need from being compiled for the built-in ones.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use hashbrown::HashMap;

use super::{
    Context, Convention, Fallible,
    canonical::Canonical,
    memo::MemoSource,
    one_pass::{AnyPasses, Goal, Passes, Solution},
    path::endless_play,
    scoring::Precision,
    strips::Strips,
    tables::{FIRST_TURN, Method, Question},
    winner::{Estimate, Searchable, ValueRange},
};
use crate::{
    Arena, Error, Fault, Game, MAX_DEPTH, Player,
    rules::{SolverHints, Tabulate},
    shapes::{Key, Shape, key_of},
    watch,
};

/// The steps of the engine that may go on values before any search has been done.
const FIRST_CREDIT: u64 = 50_000;
/// One try at a part's value gets at most one step for each so many bytes of the arena's budget.
const BYTES_PER_STEP: u64 = 512;
/// Minimax gets this many steps before alpha-beta takes over, unless the positions are tuples.
const MINIMAX_STEPS: u64 = FIRST_TURN / 8;
/// A line of play that is this long may be going round in a circle.
const SUSPECT_DEPTH: u32 = 2048;
/// A cycle is looked for at that depth only until values have taken this many steps in all.
const MOST_STEPS_FOR_CYCLES: u64 = 100 * FIRST_CREDIT;
/// At this depth a search is about to fail, so the rules are asked why play might not end.
const HOPELESS_DEPTH: u32 = MAX_DEPTH - MAX_DEPTH / 16;

pub(super) type SharedPasses<P> = RefCell<Box<dyn AnyPasses<P>>>;

pub(super) struct Solver<R: SolverHints> {
    pub about: About,
    pub rules: Rc<R>,
    pub canonical: RefCell<Canonical<R>>,
    /// Only a user's rules have these.
    pub passes: Option<SharedPasses<R::Position>>,
    allowance: Cell<Allowance>,
    /// How many options of these rules have been listed in searches, since the arena was last cleared.
    options_seen: Cell<u64>,
    strips: RefCell<Strips>,
}

/// The part of a [`Solver`] that does not depend on the type of the rules.
pub(super) struct About {
    pub name: String,
    /// A hash of the name, which keeps the keys of different rulesets apart.
    key: Key,
    pub revision: u32,
    pub is_impartial: bool,
    pub separator: &'static str,
    pub columns: Vec<&'static str>,
    pub method: Method,
    /// Whether the rules are a user's, so that play may never end.
    pub may_cycle: bool,
    /// Whether a cycle, or play that seems endless, has been met under them.
    pub has_cycle: Cell<bool>,
    /// Whether a cycle has been looked for from their smallest positions.
    pub has_been_probed: Cell<bool>,
    /// What a script with a shape has declared. It is `None` for all other rules.
    pub script: Option<ScriptInfo>,
    /// The epoch of an arena, and the [plain](super::plain) values that have been found in it.
    pub plain_values: RefCell<(u64, HashMap<Key, Game>)>,
}

/// What is known of a script with a shape, beyond its moves.
#[derive(Clone)]
pub struct ScriptInfo {
    /// The names of a tuple's fields. Other shapes have none.
    pub fields: Vec<String>,
    pub is_row: bool,
    /// Its parameters, with the values that they have.
    pub parameters: Vec<(String, i64)>,
    /// Why it is interpreted, or `None` if it is compiled.
    pub why_interpreted: Option<String>,
}

/// Decides which parts a search evaluates. A value settles a part for good, but costs more than a
/// search of it. So values get a fixed share of the work, and `largest` rises while half of that is
/// unspent.
#[derive(Clone, Copy, Default)]
struct Allowance {
    arena_epoch: u64,
    /// The largest size hint of a part that is evaluated.
    largest: u32,
    /// The steps that values have taken.
    steps_spent: u64,
    /// `largest` is reviewed when this many options have been seen.
    next_review: u64,
}

impl<R: SolverHints> Solver<R> {
    pub fn new(name: &str, rules: R) -> Self {
        let about = About {
            name: name.to_owned(),
            // `MAY_CYCLE` tells a user's ruleset from built-in rules of the same name, such as
            // `grundy`.
            key: key_of(&(name, R::MAY_CYCLE)),
            revision: R::REVISION,
            is_impartial: rules.is_impartial(),
            separator: rules.shape().separator(),
            columns: R::COLUMNS.iter().map(|column| column.name).collect(),
            method: Method::Search,
            may_cycle: R::MAY_CYCLE,
            has_cycle: Cell::new(false),
            has_been_probed: Cell::new(false),
            script: None,
            plain_values: RefCell::default(),
        };
        let rules = Rc::new(rules);
        let canonical = RefCell::new(Canonical::new(Rc::clone(&rules), None));
        Self {
            about,
            rules,
            canonical,
            passes: None,
            allowance: Cell::default(),
            options_seen: Cell::default(),
            strips: RefCell::default(),
        }
    }

    #[inline]
    pub fn count_options(&self, count: usize) {
        self.options_seen.set(self.options_seen.get() + count as u64 + 1);
    }

    /// The steps that values may have taken by now. They earn three for each eight options
    /// searched.
    fn steps_earned(&self) -> u64 {
        FIRST_CREDIT + self.options_seen.get() * 3 / 8
    }

    #[cold]
    fn review_allowance(&self, context: &Context) {
        let mut allowance = self.allowance.get();
        let arena_epoch = context.arena.epoch();
        if allowance.arena_epoch != arena_epoch {
            allowance = Allowance { arena_epoch, largest: R::SMALL_SIZE, ..Allowance::default() };
            self.options_seen.set(0);
        } else if 2 * allowance.steps_spent < self.steps_earned() && context.has_room_for_values() {
            allowance.largest = allowance.largest.saturating_add(1 + allowance.largest / 32);
        }
        let seen = self.options_seen.get();
        self.allowance.set(Allowance { next_review: seen + seen / 8 + 256, ..allowance });
    }

    /// Lets it use memos that threads share. Partizan rules use them only if their positions are
    /// tuples, and for outcomes only if no move splits one.
    pub fn with_memos(mut self, source: MemoSource, may_split: bool) -> Self
    where
        R: Tabulate,
    {
        let source = MemoSource { fields: self.rules.tuple_fields(), ..source };
        self.about.method = match (source.fields, self.about.is_impartial) {
            (Some(_), true) => Method::OnePass,
            (Some(_), false) if !may_split => Method::OnePass,
            (None, true) => Method::TakeTurns,
            _ => Method::Search,
        };
        if source.fields.is_some() && !self.about.is_impartial {
            self.canonical = Canonical::new(Rc::clone(&self.rules), Some(source.clone())).into();
        }
        self.passes = Some(RefCell::new(Box::new(Passes::new(Rc::clone(&self.rules), source))));
        self
    }

    /// Its passes, or `None` if it has none or they are not used under this convention.
    #[inline]
    pub fn passes_for(&self, convention: Convention) -> Option<&SharedPasses<R::Position>> {
        let serves = self.about.method != Method::Search || convention == Convention::Scoring;
        self.passes.as_ref().filter(|_| R::MAY_CYCLE && serves)
    }

    /// A part's value if the rules always count it as small, whatever the tables hold.
    pub fn cheap_value(
        &self,
        arena: &mut Arena,
        part: &R::Position,
        size_hint: u32,
    ) -> Fallible<Option<Game>> {
        if R::SMALL_SIZE == 0 || size_hint > R::SMALL_SIZE {
            return Ok(None);
        }
        self.canonical.borrow_mut().value_of_part(arena, part).map(Some)
    }

    /// Tries to evaluate a part in this many steps. Whatever it finishes is kept, even if it fails.
    fn try_value(
        &self,
        arena: &mut Arena,
        part: &R::Position,
        steps: u64,
    ) -> Fallible<Option<Game>> {
        let began = arena.steps();
        let value = arena
            .within_steps(steps, |arena| self.canonical.borrow_mut().value_of_part(arena, part));
        let mut allowance = self.allowance.get();
        allowance.steps_spent += arena.steps() - began;
        self.allowance.set(allowance);
        match value {
            Err(Fault::Engine(Error::TooDeep | Error::TooWide | Error::Overflow)) => Ok(None),
            result => result,
        }
    }

    #[cold]
    fn new_value(
        &self,
        context: &mut Context,
        part: &R::Position,
        size_hint: u32,
    ) -> Fallible<Option<Game>> {
        if let Some(value) = self.cheap_value(context.arena, part, size_hint)? {
            return Ok(Some(value));
        }
        let credit = self.steps_earned().saturating_sub(self.allowance.get().steps_spent);
        if credit == 0 || !context.has_room_for_values() {
            return Ok(None);
        }
        let steps = credit.min(context.arena.budget() as u64 / BYTES_PER_STEP);
        self.try_value(context.arena, part, steps)
    }
}

impl<R: SolverHints> Searchable for Solver<R> {
    type Part = R::Position;

    const MAY_BE_IMPARTIAL: bool = R::MAY_BE_IMPARTIAL;
    const HAS_STRIPS: bool = R::HAS_STRIPS;

    #[inline]
    fn options(
        &self,
        _: &mut Arena,
        part: &R::Position,
        player: Player,
        out: &mut Vec<R::Position>,
    ) -> Fallible<()> {
        let player = if self.rules.is_impartial() { Player::Left } else { player };
        let before = out.len();
        self.rules.options(part, player, out)?;
        self.count_options(out.len() - before);
        Ok(())
    }

    #[inline]
    fn split(
        &self,
        position: &R::Position,
        convention: Convention,
        out: &mut Vec<R::Position>,
    ) -> Fallible<()> {
        if convention != Convention::Normal && !R::SPLITS_IN_MISERE {
            self.rules.summands(position, out);
            return Ok(());
        }
        let first = out.len();
        self.rules.components(position, out)?;
        for part in &mut out[first..] {
            *part = self.rules.normalize(part.clone())?;
        }
        Ok(())
    }

    #[inline]
    fn key(&self, part: &R::Position) -> Key {
        // If the ruleset's key were just added, two parts could swap rulesets and keep their sum.
        (self.rules.shape().key(part) ^ self.about.key).wrapping_mul(self.about.key | 1)
    }

    fn negative(&self, part: &R::Position) -> Fallible<Option<R::Position>> {
        let Some(negative) = self.rules.negative(part) else { return Ok(None) };
        Ok(Some(self.rules.normalize(negative)?))
    }

    #[inline]
    fn size_hint(&self, part: &R::Position) -> Fallible<u32> {
        Ok(self.rules.size_hint(part)?)
    }

    #[inline]
    fn range(&self, position: &R::Position) -> ValueRange {
        match self.rules.bounds(position) {
            Some(bounds) => ValueRange::Within(bounds),
            None if R::IS_ALL_SMALL => ValueRange::AllSmall,
            None => ValueRange::Unknown,
        }
    }

    #[inline]
    fn move_order_score(&self, part: &R::Position, size_hint: u32) -> Fallible<[i32; 2]> {
        Ok(self.rules.move_order_score(part, size_hint)?)
    }

    #[inline]
    fn small_value(
        &self,
        context: &mut Context,
        part: &R::Position,
        size_hint: u32,
    ) -> Fallible<Option<Game>> {
        let allowance = self.allowance.get();
        if allowance.arena_epoch != context.arena.epoch()
            || self.options_seen.get() >= allowance.next_review
        {
            self.review_allowance(context);
        }
        if size_hint > self.allowance.get().largest {
            return Ok(None);
        }
        let known = self.canonical.borrow().known(context.arena, part);
        if known.is_some() { Ok(known) } else { self.new_value(context, part, size_hint) }
    }

    #[inline]
    fn cut(
        &self,
        context: &mut Context,
        position: &R::Position,
        player: Player,
        values: &mut Vec<Game>,
    ) -> Fallible<Option<Estimate>> {
        let rows = if R::HAS_STRIPS { self.rules.as_rows(position, player) } else { None };
        let Some(rows) = rows else { return Ok(None) };
        let has_room = context.own.had_room_for_values;
        let value_of = |arena: &mut Arena, strip| {
            let Some(strip) = self.rules.of_rows(strip).filter(|_| has_room) else {
                return Ok(None);
            };
            self.canonical.borrow_mut().value(arena, &strip, true).map(Some)
        };
        self.strips.borrow_mut().cut(context.arena, rows, self.options_seen.get(), values, value_of)
    }

    fn method(&self) -> Method {
        self.about.method
    }

    fn has_met_sums(&self) -> bool {
        self.passes.as_ref().is_some_and(|passes| passes.borrow().has_met_sums())
    }

    fn in_one_pass(
        &self,
        arena: &mut Arena,
        parts: &[R::Position],
        question: Question,
    ) -> Fallible<Option<Solution>> {
        let Question { convention, mover, goal } = question;
        let Some(passes) = self.passes_for(convention) else { return Ok(None) };
        passes.borrow_mut().solve(arena, parts, convention, mover, goal).map(Some)
    }

    /// Minimax over the memo serves tuples, and any position whose options are nearly known. For
    /// others alpha-beta is quicker, unless the scores are too large for it or the play too long.
    fn score(
        &self,
        context: &mut Context,
        parts: &[R::Position],
        mover: Player,
        precision: Precision,
    ) -> Fallible<Option<i64>> {
        let passes = self.passes_for(Convention::Scoring);
        let Some((passes, script)) = passes.zip(self.about.script.as_ref()) else {
            return Ok(None);
        };
        let minimax = |arena: &mut Arena| {
            let solution =
                passes.borrow_mut().solve(arena, parts, Convention::Scoring, mover, Goal::Score);
            solution.map(Solution::score)
        };
        let steps = if script.fields.is_empty() { MINIMAX_STEPS } else { u64::MAX };
        match context.arena.within_steps(steps, minimax) {
            Ok(None) => {}
            Err(fault) if fault.engine_error() == Some(Error::OutOfMemory) => {}
            score => return score,
        }
        let score =
            passes.borrow_mut().by_alpha_beta(context, parts, mover, precision, self.about.key);
        match score {
            Err(Fault::Engine(Error::LargeScore | Error::TooDeep)) => {
                minimax(context.arena).map(Some)
            }
            score => score.map(Some),
        }
    }

    #[inline]
    fn is_short(&self, _: &R::Position) -> bool {
        !R::MAY_CYCLE
    }

    #[inline]
    fn enter(&self, arena: &mut Arena, part: &R::Position, depth: u32) -> Fallible<()> {
        if R::MAY_CYCLE {
            watch::check()?;
            // Evaluating a part finds any cycle in it, and says what that is.
            if depth == SUSPECT_DEPTH && self.allowance.get().steps_spent < MOST_STEPS_FOR_CYCLES {
                self.try_value(arena, part, FIRST_CREDIT)?;
            }
            if depth == HOPELESS_DEPTH
                && let Some(cause) = self.rules.cause_of_endless_play(std::slice::from_ref(part))
            {
                return Err(endless_play(&format!(
                    "{cause}; play may be endless: {}",
                    Error::TooDeep
                )));
            }
        }
        Ok(())
    }
}
