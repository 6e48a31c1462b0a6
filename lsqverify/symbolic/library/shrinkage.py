"""Three more views of ridge regression."""

from lsqverify.symbolic.derivation import ClosedForm, Derivation
from lsqverify.symbolic.library.minimisers import LINE, RIDGE
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.proof import Proof


def augmented() -> Derivation:
    p = Proof(
        "Ridge as ordinary least squares with added rows",
        "Put p extra rows under X, holding the square root s of the penalty on their diagonal, and "
        "p zeros under y. Any least-squares solver then solves ridge, without normal equations.",
        Scope(assume="s^2 = lam"),
    )
    p.let("Xtilde", "stack(X, s*I(p))")
    p.let("ytilde", "stack(y, zeros(p))")
    p.step(
        "sq(ytilde - Xtilde*b) = sq(y - X*b) + sq(s*b)", "The squared lengths of the blocks add."
    )
    same = p.step(
        "sq(ytilde - Xtilde*b) = sq(y - X*b) + lam*sq(b)", "The added rows are the penalty."
    )
    p.step("Xtilde'*Xtilde = X'*X + lam*I", "The normal equations have the ridge matrix.")
    p.step("Xtilde'*ytilde = X'*y", "The zeros add nothing to their right side.")
    return p.finish(
        "The two objectives are the same function.",
        [same],
        {**LINE, "lam": 4, "s": 2},
        ["Xtilde", "inv(Xtilde'*Xtilde)*Xtilde'*ytilde", RIDGE],
    )


def dual() -> Derivation:
    p = Proof(
        "The dual form of ridge",
        "With more columns than rows it is cheaper to invert a matrix of order n than one of order "
        "p. The same identity underlies kernel ridge regression.",
    )
    p.let("bhat", RIDGE)
    p.step(
        "X'*X + lam*I positive definite", "A square plus a positive multiple of I is invertible."
    )
    p.step("X*X' + lam*I positive definite", "The same holds with the factors swapped.")
    p.step("(X'*X + lam*I)*X' = X'*(X*X' + lam*I)", "Multiply out both sides.")
    p.step(
        "inv(X'*X + lam*I)*X' = X'*inv(X*X' + lam*I)",
        "Multiply by one inverse on the left, and by the other on the right.",
    )
    same = p.step("bhat = X'*inv(X*X' + lam*I)*y", "Apply both sides to y.")
    return p.finish(
        "The ridge solution is a combination of the rows of X.",
        [same],
        {"X": [[1, 0, 2], [1, 1, 0]], "y": [1, 2], "lam": 1},
        ["X*X' + lam*I", same.statement.right, "bhat"],
        ClosedForm(same.statement.right, minimiser=True),
    )


def factors() -> Derivation:
    p = Proof(
        "How ridge shrinks",
        "Let d be any singular value of X, with left and right singular vectors u and v. Along v, "
        "ridge multiplies the least-squares coefficient by a factor f that depends on d alone.",
        Scope(declare="u: n; d: scalar", assume="X*v = d*u; X'*u = d*v"),
    )
    p.let("bhat", RIDGE)
    factor = p.let("f", "d^2/(d^2 + lam)")
    p.step("(X'*X + lam*I)*v = (d^2 + lam)*v", "So v is an eigenvector of the ridge matrix.")
    p.step("inv(X'*X + lam*I)*v = v/(d^2 + lam)", "The inverse has the reciprocal eigenvalue.")
    p.step("v'*bhat = d*u'*y/(d^2 + lam)", "This gives the ridge coefficient along v.")
    fitted = p.step("u'*X*bhat = f*u'*y", "The fitted values keep the fraction f of y along u.")
    p.step(
        "v'*bhat = f*v'*btilde",
        "Compare it with any solution of the ordinary normal equations.",
        ["X'*X*btilde = X'*y"],
    )
    p.step("f >= 0", "The factor is a square over a positive number.")
    p.step("1 - f > 0", "It falls short of 1 by the penalty's share.", form="lam/(d^2 + lam)")
    return p.finish(
        "Along each singular direction, ridge keeps a fraction f of the fit that is below 1.",
        [factor, fitted],
        {
            "X": [[1, 0], [0, 2], [0, 0]],
            "y": [1, 2, 1],
            "lam": 1,
            "d": 2,
            "u": [0, 1, 0],
            "v": [0, 1],
            "btilde": [1, 1],
        },
        ["f", "v'*bhat", "f*v'*btilde"],
        ClosedForm(factor),
        ["As f grows with d, the directions with small singular values shrink most."],
    )
