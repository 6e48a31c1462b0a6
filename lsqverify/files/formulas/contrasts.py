"""The columns that a factor's levels become."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.exact.numbers import Floats, objects, rational, root, signs_of
from lsqverify.files.formulas.coding import Coded
from lsqverify.files.formulas.expressions import Fixed, whole_value
from lsqverify.files.formulas.outline import R
from lsqverify.files.formulas.variables import POLYNOMIAL, SUM, Category
from lsqverify.files.values.labels import numbers_first
from lsqverify.names import Names

_TRENDS = {1: ".L", 2: ".Q", 3: ".C"}
_TRUTHS = {"1": "TRUE", "0": "FALSE"}


class Contrast(NamedTuple):
    levels: list[str]
    names: list[str]
    columns: Floats
    """A row for each name, and an entry in it for each level."""
    baseline: str | None = None


def contrast_of(part: Coded, seen: Collection[str]) -> Contrast:
    category, full = part
    assert isinstance(category, Category)
    name, levels = category.name, _in_order(category, seen)
    indicators = np.eye(len(levels))
    # R gives plain indicators wherever a factor keeps every level. statsmodels adds a constant.
    if full and (category.dialect == R or category.contrast not in (SUM, POLYNOMIAL)):
        return Contrast(levels, [f"{name}[{level}]" for level in levels], indicators)
    if len(levels) < 2:
        raise InputError(f"Column {name!r} has only one level. Leave it out.")
    if category.contrast == POLYNOMIAL:
        names = [name + _TRENDS.get(k, f"^{k}") for k in range(1, len(levels))]
        columns, constant = _trends(len(levels), name), f"{name}.Constant"
    else:
        default = len(levels) - 1 if category.contrast == SUM else 0
        omitted = default if category.omitted is None else _place(category.omitted, levels, name, 0)
        kept, columns = levels[:omitted] + levels[omitted + 1 :], np.delete(indicators, omitted, 0)
        if category.contrast != SUM:
            return Contrast(
                levels, [f"{name}[{level}]" for level in kept], columns, levels[omitted]
            )
        columns[:, omitted] = -1
        names, constant = [f"{name}[S.{level}]" for level in kept], f"{name}[mean]"
    if full:
        return Contrast(levels, [constant, *names], np.vstack([np.ones(len(levels)), columns]))
    return Contrast(levels, names, columns)


def _in_order(category: Category, seen: Collection[str]) -> list[str]:
    if not category.of_words:
        levels = sorted(seen, key=numbers_first)
    elif category.dialect == R:
        levels = sorted(seen, key=lambda level: (level.casefold(), level))
    else:
        levels = sorted(seen)
    # R's lm drops a declared level that is in no row. statsmodels gives it a column of zeros.
    declared = [level for level in category.levels if level in seen or category.dialect != R]
    levels = list(dict.fromkeys([*declared, *levels]))
    if category.first is not None:
        levels.insert(0, levels.pop(_place(category.first, levels, category.name, 1)))
    return levels


def _place(given: Fixed, levels: Sequence[str], name: str, origin: int) -> int:
    """R counts places from 1, and takes any number for one. Python first tries it as a level."""
    place = whole_value(given)
    if place is not None and (origin == 1 or given.level not in levels):
        least = origin or -len(levels)
        if least <= place < len(levels) + origin:
            return (place - origin) % len(levels)
    level = _TRUTHS.get(given.level, given.level) if "TRUE" in levels else given.level
    return Names(levels, "level", f"Column {name!r}").index(level)


def _trends(count: int, name: str) -> Floats:
    """The orthonormal polynomials of equally spaced points, exact until their last rounding."""
    what = f"With polynomial contrasts, the number of levels of {name!r}"
    limits.require_at_most(count, limits.ORDERED_LEVELS, what, "Use another contrast.")
    points = objects([rational(2 * k - count + 1) for k in range(count)])
    before, current, trends = 0 * points, 0 * points + 1, []
    for k in range(count - 1):
        weight = rational(k * k * (count * count - k * k)) / (4 * k * k - 1)
        before, current = current, points * current - before * weight
        shares = current * current / (current * current).sum()
        trends.append(signs_of(current) * [root(share) if share else 0.0 for share in shares])
    return np.array(trends)
