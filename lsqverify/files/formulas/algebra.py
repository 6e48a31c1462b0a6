"""Multiplies out the right side of a formula: a*b is a + b + a:b."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import chain

from lsqverify import limits
from lsqverify.errors import InputError
from lsqverify.files.formulas.outline import R

Product = tuple[int, ...]
"""The variables of one term, by their numbers."""

_STRENGTH = {"+": 1, "-": 1, "*": 2, "/": 2, "%in%": 3, ":": 4, "^": 5}
_FEWER = "Use fewer interactions."
_MOST_PRODUCTS = 300_000
"""Of terms, in one formula. This refuses (a + … + z)^8 before it has taken long."""


def multiplied_out(
    pieces: Sequence[str | int], others: Sequence[int], dialect: str
) -> list[Product]:
    """A piece is an operator, a bracket, or a variable's number. A dot stands for the others."""
    return _Expansion(pieces, others, dialect).terms()


class _Expansion:
    """`outline_of` has checked the syntax."""

    def __init__(self, pieces: Sequence[str | int], others: Sequence[int], dialect: str) -> None:
        self._pieces, self._others, self._dialect = deque(pieces), others, dialect
        self._products = 0

    def terms(self, least: int = 1) -> list[Product]:
        """Up to a closing bracket, or the first operator whose strength is under `least`."""
        left = self._operand()
        while self._pieces and _STRENGTH.get(str(self._pieces[0]), 0) >= least:
            operator = str(self._pieces.popleft())
            if operator == "^":
                left = self._power(left, int(self._pieces.popleft()))
            else:
                left = self._joined(operator, left, self.terms(_STRENGTH[operator] + 1))
        return left

    def _operand(self) -> list[Product]:
        piece = self._pieces.popleft()
        if isinstance(piece, int):
            return [(piece,)]
        if piece == ".":
            return [(other,) for other in self._others]
        inside = self.terms()
        self._pieces.popleft()  # the closing bracket
        return inside

    def _joined(self, operator: str, left: list[Product], right: list[Product]) -> list[Product]:
        match operator:
            case "+":
                return _distinct(left + right)
            case "-":
                removed = set(map(frozenset, right))
                return [term for term in left if frozenset(term) not in removed]
            case _ if not (left and right):
                raise InputError(f"One side of a {operator!r} in the formula has no term left.")
            case "*":
                return _distinct(left + right + self._crossed(left, right))
            case "/":
                return _distinct(left + self._crossed([tuple(chain(*left))], right))
            case "%in%":
                return self._crossed(left, [tuple(chain(*right))])
        return self._crossed(left, right)

    def _crossed(self, left: list[Product], right: list[Product]) -> list[Product]:
        self._products += len(left) * len(right)
        limits.require_at_most(self._products, _MOST_PRODUCTS, "The count of products", _FEWER)
        return _distinct(tuple(dict.fromkeys(a + b)) for a in left for b in right)

    def _power(self, base: list[Product], exponent: int) -> list[Product]:
        """The same terms in either dialect, but statsmodels lists each lower power first."""
        terms = highest = base
        for _ in range(exponent - 1):
            highest = self._joined(":", base, highest)
            terms = _distinct(terms + highest)
        return highest if self._dialect == R else terms


def _distinct(terms: Iterable[Product]) -> list[Product]:
    """b:a is a:b, and the first of them is kept."""
    kept: dict[frozenset[int], Product] = {}
    for term in terms:
        kept.setdefault(frozenset(term), term)
    limits.require_at_most(len(kept), limits.SYSTEM_SIZE, "The number of terms", _FEWER)
    return list(kept.values())
