import json

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.linalg
from files_support import run
from sklearn import linear_model
from sklearn.multioutput import MultiOutputRegressor

import lsqverify as lv

RNG = np.random.default_rng(0)
X = RNG.normal(size=(30, 3))
Z = X + 1j * RNG.normal(size=X.shape)
Y = X @ RNG.normal(size=(3, 2)) + 0.1 * RNG.normal(size=(30, 2))
W = Z @ [[1 + 2j, 3], [-1j, 2 - 1j], [0.5, 1j]] + 0.1 * RNG.normal(size=(30, 2))
NAMED = lv.Problem(
    pd.DataFrame(X, columns=["a", "b", "c"]), pd.DataFrame(Y, columns=["u", "v"]), intercept=True
)
FIT = np.linalg.lstsq(np.c_[np.ones(30), X], Y)[0]


def is_green(verdict):
    return verdict.passed and not verdict.weak


@pytest.mark.parametrize("dtype, name", [(np.complex128, "float64"), (np.complex64, "float32")])
def test_lapack_passes_on_complex_data_and_a_missing_conjugate_fails(dtype, name):
    A, b = Z.astype(dtype), W[:, 0].astype(dtype)
    problem = lv.Problem(A, b)
    verdict = lv.check(problem, scipy.linalg.lstsq(A, b)[0])
    assert is_green(verdict) and verdict.precision == name and verdict.rank == 3
    assert verdict.exact.dtype == complex and len(verdict.digits) == 3
    assert is_green(lv.check(problem, verdict.coef, precision=dtype))
    assert not lv.check(problem, np.linalg.solve(A.T @ A, A.T @ b))
    assert not lv.check(problem, verdict.exact.real)


def test_a_complex_error_is_relative_to_the_modulus():
    whole = np.round(4 * Z)
    problem = lv.Problem(whole, whole @ [1.0, 2j, 3.0])
    assert lv.check(problem, [1 + 1e-17j, 1e-16 + 2j, 3]).grade == "exact"
    verdict = lv.check(problem, [1 + 1e-6j, 2j, 3 + 3e-5 + 4e-5j])
    assert verdict.digits[0] == pytest.approx(6) and not verdict.passed
    assert verdict.digits[2] == pytest.approx(-np.log10(5e-5 / 3))
    assert is_green(lv.check(problem, verdict.coef, promised_digits=4))
    assert not lv.check(problem, verdict.coef, promised_digits=5)


def test_typed_complex_values_are_read_to_their_last_place():
    whole = np.round(4 * Z)
    problem = lv.Problem(whole, whole @ [1.25 + 2**-20 * 1j, 2 + 2**-9 - 1j, 3.0])
    verdict = lv.check(problem, ["1.250+0i", "(2.002 - 1.000j)", "3.000"])
    assert verdict.grade == "matches-as-printed" and not verdict.weak
    assert not lv.check(problem, ["1.250+0i", "2.004-1.000j", "3.000"])
    assert is_green(lv.check(problem, lv.reference(problem).decimals()))


def test_a_complex_polynomial_is_read():
    x, y = X[:, 0], W[:, 0]
    assert is_green(lv.check(lv.Problem.polynomial(x, y, 2), np.polynomial.Polynomial.fit(x, y, 2)))


def test_each_output_has_a_verdict_and_all_must_pass():
    verdict = lv.check(NAMED, FIT)
    assert is_green(verdict) and list(verdict.outputs) == ["u", "v"]
    spoilt = FIT.copy()
    spoilt[2, 1] *= 1 + 1e-6
    verdict = lv.check(NAMED, spoilt)
    assert not verdict and verdict.outputs["u"] and not verdict.outputs["v"]
    assert verdict.names[np.argmin(verdict.digits)] == "v: b" and " for 'v':" in verdict.summary()
    assert verdict.correct_digits == pytest.approx(6, abs=1e-3)
    assert [each["passed"] for each in verdict.to_dict()["outputs"]] == [True, False]
    assert lv.check(NAMED, spoilt, promised_digits=5)
    spoilt[0, 1] = np.nan
    verdict = lv.check(NAMED, spoilt)
    assert verdict.outputs["u"] and "NaN" in verdict.outputs["v"].defect and "NaN" in str(verdict)


def test_a_small_output_is_not_hidden_by_a_large_one():
    problem = lv.Problem(X, Y * [1e20, 1])
    answer = lv.reference(problem).to_numpy() * [1, 0]
    assert not lv.check(problem, answer)


def test_one_weak_output_makes_the_whole_weak():
    time = np.float32(1e4) + np.arange(30, dtype=np.float32) / 30
    problem = lv.Problem(time, np.c_[Y[:, 0], time].astype(np.float32), intercept=True)
    answer = lv.reference(problem).to_numpy()
    answer[1, 0] *= 1.05
    answer[0, 0] -= answer[1, 0] * (0.05 / 1.05) * time.mean(dtype=float)
    verdict = lv.check(problem, answer)
    assert verdict.weak and not verdict.outputs[problem.outputs[1]].weak
    assert all(name.startswith(problem.outputs[0]) for name in verdict.unreliable)


def test_the_outputs_of_a_complex_problem_are_complex():
    problem, answer = lv.Problem(Z, W), np.linalg.lstsq(Z, W)[0]
    answer[0, 1] += 1e-3j
    first, second = lv.check(problem, answer).outputs.values()
    assert first and not second and (second.coef == answer[:, 1]).all()
    assert second.names == problem.names and "j" in str(second)


