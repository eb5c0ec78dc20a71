//! The functions of Lua's library, and of the shapes, that the compiler knows.

use std::{collections::HashMap, ffi::c_void};

use mlua::{Lua, Table, Value};

use super::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Builtin {
    Move,
    Split,
    Points,
    Copy,
    Error,
    Assert,
    Ipairs,
    Pairs,
    Next,
    ToString,
    Insert,
    Remove,
    Unpack,
    Concat,
    Abs,
    Floor,
    Ceil,
    Fmod,
    Min,
    Max,
    Sqrt,
    Log,
    ToInteger,
    UnsignedLess,
    Sub,
    Upper,
    Lower,
    Len,
    Byte,
    Find,
    Get,
    Set,
    Has,
    Adjacent,
    Degree,
    Neighbours,
    AddEdge,
    RemoveEdge,
    RemoveVertex,
}

const FUNCTIONS: [(&str, Builtin); 30] = [
    ("move", Builtin::Move),
    ("split", Builtin::Split),
    ("points", Builtin::Points),
    ("copy", Builtin::Copy),
    ("error", Builtin::Error),
    ("assert", Builtin::Assert),
    ("ipairs", Builtin::Ipairs),
    ("pairs", Builtin::Pairs),
    ("next", Builtin::Next),
    ("tostring", Builtin::ToString),
    ("table.insert", Builtin::Insert),
    ("table.remove", Builtin::Remove),
    ("table.unpack", Builtin::Unpack),
    ("table.concat", Builtin::Concat),
    ("math.abs", Builtin::Abs),
    ("math.floor", Builtin::Floor),
    ("math.ceil", Builtin::Ceil),
    ("math.fmod", Builtin::Fmod),
    ("math.min", Builtin::Min),
    ("math.max", Builtin::Max),
    ("math.sqrt", Builtin::Sqrt),
    ("math.log", Builtin::Log),
    ("math.tointeger", Builtin::ToInteger),
    ("math.ult", Builtin::UnsignedLess),
    ("string.sub", Builtin::Sub),
    ("string.upper", Builtin::Upper),
    ("string.lower", Builtin::Lower),
    ("string.len", Builtin::Len),
    ("string.byte", Builtin::Byte),
    ("string.find", Builtin::Find),
];

/// The methods of boards and graphs.
const METHODS: [(&str, Builtin); 9] = [
    ("get", Builtin::Get),
    ("set", Builtin::Set),
    ("has", Builtin::Has),
    ("adjacent", Builtin::Adjacent),
    ("degree", Builtin::Degree),
    ("neighbours", Builtin::Neighbours),
    ("add_edge", Builtin::AddEdge),
    ("remove_edge", Builtin::RemoveEdge),
    ("remove_vertex", Builtin::RemoveVertex),
];

/// The functions that a fresh state has, by their addresses, with their names. `table.sort` is left
/// out, since it is compiled as a script's own functions are.
pub(crate) fn library_functions(
    lua: &Lua,
) -> mlua::Result<HashMap<*const c_void, (String, Option<Builtin>)>> {
    let mut libraries = vec![(String::new(), lua.globals())];
    for name in ["math", "string", "table", "utf8"] {
        libraries.push((format!("{name}."), lua.globals().raw_get::<Table>(name)?));
    }
    let mut functions = HashMap::new();
    for (prefix, library) in libraries {
        for pair in library.pairs::<String, Value>() {
            let (name, value) = pair?;
            let name = format!("{prefix}{name}");
            if value.is_function() && name != "table.sort" {
                let builtin = FUNCTIONS.iter().find(|known| known.0 == name).map(|known| known.1);
                functions.insert(value.to_pointer(), (name, builtin));
            }
        }
    }
    Ok(functions)
}

impl Builtin {
    pub(super) fn method_of_shapes(name: &str) -> Option<Self> {
        METHODS.iter().find(|known| known.0 == name).map(|known| known.1)
    }

    pub(super) fn is_method_of_shapes(self) -> bool {
        METHODS.iter().any(|known| known.1 == self)
    }

    /// The types of its results. `first` is the type of its first argument, `all` covers all its
    /// arguments, and `stored` covers the keys and the values of all tables. `table.unpack` and `assert`
    /// give lists of any length, which are left to the caller.
    pub(super) fn results(self, first: Type, all: Type, stored: [Type; 2]) -> Vec<Type> {
        let [keys, values] = stored.map(|stored| stored.or(Type::NIL));
        let integer_or_nil = Type::INTEGER.or(Type::NIL);
        match self {
            Self::Copy => vec![first.and(Type::TABLE.or(Type::OBJECT))],
            Self::Next => vec![keys, values],
            Self::Remove => vec![values],
            Self::Abs | Self::Fmod | Self::Min | Self::Max => vec![all.and(Type::NUMBER)],
            Self::Floor | Self::Ceil | Self::Len | Self::Byte | Self::Degree => vec![Type::INTEGER],
            Self::Sqrt | Self::Log => vec![Type::FLOAT],
            Self::ToInteger => vec![integer_or_nil],
            Self::Find => vec![integer_or_nil; 2],
            Self::UnsignedLess | Self::Has | Self::Adjacent => vec![Type::BOOLEAN],
            Self::ToString | Self::Concat | Self::Sub | Self::Upper | Self::Lower | Self::Get => {
                vec![Type::STRING]
            }
            _ => Vec::new(),
        }
    }
}
