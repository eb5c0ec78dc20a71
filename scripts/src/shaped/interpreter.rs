//! A script with a shape, in a Lua state of its own.

use std::{collections::HashMap, ffi::c_void, rc::Rc};

use gamesweep_games::shapes::{BadDeclaration, OptionList, PackedShape, ShapeKind};
use mlua::{Function, IntoLua, MultiValue, Table, Value};

use super::{
    Source, declaration,
    objects::{self, Object, READ_ONLY},
    recorder::Recorder,
    upvalues::Upvalues,
};
use crate::{
    budget,
    compiler::{Builtin, library_functions},
    results::{self, Failure},
    sandbox::Sandbox,
    tokens::{Definition, Token, definitions, text_at, text_before, tokens},
};

/// `table.sort` is written in Lua, so that the compiler and the interpreter sort alike.
pub(crate) const SORT: &str = include_str!("sort.lua");

/// A script whose top level has just run. Its constants are not read-only yet.
pub(crate) struct TopLevel {
    pub(crate) sandbox: Sandbox,
    pub(crate) moves: Function,
    pub(crate) shape: Rc<PackedShape>,
    pub(crate) is_impartial: bool,
    pub(crate) parameters: Vec<(String, i64)>,
    /// It is true unless the script sets `compiled = false`.
    pub(crate) wants_compiling: bool,
    /// The functions that the script was given, by their addresses, with their usual names. The
    /// compiler knows those that have a [`Builtin`].
    pub(crate) library: HashMap<*const c_void, (String, Option<Builtin>)>,
    pub(crate) upvalues: Upvalues,
    recorder: Rc<Recorder>,
    /// The functions that `constants.lua` returns.
    constants: Table,
}

impl TopLevel {
    /// Runs a script's top level. Returns `None` if it has no shape, or defines `options` as a
    /// script on strings does.
    pub fn run(source: &Source, given: &[(String, i64)]) -> Result<Option<Self>, String> {
        Self::try_to_run(source, given).map_err(|failure| match failure {
            Failure::Wrong(message) if message.starts_with(&source.path) => message,
            other => other.in_loading(&source.path),
        })
    }

    fn try_to_run(source: &Source, given: &[(String, i64)]) -> Result<Option<Self>, Failure> {
        let sandbox = Sandbox::new()?;
        let lua = &sandbox.lua;
        let recorder = Rc::new(Recorder::default());
        recorder.install(lua, sandbox.plain_function())?;
        lua.load(SORT).set_name(crate::sandbox::SORT_CHUNK_NAME).exec()?;
        let upvalues = Upvalues::new(lua)?;
        let own_given = given.to_vec();
        let set_parameters = lua.create_function(move |lua, declared: Value| {
            declaration::set_parameters(lua, &declared, &own_given).map_err(mlua::Error::runtime)
        })?;
        let setup = lua.load(include_str!("constants.lua")).set_name(crate::sandbox::CHUNK_NAME);
        let constants: Table = setup.call((&upvalues.0, set_parameters, READ_ONLY))?;
        let library = library_functions(lua)?;

        let module = sandbox.run_script(&source.path, &source.text)?;
        constants.get::<Function>("end_loading")?.call::<()>(())?;
        let has = |name: &str| module.raw_get(name).is_ok_and(|value: Value| !value.is_nil());
        if module.raw_get::<Function>("options").is_ok() || !has("shape") {
            return Ok(None);
        }
        let at_line_of = |BadDeclaration { name, cause }| {
            Failure::Wrong(format!("{}: {cause}", source.place(source.line_of(name))))
        };
        let shape = Rc::new(declaration::shape(&module).map_err(at_line_of)?);
        let parameters = Self::parameters(&sandbox, &module, given)
            .map_err(|cause| at_line_of(BadDeclaration { name: "parameters", cause }))?;
        let Ok(moves) = module.raw_get("moves") else {
            let cause = "a script with a `shape` must define a global `function moves`";
            return Err(Failure::Wrong(cause.to_owned()));
        };
        let tokens = tokens(&source.text);
        let line = Function::info(&moves).line_defined;
        let is_moves =
            |it: &Definition| it.name == "moves" && Some(tokens[it.body.start - 1].line) == line;
        if let Some(definition) = definitions(&tokens).into_iter().find(is_moves) {
            declaration::check_parameters_of_moves(&definition.parameters, &shape)
                .map_err(|cause| Failure::Wrong(format!("{}: {cause}", source.place(line))))?;
        }
        if let Some((name, setting)) = declaration::misspelt_setting(&module) {
            source.misspelling_warning.call_once(|| {
                let place = source.place(source.line_of(&name));
                tracing::warn!("{place}: `{name}` is no setting; did you mean `{setting}`?");
            });
        }
        Ok(Some(Self {
            is_impartial: results::flag(&module, "impartial")?.unwrap_or(false),
            wants_compiling: results::flag(&module, "compiled")?.unwrap_or(true),
            sandbox,
            moves,
            shape,
            parameters,
            library,
            upvalues,
            recorder,
            constants,
        }))
    }

    /// Reads the parameters, and fails if the script has overwritten one. They became globals as soon as
    /// they were declared, unless the script returns them in a table, in which case they do so here.
    fn parameters(
        sandbox: &Sandbox,
        module: &Table,
        given: &[(String, i64)],
    ) -> Result<Vec<(String, i64)>, String> {
        let declared = module.raw_get("parameters").unwrap_or(Value::Nil);
        let parameters = declaration::parameters(&declared, given)?;
        for (name, value) in &parameters {
            let global = sandbox.lua.globals().raw_get(&**name).unwrap_or(Value::Nil);
            if !global.is_nil() && global.as_i64() != Some(*value) {
                return Err(format!("`{name}` is a parameter, so the script must not set it"));
            }
        }
        declaration::set_parameters(&sandbox.lua, &declared, given)?;
        Ok(parameters)
    }
}

