//! Boards and graphs, as the interpreter shows them to a script.

use std::{cell::Cell, rc::Rc};

use gamesweep_games::{
    notation::unknown,
    shapes::{Packed, PackedGraph, PackedGrid, PackedShape, ShapeKind},
};
use mlua::{
    AnyUserData, Error, Lua, MetaMethod, Result, UserDataFields, UserDataMethods, UserDataRef,
    UserDataRefMut, UserDataRegistry, Value,
};

use super::{edits, recorder::whole_number};
use crate::{budget, results::describe};

pub(super) const READ_ONLY: &str =
    "the position that `moves` gets is read-only: make a `copy` of it, and change that";

const BOARD_NAMES: [&str; 4] = ["rows", "columns", "get", "set"];
const GRAPH_NAMES: [&str; 10] = [
    "vertices",
    "has",
    "get",
    "set",
    "adjacent",
    "degree",
    "neighbours",
    "add_edge",
    "remove_edge",
    "remove_vertex",
];

/// A board or a graph.
pub(super) struct Object {
    pub words: Packed,
    is_read_only: bool,
    /// The bytes of all the objects that exist. Lua's own count of its memory leaves them out.
    live_bytes: Rc<Cell<usize>>,
}

impl Drop for Object {
    fn drop(&mut self) {
        self.live_bytes.set(self.live_bytes.get() - size_of_val(&self.words[..]));
    }
}

impl Object {
    pub fn create(
        lua: &Lua,
        words: &[u64],
        is_read_only: bool,
        live_bytes: &Rc<Cell<usize>>,
    ) -> Result<AnyUserData> {
        let is_full = || live_bytes.get() > budget::memory() / 4;
        if is_full() {
            // The first collection finds the objects that are unused, and the second frees them.
            lua.gc_collect()?;
            lua.gc_collect()?;
            if is_full() {
                return Err(Error::MemoryError(String::new()));
            }
        }
        budget::owe(words.len() as u64);
        live_bytes.set(live_bytes.get() + size_of_val(words));
        let live_bytes = Rc::clone(live_bytes);
        lua.create_any_userdata(Self { words: words.into(), is_read_only, live_bytes })
    }

    fn grid(&self) -> PackedGrid<&[u64]> {
        PackedGrid(&self.words)
    }

    fn graph(&self) -> PackedGraph<&[u64]> {
        PackedGraph(&self.words)
    }
}

fn as_object<'a>(value: &'a Value, method: &str) -> Result<&'a AnyUserData> {
    let hint = || Error::runtime(format!("call `{method}` with a colon, as in `p:{method}(...)`"));
    value.as_userdata().ok_or_else(hint)
}

/// Borrows the object that a method is called on.
fn reading(value: &Value, method: &str) -> Result<UserDataRef<Object>> {
    as_object(value, method)?.borrow()
}

fn writing(value: &Value, method: &str) -> Result<UserDataRefMut<Object>> {
    let object = as_object(value, method)?.borrow_mut::<Object>()?;
    if object.is_read_only {
        return Err(Error::runtime(READ_ONLY));
    }
    Ok(object)
}

fn number(value: &Value, method: &str) -> Result<i64> {
    let refusal = || format!("`{method}` takes whole numbers, and got {}", describe(value));
    whole_number(value).ok_or_else(|| Error::runtime(refusal()))
}

fn letter(value: &Value, shape: &PackedShape) -> Result<u8> {
    let bytes = value.as_string().map(|text| text.as_bytes());
    match bytes.as_deref() {
        Some(&[letter]) => Ok(letter),
        _ => Err(Error::runtime(edits::unknown_letter(&describe(value), shape.letters()))),
    }
}

/// Gives objects the methods of a shape. It does nothing for a shape of numbers.
pub(super) fn register(lua: &Lua, shape: &Rc<PackedShape>) -> Result<()> {
    let (add_methods, noun, names): (fn(&mut _, &Rc<PackedShape>), _, &[&str]) =
        match shape.declaration().shape {
            ShapeKind::Grid => (add_board_methods, "field of a board", &BOARD_NAMES),
            ShapeKind::Graph | ShapeKind::Digraph => {
                (add_graph_methods, "field of a graph", &GRAPH_NAMES)
            }
            ShapeKind::Tuple(_) | ShapeKind::Row | ShapeKind::Heaps => return Ok(()),
        };
    lua.register_userdata_type::<Object>(|registry| {
        add_methods(registry, shape);
        registry.add_meta_function(MetaMethod::Index, move |_, (_, key): (Value, Value)| {
            Err::<(), _>(Error::runtime(unknown(noun, &key.to_string()?, names)))
        });
        registry.add_meta_function(MetaMethod::NewIndex, |_, ()| {
            Err::<(), _>(Error::runtime("fields are read-only: make a `copy`, and use its `set`"))
        });
        let shape = Rc::clone(shape);
        registry.add_meta_method(MetaMethod::ToString, move |_, object, ()| {
            // A removed vertex has the letter 0, and no position is written with one.
            let has_gaps = shape.declaration().shape != ShapeKind::Grid
                && object.graph().letters().contains(&0);
            Ok(if has_gaps { "graph".to_owned() } else { shape.write(&object.words) })
        });
    })
}

