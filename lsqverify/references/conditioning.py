"""How sensitive a problem is, which columns are to blame, and what would help."""

import math
from typing import Any

import numpy as np

from lsqverify.caching import cached_property
from lsqverify.errors import UndefinedError
from lsqverify.exact.numbers import Indices, decimal_string, log2, power_of_two, rational
from lsqverify.exact.rounding import Mpf, from_mpf, to_mpf
from lsqverify.exact.scaled import ScaledMatrix
from lsqverify.problem.objective import objective_of
from lsqverify.problem.problem import Problem
from lsqverify.references.coefficient_conditions import coefficient_conditions
from lsqverify.references.decompose import matrix_spectrum, problem_spectrum, whole_hessian
from lsqverify.references.solution import solution_of, sparse_solution_of
from lsqverify.references.spectrum import FULL_DIGITS, Spectrum

NEARLY_DEPENDENT = 1e3
"""A direction counts as nearly dependent from this scaled condition index."""
_LISTED = 8
_INVOLVED = 0.01
"""Of the largest entry of a near dependence. A column with less is not named as part of it."""


def _from_log(log_value: float) -> Mpf:
    whole = math.floor(log_value)
    return to_mpf(rational(2.0 ** (log_value - whole)) * power_of_two(whole))


class Conditioning:
    """Of the weighted design, with its intercept column and its ridge rows.

    Condition numbers are over the nonzero singular values; the rank is exact.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self._is_sparse = problem, sparse_solution_of(problem) is not None

    @cached_property
    def _raw(self) -> Spectrum:
        return problem_spectrum(self.problem, False, FULL_DIGITS)

    @cached_property
    def _scaled(self) -> Spectrum:
        return problem_spectrum(self.problem, True, FULL_DIGITS)

    def _values(self, spectrum: Spectrum) -> tuple[Mpf, ...]:
        problem = self.problem
        if not spectrum.is_complete:
            return ()
        added_rows = objective_of(problem).counted_rows - problem.counted_rows
        count = min(problem.rows + added_rows, problem.columns)
        values = tuple(map(_from_log, spectrum.log_values.tolist()))
        return values + (to_mpf(rational(0)),) * (count - len(values))

    @property
    def singular_values(self) -> tuple[Mpf, ...]:
        return self._values(self._raw)

    @property
    def scaled_singular_values(self) -> tuple[Mpf, ...]:
        """With every column scaled to unit norm. Empty for a ridge on hundreds of wide columns."""
        return self._values(self._scaled)

    @property
    def raw(self) -> Mpf:
        return _from_log(self._raw.log_condition)

    @property
    def scaled(self) -> Mpf:
        return _from_log(self._scaled.log_condition)

    @property
    def centred(self) -> Mpf | None:
        """With the columns centred, then scaled. None where centring would change the model."""
        return None if self._centred is None else _from_log(self._centred.log_condition)

    @property
    def digits(self) -> int:
        """About how many digits of these values are right: 11, or as few as 2 with many columns."""
        spectra = filter(None, (self._raw, self._scaled, self._centred))
        return int(min(FULL_DIGITS, *(spectrum.digits for spectrum in spectra)))

    def _short(self, value: Mpf, digits: int = 3) -> str:
        return decimal_string(from_mpf(value), min(digits, self.digits), trimmed=True)

    @cached_property
    def _centred(self) -> Spectrum | None:
        solution = solution_of(self.problem)
        one_intercept = len(self.problem.slopes) == self.problem.columns - 1
        if not one_intercept or self.problem.columns < 2 or solution.row_space or self._is_sparse:
            return None
        gram = self.problem.derived(whole_hessian)
        first, units = gram.integers[0], gram.row_units[1:]
        integers = gram.integers[1:, 1:] * first[0] - np.multiply.outer(first[1:], first[1:])
        centred = ScaledMatrix(integers, units, units, gram.scale / first[0])
        return matrix_spectrum(centred, solution.equations.rank - 1, True, FULL_DIGITS)

    @cached_property
    def coefficients(self) -> tuple[Mpf | None, ...]:
        """Each coefficient's relative error per unit of relative error in the columns and in y.

        This is Wedin's first-order bound. A zero coefficient is measured against ‖y‖/‖column‖.
        None stands for an aliased coefficient, or one outside a lasso's support.
        """
        return tuple(
            None if value is None else to_mpf(value)
            for value in coefficient_conditions(self.problem)
        )

    @cached_property
    def dependent(self) -> tuple[tuple[str, ...], ...]:
        """Minimal sets of columns that are exactly dependent, one for each missing rank."""
        solution = solution_of(self.problem)
        if sparse := sparse_solution_of(self.problem):
            return tuple(map(self._names_at, sparse.dependences()))
        if solution.rank == self.problem.columns:
            return ()
        if solution.row_space:
            raise UndefinedError(
                f"With more columns than rows, any {solution.rank + 1} columns are dependent."
            )
        return tuple(self._names(vector != 0) for vector in solution.unpenalised.null_vectors.T)

    @cached_property
    def nearly_dependent(self) -> tuple[tuple[str, ...], ...]:
        """The columns that carry each nearly null direction, the worst direction first."""
        spectrum = self._scaled
        if not len(spectrum.log_values):
            return ()
        weak = spectrum.log_values < spectrum.log_values[0] - math.log2(NEARLY_DEPENDENT)
        sizes = abs(spectrum.vectors[:, weak].T[::-1])
        return tuple(dict.fromkeys(self._names(size >= _INVOLVED * size.max()) for size in sizes))

    def _names(self, chosen: np.ndarray) -> tuple[str, ...]:
        return self._names_at(np.flatnonzero(chosen))

    def _names_at(self, columns: Indices) -> tuple[str, ...]:
        names = self.problem.names
        return tuple(names[j] for j in columns.tolist())

    def _gain(self, before: Mpf, after: Mpf | None) -> float:
        return 0.0 if after is None else log2(from_mpf(before) / from_mpf(after)) * math.log10(2)

    @property
    def scaling_gain(self) -> float:
        """The digits that scaling the columns gains for a solver that is sensitive to units."""
        return self._gain(self.raw, self.scaled)

    @property
    def centring_gain(self) -> float:
        """The further digits that centring the columns gains."""
        return self._gain(self.scaled, self.centred)

    def to_dict(self) -> dict[str, Any]:
        solution = solution_of(self.problem)
        unlisted = solution.row_space is not None or solution.reported_rank is None
        return {
            "raw": self._short(self.raw, 6),
            "scaled": self._short(self.scaled, 6),
            "centred": None if self.centred is None else self._short(self.centred, 6),
            "singular_values": [self._short(value, 6) for value in self.singular_values],
            "scaled_singular_values": [
                self._short(value, 6) for value in self.scaled_singular_values
            ],
            "dependent": None if unlisted else list(map(list, self.dependent)),
            "nearly_dependent": list(map(list, self.nearly_dependent)),
        }

    def __str__(self) -> str:
        centred = "" if self.centred is None else f", {self._short(self.centred)} if also centred"
        lines = [
            f"Condition number: {self._short(self.raw)} as given, {self._short(self.scaled)} "
            f"with the columns scaled to unit norm{centred}."
        ]
        if self._is_sparse:
            lines[0] += " These are estimates."
        if not all(self.singular_values):
            lines[0] += " Zero singular values are left out."
        try:
            if solution_of(self.problem).reported_rank is not None:
                lines += _listed("Exactly dependent", self.dependent)
        except UndefinedError as reason:
            lines.append(str(reason))
        lines += _listed("Nearly dependent", self.nearly_dependent[:2])
        if self.scaling_gain >= 1:
            lines.append(
                f"Scaling the columns gains up to {self.scaling_gain:.1f} digits with a solver "
                "that is sensitive to units, such as one with a rank cut-off."
            )
        if self.centring_gain >= 1:
            lines.append(f"Centring the columns gains up to {self.centring_gain:.1f} digits.")
        return "\n".join(lines)


def _listed(label: str, groups: tuple[tuple[str, ...], ...]) -> list[str]:
    def clipped(items: list[str], separator: str) -> str:
        more = len(items) - _LISTED
        return separator.join([*items[:_LISTED], f"and {more} more"] if more > 0 else items)

    texts = [clipped(list(g), ", ") if len(g) > 1 else f"{g[0]} (all zero)" for g in groups]
    return [f"{label}: {clipped(texts, '; ')}."] if groups else []


def conditioning_of(problem: Problem) -> Conditioning:
    return problem.derived(Conditioning)
