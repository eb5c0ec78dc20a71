//! Who wins a sum in normal play: its large parts are searched, and its small ones are values.

mod hand_tied;

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::{
    Context, Convention, Fallible, Searchable, ValueRange,
    value_sum::{RestBounds, ValueSum},
};
use crate::{Game, Player, shapes::Key, solve::strips::score_with_strips};

/// Added to a sum's key, for each mover.
const TO_MOVE: [Key; 2] =
    [0x9E37_79B9_7F4A_7C15_F39C_C060_5CED_C834, 0x1082_276B_F3A2_7251_F86C_6A11_D0C1_8E95];

/// What the table knows of a sum. A sum is filed without its part that is a number; that part, as
/// the mover sees it, is the mover's *lead*, in 256ths of a move. A greater lead never hurts the
/// mover, so a win holds for every greater lead, and a loss for every smaller one.
#[derive(Clone, Copy)]
struct Leads {
    least_winning: i16,
    greatest_losing: i16,
}

impl Leads {
    #[inline]
    fn of(context: &Context, key: Key) -> Self {
        match context.table.get(key) {
            Some(fact) => Self { least_winning: (fact >> 16) as i16, greatest_losing: fact as i16 },
            None => Self { least_winning: i16::MAX, greatest_losing: i16::MIN },
        }
    }

    #[inline]
    fn wins(self, lead: i16) -> Option<bool> {
        let wins = lead >= self.least_winning;
        (wins || lead <= self.greatest_losing).then_some(wins)
    }

    /// The fact to store in the table, once the result for one more lead is known.
    #[inline]
    fn with(mut self, lead: i16, wins: bool) -> u32 {
        if wins {
            self.least_winning = self.least_winning.min(lead);
        } else {
            self.greatest_losing = self.greatest_losing.max(lead);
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
    fn wins(self, context: &Context) -> Option<bool> {
        Leads::of(context, self.key).wins(self.lead)
    }
}

/// A part whose value is not known.
struct LargePart<T> {
    part: T,
    key: Key,
    size_hint: u32,
    range: ValueRange,
    score: [i32; 2],
}

#[derive(Clone, Default)]
struct Sum {
    /// Places in [`Search::large`].
    large: SmallVec<[u32; 6]>,
    values: ValueSum,
}

/// An option of one part, before it is split.
struct OpenOption<T> {
    position: T,
    range: ValueRange,
    /// The mean of the mover's strips in the whole sum after the move, if there are any.
    mean: Option<i64>,
}

/// An option that has to be searched.
#[derive(Clone, Copy)]
struct Candidate {
    entry: Entry,
    score: i32,
    /// Its place in [`Search::sums`].
    place: u32,
}

/// Both players' bounds on the sum of some parts, or `None` if some part has no known range.
#[derive(Clone, Copy)]
struct TotalRange(Option<[RestBounds; 2]>);

impl TotalRange {
    const ZERO: Self = Self(Some([RestBounds::OF_ZERO; 2]));

    #[inline]
    fn plus(self, range: ValueRange) -> Self {
        Self(match (self.0, range) {
            (None, _) | (_, ValueRange::Unknown) => None,
            (Some(rests), ValueRange::AllSmall) => {
                Some(rests.map(|rest| RestBounds { is_exact: false, ..rest }))
            }
            (Some(rests), ValueRange::Within(bounds)) => Some([0, 1].map(|player| {
                let rest = rests[player];
                let first = i64::from(bounds[player].first);
                let second = i64::from(bounds[player].second);
                // Moving second, the player answers in whichever part the opponent moved in. Moving
                // first, the player starts in the better of the two, and is second in the other.
                RestBounds {
                    first: (rest.first + second).max(rest.second + first),
                    second: rest.second + second,
                    is_exact: rest.is_exact,
                }
            })),
        })
    }

    /// Whether `mover` wins these parts beside `values`, if their ranges tell.
    #[inline]
    fn verdict(
        self,
        context: &mut Context,
        values: &ValueSum,
        mover: Player,
    ) -> Fallible<Option<bool>> {
        let Some(rests) = self.0 else { return Ok(None) };
        let other = mover.opponent();
        if values.is_sure_win(context, rests[mover as usize], mover, true)? {
            return Ok(Some(true));
        }
        Ok(values.is_sure_win(context, rests[other as usize], other, false)?.then_some(false))
    }
}

/// Whether `mover` wins the sum of some parts and values.
pub(super) fn wins<S: Searchable>(
    games: &S,
    context: &mut Context,
    parts: &[S::Part],
    values: &[Game],
    mover: Player,
) -> Fallible<bool> {
    let mut search = Search {
        games,
        large: Vec::new(),
        sums: Vec::new(),
        candidates: Vec::new(),
        options: Vec::new(),
        open: Vec::new(),
        parts: Vec::new(),
        strips: Vec::new(),
        depth: 0,
    };
    let mut sum = Sum::default();
    context.own.had_room_for_values = context.has_room_for_values();
    for &value in values {
        sum.values.add(context, value)?;
    }
    for part in parts {
        search.add_part(context, &mut sum, part.clone(), None)?;
    }
    search.wins(context, &sum, mover)
}

/// `large`, `sums` and `candidates` are stacks, with a run of items for each move of the current
/// line. There is one sum for each candidate.
struct Search<'a, S: Searchable> {
    games: &'a S,
    large: Vec<LargePart<S::Part>>,
    sums: Vec<Sum>,
    candidates: Vec<Candidate>,
    /// The options of one part.
    options: Vec<S::Part>,
    /// Those of the options that their ranges do not settle.
    open: Vec<OpenOption<S::Part>>,
    /// The parts of one option.
    parts: Vec<S::Part>,
    /// The values of the strips of one sum.
    strips: Vec<Game>,
    depth: u32,
}

impl<S: Searchable> Search<'_, S> {
    #[inline]
    fn large_parts(&self, sum: &Sum) -> impl Iterator<Item = &LargePart<S::Part>> {
        sum.large.iter().map(|&place| &self.large[place as usize])
    }

