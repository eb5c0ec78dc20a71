//! `estimate`: how many values are born by a day, either from random walks or exactly.

mod exact;
mod walks;

use std::sync::Arc;

use anyhow::Result;
use gamesweep_schemas::Size;

use crate::{
    execution::{Estimate, Inputs, Unit},
    file::document::{Item, Keys},
    inputs::interval::DayInterval,
    kind::{Kind, Planning},
    rows::{Consumer, Needs, Part, Producer, Source},
    table::{CellRequest, Heading, Own, Role, Row, Text},
};

pub(super) const KIND: Kind =
    Kind { name: "estimate", keys: &["day", "between", "error", "seed"], plan };

const DEFAULT_ERROR: f64 = 0.01;

fn plan(keys: Keys, planner: &mut dyn Planning) -> Result<Source> {
    let interval = Arc::new(DayInterval::parse(keys, &mut planner.catalogue().library())?);
    let error = keys.get("error").map_or(Ok(DEFAULT_ERROR), parse_error)?;
    // An exact count needs no seed. It allows one, so that a step can lower its `error` to 0.
    let seed = keys.number("seed", 0..=u64::MAX)?;
    let definition = interval.definition("estimate").with("seed", seed);
    let (method, inputs) = if error == 0.0 {
        exact::add_stages(planner.graph(), &interval)
    } else {
        let seed = keys.required("seed")?.number(0..=u64::MAX)?;
        walks::add_stages(planner.graph(), &interval, &definition, seed, error)
    };

    let mut heading = Heading::default();
    let total = Total {
        method,
        count: heading.add("count", Role::Given),
        standard_error: heading.add("standard_error", Role::Given),
        walks: heading.add("walks", Role::Given),
        exact: heading.add("exact", Role::Given),
    };
    Ok(Source::new(definition, heading, Part::new(total).reading(inputs)))
}

/// Reads `error`, which is 0 for an exact count, or else from the least that walks reach to 0.5.
fn parse_error(item: Item) -> Result<f64> {
    match item.decimal(0.0..=walks::LEAST_ERROR.next_down()) {
        Ok(0.0) => Ok(0.0),
        Ok(_) => Err(item.error(format!(
            "random walks reach no `error` below {}. Write 0 for an exact count, which is quicker",
            walks::LEAST_ERROR
        ))),
        Err(_) => item.decimal(walks::LEAST_ERROR..=0.5),
    }
}

/// The step's one row.
struct Answer {
    count: f64,
    standard_error: f64,
    walks: i64,
    exact: Option<String>,
}

/// A way to count.
trait Method: Send + Sync {
    /// Sums up the results of the stages that it has added.
    fn answer(&self, inputs: Inputs) -> Result<Answer>;
}

struct Total {
    method: Box<dyn Method>,
    count: Own<f64>,
    standard_error: Own<f64>,
    walks: Own<i64>,
    exact: Own<Text>,
}

impl Producer for Total {
    fn units(&self, _: &[Size], _: &Needs) -> u64 {
        1
    }

    fn rows(&self, _: &[Size]) -> Estimate {
        Estimate::exact(1)
    }

    fn produce(&self, unit: &mut Unit, _: &Needs, rows: &mut Consumer) -> Result<()> {
        let answer = self.method.answer(unit.inputs)?;
        let own = |request: &mut CellRequest| {
            request.give(self.count, || answer.count);
            request.give(self.standard_error, || answer.standard_error);
            request.give(self.walks, || answer.walks);
            request.give_if_any(self.exact, || answer.exact.clone().map(Text::from));
        };
        Ok(rows.push(unit.arena, Row { own: &own, game: None })?)
    }
}
