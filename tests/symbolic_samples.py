"""Random terms, mutants and worlds, shared by the tests of the symbolic kernel."""

import random
from contextlib import suppress
from fractions import Fraction

from lsqverify.symbolic.kernel.terms import (
    Expr,
    ShapeError,
    Statement,
    identity,
    number,
    size,
    symbol,
    zero,
)
from lsqverify.symbolic.kernel.values import World
from lsqverify.symbolic.proving.draws import Drawer

SYMBOLS = [
    symbol("X", ("n", "p")),
    symbol("A", ("p", "p")),
    symbol("B", ("p", "p")),
    symbol("W", ("n", "n"), "symmetric"),
    symbol("y", ("n", "1")),
    symbol("w", ("n", "1")),
    symbol("u", ("p", "1")),
    symbol("v", ("p", "1")),
    symbol("z", ("p", "1"), "random"),
    symbol("s"),
    symbol("t"),
]
CONSTANTS = [
    *(number(0), number(2), number(Fraction(-1, 3)), size("n"), identity("p"), identity("n")),
    *(Expr("ones", shape=("n", "1")), zero(("p", "1"))),
]
UNARY = ["neg", "transpose", "transpose", "inv", "pinv", "tr", "sq", "norm1", "norminf", "diag"]
UNARY += ["row", "sum", "power", "peak", "rank", "E"]
BINARY = ["mul"] * 8 + ["add", "add", "div", "stack"]


def random_terms(rng, count, letters=SYMBOLS, without=(), largest=25):
    pool, operations = (
        [*letters, *CONSTANTS],
        [op for op in UNARY + BINARY * 2 if op not in without],
    )
    while len(pool) < count:
        op = rng.choice(operations)
        args = rng.choices(pool, k=2 if op in BINARY else 1)
        with suppress(ShapeError):
            term = Expr(op, *args, label="2" if op == "power" else "")
            if sum(1 for _ in term.walk()) < largest:
                pool.append(term)
    return pool


def random_world(symbols, seed):
    rng = random.Random(seed)
    sizes = {name: rng.choice([2, 3]) for name in "npqmk"}
    drawer = Drawer(sizes, rng, ordinary=False)
    return World({each: drawer.value(each) for each in symbols}, sizes)


def mutate(term, rng):
    """Flip a sign, transpose, swap two factors or double, at one random place."""
    if term.args and rng.random() < 0.8:
        k = 0 if term.op == "named" else rng.randrange(len(term.args))
        args = [mutate(arg, rng) if j == k else arg for j, arg in enumerate(term.args)]
        return args[0] if term.op == "named" else Expr(term.op, *args, label=term.label)
    swapped = Expr("mul", *reversed(term.args)) if term.op == "mul" else -term
    return rng.choice([-term, term.T, swapped, number(2) * term])


def mutants(statement, rng, count):
    for _ in range(count):
        with suppress(ShapeError):
            sides = [statement.left, statement.right]
            k = rng.randrange(2)
            sides[k] = mutate(sides[k], rng)
            yield Statement(statement.relation, *sides)
