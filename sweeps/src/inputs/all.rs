//! The key `all`: the bounds of a census, and the slices that it is computed in.

use std::{collections::BTreeMap, ops::RangeInclusive};

use anyhow::Result;
use gamesweep_games::{
    Fault,
    notation::unknown,
    shapes::{All, Bounds, GraphClass},
    solve::{AnyRules, Slice},
};
use serde::{Deserialize, Serialize};

use crate::{
    execution::{Estimate, units_for},
    file::document::Item,
    inputs::entries::{Entries, Entry},
};

/// The keys within `all`.
pub(crate) const BOUNDS: [&str; 9] =
    ["heaps", "counters", "length", "rows", "columns", "cells", "size", "vertices", "class"];
/// Rows that may hold zeros are listed with every number one greater, and then lowered. This key
/// then takes the place of `counters`, with those greater bounds.
const RAISED_COUNTERS: &str = "raised counters";
const LARGEST_BOUND: u64 = 1_000_000;
/// A census of more slices than this is one part, which does not grow.
const MOST_SLICES: usize = 4096;
/// A slice has at most this many units, so that a coordinator's memory does not grow with it.
const MOST_UNITS: u64 = 1 << 16;
/// The work that a unit of a census is meant to have.
pub(crate) const MICROSECONDS_A_UNIT: u64 = 2_000_000;

/// The least and the greatest size, for each key that is given.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Limits(BTreeMap<String, (u32, u32)>);

impl Limits {
    pub fn parse(item: Item) -> Result<(Self, All)> {
        let keys = item.keys()?;
        let mut limits = Self(BTreeMap::new());
        keys.allow(&BOUNDS)?;
        let class = keys.get("class").map(parse_class).transpose()?;
        for item in keys.items().into_iter().filter(|item| item.key != "class") {
            let (mut from, to) = item.numbers(0, 0..=LARGEST_BOUND)?.into_inner();
            // A lone number of rows or columns means just that many.
            if matches!(item.key, "rows" | "columns") && item.keys().is_err() {
                from = to;
            }
            limits.0.insert(item.key.to_owned(), (from as u32, to as u32));
        }
        let all = match (limits.all(), class) {
            (Some(All::Graphs { vertices, .. }), Some(class)) => All::Graphs { vertices, class },
            (Some(all), None) => all,
            _ => {
                return Err(item.error(
                    "`all` takes `heaps` and `counters`, `rows` and `columns`, `length`, `cells`, \
                     `size`, or `vertices` with any `class`",
                ));
            }
        };
        Ok((limits, all))
    }

    /// Refuses a bound of 0, under which there is no position. `item` is the key `all`.
    pub fn refuse_zero(&self, item: Item) -> Result<()> {
        let mut bounds = item.keys()?.items().into_iter();
        match bounds.find(|bound| self.0.get(bound.key).is_some_and(|&(_, to)| to == 0)) {
            Some(bound) => {
                Err(bound
                    .error(format!("`{}` must reach 1, or the census has no position", bound.key)))
            }
            None => Ok(()),
        }
    }

    /// Lets a script's rows have zeros if `counters` starts from 0, and says whether it does. Built-in
    /// rules have no empty heaps, so for them it starts from 1 all the same.
    pub fn allow_zeros(&mut self) -> bool {
        let Some(&(0, greatest)) = self.0.get("counters") else { return false };
        self.0.remove("counters");
        self.0.insert(RAISED_COUNTERS.to_owned(), (1, greatest + 1));
        true
    }

    /// The census within these limits, or `None` if their keys do not go together.
    pub fn all(&self) -> Option<All> {
        let given = self.0.iter().map(|(key, &(from, to))| (key.as_str(), Bounds::new(from, to)));
        Some(match Vec::from_iter(given)[..] {
            [("counters", counters), ("heaps", heaps)] => All::Heaps { heaps, counters },
            [("heaps", heaps), (RAISED_COUNTERS, counters)] => {
                All::Lowered(Box::new(All::Heaps { heaps, counters }))
            }
            [("length", length)] => All::Length(length),
            [("columns", columns), ("rows", rows)] => All::Boards { rows, columns },
            [("cells", cells)] => All::Cells(cells),
            [("size", size)] => All::Size(size),
            [("vertices", vertices)] => All::Graphs { vertices, class: GraphClass::Connected },
            _ => return None,
        })
    }

