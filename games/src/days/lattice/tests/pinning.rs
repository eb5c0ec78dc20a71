//! A second estimator, which shares no weights, biased coins or centre with annealing.
//!
//! Pin one element after another until one down-set is left. If a share `p` of the down-sets
//! survives each pin, their number is the product of the `1/p`. Each share is measured as the time
//! that fair walks, started from exact draws, spend on that side.

use super::{
    super::{
        coins::Coins,
        lanes::LANES,
        walk::{from_the_past, sweep},
    },
    *,
};

/// The count and its standard error. The largest pieces measure each share for `sweeps` sweeps.
pub fn by_pinning(pieces: &Pieces, seed: u64, sweeps: u32) -> (f64, f64) {
    let mut total = 0.0;
    let mut variance = 0.0;
    for (index, (piece, share)) in pieces.pieces.iter().zip(pieces.rough_fractions()).enumerate() {
        assert!(!piece.has_twin);
        let sweeps = (f64::from(sweeps) * share) as u32 + 32;
        let (count, error) = pin_all(piece.order.clone(), Key(seed).branch(index as u64), sweeps);
        total += count;
        variance += error * error;
    }
    (total, variance.sqrt())
}

fn pin_all(mut order: Order, mut key: Key, sweeps: u32) -> (f64, f64) {
    let mut count = 1.0;
    let mut relative_variance = 0.0;
    let mut runs = 8;
    while !order.is_empty() {
        // The pin is chosen on other draws than it is measured on.
        let look = from_the_past(&order, key.branch(0), &mut runs, Instructions::Best);
        let imbalance = |&element: &usize| look[element].count().abs_diff(LANES as u32 / 2);
        let element = (0..order.len()).min_by_key(imbalance).unwrap();
        let side = look[element].count() >= LANES as u32 / 2;

        let mut held = from_the_past(&order, key.branch(1), &mut runs, Instructions::Best);
        let mut coins = Coins::new(key.branch(2), order.len(), Instructions::Best);
        let mut times = [0u32; LANES];
        for _ in 0..sweeps {
            sweep(&order, &mut held, coins.toss_fair(), Instructions::Best);
            for (lane, time) in times.iter_mut().enumerate() {
                *time += u32::from(held[element].get(lane) == side);
            }
        }
        let shares = times.map(|time| f64::from(time) / f64::from(sweeps));
        let mean = shares.iter().sum::<f64>() / LANES as f64;
        let squares: f64 = shares.iter().map(|share| (share / mean - 1.0).powi(2)).sum();
        count /= mean;
        relative_variance += squares / (LANES * (LANES - 1)) as f64;

        order = order.among(&Interval::whole(&order).pinned(&order, element, side).free());
        key = key.branch(3);
    }
    (count, count * relative_variance.sqrt())
}
