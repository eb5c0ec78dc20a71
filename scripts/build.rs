//! Builds Lua from its unchanged sources, with the settings in `src/lua_settings.h`.

use std::env;

fn main() {
    // `lua-src` takes no flags of its own, but the compiler that it runs reads this variable.
    let flags = env::var("CFLAGS").unwrap_or_default() + " -Isrc -DLUA_USER_H=<lua_settings.h>";
    // Safety: the build script has only this thread.
    unsafe { env::set_var("CFLAGS", flags) };
    let lua = lua_src::Build::new().build(lua_src::Lua54);

    println!("cargo:rerun-if-changed=src/lua_settings.h");
    println!("cargo:rustc-link-search=native={}", lua.lib_dir().display());
    for library in lua.libs() {
        // All of it, since `mlua` comes later on the linker's command line and needs it too.
        println!("cargo:rustc-link-lib=static:+whole-archive={library}");
    }
}
