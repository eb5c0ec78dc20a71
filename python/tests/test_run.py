import gc
import re
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import pandas
import polars
import pyarrow
import pytest
from lab import BOARDS, DAY2, REPOSITORY, gamesweep

import gamesweep as gs


def test_a_run_shows_progress_and_resumes(capsys: pytest.CaptureFixture[str]) -> None:
    Path("mine.toml").write_text("steps.day2 = { kind = 'born-by', day = 2 }")
    run = gs.run(Path("mine.toml"), threads=1, memory="200MiB")
    assert run.path == Path.cwd() / "runs/mine" and run.tables == ["day2"]
    assert "with 1 thread and 200.0 MiB" in capsys.readouterr().err
    assert gs.run("runs/mine", memory=1 << 28).status()["complete"]
    assert "nothing to compute" in capsys.readouterr().err
    gs.run("mine.toml", progress=False)
    assert capsys.readouterr() == ("", "")


def test_a_dict_keeps_its_order_and_its_text_and_finds_files() -> None:
    name = 'my "games"\\\x7f ↑😀.txt'
    Path(name).write_text("^\n*\n")
    family = {
        "kind": "list",
        "games": ["{a|-b}", gs.Value("^*"), Fraction(1, 2)],
        "for": {"a": {"from": 1, "to": 2}, "b": range(3)},
    }
    steps = {"family": family, "read": {"kind": "list", "file": Path(name)}}
    run = gs.run({"steps": steps, "queries": {"q(x)": "FROM read\nWHERE value = x"}})
    assert [name for name in run.table("family").columns if len(name) == 1] == ["a", "b"]
    assert len(run.table("family")) == 2 * 3 + 2
    assert run.sql("SELECT birthday FROM q('^')").fetchall() == [(2,)]


def test_a_changed_step_is_refused_unless_it_is_to_be_recomputed() -> None:
    gs.run({"steps": {"a": DAY2}})
    changed = {"steps": {"a": {"kind": "list", "games": ["*"]}}}
    with pytest.raises(gs.BadInput, match="recompute"):
        gs.run(changed)
    assert len(gs.run(changed, recompute=True).table("a")) == 1


def test_bad_input_raises_the_command_lines_message() -> None:
    Path("bad.toml").write_text("steps.a = { kind = 'born-by', dey = 2 }")
    for sweep in ["bad.toml", "survy"]:
        with pytest.raises(gs.BadInput) as raised:
            gs.run(sweep)
        assert gamesweep("run", sweep).stderr == f"error: {raised.value}\n"
    for mistake, message in [
        (lambda: gs.run({"steps": {"a": {**DAY2, "dey": 1}}}), "dey"),
        (lambda: gs.run({"steps": {"a": {"day": None}}}), "`steps.a.day`: .* NoneType"),
        (lambda: gs.run("survey", threads=0), "threads"),
        (lambda: gs.run("survey", memory="lots"), "at least 1MB"),
        (lambda: gs.run("--help"), "no file --help"),
        (lambda: gs.open("."), "is not a run"),
    ]:
        with pytest.raises(gs.BadInput, match=message):
            mistake()


def test_runs_from_threads_leave_nothing_behind() -> None:
    def state() -> object:
        return [signal.getsignal(number) for number in signal.Signals], threading.active_count()

    def rows(day: int) -> int:
        return len(gs.run({"steps": {"a": {**DAY2, "day": day}}}, f"run{day}").table("a"))

    before = state()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(rows, range(4))) == [1, 4, 22, 1474]
    assert state() == before


def test_every_reader_takes_a_table_with_unsolved_rows() -> None:
    columns = ["id", "form", "birthday", "mean", "left_option_ids"]
    run = gs.run({"steps": {"boards": {**BOARDS, "time_limit": "1s", "columns": columns}}})
    table = run.table("boards")
    expected = run.sql("FROM boards").fetchall()
    assert [tuple(row.values()) for row in pyarrow.table(table).to_pylist()] == expected
    for frame in [polars.DataFrame(table), polars.from_pandas(table.to_pandas())]:
        assert frame["birthday"].to_list() == [2, 2, None]
        assert frame["unsolved"].to_list() == [None, None, "time"]
    assert gs.Value(table.to_pandas().form[0]) == gs.Value("+-1")
    some = run.table("boards", ["unsolved", "size"])
    assert list(pandas.DataFrame.from_arrow(some).columns) == ["unsolved", "size"]
    outcomes = run.sql("SELECT game_outcome(form) FROM boards ORDER BY size").fetchall()
    assert outcomes == [("N",), ("N",), (None,)]


def test_an_unknown_table_or_column(survey: gs.Run) -> None:
    with pytest.raises(gs.BadInput, match="`day3`"):
        survey.table("dya3")
    with pytest.raises(gs.BadInput, match="no column `heat`"):
        survey.table("day3", ["heat"])


def test_an_unfinished_run_gives_its_rows_so_far_and_then_all() -> None:
    shutil.copytree(REPOSITORY / "tests/stored/format-1-killed", "old")
    run = gs.open("old")
    with pytest.raises(gs.BadInput, match="`strips_partial` has its rows so far"):
        run.table("strips")
    counts = [table["rows"] for step in run.status()["steps"] for table in step["tables"]]
    for name in run.tables:
        [(rows,)] = run.sql(f"SELECT count(*) FROM {name}").fetchall()
        assert pyarrow.table(run.table(name)).num_rows == rows
    assert 4 in counts

    query = "SELECT game_text(form) FROM strips_partial"
    relation, reader = gs.open("old").sql(query), gs.open("old").sql(query).to_arrow_reader()
    stream = pyarrow.RecordBatchReader.from_stream(gs.open("old").table("strips_partial"))
    gc.collect()
    assert len(relation.fetchall()) == len(reader.read_all()) == len(stream.read_all()) == 4

    cursor = run.connect().cursor()
    gc.collect()
    assert len(cursor.sql(query).fetchall()) == 4
    [(view,)] = cursor.sql(
        "SELECT sql FROM duckdb_views WHERE view_name = 'strips_partial'"
    ).fetchall()
    [scratch] = {Path(path) for path in re.findall(r"'(/[^']*/gamesweep-[^/']*)/", view)}
    assert scratch.exists()
    del cursor
    gc.collect()
    assert not scratch.exists()

    gs.run("old")
    assert run.sql("SELECT count(*) FROM strips").fetchall() == [(len(run.table("strips")),)]


def test_a_damaged_table_is_refused() -> None:
    run = gs.run({"steps": {"day2": DAY2}})
    [path] = run.path.glob("tables/day2/*.parquet")
    contents = bytearray(path.read_bytes())
    contents[100] ^= 1
    path.write_bytes(contents)
    for read in [lambda: run.table("day2"), lambda: run.sql("FROM day2"), run.connect]:
        with pytest.raises(gs.Error, match="`resume` mends it"):
            read()
