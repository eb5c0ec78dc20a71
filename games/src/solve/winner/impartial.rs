//! Grundy values in normal play, by asking whether `G + *n` is lost. Of a sum, only the values of
//! the smaller parts are needed for that (Lemoine and Viennot, *Nimbers are inevitable*, 2012).

use std::{cmp::Reverse, ops::Range};

use super::{Context, Convention, Fallible, Searchable, ValueRange};
use crate::{Player, rules::ValueBounds, shapes::Key};

/// A Grundy value from this one up is found as a mex, and not by trying one nimber after another.
const LARGE_NIMBER: u32 = 16;
/// Options are looked up this many at a time: their memory is fetched together, and the rest need
/// not be split if one of them settles the matter.
const BATCH: usize = 4;
const IS_VALUE: u32 = 1 << 31;

/// What the table knows of a part, packed into its 32 bits. With [`IS_VALUE`] set the rest is the
/// Grundy value. Otherwise bit `n` says that some option has the value `n`, which rules it out.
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

    /// Whether the part has this value, or `None` if that is not known.
    #[inline]
    fn is(self, nimber: u32) -> Option<bool> {
        match self.value() {
            Some(value) => Some(value == nimber),
            None => (nimber < LARGE_NIMBER && self.0 >> nimber & 1 == 1).then_some(false),
        }
    }
}

#[derive(Clone)]
struct Part<T> {
    part: T,
    key: Key,
    size_hint: u32,
}

/// Some of [`Search::parts`], and a nimber.
#[derive(Clone)]
struct Sum {
    parts: Range<usize>,
    nimber: u32,
    score: i32,
}

pub(super) struct Search<'a, S: Searchable> {
    games: &'a S,
    /// `parts` and `sums` are stacks, with a run of items for each move of the current line.
    parts: Vec<Part<S::Part>>,
    sums: Vec<Sum>,
    options: Vec<S::Part>,
    split: Vec<S::Part>,
    depth: u32,
}

impl<'a, S: Searchable> Search<'a, S> {
    pub fn new(games: &'a S) -> Self {
        Self {
            games,
            parts: Vec::new(),
            sums: Vec::new(),
            options: Vec::new(),
            split: Vec::new(),
            depth: 0,
        }
    }

    /// Whether the second player wins the sum of some parts and a nimber.
    pub fn loses(
        mut self,
        context: &mut Context,
        parts: &[S::Part],
        nimber: u32,
    ) -> Fallible<bool> {
        self.split.extend_from_slice(parts);
        let sum = self.take_split(context, nimber)?;
        self.sum_is_lost(context, sum)
    }

    pub fn grundy(mut self, context: &mut Context, parts: &[S::Part]) -> Fallible<u32> {
        self.split.extend_from_slice(parts);
        let sum = self.take_split(context, 0)?;
        self.value_of_sum(context, sum)
    }

    /// Makes a sum of the parts in `split`, with the largest last. Equal short parts cancel in pairs.
    #[inline(always)]
    fn take_split(&mut self, context: &Context, nimber: u32) -> Fallible<Sum> {
        let first = self.parts.len();
        while let Some(part) = self.split.pop() {
            let key = self.games.key(&part);
            if self.games.is_short(&part)
                && let Some(twin) = self.parts[first..].iter().position(|other| other.key == key)
            {
                self.parts.swap_remove(first + twin);
            } else {
                context.table.prefetch(key);
                self.parts.push(Part { key, size_hint: self.games.size_hint(&part)?, part });
            }
        }
        if self.parts.len() > first + 1 {
            self.parts[first..].sort_unstable_by_key(|part| part.size_hint);
        }
        Ok(Sum { parts: first..self.parts.len(), nimber, score: 0 })
    }

    fn value_of_sum(&mut self, context: &mut Context, sum: Sum) -> Fallible<u32> {
        let mut value = sum.nimber;
        for part in sum.parts {
            value ^= self.value(context, part)?;
        }
        Ok(value)
    }

    fn sum_is_lost(&mut self, context: &mut Context, mut sum: Sum) -> Fallible<bool> {
        let Some(largest) = sum.parts.next_back() else { return Ok(sum.nimber == 0) };
        let nimber = self.value_of_sum(context, sum)?;
        self.has_value(context, largest, nimber)
    }

    #[inline]
    fn known(&self, context: &Context, part: usize) -> Known {
        let Part { part, key, .. } = &self.parts[part];
        match context.table.get(*key) {
            Some(fact) => Known(fact),
            None if matches!(self.games.range(part), ValueRange::Within(ValueBounds::OF_ZERO)) => {
                Known::exactly(0)
            }
            None => Known(0),
        }
    }

    fn value(&mut self, context: &mut Context, part: usize) -> Fallible<u32> {
        let known = self.known(context, part);
        match known.value() {
            Some(value) => Ok(value),
            None => Ok(self.learn(context, part, known, None)?.0 & !IS_VALUE),
        }
    }

