"""The text of the line protocol, which docs/protocol.md describes."""

import re
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from lsqverify.errors import LsqverifyError
from lsqverify.problem.formats import LONGDOUBLE
from lsqverify.solvers.families import FAMILIES, Values
from lsqverify.solvers.solver import Array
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
        and task.switches <= {"weights", "sparse", *FAMILIES[task.model]}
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
    return [_written(shape + numbers), *map(_written, arrays)]


def _named_lines(task: Task, given: Values) -> list[str]:
    """Their count, and then each value as a matrix: its name, its shape and its rows."""
    flags = {part.switch: 1 for part in task.parts if not part.arguments}
    lines = []
    for name, value in {**given, "intercept": int(task.intercept), **flags}.items():
        rows, columns = (*np.shape(value), 1, 1)[:2]
        lines.append(f"{name} {rows} {columns} {_written(value)}".rstrip())
    return [str(len(lines)), *lines]


def in_real_numbers(values: Any) -> Array:
    """Row by row, with the real and then the imaginary part of each complex number."""
    flat = np.ravel(values)
    return np.column_stack([flat.real, flat.imag]).ravel() if np.iscomplexobj(flat) else flat


def _written(values: Any) -> str:
    numbers = in_real_numbers(values)
    if numbers.dtype.type is np.longdouble:
        places = ceil(LONGDOUBLE.digits)
        return " ".join(np.format_float_scientific(v, places, unique=False) for v in numbers)
    # The shortest form that round-trips can lie next to a tie, where a parser that is not
    # correctly rounded, such as R's, picks the wrong neighbour. Seventeen digits leave a margin.
    return " ".join(f"{value:.17g}" for value in numbers.tolist())


def read_reply(tag: str, line: str) -> ReplyLine | None:
    """The reply to request `tag` on this line, or None if the line is chatter."""
    # The tag may follow chatter that did not end its line.
    found = re.search(rf"{re.escape(tag)}[ \t]+(coef|errors|warn|refuse)(?!\S)(.*)", line, re.S)
    return ReplyLine(found[1], found[2].strip()) if found else None


def read_numbers(text: str, task: Task) -> Array:
    """In the shape of the task's answer, if there are as many as that can have."""
    is_long = task.precision == "longdouble"
    numbers = np.array([_number(word, is_long) for word in text.split()])
    if task.is_complex:
        if len(numbers) % 2:
            raise ProtocolError(
                f"The program's coef line holds {len(numbers)} numbers. Give the real and then the "
                "imaginary part of each coefficient."
            )
        numbers = numbers.view(complex)
    is_table = task.outputs > 1 and not len(numbers) % task.outputs
    return numbers.reshape(-1, task.outputs) if is_table else numbers


def _number(word: str, is_long: bool) -> Any:
    if is_long and (_DECIMAL.fullmatch(word) or _HEXADECIMAL.fullmatch(word)):
        return np.longdouble(word)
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
