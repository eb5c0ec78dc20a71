//! Reading the names that a script with a shape sets.

use gamesweep_games::{
    notation::{nearest, unknown},
    shapes::{BadDeclaration, Declaration, PackedShape, ShapeKind},
};
use mlua::{Lua, Table, Value};

use super::recorder::whole_number;
use crate::results::{Failure, describe, each_item};

const SHAPES: [(&str, ShapeKind); 5] = [
    ("row", ShapeKind::Row),
    ("heaps", ShapeKind::Heaps),
    ("grid", ShapeKind::Grid),
    ("graph", ShapeKind::Graph),
    ("digraph", ShapeKind::Digraph),
];
/// A parameter is a global, so it cannot have one of these names, nor that of a library.
const SETTINGS: [&str; 9] = [
    "shape",
    "moves",
    "pieces",
    "regions",
    "symmetry",
    "start",
    "parameters",
    "impartial",
    "compiled",
];

fn bad<T>(name: &'static str, cause: impl Into<String>) -> Result<T, BadDeclaration> {
    Err(BadDeclaration { name, cause: cause.into() })
}

fn get(module: &Table, name: &str) -> Value {
    module.raw_get(name).unwrap_or(Value::Nil)
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn text(module: &Table, name: &'static str) -> Result<Option<String>, BadDeclaration> {
    match get(module, name) {
        Value::Nil => Ok(None),
        Value::String(text) => Ok(Some(text.to_string_lossy())),
        other => bad(name, format!("`{name}` must be a string, and is {}", describe(&other))),
    }
}

fn shape_kind(module: &Table) -> Result<ShapeKind, BadDeclaration> {
    let tuple = "a tuple is a list of names, such as `{ \"x\", \"y\" }`";
    match get(module, "shape") {
        Value::String(name) => {
            let name = name.to_string_lossy();
            match SHAPES.into_iter().find(|known| known.0 == name) {
                Some((_, kind)) => Ok(kind),
                None => bad(
                    "shape",
                    format!("{}; {tuple}", unknown("shape", &name, &SHAPES.map(|it| it.0))),
                ),
            }
        }
        Value::Table(names) => {
            let mut fields = Vec::new();
            let read = each_item(&names, |name, _| {
                let name = name.as_string().map(|name| name.to_string_lossy());
                fields.push(name.filter(|it| is_name(it)).ok_or(Failure::Wrong(String::new()))?);
                Ok(())
            });
            match read {
                Ok(()) => Ok(ShapeKind::Tuple(fields)),
                Err(_) => bad("shape", format!("`shape` is not right: {tuple}")),
            }
        }
        other => bad(
            "shape",
            format!("`shape` is {}; give a shape's name, or {tuple}", describe(&other)),
        ),
    }
}

pub(super) fn shape(module: &Table) -> Result<PackedShape, BadDeclaration> {
    let shape = shape_kind(module)?;
    // `start` is a likely name for a script's own variable, so it counts only as a grid's letters.
    let start = text(module, "start").ok().flatten().filter(|_| shape == ShapeKind::Grid);
    PackedShape::new(Declaration {
        shape,
        pieces: text(module, "pieces")?,
        regions: text(module, "regions")?,
        symmetry: text(module, "symmetry")?,
        start,
    })
}

/// Fails if a parameter of `moves` is named after an argument that is passed at another place, as in
/// `moves(player, position)`.
pub(super) fn check_parameters_of_moves(names: &[&str], shape: &PackedShape) -> Result<(), String> {
    let mut wanted = Vec::from_iter(shape.fields().iter().map(String::as_str));
    if wanted.is_empty() {
        wanted.push("position");
    }
    wanted.push("player");
    let is_misplaced =
        |(place, name): (usize, &&str)| wanted.contains(name) && wanted.get(place) != Some(name);
    // Where the order of a tuple does not matter, neither does that of its names.
    let is_in_any_order = shape.declaration().symmetry.is_some();
    let mut in_fixed_places =
        names.iter().enumerate().filter(|(_, name)| !is_in_any_order || **name == "player");
    if in_fixed_places.any(is_misplaced) {
        return Err(format!(
            "this shape needs `moves({})`, and the script has `moves({})`",
            wanted.join(", "),
            names.join(", ")
        ));
    }
    Ok(())
}

/// Finds a global that looks like a typo for a setting which the script leaves out. Returns both names.
pub(super) fn misspelt_setting(module: &Table) -> Option<(String, &'static str)> {
    let settings = ["impartial", "symmetry", "regions", "parameters"];
    let unset = || settings.into_iter().filter(|name| get(module, name).is_nil());
    let globals = module.pairs::<String, Value>().flatten().filter(|(_, it)| !it.is_function());
    globals.filter_map(|(name, _)| Some((name.clone(), nearest(&name, unset())?))).min()
}

/// Reads the script's table `parameters`, sorted by name. A value in `given` replaces the script's own.
pub(super) fn parameters(
    declared: &Value,
    given: &[(String, i64)],
) -> Result<Vec<(String, i64)>, String> {
    let example = "`parameters` gives whole numbers names, as in `{ k = 2 }`";
    let table = match declared {
        Value::Nil => return Ok(Vec::new()),
        Value::Table(table) => table,
        _ => return Err(example.to_owned()),
    };
    let mut parameters = Vec::new();
    for pair in table.pairs::<Value, Value>() {
        let (name, value) = pair.map_err(|_| example)?;
        let name = name.as_string().map(|name| name.to_string_lossy()).filter(|it| is_name(it));
        let (name, own) = name.zip(whole_number(&value)).ok_or(example)?;
        let value = given.iter().find(|given| given.0 == name).map_or(own, |given| given.1);
        parameters.push((name, value));
    }
    parameters.sort_unstable();
    Ok(parameters)
}

/// Makes each parameter a global, and puts its value in the table that declares it too.
pub(super) fn set_parameters(
    lua: &Lua,
    declared: &Value,
    given: &[(String, i64)],
) -> Result<(), String> {
    for (name, value) in parameters(declared, given)? {
        let old = get(&lua.globals(), &name);
        if SETTINGS.contains(&&*name) || !(old.is_nil() || old.is_integer()) {
            return Err(format!("a parameter cannot be named `{name}`, since that name is in use"));
        }
        for table in declared.as_table().into_iter().chain([&lua.globals()]) {
            table.raw_set(&*name, value).map_err(|error| error.to_string())?;
        }
    }
    Ok(())
}
