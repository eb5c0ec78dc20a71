//! Who wins a sum in normal play: its large parts are searched, and its small ones are values.

use smallvec::SmallVec;

use super::{
    play::{Convention, Found, Play, Range},
    values::{Rest, Values},
};
use crate::{Arena, Game, Player, values::known::Key};

/// Added to a sum's key, for each mover.
const TO_MOVE: [Key; 2] =
    [0x9E37_79B9_7F4A_7C15_F39C_C060_5CED_C834, 0x1082_276B_F3A2_7251_F86C_6A11_D0C1_8E95];

/// What the table knows of a sum but for its number. More of a lead never hurts the mover, so
/// one search answers for every lead beyond its own.
#[derive(Clone, Copy)]
struct Leads {
    least_winning: i16,
    greatest_losing: i16,
}

impl Leads {
    #[inline]
    fn of(arena: &Arena, key: Key) -> Self {
        match arena.known.searches.table.get(key) {
            Some(fact) => Self { least_winning: (fact >> 16) as i16, greatest_losing: fact as i16 },
            None => Self { least_winning: i16::MAX, greatest_losing: i16::MIN },
        }
    }

    #[inline]
    fn wins(self, lead: i16) -> Option<bool> {
        let wins = lead >= self.least_winning;
        (wins || lead <= self.greatest_losing).then_some(wins)
    }

    #[inline]
    fn with(mut self, lead: i16, wins: bool) -> u32 {
        match wins {
            true => self.least_winning = self.least_winning.min(lead),
            false => self.greatest_losing = self.greatest_losing.max(lead),
        }
        u32::from(self.least_winning as u16) << 16 | u32::from(self.greatest_losing as u16)
    }
}

/// A sum and its mover, as the table has them.
#[derive(Clone, Copy)]
struct Entry {
    key: Key,
    lead: i16,
}

impl Entry {
    #[inline]
    fn wins(self, arena: &Arena) -> Option<bool> {
        Leads::of(arena, self.key).wins(self.lead)
    }
}

/// A part whose value is not known.
struct Large<T> {
    part: T,
    key: Key,
    bulk: u32,
    range: Range,
    promise: [i32; 2],
}

#[derive(Clone, Default)]
struct Sum {
    /// Places in [`Search::large`].
    large: SmallVec<[u32; 6]>,
    values: Values,
}

/// An option that has to be searched.
#[derive(Clone, Copy)]
struct Candidate {
    entry: Entry,
    promise: i32,
    /// Its place in [`Search::sums`].
    place: u32,
}

/// The ranges of some parts, added up.
#[derive(Clone, Copy)]
struct Total(Option<[Rest; 2]>);

impl Total {
    const ZERO: Self = Self(Some([Rest { first: -1, second: 0, is_exact: true }; 2]));

    #[inline]
    fn plus(self, range: Range) -> Self {
        Self(match (self.0, range) {
            (None, _) | (_, Range::Unknown) => None,
            (Some(rests), Range::AllSmall) => {
                Some(rests.map(|rest| Rest { is_exact: false, ..rest }))
            }
            (Some(rests), Range::Within(margins)) => Some([0, 1].map(|player| {
                let (rest, margin) = (rests[player], margins[player]);
                let (first, second) = (i64::from(margin.first), i64::from(margin.second));
                Rest {
                    first: (rest.first + second).max(rest.second + first),
                    second: rest.second + second,
                    is_exact: rest.is_exact,
                }
            })),
        })
    }

    /// Whether `mover` wins these parts beside `values`, if their ranges tell.
    #[inline]
    fn verdict(self, arena: &mut Arena, values: &Values, mover: Player) -> Found<Option<bool>> {
        let (Some(rests), other) = (self.0, mover.opponent()) else { return Ok(None) };
        if values.is_sure_win(arena, rests[mover as usize], mover, true)? {
            return Ok(Some(true));
        }
        Ok(values.is_sure_win(arena, rests[other as usize], other, false)?.then_some(false))
    }
}

