//! The values born by a given day, enumerated directly as canonical forms.
//!
//! A value born by day `n` has an antichain of *options* from day `n - 1` on each side. Two such
//! antichains make a canonical form unless an option is reversible, through a reply that is one of
//! the *earlier* values, from day `n - 2`. How the form compares with an earlier value depends only
//! on each side's *reach*: the earlier values that one of its options equals or betters.
//!
//! So antichains with the same reach and replies form a *group*. There are a few thousand groups.
//! A left group and a right group make only canonical forms or none, and no value is listed twice.

use std::ops::Range;

use hashbrown::HashMap;

use crate::{Arena, Error, Game, Options, Player, Result};

/// With more antichains on a side than this, there are far more values than can be visited.
const MAX_ANTICHAINS: usize = 2_000_000;

/// A class of values that is closed under taking options.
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

/// One player's possible sets of options, sorted into groups.
#[derive(Clone, Default)]
struct Side {
    /// Antichain `i` is `members[starts[i]..starts[i + 1]]`, as indices into `BornBy::options`.
    members: Vec<u16>,
    starts: Vec<u32>,
    /// Each antichain stands for this many, which is 1 unless alike ones have been merged.
    weights: Vec<u64>,
    groups: Vec<Group>,
}

#[derive(Clone)]
struct Group {
    antichains: Range<usize>,
    weight: u64,
    /// Its reach has this index among the distinct reaches of the side.
    reach: usize,
    /// Has a bit for each earlier value that is a reply to one of its options.
    replies: u32,
    /// Whether it is the empty antichain, which is alone in its group.
    empty: bool,
}

