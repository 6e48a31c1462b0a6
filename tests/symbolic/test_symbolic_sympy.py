"""SymPy expressions go in, and expressions that `lambdify` runs come out."""

import numpy as np
import pytest
import sympy

import lsqverify as lv
from lsqverify.symbolic import LIBRARY

n, p = sympy.symbols("n p", integer=True, positive=True)
X, y, b = (
    sympy.MatrixSymbol("X", n, p),
    sympy.MatrixSymbol("y", n, 1),
    sympy.MatrixSymbol("b", p, 1),
)
A, B = sympy.MatrixSymbol("A", p, p), sympy.MatrixSymbol("B", p, p)
lam, r = sympy.Symbol("lambda", positive=True), y - X * b
RNG = np.random.default_rng(0)
DATA, TARGET, POINT = RNG.normal(size=(7, 3)), RNG.normal(size=(7, 1)), RNG.normal(size=(3, 1))


@pytest.mark.parametrize(
    "objective",
    [
        r.T * r + lam * b.T * b,
        sympy.Trace(r.T * r) + lam * sympy.Trace(b.T * b),  # SymPy's own gradient of this is 0.
    ],
)
def test_ridge_in_the_users_own_symbols(objective):
    found = lv.derive(objective=objective, unknown=b).to_sympy()
    expected = (X.T * X + lam * sympy.Identity(p)).inv() * X.T * y
    assert found.closed_form.doit() == expected.doit()
    solve = sympy.lambdify([X, y, lam], found.closed_form)
    truth = lv.reference(lv.Problem(DATA, TARGET[:, 0], ridge=0.5)).to_numpy()
    np.testing.assert_allclose(solve(DATA, TARGET, 0.5)[:, 0], truth, rtol=1e-12)
    value, slope = sympy.lambdify([X, y, lam, b], [found.objective, found.gradient])(
        DATA, TARGET, 0.5, POINT
    )
    residual = TARGET - DATA @ POINT
    np.testing.assert_allclose(value, (residual**2).sum() + 0.5 * (POINT**2).sum())
    np.testing.assert_allclose(slope, POINT - 2 * DATA.T @ residual)
    assert len(found.equations) == 1 and found.equations[0].rhs.doit() == X.T * y


def test_claims_and_hypotheses():
    swapped = sympy.Eq(A * B, B * A, evaluate=False)
    assert lv.derive(claim=swapped).status == "refuted"
    # SymPy's refine gives (AB)' = AB for any two symmetric matrices.
    symmetric = [sympy.Q.symmetric(A), sympy.Q.symmetric(B)]
    assert (
        lv.derive(claim=sympy.Eq((A * B).T, A * B, evaluate=False), assume=symmetric).status
        == "refuted"
    )
    assert lv.derive(claim=swapped, assume=[*symmetric, "A*B symmetric"]).status == "proved"
    assert lv.derive(claim=sympy.Q.positive_definite(X.T * X + lam * sympy.Identity(p)))


def test_matrices_of_fixed_size_and_a_constraint():
    tall, target = sympy.MatrixSymbol("X", 7, 3), sympy.MatrixSymbol("y", 7, 1)
    x, row, level = (sympy.MatrixSymbol(*each) for each in (("x", 3, 1), ("C", 2, 3), ("d", 2, 1)))
    error = target - tall * x
    found = lv.derive(objective=error.T * error, assume=sympy.Eq(row * x, level), unknown=x)
    solve = sympy.lambdify([tall, target, row, level], found.to_sympy().closed_form)
    problem = lv.Problem(DATA, TARGET[:, 0], equalities=(DATA[:2], [1, 2]))
    answer = solve(DATA, TARGET, DATA[:2], np.array([[1.0], [2.0]]))
    np.testing.assert_allclose(answer[:, 0], lv.reference(problem).to_numpy(), rtol=1e-10)


@pytest.mark.parametrize(
    "name", [name for name in LIBRARY if not name.endswith(("claims", "hypotheses"))]
)
def test_every_closed_form_in_the_library_runs_under_lambdify(name):
    derivation = lv.derive(name)
    if derivation._closed_form is None or (found := derivation.to_sympy()).closed_form is None:
        return
    sizes, rng, values = {"n": 6, "p": 3, "q": 2, "m": 2, "k": 2}, np.random.default_rng(1), {}
    sizes |= {"least-norm": {"n": 2}, "leave-one-out": {"m": 5}}.get(name, {})
    for label, letter in found.symbols.items():
        if letter.is_Matrix:
            value = rng.normal(size=[int(sympy.S(size).subs(sizes)) for size in letter.shape])
            values[label] = value @ value.T if label in ("W", "V") and letter.is_square else value
        elif label not in sizes:
            values[label] = 0.75
    used = [label for label in found.symbols if found.closed_form.has(found.symbols[label])]
    counted = {part.label for part in derivation._closed_form.term.walk() if part.op == "size"}
    run = sympy.lambdify([found.symbols[label] for label in used], found.closed_form)
    answer = run(*((sizes | values)[label] for label in used))
    exact = derivation.evaluate(
        **{label: (sizes | values)[label] for label in used if label in values or label in counted}
    )
    np.testing.assert_allclose(np.ravel(answer), np.ravel(np.array(exact, dtype=float)), rtol=1e-8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"claim": sympy.Eq(A - A.T, 0)}, "already turned this claim into False"),
        ({"objective": sympy.det(X.T * X)}, "Determinant is not supported"),
        ({"claim": sympy.Q.symmetric(sympy.MatrixSymbol("A", 2, 2))}, "symbolic sizes"),
        ({"objective": sympy.Symbol("t); open(") ** 2}, "plain name"),
        ({"objective": (lam - sympy.Symbol("lam")) ** 2}, "both called lam"),
    ],
)
def test_what_cannot_be_read_is_refused(options, message):
    with pytest.raises(lv.InputError, match=message):
        lv.derive(**options)
