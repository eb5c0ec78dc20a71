"""Running sweeps, and opening runs."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _native
from ._calls import StrPath, in_child
from ._table import Table
from ._toml import sweep_text

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation


class Run:
    """A run directory, finished or not. Each method reads it as it then is."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path).absolute()

    def status(self) -> dict[str, Any]:
        """What `gamesweep status --json` prints."""
        status: dict[str, Any] = json.loads(in_child(_native.status, self.path))
        return status

    @property
    def tables(self) -> list[str]:
        """The names of its tables. One that is unfinished is `NAME_partial`."""
        tables = [table for step in self.status()["steps"] for table in step["tables"]]
        return [table["name"] + ("" if table["complete"] else "_partial") for table in tables]

    def table(self, name: str, columns: Sequence[str] | None = None) -> Table:
        """A table, or some of its columns, for pandas, Polars, pyarrow or any Arrow reader."""
        return Table(self.path, name, columns)

    def sql(
        self, query: str, params: Sequence[object] | Mapping[str, object] = ()
    ) -> DuckDBPyRelation:
        """Asks a new DuckDB database, which has the run's views and the `game_` functions.

        Each `?` in the query stands for one of a list of `params`, or each `$name` for one of a
        dict. A `Value` is its form.
        """
        from ._sql import connect, parameters

        if not isinstance(query, str):
            raise TypeError(f"a query is text, not {type(query).__name__}")
        values = parameters(params)
        return connect(self.path, query).sql(query, params=values or None)

    def connect(self) -> DuckDBPyConnection:
        """A database to keep, with the `game_` functions and all the views as they are now."""
        from ._sql import connect

        return connect(self.path, None)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"


def open(path: StrPath) -> Run:
    """Opens a run to read it. Nothing in it is changed."""
    run = Run(path)
    run.status()
    return run


def run(
    sweep: StrPath | Mapping[str, object],
    out: StrPath | None = None,
    *,
    threads: int | None = None,
    memory: int | str | None = None,
    recompute: bool = False,
    progress: bool = True,
) -> Run:
    """Computes a sweep as `gamesweep run` does. Called again, it resumes.

    The sweep is an example's name, the path of a sweep file or of a run, or a dict with the keys
    of a sweep file. A dict is named `sweep`, and its paths start from the working directory. The
    run goes to `out`, or else to `runs/NAME`. `memory` is bytes, or a size such as `"4GiB"`.
    """
    if isinstance(sweep, Mapping):
        name, text = "sweep", sweep_text(sweep)
    else:
        name, text = os.fspath(sweep), None
    flags = {"out": out and os.fspath(out), "threads": threads, "memory": memory}
    arguments = [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
    if recompute:
        arguments.append("--recompute")
    directory = Path.cwd()
    return Run(
        directory / in_child(_native.run, [*arguments, "--", name], text, quiet=not progress)
    )
