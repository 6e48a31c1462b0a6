"""The quadratic models. Each is only an objective and an example: the rest is derived."""

from lsqverify.symbolic.derivation import Derivation
from lsqverify.symbolic.examples import Values
from lsqverify.symbolic.minimising.objectives import minimise
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.proof import Proof

LINE = {"X": [[1, 0], [1, 1], [1, 2]], "y": [1, 2, 4]}
"""Three points and a straight line: the example that most results share."""
WEIGHTS = {"W": [[1, 0, 0], [0, 4, 0], [0, 0, 1]]}
COVARIANCE = {"V": [[2, 1, 0], [1, 2, 1], [0, 1, 3]]}


def _derived(name: str, title: str, summary: str, objective: str, example: Values) -> Derivation:
    return minimise(
        Proof(name, title, summary, Scope(objective=objective, unknowns=["b"])), example
    )


def ols() -> Derivation:
    summary = (
        "Choose the coefficients b that make the residual sum of squares least. X has a row for "
        "each of n observations and a column for each of p coefficients. The matrix to invert "
        "is invertible when the columns of X are independent."
    )
    return _derived("ols", "Ordinary least squares", summary, "sq(y - X*b)", LINE)


def wls() -> Derivation:
    summary = (
        "Each squared residual counts with a weight. Usually W is diagonal and holds the inverse "
        "variances; any symmetric positive semidefinite W will do."
    )
    return _derived(
        "wls", "Weighted least squares", summary, "(y - X*b)'*W*(y - X*b)", LINE | WEIGHTS
    )


def gls() -> Derivation:
    summary = "The errors have the covariance matrix V, and residuals are weighted by its inverse."
    example = LINE | COVARIANCE
    return _derived(
        "gls", "Generalised least squares", summary, "(y - X*b)'*inv(V)*(y - X*b)", example
    )


def ridge() -> Derivation:
    summary = "A penalty on the squared length of b makes the minimiser unique for every X."
    return _derived(
        "ridge", "Ridge regression", summary, "sq(y - X*b) + lam*sq(b)", {**LINE, "lam": 1}
    )


def tikhonov() -> Derivation:
    summary = "The penalty measures Lb, for instance the differences between neighbouring entries."
    example = {**LINE, "lam": 1, "L": [[1, -1]]}
    return _derived(
        "tikhonov", "Tikhonov regularisation", summary, "sq(y - X*b) + lam*sq(L*b)", example
    )


def equality_constrained() -> Derivation:
    summary = (
        "Least squares among the coefficients that satisfy some linear equations, by Lagrange "
        "multipliers. The block matrix is called the KKT matrix."
    )
    objective, example = "sq(y - X*b) subject to C*b = d", LINE | {"C": [[1, 1]], "d": 2}
    return _derived(
        "equality-constrained",
        "Least squares with equality constraints",
        summary,
        objective,
        example,
    )


def least_norm() -> Derivation:
    summary = "With more columns than rows there are many exact fits. Choose the shortest."
    example = {"X": [[1, 0, 2], [1, 1, 0]], "y": [1, 2]}
    return _derived(
        "least-norm", "The solution of least norm", summary, "sq(b) subject to X*b = y", example
    )


def bounded() -> Derivation:
    summary = "Each coefficient has a lower and an upper bound, and each bound has a multiplier."
    example = LINE | {"l": [1, 0], "u": [2, 1]}
    return _derived(
        "bounded", "Least squares with bounds", summary, "sq(y - X*b), l <= b <= u", example
    )


def several_outputs() -> Derivation:
    summary = "Y has a column for each output, and B a column of coefficients for each."
    objective = "||Y - X*B||_F^2"
    proof = Proof("several-outputs", "Several outputs", summary, Scope(objective=objective))
    return minimise(proof, {"X": LINE["X"], "Y": [[1, 3], [2, 1], [4, 0]]})