def test_a_transposed_answer_is_called_so():
    verdict = lv.check(NAMED, FIT.T)
    assert not verdict and "transposed" in verdict.summary() and "(4, 2)" in str(verdict)
    assert "8 values" in lv.check(NAMED, FIT.ravel()).defect


def test_names_say_which_way_round_a_table_is():
    frame = pd.DataFrame(FIT, NAMED.names, ["u", "v"]).iloc[::-1, ::-1]
    for table in (frame, frame.T, frame.to_dict(), dict(zip(NAMED.names, FIT, strict=True))):
        assert is_green(lv.check(NAMED, table))


@pytest.mark.parametrize(
    "estimator",
    [
        linear_model.LinearRegression(),
        linear_model.Ridge(2.0),
        linear_model.Ridge(np.array([2.0, 2.0]), fit_intercept=False),
        linear_model.Lasso(0.05, tol=1e-14, max_iter=10_000),
        MultiOutputRegressor(linear_model.Ridge(3.0)),
    ],
)
def test_fitted_estimators_with_several_targets_are_read(estimator):
    assert is_green(lv.check(lv.Problem(X, Y), estimator.fit(X, Y), promised_digits=9))
    assert not lv.check(lv.Problem(X, Y), estimator.fit(X, Y[:, ::-1]), promised_digits=9)


@pytest.mark.parametrize(
    "estimator, y, words",
    [
        (linear_model.MultiTaskLasso(0.1), Y, "group penalty"),
        (linear_model.Ridge(np.array([1.0, 2.0])), Y, "a penalty for each target"),
        (linear_model.Ridge(), Y[:, 0], "the Problem has 2"),
    ],
)
def test_estimators_of_another_problem_are_refused(estimator, y, words):
    with pytest.raises(lv.InputError, match=words):
        lv.check(lv.Problem(X, Y), estimator.fit(X, y))


def test_assert_solves_prints_complex_data():
    problem, answer = lv.Problem(Z[:5], W[:5]), np.linalg.lstsq(Z[:5], W[:5])[0]
    assert lv.testing.assert_solves(problem, answer)
    with pytest.raises(AssertionError) as failure:
        lv.testing.assert_solves(problem, answer.conj())
    scope = {}
    exec("import numpy" + str(failure.value).partition("import numpy")[2], scope)
    assert (scope["X"] == Z[:5]).all() and (scope["answer"] == answer.conj()).all()


def test_joint_results_have_reports(tmp_path):
    problem = lv.Problem(Z, W)
    for result in (lv.reference(problem), lv.check(problem, np.linalg.lstsq(Z, W)[0].conj())):
        lv.report(result, tmp_path / "report.md")
        assert problem.outputs[1] in (tmp_path / "report.md").read_text(encoding="utf-8")
        assert len(json.loads(json.dumps(result.to_dict()))["coefficients"]) == 6


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(np.c_[X, Y], columns=list("abcuv")).to_csv("real.csv", index=False)
    pd.DataFrame(np.c_[Z, W], columns=list("abcuv")).to_csv("complex.csv", index=False)

    def on_data(verb, data, targets, *more):
        model = ["--target", targets, "--features", "a,b,c", "--intercept"]
        status, out, err = run(verb, f"{data}.csv", *model, *more)
        return status, out + err

    return on_data


def saved_forms(answer, outputs):
    """The answer as tools save and print it. Yields each argument of --coef."""
    frame = pd.DataFrame(answer, NAMED.names, outputs)
    np.save("coef.npy", answer)
    scipy.io.savemat("coef.mat", {"coef": answer})
    np.savetxt("coef.txt", answer)
    frame.iloc[::-1, ::-1].to_csv("named.csv")
    frame.T.to_csv("lying.csv")
    pd.DataFrame(answer).to_csv("counted.csv")
    frame.to_csv("european.csv", sep=";", decimal=",")
    yield from [
        "coef.npy",
        "coef.mat",
        "coef.txt",
        "named.csv",
        "lying.csv",
        "counted.csv",
        "european.csv",
    ]
    rows = answer.reshape(4, -1).tolist()
    yield from (repr(answer), str(answer), str(frame), str(answer.tolist()))
    yield "; ".join(",".join(map(str, row)) for row in rows)
    if answer.ndim == 1:
        yield ", ".join(f"{name}={value}" for name, value in frame.iloc[::-1, 0].items())


@pytest.mark.parametrize("data, targets", [("real", "u,v"), ("complex", "u"), ("complex", "u,v")])
def test_the_command_reads_every_form_of_table(command, data, targets):
    A, b = (X, Y) if data == "real" else (Z, W if "," in targets else W[:, 0])
    answer = np.linalg.lstsq(np.c_[np.ones(30), A], b)[0]
    for form in saved_forms(answer, targets.split(",")):
        status, text = command("check", data, targets, "--coef", form)
        assert status == 0, (form, text)
    answer[2] *= 1.001
    np.save("wrong.npy", answer)
    status, text = command("check", data, targets, "--coef", "wrong.npy", "--json")
    assert status == 1 and json.loads(text)["correct_digits"] == pytest.approx(3, abs=0.01)
    solved = command("solve", data, targets, "--json")[1]
    assert command("check", data, targets, "--coef", solved)[0] == 0


def test_the_command_names_a_transposed_table(command):
    np.save("coef.npy", FIT.T)
    status, text = command("check", "real", "u,v", "--coef", "coef.npy")
    assert status == 2 and "transposed" in text
