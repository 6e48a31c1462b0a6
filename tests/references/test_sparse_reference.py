"""The sparse route keeps the contract of `reference`."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from hostile import FAMILIES, assert_encloses, draw, name_of
from oracle import Oracle, exact, fractions
from scipy import sparse
from sparse_support import (  # noqa: F401
    anchored,
    as_if_large,
    differences,
    indicators,
    panel,
    sparse_first,
)

import lsqverify as lv
from lsqverify import limits
from lsqverify.exact.sparse import SparseMatrix
from lsqverify.problem.inputs import read_matrix
from lsqverify.references.solution import sparse_solution_of

_SLOW = ("whole_range", "tiny_coefficients", "graded_rows", "nearly_singular")
large = pytest.mark.usefixtures("as_if_large")


def assert_right(problem, oracle, digits=50):
    ref, (truth, unique) = lv.reference(problem, digits=digits), oracle.solve()
    assert_encloses(ref, truth)
    assert ref.unique == unique
    assert ref.reported_rank in (oracle.rank(), None)
    rss = (oracle.weights * (oracle.y - oracle.design.dot(truth)) ** 2).sum()
    assert exact(ref.rss.lower) <= rss <= exact(ref.rss.upper)
    return ref


def assert_solved(X, y, **model):
    problem = lv.Problem(X, y, **model)
    assert sparse_solution_of(problem)
    return assert_right(problem, Oracle(X.toarray(), y, **model))


@pytest.mark.usefixtures("sparse_first")
@pytest.mark.parametrize("family", FAMILIES, ids=name_of)
def test_hostile_problems_are_enclosed(family):
    rng, on_route = np.random.default_rng(7), 0
    for _ in range(2 if name_of(family) in _SLOW else 6):
        arguments = draw(rng, family, int(rng.integers(2, 9)), int(rng.integers(2, 6)))
        X = arguments.pop("X")
        if X.dtype == object:
            held = SparseMatrix.of(read_matrix(X, "X").matrix)
        else:
            held = sparse.coo_array(X)
        problem = lv.Problem(held, **arguments)
        assert_right(problem, Oracle(X, **arguments), digits=int(rng.choice([1, 17, 50])))
        on_route += bool(sparse_solution_of(problem))
    assert on_route


@large
@pytest.mark.parametrize("seed", range(16))
def test_grids_and_indicators_need_nothing_dense(seed):
    rng = np.random.default_rng(seed)
    X = [differences(3), anchored(3, (0, 5)), panel(rng, 20, 5, 3), panel(rng, 9, 4, 4, 0)][
        seed % 4
    ]
    X = X @ sparse.diags_array(2.0 ** (rng.integers(-9, 9, X.shape[1]) * rng.integers(2)))
    rows = X.shape[0]
    assert_solved(
        X,
        rng.normal(size=rows),
        weights=[None, rng.random(rows), fractions(rng.integers(1, 9, rows)) / 7][seed % 3],
        ridge=[0, 0, 0, Fraction(1, 3), 0.1][seed % 5],
        intercept=bool(rng.integers(2)),
    )


@large
def test_nested_factors_and_a_slope_that_is_fixed_for_each_firm():
    rng = np.random.default_rng(1)
    firm = np.arange(30) % 6
    fixed = sparse.csr_array(rng.normal(size=6)[firm, None])
    blank = sparse.csr_array((30, 1))
    X = sparse.hstack(
        [fixed, panel(rng, 30, 1, 3, 1), indicators(firm), indicators(firm // 2), blank]
    )
    assert assert_solved(X, rng.normal(size=30), intercept=True).rank == 9


@large
@pytest.mark.parametrize("kind", ["powers", "timestamps", "faint-anchor", "faint-ridge", "copy"])
def test_columns_too_close_for_floats_are_moved_apart(kind):
    rng = np.random.default_rng(2)
    effects, year = panel(rng, 30, 5, 2, 0), rng.integers(1990, 2020, (30, 1)) * 1.0
    faint = sparse.vstack([differences(3), sparse.csr_array(1e-11 * np.eye(1, 9))])
    X, ridge = {
        "powers": (sparse.hstack([effects, year ** np.arange(1, 5)]), 0),
        "timestamps": (sparse.hstack([effects, 1.7e15 + year]), 0),
        "faint-anchor": (faint, 0),
        "faint-ridge": (effects, 1e-30),
        "copy": (sparse.hstack([effects, 1e12 + year, 1e12 + year]), 0),
    }[kind]
    assert_solved(X, rng.normal(size=X.shape[0]), ridge=ridge)


@large
class TestWhatNoEnclosureDecides:
    def test_an_exact_fit_of_integer_differences(self):
        heights = np.random.default_rng(0).integers(-2, 3, 16)
        for X in differences(4), anchored(4):
            assert assert_solved(X, X @ heights).rss.value == 0

    def test_the_anchor_of_a_noisy_network(self):
        rng = np.random.default_rng(0)
        X, y = anchored(4), np.append(rng.normal(size=24), 0)
        assert assert_solved(X, y, weights=rng.random(25)).coef[0] == 0

    def test_zeros_by_symmetry(self):
        rng = np.random.default_rng(0)
        half = rng.normal(size=(7, 5))
        X = sparse.csr_array(
            np.block([[half, np.zeros((7, 3))], [np.zeros((7, 3)), half[:, [3, 4, 0, 1, 2]]]])
        )
        y = rng.normal(size=7)
        assert assert_solved(X, np.append(y, -y)).coef[3:5] == (0, 0)

    def test_a_part_that_y_does_not_reach(self):
        rng = np.random.default_rng(0)
        X = sparse.block_diag([rng.normal(size=(6, 3)), rng.normal(size=(4, 2))])
        assert assert_solved(X, np.append(rng.normal(size=6), np.zeros(4))).coef[3:] == (0, 0)

    def test_means_that_lie_halfway_between_floats(self):
        rng = np.random.default_rng(0)
        X, y = indicators(np.arange(24) // 2), rng.uniform(1, 2, 24)
        assert_solved(X, y, weights=np.repeat(rng.random(12), 2))

    def test_y_is_zero(self):
        assert not assert_solved(differences(3), np.zeros(12)).to_numpy().any()

    def test_an_unexplained_zero_is_refused_by_name(self, monkeypatch):
        monkeypatch.setattr("lsqverify.kernel.sparse.minimiser._CLOSER_LOOK", 0)
        rng = np.random.default_rng(0)
        X, y = rng.normal(size=(30, 12)), rng.normal(size=30)
        # The last row is met exactly without its own column.
        X = np.block([[X, np.zeros((30, 1))], [np.eye(1, 12), np.ones((1, 1))]])
        y = np.append(fractions(y), Oracle(X[:30, :12], y).solve()[0][0])
        with pytest.raises(lv.LimitError, match="whether x13 must be zero"):
            lv.reference(lv.Problem(sparse.csr_array(X), y))


@pytest.fixture(scope="module")
def network():
    """Past the dense limits, with a solution that is known because the noise runs in loops."""
    rng, side = np.random.default_rng(0), 75
    X, heights = differences(side), rng.integers(-50, 50, side * side)
    loop = np.zeros(X.shape[0])
    loop[[0, side * (side - 1) + side - 1]], loop[[1, side * (side - 1)]] = 0.3, -0.3
    assert not (X.T @ loop).any()
    return (
        X,
        fractions(X @ heights) + fractions(loop),
        fractions(heights) - Fraction(int(heights.sum()), side**2),
    )


def test_a_problem_past_the_dense_limits(network):
    X, y, truth = network
    ref = lv.reference(lv.Problem(X, y))
    assert_encloses(ref, truth)
    assert (ref.rank, ref.unique, ref.residual_dof) == (5624, False, X.shape[0] - 5624)
    assert float(ref.rss) == pytest.approx(0.36) and ref.exact() == tuple(truth)
    assert len(str(ref).splitlines()) < 30 and len(ref.to_dict()["coefficients"]) == 5625
    assert pickle.loads(pickle.dumps(ref)).coef[-3:] == ref.coef[-3:]
    for name in ("std_errors", "leverages", "residuals"):
        with pytest.raises(lv.UndefinedError, match="not available for so large a sparse"):
            getattr(ref, name)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("lasso", lambda X, y: lv.Problem(X, y, lasso=1)),
        ("nonnegative", lambda X, y: lv.Problem(X, y).replace(nonnegative=True)),
        ("bounds", lambda X, y: lv.Problem(X, y, bounds=(0, 1))),
        ("complex", lambda X, y: lv.Problem(X, y * 1j)),
        ("complex", lambda X, y: lv.Problem(X, [Fraction(1, 3), *(y[1:] * 1j)])),
        ("several outputs", lambda X, y: lv.Problem(X, np.column_stack([y, y]))),
        ("polynomial", lambda X, y: lv.Problem.polynomial(X, y, 2)),
    ],
)
def test_other_models_are_refused_by_name(name, change):
    with pytest.raises(lv.LimitError, match=name):
        change(sparse.eye_array(6000), np.ones(6000))


def test_a_factor_that_would_not_fit_is_refused_before_it_is_made(monkeypatch):
    monkeypatch.setattr("scipy.sparse.linalg.splu", None)
    monkeypatch.setattr(limits, "FACTOR_ENTRIES", 1_000_000)
    rng, columns = np.random.default_rng(0), 6000
    entries = (
        np.ones(12 * columns),
        (np.arange(12 * columns) // 3, rng.integers(columns, size=12 * columns)),
    )
    with pytest.raises(lv.LimitError, match="would not fit in memory"):
        lv.reference(lv.Problem(sparse.csr_array(entries), np.ones(4 * columns)))


def test_a_dense_row_is_refused_before_the_product_is_made():
    X = sparse.vstack([sparse.eye_array(20_000), sparse.csr_array(np.ones((1, 20_000)))])
    with pytest.raises(lv.LimitError, match="Row 20,000 of X is too dense"):
        lv.reference(lv.Problem(X, np.ones(20_001)))


@large
def test_bad_entries_are_named_and_later_changes_do_not_count():
    X = anchored(2)
    problem = lv.Problem(X, np.arange(5.0))
    truth = Oracle(X.toarray(), np.arange(5.0)).solve()[0]
    X.data[3] = np.nan
    assert_encloses(lv.reference(problem), truth)
    with pytest.raises(lv.InputError, match=r"X\[1, 3\] is NaN"):
        lv.Problem(X, np.arange(5.0))
    with pytest.raises(lv.LimitError, match="Every entry of X is zero"):
        lv.reference(lv.Problem(sparse.csr_array((5, 3)), np.arange(5.0)))


@pytest.mark.usefixtures("sparse_first")
def test_what_the_dense_kernel_offers_is_kept_within_its_limits(monkeypatch):
    rng = np.random.default_rng(0)
    X, y = anchored(3), rng.normal(size=13)
    held = lv.Problem(X, y, intercept=True), lv.Problem(X, y, lasso=0.1), lv.Problem(X, y)
    monkeypatch.setattr(limits, "DENSE_ENTRIES", 1000)
    for problem in held:
        assert problem.sparse
        ours, dense = lv.reference(problem), lv.reference(problem.replace(X=X.toarray()))
        assert ours.coef == dense.coef and ours.rss.value == dense.rss.value
    assert ours.std_errors == dense.std_errors and ours.leverages == dense.leverages
