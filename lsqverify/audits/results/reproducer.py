"""A failing problem as a Python script that needs only NumPy."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lsqverify.grading.measure import Measurement
from lsqverify.solvers.solver import Array

_AS_PASSED = {
    "c": "",
    "fortran": "X = np.asfortranarray(X)",
    "strided": "{0} = np.stack([{0}, np.nan * {0}], axis=-1)[..., 0]  # a view with gaps",
    "integer": "{0}, y = {0}.astype(np.int64), y.astype(np.int64)",
    "sparse": "# The solver was given scipy.sparse.csr_array(X).",
}


def _number(value: np.floating[Any]) -> str:
    if not np.isfinite(value):
        return str(value).replace("inf", "np.inf").replace("nan", "np.nan")
    return str(value)  # The shortest decimal that reads back as the same float.


def _literal(values: Array) -> str:
    dtype = ", dtype=np.float32" if values.dtype == np.float32 else ""
    rows = [f"[{', '.join(map(_number, row))}]" for row in np.atleast_2d(values)]
    if values.ndim == 1:
        return f"np.array({rows[0]}{dtype})"
    return "np.array([\n" + "".join(f"    {row},\n" for row in rows) + f"]{dtype})"


def reproducer(arguments: Mapping[str, Any], measurement: Measurement, layout: str = "c") -> str:
    lines = ["import numpy as np", ""]
    for name, value in arguments.items():
        lines.append(
            f"{name} = {_literal(value) if isinstance(value, np.ndarray) else repr(value)}"
        )
    if _AS_PASSED[layout]:
        lines += [_AS_PASSED[layout].format(name) for name in ("X", "x") if name in arguments]
    if layout == "strided":
        lines += [_AS_PASSED[layout].format(name) for name in ("y", "w") if name in arguments]
    which = "correctly rounded" if measurement.unique else "one minimiser of many"
    lines.append(f"exact = {_literal(measurement.exact)}  # {which}")
    if measurement.coef is not None:
        lines.append(f"answer = {_literal(measurement.coef)}  # what the solver returned")
    lines.append(f"# To repeat it: answer = solver({', '.join(arguments)})")
    return "\n".join(lines) + "\n"
