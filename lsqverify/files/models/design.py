"""From rows to the arrays of a model, once the whole table has shown how to read its columns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, TypeVar

import numpy as np

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import Floats
from lsqverify.files.models.rows import Column, Rows
from lsqverify.files.models.selection import Selection
from lsqverify.files.values import decimals
from lsqverify.files.values.numerals import is_number
from lsqverify.files.values.readings import DECIMAL, DOUBLE, SAFE_DIGITS, Numerals, survey
from lsqverify.names import Names
from lsqverify.problem.moments import Moments
from lsqverify.problem.problem import Problem

T = TypeVar("T")
_INDICATOR_CELLS = 8_000_000


def merged(first: dict[str, T], second: dict[str, T], join: Callable[[T, T], T]) -> dict[str, T]:
    return first | {k: join(first[k], v) if k in first else v for k, v in second.items()}


@dataclass(frozen=True)
class Survey:
    """What some rows show about their columns. It is the same for any split of those rows."""

    numerals: dict[str, Numerals] = field(default_factory=dict)
    binary: dict[str, str] = field(default_factory=dict)
    """The dtype of each column stored as floats."""
    levels: dict[str, frozenset[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, levels in self.levels.items():
            what, remedy = f"The number of levels of {name!r}", "Is it a label? Then --ignore it."
            limits.require_at_most(len(levels), limits.LEVELS, what, remedy)

    @staticmethod
    def of(rows: Rows) -> "Survey":
        columns = rows.numbers.items()
        return Survey(
            {name: survey(*column) for name, column in columns if column.typed},
            {name: f"float{c.cells.type.bit_width}" for name, c in columns if not c.typed},
            {name: frozenset(labels) for name, labels in rows.labels.items()},
        )

    def __or__(self, other: "Survey") -> "Survey":
        return Survey(
            merged(self.numerals, other.numerals, Numerals.__or__),
            merged(self.binary, other.binary, max),
            merged(self.levels, other.levels, frozenset.union),
        )


@dataclass(frozen=True)
class Plan:
    """Everything that decides the numbers in the model."""

    selection: Selection
    readings: dict[str, str]
    """DECIMAL or DOUBLE for each typed column, and the dtype of each binary one."""
    levels: dict[str, tuple[str, ...]]
    fits_doubles: bool

    @staticmethod
    def of(selection: Selection, evidence: Survey, forced: str | None) -> "Plan":
        typed = {name: forced or seen.reading for name, seen in evidence.numerals.items()}
        beyond = [name for name, seen in evidence.numerals.items() if seen.beyond_doubles]
        if beyond and forced == DOUBLE:
            raise InputError(f"Column {beyond[0]!r} is outside float64. Leave out --reading.")
        levels = {name: _in_order(seen) for name, seen in evidence.levels.items()}
        return Plan(selection, evidence.binary | typed, levels, not beyond)

    @property
    def most_rows(self) -> int:
        """How many rows to expand into indicator columns at a time."""
        return _INDICATOR_CELLS // max(sum(map(len, self.levels.values())), 1)

    def admits(self, evidence: Survey, forced: str | None) -> bool:
        """False if these rows are likely to overturn a plan that was made without them."""
        longer = (name for name, seen in evidence.numerals.items() if seen.reading == DOUBLE)
        if not forced and any(self.readings.get(name) != DOUBLE for name in longer):
            return False
        if self.fits_doubles and any(seen.beyond_doubles for seen in evidence.numerals.values()):
            return False
        return all(
            len(levels) > 1
            and evidence.levels[name].issubset(levels)
            and self.selection.baselines.get(name, levels[0]) in levels
            for name, levels in self.levels.items()
        )

    @property
    def baselines(self) -> dict[str, str]:
        """The level of each categorical column that gets no indicator."""
        chosen = self.selection.baselines
        result = {}
        for name, levels in self.levels.items():
            lookup = Names(levels, "level", f"Column {name!r}")
            result[name] = levels[lookup.index(chosen[name]) if name in chosen else 0]
        # With no intercept, the first column's indicators stand in for it, as in R.
        first = next(iter(result), None)
        if first is not None and not self.selection.intercept and first not in chosen:
            del result[first]
        return result


def _in_order(levels: Iterable[str]) -> tuple[str, ...]:
    def key(level: str) -> tuple[float, str, str]:
        plain = is_number(level) and level.strip("+-").replace(".", "", 1).isdecimal()
        return float(level) if plain else np.inf, level.casefold(), level

    return tuple(sorted(levels, key=key))


class Design:
    """The arrays of some rows under a plan: exact, and as a program would hold them in float64."""

    def __init__(self, rows: Rows, evidence: Survey, plan: Plan) -> None:
        self._plan = plan
        self._rounded = {n: ExactMatrix.scaled(c.values[:, None]) for n, c in rows.numbers.items()}
        self._decimals = {
            name: _decimals(rows.numbers[name], seen, name)
            for name, seen in evidence.numerals.items()
            if plan.readings[name] == DECIMAL
            and not (seen.recoverable and _are_small_integers(rows.numbers[name].values))
        }
        self.rounding_matters = bool(self._decimals)
        self._names: list[str] = []
        self._is_indicator: list[bool] = []
        baselines = plan.baselines
        for name in plan.selection.features:
            columns = [name]
            if name in plan.levels:
                levels = [level for level in plan.levels[name] if level != baselines.get(name)]
                if not levels:
                    raise InputError(f"Column {name!r} has only one level. Leave it out.")
                self._rounded[name] = _indicators(rows.labels[name], levels)
                columns = [f"{name}[{level}]" for level in levels]
            self._names += columns
            self._is_indicator += [name in plan.levels] * len(columns)

    def _arguments(self, rounded: bool) -> dict[str, Any]:
        selection = self._plan.selection
        columns = self._rounded if rounded else self._rounded | self._decimals
        X: Any = _side_by_side([columns[name] for name in selection.features])
        y: Any = columns[selection.target]
        stored = (self._plan.readings.get(name) for name in (*selection.features, selection.target))
        if set(stored) <= {"float32", None}:
            X, y = X.floats().astype(np.float32), y.floats().astype(np.float32)
        return {
            "X": X,
            "y": y,
            "weights": selection.weights and columns[selection.weights],
            "sigma": selection.sigma and self._rounded[selection.sigma],
            "intercept": selection.intercept,
            "names": self._names,
        }

    def moments(self, rounded: bool = False) -> Moments:
        degree, intercept = self._plan.selection.degree, self._plan.selection.intercept
        moments = Moments.from_arrays(**self._arguments(rounded), degree=degree)
        if not (degree and any(self._is_indicator)):
            return moments
        # An indicator's powers are the indicator again.
        wanted = [not flag or k == 0 for flag in self._is_indicator for k in range(degree)]
        return moments.select(np.flatnonzero([True, *wanted] if intercept else wanted).tolist())

    def problem(self, rounded: bool = False) -> Problem:
        """With its rows, where a Problem can express the model."""
        degree, arguments = self._plan.selection.degree, self._arguments(rounded)
        if degree is None:
            return Problem(**arguments)
        if any(self._is_indicator):
            return Problem.from_moments(self.moments(rounded))
        return Problem.polynomial(arguments.pop("X"), degree=degree, **arguments)


def _decimals(column: Column, seen: Numerals, name: str) -> ExactMatrix:
    if seen.recoverable:
        return decimals.from_doubles(column.values)
    return decimals.from_numerals(column.cells, name)


def _indicators(labels: Iterable[str], levels: list[str]) -> ExactMatrix:
    places = {level: place for place, level in enumerate(levels)}
    codes = np.array([places.get(label, -1) for label in labels])
    return ExactMatrix.scaled((np.arange(len(levels))[:, None] == codes).T.astype(np.float64))


def _are_small_integers(values: Floats) -> bool:
    return bool((np.rint(values) == values).all() and np.abs(values).max() < 10**SAFE_DIGITS)


def _side_by_side(columns: list[ExactMatrix]) -> ExactMatrix:
    """One block for each run of columns of a kind: the kernel loops over blocks in Python."""
    blocks = [block for column in columns for block in column.blocks]
    runs = [list(run) for _, run in groupby(blocks, key=lambda block: block.values.dtype)]
    return ExactMatrix(
        [
            replace(
                run[0],
                values=np.concatenate([block.values.T for block in run]).T,
                units=np.concatenate([block.units for block in run]),
            )
            for run in runs
        ]
    )
