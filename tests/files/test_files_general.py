"""Complex data, several targets, penalties and constraints, from files and options."""

import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from files_support import agree, exact_fit, refusal, run, saved, solved, values

import lsqverify as lv
from lsqverify.files.dataset import load
from lsqverify.files.models import assembly
from lsqverify.files.request import Request

Z = np.array([[1 + 2j, 3], [-0.5j, 1 - 1j], [2, 4 + 0.25j], [-1 - 1j, 0], [3j, -2 + 5j]])
B = np.array([1 + 1j, 2, -3j, 4 - 2j, 0.5])


def parts_of(result):
    return [values(part) for part in result["parts"]]


def complex_fit(X, y):
    """Re and Im of each coefficient, from the real problem of twice the size."""
    top = [[v for z in row for v in (z.real, -z.imag)] for row in X]
    bottom = [[v for z in row for v in (z.imag, z.real)] for row in X]
    return exact_fit(top + bottom, [*y.real, *y.imag])


WRITERS = {
    "python": lambda z: str(complex(z)),
    "r": lambda z: f"{z.real:g}{z.imag:+g}i",
    "matlab": lambda z: f"{z.real:g} {'-' if z.imag < 0 else '+'} {abs(z.imag):g}i",
    "savetxt": lambda z: f" ({z.real:.18e}+{z.imag:.18e}j)",
    "real where it can be": lambda z: str(complex(z)) if z.imag else f"{z.real:g}",
}


@pytest.mark.parametrize("form", WRITERS)
def test_complex_text(tmp_path, monkeypatch, form):
    lines = ["a,b,y", *(",".join(map(WRITERS[form], row)) for row in np.c_[Z, B])]
    path = saved(tmp_path, "\n".join(lines))
    assert agree(*parts_of(solved(path, "--no-intercept")), complex_fit(Z, B))
    whole = load([path], Request()).problem
    monkeypatch.setattr(assembly, "_WIDE", 0)
    monkeypatch.setattr(assembly, "KEPT_CELLS", 1)
    streamed = load([path], Request()).problem
    assert not streamed.has_rows and streamed.moments == whole.moments


def test_complex_decimals_are_exact_beside_real_terms(tmp_path):
    path = saved(tmp_path, "z,g,y\n0.1+0.2j,a,0.3+0.6j\n1j,a,3j\n2,b,7\n0.7-1j,b,3.1-3j\n")
    result = solved(path, "--formula", "y ~ z + g")
    assert parts_of(result) == [[0, 0, 3, 0, 1, 0]]
    assert "Im(z)" in run("solve", path, "--formula", "y ~ z + g")[1]
    for formula in ("y ~ z:g", "y ~ I(z^2)", "y ~ abs(z)", "y ~ g + offset(z)"):
        assert "is complex" in refusal("solve", path, "--formula", formula)


def test_complex_arrays(tmp_path):
    np.savez(tmp_path / "d.npz", X=Z, y=B)
    np.save(tmp_path / "b.npy", B)
    scipy.io.savemat(tmp_path / "d.mat", {"A": scipy.sparse.csc_array(Z), "b": B})
    scipy.io.mmwrite(tmp_path / "A.mtx", scipy.sparse.coo_array(Z))
    scipy.io.mmwrite(tmp_path / "b.mtx", B[:, None])
    for files in (["d.npz"], ["d.mat"], ["A.mtx", "--rhs", "b.mtx"], ["A.mtx", "--rhs", "b.npy"]):
        result = solved(*(word if "--" in word else tmp_path / word for word in files))
        assert agree(*parts_of(result), complex_fit(Z, B)), files
    np.savez(tmp_path / "d.npz", X=Z.astype(np.complex64), y=B.astype(np.complex64))
    assert load([tmp_path / "d.npz"], Request()).problem.precision == "float32"
    frame = {"a": Z[:, 0], "y": B}
    assert (Z[:, :1] == lv.Problem.from_formula("y ~ a", frame).X).all()


