"""The arguments that go with the rows of X: y, the weights and the names."""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.exact.numbers import decimal_string
from lsqverify.problem.inputs import Argument, read_column, wrong_size


def require_one_weighting(weights: Any, sigma: Any, covariance: Any) -> None:
    if covariance is not None and (weights is not None or sigma is not None):
        raise InputError("A covariance stands for weights and sigma. Give only one of them.")
    if weights is not None and sigma is not None:
        raise InputError("Both weights and sigma were given. Give one: sigma means w = 1/σ².")


def row_labels(**arguments: Any) -> Any:
    """The index of the first pandas object, if any. The others must not have it reordered."""
    indexed = [(name, given) for name, given in arguments.items() if hasattr(given, "iloc")]
    if not indexed:
        return None
    (first_name, first), *others = indexed
    for name, given in others:
        require_same_order(first.index, first_name, given, name)
    return first.index


def require_same_order(labels: Any, owner: str, given: Any, name: str) -> None:
    """Rows are matched by position, which is a silent mistake once pandas objects are reordered."""
    if labels is None or not hasattr(given, "iloc") or given.index.equals(labels):
        return
    shared = labels[labels.isin(given.index)]
    if len(shared) == len(given) and not given.index.equals(shared):
        raise InputError(
            f"{name} has the row labels of {owner} in another order. Align them with "
            f"{name}.loc[{owner}.index], or pass {name}.to_numpy() to match by position."
        )


def require_rows(target: Argument, rows: int) -> None:
    found, columns = target.matrix.shape
    if found != rows:
        raise wrong_size(target, "y", rows)
    limits.require_at_most(columns, limits.OUTPUTS, "The number of outputs", "Fit fewer at once.")


def output_names(target: Argument) -> tuple[str, ...] | None:
    count = target.matrix.columns
    return None if count == 1 else target.names or tuple(f"y{k + 1}" for k in range(count))


def read_weights(weights: Any, sigma: Any, rows: int) -> ExactMatrix | None:
    if weights is None and sigma is None:
        return None
    name, data = ("weights", weights) if sigma is None else ("sigma", sigma)
    column = ExactMatrix([read_column(data, name, rows).matrix.blocks[0].unpaired()]).copy()

    def refuse(bad: Any, reason: str) -> None:
        if bad.any():
            row = int(np.argmax(bad))
            value = decimal_string(column.take_rows(slice(row, row + 1)).rationals()[0, 0], 6, True)
            raise InputError(f"{name}[{row}] is {value}. {reason}")

    stored = column.blocks[0].values
    if sigma is None:
        refuse(stored < 0, "A weight cannot be negative. Use 0 to leave a row out.")
        return column
    refuse(stored <= 0, "A standard deviation must be positive. Drop the row, or give weights.")
    with np.errstate(all="ignore"):
        inverse = 1.0 / column.floats() ** 2
    refuse(~np.isfinite(inverse) | (inverse == 0), "1/σ² is outside float64. Rescale sigma.")
    return ExactMatrix.scaled(inverse)


def column_names(names: Sequence[str] | None, width: int, degree: int | None) -> tuple[str, ...]:
    if names is None:
        single = width == 1 and degree is not None
        return ("x",) if single else tuple(f"x{j + 1}" for j in range(width))
    if isinstance(names, str) or not isinstance(names, Sized) or len(names) != width:
        raise InputError(f"names must list one name for each of the {width} columns: {names!r:.80}")
    return tuple(map(str, names))


def feature_names(names: tuple[str, ...], degree: int | None) -> tuple[str, ...]:
    if degree is None:
        return names
    powers = range(1, degree + 1)
    return tuple(name if k == 1 else f"{name}^{k}" for name in names for k in powers)
