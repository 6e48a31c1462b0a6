"""Guess a sum of squares for the gap of an inequality. Untrusted: the guess is proved afterwards.

The squares are w'Mw, where M is known to be semidefinite and w is a piece of the gap, or the sum
or difference of two. A non-negative fit on sample values picks the few that add up to the gap.
That finds the projections and Schur complements behind the usual inequalities of regression.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, islice
from typing import Any, NamedTuple

import numpy as np

from lsqverify.symbolic.forms import (
    expanded,
    inverted_in,
    parts_of,
    product_of,
    sum_of,
    transpose_of,
    untransposed,
)
from lsqverify.symbolic.kernel.algebra import Word, chain, flip, normal, same
from lsqverify.symbolic.kernel.terms import Expr, Statement, identity, number, places_of
from lsqverify.symbolic.kernel.values import World
from lsqverify.symbolic.proving.prover import Prover
from lsqverify.symbolic.proving.sampling import worlds

_SAMPLES, _PIECES, _MIDDLES, _WEIGHTS = 90, 48, 12, 12
"""Enough for the textbook inequalities, and few enough to fit in about a second."""
_LEAST_SHARE = 1 / 16
"""A square is dropped if even this multiple of it exceeds the gap on some sample."""
_ROUNDING = 1e-9
_DENOMINATOR = 24
_PAIRED, _PAIRS = 2_000, 8
"""So many of the simplest squares are tried two at a time, and so many likely pairs fitted."""


class _Square(NamedTuple):
    weight: Expr
    middle: Expr
    first: Expr
    second: Expr | None = None
    subtracted: bool = False

    def term(self, share: Fraction, traced: bool) -> Expr:
        w = self.first
        if self.second:
            w = w - self.second if self.subtracted else w + self.second
        plain = self.middle.op == "identity"
        if w == number(1) or w.op == "identity":
            form = self.middle if not self.middle.scalar or w.scalar else self.middle * w
        elif plain and (traced or w.cols == "1"):
            form = Expr("power", w, label="2") if w.scalar else Expr("sq", w)
        else:
            flipped = w if same(w.T, w) else transpose_of(w)
            form = flipped * w if plain else flipped * self.middle * w
        form = Expr("tr", form) if traced and not form.scalar else form
        return product_of([f for f in (number(share), self.weight) if f != number(1)] + [form])


def _endings(word: Word) -> Iterator[Word]:
    """The ends of a word, and those that appear when an inverse S⁻¹ is read as S⁻¹SS⁻¹."""
    for k, letter in enumerate(word):
        yield word[k:]
        if (inner := untransposed(letter.term)).op == "inv":
            for _, inside in normal(inner.args[0]):
                for way in (inside, flip(inside)):
                    yield from (way[j:] + word[k:] for j in range(1, len(way)))


def _has_value(part: Expr, gap: Expr) -> bool:
    """Wherever the gap has one: it is not from inside a sum or an expectation."""
    return part.indices <= gap.indices and not part.random


def _pieces(gap: Expr, known: Sequence[Expr]) -> list[Expr]:
    """What the squares are made of, the likeliest first."""
    found = [number(1) if gap.scalar else identity(gap.cols)]
    for bag, word in normal(gap):
        insides = [letter.inside for letter in bag if letter.inside] if gap.scalar else [word]
        ways = [way for inside in insides for way in (inside, flip(inside))]
        found += [chain(end) for way in ways for end in _endings(way)]
        if gap.scalar:
            found += [letter.term for letter in bag]
            ends = [chain(way[-1:]) for way in ways if way[-1].term.cols == "1"]
            if len(insides) > 1:  # (u'u)(v'v) − (u'v)² is half the squared size of uv' − vu'.
                found += [u * v.T for u in ends for v in ends]
    found += [
        p for p in parts_of(gap) if p.op in ("add", "named") and p.cols == gap.cols and p != gap
    ]
    for inverted in inverted_in(gap, *known):
        fitting = [w for w in found if w.rows == inverted.cols != "1"]
        found += [Expr("inv", inverted) * w for w in fitting[:_WEIGHTS]]
    for stack in (part for part in parts_of(*known) if part.op == "stack"):
        found += [place * w for place in places_of(stack) for w in found if w.rows == place.cols]
    distinct = {(w.shape, frozenset(normal(w).items())): w for w in reversed(found) if normal(w)}
    usable = [w for w in dict.fromkeys(found) if w in distinct.values() and _has_value(w, gap)]
    return [w if w.op in ("add", "named") else expanded(w) for w in usable[:_PIECES]]


def _signed(prover: Prover, gap: Expr, known: Sequence[Expr]) -> tuple[list[Expr], list[Expr]]:
    """The semidefinite matrices, and the products of nonnegative scalars, that are to hand."""
    parts = [p for p in parts_of(gap, *known) if p.op in ("symbol", "inv", "size", "named", "diag")]
    parts += [*known, *(Expr("inv", each) for each in inverted_in(gap))]
    usable = [p for p in dict.fromkeys(parts) if p.rows == p.cols and _has_value(p, gap)]
    signed = [p for p in usable if not same(p, gap) and prover.sign(p)]
    scalars = [p for p in signed if p.scalar]
    weights = [
        product_of(factors)
        for count in (1, 2, 3, 4)
        for factors in combinations_with_replacement(scalars[:_WEIGHTS], count)
    ]
    for bag, _ in normal(gap):  # The gap's own scalar factors are likely to recur.
        if factors := [letter.term for letter in bag if letter.term in scalars]:
            weights += [product_of([*factors, *extra]) for extra in ([], *([s] for s in scalars))]
            weights.insert(0, product_of(factors))
    kept = list(dict.fromkeys([number(1), *weights]))[: 3 * _WEIGHTS]
    return [p for p in signed if not p.scalar][:_MIDDLES], kept


def _floats(world: World, term: Expr) -> Any:
    return np.array([[float(entry) for entry in row] for row in world.value(term).tolist()])


def guess_squares(gap: Expr, prover: Prover, hypotheses: Sequence[Statement]) -> Expr | None:
    known = [h.gap for h in hypotheses if h.relation not in ("=", "invertible")]
    pieces = _pieces(gap, known)
    middles, weights = _signed(prover, gap, known)
    groups = [
        (middle, [w for w in pieces if w.shape == shape])
        for shape in dict.fromkeys(w.shape for w in pieces)
        for middle in (identity(shape[0]), *(m for m in middles if m.rows == shape[0]))
    ]
    forms = [
        square
        for middle, group in groups
        for square in (
            *(_Square(number(1), middle, w) for w in group),
            *(_Square(number(1), middle, u, v, True) for u, v in combinations(group, 2)),
            *(_Square(number(1), middle, u, v) for u, v in combinations(group, 2)),
        )
    ]
    rng, targets, rows = np.random.default_rng(0), [], []
    sampled = worlds(hypotheses, [gap, *pieces, *middles, *weights], each=2)
    for world in islice(sampled, _SAMPLES):
        for case in islice(world.cases(gap), 2):
            value = _floats(case, gap)
            for _ in range(1 if gap.scalar else 2):
                v = np.ones((1, 1)) if gap.scalar else rng.normal(size=(len(value), 1))
                squares = np.concatenate([_sample(case, *group, v) for group in groups])
                scales = [_floats(case, weight).item() for weight in weights]
                rows.append(np.outer(scales, squares).ravel())
                targets.append((v.T @ value @ v).item())
    if not rows:
        return None
    shares = _fit(np.array(rows), np.array(targets))
    chosen = ((divmod(column, len(forms)), share) for column, share in shares.items())
    parts = [
        forms[form]._replace(weight=weights[weight]).term(share, traced=gap.scalar)
        for (weight, form), share in chosen
    ]
    return sum_of(parts) if parts else None


def _fit(table: Any, target: Any) -> dict[int, Fraction]:
    """Positive multiples of a few columns that add up to the target; none if there are none."""
    from scipy.optimize import nnls  # Slow to load, and few claims need it.

    noise = _ROUNDING * (1 + np.abs(target) + np.median(np.abs(table), axis=1))
    within = (_LEAST_SHARE * table <= (target + noise)[:, None]).all(axis=0)
    positive = target > noise
    usable = np.flatnonzero(within & (table > noise[:, None])[positive].any(axis=0))
    if not len(usable):
        return {}
    relative = table[np.ix_(positive, usable)] / target[positive, None]
    # Of squares that are in proportion on every sample, the first is the simplest.
    _, firsts = np.unique(np.round(relative / relative.max(axis=0), 6), axis=1, return_index=True)
    usable, relative = usable[np.sort(firsts)], relative[:, np.sort(firsts)]
    for columns in (*islice(_pairs(relative), _PAIRS), list(range(len(usable)))):
        fitted, _ = nnls(relative[:, columns], np.ones(len(relative)), maxiter=100 * len(relative))
        shares = [Fraction(share).limit_denominator(_DENOMINATOR) for share in fitted]
        if np.allclose(relative[:, columns] @ np.array(shares, dtype=float), 1, rtol=1e-6):
            return {
                int(usable[k]): share for k, share in zip(columns, shares, strict=True) if share
            }
    return {}


def _pairs(relative: Any) -> Iterator[list[int]]:
    """One column that is constant, or two whose sum can be; the simplest first.

    Among many columns a fit has many answers, and rounding would choose between them.
    """
    centred = relative - relative.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    constant = lengths <= _ROUNDING * np.linalg.norm(relative, axis=0)
    yield from ([int(k)] for k in np.flatnonzero(constant))
    directions = (centred / np.where(constant, np.inf, lengths))[:, :_PAIRED]
    opposite = np.tril(directions.T @ directions < _ROUNDING - 1)
    yield from ([int(first), int(second)] for second, first in np.argwhere(opposite))


def _sample(world: World, middle: Expr, group: list[Expr], v: Any) -> Any:
    """The value of each square of a group, in the order in which they were listed."""
    values = np.array([_floats(world, w) for w in group])
    values = values * v if v.size == 1 else values @ v
    gram = np.einsum("aik,ij,bjk->ab", values, _floats(world, middle), values)
    own, (first, second) = np.diag(gram), np.triu_indices(len(group), 1)
    both, cross = own[first] + own[second], 2 * gram[first, second]
    return np.concatenate([own, both - cross, both + cross])