    #[inline]
    fn total(&self, sum: &Sum) -> TotalRange {
        self.large_parts(sum).fold(TotalRange::ZERO, |total, large| total.plus(large.range))
    }

    #[inline]
    fn entry(&self, context: &Context, sum: &Sum, mover: Player) -> Entry {
        let (small, lead) = sum.values.key_and_lead(context, mover);
        let key = small.wrapping_add(TO_MOVE[mover as usize]);
        let key = self.large_parts(sum).fold(key, |key, large| key.wrapping_add(large.key));
        Entry { key, lead }
    }

    /// Whether `mover` wins, if that can be told with no search.
    #[inline]
    fn verdict(&self, context: &mut Context, sum: &Sum, mover: Player) -> Fallible<Option<bool>> {
        if sum.large.is_empty() {
            Ok(sum.values.verdict(context, mover)?)
        } else {
            self.total(sum).verdict(context, &sum.values, mover)
        }
    }

    /// Adds a part to a sum: as its value if it is small, and not at all if it cancels another.
    #[inline]
    fn add_part(
        &mut self,
        context: &mut Context,
        sum: &mut Sum,
        part: S::Part,
        range: Option<ValueRange>,
    ) -> Fallible<()> {
        let size_hint = self.games.size_hint(&part)?;
        if let Some(value) = self.games.small_value(context, &part, size_hint)? {
            return Ok(sum.values.add(context, value)?);
        }
        if self.large_parts(sum).any(|other| other.size_hint == size_hint)
            && self.games.is_short(&part)
            && let Some(negative) = self.games.negative(&part)?
            && let key = self.games.key(&negative)
            && let Some(place) = { self.large_parts(sum).position(|other| other.key == key) }
        {
            sum.large.remove(place);
            return Ok(());
        }
        sum.large.push(self.large.len() as u32);
        self.large.push(LargePart {
            key: self.games.key(&part),
            range: range.unwrap_or_else(|| self.games.range(&part)),
            score: self.games.move_order_score(&part, size_hint)?,
            size_hint,
            part,
        });
        Ok(())
    }

    fn wins(&mut self, context: &mut Context, sum: &Sum, mover: Player) -> Fallible<bool> {
        match self.verdict(context, sum, mover)? {
            Some(wins) => Ok(wins),
            None => self.search(context, sum, self.entry(context, sum, mover), mover),
        }
    }

    fn search(
        &mut self,
        context: &mut Context,
        sum: &Sum,
        entry: Entry,
        mover: Player,
    ) -> Fallible<bool> {
        if let Some(wins) = entry.wins(context) {
            return Ok(wins);
        }
        let began = context.nodes();
        let large_before = self.large.len();
        let candidates_before = self.candidates.len();
        self.depth += 1;
        let wins = context.descend(|context| match self.with_new_value(context, sum)? {
            Some(simpler) => self.wins(context, &simpler, mover),
            None => self.by_moves(context, sum, mover),
        })?;
        self.depth -= 1;
        self.large.truncate(large_before);
        self.sums.truncate(candidates_before);
        self.candidates.truncate(candidates_before);
        context.remember(entry.key, Leads::of(context, entry.key).with(entry.lead, wins), began);
        Ok(wins)
    }

