//! The value of a position: split it, reduce each part by symmetry, and look it up.
//!
//! A part that is not in the table is tried as the negative of a known part, then as a sum by one of
//! its cuts, and only then by its moves.

use std::{hash::BuildHasher, rc::Rc};

use hashbrown::{DefaultHashBuilder, HashTable};
use smallvec::SmallVec;

use super::{
    Fallible,
    memo::{MemoSource, SharedValues},
    path::{Checkpoints, Endless, Path, explain_line},
};
use crate::{
    Arena, Error, Fault, Game, Options, Player, Result,
    heaps::HeapValues,
    rules::{Cut, SolverHints},
    shapes::Shape,
    watch,
};

/// For a user's rules, the recursion unwinds at this depth, and goes on by [`Checkpoints`].
const GREATEST_DEPTH: usize = 4096;

pub(super) struct Canonical<R: SolverHints> {
    rules: Rc<R>,
    /// The values of normalized components, in the arena of `epoch`.
    values: HashTable<(R::Position, Game)>,
    hasher: DefaultHashBuilder,
    epoch: u64,
    /// Options and components that are being worked through, a run for each level.
    stack: Vec<R::Position>,
    /// Normalized components that are still to be added up, with the values found so far.
    parts: Vec<(R::Position, Option<Game>)>,
    /// How many of `parts` the arena has been charged for.
    parts_charged: usize,
    /// Cuts that are still to be tried, a run for each level.
    cuts: Vec<Cut<R::Position>>,
    /// It stays empty for rules that cannot cycle.
    path: Path<R::Position>,
    /// The path as it was when it got too deep. It is empty unless that has just happened.
    deep_path: Vec<R::Position>,
    heaps: HeapValues,
    /// If positions are tuples, their values go to a memo that threads share, while that has room.
    memo_source: Option<MemoSource>,
    shared: Option<SharedValues>,
}

impl<R: SolverHints> Canonical<R> {
    pub fn new(rules: Rc<R>, memo_source: Option<MemoSource>) -> Self {
        Self {
            rules,
            values: HashTable::new(),
            hasher: DefaultHashBuilder::default(),
            epoch: 0,
            stack: Vec::new(),
            parts: Vec::new(),
            parts_charged: 0,
            cuts: Vec::new(),
            path: Path::new(),
            deep_path: Vec::new(),
            heaps: HeapValues::default(),
            memo_source,
            shared: None,
        }
    }

    /// The values that threads share, if these rules have any.
    #[inline]
    pub fn shared(&mut self) -> Option<&mut SharedValues> {
        // Only users' rules may cycle, and only they have a memo, so this compiles it out of the others.
        let source = self.memo_source.as_ref().filter(|_| R::MAY_CYCLE)?;
        Some(self.shared.get_or_insert_with(|| SharedValues::new(source.open("values"))))
    }

    /// Lets go of the shared values until they are next wanted.
    pub fn rest(&mut self) {
        self.shared = None;
    }

    /// The value of a position. Those of its subpositions are remembered, and with `keep` its own.
    pub fn value(
        &mut self,
        arena: &mut Arena,
        position: &R::Position,
        keep: bool,
    ) -> Fallible<Game> {
        self.evaluate(arena, keep, |solver| solver.split(position))
    }

    /// The value of a normalized component.
    pub fn value_of_part(&mut self, arena: &mut Arena, part: &R::Position) -> Fallible<Game> {
        self.evaluate(arena, true, |solver| {
            solver.parts.push((part.clone(), None));
            Ok(1)
        })
    }

    /// The value of a normalized component, if it has been worked out.
    #[inline]
    pub fn known(&self, arena: &Arena, part: &R::Position) -> Option<Game> {
        self.find(part).filter(|_| self.epoch == arena.epoch())
    }

    /// Adds up the parts that `split` adds to `parts`.
    #[inline]
    fn evaluate(
        &mut self,
        arena: &mut Arena,
        keep: bool,
        split: impl Fn(&mut Self) -> Fallible<usize>,
    ) -> Fallible<Game> {
        if self.epoch != arena.epoch() {
            self.start_afresh(arena);
        }
        if let Some(shared) = self.shared() {
            shared.prepare(arena);
        }
        let value = loop {
            self.clear_stacks();
            let parts = split(self)?;
            let value = self.sum_of_last(arena, parts, keep || parts > 1);
            if !R::MAY_CYCLE || self.deep_path.is_empty() {
                break value;
            }
            if let Err(fault) = self.by_checkpoints(arena) {
                break Err(fault);
            }
        };
        if let Err(Fault::Engine(Error::OutOfMemory)) = value {
            // The arena is about to be cleared, and the next row may be of other rules.
            self.start_afresh(arena);
        }
        value
    }

