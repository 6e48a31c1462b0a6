"""Evaluate terms and statements on exact rational numbers. This shares nothing with `algebra`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mat

from lsqverify.errors import InputError, UndefinedError
from lsqverify.limits import SYSTEM_SIZE, require_at_most
from lsqverify.symbolic.kernel.terms import Expr, Statement, describe, summands

Matrix = Any
"""An `fmpq_mat`."""


class Diagonal(NamedTuple):
    """A diagonal matrix, kept apart so that weights on many rows need no n × n array."""

    entries: list[Any]


def dense(value: Matrix | Diagonal) -> Matrix:
    if not isinstance(value, Diagonal):
        return value
    order = len(value.entries)
    require_at_most(order, SYSTEM_SIZE, "The order of a square matrix", "Use fewer rows.")
    matrix = fmpq_mat(order, order)
    for k, entry in enumerate(value.entries):
        matrix[k, k] = entry
    return matrix


def column(entries: Iterable[Any]) -> Matrix:
    listed = list(entries)
    return fmpq_mat(len(listed), 1, listed)


def pseudoinverse(a: Matrix) -> Matrix:
    echelon, rank = a.rref()
    basis = fmpq_mat(rank, a.ncols(), echelon.entries()[: rank * a.ncols()]).transpose()
    image = a * basis
    return basis * (image.transpose() * image).inv() * image.transpose()


class World:
    """Values for symbols. The columns given for a random vector are its outcomes.

    `chances` are in proportion to the outcomes' probabilities, which are equal without them.
    """

    def __init__(
        self,
        values: Mapping[Expr, Matrix | Diagonal],
        sizes: Mapping[str, int] | None = None,
        chances: Sequence[Any] = (),
    ) -> None:
        self.values, self.sizes = dict(values), {"1": 1, **(sizes or {})}
        self._fixed: dict[Expr, Matrix | Diagonal] = {}
        self._varying: dict[Expr, Matrix | Diagonal] = {}
        self._row: dict[str, int] = {}
        for term, value in values.items():
            diagonal = isinstance(value, Diagonal)
            found = (len(value.entries),) * 2 if diagonal else (value.nrows(), value.ncols())  # type: ignore[union-attr]
            names = (term.rows, "outcomes") if term.kind == "random" else term.shape
            if found != tuple(map(self.sizes.setdefault, names, found)):
                wanted = " × ".join(str(self.sizes.get(name, name)) for name in names)
                raise InputError(
                    f"{term.label} is {found[0]} × {found[1]}, but it is declared as "
                    f"{describe(term.shape)}, which here is {wanted}."
                )
            if term.kind == "symmetric" and not diagonal and value != dense(value).transpose():
                raise InputError(f"{term.label} is declared symmetric, and its value is not.")
        for name, count in self.sizes.items():
            if self.sizes.keys() >= set(summands(name)) and count != self.size(name):
                raise InputError(f"The blocks of a stack do not add up to {count} rows.")
        self.chances = list(chances) or [1] * self.sizes.get("outcomes", 1)
        if len(self.chances) != self.sizes.get("outcomes", 1) or min(self.chances) <= 0:
            raise InputError("Each outcome needs a positive probability.")

    def size(self, name: str) -> int:
        parts = summands(name)
        if missing := [part for part in parts if part not in self.sizes]:
            raise UndefinedError(f"No value fixes the size {missing[0]}.")
        return sum(self.sizes[part] for part in parts)

    def holds(self, statement: Statement) -> bool:
        """Raises `UndefinedError` if the statement inverts a singular matrix."""
        gap = statement.gap
        return all(_satisfies(case._value(gap), statement.relation) for case in self.cases(gap))

    def cases(self, term: Expr) -> Iterator["World"]:
        """This world at each outcome and each row i that the term leaves free."""
        names = sorted(term.indices)
        for world in self._outcomes() if term.random else [self]:
            for rows in product(*(range(self.size(name)) for name in names)):
                world._row = dict(zip(names, rows, strict=True))
                yield world

    def value(self, term: Expr) -> Matrix:
        return dense(self._value(term))

    def _value(self, term: Expr) -> Matrix | Diagonal:
        if term.indices:
            return self._compute(term)
        known = self._varying if term.random else self._fixed
        if term not in known:
            known[term] = self._compute(term)
        return known[term]

    def _compute(self, term: Expr) -> Matrix | Diagonal:
        args = term.args
        match term.op:
            case "symbol":
                if term not in self.values or term.kind == "random":
                    raise UndefinedError(f"{term.label} has no value.")
                return self.values[term]
            case "number":
                return column([fmpq(*Fraction(term.label).as_integer_ratio())])
            case "size":
                return column([self.size(term.label)])
            case "identity":
                return Diagonal([fmpq(1)] * self.size(term.rows))
            case "zero":
                return fmpq_mat(self.size(term.rows), self.size(term.cols))
            case "ones":
                return column([1] * self.size(term.rows))
            case "named":
                return self._value(args[0])
            case "add":
                return reduce(lambda a, b: a + b, map(self.value, args))
            case "mul":
                return self._product(*args)
            case "div":
                return self._product(args[0], Expr("inv", args[1]))
            case "inv":
                return _inverse(self._value(args[0]))
            case "stack":
                entries = [entry for arg in args for entry in self.value(arg).entries()]
                return fmpq_mat(self.size(term.rows), self.size(term.cols), entries)
            case "sum":
                return self._sum(args[0])
            case "E":
                outcomes = zip(self._outcomes(), self.chances, strict=True)
                weighted = (world.value(args[0]) * chance for world, chance in outcomes)
                return reduce(lambda a, b: a + b, weighted) / sum(self.chances)
            case "row":
                a, i = self.value(args[0]), self._row[args[0].rows]
                return column(a[i, j] for j in range(a.ncols())).transpose()
        return _function(term, self.value(args[0]))

    def _product(self, left: Expr, right: Expr) -> Matrix:
        if left.scalar or right.scalar:
            factor, other = (left, right) if left.scalar else (right, left)
            return self.value(other) * self.value(factor)[0, 0]
        if isinstance(weights := self._value(right), Diagonal):
            a = self.value(left)
            scaled = [
                x * w for row in a.tolist() for x, w in zip(row, weights.entries, strict=True)
            ]
            return fmpq_mat(a.nrows(), a.ncols(), scaled)
        return self.value(left) * weights

    def _sum(self, body: Expr) -> Matrix:
        (name,) = body.indices
        outer, result = self._row, column([0])
        for i in range(self.size(name)):
            self._row = {name: i}
            result += self.value(body)
        self._row = outer
        return result

    def _outcomes(self) -> Iterator["World"]:
        random = {
            s: dense(v).transpose().tolist() for s, v in self.values.items() if s.kind == "random"
        }
        for k in range(len(self.chances)):
            world = copy(self)
            world._varying = {s: column(v[k]) for s, v in random.items()}
            yield world


def _inverse(a: Matrix | Diagonal) -> Matrix | Diagonal:
    try:
        return Diagonal([1 / entry for entry in a.entries]) if isinstance(a, Diagonal) else a.inv()
    except ZeroDivisionError:
        raise UndefinedError("The formula inverts a singular matrix or divides by zero.") from None


def _function(term: Expr, a: Matrix) -> Matrix | Diagonal:
    match term.op:
        case "neg":
            return -a
        case "transpose":
            return a.transpose()
        case "power":
            return reduce(
                lambda b, _: b * a, range(int(term.label)), dense(Diagonal([1] * a.nrows()))
            )
        case "pinv":
            return pseudoinverse(a)
        case "tr":
            return column([sum(a[k, k] for k in range(a.nrows()))])
        case "rank":
            return column([a.rank()])
        case "sq":
            return column([sum(entry * entry for entry in a.entries())])
        case "norm1":
            return column([sum(map(abs, a.entries()))])
        case "norminf":
            return column([max(map(abs, a.entries()), default=0)])
        case "peak":
            top = max(range(a.nrows()), key=lambda k: abs(a[k, 0]))
            sign = -1 if a[top, 0] < 0 else 1
            return column(sign if k == top else 0 for k in range(a.nrows()))
    assert term.op == "diag"
    return Diagonal(a.entries())


def _satisfies(gap: Matrix | Diagonal, relation: str) -> bool:
    if relation in ("=", ">=", ">"):
        entries = dense(gap).entries()
    elif isinstance(gap, Diagonal):
        entries = gap.entries
    elif relation == "invertible":
        entries = [gap.det()]
    elif gap != gap.transpose():
        return False
    else:  # The coefficients of det(xI + A) have the signs that all A's eigenvalues share.
        entries = (-gap).charpoly().coeffs()
    if relation in ("=", "invertible"):
        return not any(entries) if relation == "=" else all(entries)
    return all(entry > 0 if relation in (">", "definite") else entry >= 0 for entry in entries)
