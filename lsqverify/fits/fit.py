"""The result of `lsqverify solve` or `lsqverify check`, with all that a report needs."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import log10
from typing import TYPE_CHECKING, Any

import numpy as np

from lsqverify import saving
from lsqverify.caching import cached_property
from lsqverify.errors import InputError, UndefinedError
from lsqverify.exact.numbers import Floats, decimal_string, rational
from lsqverify.files.dataset import Dataset
from lsqverify.files.source import Source
from lsqverify.problem.formats import FORMATS
from lsqverify.problem.problem import Problem
from lsqverify.references.certified import Reference
from lsqverify.references.inference.entries import Entry, Undefined
from lsqverify.references.inference.table import Inference
from lsqverify.references.path import lambda_max, lasso_path
from lsqverify.references.reference import reference
from lsqverify.references.statistics import Statistics

if TYPE_CHECKING:
    from lsqverify.verdicts.verdict import Verdict

FORMAT_VERSION = 1
STATISTICS = {
    "rss": "Residual sum of squares",
    "residual_dof": "Residual degrees of freedom",
    "residual_variance": "Residual mean square",
    "mse": "Mean squared residual (RSS/n)",
    "residual_sd": "Residual standard deviation",
    "r_squared": "R-squared ({})",
    "adjusted_r_squared": "Adjusted R-squared",
    "f_statistic": "F statistic ({})",
    "f_p_value": "p-value of F",
    "model_dof": "Model degrees of freedom",
    "effective_dof": "Effective number of parameters",
}
"""The labels. R² and F say whether they are centred."""
_OF_ANOVA = ("adjusted_r_squared", "f_p_value", "model_dof")


@dataclass(frozen=True)
class Fit:
    source: Source
    reference: Reference
    float64_digits: float | None
    """Of the worst coefficient, once the data are rounded to float64. None if that changes
    nothing."""
    float64_note: str
    lambda_max: Fraction | None = None
    path: Any = None
    """The lasso path, if it was asked for."""
    verdict: "Verdict | None" = None
    """From `check`. Its problem lacks any columns whose coefficients were given as NA."""
    incomplete_rows: Floats | None = None
    """Those that --drop-missing left out, with NaN in each gap."""
    errors: Mapping[str, Any] = field(default_factory=dict)
    """Keywords of `Reference.inference`."""
    error_digits: int | None = None
    """To certify of the errors and tests, which cost far more than the coefficients do. By
    default those of the reference."""
    title: str = ""
    """Among several tables of one answer."""

    @property
    def problem(self) -> Problem:
        return self.reference.problem

    @cached_property
    def parts(self) -> dict[str | None, "Fit"]:
        """A real fit for each output, by its name if there are several."""
        if self.problem.is_simple:
            return {None: self}
        pairs = zip(self.problem.outputs or [None], self.reference.parts, strict=True)
        return {output: replace(self, reference=part) for output, part in pairs}

    @cached_property
    def statistics(self) -> dict[str, Entry]:
        """By the keys of STATISTICS."""
        ref = self.reference
        return {
            name: _statistic(ref.anova() if name in _OF_ANOVA else ref, name) for name in STATISTICS
        }

    @cached_property
    def inference(self) -> Inference | Undefined:
        digits = self.error_digits
        statistics = self.reference if digits is None else Statistics(self.problem, digits)
        try:
            return statistics.inference(**self.errors)
        except UndefinedError as error:
            return Undefined(str(error))

    @cached_property
    def std_errors(self) -> tuple[Entry, ...]:
        return self._per_coefficient("std_errors")

    @cached_property
    def t_statistics(self) -> tuple[Entry, ...]:
        return self._per_coefficient("t_statistics")

    @cached_property
    def p_values(self) -> tuple[Entry, ...]:
        return self._per_coefficient("p_values")

    def _per_coefficient(self, name: str) -> tuple[Entry, ...]:
        inference = self.inference
        entries = inference if isinstance(inference, Undefined) else _statistic(inference, name)
        return entries if isinstance(entries, tuple) else (entries,) * self.problem.columns

    def _estimates(self) -> dict[str, Any]:
        """Of a real fit with one output."""
        ref = self.reference
        tests = {
            "std_error": self.std_errors,
            "t_statistic": self.t_statistics,
            "p_value": self.p_values,
        }
        entries = self.statistics | {key: column[0] for key, column in tests.items()}
        return {
            "coefficients": [
                {"name": name, "value": value}
                | {key: _text(each[j]) for key, each in tests.items()}
                for j, (name, value) in enumerate(zip(ref.names, ref.decimals(), strict=True))
            ],
            "errors": None if isinstance(self.inference, Undefined) else self.inference.describe(),
            "statistics": {key: _text(entry) for key, entry in self.statistics.items()},
            "centred": ref.centred,
            "undefined": {k: e.reason for k, e in entries.items() if isinstance(e, Undefined)},
        }

    def to_dict(self) -> dict[str, Any]:
        ref, problem = self.reference, self.problem
        body = {
            **ref.to_dict(),
            "columns": problem.columns,
            "conditioning": ref.conditioning.to_dict(),
            "float64_digits": self.float64_digits,
            "source": self.source.to_dict(),
        }
        if problem.is_simple:
            body |= self._estimates()
        else:
            body["parts"] = [{"output": k, **part._estimates()} for k, part in self.parts.items()]
        if self.lambda_max is not None:
            body["lambda_max"] = decimal_string(rational(self.lambda_max), ref.digits, trimmed=True)
        if self.path is not None:
            body["lasso_path"] = self.path.to_dict()
        if self.verdict is not None:
            verdict = self.verdict.to_dict()
            body |= {
                key: verdict[key]
                for key in ("passed", "weak", "grade", "correct_digits", "checked", "not_checked")
            }
            body["verdict"] = verdict
        return saving.stamped("fit", FORMAT_VERSION, body)


def solve(
    data: Dataset, *, digits: int = 50, method: str = "exact", path: bool = False, **penalties: Any
) -> Fit:
    """`penalties` are keywords of a Problem, its constraints among them."""
    problem = data.problem.replace(**penalties)
    if method == "mpmath" and problem.absorbed:
        raise InputError("--method mpmath is not supported with absorbed effects. Leave it out.")
    if method == "mpmath" and not problem.has_rows:
        raise InputError(
            "--method mpmath works from the rows, and these data are held as moments. Leave it "
            "out, or try it on a part of the file with --rows."
        )
    ref = reference(problem, digits=digits, method=method)
    return Fit(
        data.source,
        ref,
        *_surviving_digits(data, ref, penalties),
        _lambda_max(problem) if problem.lasso or path else None,
        lasso_path(problem) if path else None,
        incomplete_rows=data.incomplete,
    )


def _lambda_max(problem: Problem) -> Fraction | None:
    """None for a model that has no single such penalty."""
    with suppress(UndefinedError):
        return lambda_max(problem)
    return None


def _statistic(ref: object, name: str) -> Any:
    try:
        return getattr(ref, name)
    except UndefinedError as error:
        return Undefined(str(error))


def _surviving_digits(
    data: Dataset, ref: Reference, penalties: dict[str, Any]
) -> tuple[float | None, str]:
    if data.rounded is data.problem:
        return None, "Every number is a float64, so a solver can be given these data exactly."
    if data.rounded is None:
        return 0.0, "Some numbers are outside the range of float64."
    rounded = reference(data.rounded.replace(**penalties), digits=20)
    error = max(_worst_error(*pair) for pair in zip(ref.parts, rounded.parts, strict=True))
    digits = round(log10(1 / error), 1)
    note = f"{digits:.1f} digits of the worst coefficient survive rounding the data to float64."
    if rounded.reported_rank != ref.reported_rank:
        note += f" Rounding changes the rank from {ref.rank} to {rounded.rank}."
    return digits, note


def _worst_error(ref: Reference, other: Reference) -> float:
    """Relative, from float64's own rounding up to 1. A zero is held to the largest coefficient."""
    if ref.problem.sparse:  # floats resolve 15 digits, and need no object for each coefficient
        ours, theirs = ref.to_numpy(), other.to_numpy()
        sizes = np.where(ours, abs(ours), abs(ours).max() or 1)
        return float(np.clip((abs(theirs - ours) / sizes).max(), FORMATS["float64"].roundoff, 1))
    largest = max(map(abs, ref.coef)) or 1
    errors = (abs(b - a) / (abs(a) or largest) for a, b in zip(ref.coef, other.coef, strict=True))
    return min(max(float(max(errors)), FORMATS["float64"].roundoff), 1.0)


def _text(entry: Entry) -> str | None:
    return None if isinstance(entry, Undefined) else str(entry)
