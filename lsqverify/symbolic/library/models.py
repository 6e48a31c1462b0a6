"""The derivation for any mix of weights, penalties, sign constraints and a free intercept."""

from fractions import Fraction
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

from lsqverify.symbolic.closed_form import ClosedForm
from lsqverify.symbolic.derivation import Derivation
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.library.minimisers import LINE, WEIGHTS
from lsqverify.symbolic.objectives import minimise
from lsqverify.symbolic.proof import Proof

if TYPE_CHECKING:
    from lsqverify.problem.problem import Problem

_NOTES = (
    "X has a row for each observation and a column for each coefficient.",
    "Its first column is all ones, for the intercept.",
    "The powers of each feature are columns of X.",
    "W holds the weights on its diagonal.",
    "D is the identity without its first row, so Db is b without the intercept.",
    "The hypotheses include the optimality (Karush-Kuhn-Tucker, KKT) conditions of a candidate. "
    "They are shown to be enough; that some candidate meets them is not proved here. S picks out "
    "the coefficients that may be nonzero, and only the closed form needs the hypotheses on it.",
    "The conditions on s say that it holds the sign of each penalised coefficient that is not "
    "zero, and lies between -1 and 1 elsewhere.",
    "Each sign constraint has a multiplier, which is zero unless the constraint binds.",
)


class Model(NamedTuple):
    weighted: bool = False
    ridge: bool = False
    lasso: bool = False
    nonnegative: bool = False
    intercept: bool = False
    polynomial: bool = False

    @classmethod
    def of(cls, problem: "Problem") -> "Model":
        penalties = bool(problem.ridge), bool(problem.lasso), problem.nonnegative
        return cls(problem.weighted, *penalties, problem.intercept, problem.degree is not None)

    @property
    def free_intercept(self) -> bool:
        return self.intercept and (self.ridge or self.lasso or self.nonnegative)

    @property
    def penalties(self) -> tuple[str, str]:
        """The letters of the ridge and the lasso penalty."""
        both = self.ridge and self.lasso
        return ("lam2", "lam1") if both else ("lam" * self.ridge, "lam" * self.lasso)

    def part(self, vector: str) -> str:
        """The coefficients that are penalised or constrained."""
        return f"D*{vector}" if self.free_intercept else vector

    def squares(self, residual: str, vector: str) -> str:
        loss = f"({residual})'*W*({residual})" if self.weighted else f"sq({residual})"
        return loss + f" + {self.penalties[0]}*sq({self.part(vector)})" * self.ridge

    def start(self, name: str) -> Proof:
        kind = ["least squares", "ridge regression", "lasso", "elastic net"][
            self.ridge + 2 * self.lasso
        ]
        words = ["weighted"] * self.weighted + ["non-negative"] * self.nonnegative
        title = " ".join([*words, *["polynomial"] * self.polynomial, kind]).capitalize()
        applies = (True, self.intercept, self.polynomial, self.weighted, self.free_intercept)
        chosen = (*applies, self.lasso or self.nonnegative, self.lasso, self.nonnegative)
        order = "m" if self.free_intercept else "p"
        declare = ["X: n x p", "y: n", *["D: m x p"] * self.free_intercept]
        declare += [f"s: {order}"] * self.lasso + [f"mu: {order} nonnegative"] * self.nonnegative
        if self.lasso or self.nonnegative:
            declare += [
                "S: p x k",
                *(f"{name}: scalar nonnegative" for name in self.penalties if name),
            ]
        summary = " ".join(compress(_NOTES, chosen))
        return Proof(name, title + " with an intercept" * self.intercept, summary, declare)

    def example(self) -> dict[str, Any]:
        values: dict[str, Any] = LINE | (WEIGHTS if self.weighted else {})
        return (
            values
            | ({"D": [[0, 1]]} if self.free_intercept else {})
            | {name: 1 for name in self.penalties if name}
        )


def _example_with_a_zero(model: Model, p: Proof, gram: str) -> dict[str, Any]:
    """Data whose optimum uses only the first column, with its KKT multipliers."""
    values: dict[str, Any] = model.example() | {"y": [4, 2, 1], "S": [1, 0]}
    lasso, weights = model.penalties[1], "W*" * model.weighted
    values |= {lasso: 6} if lasso else {}
    shrink = f" - {lasso}/2*ones(p)" if lasso and not model.free_intercept else ""
    best = p.world(values).value(p.term(f"S*inv(S'*({gram})*S)*S'*(X'*{weights}y{shrink})"))
    values["bhat"] = [str(entry) for entry in best.entries()]
    pull = p.world(values).value(p.term(model.part(f"(2*(X'*{weights}y - ({gram})*bhat))")))
    slopes, penalty = [Fraction(str(entry)) for entry in pull.entries()], values.get(lasso, 0)
    if lasso:
        values["s"] = [1 if model.nonnegative else slope / penalty for slope in slopes]
    return values | ({"mu": [penalty - slope for slope in slopes]} if model.nonnegative else {})


