"""Every value means exactly what it is, and bad input is named."""

import pickle
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import lsqverify as lv
from lsqverify.problem import observations

X = np.array([[1, 2], [3, 5], [7, 11], [0, 4]])
Y = np.array([1, 0, 6, 2])
BIG = 2**62 + 1

FORMS = {
    **{str(t): X.astype(t) for t in ("i1", "u8", "f2", "f4", ">f8", "longdouble", object, str)},
    "list": X.tolist(),
    "tuples": tuple(map(tuple, X.tolist())),
    "list of arrays": list(X),
    "fortran": np.asfortranarray(X * 1.0),
    "strided": np.repeat(X * 1.0, 2, axis=1)[:, ::2],
    "unmasked": np.ma.array(X),
    "csr": scipy.sparse.csr_matrix(X),
    "coo": scipy.sparse.coo_array(X),
    "pandas": pd.DataFrame(X),
    "nullable": pd.DataFrame(X).convert_dtypes(),
    "polars": pl.DataFrame(X),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(form):
    assert lv.Problem(FORMS[form], Y).exact_rows() == (X.tolist(), Y.tolist(), [1] * 4)


@pytest.mark.parametrize(
    ("column", "meaning"),
    [
        (np.array([BIG, 1]), BIG),
        (np.array([2**64 - 1, 1], dtype=np.uint64), 2**64 - 1),
        ([BIG, 0.5], BIG),
        ([np.int64(BIG), 0.5], BIG),
        ([10**400, 1], 10**400),
        ([Fraction(1, 3), 1], Fraction(1, 3)),
        ([Decimal("0.1"), 1], Fraction(1, 10)),
        (["1e-400", 0.1], Fraction(1, 10**400)),
        ([0.1, "2"], Fraction(0.1)),
        (np.array([0.1, 1], dtype=np.float32), Fraction(13421773, 2**27)),
        ([mpmath.fadd(1, 2.0**-200, exact=True), 1], 1 + Fraction(1, 2**200)),
        (np.array([1, 1], np.longdouble) / 3, Fraction(*(np.longdouble(1) / 3).as_integer_ratio())),
        (pd.Series([BIG, 1], dtype="Int64"), BIG),
        (pd.DataFrame({"a": [BIG, 1], "b": [0.5, 1]}), BIG),
        (pl.DataFrame({"a": [BIG, 1], "b": [0.5, 1]}), BIG),
        (pl.Series([Decimal("0.1"), Decimal("1.0")]), Fraction(1, 10)),
        ([5e-324, 1], Fraction(1, 2**1074)),
    ],
)
def test_nothing_is_rounded(column, meaning):
    assert lv.Problem(column, [1, 2]).exact_rows()[0][0][0] == meaning


def test_powers_are_exact_and_ordered_by_column():
    problem = lv.Problem.polynomial(np.array([[2000, 3]], np.int32), [1], 3, names=["a", "b"])
    assert problem.exact_rows()[0] == [[1, 2000, 2000**2, 2000**3, 3, 9, 27]]
    assert problem.names == ("intercept", "a", "a^2", "a^3", "b", "b^2", "b^3")
    assert lv.Problem.polynomial([0.1], [1], 5).exact_rows()[0][0][5] == Fraction(0.1) ** 5


def test_sigma_is_the_one_rounding_and_says_so():
    problem = lv.Problem([1, 2], [1, 2], sigma=[3, 0.1])
    assert problem.exact_rows()[2] == [Fraction(1 / 9), Fraction(1 / 0.1**2)]
    assert "rounded to float64" in str(lv.reference(problem))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_names(frame):
    problem = lv.Problem(frame({"age": [1, 2], "dose": [0.5, 3.0]}), [1, 2], intercept=True)
    assert problem.names == ("intercept", "age", "dose")


def test_precision_follows_the_dtypes():
    single = X.astype(np.float32), Y.astype(np.float32)
    assert lv.Problem(*single).precision == "float32"
    assert lv.Problem(*single).replace(weights=[1, 2, 3, 4]).precision == "float32"
    assert lv.Problem(single[0], Y * 1.0).precision == "float64"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": [[1, 2], [3, np.nan]]}, r"X\[1, 1\] is NaN. Drop or fill"),
        ({"y": np.array([1, -np.inf])}, r"y\[1\] is -inf"),
        ({"y": [Decimal("NaN"), 1]}, r"y\[0\] is NaN"),
        ({"y": [mpmath.inf, 1]}, r"y\[0\] is \+?inf"),
        ({"y": [1, None]}, r"y\[1\] is None, which is missing"),
        ({"X": np.ma.masked_equal([[1, 2], [3, 4]], 3)}, r"X\[1, 0\] is masked"),
        ({"X": [[1, 2], np.ma.masked_equal([3, 4], 3)]}, r"X\[1\]\[0\] is masked"),
        ({"weights": [1, 2j]}, r"weights\[1\] is complex"),
        ({"X": pd.DataFrame({"a": [1, 2], "b": ["x", "y"]})}, "row 0, column 'b' is the text 'x'"),
        ({"X": pd.DataFrame({"a": pd.array([1, None], "Int64")})}, "row 1, column 'a'"),
        ({"X": pl.DataFrame({"a": [1.0, None]})}, "row 1, column 'a'"),
        ({"X": pd.DataFrame({"t": pd.date_range("2020", periods=2)})}, "dates"),
        ({"X": [[1, 2], [3]]}, "rows of X differ in length"),
        ({"X": np.ones((2, 2, 2))}, "shape"),
        ({"X": np.ones((0, 2)), "y": []}, "X is empty"),
        ({"X": np.ones((2, 0))}, "X is empty"),
        ({"y": [1, 2, 3]}, "y has 3 values, but X has 2 rows"),
        ({"y": np.ones((3, 2))}, r"y has the shape \(3, 2\)"),
        ({"weights": [1, -0.5]}, r"weights\[1\] is -0.5. A weight cannot be negative"),
        ({"weights": [0, 0]}, "weights is zero"),
        ({"weights": [1, 1], "sigma": [1, 1]}, "Give one"),
        ({"sigma": [1, 0]}, r"sigma\[1\] is 0"),
        ({"sigma": [1, 1e-200]}, r"sigma\[1\] .* outside float64"),
        ({"ridge": -1}, "ridge is -1"),
        ({"lasso": np.nan}, "lasso is NaN"),
        ({"ridge": [1, 2, 3]}, "ridge has the shape"),
        ({"intercept": "no"}, "intercept must be True or False"),
        ({"names": ["a"]}, "one name for each"),
        ({"y": ["1e999999999", 1]}, "limit"),
        ({"X": scipy.sparse.coo_array((10**6, 10**5))}, "y has 2 values, but X has 1000000 rows"),
        ({"X": pd.DataFrame({"a": [1, 2]}), "y": pd.Series([1, 2])[::-1]}, "another order"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(lv.LsqverifyError, match=message):
        lv.Problem(**{"X": [[1, 2], [3, 4]], "y": [1, 2], **arguments})


@pytest.mark.parametrize("degree", [-1, 2.5, None, 10**6])
def test_bad_degree(degree):
    with pytest.raises(lv.LsqverifyError, match="degree"):
        lv.Problem.polynomial([1, 2], [1, 2], degree)


@pytest.mark.parametrize("options", [{"digits": 0}, {"digits": 10**9}, {"method": "fast"}])
def test_bad_reference_options(options):
    with pytest.raises(lv.LsqverifyError, match=next(iter(options))):
        lv.reference(lv.Problem(X, Y), **options)


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame])
def test_later_changes_to_the_arrays_do_not_matter(wrap):
    x, y, w = wrap(X * 1.0), Y * 1.0, np.ones(4)
    problem, expected = lv.Problem(x, y, w), lv.reference(lv.Problem(X, Y))
    x[:], y[:], w[0] = 1, 0, 9
    assert lv.reference(problem).exact() == expected.exact()
    assert lv.reference(problem).residuals == expected.residuals


