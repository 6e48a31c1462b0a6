"""`lsqverify check`: each table of an answer, against the model that it states."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from lsqverify.errors import InputError, LsqverifyError
from lsqverify.exact.numbers import Floats
from lsqverify.files.coefficient_table import read_coefficient_table
from lsqverify.files.dataset import Dataset
from lsqverify.files.models.assembly import KEPT_CELLS
from lsqverify.files.printouts.coefficients import AnswerFile
from lsqverify.files.printouts.printout import Printout
from lsqverify.files.printouts.stated_model import ModelOfAnswer
from lsqverify.files.printouts.terms import offsets_in, with_whole_names
from lsqverify.files.request import Request
from lsqverify.files.tables.header import Header
from lsqverify.fits.error_options import ErrorOptions, groups_of
from lsqverify.fits.fit import Fit
from lsqverify.fits.misreadings import refuse_other_contrasts, refuse_other_rows
from lsqverify.fits.placing import claims_of, float_rank, without_bases
from lsqverify.fits.unstated import Load, completed, load_as_shown
from lsqverify.phrases import joined
from lsqverify.problem.formats import FLOAT32
from lsqverify.problem.problem import Problem
from lsqverify.references.inference.estimators import FROM_MOMENTS
from lsqverify.references.solution import solution_of
from lsqverify.verdicts.claims import Claims
from lsqverify.verdicts.kinds import TESTS_OF_TERMS, Kind
from lsqverify.verdicts.tally import with_unchecked
from lsqverify.verdicts.verdict import Verdict, judge

_FLOAT32 = (
    "Every figure checked is right for the data rounded to float32, as Stata stores them by "
    "default. The program is not at fault. To accept that rounding, give --precision float32."
)


class Standard(NamedTuple):
    precision: str | None
    expect: str
    promised_digits: float | None


@dataclass(frozen=True)
class Review:
    """Passes if every table does."""

    answer: AnswerFile
    fits: tuple[Fit, ...]
    derivation: bool = False
    """Whether the report of a printed table is to derive its model."""

    @property
    def verdicts(self) -> list[Verdict]:
        return [fit.verdict for fit in self.fits if fit.verdict is not None]

    @property
    def passed(self) -> bool:
        return all(self.verdicts)

    @property
    def weak(self) -> bool:
        return self.passed and any(verdict.weak for verdict in self.verdicts)

    @property
    def worst(self) -> int:
        """The place of the first table that fails, or else of the first that is weak."""
        return min(
            range(len(self.fits)),
            key=lambda k: (self.verdicts[k].passed, not self.verdicts[k].weak),
        )

    def summary(self) -> str:
        if len(self.fits) == 1:
            return self.verdicts[0].summary()
        pairs = list(zip(self.fits, self.verdicts, strict=True))
        said = f"Passed: all {len(pairs)} fits are right."
        if failed := [fit.title for fit, verdict in pairs if not verdict]:
            said = f"Failed: of {len(pairs)} fits, there are mistakes in {joined(failed)}."
        elif weak := [fit.title for fit, verdict in pairs if verdict.unreliable]:
            said = f"Weak pass: some coefficients of {joined(weak)} cannot be relied on."
        elif weak := [fit.title for fit, verdict in pairs if verdict.unconfirmed]:
            said = f"Weak pass, as the check of {joined(weak)} is incomplete."
        return with_unchecked(said, _distinct(verdict.not_checked for verdict in self.verdicts))

    def to_dict(self) -> dict[str, Any]:
        """That of the worst table, with every table's under "tables" if there are several."""
        tables = [{**fit.to_dict(), "title": fit.title} for fit in self.fits]
        body = {**tables[self.worst], "answer_sha256": self.answer.sha256}
        if len(tables) > 1:
            for key in ("checked", "not_checked"):
                body[key] = _distinct(table[key] for table in tables)
            body["tables"] = tables
        return body


def _distinct(lists: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for names in lists for name in names))


