//! The interpreter's `move` for plain numbers. A call through `mlua` takes several times as long as
//! the Lua that makes an option, so this reads Lua's stack itself.

use std::{ffi::c_int, rc::Rc};

use gamesweep_games::shapes::{Packed, ShapeKind};
use mlua::{Function, LightUserData, Lua, ffi, lua_State};

use super::recorder::{LONGEST_LIST, Recorder};
use crate::budget;

/// The integer at a place on the stack, if it is one that a position may have.
unsafe fn number_at(state: *mut lua_State, place: c_int) -> Option<u64> {
    // Safety: the caller gives a running state, and a place on its stack.
    unsafe {
        let is_integer = ffi::lua_isinteger(state, place) != 0;
        is_integer.then(|| ffi::lua_tointeger(state, place))?.try_into().ok()
    }
}

/// The items of the only argument, if that is a plain list of integers that a position may have.
unsafe fn only_list(state: *mut lua_State) -> Option<Packed> {
    let mut numbers = Packed::new();
    // Safety: the caller gives a running state, which has room for three more values. The table does
    // not change meanwhile, so `lua_next` raises no error.
    unsafe {
        if ffi::lua_gettop(state) != 1
            || ffi::lua_type(state, 1) != ffi::LUA_TTABLE
            || ffi::lua_getmetatable(state, 1) != 0
        {
            return None;
        }
        ffi::lua_pushnil(state);
        while ffi::lua_next(state, 1) != 0 {
            if number_at(state, -2)? != numbers.len() as u64 + 1 || numbers.len() == LONGEST_LIST {
                return None;
            }
            numbers.push(number_at(state, -1)?);
            ffi::lua_pop(state, 1);
        }
    }
    budget::owe(numbers.len() as u64);
    Some(numbers)
}

/// Records the move whose arguments are on the stack, or returns `None` if it is in any way unusual.
unsafe fn record(state: *mut lua_State, recorder: &Recorder) -> Option<()> {
    let kind = &recorder.shape.get()?.declaration().shape;
    let options = &mut recorder.options.borrow_mut();
    if recorder.lines.borrow().is_some() || options.bytes() > budget::memory() / 4 {
        return None;
    }
    // Safety: the caller gives a running state.
    unsafe {
        match kind {
            ShapeKind::Tuple(fields) if ffi::lua_gettop(state) as usize == fields.len() => {
                let mut tuple = Packed::new();
                for place in 1..=fields.len() {
                    tuple.push(number_at(state, place as c_int)?);
                }
                options.add_tuple(&tuple);
                return Some(());
            }
            ShapeKind::Row => options.add_part(only_list(state)?),
            ShapeKind::Heaps => options.add_heaps(only_list(state)?),
            _ => return None,
        }
    }
    options.end_option();
    Some(())
}

unsafe extern "C-unwind" fn quick_move(state: *mut lua_State) -> c_int {
    // Safety: Lua calls this with its own state. The first upvalue is the address of the recorder,
    // which the second, the general `move`, keeps alive. An error in that function jumps over this
    // frame, which holds nothing to drop.
    unsafe {
        let arguments = ffi::lua_gettop(state);
        let recorder = ffi::lua_touserdata(state, ffi::lua_upvalueindex(1)).cast::<Recorder>();
        if record(state, &*recorder).is_none() {
            ffi::lua_settop(state, arguments);
            ffi::lua_pushvalue(state, ffi::lua_upvalueindex(2));
            ffi::lua_insert(state, 1);
            ffi::lua_call(state, arguments, 0);
        }
    }
    0
}

/// Makes a fast `move` that passes every unusual call on to `general`, the full version of `move`.
/// That must keep the recorder alive.
pub(super) fn wrap(
    lua: &Lua,
    recorder: &Rc<Recorder>,
    general: Function,
) -> mlua::Result<Function> {
    let address = LightUserData(Rc::as_ptr(recorder).cast_mut().cast());
    // Safety: this only replaces its two arguments by a function that has them as upvalues.
    unsafe { lua.exec_raw((address, general), |state| ffi::lua_pushcclosure(state, quick_move, 2)) }
}
