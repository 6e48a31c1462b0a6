"""Results that statisticians lean on."""

from lsqverify.symbolic.derivation import ClosedForm, Derivation
from lsqverify.symbolic.library.minimisers import FULL_RANK, LINE, OLS
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.proof import Proof


def gauss_markov() -> Derivation:
    p = Proof(
        "The Gauss-Markov theorem",
        "Now y is random, with uncorrelated errors of equal variance; E is the expectation and cov "
        "the covariance matrix. A linear estimator Cy has the mean CX times the true coefficients, "
        "so being unbiased whatever they are means CX = I. No normal distribution is assumed.",
        Scope(
            declare="y: n random; C: p x n; sigma: scalar",
            assume=f"E(y) = X*beta; cov(y) = sigma^2*I; {FULL_RANK}; C*X = I",
        ),
    )
    p.let("K", "inv(X'*X)*X'")
    p.let("bhat", "K*y")
    p.let("D", "C - K")
    p.step("E(bhat) = beta", "Expectation is linear, so least squares is unbiased.")
    p.step("E(C*y) = beta", "So is its rival.")
    spread = p.step(
        "cov(bhat) = sigma^2*inv(X'*X)", "A fixed matrix acts on a covariance from both sides."
    )
    p.step("cov(C*y) = sigma^2*C*C'", "The same rule gives the rival's covariance.")
    p.step("D*K' = 0", "Both are unbiased, so their difference is perpendicular to K.")
    best = p.bound(
        "cov(C*y) - cov(bhat) positive semidefinite",
        "sigma^2*D*D'",
        (
            "Write C as K + D; the cross terms vanish.",
            "A matrix times its transpose is semidefinite.",
        ),
    )
    p.step(
        "v'*cov(C*y)*v >= v'*cov(bhat)*v",
        "These are the variances of the two estimates of any combination v of the coefficients.",
        form="v'*(cov(C*y) - cov(bhat))*v",
    )
    outcomes = [[2, 2, 0, 0], [3, 1, 3, 1], [4, 2, 2, 4]]
    return p.finish(
        "No linear unbiased estimator has a smaller variance than least squares.",
        [spread, best],
        {"X": LINE["X"], "y": outcomes, "beta": [1, 1], "sigma": 1, "C": [[1, 0, 0], [-1, 1, 0]]},
        ["cov(bhat)", "cov(C*y)"],
        ClosedForm(spread.statement.right),
    )


def frisch_waugh_lovell() -> Derivation:
    p = Proof(
        "The Frisch-Waugh-Lovell theorem",
        "Regress y on X and Z together, with coefficients b and c; the first two hypotheses are "
        "the normal equations of that fit. M takes the residual after regressing on Z alone. Then "
        "b is also the result of regressing My on MX.",
        Scope(
            declare="c: q",
            assume="X'*(y - X*b - Z*c) = 0; Z'*(y - X*b - Z*c) = 0; Z full column rank",
        ),
    )
    p.let("M", "I - Z*inv(Z'*Z)*Z'")
    p.step("M'*M = M", "M is a symmetric projector.")
    p.step("c = inv(Z'*Z)*Z'*(y - X*b)", "Solve the second normal equation for c.")
    residuals = p.step(
        "y - X*b - Z*c = M*y - M*X*b", "Substitute: the two fits share their residuals."
    )
    p.step("X'*M*X*b = X'*M*y", "Put that into the first normal equation.")
    p.step("(M*X)'*(M*y - M*X*b) = 0", "These are the normal equations of My on MX.")
    p.assume("X'*M*X invertible")
    partial = p.step("b = inv(X'*M*X)*X'*M*y", "Multiply by the inverse.")
    return p.finish(
        "Partialling Z out of both sides gives the coefficients and residuals of the joint fit.",
        [partial, residuals],
        {"X": [0, 1, 2], "Z": [1, 1, 1], "y": LINE["y"], "b": "3/2", "c": "5/6"},
        ["M*X", "M*y", partial.statement.right],
        ClosedForm(partial.statement.right),
    )


def leave_one_out() -> Derivation:
    p = Proof(
        "Leave-one-out residuals",
        "Set one observation apart, with features x and response t; the order of the rows does not "
        "matter, so put it last. Let b be the fit to all the rows, c the fit to the others, and h "
        "the leverage. The first two hypotheses are the normal equations of the two fits.",
        Scope(declare="X0: m x p; y0: m"),
    )
    p.let("X", "stack(X0, x')")
    p.let("y", "stack(y0, t)")
    p.let("h", "x'*inv(X'*X)*x")
    p.assume("X'*X*b = X'*y", "X0'*X0*c = X0'*y0", FULL_RANK, "h != 1")
    p.step("X'*X = X0'*X0 + x*x'", "One row adds a matrix of rank one.")
    p.step("X'*X*(b - c) = x*(t - x'*c)", "Subtract one set of normal equations from the other.")
    p.step("b - c = inv(X'*X)*x*(t - x'*c)", "Multiply by the inverse.")
    p.step("t - x'*b = (1 - h)*(t - x'*c)", "Take the inner product with x, and rearrange.")
    residual = p.step("t - x'*c = (t - x'*b)/(1 - h)", "Divide.")
    update = p.step("c = b - inv(X'*X)*x*(t - x'*b)/(1 - h)", "Put that back into step 3.")
    return p.finish(
        "The error in predicting a left-out row is its ordinary residual over one minus its "
        "leverage.",
        [residual, update],
        {
            "X0": [[1, 0], [1, 1]],
            "y0": [1, 2],
            "x": [1, 2],
            "t": 4,
            "b": ["5/6", "3/2"],
            "c": [1, 1],
        },
        ["h", "t - x'*b", residual.statement.right, "t - x'*c"],
        ClosedForm(p.term(f"(t - x'*{OLS})/(1 - h)")),
        ["So leave-one-out cross-validation needs only one fit."],
    )
