"""Rearrange terms for proposals and for display. Untrusted."""

from collections.abc import Iterable
from functools import reduce

from lsqverify.symbolic.kernel.algebra import Polynomial
from lsqverify.symbolic.kernel.terms import SCALAR, Shape, Term, identity, number, zero


def product_of(factors: Iterable[Term]) -> Term:
    return reduce(Term.__mul__, factors)


def sum_of(terms: Iterable[Term]) -> Term:
    return reduce(Term.__add__, terms)


def to_term(poly: Polynomial, shape: Shape) -> Term:
    """Write a normal form as a term, with the positive and longer parts first."""
    parts = []
    for (bag, word), value in sorted(poly.items(), key=lambda e: (e[1] < 0, -len(e[0][1]), e[0])):
        factors = [letter.term for letter in bag + word]
        if not word and shape != SCALAR:
            factors.append(identity(shape[0]))
        if abs(value) != 1 or not factors:
            factors.insert(0, number(abs(value)))
        parts.append(product_of(factors) if value > 0 else -product_of(factors))
    return zero(shape) if not parts else parts[0] if len(parts) == 1 else Term("add", *parts)


def factors_of(term: Term) -> list[Term]:
    """The factors of a product, with transposes moved onto them."""
    if term.op == "mul":
        return [factor for arg in term.args for factor in factors_of(arg)]
    if term.op == "transpose":
        return [transpose_of(factor) for factor in reversed(factors_of(term.args[0]))]
    return [term]


def transpose_of(term: Term) -> Term:
    if term.scalar or term.op == "identity" or term.kind == "symmetric":
        return term
    return term.args[0] if term.op == "transpose" else term.T


def symbols_in(*terms: Term) -> list[Term]:
    return list(dict.fromkeys(t for term in terms for t in term.walk() if t.op == "symbol"))


def inverted_in(*terms: Term) -> list[Term]:
    """What the terms invert or divide by, the inner ones first."""
    parts = (part for term in terms for part in term.walk())
    return list(dict.fromkeys(part.args[-1] for part in parts if part.op in ("inv", "div")))
