"""Work out the shapes in a tree, given which letters are scalars, vectors and matrices."""

from collections.abc import Callable, Mapping
from functools import reduce

from lsqverify.errors import InputError
from lsqverify.symbolic.kernel.terms import SCALAR, Expr, ShapeError
from lsqverify.symbolic.notation.blueprints import Blueprint, Extent, Size, SizeLinks
from lsqverify.symbolic.notation.tree import TIGHT, ZERO, Node

ONE = Node("number", label="1")


class Shaper:
    """Raises `ShapeError` if the letters' kinds do not fit the way in which they are used.

    With `spread`, a scalar that is added to or compared with a vector stands for each entry.
    """

    def __init__(
        self,
        kinds: Mapping[str, str],
        known: Mapping[str, Extent],
        definitions: Mapping[str, Expr],
        meaning: Callable[["Shaper", Node], Blueprint],
        spread: bool,
    ) -> None:
        self.meaning = meaning
        """Of a function or a norm."""
        self.kinds, self.definitions, self.spread = kinds, definitions, spread
        self.sizes, self.letters = SizeLinks(), dict(known)
        self.indices: dict[str, Size] = {}
        """The index in use, i or j, and the size that it runs over."""

    def letter(self, name: str) -> Blueprint:
        kind = self.kinds.get(name, "matrix")
        if name not in self.letters:
            if kind == "size":
                return Blueprint("size", SCALAR, Blueprint("ones", (name, "1")))
            if kind == "rows":
                raise ShapeError(f"{name} needs an index")
            rows = "1" if kind == "scalar" else self.sizes.fresh()
            self.letters[name] = rows, self.sizes.fresh() if kind == "matrix" else "1"
        return Blueprint("letter", self.letters[name], label=name)

    def require(self, first: Size, second: Size, verb: str, *blueprints: Blueprint) -> None:
        if not self.sizes.join(first, second):
            raise self.sizes.misfit(verb, *blueprints)

    def ones(self, rows: Size | None = None) -> Blueprint:
        return Blueprint("ones", (rows or self.sizes.fresh(), "1"))

    def blueprint(self, node: Node) -> Blueprint:
        match node.op:
            case "name":
                return self.letter(node.label)
            case "number":
                return Blueprint("number", SCALAR, label=node.label)
            case "I" | "ones" | "zeros":
                return self.constant(node.op, node.label.split(",") if node.label else [])
            case "add":
                parts = self.alike(node.args, "add")
                return Blueprint("add", parts[0].shape, *parts)
            case "product":
                return self.product(list(node.args))
            case "index":
                return self.entry(node.args[0], node.label)
            case "grid":
                return self.grid([row.args for row in node.args])
            case "transpose":
                return self.transposed(node.args[0])
            case "defined":
                return self.defined(node)
            case "call" | "norm" | "series":
                return self.meaning(self, node)
            case "entries":
                return self.entries(node.args[0])
        inner = self.blueprint(node.args[0])
        if node.op == "power" and inner.op == "length" and int(node.label) % 2 == 0:
            half = str(int(node.label) // 2)
            return inner.args[0] if half == "1" else self.applied("power", inner.args[0], half)
        return self.applied(node.op, inner, node.label)

    def entries(self, node: Node) -> Blueprint:
        """What NumPy or MATLAB would raise to a power entry by entry."""
        inner = self.blueprint(node)
        if "1" not in inner.shape:
            raise InputError(
                "This takes a power or a root of each entry of a matrix, which is not supported. "
                "Write A^2 for AA, and ||A||_F^2 for a sum of squares; or declare it a vector."
            )
        return inner

    def applied(self, op: str, inner: Blueprint, label: str = "") -> Blueprint:
        if op == "power" and inner.column:
            raise ShapeError("a vector has no power; write sq(v) or v'*v for its squared length")
        if op in ("inv", "power", "tr"):
            verb = {"inv": "invert", "power": "take a power of", "tr": "take the trace of"}[op]
            self.require(inner.rows, inner.cols, verb, inner)
        shapes = {"pinv": (inner.cols, inner.rows), "tr": SCALAR, "rank": SCALAR, "sq": SCALAR}
        return Blueprint(op, shapes.get(op, inner.shape), inner, label=label)

    def constant(self, op: str, given: list[str]) -> Blueprint:
        rows = given[0] if given else self.sizes.fresh()
        if op == "I":
            if len(set(given)) > 1:
                raise ShapeError("an identity matrix is square")
            return Blueprint("identity", (rows, rows))
        cols = given[1] if len(given) > 1 else "1"
        if op == "zeros":
            return Blueprint("zero", (rows, cols))
        if cols == "1" or rows == "1":
            return self.ones(rows) if cols == "1" else self.ones(cols).T
        return self.times(self.ones(rows), self.ones(cols).T)

    def transposed(self, node: Node) -> Blueprint:
        inner = self.ones() if node == ONE else self.blueprint(node)
        letter = node.args[0] if node.op == "index" else node
        if inner.scalar and letter.op == "name" and letter.label in self.kinds:
            raise ShapeError(f"{letter.label} is transposed, so it is no scalar")
        return inner.T

    def zero_or(self, node: Node) -> Blueprint:
        """A plain 0 takes any shape."""
        if node == ZERO:
            return Blueprint("zero", (self.sizes.fresh(True), self.sizes.fresh(True)))
        return self.blueprint(node)

    def alike(self, nodes: tuple[Node, ...], verb: str) -> list[Blueprint]:
        parts = [self.zero_or(node) for node in nodes]
        model = next((p for p in parts if not p.scalar and p.op != "zero"), parts[0])
        for k, part in enumerate(parts):
            plain = verb != "add" and all(d.op in ("number", "neg") for d in part.walk())
            if part.scalar and model.column and (plain or (self.spread and verb != "equate")):
                parts[k] = part = self.for_each_entry(part, model.rows)
            self.require(model.rows, part.rows, verb, model, part)
            self.require(model.cols, part.cols, verb, model, part)
        shape = self.sizes.settled(model.shape)
        return [Blueprint("zero", shape) if part.op == "zero" else part for part in parts]

    def for_each_entry(self, scalar: Blueprint, rows: Size) -> Blueprint:
        if scalar.op == "neg":
            return self.applied("neg", self.for_each_entry(scalar.args[0], rows))
        return self.ones(rows) if scalar.label == "1" else self.times(scalar, self.ones(rows))

    def times(self, left: Blueprint, right: Blueprint) -> Blueprint:
        if left.scalar or right.scalar:
            return Blueprint("mul", right.shape if left.scalar else left.shape, left, right)
        self.require(left.cols, right.rows, "multiply", left, right)
        return Blueprint("mul", (left.rows, right.cols), left, right)

    def product(self, factors: list[Node]) -> Blueprint:
        signs, nodes = [factor.label for factor in factors], [f.args[0] for f in factors]
        blueprints = [self.blueprint(node) for node in nodes]
        for k, node in enumerate(nodes):  # The 1 of a·1 or X'1 or 11' is a column of ones.
            divides = "/" in signs[k : k + 2]
            beside_matrix = any(not blueprint.scalar for blueprint in blueprints)
            if node == ONE and not divides and (beside_matrix or (k and self.spread)):
                blueprints[k] = self.ones()
        done, rest = blueprints[0], list(zip(signs[1:], blueprints[1:], strict=True))
        while rest:
            sign, other = rest.pop(0)
            # A row starts an inner product, where nothing else would fit: Au'v, or xx'/x'x.
            if other.rows == "1" and (sign == "/" or (done.cols != "1" and not other.scalar)):
                while rest and not other.scalar and rest[0][0] in ("*", "@", TIGHT):
                    other = self.times(other, rest.pop(0)[1])
            if sign == "/" and rest and rest[0][0] == TIGHT:
                self.refuse_unclear_denominator(rest[0][1])
            done = self.combined(done, sign, other)
        return done

    def refuse_unclear_denominator(self, following: Blueprint) -> None:
        if following.scalar and following.op in ("letter", "size", "add", "power"):
            raise InputError(
                "A quotient such as 1/2n has two readings. Write 1/(2*n) or (1/2)*n instead."
            )

    def combined(self, left: Blueprint, sign: str, right: Blueprint) -> Blueprint:
        matrices = not left.scalar and not right.scalar
        if sign == "/" and right.scalar:
            return Blueprint("div", left.shape, left, right)
        if sign == "/":
            if not matrices or right.cols == "1":
                raise self.sizes.misfit("divide", left, right)
            return self.times(left, self.applied("inv", right))
        if sign == "\\":
            self.require(left.rows, right.rows, "solve with", left, right)
            return Blueprint("solve", (left.cols, right.cols), left, right)
        if sign == ".*" and matrices:
            if not left.column or not right.column:
                raise ShapeError("only vectors multiply entry by entry; for matrices, write @")
            return self.times(Blueprint("diag", (left.rows, left.rows), left), right)
        if sign == "@" and any(side.scalar and side.op == "letter" for side in (left, right)):
            raise ShapeError("@ multiplies vectors and matrices")
        if sign == "@" and left.column and right.rows != "1":  # NumPy's vectors have no direction.
            return self.times(left.T, right)
        return self.times(left, right)

    def row(self, matrix: Blueprint, index: str) -> Blueprint:
        if matrix.rows == "1":
            raise self.sizes.misfit("take row i of", matrix)
        self.require(self.indices.setdefault(index, matrix.rows), matrix.rows, "index", matrix)
        if len(self.indices) > 1:
            raise InputError("A formula can run over one index at a time. Write it with matrices.")
        return Blueprint("row", ("1", matrix.cols), matrix)

    def entry(self, node: Node, index: str) -> Blueprint:
        if node.op == "name" and self.kinds.get(node.label) == "rows":  # xᵢ is row i of X.
            return self.row(self.letter(node.label.capitalize()), index).T
        matrix = self.blueprint(node)
        if len(index) == 1:
            return self.row(matrix, index)
        self.require(matrix.rows, matrix.cols, "take the diagonal of", matrix)
        unit = Blueprint("identity", (matrix.cols, matrix.cols))
        return self.times(self.row(matrix, index[0]), self.row(unit, index[1]).T)

    def stacked(self, parts: list[Blueprint]) -> Blueprint:
        for part in parts:
            self.require(parts[0].cols, part.cols, "stack", parts[0], part)
        if len(parts) == 1:
            return parts[0]
        shape = tuple(part.rows for part in parts), self.sizes.find(parts[0].cols)
        return Blueprint("stack", shape, *parts)

    def grid(self, rows: list[tuple[Node, ...]]) -> Blueprint:
        cells = [[self.zero_or(node) for node in row] for row in rows]
        lines = [r[0] if len(r) == 1 else self.stacked([c.T for c in r]).T for r in cells]
        return self.stacked(lines)

    def defined(self, node: Node) -> Blueprint:
        body, *parameters = self.definitions[node.label].args
        if len(parameters) != len(node.args):
            raise ShapeError(f"{node.label} takes {len(parameters)} arguments")
        args = [self.zero_or(arg) for arg in node.args]
        for parameter, arg in zip(parameters, args, strict=True):
            for wanted, found in zip(extent(parameter), arg.shape, strict=True):
                self.require(wanted, found, f"apply {node.label} to", arg)
        return Blueprint("defined", extent(body), *args, label=node.label)

    def chain(self, *factors: Blueprint) -> Blueprint:
        return reduce(self.times, factors)


def extent(term: Expr) -> Extent:
    return _size(term.rows), _size(term.cols)


def _size(name: str) -> Size:
    if not name.startswith("<"):
        return name
    parts, depth = [""], 0
    for char in name[1:-1]:
        depth += {"<": 1, ">": -1}.get(char, 0)
        if char == "+" and not depth:
            parts.append("")
        else:
            parts[-1] += char
    return tuple(map(_size, parts))
