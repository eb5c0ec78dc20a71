//! One unit of a search: some thousands of tries, each from a good position to one near it.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::population::{Fitness, GROUP_SIZE, Member, Population};
use crate::{
    Dice, Fault,
    shapes::Bounds,
    solve::{AnyRules, Mutation, Position},
};

/// Scores a position, or gives `None` if that took too long.
pub type Judge<'a> = dyn FnMut(&dyn Position) -> Result<Option<Fitness>, Fault> + 'a;

/// The least work of a unit, in the microseconds that difficulties guess.
const WORK: u64 = 1 << 18;
/// What a try costs before any value is found.
const TRY: u64 = 4;
/// So many tries are made from one member.
const BURST: u64 = 8;
/// A position of this difficulty or less is always tried.
const TRIVIAL: u32 = 4;

/// Goes on from some members, and returns the best of them and of what it has found.
pub fn explore(
    rules: &AnyRules,
    hand: Vec<Member>,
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
    for member in hand {
        explorer.seen.insert(member.position.clone());
        explorer.population.add(member);
    }
    while explorer.work < work_for(sizes)
        && let Some(size) = explorer.population.sizes().min_by_key(|&size| explorer.had(size))
    {
        explorer.go_on_from(size, judge)?;
    }
    Ok(explorer.population.members().cloned().collect())
}

/// A hand with more and larger sizes gets more work, or passing it on would be much of the cost.
fn work_for(sizes: Bounds) -> u64 {
    WORK * (u64::from(sizes.greatest()).pow(2) / 256).clamp(1, 8)
}

struct Explorer<'a> {
    rules: &'a AnyRules,
    sizes: Bounds,
    population: Population,
    dice: Dice,
    seen: HashSet<String>,
    /// What all the tries so far are guessed to have cost.
    work: u64,
    /// The same, by the size of the position that it went to.
    spent: BTreeMap<u32, u64>,
}

impl Explorer<'_> {
    /// The work that a size has had, for its due. A larger one has more positions, and is due more.
    fn had(&self, size: u32) -> u128 {
        let weight = if self.sizes.sizes().contains(&size) { 4 } else { 1 };
        let due = weight * (u128::from(size) + 1).pow(2);
        (u128::from(self.spent.get(&size).copied().unwrap_or(0)) << 64) / due
    }

    fn spend(&mut self, size: u32, work: u64) {
        *self.spent.entry(size).or_default() += work;
        self.work += work;
    }

    /// Makes a few tries from one member, since they share most of their subpositions.
    fn go_on_from(&mut self, size: u32, judge: &mut Judge) -> Result<(), Fault> {
        self.spend(size, TRY * BURST);
        if let Some(parent) = self.population.pick(size, &mut self.dice).cloned() {
            for _ in 0..BURST {
                self.try_one(&parent, judge)?;
            }
        }
        Ok(())
    }

    /// One change or a few, of which the last may be a join.
    fn steps(&mut self, parent: &Member) -> Vec<Mutation> {
        let mut steps = Vec::new();
        while self.dice.one_in(3) {
            steps.push(Mutation::Change);
        }
        let room = (self.sizes.greatest() + 1).saturating_sub(parent.size).max(2);
        let size = 1 + self.dice.below(room as usize) as u32;
        let partner = match self.dice.one_in(4) {
            true => self.population.pick(size, &mut self.dice),
            false => None,
        };
        steps.push(partner.map_or(Mutation::Change, |it| Mutation::Join(it.position.clone())));
        steps
    }

    fn try_one(&mut self, parent: &Member, judge: &mut Judge) -> Result<(), Fault> {
        let steps = self.steps(parent);
        let Some(child) = self.rules.mutated(&parent.position, &steps, &mut self.dice)? else {
            return Ok(());
        };
        let (size, difficulty) = (child.size()?, child.difficulty()?);
        // A start that is too large may shrink.
        let is_too_large = size > self.sizes.greatest() && size >= parent.size;
        if is_too_large || self.had(size) > 2 * self.had(parent.size) {
            return Ok(());
        }
        // A position that is twice as hard as the good ones is tried a quarter as often.
        let usual = self.population.difficulty(size).unwrap_or(parent.difficulty);
        let excess = difficulty.saturating_sub(usual.max(TRIVIAL));
        if excess > 0 && self.dice.word().leading_zeros() < 2 * excess.min(64) {
            return Ok(());
        }
        let position = child.text();
        if !self.seen.insert(position.clone()) {
            return Ok(());
        }
        match judge(&*child)? {
            Some(fitness) => {
                self.spend(size, 1 << difficulty.min(40));
                self.population.add(Member { position, size, difficulty, fitness });
            }
            None => self.spend(size, WORK / 4),
        }
        Ok(())
    }
}
