//! Exact counts, against published ones and against plain enumeration.

use super::*;
use crate::{Dice, value::Value};

const AMPLE_MEMORY: usize = 1 << 30;

/// The number of values born by day four, as `docs/findings.md` gives it.
const DAY_FOUR_COUNT: &str = "60085850215046497793610491782153563261332";

fn total(counts: &Counts) -> u128 {
    counts.iter().map(|(_, count)| count).sum()
}

fn count_all(slices: &[Slice], memory: usize) -> Counts {
    let mut counts = Counts::default();
    slices.iter().for_each(|slice| counts.add_all(&slice.count(memory).unwrap()).unwrap());
    counts
}

/// Counts an interval that has fewer than 2^128 values.
fn counted(day: &Day, interval: &Interval) -> u128 {
    let halves = Halves::new(day, interval);
    let [first, second] =
        halves.slices.clone().map(|half| half.sequenced(0).count(AMPLE_MEMORY).unwrap());
    second.iter().map(|(join, count)| count * halves.partners(&first, join).sum::<u128>()).sum()
}

fn day_four_between(ends: [&str; 2]) -> Interval {
    let arena = &mut Arena::default();
    let ends = ends.map(|end| arena.read_form(end.parse::<Value>().unwrap().form()).unwrap());
    between(&DAY_FOUR, arena, ends)
}

/// An order in which each pair is related with a chance of one in `sparseness`, or by transitivity.
fn random_order(len: usize, sparseness: usize, dice: &mut Dice) -> Order {
    let mut below = vec![0u64; len];
    for upper in 0..len {
        for lower in 0..upper {
            if dice.one_in(sparseness) {
                below[upper] |= below[lower] | 1 << lower;
            }
        }
    }
    Order::new(len, |lower, upper| below[upper] >> lower & 1 == 1)
}

/// Lists every down-set of an order of up to 64 elements.
fn down_sets(order: &Order) -> Vec<u64> {
    let mut sets = vec![0];
    for element in 0..order.len() {
        let can_take = |set: &&u64| order.lower_covers(element).all(|e| **set >> e & 1 == 1);
        let larger = Vec::from_iter(sets.iter().filter(can_take).map(|set| set | 1 << element));
        sets.extend(larger);
    }
    sets
}

#[test]
fn the_first_days_have_their_published_sizes() {
    for (day, count) in [(0, 1), (1, 4), (2, 22), (3, 1474)] {
        let day = Day::shared(day).unwrap();
        assert_eq!(counted(day, &Interval::whole(day.order())), count);
    }
}

#[test]
fn the_dedekind_numbers_are_found_whole_and_in_slices() {
    let dedekind = [2, 3, 6, 20, 168, 7581, 7_828_354, 2_414_682_040_998];
    for (things, count) in (0..).zip(dedekind) {
        let singletons = Vec::from_iter(1..=things as usize);
        let whole = Slice::whole(subsets(things), &singletons).sequenced(0);
        let counts = whole.count(AMPLE_MEMORY).unwrap();
        assert_eq!(total(&counts), count);
        assert_eq!(count_all(&whole.cut(1_000_000), AMPLE_MEMORY), counts);
    }
}

#[test]
fn random_orders_agree_with_enumeration_in_any_sequence_slices_and_memory() {
    for seed in 0..300 {
        let dice = &mut Dice::new(&[seed]);
        let len = dice.below(65);
        let order = random_order(len, 2 + dice.below(7), dice);
        let rarity = 1 + dice.below(8);
        let tracked = Vec::from_iter((0..len).filter(|_| dice.one_in(rarity)).take(63));
        let mut expected = Counts::default();
        for set in down_sets(&order) {
            let held = (0..).zip(&tracked).map(|(bit, element)| (set >> element & 1) << bit);
            expected.add(held.sum(), 1).unwrap();
        }
        let mut whole = Slice::whole(order, &tracked);
        assert_eq!(whole.count(AMPLE_MEMORY).unwrap(), expected, "seed {seed}");
        whole.sequence.sort_by_cached_key(|_| dice.word());
        assert_eq!(whole.count(AMPLE_MEMORY).unwrap(), expected, "seed {seed}");
        if seed % 10 == 0 {
            assert_eq!(whole.count(64 << 10).unwrap(), expected, "seed {seed}");
            let stored = whole.clone().cut(500).into_iter().map(|slice| slice.to_bytes());
            let slices = Vec::from_iter(stored.map(|bytes| whole.read_part(&bytes).unwrap()));
            assert_eq!(count_all(&slices, AMPLE_MEMORY), expected, "seed {seed}");
        }
    }
}

