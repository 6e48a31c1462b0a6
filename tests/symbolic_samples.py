"""Random terms and worlds, shared by the tests of the symbolic kernel."""

import random
from fractions import Fraction

from lsqverify.symbolic.kernel.terms import ShapeError, Term, identity, number, size, symbol, zero
from lsqverify.symbolic.kernel.values import World
from lsqverify.symbolic.sampling import draw

SYMBOLS = [
    symbol("X", ("n", "p")),
    symbol("A", ("p", "p")),
    symbol("B", ("p", "p")),
    symbol("W", ("n", "n"), "symmetric"),
    symbol("y", ("n", "1")),
    symbol("w", ("n", "1")),
    symbol("u", ("p", "1")),
    symbol("v", ("p", "1")),
    symbol("s"),
    symbol("t"),
]
CONSTANTS = [
    *(number(0), number(2), number(Fraction(-1, 3)), size("n"), identity("p"), identity("n")),
    *(Term("ones", shape=("n", "1")), zero(("p", "1"))),
]
UNARY = ["neg", "transpose", "transpose", "inv", "pinv", "tr", "sq", "norm1", "norminf", "diag"]
UNARY += ["row", "sum", "power", "peak", "rank"]
BINARY = ["mul"] * 8 + ["add", "add", "div", "stack"]


def random_terms(rng, count):
    pool = SYMBOLS + CONSTANTS
    while len(pool) < count:
        op = rng.choice(UNARY + BINARY * 2)
        args = rng.choices(pool, k=1 + (op in BINARY))
        try:
            term = Term(op, *args, label="2" * (op == "power"))
        except ShapeError:
            continue
        if sum(1 for _ in term.walk()) < 25:
            pool.append(term)
    return pool


def random_world(symbols, seed):
    rng = random.Random(seed)
    sizes = {"1": 1} | {name: rng.choice([2, 3]) for name in "npqmk"}
    world = World({each: draw(each, sizes, rng) for each in symbols})
    world.sizes |= sizes
    return world
