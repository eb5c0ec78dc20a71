//! A sweep file's TOML, read with the place of everything, for errors.

use std::ops::{Range, RangeInclusive};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anyhow::Result;
use gamesweep_games::notation::unknown;
use gamesweep_schemas::{bad_input, grouped};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

/// An error underlines at most this many bytes.
const LONGEST_UNDERLINE: usize = 60;

pub(crate) struct Document<'a> {
    path: &'a str,
    text: &'a str,
    root: DeTable<'a>,
}

/// A value with its key, and its place in the file.
#[derive(Clone, Copy)]
pub(crate) struct Item<'a> {
    document: &'a Document<'a>,
    pub key: &'a str,
    key_start: usize,
    value: &'a Spanned<DeValue<'a>>,
}

/// A TOML table, such as a step.
#[derive(Clone, Copy)]
pub(crate) struct Keys<'a> {
    document: &'a Document<'a>,
    table: &'a DeTable<'a>,
    /// The item whose value it is, or `None` for the whole file.
    owner: Option<Item<'a>>,
}

/// An error that names a line of the file, and shows it with `span` underlined.
fn error_at(path: &str, text: &str, span: Range<usize>, message: &str) -> anyhow::Error {
    let start = text.floor_char_boundary(span.start);
    let line = text[..start].matches('\n').count() + 1;
    let line_end = text[start..].find('\n').map_or(text.len(), |end| start + end);
    let end = span.end.clamp(start, line_end).min(start + LONGEST_UNDERLINE);
    let shown = start..text.floor_char_boundary(end);
    let snippet = Snippet::source(text).annotation(AnnotationKind::Primary.span(shown));
    let excerpt = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
    bad_input!("{path}:{line}: {message}\n{excerpt}")
}

impl<'a> Document<'a> {
    pub fn parse(path: &'a str, text: &'a str) -> Result<Self> {
        let root = DeTable::parse(text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            let escaped = text.get(..span.start).is_some_and(|before| before.ends_with('\\'));
            let hint =
                if escaped { ". In single quotes, a backslash is just a backslash" } else { "" };
            error_at(path, text, span, &format!("not valid TOML: {}{hint}", error.message()))
        })?;
        Ok(Self { path, text, root: root.into_inner() })
    }

    pub fn keys(&'a self) -> Keys<'a> {
        Keys { document: self, table: &self.root, owner: None }
    }

    fn error(&self, span: Range<usize>, message: impl AsRef<str>) -> anyhow::Error {
        error_at(self.path, self.text, span, message.as_ref())
    }
}

impl<'a> Keys<'a> {
    /// The items, in the order of the file.
    pub fn items(self) -> Vec<Item<'a>> {
        let item = |(key, value): (&'a Spanned<toml::de::DeString>, _)| Item {
            document: self.document,
            key: key.get_ref(),
            key_start: key.span().start,
            value,
        };
        let mut items = Vec::from_iter(self.table.iter().map(item));
        items.sort_by_key(|item| item.key_start);
        items
    }

    pub fn get(self, key: &str) -> Option<Item<'a>> {
        self.items().into_iter().find(|item| item.key == key)
    }

    pub fn required(self, key: &str) -> Result<Item<'a>> {
        let owner = self.owner.map_or("the sweep".to_owned(), |owner| format!("`{}`", owner.key));
        self.get(key).ok_or_else(|| self.error(format!("{owner} needs the key `{key}`")))
    }

    /// Returns the one of `keys` that is given, and fails if there is none or more than one.
    pub fn one_of(self, keys: &[&str]) -> Result<Item<'a>> {
        let choice = format!("`{}`", keys.join("`, `"));
        match Vec::from_iter(self.items().into_iter().filter(|item| keys.contains(&item.key)))[..] {
            [only] => Ok(only),
            [] => Err(self.error(format!("this step needs one of {choice}"))),
            [_, second, ..] => Err(second.key_error(format!("give only one of {choice}"))),
        }
    }

    /// Refuses the first key that is not `known`.
    pub fn allow(self, known: &[&str]) -> Result<()> {
        match self.items().into_iter().find(|item| !known.contains(&item.key)) {
            Some(item) => Err(item.key_error(unknown("key", item.key, known))),
            None => Ok(()),
        }
    }

    /// An optional whole number.
    pub fn number(self, key: &str, range: RangeInclusive<u64>) -> Result<Option<u64>> {
        self.get(key).map(|item| item.number(range)).transpose()
    }

    /// An error about the table as a whole.
    pub fn error(self, message: impl AsRef<str>) -> anyhow::Error {
        match self.owner {
            Some(owner) => owner.key_error(message),
            None => self.document.error(0..0, message),
        }
    }
}

impl<'a> Item<'a> {
    pub fn error(self, message: impl AsRef<str>) -> anyhow::Error {
        self.document.error(self.value.span(), message)
    }

