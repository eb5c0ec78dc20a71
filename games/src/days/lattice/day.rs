//! The values born by a day, as the down-sets of an order.
//!
//! The values born by day `n + 1` are a distributive lattice whose join-irreducibles are `g` and
//! `{g|-n}`, for each `g` born by day `n` (Fraser, Hirshberg and Wolfe, Integers 5(2), A06). A
//! value `X` is the set of those at most `X`: it holds `g` when `g <= X`, and `{g|-n}` when
//! `X <= g` fails.

use std::{cmp::Reverse, sync::OnceLock};

use super::{Interval, Order, Set};
use crate::{Arena, BornBy, Class, Game, Options, Result, TooMany};

/// The order of a day needs a list of the day before, and day four cannot be listed.
pub const LAST_DAY: u32 = 4;

/// The lattice of one day. It holds no handles, and is the same in every process.
pub struct Day {
    /// Holds the forms of the values of the day before, sorted by height in their order and then by
    /// id. If `g` is the `i`th, element `i` is `{g|-n}` and element `options.len() + i` is `g`.
    options: Vec<Vec<u8>>,
    order: Order,
    mirror: Vec<usize>,
}

impl Day {
    /// The lattice of a day up to [`LAST_DAY`], built when it is first asked for.
    pub fn shared(day: u32) -> Option<&'static Self> {
        static DAYS: [OnceLock<Day>; LAST_DAY as usize + 1] = [const { OnceLock::new() }; _];
        let build = || Self::new(day).expect("the first days are within every limit");
        Some(DAYS.get(day as usize)?.get_or_init(build))
    }

    fn new(day: u32) -> Result<Self, TooMany> {
        let arena = &mut Arena::default();
        let mut options = Vec::new();
        if day > 0 {
            options = BornBy::new(day - 1, Class::All, usize::MAX, false)?.list(arena)?;
        }
        let at_most = sort_by_height(arena, &mut options)?;
        let count = options.len();
        // Elements of one half are ordered as their `g`. And `{g|-n} <= h` unless `h <= g`.
        let order =
            Order::new(2 * count, |a, b| match (a.checked_sub(count), b.checked_sub(count)) {
                (None, Some(b)) => !at_most[b][a],
                (Some(a), Some(b)) => at_most[a][b],
                _ => at_most[a][b],
            });

        // `-X` holds `g` just when `X` lacks `{-g|-n}`.
        let mut mirror = vec![0; 2 * count];
        let mut forms = vec![Vec::new(); count];
        for (index, &option) in options.iter().enumerate() {
            arena.write_form(option, &mut forms[index])?;
            let negative = arena.negate(option)?;
            let opposite = options.iter().position(|&other| other == negative);
            let opposite = count + opposite.expect("a day holds the negatives of its values");
            mirror[index] = opposite;
            mirror[opposite] = index;
        }
        Ok(Self { options: forms, order, mirror })
    }

    pub fn order(&self) -> &Order {
        &self.order
    }

    /// Returns the map that negates values: `-X` holds `e` exactly when `X` lacks `mirror()[e]`.
    pub fn mirror(&self) -> &[usize] {
        &self.mirror
    }

    /// Brings the values of the day before into an arena, for [`value`](Self::value).
    pub fn options_in(&self, arena: &mut Arena) -> Result<Vec<Game>> {
        self.options.iter().map(|form| arena.read_form(form)).collect()
    }

    /// Returns the interval of values from `low` to `high`, which must both be born by this day.
    pub fn between(&self, arena: &mut Arena, low: Game, high: Game) -> Result<Interval> {
        Ok(Interval { least: self.down_set(arena, low)?, greatest: self.down_set(arena, high)? })
    }

    /// The down-set of a value, which must be born by this day.
    pub fn down_set(&self, arena: &mut Arena, game: Game) -> Result<Set> {
        let mut lower = Vec::new();
        let mut upper = Vec::new();
        for option in self.options_in(arena)? {
            lower.push(!arena.le(game, option)?);
            upper.push(arena.le(option, game)?);
        }
        Ok([lower, upper].concat())
    }

    /// Returns the value of a down-set. Left's options are the maximal `g` for which it holds
    /// `{g|-n}`, and Right's are the minimal `g` that it lacks.
    pub fn value(&self, arena: &mut Arena, options: &[Game], set: &[bool]) -> Result<Game> {
        let count = options.len();
        let mut left = Options::new();
        let mut right = Options::new();
        for (index, &option) in options.iter().enumerate() {
            if set[index] && !self.order.upper_covers(index).any(|e| e < count && set[e]) {
                left.push(option);
            }
            let own = count + index;
            if !set[own] && !self.order.lower_covers(own).any(|e| e >= count && !set[e]) {
                right.push(option);
            }
        }
        arena.simplify(&[left, right])
    }
}

/// Sorts values by the longest chain below each, keeping ties in order. In the matrix that is
/// returned, entry `[a][b]` says whether value `a` is at most value `b`.
fn sort_by_height(arena: &mut Arena, values: &mut Vec<Game>) -> Result<Vec<Set>> {
    let mut at_most = Vec::new();
    for &g in values.iter() {
        at_most.push(values.iter().map(|&h| arena.le(g, h)).collect::<Result<Set>>()?);
    }
    let mut upwards: Vec<usize> = (0..values.len()).collect();
    // A value has more values above it than any greater value has, so this puts it before them.
    upwards.sort_by_cached_key(|&g| Reverse(at_most[g].iter().filter(|&&is_le| is_le).count()));
    let mut heights = vec![0; values.len()];
    for (done, &g) in upwards.iter().enumerate() {
        for &h in upwards[done + 1..].iter().filter(|&&h| at_most[g][h]) {
            heights[h] = heights[h].max(heights[g] + 1);
        }
    }
    upwards.sort_unstable_by_key(|&g| (heights[g], g));
    *values = upwards.iter().map(|&g| values[g]).collect();
    Ok(upwards.iter().map(|&g| upwards.iter().map(|&h| at_most[g][h]).collect()).collect())
}
