//! What compiled code asks the runtime to do with tables. It reads and appends items itself.

use std::cmp::Ordering;

use gamesweep_games::shapes::{PackedGraph, PackedGrid};

use super::{
    Operands, Runtime, Value,
    heap::TableRef,
    numbers::{self, compare_numbers},
    strings::{self, COLUMNS, ROWS, VERTICES},
};
use crate::compiler::types::Tag;

/// A longer list is left to the interpreter, since Lua refuses to unpack one several times this long.
const MOST_UNPACKED: usize = 100_000;

/// `container[key]`, for a table, a board or a graph.
pub fn index(_: &mut Runtime, [container, key, ..]: Operands) -> Option<Value> {
    if let Some(table) = container.as_table() {
        return Some(table.get(key));
    }
    let number = match (key.tag, key.bits) {
        (Tag::String, ROWS) => PackedGrid(container.words(Tag::Board)?).rows(),
        (Tag::String, COLUMNS) => PackedGrid(container.words(Tag::Board)?).columns(),
        (Tag::String, VERTICES) => PackedGraph(container.words(Tag::Graph)?).vertices(),
        _ => return None,
    };
    Some(Value::integer(number as i64))
}

pub fn set(runtime: &mut Runtime, operands: Operands) -> Option<Value> {
    let [table, key, value, _] = operands;
    let table = table.as_table()?;
    let before = table.items().len();
    table.set(&mut runtime.heap, key, value)?;
    runtime.work(before.abs_diff(table.items().len()))?;
    Some(Value::NIL)
}

/// `#`, of a table or a string.
pub fn length(runtime: &mut Runtime, operands: Operands) -> Option<Value> {
    match operands[0].as_table() {
        Some(table) => Some(Value::integer(table.as_sequence()?.len() as i64)),
        None => strings::length(runtime, operands),
    }
}

fn push(runtime: &mut Runtime, list: TableRef, item: Value) -> Option<()> {
    if item.is_nil() {
        return None;
    }
    let next = Value::integer(list.as_sequence()?.len() as i64 + 1);
    list.set(&mut runtime.heap, next, item)
}

/// `table.insert` at the end.
pub fn append(runtime: &mut Runtime, [list, item, ..]: Operands) -> Option<Value> {
    push(runtime, list.as_table()?, item).map(|()| Value::NIL)
}

/// Appends the items of `more` to `list`. It fails unless `list` has `length` items, which it has not
/// if one of the values that it was made from was nil.
pub fn append_all(runtime: &mut Runtime, operands: Operands) -> Option<Value> {
    let [list, more, length, _] = operands;
    let list =
        list.as_table().filter(|list| length.as_integer() == Some(list.items().len() as i64))?;
    let more = more.as_table()?;
    for place in 0..more.items().len() {
        push(runtime, list, more.items()[place])?;
    }
    Some(Value::NIL)
}

/// `table.insert` at a place.
pub fn insert(runtime: &mut Runtime, operands: Operands) -> Option<Value> {
    let [list, place, item, _] = operands;
    let mut list = list.as_table()?;
    push(runtime, list, item)?;
    let moved = list.items_mut()?.get_mut((place.as_whole()? as usize).wrapping_sub(1)..)?;
    if moved.is_empty() {
        return None;
    }
    moved.rotate_right(1);
    runtime.work(moved.len())?;
    Some(Value::NIL)
}

/// `table.remove`, of an item or from an empty list.
pub fn remove(runtime: &mut Runtime, [list, place, ..]: Operands) -> Option<Value> {
    let mut list = list.as_table()?;
    let length = list.as_sequence()?.len();
    if length == 0 && place.is_nil() && list.items_mut().is_some() && list.as_list().is_some() {
        return Some(Value::NIL);
    }
    let place = (place.as_whole_or(length as i64)? as usize).wrapping_sub(1);
    let moved = list.items_mut()?.get_mut(place..)?;
    let removed = *moved.first()?;
    moved.rotate_left(1);
    runtime.work(moved.len())?;
    list.set(&mut runtime.heap, Value::integer(length as i64), Value::NIL)?;
    Some(removed)
}

/// The values of `table.unpack` as a new list, if none of them is nil.
pub fn unpack(runtime: &mut Runtime, [list, from, to, _]: Operands) -> Option<Value> {
    let list = list.as_table()?;
    let from = from.as_whole_or(1)?;
    let to = if to.is_nil() { list.as_sequence()?.len() as i64 } else { to.as_whole()? };
    let items = if from > to {
        &[]
    } else {
        list.items().get((from as usize).wrapping_sub(1)..to as usize)?
    };
    if items.len() > MOST_UNPACKED {
        return None;
    }
    runtime.work(items.len())?;
    Some(runtime.heap.new_list(items.iter().copied())?.value())
}

/// The order in which `pairs` gives keys. That of tables and functions is left to the interpreter.
fn order_of_keys(runtime: &Runtime, a: Value, b: Value) -> Ordering {
    let strings = &runtime.constants.strings;
    match (compare_numbers(a, b).flatten(), strings.text(a).zip(strings.text(b))) {
        (Some(order), _) => order,
        (_, Some((a, b))) => a.cmp(b),
        _ => a.tag.cmp(&b.tag),
    }
}

/// A list of a table's keys, in the order of `pairs`.
pub fn keys(runtime: &mut Runtime, [table, ..]: Operands) -> Option<Value> {
    let table = table.as_table()?;
    let mut keys = Vec::from_iter((1..=table.items().len() as i64).map(Value::integer));
    keys.extend(table.other_entries().map(|[key, _]| key));
    if keys.iter().any(|key| key.tag >= Tag::Table) {
        return None;
    }
    keys.sort_unstable_by(|&a, &b| order_of_keys(runtime, a, b));
    runtime.work(4 * keys.len())?;
    Some(runtime.heap.new_list(keys.into_iter())?.value())
}

/// `next` for the first key. The value is left in the runtime, as a second result.
pub fn first_entry(runtime: &mut Runtime, operands: Operands) -> Option<Value> {
    let [table, Value::NIL, ..] = operands else { return None };
    let key = keys(runtime, operands)?.as_table()?.get(Value::integer(1));
    runtime.results[1] = table.as_table()?.get(key);
    Some(key)
}

/// Picks the least or the greatest of `first` and the items of `list`. A nil `first` is left out.
fn fold(
    runtime: &mut Runtime,
    [first, list, ..]: Operands,
    pick: fn(&mut Runtime, Operands) -> Option<Value>,
) -> Option<Value> {
    let list = list.as_table()?;
    let first = if first.is_nil() { *list.items().first()? } else { first };
    list.items().iter().try_fold(pick(runtime, [first; 4])?, |best, &item| {
        pick(runtime, [best, item, Value::NIL, Value::NIL])
    })
}

pub fn least(runtime: &mut Runtime, operands: Operands) -> Option<Value> {
    fold(runtime, operands, numbers::min)
}

pub fn greatest(runtime: &mut Runtime, operands: Operands) -> Option<Value> {
    fold(runtime, operands, numbers::max)
}
