/* Lua includes this file in each of its sources, after its own settings in `luaconf.h`. */

/* The sign of a NaN differs between processors, so none is ever written with a sign. Every way in
   which a number becomes text, including `..` and `string.format`, goes through `l_sprintf`. */

static inline double without_nan_sign(double number) {
  return number != number ? __builtin_nan("") : number;
}

#undef l_sprintf
#define l_sprintf(buffer, size, format, item) \
  snprintf(buffer, size, format, \
    _Generic((item), double: without_nan_sign(_Generic((item), double: (item), default: 0.0)), \
                     default: (item)))

/* Lua's hook counts instructions, but a function of its library is one instruction however long it
   runs: a pattern match can backtrack for years. So the string and table libraries count their own
   work, and report it in batches to `meter.rs`, which raises an error when a limit is passed. */

#if defined(lstrlib_c) || defined(ltablib_c)

void gamesweep_library_has_worked(size_t units);

static _Thread_local size_t unreported_work;

static inline void count_work(size_t units) {
  unreported_work += units;
  if (unreported_work >= 1024) {
    size_t batch = unreported_work;
    unreported_work = 0;
    gamesweep_library_has_worked(batch);
  }
}

#endif

#if defined(lstrlib_c)
/* The matcher has a `while` for each scan of the subject, and a `switch` for each item of the
   pattern that it tries. A plain search and a back-reference compare whole strings at once. */
#define while(condition) while (count_work(1), (condition))
#define switch(value) switch (count_work(1), (value))
#undef memcmp
#define memcmp(one, other, size) (count_work((size) / 64), memcmp(one, other, size))
#endif

#if defined(ltablib_c)
/* Each loop of the table library reads an item at every turn. */
#define lua_geti(L, table, place) (count_work(1), lua_geti(L, table, place))
#endif

/* Addresses differ from run to run. So a table or a function with no `__tostring` is written as the
   name of its type, and the format `%p` is an error. */

#if defined(lbaselib_c) || defined(lstrlib_c)

#define has_tostring(L, index) \
  (luaL_getmetafield(L, index, "__tostring") != LUA_TNIL && (lua_pop(L, 1), 1))

#define luaL_tolstring(L, index, length) \
  ((lua_istable(L, index) || lua_isfunction(L, index)) && !has_tostring(L, index) \
    ? (lua_pushstring(L, luaL_typename(L, index)), lua_tolstring(L, -1, length)) \
    : luaL_tolstring(L, index, length))

#define lua_topointer(L, index) \
  (luaL_error(L, "`%%p` is not available: addresses differ from run to run"), NULL)

#endif
