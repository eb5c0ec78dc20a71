//! How large a canonical form is: its distinct subpositions, and its lines of play.
//!
//! A leaf is never unfolded, since `1000000000000` has a million million subpositions.

use hashbrown::{HashMap, HashSet};

use crate::{Arena, Dyadic, Error, Game, Leaf, Player, Result};

impl Arena {
    /// How many distinct subpositions the canonical form has, itself included.
    pub fn followers(&mut self, game: Game) -> Result<u128> {
        let mut seen = HashSet::new();
        let mut pending = vec![game];
        let mut forms = 0;
        let mut leaves = LeafFollowers::default();
        while let Some(game) = pending.pop() {
            if let Some(leaf) = self.as_leaf(game) {
                leaves.add(leaf);
                continue;
            }
            let options = self.whole_span(game);
            self.spend(options.len())?;
            pending.extend(self.pool[options].iter().filter(|&&option| seen.insert(option)));
            forms += 1;
        }
        Ok(forms + leaves.count())
    }

    /// How many lines of play the canonical form has, if either player may move at each turn and
    /// play ends at a number. A count of 2^64 - 1 or more is an error.
    pub fn stop_count(&mut self, game: Game) -> Result<u64> {
        let count = self.count_stops(game, &mut HashMap::new())?;
        if count < u64::MAX { Ok(count) } else { Err(Error::TooManyStops) }
    }

    /// The count stops growing at `u64::MAX`.
    fn count_stops(&mut self, game: Game, counted: &mut HashMap<Game, u64>) -> Result<u64> {
        if let Some(leaf) = self.as_leaf(game) {
            return Ok(stop_count_of_leaf(leaf));
        }
        if let Some(&count) = counted.get(&game) {
            return Ok(count);
        }
        let mut count = 0u64;
        for index in self.whole_span(game) {
            let more = self.descend(|arena| arena.count_stops(arena.pool[index], counted))?;
            count = count.saturating_add(more);
        }
        counted.insert(game, count);
        Ok(count)
    }
}

fn stop_count_of_leaf(leaf: Leaf) -> u64 {
    let ups = leaf.ups.unsigned_abs();
    match leaf.end_of_chain() {
        0 if ups == 0 => 1,
        // The chain ends with ↑* = {0, * | 0}, which has four lines of play.
        0 => ups + 3,
        // * has two, and each further nimber three times as many.
        nimber => 3u64.saturating_pow(nimber - 1).saturating_mul(2).saturating_add(ups),
    }
}

/// Counts the subpositions of some leaves. They lie in runs such as `0, *, *2`, and only the last
/// of each run is stored.
#[derive(Default)]
struct LeafFollowers {
    /// Holds the most ups for each number, sign of the ups and [`Leaf::end_of_chain`].
    chains: HashMap<(Dyadic, i64, u32), u64>,
    /// Holds the largest nimber that is added to each number.
    stars: HashMap<Dyadic, u32>,
    fractions: HashSet<Dyadic>,
    least_integer: Dyadic,
    greatest_integer: Dyadic,
}

impl LeafFollowers {
    fn add(&mut self, leaf: Leaf) {
        let mut nimber = leaf.end_of_chain();
        if leaf.ups != 0 {
            let most = self.chains.entry((leaf.number, leaf.ups.signum(), nimber)).or_default();
            *most = leaf.ups.unsigned_abs().max(*most);
            // A chain that ends at 0 goes through ↑*, which has * as an option.
            nimber = nimber.max(1);
        }
        if nimber > 0 {
            let largest = self.stars.entry(leaf.number).or_default();
            *largest = nimber.max(*largest);
        }
        self.add_number(leaf.number);
    }

    fn add_number(&mut self, number: Dyadic) {
        if number.is_integer() {
            self.least_integer = self.least_integer.min(number);
            self.greatest_integer = self.greatest_integer.max(number);
        } else if self.fractions.insert(number) {
            for player in Player::BOTH {
                self.add_number(number - player.view(number.step()));
            }
        }
    }

    fn count(&self) -> u128 {
        let (spread, _) = (self.greatest_integer - self.least_integer).parts();
        let numbers = spread.unsigned_abs() + 1 + self.fractions.len() as u128;
        let with_stars: u128 = self.stars.values().map(|&nimber| u128::from(nimber)).sum();
        let with_ups: u128 = self.chains.values().map(|&ups| u128::from(ups)).sum();
        numbers + with_stars + with_ups
    }
}
