"""The ways in which packages estimate errors and test with them, among those an answer allows."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lsqverify.errors import UndefinedError
from lsqverify.references.inference.estimators import (
    FROM_MOMENTS,
    OVER_ALL_ROWS,
    OVER_ROWS,
    require_matching_keywords,
)
from lsqverify.references.inference.groups import group_codes
from lsqverify.references.inference.table import Inference
from lsqverify.references.statistics import Statistics
from lsqverify.verdicts.claims import Claims, Declared

STAR_LEGENDS = (
    (("***", "0.01"), ("**", "0.05"), ("*", "0.1")),
    (("***", "0.001"), ("**", "0.01"), ("*", "0.05")),
)
"""For a table that has none: that of economics, and that of most other fields."""
_MOST_LAGS = 24
_LAG_SEARCH_CELLS = 200_000
"""Each number of lags takes a pass over the design, so for a large one they must be given."""


def with_errors(claims: Claims, errors: str | None, groups: Any, lags: int | None) -> Claims:
    """With the kind of errors that a caller states. Groups and lags each imply theirs."""
    if errors is None:
        if groups is None and lags is None:
            return claims
        errors = "HAC" if groups is None else "cluster"
    require_matching_keywords(errors, groups, lags)
    ways = [] if groups is None else group_codes(groups, claims.problem, slice(None))
    declared = replace(claims.declared, errors=(errors,), groups=tuple(ways), lags=lags, doubt=None)
    return replace(claims, declared=declared)


def doubt_about(claims: Claims) -> str | None:
    """Why errors that match no convention may still be right."""
    problem, declared = claims.problem, claims.declared
    may_be_robust = any(kind not in FROM_MOMENTS for kind in declared.errors)
    if may_be_robust and not (problem.has_rows or problem.absorbed):
        return declared.doubt or "they are not classical errors, and robust ones need the rows"
    if may_be_robust and problem.counted_rows < problem.rows and "classical" not in declared.errors:
        return declared.doubt or "programs differ in how robust errors count rows of zero weight"
    return declared.doubt


def conventions(statistics: Statistics, declared: Declared) -> Iterator[list[Inference]]:
    """A list for each set of standard errors, with the distributions that may go with it.

    It raises UndefinedError only if the model has none of the kinds that are declared.
    """
    problem, failure, found = statistics.problem, None, False
    able = {"cluster": bool(declared.groups), "HAC": declared.lags is not None}
    able["known-sigma"] = bool(problem.schema.weighting) or len(declared.errors) == 1
    for errors in (kind for kind in declared.errors if able.get(kind, True)):
        try:
            inference = statistics.inference(
                errors,
                groups=declared.groups if errors == "cluster" else None,
                lags=declared.lags if errors == "HAC" else None,
            )
        except UndefinedError as reason:
            failure = failure or reason
        else:
            found = True
            yield from _variants(inference, statistics, declared)
    if failure and not found:
        raise failure


def with_any_lags(statistics: Statistics, declared: Declared) -> Iterator[list[Inference]]:
    """Newey-West errors, for an answer that does not say how many lags it took."""
    problem = statistics.problem
    if declared.lags is None and problem.rows * problem.columns <= _LAG_SEARCH_CELLS:
        with suppress(UndefinedError):
            for lags in range(1, min(_MOST_LAGS + 1, problem.rows)):
                yield from _variants(statistics.inference("HAC", lags=lags), statistics, declared)


def _variants(
    inference: Inference, statistics: Statistics, declared: Declared
) -> Iterator[list[Inference]]:
    problem = statistics.problem
    uncounted = problem.rows - problem.counted_rows
    named = [each for each in inference.corrections if each in declared.corrections]
    if problem.absorbed and inference.errors != "classical":  # every package counts them its way
        named = []
    usual = [each for each in inference.corrections if each != OVER_ROWS]
    for correction in named or usual:
        if correction == OVER_ALL_ROWS and not uncounted:
            continue
        residual_dof = statistics.residual_dof + (uncounted if correction == OVER_ALL_ROWS else 0)
        own = residual_dof if inference.errors != "cluster" else inference.dof
        dofs: list[float] = [own] if declared.usual_dof else [own, residual_dof]
        if inference.errors not in (*FROM_MOMENTS, "cluster"):
            dofs.append(residual_dof + uncounted)
        if declared.law == "normal" or correction == OVER_ROWS:
            dofs = [math.inf]
        elif declared.law is None:
            dofs = [math.inf, *dofs] if inference.dof == math.inf else [*dofs, math.inf]
        yield [inference.under(correction, dof) for dof in dict.fromkeys(dofs)]
