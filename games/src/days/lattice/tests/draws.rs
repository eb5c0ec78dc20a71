use std::{
    collections::{BTreeMap, HashMap, HashSet},
    ops::Range,
};

use super::{
    super::{
        coins::{CHANCE_BITS, Coins, next_word},
        lanes::{LANES, Lanes},
        order::mirrored,
        walk::{from_the_past, sweep},
    },
    *,
};

#[test]
fn the_generator_is_xoshiro256_plus_plus() {
    let mut state = [1, 2, 3, 4];
    let words = [0; 4].map(|_| next_word(&mut state));
    assert_eq!(words, [41943041, 58720359, 3588806011781223, 3591011842654386]);
}

#[test]
fn biased_coins_have_their_chance() {
    let mut coins = Coins::new(Key(1), 1 << 14, Instructions::Best);
    for chance in [1, 3, 100, 5461, 8191, 8192] {
        let seen: u32 = coins.toss_biased(chance).map(Lanes::count).sum();
        let expected = f64::from(chance << (14 + 8 - CHANCE_BITS));
        assert!((f64::from(seen) - expected).abs() < 4.0 * expected.sqrt(), "{chance}: {seen}");
    }
}

#[test]
fn a_sweep_is_the_plain_walk_in_every_lane() {
    let order = DAY_THREE.order();
    let mut coins = Coins::new(Key(2), order.len(), Instructions::Best);
    let mut held = vec![Lanes::NONE; order.len()];
    let mut plain = vec![vec![false; order.len()]; LANES];
    for _ in 0..20 {
        let tossed: Vec<Lanes> = coins.toss_fair().collect();
        sweep(order, &mut held, tossed.iter().copied(), Instructions::Best);
        for (lane, set) in plain.iter_mut().enumerate() {
            for element in 0..order.len() {
                let may_join = order.lower_covers(element).all(|lower| set[lower]);
                let may_leave = order.upper_covers(element).all(|upper| !set[upper]);
                if may_join && may_leave {
                    set[element] = tossed[element].get(lane);
                }
                assert_eq!(set[element], held[element].get(lane));
            }
        }
    }
}

#[test]
fn values_are_down_sets_and_negation_is_the_mirror() {
    let order = DAY_FOUR.order();
    let covers: usize = (0..order.len()).map(|e| order.lower_covers(e).count()).sum();
    assert_eq!((DAY_THREE.order().len(), order.len(), covers), (44, 2948, 9368));

    let arena = &mut Arena::default();
    for (day, max_options, step) in [(*DAY_THREE, usize::MAX, 1), (*DAY_FOUR, 1, 997)] {
        let options = day.options_in(arena).unwrap();
        let number = if options.len() == 22 { 3 } else { 4 };
        for game in born_by(arena, number, Class::All, max_options).into_iter().step_by(step) {
            let set = day.down_set(arena, game).unwrap();
            assert_eq!(day.value(arena, &options, &set).unwrap(), game);
            let image = day.value(arena, &options, &mirrored(&set, day.mirror())).unwrap();
            assert_eq!(image, arena.negate(game).unwrap());
        }
    }
}

fn drawn(arena: &mut Arena, day: &Day, interval: &Interval, draws: usize) -> HashMap<Game, u32> {
    let options = day.options_in(arena).unwrap();
    let mut sets: HashMap<Set, u32> = HashMap::new();
    each_draw(&pieces(day, interval), 7, 0..draws as u64, |_, set| {
        *sets.entry(set.to_vec()).or_default() += 1;
    });
    sets.iter().map(|(set, &times)| (day.value(arena, &options, set).unwrap(), times)).collect()
}

/// Pearson's test on two sides, by the normal approximation of Wilson and Hilferty.
#[track_caller]
fn assert_equally_often(times: &HashMap<Game, u32>) {
    let freedom = times.len() as f64 - 1.0;
    let mean = f64::from(times.values().sum::<u32>()) / times.len() as f64;
    let chi_square: f64 = times.values().map(|&n| (f64::from(n) - mean).powi(2) / mean).sum();
    let variance = 2.0 / (9.0 * freedom);
    let z = ((chi_square / freedom).cbrt() - 1.0 + variance) / variance.sqrt();
    assert!(freedom == 0.0 || z.abs() < 4.0, "chi-square {chi_square} on {freedom} degrees");
}

#[test]
fn every_value_of_the_first_days_comes_equally_often() {
    let arena = &mut Arena::default();
    for number in 0..=3 {
        let day = Day::shared(number).unwrap();
        let values = HashSet::from_iter(born_by(arena, number, Class::All, usize::MAX));
        let times = drawn(arena, day, &Interval::whole(day.order()), 300 * values.len());
        assert_eq!(times.keys().copied().collect::<HashSet<_>>(), values);
        assert_equally_often(&times);
    }
}

fn within(arena: &mut Arena, values: &[Game], [low, high]: [Game; 2]) -> HashSet<Game> {
    let inside = |&game: &Game| arena.le(low, game).unwrap() && arena.le(game, high).unwrap();
    values.iter().copied().filter(inside).collect()
}

#[test]
fn so_does_every_value_in_random_intervals_of_day_three() {
    let arena = &mut Arena::default();
    let values = born_by(arena, 3, Class::All, usize::MAX);
    for trial in 0..40 {
        let ends = random_ends(arena, &values, Key(trial));
        let inside = within(arena, &values, ends);
        let interval = between(&DAY_THREE, arena, ends);
        let times = drawn(arena, &DAY_THREE, &interval, 50 * inside.len());
        assert_eq!(times.keys().copied().collect::<HashSet<_>>(), inside);
        assert_equally_often(&times);
    }
}

