use gamesweep_games::{
    Arena, Game, Result,
    values::kernel::{Closure, Instructions, Kernel},
};

use crate::{day, read};

fn agrees_with_comparison(arena: &mut Arena, games: &[Game], contexts: &[Game], budget: usize) {
    let closure = Closure::new(arena, contexts).unwrap();
    let cut = contexts.len() / 3;
    let segments = [0..cut, cut..contexts.len()];
    for instructions in [Instructions::Best, Instructions::Portable] {
        let mut seen = 0;
        let kernel = Kernel { contexts: &closure, segments: &segments, budget, instructions };
        let checked = kernel.run(arena, games, |arena, game, segment, outcomes| -> Result<()> {
            let mut counts = [0; 4];
            for (place, &context) in contexts[segments[segment].clone()].iter().enumerate() {
                assert_eq!(outcomes.get(place), arena.outcome_of_sum(games[game], context)?);
                counts[outcomes.get(place) as usize] += 1;
                seen += 1;
            }
            assert_eq!(outcomes.counts().map(|(_, count)| count), counts);
            Ok(())
        });
        checked.unwrap();
        assert_eq!(seen, games.len() * contexts.len());
    }
}

#[test]
fn every_sum_of_two_day_three_values() {
    let arena = &mut Arena::default();
    let values = day(arena, 3);
    agrees_with_comparison(arena, &values, &values, usize::MAX);
}

#[test]
fn deeper_games_in_little_memory() {
    let arena = &mut Arena::default();
    let values = day(arena, 3);
    let sums =
        Vec::from_iter(values.chunks_exact(2).map(|pair| arena.add(pair[0], pair[1]).unwrap()));
    agrees_with_comparison(arena, &sums[..300], &sums[300..], 500_000);
}

#[test]
fn huge_leaves_in_games_and_in_contexts() {
    let arena = &mut Arena::default();
    let mut values = day(arena, 2);
    let huge = "1000000000000 -1000000000000 *1000 *1001 ^500* v500 {1000000000000|-1000000000000} \
        {0,*1000|v500} 1/2147483648 Tiny(1000000000000) {-999999999999*|-1000000000000} 128 -129";
    values.extend(huge.split_whitespace().map(|text| read(arena, text)));
    agrees_with_comparison(arena, &values, &values, usize::MAX);
}

#[test]
fn no_games_or_no_contexts() {
    let arena = &mut Arena::default();
    let values = day(arena, 1);
    agrees_with_comparison(arena, &values, &[], usize::MAX);
    agrees_with_comparison(arena, &[], &values, usize::MAX);
}
