//! Who wins a sum in misère play, by search alone. Nothing here has a value, and nothing cancels.

use std::ops::Range;

use super::{Context, Convention, Fallible, Searchable};
use crate::{
    Error, Player,
    shapes::{Key, key_of},
};

#[derive(Clone)]
struct Part<T> {
    part: T,
    key: Key,
    effort: u64,
}

/// An option: the sum, less the part that was moved in, with new parts and a new heap.
#[derive(Clone)]
struct Candidate {
    key: Key,
    effort: u64,
    moved: Option<usize>,
    parts: Range<usize>,
    heap: u32,
}

/// Roughly how costly a part is to search. The move-order score of an impartial part measures that.
/// The score of a partizan part is about normal play, so its size is used instead.
#[inline]
pub(in crate::solve) fn effort<S: Searchable>(
    games: &S,
    part: &S::Part,
    is_impartial: bool,
) -> Fallible<u64> {
    let size_hint = games.size_hint(part)?;
    if is_impartial {
        return Ok(games.move_order_score(part, size_hint)?[0].unsigned_abs().into());
    }
    Ok(u64::from(size_hint.min(1 << 16)).pow(2))
}

/// Whether `mover` wins the sum of some parts and a Nim heap. If they are all impartial, both
/// players share what is proved.
pub(super) fn wins<S: Searchable>(
    games: &S,
    context: &mut Context,
    parts: &[S::Part],
    heap: u32,
    mover: Player,
    is_impartial: bool,
) -> Fallible<bool> {
    let mut search = Search {
        games,
        is_impartial,
        parts: Vec::new(),
        candidates: Vec::new(),
        options: Vec::new(),
        split: parts.to_vec(),
        depth: 0,
    };
    let sum = search.take_split()?;
    let key = search.key_of_sum(sum.clone()).wrapping_add(search.key_of_turn(heap, mover));
    search.wins(context, sum, heap, key, mover)
}

struct Search<'a, S: Searchable> {
    games: &'a S,
    is_impartial: bool,
    /// `parts` and `candidates` are stacks, with a run of items for each move of the current line.
    parts: Vec<Part<S::Part>>,
    candidates: Vec<Candidate>,
    options: Vec<S::Part>,
    split: Vec<S::Part>,
    depth: u32,
}

impl<S: Searchable> Search<'_, S> {
    /// What is added to the parts' keys for the heap and the mover. It also keeps these facts apart
    /// from those of normal play.
    fn key_of_turn(&self, heap: u32, mover: Player) -> Key {
        key_of(&("misere", heap, self.is_impartial || mover == Player::Left))
    }

    #[inline]
    fn key_of_sum(&self, parts: Range<usize>) -> Key {
        self.parts[parts].iter().fold(0, |key, part| key.wrapping_add(part.key))
    }

    #[inline]
    fn effort_of(&self, parts: Range<usize>) -> u64 {
        self.parts[parts].iter().map(|part| part.effort).sum()
    }

    #[inline]
    fn take_split(&mut self) -> Fallible<Range<usize>> {
        let first = self.parts.len();
        while let Some(part) = self.split.pop() {
            let key = self.games.key(&part);
            let effort = effort(self.games, &part, self.is_impartial)?;
            self.parts.push(Part { part, key, effort });
        }
        Ok(first..self.parts.len())
    }

    fn wins(
        &mut self,
        context: &mut Context,
        sum: Range<usize>,
        heap: u32,
        key: Key,
        mover: Player,
    ) -> Fallible<bool> {
        if let Some(fact) = context.table.get(key) {
            return Ok(fact != 0);
        }
        let began = context.nodes();
        let first = self.candidates.len();
        self.depth += 1;
        self.list_options(context, sum.clone(), heap, mover)?;
        let options = &self.candidates[first..];
        let wins = options.is_empty()
            || options.iter().any(|option| context.table.get(option.key) == Some(0))
            || context
                .descend(|context| self.any_is_lost(context, sum, first, mover.opponent()))?;
        self.depth -= 1;
        self.candidates.truncate(first);
        context.remember(key, wins.into(), began);
        Ok(wins)
    }

    fn list_options(
        &mut self,
        context: &mut Context,
        sum: Range<usize>,
        heap: u32,
        mover: Player,
    ) -> Fallible<()> {
        let whole = self.key_of_sum(sum.clone());
        let effort = self.effort_of(sum.clone());
        let with_turn = whole.wrapping_add(self.key_of_turn(heap, mover.opponent()));
        for moved in sum.clone() {
            let Part { part, key, .. } = &self.parts[moved];
            if self.parts[sum.start..moved].iter().any(|earlier| earlier.key == *key) {
                continue;
            }
            let rest = with_turn.wrapping_sub(*key);
            let effort = effort - self.parts[moved].effort;
            self.games.enter(context.arena, part, self.depth)?;
            self.games.options(context.arena, part, mover, &mut self.options)?;
            context.count_options(self.options.len())?;
            while let Some(option) = self.options.pop() {
                self.games.split(&option, Convention::Misere, &mut self.split)?;
                let parts = self.take_split()?;
                let key = rest.wrapping_add(self.key_of_sum(parts.clone()));
                let effort = effort + self.effort_of(parts.clone());
                context.table.prefetch(key);
                self.candidates.push(Candidate { key, effort, moved: Some(moved), parts, heap });
            }
        }
        if heap > u16::MAX.into() {
            return Err(Error::TooWide.into());
        }
        context.count_options(heap as usize)?;
        for heap in 0..heap {
            let key = whole.wrapping_add(self.key_of_turn(heap, mover.opponent()));
            self.candidates.push(Candidate { key, effort, moved: None, parts: 0..0, heap });
        }
        Ok(())
    }

    /// Whether `mover` loses any candidate from `first` on. The easiest are searched first.
    fn any_is_lost(
        &mut self,
        context: &mut Context,
        sum: Range<usize>,
        first: usize,
        mover: Player,
    ) -> Fallible<bool> {
        self.candidates[first..].sort_by_key(|option| option.effort);
        let start = self.parts.len();
        for next in first..self.candidates.len() {
            let Candidate { key, moved, parts, heap, .. } = self.candidates[next].clone();
            for place in sum.clone().filter(|&place| Some(place) != moved).chain(parts) {
                self.parts.push(self.parts[place].clone());
            }
            let wins = self.wins(context, start..self.parts.len(), heap, key, mover)?;
            self.parts.truncate(start);
            if !wins {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
