"""The algebra and the rules are held against exact evaluation, and that against NumPy."""

import dataclasses
import inspect
import random
import re
from collections import Counter
from contextlib import suppress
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
from lsqverify.symbolic.kernel.terms import RELATIONS, Statement, Term, that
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
    p = Proof("", "", "", "W: n x n symmetric; z: p random")
    values = {"X": X, "W": W, "y": y, "u": u, "z": z}
    world = p.world({name: value.tolist() for name, value in values.items()})
    expected = {
        "inv(X'*W*X + 2*I)*u/3": np.linalg.solve(X.T @ W @ X + 2 * np.eye(2), u) / 3,
        "pinv(y*u')": np.linalg.pinv(y @ u.T),
        "pinv(0*X)": np.zeros((2, 3)),
        "tr(W^3) - n + rank(X)": np.trace(W @ W @ W) - 1,
        "norm1(y) + 10*norminf(y) + 100*sq(y)": 7 + 40 + 2100,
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
    rng, p = np.random.default_rng(0), Proof("", "", "")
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


def test_rules_applied_at_random_give_only_truths():
    """Arguments are drawn blindly, so a rule that lacks a side condition issues a falsehood."""
    accepted = Counter()
    for seed in range(12):
        rng, world = random.Random(seed), random_world(SYMBOLS, seed)
        terms, facts = random_terms(rng, 45), []
        for term in terms:
            for relation in RELATIONS:
                with suppress(InputError, UndefinedError):
                    if world.holds(that(term, relation)):
                        facts.append(rules.assume(that(term, relation)))
        for name in [*RULES.keys() - {"assume", "algebra", "cases"}] * 40:
            pools = {Fact: facts, bool: [True, False], str: ["n", "p"]}
            parameters = inspect.signature(RULES[name]).parameters.values()
            draws = random.Random(f"{seed}{name}{accepted[name, 'tried']}")
            accepted[name, "tried"] += 1
            with suppress(Rejected, InputError, UndefinedError):
                made = RULES[name](
                    *(draws.choice(pools.get(p.annotation, terms)) for p in parameters)
                )
                for fact in [made] if isinstance(made, Fact) else made:
                    assert world.holds(fact.statement), (seed, name)
                accepted[name] += 1
    assert {name for name in RULES if not accepted[name]} <= {
        "assume",
        "algebra",
        "cases",
        "moments",
    }


def test_rules_refuse_premises_that_do_not_fit():
    p = Proof("", "", "", "z: p random; W: n x n")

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
        lambda: rules.vanish(fact("A positive semidefinite"), p.term("u"), fact("u'*A*u = 0")),
        lambda: rules.vanish(fact("A positive definite"), p.term("u"), fact("v'*A*v = 0")),
        lambda: rules.definite(fact("A positive semidefinite"), fact("B invertible")),
        lambda: rules.moments(p.term("z'"), p.term("z")),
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
        Term("symbol", label="a) symbol(b")


def test_a_step_cannot_hide_an_assumption_or_be_vacuous():
    p = Proof("", "", "")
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
    manual = (PACKAGE.parents[1] / "docs" / "derive.md").read_text(encoding="utf-8")
    table = manual.split("### Rules")[1].split("\n#")[0]
    assert set(re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)) == set(RULES)