def test_an_array_too_large_to_copy_gives_the_right_answer_or_a_refusal(monkeypatch):
    monkeypatch.setattr(observations, "_BORROW_ENTRIES", 0)
    x, expected = X * 1.0, lv.reference(lv.Problem(X, Y))
    read_early, read_late = lv.Problem(x, Y), lv.Problem(x, Y)
    assert lv.reference(read_early).fitted == expected.fitted
    x[[0, 1]] = x[[1, 0]]
    assert lv.reference(read_early).residuals == expected.residuals
    assert lv.reference(read_late).exact() == expected.exact()
    with pytest.raises(lv.LsqverifyError, match="X has changed"):
        _ = lv.reference(read_late).residuals


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    ("given", "removed", "stays"),
    [
        ("weights", "sigma", True),
        ("weights", "covariance", True),
        ("weights", "weights", False),
        ("sigma", "covariance", True),
        ("sigma", "sigma", False),
        ("sigma", "weights", False),
    ],
)
def test_none_removes_only_a_weighting_of_its_own_kind(monkeypatch, form, given, removed, stays):
    monkeypatch.setattr("lsqverify.problem.sparse.FEW_COLUMNS", 0)
    problem = lv.Problem(form(X), Y, **{given: [1, 2, 4, 8]})
    changed = problem.replace(y=Y).replace(**{removed: None})
    assert changed.moments == (problem if stays else lv.Problem(X, Y)).moments


