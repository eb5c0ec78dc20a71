use std::collections::{HashMap, HashSet};

use gamesweep_games::{Arena, BornBy, Class, Game, Player, Report};

use crate::{born_by, day, weighted};

#[test]
fn the_published_counts() {
    // OEIS A065401, A260968, A260969 and A260970.
    for (class, counts) in [
        (Class::All, &[1, 4, 22, 1474][..]),
        (Class::AllSmall, &[1, 2, 7, 67, 534_483]),
        (Class::Reduced, &[1, 3, 10, 61, 15_845]),
        (Class::Transitive, &[1, 4, 18, 176, 11_363]),
    ] {
        for (day, &count) in counts.iter().enumerate() {
            let values = born_by(&mut Arena::default(), day as u32, class, usize::MAX);
            assert_eq!(values.len(), count, "{class:?} by day {day}");
            assert_eq!(HashSet::<Game>::from_iter(values).len(), count);
            if class != Class::Reduced {
                assert_eq!(
                    BornBy::new(day as u32, class, usize::MAX, true).unwrap().values(),
                    count as u64
                );
            }
        }
    }
    assert_eq!(BornBy::new(3, Class::All, 2, false).unwrap().values(), 985);
    assert_eq!(BornBy::new(4, Class::All, 2, false).unwrap().values(), 1_050_958_893);
    assert!(BornBy::new(4, Class::All, 3, false).is_err());
}

#[test]
fn direct_enumeration_finds_what_simplifying_every_form_finds() {
    let arena = &mut Arena::default();
    let sides = Vec::from_iter(day(arena, 3).into_iter().map(|g| vec![g]).chain([vec![]]));
    let mut simplified = HashSet::new();
    for left in &sides {
        for right in &sides {
            let game = arena.game(left, right).unwrap();
            if Player::BOTH.iter().all(|&player| arena.option_count(game, player).unwrap() <= 1) {
                simplified.insert(game);
            }
        }
    }
    assert_eq!(simplified.len(), 147_406);
    assert_eq!(HashSet::from_iter(born_by(arena, 4, Class::All, 1)), simplified);
}

#[test]
fn merged_sides_give_the_same_tallies() {
    for (day, class, max) in
        [(3, Class::All, 9), (4, Class::All, 1), (4, Class::AllSmall, 3), (4, Class::Transitive, 9)]
    {
        let [plain, merged] = [false, true].map(|merge| {
            let arena = &mut Arena::default();
            let mut tally = HashMap::new();
            for (g, weight) in weighted(arena, &BornBy::new(day, class, max, merge).unwrap()) {
                let thermal =
                    format!("{:?}", (arena.thermograph(g), arena.temperature(g), arena.outcome(g)));
                let shape = (
                    arena.birthday(g).unwrap(),
                    arena.is_all_small(g).unwrap(),
                    arena.is_number(g),
                );
                let counts = Player::BOTH.map(|player| arena.option_count(g, player).unwrap());
                *tally.entry((thermal, shape, counts)).or_insert(0) += weight;
            }
            tally
        });
        assert!(plain == merged, "{class:?} by day {day}");
    }
}

#[test]
fn the_reports_cut_day_three_into_classes() {
    let arena = &mut Arena::default();
    let values = day(arena, 3);
    let classes = [Report::Mover, Report::Weight, Report::Menu, Report::Chooser, Report::Tree].map(
        |report| {
            HashSet::<String>::from_iter(values.iter().map(|&g| arena.report(g, report).unwrap()))
                .len()
        },
    );
    assert_eq!(classes, [52, 376, 611, 671, 725]);
}
