//! `separation`: which games a pool of contexts tells apart.
//!
//! A *context* `X` separates `G` and `H` if `G + X` and `H + X` differ in outcome, and a pair that
//! none separates is *merged*. A context's *width* is the least number of terms with which a `sums`
//! step reaches it, and is otherwise 1. [`Contexts`] loads them in pieces, with a segment for each width.
//!
//! A game's *signature* at a width is a 128-bit hash of its outcomes beside all the contexts up to
//! that width. A class is the games that share one, and a shuffle brings those together.

use anyhow::{Context, Result};
use gamesweep_games::{Error, Fault};
use gamesweep_schemas::{EachBatch, Size, records::Raw};
use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_128;

use crate::{
    execution::{
        Combine, Contexts, Estimate, Extent, Members, Sorter, Stage, Unit, ValueRecord, Width,
    },
    file::document::Keys,
    graph::{Definition, NewStage, Shuffle},
    kind::{Kind, Planning},
    rows::{Consumer, Needs, Part, Producer, Source},
    table::{CellRequest, Heading, Own, Role, Row},
};

pub(super) const KIND: Kind = Kind { name: "separation", keys: &["games", "contexts"], plan };

const GAMES_A_UNIT: u64 = 8192;
/// A guess at the spare memory that each piece of the contexts needs.
const MEMORY_A_PIECE: usize = 32 << 20;

fn plan(keys: Keys, planner: &mut dyn Planning) -> Result<Source> {
    let games = planner.pool(keys.required("games")?)?;
    let contexts = planner.pool(keys.required("contexts")?)?;
    let widths = contexts.widest;
    let graph = planner.graph();
    let definition = Definition::new("play").bound("widths", widths);
    let inputs = vec![games.stage, contexts.stage];
    let signed = graph.add(NewStage::new("play", definition, inputs, Sign { widths }));
    let (shuffle, shuffled) = graph.shuffle(&[signed]);
    let tallies = graph.add(NewStage::new(
        "tally",
        Definition::new("tally"),
        shuffled.clone(),
        Tally { shuffle },
    ));

    let mut heading = Heading::default();
    let classes = Classes {
        shuffle,
        width: heading.add("width", Role::Name),
        id: heading.add("id", Role::Name),
        class: heading.add("class", Role::Given),
    };
    let part = Part::new(classes).reading(shuffled);
    planner.add_table("classes", Source::new(Definition::new("classes"), heading, part));

    let mut heading = Heading::default();
    let summary = ByWidth {
        widths,
        width: heading.add("width", Role::Name),
        contexts: heading.add("contexts", Role::Given),
        classes: heading.add("classes", Role::Given),
        merged_pairs: heading.add("merged_pairs", Role::Given),
    };
    let part = Part::new(summary).reading(vec![tallies, contexts.stage]).within(widths, 0);
    Ok(Source::new(Definition::new("separation"), heading, part))
}

/// A record of the shuffle: a game's signature at one width.
struct Signed {
    signature: u128,
    id: u128,
    width: i64,
}

impl Signed {
    fn append_to(&self, sorter: &mut Sorter) -> Result<()> {
        Ok(sorter.append(Raw {
            key: self.signature,
            bytes: &self.id.to_be_bytes(),
            number: self.width,
        })?)
    }

    fn of(raw: Raw) -> Result<Self> {
        Ok(Self {
            signature: raw.key,
            id: u128::from_be_bytes(raw.bytes.try_into()?),
            width: raw.number,
        })
    }
}

/// Gives a [`Signed`] for each game and width.
struct Sign {
    widths: u64,
}

impl Extent for Sign {
    fn units(&self, inputs: &[Size]) -> u64 {
        inputs[0].rows.div_ceil(GAMES_A_UNIT).max(1)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::exact(inputs[0].rows.saturating_mul(self.widths))
    }
}

impl Sign {
    /// For each game and width, a hash of its outcomes beside the contexts of just that width.
    /// It does not depend on how many pieces of them are played `at_once`.
    fn hashes(&self, unit: &mut Unit, games: &Members, at_once: u64) -> Result<Vec<u128>> {
        let widths = self.widths as usize;
        let pieces = Contexts::pieces(unit.inputs.sizes[1].rows);
        let mut hashes = vec![0u128; games.len() * widths];
        let mut bytes = Vec::new();
        for first in (0..pieces).step_by(at_once as usize) {
            let contexts = Contexts::load(unit, 1, first..pieces.min(first + at_once), true)?;
            if at_once > 1 && contexts.column_bytes() > unit.spare_memory() {
                return Err(Fault::from(Error::OutOfMemory).into());
            }
            contexts.play(unit, games, |_, game, segment, outcomes| {
                let hash = &mut hashes[game * widths + contexts.widths[segment] as usize - 1];
                bytes.clear();
                bytes.extend([*hash as u64, (*hash >> 64) as u64].map(u64::to_le_bytes));
                for words in outcomes.wins_second {
                    bytes.extend(words.iter().map(|word| word.to_le_bytes()));
                }
                *hash = xxh3_128(bytes.as_flattened());
                Ok(())
            })?;
        }
        Ok(hashes)
    }
}

