"""Textbook tasks as people type them, and claims that are easily misjudged."""

import json
from fractions import Fraction
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from symbolic_oracle import Values

from lsqverify import InputError, derive
from lsqverify.symbolic import claims
from lsqverify.symbolic.forms import symbols_in
from lsqverify.symbolic.kernel.rules import Rejected
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.proving.sampling import worlds

TASKS = json.loads(Path(__file__).with_name("textbook_tasks.json").read_text(encoding="utf-8"))
"""Written and labelled by a model."""
SIZES = {"n": 5, "p": 3, "q": 4, "m": 2, "1": 1}


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task["name"])
def test_a_textbook_task_is_settled(task):
    derivation = derive(**task["arguments"])
    assert derivation.status == task["status"]
    if task.get("answer"):
        letters = symbols_in(derivation._closed_form.term)
        rng, values = np.random.default_rng(0), {}
        for letter in letters:
            value = rng.integers(1, 9, [SIZES[name] for name in letter.shape])
            values[letter.label] = value @ value.T if letter.kind == "symmetric" else value
        scope = Scope([f"{each.label}: {each.rows} x {each.cols}" for each in letters])
        oracle = Values(SIZES, {name: exact(value) for name, value in values.items()}, [{}])
        expected = np.array(oracle.value(scope.term(task["answer"]), {}, {}), dtype=float)
        found = np.array(derivation.evaluate(**values), dtype=float)
        np.testing.assert_allclose(found.ravel(), expected.ravel(), rtol=1e-14)


def exact(array):
    return [list(map(Fraction, row)) for row in array.tolist()]


@pytest.mark.parametrize(
    ("claim", "assume", "status", "ordered", "entrywise"),
    [
        ("X'X >= 0", "", "proved", "proved", "refuted"),
        ("inv(X'X) X'VX inv(X'X) >= inv(X'inv(V)X)", "", "proved", "proved", "refuted"),
        ("X'X <= 0", "", "refuted", "refuted", "refuted"),
        ("A >= 0", "A symmetric; A >= 0 entry by entry", "unknown", "refuted", "proved"),
    ],
)
def test_a_sign_between_symmetric_matrices_has_two_readings(
    claim, assume, status, ordered, entrywise
):
    found = derive(claim=claim, assume=assume)
    assert [found.status, *(each.status for each in found.readings)] == [status, ordered, entrywise]
    assert "two readings" in found.conclusion


def test_a_reading_can_be_chosen():
    for claim, status in [
        ("X'X ⪰ 0", "proved"),
        ("X'X >> 0", "proved"),
        ("X'X >= 0 entrywise", "refuted"),
    ]:
        found = derive(claim=claim)
        assert (found.status, found.readings) == (status, ())


@pytest.mark.parametrize(
    ("claim", "assume", "status"),
    [
        ("Z'X inv(X'Z inv(Z'Z) Z'X) X'Z = Z'Z", "", "refuted"),  # It takes n ≥ q > p.
        ("cov(Ay) = A A'", "cov(y) = sigma^2 I", "refuted"),
        ("E(y'Ay) = tr(A Sigma)", "E(y) = mu; cov(y) = Sigma", "refuted"),
        ("E(y'Ay) = tr(A Sigma) + mu'A mu", "E(y) = mu; cov(y) = Sigma", "proved"),
        ("cov(x + y) = cov(x) + cov(y)", "", "refuted"),
        ("cov(x + y) = cov(x) + cov(y)", "cov(x, y) = 0", "proved"),
        ("cov(Cy) ⪰ sigma^2 inv(X'X)", "CX = I; cov(y) = sigma^2 I", "proved"),
        ("C - B'inv(A)B ⪰ 0", "[A B; B' C] ⪰ 0; A positive definite", "proved"),
        ("inv(B) ⪰ inv(A)", "A ⪰ B; A, B positive definite", "proved"),
        ("A^2 ⪰ B^2", "A ⪰ B; A, B positive definite", "refuted"),
        ("X[i] inv(X'X) X[i]' < 1", "", "refuted"),
        ("pinv(USV') = V inv(S) U'", "U'U = I; V'V = I", "proved"),
        ("Xb = 0", "X'Xb = 0", "proved"),
        ("X'y = sum(x_i y_i)", "", "proved"),
        ("sum(w_i x_i x_i') = X'X", "", "refuted"),
        ("sum(w_i x_i x_i') = X' diag(w) X", "", "proved"),
        ("[X' W X]^-1 positive definite", "rank(X) = p; W positive definite", "proved"),
        ("t = t", "s > 0; s < 0", "unknown"),  # The proof needs neither, but no example has both.
    ],
)
def test_claims_that_need_a_careful_sampler_or_search(claim, assume, status):
    assert derive(claim=claim, assume=assume).status == status


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("A @ np.linalg.solve(A, b) == b", "proved"),
        ("⟨A, B⟩ = ⟨B, A⟩", "proved"),
        ("⟨A, B⟩ = tr(AB)", "refuted"),
        (r"\sum_{i=1}^{k} (x_i - xbar)^2 = x'x - k xbar^2", "proved"),
        ("1'Sigma^-1 1 > 0", "proved"),
        ("W is positive semidefinite", "refuted"),  # Custom does not grant what is claimed.
        ("lambda > 0", "refuted"),
        ("X'WX ⪰ 0 where W is diagonal", "refuted"),
        ("X'WX ⪰ 0 where W is diagonal, W ⪰ 0", "proved"),
        ("|t| >= -t for all t", "proved"),
    ],
)
def test_a_spelling_means_what_it_does_where_it_comes_from(claim, status):
    assert derive(claim=claim).status == status


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        (r"\sum_{i=1}^{k} x_i = \sum_{i=1}^{n} x_i", "runs up to n"),
        (r"\sum_i x_{ij} b_j = (Xb)_i", "one index at a time"),
        ("A.^2 = A*A", "each entry"),
        ("np.linalg.inv(A) == A**-1", "each entry"),
        ("np.sqrt(W) @ np.sqrt(W) == W", "each entry"),
        ("np.var(y) >= 0", "of a sample"),
        ("W^-1/2 W W^-1/2 = I", "two readings"),
    ],
)
def test_a_claim_is_not_settled_as_another_one(claim, words):
    with pytest.raises(InputError, match=words):
        derive(claim=claim)


