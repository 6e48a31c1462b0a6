"""Arithmetic and conditions on columns, as trees."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeAlias

from lsqverify import limits
from lsqverify.files.values.labels import level_of

_SIMPLER = "Compute a part of it in the data first."


@dataclass(frozen=True)
class ColumnName:
    written: str


@dataclass(frozen=True)
class Fixed:
    """A number, a text or a truth value."""

    value: Fraction | str | bool
    written: str = field(default="", compare=False)

    @property
    def level(self) -> str:
        """As a category."""
        if isinstance(self.value, Fraction):
            return level_of(self.written.removesuffix("L"))
        return level_of(self.value) if isinstance(self.value, str) else str(self.value).upper()


@dataclass(frozen=True)
class Applied:
    """A function or an operator, with its arguments."""

    function: str
    arguments: tuple["Computed", ...]
    keywords: tuple[tuple[str, "Computed"], ...] = ()
    written: str = field(default="", compare=False)
    size: int = field(init=False, compare=False)
    depth: int = field(init=False, compare=False)

    def __post_init__(self) -> None:
        parts = [*self.arguments, *(value for _, value in self.keywords)]
        inner = [part for part in parts if isinstance(part, Applied)]
        size = len(parts) + sum(part.size for part in inner)
        depth = 1 + max((part.depth for part in inner), default=0)
        limits.require_at_most(size, limits.EXPRESSION_SIZE, "The size of a term", _SIMPLER)
        limits.require_at_most(depth, limits.EXPRESSION_DEPTH, "The depth of a term", _SIMPLER)
        vars(self).update(size=size, depth=depth)


Computed: TypeAlias = ColumnName | Fixed | Applied
"""Anything that has a value in each row."""


def parts_of(value: Computed) -> Iterator[Computed]:
    """The value and all that it is computed from, innermost first."""
    if isinstance(value, Applied):
        for argument in value.arguments:
            yield from parts_of(argument)
    yield value


def columns_in(value: Computed) -> list[str]:
    return [part.written for part in parts_of(value) if isinstance(part, ColumnName)]


def number(value: int | Fraction) -> Fixed:
    return Fixed(Fraction(value), str(value))


def whole_value(value: Computed) -> int | None:
    if isinstance(value, Fixed) and isinstance(value.value, Fraction):
        return int(value.value) if value.value.denominator == 1 else None
    return None
