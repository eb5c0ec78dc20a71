"""A sweep that was given as a dict, as the text that its run stores.

Keys keep their order, which is that of the columns. TOML libraries move nested tables to the end.
"""

import json
import os
import re
from collections.abc import Iterable, Mapping, Set
from numbers import Integral, Rational, Real

from ._errors import BadInput
from ._numbers import as_fraction
from ._value import Value


def sweep_text(sweep: Mapping[str, object]) -> str:
    """One line for each step and each query."""
    lines = []
    for section, entries in sweep.items():
        if isinstance(entries, Mapping) and entries:
            lines += [pair([section, name], entry, []) for name, entry in entries.items()]
        else:
            lines.append(pair([section], entries, []))
    return "".join(f"{line}\n" for line in lines)


def pair(keys: list[str], value: object, outer: list[str]) -> str:
    keys = [key if re.fullmatch("[A-Za-z0-9_-]+", key) else string(key) for key in map(str, keys)]
    return f"{'.'.join(keys)} = {inline(value, outer + keys)}"


def inline(value: object, place: list[str]) -> str:
    match value:
        case bool():
            return str(value).lower()
        case Integral():
            return str(int(value))
        case Rational():
            return string(str(as_fraction(value)))
        case str() | Value():
            return string(str(value))
        case Real():
            return repr(float(value))
        case os.PathLike():
            return string(os.fsdecode(value))
        case Mapping():
            pairs = [pair([key], member, place) for key, member in value.items()]
            return f"{{ {', '.join(pairs)} }}"
        # A set's order may change, and the run would then not resume.
        case Iterable() if not isinstance(value, Set | bytes):
            return f"[{', '.join(inline(member, place) for member in value)}]"
    raise BadInput(f"`{'.'.join(place)}`: a sweep cannot hold a {type(value).__name__}")


def string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
