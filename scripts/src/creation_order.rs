//! A fixed order for keys that are tables or functions. Their addresses differ from run to run, but
//! the order in which a script makes them does not.

use std::{collections::HashMap, ffi::c_void};

use mlua::{Lua, Table, Value};

use super::budget;

/// Following this many links takes about as long as one step of a script.
const LINKS_PER_STEP: u64 = 4;

/// Sorts a list of distinct tables and functions, oldest first.
pub(super) fn sort(lua: &Lua, objects: Table) -> mlua::Result<()> {
    let values = objects.sequence_values().collect::<mlua::Result<Vec<Value>>>()?;
    let mut wanted = HashMap::<_, _>::from_iter(values.iter().map(|it| (it.to_pointer(), it)));
    let mut newest_first = Vec::new();
    // Lua keeps its objects in a linked list, newest first, so a new table is at the head of that.
    let newest = lua.create_table()?;
    let mut object = newest.to_pointer();
    let mut links = 0;
    while !wanted.is_empty() && !object.is_null() {
        newest_first.extend(wanted.remove(&object));
        // Safety: every object of Lua 5.4 starts with a link to the one that was made before it
        // (`CommonHeader` in `lobject.h`), unless it has a finalizer, which no script's can have.
        // Nothing in this loop calls Lua, so the collector frees none of them meanwhile.
        object = unsafe { object.cast::<*const c_void>().read() };
        links += 1;
    }
    // What is left are functions of Lua's library, whose order in the program never changes.
    let mut oldest_first = Vec::from_iter(wanted.into_values());
    oldest_first.sort_by_key(|function| function.to_pointer());
    oldest_first.extend(newest_first.into_iter().rev());
    // If this is past a limit, the hook that counts steps ends the call.
    budget::owe(links / LINKS_PER_STEP);
    (1..).zip(oldest_first).try_for_each(|(place, object)| objects.raw_set(place, object))
}
