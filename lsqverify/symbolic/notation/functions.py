"""What the functions and the norms of the notation mean."""

from lsqverify.symbolic.kernel.terms import SCALAR, ShapeError
from lsqverify.symbolic.notation.blueprints import Blueprint
from lsqverify.symbolic.notation.shapes import Shaper
from lsqverify.symbolic.notation.tree import Node


def meaning(shaper: Shaper, node: Node) -> Blueprint:
    name, nodes = node.label, node.args
    if node.op == "norm":
        return _norm(shaper, name, *map(shaper.blueprint, nodes))
    if node.op == "series":
        return _sum(shaper, nodes[0], index=name, ones=shaper.blueprint(nodes[1]))[0]
    if name in ("stack", "hstack"):
        return shaper.grid([nodes] if name == "hstack" else [(each,) for each in nodes])
    if name in ("sum", "mean") and len(nodes) == 1:
        total, ones = _sum(shaper, nodes[0], index="", ones=shaper.ones())
        count = Blueprint("size", SCALAR, ones)
        return total if name == "sum" else shaper.combined(total, "/", count)
    args = [shaper.blueprint(each) for each in nodes if each.op != "given"]
    first, last = args[0], args[-1]
    match name, len(args):
        case "solve", 2:
            return shaper.times(shaper.applied("inv", first), last)
        case "matmul" | "dot", 2:
            return shaper.combined(first, "@", last)
        case "inner", 2:
            shaper.require(first.rows, last.rows, "take the inner product of", first, last)
            product = shaper.times(first.T, last)
            return product if product.scalar else shaper.applied("tr", product)
        case "outer", 2 if first.column and last.column:
            return shaper.times(first, last.T)
        case "cov", 1 | 2 if first.cols == last.cols == "1":
            return Blueprint("cov", (first.rows, last.rows), *args)
        case "transpose", 1:
            return first.T
        case "inv" | "pinv" | "tr" | "rank" | "sq" | "E", 1:
            return shaper.applied(name, first)
        case "abs", 1 if first.scalar:
            return Blueprint("norm1", SCALAR, first)
        case "abs", 1:
            raise ShapeError("abs takes a scalar; write norm1(v) for a sum of absolute values")
        case "norm1" | "norminf", 1:
            return _norm(shaper, name.removeprefix("norm"), first)
        case "diag" | "peak", 1 if first.cols == "1":
            return Blueprint(name, (first.rows, first.rows if name == "diag" else "1"), first)
        case "sqrt" | "sqrtm", 1 if first.op in ("letter", "size"):
            return shaper.applied("root", shaper.applied("power", first).args[0])
        case "sqrt" | "sqrtm", 1:
            raise ShapeError("a square root takes a single letter")
    raise shaper.sizes.misfit(f"apply {name} to", *args)


def _norm(
    shaper: Shaper, kind: str, inner: Blueprint, weight: Blueprint | None = None
) -> Blueprint:
    """A "length" is the square root of its argument."""
    if weight:
        square = shaper.chain(inner.T, weight, inner)
        if not square.scalar or weight.scalar:
            raise shaper.sizes.misfit("take the weighted norm of", inner)
        return Blueprint("length", SCALAR, square)
    if kind == "F" or (kind == "2" and "1" in inner.shape):
        return Blueprint("length", SCALAR, shaper.applied("sq", inner))
    if inner.cols != "1":
        raise ShapeError("a matrix has several norms; the one that is known is ||A||_F")
    return Blueprint("norm" + kind, SCALAR, inner)


def _has_index(node: Node) -> bool:
    closed = node.op == "series" or (node.op == "call" and node.label in ("sum", "mean"))
    return node.op == "index" or (not closed and any(map(_has_index, node.args)))


def _sum(shaper: Shaper, body: Node, index: str, ones: Blueprint) -> tuple[Blueprint, Blueprint]:
    """The sum, and `ones` with an entry for each term. `index` is empty if none was written."""
    factors = [f.args[0] for f in body.args if f.label != "/"] if body.op == "product" else [body]
    indices = sorted(factor.label for factor in factors if factor.op == "index")
    if len(factors) == len(body.args) == 2 and indices == ["ij", "j"] and index != "i":
        # Σⱼ xᵢⱼbⱼ is row i of X times b.
        factors.sort(key=lambda factor: factor.label)
        matrix, vector = (shaper.blueprint(factor.args[0]) for factor in factors)
        total, count = shaper.times(shaper.row(matrix, "i"), vector), vector.rows
    elif _has_index(body):
        outer, shaper.indices = shaper.indices, {}
        term = shaper.blueprint(body)
        total, (count,) = Blueprint("sum", term.shape, term), shaper.indices.values()
        shaper.indices = outer
    else:
        total, vector = _sum_of_entries(shaper, body)
        count = vector.rows
    if not shaper.sizes.join(ones.rows, count):
        raise ShapeError(f"a sum runs up to {ones.rows}, but its terms have another number")
    return total, ones


def _sum_of_entries(shaper: Shaper, body: Node) -> tuple[Blueprint, Blueprint]:
    """NumPy's and MATLAB's sums of v, |v|, v², u·v and w·v², and a vector of that length."""
    if body.op == "call" and body.label == "abs":
        vector = shaper.blueprint(body.args[0])
        return _norm(shaper, "1", vector), vector
    factors = [body]
    if body.op == "product" and all(f.label in ("*", ".*") for f in body.args):
        parts = [factor.args[0] for factor in body.args]
        if any(f.label == ".*" for f in body.args) or any(p.op == "power" for p in parts):
            factors = parts
    squared = [f.args[0] for f in factors if f.op == "power" and f.label == "2"]
    plain = [shaper.blueprint(f) for f in factors if f.op != "power" or f.label != "2"]
    vectors = [*map(shaper.blueprint, squared), *plain]
    if all(vector.column for vector in vectors):
        first, last = vectors[0], vectors[-1]
        match len(squared), len(plain):
            case 0, 1:
                return shaper.times(shaper.ones().T, first), first
            case 0, 2:
                return shaper.times(first.T, last), first
            case 1, 0:
                return shaper.applied("sq", first), first
            case 1, 1:
                weights = Blueprint("diag", (last.rows, last.rows), last)
                return shaper.chain(first.T, weights, first), first
    raise ShapeError("sum takes a vector, or runs over the rows i, as in sum(w[i]*y[i])")
