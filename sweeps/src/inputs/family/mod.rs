//! Families: entries that are repeated for every tuple of the parameters in `for`.

mod parameters;
mod template;
mod tuples;

use anyhow::Result;
use gamesweep_games::{
    Arena,
    notation::{Dollars, Expression, unknown},
    solve::{AnyRules, Library},
};
use gamesweep_schemas::{counted, grouped};

pub(crate) use self::{parameters::Parameters, template::Syntax};
use self::{
    template::Templates,
    tuples::{ARITHMETIC_BUDGET, MOST_MEMBERS, Parameter, Walk, variables, with_tuple},
};
use super::entries::{Entries, Entry, Grammar, Loader, Subject, excerpt};
use crate::{
    file::document::{Item, Keys},
    table::{Heading, Role, check_column_name},
};

/// The most text that a family may come to. It waits in a temporary file.
const MOST_BYTES: usize = 1 << 30;
/// The most settings of a script's parameters under which one step solves a census.
const MOST_SETTINGS: u64 = 1_000_000;

/// A step's parameters. With none, it still writes out repeats such as `(xo)^3`.
pub(crate) struct Family<'a> {
    keys: Keys<'a>,
    /// The key `for`, or `n`.
    item: Option<Item<'a>>,
    parameters: Vec<Parameter<'a>>,
    /// The names of the parameters that the step's script has, in its order.
    script_parameters: Vec<String>,
    library: Library,
    first_tuple: Vec<i64>,
    /// How many tuples there are.
    tuples: u64,
}

impl<'a> Family<'a> {
    pub fn parse(keys: Keys<'a>, library: Library) -> Result<Self> {
        Self::parse_for_script(keys, library, Vec::new())
    }

    /// The family of a step whose script has parameters of these names, which `for` may set.
    pub fn parse_for_script(
        keys: Keys<'a>,
        mut library: Library,
        script_parameters: Vec<String>,
    ) -> Result<Self> {
        let (item, declared) = match (keys.get("for"), keys.get("n")) {
            (Some(_), Some(n)) => return Err(n.key_error("put `n` inside `for`")),
            (Some(item), None) => (Some(item), item.keys()?.items()),
            (None, n) => (n, Vec::from_iter(n)),
        };
        if let Some(item) = item.filter(|_| declared.is_empty()) {
            return Err(
                item.error("`for` needs a parameter, as in `{ n = { from = 1, to = 12 } }`")
            );
        }
        let mut parameters = Parameter::parse_all(&declared, &mut library)?;
        // The script is loaded again whenever its parameters change, so they move slowest, unless
        // their bounds depend on the others.
        let mut reordered = declared.clone();
        reordered.sort_by_key(|item| !script_parameters.iter().any(|name| name == item.key));
        if let Ok(reordered) = Parameter::parse_all(&reordered, &mut library) {
            parameters = reordered;
        }
        let mut first_tuple = Vec::new();
        let mut tuples = 0;
        Walk::each(&parameters, library.sibling(), |tuple| {
            if tuples == 0 {
                first_tuple = tuple.to_vec();
            }
            tuples += 1;
            Ok(())
        })?;
        Ok(Self { keys, item, parameters, script_parameters, library, first_tuple, tuples })
    }

