"""From a quadratic objective to its normal equations, closed form and global minimum."""

from fractions import Fraction

from lsqverify.errors import InputError
from lsqverify.symbolic.calculus import derivatives
from lsqverify.symbolic.closed_form import ClosedForm
from lsqverify.symbolic.derivation import Derivation
from lsqverify.symbolic.forms import sum_of, symbols_in, to_term, transpose_of
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.algebra import normal
from lsqverify.symbolic.kernel.rules import Fact, Use
from lsqverify.symbolic.kernel.terms import (
    ShapeError,
    Statement,
    Term,
    describe,
    identity,
    number,
    symbol,
    that,
    zero,
)
from lsqverify.symbolic.printing import formula, valued
from lsqverify.symbolic.proof import Proof, Values
from lsqverify.symbolic.sampling import narrowness, worlds

_USUAL_UNKNOWNS = ("b", "beta", "theta", "x", "t")


def _leading(term: Term, unknown: Term) -> tuple[int, int, Term]:
    """The degree, sign and matrix of a term's highest-degree part, keeping its brackets.

    Multiplied out, (X + Z)'(X + Z) would no longer show that it is a square.
    """
    if term == unknown:
        return 1, 1, identity(unknown.rows)
    if unknown not in term.walk():
        return 0, 1, term
    parts = [_leading(arg, unknown) for arg in term.args]
    degree, sign, first = parts[0]
    match term.op:
        case "add":
            top = [part for part in parts if part[0] == max(part[0] for part in parts)]
            signed = (matrix if sign > 0 else -matrix for _, sign, matrix in top)
            return top[0] if len(top) == 1 else (top[0][0], 1, sum_of(signed))
        case "neg":
            return degree, -sign, first
        case "transpose":
            return degree, sign, transpose_of(first)
        case "mul":
            return degree + parts[1][0], sign * parts[1][1], _times(first, parts[1][2])
        case "div":
            return degree, sign, Term("div", first, term.args[1])
        case "sq" | "power":
            return 2 * degree, 1, _times(transpose_of(first), first)
    return parts[0]


def _times(left: Term, right: Term) -> Term:
    for unit, other in ((left, right), (right, left)):
        fits = left.cols == right.rows and not other.scalar
        if unit.op == "identity" and (unit.scalar or fits):
            return other
    return left * right


def _curvature(objective: Term, unknown: Term, hessian: Term) -> Term:
    """Half of SymPy's Hessian, in the objective's own brackets where they agree."""
    half = to_term(normal(number(Fraction(1, 2)) * hessian), hessian.shape)
    try:
        _, sign, matrix = _leading(objective, unknown)
    except ShapeError:
        return half
    matrix = matrix if sign > 0 else -matrix
    return matrix if matrix.shape == half.shape and normal(matrix) == normal(half) else half


def _unknown_of(objective: Term, name: str | None) -> Term:
    symbols = {each.label: each for each in symbols_in(objective)}
    # In Ax - b the unknown is the letter that is multiplied.
    factors = {arg.label for part in objective.walk() if part.op == "mul" for arg in part.args}
    data = {part.args[0].label for part in objective.walk() if part.op == "row"}
    usual = [each for each in _USUAL_UNKNOWNS if each in symbols]
    usual = [each for each in usual if each not in data] or usual
    name = name or min(usual, key=lambda each: each not in factors or each == "t", default="b")
    if name not in symbols:
        raise InputError(
            f"The objective does not contain {name!r:.40}. Name the letter to minimise over with "
            f"unknown= (--unknown); its letters are {', '.join(symbols) or 'none'}."
        )
    if symbols[name].cols != "1":
        raise InputError(f"The unknown {name} is a matrix. It must be a column vector or a scalar.")
    if any(each.kind == "random" for each in symbols.values()):
        raise InputError("An objective cannot hold a random vector. Declare it as a plain one.")
    return symbols[name]


def _not_convex(proof: Proof, curvature: Term) -> InputError:
    claim, hessian = that(curvature, "semidefinite"), f"half its Hessian, {formula(curvature)},"
    for world in worlds(proof.scope.hypotheses, [curvature], each=12):
        if not world.holds(claim):
            values = ", ".join(valued(s, world.values[s]).text for s in symbols_in(curvature))
            return InputError(
                f"The objective is not convex: {hessian} has a negative eigenvalue"
                f"{' for ' * bool(values)}{values}, and then there is no minimum. Add a "
                "hypothesis that rules this out (--assume)."
            )
    return InputError(
        f"Could not prove the objective convex: {hessian} is not visibly a sum of squares. Write "
        "the objective as one, or assume that this matrix is positive semidefinite (--assume)."
    )


def completed_square(term: Term, unknown: Term) -> tuple[Term, Term]:
    """Propose the square that a quadratic is built round, and what is left at its centre."""
    gradient, hessian = derivatives(term, unknown)
    curvature = _curvature(term, unknown, hessian)
    centre = Term("inv", curvature) * _right_side(gradient, unknown)
    square = transpose_of(unknown - centre) * curvature * (unknown - centre)
    return square, to_term(normal(term.replace(unknown, centre)), term.shape)


def _right_side(gradient: Term, unknown: Term) -> Term:
    at_zero = gradient.replace(unknown, zero(unknown.shape))
    return to_term(normal(number(Fraction(-1, 2)) * at_zero), unknown.shape)


