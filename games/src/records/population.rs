//! The positions that a search goes on from.

use std::{cmp::Ordering, collections::BTreeMap};

use hashbrown::HashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{Arena, Dice, Game, Result};

/// How many positions of each size one explorer is dealt.
pub const GROUP_SIZE: usize = 32;

/// A niche may fill one part in so many of a shelf.
const NICHES: usize = 16;

/// What a position is worth to a search.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fitness {
    /// Whether it meets the conditions and has a score. The others may still lead to those that do.
    pub counts: bool,
    pub score: Option<f64>,
    /// Positions with the same score and stops share this, and only a few of them are held.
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
        Ok(Self { counts: is_allowed && score.is_some(), score, niche })
    }

    /// For a position that is ruled out before it is solved.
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

/// A member, with a number that settles its ties. That is new in each population, so that a search
/// drifts among equally good positions.
struct Ranked {
    member: Member,
    luck: u64,
}

impl Ranked {
    /// The better comes first: by score, and then the easier.
    fn order(&self, other: &Self) -> Ordering {
        let score = |it: &Self| it.member.fitness.score.unwrap_or(f64::NEG_INFINITY);
        (score(other).total_cmp(&score(self)))
            .then(self.member.difficulty.cmp(&other.member.difficulty))
            .then(self.luck.cmp(&other.luck))
            .then_with(|| self.member.position.cmp(&other.member.position))
    }
}

/// Members of one size.
#[derive(Default)]
struct Shelf {
    /// The first `settled` are in order, and the others have come since.
    members: Vec<Ranked>,
    settled: usize,
}

impl Shelf {
    fn add(&mut self, new: Ranked, room: usize) {
        let worst = self.members.get(room - 1).filter(|_| self.settled == room);
        if worst.is_none_or(|worst| new.order(worst).is_lt()) {
            self.members.push(new);
        }
        if self.members.len() >= 2 * room {
            self.settle(room);
        }
    }

    fn settle(&mut self, room: usize) {
        if self.settled == self.members.len() {
            return;
        }
        self.members.sort_by(Ranked::order);
        self.members.dedup_by(|a, b| a.member.position == b.member.position);
        let mut crowds = HashMap::with_capacity(self.members.len());
        self.members.retain(|ranked| {
            let crowd = crowds.entry(ranked.member.fitness.niche).or_insert(0);
            *crowd += 1;
            *crowd <= room.div_ceil(NICHES).max(2)
        });
        self.members.truncate(room);
        self.settled = self.members.len();
    }
}

/// The members of one size: those that count, and the stepping stones.
#[derive(Default)]
struct Tier {
    counted: Shelf,
    stones: Shelf,
}

pub struct Population {
    /// How many members that count it holds of each size.
    room: usize,
    salt: u64,
    tiers: BTreeMap<u32, Tier>,
}

impl Population {
    pub fn new(room: usize, dice: &mut Dice) -> Self {
        Self { room, salt: dice.word(), tiers: BTreeMap::new() }
    }

    pub fn add(&mut self, member: Member) {
        let luck = xxh3_64_with_seed(member.position.as_bytes(), self.salt);
        let tier = self.tiers.entry(member.size).or_default();
        let shelf = if member.fitness.counts { &mut tier.counted } else { &mut tier.stones };
        shelf.add(Ranked { member, luck }, self.room);
    }

    /// Its shelves, by size, each with the best first.
    fn shelves(&mut self) -> impl Iterator<Item = &[Ranked]> {
        let room = self.room;
        let shelves = self.tiers.values_mut().flat_map(|it| [&mut it.counted, &mut it.stones]);
        shelves.map(move |shelf| {
            shelf.settle(room);
            &shelf.members[..]
        })
    }

    pub fn members(&mut self) -> impl Iterator<Item = &Member> {
        self.shelves().flatten().map(|ranked| &ranked.member)
    }

    /// Deals all the members out. Where there are too few to fill the hands, several get each.
    pub fn split_into_groups(&mut self, hands: usize, dice: &mut Dice) -> Vec<Vec<&Member>> {
        let mut dealt = vec![Vec::new(); hands];
        for shelf in self.shelves() {
            let mut deck = Vec::from_iter(shelf.iter().map(|it| (dice.word(), &it.member)));
            deck.sort_by_key(|card| card.0);
            let mut cards = deck.iter().cycle().map(|card| card.1);
            for hand in &mut dealt {
                hand.extend(cards.by_ref().take(deck.len().min(GROUP_SIZE)));
            }
        }
        dealt
    }

    pub(super) fn sizes(&self) -> impl Iterator<Item = u32> {
        self.tiers.keys().copied()
    }

    /// A member of a size. The better it is, the likelier.
    pub(super) fn pick(&mut self, size: u32, dice: &mut Dice) -> Option<&Member> {
        let Tier { counted, stones } = self.tiers.get_mut(&size)?;
        let takes_stone =
            counted.members.is_empty() || (!stones.members.is_empty() && dice.one_in(4));
        let shelf = if takes_stone { stones } else { counted };
        shelf.settle(self.room);
        let place = (0..2).map(|_| dice.below(shelf.members.len())).min()?;
        Some(&shelf.members.get(place)?.member)
    }

    /// How hard the good members of a size are: the median of the first few.
    pub(super) fn difficulty(&self, size: u32) -> Option<u32> {
        let Tier { counted, stones } = self.tiers.get(&size)?;
        let shelf = if counted.members.is_empty() { stones } else { counted };
        let mut first = smallvec::SmallVec::<[u32; 7]>::from_iter(
            shelf.members.iter().take(7).map(|it| it.member.difficulty),
        );
        first.sort_unstable();
        first.get(first.len() / 2).copied()
    }
}
