"""Real matrix expressions of symbolic size. An ill-shaped one cannot be built.

A 1 × 1 matrix is a scalar. Every size is at least 1. A statement that mentions row i outside
a sum is about every row, and one that mentions a random vector outside E is about every outcome.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from lsqverify.errors import InputError

Shape = tuple[str, str]
SCALAR: Shape = ("1", "1")
LEAVES = ("symbol", "number", "size", "identity", "zero", "ones")
RELATIONS = ("=", ">=", ">", "semidefinite", "definite", "invertible")


class ShapeError(InputError):
    """The sizes in an expression do not fit together."""


class Expr:
    """An operation on terms. `label` is a symbol's name, a number, or a power's exponent."""

    def __init__(
        self, op: str, *args: "Expr", label: str = "", shape: Shape = SCALAR, kind: str = ""
    ) -> None:
        # The algebra spells names into keys, so they must not look like its punctuation.
        if op in LEAVES and not re.fullmatch(r"[\w/+?<>-]*", label + kind + "".join(shape)):
            raise ShapeError(f"{label!r} of shape {shape} is not a valid name.")
        if (kind == "symmetric" or op == "identity") and shape[0] != shape[1]:
            raise ShapeError(f"{label} is {describe(shape)}, so it cannot be symmetric.")
        if op == "power" and not label.isdecimal():
            raise ShapeError(f"{label!r} is not a whole power.")
        self.op, self.args, self.label, self.kind = op, args, label, kind
        self.shape = shape if op in LEAVES else _shape(op, args)
        self.rows, self.cols = self.shape
        inner: frozenset[str] = frozenset().union(*(arg.indices for arg in args))
        own = {args[0].rows} if op == "row" else set()
        self.indices: frozenset[str] = frozenset() if op == "sum" else inner | own
        """The sizes whose row index is free."""
        meaning = args[:1] if op == "named" else args
        self.random: bool = op != "E" and (kind == "random" or any(a.random for a in meaning))
        """Whether the value can differ between outcomes."""
        self._identity = (op, args, label, self.shape, kind)
        self._hash = hash(self._identity)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expr) and self._identity == other._identity

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, self._identity

    def __add__(self, other: "Expr") -> "Expr":
        return Expr("add", *(self.args if self.op == "add" else (self,)), other)

    def __neg__(self) -> "Expr":
        return Expr("neg", self)

    def __sub__(self, other: "Expr") -> "Expr":
        return self + -other

    def __mul__(self, other: "Expr") -> "Expr":
        return Expr("mul", self, other)

    @property
    def T(self) -> "Expr":
        return Expr("transpose", self)

    @property
    def scalar(self) -> bool:
        return self.shape == SCALAR

    def walk(self) -> Iterator["Expr"]:
        """Every part, the inner ones first."""
        for arg in self.args:
            yield from arg.walk()
        yield self

    def replace(self, changes: Mapping["Expr", "Expr"]) -> "Expr":
        """Make all the changes at once."""
        if self in changes or not self.args:
            return changes.get(self, self)
        return Expr(self.op, *(arg.replace(changes) for arg in self.args), label=self.label)


def _rebuild(op: str, args: tuple[Expr, ...], label: str, shape: Shape, kind: str) -> Expr:
    return Expr(op, *args, label=label, shape=shape, kind=kind)


def describe(shape: Shape) -> str:
    return "a scalar" if shape == SCALAR else " × ".join(size.strip("<>") for size in shape)


def _shape(op: str, args: tuple[Expr, ...]) -> Shape:
    first, last = args[0], args[-1]
    rows, cols = first.shape
    single = len(args) == 1
    match op:
        case "named":  # The first argument is the meaning; the others are only printed.
            return first.shape
        case "add" if all(arg.shape == first.shape for arg in args):
            return first.shape
        case "mul" if len(args) == 2 and cols == last.rows:
            return rows, last.cols
        case "mul" if len(args) == 2 and (first.scalar or last.scalar):
            return last.shape if first.scalar else first.shape
        case "div" if len(args) == 2 and last.scalar:
            return first.shape
        case "stack" if not single and all(arg.cols == cols for arg in args):
            return "<" + "+".join(arg.rows for arg in args) + ">", cols
        case "neg" | "E" if single:
            return first.shape
        case "transpose" | "pinv" if single:
            return cols, rows
        case "inv" | "power" if single and rows == cols:
            return first.shape
        case "tr" if single and rows == cols:
            return SCALAR
        case "rank" | "sq" if single:  # sq is the sum of the squares of all the entries.
            return SCALAR
        case "norm1" | "norminf" if single and cols == "1":
            return SCALAR
        case "peak" if single and cols == "1":
            return first.shape
        case "diag" if single and cols == "1":
            return rows, rows
        case "row" if single and rows != "1":
            return "1", cols
        case "sum" if single and first.scalar and len(first.indices) == 1:
            return SCALAR
    verbs = {"add": "add", "mul": "multiply", "div": "divide", "inv": "invert"}
    shown = [first, next((arg for arg in args if arg.shape != first.shape), last)][: len(args)]
    shapes = " and ".join(describe(arg.shape) for arg in shown)
    raise ShapeError(f"cannot {verbs.get(op, f'apply {op} to')} {shapes}")


def symbol(name: str, shape: Shape = SCALAR, kind: str = "") -> Expr:
    """`kind` is "", "symmetric" or "random"."""
    return Expr("symbol", label=name, shape=shape, kind=kind)


def number(value: int | Fraction) -> Expr:
    return Expr("number", label=str(Fraction(value)))


def size(name: str) -> Expr:
    parts = [number(1) if part == "1" else Expr("size", label=part) for part in summands(name)]
    return parts[0] if len(parts) == 1 else Expr("add", *parts)


def summands(name: str) -> list[str]:
    """The plain sizes that add up to the size of a stack, such as <n+p>."""
    return name.replace("<", "").replace(">", "").split("+")


def identity(order: str) -> Expr:
    return Expr("identity", shape=(order, order))


def zero(shape: Shape) -> Expr:
    return Expr("zero", shape=shape)


def places_of(stack: Expr) -> list[Expr]:
    """For each block of a stack, the matrix [0; I; 0] that puts it in its place."""
    places = []
    for k, block in enumerate(stack.args):
        parts = [zero((each.rows, block.rows)) for each in stack.args]
        parts[k] = identity(block.rows)
        places.append(Expr("stack", *parts))
    return places


@dataclass(frozen=True)
class Statement:
    """Says of left − right that it is zero, signed entry by entry, definite or invertible.

    "semidefinite" and "definite" include symmetry; for scalars they are ">=" and ">".
    """

    relation: str
    left: Expr
    right: Expr
    backwards: bool = field(default=False, compare=False)
    """Whether it is printed with its sides swapped, as right ≤ left."""

    def __post_init__(self) -> None:
        left, right = self.left, self.right
        if self.relation not in RELATIONS or left.shape != right.shape:
            raise ShapeError(f"cannot compare {describe(left.shape)} and {describe(right.shape)}")
        if self.relation in RELATIONS[3:] and left.rows != left.cols:
            raise ShapeError(f"{describe(left.shape)} is not square, so not {self.relation}")
        if left.scalar:
            plain = {"semidefinite": ">=", "definite": ">"}.get(self.relation, self.relation)
            object.__setattr__(self, "relation", plain)

    @property
    def gap(self) -> Expr:
        return self.left if self.right.op == "zero" else self.left - self.right


def that(term: Expr, relation: str) -> Statement:
    return Statement(relation, term, zero(term.shape))


def penrose_conditions(a: Expr, g: Expr) -> list[Statement]:
    """The four equations that say that G is the pseudoinverse of A."""
    pairs = [(a * g * a, a), (g * a * g, g), ((a * g).T, a * g), ((g * a).T, g * a)]
    return [Statement("=", left, right) for left, right in pairs]
