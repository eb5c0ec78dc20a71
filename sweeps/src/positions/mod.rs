//! The code that is shared by the kinds whose rows are the positions of one ruleset.

mod census;
mod columns;
mod rows;

use std::sync::Arc;

use anyhow::Result;
use gamesweep_games::{
    Arena, Fault,
    shapes::{All, GRAPH_CENSUS_REVISION, Tile},
    solve::{AnyRules, Asked, Library, Position, Slice, Verdict, Wanted},
};
use serde_json::json;

use self::census::Census;
pub(crate) use self::columns::PositionColumns;
use crate::{
    file::document::{Item, Keys},
    graph::Definition,
    inputs::{
        all::{self, Limits},
        entries::{Entries, excerpt},
        family::Family,
    },
    kind::Planning,
    rows::{Answer, Listing, Needs, Solver, Source},
    table::{Cells, Heading, Own},
};

/// What a kind asks of each position.
pub(crate) trait Question: Send + Sync + 'static {
    fn asked(&self) -> Asked;

    /// Adds the columns that earlier releases lacked. Stored notes know a cell by its place in the
    /// heading, so these must come after all the others.
    fn add_last_columns(&mut self, _: Keys, _: &mut Heading) {}

    /// What a search for the winner must find for a stage. The default, for values, is nothing.
    fn wanted(&self, _: &Needs) -> Wanted {
        Wanted { outcome: false, moves: false, grundy: false, genus: false }
    }

    fn answer(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        position: &Position,
        wanted: Wanted,
    ) -> Result<Answer, Fault>;

    /// The answer for a position that has been solved with the rest of its census.
    fn answer_from(
        &self,
        arena: &mut Arena,
        verdict: Verdict,
        wanted: Wanted,
    ) -> Result<Answer, Fault>;
}

/// Plans the rows that `rules` gives with `positions`, `file` or `all`, and returns them with their
/// solver. `ask` may add columns for its answers.
pub(crate) fn plan<Q: Question>(
    kind: &'static str,
    keys: Keys,
    planner: &mut dyn Planning,
    mut heading: Heading,
    ask: impl FnOnce(&mut Heading) -> Q,
) -> Result<(Source, Arc<Positions<Q>>)> {
    let rules_item = keys.required("rules")?;
    let (name, rules) = planner.rules(rules_item)?;
    let item = keys.one_of(&["positions", "file", "all"])?;
    let is_census = item.key == "all";
    let script_parameters = rules.script().into_iter().flat_map(|script| &script.parameters);
    let script_parameters = Vec::from_iter(script_parameters.map(|(name, _)| name.clone()));
    if is_census {
        // `all` takes no `column`, and takes `for` or `n` only to set a script's parameters.
        if script_parameters.is_empty() {
            keys.one_of(&["all", "column", "for", "n"])?;
        } else {
            keys.one_of(&["all", "column"])?;
        }
    }
    let family = Family::parse_for_script(keys, planner.catalogue().library(), script_parameters)?;
    // A list gives a column to each parameter of `for`. A census has only the script's columns.
    let family_columns = if is_census { Vec::new() } else { family.names() };
    let columns = PositionColumns::add(&mut heading, &rules, &family_columns);
    let mut question = ask(&mut heading);
    let parameters =
        if is_census { Default::default() } else { family.add_columns(&mut heading)? };
    question.add_last_columns(keys, &mut heading);
    PositionColumns::check_names(&heading, &rules).map_err(|cause| rules_item.error(cause))?;
    let definition = Definition::new(kind)
        .with("rules", &name)
        .with("is_census", is_census)
        .revision(&name, rules.revision());
    let parameter_columns = columns.parameter_columns(&rules, |name| parameters.column(name));
    let fields = rules.script().into_iter().flat_map(|script| &script.fields).enumerate();
    let shared =
        |(place, name): (usize, &String)| Some((place, name.clone(), parameters.column(name)?));
    let shared_fields = fields.filter_map(shared).collect();
    let solver =
        Arc::new(Positions { rules: name, columns, parameter_columns, shared_fields, question });
    let source = if is_census {
        let settings = family.values_for_script(&solver.columns.default_values)?;
        let census =
            CensusStep { item, rules: &rules, solver: &solver, settings, definition, heading };
        match rules.script() {
            Some(script) if !script.fields.is_empty() => {
                census.plan_tuples(planner, &script.fields)?
            }
            _ => census.plan_within_limits(planner)?,
        }
    } else {
        let entries = family.positions(planner.loader(), item, &rules)?;
        let definition = definition.with("for", &parameters.names);
        Source::listed(definition, heading, solver.listing(entries, parameters.columns))
    };
    Ok((source, solver))
}

/// A step with the key `all`, before its positions are cut into slices.
struct CensusStep<'a, Q> {
    /// The key `all`.
    item: Item<'a>,
    rules: &'a AnyRules,
    solver: &'a Arc<Positions<Q>>,
    /// Each setting of the script's parameters under which the positions are solved.
    settings: Vec<Vec<i64>>,
    definition: Definition,
    heading: Heading,
}