@pytest.mark.parametrize(
    ("symmetry", "above"), [("hermitian", 2 - 3j), ("skew-symmetric", -2 - 3j)]
)
def test_a_complex_triangle_is_mirrored(tmp_path, symmetry, above):
    text = f"%%MatrixMarket matrix coordinate complex {symmetry}\n2 2 1\n2 1 2 3\n"
    request = Request(rhs=str(saved(tmp_path, "1\n2\n", "b.txt")))
    matrix = load([saved(tmp_path, text, "A.mtx")], request).problem.X
    assert matrix.tolist() == [[0, above], [2 + 3j, 0]]


@pytest.mark.parametrize("precision", ["float16", "longdouble"])
def test_an_array_keeps_its_format_and_every_bit(tmp_path, precision):
    matrix = np.arange(1, 13, dtype=precision).reshape(4, 3) / 7
    np.save(tmp_path / "X.npy", matrix[:, :2])
    np.save(tmp_path / "y.npy", matrix[:, 2])
    problem = load([tmp_path / "X.npy"], Request(rhs=str(tmp_path / "y.npy"))).problem
    design, y, _ = problem.exact_rows()
    exact = [[Fraction(*value.as_integer_ratio()) for value in row] for row in matrix]
    assert [[*row, target] for row, target in zip(design, y, strict=True)] == exact
    assert problem.precision == lv.Problem(matrix[:, :2], matrix[:, 2]).precision


def test_a_late_complex_cell_is_not_dropped(tmp_path):
    rows = "".join(f"{k},{k * k % 7}\n" for k in range(300))
    assert "is complex" in refusal("solve", saved(tmp_path, f"x,y\n{rows}1+2j,3"), "--drop-missing")


X = [["0.1", "3"], ["0.7", "1"], ["1.3", "4"], ["2.2", "1"], ["3.1", "5"], ["4.5", "9"]]
U, V = ["9.3", "7.1", "6.6", "3.2", "2.9", "1.4"], ["1", "0.5", "2", "0.1", "3", "1.5"]
DESIGN = [[1, *row] for row in X]


@pytest.fixture
def data(tmp_path):
    rows = (",".join([*x, u, v]) for x, u, v in zip(X, U, V, strict=True))
    return saved(tmp_path, "\n".join(["a,b,u,v", *rows]))


def test_several_targets(tmp_path, data):
    expected = [exact_fit(DESIGN, U), exact_fit(DESIGN, V)]
    side = saved(tmp_path, "".join(f"{u} {v}\n" for u, v in zip(U, V, strict=True)), "B.txt")
    for options in (
        ["--target", "u,v"],
        ["--formula", "cbind(u, v) ~ ."],
        ["--formula", "u + v ~ a + b", "--dialect", "statsmodels"],
        ["--rhs", side, "--features", "a,b", "--intercept"],
    ):
        assert all(map(agree, parts_of(solved(data, *options)), expected)), options
    report = tmp_path / "report.md"
    assert "Target 'v'" in run("solve", data, "--target", "u,v", "--report", report)[1]
    assert "Coefficients for v" in report.read_text()
    np.savez(tmp_path / "d.npz", Y=np.array([U, V], dtype=float).T, X=np.array(X, dtype=float))
    assert [part["output"] for part in solved(tmp_path / "d.npz")["parts"]] == ["Y1", "Y2"]


def fit(data, *options):
    return values(solved(data, "--target", "u", "--ignore", "v", *options))


def test_a_penalty_for_each_slope(tmp_path, data):
    expected = exact_fit([*DESIGN, [0, 1, 0]], [*U, 0], [1] * 6 + ["0.3"])
    for given in ("0.3,0", "a=0.3", saved(tmp_path, "0.3\n0\n", "ridge.txt")):
        assert agree(fit(data, "--ridge", given), expected)
    assert fit(data, "--lasso", "b=1000")[2] == 0


