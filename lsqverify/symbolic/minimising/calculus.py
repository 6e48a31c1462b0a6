"""SymPy differentiates a quadratic, and solves the linear equations that result.

It is untrusted: SymPy gets some matrix derivatives wrong, so the kernel checks every result.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from operator import mul
from typing import Any, NamedTuple

from lsqverify.errors import InputError
from lsqverify.limits import FORMULA_TERMS, require_at_most
from lsqverify.symbolic.forms import (
    expanded,
    involves,
    is_multiple_of_identity,
    letters_of,
    product_of,
    sum_of,
    to_term,
    transpose_of,
)
from lsqverify.symbolic.kernel.algebra import ONE, UNIT, Letter, Word, flip, normal
from lsqverify.symbolic.kernel.terms import SCALAR, Expr, Shape, identity, number, zero
from lsqverify.symbolic.notation.printing import formula
from lsqverify.symbolic.proving.axioms import sums_as_products

_FACTORS = FORMULA_TERMS // 2
"""SymPy takes about a millisecond for each factor that it differentiates."""


def _without_sums(term: Expr, unknowns: Sequence[Expr]) -> Expr:
    """Scalars come out of a sum by themselves; for a vector it must become a matrix product."""
    if all(unknown.scalar for unknown in unknowns):
        return term
    changes = {}
    for fact in sums_as_products(term):
        changes[expanded(fact.statement.left)] = fact.statement.right
    return expanded(term).replace(changes)


def degree(term: Expr, unknowns: Sequence[Expr]) -> int:
    """Refuses a term that is not a polynomial in the unknowns."""
    names, degrees = " and ".join(formula(unknown).text for unknown in unknowns), [0]
    for monomial in normal(_without_sums(term, unknowns)):
        holders = [each.term for each in letters_of(monomial) if involves(each.term, unknowns)]
        for holder in holders:
            if holder.op == "sum":
                raise InputError(
                    f"A sum over the rows holds {names} in a term that is not quadratic, or has "
                    "more than three factors. Write it with matrices, as in r'*diag(w)*r."
                )
            if holder not in unknowns and transpose_of(holder) not in unknowns:
                raise InputError(
                    f"The objective is not quadratic in {names}: it contains {formula(holder)}."
                )
        degrees.append(len(holders))
    return max(degrees)


class _Translation:
    """SymPy sees each letter, and each thing such as an inverse, as a symbol of its own."""

    def __init__(self) -> None:
        import sympy  # Slow to load, and only objectives need it.

        self.sympy = sympy
        self.terms: dict[Any, Expr] = {}

    def symbol(self, term: Expr, shaped: bool) -> Any:
        """A new name each time, as SymPy would fold WW into a power and then fail."""
        sympy, name = self.sympy, f"a{len(self.terms)}"
        if shaped and not term.scalar:
            shape = (1 if size == "1" else sympy.Symbol(size) for size in term.shape)
            atom = sympy.MatrixSymbol(name, *shape)
        else:
            atom = sympy.Symbol(name, commutative=term.scalar)
        self.terms[atom] = term
        return atom

    def coefficient(self, value: Fraction, letters: Sequence[Letter]) -> Any:
        factors = (self.symbol(letter.term, shaped=False) for letter in letters)
        return self.sympy.Mul(self.sympy.Rational(*value.as_integer_ratio()), *factors)

    def back(self, expression: Any, shape: Shape) -> Expr:
        """`shape` is that of a sum, whose scalar terms are multiples of I."""
        sympy = self.sympy
        if expression in self.terms:
            return self.terms[expression]
        if expression == 0 or isinstance(expression, sympy.ZeroMatrix):
            return zero(shape)
        if isinstance(expression, sympy.Rational):
            return number(Fraction(expression.p, expression.q))
        if isinstance(expression, sympy.Identity):
            return identity(str(expression.rows))
        if isinstance(expression, sympy.Transpose):
            return self.back(expression.arg, (shape[1], shape[0])).T
        if isinstance(expression, sympy.Pow | sympy.MatPow):
            return Expr("power", self.back(expression.base, shape), label=str(expression.exp))
        if isinstance(expression, sympy.Add):
            return sum_of(self.whole(part, shape) for part in expression.args)
        return product_of(self.back(factor, shape) for factor in expression.args)

    def whole(self, expression: Any, shape: Shape) -> Expr:
        term = self.back(expression, shape)
        return term if term.shape == shape else term * identity(shape[0])


def _around(varying: Sequence[Letter], unknown: Expr) -> Word:
    """One matrix product for the 1 × 1 factors that hold a vector, with the vector at its ends."""
    words = [letter.inside for letter in varying]
    if len(words) == 1:
        return words[0]
    first, second = (word if word[0].term == unknown.T else flip(word) for word in words)
    return first + flip(second)


def gradient(objective: Expr, unknown: Expr, unknowns: Sequence[Expr]) -> Expr:
    """With respect to one of the unknowns, of an objective that is quadratic in them."""
    poly = normal(_without_sums(objective, unknowns))
    count = sum(len(letters_of(monomial)) for monomial in poly)
    remedy = "Name parts of the objective by single letters."
    require_at_most(count, _FACTORS, "The number of factors to differentiate", remedy)
    translation = _Translation()
    sympy, variable, slopes = translation.sympy, translation.symbol(unknown, shaped=True), []

    def atom(term: Expr) -> Any:
        if term.op == "transpose":
            return atom(term.args[0]).T
        return variable if term == unknown else translation.symbol(term, shaped=True)

    # Term by term, since SymPy's derivative of a sum of traces is silently wrong.
    for (bag, _), value in poly.items():
        varying = [letter for letter in bag if involves(letter.term, [unknown])]
        if not varying:
            continue
        weight = translation.coefficient(value, [letter for letter in bag if letter not in varying])
        if unknown.scalar:
            part = variable ** len(varying)
        elif unknown.cols == "1":
            part = reduce(mul, (atom(letter.term) for letter in _around(varying, unknown)))
        else:
            products = (reduce(mul, (atom(x.term) for x in letter.inside)) for letter in varying)
            part = reduce(mul, map(sympy.Trace, products))
        slopes.append(weight * part.diff(variable))
    try:
        parts = [translation.whole(slope, unknown.shape) for slope in slopes]
    except (TypeError, AttributeError):  # SymPy left an array or a trace in its result.
        raise InputError(
            f"SymPy cannot differentiate this objective by {formula(unknown)}."
        ) from None
    return expanded(sum_of([zero(unknown.shape), *parts]))


class Linear(NamedTuple):
    """A term written as matrix·unknown − right, or as unknown·matrix − right."""

    matrix: Expr
    right: Expr
    on_left: bool = True

    def times(self, unknown: Expr) -> Expr:
        """With λI·b written as λb."""
        poly = normal(self.matrix)
        if poly == ONE:
            return unknown
        if is_multiple_of_identity(poly):
            return to_term(poly, SCALAR) * unknown
        return self.matrix * unknown if self.on_left else unknown * self.matrix


def linear(term: Expr, unknown: Expr) -> Linear:
    """Collect a term that is linear in an unknown. SymPy sees symbols that do not commute."""
    translation = _Translation()
    variable, parts, sides = translation.symbol(unknown, shaped=False), [], set()
    for (bag, word), value in normal(_without_sums(term, [unknown])).items():
        inner = [] if unknown.scalar else [x for x in bag if involves(x.term, [unknown])]
        for letter in inner:  # u(v'b) is uv'·b.
            word += letter.inside if letter.inside[-1].term == unknown else flip(letter.inside)
        letters = [letter for letter in bag if letter not in inner] + list(word)
        if any(involves(letter.term, [unknown]) for letter in word):
            sides.add((word[-1].term == unknown, word[0].term == unknown))
        atoms = (
            variable if x.term == unknown else translation.symbol(x.term, False) for x in letters
        )
        parts.append(translation.sympy.Mul(translation.coefficient(value, ()), *atoms))
    on_left = all(last for last, _ in sides)
    if not on_left and not all(first for _, first in sides):
        raise InputError(
            f"{formula(unknown)} is multiplied from both sides, or transposed, so its normal "
            "equations have no closed form here."
        )
    whole = translation.sympy.Add(*parts)
    constant = whole.subs(variable, 0)
    shape = (term.rows, unknown.rows) if on_left else (unknown.cols, term.cols)
    matrix = translation.whole((whole - constant).expand().subs(variable, 1), shape)
    return Linear(
        expanded(matrix), expanded(translation.whole((-constant).expand(), term.shape)), on_left
    )


def solution(equation: Linear) -> Expr:
    """The unknown's closed form, if the matrix is invertible."""
    matrix, right, on_left = equation
    poly = normal(matrix)
    if set(poly) == {UNIT}:
        return expanded(number(1 / poly[UNIT]) * right)
    if is_multiple_of_identity(poly):
        return Expr("div", right, to_term(poly, SCALAR))
    undo = Expr("inv", matrix)
    product = undo * right if on_left else right * undo
    return expanded(product) if len(normal(right)) <= 1 else product


def completed_square(term: Expr, unknown: Expr) -> tuple[Expr, Expr]:
    """Propose the square that a quadratic is built round, and what is left at its centre."""
    if degree(term, [unknown]) != 2:
        raise InputError("Only a quadratic has a square to complete.")
    half = linear(number(Fraction(1, 2)) * gradient(term, unknown, [unknown]), unknown)
    centre = solution(half)
    square = transpose_of(unknown - centre) * half.matrix * (unknown - centre)
    return square, term.replace({unknown: centre})
