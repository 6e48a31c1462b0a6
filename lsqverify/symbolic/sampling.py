"""Look for small exact values that satisfy hypotheses. Untrusted: the kernel tests each one."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, cycle, islice
from typing import Any

from flint import fmpq, fmpq_mat

from lsqverify.errors import UndefinedError
from lsqverify.symbolic.forms import symbols_in
from lsqverify.symbolic.kernel.algebra import normal
from lsqverify.symbolic.kernel.terms import Statement, Term
from lsqverify.symbolic.kernel.values import Matrix, World

_TRIES = 60
_LARGEST = 10**6
_WORK = 20_000
"""Long formulas get fewer tries, so that the time stays bounded."""
# Unequal sizes come first: an example with n = p can hide a hypothesis that forces it.
_PLANS = ((3, 2, 2, 2), (4, 2, 1, 3), (2, 3, 1, 4), (2, 3, 4, 1), (2,) * 4, (2, 1, 1, 1), (1,) * 4)


def _in_order(sizes: Iterable[str]) -> list[str]:
    return sorted(filter(str.isalpha, sizes), key=lambda name: (name not in "np", name))


def _sizes(terms: Sequence[Term], plan: tuple[int, ...]) -> dict[str, int]:
    parts = [part for term in terms for part in term.walk()]
    names = {name for part in parts for name in part.shape}
    names |= {part.label for part in parts if part.op == "size"}
    return dict(zip(_in_order(names), cycle(plan))) | {"1": 1}


def draw(symbol: Term, sizes: dict[str, int], rng: random.Random, relation: str = "") -> Matrix:
    rows, cols = sizes[symbol.rows], 4 if symbol.kind == "random" else sizes[symbol.cols]
    pool: Sequence[Any] = rng.choice([(-2, -1, 0, 1, 1, 2, 3), (-1, 0, 1, 2), (-1, 0, 0, 1)])
    if symbol.scalar:
        pool = (*pool, fmpq(1, 2), fmpq(1, 10), 10, -10)
    if relation in (">", ">="):
        pool = [abs(entry) for entry in pool if entry or relation == ">="]
    value = fmpq_mat(rows, cols, [rng.choice(pool) for _ in range(rows * cols)])
    if relation in ("definite", "semidefinite"):
        return value.transpose() * value
    return value + value.transpose() if symbol.kind == "symmetric" else value


def _world(values: dict[Term, Matrix], sizes: dict[str, int]) -> World:
    world = World(values)
    world.sizes |= sizes
    return world


def _solve(
    equations: list[Term], unknown: Term, values: dict[Term, Matrix], sizes: dict[str, int]
) -> Matrix:
    """Move one symbol so that the equations hold, on the guess that they are linear in it."""
    start = values[unknown]

    def residual(value: Matrix) -> list[Any]:
        world = _world(values | {unknown: value}, sizes)
        return [entry for gap in equations for entry in world.value(gap).entries()]

    directions = []
    for i in range(start.nrows()):
        for j in range(i + 1 if unknown.kind == "symmetric" else start.ncols()):
            step = start * 0
            step[i, j] = 1
            directions.append(step + step.transpose() if unknown.kind == "symmetric" else step)
    here = residual(start)
    slopes = [[a - b for a, b in zip(residual(start + d), here, strict=True)] for d in directions]
    for row in fmpq_mat([*slopes, here]).transpose().rref()[0].tolist():
        pivot = next((k for k, entry in enumerate(row[:-1]) if entry), None)
        if pivot is not None:
            start = start - directions[pivot] * row[-1]
    # Long numbers make poor examples, and would grow with each further equation.
    small = all(abs(entry.p) + entry.q < _LARGEST for entry in start.entries())
    return start if small else values[unknown]


def worlds(
    hypotheses: Sequence[Statement], terms: Sequence[Term], each: int = 1
) -> Iterator[World]:
    """Up to `each` worlds for every choice of sizes, in which the terms have values."""
    everything = [*terms, *(hypothesis.gap for hypothesis in hypotheses)]
    symbols = symbols_in(*everything)
    signs = {h.gap: h.relation for h in hypotheses if h.relation != "invertible"}
    equations = [h.gap for h in hypotheses if h.relation == "=" and not h.gap.indices]
    equations = [gap for gap in equations if normal(gap)]
    unknowns = symbols_in(*equations)
    rng = random.Random(0)
    work = sum(len(set(term.walk())) for term in [*everything, *equations * 20])
    tries = max(3, min(_TRIES, _WORK // work))

    def attempts(sizes: dict[str, int]) -> Iterator[World]:
        for attempt in range(tries):
            values = {s: draw(s, sizes, rng, signs.get(s, "")) for s in symbols}
            try:
                if unknowns and attempt % 3 != 2:
                    for gap in equations if attempt % 3 else ():
                        unknown = rng.choice(symbols_in(gap) or unknowns)
                        values[unknown] = _solve([gap], unknown, values, sizes)
                    unknown = rng.choice(unknowns)
                    values[unknown] = _solve(equations, unknown, values, sizes)
                world = _world(values, sizes)
                if all(map(world.holds, hypotheses)):
                    for term in terms:
                        world.holds(Statement("=", term, term))
                    yield world
            except UndefinedError:
                continue

    for plan in _PLANS:
        yield from islice(attempts(_sizes(everything, plan)), each)


def narrowness(examples: list[World]) -> str:
    """Hypotheses can quietly force n = p, as X'X and XX' both invertible do."""
    pairs = combinations([*_in_order(examples[0].sizes.keys() - {"outcomes"})[:4], "1"], 2)
    forced = [f"{a} = {b}" for a, b in pairs if all(w.sizes[a] == w.sizes[b] for w in examples)]
    if not forced:
        return ""
    return f" Examples were found only with {' and '.join(forced)}, which the hypotheses may force."
