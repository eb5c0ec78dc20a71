//! The positions of one ruleset, as a search plays them.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    sync::atomic::{AtomicU64, Ordering},
};

use super::play::{Convention, Found, Play, Range};
use crate::{
    Arena, Error, Fault, Game, Player,
    rules::{Sweepable, fingerprint},
    solve::Canonical,
    values::known::Key,
    watch,
};

/// Steps of the engine that may go on values before any search.
const FIRST_CREDIT: u64 = 50_000;
/// A line this long may be going round in a circle.
const SUSPECT_DEPTH: u32 = 2048;

static RULESETS_OPENED: AtomicU64 = AtomicU64::new(0);

/// Which parts count as small. A value settles a part for good, but costs more than a search of
/// it. So values get a fixed share of the work, and the limit rises while they leave that unspent.
#[derive(Clone, Copy, Default)]
struct Pace {
    epoch: u64,
    largest: u32,
    steps_spent: u64,
    /// In options seen.
    next_review: u64,
}

pub(crate) struct Ruled<R: Sweepable> {
    pub name: String,
    pub rules: Rc<R>,
    pub canonical: RefCell<Canonical<R>>,
    salt: Key,
    pace: Cell<Pace>,
}

impl<R: Sweepable> Ruled<R> {
    pub fn new(name: &str, rules: Rc<R>) -> Self {
        Self {
            name: name.to_owned(),
            canonical: RefCell::new(Canonical::new(Rc::clone(&rules))),
            rules,
            salt: fingerprint(&("rules", RULESETS_OPENED.fetch_add(1, Ordering::Relaxed))),
            pace: Cell::default(),
        }
    }

    fn earned(arena: &Arena) -> u64 {
        FIRST_CREDIT + arena.known.searches.options_seen * 3 / 8
    }

    #[cold]
    fn review(&self, arena: &Arena) {
        let (mut pace, seen) = (self.pace.get(), arena.known.searches.options_seen);
        if pace.epoch != arena.epoch() {
            pace = Pace { epoch: arena.epoch(), largest: R::SMALL, ..Pace::default() };
        } else if 2 * pace.steps_spent < Self::earned(arena) && arena.has_room_for_values() {
            pace.largest = pace.largest.saturating_add(1 + pace.largest / 32);
        }
        pace.next_review = seen + seen / 8 + 256;
        self.pace.set(pace);
    }

    /// Tries for a value in so many steps. Whatever it finishes is kept, even if it fails.
    fn attempt(&self, arena: &mut Arena, part: &R::Position, steps: u64) -> Found<Option<Game>> {
        let value = |arena: &mut Arena| self.canonical.borrow_mut().value_of_part(arena, part);
        let began = arena.steps();
        let value = arena.within_steps(steps, value);
        let steps_spent = self.pace.get().steps_spent + (arena.steps() - began);
        self.pace.update(|pace| Pace { steps_spent, ..pace });
        match value {
            Err(Fault::Engine(Error::TooDeep | Error::TooWide | Error::Overflow)) => Ok(None),
            result => result,
        }
    }

    pub(super) fn evident_value(
        &self,
        arena: &mut Arena,
        part: &R::Position,
        bulk: u32,
    ) -> Found<Option<Game>> {
        let is_small = R::SMALL > 0 && bulk <= R::SMALL;
        is_small.then(|| self.canonical.borrow_mut().value_of_part(arena, part)).transpose()
    }

    #[cold]
    fn new_value(&self, arena: &mut Arena, part: &R::Position, bulk: u32) -> Found<Option<Game>> {
        let credit = Self::earned(arena).saturating_sub(self.pace.get().steps_spent);
        if let Some(value) = self.evident_value(arena, part, bulk)? {
            return Ok(Some(value));
        }
        if credit == 0 || !arena.has_room_for_values() {
            return Ok(None);
        }
        self.attempt(arena, part, credit.min(arena.budget() as u64 / 512))
    }
}

impl<R: Sweepable> Play for Ruled<R> {
    type Part = R::Position;

    #[inline]
    fn options(
        &self,
        _: &mut Arena,
        part: &R::Position,
        player: Player,
        out: &mut Vec<R::Position>,
    ) -> Found<()> {
        let player = if self.rules.is_impartial() { Player::Left } else { player };
        Ok(self.rules.options(part, player, out)?)
    }

    #[inline]
    fn split(
        &self,
        position: &R::Position,
        convention: Convention,
        out: &mut Vec<R::Position>,
    ) -> Found<()> {
        if convention == Convention::Misere && !R::KEEPS_PLAY {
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
        // The salt must not cancel out of a sum, so it is not added.
        (self.rules.fingerprint(part) ^ self.salt).wrapping_mul(self.salt | 1)
    }

    fn opposite(&self, part: &R::Position) -> Found<Option<R::Position>> {
        Ok(self.rules.opposite(part).map(|it| self.rules.normalize(it)).transpose()?)
    }

    #[inline]
    fn bulk(&self, part: &R::Position) -> Found<u32> {
        Ok(self.rules.bulk(part)?)
    }

    #[inline]
    fn range(&self, position: &R::Position) -> Range {
        match self.rules.margins(position) {
            Some(margins) => Range::Within(margins),
            None if R::ALL_SMALL => Range::AllSmall,
            None => Range::Unknown,
        }
    }

    #[inline]
    fn promise(&self, part: &R::Position, bulk: u32) -> Found<[i32; 2]> {
        Ok(self.rules.promise(part, bulk)?)
    }

    #[inline]
    fn small_value(&self, arena: &mut Arena, part: &R::Position, bulk: u32) -> Found<Option<Game>> {
        let pace = self.pace.get();
        if pace.epoch != arena.epoch() || arena.known.searches.options_seen >= pace.next_review {
            self.review(arena);
        }
        if bulk > self.pace.get().largest {
            return Ok(None);
        }
        let known = self.canonical.borrow().known(arena, part);
        if known.is_some() { Ok(known) } else { self.new_value(arena, part, bulk) }
    }

    #[inline]
    fn enter(&self, arena: &mut Arena, part: &R::Position, depth: u32) -> Found<()> {
        if R::MAY_CYCLE {
            watch::check()?;
            // The search for a value finds a cycle, and says what it is.
            if depth == SUSPECT_DEPTH && self.pace.get().steps_spent < 100 * FIRST_CREDIT {
                self.attempt(arena, part, FIRST_CREDIT)?;
            }
        }
        Ok(())
    }
}
