"""Write linear equations as a person would: unknowns on the left, and no stray factor."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from math import gcd, lcm

from lsqverify.symbolic.forms import expanded, involves, product_of, sum_of, to_term
from lsqverify.symbolic.kernel.algebra import Letter, Monomial, Polynomial, collect, normal
from lsqverify.symbolic.kernel.terms import Expr, Statement, number, zero
from lsqverify.symbolic.minimising.calculus import linear
from lsqverify.symbolic.proof import Proof


def arranged(proof: Proof, term: Expr, own: Expr, variables: Sequence[Expr]) -> tuple[Expr, Expr]:
    """A tidy multiple of a term, in which `own` has a plus sign; and what it was multiplied by."""
    prover = proof.prover()
    poly, factors = normal(prover.simplified(term)), []
    for letter in sorted({x for bag, _ in poly for x in bag if not involves(x.term, variables)}):
        inverted = letter.term.args[0] if letter.term.op == "inv" else None
        if inverted and inverted.op == "size":  # Clear a denominator n.
            poly = _without(poly, letter, inverted)
            factors.append(inverted)
        while poly and all(letter in bag for bag, _ in poly) and prover.invertible(letter.term):
            poly = _without(poly, letter, number(1))
            factors.append(inverted or Expr("inv", letter.term))
    scale = 1 / _common_number(poly, own, variables)
    tidy = to_term({monomial: value * scale for monomial, value in poly.items()}, term.shape)
    return tidy, product_of([number(scale), *factors])


def _without(poly: Polynomial, letter: Letter, otherwise: Expr) -> Polynomial:
    """Remove a scalar letter once from each term, or multiply the terms that lack it."""
    ((extra, _),) = normal(otherwise)
    items = []
    for (bag, word), value in poly.items():
        letters = (Counter(bag) - Counter([letter])).elements() if letter in bag else bag + extra
        items.append(((tuple(sorted(letters)), word), value))
    return collect(items)


def _length(monomial: Monomial) -> int:
    bag, word = monomial
    return sum(len(letter.inside) for letter in bag) + len(word)


def _common_number(poly: Polynomial, own: Expr, variables: Sequence[Expr]) -> Fraction:
    """What to divide by, so that whole numbers and halves stay whole and X'X stands alone."""

    def holding(letters: Sequence[Expr]) -> list[Monomial]:
        found = [m for m in poly if any(involves(x.term, letters) for x in m[0] + m[1])]
        return sorted(found, key=lambda monomial: (_length(monomial), -poly[monomial]))

    if not (monomials := holding([own]) or holding(variables)):
        return Fraction(1)
    common = Fraction(
        gcd(*(value.numerator for value in poly.values())),
        lcm(*(value.denominator for value in poly.values())),
    )
    if common.denominator > 2:
        common = abs(poly[monomials[-1]])
    return common if poly[monomials[0]] > 0 else -common  # In Z'Z − Z'HZ the shortest is positive.


def collected(term: Expr, variables: Sequence[Expr]) -> Statement:
    """term = 0 as A·u + B·v = c."""
    rest, left = term, []
    for variable in variables:
        part = linear(rest, variable)
        rest, values = -part.right, normal(part.matrix).values()
        if any(value > 0 for value in values):
            left.append(part.times(variable))
        elif values:
            left.append(-part._replace(matrix=expanded(-part.matrix)).times(variable))
    return Statement("=", sum_of(left) if left else zero(term.shape), expanded(-rest))
