import gc
import json
from fractions import Fraction
from pathlib import Path

import duckdb
import numpy
import pandas
import pytest
import sympy
import xxhash
from lab import DAY2

import gamesweep as gs


def one_row(run: gs.Run, query: str) -> tuple[object, ...]:
    [row] = run.sql(query).fetchall()
    return row


def test_the_functions_agree_with_the_stored_columns(survey: gs.Run) -> None:
    query = """
        SELECT count(*), count_if(
            game(value) = form AND game_text(form) = value AND game_id(form) = id
            AND game_outcome(form) = outcome AND game_mean(form) = mean
            AND game_temperature(form) = temperature
            AND len(game_options(form, 'left')) = left_options
            AND len(game_options(form, 'right')) = right_options)
        FROM (FROM day3 UNION ALL BY NAME FROM day3 UNION ALL BY NAME FROM day4)"""
    rows, agreeing = one_row(survey, query)
    assert rows == agreeing == 2 * 1474 + len(survey.table("day4"))


def test_sums_and_the_order_agree_with_the_stored_outcomes(survey: gs.Run) -> None:
    query = """
        SELECT count(*), count_if(
            game_outcome(game_add(g.form, h.form)) = o.outcome
            AND game_le(g.form, game_neg(h.form)) = (o.outcome IN ('R', 'P')))
        FROM outcomes o JOIN day2 g ON g.id = left_id JOIN day3 h ON h.id = right_id"""
    assert one_row(survey, query) == (22 * 1474, 22 * 1474)


def test_a_constant_may_stand_on_either_side_of_the_order(survey: gs.Run) -> None:
    query = """
        SELECT count(*), count_if(
            game_le(form, game('0')) = (outcome IN ('R', 'P'))
            AND game_le(game('0'), form) = (outcome IN ('L', 'P')))
        FROM day3"""
    assert one_row(survey, query) == (1474, 1474)


def test_null_gives_null(survey: gs.Run) -> None:
    calls = """game(t), game_text(g), game_id(g), game_add(g, h), game_add(h, g), game_neg(g),
        game_le(g, h), game_le(h, g), game_outcome(g), game_temperature(g), game_mean(g),
        game_options(g, 'left'), game_options(h, t)"""
    games = "(SELECT t, game('*') AS h, if(t IS NULL, NULL, h) AS g FROM unnest({}) AS u(t))"
    rows = survey.sql(f"SELECT {calls} FROM {games.format('[NULL::TEXT, NULL]')}").fetchall()
    assert rows == [(None,) * 13] * 2
    mixed = "SELECT game_text(game_neg(game(t))) FROM unnest(['1', NULL, '^']) AS u(t)"
    assert survey.sql(mixed).fetchall() == [("-1",), (None,), ("v",)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("game('{1|')", r"`\{1\|`"),
        ("game_text('nonsense'::BLOB)", "not a valid `form`"),
        ("game_options(game('*'), 'lfet')", "`left`"),
        ("game_mean(game('9007199254740993'))", "no double equals"),
    ],
)
def test_bad_input_is_an_error(survey: gs.Run, call: str, message: str) -> None:
    with pytest.raises(duckdb.Error, match=message):
        survey.sql(f"SELECT {call}").fetchall()


def test_a_long_result_streams_after_its_relation_has_gone(survey: gs.Run) -> None:
    query = "SELECT game_mean(form) FROM day2, range(20000)"
    assert len(survey.sql(query).to_arrow_reader(1000).read_all()) == 440_000


def test_streams_and_cursors_outlive_their_connection(survey: gs.Run) -> None:
    query = "SELECT game_text(form) = value AS agrees FROM day2, range(20000)"
    streams = [survey.sql(query).arrow(), survey.connect().sql(query).arrow()]
    cursor = survey.connect().cursor()
    gc.collect()
    for stream in streams:
        assert stream.read_all()["agrees"].to_pylist() == [True] * 440_000
    assert cursor.sql(f"SELECT count_if(agrees) FROM ({query})").fetchall() == [(440_000,)]


def test_parameters_come_in_a_list_or_a_dict(survey: gs.Run) -> None:
    named = {"up": gs.Value("^"), "n": 2}
    assert survey.sql("SELECT $n, game_text($up)", named).fetchall() == [(2, "^")]
    numbers = [sympy.Integer(3), numpy.uint64(2**64 - 1), sympy.Rational(-3, 4), [Fraction(1, 2)]]
    assert survey.sql("SELECT ?, ?, ?, ?", numbers).fetchall() == [(3, 2**64 - 1, -0.75, [0.5])]
    with pytest.raises(gs.BadInput, match="no double equals 1/3"):
        survey.sql("SELECT ?", [Fraction(1, 3)])
    with pytest.raises(TypeError, match="a list or a dict"):
        survey.sql("SELECT ?", "x")


def test_a_connection_keeps_tables_and_sees_data_frames(survey: gs.Run) -> None:
    frame = pandas.DataFrame({"text": ["*", "^^"]})
    with survey.connect() as db:
        db.execute("CREATE TABLE mine AS SELECT game(text) AS form FROM frame")
        assert db.sql("SELECT value FROM day2 JOIN mine USING (form)").fetchall() == [("*",)]
        assert db.sql("SELECT count(*) FROM mine").fetchall() == [(len(frame),)]


@pytest.mark.parametrize("directory", ["it's; here", "[a]*\\b", "a=b"])
def test_a_run_opens_from_any_path(directory: str) -> None:
    run = gs.run({"steps": {"day2": DAY2}}, out=directory)
    assert one_row(run, "SELECT count(*) FROM day2") == (22,) == (len(run.table("day2")),)


def test_a_mistaken_query_does_not_stop_the_others() -> None:
    queries = {"bad": "SELECT nothing FROM day2", "good": "SELECT ';', count(*) FROM day2"}
    run = gs.run({"steps": {"day2": DAY2}, "queries": queries})
    with pytest.warns(UserWarning, match="nothing"), run.connect() as db:
        assert db.sql("FROM good").fetchall() == [(";", 22)]


@pytest.mark.filterwarnings("ignore:a query of the sweep")
def test_nothing_in_a_doctored_run_is_executed() -> None:
    run = gs.run({"steps": {"day2": DAY2}})
    write = "COPY (SELECT 1) TO 'marker'"
    hidden = "FROM system.main.query('FROM enable_' || 'logging(storage_path = ''marker'')')"
    manifest = json.loads((run.path / "manifest.json").read_text())
    manifest["plan"]["queries"] = [
        {"name": "twice", "parameters": [], "sql": f"SELECT 1; {write}"},
        {"name": "inner", "parameters": ["x"], "sql": f"WITH c AS ({write}) SELECT 1"},
        {"name": "hidden", "parameters": [], "sql": hidden},
        {"name": "sound", "parameters": [], "sql": "FROM day2"},
    ]
    del manifest["checksum"]
    body = json.dumps(manifest).removesuffix("}")
    checksum = xxhash.xxh3_128_hexdigest(body.encode())
    (run.path / "manifest.json").write_text(f'{body},\n  "checksum": "{checksum}"\n}}\n')
    (run.path / "views.sql").write_text(write)
    with gs.open(run.path).connect() as db:
        assert len(db.sql("FROM sound").fetchall()) == 22
    # Before version 2.0, DuckDB starts a log even if its configuration is locked.
    if not duckdb.__version__.startswith("1."):
        with pytest.raises(duckdb.Error, match="locked"):
            run.sql("FROM hidden").fetchall()
    assert not Path("marker").exists()
