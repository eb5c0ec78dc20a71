//! The hook that counts a script's steps, and guards before the library functions that could run
//! for ever or print an address.
//!
//! A guard looks at the arguments and then runs Lua's function in its own frame. These are on the
//! path of nearly every line of a script, where a callback through `mlua` would cost more than the
//! function itself, so they use Lua's C interface.
//!
//! Safety, throughout: `state` is that of a running C function or hook, which has 20 free slots on
//! its stack. A Lua error jumps over these frames, so none holds anything that must be dropped.

use std::ffi::{CStr, c_int};

use mlua::{Function, Lua, Table, ffi, lua_CFunction, lua_State};

use super::{
    budget::{self, Spent},
    pattern::{self, Search},
};

/// Instructions are counted this many at a time.
const TICK: c_int = 100;

pub(super) fn install(lua: &Lua) -> mlua::Result<()> {
    let globals = lua.globals();
    let (string, table): (Table, Table) = (globals.get("string")?, globals.get("table")?);
    let guards: [(&Table, &str, lua_CFunction); 10] = [
        (&string, "find", find),
        (&string, "match", first_match),
        (&string, "gmatch", every_match),
        (&string, "gsub", substitute),
        (&string, "rep", repeat),
        (&string, "format", format),
        (&table, "insert", insert),
        (&table, "remove", remove),
        (&table, "move", move_range),
        (&globals, "tostring", tostring),
    ];
    for (library, name, guard) in guards {
        let original: Function = library.get(name)?;
        // Safety: the original is the one value on the stack, and becomes the guard's upvalue.
        let guarded: Function =
            unsafe { lua.exec_raw(original, |state| ffi::lua_pushcclosure(state, guard, 1))? };
        library.set(name, guarded)?;
    }
    // Safety: there are no coroutines, so this is the only thread, and `mlua` sets no hook.
    unsafe {
        lua.exec_raw((), |state| ffi::lua_sethook(state, Some(tick), ffi::LUA_MASKCOUNT, TICK))
    }
}

unsafe extern "C-unwind" fn tick(state: *mut lua_State, _: *mut ffi::lua_Debug) {
    unsafe {
        // One instruction may copy or compare a string as large as the script's memory.
        let kilobytes = ffi::lua_gc(state, ffi::LUA_GCCOUNT) as u64;
        pay(state, budget::spend(TICK as u64).and_then(|()| budget::may_take(kilobytes / 2)));
    }
}

unsafe fn raise(state: *mut lua_State, message: &'static CStr) -> ! {
    unsafe {
        ffi::lua_pushliteral(state, message);
        ffi::lua_error(state)
    }
}

#[inline]
unsafe fn pay<T>(state: *mut lua_State, paid: Result<T, Spent>) -> T {
    let message = match paid {
        Ok(value) => return value,
        Err(Spent::Steps) => c"too many steps in one call; is a loop or a pattern match endless?",
        Err(Spent::Time) => c"out of time",
    };
    unsafe { raise(state, message) }
}

/// Runs the function that the running guard stands before.
#[inline]
unsafe fn original(state: *mut lua_State) -> c_int {
    unsafe {
        match ffi::lua_tocfunction(state, ffi::lua_upvalueindex(1)) {
            Some(function) => function(state),
            None => raise(state, c"a guard has lost its function"),
        }
    }
}

/// A string argument, which lives as long as the call.
#[inline]
unsafe fn text<'a>(state: *mut lua_State, index: c_int) -> Option<&'a [u8]> {
    let mut length = 0;
    unsafe {
        let start = ffi::lua_tolstring(state, index, &mut length);
        (!start.is_null()).then(|| std::slice::from_raw_parts(start.cast(), length))
    }
}

unsafe fn integer(state: *mut lua_State, index: c_int) -> Option<i64> {
    let mut is_integer = 0;
    let number = unsafe { ffi::lua_tointegerx(state, index, &mut is_integer) };
    (is_integer != 0).then_some(number)
}

/// Rehearses a search if it may be long, and makes it. `plan` reads the other arguments, given the
/// pattern: where the search starts, as Lua counts, and what it looks for.
#[inline]
unsafe fn search(state: *mut lua_State, plan: impl Fn(&[u8]) -> (Option<i64>, Search)) -> c_int {
    unsafe {
        if let (Some(subject), Some(pattern)) = (text(state, 1), text(state, 2))
            && !pay(state, pattern::is_quick(subject.len(), pattern))
        {
            let (start, search) = plan(pattern);
            let start = match start.unwrap_or(1) {
                back @ ..0 => subject.len().saturating_sub(back.unsigned_abs() as usize),
                place => (place as usize).saturating_sub(1),
            };
            pay(state, pattern::rehearse(subject, pattern, start, search));
        }
        original(state)
    }
}

