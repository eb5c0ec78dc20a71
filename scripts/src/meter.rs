//! Counting what a script does, and ending it with an error when it passes a limit.
//!
//! Instructions are counted by a hook, and the work of Lua's library by the library itself, as
//! `lua_settings.h` arranges. Both use Lua's C interface: they run every microsecond or so, and a
//! callback through `mlua` would slow every script down.
//!
//! Safety, throughout: a Lua error jumps over these frames, so none holds anything to be dropped.

use std::{cell::Cell, ffi::c_int, ptr};

use mlua::{Lua, ffi, lua_State};

use super::budget::{self, Spent};

/// Instructions are counted this many at a time.
const TICK: c_int = 100;
/// This many units of the library's work take about as long as one instruction.
const UNITS_PER_STEP: usize = 4;

thread_local! {
    /// The state in which this thread is running a script.
    static RUNNING: Cell<*mut lua_State> = const { Cell::new(ptr::null_mut()) };
}

/// Counts the work of one Lua state.
pub(super) struct Meter(*mut lua_State);

impl Meter {
    pub fn install(lua: &Lua) -> mlua::Result<Self> {
        let mut own = ptr::null_mut();
        // Safety: there are no coroutines, so this is the state's only thread, and `mlua` sets no hook.
        unsafe {
            lua.exec_raw::<()>((), |state| {
                own = state;
                ffi::lua_sethook(state, Some(tick), ffi::LUA_MASKCOUNT, TICK);
            })?;
        }
        Ok(Self(own))
    }

    /// Makes this the running state. A thread may have several, so call it before running any code.
    pub fn start(&self) {
        RUNNING.set(self.0);
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if RUNNING.get() == self.0 {
            RUNNING.set(ptr::null_mut());
        }
    }
}

unsafe extern "C-unwind" fn tick(state: *mut lua_State, _: *mut ffi::lua_Debug) {
    // Safety: Lua calls a hook with its own state.
    unsafe {
        // One instruction may copy or compare a string as large as the script's memory. So the more
        // memory is in use, the sooner the clock is looked at.
        let kilobytes = ffi::lua_gc(state, ffi::LUA_GCCOUNT) as u64;
        pay(state, budget::spend(TICK as u64).and_then(|()| budget::may_take(kilobytes / 2)));
    }
}

/// Lua's library calls this to report its work, as `lua_settings.h` arranges.
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn gamesweep_library_has_worked(units: usize) {
    let state = RUNNING.get();
    if !state.is_null() {
        // Safety: a function of the library is running in that state, and may raise an error.
        unsafe { pay(state, budget::spend((units / UNITS_PER_STEP) as u64)) }
    }
}

/// Raises an error in the script if a limit has been passed.
unsafe fn pay(state: *mut lua_State, paid: Result<(), Spent>) {
    let message = match paid {
        Ok(()) => return,
        Err(Spent::Steps) => c"too many steps in one call; is a loop or a pattern match endless?",
        Err(Spent::Time) => c"out of time",
    };
    // Safety: Lua keeps spare room on its stack for the message of an error.
    unsafe {
        ffi::lua_pushliteral(state, message);
        ffi::lua_error(state)
    }
}
