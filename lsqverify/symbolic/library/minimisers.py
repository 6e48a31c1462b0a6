"""The quadratic models. Each is only an objective and an example: the rest is derived."""

from dataclasses import dataclass

from lsqverify.symbolic.derivation import Derivation
from lsqverify.symbolic.examples import Values
from lsqverify.symbolic.minimising.objectives import minimise
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.proof import Proof

LINE = {"X": [[1, 0], [1, 1], [1, 2]], "y": [1, 2, 4]}
"""Three points and a straight line: the example that most results share."""
WEIGHTS = {"W": [[1, 0, 0], [0, 4, 0], [0, 0, 1]]}
COVARIANCE = {"V": [[2, 1, 0], [1, 2, 1], [0, 1, 3]]}
FULL_RANK = "X full column rank"
OLS = "inv(X'*X)*X'*y"
RIDGE = "inv(X'*X + lam*I)*X'*y"


@dataclass(frozen=True)
class _Objective:
    title: str
    summary: str
    text: str
    example: Values
    unknown: str = "b"

    def __call__(self) -> Derivation:
        scope = Scope(objective=self.text, unknowns=[self.unknown])
        return minimise(Proof(self.title, self.summary, scope), self.example)


ols = _Objective(
    "Ordinary least squares",
    "Choose the coefficients b that make the residual sum of squares least. X has a row for "
    "each of n observations and a column for each of p coefficients. The matrix to invert "
    "is invertible when the columns of X are independent.",
    "sq(y - X*b)",
    LINE,
)
wls = _Objective(
    "Weighted least squares",
    "Each squared residual counts with a weight. Usually W is diagonal and holds the inverse "
    "variances; any symmetric positive semidefinite W will do.",
    "(y - X*b)'*W*(y - X*b)",
    LINE | WEIGHTS,
)
gls = _Objective(
    "Generalised least squares",
    "The errors have the covariance matrix V, and residuals are weighted by its inverse.",
    "(y - X*b)'*inv(V)*(y - X*b)",
    LINE | COVARIANCE,
)
ridge = _Objective(
    "Ridge regression",
    "A penalty on the squared length of b makes the minimiser unique for every X.",
    "sq(y - X*b) + lam*sq(b)",
    {**LINE, "lam": 1},
)
tikhonov = _Objective(
    "Tikhonov regularisation",
    "The penalty measures Lb, for instance the differences between neighbouring entries.",
    "sq(y - X*b) + lam*sq(L*b)",
    {**LINE, "lam": 1, "L": [[1, -1]]},
)
equality_constrained = _Objective(
    "Least squares with equality constraints",
    "Least squares among the coefficients that satisfy some linear equations, by Lagrange "
    "multipliers. The block matrix is called the KKT matrix.",
    "sq(y - X*b) subject to C*b = d",
    LINE | {"C": [[1, 1]], "d": 2},
)
least_norm = _Objective(
    "The solution of least norm",
    "With more columns than rows there are many exact fits. Choose the shortest.",
    "sq(b) subject to X*b = y",
    {"X": [[1, 0, 2], [1, 1, 0]], "y": [1, 2]},
)
bounded = _Objective(
    "Least squares with bounds",
    "Each coefficient has a lower and an upper bound, and each bound has a multiplier.",
    "sq(y - X*b), l <= b <= u",
    LINE | {"l": [1, 0], "u": [2, 1]},
)
several_outputs = _Objective(
    "Several outputs",
    "Y has a column for each output, and B a column of coefficients for each.",
    "||Y - X*B||_F^2",
    {"X": LINE["X"], "Y": [[1, 3], [2, 1], [4, 0]]},
    unknown="B",
)
