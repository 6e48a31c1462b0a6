"""Results that are written as sums over the observations."""

from lsqverify.errors import InputError
from lsqverify.limits import DERIVED_DEGREE, require_at_most
from lsqverify.symbolic.derivation import ClosedForm, Derivation
from lsqverify.symbolic.forms import expanded
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.rules import Use
from lsqverify.symbolic.kernel.terms import Expr, Statement, number
from lsqverify.symbolic.library.minimisers import LINE
from lsqverify.symbolic.minimising.equations import collected
from lsqverify.symbolic.minimising.minimisation import model_of
from lsqverify.symbolic.minimising.objectives import minimise
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.proof import Proof

_WIDEST = 5
"""The highest degree at which the example's G fits across a page."""


def rss() -> Derivation:
    p = Proof(
        "The residual sum of squares",
        "A subscript i picks row i, and sums run over the n rows. The residual sum of squares can "
        "be written with a sum or with matrices, and with or without a factor 1/n.",
        Scope(declare="w: n; lam: scalar; R_b, R_c: scalar"),
    )
    p.let("RSS(b)", "sum((y[i] - X[i]*b)^2)")
    p.part("Sums and matrices")
    p.step("(y - X*b)[i] = y[i] - X[i]*b", "Row i of the residual vector is the residual of row i.")
    plain = p.step("RSS(b) = (y - X*b)'*(y - X*b)", "A sum of products is an inner product.")
    weighted = p.step(
        "sum(w[i]*(y[i] - X[i]*b)^2) = (y - X*b)'*diag(w)*(y - X*b)",
        "Weights go on the diagonal of a matrix in the middle.",
    )
    p.part("The factor 1/n")
    mean, total = "RSS({0})/n + lam*R_{0}", "RSS({0}) + n*lam*R_{0}"
    p.step(
        f"{mean.format('b')} = ({total.format('b')})/n",
        "Let R be the value of any penalty at the point in its subscript. Take out 1/n.",
    )
    for first, second, form, reason in (
        (total, mean, "({})/n", "Dividing by n keeps the order of any two candidates b and c."),
        (mean, total, "n*({})", "So does multiplying by n."),
    ):
        b, c = first.format("b"), first.format("c")
        claim = f"{second.format('c')} >= {second.format('b')}"
        p.step(
            claim,
            reason,
            [f"{c} >= {b}"],
            form=form.format(f"{c} - ({b})"),
            case={"c": "b", "R_c": "R_b"},
        )
    return p.finish(
        "The forms agree. A factor 1/n keeps the minimisers, if the penalty's multiplier is "
        "divided by n as well; with no penalty it changes nothing.",
        [plain, weighted],
        {**LINE, "b": [1, 2]},
        ["y - X*b", "RSS(b)", "(y - X*b)'*(y - X*b)"],
        ClosedForm(p.term("RSS(b)")),
    )


def simple_regression() -> Derivation:
    summary = (
        "Fit a line with intercept a and slope b to n points. The one hypothesis fails only when "
        "all the x are equal."
    )
    objective = "sum((y[i] - a - b*x[i])^2)"
    scope = Scope("x, y: n; a, b: scalar", objective=objective, unknowns=["a", "b"])
    proof = Proof("Simple regression", summary, scope)
    return minimise(proof, {"x": [0, 1, 2], "y": [1, 2, 4]})


def polynomial(degree: int = 2) -> Derivation:
    if type(degree) is not int or degree < 1:
        raise InputError(f"degree must be a whole number of at least 1, not {degree!r:.40}.")
    require_at_most(degree, DERIVED_DEGREE, "The degree", "`derive ols` covers every degree.")
    orders = range(degree + 1)
    b, c = (", ".join(f"{letter}{j}" for j in orders) for letter in "bc")
    p = Proof(
        f"Polynomial regression of degree {degree}",
        "The normal equations of a polynomial fit need only the power sums S and T. SymPy finds "
        "them, and they are the first hypotheses. Here c holds a solution of them, and b holds "
        "any other coefficients, in ascending powers.",
        Scope(declare=f"x: n; {b}, {c}: scalar"),
    )
    powers = ["", "*x[i]", *(f"*x[i]^{j}" for j in range(2, 2 * degree + 1))]

    def curve(coefficient: str) -> str:
        return " + ".join(coefficient.format(j) + powers[j] for j in orders)

    objective = f"sum((y[i] - ({curve('b{0}')}))^2)"
    p.let(f"J({b})", objective)
    for j, power in enumerate(powers):
        p.let(f"S{j}", f"sum({power[1:]})" if j else "n")
    for j in orders:
        p.let(f"T{j}", f"sum(y[i]{powers[j]})")
    rows = (", ".join(f"S{j + k}" for k in orders) for j in orders)
    p.let("G", "stack(" + ", ".join(f"stack({row})'" for row in rows) + ")")
    right = "stack(" + ", ".join(f"T{j}" for j in orders) + ")"
    model = model_of(objective, f"x: n; {b}: scalar", *b.split(", "))
    solutions = [p.term(name) for name in c.split(", ")]
    names = {expanded(term): term for term in p.scope.definitions.values() if len(term.args) == 1}
    for gradient in model.gradients:  # SymPy's normal equations, in the names of the power sums.
        equation = collected(model.at(Expr("div", gradient, number(2)), solutions), solutions)
        p.scope.assume(Statement("=", equation.left.replace(names), equation.right.replace(names)))
    for j in orders:
        p.step(
            f"sum((y[i] - ({curve('c{0}')})){powers[j]}) = 0",
            f"Normal equation {j + 1} says that the residuals are perpendicular to power {j} of x.",
        )
    least = p.bound(
        f"J({b}) >= J({c})",
        f"sum(({curve('(b{0} - c{0})')})^2)",
        ("Expand; the equations above remove the cross terms.", "This is a sum of squares."),
    )
    system = p.step(f"G*stack({c}) = {right}", "Write the normal equations as one system.")
    p.assume("G invertible")
    cancel = rules.inverse(p.fact("G invertible"))[0]
    uses = [Use(system, left=p.term("inv(G)")), Use(cancel, right=p.term(f"-stack({c})"))]
    claim = p.statement(f"stack({c}) = inv(G)*{right}")
    solved = p.step(rules.algebra(claim, uses), "Multiply by the inverse.")
    closed = solved.statement.right
    xs = range(-(degree // 2) - 1, degree - degree // 2 + 1)
    example: dict[str, object] = {"x": list(xs), "y": [abs(x) for x in xs]}
    example |= {f"c{j}": str(v) for j, v in enumerate(p.world(example).value(closed).entries())}
    return p.finish(
        "A solution of the normal equations is a global minimum, and an invertible G gives it.",
        [solved, least],
        example,
        [right, closed] if degree > _WIDEST else ["G", right, closed],
        ClosedForm(closed, model, minimiser=True),
    )
