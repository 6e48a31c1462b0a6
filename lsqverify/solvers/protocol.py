"""The text of the line protocol, which docs/protocol.md describes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lsqverify.errors import LsqverifyError
from lsqverify.solvers.families import FAMILIES, Values
from lsqverify.solvers.task import Task

_DECIMAL = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf(inity)?|nan)", re.I | re.A)
_HEXADECIMAL = re.compile(r"[+-]?0x([\da-f]+(\.[\da-f]*)?|\.[\da-f]+)(p[+-]?\d+)?", re.I | re.A)


class ProtocolError(LsqverifyError):
    """The program's reply does not follow the protocol."""


@dataclass(frozen=True)
class ReplyLine:
    kind: str
    """One of "coef", "errors", "warn" and "refuse"."""
    text: str


def fits_version_1(task: Task) -> bool:
    """Version 1 has a word for each of its models, and no way to mix them or to add to them."""
    return (
        task.model in ("ols", "ridge", "lasso", "elastic-net", "nnls", "polynomial")
        and task.switches <= {"weights", *FAMILIES[task.model]}
        and task.precision in ("float64", "float32")
        and not task.through_origin
    )


def write_request(tag: str, task: Task, given: Values, version: int = 1) -> str:
    lines = _fixed_lines(task, given) if version == 1 else _named_lines(task, given)
    return f"{tag} {task.model} {task.precision} " + "\n".join(lines) + "\n"


def _fixed_lines(task: Task, given: Values) -> list[str]:
    rows = len(given["y"])
    shape = [rows, np.size(given["X"]) // rows, int(task.intercept), int(task.weights)]
    numbers = [given.get(name, 0) for name in ("degree", "ridge", "lasso")]
    arrays = given["X"], given["y"], given.get("w", np.ones(rows))
    return [_written(shape + numbers), *(_written(np.ravel(each).tolist()) for each in arrays)]


def _named_lines(task: Task, given: Values) -> list[str]:
    """Their count, and then each value as a matrix: its name, its shape and its rows."""
    flags = {part.switch: 1 for part in task.parts if not part.arguments}
    lines = []
    for name, value in {**given, "intercept": int(task.intercept), **flags}.items():
        rows, columns = (*np.shape(value), 1, 1)[:2]
        lines.append(f"{name} {_written([rows, columns, *np.ravel(value).tolist()])}")
    return [str(len(lines)), *lines]


def _written(values: Iterable[float]) -> str:
    # The shortest form that round-trips can lie next to a tie, where a parser that is not
    # correctly rounded, such as R's, picks the wrong neighbour. Seventeen digits leave a margin.
    return " ".join(f"{value:.17g}" for value in values)


def read_reply(tag: str, line: str) -> ReplyLine | None:
    """The reply to request `tag` on this line, or None if the line is chatter."""
    # The tag may follow chatter that did not end its line.
    found = re.search(rf"{re.escape(tag)}[ \t]+(coef|errors|warn|refuse)(?!\S)(.*)", line, re.S)
    return ReplyLine(found[1], found[2].strip()) if found else None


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