def test_the_conclusion_names_a_shape_that_was_inferred_against_custom():
    assert "takes A to be a vector" in derive(claim="norm(A, 2)^2 = tr(A'A)").conclusion
    assert derive(claim="norm(a, 2)^2 = tr(a'a)").conclusion == "The claim holds."


def test_a_proof_of_another_statement_settles_nothing(monkeypatch):
    monkeypatch.setattr(claims, "prove", lambda proof, claim: proof.fact("X = X"))
    with pytest.raises(Rejected, match="another statement"):
        derive(claim="rank(X'X) = rank(X)")


def test_a_letter_that_is_taken_from_y_is_an_intercept():
    x, y = np.array([0, 1, 3, 7]), np.array([1, 2, 2, 5])
    for text in ("np.sum((y - (a + b*x))**2)", "||y - alpha - X beta||^2"):
        found = derive(objective=text).evaluate(y=y, **{"X" if "X" in text else "x": x})
        np.testing.assert_allclose(np.array(found, dtype=float), np.polyfit(x, y, 1)[::-1])


def test_an_example_meets_the_hypotheses_that_the_proof_did_not_need():
    found = derive(claim="(t + s)^2 >= 0", assume="t > 100; s = -3*t^2 + s*0")
    assert found.unused[0].text == "t > 100"
    values = dict(each.text.replace("−", "-").split(" = ") for each in found.example.values)
    assert Fraction(values["t"]) > 100 and Fraction(values["s"]) == -3 * Fraction(values["t"]) ** 2


def test_the_sampler_tries_every_order_of_three_sizes():
    scope = Scope(claim="X'Z = X'Z")
    tried = {(w.sizes["n"], w.sizes["p"], w.sizes["q"]) for w in worlds([], [scope.claims[0].gap])}
    assert tried >= set(permutations([2, 3, 4])) | {(3, 2, 3), (1, 1, 1)}


def test_sums_that_are_read_as_matrix_products_keep_their_value():
    rng = np.random.default_rng(0)
    X, (y, sigma) = rng.normal(size=(6, 2)), rng.uniform(1, 2, (2, 6))
    fit = np.linalg.lstsq(X / sigma[:, None], y / sigma)[0]
    for text in ("sum((y_i - x_i'b)^2/sigma_i^2)", "sum(((y[i] - X[i]*b)/sigma[i])^2)"):
        found = derive(objective=text).evaluate(X=X, y=y, sigma=sigma)
        np.testing.assert_allclose(np.array(found, dtype=float), fit)
    meat = "2*sum(y_i^2 x_i x_i') + sum(x_i) sum(y_i x_i')"
    found = derive(claim=f"{meat} = {meat}").evaluate(X=X, y=y)
    rows = sum(2 * t**2 * np.outer(x, x) for x, t in zip(X, y, strict=True))
    np.testing.assert_allclose(np.array(found, dtype=float), rows + np.outer(X.sum(0), y @ X))
