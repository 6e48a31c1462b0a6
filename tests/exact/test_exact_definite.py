"""The proofs about a covariance, against elimination in Fractions."""

from fractions import Fraction

import covariances
import numpy as np
import pytest
from hostile import name_of
from oracle import fractions, identity, solutions

import lsqverify as lv
from lsqverify.exact.balanced import balanced_floats
from lsqverify.exact.definite import NotDefinite, defect_bound, prove_definite
from lsqverify.exact.matrix import ExactMatrix
from lsqverify.problem.covariance import read_covariance


def is_definite(matrix):
    matrix = fractions(matrix)
    while len(matrix) and matrix[0, 0] > 0:
        matrix = matrix[1:, 1:] - np.outer(matrix[0, 1:], matrix[0, 1:]) / matrix[0, 0]
    return not len(matrix)


def in_fractions(values):
    return np.vectorize(lambda value: Fraction(str(value)), [object])(values)


def test_matrices_that_rounding_leaves_on_either_side_are_decided():
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(150):
        rows = int(rng.integers(2, 9))
        factor = rng.normal(size=(rows, rows - 1)).round(rng.choice([0, 17])) + 0.5
        matrix = factor @ factor.T
        matrix = (matrix + matrix.T) * 2.0 ** rng.choice([0, -1030, 1000])
        try:
            proof = prove_definite(balanced_floats(matrix))
        except NotDefinite:
            assert not is_definite(matrix)
            outcomes.add("refused")
        else:
            assert is_definite(matrix)
            inverse = solutions(fractions(matrix), identity(rows))[0]
            assert (inverse.diagonal() <= in_fractions(proof.inverse_diagonal_bounds())).all()
            outcomes.add("proved")
    assert len(outcomes) == 2


def test_the_defect_counts_the_rounding_that_floats_cannot_see():
    factor = np.tril(np.random.default_rng(1).uniform(0, 0.3, (6, 6)))
    matrix = factor @ factor.T  # so that the defect computed is zero
    defect = fractions(matrix) - fractions(factor).dot(fractions(factor).T)
    bound = Fraction(defect_bound(matrix, 0, factor))
    assert defect.any() and bound < 1e-14
    assert is_definite(bound * identity(6) + defect) and is_definite(bound * identity(6) - defect)


@pytest.mark.parametrize("places", [1, 7, 50])
def test_truncated_products_are_exact_to_their_depth(places):
    rng = np.random.default_rng(2)
    matrix, short = covariances.gaussian_kernel(rng, 9) * 9, rng.integers(-(2**43), 2**43, (9, 2))
    product = balanced_floats(matrix).truncated(places)(short.astype(float))
    truth = fractions(matrix).dot(short.astype(object)) / 16 * 2 ** (22 * places - 1)
    assert (abs(product - truth) <= abs(short).sum(axis=0)).all()


@pytest.mark.parametrize("make", covariances.COVARIANCES, ids=name_of)
def test_the_slack_holds_in_every_direction(make):
    rng = np.random.default_rng(3)
    matrix, columns = make(rng, 8), rng.normal(size=(8, 1)) + 1e-9 * rng.normal(size=(8, 3))
    truth = fractions(columns).T.dot(solutions(fractions(matrix), fractions(columns))[0])
    form = read_covariance(matrix, 8).form_of(ExactMatrix.scaled(columns))
    for bits in range(1, 200, 7):
        near = form.refined(bits)
        gram, slack = in_fractions(near.gram.rationals()), Fraction(str(near.slack))
        assert slack <= 2.0**-bits
        assert is_definite((1 + slack) * gram - truth) and is_definite(truth - (1 - slack) * gram)


def test_a_large_matrix_is_refused_from_its_first_rows():
    points = np.arange(1500) / 100
    kernel = np.exp(-(np.subtract.outer(points, points) ** 2))
    with pytest.raises(lv.InputError, match="first 23 rows and columns have a negative eigenvalue"):
        lv.Problem(points, points, covariance=kernel)
