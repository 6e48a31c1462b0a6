"""Find the target and the weights that a printout does not name, by trying the columns.

This is a search in floats and proves nothing. What it finds is stated, and then checked.
"""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

import numpy as np

from lsqverify.errors import InputError, LsqverifyError
from lsqverify.exact.numbers import Floats
from lsqverify.files.dataset import Dataset
from lsqverify.files.printouts.listing import is_left_out
from lsqverify.files.printouts.printout import Printout
from lsqverify.files.printouts.stated_model import ModelOfAnswer
from lsqverify.files.printouts.terms import quoted
from lsqverify.files.request import Request
from lsqverify.fits.placing import baselines_shown, rows_for
from lsqverify.problem.problem import Problem

Load = Callable[[Request], Dataset]
_SAMPLE = 3_000
"""Rows that tell one target from another. Weights show only on all the rows."""
_MOST_TRIES = 120
_FITS = 1.5
"""Coefficients belong to a target if they leave at most this multiple of its least residual."""
_FITS_CLOSELY, _SOME = 1.02, 0.9
"""On a sample, such a residual with some digits in common leaves no doubt."""
_FITS_UNWEIGHTED = 5
"""The same, for coefficients that came from weights which are yet to be found."""
_CLOSE, _NEAR = 0.15, 0.6
"""Shares of the printed digits that differ: as after a slip or two, and as after a bad mistake."""
_TELLING, _CONVINCING = 4, 8
"""Printed digits. Fewer could match some weights by chance: in full, or all but a few."""
_FLOAT_ERROR = 1e-7
"""Digits below this are not compared, as the search's own fit may lack them."""
_WEIGHTED_TARGETS, _NEAR_TARGETS = 16, 3
"""Targets to try weights on: before giving up, and where one is near without them."""
_WEIGHTINGS = ("{}", "1/{}", "1/{}^2")


class _Trial(NamedTuple):
    request: Request
    differing: float = 1
    """The share of the coefficients' printed digits that are not those of this model."""
    excess: float = math.inf
    """Their residual, over the least one."""
    digits: float = 0
    rows_read: int = 0

    @property
    def rank(self) -> tuple[float, float]:
        """Less is better. On a sample of the rows only the residual tells."""
        return self.differing if self.differing <= _NEAR else 1, self.excess


def load_as_shown(printout: Printout, request: Request, load: Load) -> Dataset:
    """With the baselines that the names show."""
    data = load(request)
    given = {factor.casefold() for factor, _ in request.baseline}
    shown = [pair for pair in baselines_shown(printout, data) if pair[0].casefold() not in given]
    return load(replace(request, baseline=(*request.baseline, *shown))) if shown else data


def _trial(printout: Printout, request: Request, load: Load) -> _Trial:
    """The worst of trials, if the request gives no model that has the printout's terms."""
    with suppress(LsqverifyError, ArithmeticError, ValueError), np.errstate(all="ignore"):
        data = load_as_shown(printout, replace(request, keep_rows=True), load)
        rows, typed = rows_for(printout, data.problem), printout.listing.values
        shown = [j for j, row in enumerate(rows) if row is not None and not is_left_out(typed[row])]
        hidden = [j for j, row in enumerate(rows) if row is None and printout.is_excerpt]
        given = [Decimal(typed[rows[j]]) for j in shown]
        best, excess = _against_best(data.problem, shown + hidden, np.array(given, dtype=float))
        digits, agreeing = _digits(given, best[: len(shown)])
        if digits > 0 and excess < math.inf:
            return _Trial(request, 1 - agreeing / digits, excess, digits, data.source.rows_read)
    return _Trial(request)


def _against_best(problem: Problem, columns: list[int], values: Floats) -> tuple[Floats, float]:
    """The best fit on these columns, and how its residual grows if it starts with the `values`."""
    roots = np.ones(problem.rows) if problem.weights is None else np.sqrt(problem.weights)
    design, y = problem.design()[:, columns] * roots[:, None], problem.y * roots
    norms = np.linalg.norm(design, axis=0) + sys.float_info.min
    best = np.linalg.lstsq(design / norms, y, rcond=None)[0] / norms
    own = np.append(values, best[len(values) :])
    left, least = (float(np.linalg.norm(y - design @ coef)) for coef in (own, best))
    return best, left / max(least, sys.float_info.min)