unsafe extern "C-unwind" fn find(state: *mut lua_State) -> c_int {
    unsafe {
        search(state, |pattern| {
            let is_plain = ffi::lua_toboolean(state, 4) != 0;
            (integer(state, 3), if is_plain { Search::Plain } else { Search::of_find(pattern) })
        })
    }
}

unsafe extern "C-unwind" fn first_match(state: *mut lua_State) -> c_int {
    unsafe { search(state, |_| (integer(state, 3), Search::AtMost(1))) }
}

unsafe extern "C-unwind" fn every_match(state: *mut lua_State) -> c_int {
    unsafe { search(state, |_| (integer(state, 3), Search::Every)) }
}

unsafe extern "C-unwind" fn substitute(state: *mut lua_State) -> c_int {
    unsafe {
        search(state, |_| {
            (None, Search::AtMost(integer(state, 4).map_or(u64::MAX, |most| most.max(0) as u64)))
        })
    }
}

/// Memory bounds any repeat but that of nothing, which comes to the same if it is not made.
unsafe extern "C-unwind" fn repeat(state: *mut lua_State) -> c_int {
    unsafe {
        if text(state, 1).is_some_and(<[u8]>::is_empty)
            && text(state, 3).is_none_or(<[u8]>::is_empty)
            && integer(state, 2).is_some()
        {
            ffi::lua_pushinteger(state, 0);
            ffi::lua_replace(state, 2);
        }
        original(state)
    }
}

/// Pays for moving the items from `first` to `last`.
unsafe fn pay_for_moves(state: *mut lua_State, first: i64, last: i64) {
    if last > first {
        unsafe { pay(state, budget::spend_on_loop(last.abs_diff(first))) }
    }
}

/// Pays for moving the items of a list that come after the place in the second argument.
unsafe fn pay_for_shift(state: *mut lua_State) {
    unsafe {
        if let Some(place @ 1..) = integer(state, 2)
            && ffi::lua_type(state, 1) == ffi::LUA_TTABLE
        {
            pay_for_moves(state, place, ffi::luaL_len(state, 1));
        }
    }
}

unsafe extern "C-unwind" fn insert(state: *mut lua_State) -> c_int {
    unsafe {
        if ffi::lua_gettop(state) == 3 {
            pay_for_shift(state);
        }
        original(state)
    }
}

unsafe extern "C-unwind" fn remove(state: *mut lua_State) -> c_int {
    unsafe {
        pay_for_shift(state);
        original(state)
    }
}

unsafe extern "C-unwind" fn move_range(state: *mut lua_State) -> c_int {
    unsafe {
        if let (Some(first), Some(last)) = (integer(state, 2), integer(state, 3)) {
            pay_for_moves(state, first, last);
        }
        original(state)
    }
}

/// Replaces an argument that would be spelled with its address by the name of its type.
unsafe fn hide_address(state: *mut lua_State, index: c_int) {
    unsafe {
        let name = match ffi::lua_type(state, index) {
            ffi::LUA_TTABLE => c"table",
            ffi::LUA_TFUNCTION => c"function",
            _ => return,
        };
        if ffi::luaL_getmetafield(state, index, c"__tostring".as_ptr()) == ffi::LUA_TNIL {
            ffi::lua_pushliteral(state, name);
            ffi::lua_replace(state, index);
        } else {
            ffi::lua_pop(state, 1);
        }
    }
}

unsafe extern "C-unwind" fn tostring(state: *mut lua_State) -> c_int {
    unsafe {
        hide_address(state, 1);
        original(state)
    }
}

unsafe extern "C-unwind" fn format(state: *mut lua_State) -> c_int {
    unsafe {
        let letters = conversions(text(state, 1).unwrap_or_default());
        for (index, letter) in (2..=ffi::lua_gettop(state)).zip(letters) {
            match letter {
                b'p' => raise(state, c"`%p` is not available: addresses differ from run to run"),
                b's' => hide_address(state, index),
                _ => {}
            }
        }
        original(state)
    }
}

/// The letter of each conversion in a format that takes an argument.
fn conversions(format: &[u8]) -> impl Iterator<Item = u8> {
    let mut bytes = format.iter().copied();
    let letters = std::iter::from_fn(move || {
        bytes.find(|&byte| byte == b'%')?;
        bytes.find(|byte| !matches!(byte, b'0'..=b'9' | b'-' | b'+' | b' ' | b'#' | b'.'))
    });
    letters.filter(|&letter| letter != b'%')
}
