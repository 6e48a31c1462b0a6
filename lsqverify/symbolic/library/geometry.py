"""Least squares as a projection."""

from lsqverify.symbolic.derivation import ClosedForm, Derivation
from lsqverify.symbolic.library.minimisers import FULL_RANK, LINE, OLS, WEIGHTS
from lsqverify.symbolic.minimising.minimisation import model_of
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.proof import Proof

_CENTRED = "sq(y - a*ones(n) - X*b)"


def orthogonality() -> Derivation:
    p = Proof(
        "The normal equations by orthogonality",
        "No calculus is needed. A fit is best exactly when its residual r is perpendicular to "
        "every column of X. This holds at any rank.",
    )
    p.let("r", "y - X*bhat")
    p.let("J(b)", "sq(y - X*b)")
    perpendicular = ["X'*r = 0"]
    p.part("A perpendicular residual is enough")
    p.step("X'*X*bhat = X'*y", "Writing out r gives the normal equations.", perpendicular)
    p.bound(
        "J(b) >= J(bhat)",
        "sq(X*(b - bhat))",
        ("Pythagoras: the cross term is zero.", "A squared length is never negative."),
        perpendicular,
    )
    p.part("Any other residual can be improved")
    p.let("t", "d'*X'*r/(sq(X*d) + 1)")
    p.bound(
        "J(bhat) > J(bhat + t*d)",
        "t^2*(sq(X*d) + 2)",
        (
            "Suppose that r is not perpendicular to some combination Xd of the columns. Choose "
            "the sign of d that makes t positive. Move by t along d, and multiply out.",
            "The gain is positive, so the old fit was not the best.",
        ),
        ["t > 0"],
        case={"bhat": "0*bhat", "d": "X'*y"},
    )
    return p.finish(
        "The minimisers are exactly the solutions of the normal equations.",
        [],
        {**LINE, "bhat": ["5/6", "3/2"]},
        ["r", "X'*r", "J(bhat)"],
    )


def pseudoinverse() -> Derivation:
    p = Proof(
        "The pseudoinverse",
        "The Moore-Penrose pseudoinverse is defined for every matrix by four equations. It always "
        "solves the normal equations, and with independent columns it is a left inverse.",
    )
    p.part("At any rank")
    p.step("X*pinv(X)*X = X", "This is one of the four defining equations.")
    p.step("(X*pinv(X))' = X*pinv(X)", "This is another.")
    p.step("X'*X*pinv(X)*y = X'*y", "Transpose the first and use the second: the normal equations.")
    p.part("With independent columns")
    p.assume(FULL_RANK)
    explicit = p.step(
        "pinv(X) = inv(X'*X)*X'", "Step 3 holds for every y; multiply by the inverse."
    )
    left = p.step("pinv(X)*X = I", "Multiply by X on the right.")
    p.step("X*pinv(X) = X*inv(X'*X)*X'", "On the other side the product is the hat matrix.")
    return p.finish(
        "With independent columns the pseudoinverse is the least-squares formula.",
        [explicit, left],
        LINE,
        ["pinv(X)", "pinv(X)*X", "pinv(X)*y"],
        ClosedForm(p.term("pinv(X)*y"), minimiser=True),
    )


