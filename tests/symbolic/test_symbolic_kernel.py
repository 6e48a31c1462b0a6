"""The algebra and the rules are held against exact evaluation, and that against NumPy."""

import dataclasses
import inspect
import random
import re
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from symbolic_samples import SYMBOLS, random_terms, random_world

import lsqverify.symbolic
from lsqverify import InputError, UndefinedError
from lsqverify.symbolic.forms import to_term
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.algebra import normal
from lsqverify.symbolic.kernel.rules import Fact, Rejected, Use
from lsqverify.symbolic.kernel.terms import RELATIONS, Expr, Statement, number, that
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.proof import Proof

PACKAGE = Path(lsqverify.symbolic.__file__).parent
RULES = {
    name: rule
    for name, rule in inspect.getmembers(rules, inspect.isfunction)
    if rule.__module__ == rules.__name__ and not name.startswith("_")
}


def test_values_agree_with_numpy():
    X, W = np.array([[1, 2], [0, -1], [3, 1]]), np.array([[2, 1, 0], [1, 3, 1], [0, 1, -1]])
    y, u, z = np.array([[1], [-4], [2]]), np.array([[2], [-1]]), np.array([[1, 0, 5], [2, 2, -1]])
    p = Proof("", "", Scope("X: n x p; W: n x n symmetric; y: n; u: p; z: p random"))
    values = {"X": X, "W": W, "y": y, "u": u, "z": z}
    world = p.world({name: value.tolist() for name, value in values.items()})
    expected = {
        "inv(X'*W*X + 2*I)*u/3": np.linalg.solve(X.T @ W @ X + 2 * np.eye(2), u) / 3,
        "pinv(y*u')": np.linalg.pinv(y @ u.T),
        "pinv(0*X)": np.zeros((2, 3)),
        "tr(W^3) - n + rank(X)": np.trace(W @ W @ W) - 1,
        "norm1(y) + 10*norminf(y) + 100*sq(y)": 7 + 40 + 2100,
        "sq(X) + 10*sq(u')": (X**2).sum() + 50,
        "peak(y)": [[0], [-1], [0]],
        "X'*diag(y)*ones(n)": X.T @ y,
        "stack(X, u')": np.vstack([X, u.T]),
        "sum(y[i]^3*X[i]*u)": (y**3 * (X @ u)).sum(),
        "E(X*z)": (X @ z).mean(axis=1, keepdims=True),
        "cov(X*z)": np.cov(X @ z, bias=True),
    }
    for text, value in expected.items():
        found = [[int(x.p) / int(x.q) for x in row] for row in world.value(p.term(text)).tolist()]
        np.testing.assert_allclose(found, np.atleast_2d(value), atol=1e-12, err_msg=text)


def test_definiteness_agrees_with_eigenvalues():
    rng, p = np.random.default_rng(0), Proof("", "", Scope("A: p x p"))
    seen = Counter()
    for _ in range(200):
        root = rng.integers(-2, 3, (rng.integers(2, 4), 3))
        matrix = root.T @ root - rng.integers(0, 2) * np.eye(3, dtype=int)
        least, world = np.linalg.eigvalsh(matrix)[0], p.world({"A": matrix.tolist()})
        found = tuple(world.holds(that(p.term("A"), r)) for r in ("semidefinite", "definite"))
        assert found == (least > -1e-9, least > 1e-9)
        seen[found] += 1
    assert len(seen) == 3
    assert not p.world({"A": [[1, 1], [0, 1]]}).holds(that(p.term("A"), "semidefinite"))


@pytest.mark.parametrize("seed", range(4))
def test_a_normal_form_has_the_value_of_its_term(seed):
    compared = 0
    for k, term in enumerate(random_terms(random.Random(seed), 500)):
        same = Statement("=", term, to_term(normal(term), term.shape))
        with suppress(UndefinedError):
            assert random_world(SYMBOLS, k).holds(same), k
            compared += 1
    assert compared > 350


def random_applications(name, rule):
    """Apply a rule to blindly drawn arguments. Yields whether each fact that it issues is true."""
    parameters = inspect.signature(RULES[name]).parameters.values()
    for seed in range(12):
        world, terms, facts = stock(seed)
        pools, rng = {Fact: facts, bool: [True, False], str: ["n", "p"]}, random.Random(seed)
        for _ in range(120 if len(parameters) > 1 else 40):
            args = [rng.choice(pools.get(p.annotation, terms)) for p in parameters]
            with suppress(Rejected, InputError, UndefinedError):
                if name == "vanish":  # Chance would never supply this equation.
                    flat = that(Expr("tr", args[1].T * args[0].gap * args[1]), "=")
                    args[2] = rules.assume(flat) if world.holds(flat) else args[2]
                made = rule(*args)
                for fact in [made] if isinstance(made, Fact) else made:
                    yield world.holds(fact.statement)


@cache
def stock(seed):
    """Values, terms, and the true statements about those terms."""
    world, terms, facts = random_world(SYMBOLS, seed), random_terms(random.Random(seed), 50), []
    z = SYMBOLS[-3]
    for term in [*terms, z.T * z + number(1), z.T * z - Expr("E", z.T * z), z * z.T]:
        for relation in RELATIONS:
            with suppress(InputError, UndefinedError):
                if world.holds(that(term, relation)):
                    facts.append(rules.assume(that(term, relation)))
    return world, [*terms, z, z.T, z.T * z], facts


