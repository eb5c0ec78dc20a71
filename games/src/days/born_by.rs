//! The values born by a given day, enumerated directly as canonical forms.
//!
//! Two antichains of values from the day before make a canonical form unless an option reverses.
//! A reply to an option is from two days before, and how the form compares with such a value
//! depends only on which of them each side's options reach. So antichains fall into a few
//! thousand classes, whole pairs of classes are canonical or not, and no value comes twice.

use std::ops::Range;

use hashbrown::HashMap;

use crate::{Arena, Error, Game, Options, Player, Result};

/// More antichains a side than this make far more values than can be visited.
const MAX_ANTICHAINS: usize = 2_000_000;

/// A class of values that holds the options of its members.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    All,
    AllSmall,
    Reduced,
    /// Hereditarily transitive: what two moves in a row reach, one move reaches or betters.
    Transitive,
}

/// Why a day cannot be enumerated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TooMany {
    #[error("there are too many values to list")]
    Values,
    #[error(transparent)]
    Engine(#[from] Error),
}

/// One player's possible sets of options, grouped by class.
#[derive(Clone, Default)]
struct Side {
    /// Places in `BornBy::options`; antichain `i` is `members[starts[i]..starts[i + 1]]`.
    members: Vec<u16>,
    starts: Vec<u32>,
    /// How many antichains each stands for.
    weights: Vec<u64>,
    classes: Vec<SideClass>,
}

#[derive(Clone)]
struct SideClass {
    antichains: Range<usize>,
    weight: u64,
    /// Which set of earlier values its options reach, as a place in the side's list of those.
    reach: usize,
    /// The earlier values that are replies to its options.
    replies: u32,
    /// Whether it is the empty antichain, which is alone in its class.
    empty: bool,
}

impl Side {
    fn antichain(&self, index: usize) -> &[u16] {
        &self.members[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    fn games(&self, index: usize, options: &[Game]) -> Options {
        self.antichain(index).iter().map(|&place| options[usize::from(place)]).collect()
    }
}

/// An enumeration that belongs to no arena, and is the same in every process.
pub struct BornBy {
    class: Class,
    /// The forms of the values that may be options, in id order.
    options: Vec<Vec<u8>>,
    sides: [Side; 2],
    /// For each left and right reach: the earlier values that each player likes no better than
    /// the form.
    beaten: Vec<Vec<[u32; 2]>>,
    /// For each left class: the forms that one of its antichains is in, and what they stand for.
    partners: Vec<(u64, u64)>,
}

impl BornBy {
    /// The values of `class` born by `day`, with at most `max_options` canonical options a side.
    ///
    /// With `merge`, one form stands for all those whose sides agree in everything that the
    /// outcome, thermograph, birthday, option counts and all-smallness depend on.
    pub fn new(day: u32, class: Class, max_options: usize, merge: bool) -> Result<Self, TooMany> {
        if day > 4 {
            return Err(TooMany::Values);
        }
        let arena = &mut Arena::default();
        let (mut earlier, mut options) = (Vec::new(), Vec::new());
        for _ in 0..day {
            let values =
                Self::over(arena, &earlier, &options, class, usize::MAX, false)?.list(arena)?;
            earlier = std::mem::replace(&mut options, values);
        }
        Self::over(arena, &earlier, &options, class, max_options, merge && class != Class::Reduced)
    }

    /// All the values, in id order.
    pub(crate) fn list(&self, arena: &mut Arena) -> Result<Vec<Game>> {
        let options = self.options_in(arena)?;
        let mut values = Vec::new();
        for left in 0..self.left_sides() {
            self.visit(arena, &options, left, |arena, game, _| -> Result<()> {
                values.push((arena.id(game)?, game));
                Ok(())
            })?;
        }
        values.sort_unstable_by_key(|&(id, _)| id);
        Ok(values.into_iter().map(|(_, game)| game).collect())
    }

    fn over(
        arena: &mut Arena,
        earlier: &[Game],
        options: &[Game],
        class: Class,
        max_options: usize,
        merge: bool,
    ) -> Result<Self, TooMany> {
        let antichains = antichains(arena, options, class, max_options)?;
        let mut grouped = |player| {
            let sorter = Sorter { earlier, options, class, player, merge };
            sorter.group(arena, &antichains)
        };
        let ((left, left_reaches), (right, right_reaches)) =
            (grouped(Player::Left)?, grouped(Player::Right)?);
        let mut earlier_options = Vec::new();
        for &game in earlier {
            let [l, r] = Player::BOTH.map(|player| arena.options(game, player));
            earlier_options.push([mask(earlier, &l?), mask(earlier, &r?)]);
        }
        let beaten_by = |l, r| beaten([l, r], &earlier_options);
        let mut forms = vec![Vec::new(); options.len()];
        for (&option, form) in options.iter().zip(&mut forms) {
            arena.write_form(option, form)?;
        }
        let mut all = Self {
            class,
            options: forms,
            beaten: (left_reaches.iter())
                .map(|&l| right_reaches.iter().map(|&r| beaten_by(l, r)).collect())
                .collect(),
            sides: [left, right],
            partners: Vec::new(),
        };
        all.partners = (all.sides[0].classes.iter())
            .map(|left| {
                all.canonical_partners(left).fold((0, 0), |(forms, values), right| {
                    (forms + right.antichains.len() as u64, values + right.weight)
                })
            })
            .collect();
        Ok(all)
    }

    fn canonical_partners<'a>(
        &'a self,
        left: &'a SideClass,
    ) -> impl Iterator<Item = &'a SideClass> {
        let beaten = &self.beaten[left.reach];
        self.sides[1].classes.iter().filter(move |right| {
            let [by_left, by_right] = beaten[right.reach];
            (left.replies & by_left) | (right.replies & by_right) == 0
                && (self.class != Class::AllSmall || left.empty == right.empty)
        })
    }

