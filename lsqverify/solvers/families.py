"""The one table of models: what each is made of, and what its solver is called with.

Calls, the protocol, exports, saved problems, reproducers and shrinking all read this table.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from lsqverify.problem.formats import FORMATS
from lsqverify.problem.problem import Problem

Values = dict[str, Any]
"""The numbers of one problem, by the name of their Parameter. X is always a matrix."""

COMPLEX_FORMATS = {"complex128": FORMATS["float64"], "complex64": FORMATS["float32"]}
"""The format of the real and of the imaginary part."""
PRECISION_FORMATS = FORMATS | COMPLEX_FORMATS


@dataclass(frozen=True)
class Parameter:
    name: str
    axes: tuple[Literal["rows", "slopes", "outputs", "penalties", "equalities"], ...] = ()
    """What each axis of the array runs over. A single number has none."""
    kind: Literal["data", "real", "bound", "penalty", "count"] = "data"
    """Only data are complex in a complex problem. A bound may be infinite, a penalty is divided
    by the audit's `penalty_scale`, and a count is a whole number."""

    def is_complex(self, precision: str) -> bool:
        return self.kind == "data" and precision in COMPLEX_FORMATS

    def cast(self, value: Any, precision: str) -> Any:
        """The value as a solver receives it."""
        format = PRECISION_FORMATS[precision]
        if self.kind == "count":
            return int(value)
        if not self.axes:
            return np.longdouble(value) if precision == "longdouble" else float(value)
        array = format.round(np.real(value))
        if self.is_complex(precision):
            array = array.astype(precision)
            array.imag = format.round(np.imag(value))
        array.flags.writeable = False
        return array


@dataclass(frozen=True)
class Part:
    """Something that a Problem may have besides X and y."""

    switch: str
    """The field of Task, and keyword of `audit`, that turns it on."""
    keyword: str
    """Of Problem. It takes True, the one argument, or a tuple of the arguments."""
    arguments: tuple[Parameter, ...]
    words: str

    def is_in(self, problem: Problem) -> bool:
        if self.keyword == "weights":  # Under a covariance, asking for them is an error.
            return problem.weighted
        held = getattr(problem, self.keyword)
        return held is not None if self.keyword == "degree" else _is_given(held)

    def read(self, problem: Problem) -> tuple[Any, ...]:
        if not self.arguments:
            return ()
        held = getattr(problem, self.keyword)
        return (held,) if len(self.arguments) == 1 else tuple(held)

    def as_keyword(self, values: Values) -> Any:
        given = tuple(values[argument.name] for argument in self.arguments)
        return given[0] if len(given) == 1 else given or True


def _is_given(held: Any) -> bool:
    return isinstance(held, np.ndarray) or bool(held)


def _part(keyword: str, words: str, *arguments: Parameter) -> Part:
    return Part(keyword, keyword, arguments, words)


X, Y = Parameter("X", ("rows", "slopes")), Parameter("y", ("rows",))
PARTS = (
    _part("weights", "weights", Parameter("w", ("rows",), "real")),
    _part("covariance", "a covariance", Parameter("V", ("rows", "rows"), "real")),
    Part("polynomial", "degree", (Parameter("degree", kind="count"),), "the powers of one x"),
    _part("ridge", "a ridge penalty", Parameter("ridge", kind="penalty")),
    _part("lasso", "a lasso penalty", Parameter("lasso", kind="penalty")),
    _part("tikhonov", "a Tikhonov matrix", Parameter("L", ("penalties", "slopes"))),
    _part("prior", "a prior", Parameter("prior", ("slopes",))),
    _part("standardize", "standardised penalties"),
    _part("nonnegative", "non-negative slopes"),
    _part(
        "bounds",
        "bounds",
        Parameter("lower", ("slopes",), "bound"),
        Parameter("upper", ("slopes",), "bound"),
    ),
    _part(
        "equalities",
        "equalities",
        Parameter("C", ("equalities", "slopes")),
        Parameter("d", ("equalities",)),
    ),
)
"""A solver takes X, y and then the arguments of its task's parts, in this order."""

FAMILIES = {
    "ols": (),
    "polynomial": ("polynomial",),
    "elastic-net": ("ridge", "lasso"),
    "lasso": ("lasso",),
    "ridge": ("ridge",),
    "nnls": ("nonnegative",),
    "tikhonov": ("tikhonov",),
    "bounded": ("bounds",),
    "equality": ("equalities",),
    "gls": ("covariance",),
    "wls": ("weights",),
}
"""The switches that each model's name stands for. A mixture is named for the first that it has."""
