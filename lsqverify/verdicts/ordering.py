"""Coefficients given under their names, put in the order of the model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lsqverify.errors import InputError
from lsqverify.names import coefficient_order
from lsqverify.problem.inputs import as_array
from lsqverify.problem.problem import Problem


def in_model_order(problem: Problem, values: Any) -> Any:
    """The values of a dict, a Series or one line of a frame, by name. Others come back as given."""
    if problem.outputs and (isinstance(values, Mapping) or hasattr(values, "columns")):
        return _by_output(problem, values)
    return _by_name(problem.names, values)


def _by_name(names: Sequence[str], values: Any) -> Any:
    if isinstance(values, Mapping):
        ordered = list(values.values())
        return [ordered[place] for place in order_of(list(values), names)]
    if hasattr(values, "iloc") and values.ndim == 2 and min(values.shape) == 1 < values.size:
        values = values.squeeze()
    if hasattr(values, "iloc") and values.ndim == 1 and values.index.dtype.kind not in "iu":
        return values.to_numpy()[order_of(values.index, names)]
    return values


def _by_output(problem: Problem, table: Any) -> Any:
    """A mapping or a frame. Its names say which way round it is."""
    outputs = problem.outputs or ()

    def names_them(labels: Any) -> bool:
        return sorted(map(str, labels)) == sorted(outputs)

    if hasattr(table, "iloc") and names_them(table.index) and not names_them(table.columns):
        table = table.T
    keys = list(table if isinstance(table, Mapping) else table.columns)
    by_name = {str(key): key for key in keys}
    if names_them(by_name):
        keys = [by_name[output] for output in outputs]
    elif isinstance(table, Mapping):
        return [table[keys[place]] for place in order_of(keys, problem.names)]
    columns = [as_array(_by_name(problem.names, table[key]), "coef").ravel() for key in keys]
    if len(set(map(len, columns))) != 1:
        raise InputError("The outputs have different numbers of coefficients.")
    return np.column_stack(columns)


def order_of(labels: Any, names: Sequence[str]) -> list[int]:
    return coefficient_order([str(label) for label in labels], names)