#[test]
fn states_of_many_words_are_counted() {
    // The down-sets of a grid are the paths across it.
    let columns = 500;
    let grid = Order::new(3 * columns, |a, b| a % 3 <= b % 3 && a / 3 <= b / 3);
    let counts = Slice::whole(grid, &[1, 700, 1499]).count(AMPLE_MEMORY).unwrap();
    assert_eq!(total(&counts), 503 * 502 * 501 / 6);
}

#[test]
fn a_count_of_128_bits_is_exact_and_a_larger_one_is_an_error() {
    let unordered = |len| Slice::whole(Order::new(len, |_, _| false), &[]).count(AMPLE_MEMORY);
    assert_eq!(total(&unordered(127).unwrap()), 1 << 127);
    assert_eq!(unordered(128), Err(Overflow));
    assert_eq!(unordered(129), Err(Overflow));
}

#[test]
fn a_damaged_slice_is_refused() {
    let whole = Slice::whole(subsets(2), &[1, 2]);
    let bytes = whole.to_bytes();
    let repeated = [&bytes[..], &[0, 0]].concat();
    let unknown = [&bytes[..], &[4, 0]].concat();
    for damaged in [&bytes[..7], &bytes[..9], &repeated, &unknown] {
        assert!(whole.read_part(damaged).is_none());
    }
}

#[test]
fn intervals_of_day_three_have_the_values_that_compare_between_their_ends() {
    let arena = &mut Arena::default();
    let values = born_by(arena, 3, Class::All, usize::MAX);
    for trial in 0..100 {
        let [low, high] = random_ends(arena, &values, Key(trial));
        let is_between = |&&g: &&Game| arena.le(low, g).unwrap() && arena.le(g, high).unwrap();
        let expected = values.iter().filter(is_between).count() as u128;
        assert_eq!(counted(&DAY_THREE, &between(&DAY_THREE, arena, [low, high])), expected);
    }
}

#[test]
fn small_intervals_of_day_four_agree_with_their_lists() {
    let near_two = day_four_between(["7/4", "5/2"]);
    assert_eq!(near_two.count_up_to(DAY_FOUR.order(), 40_000), Some(30_054));
    assert_eq!(counted(&DAY_FOUR, &near_two), 30_054);

    // Pinning random elements leaves intervals all over the day.
    let order = DAY_FOUR.order();
    let mut compared = 0;
    for seed in 0..40 {
        let dice = &mut Dice::new(&[seed]);
        let mut interval = Interval::whole(order);
        while interval.free().len() > 30 {
            let element = *dice.pick(&interval.free()).unwrap();
            interval = interval.pinned(order, element, dice.one_in(2));
        }
        if let Some(expected) = interval.count_up_to(order, 300_000) {
            assert_eq!(counted(&DAY_FOUR, &interval), expected.into(), "seed {seed}");
            compared += 1;
        }
    }
    assert!(compared >= 10, "{compared}");
}

#[test]
fn an_interval_too_large_to_list_is_the_sum_of_its_parts() {
    let order = DAY_FOUR.order();
    let interval = day_four_between(["7/8", "4"]);
    let whole = counted(&DAY_FOUR, &interval);
    let estimate = estimate(&pieces(&DAY_FOUR, &interval), 1, 1);
    assert!(z_score(&estimate, whole as f64).abs() < 4.0, "{whole}");
    let free = interval.free();
    for element in [1, 2, 3, 4].map(|fifths| free[fifths * free.len() / 5]) {
        let parts = [false, true].map(|held| interval.pinned(order, element, held));
        assert_eq!(parts.iter().map(|part| counted(&DAY_FOUR, part)).sum::<u128>(), whole);
    }
}

