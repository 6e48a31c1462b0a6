"""The quadratic models. Each is only an objective and an example: the rest is derived."""

from lsqverify.symbolic.derivation import Derivation
from lsqverify.symbolic.objectives import minimise
from lsqverify.symbolic.proof import Proof

LINE = {"X": [[1, 0], [1, 1], [1, 2]], "y": [1, 2, 4]}
"""Three points and a straight line: the example that most results share."""
WEIGHTS = {"W": [[1, 0, 0], [0, 4, 0], [0, 0, 1]]}


def ols() -> Derivation:
    summary = (
        "Choose the coefficients b that make the residual sum of squares least. X has a row for "
        "each of n observations and a column for each of p coefficients. The matrix to invert "
        "is invertible when the columns of X are independent."
    )
    return minimise(Proof("ols", "Ordinary least squares", summary), "sq(y - X*b)", example=LINE)


def wls() -> Derivation:
    summary = (
        "Each squared residual counts with a weight. Usually W is diagonal and holds the inverse "
        "variances; any symmetric positive semidefinite W will do."
    )
    proof = Proof("wls", "Weighted least squares", summary)
    return minimise(proof, "(y - X*b)'*W*(y - X*b)", example=LINE | WEIGHTS)


def gls() -> Derivation:
    summary = "The errors have the covariance matrix V, and residuals are weighted by its inverse."
    proof = Proof("gls", "Generalised least squares", summary)
    example = LINE | {"V": [[2, 1, 0], [1, 2, 1], [0, 1, 3]]}
    return minimise(proof, "(y - X*b)'*inv(V)*(y - X*b)", example=example)


def ridge() -> Derivation:
    summary = "A penalty on the squared length of b makes the minimiser unique for every X."
    proof = Proof("ridge", "Ridge regression", summary)
    return minimise(proof, "sq(y - X*b) + lam*sq(b)", example={**LINE, "lam": 1})


def tikhonov() -> Derivation:
    summary = "The penalty measures Lb, for instance the differences between neighbouring entries."
    proof = Proof("tikhonov", "Tikhonov regularisation", summary)
    example = {**LINE, "lam": 1, "L": [[1, -1]]}
    return minimise(proof, "sq(y - X*b) + lam*sq(L*b)", example=example)
