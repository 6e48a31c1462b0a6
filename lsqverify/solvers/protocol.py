"""The text of the line protocol, which docs/protocol.md describes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lsqverify.errors import LsqverifyError
from lsqverify.solvers.solver import Task

_DECIMAL = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf(inity)?|nan)", re.I | re.A)
_HEXADECIMAL = re.compile(r"[+-]?0x([\da-f]+(\.[\da-f]*)?|\.[\da-f]+)(p[+-]?\d+)?", re.I | re.A)


class ProtocolError(LsqverifyError):
    """The program's reply does not follow the protocol."""


@dataclass(frozen=True)
class Reply:
    kind: str
    """One of "coef", "warn" and "refuse"."""
    text: str


def write_request(
    tag: str,
    task: Task,
    X: ArrayLike,
    y: ArrayLike,
    w: ArrayLike | None = None,
    *,
    degree: int = 0,
    ridge: float = 0.0,
    lasso: float = 0.0,
) -> str:
    """Four lines: the header, X row by row, y, and the weights."""
    rows = np.size(y)
    sizes = (rows, np.size(X) // rows, int(task.intercept), int(task.weights), degree)
    lines = (
        f"{tag} {task.model} {task.precision} {_written([*sizes, ridge, lasso])}",
        _written(np.ravel(X).tolist()),
        _written(np.ravel(y).tolist()),
        _written([1] * rows if w is None else np.ravel(w).tolist()),
    )
    return "\n".join(lines) + "\n"


def _written(values: Iterable[float]) -> str:
    # The shortest form that round-trips can lie next to a tie, where a parser that is not
    # correctly rounded, such as R's, picks the wrong neighbour. Seventeen digits leave a margin.
    return " ".join(f"{value:.17g}" for value in values)


def read_reply(tag: str, line: str) -> Reply | None:
    """The reply to request `tag` on this line, or None if the line is chatter."""
    # The tag may follow chatter that did not end its line.
    found = re.search(rf"{re.escape(tag)}[ \t]+(coef|warn|refuse)(?!\S)(.*)", line, re.S)
    return Reply(found[1], found[2].strip()) if found else None


def read_numbers(text: str) -> list[float]:
    return [_number(word) for word in text.split()]


def _number(word: str) -> float:
    if _DECIMAL.fullmatch(word):
        return float(word)
    if _HEXADECIMAL.fullmatch(word):
        try:
            return float.fromhex(word)
        except OverflowError:
            return -np.inf if word.startswith("-") else np.inf
    raise ProtocolError(
        f"The program's coef line holds {word[:40]!r}, which is not a number. Separate the "
        "coefficients by spaces, print each with %.17g or %a, and put nothing else on the line."
    )
