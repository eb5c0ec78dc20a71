//! Reading what a script's functions return.

use std::rc::Rc;

use gamesweep_schemas::grouped;
use mlua::{Table, Value};

use super::{
    budget,
    message::{excerpt, raised},
};

/// The most bytes in a position that is a string.
pub(super) const LONGEST_POSITION: usize = 10_000;

/// Why a call has no result.
pub(super) enum Failure {
    Raised(mlua::Error),
    /// What is wrong with the result, worded to follow the call in a message: "gave nil, and ...".
    Wrong(String),
}

impl From<mlua::Error> for Failure {
    fn from(error: mlua::Error) -> Self {
        Self::Raised(error)
    }
}

impl Failure {
    pub fn is_out_of_memory(&self) -> bool {
        matches!(self, Self::Raised(mlua::Error::MemoryError(_)))
    }

    /// The message for a script that does not load.
    pub fn in_loading(self, path: &str) -> String {
        match self {
            Self::Raised(error) => raised(path, &error),
            Self::Wrong(cause) => format!("{path}: {cause}"),
        }
    }
}

pub(super) fn describe(value: &Value) -> String {
    match value {
        Value::Nil => "nil".to_owned(),
        Value::Boolean(truth) => truth.to_string(),
        Value::Integer(number) => format!("the number {number}"),
        Value::Number(number) => format!("the number {number:?}"),
        Value::String(text) => format!("\"{}\"", excerpt(&text.to_string_lossy())),
        other => format!("a {}", other.type_name()),
    }
}

/// A setting such as `impartial`, or `None` if the script leaves it out.
pub(super) fn flag(module: &Table, name: &str) -> Result<Option<bool>, Failure> {
    match module.raw_get(name)? {
        Value::Boolean(truth) => Ok(Some(truth)),
        Value::Nil => Ok(None),
        _ => Err(Failure::Wrong(format!("`{name}` must be true or false"))),
    }
}

pub(super) fn size(value: Value) -> Result<u32, Failure> {
    let size = match value {
        Value::Number(number) if f64::from(number as u32) == number => Some(number as u32),
        _ => value.as_u32(),
    };
    size.ok_or_else(|| {
        let value = describe(&value);
        let most = grouped(u32::MAX);
        Failure::Wrong(format!("gave {value}, and must return a whole number from 0 to {most}"))
    })
}

/// Reads a position. If it is an item of a list, an error names its `place` there.
pub(super) fn position(value: &Value, place: Option<usize>) -> Result<Rc<str>, Failure> {
    let wrong = |cause: &str| {
        let place = place.map_or(String::new(), |place| format!(" as item {place}"));
        Failure::Wrong(format!("gave {}{place}, {cause}", describe(value)))
    };
    let text = value.as_string().ok_or_else(|| wrong("and a position is a string"))?;
    let text = text.to_str().map_err(|_| wrong("which is not UTF-8"))?;
    if text.len() > LONGEST_POSITION {
        let most = grouped(LONGEST_POSITION as u64);
        return Err(wrong(&format!("which has more than {most} bytes; does the game end?")));
    }
    Ok(Rc::from(&*text))
}

/// Adds the positions of a list to `out`, or on a failure, none of them.
pub(super) fn list(value: Value, out: &mut Vec<Rc<str>>) -> Result<(), Failure> {
    let before = out.len();
    Tally(0).append(&as_list(value)?, out).inspect_err(|_| out.truncate(before))
}

/// Reads a list of options. Each is a position, which goes to `whole`, or a list of parts, which goes
/// to `split`. On a failure, nothing is added to either.
pub(super) fn options(
    value: Value,
    whole: &mut Vec<Rc<str>>,
    split: &mut Vec<Vec<Rc<str>>>,
) -> Result<(), Failure> {
    let whole_before = whole.len();
    let split_before = split.len();
    let mut tally = Tally(0);
    let read = each_item(&as_list(value)?, |item, place| {
        let Some(parts) = item.as_table().filter(|parts| parts.metatable().is_none()) else {
            whole.push(tally.position(item, place)?);
            return Ok(());
        };
        let mut option = Vec::new();
        tally.append(parts, &mut option).map_err(|failure| match failure {
            Failure::Wrong(cause) => {
                Failure::Wrong(format!("{cause} (in the parts of option {place})"))
            }
            raised => raised,
        })?;
        split.push(option);
        Ok(())
    });
    read.inspect_err(|_| {
        whole.truncate(whole_before);
        split.truncate(split_before);
    })
}

fn as_list(value: Value) -> Result<Table, Failure> {
    let Value::Table(table) = value else {
        return Err(Failure::Wrong(format!(
            "returned {}, and must return a list of positions, which may be `{{}}`",
            describe(&value)
        )));
    };
    Ok(table)
}

/// Counts the bytes copied from one result. Lua's own limit on memory does not bound them, since Lua
/// holds a string only once, however often it is in a list.
struct Tally(usize);

impl Tally {
    fn position(&mut self, value: &Value, place: usize) -> Result<Rc<str>, Failure> {
        let position = position(value, Some(place))?;
        self.0 += position.len().max(1);
        if self.0 > budget::memory() {
            return Err(mlua::Error::MemoryError(String::new()).into());
        }
        Ok(position)
    }

    fn append(&mut self, table: &Table, out: &mut Vec<Rc<str>>) -> Result<(), Failure> {
        each_item(table, |item, place| {
            out.push(self.position(item, place)?);
            Ok(())
        })
    }
}

/// Calls `each` with the items of a list and their places, from 1.
pub(super) fn each_item(
    table: &Table,
    mut each: impl FnMut(&Value, usize) -> Result<(), Failure>,
) -> Result<(), Failure> {
    // Lua gives the items of a list in order, unless it was filled out of order. So one pass is
    // nearly always enough.
    let mut length = 0;
    let mut is_in_order = true;
    let mut failure = None;
    table.for_each(|key: Value, value: Value| {
        is_in_order &= key.as_usize() == Some(length + 1);
        if is_in_order && failure.is_none() {
            length += 1;
            failure = each(&value, length).err();
        }
        Ok(())
    })?;
    failure.map_or(Ok(()), Err)?;
    if is_in_order {
        return Ok(());
    }
    for value in table.sequence_values().skip(length) {
        length += 1;
        each(&value?, length)?;
    }
    // A set, or a list with a hole, would otherwise lose positions in silence.
    let mut stray: Option<String> = None;
    table.for_each(|key: Value, _: Value| {
        if !key.as_usize().is_some_and(|place| (1..=length).contains(&place)) {
            let found = match key.as_usize() {
                Some(1..) => format!("item {} is nil", length + 1),
                _ => format!("one key is {}", describe(&key)),
            };
            // Keep the least message, since Lua's order of keys differs between runs.
            stray = stray.take().into_iter().chain([found]).min();
        }
        Ok(())
    })?;
    match stray {
        None => Ok(()),
        Some(stray) => Err(Failure::Wrong(format!(
            "returned a table that is not a list: {stray}, and its keys must be 1, 2, 3 and so on"
        ))),
    }
}
