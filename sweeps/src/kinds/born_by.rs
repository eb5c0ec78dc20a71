//! `born-by`: every value born by a day.

use std::sync::OnceLock;

use anyhow::Result;
use gamesweep_games::{BornBy, Class, Fault, TooMany, notation::unknown};
use gamesweep_schemas::Size;

use crate::{
    execution::{Estimate, Unit, units_for},
    file::document::Keys,
    graph::Definition,
    kind::{Kind, Planning},
    rows::{Consumer, Needs, Part, Producer, Source},
    table::{Heading, NO_CELLS, Order, Row, ValueColumn},
};

pub(super) const KIND: Kind =
    Kind { name: "born-by", keys: &["day", "max_options", "class"], plan };

const CLASSES: [(&str, Class); 4] = [
    ("all", Class::All),
    ("all-small", Class::AllSmall),
    ("reduced", Class::Reduced),
    ("transitive", Class::Transitive),
];

/// No value is met twice, so the arena is emptied while it still fits the processor's cache.
const VALUES_KEPT: usize = 100_000;

const INSTEAD: &str = "What can be done instead: day four with `max_options = 1` (147,406 values) or 2 \
    (1,050,958,893), or with `class` all-small, reduced or transitive; a `uniform` step, which draws from all of \
    day four, or an `estimate` of its size; or a `sample` of forms, which reaches later days";

fn plan(keys: Keys, _: &mut dyn Planning) -> Result<Source> {
    let item = keys.required("day")?;
    let day = item.number(0..=u32::MAX.into())? as u32;
    let max_options = keys.number("max_options", 0..=u32::MAX.into())?;
    let (name, class) = match keys.get("class") {
        None => CLASSES[0],
        Some(item) => {
            let name = item.text()?;
            let found = CLASSES.into_iter().find(|class| class.0 == name);
            found
                .ok_or_else(|| item.error(unknown("class", name, &CLASSES.map(|class| class.0))))?
        }
    };
    let limit = max_options.map_or(usize::MAX, |limit| limit as usize);
    let every = BornBy::new(day, class, limit, false).map_err(|error| {
        item.error(match (error, day, max_options) {
            (TooMany::Values, 4, None) => format!("day four has over 10^40 values, too many to list. {INSTEAD}"),
            (TooMany::Values, 4, Some(limit)) => format!(
                "day four has over 10^40 values, and with up to {limit} options a side still far too many to list. {INSTEAD}"
            ),
            (TooMany::Values, ..) => format!("no day after four can be listed: day four alone has over 10^40 values. {INSTEAD}"),
            (other, ..) => other.to_string(),
        })
    })?;
    let definition = Definition::new("born-by")
        .with("day", day)
        .with("class", name)
        .with("max_options", max_options);
    let part = Part::new(Day { day, class, limit, every, merged: OnceLock::new() });
    let source = Source::new(definition, Heading::of_values(Order::Distinct), part);
    Ok(Source { is_born_by_day_four: day <= 4, ..source })
}

struct Day {
    day: u32,
    class: Class,
    limit: usize,
    /// The enumeration of every value.
    every: BornBy,
    /// The enumeration in which one form stands for many. It is made when it is first wanted.
    merged: OnceLock<Option<BornBy>>,
}

impl Day {
    /// The enumeration to use. If rows are only counted, by columns that depend only on a summary
    /// of each side, then one form stands for many.
    fn enumeration(&self, needs: &Needs) -> &BornBy {
        let survives =
            |name: &String| ValueColumn::find(name).is_some_and(|column| column.survives_merging);
        let merged = (needs.counted && needs.columns.iter().all(survives)).then(|| {
            self.merged
                .get_or_init(|| BornBy::new(self.day, self.class, self.limit, true).ok())
                .as_ref()
        });
        merged.flatten().unwrap_or(&self.every)
    }
}

impl Producer for Day {
    fn units(&self, _: &[Size], needs: &Needs) -> u64 {
        let per_unit = if needs.counted || needs.filtered { 2_000_000 } else { 500_000 };
        units_for(self.enumeration(needs).forms_by_left_side().sum(), per_unit)
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        let values = self.every.values();
        if self.class == Class::Reduced {
            Estimate::at_most(values)
        } else {
            Estimate::exact(values)
        }
    }

    fn produce(&self, unit: &mut Unit, needs: &Needs, rows: &mut Consumer) -> Result<()> {
        let all = self.enumeration(needs);
        let share = unit.share(all.forms_by_left_side().sum());
        let mut next_form = 0;
        let mut options = Vec::new();
        for (left_side, forms) in all.forms_by_left_side().enumerate() {
            // A set of left options goes to the unit whose share has its first form.
            let first_form = next_form;
            next_form += forms;
            if forms == 0 || !share.contains(&first_form) {
                continue;
            }
            let arena = &mut *unit.arena;
            if options.is_empty()
                || arena.values() > VALUES_KEPT
                || arena.bytes() > arena.budget() / 2
            {
                arena.clear();
                options = all.options_in(arena)?;
            }
            all.visit(arena, &options, left_side, |arena, game, weight| -> Result<(), Fault> {
                rows.push_many(arena, Row { own: NO_CELLS, game: Some(game) }, weight)
            })?;
        }
        Ok(())
    }
}
