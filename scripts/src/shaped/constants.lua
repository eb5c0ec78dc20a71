-- Runs before a script with a shape. It makes the script's parameters globals, and afterwards makes
-- all that the top level has built read-only.
--
-- Lua sees a write to a table only if the key is absent. So a read-only table is emptied, and its
-- contents are moved to a hidden one.

local upvalue, set_parameters, READ_ONLY = ...
local error, getmetatable, setmetatable, pairs, type = error, getmetatable, setmetatable, pairs, type
local lua_next, lua_rawget, lua_rawlen, lua_rawset, rawequal = next, rawget, rawlen, rawset, rawequal
local find, globals = string.find, _G

local KEEPS_NOTHING = "once the script has loaded, since `moves` can keep nothing between calls"
-- This is Lua's own limit for one function.
local MOST_UPVALUES <const> = 255

-- For each read-only table, its contents.
local hidden = setmetatable({}, { __mode = "k" })

local function write_to_constant(object, key)
  if rawequal(object, globals) and type(key) == "string" then
    error("the global `" .. key .. "` is a read-only constant " .. KEEPS_NOTHING .. ": declare it `local`", 2)
  end
  error("this table is a read-only constant " .. KEEPS_NOTHING .. ": change a `copy`", 2)
end

local function write_to_position() error(READ_ONLY, 2) end
local function length(object) return #hidden[object] end
local function each_pair(object) return (pairs(hidden[object])) end

function next(object, key) return lua_next(hidden[object] or object, key) end
function rawget(object, key) return lua_rawget(hidden[object] or object, key) end
function rawlen(object) return lua_rawlen(hidden[object] or object) end
function rawset(object, key, value)
  if hidden[object] then error("this table is read-only", 2) end
  return lua_rawset(object, key, value)
end

-- Makes `object` a read-only view of `contents`. `own` is the metatable that it had, if any, whose
-- methods go on working.
local function protect(object, contents, on_write, own)
  local methods = { __index = contents, __len = length, __pairs = each_pair }
  if own then
    for name, method in pairs(own) do methods[name] = method end
    local fallback = methods.__index ~= contents and methods.__index
    methods.__index = fallback and function(_, key)
      local value = contents[key]
      if value ~= nil then return value end
      if type(fallback) == "function" then return fallback(object, key) end
      return fallback[key]
    end or contents
  end
  methods.__newindex, methods.__metatable, methods.__mode = on_write, own or false, nil
  hidden[object] = contents
  return setmetatable(object, methods)
end

-- Makes a table read-only. Returns its contents, and the metatable that it had.
local function freeze_table(object)
  local contents, own = {}, getmetatable(object)
  for place = 1, lua_rawlen(object) do
    contents[place] = lua_rawget(object, place)
    lua_rawset(object, place, nil)
  end
  for key, value in lua_next, object do
    contents[key] = value
    -- Lua looks for a metatable's methods in the table itself.
    if type(key) ~= "string" or not find(key, "^__") then lua_rawset(object, key, nil) end
  end
  -- A new key makes Lua free the room that the old ones took.
  lua_rawset(object, hidden, true)
  lua_rawset(object, hidden, nil)
  protect(object, contents, write_to_constant, type(own) == "table" and own or nil)
  return contents, own
end

-- The library's functions count as seen already, so that their upvalues are not frozen.
local is_seen = {}
for _, library in ipairs { globals, math, string, table, utf8 } do
  for _, value in lua_next, library do
    if type(value) == "function" then is_seen[value] = true end
  end
end

-- Freezes all that can be reached from `moves` and the globals. A write to a variable cannot be
-- refused, so this returns a function that finds one afterwards. That watches only the variables whose
-- names are in the set `assigned`. If there are none, this returns nil.
local function freeze(moves, assigned)
  local waiting, watched = {}, {}
  local function reach(value)
    local kind = type(value)
    if (kind == "table" or kind == "function") and not is_seen[value] then
      is_seen[value] = true
      waiting[#waiting + 1] = value
    end
  end
  getmetatable("").__metatable = false
  reach(moves)
  reach(globals)
  while #waiting > 0 do
    local object = waiting[#waiting]
    waiting[#waiting] = nil
    if type(object) == "table" then
      local contents, own = freeze_table(object)
      reach(own)
      for place = 1, #contents do reach(contents[place]) end
      for key, value in lua_next, contents do
        reach(key)
        reach(value)
      end
    else
      for place = 1, MOST_UPVALUES do
        local name, value = upvalue(object, place)
        if not name then break end
        reach(value)
        if assigned[name] then watched[#watched + 1] = { object, place, value, name } end
      end
    end
  end
  is_seen = nil
  if #watched == 0 then return nil end

  -- Returns the name of a variable that has changed, and the functions that use it.
  return function()
    local changed, users = nil, {}
    for i = 1, #watched do
      local user, place, was, name = watched[i][1], watched[i][2], watched[i][3], watched[i][4]
      local _, value = upvalue(user, place)
      local is_same = rawequal(value, was) or (value ~= value and was ~= was)
      if not is_same and (changed or name) == name then
        changed, users[#users + 1] = name, user
      end
    end
    return changed, users
  end
end

local while_loading = {
  __newindex = function(_, name, value)
    lua_rawset(globals, name, value)
    if name == "parameters" then set_parameters(value) end
  end,
}
setmetatable(globals, while_loading)

return {
  freeze = freeze,
  read_only_list = function(list) return protect({}, list, write_to_position) end,
  end_loading = function()
    if getmetatable(globals) == while_loading then setmetatable(globals, nil) end
  end,
}
