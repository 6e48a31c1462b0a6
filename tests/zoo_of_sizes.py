"""Solvers that are sound except past some size, or inside a narrow window."""

from typing import NamedTuple

import numpy as np

import lsqverify as lv
from lsqverify.solvers.resolve import resolve
from lsqverify.solvers.task import Task

sound = resolve("recommended").build(Task())
sound_lasso = resolve("recommended").build(Task("lasso"))


def zeros_past_32_columns(X, y):
    return np.zeros(X.shape[1]) if X.shape[1] > 32 else sound(X, y)


def drops_rows_past_8192(X, y):
    return sound(X[:8192], y[:8192])


def in_a_band_of_condition(X, y):
    scaled = X / np.maximum(np.abs(X).max(axis=0), 1e-300)
    return sound(X, y) * (1.001 if 1e5 < np.linalg.cond(scaled) < 1.2e5 else 1)


def at_one_remainder_of_rows(X, y):
    kept = len(y) - 1 if len(y) % 64 == 37 else len(y)
    return sound(X[:kept], y[:kept])


def beside_the_first_breakpoint(X, y, lam):
    near = 0.97 < lam / max(float(lv.lambda_max(lv.Problem(X, y))), 1e-300) < 0.999
    return np.zeros(X.shape[1]) if near else sound_lasso(X, y, lam)


class RareFault(NamedTuple):
    solver: object
    model: str
    stresses: tuple[str, ...]
    """Those whose problems can show it."""


PAST_A_SIZE = (
    RareFault(zeros_past_32_columns, "ols", ("column-counts",)),
    RareFault(drops_rows_past_8192, "ols", ("row-counts",)),
)
WINDOWS = (
    RareFault(in_a_band_of_condition, "ols", ("conditioning", "residual")),
    RareFault(at_one_remainder_of_rows, "ols", ("conditioning", "many-rows", "many-columns")),
    RareFault(beside_the_first_breakpoint, "lasso", ("penalty-size", "breakpoints")),
)
