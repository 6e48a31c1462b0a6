"""The order of a formula's terms, and which factors in them keep every level.

A factor loses a level to its contrast where the rest of the model already spans that column. R and
statsmodels decide this by different rules, which agree when every interaction has its margins.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple, TypeAlias

from lsqverify.files.formulas.variables import Category, Variable


class Coded(NamedTuple):
    variable: Variable
    full: bool = False
    """Whether a factor keeps a column for every level."""


Interaction: TypeAlias = tuple[Coded, ...]
"""Its columns are all products of one column of each variable, the first varying fastest."""


def coded_as_r(
    terms: Sequence[Sequence[Variable]], order: Sequence[Variable], intercept: bool
) -> list[Interaction]:
    """`order` is that in which the formula first names its variables."""
    places = {variable: place for place, variable in enumerate(order)}
    spanned: set[frozenset[Variable]] = {frozenset()}
    needs_constant, coded = not intercept, []
    for term in sorted(terms, key=len):
        parts = []
        for variable in sorted(term, key=places.__getitem__):
            is_factor = isinstance(variable, Category)
            full = frozenset(term) - {variable} not in spanned or needs_constant
            parts.append(Coded(variable, is_factor and full))
            needs_constant = needs_constant and not is_factor
        coded.append(tuple(parts))
        spanned.update(map(frozenset, _subsets(term)))
    return coded


def coded_as_statsmodels(terms: Sequence[Sequence[Variable]], intercept: bool) -> list[Interaction]:
    """Terms are grouped by their numeric part, and each adds only what its group still lacks."""
    groups: dict[frozenset[Variable], list[Sequence[Variable]]] = {frozenset(): []}
    for term in terms:
        key = frozenset(v for v in term if not isinstance(v, Category))
        groups.setdefault(key, []).append(term)
    coded = []
    for numeric, group in groups.items():
        spanned: set[frozenset[Variable]] = {frozenset()} if intercept and not numeric else set()
        for term in sorted(group, key=len):
            subsets = map(frozenset, _subsets([v for v in term if v not in numeric]))
            lacking = [subset for subset in subsets if subset not in spanned]
            spanned.update(lacking)
            for piece in _merged([frozenset(map(Coded, subset)) for subset in lacking]):
                full = dict(piece) | dict.fromkeys(numeric, False)
                coded.append(tuple(Coded(v, full[v]) for v in term if v in full))
    return coded


def _subsets(term: Sequence[Variable]) -> list[tuple[Variable, ...]]:
    return [subset for size in range(len(term) + 1) for subset in combinations(term, size)]


def _merged(pieces: list[frozenset[Coded]]) -> list[frozenset[Coded]]:
    """A piece, and the same piece times a factor's contrasts, are it times every level."""
    while True:
        pairs = combinations(range(len(pieces)), 2)
        for short, long in pairs:
            if len(pieces[long]) == len(pieces[short]) + 1 and pieces[short] < pieces[long]:
                (extra,) = pieces[long] - pieces[short]
                pieces[long] = pieces[short] | {Coded(extra.variable, full=True)}
                del pieces[short]
                break
        else:
            return pieces
