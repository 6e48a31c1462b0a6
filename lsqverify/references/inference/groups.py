"""The labels of clusters, as whole numbers from 0."""

from typing import Any

import numpy as np

from lsqverify.errors import InputError
from lsqverify.exact.numbers import Indices
from lsqverify.problem.problem import Problem
from lsqverify.problem.row_arguments import require_same_order


def group_codes(groups: Any, problem: Problem, counted: Indices | slice) -> list[Indices]:
    """One array for each way of clustering: from a column of labels, a pair, or two columns."""
    import pandas as pd

    rows = problem.rows
    is_pair = isinstance(groups, tuple | list) and len(groups) in (1, 2) and np.ndim(groups[0])
    for given in groups if is_pair else [groups]:
        require_same_order(problem.row_labels, "data", given, "groups")
    if is_pair:
        columns = list(groups)
    elif np.ndim(groups) == 2:
        columns = [column for _, column in pd.DataFrame(np.asarray(groups, object)).items()]
    else:
        columns = [groups]
    if len(columns) > 2 or any(np.shape(column) != (rows,) for column in columns):
        raise InputError(
            f"groups must hold a label for each of the {rows} rows, or two such columns to "
            "cluster in two ways."
        )
    ways = []
    for column in columns:
        labels = np.asarray(column, object if isinstance(column, list | tuple) else None)
        codes = pd.factorize(labels[counted])[0]
        if (codes < 0).any():
            row = np.arange(rows)[counted][np.argmax(codes < 0)]
            raise InputError(f"groups has no label in row {row}. Drop the row, or give it one.")
        ways.append(codes)
    return ways


def intersected(first: Indices, second: Indices) -> Indices:
    """The groups of rows that share both labels."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
