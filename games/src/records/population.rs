//! The positions that a search goes on from.

use std::{cmp::Ordering, collections::BTreeMap};

use hashbrown::HashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{Arena, Dice, Game, Result};

/// A group has up to this many eligible members of each size, and as many stepping stones.
pub const GROUP_SIZE: usize = 32;

/// One niche may fill one part in this many of a ranking, or two places if that is more.
const NICHES: usize = 16;
/// The usual difficulty of a size is the median over this many of its best members.
const MEDIAN_OF: usize = 7;

/// How good a position is, as far as the search is concerned.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fitness {
    /// Whether it meets the step's conditions and has a score. A position that does not is kept as
    /// a *stepping stone*, since it may still lead to one that does.
    pub is_eligible: bool,
    pub score: Option<f64>,
    /// A hash of the score and the stops. A population holds only a few positions of each niche,
    /// which keeps it varied.
    pub niche: u64,
}

impl Fitness {
    pub fn new(
        arena: &mut Arena,
        game: Game,
        score: Option<f64>,
        is_allowed: bool,
    ) -> Result<Self> {
        let mut words = vec![score.map_or(0, f64::to_bits)];
        for stop in arena.stops(game)? {
            let (numerator, exponent) = stop.parts();
            words.extend([numerator as u64, exponent.into()]);
        }
        let niche = xxh3_64(&Vec::from_iter(words.into_iter().flat_map(u64::to_le_bytes)));
        Ok(Self { is_eligible: is_allowed && score.is_some(), score, niche })
    }

    /// The fitness of a position whose value has not been found. It has a niche to itself.
    pub fn unknown(position: &str) -> Self {
        Self { niche: xxh3_64(position.as_bytes()), ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub position: String,
    pub size: u32,
    pub difficulty: u32,
    pub fitness: Fitness,
}

/// A member, with a number that breaks its ties. The number is new in each population, so a search
/// drifts among equally good positions.
struct Ranked {
    member: Member,
    tie_break: u64,
}

impl Ranked {
    /// Puts the higher score first, and of equal scores the easier position.
    fn order(&self, other: &Self) -> Ordering {
        let score = |it: &Self| it.member.fitness.score.unwrap_or(f64::NEG_INFINITY);
        (score(other).total_cmp(&score(self)))
            .then(self.member.difficulty.cmp(&other.member.difficulty))
            .then(self.tie_break.cmp(&other.tie_break))
            .then_with(|| self.member.position.cmp(&other.member.position))
    }
}

/// The best members of one size.
#[derive(Default)]
struct Ranking {
    members: Vec<Ranked>,
    /// This many of the first members are in order. The others were added after the last sort.
    sorted: usize,
}

impl Ranking {
    fn add(&mut self, new: Ranked, capacity: usize) {
        // If the ranking was full when last sorted, a new member must beat the worst of that time.
        let worst = self.members.get(capacity - 1).filter(|_| self.sorted == capacity);
        if worst.is_none_or(|worst| new.order(worst).is_lt()) {
            self.members.push(new);
        }
        if self.members.len() >= 2 * capacity {
            self.prune(capacity);
        }
    }

    /// Sorts the members, and drops the worst, the duplicates and the excess of each niche.
    fn prune(&mut self, capacity: usize) {
        if self.sorted == self.members.len() {
            return;
        }
        self.members.sort_by(Ranked::order);
        self.members.dedup_by(|a, b| a.member.position == b.member.position);
        let mut niche_sizes = HashMap::with_capacity(self.members.len());
        self.members.retain(|ranked| {
            let niche_size = niche_sizes.entry(ranked.member.fitness.niche).or_insert(0);
            *niche_size += 1;
            *niche_size <= capacity.div_ceil(NICHES).max(2)
        });
        self.members.truncate(capacity);
        self.sorted = self.members.len();
    }
}

/// The members of one size: the [eligible](Fitness::is_eligible) ones, and the stepping stones.
#[derive(Default)]
struct SizeClass {
    eligible: Ranking,
    stones: Ranking,
}

pub struct Population {
    /// How many members each ranking holds.
    capacity: usize,
    tie_break_seed: u64,
    classes: BTreeMap<u32, SizeClass>,
}

impl Population {
    pub fn new(capacity: usize, dice: &mut Dice) -> Self {
        Self { capacity, tie_break_seed: dice.word(), classes: BTreeMap::new() }
    }

    pub fn add(&mut self, member: Member) {
        let tie_break = xxh3_64_with_seed(member.position.as_bytes(), self.tie_break_seed);
        let class = self.classes.entry(member.size).or_default();
        let ranking =
            if member.fitness.is_eligible { &mut class.eligible } else { &mut class.stones };
        ranking.add(Ranked { member, tie_break }, self.capacity);
    }

    /// Its rankings, by size, each with the best member first.
    fn rankings(&mut self) -> impl Iterator<Item = &[Ranked]> {
        let capacity = self.capacity;
        let rankings = self.classes.values_mut().flat_map(|it| [&mut it.eligible, &mut it.stones]);
        rankings.map(move |ranking| {
            ranking.prune(capacity);
            &ranking.members[..]
        })
    }

    pub fn members(&mut self) -> impl Iterator<Item = &Member> {
        self.rankings().flatten().map(|ranked| &ranked.member)
    }

    /// Splits all the members into groups at random. Where there are too few to fill the groups, a
    /// member goes to several.
    pub fn split_into_groups(&mut self, count: usize, dice: &mut Dice) -> Vec<Vec<&Member>> {
        let mut groups = vec![Vec::new(); count];
        for ranking in self.rankings() {
            let mut shuffled = Vec::from_iter(ranking.iter().map(|it| (dice.word(), &it.member)));
            shuffled.sort_by_key(|&(order, _)| order);
            let mut members = shuffled.iter().cycle().map(|&(_, member)| member);
            for group in &mut groups {
                group.extend(members.by_ref().take(shuffled.len().min(GROUP_SIZE)));
            }
        }
        groups
    }

    pub(super) fn sizes(&self) -> impl Iterator<Item = u32> {
        self.classes.keys().copied()
    }

    /// Picks a member of a size, as the better of two random ones from the same ranking.
    pub(super) fn pick(&mut self, size: u32, dice: &mut Dice) -> Option<&Member> {
        let SizeClass { eligible, stones } = self.classes.get_mut(&size)?;
        let takes_stone =
            eligible.members.is_empty() || (!stones.members.is_empty() && dice.one_in(4));
        let ranking = if takes_stone { stones } else { eligible };
        ranking.prune(self.capacity);
        let place = (0..2).map(|_| dice.below(ranking.members.len())).min()?;
        Some(&ranking.members.get(place)?.member)
    }

    /// How hard the good members of a size are: the median of the first few.
    pub(super) fn difficulty(&self, size: u32) -> Option<u32> {
        let SizeClass { eligible, stones } = self.classes.get(&size)?;
        let ranking = if eligible.members.is_empty() { stones } else { eligible };
        let mut first = smallvec::SmallVec::<[u32; MEDIAN_OF]>::from_iter(
            ranking.members.iter().take(MEDIAN_OF).map(|it| it.member.difficulty),
        );
        first.sort_unstable();
        first.get(first.len() / 2).copied()
    }
}
