"""The integers and rationals of other libraries serve wherever Python's own do."""

import numbers
from fractions import Fraction
from typing import Any

import numpy
import pytest
import sympy

import gamesweep as gs
from gamesweep import Value


@numbers.Rational.register
class SageRational:
    """SageMath is slow to install. As there, `numerator` and `denominator` are methods."""

    def __init__(self, numerator: int, denominator: int = 1) -> None:
        self.parts = (numerator, denominator)

    def numerator(self) -> "SageInteger":
        return SageInteger(self.parts[0])

    def denominator(self) -> "SageInteger":
        return SageInteger(self.parts[1])


@numbers.Integral.register
class SageInteger(SageRational):
    def __index__(self) -> int:
        return self.parts[0]


@pytest.mark.parametrize(
    ("number", "exact"),
    [
        (SageInteger(3), 3),
        (SageRational(-7, 4), Fraction(-7, 4)),
        (sympy.Integer(3), 3),
        (sympy.Rational(-7, 4), Fraction(-7, 4)),
        (numpy.int8(-128), -128),
        (numpy.uint8(255), 255),
        (numpy.int64(2**60 + 1), 2**60 + 1),
    ],
)
def test_a_number_is_a_value(number: Any, exact: Fraction) -> None:
    value = Value(number)
    assert value.mean == exact and hash(value) == hash(exact)
    assert value == number and number == value and value + Fraction(1, 2) != number
    assert value <= number <= value and number < value + Value("^") and value - 1 < number
    assert Value("*") + number == number + Value("*") == Value("*") + exact
    assert value - number == 0 and number - Value(1) == exact - 1
    assert Value.from_options([number], [number]).is_confused_with(number)


def test_an_integer_finds_its_value_in_a_dict() -> None:
    assert {Value(3): "found"}[sympy.Integer(3)] == {numpy.int16(3): "found"}[Value(3)] == "found"


def test_numbers_serve_in_a_sweep_and_in_a_query() -> None:
    family = {"n": {"from": numpy.int8(1), "to": SageInteger(2)}, "m": [sympy.Integer(8)]}
    games = ["n + m", SageRational(1, 2), sympy.Rational(3, 4)]
    run = gs.run({"steps": {"a": {"kind": "list", "games": games, "for": family}}})
    query = "SELECT value FROM a WHERE mean > ? AND mean < ? ORDER BY mean"
    assert run.sql(query, [SageRational(1, 2), SageInteger(10)]).fetchall() == [("3/4",), ("9",)]
