use gamesweep_games::{Arena, Dyadic, Error, Fault, Player, Report};

use crate::{facts, read, same, show, try_read};

#[test]
fn known_values() {
    let arena = &mut Arena::default();
    let mut checked = 0;
    for row in facts(include_str!("../facts/values.tsv")) {
        let text = row[0];
        let game = read(arena, row[0]);
        assert_eq!(game, read(arena, row[1]), "{text}");
        assert_eq!(arena.outcome(game).unwrap().letter(), row[2], "{text}");
        assert_eq!(arena.birthday(game).unwrap().to_string(), row[3], "{text}");
        assert_eq!(arena.is_all_small(game).unwrap(), !row[8].is_empty(), "{text}");
        let calls = [
            "left_stop(G)",
            "right_stop(G)",
            "mean(G)",
            "temperature(G)",
            "atomic_weight(G)",
            "reduced(G)",
            "cool(G, 1/2)",
            "heat(G, 1)",
        ];
        for (call, expected) in calls.iter().zip(&row[4..]).filter(|(_, known)| !known.is_empty()) {
            same(&call.replace('G', text), expected);
        }
        checked += 1;
    }
    assert_eq!(checked, 180);
}

#[test]
fn operators() {
    same("cool({1|-1}, 1)", "*");
    same("cool({1|-1}, 2)", "0");
    same("cool(1/2, -1/2)", "1/2*");
    same("cool(*, -1/2)", "+-1/2");
    same("heat(*, 1)", "+-1");
    same("heat(1/2, 1)", "1/2");
    same("overheat(1/2, 1, 1)", "{1|0}");
    same("overheat(2, 1*, 1)", "2");
    same("overheat(1/2, 1*, 1)", "{1|*}");
    same("ordinal_sum(1, -1)", "1/2");
    same("ordinal_sum(*, 1)", "^*");
    same("ordinal_sum(*2, *3)", "*5");
    same("ordinal_sum(*, 2)", "^[2]*");
    same("norton(3, ^)", "^3");
    same("norton(1/2, ^)", "{^^*|v*}");
    same("norton(1/2, ^) + norton(1/2, ^)", "^");
    same("norton({1|0}, 1)", "{1|0}");
    same("times(-3, ^*)", "v3*");
    same("times(1000000000001, {2|0})", "1000000000000 + {2|0}");
    same("atomic_weight({^^|v})", "1/2");
    same("atomic_weight({^^|vv})", "*");
    same("atomic_weight({^3|v3})", "+-1");
}

#[test]
fn what_is_undefined_is_an_error() {
    for (text, error) in [
        ("atomic_weight({1|0})", Error::NotAllSmall),
        ("atomic_weight(Tiny(2))", Error::NotAllSmall),
        ("cool(*, -2)", Error::BadCooling),
        ("cool(*, ^)", Error::BadCooling),
        ("norton(1, *)", Error::UnitNotPositive),
        ("times(1/2, 1)", Error::NotAnInteger),
    ] {
        assert_eq!(try_read(&mut Arena::default(), text), Err(Fault::Engine(error)), "{text}");
    }
}

#[test]
fn arithmetic_never_wraps_or_rounds() {
    same("{0|1/2147483648}", "1/4294967296");
    same("mean({4611686018427387904|1/4})", "18446744073709551617/8");
    same("{-4611686018427387904|4611686018427387904}", "0");
    let arena = &mut Arena::default();
    for text in [
        "{0|1/4611686018427387904}",
        "{4611686018427387904|}",
        "4611686018427387904 + 1",
        "mean({1/4611686018427387904|0})",
        "^2305843009213693952 + ^",
        "times(4611686018427387904, 4)",
    ] {
        assert_eq!(try_read(arena, text), Err(Fault::Engine(Error::Overflow)), "{text}");
    }
    assert_eq!(Dyadic::new((1 << 53) + 1, 3).unwrap().to_f64(), None);
    assert_eq!(Dyadic::new(-33, 4).unwrap().to_f64(), Some(-2.0625));
    assert_eq!(Dyadic::ZERO.to_f64(), Some(0.0));
}

#[test]
fn huge_leaves_cost_nothing() {
    let arena = &mut Arena::default();
    let game = read(arena, "1000000000000^1000000000000*1000000000");
    assert_eq!(arena.birthday(game).unwrap(), 2_001_000_000_000);
    let star = read(arena, "*1000000000");
    let other = read(arena, "{0|v*}");
    assert_eq!(arena.compare(star, other).unwrap(), None);
    same("{1000000000000*|1000000000000*}", "1000000000000");
    assert!(arena.values() < 30);
}

#[test]
fn a_full_arena_is_an_error() {
    let arena = &mut Arena::with_budget(100_000);
    assert_eq!(try_read(arena, "*200 + {1|^}"), Err(Fault::Engine(Error::OutOfMemory)));
}

#[test]
fn brackets_and_bends() {
    let arena = &mut Arena::default();
    for (text, bracket) in
        [("^^", [2, 2]), ("{0|*2}", [0, 2]), ("vv*", [-4, 0]), ("3^1000*", [998, 1002])]
    {
        let game = read(arena, text);
        assert_eq!(Player::BOTH.map(|p| arena.ups_bound(game, p).unwrap().unwrap()), bracket);
    }
    for (text, bent) in
        [("{2|{1|-1}}", true), ("{{0,*|-1}|-2}", true), ("{2|0}", false), ("^", false)]
    {
        let game = read(arena, text);
        assert_eq!(arena.is_bent(game).unwrap(), bent, "{text}");
    }
    same("mean({{0,*|-1}|-2})", "-5/4");
    same("temperature({{0,*|-1}|-2})", "3/4");
}

#[test]
fn two_games_that_no_report_tells_apart() {
    let arena = &mut Arena::default();
    let [g, h, x] = ["{2|{1|*}}", "{2|{1|0,*}}", "{0|-1}"].map(|text| read(arena, text));
    for report in [Report::Mover, Report::Weight, Report::Menu, Report::Chooser, Report::Tree] {
        assert_eq!(arena.report(g, report).unwrap(), arena.report(h, report).unwrap());
    }
    assert_eq!([g, h].map(|g| arena.outcome_of_sum(g, x).unwrap().letter()), ["L", "N"]);
}

#[test]
fn incentives() {
    let arena = &mut Arena::default();
    for (text, expected) in [("^", "^*"), ("1/2", "-1/2"), ("{3|1}", "{2|0}")] {
        let game = read(arena, text);
        let found = arena.incentives(game, &Player::BOTH).unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(|&g| show(arena, g))), [expected]);
    }
}
