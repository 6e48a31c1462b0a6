"""Where the lasso's exact zeros come from."""

from typing import NamedTuple

from lsqverify.symbolic.derivation import ClosedForm, Derivation
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.library.minimisers import LINE
from lsqverify.symbolic.minimising.minimisation import model_of
from lsqverify.symbolic.notation.scope import Scope
from lsqverify.symbolic.proof import Proof

_ABOVE, _BELOW = "z >= lam/2", "-lam/2 >= z"


class _Case(NamedTuple):
    heading: str
    given: list[str]
    insides: tuple[str, str]
    """The two absolute values in the formula, each written so that its sign shows."""
    value: str
    sign: tuple[str, str]
    """The sign of the minimiser, and its absolute value."""
    excess: str
    example: str


_CASES = (
    _Case(
        "Above the threshold",
        [_ABOVE],
        ("z - lam/2", "(z - lam/2) + lam"),
        "z - lam/2",
        ("that >= 0", "z - lam/2"),
        "(t - that)^2 + lam*(abs(t) - t)",
        "lam",
    ),
    _Case(
        "Below the threshold",
        [_BELOW],
        ("(-lam/2 - z) + lam", "-lam/2 - z"),
        "z + lam/2",
        ("-that >= 0", "-lam/2 - z"),
        "(t - that)^2 + lam*(abs(t) + t)",
        "-lam",
    ),
    _Case(
        "In between",
        ["lam/2 >= z", "z >= -lam/2"],
        ("lam/2 - z", "z + lam/2"),
        "0",
        ("that >= 0", "0"),
        "t^2 + (lam/2 - z)*(abs(t) + t) + (z + lam/2)*(abs(t) - t)",
        "0",
    ),
)


def soft_thresholding() -> Derivation:
    p = Proof(
        "Soft thresholding",
        "This is the lasso with one coefficient t and a column of unit length, where z is the "
        "least-squares coefficient. The squared error has no factor 1/2, so the threshold is half "
        "the penalty's multiplier.",
        Scope(declare="z, t: scalar; lam: scalar nonnegative"),
    )
    p.let("J(t)", "(t - z)^2 + lam*abs(t)")
    best = p.let("that", "z + (abs(z - lam/2) - abs(z + lam/2))/2")
    p.part("Two facts about absolute values")
    t, signs = p.term("t"), [p.term("1"), p.term("-1")]
    bounds = [
        p.step(f"abs(t) {sign} t >= 0", reason, using=[rules.holder(unit, t)])
        for sign, unit, reason in zip(
            "-+",
            signs,
            ("No number exceeds its absolute value.", "Nor does its negative."),
            strict=True,
        )
    ]
    cases = []
    for heading, given, insides, value, (sign, size), form, z in _CASES:
        p.part(heading)
        case = {"z": z}
        known = [p.fact(f"{each} >= 0", given) for each in insides]
        opened = [rules.scale(fact, unit) for fact in known for unit in signs]
        p.step(
            f"that = {value}",
            "The signs inside the absolute values are known.",
            given,
            opened,
            case=case,
        )
        magnitude = p.fact(sign, given, form=size)
        using = [*bounds, *(rules.scale(magnitude, unit) for unit in signs)]
        reasons = ("Substitute and rearrange.", "No term on the right is negative.")
        cases.append(p.bound("J(t) >= J(that)", form, reasons, given, using, case))
    p.part("All cases together")
    rest = rules.cases(p.statement(_BELOW), cases[1], cases[2])
    least = p.step(
        rules.cases(p.statement(_ABOVE), cases[0], rest), "The three cases cover every z."
    )
    return p.finish(
        "Moving z towards zero by the threshold, and stopping at zero, gives a minimum.",
        [best, least],
        {"z": 3, "lam": 2},
        ["that", "J(that)", "J(z)"],
        ClosedForm(best),
    )


def lambda_max() -> Derivation:
    p = Proof(
        "The penalty at which the lasso gives zero",
        "Zero minimises the lasso objective exactly when the penalty reaches a threshold. The "
        "squared error has no factor 1/2 or 1/n, hence the 2. The peak of a vector is zero except "
        "at the entry that is largest in absolute value, where it holds that entry's sign.",
        Scope(declare="lam: scalar"),
    )
    p.let("J(b)", "sq(y - X*b) + lam*norm1(b)")
    threshold = p.let("lam_max", "2*norminf(X'*y)")
    p.let("e", "peak(X'*y)")
    p.let("t", "(lam_max - lam)/(sq(X*e) + 1)")
    p.part("At or above the threshold")
    holder = rules.holder(p.term("X'*y"), p.term("b"))
    p.step(holder, "Hölder's inequality: bound each term of the sum by the largest entry.")
    p.bound(
        "J(b) >= J(zeros(p))",
        "sq(X*b) + 2*(norminf(X'*y)*norm1(b) - y'*X*b) + (lam - lam_max)*norm1(b)",
        ("Multiply out and regroup.", "No term on the right is negative, so zero is a minimiser."),
        ["lam >= lam_max"],
        case={"lam": "lam_max"},
    )
    p.part("Below it")
    below = ["lam_max > lam"]
    step = p.step("t > 0", "The step length t is positive.", below)
    scaled = rules.scale(step, p.term("e"))
    p.step("norm1(t*e) = t", "The vector e has a single entry, of size 1.", below, [scaled])
    p.bound(
        "J(zeros(p)) > J(t*e)",
        "t^2",
        ("Move one coefficient by t, and multiply out.", "So zero is not a minimiser."),
        below,
    )
    return p.finish(
        "Zero is a minimiser if and only if the penalty is at least this threshold.",
        [threshold],
        {**LINE, "lam": 14},
        ["X'*y", "lam_max", "t*e", "J(zeros(p))", "J(t*e)"],
        ClosedForm(threshold, model_of("sq(y - X*b) + lam*norm1(b)", "", "b")),
    )