    /// The sum with a value in place of a part that has come to count as small, if there is one.
    #[inline]
    fn with_new_value(&self, context: &mut Context, sum: &Sum) -> Fallible<Option<Sum>> {
        for (place, large) in self.large_parts(sum).enumerate() {
            if let Some(value) = self.games.small_value(context, &large.part, large.size_hint)? {
                let mut simpler = sum.clone();
                simpler.large.remove(place);
                simpler.values.add(context, value)?;
                return Ok(Some(simpler));
            }
        }
        Ok(None)
    }

    /// Looks at every option for a win that needs no search, before it searches any.
    fn by_moves(&mut self, context: &mut Context, sum: &Sum, mover: Player) -> Fallible<bool> {
        if self.wins_hand_tied(context, sum, mover)? {
            return Ok(true);
        }
        let first = self.candidates.len();
        for place in 0..sum.large.len() {
            if self.offer_moves_in_part(context, sum, place, mover)? {
                return Ok(true);
            }
        }
        let options = sum.values.options(context, mover)?;
        context.count_options(options.len())?;
        for values in options {
            let option = Sum { large: sum.large.clone(), values };
            let mean = self.mean_of_strips(context, &option, mover)?;
            if self.offer(context, option, mean, mover)? {
                return Ok(true);
            }
        }
        if self.candidates[first..].iter().any(|option| option.entry.wins(context) == Some(false)) {
            return Ok(true);
        }
        self.candidates[first..]
            .sort_unstable_by_key(|option| (Reverse(option.score), option.place));
        for next in first..self.candidates.len() {
            let Candidate { entry, place, .. } = self.candidates[next];
            let option = std::mem::take(&mut self.sums[place as usize]);
            if !self.search(context, &option, entry, mover.opponent())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// [Offers](Self::offer) the moves in one large part, until one is seen to win.
    #[inline]
    fn offer_moves_in_part(
        &mut self,
        context: &mut Context,
        sum: &Sum,
        place: usize,
        mover: Player,
    ) -> Fallible<bool> {
        let LargePart { part, key, .. } = &self.large[sum.large[place] as usize];
        if self.large_parts(sum).take(place).any(|earlier| earlier.key == *key) {
            return Ok(false);
        }
        self.games.enter(context.arena, part, self.depth)?;
        self.options.clear();
        self.games.options(context.arena, part, mover, &mut self.options)?;
        context.count_options(self.options.len())?;
        let mut rest = sum.clone();
        rest.large.remove(place);

        // A range costs less than a split, and often settles the matter.
        let total = self.total(&rest);
        self.open.clear();
        while let Some(option) = self.options.pop() {
            let range = self.games.range(&option);
            if let ValueRange::Within(_) = range {
                match total.plus(range).verdict(context, &rest.values, mover.opponent())? {
                    Some(false) => return Ok(true),
                    Some(true) => continue,
                    None => {}
                }
            }
            self.open.push(OpenOption { position: option, range, mean: None });
        }
        if S::HAS_STRIPS {
            // A move seldom raises the opponent's mean, so that is looked at only if it is positive now.
            if self.mean_of_strips(context, sum, mover.opponent())? > Some(0) {
                self.drop_options_that_lose(context, &rest, mover.opponent())?;
            }
            if self.an_option_wins_hand_tied(context, &rest, mover)? {
                return Ok(true);
            }
        }

        while let Some(OpenOption { position, range, mean }) = self.open.pop() {
            self.games.split(&position, Convention::Normal, &mut self.parts)?;
            let range = (self.parts.len() == 1).then_some(range);
            let mut option = rest.clone();
            while let Some(part) = self.parts.pop() {
                self.add_part(context, &mut option, part, range)?;
            }
            if self.offer(context, option, mean, mover)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Says whether an option is seen to win at once. An unsettled one becomes a candidate. `mean` is
    /// that of the mover's strips in it.
    #[inline]
    fn offer(
        &mut self,
        context: &mut Context,
        option: Sum,
        mean: Option<i64>,
        mover: Player,
    ) -> Fallible<bool> {
        if let Some(opponent_wins) = self.verdict(context, &option, mover.opponent())? {
            return Ok(!opponent_wins);
        }
        let entry = self.entry(context, &option, mover.opponent());
        context.table.prefetch(entry.key);
        let is_all_small =
            self.large_parts(&option).all(|it| matches!(it.range, ValueRange::AllSmall));
        let score = self
            .large_parts(&option)
            .fold(option.values.move_order_score(context, mover, is_all_small), |score, large| {
                score.saturating_add(large.score[mover as usize])
            });
        let score = mean.map_or(score, |mean| score_with_strips(score.into(), mean));
        self.candidates.push(Candidate { entry, score, place: self.sums.len() as u32 });
        self.sums.push(option);
        Ok(false)
    }
}
