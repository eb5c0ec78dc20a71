//! Grundy values in normal play, by asking whether `G + *n` is lost. Of a sum, only the values of
//! the smaller parts are needed for that (Lemoine and Viennot, *Nimbers are inevitable*, 2012).

use std::ops::Range as Span;

use super::play::{Convention, Found, Play, Range};
use crate::{Arena, Player, rules::Margin, values::known::Key};

/// From here on a value is found as a mex, and not by trying one nimber after another.
const MANY: u32 = 16;
/// Options are looked up this many at a time: their memory is fetched together, and the rest need
/// not be split if one of them settles the matter.
const BATCH: usize = 4;
const IS_VALUE: u32 = 1 << 31;

/// What the table knows of a part: its value, or a set of values that its options have.
#[derive(Clone, Copy)]
struct Known(u32);

impl Known {
    const fn exactly(value: u32) -> Self {
        Self(IS_VALUE | value)
    }

    #[inline]
    fn value(self) -> Option<u32> {
        (self.0 & IS_VALUE != 0).then_some(self.0 & !IS_VALUE)
    }

    #[inline]
    fn is(self, nimber: u32) -> Option<bool> {
        match self.value() {
            Some(value) => Some(value == nimber),
            None => (nimber < MANY && self.0 >> nimber & 1 == 1).then_some(false),
        }
    }
}

#[derive(Clone)]
struct Part<T> {
    part: T,
    key: Key,
    bulk: u32,
}

/// Some of [`Search::parts`], and a nimber.
#[derive(Clone)]
struct Sum {
    parts: Span<usize>,
    nimber: u32,
    promise: i32,
}

pub(super) struct Search<'a, P: Play> {
    play: &'a P,
    /// These two are stacks, with one run for each move of the line being followed.
    parts: Vec<Part<P::Part>>,
    sums: Vec<Sum>,
    options: Vec<P::Part>,
    split: Vec<P::Part>,
    depth: u32,
}

impl<'a, P: Play> Search<'a, P> {
    pub fn new(play: &'a P) -> Self {
        let (options, split) = (Vec::new(), Vec::new());
        Self { play, parts: Vec::new(), sums: Vec::new(), options, split, depth: 0 }
    }

    /// Whether the second player wins the sum of some parts and a nimber.
    pub fn loses(mut self, arena: &mut Arena, parts: &[P::Part], nimber: u32) -> Found<bool> {
        self.split.extend_from_slice(parts);
        let sum = self.take_split(arena, nimber)?;
        self.sum_is_lost(arena, sum)
    }

    pub fn grundy(mut self, arena: &mut Arena, parts: &[P::Part]) -> Found<u32> {
        self.split.extend_from_slice(parts);
        let sum = self.take_split(arena, 0)?;
        self.value_of_sum(arena, sum)
    }

    /// Makes a sum of the parts in `split`, with the largest last and no two alike.
    #[inline(always)]
    fn take_split(&mut self, arena: &Arena, nimber: u32) -> Found<Sum> {
        let first = self.parts.len();
        while let Some(part) = self.split.pop() {
            let key = self.play.key(&part);
            if let Some(twin) = self.parts[first..].iter().position(|other| other.key == key) {
                self.parts.swap_remove(first + twin);
            } else {
                arena.known.searches.table.prefetch(key);
                self.parts.push(Part { key, bulk: self.play.bulk(&part)?, part });
            }
        }
        if self.parts.len() > first + 1 {
            self.parts[first..].sort_unstable_by_key(|part| part.bulk);
        }
        Ok(Sum { parts: first..self.parts.len(), nimber, promise: 0 })
    }

    fn value_of_sum(&mut self, arena: &mut Arena, sum: Sum) -> Found<u32> {
        let mut value = sum.nimber;
        for part in sum.parts {
            value ^= self.value(arena, part)?;
        }
        Ok(value)
    }

    fn sum_is_lost(&mut self, arena: &mut Arena, mut sum: Sum) -> Found<bool> {
        let Some(largest) = sum.parts.next_back() else { return Ok(sum.nimber == 0) };
        let nimber = self.value_of_sum(arena, sum)?;
        self.has_value(arena, largest, nimber)
    }

    #[inline]
    fn known(&self, arena: &Arena, part: usize) -> Known {
        let Part { part, key, .. } = &self.parts[part];
        match arena.known.searches.table.get(*key) {
            Some(fact) => Known(fact),
            None if matches!(self.play.range(part), Range::Within(Margin::OF_ZERO)) => {
                Known::exactly(0)
            }
            None => Known(0),
        }
    }

    fn value(&mut self, arena: &mut Arena, part: usize) -> Found<u32> {
        let known = self.known(arena, part);
        match known.value() {
            Some(value) => Ok(value),
            None => Ok(self.learn(arena, part, known, None)?.0 & !IS_VALUE),
        }
    }