    fn has_value(&mut self, context: &mut Context, part: usize, nimber: u32) -> Fallible<bool> {
        let known = self.known(context, part);
        if let Some(answer) = known.is(nimber) {
            return Ok(answer);
        }
        let wanted = (nimber < LARGE_NIMBER).then_some(nimber);
        Ok(self.learn(context, part, known, wanted)?.value() == Some(nimber))
    }

    /// Searches a part until it has its value, or knows that this is not the `wanted` one.
    fn learn(
        &mut self,
        context: &mut Context,
        part: usize,
        known: Known,
        wanted: Option<u32>,
    ) -> Fallible<Known> {
        let began = context.nodes();
        let parts_before = self.parts.len();
        let sums_before = self.sums.len();
        self.depth += 1;
        let known = context.descend(|context| self.by_options(context, part, known, wanted))?;
        self.depth -= 1;
        self.parts.truncate(parts_before);
        self.sums.truncate(sums_before);
        context.remember(self.parts[part].key, known.0, began);
        Ok(known)
    }

    fn by_options(
        &mut self,
        context: &mut Context,
        part: usize,
        mut found: Known,
        wanted: Option<u32>,
    ) -> Fallible<Known> {
        let first = self.sums.len();
        self.games.enter(context.arena, &self.parts[part].part, self.depth)?;
        self.games.options(
            context.arena,
            &self.parts[part].part,
            Player::Left,
            &mut self.options,
        )?;
        context.count_options(self.options.len())?;
        while !self.options.is_empty() {
            let batch = self.sums.len();
            while self.sums.len() < batch + BATCH
                && let Some(option) = self.options.pop()
            {
                self.games.split(&option, Convention::Normal, &mut self.split)?;
                let sum = self.take_split(context, 0)?;
                self.sums.push(sum);
            }
            self.sift(context, batch, &mut found);
            if wanted.is_some_and(|wanted| found.is(wanted).is_some()) {
                self.options.clear();
                return Ok(found);
            }
        }
        self.put_in_order(first)?;

        // One option of the wanted value is cheaper to find than one of each smaller value.
        if let Some(wanted) = wanted
            && self.some_option_has(context, first, wanted, &mut found)?
        {
            return Ok(found);
        }
        for nimber in 0..LARGE_NIMBER {
            if Some(nimber) == wanted {
                return Ok(Known::exactly(nimber));
            }
            if found.is(nimber).is_none() {
                self.sift(context, first, &mut found);
            }
            if !self.some_option_has(context, first, nimber, &mut found)? {
                return Ok(Known::exactly(nimber));
            }
        }
        let mut values = Vec::new();
        for option in first..self.sums.len() {
            values.push(self.value_of_sum(context, self.sums[option].clone())?);
        }
        values.sort_unstable();
        Ok(Known::exactly(
            values.iter().fold(LARGE_NIMBER, |mex, &value| mex + u32::from(value == mex)),
        ))
    }

    /// Moves the known parts of the options from `first` on into their nimbers. An option that is
    /// then a small nimber is dropped, and noted as `found`.
    #[inline]
    fn sift(&mut self, context: &Context, first: usize, found: &mut Known) {
        let mut open = first;
        for option in first..self.sums.len() {
            let mut sum = self.sums[option].clone();
            let mut unknown = sum.parts.start;
            for place in sum.parts.clone() {
                if let Some(value) = self.known(context, place).value() {
                    sum.nimber ^= value;
                    continue;
                }
                if unknown != place {
                    self.parts.swap(unknown, place);
                }
                unknown += 1;
            }
            sum.parts.end = unknown;
            if sum.parts.is_empty() && sum.nimber < LARGE_NIMBER {
                found.0 |= 1 << sum.nimber;
            } else {
                self.sums[open] = sum;
                open += 1;
            }
        }
        self.sums.truncate(open);
    }

    fn put_in_order(&mut self, first: usize) -> Fallible<()> {
        for sum in &mut self.sums[first..] {
            for Part { part, size_hint, .. } in &self.parts[sum.parts.clone()] {
                sum.score =
                    sum.score.saturating_add(self.games.move_order_score(part, *size_hint)?[0]);
            }
        }
        self.sums[first..].sort_unstable_by_key(|sum| (Reverse(sum.score), sum.parts.start));
        Ok(())
    }

    /// Whether an option from `first` on has this value. If so, that is noted in `found`.
    fn some_option_has(
        &mut self,
        context: &mut Context,
        first: usize,
        nimber: u32,
        found: &mut Known,
    ) -> Fallible<bool> {
        if found.is(nimber).is_some() {
            return Ok(true);
        }
        for option in first..self.sums.len() {
            let mut sum = self.sums[option].clone();
            sum.nimber ^= nimber;
            if self.sum_is_lost(context, sum)? {
                found.0 |= 1 << nimber;
                return Ok(true);
            }
        }
        Ok(false)
    }
}
