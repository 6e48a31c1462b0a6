"""The causes that can be named, each with its usual fix."""

from dataclasses import dataclass, field

_WEIGH = "Multiply each row of X and of y by √w, once."

# An answer with one of these causes is a good answer to a question that was not asked.
_OTHER_PROBLEMS = {
    "weights-squared": "Pass √w to a routine that multiplies the residuals by its weights.",
    "weights-rooted": "Do not take the root of the weights before a routine that takes it too.",
    "weights-ignored": f"Pass the weights on. {_WEIGH}",
    "weights-inverted": "A weight is 1/σ². Pass σ = 1/√w to a routine that wants uncertainties.",
    "weights-one-sided": _WEIGH,
    "penalty-scaled": "Undo the factor before the call, or declare it with penalty_scale.",
    "penalty-ignored": "Pass the penalty on to the routine that solves.",
    "penalties-swapped": "Exchange the two: ridge multiplies ‖β‖₂² and lasso multiplies ‖β‖₁.",
    "penalty-standardised": "Turn standardising off, or state the problem in the scaled columns.",
    "hidden-ridge": "Remove the constant added to the diagonal, and use QR or the SVD for safety.",
    "intercept-penalised": "Leave the intercept out of the penalty, or centre X and y first.",
    "intercept-missing": "Add a column of ones, or centre and then set β₀ = ȳ − x̄ᵀβ.",
    "intercept-added": "Turn the solver's own intercept off, or state the model with one.",
    "intercept-unweighted": "Centre on the weighted means, or weight the column of ones too.",
    "centring-incomplete": "Centre both X and y, and then set β₀ = ȳ − x̄ᵀβ.",
    "intercept-last": "Return the intercept first.",
    "order-reversed": "Reverse the answer: the intercept comes first and powers ascend.",
    "order-permuted": "Undo the column pivoting: x[pivots] = z, not x = z[pivots].",
    "scaling-not-undone": "Divide each coefficient by the scale that its column was divided by.",
    "rows-dropped": "Check the bounds of the loop over rows, and its last partial block.",
    "column-dropped": "Check the bounds of the loop over columns, and any test for dependence.",
    "constraint-ignored": "Use a solver that keeps the bounds, such as scipy.optimize.nnls.",
    "constraint-clipped": "Fit again after fixing a coefficient at zero, as an active set does.",
    "rank-cutoff": (
        "Centre the columns and scale them to a like norm before solving, and keep the cut-off "
        "(rcond, cond, tol) near the machine epsilon."
    ),
}
_LOST_DIGITS = {
    "missed-rank": "Use the SVD or pivoted QR with a cut-off, or remove the redundant columns.",
    "unscaled-columns": "Scale the columns to a like norm first, and scale the answer back.",
    "explicit-pseudoinverse": "Apply the factors of the SVD to y one by one, as lstsq does.",
    "squared-condition": "Factor X itself, by Householder QR or the SVD, and never form XᵀX.",
    "single-precision": "Keep the data, every intermediate array and the answer in float64.",
    "rounded-output": "Keep all 17 digits of each coefficient, or give the values as typed text.",
    "integer-output": "Convert the data to floats first: np.zeros_like copies an integer dtype.",
    "overflow": "Convert integers to float64 first, and scale the data before multiplying them.",
    "underflow": "Scale the data to near 1 before multiplying them, and scale the answer back.",
    "stopped-early": (
        "Tighten the tolerance, allow more steps and scale the columns, or declare what the "
        "solver promises with promised_digits."
    ),
    "stuck-at-zero": "Before stopping, test the optimality condition of every zero coefficient.",
    "absolute-tolerance": "Make each tolerance relative to the size of the data, or rescale them.",
}
FIXES = _OTHER_PROBLEMS | _LOST_DIGITS


@dataclass(frozen=True)
class Cutoff:
    """The sizes on either side of a cut, and what they are relative to."""

    dropped: float
    kept: float
    largest: float
    of_columns: bool = False
    """The sizes are the independent parts of unit columns, and not singular values."""


@dataclass(frozen=True)
class Cause:
    """An explanation that fits the evidence. It is an inference from answers, not a proof."""

    name: str
    detail: str
    fix: str
    another_problem: bool = False
    """The answer was shown to solve another problem."""
    cutoff: Cutoff | None = field(default=None, repr=False)


def cause(name: str, detail: str, cutoff: Cutoff | None = None) -> Cause:
    return Cause(name, detail, FIXES[name], name in _OTHER_PROBLEMS, cutoff)