def hat_matrix() -> Derivation:
    p = Proof(
        "The hat matrix",
        "H turns y into the fitted values. Its diagonal holds the leverages, and its trace counts "
        "the degrees of freedom that the fit uses.",
        Scope(assume=FULL_RANK),
    )
    hat = p.let("H", "X*inv(X'*X)*X'")
    p.let("bhat", OLS)
    p.step("X*bhat = H*y", "The fitted values are a linear function of y.")
    symmetric = p.step("H' = H", "The inverse of a symmetric matrix is symmetric.")
    p.step("H*X = X", "The inverse cancels, so H leaves the columns of X alone.")
    projector = p.step("H^2 = H", "Projecting twice is projecting once.")
    p.step("X'*(I - H) = 0", "So the residuals are perpendicular to the columns.")
    p.step("tr(H) = tr(inv(X'*X)*X'*X)", "A trace does not change when its factors are rotated.")
    trace = p.step("tr(H) = p", "That product is the identity matrix of order p.")
    p.step("tr(I - H) = n - p", "What remains are the residual degrees of freedom.")
    return p.finish(
        "H is symmetric, it is its own square, and its trace is p.",
        [symmetric, projector, trace],
        LINE,
        ["H", "H*y", "tr(H)"],
        ClosedForm(hat),
        ["Such a matrix is called an orthogonal projector. H projects onto the columns of X."],
    )


def intercept() -> Derivation:
    p = Proof(
        "The intercept by centring",
        "Here X has no column of ones, and a is the intercept. Subtract the mean from y and from "
        "each column, fit the slopes b without an intercept, and recover a from the means.",
        Scope(declare="a: scalar"),
    )
    p.let("J(a, b)", _CENTRED)
    p.let("xbar", "X'*ones(n)/n")
    p.let("ybar", "ones(n)'*y/n")
    p.let("X_c", "X - ones(n)*xbar'")
    p.let("y_c", "y - ybar*ones(n)")
    slopes = p.let("bhat", "inv(X_c'*X_c)*X_c'*y_c")
    level = p.let("ahat", "ybar - xbar'*bhat")
    p.step("ones(n)'*(y_c - X_c*b) = 0", "Centred columns sum to zero, and so do their residuals.")
    p.step(
        "J(a, b) = sq(y_c - X_c*b) + n*(a - ybar + xbar'*b)^2",
        "So the objective splits, and the intercept appears only in the last square.",
    )
    p.assume("X_c full column rank")
    p.step("X_c'*X_c*bhat = X_c'*y_c", "The slopes solve the normal equations of the centred data.")
    least = p.bound(
        "J(a, b) >= J(ahat, bhat)",
        "sq(X_c*(b - bhat)) + n*(a - ybar + xbar'*b)^2",
        (
            "The best intercept makes the last square zero; complete the square in the first.",
            "Both terms are squares.",
        ),
    )
    return p.finish(
        "The slopes come from the centred data, and the fit passes through the means.",
        [slopes, level, least],
        {"X": [[0, 1], [1, 0], [2, 2], [5, 1]], "y": [1, 2, 4, 5]},
        ["xbar", "ybar", "bhat", "ahat"],
        ClosedForm(p.term("stack(ahat, bhat)"), model_of(_CENTRED, "a: scalar", "a", "b"), True),
        ["A penalty on b would not touch the last square, so ridge and the lasso centre too."],
    )


def wls_scaling() -> Derivation:
    p = Proof(
        "Weighted least squares as scaled rows",
        "Let S be a square root of W. For diagonal weights, S is diagonal too and holds their "
        "square roots, so it scales each row of the data.",
        Scope(declare="W: n x n symmetric; S: n x n", assume="S'*S = W"),
    )
    p.let("Xtilde", "S*X")
    p.let("ytilde", "S*y")
    same = p.step(
        "(y - X*b)'*W*(y - X*b) = sq(ytilde - Xtilde*b)",
        "Split W into its two factors, and give one to each residual.",
    )
    p.step("Xtilde'*Xtilde = X'*W*X", "The normal equations have the same matrix.")
    p.step("Xtilde'*ytilde = X'*W*y", "They have the same right side.")
    return p.finish(
        "The weighted objective is the ordinary one on the scaled rows, so the minimisers agree.",
        [same],
        LINE | WEIGHTS | {"S": [[1, 0, 0], [0, 2, 0], [0, 0, 1]]},
        ["Xtilde", "ytilde", "inv(Xtilde'*Xtilde)*Xtilde'*ytilde", "inv(X'*W*X)*X'*W*y"],
    )
