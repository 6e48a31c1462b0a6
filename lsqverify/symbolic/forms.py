"""Rearrange terms for proposals and for display. Untrusted."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import groupby
from typing import Any

from lsqverify.symbolic.kernel.algebra import (
    Letter,
    Monomial,
    Polynomial,
    Word,
    chain,
    flip,
    normal,
)
from lsqverify.symbolic.kernel.terms import (
    SCALAR,
    Expr,
    Shape,
    Statement,
    identity,
    number,
    zero,
)


def product_of(factors: Iterable[Expr]) -> Expr:
    return reduce(Expr.__mul__, factors)


def sum_of(terms: Iterable[Expr]) -> Expr:
    return reduce(Expr.__add__, terms)


def covariance(u: Expr, *other: Expr) -> Expr:
    """cov(u, v) is only a name for E(uv') − E(u)E(v)'."""
    v = other[0] if other else u
    return Expr("named", Expr("E", u * v.T) - Expr("E", u) * Expr("E", v).T, u, *other, label="cov")


def inner_product(left: Expr, right: Expr) -> Expr:
    product = transpose_of(left) * right
    return product if product.scalar else Expr("tr", product)


def letters_of(monomial: Monomial) -> list[Letter]:
    """With each inner product and trace opened into its factors."""
    bag, word = monomial
    return [each for letter in bag + word for each in letter.inside or (letter,)]


def is_multiple_of_identity(poly: Polynomial) -> bool:
    return all(not word for _, word in poly)


def solved_for(monomial: Monomial, poly: Polynomial, shape: Shape) -> Expr:
    """What one of its monomials equals, where a polynomial is zero."""
    rest = {key: -value / poly[monomial] for key, value in poly.items() if key != monomial}
    return to_term(rest, shape)


def untransposed(term: Expr) -> Expr:
    return term.args[0] if term.op == "transpose" else term


def _usual_order(item: tuple[Monomial, Fraction]) -> Any:
    (bag, word), value = item
    return value < 0, len(bag), -len(word), bag, word


def to_term(
    poly: Polynomial,
    shape: Shape,
    order: Callable[[tuple[Monomial, Fraction]], Any] = _usual_order,
) -> Expr:
    """Write a normal form as a person would, with the positive and longer parts first."""
    if blocks := _as_blocks(poly, shape):
        return blocks
    parts = []
    for (bag, word), value in sorted(poly.items(), key=order):
        part = _monomial(bag, word, abs(value), shape)
        parts.append(part if value > 0 else -part)
    return zero(shape) if not parts else parts[0] if len(parts) == 1 else Expr("add", *parts)


def _as_blocks(poly: Polynomial, shape: Shape) -> Expr | None:
    """As a block matrix, if every term says which block it is in."""
    cells: dict[tuple[int, int], dict[Monomial, Fraction]] = defaultdict(dict)
    heights, widths = [shape[0]], [shape[1]]
    placed = set()
    for (bag, word), value in poly.items():
        top, side = (word[0], word[-1].flipped) if word else (None, None)
        row, col = (None if end is None else end.block for end in (top, side))
        placed.add((row is not None, col is not None))
        if top and row is not None:
            heights, word = [block.rows for block in top.term.args], word[1:]
        if side and col is not None:
            widths, word = [block.rows for block in side.term.args], word[:-1]
        cells[row or 0, col or 0][bag, word] = value
    if len(placed) != 1 or not any(min(placed)):
        return None
    rows = [
        [to_term(cells[j, k], (h, w)) for k, w in enumerate(widths)] for j, h in enumerate(heights)
    ]
    return block_matrix(rows)


def _monomial(bag: Word, word: Word, value: Fraction, shape: Shape) -> Expr:
    # Plain letters come first, then inner products and traces, then sums.
    ranked = sorted(bag, key=lambda letter: (letter.term.op == "sum", bool(letter.term.args)))
    # One reciprocal becomes a denominator. The algebra does not know that 1/(ab) is (1/a)(1/b).
    divisor = next((x for x in ranked if x.term.op == "inv" and ranked.count(x) == 1), None)
    factors = _powers(_scalar(letter) for letter in ranked if letter != divisor)
    factors += _matrices(word) or ([] if shape == SCALAR else [identity(shape[0])])
    top = product_of([number(value), *factors] if value != 1 or not factors else factors)
    return Expr("div", top, _divisor(divisor)) if divisor else top


def _divisor(reciprocal: Letter) -> Expr:
    (inside,) = reciprocal.term.args
    return expanded(inside) if inside.op == "mul" else inside


def _powers(factors: Iterable[Expr]) -> list[Expr]:
    counted = Counter(factors).items()
    return [term if k == 1 else Expr("power", term, label=str(k)) for term, k in counted]


def _matrices(word: Word) -> list[Expr]:
    """Only neighbours make a power, as matrices do not commute."""
    runs = groupby(letter.term for letter in word)
    return [power for _, run in runs for power in _powers(run)]


def _scalar(letter: Letter) -> Expr:
    term, inside = letter.term, letter.inside
    if term.op == "sum":
        return Expr("sum", expanded(term.args[0]))
    if not inside or term.op == "tr":
        return term
    word = inside if inside[0].term.indices or not inside[-1].term.indices else flip(inside)
    if word[0].term.op != "row" or len(word) == 1:
        return product_of(_matrices(word))
    if word[-1] == word[0].flipped:
        middle = _matrices(word[1:-1]) or [identity(word[0].term.cols)]
        return Expr("row", product_of(middle)) * word[-1].term
    return product_of([Expr("row", word[1].term), *_matrices(word[2:])])


def expanded(term: Expr) -> Expr:
    return to_term(normal(term), term.shape)


def factors_of(term: Expr) -> list[Expr]:
    """The factors of a product, with transposes moved onto them."""
    if term.op == "mul":
        return [factor for arg in term.args for factor in factors_of(arg)]
    if term.op == "transpose":
        return [transpose_of(factor) for factor in reversed(factors_of(term.args[0]))]
    return [term]


def inverses_last(term: Expr) -> Expr:
    """(A⁻¹Xᵀ)y as A⁻¹(Xᵀy), so that the long fractions of an inverse meet a short vector."""
    if not term.args:
        return term
    term = Expr(term.op, *map(inverses_last, term.args), label=term.label)
    if term.op == "mul" and term.args[0].op == "mul":
        (inverse, middle), last = term.args[0].args, term.args[1]
        if inverse.op == "inv" and not any(part.scalar for part in (inverse, middle, last)):
            return inverse * (middle * last)
    return term


def transpose_of(term: Expr) -> Expr:
    if term.scalar or term.op == "identity" or term.kind == "symmetric":
        return term
    return term.args[0] if term.op == "transpose" else term.T


def block_matrix(rows: list[list[Expr]]) -> Expr:
    lines = [row[0] if len(row) == 1 else Expr("stack", *(c.T for c in row)).T for row in rows]
    return stacked(lines)


def _vector_of(entry: Letter) -> Expr | None:
    """The v of an entry vᵢ."""
    for word in (entry.inside, flip(entry.inside)):
        if len(word) > 1 and word[0].term.op == "row" and not chain(word[1:]).indices:
            return chain(word[1:])
    return None


def entries_of_sum(letter: Letter) -> list[Expr]:
    """The u, v, … of Σ uᵢvᵢ…, or nothing if the sum is not of that form."""
    ((entries, _),) = normal(letter.term.args[0])
    vectors = [vector for vector in map(_vector_of, entries) if vector]
    return vectors if len(vectors) == len(entries) else []


def as_vector(entry: Expr, rows: str) -> Expr | None:
    """The vector whose entry i is this, if it is linear in the entries of others."""
    parts = []
    for (bag, _), value in normal(entry).items():
        vectors = [_vector_of(letter) for letter in bag if letter.term.indices]
        vector, *others = vectors or [Expr("ones", shape=(rows, "1"))]
        if not vector or others:
            return None
        fixed = [letter.term for letter in bag if not letter.term.indices]
        parts.append(product_of([number(value), *fixed, vector]))
    return to_term(normal(Expr("add", *parts)), (rows, "1")) if parts else zero((rows, "1"))


def unfolded(term: Expr) -> Expr:
    """With each defined name replaced by its meaning. A covariance keeps its name."""
    if term.op == "named" and term.label != "cov":
        return unfolded(term.args[0])
    return Expr(term.op, *map(unfolded, term.args), label=term.label) if term.args else term


def parts_of(*terms: Expr) -> list[Expr]:
    return list(dict.fromkeys(part for term in terms for part in term.walk()))


def involves(term: Expr, parts: Collection[Expr]) -> bool:
    return any(part in parts for part in term.walk())


def stacked(terms: Sequence[Expr]) -> Expr:
    return terms[0] if len(terms) == 1 else Expr("stack", *terms)


def substituted(statement: Statement, changes: Mapping[Expr, Expr]) -> Statement:
    left, right = statement.left.replace(changes), statement.right.replace(changes)
    return Statement(statement.relation, left, right, statement.backwards)


def symbols_in(*terms: Expr) -> list[Expr]:
    return [part for part in parts_of(*terms) if part.op == "symbol"]


def inverted_in(*terms: Expr) -> list[Expr]:
    """What the terms invert or divide by, the inner ones first."""
    return list(dict.fromkeys(p.args[-1] for p in parts_of(*terms) if p.op in ("inv", "div")))