pub(super) struct Interpreter {
    pub sandbox: Sandbox,
    moves: Function,
    recorder: Rc<Recorder>,
    shape: Rc<PackedShape>,
    /// Makes a list read-only.
    read_only_list: Function,
    /// Finds a variable of the top level that has changed. It is `None` if none can change.
    find_change: Option<Function>,
}

/// Whether the token at a place may be a variable that is being assigned to.
fn may_be_assigned(tokens: &[Token], place: usize) -> bool {
    let mut end = place + 1;
    while text_at(tokens, end) == "," && tokens.get(end + 1).is_some_and(|next| next.is_name()) {
        end += 2;
    }
    let is_before_assignment = match text_at(tokens, end) {
        "=" => true,
        // Straight after the name, `[` or `.` indexes it, which assigns to no variable. Otherwise this
        // may be a list of targets, as in `count, list[i] = 0, 0`.
        "[" | "." | "," => end > place + 1 || text_at(tokens, end) == ",",
        _ => false,
    };
    match text_before(tokens, place) {
        "function" => true,
        "local" | "." | "for" => false,
        _ => is_before_assignment,
    }
}

impl Interpreter {
    /// Makes all that the top level has built read-only.
    pub fn new(source: &Source, top_level: TopLevel) -> Result<Self, String> {
        Self::freeze(source, top_level)
            .map_err(|error| Failure::Raised(error).in_loading(&source.path))
    }

    fn freeze(source: &Source, top_level: TopLevel) -> mlua::Result<Self> {
        let TopLevel { sandbox, moves, shape, recorder, constants, .. } = top_level;
        objects::register(&sandbox.lua, &shape)?;
        // Lua cannot refuse a write to a variable, so `constants.lua` watches those that may be assigned.
        let tokens = tokens(&source.text);
        let assigned = (0..tokens.len()).filter(|&place| may_be_assigned(&tokens, place));
        let assigned = sandbox.lua.create_table_from(assigned.map(|at| (tokens[at].text, true)))?;
        sandbox.enter()?;
        budget::start_loading();
        let find_change = constants.get::<Function>("freeze")?.call((&moves, assigned))?;
        let _ = recorder.shape.set(Rc::clone(&shape));
        Ok(Self {
            read_only_list: constants.get("read_only_list")?,
            sandbox,
            moves,
            recorder,
            shape,
            find_change,
        })
    }

    /// Replaces `out` by a player's options, and returns the line of each if `wants_lines`.
    pub fn call(
        &self,
        position: &[u64],
        player: impl IntoLua,
        steps: u64,
        out: &mut OptionList,
        wants_lines: bool,
    ) -> Result<Vec<usize>, Failure> {
        let lua = &self.sandbox.lua;
        self.sandbox.enter()?;
        budget::start_call(steps);
        let numbers = position.iter().map(|&number| Value::Integer(number as i64));
        let mut arguments = match self.shape.declaration().shape {
            ShapeKind::Tuple(_) => MultiValue::from_iter(numbers),
            ShapeKind::Row | ShapeKind::Heaps => {
                self.read_only_list.call(lua.create_sequence_from(numbers)?)?
            }
            ShapeKind::Grid | ShapeKind::Graph | ShapeKind::Digraph => {
                let object = Object::create(lua, position, true, &self.recorder.live_bytes)?;
                MultiValue::from_iter([Value::UserData(object)])
            }
        };
        arguments.push_back(player.into_lua(lua)?);
        out.clear();
        std::mem::swap(out, &mut self.recorder.options.borrow_mut());
        self.recorder.lines.replace(wants_lines.then(Default::default));
        let result = self.moves.call::<Value>(arguments);
        std::mem::swap(out, &mut self.recorder.options.borrow_mut());
        if result?.is_table() {
            let cause =
                "`moves` returned a table, but its options are those that it gives to `move`";
            return Err(Failure::Wrong(cause.to_owned()));
        }
        if out.points != 0 {
            let cause = "`points` was called with no `move` after it; call it before its move";
            return Err(Failure::Wrong(cause.to_owned()));
        }
        // In a list of options, the single tuples come after all the others.
        let [of_tuples, of_others] = self.recorder.lines.take().unwrap_or_default();
        Ok([of_others, of_tuples].concat())
    }

    pub fn line_of_moves(&self) -> Option<usize> {
        self.moves.info().line_defined
    }

    /// Returns a message if the last call has left a variable of the top level with another value.
    pub fn changed_constant(&self, source: &Source) -> Option<String> {
        let find_change = self.find_change.as_ref()?;
        budget::start_loading();
        let (name, functions): (Option<String>, Option<Vec<Function>>) =
            find_change.call(()).ok()?;
        let name = name?;
        let tokens = tokens(&source.text);
        // Lua does not say where the write was, so it is sought in the functions that use the variable.
        let is_in_a_user = |line| {
            let mut users = functions.iter().flatten().map(Function::info);
            users
                .any(|user| user.line_defined <= Some(line) && Some(line) <= user.last_line_defined)
        };
        let mut writes = Vec::from_iter((0..tokens.len()).filter(|&place| {
            let Token { text, line } = tokens[place];
            text == name && may_be_assigned(&tokens, place) && is_in_a_user(line)
        }));
        // A plain `name = ...` is the likeliest, so those come first.
        writes.sort_by_key(|&place| text_at(&tokens, place + 1) != "=");
        Some(format!(
            "{}: `{name}` is a constant once the script has loaded, since `moves` can keep nothing \
             between calls: declare it `local` inside `moves`",
            source.place(writes.first().map(|&place| tokens[place].line))
        ))
    }
}
