"""Find the target and the weights that a printout does not name, by trying the columns.

This is a search in floats and proves nothing. What it finds is stated, and then checked.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

import numpy as np

from lsqverify.errors import InputError, LsqverifyError
from lsqverify.files.dataset import Dataset
from lsqverify.files.printouts.printout import Printout
from lsqverify.files.printouts.stated_model import ModelOfAnswer
from lsqverify.files.printouts.terms import quoted
from lsqverify.files.request import Request
from lsqverify.fits.placing import baselines_shown, is_left_out, rows_for

Load = Callable[[Request], Dataset]
_SAMPLE = 3_000
"""Rows that tell one target from another. Weights show only on all the rows."""
_MOST_TRIES = 120
_FITS = 1.5
"""Coefficients belong to a target if they leave at most this multiple of its least residual."""
_AGREES = 1e-7
_WEIGHTINGS = ("{}", "1/{}", "1/{}^2")


class _Trial(NamedTuple):
    differing: float
    """The share of the coefficients that are not those of this model, as printed."""
    excess: float
    """Their residual, over the least one."""

    @property
    def matches(self) -> bool:
        return self.differing <= 1 / 2 and self.excess < math.inf


_FAILED = _Trial(1, math.inf)


def load_as_shown(printout: Printout, request: Request, load: Load) -> Dataset:
    """With the baselines that the names show."""
    data = load(request)
    given = {factor.casefold() for factor, _ in request.baseline}
    shown = [pair for pair in baselines_shown(printout, data) if pair[0].casefold() not in given]
    return load(replace(request, baseline=(*request.baseline, *shown))) if shown else data


def _trial(printout: Printout, request: Request, load: Load) -> _Trial:
    with suppress(LsqverifyError, ArithmeticError, ValueError), np.errstate(all="ignore"):
        problem = load_as_shown(printout, replace(request, keep_rows=True), load).problem
        rows, typed = rows_for(printout, problem), printout.listing.values
        shown = [j for j, row in enumerate(rows) if row is not None and not is_left_out(typed[row])]
        given = [Decimal(typed[rows[j]]) for j in shown]
        values = np.array(given, dtype=float)
        units = np.array([10.0 ** int(value.as_tuple().exponent) for value in given])
        roots = np.ones(problem.rows) if problem.weights is None else np.sqrt(problem.weights)
        design, y = problem.design() * roots[:, None], problem.y * roots
        hidden = [j for j, row in enumerate(rows) if row is None and printout.is_excerpt]
        design = design[:, shown + hidden]
        norms = np.linalg.norm(design, axis=0) + np.finfo(float).tiny
        best = np.linalg.lstsq(design / norms, y, rcond=None)[0] / norms
        own = np.append(values, best[len(shown) :])
        differs = abs(own - best)[: len(shown)] > units + _AGREES * abs(values)
        excess = np.linalg.norm(y - design @ own) / max(np.linalg.norm(y - design @ best), 1e-300)
        return _Trial(float(differs.mean()), float(excess)) if excess < math.inf else _FAILED
    return _FAILED


def _weighted(request: Request, columns: Sequence[str]) -> Iterator[Request]:
    """The columns that look like weights first."""
    ordered = sorted(columns, key=lambda name: not name.casefold().startswith("w"))
    for form in _WEIGHTINGS:
        yield from (replace(request, weights=form.format(quoted(name))) for name in ordered)


def completed(printout: Printout, model: ModelOfAnswer, load: Load) -> tuple[Request, list[str]]:
    """With a note on each part that was found by trying."""
    targets, notes = model.targets(), []
    request, place = model.request(targets[0]), printout.listing.place
    is_unweighted = request.weights is None and request.sigma is None
    if len(targets) > 1:
        request, target = _with_target(printout, model, targets, load)
        notes.append(f"{place} does not name its target. It is taken to be {target}.")
    stated = printout.model.weighted
    may_be_weighted = stated is None and printout.is_table and not printout.model.has_effects
    if not is_unweighted or not (stated or may_be_weighted):
        return request, notes
    if not stated and (
        load(replace(request, last_row=request.last_row or _SAMPLE)).source.rows_read >= _SAMPLE - 1
        or _trial(printout, request, load).matches
    ):
        return request, notes
    trials = []
    for other in islice(_weighted(request, model.numeric_columns), _MOST_TRIES):
        trials.append((_trial(printout, other, load), other))
        if not trials[-1][0].differing:
            break
    trial, other = min(trials, key=lambda pair: pair[0], default=(_FAILED, request))
    if trial.matches and (stated or 2 * trial.differing < 1):
        return other, [*notes, f"{place} does not name its weights. They fit {other.weights}."]
    if stated:
        raise InputError(
            f"{place} is a weighted fit, and no column as w, 1/w or 1/w^2 gives its coefficients. "
            "Give --weights."
        )
    return request, notes


def _with_target(
    printout: Printout, model: ModelOfAnswer, targets: Sequence[str | None], load: Load
) -> tuple[Request, str | None]:
    """The first, unless another fits."""
    logarithms = [f"log({target})" for target in targets] if printout.is_table else []
    trials: list[tuple[_Trial, str | None]] = []
    for target in [*targets, *logarithms][:_MOST_TRIES]:
        with suppress(InputError):
            request = model.request(target)
            last = request.last_row or request.first_row + _SAMPLE
            trials.append((_trial(printout, replace(request, last_row=last), load), target))
            if not trials[-1][0].differing:
                break
    fitting = [pair for pair in trials if pair[0].matches or pair[0].excess < _FITS]
    _, target = min(
        fitting,
        key=lambda pair: (
            not pair[0].matches,
            pair[0].matches and pair[0].differing,
            pair[0].excess,
        ),
        default=(_FAILED, targets[0]),
    )
    if not fitting and printout.is_table:  # one wrong coefficient spoils the residual
        _, target = min(trials, key=lambda pair: pair[0], default=(_FAILED, target))
    return model.request(target), target
