"""Matrix Market, SciPy's sparse archives and MATLAB's structs."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from files_support import agree, exact_fit, refusal, saved, solved, values

import lsqverify as lv
from lsqverify.files.dataset import load
from lsqverify.files.request import Request
from lsqverify.files.tables.formats import open_table
from lsqverify.files.tables.sparse import ListedMatrix


def market(folder, kind, body):
    return saved(folder, f"%%MatrixMarket matrix {kind}\n% a remark\n\n{body}", "A.mtx")


def design_of(path, rows):
    side = saved(path.parent, "1\n" * rows, "b.txt")
    return load([path], Request(rhs=str(side))).problem.exact_rows()[0]


LONG = "0.1234567890123456789012345"
MATRICES = {
    "fortran": ("coordinate real general", "2 2 2\n1 1 2.5D+01\n2 2 4d-1\n", [[25, 0], [0, "0.4"]]),
    "no integers": ("coordinate integer general", "2 2 2\n2 1 .5\n1 2 3e1\n", [[0, 30], [".5", 0]]),
    "blanks": ("coordinate real general", "2 2 2\r\n 1\t1 +1.5 \r\n\n2 2 2 ", [["1.5", 0], [0, 2]]),
    "long": ("array real general", f"2 2\n{LONG}\n2\n3\n4\n", [[LONG, 3], [2, 4]]),
    "pattern": ("coordinate pattern general", "2 2 2\n1 2\n2 1\n", [[0, 1], [1, 0]]),
    "symmetric": ("coordinate real symmetric", "2 2 2\n1 1 3\n2 1 .1\n", [[3, ".1"], [".1", 0]]),
    "symmetric array": ("array real symmetric", "2 2\n1\n2\n3\n", [[1, 2], [2, 3]]),
    "skew": (
        "array real skew-symmetric",
        "3 3\n+1\n-2\n.3\n",
        [[0, -1, 2], [1, 0, "-.3"], [-2, ".3", 0]],
    ),
}


@pytest.mark.parametrize("form", MATRICES)
def test_matrix_market_entries_are_read_whole(tmp_path, form):
    kind, body, expected = MATRICES[form]
    exact = [list(map(Fraction, row)) for row in expected]
    assert design_of(market(tmp_path, kind, body), len(exact)) == exact


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("2 2 1\n1 1 1.5x\n", "line 5: '1.5x'"),
        ("2 2 1\n1 1 1,5\n", "'1,5'"),
        ("2 2 1\n1 1 nan\n", "'nan'"),
        ("2 2 1\n1 1 1.0 2.0\n", "line 5"),
        ("2 2 1\n3 1 1\n", "index from 1 to 2"),
        ("2 2 1\n1 1.5 1\n", "index"),
        ("2 2 2\n1 1 1\n", "should have 2 entries"),
        ("2 2 2\n1 1 1\n1 1 2\n", "row 1, column 1 twice"),
        ("2 -2 1\n1 1 1\n", "size"),
    ],
)
def test_a_damaged_matrix_market_file_names_its_fault(tmp_path, body, cause):
    path = market(tmp_path, "coordinate real general", body)
    assert cause in refusal("solve", path, "--rhs", saved(tmp_path, "1\n2\n", "b.txt"))


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "dia", "bsr"])
def test_a_saved_sparse_matrix_is_a_matrix_and_not_its_parts(tmp_path, form):
    dense, path = [[1.5, 0], [0, 4], [2, 3]], tmp_path / "A.npz"
    scipy.sparse.save_npz(path, scipy.sparse.coo_array(dense).asformat(form))
    assert design_of(path, 3) == dense
    assert "--rhs" in refusal("solve", path)


def test_a_sparse_matrix_whose_indices_lie_outside_it_is_refused(tmp_path):
    parts = {"data": [1.0], "indices": [90], "indptr": [0, 1, 1], "shape": (2, 2)}
    np.savez(tmp_path / "A.npz", format=b"csc", **parts)
    assert "Cannot read" in refusal("solve", tmp_path / "A.npz")


def test_a_sparse_matrix_past_the_limits_is_never_expanded(tmp_path, monkeypatch):
    huge = market(tmp_path, "coordinate real general", "900000000 900 1\n1 1 1.0\n")
    assert len(open_table(huge, Request()).sparse["x"].cells) == 1
    assert "limit" in refusal("solve", huge, "--target", "x1")
    monkeypatch.delattr(ListedMatrix, "expanded")
    square = market(tmp_path, "coordinate real general", "9000 9000 1\n1 1 1.0\n")
    assert "limit of 5,000" in refusal("solve", square, "--target", "x1")


@pytest.mark.parametrize("ending", ["mtx", "npz", "mat"])
def test_a_large_sparse_matrix_reaches_the_problem_unexpanded(tmp_path, monkeypatch, ending):
    monkeypatch.delattr(ListedMatrix, "expanded")
    size, path = 20_000, tmp_path / f"A.{ending}"
    A = scipy.sparse.vstack([0.1 * scipy.sparse.eye_array(size)] * 2).tocsc()
    b, w = np.repeat([1.0, 4.0], size), np.repeat([2.0, 1.0], size)
    np.save(tmp_path / "b.npy", b)
    request = Request(rhs=str(tmp_path / "b.npy"))
    tenth, mean = Fraction(1, 10) if ending == "mtx" else Fraction(0.1), Fraction(5, 2)
    if ending == "mat":
        scipy.io.savemat(path, {"A": A, "b": b, "w": w})
        request, mean = Request(weights="w"), 2
    else:
        {"mtx": scipy.io.mmwrite, "npz": scipy.sparse.save_npz}[ending](path, A)
    data = load([path], request)
    assert data.problem.sparse and (data.rounded is data.problem) == (ending != "mtx")
    assert agree([Fraction(lv.reference(data.problem).decimals()[-1])], [mean / tenth])
    assert "a choice of rows" in refusal("solve", path, "--rows", "2-")


def test_a_struct_does_not_replace_the_variables_beside_it(tmp_path):
    small = {"X": np.array([[1.0, 2], [3, 5], [4, 4]]), "y": np.array([1.0, 2, 7])}
    large = {"X": np.array([[1.0, 0], [0, 2], [1, 1], [5, 3]]), "y": np.array([9.0, 8, 6, 1])}
    fits = [exact_fit(data["X"].tolist(), data["y"].tolist()) for data in (small, large)]
    path = tmp_path / "d.mat"
    scipy.io.savemat(path, {**small, "test": large})
    assert agree(values(solved(path)), fits[0])
    assert agree(values(solved(path, "--target", "test.y")), fits[1])
    scipy.io.savemat(path, {"train": small, "test": large, "seed": 1})
    assert "--target train.y" in refusal("solve", path)
    assert agree(values(solved(path, "--target", "train.y", "--features", "train.X")), fits[0])
