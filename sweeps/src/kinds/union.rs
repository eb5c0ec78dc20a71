//! `union`: the values that are in any of some pools.

use anyhow::Result;
use gamesweep_games::Fault;
use gamesweep_schemas::Size;

use crate::{
    execution::{Estimate, Trimmer, Unit, ValueRecord, Width, name_of},
    file::document::Keys,
    graph::{Definition, Shuffle},
    kind::{Kind, Planning},
    rows::{Consumer, Needs, Part, Producer, Source},
    table::{Heading, NO_CELLS, Order, Row},
};

pub(super) const KIND: Kind = Kind { name: "union", keys: &["of"], plan };

fn plan(keys: Keys, planner: &mut dyn Planning) -> Result<Source> {
    let of = keys.required("of")?;
    let mut members = of.list();
    if members.is_empty() {
        return Err(of.error("`of` needs some steps, as in `[\"day2\", \"mine\"]`"));
    }
    // The order of the steps, and any repeat, must not change the fingerprint.
    members.sort_by_key(|member| member.text().ok());
    members.dedup_by_key(|member| member.text().ok());
    let mut pools = Vec::new();
    for member in members {
        let pool = planner.pool(member)?.stage;
        if !pools.contains(&pool) {
            pools.push(pool);
        }
    }
    let (shuffle, inputs) = planner.graph().shuffle(&pools);
    let part = Part::new(Union { shuffle }).reading(inputs);
    Ok(Source::new(Definition::new("union"), Heading::of_values(Order::Sorted), part))
}

struct Union {
    shuffle: Shuffle,
}

impl Producer for Union {
    fn units(&self, inputs: &[Size], _: &Needs) -> u64 {
        self.shuffle.buckets(inputs)
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::at_most(self.shuffle.size(inputs).rows)
    }

    fn produce(&self, unit: &mut Unit, _: &Needs, rows: &mut Consumer) -> Result<()> {
        let mut trimmer = Trimmer::new(unit.memory);
        for keys in self.shuffle.slices(unit) {
            let mut values = self.shuffle.values::<Width>(unit.inputs, keys)?;
            for ValueRecord { id, form, .. } in values.sorted() {
                trimmer.before_row(unit.arena);
                let pushed = unit.arena.with_room(|arena| {
                    let game = Some(arena.read_form(form)?);
                    rows.push(arena, Row { own: NO_CELLS, game })
                });
                pushed.map_err(|fault: Fault| fault.at(|| name_of(id)))?;
            }
        }
        Ok(())
    }
}