def _digits(given: Sequence[Decimal], best: Floats) -> tuple[float, float]:
    """How many digits are printed in all, and how many of them are those of the best fit."""
    values = np.array(given, dtype=float)
    last_places = np.array([10.0 ** int(value.as_tuple().exponent) for value in given])
    finest = np.maximum(last_places, _FLOAT_ERROR * abs(values))

    def down_to(errors: Floats) -> float:
        return float(np.log10(np.maximum(abs(values) / errors, 1)).sum())

    return down_to(finest), down_to(np.maximum(abs(values - best), finest))


def _ranked(
    printout: Printout, requests: Iterable[Request], load: Load, sampled: bool
) -> list[_Trial]:
    """The best first. It stops at a perfect one."""
    trials = []
    for request in islice(requests, _MOST_TRIES):
        # Twice the sample, as titles and blank rows count among a file's rows.
        last = request.last_row or (request.first_row + 2 * _SAMPLE if sampled else None)
        trial = _trial(printout, replace(request, last_row=last, hashed=False), load)
        trials.append(trial._replace(request=request))
        is_clear = trial.rows_read >= _SAMPLE and trial.excess < _FITS_CLOSELY
        if not trial.differing or (sampled and is_clear and trial.differing < _SOME):
            break
    return sorted(trials, key=lambda trial: trial.rank)


def _weighted(request: Request, columns: Sequence[str]) -> Iterator[Request]:
    """The columns that look like weights first."""
    ordered = sorted(columns, key=lambda name: not name.casefold().startswith("w"))
    for name in ordered:
        yield from (replace(request, weights=form.format(quoted(name))) for form in _WEIGHTINGS)


def _for_each_target(printout: Printout, model: ModelOfAnswer) -> Iterator[Request]:
    targets = model.targets()
    yield model.request(targets[0])
    is_open = printout.is_table and not model.knows_target and targets != [None]
    for target in [*targets[1:], *(f"log({target})" for target in targets if is_open)]:
        with suppress(InputError):
            yield model.request(target)


def _with_weights(
    printout: Printout, model: ModelOfAnswer, trials: Sequence[_Trial], load: Load
) -> Request | None:
    """`trials` are the targets without weights, the best first."""
    best, is_stated = trials[0], printout.model.weighted
    is_telling = best.rows_read < _SAMPLE and best.digits >= _TELLING
    if not is_stated and not (is_telling and best.differing > _CLOSE):
        return None
    allowed = _NEAR if is_stated else _CLOSE if best.digits >= _CONVINCING else 0
    count = _WEIGHTED_TARGETS if best.differing > _NEAR else _NEAR_TARGETS
    likely = [trial for trial in trials[1:count] if trial.excess < _FITS_UNWEIGHTED]
    for trial in [best, *sorted(likely, key=lambda trial: trial.differing)]:
        found = _ranked(printout, _weighted(trial.request, model.numeric_columns), load, False)
        if found and found[0].differing <= allowed:
            return found[0].request
    if is_stated:
        load(best.request)  # a fault in the model itself is the better message
        raise InputError(
            f"{printout.listing.place} is a weighted fit, and no column as w, 1/w or 1/w^2 gives "
            "its coefficients. Give --weights."
        )
    return None


def _target(request: Request) -> str:
    return request.target or (request.formula or "").partition(" ~")[0]


def completed(printout: Printout, model: ModelOfAnswer, load: Load) -> tuple[Request, list[str]]:
    """With a note on each part that was found by trying."""
    first, *others = islice(_for_each_target(printout, model), _MOST_TRIES)
    place, stated = printout.listing.place, printout.model.weighted
    is_silent = stated is None and printout.is_table and not printout.model.has_effects
    lacks_weights = (stated or is_silent) and first.weights is None and first.sigma is None
    if not others and not lacks_weights:
        return first, []
    trials, notes = _ranked(printout, [first, *others], load, sampled=True), []
    best = trials[0]
    is_near = best.differing <= (_NEAR if printout.is_table else _CLOSE)
    if lacks_weights and (request := _with_weights(printout, model, trials, load)):
        notes.append(f"{place} does not name its weights. They fit {request.weights}.")
    elif is_near or (best.rows_read >= _SAMPLE and best.excess < _FITS):
        request = best.request
    elif printout.is_table and best.digits and len(model.targets()) > 1 and _target(first) != "y":
        raise InputError(
            f"{place} does not name its target, and no column gives its coefficients. Name it with "
            "--target, and give any weights or conditions that the fit had."
        )
    else:
        request = first
    if others:
        notes.insert(0, f"{place} does not name its target. It is taken to be {_target(request)}.")
    return request, notes
