//! `sums`: every sum of 1 to `width` members of a pool, found width by width.
//!
//! The members have a fixed order, and each value carries the earliest member that one of its
//! shortest sums can end in. Adding only that member and later ones still reaches every value of
//! the next width: drop the last member of such a sum, and what is left is a shortest sum too.

use std::ops::RangeInclusive;

use anyhow::Result;
use gamesweep_games::{Arena, Game};
use gamesweep_schemas::{
    EachBatch, Selection, Size,
    records::{self, Keys as KeyRange, Raw},
    share,
};
use serde_json::json;

use crate::{
    execution::{
        Estimate, Extent, Members, Stage, Trimmer, Unit, ValueRecord, ValueSorter, Width, mark,
        name_of, units_for,
    },
    file::document::Keys,
    graph::{Definition, NewStage, Shuffle, buckets},
    kind::{Kind, Planning},
    rows::{Consumer, Needs, Part, Producer, Source, push_values},
    table::{Heading, Order, Own, Role, Values},
};

pub(super) const KIND: Kind = Kind { name: "sums", keys: &["of", "width"], plan };

const MAX_WIDTH: u64 = 256;
const MEMBERS_A_UNIT: u64 = 2048;
const PAIRS_A_UNIT: u64 = 1 << 20;
/// A unit adds its members to at most this many values, however few the members are.
const MOST_VALUES_A_UNIT: u64 = 1 << 15;

fn plan(keys: Keys, planner: &mut dyn Planning) -> Result<Source> {
    let width = keys.required("width")?.number(1..=MAX_WIDTH)?;
    let pool = planner.pool(keys.required("of")?)?.stage;
    // A level holds the values that one width is the first to reach.
    let mut levels = vec![pool];
    for level in 2..=width {
        let graph = planner.graph();
        let definition = Definition::new("sums").bound("width", level);
        let inputs = vec![levels[levels.len() - 1], pool];
        let extend = Extend { first: level == 2 };
        let added = graph.add(NewStage::new(
            format!("add to width {level}"),
            definition.clone(),
            inputs,
            extend,
        ));
        let (shuffle, inputs) = graph.shuffle(&[added]);
        let inputs = [inputs, levels.clone()].concat();
        let keep = KeepNew { shuffle };
        levels.push(
            graph.add(
                NewStage::new(format!("keep width {level}"), definition, inputs, keep).lasting(),
            ),
        );
    }
    let mut heading = Heading {
        own: Vec::new(),
        values: Some(Values { order: Order::Sorted, widest: Some(width) }),
    };
    let column = heading.add("width", Role::Given);
    // Each width is a part, but the widths of an inherited stage stay together as the first.
    let inherited_width = planner.inherited_bounds(json!(width)).and_then(|old| old.as_u64());
    let first_end = inherited_width.filter(|&inherited| inherited <= width).unwrap_or(1);
    let part = |widths: RangeInclusive<u64>| {
        let inputs = levels[..*widths.end() as usize].to_vec();
        let rank = *widths.start() as u16;
        Part::new(Universe { least: *widths.start(), column }).reading(inputs).within(widths, rank)
    };
    let ranges =
        [1..=first_end].into_iter().chain((first_end + 1..=width).map(|width| width..=width));
    Ok(Source::in_parts(Definition::new("sums"), heading, ranges.map(part).collect()))
}

mark! {
    /// A member's place in the order. A sum has that of the earliest member that it can end in.
    struct Precedence, combined by Least
}

/// Orders the members by class, and then by their place in the pool. Numbers come last, after the
/// other sums of a number, ups and a nimber. So most sums are mere translations of the few that are
/// hard.
fn precedence(arena: &Arena, member: Game, place: u64) -> Precedence {
    let class = arena.as_leaf(member).map_or(0, |leaf| 1 + i64::from(leaf.is_number()));
    Precedence(class << 48 | place as i64)
}

/// Adds members to the values of one width. Its inputs are that level and the pool.
struct Extend {
    /// Whether those values are the pool itself.
    first: bool,
}

impl Extend {
    fn member_groups(inputs: &[Size]) -> u64 {
        inputs[1].rows.div_ceil(MEMBERS_A_UNIT).max(1)
    }
}

impl Extent for Extend {
    fn units(&self, inputs: &[Size]) -> u64 {
        let per_unit =
            (PAIRS_A_UNIT / inputs[1].rows.clamp(1, MEMBERS_A_UNIT)).min(MOST_VALUES_A_UNIT);
        units_for(inputs[0].rows, per_unit).saturating_mul(Self::member_groups(inputs))
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::at_most(inputs[0].rows.saturating_mul(inputs[1].rows))
    }

    /// Sums of real games coincide so often that the upper bound would be far too large.
    fn likely_rows(&self, inputs: &[Size]) -> u64 {
        if self.first {
            self.rows(inputs).rows / 2
        } else {
            inputs[0].rows.saturating_add(inputs[0].rows / 2)
        }
    }
}

