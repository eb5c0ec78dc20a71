//! `sample`: the distinct values of random forms over a pool.

use std::{
    collections::BTreeSet,
    ops::{Range, RangeInclusive},
};

use anyhow::Result;
use gamesweep_games::Options;
use gamesweep_schemas::{EachBatch, Size, bad_input};

use crate::{
    execution::{Estimate, Extent, Members, Stage, Trimmer, Unit, ValueSorter, units_for},
    file::document::Keys,
    graph::{Definition, NewStage},
    kind::{Kind, Planning},
    rows::{Draws, Source, drawn_values},
};

pub(super) const KIND: Kind = Kind {
    name: "sample",
    keys: &["options_from", "forms", "seed", "min_options", "max_options"],
    plan,
};

const MAX_FORMS: u64 = 1_000_000_000_000;
const MAX_OPTIONS: u64 = 1000;
/// A larger pool is not held whole: each unit picks out the members that it draws.
const HELD_POOL_BYTES: u64 = 16 << 20;
/// What a member that is picked out takes in memory, beyond the bytes of its record.
const MEMBER_OVERHEAD: u64 = 48;
/// Few values are met twice, so the arena is emptied while it still fits the processor's cache.
const VALUES_KEPT: usize = 200_000;
/// The arena may keep this many more values for each member that is loaded.
const VALUES_KEPT_A_MEMBER: usize = 20;
/// A unit draws about this many options for each side, if every form has as many as it may.
const OPTIONS_A_UNIT: u64 = 2_000_000;
/// The same, if the pool is too large to be held whole.
const OPTIONS_A_UNIT_IF_LARGE: u64 = 200_000;

fn plan(keys: Keys, planner: &mut dyn Planning) -> Result<Source> {
    let forms = keys.required("forms")?.number(0..=MAX_FORMS)?;
    let seed = keys.required("seed")?.number(0..=u64::MAX)?;
    let least = keys.number("min_options", 0..=MAX_OPTIONS)?.unwrap_or(0);
    let most = keys.number("max_options", 0..=MAX_OPTIONS)?.unwrap_or(2);
    if least > most {
        return Err(keys
            .required("min_options")?
            .error(format!("`min_options` is more than `max_options`, which is {most}")));
    }
    let pool = planner.pool(keys.required("options_from")?)?;
    let definition = Definition::new("sample")
        .with("forms", forms)
        .with("seed", seed)
        .with("options", (least, most));
    let draw = Draw { forms, seed, options: least..=most };
    let drawn =
        planner.graph().add(NewStage::new("draw", definition.clone(), vec![pool.stage], draw));
    Ok(drawn_values(planner.graph(), definition, &[drawn], None))
}

/// SplitMix64 (Steele, Lea and Flood, 2014). Samples must never change, so it is spelled out here
/// and not taken from a crate.
struct SplitMix64(u64);

impl SplitMix64 {
    const GAMMA: u64 = 0x9E37_79B9_7F4A_7C15;

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(Self::GAMMA);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        z ^ z >> 31
    }

    /// Form `index` is seeded with output `index` of the stream that the seed's first output seeds.
    fn for_form(seed: u64, index: u64) -> Self {
        Self(Self(Self(seed).next().wrapping_add(index.wrapping_mul(Self::GAMMA))).next())
    }

    /// Uniform below `bound`, by Lemire's multiplication with rejection.
    fn below(&mut self, bound: u64) -> u64 {
        loop {
            let product = u128::from(self.next()) * u128::from(bound);
            if product as u64 >= bound || product as u64 >= bound.wrapping_neg() % bound {
                return (product >> 64) as u64;
            }
        }
    }
}

struct Draw {
    forms: u64,
    seed: u64,
    options: RangeInclusive<u64>,
}

impl Draw {
    /// Calls `each` with a side and a place in the pool, for every option of one form.
    #[inline]
    fn form<E>(
        &self,
        index: u64,
        pool: u64,
        mut each: impl FnMut(usize, u64) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut random = SplitMix64::for_form(self.seed, index);
        for side in 0..2 {
            let count =
                self.options.start() + random.below(self.options.end() - self.options.start() + 1);
            (0..count).try_for_each(|_| each(side, random.below(pool)))?;
        }
        Ok(())
    }

