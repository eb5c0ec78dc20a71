//! The key `all`: every octal code, or every subtraction set, up to a size.

use std::{ops::Range, sync::Arc};

use anyhow::Result;
use gamesweep_games::{
    heaps::{AllRules, HeapRules, Sequence},
    watch,
};
use gamesweep_schemas::Size;

use super::row::{Columns, Wanted};
use crate::{
    execution::{Estimate, Unit, units_for},
    file::document::Item,
    rows::{Consumer, Needs, Part, Producer},
    table::CellRequest,
};

/// A slice has at most this many units, so that a coordinator's memory does not grow with it.
pub(super) const MOST_UNITS: u64 = 1 << 16;

/// The rules of just one size. A census grows by gaining slices.
#[derive(Clone, Copy)]
pub(super) struct Slice(AllRules);

/// Returns the key that is given within `all`, and a slice for each size.
pub(super) fn parse(item: Item<'_>) -> Result<(&str, Vec<Slice>)> {
    const SORTS: [&str; 2] = ["octal_digits", "largest_move"];
    let keys = item.keys()?;
    keys.allow(&SORTS)?;
    let item = keys.one_of(&SORTS)?;
    let (census, most): (fn(u32) -> AllRules, u64) = match item.key {
        "octal_digits" => (AllRules::OctalDigits, AllRules::MAX_OCTAL_DIGITS.into()),
        _ => (AllRules::LargestMove, AllRules::MAX_LARGEST_MOVE.into()),
    };
    let sizes = item.numbers(1, 1..=most)?;
    Ok((item.key, sizes.map(|size| Slice(census(size as u32))).collect()))
}

impl Slice {
    pub fn len(self) -> u64 {
        self.0.newest().end - self.0.newest().start
    }

    /// Whether its rules may split a heap in two, as octal codes do and subtraction sets do not.
    pub fn splits(self) -> bool {
        matches!(self.0, AllRules::OctalDigits(_))
    }

    /// The rules at some of its places.
    pub fn rules(self, places: Range<u64>) -> impl Iterator<Item = HeapRules> {
        let first = self.0.newest().start;
        places.map(move |place| self.0.get(first + place))
    }

    /// The part that is made from these rules.
    pub fn part(self, producer: impl Producer + 'static) -> Part {
        let (AllRules::OctalDigits(size) | AllRules::LargestMove(size)) = self.0;
        Part::new(producer).within((self.splits(), size), size as u16)
    }
}

pub(super) struct Census {
    pub slice: Slice,
    pub columns: Arc<Columns>,
}

impl Producer for Census {
    fn units(&self, _: &[Size], needs: &Needs) -> u64 {
        let rules = self.slice.len();
        let splits = self.slice.splits();
        // The outcomes of a subtraction game are quicker to find without its Grundy values.
        let speed_up = if splits || Wanted::by(needs).sequence { 1 } else { 8 };
        let per_unit = speed_up * self.columns.reach.rules_per_unit(splits);
        // Most slices are tiny, and the largest keeps every core busy.
        if rules <= per_unit / 32 { 1 } else { units_for(rules, per_unit).min(MOST_UNITS) }
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::exact(self.slice.len())
    }

    fn produce(&self, unit: &mut Unit, needs: &Needs, rows: &mut Consumer) -> Result<()> {
        let columns = &*self.columns;
        let wanted = Wanted::by(needs);
        for rules in self.slice.rules(unit.share(self.slice.len())) {
            let own = |request: &mut CellRequest| request.give(columns.rules, || rules.to_string());
            let solved = rows.solve(unit.arena, &own, |arena| {
                if rules.splits() {
                    watch::name(|| rules.to_string());
                }
                columns.answer(&mut Sequence::new(rules.clone()), wanted, arena)
            });
            solved.map_err(|fault| fault.at(|| columns.reach.describe(&rules.to_string())))?;
        }
        Ok(())
    }
}
