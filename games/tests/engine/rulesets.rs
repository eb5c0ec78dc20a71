use gamesweep_games::{
    Arena, FaultClass, Game, Player,
    rules::Ruleset,
    shapes::{All, Bounds, Share},
    solve::{Catalogue, Library},
};

use crate::{
    censuses::{boards, heaps, texts},
    facts, same,
};

#[test]
fn known_positions() {
    let mut checked = 0;
    for row in facts(include_str!("../facts/positions.tsv")) {
        let position = format!("{}(\"{}\")", row[0].replace('-', "_"), row[1]);
        same(&position, row[2]);
        same(&format!("mean({position})"), row[3]);
        same(&format!("temperature({position})"), row[4]);
        checked += 1;
    }
    assert_eq!(checked, 166);
    same(
        "domineering('##.#######.|.#.#######.|##....#....|#####.#.###|#.###...###|###....####|####...####|###..######')",
        "{17/8|-2*}",
    );
    same("domineering('.....|.....|.....|.....')", "1");
    same("clobber('xxoxxoxxoxxoxxo') - ^3", "0");
    same("konane('xo.')", "1");
    same("konane('xo.o.')", "{0,konane('..xo.')|}");
    same("konane('.xo.')", "*");
    same("konane('x|o|.')", "1");
    same("konane('xo#')", "0");
    same("end_nim('1000')", "*1000");
}

#[test]
fn sizes_zero_and_one() {
    for rules in ["domineering", "cram", "clobber", "amazons", "konane", "toads_and_frogs"] {
        same(&format!("{rules}('')"), "0");
        same(&format!("{rules}('.')"), "0");
    }
    for (position, value) in [
        ("toppling_dominoes('')", "0"),
        ("toppling_dominoes('l')", "1"),
        ("toppling_dominoes('e')", "*"),
        ("end_nim('')", "0"),
        ("end_nim('1')", "*"),
        ("snort('?')", "0"),
        ("snort('@')", "*"),
        ("col('@')", "*"),
        ("snort('A_:x.')", "1"),
        ("col('A_:x.')", "-1"),
    ] {
        same(position, value);
    }
}

#[test]
fn splitting_and_symmetry_change_no_value() {
    let arena = &mut Arena::default();
    let library = &mut Library::default();
    for (name, all) in [
        ("domineering", boards(3, 4)),
        ("domineering", All::Cells(Bounds::up_to(8))),
        ("cram", boards(4, 3)),
        ("clobber", boards(2, 4)),
        ("clobber", All::Length(Bounds::up_to(7))),
        ("nogo", boards(3, 3)),
        ("nogo", All::Length(Bounds::up_to(9))),
        ("amazons", boards(2, 3)),
        ("amazons", All::Length(Bounds::up_to(6))),
        ("konane", boards(3, 3)),
        ("konane", All::Length(Bounds::up_to(8))),
        ("toads-and-frogs", All::Length(Bounds::up_to(9))),
        ("toppling-dominoes", All::Length(Bounds::up_to(6))),
        ("end-nim", heaps(5, 4)),
    ] {
        let rules = library.open(name).unwrap();
        let positions = texts(&rules, &rules.whole(all).unwrap(), Share::WHOLE);
        assert!(positions.len() > 700);
        for position in positions {
            assert_eq!(
                rules.value(arena, &position),
                rules.position(&position).unwrap().plain_value(arena),
                "{name} {position}"
            );
        }
    }
    for name in ["snort", "col"] {
        let rules = library.open(name).unwrap();
        for edges in (0..1u32 << 15).step_by(7) {
            let digits = [edges >> 9, edges >> 3 & 63, (edges & 7) << 3];
            let graph =
                format!("E{}", String::from_iter(digits.map(|digit| char::from(digit as u8 + 63))));
            assert_eq!(
                rules.value(arena, &graph),
                rules.position(&graph).unwrap().plain_value(arena),
                "{name} {graph}"
            );
        }
    }
}

#[test]
fn a_tint_acts_as_a_neighbour_of_its_colour() {
    // The first two are from CGSuite's tests: `L-.-.-.-L` and `R-.-R-.-L-.-R-.-R-.`.
    same("snort('DhC:l...l')", "{4|0,+-1}");
    same("col('IhCGGC@?G:R.R.L.R.R.')", "7/8");
    same("snort('DhC:x...x')", "{2|0}");
    same("snort('@:l')", "1");
    same("col('@:l')", "-1");
    same("snort('A_:lo')", "0");
    for rules in ["snort", "col"] {
        same(&format!("{rules}('Bg:l.r')"), &format!("{rules}('DhC:x...o')"));
    }
}