def test_a_formula_keeps_its_weighting_and_its_note_of_rounding():
    frame = pd.DataFrame({"x": X[:, 0], "y": Y})
    with pytest.raises(lv.InputError, match="Give only one"):
        lv.Problem.from_formula("y ~ x", frame, weights="x", covariance=np.eye(4))
    problem = lv.Problem.from_formula("y ~ log(x + 1)", frame, covariance=np.eye(4))
    assert problem.is_generalised and "rounded to float64" in problem.describe()


def test_a_problem_cannot_be_changed():
    problem = lv.Problem(X * 1.0, Y)
    with pytest.raises(AttributeError, match="replace"):
        problem.ridge = 1
    with pytest.raises(ValueError, match="read-only"):
        problem.X[0, 0] = 5


def test_results_survive_pickling():
    reference = lv.reference(lv.Problem(X, Y, ridge="0.1"))
    verdict = lv.check(reference.problem, [1.0, 2.0])
    assert pickle.loads(pickle.dumps(reference)).coef == reference.coef
    assert str(pickle.loads(pickle.dumps(verdict))) == str(verdict)


def test_a_penalty_near_the_end_of_int64_stays_exact():
    ridge = 2**63 + 1
    problem = lv.Problem([0, 1], [0, 1], ridge=ridge, intercept=True)
    assert lv.reference(problem).exact()[1] == Fraction(1, 2 * ridge + 1)


@pytest.mark.parametrize("value", [10**5001, -(10**5001), Fraction(1, 10**5002)], ids="+-/")
def test_integers_and_fractions_keep_to_the_limit_on_magnitude(value):
    with pytest.raises(lv.LimitError, match="1e±5000"):
        lv.Problem([value, 1], [1, 2])
    assert lv.Problem([10**5000, 1], [1, 2]).rows == 2


def test_a_sparse_matrix_past_the_limits_is_not_expanded_first(monkeypatch):
    X = scipy.sparse.eye_array(6000, format="csr")
    monkeypatch.setattr(type(X), "toarray", None)
    with pytest.raises(lv.LimitError):
        lv.Problem(X, np.ones(6000), lasso=1)


@pytest.mark.parametrize("kind", [np.asarray, scipy.sparse.csr_array])
def test_replacing_x_or_y_keeps_the_type_of_the_other(kind):
    size = 3 if kind is np.asarray else 1001
    x, y = kind(np.eye(size, dtype=np.float32)), np.ones(size, np.float32)
    single = lv.Problem(x, y)
    assert single.replace(y=2 * y).precision == single.replace(X=2 * x).precision == "float32"
    mixed = single.replace(y=y.astype(float))
    assert (mixed.precision, mixed.replace(y=y).precision) == ("float64", "float32")


def test_replacing_the_only_complex_argument_gives_a_real_problem():
    x, y = np.eye(2), np.ones(2)
    assert not lv.Problem(1j * x, y).replace(X=x).is_complex
    assert not lv.Problem(x, 1j * y).replace(y=y).is_complex
    assert lv.Problem(1j * x, 1j * y).replace(y=y).is_complex


def test_one_output_of_several_can_be_replaced():
    x = np.eye(2, dtype=np.float32)
    assert lv.Problem(x, x).parts[1].replace(weights=[1, 2]).precision == "float32"


def test_a_replacing_frame_brings_its_names():
    frame = pd.DataFrame({"a": [1, 0], "b": [0, 1]})
    problem = lv.Problem(frame, [1, 2])
    assert lv.check(problem.replace(X=frame[["b", "a"]]), {"a": 1, "b": 2})
    assert problem.replace(X=np.eye(2)).names == ("a", "b")


def test_penalties_and_constraints_labelled_in_another_order_are_refused():
    frame, swapped = pd.DataFrame({"a": [1, 2, 4], "b": [1, 0, 1]}), pd.Series({"b": 1, "a": 0})
    for model in (
        {"ridge": swapped},
        {"bounds": (swapped, 2)},
        {"tikhonov": np.eye(2), "prior": swapped},
        {"equalities": (swapped.to_frame().T, [1])},
    ):
        with pytest.raises(lv.InputError, match="labelled 'b', 'a'"):
            lv.Problem(frame, [1, 2, 3], **model)
    assert lv.Problem(frame, [1, 2, 3], ridge=swapped[["a", "b"]]).ridge == (0, 1)
