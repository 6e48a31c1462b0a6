"""Pick out the kernel's built-in facts that bear on some terms. Untrusted."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from lsqverify.symbolic.forms import (
    as_vector,
    entries_of_sum,
    expanded,
    factors_of,
    parts_of,
)
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.algebra import Letter, Word, chain, flip, normal
from lsqverify.symbolic.kernel.rules import Fact, Use
from lsqverify.symbolic.kernel.terms import Expr, Statement, identity, number, places_of, that


def _sums_in(term: Expr) -> list[Letter]:
    return sorted({letter for bag, _ in normal(term) for letter in bag if letter.term.op == "sum"})


def sums_as_products(term: Expr) -> Iterator[Fact]:
    """For each Σ vᵢ, Σ uᵢvᵢ or Σ wᵢuᵢvᵢ in the normal form, its matrix form."""
    for vectors in map(entries_of_sum, _sums_in(term)):
        if len(vectors) == 1:
            yield rules.dot(Expr("ones", shape=vectors[0].shape), vectors[0])
        elif len(vectors) in (2, 3):
            yield rules.dot(*sorted(vectors, key=lambda v: v.label.startswith("w")))


def with_matrices(term: Expr) -> Expr:
    """With each Σ rᵢ² and Σ wᵢrᵢ² written as ‖r‖² and r'diag(w)r, keeping the brackets."""
    changes = {}
    for part in parts_of(term):
        if part.op == "sum":
            *weights, square = factors_of(part.args[0])
            (rows,) = part.args[0].indices
            if square.op == "power" and square.label == "2" and len(weights) <= 1:
                r, *w = (as_vector(entry, rows) for entry in (square.args[0], *weights))
                if r and not w:
                    changes[part] = Expr("sq", r)
                elif r and w[0]:
                    changes[part] = r.T * Expr("diag", w[0]) * r
    return term.replace(changes)


def _weighted_sums(w: Expr, parts: list[Expr]) -> Iterator[Fact]:
    """1'diag(w)v = w'v, as both are the same sum."""
    ones = Expr("ones", shape=w.shape)
    if ones not in parts or w.indices or w == ones:
        return
    for v in parts:
        if v.op in ("symbol", "ones") and v.shape == w.shape:
            weighted, plain = rules.dot(ones, v, w), rules.dot(w, v)
            law = Statement("=", weighted.statement.right, plain.statement.right)
            yield rules.algebra(law, [Use(plain), Use(weighted, number(-1))])


def _traces(term: Expr) -> Iterator[Fact]:
    """For each Σ Aᵢᵢ in the normal form, that it is a trace."""
    for letter in _sums_in(term):
        (((entry, *others), _),) = normal(letter.term.args[0])
        word = entry.inside
        if not others and word and word[0].term.op == "row" and word[-1] == word[0].flipped:
            middle = chain(word[1:-1]) if word[1:-1] else identity(word[0].term.cols)
            if not middle.indices:
                yield rules.diagonal_sum(middle)


def _split(word: Word) -> tuple[Expr, Expr, Expr]:
    """The fixed start of a word, its random middle and its fixed end."""
    random = [k for k, letter in enumerate(word) if letter.term.random]
    start, middle, end = word[: random[0]], word[random[0] : random[-1] + 1], word[random[-1] + 1 :]
    return chain(start) if start else number(1), chain(middle), chain(end) if end else number(1)


def _one_word(bag: Word, word: Word) -> tuple[Word, bool] | None:
    """A product with its random vectors side by side, and whether to take its trace."""
    ways = [w if w[-1].term.random else flip(w) for w in (x.inside or (x,) for x in bag)]
    if not bag:
        return word, False
    if len(bag) == 2 and not word and all(way[-1].term.cols == "1" for way in ways):
        return ways[0] + flip(ways[1]), False
    if len(bag) == 1 and word and word[-1].term.cols == "1" and bag[0].term.op != "tr":
        return word + flip(ways[0]), False
    if len(bag) == 1 and word and word[0].term.rows == "1" and bag[0].term.op != "tr":
        return ways[0] + word, False
    if len(bag) == 1 and not word:
        (way,) = ways
        if len(way) > 1 and way[0].term.random:  # z'Mz = tr(Mzz')
            return way[1:] + way[:1], True
        return way, bag[0].term.op == "tr"
    return None


def _expectations(body: Expr) -> Iterator[Fact]:
    """For each term of an expectation, the equation that takes its fixed factors out."""
    for bag, word in normal(body):
        varying = tuple(letter for letter in bag if letter.term.random)
        if len(varying) == 1 and not word and varying[0].term.op == "sum":
            for law in sums_as_products(varying[0].term):
                yield rules.mean(law)
                yield from _expectations(law.statement.right)
        elif any(x.term.random for x in varying + word) and (found := _one_word(varying, word)):
            law = rules.expectation(*_split(found[0]), traced=found[1])
            left, right = (expanded(side) for side in (law.statement.left, law.statement.right))
            yield rules.algebra(Statement("=", left, right), [Use(law)])


def by_blocks(laws: Iterable[Fact], terms: Sequence[Expr]) -> Iterator[Fact]:
    """An equation between block matrices holds for each row of blocks, and each column."""
    stacks = {part.rows: part for part in parts_of(*terms) if part.op == "stack"}
    for law, stack in product(laws, stacks.values()):
        for place in places_of(stack):
            if law.gap.cols == place.rows:
                yield rules.algebra(that(law.gap * place, "="), [Use(law, right=place)])
            if law.gap.rows == place.rows:
                yield rules.algebra(that(place.T * law.gap, "="), [Use(law, left=place.T)])


def holder_bounds(term: Expr) -> list[Fact]:
    """For each ‖s‖∞‖v‖₁ in a term, that it is at least s'v; and for each |t|, at least ±t."""
    parts = parts_of(term)
    signs = [number(1), number(-1), *(part.args[0] for part in parts if part.op == "norminf")]
    pairs = product(signs, (part.args[0] for part in parts if part.op == "norm1"))
    return [rules.holder(s, v) for s, v in pairs if s.shape == v.shape]


def axioms_for(*terms: Expr) -> list[Fact]:
    """Equations only, as the search rewrites with them."""
    facts: dict[Statement, Fact] = {}
    parts = parts_of(*terms)
    for part in parts:
        inner, found = part.args[0] if part.args else part, list[Fact]()
        match part.op:
            case "pinv":
                laws = rules.penrose(inner)
                found += [*laws, *by_blocks(laws[:1], terms)]
            case "ones":
                found.append(rules.count(part.rows))
            case "peak":
                found += rules.peak(inner)
            case "row":
                found.append(rules.unit(inner.rows))
            case "sum":
                found += [*sums_as_products(part), *_traces(part), rules.count(*inner.indices)]
            case "E":
                found += _expectations(inner)
            case "diag":
                found += _weighted_sums(inner, parts)
            case "stack":
                found.append(rules.partition(part))
        facts |= {fact.statement: fact for fact in found}
    return [fact for fact in facts.values() if normal(fact.gap)]
