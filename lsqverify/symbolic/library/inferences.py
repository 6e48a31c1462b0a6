"""Variances and inequalities. Each is only a claim and an example: its proof is found."""

from dataclasses import replace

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


def _shown(proof: Proof, example: Values, conclusion: str, *remarks: str) -> Derivation:
    derivation = settle(proof, example)
    if not derivation:
        raise Rejected(f"No proof was found of {proof.title}.")
    return replace(derivation, conclusion=conclusion, remarks=remarks)


def unbiased_variance() -> Derivation:
    summary = (
        "The errors e have mean zero and are uncorrelated, with equal variances. M turns them into "
        "the residuals, so the residual sum of squares is a quadratic form in e."
    )
    premises = "M = I - X*inv(X'*X)*X'; E(e) = 0; cov(e) = sigma^2*I"
    scope = Scope("sigma: scalar", premises, claim="E(e'*M*e) = sigma^2*(n - p)")
    return _shown(
        Proof("unbiased-variance", "An unbiased estimate of the variance", summary, scope),
        _X | {"e": _ERRORS, "sigma": 1},
        "The expected value of this form is the variance times n - p.",
        "So dividing the residual sum of squares by n - p estimates the variance without bias.",
    )


def sandwich() -> Derivation:
    summary = "The errors e may be correlated and have unequal variances: their covariance is V."
    premises = "y = X*beta + e; bhat = inv(X'*X)*X'*y; cov(e) = V"
    claim = "cov(bhat) = inv(X'*X)*X'*V*X*inv(X'*X)"
    errors = [[k * entry for entry in row] for k, row in enumerate(_ERRORS, 1)]
    return _shown(
        Proof("sandwich", "The sandwich covariance", summary, Scope("V: n x n", premises, claim)),
        _X | {"beta": [1, 2], "e": errors, "V": [[1, 0, 0], [0, 4, 0], [0, 0, 9]]},
        "This is the covariance of ordinary least squares, whatever that of the errors.",
        "Robust standard errors put an estimate in the place of V, such as the squared residuals "
        "on a diagonal.",
    )


def gls_efficiency() -> Derivation:
    summary = (
        "With errors of covariance V, ordinary least squares has the sandwich covariance on the "
        "left, and generalised least squares has the covariance on the right."
    )
    claim = "inv(X'*X)*X'*V*X*inv(X'*X) ⪰ inv(X'*inv(V)*X)"
    return _shown(
        Proof("gls-efficiency", "Aitken's theorem: GLS is efficient", summary, Scope(claim=claim)),
        _X | {"V": [[1, 0, 0], [0, 4, 0], [0, 0, 2]]},
        "The difference of the two matrices is positive semidefinite.",
        "So no combination of the coefficients has a larger variance under GLS than under OLS.",
    )


def ridge_variance() -> Derivation:
    summary = (
        "For errors of unit variance, ordinary least squares has the covariance on the left, and "
        "ridge has the covariance on the right."
    )
    scope = Scope(assume="R = inv(X'*X + lam*I)", claim="inv(X'*X) ⪰ R*X'*X*R")
    return _shown(
        Proof("ridge-variance", "Ridge varies less than least squares", summary, scope),
        _X | {"lam": 1},
        "The difference of the two matrices is positive semidefinite.",
        "Ridge pays for the smaller variance with a bias.",
    )


def leverage() -> Derivation:
    summary = "The leverage of observation i is entry i of the diagonal of the hat matrix H."
    scope = Scope(assume="H = X*inv(X'*X)*X'", claim="sum(H[i,i]) = p, 0 <= H[i,i] <= 1")
    return _shown(
        Proof("leverage", "Leverages", summary, scope),
        _X,
        "The leverages add up to p, and each lies between 0 and 1.",
    )


def added_column() -> Derivation:
    summary = "Each side is a residual sum of squares: with the columns Z, and without them."
    claim = "sq(y - [X Z]*pinv([X Z])*y) <= sq(y - X*pinv(X)*y)"
    return _shown(
        Proof("added-column", "A new column never raises the RSS", summary, Scope(claim=claim)),
        {"X": [1, 1, 1], "Z": [0, 1, 2], "y": LINE["y"]},
        "At any rank, the fit with more columns has a residual that is no longer.",
    )


def woodbury() -> Derivation:
    summary = "When A changes by a product UCV, its inverse follows from a system as small as C."
    claim = "inv(A + U*C*V) = inv(A) - inv(A)*U*inv(inv(C) + V*inv(A)*U)*V*inv(A)"
    scope = Scope("A: p x p; U: p x k; C: k x k; V: k x p", claim=claim)
    return _shown(
        Proof("woodbury", "The Woodbury identity", summary, scope),
        {"A": [[1, 0], [0, 2]], "U": [1, 2], "C": 1, "V": [[1, 1]]},
        "The identity holds whenever its inverses exist.",
        "With one column in U this is the Sherman-Morrison formula, which adds a row to a fit.",
    )
