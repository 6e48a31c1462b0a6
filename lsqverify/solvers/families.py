"""The one table of models: what each is made of, and what its solver is called with.

Calls, the protocol, exports, saved problems, reproducers and shrinking all read this table.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from lsqverify.problem.formats import FORMATS
from lsqverify.problem.problem import Problem

Values = dict[str, Any]
"""The numbers of one problem, by the name of their Argument. X is always a matrix."""


@dataclass(frozen=True)
class Argument:
    name: str
    axes: tuple[Literal["rows", "slopes", "other"], ...] = ()
    """What each axis of the array runs over. A single number has none."""
    kind: Literal["data", "penalty", "count"] = "data"
    """A penalty is divided by the audit's `penalty_scale`. A count is a whole number."""

    def cast(self, value: Any, precision: str) -> Any:
        """The value as a solver receives it."""
        if not self.axes:
            return int(value) if self.kind == "count" else float(value)
        array = FORMATS[precision].round(np.asarray(value)).view()
        array.flags.writeable = False
        return array


@dataclass(frozen=True)
class Part:
    """Something that a Problem may have besides X and y."""

    switch: str
    """The field of Task, and keyword of `audit`, that turns it on."""
    keyword: str
    """Of Problem. It takes True, the one argument, or a tuple of the arguments."""
    arguments: tuple[Argument, ...]
    words: str
    is_in: Callable[[Problem], bool]

    def read(self, problem: Problem) -> tuple[Any, ...]:
        if not self.arguments:
            return ()
        held = getattr(problem, self.keyword)
        return (held,) if len(self.arguments) == 1 else tuple(held)

    def as_keyword(self, values: Values) -> Any:
        given = tuple(values[argument.name] for argument in self.arguments)
        return given[0] if len(given) == 1 else given or True


DATA = (Argument("X", ("rows", "slopes")), Argument("y", ("rows",)))
PARTS = (
    Part("weights", "weights", (Argument("w", ("rows",)),), "weights", lambda p: p.weighted),
    Part(
        "polynomial",
        "degree",
        (Argument("degree", kind="count"),),
        "the powers of one x",
        lambda p: p.degree is not None,
    ),
    Part(
        "ridge",
        "ridge",
        (Argument("ridge", kind="penalty"),),
        "a ridge penalty",
        lambda p: bool(p.ridge),
    ),
    Part(
        "lasso",
        "lasso",
        (Argument("lasso", kind="penalty"),),
        "a lasso penalty",
        lambda p: bool(p.lasso),
    ),
    Part("nonnegative", "nonnegative", (), "non-negative slopes", lambda p: p.nonnegative),
)
"""A solver takes X, y and then the arguments of its task's parts, in this order."""

FAMILIES = {
    "ols": (),
    "polynomial": ("polynomial",),
    "elastic-net": ("ridge", "lasso"),
    "lasso": ("lasso",),
    "ridge": ("ridge",),
    "nnls": ("nonnegative",),
    "wls": ("weights",),
}
"""The switches that each model's name stands for. A mixture is named for the first that it has."""