@pytest.mark.parametrize("name", sorted(RULES.keys() - {"assume", "algebra", "cases"}))
def test_a_rule_applied_at_random_gives_only_truths(name):
    """A rule that lacked a side condition would issue a falsehood."""
    truths = list(random_applications(name, RULES[name]))
    assert truths and all(truths)


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("unit", "number(1)", "size(rows)"),
        ("partition", "for p in places", "for p in places[1:] * 2"),
        ("diagonal_sum", 'Expr("row", a) *', 'Expr("row", a * a) *'),
        ("trace", "_is_definite(fact)", "fact.gap.rows == fact.gap.cols"),
        ("trace", "fact.relation in _STRICT", "True"),
        ("entry", 'Expr("row", fact.gap), fact.relation', 'Expr("row", fact.gap), ">"'),
        ("expectation", "not left.random and ", ""),
        ("expectation", " and not right.random", ""),
        ("mean", 'fact.relation != "invertible"', "True"),
        ("vanish", "that(middle.gap * outer,", "that(outer,"),
        ("vanish", "same(form, equation.gap)", "True"),
    ],
)
def test_a_mutant_of_a_rule_is_caught(name, right, wrong):
    source, namespace = inspect.getsource(RULES[name]), dict(vars(rules))
    assert right in source
    exec(source.replace(right, wrong), namespace)
    assert not all(random_applications(name, namespace[name]))


def test_rules_refuse_premises_that_do_not_fit():
    p = Proof("", "", Scope("z: p random; A, B, C: p x p; u, v: p; y: n; s, t: scalar"))

    def fact(text):
        return rules.assume(p.statement(text))

    weak, goal = fact("t >= 0"), fact("s >= 0")
    attempts = [
        lambda: rules.algebra(p.statement("t > 0"), base=weak),
        lambda: rules.algebra(p.statement("t = 0"), [Use(weak)]),
        lambda: rules.algebra(p.statement("A positive semidefinite"), base=fact("A >= 0")),
        lambda: rules.algebra(p.statement("I(p) = 0"), [Use(fact("I(n) = 0"))]),
        lambda: rules.algebra(p.statement("0 invertible")),
        lambda: rules.invertible(fact("A > 0")),
        lambda: rules.invertible(fact("A*B = C")),
        lambda: rules.vanish(fact("A positive semidefinite"), p.term("u"), fact("u'*A*u >= 0")),
        lambda: rules.vanish(fact("A positive definite"), p.term("u"), fact("v'*A*v = 0")),
        lambda: rules.definite(fact("A positive semidefinite"), fact("B invertible")),
        lambda: rules.expectation(p.term("z'"), p.term("z"), p.term("1")),
        lambda: rules.expectation(p.term("1"), p.term("z"), p.term("z'")),
        lambda: rules.mean(fact("u'*z != 0")),
        lambda: rules.trace(fact("A >= 0")),
        lambda: rules.trace(fact("A invertible")),
        lambda: rules.entry(fact("A positive definite")),
        lambda: rules.entry(fact("y[i]*y >= 0")),
        lambda: rules.diagonal_sum(p.term("u[i]*A")),
        lambda: rules.partition(p.term("A + B")),
        lambda: rules.cases(p.statement("u'*z >= 0"), goal, goal),
        lambda: rules.cases(p.statement("u >= 0"), goal, goal),
        lambda: rules.cases(p.statement("y[i] >= 0"), goal, goal),
        lambda: rules.cases(p.statement("t > 0"), goal, goal),
        lambda: rules.cases(p.statement("t >= 0"), goal, weak),
        lambda: Fact(p.statement("1 = 2"), frozenset(), frozenset(), object()),
    ]
    for attempt in attempts:
        with pytest.raises(Rejected):
            attempt()
    assert rules.cases(p.statement("t >= 0"), weak, weak).hypotheses == weak.hypotheses
    with pytest.raises((ValueError, TypeError), match="seal"):
        dataclasses.replace(weak, hypotheses=frozenset())
    with pytest.raises(InputError):
        Expr("symbol", label="a) symbol(b")


def test_a_step_cannot_hide_an_assumption_or_be_vacuous():
    p = Proof("", "")
    with pytest.raises(Rejected, match="not stated"):
        p.step(rules.assume(p.statement("t = 1")), "")
    with pytest.raises(Rejected, match="invertible"):
        p.step("inv(A) = inv(A)", "")
    p.step("t = 2", "", given=["t = 1", "t = 2"])
    with pytest.raises(Rejected, match="example does not satisfy"):
        p.finish("", [], {"t": 2}, [])


def test_the_kernel_stands_alone_and_its_rules_are_all_documented():
    for path in PACKAGE.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        if path.parent.name == "kernel":
            assert not re.search(r"lsqverify\.symbolic(?!\.kernel)|sympy", source), path
        else:
            assert not re.search(r"_SEAL|_issue|\bFact\(", source), path
    manual = (PACKAGE.parents[1] / "docs" / "proof-rules.md").read_text(encoding="utf-8")
    table = manual.split("## Rules")[1].split("\n#")[0]
    assert set(re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)) == set(RULES)
