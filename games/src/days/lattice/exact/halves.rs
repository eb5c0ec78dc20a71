//! The values of a day, as pairs of down-sets of the day before.
//!
//! Let `L` be the lattice of the day before. A value `X` is known by the down-set of the `g` in `L`
//! with `g <= X`, and the down-set of those with `g <= -X`. Two down-sets are such a pair just when
//! `g <= -h` for every `g` in the first and `h` in the second, and that depends only on their
//! joins. Since `L` is distributive, the join of a down-set is known by the join-irreducibles in it.

use super::{Counts, Slice};
use crate::days::lattice::{Day, Interval};

/// An interval of a day, as two intervals of down-sets in which the join-irreducibles are tracked.
pub struct Halves {
    /// The down-sets of the values, and those of their negatives.
    pub slices: [Slice; 2],
    /// Holds, for each join-irreducible, those that are at most its negative.
    below_negative: Vec<u64>,
}

impl Halves {
    /// Divides an interval, which must not be empty.
    pub fn new(day: &Day, interval: &Interval) -> Self {
        // The values of the day before are the upper half of the day's order.
        let len = day.order().len() / 2;
        let values = day.order().among(&Vec::from_iter(len..2 * len));
        let irreducibles =
            Vec::from_iter((0..len).filter(|&g| values.lower_covers(g).count() == 1));
        let whole = Slice::whole(values, &irreducibles);
        let negative = |g: usize| day.mirror()[len + g];
        let slice_of = |interval: &Interval| {
            let least = interval.least[len..].to_vec();
            whole.within(&Interval { least, greatest: interval.greatest[len..].to_vec() })
        };
        Self {
            slices: [slice_of(interval), slice_of(&interval.mirrored(day.mirror()))],
            below_negative: Vec::from_iter(
                irreducibles.iter().map(|&g| whole.elements[negative(g)].coordinates),
            ),
        }
    }

    /// Gives the counts in `first` whose down-sets make a value with any down-set of the second
    /// half that holds just these join-irreducibles.
    pub fn partners(&self, first: &Counts, irreducibles: u64) -> impl Iterator<Item = u128> {
        let held =
            self.below_negative.iter().enumerate().filter(|(bit, _)| irreducibles >> bit & 1 == 1);
        let allowed = held.fold(u64::MAX, |allowed, (_, below)| allowed & below);
        first.iter().filter(move |(held, _)| held & !allowed == 0).map(|(_, count)| count)
    }
}
