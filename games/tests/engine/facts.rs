use std::collections::HashSet;

use gamesweep_games::{
    Arena, Error, Game, Player,
    solve::Library,
    values::facts::{Datum, FACTS, Fact},
};

use crate::{day, read, show};

fn integer(arena: &mut Arena, name: &str, game: Game) -> Option<i64> {
    match Fact::find(name).unwrap().of(arena, game).unwrap() {
        Datum::Integer(number) => Some(number),
        Datum::Null => None,
        other => panic!("{name} is {other:?}"),
    }
}

fn both_sides(arena: &mut Arena, game: Game) -> Vec<Game> {
    Player::BOTH.map(|player| arena.options(game, player).unwrap().to_vec()).concat()
}

fn add_followers(arena: &mut Arena, game: Game, followers: &mut HashSet<Game>) {
    if followers.insert(game) {
        for option in both_sides(arena, game) {
            add_followers(arena, option, followers);
        }
    }
}

fn plain_stop_count(arena: &mut Arena, game: Game) -> i64 {
    if arena.is_number(game) {
        return 1;
    }
    both_sides(arena, game).into_iter().map(|option| plain_stop_count(arena, option)).sum()
}

/// Day three, many leaves, and forms whose leaves have subpositions in common.
fn sample(arena: &mut Arena) -> Vec<Game> {
    let mut leaves = Vec::new();
    for number in ["0", "3", "-2", "5/8", "-21/16"] {
        for ups in ["v4", "v3", "vv", "v", "0", "^", "^^", "^3", "^4"] {
            leaves.extend((0..5).map(|star| read(arena, &format!("{number} + {ups} + *{star}"))));
        }
    }
    let mut games = [day(arena, 3), leaves.clone()].concat();
    for &left in &leaves {
        for &right in leaves.iter().step_by(2) {
            let inner = arena.game(&[left], &[right]).unwrap();
            games.extend([inner, arena.game(&[right], &[inner, left]).unwrap()]);
        }
    }
    games
}

#[test]
fn counts_agree_with_their_definitions() {
    let arena = &mut Arena::default();
    let nimbers = Vec::from_iter((0..10).map(|n| arena.nimber(n).unwrap()));
    for game in sample(arena) {
        let mut followers = HashSet::new();
        add_followers(arena, game, &mut followers);
        let plain = [
            nimbers.iter().position(|&nimber| nimber == game).map(|n| n as i64),
            Some(followers.len() as i64),
            Some(plain_stop_count(arena, game)),
        ];
        let found = ["grundy", "followers", "stop_count"].map(|name| integer(arena, name, game));
        assert_eq!(found, plain, "{}", show(arena, game));
    }
}

#[test]
fn counts_are_exact_or_an_error_however_large() {
    let arena = &mut Arena::default();
    for (text, name, expected) in [
        ("1/2", "followers", Some(3)),
        ("*10", "followers", Some(11)),
        ("{1000000000000|-5}", "followers", Some(1_000_000_000_007)),
        ("^1000000000000*2000000000", "followers", Some(1_002_000_000_001)),
        ("+-4611686018427387902", "followers", Some(i64::MAX - 1)),
        ("{2||1|0}", "stop_count", Some(3)),
        ("*10", "stop_count", Some(39_366)),
        ("*40", "stop_count", Some(2 * 3i64.pow(39))),
        ("*2000000000", "grundy", Some(2_000_000_000)),
        ("1*", "grundy", None),
    ] {
        let game = read(arena, text);
        assert_eq!(integer(arena, name, game), expected, "{name} of {text}");
    }
    for (text, name, error) in [
        ("+-4611686018427387903", "followers", Error::TooManyFollowers),
        ("*41", "stop_count", Error::TooManyStops),
        ("*2000000000", "stop_count", Error::TooManyStops),
        ("{1*40|-1*40}", "stop_count", Error::TooManyStops),
        ("{1*41|-1*41}", "stop_count", Error::TooManyStops),
    ] {
        let game = read(arena, text);
        assert_eq!(Fact::find(name).unwrap().of(arena, game), Err(error), "{name} of {text}");
    }
}

#[test]
fn no_two_columns_share_a_name() {
    let mut facts = HashSet::from(["position", "size"]);
    assert!(FACTS.iter().all(|fact| facts.insert(fact.name)));
    let library = &mut Library::default();
    for name in Vec::from_iter(library.names().map(str::to_owned)) {
        let mut names = facts.clone();
        assert!(library.open(&name).unwrap().columns().iter().all(|column| names.insert(column)));
    }
}
