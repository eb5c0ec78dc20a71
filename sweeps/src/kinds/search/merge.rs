//! The end of a round: the new standings, and the next hands.

use std::sync::Arc;

use anyhow::Result;
use gamesweep_games::{
    Dice, Dyadic,
    records::{GROUP_SIZE, Population},
};
use gamesweep_schemas::{EachBatch, Size};

use super::{
    Search,
    standings::{Find, Pile, Piles, Standings, read_hands},
};
use crate::{
    execution::{Estimate, Extent, Precision, Stage, Unit},
    inputs::entries::excerpt,
};

/// The inputs: what the round's units found, and after round 0 the standings before.
const FOUND: usize = 0;
const BEFORE: usize = 1;

pub(super) struct Merge {
    pub search: Arc<Search>,
    pub round: u64,
}

impl Extent for Merge {
    fn units(&self, _: &[Size]) -> u64 {
        1
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        let search = &self.search;
        let of_a_size = search.hands * GROUP_SIZE as u64 + search.keep as u64;
        Estimate {
            rows: of_a_size * u64::from(search.sizes.greatest()),
            precision: Precision::About,
        }
    }
}

impl Stage for Merge {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let (search, inputs) = (&*self.search, unit.inputs);
        let (mut standings, mut records) = (Standings::new(search.keep), Vec::new());
        if self.round > 0 {
            Pile::Best.finds(inputs, BEFORE, |find| standings.add(find))?;
            Pile::Records.finds(inputs, BEFORE, |find| records.push(find))?;
        }
        Pile::Best.finds(inputs, FOUND, |find| standings.add(find))?;

        let mut piles = Piles::new(out);
        for size in standings.sizes() {
            if let Some(best) = standings.best(size).filter(|best| best.round == self.round) {
                unit.notes.news.push(announcement(best));
                records.push(best.clone());
            }
            standings.floor(size).map_or(Ok(()), |floor| piles.add_find(Pile::Floors, floor))?;
        }
        standings.finds().try_for_each(|find| piles.add_find(Pile::Best, find))?;
        records.iter().try_for_each(|find| piles.add_find(Pile::Records, find))?;

        let (hands, dice) = (search.hands as usize, &mut Dice::new(&[search.seed, self.round]));
        let mut population = Population::new(hands * GROUP_SIZE, dice);
        read_hands(inputs, FOUND, 0..=search.hands, |member| population.add(member))?;
        for (index, hand) in (0..).zip(population.split_into_groups(hands, dice)) {
            hand.into_iter().try_for_each(|member| piles.add_member(index, member))?;
        }
        piles.finish()
    }
}

fn announcement(record: &Find) -> String {
    let score = record.score().unwrap_or_default();
    // Long digits are those of a fraction such as 1/3, rounded.
    let exact = Dyadic::from_f64(score).filter(|exact| exact.parts().1 <= 32);
    format!(
        "new record at size {} in round {}: {} for {}",
        record.size,
        record.round,
        exact.map_or(score.to_string(), |exact| exact.to_string()),
        excerpt(&record.position)
    )
}
