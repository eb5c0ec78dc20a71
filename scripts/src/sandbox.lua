-- Runs before a script, to take away all that could differ between two runs of it.

local write_line, sort_by_creation = ...
local error, rawequal, rawget = error, rawequal, rawget
local select, tostring, type = select, tostring, type
local concat, move, number_type = table.concat, table.move, math.type
local ipairs, lua_next, lua_pairs = ipairs, next, pairs
local lua_setmetatable, lua_sort = setmetatable, table.sort

-- `pcall` could catch the error that ends an endless loop.
for _, name in ipairs { "collectgarbage", "dofile", "load", "loadfile", "pcall", "xpcall", "warn" } do
  _G[name] = nil
end
math.random, math.randomseed, string.dump = nil, nil, nil

-- The steps of a finalizer would not be counted.
function setmetatable(object, methods)
  if type(methods) == "table" and rawget(methods, "__gc") ~= nil then
    error("finalizers are not available", 2)
  end
  return lua_setmetatable(object, methods)
end

function print(...)
  local words = { ... }
  for i = 1, select("#", ...) do words[i] = tostring(words[i]) end
  write_line(concat(words, "\t"))
end

-- The sign and the bits of a NaN differ between processors, so every NaN is packed as the same one.
local lua_pack, lua_unpack = string.pack, table.unpack
local NAN = string.unpack(">d", "\x7f\xf8\0\0\0\0\0\0")
function string.pack(format, ...)
  local items, count = { ... }, select("#", ...)
  for i = 1, count do
    if items[i] ~= items[i] then items[i] = NAN end
  end
  return lua_pack(format, lua_unpack(items, 1, count))
end

-- Lua's order of keys differs between processes, so here they go by the name of their type, and then
-- by value. Tables and functions go in the order in which they were made.
local KINDS = { "boolean", "function", "number", "string", "table" }

local function false_first(a, b) return b and not a end

local function sort_keys(keys, kind)
  if kind == "table" or kind == "function" then
    sort_by_creation(keys)
  else
    lua_sort(keys, kind == "boolean" and false_first or nil)
  end
end

local function sorted_keys(object)
  local of_kind = {}
  for key in lua_next, object do
    local kind = type(key)
    local keys = of_kind[kind]
    if keys then keys[#keys + 1] = key else of_kind[kind] = { key } end
  end
  if of_kind.userdata then error("boards and graphs have no order, so they cannot be keys here", 3) end
  local all
  for i = 1, #KINDS do
    local keys = of_kind[KINDS[i]]
    if keys then
      sort_keys(keys, KINDS[i])
      all = all and move(keys, 1, #keys, #all + 1, all) or keys
    end
  end
  return all or {}
end

-- The same as `sorted_keys(object)[1]`, with no sort where all the keys are numbers or all strings.
local function first_key(object)
  local least = lua_next(object)
  if least == nil then return nil end
  local kind = type(least)
  if kind ~= "number" and kind ~= "string" then return sorted_keys(object)[1] end
  for key in lua_next, object, least do
    if type(key) ~= kind then return sorted_keys(object)[1] end
    if key < least then least = key end
  end
  return least
end

-- For each table that `next` is going through: its sorted keys, and the place of the last one given.
local walks = lua_setmetatable({}, { __mode = "k" })

-- Makes an entry for `walks` whose last key was `last`, even if that has since left the table.
local function walk_from(object, last)
  local members = { [last] = true }
  for key in lua_next, object do members[key] = true end
  local keys, place = sorted_keys(members), 1
  while not rawequal(keys[place], last) do place = place + 1 end
  return { keys = keys, place = place }
end

function next(object, last)
  if last == nil then
    local key = first_key(object)
    walks[object] = nil
    if key == nil then return nil end
    return key, rawget(object, key)
  end
  local walk = walks[object]
  if walk == nil or not rawequal(walk.keys[walk.place], last) then
    walk = walk_from(object, last)
    walks[object] = walk
  end
  for place = walk.place + 1, #walk.keys do
    local key = walk.keys[place]
    local value = rawget(object, key)
    if value ~= nil then
      walk.place = place
      return key, value
    end
  end
  walks[object] = nil
  return nil
end

local function pairs(object)
  local step, state, first = lua_pairs(object)
  if step ~= lua_next then return step, state, first end
  local keys, place = sorted_keys(object), 0
  return function()
    repeat place = place + 1 until keys[place] == nil or rawget(object, keys[place]) ~= nil
    return keys[place], rawget(object, keys[place])
  end, object, nil
end
_G.pairs = pairs

-- Sorts `items[low..high]`, keeping ties in their order.
local function merge_sort(items, spare, low, high, before)
  if low >= high then return end
  local middle = (low + high) // 2
  merge_sort(items, spare, low, middle, before)
  merge_sort(items, spare, middle + 1, high, before)
  move(items, low, middle, 1, spare)
  local left, last_left, right = 1, middle - low + 1, middle + 1
  for place = low, high do
    if right <= high and before(items[right], spare[left]) then
      items[place], right = items[right], right + 1
    else
      items[place], left = spare[left], left + 1
      if left > last_left then return end
    end
  end
end

local function less(a, b) return a < b end

-- Whether the items are all strings or all integers, so that equal ones cannot be told apart.
local function ties_are_alike(list)
  local kind = type(list[1]) == "string" and "string" or "number"
  for i = 1, #list do
    local item = list[i]
    if type(item) ~= kind or (kind == "number" and number_type(item) == "float") then return false end
  end
  return true
end

-- Past 100 items, Lua's own sort may choose its pivots by the clock, which changes the order of ties.
function table.sort(list, before)
  local length = type(list) == "table" and #list or 0
  if length <= 100 or (before == nil and length <= 100000 and ties_are_alike(list)) then
    lua_sort(list, before)
  else
    merge_sort(list, {}, 1, length, before or less)
  end
end

-- This is `Sandbox::flatten`. It copies all that a loop would find in a table to a plain one.
return function(object)
  local plain = {}
  for key, value in pairs(object) do plain[key] = value end
  for place, value in ipairs(object) do plain[place] = value end
  return plain
end
