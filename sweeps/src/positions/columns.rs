//! The columns that are known of a position before it is solved.

use gamesweep_games::{
    Fault,
    solve::{AnyRules, Position},
};

use crate::{
    rows::Needs,
    table::{COUNT, CellRequest, Cells, Heading, Own, Role, Text, UNSOLVED},
};

pub(crate) struct PositionColumns {
    pub position: Own<Text>,
    pub size: Own<i64>,
    /// The ruleset's own columns.
    own: Vec<(&'static str, Own<i64>)>,
    /// The fields of a tuple, each with its place.
    fields: Vec<(usize, Own<i64>)>,
    /// A script's parameters that a family does not set, each with its place among them all.
    parameters: Vec<(usize, Own<i64>)>,
    /// The values that the script's parameters have unless `for` sets them.
    pub default_values: Vec<i64>,
}

impl PositionColumns {
    /// Adds the columns. A field or a parameter is left out if it is among the `family_columns`,
    /// which the step's family adds later.
    pub fn add(heading: &mut Heading, rules: &AnyRules, family_columns: &[&str]) -> Self {
        let position = heading.add("position", Role::Name);
        let size = heading.add("size", Role::Given);
        let own = rules.columns().iter().map(|&name| (name, heading.add(name, Role::OnRequest)));
        let mut columns = Self {
            position,
            size,
            own: own.collect(),
            fields: Vec::new(),
            parameters: Vec::new(),
            default_values: Vec::new(),
        };
        let Some(script) = rules.script() else { return columns };
        for (place, (name, value)) in script.parameters.iter().enumerate() {
            columns.default_values.push(*value);
            if !family_columns.contains(&name.as_str()) {
                columns.parameters.push((place, heading.add(name, Role::Name)));
            }
        }
        for (place, name) in script.fields.iter().enumerate() {
            if !family_columns.contains(&name.as_str()) {
                columns.fields.push((place, heading.add(name, Role::Given)));
            }
        }
        columns
    }

    /// Fails if a script's field or parameter has the name of another column. Call it once the
    /// heading has them all.
    pub fn check_names(heading: &Heading, rules: &AnyRules) -> Result<(), String> {
        let Some(script) = rules.script() else { return Ok(()) };
        let names = [heading.names(), vec![COUNT, UNSOLVED]].concat();
        let mut own = script.fields.iter().chain(script.parameters.iter().map(|(name, _)| name));
        let is_taken =
            |name: &&String| names.iter().filter(|it| it.eq_ignore_ascii_case(name)).count() > 1;
        match own.find(is_taken) {
            Some(name) => {
                Err(format!("the table has another column `{name}`: rename it in the script"))
            }
            None => Ok(()),
        }
    }

    /// The columns of all the script's parameters, in its order. `family_column` finds by name
    /// those that the family has added.
    pub fn parameter_columns(
        &self,
        rules: &AnyRules,
        family_column: impl Fn(&str) -> Option<Own<i64>>,
    ) -> Vec<Own<i64>> {
        let names = rules.script().into_iter().flat_map(|script| &script.parameters);
        let column = |(place, (name, _)): (usize, &(String, i64))| {
            let own = self.parameters.iter().find(|own| own.0 == place).map(|own| own.1);
            own.or_else(|| family_column(name))
        };
        names.enumerate().filter_map(column).collect()
    }

    /// Gives a cell of a position whose script has these `values` of its parameters.
    #[inline]
    pub fn give(&self, request: &mut CellRequest, position: &Position, size: u32, values: &[i64]) {
        request.give(self.position, || position.text());
        request.give(self.size, || size);
        for &(name, column) in &self.own {
            request.give_if_any(column, || position.column(name));
        }
        for &(place, column) in &self.fields {
            request.give_if_any(column, || position.field(place));
        }
        self.give_parameters(request, values);
    }

    #[inline]
    pub fn give_parameters(&self, request: &mut CellRequest, values: &[i64]) {
        for &(place, column) in &self.parameters {
            request.give(column, || values[place]);
        }
    }

    /// Whether a stage reads any column that differs from position to position.
    pub fn are_needed(&self, rules: &AnyRules, needs: &Needs) -> bool {
        let fields = rules.script().into_iter().flat_map(|script| &script.fields);
        let own = self.own.iter().map(|own| own.0);
        let mut names =
            ["position", "size"].into_iter().chain(own).chain(fields.map(String::as_str));
        names.any(|name| needs.has(name))
    }

    /// Fills in these columns. A size or a parameter that is already there stays.
    pub fn complete(&self, position: &Position, cells: &mut Cells) -> Result<(), Fault> {
        cells.set(self.position, position.text());
        if cells.get(self.size).is_none() {
            cells.set(self.size, position.large_size()?);
        }
        for &(name, column) in &self.own {
            cells.set_if_any(column, position.column(name));
        }
        for &(place, column) in &self.fields {
            cells.set_if_any(column, position.field(place));
        }
        for &(place, column) in &self.parameters {
            if cells.get(column).is_none() {
                cells.set(column, self.default_values[place]);
            }
        }
        Ok(())
    }
}