    /// A failed evaluation may have left something on these.
    #[inline]
    fn clear_stacks(&mut self) {
        self.stack.clear();
        self.parts.clear();
        self.cuts.clear();
        self.path.clear();
    }

    /// Evaluates the first position of a path that got too deep, starting from half way down it.
    #[cold]
    fn by_checkpoints(&mut self, arena: &mut Arena) -> Fallible<()> {
        let mut part = self.deep_path[0].clone();
        let mut checkpoints = Checkpoints::new(&self.rules.shape().write(&part));
        loop {
            let line = std::mem::take(&mut self.deep_path);
            if let Some(middle) = line.get(line.len() / 2) {
                let waiting = std::mem::replace(&mut part, middle.clone());
                let name = self.rules.shape().write(middle);
                if let Err(endless) = checkpoints.add(waiting, name, line.len() / 2) {
                    return Err(explain(&*self.rules, endless, &line)?);
                }
            }
            self.clear_stacks();
            self.parts.push((part.clone(), None));
            let value = self.sum_of_last(arena, 1, true);
            if self.deep_path.is_empty() {
                value?;
                let Some(waiting) = checkpoints.take() else { return Ok(()) };
                part = waiting;
            }
        }
    }

    #[cold]
    fn start_afresh(&mut self, arena: &Arena) {
        *self = Self {
            epoch: arena.epoch(),
            ..Self::new(Rc::clone(&self.rules), self.memo_source.take())
        };
    }

    /// Adds a position's normalized components to `parts`, and says how many there are.
    #[inline]
    fn split(&mut self, position: &R::Position) -> Fallible<usize> {
        let base = self.stack.len();
        self.rules.components(position, &mut self.stack)?;
        let count = self.stack.len() - base;
        while let Some(part) = self.pop_above(base) {
            self.parts.push((self.rules.normalize(part)?, None));
        }
        Ok(count)
    }

    #[inline]
    fn pop_above(&mut self, base: usize) -> Option<R::Position> {
        if self.stack.len() > base { self.stack.pop() } else { None }
    }

    /// Takes the last `count` of `parts`, and adds up their values.
    #[inline]
    fn sum_of_last(&mut self, arena: &mut Arena, count: usize, keep: bool) -> Fallible<Game> {
        let base = self.parts.len() - count;
        let mut sum = Game::ZERO;
        while self.parts.len() > base
            && let Some((part, found)) = self.parts.pop()
        {
            let value = match found.or_else(|| self.find(&part)) {
                Some(value) => value,
                None => self.learn(arena, part, keep)?,
            };
            sum = arena.add(sum, value)?;
        }
        Ok(sum)
    }

    /// Puts in `best` the undominated values of the options that are on the stack from `base` on.
    #[inline]
    fn best_by_parts(
        &mut self,
        arena: &mut Arena,
        base: usize,
        player: Player,
        best: &mut Options,
    ) -> Fallible<()> {
        let first = self.parts.len();
        let mut counts = SmallVec::<[usize; 16]>::new();
        while let Some(option) = self.pop_above(base) {
            counts.push(self.split(&option)?);
        }
        if self.parts.len() > self.parts_charged {
            self.charge_for_parts(arena)?;
        }
        // Looking them all up together lets the processor wait for many cache misses at once.
        for place in first..self.parts.len() {
            self.parts[place].1 = self.find(&self.parts[place].0);
        }
        while let Some(count) = counts.pop() {
            let value = self.sum_of_last(arena, count, true)?;
            arena.add_undominated(best, player, value)?;
        }
        Ok(())
    }

    /// In a deep game with many moves, the options that wait their turn outweigh the table.
    #[cold]
    fn charge_for_parts(&mut self, arena: &mut Arena) -> Result<()> {
        let added = &self.parts[self.parts_charged..];
        let on_heap: usize =
            added.iter().map(|(part, _)| self.rules.shape().allocated_bytes(part)).sum();
        arena.charge(size_of_val(added) + on_heap)?;
        self.parts_charged = self.parts.len();
        Ok(())
    }

    #[inline]
    fn find(&self, part: &R::Position) -> Option<Game> {
        if R::MAY_CYCLE
            && let Some((shared, tuple)) = self.shared.as_ref().zip(self.rules.as_tuple(part))
            && let Some(value) = shared.known(tuple)
        {
            return Some(value);
        }
        self.values
            .find(self.hasher.hash_one(part), |(known, _)| known == part)
            .map(|entry| entry.1)
    }

