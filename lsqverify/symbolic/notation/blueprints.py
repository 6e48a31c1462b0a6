"""Expressions whose sizes are still being worked out."""

from itertools import count

from lsqverify.limits import FORMULA_DEPTH, require_at_most
from lsqverify.symbolic.kernel.terms import ShapeError
from lsqverify.symbolic.notation.tree import SHORTEN

Size = str | tuple["Size", ...]
"""A letter, "1", the heights of the blocks of a stack, or a variable: ?3, or *3 if it may be 1."""
Extent = tuple[Size, Size]


class Blueprint:
    """An `Expr` to be. It may also be a letter, a root, a length or a defined function's value."""

    def __init__(self, op: str, shape: Extent, *args: "Blueprint", label: str = "") -> None:
        self.op, self.shape, self.args, self.label = op, shape, args, label
        self.rows, self.cols = shape
        self.depth: int = 1 + max((arg.depth for arg in args), default=0)
        require_at_most(self.depth, FORMULA_DEPTH, "The depth of the formula", SHORTEN)

    @property
    def scalar(self) -> bool:
        return self.shape == ("1", "1")

    @property
    def column(self) -> bool:
        return self.cols == "1" and self.rows != "1"

    @property
    def T(self) -> "Blueprint":
        if self.op == "transpose" and self.args[0].op == "row":  # xᵢᵀ is row i of X.
            return self.args[0]
        return Blueprint("transpose", (self.cols, self.rows), self)

    def walk(self) -> list["Blueprint"]:
        return [*(part for arg in self.args for part in arg.walk()), self]


def is_variable(size: Size) -> bool:
    return isinstance(size, str) and size[0] in "?*"


class SizeLinks:
    """Which sizes must be equal."""

    def __init__(self) -> None:
        self._equal: dict[Size, Size] = {}
        self._tickets = count()

    def fresh(self, may_be_one: bool = False) -> Size:
        return f"{'*' if may_be_one else '?'}{next(self._tickets)}"

    def find(self, size: Size) -> Size:
        while size in self._equal:
            size = self._equal[size]
        return tuple(map(self.find, size)) if isinstance(size, tuple) else size

    def settled(self, shape: Extent) -> Extent:
        return self.find(shape[0]), self.find(shape[1])

    def join(self, first: Size, second: Size) -> bool:
        """Make two sizes equal, if they can be."""
        first, second = self.find(first), self.find(second)
        if first == second:
            return True
        if not is_variable(first) or (is_variable(second) and second[0] == "*"):
            first, second = second, first
        if is_variable(first):
            if (second == "1" and first[0] == "?") or first in self.parts(second):
                return False
            self._equal[first] = second
            return True
        stacks = isinstance(first, tuple) and isinstance(second, tuple)
        return stacks and len(first) == len(second) and all(map(self.join, first, second))

    def parts(self, size: Size) -> list[str]:
        size = self.find(size)
        return [size] if isinstance(size, str) else [p for each in size for p in self.parts(each)]

    def name(self, size: Size) -> str:
        """As the kernel spells it, once every variable has been given a letter."""
        size = self.find(size)
        return size if isinstance(size, str) else f"<{'+'.join(map(self.name, size))}>"

    def misfit(self, verb: str, *blueprints: Blueprint) -> ShapeError:
        return ShapeError(f"cannot {verb} {' and '.join(map(self._described, blueprints))}")

    def _described(self, blueprint: Blueprint) -> str:
        rows, cols = self.settled(blueprint.shape)
        if rows == cols == "1":
            return "a scalar"
        if not any(map(is_variable, self.parts((rows, cols)))):
            return " × ".join(self.name(size).strip("<>") for size in (rows, cols))
        return "a column" if cols == "1" else "a row" if rows == "1" else "a matrix"
