//! A Lua state that gives the same answers on every machine, within a budget.

use std::{cell::Cell, io::Write, sync::Once};

use gamesweep_games::rules::is_checking;
use mlua::{ChunkMode, Function, Lua, LuaOptions, StdLib, Table, Value};

use super::{
    budget::{self, Share},
    creation_order,
    meter::Meter,
};

/// The names of our own Lua code. Lua's messages call both `sandbox`. The second is that of our
/// `table.sort`, which alone can be compiled.
pub(super) const CHUNK_NAME: &str = "=sandbox";
pub(super) const SORT_CHUNK_NAME: &str = "@sandbox";

pub(super) struct Sandbox {
    pub lua: Lua,
    meter: Meter,
    flatten: Function,
    /// The allowance of bytes from which Lua's limit was last set.
    memory: Cell<usize>,
    _share: Share,
}

/// Lua asks the C library what a letter is, how strings compare and how numbers are written. The
/// answers depend on the locale, which a host such as Python takes from the user's environment.
fn use_the_c_locale() -> mlua::Result<()> {
    static DONE: Once = Once::new();
    let mut result = Ok(());
    DONE.call_once(|| {
        let lua = Lua::new_with(StdLib::OS, LuaOptions::new());
        result = lua.and_then(|lua| lua.load("os.setlocale('C')").exec());
    });
    result
}

impl Sandbox {
    pub fn new() -> mlua::Result<Self> {
        use_the_c_locale()?;
        let libraries = StdLib::TABLE | StdLib::STRING | StdLib::MATH | StdLib::UTF8;
        let lua = Lua::new_with(libraries, LuaOptions::new())?;
        budget::start_loading();
        let meter = Meter::install(&lua)?;
        meter.start();
        // `print` goes to standard error, since standard output is for results. It is silent during a
        // check, whose extra calls would only confuse the user.
        let write_line = lua.create_function(|_, line: mlua::String| {
            if !is_checking() {
                let _ = writeln!(std::io::stderr(), "{}", line.display());
            }
            Ok(())
        })?;
        let sort_by_creation = lua.create_function(creation_order::sort)?;
        let setup = lua.load(include_str!("sandbox.lua")).set_name(CHUNK_NAME);
        let flatten = setup.call((write_line, sort_by_creation))?;
        let memory = Cell::new(usize::MAX);
        let sandbox = Self { lua, meter, flatten, memory, _share: Share::take() };
        sandbox.enter()?;
        Ok(sandbox)
    }

    /// Runs a script's top level. Returns the table that it returns, or else its globals.
    pub fn run_script(&self, path: &str, text: &str) -> mlua::Result<Table> {
        let chunk = self.lua.load(text).set_name(format!("@{path}")).set_mode(ChunkMode::Text);
        let returned: Value = chunk.eval()?;
        Ok(returned.as_table().cloned().unwrap_or_else(|| self.lua.globals()))
    }

    /// Prepares for a call. It starts the meter, and limits the state to its share of this thread's
    /// memory for scripts, which may have changed since the last call.
    pub fn enter(&self) -> mlua::Result<()> {
        self.meter.start();
        let bytes = budget::memory();
        if self.memory.replace(bytes) != bytes {
            // The allocator takes about a third more than Lua asks for, and 0 would mean no limit.
            self.lua.set_memory_limit((bytes / 4 * 3).clamp(1, isize::MAX as usize))?;
        }
        Ok(())
    }

    /// The Lua function that makes a [plain](Self::plain) table of one that has a metatable.
    pub fn plain_function(&self) -> &Function {
        &self.flatten
    }

    /// Replaces a table that has a metatable by a plain one, with the contents that the script would
    /// see through `__pairs` and `__index`. Any other value is returned as it is.
    pub fn plain(&self, value: Value) -> mlua::Result<Value> {
        match value.as_table().and_then(|table| table.metatable()) {
            Some(_) => self.flatten.call(value),
            None => Ok(value),
        }
    }
}
