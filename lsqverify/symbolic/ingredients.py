"""Which parts a Problem's model has, and that model written as an objective."""

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from lsqverify.errors import InputError
from lsqverify.symbolic.notation.scope import Scope

if TYPE_CHECKING:
    from lsqverify.problem.problem import Problem

Extent = Literal["", "all", "some"]
"""Whether something applies to no slope, to all of them alike, or differs between them."""


def _extent(values: Any) -> Extent:
    return "" if not values.any() else "all" if len(set(values)) == 1 else "some"


class Ingredients(NamedTuple):
    weighted: bool = False
    covariance: bool = False
    ridge: Extent = ""
    lasso: Extent = ""
    tikhonov: bool = False
    prior: bool = False
    nonnegative: bool = False
    lower: Extent = ""
    upper: Extent = ""
    equalities: bool = False
    intercept: bool = False
    polynomial: bool = False
    standardized: bool = False
    several_outputs: bool = False
    absorbed: bool = False

    @classmethod
    def of(cls, problem: "Problem") -> "Ingredients":
        if problem.is_complex:
            raise InputError("Derivations are about real numbers, and this problem is complex.")
        model = problem.parts[0].model
        box, slopes = model.box, model.is_slope
        lower, upper = _extent(box.has_lower[slopes]), _extent(box.has_upper[slopes])
        nonnegative = lower == "all" and not box.lower.any()
        return cls(
            weighted=problem.weighted,
            covariance=problem.is_generalised,
            ridge=_extent(model.ridge[slopes]),
            lasso=_extent(model.lasso[slopes]),
            tikhonov=model.tikhonov is not None,
            prior=problem.prior is not None,
            nonnegative=nonnegative,
            lower="" if nonnegative else lower,
            upper=upper,
            equalities=model.equalities is not None,
            intercept=problem.intercept,
            polynomial=problem.degree is not None,
            standardized=problem.standardize,
            several_outputs=bool(problem.outputs),
            absorbed=problem.absorbed is not None,
        )

    @property
    def free_intercept(self) -> bool:
        """Whether a matrix D keeps the intercept out of a penalty or a bound."""
        on_slopes = (
            self.ridge or self.lasso or self.nonnegative or "all" in (self.lower, self.upper)
        )
        return self.intercept and bool(on_slopes)

    @property
    def penalties(self) -> tuple[str, str]:
        """The letters of the ridge and the lasso penalty."""
        return ("lam2", "lam1") if self.ridge and self.lasso else ("lam", "lam")

    @property
    def slopes(self) -> str:
        return "D*b" if self.free_intercept else "b"

    def scope(self) -> Scope:
        (ridge, lasso), slopes = self.penalties, self.slopes
        count = "m" if self.free_intercept else "p"
        declare = ["X: n x p", "y: n", "b: p", *(["D: m x p"] if self.free_intercept else [])]
        terms, constraints = ["sq(y - X*b)"], []
        if self.weighted or self.covariance:
            terms = [f"(y - X*b)'*{'W' if self.weighted else 'inv(V)'}*(y - X*b)"]
            declare.append("W: n x n psd" if self.weighted else "V: n x n positive definite")
        if self.ridge == "all":
            terms.append(f"{ridge}*sq({slopes})")
            declare.append(f"{ridge}: scalar {'nonnegative' if self.lasso else 'positive'}")
        elif self.ridge:
            terms.append(f"({slopes})'*diag({ridge})*{slopes}")
            declare.append(f"{ridge}: {count} nonnegative")
        if self.tikhonov:
            terms.append("sq(L*(b - b0))" if self.prior else "sq(L*b)")
            declare.append("L: q x p")
        if self.lasso == "all":
            terms.append(f"{lasso}*norm1({slopes})")
            declare.append(f"{lasso}: scalar nonnegative")
        elif self.lasso:
            terms.append(f"norm1(diag({lasso})*{slopes})")
            declare.append(f"{lasso}: {count}")
        if self.equalities:
            constraints.append("C*b = d")
            declare.append("C: r x p")
        if self.nonnegative:
            constraints.append(f"{slopes} >= 0")
        if self.lower:
            constraints.append(f"{slopes if self.lower == 'all' else 'F*b'} >= l")
        if self.upper:
            constraints.append(f"{slopes if self.upper == 'all' else 'G*b'} <= u")
        objective = ", ".join([" + ".join(terms), *constraints])
        return Scope(declare, objective=objective, unknowns=["b"])
