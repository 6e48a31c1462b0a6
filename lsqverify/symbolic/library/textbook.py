"""Claims that textbooks make, with the exact values that break them."""

from collections.abc import Sequence

from lsqverify.symbolic.derivation import Counterexample, Derivation
from lsqverify.symbolic.examples import Values, counterexample
from lsqverify.symbolic.library.minimisers import FULL_RANK, OLS, RIDGE
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.proof import Proof


def _refute(
    claim: str,
    statement: str,
    values: Values,
    comment: str,
    assume: Sequence[str] = (),
    show: Sequence[str] = (),
    declare: str = "",
) -> Counterexample:
    """The statements may use the fits that `_page` defines."""
    p = _page("", "", declare)
    hypotheses = [p.statement(text) for text in assume]
    return counterexample(
        claim, p.statement(statement), hypotheses, p.world(values), map(p.term, show), comment
    )


def _page(title: str, summary: str, declare: str = "") -> Proof:
    p = Proof(title, summary, Scope(declare))
    p.let("b_ols", OLS)
    p.let("b_ridge", RIDGE)
    p.let("RSS(b)", "sq(y - X*b)")
    return p


def false_claims() -> Derivation:
    mean = {"X": [1, 1], "y": [0, 2]}
    cases = [
        _refute(
            "The fitted values span an n-dimensional hyperplane",
            "rank(X) = n",
            {"X": [1, 1]},
            "The possible fitted values are the column space of X, whose dimension is its rank.",
            [FULL_RANK],
        ),
        _refute(
            "That hyperplane is perpendicular to y",
            "X'*y = 0",
            mean,
            "It is perpendicular to the residual, not to y.",
            [FULL_RANK],
            ["X'*(y - X*b_ols)"],
        ),
        _refute(
            "The ridge formula minimises the squared error plus any penalty",
            "RSS(b) + lam*norm1(b) >= RSS(b_ridge) + lam*norm1(b_ridge)",
            {"X": 1, "y": 1, "lam": 2, "b": 0},
            "The formula belongs to the squared penalty alone. With absolute values, zero does "
            "better here, which also shows that the lasso can give exact zeros.",
            ["lam > 0"],
            ["b_ridge"],
        ),
    ]
    summary = "Each claim is evaluated in exact arithmetic on values that meet its premises."
    page = _page("Textbook claims that are false", summary)
    return page.unproved("refuted", "All three claims are false.", (), cases)


def needed_hypotheses() -> Derivation:
    variance = "(w'*diag(w)*diag(sigma)*sigma)/(ones(n)'*w)^2"
    cases = [
        _refute(
            "A linear model includes an intercept",
            "ones(n)'*(y - X*b_ols) = 0",
            {"X": [1, 2], "y": [1, 1]},
            "Residuals that sum to zero are the mark of an intercept. It takes a column of ones, "
            "so d features need d + 1 columns.",
            [FULL_RANK],
        ),
        _refute(
            "The least-squares minimiser is unique",
            "b = c",
            {"X": [[1, 1]], "y": 1, "b": [1, 0], "c": [0, 1]},
            "Both fit perfectly. Uniqueness needs independent columns.",
            ["RSS(b) = 0", "RSS(c) = 0"],
            ["X'*X"],
        ),
        _refute(
            "The pseudoinverse is a left inverse",
            "pinv(X)*X = I",
            {"X": [[1, 1]]},
            "This too needs independent columns.",
        ),
        _refute(
            "A factor 1/n changes nothing",
            "RSS(b)/n + lam*sq(b) >= RSS(b_ridge)/n + lam*sq(b_ridge)",
            {"X": [1, 1], "y": [1, 1], "lam": 1, "b": "1/2"},
            "With a penalty, its multiplier must be divided by n as well.",
            ["lam > 0"],
            ["b_ridge"],
        ),
        _refute(
            "The ridge formula exists with no penalty",
            "X'*X + lam*I invertible",
            {"X": [[1, 1]], "lam": 0},
            "It needs a positive penalty, or independent columns.",
            ["lam >= 0"],
        ),
        _refute(
            "The ridge formula gives a minimum whenever it exists",
            "RSS(b) + lam*sq(b) >= RSS(b_ridge) + lam*sq(b_ridge)",
            {"X": 1, "y": 1, "lam": -2, "b": 0},
            "With this negative multiplier the stationary point is a maximum.",
            ["X'*X + lam*I invertible"],
            ["b_ridge"],
        ),
        _refute(
            "Ridge shrinks all coefficients by the same factor",
            "sq(b_ols)*b_ridge = (b_ols'*b_ridge)*b_ols",
            {"X": [[1, 0], [0, 2]], "y": [1, 2], "lam": 1},
            "The equation says that the two fits are parallel. That needs orthogonal columns of "
            "equal length, to hold for every y.",
            ["lam > 0", FULL_RANK],
            ["b_ols", "b_ridge"],
        ),
        _refute(
            "Ridge sends no coefficient to zero",
            "u'*b_ridge != 0",
            {"X": [[1, 1], [0, 1]], "y": [1, 2], "lam": 1, "u": [1, 0]},
            "Here u picks the first coefficient. The zero is a coincidence: nearby data lose it.",
            ["lam > 0", "u'*b_ols != 0"],
            ["b_ols", "b_ridge"],
        ),
        _refute(
            "The weighted formula exists for any weights",
            "X'*diag(w)*X invertible",
            {"X": [[1, 0], [1, 1]], "w": [1, 0]},
            "The rows of positive weight must have independent columns. Weights that are inverse "
            "variances also need every variance to be positive.",
            ["w >= 0", FULL_RANK],
        ),
        _refute(
            "A weighted objective has a minimum",
            "X'*diag(w)*X positive semidefinite",
            {"X": [1, 1], "w": [1, -2]},
            "The curvature is negative, so the objective falls without limit. Weights that are not "
            "negative rule this out.",
            [FULL_RANK],
        ),
        _refute(
            "It is best to weight by the inverse of the error",
            f"{variance.replace('w', 'v')} >= {variance}",
            {"sigma": [1, 2], "w": [1, "1/2"], "v": [1, "1/4"]},
            "Each side is the variance of a weighted mean of independent values with these "
            "standard deviations. The inverse variances v beat the inverse deviations w.",
            ["diag(sigma)*w = ones(n)", "v > 0"],
            declare="sigma, v, w: n",
        ),
        _refute(
            "The powers of a feature are independent columns",
            "stack(x', (diag(x)*x)')' full column rank",
            {"x": [0, 1, 1]},
            "The columns are x and its square, which are equal when x holds only 0 and 1.",
            declare="x: n",
        ),
    ]
    summary = (
        "Each claim is true under a hypothesis that is often left out. The values show what goes "
        "wrong without it."
    )
    page = _page("Why the hypotheses are needed", summary)
    return page.unproved("refuted", "As they stand, all these claims are false.", (), cases)
