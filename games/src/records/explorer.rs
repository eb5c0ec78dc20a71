//! One unit of a search: some thousands of tries, each from a good position to one near it.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::population::{Fitness, GROUP_SIZE, Member, Population};
use crate::{
    Dice, Fault,
    shapes::Bounds,
    solve::{AnyRules, Mutation, Position},
};

/// Scores a position, or gives `None` if that ran out of time or memory.
pub type Judge<'a> = dyn FnMut(&Position) -> Result<Option<Fitness>, Fault> + 'a;

/// A unit goes on until it has done at least this much [work](super).
const UNIT_WORK: u64 = 1 << 18;
/// The work of making a position, before its value is found.
const TRY_WORK: u64 = 4;
/// How many tries in a row are made from one member.
const TRIES_PER_PARENT: u64 = 8;
/// A position of this difficulty or less is always tried.
const TRIVIAL_DIFFICULTY: u32 = 4;

/// Searches from a group of members, and returns the best of them and of what it has found.
pub fn explore(
    rules: &AnyRules,
    group: Vec<Member>,
    sizes: Bounds,
    mut dice: Dice,
    judge: &mut Judge,
) -> Result<Vec<Member>, Fault> {
    let mut explorer = Explorer {
        rules,
        sizes,
        population: Population::new(2 * GROUP_SIZE, &mut dice),
        dice,
        seen: HashSet::new(),
        spent: BTreeMap::new(),
        work: 0,
    };
    for member in group {
        explorer.seen.insert(member.position.clone());
        explorer.population.add(member);
    }
    while explorer.work < work_for(sizes)
        && let Some(size) =
            explorer.population.sizes().min_by_key(|&size| explorer.relative_work(size))
    {
        explorer.try_from_size(size, judge)?;
    }
    Ok(explorer.population.members().cloned().collect())
}

/// Returns how much work a unit does. With larger sizes a group has more and longer members, so it
/// gets more work, and reading and writing the members stays a small part of the cost.
fn work_for(sizes: Bounds) -> u64 {
    UNIT_WORK * (u64::from(sizes.greatest()).pow(2) / 256).clamp(1, 8)
}

struct Explorer<'a> {
    rules: &'a AnyRules,
    sizes: Bounds,
    population: Population,
    dice: Dice,
    seen: HashSet<String>,
    /// The work of all the tries so far.
    work: u64,
    /// The same work, divided up by the size of the position.
    spent: BTreeMap<u32, u64>,
}

impl Explorer<'_> {
    /// The work that a size has had, divided by its fair share, as a fixed-point number. A larger
    /// size has more positions, and so a larger share. A size that is not wanted has a smaller one.
    fn relative_work(&self, size: u32) -> u128 {
        let weight = if self.sizes.sizes().contains(&size) { 4 } else { 1 };
        let share = weight * (u128::from(size) + 1).pow(2);
        (u128::from(self.spent.get(&size).copied().unwrap_or(0)) << 64) / share
    }

    fn spend(&mut self, size: u32, work: u64) {
        *self.spent.entry(size).or_default() += work;
        self.work += work;
    }

    /// Makes a few tries from one member, since they share most of their subpositions.
    fn try_from_size(&mut self, size: u32, judge: &mut Judge) -> Result<(), Fault> {
        self.spend(size, TRY_WORK * TRIES_PER_PARENT);
        if let Some(parent) = self.population.pick(size, &mut self.dice).cloned() {
            for _ in 0..TRIES_PER_PARENT {
                self.try_one(&parent, judge)?;
            }
        }
        Ok(())
    }

    /// Picks one mutation or a few, of which the last may be a join.
    fn mutations(&mut self, parent: &Member) -> Vec<Mutation> {
        let mut mutations = Vec::new();
        while self.dice.one_in(3) {
            mutations.push(Mutation::Change);
        }
        // The partner in a join is about small enough for the result to be within the bounds.
        let room = (self.sizes.greatest() + 1).saturating_sub(parent.size).max(2);
        let size = 1 + self.dice.below(room as usize) as u32;
        let joins = self.dice.one_in(4);
        let partner = if joins { self.population.pick(size, &mut self.dice) } else { None };
        mutations.push(partner.map_or(Mutation::Change, |it| Mutation::Join(it.position.clone())));
        mutations
    }

    fn try_one(&mut self, parent: &Member, judge: &mut Judge) -> Result<(), Fault> {
        let mutations = self.mutations(parent);
        let Some(child) = self.rules.mutated(&parent.position, &mutations, &mut self.dice)? else {
            return Ok(());
        };
        let size = child.size()?;
        let difficulty = child.difficulty()?;
        // A child may be over the bound if it is smaller than its parent, so that a starting
        // position that is too large can shrink.
        let is_too_large = size > self.sizes.greatest() && size >= parent.size;
        if is_too_large || self.relative_work(size) > 2 * self.relative_work(parent.size) {
            return Ok(());
        }
        // A position that is twice as hard as the good ones is tried a quarter as often.
        let usual = self.population.difficulty(size).unwrap_or(parent.difficulty);
        let excess = difficulty.saturating_sub(usual.max(TRIVIAL_DIFFICULTY));
        // A random word has at least `k` leading zeros one time in `2^k`.
        if excess > 0 && self.dice.word().leading_zeros() < 2 * excess.min(64) {
            return Ok(());
        }
        let position = child.text();
        if !self.seen.insert(position.clone()) {
            return Ok(());
        }
        match judge(&child)? {
            Some(fitness) => {
                self.spend(size, 1 << difficulty.min(40));
                self.population.add(Member { position, size, difficulty, fitness });
            }
            None => self.spend(size, UNIT_WORK / 4),
        }
        Ok(())
    }
}
