"""Single values."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from numbers import Number, Rational
from typing import Any, NamedTuple, NoReturn, final
from uuid import UUID

from . import _native
from ._calls import StrPath, compute
from ._errors import BadInput
from ._numbers import as_fraction

# A longer text is not shown unless it is asked for.
LONGEST_SHOWN = 4096


class Level(NamedTuple):
    """Where the walls of a thermograph are at one height."""

    height: Fraction
    left: Fraction
    right: Fraction


@dataclass(frozen=True)
class Thermograph:
    """The walls at height 0 and at each corner. A notebook shows it as a picture."""

    levels: tuple[Level, ...]
    svg: str = field(repr=False, compare=False)

    def _repr_svg_(self) -> str:
        return self.svg


@final
class Value:
    """A short partizan game in canonical form. Values are equal just when the games are.

    It is made from anything that `gamesweep eval` takes as a value, from a table's `form`, or from
    an exact number. Each Lua script in `rules` becomes a function named after its file.

    The order is partial: `not g <= h` does not mean `g > h`, and sorting values means nothing.
    """

    __slots__ = ("form",)

    form: bytes

    # The value columns. Each is computed when it is asked for.
    id: UUID
    birthday: int
    outcome: str
    left_stop: Fraction
    right_stop: Fraction
    mean: Fraction
    temperature: Fraction
    is_number: bool
    is_all_small: bool
    is_nimber: bool
    grundy: int | None
    followers: int
    stop_count: int
    is_bent: bool
    negative_id: UUID
    left_option_ids: list[UUID]
    right_option_ids: list[UUID]
    atomic_weight: Value | None
    reduced: Value
    ups_below: int | None
    ups_above: int | None
    feet_mover: str
    feet_weight: str
    feet_menu: str
    feet_chooser: str
    feet_tree: str

    def __new__(cls, game: Game, *, rules: StrPath | Iterable[StrPath] = ()) -> Value:
        if isinstance(game, Value):
            return game
        if isinstance(game, bytes | bytearray | memoryview):
            return cls.from_form(game)
        if isinstance(game, Rational):
            game = str(as_fraction(game))
        if not isinstance(game, str):
            kind = type(game).__name__
            raise TypeError(f"a Value is made from text, a form, an int or a Fraction, not {kind}")
        return with_form(compute(_native.parse, [game], rules=rules)[0])

    @staticmethod
    def from_form(form: bytes | bytearray | memoryview) -> Value:
        """The value of a table's `form` column."""
        return with_form(compute(_native.canonical, [memoryview(form).tobytes()])[0])

    @staticmethod
    def from_options(left: Iterable[Game], right: Iterable[Game]) -> Value:
        """The value of `{left | right}`."""
        return with_form(compute(_native.from_options, forms_of(left), forms_of(right)))

    @property
    def value(self) -> str:
        """Its text, which reads back as the same value."""
        return compute(_native.text, [self.form])[0]

    @property
    def left_options(self) -> list[Value]:
        """Left's options in the canonical form, in the order of their ids."""
        return self._options("left")

    @property
    def right_options(self) -> list[Value]:
        """Right's options in the canonical form, in the order of their ids."""
        return self._options("right")

    def _options(self, side: str) -> list[Value]:
        return [with_form(form) for form in compute(_native.options, [self.form], [side])[0]]

    @property
    def thermograph(self) -> Thermograph:
        levels, svg = compute(_native.thermograph, self.form)
        return Thermograph(tuple(Level(*level) for level in levels), svg)

    def is_confused_with(self, other: Game) -> bool:
        """Whether neither is at least the other."""
        other = Value(other)
        return not self <= other and not other <= self

    def __neg__(self) -> Value:
        return with_form(compute(_native.negate, [self.form])[0])

    def __add__(self, other: Operand) -> Value:
        if not isinstance(other, Value | Rational):
            return NotImplemented
        return with_form(compute(_native.add, [self.form], [Value(other).form])[0])

    __radd__ = __add__

    def __sub__(self, other: Operand) -> Value:
        if not isinstance(other, Value | Rational):
            return NotImplemented
        return self + -Value(other)

    def __rsub__(self, other: Operand) -> Value:
        return (-self).__add__(other)

    def __le__(self, other: Operand) -> bool:
        if not isinstance(other, Value | Rational):
            return NotImplemented
        return compute(_native.at_most, [self.form], [Value(other).form])[0]

    def __ge__(self, other: Operand) -> bool:
        if not isinstance(other, Value | Rational):
            return NotImplemented
        return Value(other) <= self

    def __lt__(self, other: Operand) -> bool:
        if not isinstance(other, Value | Rational):
            return NotImplemented
        return self <= other and self != other

    def __gt__(self, other: Operand) -> bool:
        if not isinstance(other, Value | Rational):
            return NotImplemented
        return Value(other) < self

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Value):
            return self.form == other.form
        if isinstance(other, Rational):
            return self.is_number and self.mean == as_fraction(other)
        if isinstance(other, Number):
            return self.is_number and self.mean == other
        return NotImplemented

    def __hash__(self) -> int:
        return hash(self.mean if self.is_number else self.form)

    def __reduce__(self) -> tuple[type[Value], tuple[bytes]]:
        return Value, (self.form,)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Value is immutable")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a Value is immutable")

    def __str__(self) -> str:
        return self.value

    def _short_text(self) -> str | None:
        try:
            text = self.value
        except BadInput:
            return None
        return text if len(text) <= LONGEST_SHOWN else None

    def __repr__(self) -> str:
        text = self._short_text()
        return f"Value({text!r})" if text else f"<Value {self.id}, too long to show>"

    def _repr_latex_(self) -> str | None:
        text = self._short_text()
        latex = text and _native.typeset(text)
        return f"${latex}$" if latex else None


Operand = Value | int | Fraction | Rational
Game = Operand | str | bytes | bytearray | memoryview


def with_form(form: bytes) -> Value:
    """The value of a form that the engine wrote."""
    value = object.__new__(Value)
    object.__setattr__(value, "form", form)
    return value


def forms_of(options: Iterable[Game]) -> list[bytes]:
    if isinstance(options, str | bytes):
        raise TypeError(f"options come in a list, such as [{options!r}]")
    return [Value(option).form for option in options]


def fact_property(name: str) -> property:
    def find(value: Value) -> Any:
        fact = compute(_native.fact, name, value.form)
        return with_form(fact) if isinstance(fact, bytes) else fact

    return property(find, doc=f"The value column `{name}`.")


for _name in _native.fact_names():
    if not hasattr(Value, _name):
        setattr(Value, _name, fact_property(_name))
