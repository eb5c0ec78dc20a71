use std::rc::Rc;

use gamesweep_games::{Arena, Dyadic, Game, Player};
use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};

use crate::{
    naive::{self, Tree},
    read, show,
};

fn trees() -> impl Strategy<Value = Rc<Tree>> {
    let leaves = prop_oneof![3 => Just(0), 2 => -6..=6i64].prop_map(|n| naive::number(n, 1));
    leaves.prop_recursive(4, 30, 3, |inner| {
        (vec(inner.clone(), 1..4), vec(inner, 0..4), any::<bool>()).prop_map(|(a, b, flip)| {
            Rc::new(if flip { Tree { left: a, right: b } } else { Tree { left: b, right: a } })
        })
    })
}

fn all_small_trees() -> impl Strategy<Value = Rc<Tree>> {
    Just(Rc::default()).prop_recursive(5, 40, 2, |inner| {
        (vec(inner.clone(), 1..3), vec(inner, 1..3))
            .prop_map(|(left, right)| Rc::new(Tree { left, right }))
    })
}

fn any_trees() -> impl Strategy<Value = Rc<Tree>> {
    prop_oneof![trees(), all_small_trees()]
}

/// The engine's canonical form, as a tree.
fn unfold(arena: &mut Arena, game: Game) -> Rc<Tree> {
    let [left, right] = Player::BOTH.map(|player| {
        arena.options(game, player).unwrap().iter().map(|&g| unfold(arena, g)).collect()
    });
    Rc::new(Tree { left, right })
}

fn at_most(g: &Rc<Tree>, h: &Rc<Tree>) -> bool {
    matches!(naive::outcome(&[g.clone(), h.negative()]), "R" | "P")
}

fn number(x: Dyadic) -> Rc<Tree> {
    naive::number(x.parts().0 as i64, x.parts().1)
}

/// Appends the entries of a `form` that is simplified nowhere, and returns how many there are.
fn write_as_it_is(tree: &Tree, out: &mut Vec<u8>) -> u8 {
    if tree.left.is_empty() || tree.right.is_empty() {
        let arena = &mut Arena::default();
        let mut form = Vec::new();
        let integer = read(arena, &tree.text());
        arena.write_form(integer, &mut form).unwrap();
        out.extend(&form[1..]);
        return 1;
    }
    let mut entries = 0;
    let mut places = Vec::new();
    for option in tree.left.iter().chain(&tree.right) {
        entries += write_as_it_is(option, out);
        places.push(entries);
    }
    out.extend([tree.left.len() as u8, tree.right.len() as u8]);
    out.extend(places.iter().map(|place| entries + 1 - place));
    entries + 1
}

