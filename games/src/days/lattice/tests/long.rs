//! `tests/lattice` runs these checks, which take minutes and print figures for `docs/findings.md`.

use super::{pinning::by_pinning, *};
use crate::Dyadic;

#[test]
#[ignore = "takes minutes"]
fn the_bars_cover_known_counts() {
    // Annealings that are too short show here: they cover its count with two bars 88% of the time.
    let arena = &mut Arena::default();
    let ends = [7, 10].map(|quarters| arena.number(Dyadic::new(quarters, 2).unwrap()).unwrap());
    let near_two = DAY_FOUR.order().among(&between(&DAY_FOUR, arena, ends).free());
    let count = listed(&near_two, &Interval::whole(&near_two)) as f64;

    let values = [(near_two, count), (DAY_THREE.order().clone(), 1474.0)];
    for (order, truth) in values.into_iter().chain(DEDEKIND.map(|(n, count)| (subsets(n), count))) {
        let pieces = whole(&order);
        let seen = coverage(&pieces, truth, 500);
        let long = estimate(&pieces, 1000, 50);
        println!(
            "{truth:.5e}: {:.5e} ± {:.1e}, covered {seen:?}",
            long.count(),
            long.standard_error()
        );
        assert!(covers_as_it_should(seen, 500) && z_score(&long, truth).abs() < 3.5);
    }
}

#[test]
#[ignore = "takes minutes"]
fn day_four_is_the_same_with_twice_the_steps_without_the_mirror_and_by_pinning() {
    let plain = estimate(&ALL_OF_DAY_FOUR, 2, 24);
    let mut doubled = Estimate::default();
    for share in 0..12 {
        ALL_OF_DAY_FOUR.tally_stretched(3, share, 2).into_iter().for_each(|t| doubled.add(t));
    }
    let unmirrored = whole(DAY_FOUR.order());
    let figures = |estimate: &Estimate| (estimate.count(), estimate.standard_error());
    for (method, (count, error)) in [
        ("annealing", figures(&plain)),
        ("twice the steps", figures(&doubled)),
        ("no mirror", figures(&estimate(&unmirrored, 4, 24))),
        ("pinning", by_pinning(&unmirrored, 5, 200_000)),
    ] {
        println!("{method}: {count:.4e} ± {error:.1e}");
        assert!((count - plain.count()).abs() < 3.5 * error.hypot(plain.standard_error()));
        assert!(count - 10.0 * error > CERTIFIED);
    }
}

/// Draws are exact within a piece, so their distance from the uniform law is that of the shares
/// which batches give the pieces, on average, from the true ones.
#[test]
#[ignore = "takes minutes"]
fn batches_give_the_pieces_their_true_shares() {
    let arena = &mut Arena::default();
    for (ends, batches, shares) in [([-4, 4], 40, 5), ([-1, 1], 20, 5), ([-2, 3], 12, 30)] {
        let games = ends.map(|n| arena.integer(n).unwrap());
        let pieces = pieces(&DAY_FOUR, &between(&DAY_FOUR, arena, games));
        let shares_of = |sizes: Vec<f64>| -> Vec<f64> {
            sizes.iter().map(|size| size / sizes.iter().sum::<f64>()).collect()
        };
        let reference = estimate(&pieces, 1, shares);
        let truth = shares_of(reference.tallies().iter().map(|t| t.sum / t.walks as f64).collect());
        let seen: Vec<Vec<f64>> = (0..batches).map(|b| shares_of(pieces.weigh(1, b))).collect();

        let mean =
            |piece: usize| seen.iter().map(|shares| shares[piece]).sum::<f64>() / batches as f64;
        let distance = (0..truth.len()).map(|i| (mean(i) - truth[i]).abs()).sum::<f64>() / 2.0;
        let largest = (0..truth.len()).max_by(|&a, &b| truth[a].total_cmp(&truth[b])).unwrap();
        let share = mean(largest);
        let squares: f64 = seen.iter().map(|shares| (shares[largest] - share).powi(2)).sum();
        let sampling = share * (1.0 - share) / DRAWS_IN_A_BATCH as f64;
        let added = squares / (batches - 1) as f64 / sampling;
        let count = truth.len();
        println!(
            "{ends:?}: {count} pieces, largest {share:.5}, distance {distance:.1e}, adds {added:.2} of the variance"
        );
        assert!(distance < 4.0 * sampling.sqrt() && added < 2.0);
    }
}

/// Cutting an interval anywhere gives other pieces, so a mode that was missed would show.
#[test]
#[ignore = "takes minutes"]
fn random_intervals_of_day_four_are_the_sums_of_their_halves() {
    let arena = &mut Arena::default();
    let values = born_by(arena, 4, Class::All, 1);
    let order = DAY_FOUR.order();
    let trials = 60;
    let mut squares = 0.0;
    let mut sizes = Vec::new();
    for trial in 0..trials {
        let ends = random_ends(arena, &values, Key(trial));
        let interval = between(&DAY_FOUR, arena, ends);
        let element = pick(Key(trial).branch(0), &interval.free());
        let [without, with] = [false, true].map(|held| interval.pinned(order, element, held));
        let parts = [interval, without, with].map(|interval| pieces(&DAY_FOUR, &interval));
        sizes.push(parts[0].pieces.len());
        let [all, without, with] = parts.each_ref().map(|pieces| estimate(pieces, 1, 1));
        let error =
            all.standard_error().hypot(without.standard_error()).hypot(with.standard_error());
        let z = (all.count() - without.count() - with.count()) / error;
        assert!(z.abs() < 4.5, "trial {trial}: {z}");
        squares += z * z;
    }
    sizes.sort_unstable();
    let spread = (squares / trials as f64).sqrt();
    println!("pieces {sizes:?}; root mean square of the z-scores {spread:.2}");
    assert!((0.7..1.3).contains(&spread));
}
