"""Every known name, in every form that it offers, against an oracle that uses none of them."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from usual_tasks import usual_tasks

from lsqverify import InputError
from lsqverify.solvers.known import LIBRARY_SOLVERS
from lsqverify.solvers.resolve import resolve
from lsqverify.solvers.task import Task

pytestmark = pytest.mark.filterwarnings("ignore")

RIDGE, LASSO = 30.0, 20.0
rng = np.random.default_rng(5)
X = rng.normal(size=(40, 3)) + 0.2
Y = 2 + X @ [1.5, -2, 0.7] + 0.5 * rng.normal(size=40)
W = rng.integers(1, 7, 40).astype(float)
V = 0.6 ** abs(np.subtract.outer(range(40), range(40))) * np.sqrt(np.outer(W, W))
L, C, D = np.array([[3.0, -4, 0], [0, 5, 1]]), np.array([[1.0, 2, -1]]), np.array([0.5])
LOWER, UPPER = np.array([-np.inf, -1, 0]), np.array([1, np.inf, 2])
TASKS = usual_tasks(["float64"])


def arguments(task, stored=np.array):
    values = {"X": stored(X), "y": Y, "w": W, "degree": 2, "ridge": RIDGE, "lasso": LASSO}
    values |= {"x": X[:, 0], "lam": RIDGE if task.model == "ridge" else LASSO}
    values |= {"V": V, "L": L, "C": C, "d": D, "lower": LOWER, "upper": UPPER}
    return [values[name] for name in task.parameter_names]


def expected(task):
    """Proximal gradient steps on the stated objective, which is well conditioned here."""
    A = X[:, :1] ** np.arange(1, 3) if task.model == "polynomial" else X
    A = np.column_stack([np.ones(40), A]) if task.intercept else A
    w = np.linalg.inv(V) if task.covariance else np.diag(W if task.weights else np.ones(40))
    penalised = np.arange(A.shape[1]) >= task.intercept
    ridge = RIDGE * penalised * (task.model in ("ridge", "elastic-net"))
    lasso = LASSO * penalised * (task.model in ("lasso", "elastic-net"))
    gram, pull, x = A.T @ w @ A + np.diag(ridge), A.T @ w @ Y, np.zeros(A.shape[1])
    if task.tikhonov:
        gram[-3:, -3:] += L.T @ L
    step = 1 / np.trace(gram)
    for _ in range(400):
        x = x + step * (pull - gram @ x)
        x = np.sign(x) * np.maximum(abs(x) - step * lasso / 2, 0)
        x = np.where(penalised & (x < 0) & (task.model == "nnls"), 0, x)
        if task.bounds:
            x[-3:] = np.clip(x[-3:], LOWER, UPPER)
        if task.equalities:
            x[-3:] += C[0] * (D - C @ x[-3:]) / np.sum(C**2)
    return x


EXPECTED = {task: expected(task) for task in TASKS}


def forms(solver):
    for task in TASKS:
        try:
            yield task, solver.build(task)
        except InputError:
            continue


# test_general_audits.py has LAPACK's other precisions.
NAMES = [
    name for name in LIBRARY_SOLVERS if not name.startswith(("lapack.s", "lapack.c", "lapack.z"))
]


@pytest.mark.parametrize("name", NAMES)
def test_a_known_name_minimises_our_objective(name):
    pytest.importorskip(name.partition(".")[0].replace("lapack", "scipy"))
    solver = resolve(name)
    built = list(forms(solver))
    assert len(built) >= 2
    assert any(map(str.isdigit, solver.version()))
    for task, solve in built:
        # The loosest default tolerance gives this much; a wrong convention errs by over 0.03.
        assert solve(*arguments(task)) == pytest.approx(EXPECTED[task], abs=5e-3), task
        if "sparse" in solver.layouts and task.model != "polynomial":
            answer = solve(*arguments(task, sparse.csr_array))
            assert answer == pytest.approx(EXPECTED[task], abs=5e-3), task


@pytest.mark.parametrize("kind", ["LinearRegression", "Ridge", "Lasso", "ElasticNet", "LassoLars"])
def test_an_estimator_is_translated_like_its_name_and_left_unfitted(kind):
    cls = getattr(pytest.importorskip("sklearn.linear_model"), kind)
    estimator = cls()
    for solver in (resolve(cls), resolve(estimator), resolve(f"sklearn.linear_model:{kind}")):
        assert solver.penalty_scale == "1"
        assert dict(forms(solver)).keys() == dict(forms(resolve(f"sklearn.{kind}"))).keys()
        for task, solve in forms(solver):
            assert solve(*arguments(task)) == pytest.approx(EXPECTED[task], abs=5e-3), task
    assert not hasattr(estimator, "coef_")
    assert estimator.get_params() == cls().get_params()


class HomeMadeRidge:
    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, y):
        self.coef_ = np.linalg.solve(X.T @ X + self.alpha * np.eye(X.shape[1]), X.T @ y)


def test_an_estimator_needs_only_fit_and_coef():
    solver, task = resolve(HomeMadeRidge), Task("ridge")
    assert solver.build(task)(*arguments(task)) == pytest.approx(EXPECTED[task])
    assert solver.penalty_scale is None
    with pytest.raises(InputError, match="sample_weight"):
        solver.build(Task("ridge", weights=True))
    with pytest.raises(InputError, match="l1_ratio"):
        solver.build(Task("elastic-net"))


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("numpy.linalg.lstsq", "numpy.lstsq"),
        (np.linalg.lstsq, "numpy.lstsq"),
        ("scipy.sparse.linalg.lsqr", "scipy.lsqr"),
        ("sklearn.linear_model.ridge.sparse-cg", "sklearn.Ridge.sparse_cg"),
        ("statsmodels.api.OLS", "statsmodels.OLS"),
    ],
)
def test_other_spellings_reach_the_same_solver(spec, name):
    assert resolve(spec) is LIBRARY_SOLVERS[name]


def test_a_statsmodels_class_is_taken_for_its_name():
    assert (
        resolve(pytest.importorskip("statsmodels.regression.linear_model").WLS).name
        == "statsmodels.WLS"
    )


def test_a_file_imports_its_neighbours_and_is_read_afresh(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "neighbour_of_mine.py").write_text("def first(X, y): return [1]")
    for extra in (2, 3):
        (tmp_path / "my.solver.py").write_text(
            "from neighbour_of_mine import first\n"
            f"class Box:\n    solve = staticmethod(lambda X, y: first(X, y) + [{extra}])"
        )
        assert resolve("my.solver.py:Box.solve").build(Task())(X, Y) == [1, extra]
    assert resolve("neighbour_of_mine:first").build(Task())(X, Y) == [1]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("numpy.lstqs", "such as numpy.lstsq"),
        ("Ridge", "sklearn.Ridge.svd"),
        ("missing.py:f", "no file missing.py"),
        ("no_such_module:f", "No module named"),
        ("own.py:solve", "It defines fit_line"),
        ("exits.py:f", "SystemExit"),
        ("own.py:", "module:function"),
        ("math:pi", "not float"),
        ([1.0, 2.0], "use check"),
        (lambda X, y, lam: y, r"called with \(X, y\)"),
        ("numpy.polyfit", "Set the model to polynomial"),
    ],
)
def test_what_is_no_solver_is_refused_with_a_remedy(spec, message, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text("def fit_line(X, y): pass")
    (tmp_path / "exits.py").write_text("raise SystemExit(3)")
    with pytest.raises(InputError, match=message):
        resolve(spec).build(Task())


def test_an_absent_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.linear_model", None)
    with pytest.raises(InputError, match="pip install scikit-learn"):
        resolve("sklearn.Ridge").build(Task("ridge"))


def test_optional_libraries_load_only_on_use():
    code = (
        "import sys; from lsqverify.solvers.resolve import resolve; resolve('sklearn.Lasso'); "
        "assert not {'sklearn', 'statsmodels'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_fitted_estimator_with_a_warm_start_begins_each_problem_afresh():
    Lasso = pytest.importorskip("sklearn.linear_model").Lasso
    fitted, task = Lasso(warm_start=True, max_iter=1).fit(X[:, :1], Y), Task("lasso")
    answer = resolve(fitted).build(task)(*arguments(task))
    assert np.array_equal(answer, resolve(Lasso(max_iter=1)).build(task)(*arguments(task)))
    assert fitted.coef_.shape == (1,)


def test_a_home_made_estimator_forgets_what_it_learned():
    class Warm(HomeMadeRidge):
        def fit(self, X, y):
            assert not hasattr(self, "coef_")
            super().fit(X, y)

    fitted, task = Warm(), Task("ridge")
    fitted.fit(X[:, :1], Y)
    assert resolve(fitted).build(task)(*arguments(task)) == pytest.approx(EXPECTED[task])