/// Workers on any machine must find the same slices. If this changes, raise `SLICING_REVISION`.
#[test]
fn the_slices_never_change_within_a_revision() {
    let [half, _] = Halves::new(&DAY_FOUR, &day_four_between(["-4", "0"])).slices;
    let slices = half.sequenced(0).cut(100_000);
    let bytes = Vec::from_iter(slices.iter().flat_map(Slice::to_bytes));
    let hash = xxhash_rust::xxh3::xxh3_64(&bytes);
    assert_eq!((SLICING_REVISION, slices.len(), hash), (1, 6, 16_869_140_576_256_401_580));
}

#[test]
#[ignore = "takes a minute"]
fn a_thousand_slices_of_day_four_cost_less_than_twice_the_whole() {
    let [half, _] = Halves::new(&DAY_FOUR, &Interval::whole(DAY_FOUR.order())).slices;
    let half = half.sequenced(0);
    let uncut = half.cost();
    let slices = half.cut(40_000_000);
    let cut: u64 = slices.iter().map(Slice::cost).sum();
    println!("the forecast is {uncut:.2e} uncut, and {cut:.2e} in {} slices", slices.len());
    assert!(slices.len() >= 1000 && cut < 2 * uncut);
}

/// `tests/lattice --exact` runs this. An `estimate` step takes its sequence from seed 0. Other seeds
/// often find much the same one, so this picks the cheapest that is not like it.
#[test]
#[ignore = "takes minutes"]
fn day_four_is_the_same_in_an_unrelated_sequence() {
    let halves = Halves::new(&DAY_FOUR, &Interval::whole(DAY_FOUR.order()));
    let first = halves.slices[0].clone().sequenced(0);
    let dice = &mut Dice::new(&[1]);
    let correlation = |other: &Slice| rank_correlation(&first.sequence, &other.sequence);
    let attempts = (0..48).map(|_| first.attempt(dice));
    let unrelated = attempts.filter(|other| correlation(other).abs() < 0.5);
    let second = unrelated.min_by_key(Slice::cost).unwrap();
    println!("the sequences have a rank correlation of {:.2}", correlation(&second));

    let slices = second.cut(30_000_000);
    let counts = count_all(&slices, AMPLE_MEMORY);
    println!("{} slices; day three has {} down-sets", slices.len(), total(&counts));

    // A number of this size is known by its remainder modulo 2^128 and its first few digits.
    let mut remainder = 0u128;
    let mut roughly = 0.0;
    for (join, count) in counts.iter() {
        let partners: u128 = halves.partners(&counts, join).sum();
        remainder = remainder.wrapping_add(partners.wrapping_mul(count));
        roughly += partners as f64 * count as f64;
    }
    println!("day four has about {roughly:e} values, and {remainder} modulo 2^128");
    let digits = DAY_FOUR_COUNT.bytes().map(|digit| u128::from(digit - b'0'));
    let expected = digits.fold(0u128, |number, digit| number.wrapping_mul(10).wrapping_add(digit));
    assert_eq!(remainder, expected);
    assert!((roughly / DAY_FOUR_COUNT.parse::<f64>().unwrap() - 1.0).abs() < 1e-9);
}

/// Spearman's coefficient for two sequences of the numbers from 0.
fn rank_correlation(one: &[usize], other: &[usize]) -> f64 {
    let place_in_other = |element| other.iter().position(|e| e == element).unwrap();
    let moves = one.iter().enumerate().map(|(place, e)| place.abs_diff(place_in_other(e)).pow(2));
    let len = one.len() as f64;
    1.0 - 6.0 * moves.sum::<usize>() as f64 / (len.powi(3) - len)
}
