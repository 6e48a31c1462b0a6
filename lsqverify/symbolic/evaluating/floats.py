"""Evaluate a formula in float64, as a user's NumPy program would."""

from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import numpy as np
from scipy import sparse

from lsqverify.errors import InputError
from lsqverify.symbolic.kernel.terms import Expr
from lsqverify.symbolic.kernel.values import Diagonal, Matrix, World

Array = Any
"""A float for a scalar, a sparse array for a diagonal matrix, and otherwise a 2-D array."""
Letters = Callable[[Expr], Array]
Solver = Callable[[Array, Array], Array]


def nearest(entry: Any) -> float:
    return int(entry.numerator) / int(entry.denominator)  # Rounded once.


def rounded(value: Matrix | Diagonal) -> Array:
    if isinstance(value, Diagonal):
        return sparse.diags_array(list(map(nearest, value.entries)))
    return np.array([list(map(nearest, row)) for row in value.tolist()])


def full(value: Array) -> Array:
    return value.toarray() if sparse.issparse(value) else np.atleast_2d(value)


def rounded_letters(world: World) -> Letters:
    """Gives the value of a letter or a constant, each of which is rounded only once."""

    @cache
    def value(term: Expr) -> Array:
        if term.op == "identity" and not term.scalar:
            return sparse.eye_array(world.size(term.rows))
        found = rounded(world.values[term] if term.op == "symbol" else world.value(term))
        return found.item() if term.scalar else found

    return value


def in_floats(term: Expr, letters: Letters, solver: Solver = np.linalg.solve) -> Array:
    """Inside a sum over the rows, a scalar is a column that holds its value for every row."""
    if not term.args:
        return letters(term)
    if term.op == "mul" and not term.args[1].scalar:
        left, right = term.args
        product = _applied(left, in_floats(right, letters, solver), letters, solver)
        return product.item() if term.scalar and not term.indices else product
    if term.op == "named":
        return in_floats(term.args[0], letters, solver)
    parts = [in_floats(arg, letters, solver) for arg in term.args]
    match term.op:
        case "mul":
            return parts[0] * parts[1]
        case "div":
            return parts[0] / np.float64(parts[1])
        case "add":
            return reduce(lambda a, b: a + b, parts)
        case "stack":
            return np.vstack(list(map(full, parts)))
    return _function(term, parts[0], solver)


def _applied(left: Expr, right: Array, letters: Letters, solver: Solver) -> Array:
    """Products go from the right, so that an inverse meets a vector and can be a solve."""
    if left.op == "mul" and not any(arg.scalar for arg in left.args):
        first, second = left.args
        return _applied(first, _applied(second, right, letters, solver), letters, solver)
    if left.op == "inv" and not left.scalar:
        matrix = in_floats(left.args[0], letters, solver)
        if not sparse.issparse(matrix):
            return solver(matrix, full(right))
    value = in_floats(left, letters, solver)
    return value * right if left.scalar else value @ right


def _function(term: Expr, a: Array, solver: Solver) -> Array:
    scalar = term.args[0].scalar
    match term.op:
        case "row":
            return a
        case "neg":
            return -a
        case "transpose":
            return a if scalar else a.T
        case "power" if scalar:
            return a ** int(term.label)
        case "power":
            return np.linalg.matrix_power(full(a), int(term.label))
        case "inv" if scalar or sparse.issparse(a):
            return 1 / np.float64(a) if scalar else sparse.diags_array(1 / a.diagonal())
        case "inv":
            return solver(a, np.eye(len(a)))
        case "pinv":
            return np.linalg.pinv(full(a))
        case "diag":
            return sparse.diags_array(np.ravel(a))
        case "sum":
            return np.sum(a)
    raise InputError(f"The formula's {term.op} has no usual floating-point form.")