#[test]
fn small_intervals_of_day_four_agree_with_born_by() {
    let arena = &mut Arena::default();
    let narrow = born_by(arena, 4, Class::All, 1);
    let mut checked = 0;
    for trial in 0.. {
        let low = pick(Key(trial), &narrow);
        let least = DAY_FOUR.down_set(arena, low).unwrap();
        let mut greatest = least.clone();
        // The lowest elements that it lacks may always be added.
        (greatest.iter_mut().filter(|held| !**held).take(16)).for_each(|held| *held = true);
        let options = DAY_FOUR.options_in(arena).unwrap();
        let ends = [low, DAY_FOUR.value(arena, &options, &greatest).unwrap()];
        let interval = between(&DAY_FOUR, arena, ends);
        assert_eq!(interval, Interval { least, greatest });
        let count = listed(DAY_FOUR.order(), &interval);
        if count > 400 {
            continue;
        }

        let times = drawn(arena, &DAY_FOUR, &interval, 30 * count);
        let values: Vec<Game> = times.keys().copied().collect();
        assert_eq!(within(arena, &values, ends).len(), count);
        assert_equally_often(&times);
        assert!(z_score(&estimate(&pieces(&DAY_FOUR, &interval), 1, 1), count as f64).abs() < 4.0);
        let is_narrow = |&game: &Game| {
            crate::Player::BOTH.iter().all(|&side| arena.option_count(game, side).unwrap() <= 1)
        };
        let narrow_ones: HashSet<Game> = values.into_iter().filter(is_narrow).collect();
        assert_eq!(narrow_ones, within(arena, &narrow, ends));
        checked += 1;
        if checked == 8 {
            break;
        }
    }
}

#[test]
fn modes_that_no_walk_leaves_get_their_shares() {
    let reversed: Vec<usize> = (0..48).rev().collect();
    for (upper, mirror, share) in [(26, None, 0.8), (24, Some(&reversed[..]), 0.5)] {
        let order = two_layers(24, upper);
        let pieces = Pieces::new(&order, &Interval::whole(&order), mirror, Instructions::Best);
        assert!(pieces.pieces.len() > 1);
        let draws = 8 * DRAWS_IN_A_BATCH;
        let mut high = 0.0;
        each_draw(&pieces, 3, 0..draws, |_, set| high += f64::from(set[24..].contains(&true)));
        // Weighing may double the variance.
        let deviation = (2.0 * share * (1.0 - share) / draws as f64).sqrt();
        assert!((high / draws as f64 - share).abs() < 4.0 * deviation, "{high} of {draws}");
        let count = f64::from((1 << 24) + (1 << upper) - 1);
        assert!(z_score(&estimate(&pieces, 3, 4), count).abs() < 4.0);
    }
}

fn by_index(pieces: &Pieces, seed: u64, draws: Range<u64>) -> BTreeMap<u64, Set> {
    let mut sets = BTreeMap::new();
    each_draw(pieces, seed, draws, |index, set| {
        assert!(sets.insert(index, set.to_vec()).is_none())
    });
    sets
}

#[test]
fn a_draw_depends_only_on_the_seed_and_its_index() {
    let order = two_layers(24, 25);
    let best = whole(&order);
    let portable = Pieces::new(&order, &Interval::whole(&order), None, Instructions::Portable);
    let all = by_index(&best, 5, 0..20_000);
    assert!(all.keys().copied().eq(0..20_000));
    for draws in [0..1, 1..700, 699..16_385, 16_384..20_000, 19_999..20_000, 9..9] {
        assert!(by_index(&portable, 5, draws.clone()).iter().eq(all.range(draws)));
    }
    // The product's own figure, kept so that no change to the weighing goes unnoticed.
    assert_eq!(all.values().filter(|set| set[24..].contains(&true)).count(), 13_382);
    assert_ne!(by_index(&best, 6, 0..1)[&0], all[&0]);
    assert_eq!(best.tally(5, 1), portable.tally(5, 1));
}

#[test]
fn starting_further_back_changes_no_draw() {
    let order = &ALL_OF_DAY_FOUR.pieces[0].order;
    let draws =
        [1, 64, 128].map(|mut runs| from_the_past(order, Key(9), &mut runs, Instructions::Best));
    assert!(draws[0] == draws[1] && draws[1] == draws[2]);
}

/// These are the product's own draws, kept so that no change to them goes unnoticed.
#[test]
fn seeded_draws_never_change() {
    let arena = &mut Arena::default();
    let ends = [-1, 2].map(|n| arena.integer(n).unwrap());
    let lopsided = pieces(&DAY_FOUR, &between(&DAY_FOUR, arena, ends));
    let day_three = pieces(&DAY_THREE, &Interval::whole(DAY_THREE.order()));
    let all = [(*DAY_THREE, &day_three), (*DAY_FOUR, &*ALL_OF_DAY_FOUR), (*DAY_FOUR, &lopsided)];
    let digests = all.map(|(day, pieces)| {
        let options = day.options_in(arena).unwrap();
        let mut digest = Key(0);
        for set in by_index(pieces, 1, 0..500).values() {
            let game = day.value(arena, &options, set).unwrap();
            digest = digest.branch(arena.id(game).unwrap() as u64);
        }
        digest.0
    });
    assert_eq!(digests, [9995265286171042813, 9907737175796214137, 8821866748503030267]);
}