@dataclass(frozen=True)
class Reviewer:
    options: Request
    header: Header | None
    """None where the data are not a table whose columns an answer could name."""
    load: Load
    solve: Callable[[Dataset], Fit]
    standard: Standard
    can_keep_rows: bool

    def review(self, answer: AnswerFile, errors: ErrorOptions) -> Review:
        printouts = answer.tables()
        if not printouts:
            try:
                printouts = [answer.plain_list()]
            except LsqverifyError:
                if not self._is_joint():  # whose answer is a matrix, or complex
                    raise
                return Review(answer, (self._joint(answer, self.load(self.options)),))
        fits = tuple(self._fit(answer, each) for each in errors.applied(printouts))
        target, checked = self.options.target or "", sum(len(fit.problem.parts) for fit in fits)
        is_list = self.header is not None and target not in self.header.table.names
        if is_list and len(target.split(",")) > checked:
            raise InputError(
                f"--target {target} names more targets than the answer has fits. "
                "Name only those that it holds."
            )
        return Review(answer, fits)

    def _is_joint(self) -> bool:
        with suppress(LsqverifyError):
            return not self.load(self.options).problem.is_simple
        return False

    def _joint(self, answer: AnswerFile, data: Dataset) -> Fit:
        fit = self.solve(data)
        coef = read_coefficient_table(answer, fit.problem)
        return replace(fit, verdict=judge(Claims(fit.problem, coef), *self.standard))

    def _fit(self, answer: AnswerFile, printout: Printout) -> Fit:
        request, notes = self.options, list[str]()
        if self.header is not None:
            printout = with_whole_names(printout, self.header)
            model = ModelOfAnswer(printout, self.options, self.header)
            request, notes = completed(printout, model, self.load)
            if request != self.options:
                notes.insert(0, f"The model is taken from {printout.listing.place}.")
        request = replace(request, groups=printout.model.clusters)
        with_rows = replace(request, keep_rows=request.keep_rows or self.can_keep_rows)
        data = load_as_shown(printout, with_rows if _needs_rows(printout) else request, self.load)
        if not data.problem.is_simple:
            return self._joint(answer, data)
        fit = self._judged(printout, data, request, notes)
        is_summed = not (data.problem.has_rows or data.problem.absorbed)
        if is_summed and self.can_keep_rows and _may_be_robust(printout, fit):
            data = load_as_shown(printout, with_rows, self.load)
            return self._judged(printout, data, request, notes)
        return fit

    def _judged(
        self, printout: Printout, data: Dataset, request: Request, notes: Sequence[str]
    ) -> Fit:
        fit = self.solve(without_bases(printout, data))
        claims, more = claims_of(printout, fit.problem)
        declared = replace(
            claims.declared,
            groups=groups_of(data, printout.model.clusters),
            dropped_rows=data.source.rows_dropped,
            offset=self._offset(printout, request, fit),
        )
        claims = replace(claims, declared=declared, incomplete_rows=fit.incomplete_rows)
        standard = self.standard
        if printout.program and standard.precision is None:
            standard = standard._replace(precision="float64")
        verdict = judge(claims, *standard)
        if printout.program and not verdict:
            _refuse_rounded_dependence(verdict.problem)
            refuse_other_rows(printout, verdict, self.options)
            refuse_other_contrasts(printout, verdict, request)
        if (
            verdict.is_table
            and not verdict.coefficients_passed
            and _is_right_in_float32(claims, standard)
        ):
            verdict.table = replace(verdict.table, notes=(_FLOAT32, *verdict.table.notes))
        source = replace(fit.source, notes=(*notes, *fit.source.notes, *more))
        errors = verdict.table.keywords or fit.errors
        return replace(fit, source=source, verdict=verdict, errors=errors, title=printout.title)

    def _offset(self, printout: Printout, request: Request, fit: Fit) -> Floats | None:
        """What the formula takes from its target. Some versions of R count it in R²."""
        formula = request.formula or ""
        offsets = offsets_in(formula)
        has_sums = any(each.kind is Kind.R_SQUARED for each in printout.stated)
        if not (offsets and has_sums and fit.problem.has_rows):
            return None
        for offset in offsets:
            # A term that is added and taken out again still drops the rows that lack it.
            formula = formula.replace(f"offset({offset})", f"I(1 * ({offset})) - I(1 * ({offset}))")
        with suppress(LsqverifyError):
            problem = self.load(replace(request, formula=formula, keep_rows=True)).problem
            if problem.rows == fit.problem.rows:
                return np.asarray(problem.y - fit.problem.y)
        return None


def _needs_rows(printout: Printout) -> bool:
    """Residuals and robust errors do not follow from the moments of a large table."""
    kinds = {each.kind for each in printout.stated}
    has_tests = bool(kinds & {*TESTS_OF_TERMS, Kind.BRACKETED})
    is_robust = has_tests and set(printout.declared.errors).isdisjoint(FROM_MOMENTS)
    return is_robust or bool(kinds & {Kind.QUANTILE, Kind.RESIDUAL})


def _may_be_robust(printout: Printout, fit: Fit) -> bool:
    """Whether the moments leave some test unexplained, and the printout allows other errors."""
    assert fit.verdict is not None
    tests = (cell for cell in fit.verdict.cells if cell.stated.kind in TESTS_OF_TERMS)
    has_others = not set(printout.declared.errors).issubset(FROM_MOMENTS)
    return has_others and any(cell.outcome != "right" for cell in tests)


def _refuse_rounded_dependence(problem: Problem) -> None:
    """A program rightly takes such columns for dependent, and then solves another problem."""
    is_dense = problem.model.is_plain and not problem.sparse
    if is_dense and float_rank(problem) < solution_of(problem).rank:
        raise InputError(
            "Some columns depend on the others to within float64's rounding, so no program can "
            "tell their coefficients apart, and the table cannot be checked. Fit it without one of "
            "them: `lsqverify solve` names them."
        )


def _is_right_in_float32(claims: Claims, standard: Standard) -> bool:
    """Whether the whole table passes for the data rounded to float32."""
    problem = claims.problem
    if not problem.has_rows or problem.rows * problem.columns > KEPT_CELLS:
        return False
    with suppress(LsqverifyError):
        X, y = (FLOAT32.round(part).astype(float) for part in (problem.X, problem.y))
        return judge(replace(claims, problem=problem.replace(X=X, y=y)), *standard).passed
    return False
