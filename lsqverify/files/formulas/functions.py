"""The functions that a formula may name, as float64 computes them. NaN is a missing value."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lsqverify.exact.numbers import Floats

Function = Callable[..., Floats]
SUMMARIES = ("mean", "sd", "orthogonal")
"""These depend on the whole of a column."""


def _truth(holds: Any, unknown: Any) -> Floats:
    return np.where(unknown, np.nan, np.where(holds, 1.0, 0.0))


def _comparison(compare: Callable[[Floats, Floats], Any]) -> Function:
    return lambda a, b: _truth(compare(a, b), np.isnan(a) | np.isnan(b))


def _not(a: Floats) -> Floats:
    return _truth(a == 0, np.isnan(a))


def _and(a: Floats, b: Floats) -> Floats:
    """As in R, FALSE and a missing value are FALSE."""
    false = (a == 0) | (b == 0)
    return _truth(~false, ~false & (np.isnan(a) | np.isnan(b)))


def _choose(condition: Floats, a: Floats, b: Floats) -> Floats:
    return np.where(np.isnan(condition), np.nan, np.where(condition != 0, a, b))


def _logarithm(x: Floats, base: Floats) -> Floats:
    return np.where(
        base == 10, np.log10(x), np.where(base == 2, np.log2(x), np.log(x) / np.log(base))
    )


_OF_NUMPY = (
    *("abs", "sign", "negative", "floor", "ceil", "trunc", "round", "sqrt", "square"),
    *("exp", "expm1", "log", "log2", "log10", "log1p"),
    *("sin", "cos", "tan", "sinh", "cosh", "tanh", "arcsin", "arccos", "arctan", "arcsinh"),
)

LOGICAL_FUNCTIONS: dict[str, tuple[int, Function]] = {
    "==": (2, _comparison(np.equal)),
    "!=": (2, _comparison(np.not_equal)),
    "<": (2, _comparison(np.less)),
    "<=": (2, _comparison(np.less_equal)),
    ">": (2, _comparison(np.greater)),
    ">=": (2, _comparison(np.greater_equal)),
    "!": (1, _not),
    "&": (2, _and),
    "|": (2, lambda a, b: _not(_and(_not(a), _not(b)))),
    "is.na": (1, lambda a: _truth(np.isnan(a), False)),
    "as.logical": (1, lambda a: _not(_not(a))),
}
FUNCTIONS: dict[str, tuple[int, Function]] = {
    **{name: (1, getattr(np, name)) for name in _OF_NUMPY},
    **LOGICAL_FUNCTIONS,
    "+": (2, np.add),
    "-": (2, np.subtract),
    "*": (2, np.multiply),
    "/": (2, np.divide),
    "^": (2, np.power),
    "%%": (2, np.mod),
    "%/%": (2, np.floor_divide),
    "pmin": (2, np.minimum),
    "pmax": (2, np.maximum),
    "logb": (2, _logarithm),
    "ifelse": (3, _choose),
}
"""How many arguments each takes, and what it does."""
OTHER_SPELLINGS = {
    **{f"np.{name}": name for name in (*_OF_NUMPY, "mean")},
    **{
        prefix + name: f"arc{name}"
        for name in ("sin", "cos", "tan", "sinh")
        for prefix in ("a", "np.a")
    },
    "np.power": "^",
    "np.minimum": "pmin",
    "np.maximum": "pmax",
    "np.where": "ifelse",
    "np.isnan": "is.na",
    "ceiling": "ceil",
    "standardize": "scale",
    "as.Date": "I",
    "as.integer": "trunc",
}