impl<Q: Question> CensusStep<'_, Q> {
    /// Plans a census of a script's tuples, for which `all` gives the range of each field.
    fn plan_tuples(self, planner: &mut dyn Planning, fields: &[String]) -> Result<Source> {
        let item = self.item;
        let at_item = |fault: Fault| item.error(fault.to_string());
        let ranges = all::ranges_of_fields(item, fields)?;
        let tile = Tile::new(ranges.clone());
        let whole = self.rules.whole(All::Tuples([tile.clone()].into())).map_err(at_item)?;
        let is_within = |inner: &Vec<_>, outer: &Vec<_>| {
            Tile::new(outer.clone()).contains(&Tile::new(inner.clone()))
        };
        let growth = planner.graph().past.growth(self.definition.lineage(), ranges, is_within)?;
        let growth = Vec::from_iter(growth.into_iter().map(Tile::new));
        let slices = census::diagonals(self.rules, &growth).map_err(at_item)?;
        Ok(self.into_source(whole, slices, Some(tile)))
    }

    /// Plans a census of any other shape, for which `all` gives limits such as `cells`.
    fn plan_within_limits(mut self, planner: &mut dyn Planning) -> Result<Source> {
        let item = self.item;
        let rules = self.rules;
        let at_item = |fault: Fault| item.error(fault.to_string());
        let (mut limits, mut census) = Limits::parse(item)?;
        if rules.script().is_some_and(|script| script.is_row) && limits.allow_zeros() {
            census = limits.all().unwrap_or(census);
            self.definition = self.definition.with("has_zeros", true);
        }
        if planner.loader().checks_entries {
            limits.refuse_zero(item)?;
        }
        // With `size`, a user's rules list their own positions, which are then solved as entries.
        if let (&All::Size(sizes), None) = (&census, rules.script()) {
            let entries = all::listed_by(rules, sizes);
            let entries =
                entries.map_err(|error| error.downcast().map_or_else(|other| other, at_item))?;
            let listing = self.solver.listing(entries, vec![self.solver.columns.size]);
            return Ok(Source::listed(self.definition, self.heading, listing));
        }
        if let All::Graphs { class, .. } = census {
            let definition = self.definition.with("class", class.name());
            self.definition = definition.revision("graphs", GRAPH_CENSUS_REVISION);
        }
        let inherited = planner.inherited_bounds(json!(limits));
        let inherited = inherited.and_then(|old| serde_json::from_value(old).ok());
        let slices = all::slices(rules, &census, &limits, inherited).map_err(at_item)?;
        let whole = rules.whole(census).map_err(at_item)?;
        Ok(self.into_source(whole, slices, None))
    }

    fn into_source(self, whole: Slice, slices: Vec<Slice>, ranges: Option<Tile>) -> Source {
        let Self { rules, solver, settings, definition, heading, .. } = self;
        let census = Census {
            solver: Arc::clone(solver),
            whole,
            slices,
            ranges,
            settings,
            has_memo: rules.script().is_some() && rules.has_memo(solver.question.asked()),
            lineage: definition.lineage(),
        };
        Source::in_parts(definition, heading, census.parts()).solved_by(solver.clone())
    }
}

/// Solves a position from its text.
pub(crate) struct Positions<Q> {
    rules: String,
    columns: PositionColumns,
    /// The columns of the script's parameters, in its order.
    parameter_columns: Vec<Own<i64>>,
    /// The place, name and column of each field that has the name of one of the family's parameters.
    shared_fields: Vec<(usize, String, Own<i64>)>,
    pub question: Q,
}

impl<Q: Question> Positions<Q> {
    fn listing(self: &Arc<Self>, entries: Entries, parameters: Vec<Own<i64>>) -> Listing {
        let text = self.columns.position;
        Listing {
            entries: Arc::new(entries),
            text,
            parameters,
            solver: self.clone(),
            per_unit: 10_000,
        }
    }

    /// The position that some cells name, under the parameters that they give the script.
    pub fn position(&self, library: &mut Library, cells: &Cells) -> Result<Position, Fault> {
        let columns = self.parameter_columns.iter().zip(&self.columns.default_values);
        let values =
            Vec::from_iter(columns.map(|(&column, default)| *cells.get(column).unwrap_or(default)));
        library.open_with(&self.rules, &values)?.position(cells.text(self.columns.position))
    }
}

impl<Q: Question> Solver for Positions<Q> {
    fn complete(&self, library: &mut Library, cells: &mut Cells) -> Result<(), Fault> {
        let position = self.position(library, cells)?;
        for (place, name, column) in &self.shared_fields {
            let field = position.field(*place);
            if cells.get(*column).is_some_and(|&parameter| Some(parameter) != field) {
                return Err(format!(
                    "its field `{name}` differs from the parameter `{name}`, and one column cannot \
                     hold both: rename the parameter"
                )
                .into());
            }
            cells.set_if_any(*column, field);
        }
        self.columns.complete(&position, cells)
    }

    fn solve(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        cells: &Cells,
        needs: &Needs,
    ) -> Result<Answer, Fault> {
        let position = self.position(library, cells)?;
        self.question.answer(arena, library, &position, self.question.wanted(needs))
    }

    fn describe(&self, cells: &Cells) -> String {
        let position = format!("position \"{}\"", excerpt(cells.text(self.columns.position)));
        let values = self.parameter_columns.iter().filter_map(|&column| cells.get(column));
        let values = Vec::from_iter(values.map(i64::to_string));
        if values.is_empty() {
            position
        } else {
            format!("{position} with parameters {}", values.join(", "))
        }
    }
}
