"""How the columns are to be read. The whole table decides, in any order of its rows."""

from dataclasses import dataclass, field
from math import prod

from lsqverify import limits
from lsqverify.caching import cached_property
from lsqverify.errors import InputError
from lsqverify.files.formulas.binding import AMONG
from lsqverify.files.formulas.coding import Coded, Interaction
from lsqverify.files.formulas.contrasts import Contrast, contrast_of
from lsqverify.files.formulas.expressions import Applied, ColumnName, Computed
from lsqverify.files.formulas.functions import LOGICAL_FUNCTIONS
from lsqverify.files.formulas.variables import POLYNOMIAL, Category, Quantity
from lsqverify.files.models.counts import merged
from lsqverify.files.models.rows import Rows
from lsqverify.files.models.selection import Selection
from lsqverify.files.values.readings import DECIMAL, DOUBLE, Numerals, survey

_EXPANDED_CELLS = 8_000_000


@dataclass(frozen=True)
class Survey:
    """What some rows show about their columns. It is the same for any split of those rows."""

    numerals: dict[str, Numerals] = field(default_factory=dict)
    binary: dict[str, str] = field(default_factory=dict)
    """The dtype of each column stored as floats."""
    levels: dict[Computed, frozenset[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for value, levels in self.levels.items():
            what = f"The number of levels of {value.written!r}"
            limits.require_at_most(len(levels), limits.LEVELS, what, "Is it a label? Leave it out.")

    @staticmethod
    def of(rows: Rows, selection: Selection) -> "Survey":
        read = [(v.written, c) for v, c in rows.numbers.items() if isinstance(v, ColumnName)]
        return Survey(
            {name: survey(*column) for name, column in read if column.typed},
            {name: f"float{c.cells.type.bit_width}" for name, c in read if not c.typed},
            {c.value: rows.labels[c.value].seen() for c in selection.formula.categories},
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
    levels: dict[Computed, frozenset[str]]
    fits_doubles: bool

    @staticmethod
    def of(selection: Selection, seen: Survey, forced: str | None) -> "Plan":
        beyond = [name for name, numerals in seen.numerals.items() if numerals.beyond_doubles]
        if beyond and forced == DOUBLE:
            raise InputError(f"Column {beyond[0]!r} is outside float64. Leave out --reading.")
        typed = {
            name: forced or (DECIMAL if name in selection.exact else numerals.reading)
            for name, numerals in seen.numerals.items()
        }
        return Plan(selection, seen.binary | typed, seen.levels, not beyond)

    def _width(self, term: Interaction) -> int:
        """At least the number of its columns."""
        return prod(
            v.degree if isinstance(v, Quantity) else max(len(self.levels[v.value]), len(v.levels))
            for v, _ in term
        )

    @cached_property
    def expanded_columns(self) -> int:
        """At least the columns that factors and interactions give."""
        terms = self.selection.formula.terms
        width = sum(
            self._width(t) for t in terms if len(t) > 1 or isinstance(t[0].variable, Category)
        )
        limits.require_at_most(width, limits.COLUMNS, "The number of columns", "Use fewer levels.")
        return width

    @property
    def most_rows(self) -> int:
        """How many rows to expand into those columns at a time."""
        return _EXPANDED_CELLS // max(self.expanded_columns, 1)

    @cached_property
    def contrasts(self) -> dict[Coded, Contrast]:
        parts = dict.fromkeys(part for term in self.selection.formula.terms for part in term)
        return {
            part: contrast_of(part, self.levels[part.variable.value])
            for part in parts
            if isinstance(part.variable, Category)
        }

    @cached_property
    def rounded_parts(self) -> tuple[str, ...]:
        """What float64 computes. Everything else in the model is exact."""
        computed = [value for value in self.selection.inputs if isinstance(value, Applied)]
        names = [v.written for v in computed if v.function not in (*LOGICAL_FUNCTIONS, AMONG)]
        ordered = [c.name for c in self.selection.formula.categories if c.contrast == POLYNOMIAL]
        return tuple(dict.fromkeys([*names, *(f"the contrasts of {name}" for name in ordered)]))

    def admits(self, seen: Survey, forced: str | None) -> bool:
        """False if these rows are likely to overturn a plan that was made without them."""
        other = Plan.of(self.selection, seen, forced)
        longer = (name for name, reading in other.readings.items() if reading == DOUBLE)
        if any(self.readings.get(name) != DOUBLE for name in longer):
            return False
        beyond = [name for name, numerals in seen.numerals.items() if numerals.beyond_doubles]
        if any(self.fits_doubles or self.readings.get(name) != DECIMAL for name in beyond):
            return False
        try:
            self.contrasts  # noqa: B018
        except InputError:  # a baseline, or a second level, may be yet to come
            return False
        return all(seen.levels[value] <= levels for value, levels in self.levels.items())
