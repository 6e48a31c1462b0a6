"""The sparse checkers must not believe their proposals."""

from dataclasses import replace

import numpy as np
import pytest
from oracle import fractions
from scipy import sparse
from sparse_support import anchored, as_if_large, differences  # noqa: F401

import lsqverify as lv
from lsqverify.exact.long import Long
from lsqverify.kernel.sparse import definite
from lsqverify.propose.sparse import factors
from lsqverify.propose.sparse.dependence import Searches
from lsqverify.propose.sparse.ordering import Elimination


def is_definite(matrix):
    matrix = matrix.copy()
    for k in range(len(matrix)):
        if matrix[k, k] <= 0:
            return False
        matrix[k + 1 :] -= np.outer(matrix[k + 1 :, k] / matrix[k, k], matrix[k])
    return True


@pytest.mark.parametrize("seed", range(10))
def test_the_floor_is_below_the_least_eigenvalue_for_any_factor(seed, monkeypatch):
    monkeypatch.setattr(definite, "_LEAST_BLOCK", 3)
    rng = np.random.default_rng(seed)
    lower = np.tril(rng.normal(size=(7, 7)) * (rng.random((7, 7)) < 0.5))
    error = np.zeros((7, 7))
    error[tuple(rng.integers(7, size=2))] = 10.0 ** -rng.integers(1, 15)
    matrix = lower @ lower.T + 0.25 * np.eye(7) - error - error.T
    matrix = np.tril(matrix) + np.tril(matrix, -1).T
    floor = definite.eigenvalue_floor(sparse.csr_array(matrix), 0.25, sparse.csr_array(lower))
    assert floor > 0.25 - 3 * error.sum() - 1e-12
    assert is_definite(fractions(matrix) - fractions(floor * np.eye(7)))


@pytest.mark.parametrize("seed", range(10))
def test_the_floor_from_dominance_is_below_the_least_eigenvalue(seed):
    rng = np.random.default_rng(seed)
    X = anchored(3).toarray() * rng.random((13, 1)) * rng.choice([-1, 1], 9)
    values, vectors = np.linalg.eigh(X.T @ X)
    matrix = sparse.csr_array(X.T @ X)
    assert definite.dominance_floor(matrix, np.zeros(9)) <= 0
    # The best weights leave only the rounding to keep the floor down.
    floor = definite.dominance_floor(matrix, abs(vectors[:, 0]))
    assert floor == pytest.approx(values[0], abs=1e-9)
    assert is_definite(fractions(matrix.toarray()) - fractions(floor * np.eye(9)))


def test_dominance_allows_for_its_own_rounding():
    """Each small entry is lost in the computed sum of the first row."""
    links = np.append(1.0, np.full(2000, 2.0**-53))
    matrix = np.diag(np.append(1 + 2.0**-44, 2 * links + 1))
    matrix[0, 1:] = matrix[1:, 0] = -links
    assert sum(fractions(matrix[0])) < 0
    assert definite.dominance_floor(sparse.csr_array(matrix), np.ones(2002)) < 0


def test_leaving_out_the_rounding_of_the_product_would_prove_a_falsehood(monkeypatch):
    # Off the diagonal of LLᵀ every small product rounds the sum up, and on it none does.
    rows = np.ones((2, 401))
    rows[0, 1:], rows[1, 1:] = 2.0**-26, 0.625 * 2.0**-26
    lower, shift = sparse.csr_array(rows), 2.0**-48
    matrix = (lower @ lower.T).toarray() + shift * np.eye(2)
    assert not is_definite(fractions(matrix))
    assert definite.eigenvalue_floor(sparse.csr_array(matrix), shift, lower) < 0
    monkeypatch.setattr(definite, "product_rounding", lambda lower: 0.0)
    assert definite.eigenvalue_floor(sparse.csr_array(matrix), shift, lower) > 0


def test_the_floor_allows_for_entries_that_floats_round():
    # Within FLOAT_ERROR of these floats lies a matrix with a zero eigenvalue.
    matrix, lower = np.ones((2, 2)) + 2.0**-51 * np.eye(2), np.array([[1.0, 0], [1, 0]])
    assert (
        definite.eigenvalue_floor(sparse.csr_array(matrix), 2.0**-51, sparse.csr_array(lower)) < 0
    )


@pytest.mark.parametrize("seed", range(8))
def test_the_fill_is_known_before_factoring(seed):
    rng = np.random.default_rng(seed)
    X = sparse.random_array((60, 70), density=0.01 * (1 + seed), rng=rng)
    matrix = sparse.csr_array(X.T @ X + sparse.eye_array(70))
    plan = Elimination.of(matrix)
    filled = matrix.toarray()[np.ix_(plan.order, plan.order)] != 0
    for k in range(70):
        filled[k:, k:] |= np.outer(filled[k:, k], filled[k, k:])
    assert plan.column_counts.tolist() == np.tril(filled).sum(axis=0).tolist()
    assert plan.longest_row == np.tril(filled).sum(axis=1).max()


def spoil(monkeypatch, change):
    split = Searches.split
    monkeypatch.setattr(Searches, "split", lambda self, matrix: change(split(self, matrix)))


@pytest.mark.usefixtures("as_if_large")
@pytest.mark.parametrize(
    "change",
    [
        lambda s: replace(
            s,
            independent=np.arange(9),
            factorise=lambda m: factors.factorise(m + sparse.eye_array(9)),
        ),
        lambda s: replace(s, null_vectors=lambda system: s.null_vectors(system).times(0)),
        lambda s: replace(s, null_vectors=lambda system: Long.of_signs(np.arange(9)[:, None] > 0)),
        lambda s: replace(
            s, factorise=lambda m: replace(s.factorise(m), solve=lambda r: r * np.nan)
        ),
        lambda s: replace(s, factorise=lambda m: replace(s.factorise(m), solve=lambda r: -r)),
    ],
    ids=["dependence-denied", "zero-null-vector", "false-null-vector", "nan-steps", "uphill"],
)
def test_a_false_proposal_is_refused(change, monkeypatch):
    spoil(monkeypatch, change)
    with pytest.raises(lv.LimitError, match="Could not prove"):
        lv.reference(lv.Problem(differences(3), np.arange(12.0)))


@pytest.mark.usefixtures("as_if_large")
def test_false_fractions_and_symmetries_make_no_zero(monkeypatch):
    monkeypatch.setattr(Searches, "fractions", staticmethod(lambda mid, radius: (mid.times(0), 1)))
    nothing = sparse.csr_array((9, 1)), sparse.csr_array((1, 9))
    monkeypatch.setattr(Searches, "symmetry", staticmethod(lambda mid, radius: nothing))
    y = np.append(np.random.default_rng(0).normal(size=12), 1e-200)
    assert lv.reference(lv.Problem(anchored(3), y)).to_numpy()[0] == 1e-200
