//! The keys that any step takes: `columns`, `with`, `where`, `count_by` and `top`; and `time_limit`.

use std::time::Duration;

use anyhow::Result;
use gamesweep_games::{notation::unknown, solve::Library};
use gamesweep_schemas::Type;

use super::{
    formulas::{self, Condition},
    output::{Top, add_missing},
    source::Source,
};
use crate::{
    file::document::{Item, Keys},
    table::{COLUMNS, COUNT, Heading, Role, Text, UNSOLVED},
};

/// The most rows that `top` keeps for a group; they are all held in memory.
const MAX_TOP: u64 = 100_000;
const DEFAULT_TOP: u64 = 10;
const LONGEST_LIMIT: Duration = Duration::from_secs(366 * 86_400);

#[derive(Clone)]
pub(crate) struct TableOptions {
    /// The columns of the step's rows. They are its table's, unless the rows are counted.
    pub columns: Vec<String>,
    pub conditions: Vec<Condition>,
    pub count_by: Option<Vec<String>>,
    pub top: Option<Top>,
    /// With a limit, the table gains the column `unsolved`, which none of the lists above names.
    pub time_limit: Option<Duration>,
}

impl TableOptions {
    pub const KEYS: [&'static str; 6] = ["kind", "columns", "with", "where", "count_by", "top"];

    /// Gives the source the columns of `with`, and `unsolved` if the step has a `time_limit`.
    pub fn parse(keys: Keys, source: &mut Source, library: &mut Library) -> Result<Self> {
        // Rows may stay unsolved only under a limit, so a kind that has such rows gets the longest
        // by default.
        let time_limit =
            Self::time_limit(keys)?.or(source.may_stay_unsolved.then_some(LONGEST_LIMIT));
        if time_limit.is_some() {
            source.heading.add::<Text>(UNSOLVED, Role::Unsolved);
        }
        if let Some(with) = keys.get("with") {
            formulas::add_computed(with, &mut source.heading, library)?;
            source.define_computed();
        }
        let heading = &source.heading;
        let known = heading.names();
        let own =
            |wanted: fn(Role) -> bool| heading.own_with(wanted).map(|(_, own)| own.name.clone());
        let mut columns = Vec::from_iter(heading.values.map(|_| "id".to_owned()));
        columns.extend(own(|role| matches!(role, Role::Name | Role::Given)));
        let chosen = match (keys.get("columns"), &source.origin.columns) {
            (Some(item), _) => names(item, heading, &known)?,
            (None, Some(defaults)) => defaults.clone(),
            (None, None) => {
                let values =
                    COLUMNS.iter().filter(|column| column.is_default && heading.values.is_some());
                own(|role| role == Role::Found)
                    .chain(values.map(|column| column.name.to_owned()))
                    .collect()
            }
        };
        add_missing(&mut columns, chosen);
        add_missing(&mut columns, own(|role| role == Role::Computed));
        let conditions = match keys.get("where").filter(|_| !source.is_filtered) {
            Some(list) => formulas::conditions(list, heading, library)?,
            None => Vec::new(),
        };
        let count_by = keys.get("count_by").map(|item| names(item, heading, &known)).transpose()?;
        if count_by.iter().flatten().any(|name| name == COUNT) {
            return Err(keys
                .required("count_by")?
                .error("rows cannot be counted by a column named `count`"));
        }
        let mut options = Self { columns, conditions, count_by, top: None, time_limit };
        options.top =
            keys.get("top").map(|item| options.parse_top(item.keys()?, heading)).transpose()?;
        Ok(options)
    }

    pub fn time_limit(keys: Keys) -> Result<Option<Duration>> {
        keys.get("time_limit").map(parse_limit).transpose()
    }

    /// The same options, for rows that have only these columns.
    pub fn with_only(&self, columns: &[String]) -> Self {
        let mut options = Self { columns: columns.to_vec(), ..self.clone() };
        if let Some(top) = &mut options.top {
            top.columns = columns.to_vec();
            add_missing(&mut top.columns, top.per.iter().chain([&top.by]).cloned());
        }
        options
    }

    /// The texts of the conditions that decide which rows the step keeps.
    pub fn condition_texts(&self) -> Vec<&str> {
        self.conditions.iter().map(|condition| &*condition.text).collect()
    }

    fn parse_top(&self, keys: Keys, heading: &Heading) -> Result<Top> {
        keys.allow(&["by", "per", "n"])?;
        let item = keys.required("by")?;
        let by = item.text()?.to_owned();
        let mut known = heading.names();
        let mut columns = self.columns.clone();
        match (&self.count_by, heading.slot(&by)) {
            (Some(groups), _) if by == COUNT => {
                known = groups.iter().map(String::as_str).collect();
                columns = groups.clone();
                columns.extend(self.time_limit.map(|_| UNSOLVED.to_owned()));
            }
            (_, Some(slot)) if matches!(slot.kind(), Type::Integer | Type::Double) => {}
            (_, Some(_)) => {
                return Err(
                    item.error(format!("`by` takes a column of numbers, and `{by}` is not one"))
                );
            }
            (_, None) => return Err(item.error(unknown("column", &by, &known))),
        }
        let per = keys
            .get("per")
            .map(|item| names(item, heading, &known))
            .transpose()?
            .unwrap_or_default();
        add_missing(&mut columns, per.iter().chain([&by]).cloned());
        let n = keys.number("n", 1..=MAX_TOP)?.unwrap_or(DEFAULT_TOP) as usize;
        Ok(Top { by, per, n, columns })
    }
}

fn parse_limit(item: Item) -> Result<Duration> {
    let limit = humantime::parse_duration(item.text()?.trim()).ok();
    limit.filter(|limit| (Duration::from_millis(1)..=LONGEST_LIMIT).contains(limit)).ok_or_else(|| {
        item.error("`time_limit` takes a time from 1ms to 1year, with its unit, as in \"10s\" or \"2h\"")
    })
}

/// The columns that a list names. The `unsolved` of a `time_limit` is left out, since tables get it
/// anyway.
fn names(item: Item, heading: &Heading, known: &[&str]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for member in item.list() {
        let name = member.text()?;
        if !known.contains(&name) {
            return Err(member.error(unknown("column", name, known)));
        }
        if heading.slot(name).and_then(|slot| heading.role(slot)) != Some(Role::Unsolved) {
            add_missing(&mut names, [name.to_owned()]);
        }
    }
    Ok(names)
}