    fn has_value(&mut self, arena: &mut Arena, part: usize, nimber: u32) -> Found<bool> {
        let known = self.known(arena, part);
        if let Some(answer) = known.is(nimber) {
            return Ok(answer);
        }
        let wanted = (nimber < MANY).then_some(nimber);
        Ok(self.learn(arena, part, known, wanted)?.value() == Some(nimber))
    }

    /// Searches a part until it has its value, or knows that this is not the `wanted` one.
    fn learn(
        &mut self,
        arena: &mut Arena,
        part: usize,
        known: Known,
        wanted: Option<u32>,
    ) -> Found<Known> {
        let (began, marks) =
            (arena.known.searches.options_seen, (self.parts.len(), self.sums.len()));
        self.depth += 1;
        let known = arena.descend(|arena| self.by_options(arena, part, known, wanted))?;
        self.depth -= 1;
        self.parts.truncate(marks.0);
        self.sums.truncate(marks.1);
        arena.remember(self.parts[part].key, known.0, began);
        Ok(known)
    }

    fn by_options(
        &mut self,
        arena: &mut Arena,
        part: usize,
        mut found: Known,
        wanted: Option<u32>,
    ) -> Found<Known> {
        let first = self.sums.len();
        self.play.enter(arena, &self.parts[part].part, self.depth)?;
        self.play.options(arena, &self.parts[part].part, Player::Left, &mut self.options)?;
        arena.see_options(self.options.len())?;
        while !self.options.is_empty() {
            let batch = self.sums.len();
            while self.sums.len() < batch + BATCH
                && let Some(option) = self.options.pop()
            {
                self.play.split(&option, Convention::Normal, &mut self.split)?;
                let sum = self.take_split(arena, 0)?;
                self.sums.push(sum);
            }
            self.sift(arena, batch, &mut found);
            if wanted.is_some_and(|wanted| found.is(wanted).is_some()) {
                self.options.clear();
                return Ok(found);
            }
        }
        self.put_in_order(first)?;

        // One option of the wanted value is cheaper to find than one of each smaller value.
        if let Some(wanted) = wanted
            && self.some_option_has(arena, first, wanted, &mut found)?
        {
            return Ok(found);
        }
        for nimber in 0..MANY {
            if Some(nimber) == wanted {
                return Ok(Known::exactly(nimber));
            }
            if found.is(nimber).is_none() {
                self.sift(arena, first, &mut found);
            }
            if !self.some_option_has(arena, first, nimber, &mut found)? {
                return Ok(Known::exactly(nimber));
            }
        }
        let mut values = Vec::new();
        for option in first..self.sums.len() {
            values.push(self.value_of_sum(arena, self.sums[option].clone())?);
        }
        values.sort_unstable();
        Ok(Known::exactly(values.iter().fold(MANY, |mex, &value| mex + u32::from(value == mex))))
    }

    /// Moves the known parts of the options from `first` on into their nimbers. An option that is
    /// then a small nimber is dropped, and noted as `found`.
    #[inline]
    fn sift(&mut self, arena: &Arena, first: usize, found: &mut Known) {
        let mut open = first;
        for option in first..self.sums.len() {
            let mut sum = self.sums[option].clone();
            let mut unknown = sum.parts.start;
            for place in sum.parts.clone() {
                if let Some(value) = self.known(arena, place).value() {
                    sum.nimber ^= value;
                    continue;
                }
                if unknown != place {
                    self.parts.swap(unknown, place);
                }
                unknown += 1;
            }
            sum.parts.end = unknown;
            if sum.parts.is_empty() && sum.nimber < MANY {
                found.0 |= 1 << sum.nimber;
            } else {
                self.sums[open] = sum;
                open += 1;
            }
        }
        self.sums.truncate(open);
    }

    fn put_in_order(&mut self, first: usize) -> Found<()> {
        for sum in &mut self.sums[first..] {
            for Part { part, bulk, .. } in &self.parts[sum.parts.clone()] {
                sum.promise = sum.promise.saturating_add(self.play.promise(part, *bulk)?[0]);
            }
        }
        self.sums[first..].sort_unstable_by_key(|sum| (!sum.promise, sum.parts.start));
        Ok(())
    }

    fn some_option_has(
        &mut self,
        arena: &mut Arena,
        first: usize,
        nimber: u32,
        found: &mut Known,
    ) -> Found<bool> {
        if found.is(nimber).is_some() {
            return Ok(true);
        }
        for option in first..self.sums.len() {
            let mut sum = self.sums[option].clone();
            sum.nimber ^= nimber;
            if self.sum_is_lost(arena, sum)? {
                found.0 |= 1 << nimber;
                return Ok(true);
            }
        }
        Ok(false)
    }
}
