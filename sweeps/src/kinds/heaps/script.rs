//! A script whose shape is one number, as the rules of a `heaps` step. No theorem is known of its
//! moves, so it never has a period.

use std::sync::Arc;

use anyhow::Result;
use gamesweep_games::{
    Arena, Fault,
    solve::{HeapScript, Library},
    watch,
};
use gamesweep_schemas::excerpt;

use super::row::Columns;
use crate::{
    file::document::{Item, Keys},
    graph::Definition,
    inputs::{
        entries::{Entries, Entry},
        family::Family,
    },
    kind::Planning,
    rows::{Answer, Needs, Solver},
    table::{Cells, Heading, Own, Role, check_column_name},
};

pub(super) struct Script {
    path: String,
    /// Its name in the catalogue.
    name: String,
    revision: u32,
    pub is_impartial: bool,
    /// Its parameters, with the values that it gives them.
    parameters: Vec<(String, i64)>,
}

impl Script {
    /// Loads the script that `item` names, if it names one.
    pub fn named_by(item: Item, planner: &mut dyn Planning) -> Result<Option<Arc<Self>>> {
        let members = if item.key == "rules" { item.list() } else { Vec::new() };
        let is_script =
            |member: &&Item| member.text().is_ok_and(|text| text.to_lowercase().ends_with(".lua"));
        let Some(&member) = members.iter().find(is_script) else { return Ok(None) };
        if members.len() > 1 {
            return Err(member.error("a script must be the only rules of its step"));
        }
        let (name, rules) = planner.rules(member)?;
        let Some(facts) = rules.script().filter(|facts| facts.fields.len() == 1) else {
            return Err(member.error(
                "a `heaps` step takes a script whose shape is one number, as in `shape = { \"n\" }`",
            ));
        };
        Ok(Some(Arc::new(Self {
            path: member.text()?.to_owned(),
            name,
            revision: rules.revision(),
            is_impartial: rules.is_impartial(),
            parameters: facts.parameters.clone(),
        })))
    }

    /// Adds the script and its revision to a definition.
    pub fn define(&self, definition: Definition) -> Definition {
        definition.with("script", (&self.path, &self.name)).revision(&self.name, self.revision)
    }

    /// Adds a column for each parameter, and returns those with an entry for each tuple of `for`.
    /// An entry is the path and the parameters, as in `nim.lua k=3`.
    pub fn entries(
        &self,
        keys: Keys,
        heading: &mut Heading,
        planner: &mut dyn Planning,
    ) -> Result<(Arc<Entries>, Vec<Own<i64>>)> {
        // `column` does not go with a script.
        keys.one_of(&["rules", "column"])?;
        let (names, defaults): (Vec<String>, Vec<i64>) = self.parameters.iter().cloned().unzip();
        let mut columns = Vec::new();
        for name in &names {
            check_column_name(name, &heading.names())
                .map_err(|cause| keys.error(format!("in {}, {cause}", self.path)))?;
            columns.push(heading.add(name, Role::Name));
        }
        let family = Family::parse_for_script(keys, planner.catalogue().library(), names.clone())?;
        let mut entries = Entries::default();
        for values in family.values_for_script(&defaults)? {
            let mut text = self.path.clone();
            text.extend(names.iter().zip(&values).map(|(name, value)| format!(" {name}={value}")));
            entries.push(Entry {
                text: &text,
                parameters: &Vec::from_iter(values.into_iter().map(Some)),
            })?;
        }
        Ok((Arc::new(entries), columns))
    }

    /// Opens the script with the parameters that one of its entries has.
    pub fn open(&self, library: &mut Library, entry: &str) -> Result<HeapScript, Fault> {
        let settings = entry.strip_prefix(&self.path).unwrap_or_default().split_whitespace();
        let values = settings.filter_map(|setting| setting.split_once('=')?.1.parse().ok());
        let rules = library.open_with(&self.name, &Vec::from_iter(values))?;
        HeapScript::new(rules).ok_or_else(|| "its shape is not one number".to_owned().into())
    }
}

/// Solves the rows of a script in normal play.
pub(super) struct ScriptRows {
    pub script: Arc<Script>,
    pub columns: Columns,
}

impl Solver for ScriptRows {
    fn solve(
        &self,
        arena: &mut Arena,
        library: &mut Library,
        cells: &Cells,
        _: &Needs,
    ) -> Result<Answer, Fault> {
        let columns = &self.columns;
        let text = cells.text(columns.rules);
        watch::name(|| excerpt(text));
        let script = self.script.open(library, text)?;
        let mut found = Cells::default();
        let mut largest = None;
        for heap in 0..columns.reach.heaps {
            let (_, grundy) = script.solve(arena, library, heap)?;
            if grundy > largest {
                largest = grundy;
                found.set_if_any(columns.largest, grundy.map(i64::from));
                found.set(columns.largest_at, heap as i64);
            }
            watch::check()?;
        }
        found.set(columns.heaps, columns.reach.heaps as i64);
        Ok(Answer { found, ..Answer::default() })
    }

    fn describe(&self, cells: &Cells) -> String {
        format!("the heaps of `{}`", excerpt(cells.text(self.columns.rules)))
    }
}
