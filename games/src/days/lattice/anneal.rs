//! How many down-sets an order has, by annealed importance sampling (Neal, 2001).
//!
//! Give a down-set the weight `odds^d`, where `d` counts the elements in which it differs from a
//! fixed centre. At small odds the total weight is easily sampled, and at odds 1 it is the number
//! of down-sets. A walk raises its odds step by step, and multiplies its own weight by what each
//! step does to the weight of where it stands. The expectation of the product is exactly the
//! count, however badly the walk mixes: that only widens the spread.
//!
//! The arithmetic is `+`, `*` and `/` in a fixed order, which IEEE 754 makes the same everywhere.

use super::{
    Order,
    coins::{CHANCE_BITS, Coins, Key},
    lanes::{Counts, LANES, Lanes},
    walk::sweep,
};
use crate::values::kernel::Instructions;

/// The chance of a fair coin.
const EVEN: u32 = 1 << (CHANCE_BITS - 1);

fn odds(chance: u32) -> f64 {
    f64::from(chance) / f64::from(2 * EVEN - chance)
}

/// The chance of leaving the centre in each sweep. It lingers at both ends: at first a step is a
/// large ratio, and at last the walk is slow.
fn chance_at(sweep: u64, sweeps: u64) -> u32 {
    let done = sweep as f64 / sweeps as f64;
    let left = 1.0 - done;
    let share = 1.0 - left * left * left * (1.0 + 3.0 * done);
    1 + (share * f64::from(EVEN - 1)) as u32
}

/// One independent, unbiased estimate from each lane.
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
        let next = if done == sweeps { EVEN } else { chance_at(done, sweeps) };
        if next != chance {
            instructions.with_widest_vectors(
                #[inline(always)]
                |_| distances(&held, centre).scale(&mut weights, odds(next) / odds(chance)),
            );
            chance = next;
        }
        // A coin that comes up leaves the centre, so for a central element it means "out".
        let leaving = coins.toss_biased(chance).zip(centre);
        let holding = leaving.map(|(coin, &central)| coin ^ Lanes::all_if(central));
        sweep(order, &mut held, holding, instructions);
    }
    weights
}

/// Drops elements of the centre from the top down, then adds others from the bottom up, each where
/// it may be done and its coin is up. Any down-set can come of this, in just one way, and its
/// weight over its probability is `1 + odds` for each choice met. Also counts those choices.
fn near_centre(order: &Order, centre: &[bool], coins: &[Lanes]) -> (Vec<Lanes>, Counts) {
    let mut held = vec![Lanes::NONE; order.len()];
    let mut choices = Counts::up_to(order.len());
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

#[inline(always)]
fn distances(held: &[Lanes], centre: &[bool]) -> Counts {
    let mut distances = Counts::up_to(held.len());
    for (&held, &central) in held.iter().zip(centre) {
        distances.add(held ^ Lanes::all_if(central));
    }
    distances
}