#[test]
fn tints_are_kept_in_options_and_components() {
    let arena = &mut Arena::default();
    let library = &mut Library::default();
    for name in ["snort", "col"] {
        let rules = library.open(name).unwrap();
        let mut checked = 0;
        // Every marking of a triangle with a tail that has no clash.
        for marks in 0..625 {
            let letters = [1, 5, 25, 125].map(|unit| char::from(b".xolr"[marks / unit % 5]));
            let text = format!("Cx:{}", String::from_iter(letters));
            let Ok(position) = rules.position(&text) else { continue };
            let mut values = |texts: Vec<String>| {
                Vec::from_iter(texts.iter().map(|text| rules.value(arena, text).unwrap()))
            };
            let [left, right] = Player::BOTH.map(|side| values(position.options(side).unwrap()));
            let parts = values(position.components().unwrap());
            let sum = parts.into_iter().try_fold(Game::ZERO, |sum, part| arena.add(sum, part));
            let plain = position.plain_value(arena).unwrap();
            assert_eq!([sum, arena.game(&left, &right)], [Ok(plain); 2], "{name} {text}");
            assert_eq!(position.value(arena), Ok(plain), "{name} {text}");
            checked += 1;
        }
        assert!(checked > 300);
    }
}

#[test]
fn each_ruleset_reads_up_to_its_stated_limit() {
    let library = &mut Library::default();
    for (name, cell, limit) in [
        ("domineering", ".", 127),
        ("cram", ".", 127),
        ("clobber", "x", 127),
        ("konane", "x", 127),
        ("amazons", "x", 127),
        ("toads-and-frogs", "t", 1000),
        ("toppling-dominoes", "l", 1000),
        ("end-nim", "10000 ", 1000),
    ] {
        let rules = library.open(name).unwrap();
        assert!(rules.read(&cell.repeat(limit)).is_ok(), "{name}");
        assert!(rules.read(&cell.repeat(limit + 1)).is_err(), "{name}");
    }
}

#[test]
fn boards_at_the_size_limit() {
    same(&format!("domineering('{}')", ".".repeat(127)), "-63");
    same(&format!("domineering('{}')", ["."; 64].join("|")), "32");
    same(&format!("amazons('{}x.')", "#".repeat(125)), "1");
    let library = &mut Library::default();
    let error = library.open("cram").unwrap().read(&".".repeat(128)).unwrap_err();
    assert!(error.to_string().contains("too large"));
}

#[test]
fn winning_moves_are_positions() {
    let arena = &mut Arena::default();
    let library = &mut Library::default();
    let mut moves = |name, text, player| {
        library.open(name).unwrap().position(text).unwrap().winning_moves(arena, player).unwrap()
    };
    assert_eq!(moves("domineering", "..|..", Player::Left), ["#.|#.", ".#|.#"]);
    assert_eq!(moves("snort", "A_", Player::Right), ["A_:o.", "A_:.o"]);
    assert!(moves("end-nim", "2 5", Player::Left).is_empty());
}

#[test]
fn a_panic_in_a_users_rules_is_a_fault() {
    struct Brittle;

    impl Ruleset for Brittle {
        type Position = ();

        fn parse(&self, _: &str) -> Result<(), String> {
            Ok(())
        }

        fn write(&self, (): &()) -> String {
            "start".to_owned()
        }

        fn size(&self, (): &()) -> Result<u32, String> {
            Ok(0)
        }

        fn options(&self, (): &(), _: Player, _: &mut Vec<()>) -> Result<(), String> {
            panic!("no moves yet")
        }
    }

    let mut catalogue = Catalogue::default();
    catalogue.add("brittle", || Brittle);
    let rules = catalogue.library().open("brittle").unwrap();
    let fault = Arena::default().with_room(|arena| rules.value(arena, "")).unwrap_err();
    assert_eq!(fault.to_string(), "panicked: no moves yet");
    assert_eq!(fault.class(), FaultClass::Bug);
}

#[test]
fn graphs_have_a_degree_and_keep_their_spelling() {
    let library = &mut Library::default();
    let snort = library.open("snort").unwrap();
    // A star with three leaves, in sparse6.
    let star = snort.position(">>sparse6<<:Ccf").unwrap();
    assert_eq!(snort.columns(), ["degree"]);
    assert_eq!((star.text(), star.size()), (":Ccf".to_owned(), Ok(4)));
    assert_eq!((star.column("degree"), star.column("girth")), (Some(3), None));
    assert!(library.open("cram").unwrap().columns().is_empty());
}
