//! The works, done by gamesweep's engine.

use std::collections::HashSet;

use gamesweep_games::{
    Arena, Dyadic, Fault, Game, Outcome, Player, Result,
    shapes::{All, Bounds, Share},
    solve::Library,
    values::kernel::{Closure, Instructions, Kernel},
};

use crate::{
    inputs::{self, PART},
    measure::{Measured, checksum},
};

fn exact(number: Dyadic) -> (i64, u32) {
    (number.parts().0 as i64, number.parts().1)
}

/// How many distinct values there are, and a few facts about each.
fn summary(arena: &mut Arena, values: impl IntoIterator<Item = Game>) -> u64 {
    checksum(HashSet::<Game>::from_iter(values).into_iter().map(|game| {
        let counts = Player::BOTH.map(|player| arena.option_count(game, player).unwrap());
        (counts, arena.stops(game).unwrap().map(exact), arena.le(Game::ZERO, game).unwrap())
    }))
}

pub fn sums() -> Measured {
    let mut arena = Arena::default();
    let day2 = inputs::day(&mut arena, 2);
    let work = || (inputs::universe(&day2, |&game| game, |&g, &h| arena.add(g, h).unwrap()), arena);
    Measured::of(work, |(values, mut arena)| summary(&mut arena, values))
}

fn census<T>(rules: &str, all: All, fact: impl Fn(&mut Arena, Game) -> T) -> (Vec<T>, Arena) {
    let (mut arena, mut facts) = (Arena::default(), Vec::new());
    let rules = Library::default().open(rules).unwrap();
    let visited = rules.visit(&rules.whole(all).unwrap(), Share::WHOLE, |position| {
        let game = position.value(&mut arena)?;
        facts.push(fact(&mut arena, game));
        Ok::<_, Fault>(())
    });
    visited.unwrap();
    (facts, arena)
}

pub fn end_nim() -> Measured {
    let work = || {
        census(
            "end-nim",
            All::Heaps { heaps: Bounds::up_to(8), counters: Bounds::up_to(4) },
            |_, game| game,
        )
    };
    Measured::of(work, |(values, mut arena)| summary(&mut arena, values))
}

pub fn boards() -> Measured {
    let temperature = |arena: &mut Arena, game| exact(arena.temperature(game).unwrap());
    Measured::of(
        || {
            census(
                "domineering",
                All::Boards { rows: Bounds::just(4), columns: Bounds::just(5) },
                temperature,
            )
            .0
        },
        checksum,
    )
}

pub fn empty_board() -> Measured {
    let mut arena = Arena::default();
    let work = || {
        (
            Library::default()
                .open("domineering")
                .unwrap()
                .value(&mut arena, &["....."; 5].join("|")),
            arena,
        )
    };
    Measured::of(work, |(value, mut arena)| summary(&mut arena, [value.unwrap()]))
}

/// The same values in an arena that has compared and added nothing.
fn cold<const N: usize>(arena: &mut Arena, lists: [Vec<Game>; N]) -> (Arena, [Vec<Game>; N]) {
    let mut fresh = Arena::default();
    let mut moved = |game| {
        let mut form = Vec::new();
        arena.write_form(game, &mut form).unwrap();
        fresh.read_form(&form).unwrap()
    };
    let lists = lists.map(|list| list.into_iter().map(&mut moved).collect());
    (fresh, lists)
}

pub fn forms() -> Measured {
    let (mut arena, forms) = (Arena::default(), inputs::random_forms(1_000_000));
    let day3 = inputs::day(&mut arena, 3);
    let (mut arena, [day3]) = cold(&mut arena, [day3]);
    let temperature = |form| {
        let game = inputs::Side::value(&mut arena, form, &day3);
        exact(arena.temperature(game).unwrap())
    };
    Measured::of(
        || Vec::from_iter(forms.iter().map(temperature)),
        |all| checksum(all.into_iter().enumerate()),
    )
}

pub fn outcomes() -> Measured {
    let mut arena = Arena::default();
    let inputs = inputs::outcome_inputs(&mut arena);
    let (mut arena, [games, universe]) = cold(&mut arena, inputs);
    let instructions = if std::env::var_os("PORTABLE").is_some() {
        Instructions::Portable
    } else {
        Instructions::Best
    };
    let work = || {
        let (contexts, all) = (Closure::new(&mut arena, &universe).unwrap(), 0..universe.len());
        let kernel =
            Kernel { contexts: &contexts, segments: &[all], budget: 1 << 28, instructions };
        let mut tallies = Vec::new();
        let ran = kernel.run(&mut arena, &games, |_, _, _, outcomes| -> Result<()> {
            tallies.push(outcomes.counts().map(|(_, count): (Outcome, u64)| count));
            Ok(())
        });
        ran.map(|()| tallies).unwrap()
    };
    Measured::of(work, |tallies| checksum(tallies.into_iter().step_by(PART).enumerate()))
}
