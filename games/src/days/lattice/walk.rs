//! The walk on down-sets, and exact draws from it by coupling from the past.

use std::ops::{BitAnd, BitOr};

use super::{
    Order,
    coins::{Coins, Key},
    lanes::{Lanes, Pair},
};
use crate::values::kernel::Instructions;

/// Coins are seeded afresh for each run of this many sweeps, so that a run can be replayed.
pub(super) const SWEEPS_IN_A_RUN: u64 = 64;

/// Visits every element in turn. One that may be either in or out, given the others, is put in
/// just when its coin comes up. With fair coins this keeps the uniform law.
///
/// `held[e]` says which walks hold `e`, as [`Lanes`] or as a [`Pair`] of them.
pub(super) fn sweep<Held>(
    order: &Order,
    held: &mut [Held],
    coins: impl Iterator<Item = Lanes>,
    instructions: Instructions,
) where
    Held: Copy + From<Lanes> + BitAnd<Output = Held> + BitOr<Output = Held>,
{
    instructions.with_widest_vectors(
        #[inline(always)]
        move |_| {
            for (element, ([lower, upper], coin)) in order.all_covers().zip(coins).enumerate() {
                let mut now = Held::from(coin);
                for &cover in lower {
                    now = now & held[cover as usize];
                }
                for &cover in upper {
                    now = now | held[cover as usize];
                }
                held[element] = now;
            }
        },
    );
}

/// In each lane, a walk from the empty set and one from the full set, tossing the same coins.
/// A sweep keeps inclusion, so a walk from anywhere else would lie between the two.
pub(super) struct Ends(Vec<Pair>);

impl Ends {
    /// Where they are now, if they set out `runs` runs ago. A run's coins depend only on the key
    /// and on how long ago it was.
    pub fn after(order: &Order, key: Key, runs: u64, instructions: Instructions) -> Self {
        let mut held = vec![Pair { low: Lanes::NONE, high: Lanes::ALL }; order.len()];
        for run in (0..runs).rev() {
            let mut coins = Coins::new(key.branch(run), order.len(), instructions);
            for _ in 0..SWEEPS_IN_A_RUN {
                sweep(order, &mut held, coins.toss_fair(), instructions);
            }
        }
        Self(held)
    }

    /// The lanes whose two walks have not met.
    pub fn apart(&self) -> Lanes {
        self.0.iter().fold(Lanes::NONE, |apart, ends| apart | (ends.low ^ ends.high))
    }

    /// For each element, how many of the walks from below hold it, and how many from above.
    pub fn holders(&self) -> Vec<[u32; 2]> {
        self.0.iter().map(|ends| [ends.low.count(), ends.high.count()]).collect()
    }
}

/// An exactly uniform down-set in each lane, as the lanes that hold each element.
///
/// Once the two ends have met, a walk that set out any earlier would be in the same place, and so
/// would one that has always been walking (Propp and Wilson, 1996). So `runs`, the guess at how
/// far back to start, changes the cost and never the result. It is left as a guess for next time.
pub(super) fn from_the_past(
    order: &Order,
    key: Key,
    runs: &mut u64,
    instructions: Instructions,
) -> Vec<Lanes> {
    loop {
        let ends = Ends::after(order, key, *runs, instructions);
        if ends.apart() == Lanes::NONE {
            *runs = (*runs - 1).max(1);
            return ends.0.iter().map(|ends| ends.low).collect();
        }
        *runs += runs.div_ceil(2);
    }
}