proptest! {
    #![proptest_config(Config {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_canonical_form_is_equal_and_cannot_be_simplified(tree in any_trees()) {
        let arena = &mut Arena::default();
        let game = read(arena, &tree.text());
        let form = unfold(arena, game);
        prop_assert_eq!(naive::outcome(&[tree.clone(), form.negative()]), "P");
        prop_assert_eq!(arena.birthday(game).unwrap(), form.height());
        for form in [form.negative(), form] {
            for (place, option) in form.left.iter().enumerate() {
                prop_assert!(option.right.iter().all(|reply| !at_most(reply, &form)));
                prop_assert!(form.left.iter().enumerate().all(|(i, o)| i == place || !at_most(option, o)));
            }
        }
    }

    #[test]
    fn order_sums_and_outcomes_agree_with_play(a in any_trees(), b in any_trees()) {
        let arena = &mut Arena::default();
let g = read(arena, &a.text());
let h = read(arena, &b.text());
        prop_assert_eq!(arena.le(g, h).unwrap(), at_most(&a, &b));
        prop_assert_eq!(g == h, at_most(&a, &b) && at_most(&b, &a));
        let played = naive::outcome(&[a.clone(), b.clone()]);
        prop_assert_eq!(arena.outcome_of_sum(g, h).unwrap().letter(), played);
        let sum = arena.add(g, h).unwrap();
        prop_assert_eq!(arena.subtract(sum, h).unwrap(), g);
        if arena.birthday(sum).unwrap() < 9 {
            prop_assert_eq!(naive::outcome(&[a, b, unfold(arena, sum).negative()]), "P");
        }
    }

    #[test]
    fn stops_are_where_numbers_start_to_win(tree in trees()) {
        let arena = &mut Arena::default();
        let game = read(arena, &tree.text());
let [left, right] = arena.stops(game).unwrap();
let step = Dyadic::new(1, 8).unwrap();
        prop_assert!(at_most(&tree, &number(left + step)) && !at_most(&tree, &number(left - step)));
        prop_assert!(at_most(&number(right - step), &tree) && !at_most(&number(right + step), &tree));
    }

    #[test]
    fn means_add_and_walls_are_the_stops_of_the_cooled_game(a in trees(), b in trees()) {
        let arena = &mut Arena::default();
let g = read(arena, &a.text());
let h = read(arena, &b.text());
        let sum = arena.add(g, h).unwrap();
        prop_assert_eq!(arena.mean(sum).unwrap(), arena.mean(g).unwrap() + arena.mean(h).unwrap());
        let hottest = arena.temperature(g).unwrap().max(arena.temperature(h).unwrap());
        prop_assert!(arena.temperature(sum).unwrap() <= hottest);
        for level in arena.thermograph(sum).unwrap() {
            let tax = arena.number(level.height).unwrap();
            let [g, h, sum] = [g, h, sum].map(|game| arena.cool(game, tax).unwrap());
            prop_assert_eq!(arena.stops(sum).unwrap(), [level.left, level.right]);
            prop_assert_eq!(arena.add(g, h).unwrap(), sum);
        }
    }

    #[test]
    fn atomic_weights_add(a in all_small_trees(), b in all_small_trees()) {
        let arena = &mut Arena::default();
let g = read(arena, &a.text());
let h = read(arena, &b.text());
        let sum = arena.add(g, h).unwrap();
        let [g, h, sum] = [g, h, sum].map(|game| arena.atomic_weight(game).unwrap());
        prop_assert_eq!(arena.add(g, h).unwrap(), sum);
    }

    #[test]
    fn the_reduced_form_is_close_and_ignores_infinitesimals(a in trees(), b in all_small_trees()) {
        let arena = &mut Arena::default();
let g = read(arena, &a.text());
let small = read(arena, &b.text());
let reduced = arena.reduced(g).unwrap();
let nudged = arena.add(g, small).unwrap();
        let difference = arena.subtract(g, reduced).unwrap();
        prop_assert_eq!(arena.stops(difference).unwrap(), [Dyadic::ZERO; 2]);
        prop_assert_eq!(arena.reduced(nudged).unwrap(), reduced);
    }

    #[test]
    fn text_form_and_id_do_not_depend_on_the_arena(tree in any_trees(), noise in any_trees()) {
let first = &mut Arena::default();
let second = &mut Arena::default();
        let g = read(first, &tree.text());
        read(second, &noise.text());
        let text = show(first, g);
        let h = read(second, &text);
        prop_assert_eq!(first.text(g, text.len() - 1).unwrap(), None);
        prop_assert_eq!(second.text(h, text.len()).unwrap(), Some(text));
        prop_assert_eq!(first.id(g).unwrap(), second.id(h).unwrap());
let mut one = Vec::new();
let mut other = Vec::new();
        first.write_form(g, &mut one).unwrap();
        second.write_form(h, &mut other).unwrap();
        prop_assert_eq!(second.read_form(&one).unwrap(), h);
        prop_assert_eq!(one, other);
    }

    #[test]
    fn a_foreign_form_is_read_and_compared_as_it_plays(a in any_trees(), b in any_trees()) {
        prop_assume!(a.text().matches('{').count() < 128);
let arena = &mut Arena::default();
let mut form = vec![1];
        write_as_it_is(&a, &mut form);
        let h = read(arena, &b.text());
        prop_assert_eq!(arena.foreign_form_favours(Player::Right, &form, h).unwrap(), at_most(&a, &b));
        prop_assert_eq!(arena.foreign_form_favours(Player::Left, &form, h).unwrap(), at_most(&b, &a));
        let g = arena.read_foreign_form(&form).unwrap();
        prop_assert_eq!(g, read(arena, &a.text()));
        for player in Player::BOTH {
            prop_assert!(arena.foreign_form_favours(player, &form, g).unwrap());
        }
    }

    #[test]
    fn no_text_or_blob_panics(text in "[-+{}|,*^v0-9/.<>\\[\\]() ½↑]{0,12}", blob in vec(0..6u8, 0..14)) {
        let arena = &mut Arena::with_budget(1 << 22);
        let games = [crate::try_read(arena, &text).ok(), arena.read_foreign_form(&[&[1], &blob[..]].concat()).ok()];
        for game in games.into_iter().flatten() {
            if let Ok(Some(text)) = arena.text(game, 10_000) {
                prop_assert_eq!(read(arena, &text), game);
            }
        }
    }
}