def test_tikhonov_with_a_prior(tmp_path, data):
    expected = exact_fit([*DESIGN, [0, 1, "-0.1"], [0, 0, 2]], [*U, "-1.05", 1])
    matrix = saved(tmp_path, "1,-0.1\n0,2\n", "L.csv")
    for given in ("1,-0.1; 0,2", matrix):
        assert agree(fit(data, "--tikhonov", given, "--prior", "-1,0.5"), expected)
    options = ["--target", "u", "--ignore", "v", "--tikhonov", matrix]
    assert str(matrix) in solved(data, *options)["source"]["paths"]
    assert "overwrite an input" in refusal("solve", data, *options, "--save-moments", matrix)


def test_a_covariance_matrix(tmp_path, data):
    diagonal = saved(
        tmp_path, "\n".join(",".join(row) for row in np.where(np.eye(6), V, "0")), "V.csv"
    )
    expected = exact_fit(DESIGN, U, [1 / Fraction(v) for v in V])
    assert agree(fit(data, "--covariance", diagonal), expected)
    options = "--target", "u", "--weights", "v", "--covariance", diagonal
    assert "Give only one" in refusal("solve", data, *options)
    options = "--target", "u", "--covariance", diagonal, "--save-moments", tmp_path / "m.json"
    assert "not supported with --covariance" in refusal("solve", data, *options)


def test_bounds_and_equalities(tmp_path, data):
    held = [Fraction(u) + Fraction(a) for u, (a, _) in zip(U, X, strict=True)]
    constant, b = exact_fit([[1, b] for _, b in X], held)
    for bound in (["--lower", "a=-1"], ["--lower", "-1,-inf"], ["--equalities", "1,0,-1"]):
        assert agree(fit(data, *bound), [constant, -1, b])
    np.save(tmp_path / "C.npy", [[1, 0, -1.0]])
    for path in (tmp_path / "C.npy", saved(tmp_path, "1 0 -1\n", "C.txt")):
        assert agree(fit(data, "--equalities", path, "--upper", "inf"), [constant, -1, b])


@pytest.mark.parametrize(
    ("package", "call", "options"),
    [
        ("MASS", "lm.ridge(u ~ a + b, d, lambda = 2)", ["--lm-ridge", "2"]),
        (
            "glmnet",
            "glmnet(as.matrix(d[1:2]), d$u, weights = d$v, alpha=.3, lambda=.2, thresh=1e-20)",
            ["--glmnet", "0.2", "--alpha", "0.3", "--weights", "v"],
        ),
        (
            "glmnet",
            "glmnet(as.matrix(d[1:2]), d$u, alpha = 0, lambda = 2, intercept = F, thresh = 1e-20)",
            ["--glmnet", "2", "--alpha", "0", "--no-intercept"],
        ),
    ],
)
def test_the_penalties_of_r_packages(data, package, call, options):
    script = f"d <- read.csv('{data}'); cat(sprintf('%.17g', as.numeric(coef({package}::{call}))))"
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    done = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True)
    if "no package called" in done.stderr:
        pytest.skip(f"R's {package} is not installed")
    ours = np.array(fit(data, *options), dtype=float)
    assert ours == pytest.approx(np.array(done.stdout.split()[-len(ours) :], dtype=float), abs=1e-8)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--ridge", "1,2,3"], "2 slopes"),
        (["--lower", "c=0"], "no slope 'c'"),
        (["--lower", "2", "--upper", "1"], "conflict"),
        (["--tikhonov", "1,2;3"], "differ in length"),
        (["--tikhonov", "1,inf"], "not a finite number"),
        (["--tikhonov", "absent.csv"], "no file"),
        (["--equalities", "1,1"], "a last one for the value"),
        (["--glmnet", "1", "--ridge", "1"], "one alone"),
        (["--alpha", "0"], "goes with --glmnet"),
    ],
)
def test_a_mistake_in_a_penalty_or_a_constraint(data, options, cause):
    assert cause in refusal("solve", data, "--target", "u", "--ignore", "v", *options)