impl Side {
    fn antichain(&self, index: usize) -> &[u16] {
        &self.members[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    fn games(&self, index: usize, options: &[Game]) -> Options {
        self.antichain(index).iter().map(|&member| options[usize::from(member)]).collect()
    }
}

/// An enumeration of a day. It holds no handles, and is the same in every process.
pub struct BornBy {
    class: Class,
    /// Holds the forms of the values that may be options, sorted by id.
    options: Vec<Vec<u8>>,
    sides: [Side; 2],
    /// Holds [`beaten`] for each left reach and each right reach.
    beaten: Vec<Vec<[u32; 2]>>,
    /// Has an entry for each left group.
    partners: Vec<Partners>,
}

/// Counts the right sides that make a canonical form with any one left side of a group.
#[derive(Default)]
struct Partners {
    forms: u64,
    /// They stand for this many, if alike ones have been merged.
    weight: u64,
}

impl BornBy {
    /// Enumerates the values of `class` born by `day` that have at most `max_options` canonical
    /// options on each side.
    ///
    /// With `merge`, one form stands for all those whose sides agree in everything that the
    /// outcome, thermograph, birthday, option counts and all-smallness depend on. It is ignored for
    /// the reduced class, whose forms must be tested one by one.
    pub fn new(day: u32, class: Class, max_options: usize, merge: bool) -> Result<Self, TooMany> {
        if day > 4 {
            return Err(TooMany::Values);
        }
        let arena = &mut Arena::default();
        let mut earlier = Vec::new();
        let mut options = Vec::new();
        for _ in 0..day {
            let next_day = Self::from_options(arena, &earlier, &options, class, usize::MAX, false)?;
            earlier = std::mem::replace(&mut options, next_day.list(arena)?);
        }
        let merge = merge && class != Class::Reduced;
        Self::from_options(arena, &earlier, &options, class, max_options, merge)
    }

    /// Lists all the values, sorted by id.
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

    fn from_options(
        arena: &mut Arena,
        earlier: &[Game],
        options: &[Game],
        class: Class,
        max_options: usize,
        merge: bool,
    ) -> Result<Self, TooMany> {
        let antichains = antichains(arena, options, class, max_options)?;
        let mut grouped = |player| {
            let grouper = Grouper { earlier, options, class, player, merge };
            grouper.group(arena, &antichains)
        };
        let (left, left_reaches) = grouped(Player::Left)?;
        let (right, right_reaches) = grouped(Player::Right)?;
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
        for left in &all.sides[0].groups {
            let mut partners = Partners::default();
            for right in all.canonical_partners(left) {
                partners.forms += right.antichains.len() as u64;
                partners.weight += right.weight;
            }
            all.partners.push(partners);
        }
        Ok(all)
    }

    /// The right sides that make a canonical form `G` with this left side. `G` is canonical unless
    /// it has a reversible option, that is, unless some `G^LR <= G` or some `G^RL >= G`.
    fn canonical_partners<'a>(&'a self, left: &'a Group) -> impl Iterator<Item = &'a Group> {
        let beaten = &self.beaten[left.reach];
        self.sides[1].groups.iter().filter(move |right| {
            let [by_left, by_right] = beaten[right.reach];
            (left.replies & by_left) | (right.replies & by_right) == 0
                && (self.class != Class::AllSmall || left.empty == right.empty)
        })
    }

    /// Counts the values. The count is exact, except for the reduced class, where it is an upper
    /// bound.
    pub fn values(&self) -> u64 {
        let groups = self.sides[0].groups.iter().zip(&self.partners);
        groups.map(|(left, partners)| left.weight * partners.weight).sum()
    }

    /// How many sets of left options there are to [`visit`](Self::visit).
    pub fn left_sides(&self) -> usize {
        self.sides[0].weights.len()
    }

    /// Gives, for each set of left options in turn, the number of forms that visiting it looks at.
    pub fn forms_by_left_side(&self) -> impl Iterator<Item = u64> {
        let groups = self.sides[0].groups.iter().zip(&self.partners);
        groups.flat_map(|(left, partners)| left.antichains.clone().map(|_| partners.forms))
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
        let group = lefts.groups.partition_point(|group| group.antichains.end <= left_side);
        let mut left = lefts.games(left_side, options);
        for partner in self.canonical_partners(&lefts.groups[group]) {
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

/// Returns a bit for each of `all`, which is set if it is among `some`.
fn mask(all: &[Game], some: &[Game]) -> u32 {
    all.iter().rev().fold(0, |mask, game| mask << 1 | u32::from(some.contains(game)))
}

/// Returns the earlier values `X` with `X <= G`, and then those with `X >= G`, for a form `G` with
/// these reaches. By definition, `X <= G` unless some `G^R <= X` or some `X^L >= G`.
fn beaten(reaches: [u32; 2], earlier_options: &[[u32; 2]]) -> [u32; 2] {
    let mut beaten = [0; 2];
    // Each pass settles one more day, and the earlier values are from days 0 to 2.
    for _ in 0..3 {
        beaten = [0, 1].map(|side| {
            let mut mask = 0;
            for (bit, options) in earlier_options.iter().enumerate() {
                mask |= u32::from(options[side] & beaten[1 - side] == 0) << bit;
            }
            mask & !reaches[1 - side]
        });
    }
    beaten
}

/// Lists the antichains of at most `max_size` options, as a side that has no groups yet.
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
        if chosen.len() >= max_size {
            continue;
        }
        for &next in &candidates {
            let confused = later_confused[usize::from(next)].iter().copied();
            let rest = if chosen.len() + 1 < max_size {
                confused.filter(|other| candidates.binary_search(other).is_ok()).collect()
            } else {
                Vec::new()
            };
            pending.push(([&chosen[..], &[next]].concat(), rest));
        }
    }
    Ok(side)
}

/// Sorts antichains into one player's groups.
struct Grouper<'a> {
    earlier: &'a [Game],
    options: &'a [Game],
    class: Class,
    player: Player,
    merge: bool,
}

/// Antichains are in one group if they agree in these. Groups are numbered in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct GroupKey {
    reach: u32,
    replies: u32,
    empty: bool,
}

impl Grouper<'_> {
    /// Returns the player's side, and its distinct reaches.
    fn group(&self, arena: &mut Arena, antichains: &Side) -> Result<(Side, Vec<u32>)> {
        let mut option_masks = Vec::new();
        for &option in self.options {
            option_masks.push(self.masks(arena, option)?);
        }
        // An entry is the group, the index and the weight of an antichain.
        let mut entries: Vec<(GroupKey, usize, u64)> = Vec::new();
        let mut alike: HashMap<_, usize> = HashMap::new();
        for index in 0..antichains.starts.len() - 1 {
            let members =
                antichains.antichain(index).iter().map(|&member| option_masks[usize::from(member)]);
            let [reach, replies, second_moves] =
                members.fold([0; 3], |a, b| [0, 1, 2].map(|i| a[i] | b[i]));
            if self.class == Class::Transitive && second_moves & !reach != 0 {
                continue;
            }
            if self.merge {
                let games = antichains.games(index, self.options);
                let key = (reach, replies, self.summary(arena, &games)?);
                // The first antichain of its kind gets the index of the entry that is pushed below.
                let first_alike = *alike.entry(key).or_insert(entries.len());
                if let Some((_, _, weight)) = entries.get_mut(first_alike) {
                    *weight += 1;
                    continue;
                }
            }
            let empty = antichains.antichain(index).is_empty();
            entries.push((GroupKey { reach, replies, empty }, index, 1));
        }
        entries.sort_unstable();
        let mut side = Side { starts: vec![0], ..Side::default() };
        let mut reaches = Vec::new();
        for group in entries.chunk_by(|a, b| a.0 == b.0) {
            let GroupKey { reach, replies, empty } = group[0].0;
            if reaches.last() != Some(&reach) {
                reaches.push(reach);
            }
            let first = side.weights.len();
            for &(_, index, weight) in group {
                side.members.extend(antichains.antichain(index));
                side.starts.push(side.members.len() as u32);
                side.weights.push(weight);
            }
            side.groups.push(Group {
                antichains: first..side.weights.len(),
                weight: side.weights[first..].iter().sum(),
                reach: reaches.len() - 1,
                replies,
                empty,
            });
        }
        Ok((side, reaches))
    }

    /// Returns three masks of earlier values: those that `option` equals or betters, the replies to
    /// it, and the results of a second move by the same player.
    fn masks(&self, arena: &mut Arena, option: Game) -> Result<[u32; 3]> {
        let mut reach = 0;
        for (bit, &game) in self.earlier.iter().enumerate() {
            reach |= u32::from(arena.favours(self.player, option, game)?) << bit;
        }
        let replies = mask(self.earlier, &arena.options(option, self.player.opponent())?);
        Ok([reach, replies, mask(self.earlier, &arena.options(option, self.player)?)])
    }

    /// Returns all else that merged antichains must agree in: the wall that they give a
    /// thermograph, their size, their latest birthday and whether they are all-small.
    fn summary(
        &self,
        arena: &mut Arena,
        games: &[Game],
    ) -> Result<(Option<u32>, usize, u64, bool)> {
        let mut birthday = 0;
        let mut all_small = true;
        for &game in games {
            birthday = birthday.max(arena.birthday(game)?);
            all_small &= arena.is_all_small(game)?;
        }
        Ok((arena.best_reply_wall(self.player, games)?, games.len(), birthday, all_small))
    }
}