def _by_kkt(model: Model, p: Proof) -> Derivation:
    (ridge, lasso), part = model.penalties, model.part
    weights, back = "W*" * model.weighted, "D'*" * model.free_intercept
    p.let("J(b)", model.squares("y - X*b", "b") + f" + {lasso}*norm1({part('b')})" * model.lasso)
    gram = f"X'*{weights}X" + f" + {ridge}*{back + 'D' if back else 'I'}" * model.ridge
    p.let("A", gram)
    forces = f"{lasso}*{back}s" * model.lasso + f" - {back}mu" * model.nonnegative
    p.assume(f"2*(X'*{weights}y - A*bhat) = {forces}")
    excess = [model.squares("X*(b - bhat)", "(b - bhat)")]
    p.part("The KKT conditions are enough")
    here, there = (model.squares(f"y - X*{point}", point) for point in ("b", "bhat"))
    p.step(
        f"{here} = {there} + {excess[0]} - ({forces})'*(b - bhat)",
        "Expand the squares about the candidate, and replace their gradient by the KKT condition.",
    )
    if lasso:
        p.assume("norminf(s) <= 1", f"s'*{part('bhat')} = norm1({part('bhat')})")
        size = f"norm1({part('b')})"
        holder = rules.holder(p.term("s"), p.term(part("b")))
        p.step(holder, "Hölder's inequality: bound each term of the sum by the largest entry of s.")
        form = f"(norminf(s)*{size} - s'*{part('b')}) + (1 - norminf(s))*{size}"
        p.step(f"{size} - s'*{part('b')} >= 0", "No entry of s exceeds 1 in size.", form=form)
        excess.append(f"{lasso}*({size} - s'*{part('b')})")
    feasible = [f"{part('b')} >= 0"] * model.nonnegative
    if model.nonnegative:
        p.assume(f"{part('bhat')} >= 0", f"mu'*{part('bhat')} = 0")
        p.step(f"{part('bhat')} >= 0", "The candidate must itself be allowed.")
        excess.append(f"mu'*{part('b')}")
    least = p.bound(
        "J(b) >= J(bhat)",
        " + ".join(excess),
        (
            "Subtract the two objectives, using the remaining conditions.",
            "No term on the right is negative.",
        ),
        feasible,
        case={"b": "bhat"} if feasible else None,
    )
    p.part("The closed form on the support")
    p.assume("S*S'*bhat = bhat", *[f"S'*{back}mu = 0"] * model.nonnegative, "S'*A*S invertible")
    target = f"S'*(X'*{weights}y - {lasso}*{back}s/2)" if lasso else f"S'*X'*{weights}y"
    p.step(
        f"S'*A*S*(S'*bhat) = {target}",
        "Let S be the columns of the identity at the k coefficients that may be nonzero. Keep "
        "those rows of the KKT condition" + (", where s holds the signs." if lasso else "."),
    )
    solved = p.step(f"bhat = S*inv(S'*A*S)*{target}", "Solve, and put the zeros back.")
    closed = solved.statement.right
    return p.finish(
        "A candidate that meets the KKT conditions is a global minimum"
        + " among the allowed points" * model.nonnegative
        + ". Once its support is known"
        + ", with the signs" * model.lasso
        + ", a linear system gives it.",
        [solved] if feasible else [least, solved],
        _example_with_a_zero(model, p, gram),
        [closed, "J(bhat)"],
        ClosedForm(
            closed, (), p.term("bhat"), ridge, lasso, model.nonnegative, model.free_intercept
        ),
    )


def derive_model(model: Model, name: str = "model") -> Derivation:
    proof = model.start(name)
    if model.lasso or model.nonnegative:
        return _by_kkt(model, proof)
    return minimise(
        proof, model.squares("y - X*b", "b"), "b", model.example(), model.free_intercept
    )


def lasso() -> Derivation:
    return derive_model(Model(lasso=True), "lasso")


def elastic_net() -> Derivation:
    return derive_model(Model(ridge=True, lasso=True), "elastic-net")


def nnls() -> Derivation:
    return derive_model(Model(nonnegative=True), "nnls")
