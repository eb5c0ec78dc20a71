//! `map`: an expression, for each tuple from some pools.

use std::{ops::Range, sync::Arc};

use anyhow::Result;
use gamesweep_games::{
    Arena, Fault, Options,
    notation::{Expression, Scope, is_variable_name},
    solve::Library,
};
use gamesweep_schemas::Size;

use crate::{
    execution::{Estimate, Members, Trimmer, Unit, name_of, units_for},
    file::document::Keys,
    graph::Definition,
    kind::{Kind, Planning},
    rows::{Answer, Consumer, Needs, Part, Producer, Solver, Source, if_defined},
    table::{CellRequest, Cells, Heading, Order, Own, Role, ValueColumn, revisions_in},
};

pub(super) const KIND: Kind =
    Kind { name: "map", keys: &["over", "expression", "time_limit"], plan };

fn plan(keys: Keys, planner: &mut dyn Planning) -> Result<Source> {
    let over = keys.required("over")?.keys()?;
    let mut variables = Vec::<&str>::new();
    let mut pools = Vec::new();
    for item in over.items() {
        let name = item.key;
        if !is_variable_name(name) {
            let rule = "use letters, digits and `_`; `v`, `vv`, `v3` and their like are downs";
            return Err(item.key_error(format!("`{name}` cannot be a variable: {rule}")));
        }
        let taken = variables.iter().any(|other| other.eq_ignore_ascii_case(name));
        if taken || ValueColumn::find(&format!("{}_id", name.to_lowercase())).is_some() {
            return Err(item.key_error(format!(
                "the column `{name}_id` would collide with another in SQL, which ignores case"
            )));
        }
        variables.push(name);
        pools.push(planner.pool(item)?.stage);
    }
    if variables.is_empty() {
        return Err(over.error("`over` needs a variable, as in `{ g = \"day2\" }`"));
    }
    let item = keys.required("expression")?;
    let scope = Scope { variables: &variables, library: &mut planner.catalogue().library() };
    let text = item.text()?.trim();
    let expression =
        Expression::parse_value(text, scope).map_err(|error| item.error(error.to_string()))?;
    let definition = Definition::new("map")
        .with("variables", &variables)
        .with("expression", text)
        .revisions(&revisions_in(&expression, &mut planner.catalogue().library())?);
    let mut heading = Heading::of_values(Order::Repeating);
    let variable = |&name: &&str| Variable {
        name: name.to_owned(),
        id: heading.add(format!("{name}_id"), Role::Name),
        form: heading.add(format!("{name} form"), Role::Hidden),
    };
    let map = Map { expression, variables: variables.iter().map(variable).collect() };
    let source = Source::new(definition, heading, Part::new(map.clone()).reading(pools));
    Ok(source.solved_by(Arc::new(map)))
}

#[derive(Clone)]
struct Map {
    expression: Expression,
    variables: Vec<Variable>,
}

#[derive(Clone)]
struct Variable {
    name: String,
    id: Own<u128>,
    form: Own<Vec<u8>>,
}

impl Solver for Map {
    fn solve(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        cells: &Cells,
        _: &Needs,
    ) -> Result<Answer, Fault> {
        let mut values = Options::new();
        for variable in &self.variables {
            values.push(arena.read_form(cells.get(variable.form).map_or(&[], |form| form))?);
        }
        if_defined(self.expression.value(arena, library, &values)).map(Answer::value)
    }

    fn describe(&self, cells: &Cells) -> String {
        let binding = |variable: &Variable| {
            let id = cells.get(variable.id).copied().unwrap_or_default();
            format!("`{}` {}", variable.name, name_of(id))
        };
        format!("with {}", Vec::from_iter(self.variables.iter().map(binding)).join(" and "))
    }
}

/// The members that one variable takes in a range of tuples. Tuples are numbered as on an odometer,
/// with the last variable moving fastest.
struct Axis {
    members: Members,
    /// How many tuples go by before the variable moves on.
    stride: u64,
    /// How many times it has moved on before the first of these tuples.
    first_step: u64,
}

impl Axis {
    fn place(&self, tuple: u64) -> usize {
        ((tuple / self.stride - self.first_step) % self.members.len() as u64) as usize
    }
}

impl Producer for Map {
    fn units(&self, inputs: &[Size], _: &Needs) -> u64 {
        // A few tuples may each take long, so up to 32 get a unit each.
        let tuples = self.rows(inputs).rows;
        units_for(tuples, 100_000).max(tuples.min(32))
    }

    fn rows(&self, inputs: &[Size]) -> Estimate {
        Estimate::exact(inputs.iter().fold(1, |tuples, pool| tuples.saturating_mul(pool.rows)))
    }

    fn produce(&self, unit: &mut Unit, _: &Needs, rows: &mut Consumer) -> Result<()> {
        let tuples = unit.share(self.rows(unit.inputs.sizes).rows);
        let at_once = tuples_at_once(unit);
        for start in tuples.clone().step_by(at_once) {
            self.solve_tuples(unit, start..tuples.end.min(start + at_once as u64), rows)?;
        }
        Ok(())
    }
}

/// How many tuples a unit takes at a time, so that their members fit in its spare memory.
fn tuples_at_once(unit: &Unit) -> usize {
    let member_bytes = |pool: &Size| pool.bytes.div_ceil(pool.rows.max(1)) as usize;
    let tuple_bytes: usize = unit.inputs.sizes.iter().map(member_bytes).sum();
    (unit.spare_memory() / tuple_bytes.max(1)).max(1024)
}

impl Map {
    fn solve_tuples(&self, unit: &mut Unit, tuples: Range<u64>, rows: &mut Consumer) -> Result<()> {
        let mut stride = self.rows(unit.inputs.sizes).rows;
        let mut axes = Vec::new();
        for (input, pool) in unit.inputs.sizes.iter().enumerate() {
            stride /= pool.rows;
            let first_step = tuples.start / stride;
            // The members that are needed may wrap around from the end of the pool to its start.
            let start = first_step % pool.rows;
            let end = start + ((tuples.end - 1) / stride - first_step + 1).min(pool.rows);
            let mut members = Members::load(unit.inputs, input, start..end.min(pool.rows))?;
            members.extend(unit.inputs, input, 0..end.saturating_sub(pool.rows))?;
            axes.push(Axis { members, stride, first_step });
        }
        let mut trimmer = Trimmer::new(unit.memory);
        for tuple in tuples {
            trimmer.before_row(unit.arena);
            let own = |request: &mut CellRequest| {
                for (variable, axis) in self.variables.iter().zip(&axes) {
                    request.give(variable.id, || axis.members.ids[axis.place(tuple)]);
                    request.give(variable.form, || axis.members.form(axis.place(tuple)));
                }
            };
            let solved = rows.solve(unit.arena, &own, |arena| {
                let values = axes.iter().map(|axis| axis.members.get(arena, axis.place(tuple)));
                let values = values.collect::<Result<Options, _>>()?;
                if_defined(self.expression.value(arena, unit.library, &values)).map(Answer::value)
            });
            solved.map_err(|fault| fault.at(|| format!("tuple {tuple}")))?;
        }
        Ok(())
    }
}
