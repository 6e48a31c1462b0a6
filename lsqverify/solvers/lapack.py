"""LAPACK's drivers, called as a C program would call them. Each comes in s, d, c and z."""

import ctypes
from typing import Any

import numpy as np

from lsqverify.solvers.constrained import Constraints
from lsqverify.solvers.factors import cholesky_factor
from lsqverify.solvers.forms import design_of, solve_by, stacked
from lsqverify.solvers.solver import Array
from lsqverify.solvers.task import Task

PREFIXES = {"s": "float32", "d": "float64", "c": "complex64", "z": "complex128"}
_BLOCK = 64
"""Workspace for each row and column: enough for LAPACK's blocked code."""


def _require_success(name: str, info: int) -> None:
    if info:
        raise np.linalg.LinAlgError(f"{name} returned INFO = {info}.")


def _padded(A: Array, b: Array) -> Array:
    """The answer overwrites b, which must have room for it."""
    return np.pad(b.reshape(len(b), -1), ((0, max(0, A.shape[1] - len(b))), (0, 0)))


def gels(linalg: Any, task: Task, *arguments: Any) -> Array:
    A, b = stacked(task, task.named(arguments))
    driver = linalg.get_lapack_funcs("gels", (A,))
    _, x, info = driver(A, _padded(A, b), lwork=_BLOCK * (sum(A.shape) + task.outputs))
    _require_success("gels", info)
    return np.asarray(x[: A.shape[1]].reshape(-1, *b.shape[1:]))


def gelsd(linalg: Any, task: Task, *arguments: Any) -> Array:
    A, b = stacked(task, task.named(arguments))
    driver, query = linalg.get_lapack_funcs(("gelsd", "gelsd_lwork"), (A,))
    cutoff = -1.0  # LAPACK's own: the machine precision.
    *sizes, _ = query(*A.shape, task.outputs, cutoff)
    x, *_, info = driver(A, _padded(A, b), *(int(size.real) + 1 for size in sizes), cutoff)
    _require_success("gelsd", info)
    return np.asarray(x[: A.shape[1]].reshape(-1, *b.shape[1:]))


def gglse(linalg: Any, task: Task, *arguments: Any) -> Array:
    def solve(A: Array, b: Array, given: Constraints) -> Array:
        if not len(given.d) <= A.shape[1] <= len(A) + len(given.d):
            raise ValueError("gglse needs equalities ≤ coefficients ≤ rows + equalities.")
        *_, x, info = linalg.get_lapack_funcs("gglse", (A,))(A, given.C, b, given.d)
        _require_success("gglse", info)
        return np.asarray(x)

    return solve_by(solve, task, *arguments)


def ggglm(cython_lapack: Any, task: Task, *arguments: Any) -> Array:
    """It minimises ‖e‖ subject to y = Xβ + Be, so it is given the Cholesky factor B of V."""
    given = task.named(arguments)
    A = np.array(design_of(task, given), order="F")
    rows, columns = A.shape
    if columns > rows:
        raise ValueError("ggglm needs at least as many rows as coefficients.")
    B = np.array(cholesky_factor(np.asarray(given["V"], A.dtype)).T, order="F")
    y, x, e = np.array(given["y"], A.dtype), np.zeros(columns, A.dtype), np.zeros(rows, A.dtype)
    work, info = np.zeros(3 * _BLOCK * rows, A.dtype), np.zeros(1, np.intc)
    prefix = next(letter for letter, name in PREFIXES.items() if name == task.precision)
    routine = cython_lapack.__pyx_capi__[f"{prefix}ggglm"]
    _call(routine, rows, columns, rows, A, rows, B, rows, y, x, e, work, len(work), info)
    _require_success("ggglm", int(info[0]))
    return x


def _call(capsule: object, *arguments: int | Array) -> None:
    """SciPy has no Python wrapper for some routines, but exports all of them to Cython."""
    api, text, address = ctypes.pythonapi, ctypes.c_char_p, ctypes.c_void_p
    name = ctypes.PYFUNCTYPE(text, ctypes.py_object)(("PyCapsule_GetName", api))(capsule)
    open_capsule = ctypes.PYFUNCTYPE(address, ctypes.py_object, text)(("PyCapsule_GetPointer", api))
    routine = ctypes.CFUNCTYPE(None, *[address] * len(arguments))(open_capsule(capsule, name))
    held = [np.array(each, np.intc) if isinstance(each, int) else each for each in arguments]
    routine(*(each.ctypes.data for each in held))