fn add_board_methods(registry: &mut UserDataRegistry<Object>, shape: &Rc<PackedShape>) {
    registry.add_field_method_get("rows", |_, board| Ok(board.grid().rows()));
    registry.add_field_method_get("columns", |_, board| Ok(board.grid().columns()));
    registry.add_function("get", |lua, (board, row, column): (Value, Value, Value)| {
        let board = reading(&board, "get")?;
        lua.create_string([board.grid().get(number(&row, "get")?, number(&column, "get")?)])
    });
    let shape = Rc::clone(shape);
    registry.add_function(
        "set",
        move |_, (board, row, column, new): (Value, Value, Value, Value)| {
            let mut board = writing(&board, "set")?;
            let row = number(&row, "set")?;
            let column = number(&column, "set")?;
            let new = letter(&new, &shape)?;
            edits::set_cell(PackedGrid(&mut board.words), row, column, new, shape.letters())
                .map_err(Error::runtime)
        },
    );
}

fn add_graph_methods(registry: &mut UserDataRegistry<Object>, shape: &Rc<PackedShape>) {
    registry.add_field_method_get("vertices", |_, graph| Ok(graph.graph().vertices()));
    registry.add_function("has", |_, (graph, vertex): (Value, Value)| {
        Ok(reading(&graph, "has")?.graph().vertex(number(&vertex, "has")?).is_some())
    });
    registry.add_function("get", |lua, (graph, vertex): (Value, Value)| {
        let graph = reading(&graph, "get")?;
        lua.create_string([edits::vertex_letter(graph.graph(), number(&vertex, "get")?)])
    });
    registry.add_function("adjacent", |_, (graph, from, to): (Value, Value, Value)| {
        let graph = reading(&graph, "adjacent")?;
        Ok(edits::is_adjacent(graph.graph(), number(&from, "adjacent")?, number(&to, "adjacent")?))
    });
    registry.add_function("degree", |_, (graph, vertex): (Value, Value)| {
        let graph = reading(&graph, "degree")?;
        Ok(edits::neighbours(graph.graph(), number(&vertex, "degree")?).count_ones())
    });
    // The loop goes through the neighbours as they are when it starts.
    registry.add_function("neighbours", |lua, (graph, vertex): (Value, Value)| {
        let graph = reading(&graph, "neighbours")?;
        let left = Cell::new(edits::neighbours(graph.graph(), number(&vertex, "neighbours")?));
        lua.create_function(move |_, ()| {
            let set = left.replace(left.get() & left.get().wrapping_sub(1));
            Ok((set != 0).then(|| set.trailing_zeros() + 1))
        })
    });
    registry.add_function("remove_vertex", |_, (graph, vertex): (Value, Value)| {
        let mut graph = writing(&graph, "remove_vertex")?;
        let vertex = number(&vertex, "remove_vertex")?;
        edits::remove_vertex(PackedGraph(&mut graph.words), vertex).map_err(Error::runtime)
    });
    let is_directed = shape.declaration().shape == ShapeKind::Digraph;
    for (method, is_there) in [("add_edge", true), ("remove_edge", false)] {
        registry.add_function(method, move |_, (graph, from, to): (Value, Value, Value)| {
            let mut graph = writing(&graph, method)?;
            let ends = [number(&from, method)?, number(&to, method)?];
            edits::set_edge(PackedGraph(&mut graph.words), ends, is_there, is_directed)
                .map_err(Error::runtime)
        });
    }
    let shape = Rc::clone(shape);
    registry.add_function("set", move |_, (graph, vertex, new): (Value, Value, Value)| {
        let mut graph = writing(&graph, "set")?;
        let vertex = number(&vertex, "set")?;
        let new = letter(&new, &shape)?;
        edits::set_vertex(PackedGraph(&mut graph.words), vertex, new, shape.letters())
            .map_err(Error::runtime)
    });
}