/// Whether `mover` wins the sum of some parts and values.
pub(super) fn wins<P: Play>(
    play: &P,
    arena: &mut Arena,
    parts: &[P::Part],
    values: &[Game],
    mover: Player,
) -> Found<bool> {
    let mut search = Search {
        play,
        large: Vec::new(),
        sums: Vec::new(),
        candidates: Vec::new(),
        options: Vec::new(),
        open: Vec::new(),
        parts: Vec::new(),
        depth: 0,
    };
    let mut sum = Sum::default();
    arena.known.searches.has_room = arena.has_room_for_values();
    for &value in values {
        sum.values.add(arena, value)?;
    }
    for part in parts {
        search.add_part(arena, &mut sum, part.clone(), None)?;
    }
    search.wins(arena, &sum, mover)
}

/// The first three lists are stacks, with one run for each move of the line being followed.
struct Search<'a, P: Play> {
    play: &'a P,
    large: Vec<Large<P::Part>>,
    sums: Vec<Sum>,
    candidates: Vec<Candidate>,
    /// The options of one part, then those that their ranges leave open, then the parts of one.
    options: Vec<P::Part>,
    open: Vec<(P::Part, Range)>,
    parts: Vec<P::Part>,
    depth: u32,
}

impl<P: Play> Search<'_, P> {
    #[inline]
    fn large_parts(&self, sum: &Sum) -> impl Iterator<Item = &Large<P::Part>> {
        sum.large.iter().map(|&place| &self.large[place as usize])
    }

    #[inline]
    fn total(&self, sum: &Sum) -> Total {
        self.large_parts(sum).fold(Total::ZERO, |total, large| total.plus(large.range))
    }

    #[inline]
    fn entry(&self, arena: &Arena, sum: &Sum, mover: Player) -> Entry {
        let (small, lead) = sum.values.key_and_lead(arena, mover);
        let key = small.wrapping_add(TO_MOVE[mover as usize]);
        let key = self.large_parts(sum).fold(key, |key, large| key.wrapping_add(large.key));
        Entry { key, lead }
    }

    /// Whether `mover` wins, if that can be told with no search.
    #[inline]
    fn verdict(&self, arena: &mut Arena, sum: &Sum, mover: Player) -> Found<Option<bool>> {
        match sum.large.is_empty() {
            true => Ok(sum.values.verdict(arena, mover)?),
            false => self.total(sum).verdict(arena, &sum.values, mover),
        }
    }

    #[inline]
    fn add_part(
        &mut self,
        arena: &mut Arena,
        sum: &mut Sum,
        part: P::Part,
        range: Option<Range>,
    ) -> Found<()> {
        let bulk = self.play.bulk(&part)?;
        if let Some(value) = self.play.small_value(arena, &part, bulk)? {
            return Ok(sum.values.add(arena, value)?);
        }
        if self.large_parts(sum).any(|other| other.bulk == bulk)
            && let Some(opposite) = self.play.opposite(&part)?
            && let key = self.play.key(&opposite)
            && let Some(place) = { self.large_parts(sum).position(|other| other.key == key) }
        {
            sum.large.remove(place);
            return Ok(());
        }
        sum.large.push(self.large.len() as u32);
        self.large.push(Large {
            key: self.play.key(&part),
            range: range.unwrap_or_else(|| self.play.range(&part)),
            promise: self.play.promise(&part, bulk)?,
            bulk,
            part,
        });
        Ok(())
    }

    fn wins(&mut self, arena: &mut Arena, sum: &Sum, mover: Player) -> Found<bool> {
        match self.verdict(arena, sum, mover)? {
            Some(wins) => Ok(wins),
            None => self.search(arena, sum, self.entry(arena, sum, mover), mover),
        }
    }

    fn search(&mut self, arena: &mut Arena, sum: &Sum, entry: Entry, mover: Player) -> Found<bool> {
        if let Some(wins) = entry.wins(arena) {
            return Ok(wins);
        }
        let began = arena.known.searches.options_seen;
        let marks = (self.large.len(), self.sums.len(), self.candidates.len());
        self.depth += 1;
        let wins = arena.descend(|arena| match self.with_new_value(arena, sum)? {
            Some(simpler) => self.wins(arena, &simpler, mover),
            None => self.by_moves(arena, sum, mover),
        })?;
        self.depth -= 1;
        self.large.truncate(marks.0);
        self.sums.truncate(marks.1);
        self.candidates.truncate(marks.2);
        arena.remember(entry.key, Leads::of(arena, entry.key).with(entry.lead, wins), began);
        Ok(wins)
    }

    /// The sum with a value in place of a part that has come to count as small.
    #[inline]
    fn with_new_value(&self, arena: &mut Arena, sum: &Sum) -> Found<Option<Sum>> {
        for (place, large) in self.large_parts(sum).enumerate() {
            if let Some(value) = self.play.small_value(arena, &large.part, large.bulk)? {
                let mut simpler = sum.clone();
                simpler.large.remove(place);
                simpler.values.add(arena, value)?;
                return Ok(Some(simpler));
            }
        }
        Ok(None)
    }

    /// Looks at every option for a win that needs no search, before it searches any.
    fn by_moves(&mut self, arena: &mut Arena, sum: &Sum, mover: Player) -> Found<bool> {
        let first = self.candidates.len();
        for place in 0..sum.large.len() {
            if self.offer_moves_in_part(arena, sum, place, mover)? {
                return Ok(true);
            }
        }
        let options = sum.values.options(arena, mover)?;
        arena.see_options(options.len())?;
        for values in options {
            if self.offer(arena, Sum { large: sum.large.clone(), values }, mover)? {
                return Ok(true);
            }
        }
        if self.candidates[first..].iter().any(|option| option.entry.wins(arena) == Some(false)) {
            return Ok(true);
        }
        self.candidates[first..].sort_unstable_by_key(|option| (!option.promise, option.place));
        for next in first..self.candidates.len() {
            let Candidate { entry, place, .. } = self.candidates[next];
            let option = std::mem::take(&mut self.sums[place as usize]);
            if !self.search(arena, &option, entry, mover.opponent())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// [Offers](Self::offer) the moves in one large part, until one is seen to win.
    #[inline]
    fn offer_moves_in_part(
        &mut self,
        arena: &mut Arena,
        sum: &Sum,
        place: usize,
        mover: Player,
    ) -> Found<bool> {
        let Large { part, key, .. } = &self.large[sum.large[place] as usize];
        if self.large_parts(sum).take(place).any(|earlier| earlier.key == *key) {
            return Ok(false);
        }
        self.play.enter(arena, part, self.depth)?;
        self.options.clear();
        self.play.options(arena, part, mover, &mut self.options)?;
        arena.see_options(self.options.len())?;
        let mut rest = sum.clone();
        rest.large.remove(place);

        // A range costs less than a split, and often settles the matter.
        let total = self.total(&rest);
        self.open.clear();
        while let Some(option) = self.options.pop() {
            let range = self.play.range(&option);
            if let Range::Within(_) = range {
                match total.plus(range).verdict(arena, &rest.values, mover.opponent())? {
                    Some(false) => return Ok(true),
                    Some(true) => continue,
                    None => {}
                }
            }
            self.open.push((option, range));
        }

        while let Some((position, range)) = self.open.pop() {
            self.play.split(&position, Convention::Normal, &mut self.parts)?;
            let range = (self.parts.len() == 1).then_some(range);
            let mut option = rest.clone();
            while let Some(part) = self.parts.pop() {
                self.add_part(arena, &mut option, part, range)?;
            }
            if self.offer(arena, option, mover)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Says whether an option is seen to win. If it may yet, it becomes a candidate.
    #[inline]
    fn offer(&mut self, arena: &mut Arena, option: Sum, mover: Player) -> Found<bool> {
        if let Some(loses) = self.verdict(arena, &option, mover.opponent())? {
            return Ok(!loses);
        }
        let entry = self.entry(arena, &option, mover.opponent());
        arena.known.searches.table.prefetch(entry.key);
        let is_all_small = self.large_parts(&option).all(|it| matches!(it.range, Range::AllSmall));
        let promise = self
            .large_parts(&option)
            .fold(option.values.promise(arena, mover, is_all_small), |promise, large| {
                promise.saturating_add(large.promise[mover as usize])
            });
        self.candidates.push(Candidate { entry, promise, place: self.sums.len() as u32 });
        self.sums.push(option);
        Ok(false)
    }
}
