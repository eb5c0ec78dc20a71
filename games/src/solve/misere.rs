//! Who wins a sum in misère play, by search alone. Nothing here has a value, and nothing cancels.

use std::ops::Range as Span;

use super::play::{Convention, Found, Play};
use crate::{Arena, Player, rules::fingerprint, values::known::Key};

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
    parts: Span<usize>,
    heap: u32,
}

/// Roughly what it takes to search a part. The promise of an impartial one says just that, but
/// that of any other is about normal play.
#[inline]
pub(super) fn effort<P: Play>(play: &P, part: &P::Part, is_impartial: bool) -> Found<u64> {
    let bulk = play.bulk(part)?;
    Ok(match is_impartial {
        true => play.promise(part, bulk)?[0].unsigned_abs().into(),
        false => u64::from(bulk.min(1 << 16)).pow(2),
    })
}

/// Whether `mover` wins the sum of some parts and a Nim heap. If they are all impartial, both
/// players share what is proved.
pub(super) fn wins<P: Play>(
    play: &P,
    arena: &mut Arena,
    parts: &[P::Part],
    heap: u32,
    mover: Player,
    is_impartial: bool,
) -> Found<bool> {
    let mut search = Search {
        play,
        is_impartial,
        parts: Vec::new(),
        candidates: Vec::new(),
        options: Vec::new(),
        split: parts.to_vec(),
        depth: 0,
    };
    let sum = search.take_split()?;
    let key = search.key_of(sum.clone()).wrapping_add(search.salt(heap, mover));
    search.wins(arena, sum, heap, key, mover)
}

struct Search<'a, P: Play> {
    play: &'a P,
    is_impartial: bool,
    /// These two are stacks, with one run for each move of the line being followed.
    parts: Vec<Part<P::Part>>,
    candidates: Vec<Candidate>,
    options: Vec<P::Part>,
    split: Vec<P::Part>,
    depth: u32,
}

impl<P: Play> Search<'_, P> {
    /// What keeps these facts apart from each other, and from those of normal play.
    fn salt(&self, heap: u32, mover: Player) -> Key {
        fingerprint(&("misere", heap, self.is_impartial || mover == Player::Left))
    }

    #[inline]
    fn key_of(&self, parts: Span<usize>) -> Key {
        self.parts[parts].iter().fold(0, |key, part| key.wrapping_add(part.key))
    }

    #[inline]
    fn effort_of(&self, parts: Span<usize>) -> u64 {
        self.parts[parts].iter().map(|part| part.effort).sum()
    }

    #[inline]
    fn take_split(&mut self) -> Found<Span<usize>> {
        let first = self.parts.len();
        while let Some(part) = self.split.pop() {
            let (key, effort) =
                (self.play.key(&part), effort(self.play, &part, self.is_impartial)?);
            self.parts.push(Part { part, key, effort });
        }
        Ok(first..self.parts.len())
    }

    fn wins(
        &mut self,
        arena: &mut Arena,
        sum: Span<usize>,
        heap: u32,
        key: Key,
        mover: Player,
    ) -> Found<bool> {
        if let Some(fact) = arena.known.searches.table.get(key) {
            return Ok(fact != 0);
        }
        let (began, first) = (arena.known.searches.options_seen, self.candidates.len());
        self.depth += 1;
        self.list_options(arena, sum.clone(), heap, mover)?;
        let options = &self.candidates[first..];
        let wins = options.is_empty()
            || options.iter().any(|option| arena.known.searches.table.get(option.key) == Some(0))
            || arena.descend(|arena| self.any_is_lost(arena, sum, first, mover.opponent()))?;
        self.depth -= 1;
        self.candidates.truncate(first);
        arena.remember(key, wins.into(), began);
        Ok(wins)
    }

    fn list_options(
        &mut self,
        arena: &mut Arena,
        sum: Span<usize>,
        heap: u32,
        mover: Player,
    ) -> Found<()> {
        let (whole, effort) = (self.key_of(sum.clone()), self.effort_of(sum.clone()));
        let salted = whole.wrapping_add(self.salt(heap, mover.opponent()));
        for moved in sum.clone() {
            let Part { part, key, .. } = &self.parts[moved];
            if self.parts[sum.start..moved].iter().any(|earlier| earlier.key == *key) {
                continue;
            }
            let (rest, effort) =
                (salted.wrapping_sub(*key), effort - self.effort_of(moved..moved + 1));
            self.play.enter(arena, part, self.depth)?;
            self.play.options(arena, part, mover, &mut self.options)?;
            arena.see_options(self.options.len())?;
            while let Some(option) = self.options.pop() {
                self.play.split(&option, Convention::Misere, &mut self.split)?;
                let parts = self.take_split()?;
                let key = rest.wrapping_add(self.key_of(parts.clone()));
                let effort = effort + self.effort_of(parts.clone());
                arena.known.searches.table.prefetch(key);
                self.candidates.push(Candidate { key, effort, moved: Some(moved), parts, heap });
            }
        }
        if heap > u16::MAX.into() {
            return Err(crate::Error::TooWide.into());
        }
        arena.see_options(heap as usize)?;
        for heap in 0..heap {
            let key = whole.wrapping_add(self.salt(heap, mover.opponent()));
            self.candidates.push(Candidate { key, effort, moved: None, parts: 0..0, heap });
        }
        Ok(())
    }

    /// Searches the candidates from `first` on, those with the smallest parts first.
    fn any_is_lost(
        &mut self,
        arena: &mut Arena,
        sum: Span<usize>,
        first: usize,
        mover: Player,
    ) -> Found<bool> {
        self.candidates[first..].sort_by_key(|option| option.effort);
        let start = self.parts.len();
        for next in first..self.candidates.len() {
            let Candidate { key, moved, parts, heap, .. } = self.candidates[next].clone();
            for place in sum.clone().filter(|&place| Some(place) != moved).chain(parts) {
                self.parts.push(self.parts[place].clone());
            }
            let wins = self.wins(arena, start..self.parts.len(), heap, key, mover)?;
            self.parts.truncate(start);
            if !wins {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
