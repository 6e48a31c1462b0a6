"""What the terms of a formula are products of: numbers with their powers, and factors."""

from dataclasses import dataclass, field, replace
from typing import TypeAlias

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.files.formulas.binding import WITHIN, Binder
from lsqverify.files.formulas.expressions import (
    Applied,
    ColumnName,
    Computed,
    Fixed,
    number,
    whole_value,
)
from lsqverify.files.formulas.outline import R
from lsqverify.files.formulas.syntax import arguments_of, switch_of
from lsqverify.files.tables.header import LOGICAL, NUMBERS, WORDS

TREATMENT, SUM, POLYNOMIAL = "treatment", "sum", "polynomial"
_CONTRASTS = {
    **dict.fromkeys(["Treatment", "contr.treatment", "treatment"], TREATMENT),
    **dict.fromkeys(["Sum", "contr.sum", "sum"], SUM),
    **dict.fromkeys(["Poly", "contr.poly", "poly"], POLYNOMIAL),
}
_FACTOR_CALLS = ("factor", "as.factor", "ordered", "as.ordered", "relevel", "C")


@dataclass(frozen=True)
class Quantity:
    """A number and its exact powers, or its orthogonal polynomials, up to the degree."""

    name: str = field(compare=False)
    value: Computed
    degree: int = 1
    orthogonal: bool = False

    @property
    def names(self) -> list[str]:
        powers = range(1, self.degree + 1)
        if self.orthogonal:
            return [self.name] if self.degree == 1 else [f"{self.name}{k}" for k in powers]
        return [self.name if k == 1 else f"{self.name}^{k}" for k in powers]

    @property
    def values(self) -> list[Computed]:
        """One for each column if it is orthogonal, and else the one whose powers they are."""
        if not self.orthogonal:
            return [self.value]
        powers = range(1, self.degree + 1)
        return [Applied("orthogonal", (self.value, number(k)), written=self.name) for k in powers]


@dataclass(frozen=True)
class Category:
    """A factor: a variable whose levels each get a coefficient, or a contrast."""

    name: str = field(compare=False)
    value: Computed
    contrast: str = TREATMENT
    omitted: Fixed | None = None
    """The level without a column, or its place from 0. By default the first, or a sum's last."""
    first: Fixed | None = None
    """The level that relevel() moves to the front, or its place from 1."""
    levels: tuple[str, ...] = ()
    """In their order, if the formula or the data declare one."""
    of_words: bool = False
    """Whether the levels are sorted as text. If not, numbers come first, by value."""
    dialect: str = R


Variable: TypeAlias = Quantity | Category


def variable_of(written: Computed, binder: Binder) -> Variable:
    if isinstance(written, Applied) and written.function == "poly":
        return _polynomial(written, binder)
    if isinstance(written, Applied) and written.function in _FACTOR_CALLS:
        return _category(written, binder)
    value = binder.bind(written)
    if isinstance(value, Fixed):
        raise InputError(f"{written.written!r:.80} is a constant, and no column of the data.")
    if binder.kind(value) == NUMBERS:
        return Quantity(value.written, value)
    return _category(written, binder)


def _polynomial(call: Applied, binder: Binder) -> Quantity:
    given = arguments_of(call, "x", "degree", "raw")
    degree = whole_value(given.get("degree", number(1)))
    if degree is None or degree < 1 or given.get("raw") in call.arguments:
        raise InputError(f"{call.written!r:.200} needs one column, and a degree from 1 up.")
    value, raw = binder.numeric(given["x"]), switch_of(given.get("raw"), False)
    most = limits.DEGREE if raw else limits.ORTHOGONAL_DEGREE
    limits.require_at_most(degree, most, f"The degree of {call.written:.200}", "Use a lower one.")
    return Quantity(value.written if raw else call.written, value, degree, orthogonal=not raw)


def _category(written: Computed, binder: Binder) -> Category:
    if not isinstance(written, Applied) or written.function not in _FACTOR_CALLS:
        return category_of(binder.bind(written), binder)
    if written.function == "relevel":
        given = arguments_of(written, "x", "ref", needed=2)
        return replace(_category(given["x"], binder), first=_level(given["ref"], binder))
    options = ("contrast", "levels") if written.function == "C" else ("levels", "ordered")
    given = arguments_of(written, "x", *options)
    category = _category(given["x"], binder)
    if "levels" in given:
        levels = tuple(dict.fromkeys(item.level for item in binder.items(given["levels"])))
        value = Applied(WITHIN, (category.value, *map(Fixed, levels)), written=written.written)
        category = replace(category, value=value, levels=levels, first=None)
    if switch_of(given.get("ordered"), "ordered" in written.function):
        return replace(category, contrast=POLYNOMIAL)
    return _contrasted(category, given["contrast"], binder) if "contrast" in given else category


def category_of(value: Computed, binder: Binder) -> Category:
    """Of a bound value, with treatment contrasts."""
    name, table = value.written, binder.header.table
    if isinstance(value, Fixed):
        raise InputError(f"{name!r:.80} is a constant, and no column of the data.")
    if binder.kind(value) == LOGICAL:
        value = Applied("as.logical", (value,), written=name)
    category = Category(name, value, dialect=binder.dialect)
    if isinstance(value, ColumnName) and name in table.levels:
        return replace(category, levels=table.levels[name], of_words=True)
    if isinstance(value, ColumnName):
        return replace(category, of_words=binder.header.contents(name).kind == WORDS)
    return category


def _contrasted(category: Category, written: Computed, binder: Binder) -> Category:
    name = written.function if isinstance(written, Applied) else written.written.strip("'\"")
    if name not in _CONTRASTS:
        raise InputError(
            f"The contrast {written.written!r:.80} is not supported. Use Treatment, Sum or Poly, "
            "or R's contr.treatment, contr.sum or contr.poly."
        )
    category = replace(category, contrast=_CONTRASTS[name])
    if not isinstance(written, Applied):
        return category
    options = {"Treatment": ["reference"], "Sum": ["omit"]}.get(name, [])
    for omitted in arguments_of(written, *options, needed=0).values():
        category = replace(category, omitted=_level(omitted, binder))
    return category


def _level(written: Computed, binder: Binder) -> Fixed:
    first, *others = binder.items(written)
    if others:
        raise InputError(f"{written.written!r:.80} should be one level.")
    return first
