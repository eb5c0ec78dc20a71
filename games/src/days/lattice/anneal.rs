//! How many down-sets an order has, by annealed importance sampling (Neal, 2001).
//!
//! Give a down-set the weight `odds^d`, where `d` counts the elements in which it differs from a
//! fixed down-set, the *centre*. At small odds the total weight is easy to sample, and at odds 1 it
//! is the number of down-sets. A walk raises its odds step by step, and at each step multiplies its estimate by
//! the ratio of the new and old weights of its current down-set. The expectation of the product is
//! exactly the count, however badly the walk mixes: bad mixing only raises the variance.
//!
//! The arithmetic is `+`, `*` and `/` in a fixed order, which IEEE 754 makes the same everywhere.

use super::{
    Order,
    coins::{CHANCE_BITS, Coins, Key},
    lanes::{LANES, LaneCounts, Lanes},
    walk::sweep,
};
use crate::values::kernel::Instructions;

/// The chance of a fair coin.
const FAIR: u32 = 1 << (CHANCE_BITS - 1);

fn odds(chance: u32) -> f64 {
    f64::from(chance) / f64::from(2 * FAIR - chance)
}

/// Gives the annealing schedule: the chance, in this sweep, that a coin points away from the
/// centre. It changes slowly at the start, where each step is a large ratio, and at the end, where
/// the walk mixes slowly.
fn chance_at(sweep: u64, sweeps: u64) -> u32 {
    let done = sweep as f64 / sweeps as f64;
    let left = 1.0 - done;
    let fraction = 1.0 - left * left * left * (1.0 + 3.0 * done);
    1 + (fraction * f64::from(FAIR - 1)) as u32
}

/// Returns an independent, unbiased estimate of the number of down-sets from each lane.
pub(super) fn anneal(
    order: &Order,
    centre: &[bool],
    key: Key,
    sweeps: u64,
    instructions: Instructions,
) -> [f64; LANES] {
    let mut coins = Coins::new(key, order.len(), instructions);
    let mut weights = [1.0; LANES];
    let mut chance = 1;
    let first: Vec<Lanes> = coins.toss_biased(chance).collect();
    let (mut held, choices) = near_centre(order, centre, &first);
    choices.scale(&mut weights, 1.0 + odds(chance));
    for done in 1..=sweeps {
        let next = if done == sweeps { FAIR } else { chance_at(done, sweeps) };
        if next != chance {
            instructions.with_widest_vectors(
                #[inline(always)]
                || distances(&held, centre).scale(&mut weights, odds(next) / odds(chance)),
            );
            chance = next;
        }
        // A coin that comes up means "differ from the centre", so it drops a central element.
        let leaving = coins.toss_biased(chance).zip(centre);
        let holding = leaving.map(|(coin, &central)| coin ^ Lanes::all_if(central));
        sweep(order, &mut held, holding, instructions);
    }
    weights
}

/// Draws each walk's first down-set, and counts the choices made on the way. Elements of the centre
/// are dropped from the top down and then others are added from the bottom up, each if that keeps a
/// down-set and its coin is up. Every down-set can arise in exactly one way, and its weight divided
/// by its probability is `(1 + odds)^choices`.
fn near_centre(order: &Order, centre: &[bool], coins: &[Lanes]) -> (Vec<Lanes>, LaneCounts) {
    let mut held = vec![Lanes::NONE; order.len()];
    let mut choices = LaneCounts::up_to(order.len());
    for element in (0..order.len()).rev().filter(|&element| centre[element]) {
        let free = order.upper_covers(element).fold(Lanes::ALL, |free, e| free & !held[e]);
        held[element] = !(free & coins[element]);
        choices.add(free);
    }
    for element in (0..order.len()).filter(|&element| !centre[element]) {
        let free = order.lower_covers(element).fold(Lanes::ALL, |free, e| free & held[e]);
        held[element] = free & coins[element];
        choices.add(free);
    }
    (held, choices)
}

/// Counts, in each lane, the elements in which the down-set differs from the centre.
#[inline(always)]
fn distances(held: &[Lanes], centre: &[bool]) -> LaneCounts {
    let mut distances = LaneCounts::up_to(held.len());
    for (&held, &central) in held.iter().zip(centre) {
        distances.add(held ^ Lanes::all_if(central));
    }
    distances
}