impl Stage for Extend {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        let sizes = unit.inputs.sizes;
        let groups = Self::member_groups(unit.inputs.sizes);
        let value_rows = share(sizes[0].rows, unit.index / groups, unit.division.units / groups);
        let member_rows = share(sizes[1].rows, unit.index % groups, groups);
        let values = Members::<Precedence>::load(unit.inputs, 0, value_rows.clone())?;
        let members = Members::<Width>::load(unit.inputs, 1, member_rows.clone())?;
        let mut precedences = Vec::new();
        for (held, place) in member_rows.enumerate() {
            precedences.push(unit.arena.with_room(|arena| {
                Ok(members.get(arena, held).map(|g| precedence(arena, g, place))?)
            })?);
        }
        let mut sorter = ValueSorter::new();
        let mut trimmer = Trimmer::new(unit.memory);
        for (held, place) in value_rows.enumerate() {
            trimmer.before_row(unit.arena);
            let earliest = if self.first {
                unit.arena.with_room(|arena| {
                    let value = values.get(arena, held)?;
                    Ok(precedence(arena, value, place))
                })?
            } else {
                values.marks[held]
            };
            for (member, &mark) in precedences.iter().enumerate().filter(|&(_, &it)| it >= earliest)
            {
                let added = unit.arena.with_room(|arena| {
                    let value = values.get(arena, held)?;
                    let member = members.get(arena, member)?;
                    let sum = arena.add(value, member)?;
                    if sum != value {
                        sorter.add(arena, sum, mark)?;
                    }
                    Ok(())
                });
                let pair = || {
                    format!("{} plus {}", name_of(values.ids[held]), name_of(members.ids[member]))
                };
                added.map_err(|fault| fault.at(pair))?;
            }
            sorter.flush_if_full(out)?;
        }
        sorter.flush(out)
    }
}

/// Calls `each` with the records of one width whose keys are in a range.
fn read_level(
    unit: &Unit,
    input: usize,
    width: u64,
    keys: KeyRange,
    each: impl FnMut(Raw) -> Result<()>,
) -> Result<()> {
    let units = unit.inputs.sizes[input].units;
    // The first level is the pool, whose units need not be equal buckets.
    let units = if width == 1 { 0..units } else { records::buckets_holding(&keys, units) };
    unit.inputs.records(input, &Selection::Keys { units, keys }, each)
}

/// Keeps the sums that no smaller width reaches. The levels follow the shuffle among its inputs.
struct KeepNew {
    shuffle: Shuffle,
}

impl Extent for KeepNew {
    fn units(&self, inputs: &[Size]) -> u64 {
        self.shuffle.buckets(inputs)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::at_most(self.shuffle.size(inputs).rows)
    }
}

impl Stage for KeepNew {
    fn run(&self, unit: &mut Unit, out: &mut EachBatch) -> Result<()> {
        for keys in self.shuffle.slices(unit) {
            let mut sums = self.shuffle.values::<Precedence>(unit.inputs, keys.clone())?;
            for (width, input) in (1..).zip(self.shuffle.end()..unit.inputs.sizes.len()) {
                read_level(unit, input, width, keys.clone(), |raw| {
                    sums.remove(raw.key);
                    Ok(())
                })?;
            }
            sums.flush(out)?;
        }
        Ok(())
    }
}

/// The values of some widths. Its inputs are the levels up to the last of those.
struct Universe {
    /// The first of the widths.
    least: u64,
    column: Own<i64>,
}

impl Universe {
    fn size(&self, levels: &[Size]) -> Size {
        Size::total(&levels[self.least as usize - 1..])
    }
}

impl Producer for Universe {
    fn units(&self, inputs: &[Size], _: &Needs) -> u64 {
        buckets(self.size(inputs))
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        // There are C(n + k - 1, k) multisets of k members.
        let members = inputs[0].rows as f64;
        let mut of_width = 1.0;
        let mut multisets = 0.0;
        for width in 1..=inputs.len() as u64 {
            of_width *= (members + width as f64 - 1.0) / width as f64;
            if width >= self.least {
                multisets += of_width;
            }
        }
        Estimate::at_most(self.size(inputs).rows.min(f64::round(multisets) as u64))
    }

    fn produce(&self, unit: &mut Unit, _: &Needs, rows: &mut Consumer) -> Result<()> {
        for keys in unit.bucket_slices(self.size(unit.inputs.sizes)) {
            let mut values = ValueSorter::new();
            for width in self.least..=unit.inputs.sizes.len() as u64 {
                read_level(unit, width as usize - 1, width, keys.clone(), |raw| {
                    values.add_record(ValueRecord { mark: Width(width as i64), ..raw.into() })
                })?;
            }
            push_values(&mut values, Some(self.column), unit, rows)?;
        }
        Ok(())
    }
}
