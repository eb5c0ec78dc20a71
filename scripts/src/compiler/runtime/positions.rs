//! `move`, `split`, `copy` and the methods of boards and graphs, for compiled code.

use gamesweep_games::shapes::{PackedGraph, PackedGrid, ShapeKind};

use super::{Operands, Runtime, Value};
use crate::{
    compiler::types::Tag,
    shaped::{edits, recorder::LONGEST_LIST},
};

/// The integer that a value equals, or else -1. The caller refuses every negative number anyway.
#[cold]
fn whole_or_negative(value: Value) -> i64 {
    value.as_whole().unwrap_or(-1)
}

impl Runtime {
    fn is_directed(&self) -> bool {
        self.shape.declaration().shape == ShapeKind::Digraph
    }

    #[inline(always)]
    fn add_part(&mut self, part: Value) -> Option<()> {
        let kind = &self.shape.declaration().shape;
        let words = match kind {
            ShapeKind::Grid => {
                let words = part.words(Tag::Board)?;
                self.options.add_part(words.iter().copied());
                words.len()
            }
            ShapeKind::Graph | ShapeKind::Digraph => {
                let words = part.words(Tag::Graph)?;
                self.options.add_graph(PackedGraph(words));
                words.len()
            }
            ShapeKind::Tuple(_) | ShapeKind::Row | ShapeKind::Heaps => {
                let list = part.as_table()?;
                let items = list.as_list()?;
                let fits = match kind {
                    ShapeKind::Tuple(fields) => items.len() == fields.len(),
                    _ => items.len() <= LONGEST_LIST,
                };
                if !fits {
                    return None;
                }
                // The numbers are checked as they are copied. A bad one gives the whole call up, so it
                // does no harm in the list.
                let mut are_all_right = true;
                let numbers = items.iter().map(|item| {
                    let number = item.as_integer().unwrap_or_else(|| whole_or_negative(*item));
                    are_all_right &= number >= 0;
                    number as u64
                });
                match kind {
                    ShapeKind::Heaps => self.options.add_heaps(numbers),
                    _ => self.options.add_part(numbers),
                }
                are_all_right.then_some(items.len())?
            }
        };
        self.work(words)
    }
}

/// Adds a part to the option that `split` is making.
pub fn add_part(runtime: &mut Runtime, [part, ..]: Operands) -> Option<Value> {
    runtime.add_part(part).map(|()| Value::NIL)
}

#[inline]
pub fn add_points(runtime: &mut Runtime, [points, ..]: Operands) -> Option<Value> {
    runtime.options.add_points(points.as_whole()?).map(|()| Value::NIL)
}

/// Adds each item of a list as a part.
pub fn add_parts(runtime: &mut Runtime, [parts, ..]: Operands) -> Option<Value> {
    parts.as_table()?.items().iter().try_for_each(|&part| runtime.add_part(part))?;
    Some(Value::NIL)
}

#[inline]
pub fn end_option(runtime: &mut Runtime, _: Operands) -> Option<Value> {
    runtime.options.end_option();
    (runtime.options.bytes() <= runtime.most_bytes / 2).then_some(Value::NIL)
}

/// `move`, for any shape but a tuple.
#[inline]
pub fn add_option(runtime: &mut Runtime, operands: Operands) -> Option<Value> {
    runtime.add_part(operands[0])?;
    end_option(runtime, operands)
}

#[inline]
pub fn copy(runtime: &mut Runtime, [original, ..]: Operands) -> Option<Value> {
    if let Some(list) = original.as_table() {
        runtime.work(list.items().len())?;
        return Some(runtime.heap.new_list(list.as_list()?.iter().copied())?.value());
    }
    runtime.heap.new_object(original.tag, original.words(original.tag)?, false)
}

#[inline]
pub fn get(_: &mut Runtime, [object, first, second, _]: Operands) -> Option<Value> {
    Some(Value::letter(match object.words(Tag::Board) {
        Some(board) => PackedGrid(board).get(first.as_whole()?, second.as_whole()?),
        None => edits::vertex_letter(graph(&object)?, first.as_whole()?),
    }))
}

pub fn set(runtime: &mut Runtime, operands: Operands) -> Option<Value> {
    let [mut object, first, second, third] = operands;
    let letters = runtime.shape.letters();
    let first = first.as_whole()?;
    let edited = if object.tag == Tag::Board {
        let board = PackedGrid(object.words_mut(Tag::Board)?);
        edits::set_cell(board, first, second.as_whole()?, third.as_letter()?, letters)
    } else {
        edits::set_vertex(graph_mut(&mut object)?, first, second.as_letter()?, letters)
    };
    edited.ok().map(|()| Value::NIL)
}

fn graph(object: &Value) -> Option<PackedGraph<&[u64]>> {
    object.words(Tag::Graph).map(PackedGraph)
}

fn graph_mut(object: &mut Value) -> Option<PackedGraph<&mut [u64]>> {
    object.words_mut(Tag::Graph).map(PackedGraph)
}

#[inline]
pub fn has(_: &mut Runtime, [object, vertex, ..]: Operands) -> Option<Value> {
    Some(Value::boolean(graph(&object)?.vertex(vertex.as_whole()?).is_some()))
}

pub fn adjacent(_: &mut Runtime, [object, from, to, _]: Operands) -> Option<Value> {
    Some(Value::boolean(edits::is_adjacent(graph(&object)?, from.as_whole()?, to.as_whole()?)))
}

/// The neighbours of a vertex, as the bits of an integer.
#[inline]
pub fn neighbours(_: &mut Runtime, [object, vertex, ..]: Operands) -> Option<Value> {
    Some(Value::integer(edits::neighbours(graph(&object)?, vertex.as_whole()?) as i64))
}

pub fn degree(runtime: &mut Runtime, operands: Operands) -> Option<Value> {
    Some(Value::integer(neighbours(runtime, operands)?.bits.count_ones().into()))
}

fn set_edge(
    runtime: &Runtime,
    [mut object, from, to, _]: Operands,
    is_there: bool,
) -> Option<Value> {
    let ends = [from.as_whole()?, to.as_whole()?];
    let edited = edits::set_edge(graph_mut(&mut object)?, ends, is_there, runtime.is_directed());
    edited.ok().map(|()| Value::NIL)
}

pub fn add_edge(runtime: &mut Runtime, operands: Operands) -> Option<Value> {
    set_edge(runtime, operands, true)
}

pub fn remove_edge(runtime: &mut Runtime, operands: Operands) -> Option<Value> {
    set_edge(runtime, operands, false)
}

#[inline]
pub fn remove_vertex(_: &mut Runtime, operands: Operands) -> Option<Value> {
    let [mut object, vertex, ..] = operands;
    edits::remove_vertex(graph_mut(&mut object)?, vertex.as_whole()?).ok().map(|()| Value::NIL)
}