    /// Loads the options of as many of these forms, from the first on, as the unit can hold.
    fn load(&self, unit: &Unit, forms: Range<u64>) -> Result<Loaded> {
        let pool = unit.inputs.sizes[0];
        if pool.bytes <= HELD_POOL_BYTES {
            let members = Members::load(unit.inputs, 0, 0..pool.rows)?;
            return Ok(Loaded { forms, members, places: None });
        }
        let room = (2 * unit.spare_memory() as u64).max(HELD_POOL_BYTES / 2);
        let most_members = room / (pool.bytes / pool.rows + MEMBER_OVERHEAD);
        let mut places = BTreeSet::new();
        let mut end = forms.start;
        while end < forms.end && places.len() as u64 <= most_members {
            self.form(end, pool.rows, |_, place| {
                places.insert(place);
                anyhow::Ok(())
            })?;
            end += 1;
        }
        let places = Vec::from_iter(places);
        let mut members = Members::new();
        let mut place = 0;
        unit.inputs.all_records(0, |raw| {
            if places.get(members.len()) == Some(&place) {
                members.push(raw.into());
            }
            place += 1;
            Ok(())
        })?;
        Ok(Loaded { forms: forms.start..end, members, places: Some(places) })
    }

    /// Adds the values of the forms whose members are loaded.
    fn draw(
        &self,
        unit: &mut Unit,
        Loaded { forms, members, places }: Loaded,
        sorter: &mut ValueSorter<Draws>,
        out: &mut EachBatch,
    ) -> Result<()> {
        let pool = unit.inputs.sizes[0].rows;
        let mut trimmer = Trimmer::new(unit.memory);
        let kept = VALUES_KEPT + VALUES_KEPT_A_MEMBER * members.len();
        for index in forms {
            if unit.arena.values() > kept {
                unit.arena.clear();
            }
            trimmer.before_row(unit.arena);
            let drawn = unit.arena.with_room(|arena| {
                let mut sides = [Options::new(), Options::new()];
                self.form(index, pool, |side, place| {
                    let held = places
                        .as_ref()
                        .map_or(place as usize, |places| places.partition_point(|&p| p < place));
                    members.get(arena, held).map(|option| sides[side].push(option))
                })?;
                let game = arena.game(&sides[0], &sides[1])?;
                Ok(sorter.add(arena, game, Draws(1))?)
            });
            drawn.map_err(|fault| fault.at(|| format!("form {index}")))?;
            sorter.flush_if_full(out)?;
        }
        Ok(())
    }
}

/// Some forms, with the members of the pool that they have as options.
struct Loaded {
    forms: Range<u64>,
    members: Members,
    /// The members' places in the pool, unless it is held whole.
    places: Option<Vec<u64>>,
}

impl Extent for Draw {
    fn units(&self, inputs: &[Size]) -> u64 {
        let is_held = inputs[0].bytes <= HELD_POOL_BYTES;
        let options = if is_held { OPTIONS_A_UNIT } else { OPTIONS_A_UNIT_IF_LARGE };
        units_for(self.forms, options / self.options.end().max(&2)).min(self.forms).max(1)
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::at_most(self.forms)
    }
}

impl Stage for Draw {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let pool = unit.inputs.sizes[0].rows;
        if pool == 0 && self.forms > 0 && *self.options.end() > 0 {
            return Err(bad_input!("the pool of `options_from` is empty"));
        }
        let mut sorter = ValueSorter::new();
        let mut forms = unit.share(self.forms);
        while !forms.is_empty() {
            let loaded = self.load(unit, forms.clone())?;
            forms.start = loaded.forms.end;
            self.draw(unit, loaded, &mut sorter, out)?;
        }
        sorter.flush(out)
    }
}

#[cfg(test)]
mod tests {
    use super::SplitMix64;

    #[test]
    fn the_generator_is_splitmix64() {
        let mut random = SplitMix64(0);
        assert_eq!([random.next(), random.next()], [0xE220_A839_7B1D_CDAF, 0x6E78_9E6A_A1B9_65F4]);
    }
}
