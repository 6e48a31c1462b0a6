"""The second-degree part of an objective, in the brackets in which it was written."""

from collections.abc import Mapping

from lsqverify.symbolic.forms import involves, sum_of, transpose_of
from lsqverify.symbolic.kernel.terms import Expr, size


def leading(term: Expr, points: Mapping[Expr, Expr], as_matrix: bool = False) -> Expr:
    """The part of highest degree, with each unknown replaced by its point.

    Multiplied out, ‖Xb + Zc‖² would no longer show that it is a square. With `as_matrix` the points
    are matrices, such as I, and the result is the matrix of the quadratic form.
    """
    _, negative, part = _leading(term, points, as_matrix)
    return -part if negative else part


def _leading(term: Expr, points: Mapping[Expr, Expr], as_matrix: bool) -> tuple[int, bool, Expr]:
    """The degree, whether the sign is minus, and the rest."""
    if term in points:
        return 1, False, points[term]
    if not involves(term, points):
        return 0, False, term
    parts = [_leading(arg, points, as_matrix) for arg in term.args]
    degree, negative, first = parts[0]
    match term.op:
        case "add":
            top = [part for part in parts if part[0] == max(part[0] for part in parts)]
            flipped = top[0][1]
            signed = (rest if minus == flipped else -rest for _, minus, rest in top)
            return top[0][0], flipped, sum_of(signed)
        case "neg":
            return degree, not negative, first
        case "named":
            return parts[0]
        case "transpose":
            return degree, negative, transpose_of(first)
        case "mul":
            other_degree, other_negative, second = parts[1]
            if as_matrix and term.args[0].scalar and degree and not term.args[1].scalar:
                first, second = second, first  # t·x is x·t, where t stands for a row.
            elif as_matrix and degree == other_degree == 1 and term.args[0].scalar:
                first = transpose_of(first)
            return degree + other_degree, negative != other_negative, _times(first, second)
        case "div":
            return degree, negative, Expr("div", first, term.args[1])
        case "sq" | "power":
            square = (
                _times(transpose_of(first), first)
                if as_matrix
                else Expr(term.op, first, label=term.label)
            )
            return 2 * degree, False, square
        case "tr" if as_matrix:
            return parts[0]
        case "sum" if not first.indices:
            return degree, negative, size(*term.args[0].indices) * first
        case "stack":
            return max(part[0] for part in parts), False, _top_blocks(term, parts)
    return degree, negative, Expr(term.op, first)


def _top_blocks(term: Expr, parts: list[tuple[int, bool, Expr]]) -> Expr:
    width = next(rest.cols for degree, _, rest in parts if degree)
    blocks = (
        (-rest if minus else rest) if degree else Expr("zero", shape=(arg.rows, width))
        for arg, (degree, minus, rest) in zip(term.args, parts, strict=True)
    )
    return Expr("stack", *blocks)


def _times(left: Expr, right: Expr) -> Expr:
    for unit, other in ((left, right), (right, left)):
        fits = left.cols == right.rows and not other.scalar
        if unit.op == "identity" and (unit.scalar or fits):
            return other
    return left * right