    /// Cuts what this census has beyond `inner` into disjoint censuses. Returns `None` unless
    /// `inner` is within it.
    fn beyond(&self, inner: &Self) -> Option<Vec<All>> {
        let mut pieces = Vec::new();
        let mut rest = self.clone();
        if !self.0.keys().eq(inner.0.keys()) {
            return None;
        }
        for (key, &(least, greatest)) in &inner.0 {
            let (from, to) = self.0[key];
            if least > greatest || least < from || to < greatest {
                return None;
            }
            for (from, to) in [(from.max(1), least.saturating_sub(1)), (greatest + 1, to)] {
                rest.0.insert(key.clone(), (from, to));
                if from <= to {
                    pieces.push(rest.all()?);
                }
            }
            rest.0.insert(key.clone(), (least, greatest));
        }
        Some(pieces)
    }
}

fn parse_class(item: Item) -> Result<GraphClass> {
    let name = item.text()?;
    let class = GraphClass::EVERY.into_iter().find(|class| class.name() == name);
    class
        .ok_or_else(|| item.error(unknown("class", name, &GraphClass::EVERY.map(GraphClass::name))))
}

/// The range that `all` gives each field of a tuple. A lone number is the range from 0 to it.
pub(crate) fn ranges_of_fields(item: Item, fields: &[String]) -> Result<Vec<RangeInclusive<u64>>> {
    let keys = item.keys()?;
    keys.allow(&Vec::from_iter(fields.iter().map(String::as_str)))?;
    let range = |field: &String| {
        let bound = keys.required(field)?;
        let range = bound.numbers(0, 0..=u32::MAX.into())?;
        Ok(if bound.keys().is_ok() { range } else { 0..=*range.end() })
    };
    fields.iter().map(range).collect()
}

/// Cuts a census into at least one slice. What is within the `inherited` limits stays one slice, if
/// all of it is still wanted.
pub(crate) fn slices(
    rules: &AnyRules,
    all: &All,
    limits: &Limits,
    inherited: Option<Limits>,
) -> Result<Vec<Slice>, Fault> {
    let whole = rules.whole(all.clone())?;
    let kept = inherited.and_then(|old| Some((old.all()?, limits.beyond(&old)?)));
    let (mut slices, pieces) = match kept {
        Some((old, beyond)) => (vec![rules.whole(old)?], beyond),
        None => (Vec::new(), vec![all.clone()]),
    };
    for piece in pieces {
        slices.extend(rules.slices(piece)?);
    }
    Ok(if (1..=MOST_SLICES).contains(&slices.len()) { slices } else { vec![whole] })
}

pub(crate) fn units_of(slice: &Slice) -> u64 {
    if let Some(tiles) = slice.tiles() {
        return tiles as u64;
    }
    let count = slice.count();
    units_for(count.positions, (MICROSECONDS_A_UNIT / count.cost).max(1)).min(MOST_UNITS)
}

pub(crate) fn rows_of(slice: &Slice) -> Estimate {
    let count = slice.count();
    if count.exact { Estimate::exact(count.positions) } else { Estimate::about(count.positions) }
}

/// The rank of a slice's files. Larger slices come later, with eight ranks to each doubling.
pub(crate) fn file_rank(slice: &Slice) -> u16 {
    let positions = u128::from(slice.count().positions.max(1));
    let doublings = positions.ilog2();
    // These are the three bits after the leading 1.
    let eighths = (positions << 3 >> doublings) as u32 - 8;
    (8 * doublings + eighths) as u16
}

/// The positions that a user's rules list, each with its size as a parameter.
pub(crate) fn listed_by(rules: &AnyRules, sizes: Bounds) -> Result<Entries> {
    let mut entries = Entries::default();
    rules.list(sizes, |size, positions| {
        let parameters = &[Some(size.into())];
        positions.iter().try_for_each(|text| entries.push(Entry { text, parameters }))
    })?;
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_lies_beyond_old_bounds_is_cut_into_disjoint_pieces() {
        let heaps = |heaps, counters| {
            Limits([("heaps".into(), heaps), ("counters".into(), counters)].into())
        };
        let pieces = heaps((1, 5), (1, 9)).beyond(&heaps((1, 3), (1, 7))).unwrap();
        let names = Vec::from_iter(pieces.iter().map(All::to_string));
        assert_eq!(names, ["heaps=1-5 counters=8-9", "heaps=4-5 counters=1-7"]);
        assert!(heaps((2, 5), (1, 9)).beyond(&heaps((1, 3), (1, 7))).is_none());
    }
}
