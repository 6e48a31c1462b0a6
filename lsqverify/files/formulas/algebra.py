"""Multiplies out the right side of a formula: a*b is a + b + a:b.

formulaic's parser does the algebra, on placeholders. It never sees a user's text, which its
evaluator would run as Python.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import mul
from typing import Any

from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.types import Operator, OrderedSet

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.files.formulas.outline import R

_FEWER = "Use fewer interactions."
_MOST_PRODUCTS = 300_000
"""Of terms, in one formula. Each takes a few microseconds."""
_BETWEEN_PRODUCT_AND_COLON = 250
"""The precedence of R's %in%, on formulaic's scale."""


def multiplied_out(
    pieces: Sequence[str | int], others: Sequence[int], dialect: str
) -> list[list[int]]:
    """Each term's variables. A piece is an operator, or a variable's number; "." is the others."""
    text = " ".join(piece if isinstance(piece, str) else f"v{piece}" for piece in pieces)
    context = {
        "__formulaic_variables_available__": [f"v{number}" for number in others],
        "__formulaic_variables_used_lhs__": [],
    }
    parser = DefaultFormulaParser(include_intercept=False)
    _Expansion(dialect).take_over(parser.operator_resolver.operator_table)
    try:
        terms = parser.get_terms(text, context=context).root
    except FormulaicError as error:
        raise InputError("The right side of the formula has a bracket or term missing.") from error
    return [[int(factor.expr[1:]) for factor in term.factors] for term in terms]


class _Expansion:
    """Refuses an expansion such as (a + … + z)^8 before it starts."""

    def __init__(self, dialect: str) -> None:
        self._dialect, self._products = dialect, 0

    def take_over(self, operators: dict[str, list[Operator]]) -> None:
        for symbol in ("+", "*", "/", ":", "^", "in"):
            (old,) = (operator for operator in operators[symbol] if operator.arity == 2)
            apply = {"in": _within, "^": self._power}.get(symbol, old.to_terms)
            operators[symbol] = [
                Operator(
                    symbol,
                    arity=2,
                    precedence=_BETWEEN_PRODUCT_AND_COLON if symbol == "in" else old.precedence,
                    associativity=old.associativity,
                    to_terms=partial(self._bounded, symbol, apply),
                )
            ]

    def _bounded(self, symbol: str, apply: Callable[..., Any], left: Any, right: Any) -> Any:
        if symbol not in "+^":
            if not (left and right):
                raise InputError(f"One side of a {symbol!r} in the formula has no term left.")
            self._products += len(left) * len(right)
        limits.require_at_most(self._products, _MOST_PRODUCTS, "The count of products", _FEWER)
        terms = apply(left, right)
        limits.require_at_most(len(terms), limits.SYSTEM_SIZE, "The number of terms", _FEWER)
        return terms

    def _power(self, base: Any, exponent: Any) -> Any:
        """The same terms in either dialect, but statsmodels lists each lower power first."""
        terms = highest = base
        for _ in range(int(str(next(iter(exponent)))) - 1):
            highest = self._bounded(":", _crossed, base, highest)
            terms |= highest
        return highest if self._dialect == R else terms


def _crossed(left: Any, right: Any) -> Any:
    return OrderedSet(a * b for a in left for b in right)


def _within(nested: Any, parents: Any) -> Any:
    """R's b %in% a is b:a alone, where formulaic would add a."""
    return OrderedSet(term * reduce(mul, parents) for term in nested)
