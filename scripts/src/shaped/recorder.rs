//! `move`, `split`, `points` and `copy`, as the interpreter runs them.

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
};

use gamesweep_games::shapes::{
    MOST_POINTS, OptionList, Packed, PackedGraph, PackedShape, ShapeKind,
};
use mlua::{Error, Function, Lua, MultiValue, Result, Table, Value};

use super::{objects::Object, quick_move};
use crate::{
    budget,
    results::{Failure, describe, each_item},
};

/// The most numbers in a position of the shape `row` or `heaps`.
pub(crate) const LONGEST_LIST: usize = 1000;

/// Holds the options of the call that is being made.
#[derive(Default)]
pub(super) struct Recorder {
    /// It is set once the script has loaded.
    pub shape: OnceCell<Rc<PackedShape>>,
    pub options: RefCell<OptionList>,
    /// The line on which each option was made, if that is wanted. The first list is for the options
    /// that are single tuples, which an [`OptionList`] keeps apart, and the second is for the others.
    pub lines: RefCell<Option<[Vec<usize>; 2]>>,
    /// The bytes of all the boards and graphs that exist.
    pub live_bytes: Rc<Cell<usize>>,
}

/// An integer, or a float that equals one, as Lua's own functions take them.
pub(super) fn whole_number(value: &Value) -> Option<i64> {
    match *value {
        Value::Integer(number) => Some(number),
        Value::Number(number) => crate::compiler::float_as_integer(number),
        _ => None,
    }
}

fn number_of_a_position(value: &Value, function: &str) -> Result<u64> {
    whole_number(value).and_then(|number| number.try_into().ok()).ok_or_else(|| {
        let value = describe(value);
        Error::runtime(format!("`{function}` got {value}, and a position has whole numbers from 0"))
    })
}

/// Calls `each` with the items of a list. `plain` gives a table's contents without its metatable.
fn each_in_list(
    list: &Table,
    plain: &Function,
    function: &str,
    mut each: impl FnMut(&Value) -> Result<()>,
) -> Result<()> {
    let list = if list.metatable().is_some() { &plain.call(list)? } else { list };
    let read = each_item(list, |item, _| {
        budget::owe(1);
        Ok(each(item)?)
    });
    read.map_err(|failure| match failure {
        Failure::Raised(error) => error,
        Failure::Wrong(cause) => {
            Error::runtime(format!("`{function}` {}", cause.replacen("returned", "got", 1)))
        }
    })
}

impl Recorder {
    /// Gives a script the functions `move`, `split`, `points` and `copy`.
    pub fn install(self: &Rc<Self>, lua: &Lua, plain: &Function) -> Result<()> {
        type Method = fn(&Recorder, &Lua, &Function, MultiValue) -> Result<Value>;
        let methods: [(&str, Method); 4] = [
            ("move", Self::record_move),
            ("split", Self::record_split),
            ("points", Self::record_points),
            ("copy", Self::copy),
        ];
        for (name, method) in methods {
            let recorder = Rc::clone(self);
            let plain = plain.clone();
            let function = lua.create_function(move |lua, arguments| {
                let result = method(&recorder, lua, &plain, arguments)?;
                Ok(MultiValue::from_iter((!result.is_nil()).then_some(result)))
            })?;
            lua.globals().raw_set(name, function)?;
        }
        let general = lua.globals().raw_get("move")?;
        lua.globals().raw_set("move", quick_move::wrap(lua, self, general)?)
    }

    fn shape(&self, function: &str) -> Result<&PackedShape> {
        let refusal = || Error::runtime(format!("`{function}` can be called only within `moves`"));
        Ok(self.shape.get().ok_or_else(refusal)?)
    }

    fn record_move(&self, lua: &Lua, plain: &Function, arguments: MultiValue) -> Result<Value> {
        let fields = self.shape("move")?.fields();
        if arguments.len() != fields.len().max(1) {
            let wanted = match fields {
                [] => "one position".to_owned(),
                _ => format!("a number for each of `{}`", fields.join(", ")),
            };
            let got = Vec::from_iter(arguments.iter().take(20).map(describe)).join(" and ");
            let got = if got.is_empty() { "nothing" } else { &got };
            return Err(Error::runtime(format!("`move` takes {wanted}, and got {got}")));
        }
        let is_single_tuple = !fields.is_empty() && self.options.borrow().points == 0;
        if fields.is_empty() {
            self.add_part(&arguments[0], plain, "move")?;
            self.options.borrow_mut().end_option();
        } else {
            let numbers = arguments.iter().map(|number| number_of_a_position(number, "move"));
            self.options.borrow_mut().add_tuple(&numbers.collect::<Result<Packed>>()?);
        }
        self.after_option(lua, is_single_tuple)
    }