    /// How many values there are: exactly, but for the reduced class, where it is an upper bound.
    pub fn values(&self) -> u64 {
        let classes = self.sides[0].classes.iter().zip(&self.partners);
        classes.map(|(left, partners)| left.weight * partners.1).sum()
    }

    /// How many sets of left options there are to [`visit`](Self::visit).
    pub fn left_sides(&self) -> usize {
        self.sides[0].weights.len()
    }

    /// For each set of left options in turn, how many forms visiting it looks at.
    pub fn forms_by_left_side(&self) -> impl Iterator<Item = u64> {
        let classes = self.sides[0].classes.iter().zip(&self.partners);
        classes.flat_map(|(left, partners)| left.antichains.clone().map(|_| partners.0))
    }

    /// Brings the possible options into an arena, for [`visit`](Self::visit).
    pub fn options_in(&self, arena: &mut Arena) -> Result<Vec<Game>> {
        self.options.iter().map(|form| arena.read_form(form)).collect()
    }

    /// Calls `each` with every value that has the given set of left options, and with the number
    /// of values that it stands for.
    pub fn visit<E: From<Error>>(
        &self,
        arena: &mut Arena,
        options: &[Game],
        left_side: usize,
        mut each: impl FnMut(&mut Arena, Game, u64) -> Result<(), E>,
    ) -> Result<(), E> {
        let [lefts, rights] = &self.sides;
        let class = lefts.classes.partition_point(|class| class.antichains.end <= left_side);
        let mut left = lefts.games(left_side, options);
        for partner in self.canonical_partners(&lefts.classes[class]) {
            for right_side in partner.antichains.clone() {
                let mut right = rights.games(right_side, options);

                let game = arena.canonical(&mut left, &mut right)?;
                if self.class != Class::Reduced || arena.reduced(game)? == game {
                    each(arena, game, lefts.weights[left_side] * rights.weights[right_side])?;
                }
            }
        }
        Ok(())
    }
}

/// Which of `all` are among `some`.
fn mask(all: &[Game], some: &[Game]) -> u32 {
    all.iter().rev().fold(0, |mask, game| mask << 1 | u32::from(some.contains(game)))
}

/// The earlier values `X` that each player likes no better than a form with these reaches.
/// For Left, `X <= G` unless some `G^R <= X` or some `X^L >= G`.
fn beaten(reaches: [u32; 2], earlier_options: &[[u32; 2]]) -> [u32; 2] {
    let mut beaten = [0; 2];
    // Each pass settles one more day, and the earlier values are from days 0 to 2.
    for _ in 0..3 {
        beaten = [0, 1].map(|side| {
            let spared = |options: &[u32; 2]| options[side] & beaten[1 - side] == 0;
            let mask = earlier_options.iter().rev().fold(0, |m, x| m << 1 | u32::from(spared(x)));
            mask & !reaches[1 - side]
        });
    }
    beaten
}