impl Stage for Sign {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let games = Members::load(unit.inputs, 0, unit.share(unit.inputs.sizes[0].rows))?;
        let widths = self.widths as usize;
        let pieces = Contexts::pieces(unit.inputs.sizes[1].rows);
        let at_once = pieces.min((unit.spare_memory() / MEMORY_A_PIECE) as u64).max(1);
        let is_memory = |error: &anyhow::Error| {
            error.downcast_ref().and_then(Fault::engine_error) == Some(Error::OutOfMemory)
        };
        let hashes = match self.hashes(unit, &games, at_once) {
            Err(error) if at_once > 1 && is_memory(&error) => self.hashes(unit, &games, 1),
            hashes => hashes,
        }?;
        let mut sorter = Sorter::new(Combine::Add);
        for (&id, hashes) in games.ids.iter().zip(hashes.chunks(widths)) {
            let mut signature = 0;
            for (width, &hash) in (1..).zip(hashes) {
                signature = xxh3_128(
                    [signature, hash, width as u128].map(u128::to_le_bytes).as_flattened(),
                );
                Signed { signature, id, width }.append_to(&mut sorter)?;
            }
            sorter.flush_if_full(out)?;
        }
        sorter.flush(out)
    }
}

/// The games that share a signature. A class is known by the `least` of their ids.
struct Class {
    width: i64,
    least: u128,
    size: i64,
}

/// The classes of this unit's bucket, by signature. Their members are not held.
fn classes(shuffle: Shuffle, unit: &Unit) -> Result<HashMap<u128, Class>> {
    let mut classes = HashMap::new();
    shuffle.read(unit.inputs, unit.bucket(), |raw| {
        let Signed { signature, id, width } = Signed::of(raw)?;
        let class = classes.entry(signature).or_insert(Class { width, least: id, size: 0 });
        class.least = class.least.min(id);
        class.size += 1;
        Ok(())
    })?;
    Ok(classes)
}

/// A record of the tally: something to add to one of a width's totals.
struct Addend {
    width: usize,
    total: Total,
    amount: i64,
}

#[derive(Clone, Copy)]
enum Total {
    Classes = 0,
    MergedPairs = 1,
}

impl Addend {
    fn add_to(&self, sorter: &mut Sorter) -> Result<()> {
        let key = 2 * self.width as u128 + self.total as u128;
        Ok(sorter.combine(Raw { key, bytes: &[], number: self.amount })?)
    }

    fn of(raw: Raw) -> Self {
        let total = if raw.key.is_multiple_of(2) { Total::Classes } else { Total::MergedPairs };
        Self { width: (raw.key / 2) as usize, total, amount: raw.number }
    }
}

/// Gives the [`Addend`]s of a bucket's classes.
struct Tally {
    shuffle: Shuffle,
}

impl Extent for Tally {
    fn units(&self, inputs: &[Size]) -> u64 {
        self.shuffle.buckets(inputs)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::at_most(self.shuffle.size(inputs).rows)
    }
}

impl Stage for Tally {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let mut sorter = Sorter::new(Combine::Add);
        for Class { width, size, .. } in classes(self.shuffle, unit)?.into_values() {
            let pairs = i64::try_from(i128::from(size) * i128::from(size - 1) / 2)
                .context("too many merged pairs")?;
            let width = width as usize;
            Addend { width, total: Total::Classes, amount: 1 }.add_to(&mut sorter)?;
            Addend { width, total: Total::MergedPairs, amount: pairs }.add_to(&mut sorter)?;
        }
        sorter.flush(out)
    }
}

/// The step's own table. Its inputs are the tally and the contexts.
struct ByWidth {
    widths: u64,
    width: Own<i64>,
    contexts: Own<i64>,
    classes: Own<i64>,
    merged_pairs: Own<i64>,
}

#[derive(Clone, Default)]
struct AtWidth {
    contexts: i64,
    classes: i64,
    merged_pairs: i64,
}

impl Producer for ByWidth {
    fn units(&self, _: &[Size], _: &Needs) -> u64 {
        1
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::exact(self.widths)
    }

    fn produce(&self, unit: &mut Unit, _: &Needs, rows: &mut Consumer) -> Result<()> {
        let mut table = vec![AtWidth::default(); self.widths as usize];
        unit.inputs.all_records(1, |raw| {
            let Width(width) = ValueRecord::from(raw).mark;
            table[width as usize - 1..].iter_mut().for_each(|row| row.contexts += 1);
            Ok(())
        })?;
        unit.inputs.all_records(0, |raw| {
            let Addend { width, total, amount } = Addend::of(raw);
            let total = match total {
                Total::Classes => &mut table[width - 1].classes,
                Total::MergedPairs => &mut table[width - 1].merged_pairs,
            };
            *total = total.checked_add(amount).context("too many merged pairs")?;
            Ok(())
        })?;
        for (width, row) in (1i64..).zip(table) {
            let own = |request: &mut CellRequest| {
                request.give(self.width, || width);
                request.give(self.contexts, || row.contexts);
                request.give(self.classes, || row.classes);
                request.give(self.merged_pairs, || row.merged_pairs);
            };
            rows.push(unit.arena, Row { own: &own, game: None })?;
        }
        Ok(())
    }
}

/// The table `NAME_classes`.
struct Classes {
    shuffle: Shuffle,
    width: Own<i64>,
    id: Own<u128>,
    class: Own<u128>,
}

impl Producer for Classes {
    fn units(&self, inputs: &[Size], _: &Needs) -> u64 {
        self.shuffle.buckets(inputs)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::exact(self.shuffle.size(inputs).rows)
    }

    fn produce(&self, unit: &mut Unit, _: &Needs, rows: &mut Consumer) -> Result<()> {
        let classes = classes(self.shuffle, unit)?;
        self.shuffle.read(unit.inputs, unit.bucket(), |raw| {
            let Signed { signature, id, width } = Signed::of(raw)?;
            let class =
                classes.get(&signature).context("a signature changed between two readings")?;
            let own = |request: &mut CellRequest| {
                request.give(self.width, || width);
                request.give(self.id, || id);
                request.give(self.class, || class.least);
            };
            Ok(rows.push(unit.arena, Row { own: &own, game: None })?)
        })
    }
}