    fn record_split(&self, lua: &Lua, plain: &Function, parts: MultiValue) -> Result<Value> {
        self.shape("split")?;
        parts.iter().try_for_each(|part| self.add_part(part, plain, "split"))?;
        self.options.borrow_mut().end_option();
        self.after_option(lua, false)
    }

    fn record_points(&self, _: &Lua, _: &Function, arguments: MultiValue) -> Result<Value> {
        self.shape("points")?;
        let given = arguments.front().unwrap_or(&Value::Nil);
        let added = whole_number(given).and_then(|it| self.options.borrow_mut().add_points(it));
        added.map(|()| Value::Nil).ok_or_else(|| {
            let given = describe(given);
            Error::runtime(format!("`points` got {given}, and a move gains a whole number, up to {MOST_POINTS} either way"))
        })
    }

    /// Notes the line of the option just added, if lines are wanted, and fails if the list is too large.
    fn after_option(&self, lua: &Lua, is_single_tuple: bool) -> Result<Value> {
        if let Some([of_tuples, of_others]) = &mut *self.lines.borrow_mut() {
            let line_at =
                |level| lua.inspect_stack(level, |caller| caller.current_line()).flatten();
            let line = (1..=2).find_map(line_at);
            let lines = if is_single_tuple { of_tuples } else { of_others };
            lines.push(line.unwrap_or_default());
        }
        if self.options.borrow().bytes() > budget::memory() / 2 {
            return Err(Error::MemoryError(String::new()));
        }
        Ok(Value::Nil)
    }

    fn add_part(&self, part: &Value, plain: &Function, function: &str) -> Result<()> {
        let shape = self.shape(function)?;
        let kind = &shape.declaration().shape;
        let wrong = |wanted: &str| {
            Error::runtime(format!("`{function}` takes {wanted}, and got {}", describe(part)))
        };
        if let ShapeKind::Grid | ShapeKind::Graph | ShapeKind::Digraph = kind {
            let is_grid = *kind == ShapeKind::Grid;
            let object = part.as_userdata().and_then(|object| object.borrow::<Object>().ok());
            let object =
                object.ok_or_else(|| wrong(if is_grid { "a board" } else { "a graph" }))?;
            budget::owe(object.words.len() as u64);
            let options = &mut self.options.borrow_mut();
            if is_grid {
                options.add_part(object.words.iter().copied());
            } else {
                options.add_graph(PackedGraph(&object.words));
            }
            return Ok(());
        }
        let list = part.as_table().ok_or_else(|| wrong("a list of numbers for a position"))?;
        let mut numbers = Packed::new();
        each_in_list(list, plain, function, |number| {
            numbers.push(number_of_a_position(number, function)?);
            Ok(())
        })?;
        let count = numbers.len();
        let refusal = match shape.fields() {
            [] if count > LONGEST_LIST => {
                Some(format!("at most {LONGEST_LIST}; does the game end?"))
            }
            fields @ [_, ..] if count != fields.len() => Some(format!("`{}`", fields.join(", "))),
            _ => None,
        };
        if let Some(refusal) = refusal {
            let message = format!("`{function}` got {count} numbers, and a position has {refusal}");
            return Err(Error::runtime(message));
        }
        if *kind == ShapeKind::Heaps {
            self.options.borrow_mut().add_heaps(numbers);
        } else {
            self.options.borrow_mut().add_part(numbers);
        }
        Ok(())
    }

    fn copy(&self, lua: &Lua, plain: &Function, arguments: MultiValue) -> Result<Value> {
        match arguments.front().unwrap_or(&Value::Nil) {
            Value::UserData(object) => {
                let words = object.borrow::<Object>()?.words.clone();
                Object::create(lua, &words, false, &self.live_bytes).map(Value::UserData)
            }
            Value::Table(list) => {
                let copy = lua.create_table_with_capacity(list.raw_len() + 1, 0)?;
                each_in_list(list, plain, "copy", |item| copy.raw_push(item))?;
                Ok(Value::Table(copy))
            }
            other => {
                let other = describe(other);
                Err(Error::runtime(format!("`copy` takes a position or a list, and got {other}")))
            }
        }
    }
}
