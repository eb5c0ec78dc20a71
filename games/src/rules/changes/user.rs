//! Changes to the positions of a user's rules, which come from their `neighbours`.

use super::{Changeable, Made};
use crate::{
    Dice,
    rules::{
        Ruleset,
        user::{Parts, UserRules},
    },
    watch::unless_stopped,
};

/// How far the sizes are gone through for one that has any position.
const LARGEST_SMALLEST: u32 = 64;

impl<R: Ruleset> Changeable for UserRules<R> {
    /// Rules that cannot list their positions have the empty one, if they can read it.
    fn smallest(&self) -> Result<Vec<Self::Position>, String> {
        for size in 1..=LARGEST_SMALLEST {
            let positions = match unless_stopped(|| self.rules.positions(size)) {
                Ok(positions) => positions,
                Err(cause) => return self.parse("").map(|empty| vec![empty]).or(Err(cause)),
            };
            if !positions.is_empty() {
                return Ok(positions.into_iter().map(Parts::One).collect());
            }
        }
        Ok(Vec::new())
    }

    fn changed(&self, position: &Self::Position, dice: &mut Dice) -> Made<Self::Position> {
        let (Parts::One(position), mut neighbours) = (position, Vec::new()) else {
            return Ok(None);
        };
        self.sample.note_use_of_neighbours();
        unless_stopped(|| self.rules.neighbours(position, &mut neighbours))?;
        // Every process must pick the same one, even if the rules walked a hash table.
        neighbours.sort_by_cached_key(|neighbour| self.rules.write(neighbour));
        Ok(dice.pick(&neighbours).cloned().map(Parts::One))
    }

    /// Users say nothing of joining, so this is one more change.
    fn joined(
        &self,
        first: &Self::Position,
        _: &Self::Position,
        dice: &mut Dice,
    ) -> Made<Self::Position> {
        self.changed(first, dice)
    }

    fn representative(&self, position: Self::Position) -> Result<Self::Position, String> {
        let normalized = self.normalize(position.clone())?;
        Ok(if self.size(&normalized)? == self.size(&position)? { normalized } else { position })
    }

    /// Nothing is known of the rules, but that each call of a script takes microseconds.
    fn difficulty(&self, position: &Self::Position) -> Result<u32, String> {
        Ok(5 + (self.size(position)? / 3).min(6))
    }
}
