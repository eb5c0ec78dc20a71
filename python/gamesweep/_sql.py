"""DuckDB, with a run's views and the `game_` functions."""

import warnings
from collections.abc import Callable, Mapping, Sequence, Set
from numbers import Rational, Real
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import duckdb.func
import pyarrow

from . import _native
from ._calls import compute, in_child
from ._errors import BadInput
from ._interrupts import watching_for_interrupts
from ._numbers import as_fraction
from ._scratch import Scratch
from ._value import Value

ARROW_TYPES = {
    "BLOB": pyarrow.large_binary(),
    "BLOB[]": pyarrow.list_(pyarrow.large_binary()),
    "BOOLEAN": pyarrow.bool_(),
    "DOUBLE": pyarrow.float64(),
    "UUID": pyarrow.uuid(),
    "VARCHAR": pyarrow.large_string(),
}


class Function(NamedTuple):
    parameters: list[str]
    result: str
    native: Callable[..., list[Any]]
    first_arguments: tuple[str, ...] = ()


FUNCTIONS = {
    "game": Function(["VARCHAR"], "BLOB", _native.parse),
    "game_text": Function(["BLOB"], "VARCHAR", _native.text),
    "game_add": Function(["BLOB", "BLOB"], "BLOB", _native.add),
    "game_neg": Function(["BLOB"], "BLOB", _native.negate),
    "game_le": Function(["BLOB", "BLOB"], "BOOLEAN", _native.at_most),
    "game_options": Function(["BLOB", "VARCHAR"], "BLOB[]", _native.options),
    "game_id": Function(["BLOB"], "UUID", _native.column, ("id",)),
    "game_outcome": Function(["BLOB"], "VARCHAR", _native.column, ("outcome",)),
    "game_temperature": Function(["BLOB"], "DOUBLE", _native.column, ("temperature",)),
    "game_mean": Function(["BLOB"], "DOUBLE", _native.column, ("mean",)),
}


class BatchFunction:
    """What DuckDB calls with each batch, less the rows that have a NULL."""

    def __init__(self, function: Function) -> None:
        self.function = function

    # DuckDB counts a callable's parameters, so each number of them needs its own.
    def of_one(self, column: pyarrow.ChunkedArray) -> pyarrow.Array:
        return self.apply([column])

    def of_two(self, first: pyarrow.ChunkedArray, second: pyarrow.ChunkedArray) -> pyarrow.Array:
        return self.apply([first, second])

    def apply(self, columns: list[pyarrow.ChunkedArray]) -> pyarrow.Array:
        _, result, native, first_arguments = self.function
        arguments = [*first_arguments, *(column.to_numpy().tolist() for column in columns)]
        with watching_for_interrupts() as interrupts:
            answers = compute(native, *arguments, interrupts=interrupts)
        return pyarrow.array(answers, ARROW_TYPES[result])


def callback(function: Function) -> Callable[..., pyarrow.Array]:
    batch = BatchFunction(function)
    return batch.of_one if len(function.parameters) == 1 else batch.of_two


# A database outlives its first connection if it has a cursor or a stream, but only that connection
# holds a reference to each callback. So the callbacks are made once, and are never freed.
CALLBACKS = {name: callback(function) for name, function in FUNCTIONS.items()}


class ScratchOwner:
    """An empty table that holds a scratch directory, for a database to keep as long as it lasts."""

    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return pyarrow.table({"nothing": pyarrow.array([], pyarrow.bool_())}).__arrow_c_stream__()


def keep_with_database(scratch: Scratch, connection: duckdb.DuckDBPyConnection) -> None:
    """Keeps the files that views read until the last cursor and stream of the database has gone."""
    # No step or query can have this name, and `SHOW TABLES` does not look in other schemas.
    connection.execute('CREATE SCHEMA "gamesweep scratch"')
    connection.execute('USE "gamesweep scratch"')
    connection.from_arrow(ScratchOwner(scratch)).create_view("owner")
    connection.execute("RESET search_path")


def parameters(
    params: Sequence[object] | Mapping[str, object],
) -> list[object] | dict[str, object]:
    """The parameters of a query, as DuckDB takes them."""
    if isinstance(params, Mapping):
        return {name: parameter(value) for name, value in params.items()}
    if isinstance(params, str | bytes | Set):
        raise TypeError(f"params come in a list or a dict, not a {type(params).__name__}")
    return [parameter(value) for value in params]


def parameter(value: object) -> object:
    match value:
        case bool():
            return value
        case Value():
            return value.form
        case Rational():
            number = as_fraction(value)
            if number.denominator == 1:
                return number.numerator
            if float(number) != number:
                raise BadInput(f"no double equals {number}: pass `float(x)` if it may be rounded")
            return float(number)
        case Real():
            return float(value)
        case list() | tuple() | Mapping():
            return parameters(value)
    return value


def connect(run: Path, query: str | None) -> duckdb.DuckDBPyConnection:
    """A new database with the views that `query` may use, or all of them."""
    scratch = Scratch()
    views = in_child(_native.views, run, query, scratch.path)
    connection = duckdb.connect()
    if any(scratch.path.iterdir()):
        keep_with_database(scratch, connection)
    for name, function in FUNCTIONS.items():
        connection.create_function(
            name,
            CALLBACKS[name],
            [duckdb.sqltype(parameter) for parameter in function.parameters],
            duckdb.sqltype(function.result),
            type=duckdb.func.ARROW,
        )
    # A run's views must not find the variables of whoever loads them.
    connection.execute("SET python_enable_replacements = false")
    # The views have a semicolon only where a statement ends.
    for statement in views.split(";"):
        try:
            connection.execute(statement)
        except duckdb.Error as error:
            warnings.warn(f"a query of the sweep is left out: {error}", stacklevel=3)
    if query is None:
        connection.execute("RESET python_enable_replacements")
    elif _native.is_select(query):
        # As in `gamesweep sql`, this keeps a view from starting a log or a profile in a file.
        connection.execute("SET lock_configuration = true")
    return connection