    /// Works out the value of a component that is not in the table, and with `keep` stores it.
    fn learn(&mut self, arena: &mut Arena, part: R::Position, keep: bool) -> Fallible<Game> {
        if let Some((shared, tuple)) = self.shared.as_mut().zip(self.rules.as_tuple(&part))
            && let Some(value) = shared.get(arena, tuple)?
        {
            return Ok(value);
        }
        let negative = self.rules.negative(&part).filter(|_| keep);
        let negative = negative.map(|negative| self.rules.normalize(negative)).transpose()?;
        let value = match negative.and_then(|negative| self.find(&negative)) {
            Some(value) => arena.negate(value)?,
            None => match self.by_cuts(arena, &part)? {
                Some(value) => value,
                None => self.by_moves(arena, &part)?,
            },
        };
        if let Some((shared, tuple)) = self.shared.as_mut().zip(self.rules.as_tuple(&part))
            && shared.set(arena, tuple, value)?
        {
            return Ok(value);
        }
        if keep {
            // A full table doubles, and holds the old one too while it does. Over all the doublings
            // these charges add up to that peak.
            let full = self.values.len() == self.values.capacity();
            let growth = if full { self.values.allocation_size() } else { 0 };
            let bytes = growth + growth / 2 + self.rules.shape().allocated_bytes(&part);
            if bytes > 0 {
                arena.charge(bytes)?;
            }
            let hash = |(part, _): &(R::Position, Game)| self.hasher.hash_one(part);
            let entry = (part, value);
            self.values.insert_unique(hash(&entry), entry, hash);
        }
        Ok(value)
    }

    /// The value of a component as a sum, if one of its cuts holds.
    #[inline]
    fn by_cuts(&mut self, arena: &mut Arena, part: &R::Position) -> Fallible<Option<Game>> {
        let base = self.cuts.len();
        self.rules.cuts(part, &mut self.cuts);
        while self.cuts.len() > base
            && let Some(cut) = self.cuts.pop()
        {
            let side = self.value_of_side(arena, cut.side)?;
            if side == self.value_of_side(arena, cut.side_with_bridge)? {
                self.cuts.truncate(base);
                let rest = self.value_of_side(arena, cut.rest)?;
                return Ok(Some(arena.add(side, rest)?));
            }
        }
        Ok(None)
    }

    fn value_of_side(&mut self, arena: &mut Arena, side: R::Position) -> Fallible<Game> {
        let side = self.rules.normalize(side)?;
        match self.find(&side) {
            Some(value) => Ok(value),
            None => arena.descend(|arena| self.learn(arena, side, true)),
        }
    }

    /// The value of a component as `{left options | right options}`.
    #[inline]
    fn by_moves(&mut self, arena: &mut Arena, position: &R::Position) -> Fallible<Game> {
        if let Some((rules, heap)) = self.rules.as_heap(position) {
            return Ok(self.heaps.get(arena, rules, heap)?);
        }
        watch::count_subposition();
        if R::MAY_CYCLE {
            if self.path.positions().len() == GREATEST_DEPTH {
                self.deep_path = self.path.positions().to_vec();
                return Err(Error::TooDeep.into());
            }
            if let Some(cycle) = self.path.enter(position)? {
                return Err(explain(&*self.rules, Endless::Cycle, cycle)?);
            }
        }
        let value = arena.descend(|arena| {
            let mut sides = [Options::new(), Options::new()];
            let players = if self.rules.is_impartial() { 1 } else { 2 };
            for &player in &Player::BOTH[..players] {
                let base = self.stack.len();
                self.rules.options(position, player, &mut self.stack)?;
                self.best_by_parts(arena, base, player, &mut sides[player as usize])?;
            }
            if self.rules.is_impartial() {
                let mut mex = 0;
                while sides[0].contains(&arena.nimber(mex)?) {
                    mex += 1;
                }
                return Ok(arena.nimber(mex)?);
            }
            Ok(arena.simplify(&sides)?)
        });
        if R::MAY_CYCLE {
            self.path.leave();
        }
        value
    }
}

/// The error for a line of normalized components that does not end.
fn explain<R: SolverHints>(rules: &R, endless: Endless, line: &[R::Position]) -> Fallible<Fault> {
    explain_line(rules, endless, &Vec::from_iter(line.iter().map(|part| vec![part.clone()])))
}
