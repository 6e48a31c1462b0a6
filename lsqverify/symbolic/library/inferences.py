"""Variances and inequalities. Each is only a claim and an example: its proof is found."""

from dataclasses import dataclass, replace

from lsqverify.symbolic.claims import settle
from lsqverify.symbolic.derivation import Derivation
from lsqverify.symbolic.examples import Values
from lsqverify.symbolic.kernel.rules import Rejected
from lsqverify.symbolic.library.minimisers import LINE
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.proof import Proof

_X = {"X": LINE["X"]}
_ERRORS = [[1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]]
"""Four equally likely outcomes, with mean 0 and covariance I."""
_UNEQUAL = [[k * entry for entry in row] for k, row in enumerate(_ERRORS, 1)]


@dataclass(frozen=True)
class _Claim:
    title: str
    summary: str
    text: str
    example: Values
    conclusion: str
    remark: str = ""
    declare: str = ""

    def __call__(self) -> Derivation:
        proof = Proof(self.title, self.summary, Scope(self.declare, claim=self.text))
        if not (derivation := settle(proof, self.example)):
            raise Rejected(f"No proof was found of {self.title}.")
        remarks = (self.remark,) if self.remark else ()
        return replace(derivation, conclusion=self.conclusion, remarks=remarks)


unbiased_variance = _Claim(
    "An unbiased estimate of the variance",
    "The errors e have mean zero and are uncorrelated, with equal variances. M turns them into "
    "the residuals, so the residual sum of squares is a quadratic form in e.",
    "E(e'*M*e) = sigma^2*(n - p) where M = I - X*inv(X'*X)*X', E(e) = 0, cov(e) = sigma^2*I",
    _X | {"e": _ERRORS, "sigma": 1},
    "The expected value of this form is the variance times n - p.",
    "So dividing the residual sum of squares by n - p estimates the variance without bias.",
    declare="sigma: scalar",
)
sandwich = _Claim(
    "The sandwich covariance",
    "The errors e may be correlated and have unequal variances: their covariance is V.",
    "cov(bhat) = inv(X'*X)*X'*V*X*inv(X'*X) "
    "where y = X*beta + e, bhat = inv(X'*X)*X'*y, cov(e) = V",
    _X | {"beta": [1, 2], "e": _UNEQUAL, "V": [[1, 0, 0], [0, 4, 0], [0, 0, 9]]},
    "This is the covariance of ordinary least squares, whatever that of the errors.",
    "Robust standard errors put an estimate in the place of V, such as the squared residuals "
    "on a diagonal.",
    declare="V: n x n",
)
gls_efficiency = _Claim(
    "Aitken's theorem: GLS is efficient",
    "With errors of covariance V, ordinary least squares has the sandwich covariance on the "
    "left, and generalised least squares has the covariance on the right.",
    "inv(X'*X)*X'*V*X*inv(X'*X) ⪰ inv(X'*inv(V)*X)",
    _X | {"V": [[1, 0, 0], [0, 4, 0], [0, 0, 2]]},
    "The difference of the two matrices is positive semidefinite.",
    "So no combination of the coefficients has a larger variance under GLS than under OLS.",
)
ridge_variance = _Claim(
    "Ridge varies less than least squares",
    "For errors of unit variance, ordinary least squares has the covariance on the left, and "
    "ridge has the covariance on the right.",
    "inv(X'*X) ⪰ R*X'*X*R where R = inv(X'*X + lam*I)",
    _X | {"lam": 1},
    "The difference of the two matrices is positive semidefinite.",
    "Ridge pays for the smaller variance with a bias.",
)
leverage = _Claim(
    "Leverages",
    "The leverage of observation i is entry i of the diagonal of the hat matrix H.",
    "sum(H[i,i]) = p, 0 <= H[i,i] <= 1 where H = X*inv(X'*X)*X'",
    _X,
    "The leverages add up to p, and each lies between 0 and 1.",
)
added_column = _Claim(
    "A new column never raises the RSS",
    "Each side is a residual sum of squares: with the columns Z, and without them.",
    "sq(y - [X Z]*pinv([X Z])*y) <= sq(y - X*pinv(X)*y)",
    {"X": [1, 1, 1], "Z": [0, 1, 2], "y": LINE["y"]},
    "At any rank, the fit with more columns has a residual that is no longer.",
)
woodbury = _Claim(
    "The Woodbury identity",
    "When A changes by a product UCV, its inverse follows from a system as small as C.",
    "inv(A + U*C*V) = inv(A) - inv(A)*U*inv(inv(C) + V*inv(A)*U)*V*inv(A)",
    {"A": [[1, 0], [0, 2]], "U": [1, 2], "C": 1, "V": [[1, 1]]},
    "The identity holds whenever its inverses exist.",
    "With one column in U this is the Sherman-Morrison formula, which adds a row to a fit.",
    declare="A: p x p; U: p x k; C: k x k; V: k x p",
)