/// The antichains of at most `max_size` options, as one side with no classes yet.
fn antichains(
    arena: &mut Arena,
    options: &[Game],
    class: Class,
    max_size: usize,
) -> Result<Side, TooMany> {
    let mut later_confused = vec![Vec::new(); options.len()];
    for (a, &g) in options.iter().enumerate().filter(|_| max_size > 1) {
        for (b, &h) in options.iter().enumerate().skip(a + 1) {
            let comparable = match class {
                Class::Reduced => {
                    arena.nearly_favours(Player::Left, g, h)?
                        || arena.nearly_favours(Player::Left, h, g)?
                }
                _ => arena.compare(g, h)?.is_some(),
            };
            if !comparable {
                later_confused[a].push(b as u16);
            }
        }
    }
    let mut side = Side { starts: vec![0], ..Side::default() };
    let mut pending = vec![(Vec::new(), Vec::from_iter(0..options.len() as u16))];
    while let Some((chosen, candidates)) = pending.pop() {
        side.members.extend(&chosen);
        side.starts.push(side.members.len() as u32);
        if side.starts.len() > MAX_ANTICHAINS {
            return Err(TooMany::Values);
        }
        for &next in candidates.iter().filter(|_| chosen.len() < max_size) {
            let confused = later_confused[usize::from(next)].iter().copied();
            let rest = match chosen.len() + 1 < max_size {
                true => confused.filter(|other| candidates.binary_search(other).is_ok()).collect(),
                false => Vec::new(),
            };
            pending.push(([&chosen[..], &[next]].concat(), rest));
        }
    }
    Ok(side)
}

/// Sorts antichains into one player's classes.
struct Sorter<'a> {
    earlier: &'a [Game],
    options: &'a [Game],
    class: Class,
    player: Player,
    merge: bool,
}

impl Sorter<'_> {
    /// The side, and its distinct reaches.
    fn group(&self, arena: &mut Arena, antichains: &Side) -> Result<(Side, Vec<u32>)> {
        let mut facts = Vec::new();
        for &option in self.options {
            facts.push(self.masks(arena, option)?);
        }
        let mut entries: Vec<((u32, u32, bool), usize, u64)> = Vec::new();
        let mut alike: HashMap<_, usize> = HashMap::new();
        for index in 0..antichains.starts.len() - 1 {
            let members =
                antichains.antichain(index).iter().map(|&place| facts[usize::from(place)]);
            let [reach, replies, twice] =
                members.fold([0; 3], |a, b| [0, 1, 2].map(|i| a[i] | b[i]));
            if self.class == Class::Transitive && twice & !reach != 0 {
                continue;
            }
            if self.merge {
                let games = antichains.games(index, self.options);
                let key = (reach, replies, self.summary(arena, &games)?);
                let place = *alike.entry(key).or_insert(entries.len());
                if let Some(entry) = entries.get_mut(place) {
                    entry.2 += 1;
                    continue;
                }
            }
            entries.push(((reach, replies, antichains.antichain(index).is_empty()), index, 1));
        }
        entries.sort_unstable();
        let (mut side, mut reaches) = (Side { starts: vec![0], ..Side::default() }, Vec::new());
        for class in entries.chunk_by(|a, b| a.0 == b.0) {
            let (reach, replies, empty) = class[0].0;
            if reaches.last() != Some(&reach) {
                reaches.push(reach);
            }
            let first = side.weights.len();
            for &(_, index, weight) in class {
                side.members.extend(antichains.antichain(index));
                side.starts.push(side.members.len() as u32);
                side.weights.push(weight);
            }
            side.classes.push(SideClass {
                antichains: first..side.weights.len(),
                weight: side.weights[first..].iter().sum(),
                reach: reaches.len() - 1,
                replies,
                empty,
            });
        }
        Ok((side, reaches))
    }

    /// The earlier values that an option reaches (equals or betters), that are replies to it, and
    /// that a second move by the same player gives.
    fn masks(&self, arena: &mut Arena, option: Game) -> Result<[u32; 3]> {
        let mut reach = 0;
        for (bit, &game) in self.earlier.iter().enumerate() {
            reach |= u32::from(arena.favours(self.player, option, game)?) << bit;
        }
        let replies = mask(self.earlier, &arena.options(option, self.player.opponent())?);
        Ok([reach, replies, mask(self.earlier, &arena.options(option, self.player)?)])
    }

    fn summary(
        &self,
        arena: &mut Arena,
        games: &[Game],
    ) -> Result<(Option<u32>, usize, u64, bool)> {
        let (mut birthday, mut all_small) = (0, true);
        for &game in games {
            birthday = birthday.max(arena.birthday(game)?);
            all_small &= arena.is_all_small(game)?;
        }
        Ok((arena.best_reply_wall(self.player, games)?, games.len(), birthday, all_small))
    }
}
