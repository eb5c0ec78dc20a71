"""The exact numbers of Python, SageMath, SymPy, NumPy and gmpy2."""

from fractions import Fraction
from numbers import Rational
from typing import Any


def as_fraction(number: Rational) -> Fraction:
    """The same number, made of Python's own integers, which never overflow."""
    return Fraction(whole(number.numerator), whole(number.denominator))


def whole(part: Any) -> int:
    """A numerator or a denominator. In SageMath these are methods, and elsewhere attributes."""
    return int(part() if callable(part) else part)