    pub fn key_error(self, message: impl AsRef<str>) -> anyhow::Error {
        self.document.error(self.key_start..self.key_start + self.key.len(), message)
    }

    fn mistyped(self, wanted: &str) -> anyhow::Error {
        self.error(format!(
            "`{}` takes {wanted}, and this is {}",
            self.key,
            match self.value.get_ref() {
                DeValue::String(_) => "text",
                DeValue::Integer(_) => "a whole number",
                DeValue::Float(_) => "a decimal",
                DeValue::Boolean(_) => "true or false",
                DeValue::Datetime(_) => "a date",
                DeValue::Array(_) => "a list",
                DeValue::Table(_) => "a table",
            }
        ))
    }

    pub fn text(self) -> Result<&'a str> {
        self.value.get_ref().as_str().ok_or_else(|| self.mistyped("text in quotes"))
    }

    /// Text, or a whole number as text.
    pub fn entry(self) -> Result<String> {
        self.integer()
            .map_or_else(|| self.text().map(str::to_owned), |number| Ok(number.to_string()))
    }

    pub fn truth(self) -> Result<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.mistyped("true or false"))
    }

    fn integer(self) -> Option<i128> {
        let integer = self.value.get_ref().as_integer()?;
        i128::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    pub fn number(self, range: RangeInclusive<u64>) -> Result<u64> {
        if !self.value.get_ref().is_integer() {
            return Err(self.mistyped("a whole number"));
        }
        let number = self.integer().and_then(|number| u64::try_from(number).ok());
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            self.error(format!(
                "`{}` goes from {} to {}",
                self.key,
                grouped(*range.start()),
                grouped(*range.end())
            ))
        })
    }

    /// The two ends of `{ from = ..., to = ... }`, which may also have `other_keys`. Returns `None`
    /// if the value is not a table.
    pub fn range(self, other_keys: &[&str]) -> Result<Option<(Self, Self)>> {
        let Ok(keys) = self.keys() else { return Ok(None) };
        keys.allow(&[&["from", "to"], other_keys].concat())?;
        Ok(Some((keys.required("from")?, keys.required("to")?)))
    }

    /// A range of whole numbers that starts at `least` or later and ends within `ends`. A lone
    /// number is the range from 1 to it.
    pub fn numbers(self, least: u64, ends: RangeInclusive<u64>) -> Result<RangeInclusive<u64>> {
        let Some((from, to)) = self.range(&[])? else { return Ok(1..=self.number(ends)?) };
        let from = from.number(least..=*ends.end())?;
        Ok(from..=to.number(from.max(*ends.start())..=*ends.end())?)
    }

    /// A number that may have a fraction or an exponent.
    pub fn decimal(self, range: RangeInclusive<f64>) -> Result<f64> {
        let number = match self.value.get_ref() {
            DeValue::Float(number) => number.as_str().parse().ok(),
            DeValue::Integer(_) => self.integer().map(|number| number as f64),
            _ => return Err(self.mistyped("a decimal")),
        };
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            self.error(format!("`{}` goes from {} to {}", self.key, range.start(), range.end()))
        })
    }

    /// The members of a list. Any other value is a list of one.
    pub fn list(self) -> Vec<Self> {
        match self.value.get_ref().as_array() {
            Some(members) => members.iter().map(|value| Self { value, ..self }).collect(),
            None => vec![self],
        }
    }

    pub fn keys(self) -> Result<Keys<'a>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.mistyped("a table"))?;
        Ok(Keys { document: self.document, table, owner: Some(self) })
    }
}

/// Reads one key of a step of a sweep, if it has that key.
fn read_key<T>(sweep: &str, step: &str, key: &str, read: fn(Item) -> Result<T>) -> Option<T> {
    let document = Document::parse("", sweep).ok()?;
    let step = document.keys().get("steps")?.keys().ok()?.get(step)?;
    read(step.keys().ok()?.get(key)?).ok()
}

/// The `rules` of a step of a sweep, if it has any.
pub fn rules_of(sweep: &str, step: &str) -> Option<String> {
    read_key(sweep, step, "rules", |rules| rules.text().map(str::to_owned))
}

/// The names in the `with` of a step of a sweep.
pub(crate) fn computed_columns_of(sweep: &str, step: &str) -> Vec<String> {
    let names = |with: Item| Ok(with.keys()?.items().iter().map(|it| it.key.to_owned()).collect());
    read_key(sweep, step, "with", names).unwrap_or_default()
}

/// Whether a name needs no quoting in a path, and means the same in SQL.
pub(crate) fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && name.len() <= 100
}

pub(crate) const PLAIN_NAME: &str = "is not a plain identifier: use up to 100 ASCII letters, digits and `_`, not starting with a digit";
