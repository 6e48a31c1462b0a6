"""Equations as rewriting rules. A bounded Buchberger completion adds the rules that they imply.

A rule replaces its heaviest monomial, its head, by the rest. Where two heads overlap, the two ways
of rewriting the overlap give a new equation. Each use of a rule is kept as a `Move`, so that the
kernel can check the whole computation afterwards.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import count, product
from typing import NamedTuple

from lsqverify.caching import cached_property
from lsqverify.symbolic.forms import letters_of, to_term, untransposed
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.algebra import (
    ONE,
    Letter,
    Monomial,
    Polynomial,
    Word,
    chain,
    flip,
    normal,
    plus,
    times,
    trace,
    transposed,
)
from lsqverify.symbolic.kernel.rules import Fact, Use
from lsqverify.symbolic.kernel.terms import SCALAR, Shape, number, that

_FUNCTION_WEIGHT, _MOMENT_WEIGHT = 8, 40
"""Heavier than the few matrices that a hypothesis is likely to give as the value."""


@lru_cache(maxsize=4096)
def _weight(letter: Letter) -> int:
    """Heavy things are rewritten into light ones: functions into matrices into vectors."""
    term = untransposed(letter.term)
    if letter.inside:
        return sum(map(_weight, letter.inside))
    if term.op in ("pinv", "E", "norm1", "norminf", "sum"):
        inner = max((rank(monomial)[0] for monomial in normal(term.args[0])), default=0)
        if term.op != "E":
            return _FUNCTION_WEIGHT + inner
        # Fixed factors leave an expectation, and second moments are written in first ones.
        degree = sum(part.kind == "random" for part in term.args[0].walk())
        return _MOMENT_WEIGHT * degree**2 + 2 * inner
    return 0 if term.scalar else 1 if "1" in term.shape else 3


@lru_cache(maxsize=65536)
def rank(monomial: Monomial) -> tuple[int, int, list[Letter], int, Word, Word]:
    """The first three keys do not change when a word moves into a scalar or is transposed."""
    bag, word = monomial
    letters = sorted(min(letter, letter.flipped) for letter in letters_of(monomial))
    return sum(map(_weight, letters)), len(letters), letters, len(word), word, bag


class Move(NamedTuple):
    """A multiple of a lemma: the fields of a kernel `Use`, in normal form."""

    lemma: "Lemma"
    outer: Polynomial = ONE
    left: Word = ()
    right: Word = ()
    transposed: bool = False
    traced: bool = False

    def expand(self) -> Polynomial:
        inner = transposed(self.lemma.poly) if self.transposed else self.lemma.poly
        if self.left:
            inner = times({((), self.left): Fraction(1)}, inner)
        if self.right:
            inner = times(inner, {((), self.right): Fraction(1)})
        return times(self.outer, trace(inner, self.lemma.shape[0]) if self.traced else inner)

    def scaled(self, factor: Fraction) -> "Move":
        return self._replace(outer={key: value * factor for key, value in self.outer.items()})

    def use(self, shape: Shape) -> Use:
        left, right = (chain(word) if word else number(1) for word in (self.left, self.right))
        fact = self.lemma.replay()
        inner = left * (fact.gap.T if self.transposed else fact.gap) * right
        outer = to_term(self.outer, shape if self.traced or inner.scalar else SCALAR)
        return Use(fact, outer, left, right, self.transposed, self.traced)


@dataclass(eq=False)
class Lemma:
    """A polynomial that is zero: a known fact, or the sum of its moves."""

    poly: Polynomial
    shape: Shape
    moves: list[Move] = field(default_factory=list)
    fact: Fact | None = None

    @cached_property
    def head(self) -> Monomial:
        return max(self.poly, key=rank)

    def replay(self) -> Fact:
        if self.fact is None:
            uses = [move.use(self.shape) for move in self.moves]
            self.fact = rules.algebra(that(to_term(self.poly, self.shape), "="), uses)
        return self.fact


def _without(bag: Word, part: Word) -> Word:
    return tuple((Counter(bag) - Counter(part)).elements()) if part else bag


def _places(word: Word, part: Word) -> Iterator[tuple[Word, Word]]:
    for k in range(len(word) - len(part) + 1):
        if word[k : k + len(part)] == part:
            yield word[:k], word[k + len(part) :]


def _matches(rule: Lemma, monomial: Monomial) -> Iterator[Move]:
    """The multiples of a rule that have this monomial where the rule has its head."""
    (bag, word), (head_bag, head) = monomial, rule.head
    if any(bag.count(letter) < head_bag.count(letter) for letter in head_bag):
        return
    rest, one = _without(bag, head_bag), Fraction(1)
    if not head:
        if rule.shape == SCALAR:
            yield Move(rule, {(rest, word): one})
        return
    for left, right in _places(word, head):
        yield Move(rule, {(rest, ()): one}, left, right)
    for k, letter in enumerate(rest):
        inside, traced = letter.inside, letter.term.op == "tr"
        if len(inside) >= len(head):
            outer: Polynomial = {(rest[:k] + rest[k + 1 :], word): one}
            for way, turn in product((inside, flip(inside)), range(len(inside) if traced else 1)):
                for left, right in _places(way[turn:] + way[:turn], head):
                    yield Move(rule, outer, left, right, traced=traced)
    yield from _matches_across(rule, rest, word)


def _halves(word: Word) -> tuple[Word, Word]:
    """Split a word into a column and a row, either of which may be empty; or return nothing."""
    cut = next((k for k, letter in enumerate(word) if letter.term.rows == "1"), None)
    if cut is not None:
        return word[:cut], word[cut:]
    return (word if word and word[-1].term.cols == "1" else ()), ()


def _matches_across(rule: Lemma, bag: Word, word: Word) -> Iterator[Move]:
    """A head uv' hides in u·(v'w), as the normal form has moved the scalar v'w out."""
    (u, v), (column, row), one = _halves(rule.head[1]), _halves(word), Fraction(1)
    if not (u and v):
        return
    products = [(k, letter.inside) for k, letter in enumerate(bag) if letter.term.op == "mul"]
    ways = [(k, way) for k, inside in products for way in (inside, flip(inside))]
    for k, way in ways:
        outer: Polynomial = {(bag[:k] + bag[k + 1 :], ()): one}
        if way[-len(u) :] == u and row[: len(v)] == v:
            yield Move(rule, outer, column + way[: -len(u)], row[len(v) :])
        if way[: len(v)] == v:
            if column[-len(u) :] == u:
                yield Move(rule, outer, column[: -len(u)], way[len(v) :] + row)
            for j, other in ways:
                if j != k and other[-len(u) :] == u:
                    rest = _without(bag, (bag[j], bag[k]))
                    yield Move(rule, {(rest, word): one}, other[: -len(u)], way[len(v) :])


