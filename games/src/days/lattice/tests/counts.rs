use super::{pinning::by_pinning, *};

#[test]
fn known_counts_are_within_the_error_bars() {
    let day_three = (DAY_THREE.order().clone(), 1474.0);
    for (order, truth) in
        DEDEKIND.map(|(n, count)| (subsets(n), count)).into_iter().chain([day_three])
    {
        let estimate = estimate(&whole(&order), 1, 1);
        assert!(z_score(&estimate, truth).abs() < 3.5, "{estimate:?} for {truth}");
        assert!(estimate.standard_error() < 0.02 * truth);
    }
}

#[test]
fn the_bars_cover_the_truth_as_often_as_they_should() {
    let seen = coverage(&whole(DAY_THREE.order()), 1474.0, 150);
    assert!(covers_as_it_should(seen, 150), "{seen:?}");
}

#[test]
fn one_down_set_is_counted_exactly() {
    let estimate = estimate(&whole(Day::shared(0).unwrap().order()), 1, 1);
    assert_eq!((estimate.count(), estimate.standard_error()), (1.0, 0.0));
}

#[test]
fn the_second_estimator_finds_known_counts_too() {
    let (things, count) = DEDEKIND[1];
    for (order, truth) in [(DAY_THREE.order().clone(), 1474.0), (subsets(things), count)] {
        let (count, error) = by_pinning(&whole(&order), 1, 2048);
        assert!((count - truth).abs() < 3.5 * error && error < 0.03 * truth, "{count} ± {error}");
    }
}

#[test]
fn day_four_is_above_its_certified_bound_and_the_same_on_any_machine() {
    let estimate = estimate(&ALL_OF_DAY_FOUR, 1, 1);
    assert!(z_score(&estimate, CERTIFIED) > 10.0);
    assert_eq!(
        (estimate.count(), estimate.standard_error()),
        (6.061113386882133e40, 6.766452469060986e38)
    );
}