def minimise(
    proof: Proof,
    text: str,
    unknown: str | None = None,
    example: Values | None = None,
    free_intercept: bool = False,
) -> Derivation:
    if unknown:
        proof.scope.free(unknown)
    scope, objective = proof.scope, proof.term(text)
    if not objective.scalar or objective.indices:
        found = "a value for each row i" if objective.indices else describe(objective.shape)
        raise InputError(f"The objective is ill-shaped: it must be a scalar, and it is {found}.")
    b = _unknown_of(objective, unknown)
    if any(b in hypothesis.gap.walk() for hypothesis in scope.hypotheses):
        raise InputError(
            f"A hypothesis constrains the unknown {b.label}. Only free minima are derived."
        )
    gradient, hessian = derivatives(objective, b)
    if not normal(hessian):
        raise InputError(
            f"The objective is not quadratic in {b.label}: it has no term of degree 2."
        )
    proof.assume_defined(objective)
    proof.summary = proof.summary or f"Minimise over all real values of {b.label}, for every size."
    curvature = _curvature(objective, b, hessian)
    if not proof.attempt(that(curvature, "semidefinite")):
        raise _not_convex(proof, curvature)

    def vector(*names: str) -> Term:
        name = scope.fresh(*names)
        return scope.symbols.setdefault(name, symbol(name, b.shape))

    cost = scope.define(scope.fresh("J", "F"), objective, b)
    g = scope.define(scope.fresh("g", "h"), gradient, b)
    A = scope.define(scope.fresh("A", "G"), curvature)
    c = scope.define(scope.fresh("c", "a"), _right_side(gradient, b))
    stem = b.label if b.label.isalpha() else "b"
    d, solution = vector("d", "e"), vector(stem + "tilde")
    best = scope.define(scope.fresh(stem + "hat"), Term("inv", curvature) * c.args[0])
    solved = {solution.label: best.label}

    def J(point: Term) -> Term:
        return cost.replace(b, point)

    def form(v: Term) -> Term:
        return transpose_of(v) * A * v

    def least(point: Term, solves: Fact, given: list[Statement], why: str) -> tuple[Fact, Fact]:
        slope = number(2) * transpose_of(b - point)
        expanded = proof.fact(Statement("=", cost - J(point), form(b - point) + slope * solves.gap))
        excess = Statement("=", cost - J(point), form(b - point))
        equal = rules.algebra(excess, [Use(expanded), Use(solves, left=slope)])
        proof.step(equal, why, given, case=solved)
        bound = rules.algebra(
            Statement(">=", cost, J(point)), [Use(equal)], rules.square(convex, b - point)
        )
        why = "The right side is never negative, so no other point does better."
        return equal, proof.step(bound, why, given, case=solved)

    proof.part("The gradient and the Hessian")
    proof.step(
        Statement("=", J(b + d), cost + transpose_of(d) * g + form(d)),
        f"SymPy proposes the gradient {g.label} and the Hessian 2{A.label}. Multiplying out "
        "confirms them: this expansion is exact, however long the move.",
    )
    proof.step(
        Statement("=", g, number(2) * (A * b - c)),
        "Collect terms. The gradient is zero exactly where this bracket is: the normal equations.",
    )
    convex = proof.step(
        that(A, "semidefinite"),
        "Half the Hessian is built from squares and from matrices assumed semidefinite, with "
        "weights that are not negative. So the objective is convex.",
    )
    proof.part("Every solution of the normal equations is a global minimum")
    normal_equations = Statement("=", A * solution, c)
    least(
        solution,
        rules.assume(normal_equations),
        [normal_equations],
        "Expand about a solution, where the gradient term drops out.",
    )
    regular = proof.attempt(that(curvature, "invertible"))
    if not regular:
        flat_along = [normal_equations, that(A * d, "=")]
        moved = Statement("=", J(solution + d), J(solution))
        change = number(2) * transpose_of(d) * normal_equations.gap + form(d)
        expanded = proof.fact(Statement("=", moved.gap, change))
        solving, null = map(rules.assume, flat_along)
        uses = [Use(expanded), Use(solving, number(2), d.T), Use(null, left=d.T)]
        proof.step(
            rules.algebra(moved, uses),
            "The objective is flat along a null direction: with a singular Hessian, minima tie.",
            flat_along,
            case=solved | {d.label: f"0*{b.label}"},
        )
        scope.assume(that(curvature, "invertible"))
    proof.part("The closed form, and its uniqueness")
    strict = proof.step(
        that(A, "definite"),
        "The hypotheses are enough to make it positive definite, and so invertible."
        if regular
        else "A semidefinite matrix that is invertible is positive definite.",
    )
    cancels = Use(rules.inverse(rules.invertible(strict))[1], right=c)
    solves = proof.step(
        rules.algebra(Statement("=", A * best, c), [cancels]),
        "The inverse cancels, so the closed form solves the normal equations.",
    )
    equal, minimum = least(best, solves, [], "Complete the square.")
    tie = Statement("=", cost, J(best))
    flat = rules.algebra(
        that(form(b - best), "="), [Use(rules.assume(tie)), Use(equal, number(-1))]
    )
    proof.step(
        rules.algebra(Statement("=", b, best), [Use(rules.vanish(strict, b - best, flat))]),
        "A positive definite form is zero only at zero, so no other point does as well.",
        [tie],
        case={b.label: best.label},
    )
    shown = [A, c, best, J(best)]
    examples = [proof.world(example)] if example else list(worlds(proof.used, shown))
    if not examples:
        raise InputError(
            "No example was found that satisfies the hypotheses and has an invertible Hessian, so "
            "no closed form is reported. The hypotheses may contradict each other, or the minimum "
            "may never be unique."
        )
    penalty = scope.symbols.get("lam")
    return proof.finish(
        "Under the hypotheses the objective has exactly one global minimiser."
        + ("" if example else narrowness(examples)),
        [best, minimum],
        examples[0],
        shown,
        ClosedForm(
            best, ridge="lam" if penalty and penalty.scalar else "", free_intercept=free_intercept
        ),
    )
