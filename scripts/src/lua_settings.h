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