def _overlaps(first: Lemma, second: Lemma) -> Iterator[tuple[Move, Move, Shape]]:
    """Pairs of multiples whose heads coincide."""
    (bag, word), (other_bag, other) = first.head, second.head
    extra, other_extra, one = _without(other_bag, bag), _without(bag, other_bag), Fraction(1)
    mine: Polynomial = {(extra, ()): one}
    theirs: Polynomial = {(other_extra, ()): one}
    if not other:
        if second.shape == SCALAR and set(bag) & set(other_bag):
            yield Move(first, mine), Move(second, {(other_extra, word): one}), first.shape
        return
    for k in range(1, min(len(word), len(other))):
        if word[-k:] == other[:k]:
            shape = first.shape[0], second.shape[1]
            yield Move(first, mine, (), other[k:]), Move(second, theirs, word[:-k]), shape
    if extra:
        for left, right in _places(word, other):
            yield Move(first, mine), Move(second, theirs, left, right), first.shape


class Completion:
    def __init__(self, equations: Sequence[Fact], budget: int) -> None:
        self.rules: list[Lemma] = []
        self.queue: list[tuple[int, int, Lemma]] = []
        self.work, self.budget, self.ticket = 0, budget, count()
        for fact in equations:
            self.push(Lemma(normal(fact.gap), fact.gap.shape, fact=fact), urgent=True)

    def push(self, lemma: Lemma, urgent: bool = False) -> None:
        if lemma.poly:
            priority = 0 if urgent else 1 + rank(lemma.head)[0]
            heapq.heappush(self.queue, (priority, next(self.ticket), lemma))

    def rewrite(self, monomial: Monomial, rules: Sequence[Lemma]) -> tuple[Move, Polynomial] | None:
        for rule in rules:
            self.work += 1
            for move in _matches(rule, monomial):
                multiple = move.expand()
                self.work += 5 * len(multiple)
                if multiple and max(multiple, key=rank) == monomial:
                    return move, multiple
        return None

    def reduce(self, poly: Polynomial, only: Lemma | None = None) -> tuple[Polynomial, list[Move]]:
        """Return what is left of a polynomial after adding the moves to it."""
        moves, stuck = [], set[Monomial]()
        while self.work < self.budget and (live := poly.keys() - stuck):
            monomial = max(live, key=rank)
            self.work += len(live)
            if found := self.rewrite(monomial, [only] if only else self.rules):
                factor = -poly[monomial] / found[1][monomial]
                moves.append(found[0].scaled(factor))
                poly = plus(poly, {key: value * factor for key, value in found[1].items()})
            else:
                stuck.add(monomial)
        return poly, moves

    def advance(self) -> bool:
        """Add one rule, if there is one to add."""
        while self.queue and self.work < self.budget:
            lemma = heapq.heappop(self.queue)[2]
            poly, moves = self.reduce(lemma.poly)
            if poly:
                self.adopt(Lemma(poly, lemma.shape, [Move(lemma), *moves]) if moves else lemma)
                return True
        return False

    def adopt(self, rule: Lemma) -> None:
        mirror = Move(rule, transposed=True)
        self.push(Lemma(mirror.expand(), (rule.shape[1], rule.shape[0]), [mirror]), urgent=True)
        for old in [old for old in self.rules if next(_matches(rule, old.head), None)]:
            self.rules.remove(old)
            self.push(old, urgent=True)
        self.rules.append(rule)
        for other in self.rules:
            for a, b, shape in (*_overlaps(rule, other), *_overlaps(other, rule)):
                if self.work >= self.budget:
                    return
                moves = [a.scaled(1 / a.lemma.poly[a.lemma.head])]
                moves.append(b.scaled(-1 / b.lemma.poly[b.lemma.head]))
                self.work += 5 * (len(rule.poly) + len(other.poly))
                self.push(Lemma(plus(*(move.expand() for move in moves)), shape, moves))
