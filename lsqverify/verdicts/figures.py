"""Check the figures of an answer beyond its coefficients, all under one convention."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lsqverify.errors import InputError, UndefinedError
from lsqverify.exact.numbers import ZERO, to_float
from lsqverify.grading.answers import PRINT_ERROR, read_answer
from lsqverify.grading.measure import to_digits
from lsqverify.grading.measurement import Measurement
from lsqverify.problem.inputs import as_array
from lsqverify.problem.problem import Problem
from lsqverify.references.inference.table import Inference
from lsqverify.references.sensitivity import scaled_solution_of
from lsqverify.references.statistics import Statistics
from lsqverify.verdicts.cells import (
    OUT_OF_REACH,
    Expected,
    compare,
    compare_stars,
    name_of,
    unchecked,
)
from lsqverify.verdicts.claims import CellCheck, Claims, StandardErrors, Stated, TableCheck
from lsqverify.verdicts.conventions import STAR_LEGENDS, conventions, doubt_about, with_any_lags
from lsqverify.verdicts.fit_values import FitValues, possible_habits
from lsqverify.verdicts.kinds import STANDARD_ERRORS, TESTS_OF_TERMS, Kind
from lsqverify.verdicts.tally import figures_of, notes_on
from lsqverify.verdicts.term_values import Rounding, TermValues

_DIGITS = 30
_SPREADS = (Kind.ERROR, Kind.T, Kind.ABSOLUTE_T)
"""These show the kind of errors, whatever distribution goes with them."""
_IN_BRACKETS = (Kind.ERROR, Kind.T, Kind.ABSOLUTE_T, Kind.P)
_OF_EFFECTS = {
    *(Kind.R_SQUARED, Kind.ADJUSTED, Kind.MODEL_DOF, Kind.MODEL_SS, Kind.MODEL_MS),
    *(Kind.F, Kind.F_P, Kind.F_STARS, Kind.WALD_F, Kind.WALD_CHI2, Kind.WALD_P),
    *(Kind.SIGMA, Kind.AIC, Kind.BIC),
}
_BY_CHANCE = 1e-4
"""A number that rounding excuses, but that is further off, is no sign of a convention."""
_NO_GROUPS = "they are clustered. Give the column of groups with --cluster"
_Legend = tuple[tuple[str, str], ...]


class _Reading(NamedTuple):
    """The tests of the terms, under one convention."""

    cells: list[CellCheck]
    values: TermValues | None = None
    legend: _Legend = STAR_LEGENDS[0]


def check_figures(
    claims: Claims, measurement: Measurement, passed: bool, promised_digits: float | None
) -> TableCheck:
    """`passed` is the verdict on the coefficients."""
    problem, others = claims.problem, claims.others
    if not problem.is_simple:
        given = () if claims.std_errors is None else (STANDARD_ERRORS,)
        return TableCheck(figures_of(list(map(unchecked, claims.stated)), (*given, *others)))
    stated = [*claims.stated, *_stated_errors(claims)]
    if not stated:
        return TableCheck(figures_of([], others))
    checker = _Checker(claims, measurement, promised_digits)
    tests = checker.tests([s for s in stated if s.kind in (*TESTS_OF_TERMS, Kind.BRACKETED)])
    apart = (*TESTS_OF_TERMS, Kind.BRACKETED, Kind.COEFFICIENT, Kind.OTHER)
    cells = [
        *checker.coefficients([s for s in stated if s.kind is Kind.COEFFICIENT], passed),
        *tests.cells,
        *checker.fit([s for s in stated if s.kind not in apart], tests),
        *(unchecked(s) for s in stated if s.kind is Kind.OTHER),
    ]
    cells.sort(key=lambda cell: cell.stated.at or (0, 0))
    convention = tests.values.inference.describe() if tests.values and tests.cells else None
    has_stars = any(s.kind is Kind.STARS for s in stated) and claims.declared.stars is None
    if convention and has_stars:
        convention += "; " + ", ".join(f"{mark} p < {level}" for mark, level in tests.legend)
    errors = _standard_errors(tests.cells, measurement, convention)
    notes = notes_on(cells, convention, claims.declared)
    keywords = _keywords(tests.values.inference, claims) if tests.values and convention else {}
    return TableCheck(figures_of(cells, others), tuple(cells), convention, keywords, errors, notes)


def _keywords(inference: Inference, claims: Claims) -> dict[str, Any]:
    named = {key: getattr(inference, key) for key in ("errors", "lags", "correction", "dof")}
    return {**named, "groups": claims.declared.groups if inference.errors == "cluster" else None}


def _stated_errors(claims: Claims) -> Iterator[Stated]:
    if claims.std_errors is None:
        return
    entries, names = as_array(claims.std_errors, "std_errors").ravel(), claims.problem.names
    if len(entries) != len(names):
        raise InputError(f"std_errors has {len(entries)} values for {len(names)} coefficients.")
    for j, name in enumerate(names):  # one by one, since an aliased coefficient's may be NaN
        answer = read_answer(entries[j : j + 1], 1, "std_errors")
        value = None if answer.values is None else answer.values[0]
        unit = ZERO if answer.print_errors is None else answer.print_errors[0] / PRINT_ERROR
        yield Stated(Kind.ERROR, str(entries[j]), value, unit, term=j, name=name)


def _standard_errors(
    cells: Iterable[CellCheck], measurement: Measurement, convention: str | None
) -> StandardErrors | None:
    digits: list[float | None] = [None] * measurement.problem.columns
    failing = []
    for cell in cells:
        j = cell.stated.term
        if cell.stated.kind is Kind.ERROR and cell.relative_error is not None and j is not None:
            (digits[j],) = to_digits([cell.relative_error], measurement.unit_roundoff)
            failing += [j] if cell.outcome == "wrong" else []
    if convention is None or digits.count(None) == len(digits):
        return None
    return StandardErrors(tuple(digits), tuple(failing), convention)


def _misses(cells: Iterable[CellCheck]) -> int:
    return sum(cell.outcome == "wrong" for cell in cells)


def _is_settled(cell: CellCheck) -> bool:
    return cell.outcome != "wrong" and cell.note != OUT_OF_REACH


def _matches(cell: CellCheck) -> bool:
    is_excused = cell.note == OUT_OF_REACH and (cell.relative_error or 0) > _BY_CHANCE
    return cell.outcome == "right" and not is_excused


def _rank(cells: Sequence[CellCheck]) -> tuple[int, float]:
    """Less is better: the numbers that do not match, and then how far off they are."""
    errors = [cell.relative_error for cell in cells if not _matches(cell)]
    return len(errors), sum(1.0 if error is None else min(error, 1.0) for error in errors)


class _Checker:
    def __init__(self, claims: Claims, measurement: Measurement, promised: float | None) -> None:
        self._declared = replace(claims.declared, doubt=doubt_about(claims))
        self._measurement, self._promised = measurement, promised
        self._statistics = Statistics(claims.problem, _DIGITS)
        self._rounding = Rounding(measurement)

    def _cell(
        self, stated: Stated, expected: Callable[[Stated], Expected], legend: _Legend = ()
    ) -> CellCheck:
        are_stars = stated.kind in (Kind.STARS, Kind.F_STARS)
        is_gap = stated.at is not None and stated.value is None and not are_stars  # as NaN is
        try:
            true = expected(stated)
        except UndefinedError as reason:
            if is_gap:
                return CellCheck(stated, "right", name_of(stated))
            return unchecked(stated, str(reason))
        if is_gap:
            return unchecked(stated, "no number is printed, though the data give one")
        if are_stars:
            return compare_stars(stated, true, legend)
        return compare(stated, true, self._measurement.limit, self._promised)

    def _excused(self, cell: CellCheck) -> CellCheck:
        """Where the program may mean something else by a number, a difference shows nothing."""
        kind, declared = cell.stated.kind, self._declared
        if cell.outcome == "wrong" and kind in declared.unsure:
            return unchecked(cell.stated, declared.unsure[kind])
        is_open = self._statistics.problem.absorbed and declared.centred is None
        if cell.outcome == "wrong" and kind in _OF_EFFECTS and is_open:
            return unchecked(cell.stated, "programs count absorbed effects in different ways")
        return cell

    def coefficients(self, stated: Sequence[Stated], passed: bool) -> list[CellCheck]:
        """The measurement judges them together. Where they fail, this says which are off."""
        rounding, limit = self._rounding, self._measurement.limit

        def cell(each: Stated, limit: float) -> CellCheck:
            if each.term is None and each.value is None:  # left out, and rightly so
                return CellCheck(each, "right", name_of(each))
            if each.term is None:
                return unchecked(each, "its term is not in the model")
            if rounding.bounds.aliased[each.term]:
                if passed:
                    return CellCheck(each, "right", name_of(each))
                return unchecked(each, "its column takes part in an exact dependence")
            true = rounding.coefficient(each.term)
            found = compare(each, true if limit else Expected(true.value), limit)
            return replace(found, outcome="right") if passed and found.outcome == "wrong" else found

        cells = [cell(each, limit) for each in stated]
        if not passed and not _misses(cells):
            cells = self._against_least_norm(cells) or [cell(each, 0) for each in stated]
        return cells

    def _against_least_norm(self, cells: Sequence[CellCheck]) -> list[CellCheck] | None:
        """Of dependent columns, statsmodels prints that minimiser. None if these are not it."""
        problem = self._measurement.problem
        if self._measurement.unique or not problem.has_rows or not problem.model.is_plain:
            return None
        rows = problem.observations
        flat = Problem(rows.given_design(problem.intercept), rows.given_y, rows.weights)
        least = scaled_solution_of(flat).coef
        found = [
            cell if (j := cell.stated.term) is None else compare(cell.stated, Expected(least[j]), 0)
            for cell in cells
        ]
        return found if _misses(found) == 1 else None

    def tests(self, stated: Sequence[Stated]) -> _Reading:
        declared = self._declared
        try:
            stated = self._brackets_named(stated)
            best = self._best(stated, conventions(self._statistics, declared))
        except UndefinedError as reason:
            return _Reading([unchecked(each, str(reason)) for each in stated])
        if declared.doubt is None:
            return best
        if not _is_recognised(best) and "HAC" in declared.errors:
            best = self._best(stated, with_any_lags(self._statistics, declared))
        if _is_recognised(best):
            return best
        return _Reading([unchecked(each, declared.doubt) for each in stated])

    def _values(self, inference: Inference) -> TermValues:
        return TermValues(inference, self._rounding, self._statistics.residual_dof)

    def _best(self, stated: Sequence[Stated], candidates: Iterable[list[Inference]]) -> _Reading:
        spreads = [each for each in stated if each.kind in _SPREADS]
        rest = [each for each in stated if each.kind not in _SPREADS]
        legends = STAR_LEGENDS if self._declared.stars is None else [self._declared.stars]
        best = _Reading([unchecked(each, _NO_GROUPS) for each in stated])
        least = (len(stated) + 1, 0.0)
        for laws in candidates:
            first = self._values(laws[0])
            shared = [self._cell(each, first.expected) for each in spreads]
            for values in (first, *map(self._values, laws[1:])) if _rank(shared) < least else ():
                for legend in legends:
                    cells = shared + [self._cell(each, values.expected, legend) for each in rest]
                    if _rank(cells) < least:
                        best, least = _Reading(cells, values, legend), _rank(cells)
                    if best.cells is cells and all(map(_is_settled, cells)):
                        return best
        return best

    def _brackets_named(self, stated: Sequence[Stated]) -> list[Stated]:
        """Numbers in brackets that no note explains are whichever they are nearest to in size."""
        bracketed = [each for each in stated if each.kind is Kind.BRACKETED and each.value]
        kind = Kind.ERROR
        if bracketed:
            classical = self._values(self._statistics.inference())
            kind = min(_IN_BRACKETS, key=lambda kind: _distance(bracketed, kind, classical))
        return [replace(s, kind=kind) if s.kind is Kind.BRACKETED else s for s in stated]

    def fit(self, stated: Sequence[Stated], tests: _Reading) -> list[CellCheck]:
        if not self._measurement.problem.model.is_plain:
            return [unchecked(each, "the model has a penalty or a constraint") for each in stated]
        values = FitValues(self._statistics, self._rounding, self._declared, tests.values)
        readings = []
        for habits in possible_habits(self._statistics, self._declared):
            expected = partial(values.expected, habits=habits)
            readings.append([self._cell(each, expected, tests.legend) for each in stated])
            if not _misses(readings[-1]):
                break
        return list(map(self._excused, min(readings, key=_rank)))


def _distance(bracketed: Sequence[Stated], kind: Kind, values: TermValues) -> float:
    ratios = []
    for each in bracketed:
        with suppress(UndefinedError):
            true = values.expected(replace(each, kind=kind)).value
            ratios.append(to_float(true / each.value))
    return float(np.median([abs(math.log(r)) if r > 0 else math.inf for r in ratios] or [0]))


def _is_recognised(reading: _Reading) -> bool:
    """Whether so many numbers fit the convention that the others must be mistakes."""
    cells = [cell for cell in reading.cells if cell.stated.kind in _SPREADS] or reading.cells
    right, wrong = sum(cell.outcome == "right" for cell in cells), _misses(cells)
    return reading.values is not None and (right >= 2 * wrong or right == wrong == 1)
