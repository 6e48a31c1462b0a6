"""Multiply a term out into a normal form. Terms with the same normal form are equal.

A monomial is a commuting bag of scalars times a word of matrices whose order matters; the empty
word is the identity. What cannot be multiplied out, such as an inverse or a norm, is a letter
named after the normal form of its argument. Only `rules` knows more about those letters.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce

from lsqverify.limits import FORMULA_BITS, FORMULA_DEGREE, FORMULA_TERMS, require_at_most
from lsqverify.symbolic.kernel.terms import Expr, identity, number, places_of, size

_REMEDY = "Use smaller powers and shorter products, or split the statement."


class Letter(str):
    """A factor. The text identifies it, and `term` is an expression for it."""

    term: Expr
    flipped: "Letter"
    inside: tuple["Letter", ...] = ()
    """The word that a 1 × 1 product or a trace is made of."""
    block: int | None = None
    """For the matrix that places a block in a stack, which block."""


Word = tuple[Letter, ...]
Monomial = tuple[Word, Word]
Polynomial = Mapping[Monomial, Fraction]
UNIT: Monomial = ((), ())
ONE: Polynomial = {UNIT: Fraction(1)}


def _letter(key: str, term: Expr, flipped_key: str) -> Letter:
    letter = Letter(key)
    letter.term, letter.flipped = term, letter
    if not term.scalar and flipped_key != key:
        letter.flipped = Letter(flipped_key)
        letter.flipped.term, letter.flipped.flipped = term.T, letter
    return letter


def _alone(letter: Letter) -> Polynomial:
    return {((letter,), ()) if letter.term.scalar else ((), (letter,)): Fraction(1)}


def flip(word: Word) -> Word:
    return tuple(letter.flipped for letter in reversed(word))


def chain(letters: Word) -> Expr:
    return reduce(Expr.__mul__, (letter.term for letter in letters))


def _closed(word: Word, traced: bool) -> Letter:
    """A 1 × 1 product equals its transpose; a trace also equals that of any rotation."""
    turns = range(len(word) if traced else 1)
    word = min(way[k:] + way[:k] for way in (word, flip(word)) for k in turns)
    term = Expr("tr", chain(word)) if traced else chain(word)
    letter = _letter(f"{'tr' if traced else 'dot'}({' '.join(word)})", term, "")
    letter.inside = word
    return letter


def _join(scalars: Word, left: Word, right: Word) -> Monomial | None:
    """Concatenate, moving out each part that has become 1 × 1. None stands for zero."""
    bag, word = list(scalars), list(left)
    for letter in right:
        last = word[-1] if word else letter
        if letter.block is not None and word and last.flipped.block is not None:
            # Blocks of one stack are placed in separate rows: Pⱼ'Pₖ is I or 0.
            if last.flipped.block != letter.block:
                return None
            word.pop()
            continue
        word.append(letter)
        if letter.term.cols == "1":
            start = next((k for k, each in enumerate(word) if each.term.rows == "1"), None)
            if start is not None:
                bag.append(_closed(tuple(word[start:]), traced=False))
                del word[start:]
    require_at_most(len(bag) + len(word), FORMULA_DEGREE, "The length of a product", _REMEDY)
    return tuple(sorted(bag)), tuple(word)


def collect(items: Iterable[tuple[Monomial | None, Fraction]]) -> Polynomial:
    total: dict[Monomial, Fraction] = {}
    for monomial, value in items:
        if monomial is not None:
            total[monomial] = total[monomial] + value if monomial in total else value
    total = {monomial: value for monomial, value in total.items() if value}
    require_at_most(len(total), FORMULA_TERMS, "The number of terms, multiplied out,", _REMEDY)
    bits = max(((v.numerator * v.denominator).bit_length() for v in total.values()), default=0)
    require_at_most(bits, FORMULA_BITS, "The length in bits of a number", _REMEDY)
    return total


def plus(*parts: Polynomial) -> Polynomial:
    return collect(item for part in parts for item in part.items())


def times(left: Polynomial, right: Polynomial) -> Polynomial:
    pairs = len(left) * len(right)
    require_at_most(pairs, 4 * FORMULA_TERMS, "The number of products, multiplied out,", _REMEDY)
    return collect(
        (_join(bag + other_bag, word, other_word), value * other_value)
        for (bag, word), value in left.items()
        for (other_bag, other_word), other_value in right.items()
    )


def transposed(poly: Polynomial) -> Polynomial:
    return {(bag, flip(word)): value for (bag, word), value in poly.items()}


def trace(poly: Polynomial, order: str) -> Polynomial:
    parts = []
    for (bag, word), value in poly.items():
        cut = next((k for k, letter in enumerate(word) if letter.term.rows == "1"), None)
        if not word:
            part = normal(size(order))
        elif cut is None:
            part = _alone(_closed(word, traced=True))
        else:  # tr(uv') = v'u
            part = collect([(_join((), word[cut:], word[:cut]), Fraction(1))])
        parts.append(times({(bag, ()): value}, part))
    return plus(*parts)


def _spell(poly: Polynomial) -> str:
    text = ",".join(f"{v}[{' '.join(bag)}|{' '.join(w)}]" for (bag, w), v in sorted(poly.items()))
    require_at_most(len(text), 100 * FORMULA_TERMS, "The length of an argument", _REMEDY)
    return text


def _sum_over_rows(body: Expr) -> Polynomial:
    """A sum is linear: factors that do not depend on the row come out of it."""
    (count,) = body.indices
    parts = []
    for (bag, _), value in normal(body).items():
        varying = tuple(letter for letter in bag if letter.term.indices)
        fixed = tuple(letter for letter in bag if not letter.term.indices)
        part = normal(size(count))
        if varying:
            key = f"sum({count}:{' '.join(varying)})"
            part = _alone(_letter(key, Expr("sum", chain(varying)), key))
        parts.append(times({(fixed, ()): value}, part))
    return plus(*parts)


def _mean(body: Expr) -> Polynomial:
    """An expectation is linear: fixed scalars come out of it, and fixed terms are their own."""
    parts = []
    for (bag, word), value in normal(body).items():
        varying = tuple(letter for letter in bag if letter.term.random)
        fixed = tuple(letter for letter in bag if not letter.term.random)
        part: Polynomial = {((), word): Fraction(1)}
        if any(letter.term.random for letter in varying + word):
            key, flipped = (f"E({' '.join(varying + way)})" for way in (word, flip(word)))
            part = _alone(_letter(key, Expr("E", chain(varying + word)), flipped))
        parts.append(times({(fixed, ()): value}, part))
    return plus(*parts)


def _stacked(term: Expr) -> Polynomial:
    parts = []
    for k, (arg, matrix) in enumerate(zip(term.args, places_of(term), strict=True)):
        key = f"block({k}:{term.rows})"
        place = _letter(key, matrix, key + "'")
        place.block = k
        parts.append(times(_alone(place), normal(arg)))
    return plus(*parts)


def _function(term: Expr) -> Polynomial:
    (arg,) = term.args
    poly = normal(arg)
    if term.op == "inv" and len(poly) == 1:  # A number comes out of an inverse.
        (((bag, word), value),) = poly.items()
        if not bag + word:
            return {UNIT: 1 / value}
        if value != 1:
            rest = chain(bag + word) if word or arg.scalar else chain(bag) * identity(arg.rows)
            return normal(number(1 / value) * Expr("inv", rest))
    if term.op == "norm1" and (not poly or (arg.scalar and set(poly) == {UNIT})):
        return {monomial: abs(value) for monomial, value in poly.items()}
    key = f"{term.op}({arg.rows}:{arg.cols}:{_spell(poly)})"
    flipped = key if term.op == "diag" else key + "'"
    if term.op in ("inv", "pinv"):
        flipped = f"{term.op}({arg.cols}:{arg.rows}:{_spell(transposed(poly))})"
    return _alone(_letter(key, term, flipped))


@lru_cache(maxsize=4096)
def normal(term: Expr) -> Polynomial:
    args = term.args
    match term.op:
        case "number":
            return collect([(UNIT, Fraction(term.label))])
        case "zero":
            return {}
        case "identity":
            return ONE
        case "symbol" | "size" | "ones":
            key = f"{term.op}({term.label}:{term.rows}:{term.cols}:{term.kind})"
            return _alone(_letter(key, term, key if term.kind == "symmetric" else key + "'"))
        case "named":
            return normal(args[0])
        case "add":
            return plus(*map(normal, args))
        case "neg":
            return normal(number(-1) * args[0])
        case "mul":
            return times(normal(args[0]), normal(args[1]))
        case "div":
            return normal(args[0] * Expr("inv", args[1]))
        case "power":
            return reduce(times, [normal(args[0])] * int(term.label), ONE)
        case "sq":
            return trace(normal(args[0].T * args[0]), args[0].cols)
        case "transpose":
            return transposed(normal(args[0]))
        case "tr":
            return trace(normal(args[0]), args[0].rows)
        case "row":  # Row i of M is (row i of I)·M.
            key = f"row({args[0].rows})"
            picker = _letter(key, Expr("row", identity(args[0].rows)), key + "'")
            return times(_alone(picker), normal(args[0]))
        case "sum":
            return _sum_over_rows(args[0])
        case "E":
            return _mean(args[0])
        case "stack":
            return _stacked(term)
    return _function(term)


def same(left: Expr, right: Expr) -> bool:
    return left.shape == right.shape and normal(left) == normal(right)