    pub fn names(&self) -> Vec<&'a str> {
        self.parameters.iter().map(|parameter| parameter.item.key).collect()
    }

    /// The place of a parameter among the script's, or `None` if the script does not have it.
    fn place_in_script(&self, parameter: &Parameter) -> Option<usize> {
        self.script_parameters.iter().position(|name| name == parameter.item.key)
    }

    fn sets_the_script(&self) -> bool {
        self.parameters.iter().any(|parameter| self.place_in_script(parameter).is_some())
    }

    /// For each tuple, the values of all the script's parameters. Those that `for` does not set have
    /// their `defaults`. It fails if `for` has any parameter that the script does not.
    pub fn values_for_script(&self, defaults: &[i64]) -> Result<Vec<Vec<i64>>> {
        let mut places = Vec::new();
        for parameter @ Parameter { item, .. } in &self.parameters {
            let refusal = || {
                item.key_error(unknown(
                    "parameter of the script",
                    item.key,
                    &self.script_parameters,
                ))
            };
            places.push(self.place_in_script(parameter).ok_or_else(refusal)?);
        }
        if let Some(item) = self.item.filter(|_| self.tuples > MOST_SETTINGS) {
            return Err(item.error(format!(
                "with `all`, `for` gives at most {} tuples",
                grouped(MOST_SETTINGS)
            )));
        }
        let mut all = Vec::new();
        Walk::each(&self.parameters, self.library.sibling(), |tuple| {
            let values = all.push_mut(defaults.to_vec());
            places.iter().zip(tuple).for_each(|(&place, &value)| values[place] = value);
            Ok(())
        })?;
        Ok(all)
    }

    /// Adds a column for each parameter. Call it once the kind's other columns are there.
    pub fn add_columns(&self, heading: &mut Heading) -> Result<Parameters> {
        let mut added = Parameters::default();
        for Parameter { item, .. } in &self.parameters {
            check_column_name(item.key, &heading.names()).map_err(|cause| item.key_error(cause))?;
            added.names.push(item.key.to_owned());
            added.columns.push(heading.add(item.key, Role::Name));
        }
        Ok(added)
    }

    /// The positions that `item` gives, written out.
    pub fn positions(&self, loader: Loader, item: Item, rules: &AnyRules) -> Result<Entries> {
        let mut grammar = Grammar {
            subject: Subject::Positions,
            has_hashes: rules.read("#").is_ok(),
            check: &mut |text| rules.read(text).map(drop).map_err(|fault| fault.to_string()),
        };
        self.entries(loader, item, Syntax::Patterns { separator: rules.separator() }, &mut grammar)
    }

    /// The games that `item` gives. [`Parameters::parse_game`] reads each.
    pub fn games(&self, loader: Loader, item: Item) -> Result<Entries> {
        let mut library = self.library.sibling();
        let mut grammar = Grammar {
            subject: Subject::Games,
            has_hashes: false,
            check: &mut |text| {
                let parsed = Expression::parse_game(text, &[], &mut library);
                parsed.map(drop).map_err(|error| error.to_string())
            },
        };
        self.entries(loader, item, Syntax::Games, &mut grammar)
    }

    /// The entries that `item` gives: each for every tuple, or just once if it uses no parameter.
    pub fn entries(
        &self,
        loader: Loader,
        item: Item,
        syntax: Syntax,
        grammar: &mut Grammar,
    ) -> Result<Entries> {
        let dollars = match self.item {
            Some(item) if item.key == "for" || loader.reading.expands_dollar_n() => {
                Dollars::WriteNumbers
            }
            _ => Dollars::AreText,
        };
        let Grammar { subject, has_hashes, .. } = *grammar;
        let is_checked = loader.checks_entries;
        let mut templates = Templates {
            syntax,
            variables: variables(self.parameters.iter().map(|parameter| parameter.item.key)),
            dollars,
            grammar,
            arena: Arena::with_budget(ARITHMETIC_BUDGET),
            library: self.library.sibling(),
        };
        let check = &mut |text: &str| self.check_first_member(text, &mut templates);
        let written = loader.load(self.keys, item, &mut Grammar { subject, has_hashes, check })?;
        if !self.needs_writing_out(&written, item, &mut templates)? {
            return Ok(written);
        }
        self.write_out(&written, item, &mut templates, is_checked)
    }

    /// Checks an entry with the first tuple. Its other members are checked once the family is known
    /// not to be too large.
    fn check_first_member(&self, text: &str, templates: &mut Templates) -> Result<(), String> {
        let Some(template) = templates.parse(text)? else { return (templates.grammar.check)(text) };
        let tuple = if templates.varies(&template) { &self.first_tuple[..] } else { &[] };
        match templates.member(text, &template, tuple, true) {
            Ok(_) => Ok(()),
            Err(fault) => Err(format!("{}{fault}", with_tuple(&self.parameters, tuple))),
        }
    }

    /// Whether any of the `written` entries stands for others. It refuses a family that is too
    /// large, or has a parameter that nothing uses.
    fn needs_writing_out(
        &self,
        written: &Entries,
        item: Item,
        templates: &mut Templates,
    ) -> Result<bool> {
        let mut has_templates = false;
        let mut varying = 0u64;
        let mut is_used = vec![false; self.parameters.len()];
        written.each(0..written.len(), |_, entry| {
            if let Some(template) = templates.parse(entry.text).map_err(|why| item.error(why))? {
                has_templates = true;
                varying += u64::from(templates.varies(&template));
                for (place, is_used) in is_used.iter_mut().enumerate() {
                    *is_used |= template.uses(place);
                }
            }
            Ok(())
        })?;
        if self.sets_the_script() {
            has_templates = true;
            varying = written.len();
        }
        for (place, parameter @ Parameter { item, .. }) in self.parameters.iter().enumerate() {
            is_used[place] |= self.place_in_script(parameter).is_some();
            if !is_used[place] && (varying == 0 || !self.is_used_elsewhere(place)) {
                let noun = templates.grammar.subject.noun();
                let name = item.key;
                let example = match templates.syntax {
                    Syntax::Games => format!("`{{{name}|0}}`"),
                    Syntax::Patterns { .. } => format!("`(xxo)^{name}` or `${name}`"),
                };
                return Err(item.key_error(format!("no {noun} uses `{name}`, as {example} would")));
            }
        }
        if let Some(family) = self.item
            && varying.saturating_mul(self.tuples) > MOST_MEMBERS
        {
            return Err(family.error(format!(
                "a family has at most {} rows, and this has {} for each of {}",
                grouped(MOST_MEMBERS),
                grouped(varying),
                counted(self.tuples, "tuple")
            )));
        }
        Ok(has_templates)
    }

    /// Whether a later parameter, `with` or `where` names the parameter at this place.
    fn is_used_elsewhere(&self, place: usize) -> bool {
        let with = self.keys.get("with").and_then(|item| item.keys().ok());
        let conditions = self.keys.get("where").into_iter().flat_map(Item::list);
        let formulas = with.into_iter().flat_map(Keys::items).chain(conditions);
        let mut words = formulas
            .filter_map(|item| item.text().ok())
            .flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        words.any(|word| word == self.parameters[place].item.key)
            || self.parameters.iter().any(|later| later.uses(place))
    }

    /// The members that the `written` entries stand for.
    fn write_out(
        &self,
        written: &Entries,
        item: Item,
        templates: &mut Templates,
        is_checked: bool,
    ) -> Result<Entries> {
        let mut members = Members::default();
        let noun = templates.grammar.subject.noun();
        let items = item.list();
        // Adds one entry for one tuple or, if none is given, for each that the entry may use.
        let mut write = |place: u64, text: &str, given: Option<&[i64]>| {
            // The entry itself, or else the file that holds it.
            let item = *items.get(place as usize).unwrap_or(&item);
            let Some(template) = templates.parse(text).map_err(|why| item.error(why))? else {
                return members.push(item, text, given.unwrap_or_default());
            };
            let varies = given.is_some() || templates.varies(&template);
            let parameters = if varies { &self.parameters[..] } else { &[] };
            let mut add = |tuple: &[i64]| {
                let member =
                    templates.member(text, &template, tuple, is_checked).map_err(|why| {
                        let tuple = with_tuple(parameters, tuple);
                        item.error(format!("`{}` is not a {noun}: {tuple}{why}", excerpt(text)))
                    })?;
                members.push(item, &member, tuple)
            };
            match (given, parameters) {
                (Some(tuple), _) => add(tuple),
                (None, []) => add(&[]),
                (None, _) => Walk::each(parameters, self.library.sibling(), add),
            }
        };
        let mut write_all = |given: Option<&[i64]>| {
            written.each(0..written.len(), |place, entry| write(place, entry.text, given))
        };
        if self.sets_the_script() {
            Walk::each(&self.parameters, self.library.sibling(), |tuple| write_all(Some(tuple)))?;
        } else {
            write_all(None)?;
        }
        Ok(members.entries)
    }
}

/// The members of a family, as they are written out.
#[derive(Default)]
struct Members {
    entries: Entries,
    bytes: usize,
    cells: Vec<Option<i64>>,
}

impl Members {
    fn push(&mut self, item: Item, text: &str, tuple: &[i64]) -> Result<()> {
        self.bytes += text.len();
        if self.bytes > MOST_BYTES {
            return Err(item.error("a family comes to at most 1 GiB of text"));
        }
        self.cells.clear();
        self.cells.extend(tuple.iter().copied().map(Some));
        self.entries.push(Entry { text, parameters: &self.cells })
    }
}
