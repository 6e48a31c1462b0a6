"""No false statement is accepted: mutate statements, hypotheses and certificates."""

import random
from collections import Counter
from contextlib import suppress

import pytest
from symbolic_fuzz import judge_claim
from symbolic_samples import mutants, random_world

from lsqverify import InputError, UndefinedError, derive
from lsqverify.symbolic import LIBRARY
from lsqverify.symbolic.forms import symbols_in
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.algebra import normal
from lsqverify.symbolic.kernel.terms import Statement, that
from lsqverify.symbolic.minimising import calculus, minimisation
from lsqverify.symbolic.notation.printing import formula
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.proof import Proof
from lsqverify.symbolic.proving import prover
from lsqverify.symbolic.proving.sampling import worlds

SHAPES = "A, B, C: p x p; u, v: p"
TRUTHS = [
    ("inv(A + u*v') = inv(A) - inv(A)*u*v'*inv(A)/(1 + v'*inv(A)*u)", []),
    ("inv(A) - inv(B) = inv(A)*(B - A)*inv(B)", []),
    ("inv(A*B)' = inv(A')*inv(B')", []),
    ("tr(A*B*C') = tr(B'*A'*C)", []),
    ("inv(X'*X + lam*I)*X' = X'*inv(X*X' + lam*I)", []),
    ("sq(y - X*b) = sq(y - X*c) + sq(X*(b - c))", ["X'*(y - X*c) = 0"]),
    ("A*B = B*A", ["A symmetric", "B symmetric", "A*B symmetric"]),
    ("sq(A*u - A*v) = sq(u - v)", ["A'*A = I"]),
    ("B'*A*B + t*I positive definite", ["A positive semidefinite", "t > 0"]),
    ("u'*A*u + t*norm1(v) >= 0", ["A positive semidefinite", "t >= 0"]),
    ("sum(y[i]*(X*A*b)[i]) = b'*A'*X'*y", []),
    ("E(e'*A*e) = t*tr(A)", ["E(e) = 0", "cov(e) = t*I"]),
    ("cov(A*e + u) = A*B*A'", ["cov(e) = B"]),
    ("sum((A*B)[i,i]) = tr(B*A)", []),
    ("[A, B; 0, C]*[I, 0; 0, I] = [A, B; 0, C]", []),
    ("sum(u[i]*v[i]^2) >= 0", ["u >= 0"]),
]


def always_equal(left, right):
    """Whether no random values tell the terms apart; None if they never have values."""
    outcomes = []
    for seed in range(4):
        with suppress(UndefinedError):
            world = random_world(symbols_in(left, right), seed)
            outcomes.append(world.holds(Statement("=", left, right)))
    return all(outcomes) if outcomes else None


@pytest.fixture(scope="module")
def certificates():
    """Every call of the algebra rule that the library makes."""
    calls, accept = [], rules.algebra

    def record(statement, uses=(), base=None):
        calls.append((statement, list(uses), base))
        return accept(statement, uses, base)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rules, "algebra", record)
        for result in LIBRARY.values():
            result.build()
    return calls


def test_a_certificate_proves_no_other_statement(certificates):
    rng, tally = random.Random(1), Counter()
    for statement, uses, base in certificates:
        for mutant in mutants(statement, rng, 2):
            try:
                rules.algebra(mutant, uses, base)
            except rules.Rejected:
                tally["rejected"] += 1
            else:
                assert always_equal(mutant.gap, statement.gap) is not False
                tally["harmless"] += 1
    assert tally["rejected"] > 500


def test_a_corrupted_certificate_is_rejected(certificates):
    rng, rejected = random.Random(2), 0
    for statement, uses, base in certificates:
        # An equation whose sides are the same anyway adds nothing, whatever multiplies it.
        if places := [k for k, use in enumerate(uses) if normal(use.fact.gap)]:
            k = rng.choice(places)
            use, others = uses[k], uses[:k] + uses[k + 1 :]
            flipped, doubled = (
                use._replace(outer=-use.outer),
                use._replace(left=use.left + use.left),
            )
            for corrupted in (others, [*others, flipped], [*others, doubled], [*uses, use]):
                with pytest.raises(rules.Rejected):
                    rules.algebra(statement, corrupted, base)
                rejected += 1
    assert rejected > 500


def start(claim, hypotheses):
    proof = Proof("", "", Scope(SHAPES, hypotheses, claim))
    return proof, proof.scope.claims[0]


def test_the_search_proves_no_false_mutant(monkeypatch):
    """The refuter is left out, so that the search and the kernel face each mutant alone."""
    monkeypatch.setattr(prover, "_THOROUGH", 6_000)
    monkeypatch.setattr(prover, "_QUICK", 2_000)
    rng, tally = random.Random(3), Counter()
    for claim, hypotheses in TRUTHS:
        for mutant in dict.fromkeys(mutants(start(claim, hypotheses)[1], rng, 10)):
            proof, _ = start(claim, hypotheses)
            proof.assume_defined(mutant.gap)
            proved = proof.attempt(mutant) is not None
            true = all(w.holds(mutant) for w in worlds(proof.scope.hypotheses, [mutant.gap]))
            tally[proved, true] += 1
    assert not tally[True, False]
    assert tally[False, False] > 50
    assert tally[True, True] > 5


@pytest.mark.parametrize(("claim", "hypotheses"), TRUTHS)
def test_a_truth_is_proved_and_needs_each_hypothesis(claim, hypotheses):
    assert derive(claim=claim, declare=SHAPES, assume=hypotheses).status == "proved"
    for dropped in hypotheses:
        others = [each for each in hypotheses if each != dropped]
        proof, statement = start(claim, others)
        assert proof.attempt(statement) is None
        assert derive(claim=claim, declare=SHAPES, assume=others).status == "refuted"


@pytest.mark.parametrize(
    "name", ["lasso", "gls", "gauss-markov", "ridge-shrinkage", "unbiased-variance"]
)
def test_a_library_proof_fails_without_any_one_hypothesis(name, monkeypatch):
    monkeypatch.setattr(prover, "_THOROUGH", 10_000)
    hypotheses = derive(name).hypotheses
    assert hypotheses
    for hypothesis in hypotheses:

        def forgetful(scope, statement, dropped=hypothesis.statement):
            if formula(statement) != dropped and statement not in scope.hypotheses:
                scope.hypotheses.append(statement)

        monkeypatch.setattr(Scope, "assume", forgetful)
        with pytest.raises(
            (rules.Rejected, InputError), match=r"No proof|not known|not stated|convex"
        ):
            LIBRARY[name].build()


@pytest.mark.parametrize("name", ["lasso", "bounded", "equality-constrained", "several-outputs"])
def test_a_minimum_is_not_proved_from_a_wrong_gradient(name, monkeypatch):
    rng = random.Random(4)
    for _ in range(4):

        def wrong(*arguments):
            right = calculus.gradient(*arguments)
            changed = (each.gap for each in mutants(that(right, "="), rng, 50))
            return next(each for each in changed if not always_equal(each, right))

        monkeypatch.setattr(minimisation, "gradient", wrong)
        with pytest.raises((rules.Rejected, InputError)):
            LIBRARY[name].build()


def test_no_fuzzed_claim_is_both_proved_and_false():
    """A slice of benchmarks/claims.py."""
    tally = Counter(judge_claim(seed)[1:] for seed in range(80))
    assert not tally[True, True]
    assert tally[True, False] > 20 and tally[False, True] > 20
