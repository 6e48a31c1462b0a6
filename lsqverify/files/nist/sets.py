"""The linear regression files of NIST's Statistical Reference Datasets."""

import re
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.files.opening import reading
from lsqverify.problem.problem import Problem
from lsqverify.saving import PathLike

SIGNATURE = "NIST/ITL StRD"
_LARGEST = 1_000_000
"""Characters in a file; the published ones have under 5,000."""
_NUMBER = r"[-+]?(?:[0-9]{1,60}(?:\.[0-9]{0,60})?|\.[0-9]{1,60})(?:[eE][-+]?[0-9]{1,3})?"
_TERM = re.compile(r"B([0-9]{1,3})(?:\*\(?([a-z][0-9]{0,3})(?:\*\*([0-9]{1,3}))?\)?)?")
_PARAMETER = re.compile(rf"B([0-9]{{1,3}}) ({_NUMBER}) ({_NUMBER})")


@dataclass(frozen=True)
class NistSet:
    """A data set, its model and its certified values, all as the file writes them."""

    name: str
    columns: tuple[str, ...]
    """The response, then the predictors."""
    data: tuple[tuple[int, tuple[str, ...]], ...]
    """Each observation's line and its numerals."""
    intercept: bool
    degree: int | None
    coefficients: tuple[Decimal, ...]
    std_errors: tuple[Decimal, ...]
    residual_sd: Decimal
    r_squared: Decimal
    f_statistic: Decimal
    """Infinite for an exact fit."""

    def problem(self) -> Problem:
        y = [Decimal(cells[0]) for _, cells in self.data]
        X = [[Decimal(cell) for cell in cells[1:]] for _, cells in self.data]
        if self.degree is None:
            return Problem(X, y, intercept=self.intercept, names=self.columns[1:])
        return Problem.polynomial(
            X, y, self.degree, intercept=self.intercept, names=self.columns[1:]
        )


def read_nist(path: PathLike) -> NistSet:
    with reading(Path(path), "a NIST file"), open(path, encoding="utf-8-sig") as file:
        return parse_nist(file.read(_LARGEST + 1), str(path))


def parse_nist(text: str, place: str = "The text") -> NistSet:
    """Read one file. The model is its equation: the prose around that has slips."""
    limits.require_at_most(len(text), _LARGEST, f"The length of {place}", "Save the data as CSV.")
    lines = [" ".join(line.split()) for line in text.splitlines()]

    def refuse(problem: str) -> InputError:
        return InputError(f"{place} is not a NIST linear regression file: {problem}.")

    def last(pattern: str, what: str) -> tuple[int, str]:
        for number in range(len(lines), 0, -1):
            if match := re.fullmatch(pattern, lines[number - 1]):
                return number, match[1]
        raise refuse(f"it has no line that gives {what}")

    last("Procedure: (Linear Least Squares) Regression", "linear least squares as its procedure")
    header, names = last(r"Data: (y(?: [a-z][0-9]{0,3})+)", "the columns, as in 'Data: y x'")
    columns = tuple(names.split())
    if len(set(columns)) < len(columns):
        raise refuse(f"line {header} names a column twice")
    numbered = enumerate(lines[header:], start=header + 1)
    data = tuple((number, tuple(line.split())) for number, line in numbered if line)
    for number, cells in data:
        if len(cells) != len(columns) or not all(re.fullmatch(_NUMBER, cell) for cell in cells):
            raise refuse(f"line {number} does not hold {len(columns)} numbers")
    _, stated = last("([1-9][0-9]{0,8}) Observations", "the number of observations")
    if int(stated) != len(data):
        raise refuse(f"it states {stated} observations and holds {len(data)}")

    line, equation = last("y = (.+)", "the model")
    model = _model(equation, columns[1:])
    if model is None:
        raise refuse(f"the model on line {line} is neither linear in its columns nor a polynomial")
    intercept, degree = model
    parameters = [match for match in map(_PARAMETER.fullmatch, lines) if match]
    expected = range(0 if intercept else 1, (degree or len(columns) - 1) + 1)
    if [int(match[1]) for match in parameters] != list(expected):
        raise refuse(f"its model needs certified values of B{expected[0]} to B{expected[-1]}")
    regression = rf"Regression [0-9]+ {_NUMBER} {_NUMBER} ({_NUMBER}|Infinity)"
    return NistSet(
        last(r"Dataset Name: (\w+).*", "its name")[1],
        columns,
        data,
        intercept,
        degree,
        tuple(Decimal(match[2]) for match in parameters),
        tuple(Decimal(match[3]) for match in parameters),
        Decimal(last(f"Standard Deviation ({_NUMBER})", "the residual standard deviation")[1]),
        Decimal(last(f"R-Squared ({_NUMBER})", "R-squared")[1]),
        Decimal(last(regression, "the F statistic")[1]),
    )


def _model(equation: str, predictors: tuple[str, ...]) -> tuple[bool, int | None] | None:
    """Whether there is an intercept, and the degree of a polynomial. None for any other model."""
    written = equation.replace(" ", "").removesuffix("+e").split("+")
    matches = [_TERM.fullmatch(term) for term in written if term != "..."]
    terms = [(int(match[1]), match[2], int(match[3] or 1)) for match in matches if match]
    intercept = terms[:1] == [(0, None, 1)]
    slopes = terms[1:] if intercept else terms
    if len(terms) < len(matches) or not slopes:
        return None
    if slopes == [(k, name, 1) for k, name in enumerate(predictors, start=1)]:
        return intercept, None
    powers = [k for k, name, power in slopes if (name,) == predictors and power == k]
    complete = "..." in written or powers == list(range(1, len(powers) + 1))
    if len(powers) == len(slopes) and complete and powers == sorted({1, *powers} - {0}):
        return intercept, powers[-1]
    return None
