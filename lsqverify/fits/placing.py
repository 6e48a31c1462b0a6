"""Which coefficient of the model each row of a printout is."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lsqverify.errors import InputError
from lsqverify.files.dataset import Dataset
from lsqverify.files.printouts.listing import ALIASED, is_left_out
from lsqverify.files.printouts.printout import Printout
from lsqverify.files.printouts.programs import STATA, R
from lsqverify.files.printouts.terms import factors_of
from lsqverify.names import Names, coefficient_order, is_intercept, listed
from lsqverify.problem.inputs import Argument
from lsqverify.problem.problem import Problem
from lsqverify.references.sensitivity import scaled_solution_of
from lsqverify.references.solution import solution_of
from lsqverify.verdicts.claims import Claims

_ROUNDING = 1e-14
"""The singular value that columns kept to 15 digits may leave of an exact dependence."""


def rows_for(printout: Printout, problem: Problem) -> list[int | None]:
    """For each coefficient, its row of the printout, or None if a table may do without it."""
    listing, names = printout.listing, problem.names
    if listing.names is None:
        if len(listing.values) != len(names):
            raise InputError(
                f"{listing.place} has {len(listing.values):,} values, and the model has "
                f"{len(names):,} coefficients: {listed(names)}. Give one value for each, or change "
                "the model with --features, --intercept or --no-intercept."
            )
        return list(range(len(names)))
    model = Names(names, "coefficient", "The model")
    rows = [
        row
        for row, name in enumerate(listing.names)
        # A baseline may have a row of its own, and absorbed effects a constant that averages them.
        if model.matches(name)
        or not (is_left_out(listing.values[row]) or (problem.absorbed and is_intercept(name)))
        if model.matches(name) or not _is_zero_intercept(name, listing.values[row])
    ]
    given = [listing.names[row] for row in rows]
    may_lack = printout.is_excerpt or printout.program in (STATA, R)
    wanted = list(range(len(names)))
    if may_lack and all(map(model.matches, given)):
        wanted = sorted({j for name in given for j in model.matches(name)})
    order = coefficient_order(given, [names[j] for j in wanted])
    found = {j: rows[place] for j, place in zip(wanted, order, strict=True)}
    return [found.get(j) for j in range(len(names))]


def _is_zero_intercept(name: str, value: object) -> bool:
    """glmnet and scikit-learn give one for a model that has none."""
    return is_intercept(name) and bool(re.fullmatch(r"0(\.0*)?", str(value)))


def baselines_shown(printout: Printout, data: Dataset) -> tuple[tuple[str, str], ...]:
    """The level without a coefficient, for each factor where that is not the model's."""
    listing = printout.listing
    among_named, among_fitted = map(_factors_among, (listing.names or (), listing.fitted_names))
    parts = dict.fromkeys(part for name in data.problem.names for part in factors_of(name))
    found = []
    for factor, baseline in data.source.baselines.items():
        if among_fitted.matches(f"{factor}[{baseline}]"):
            levels = [part for part in parts if part.startswith(f"{factor}[")]
            absent = [level for level in levels if not among_named.matches(level)]
            absent = absent or [level for level in levels if not among_fitted.matches(level)]
            found += [(factor, level[len(factor) + 1 : -1]) for level in absent[:1]]
    return tuple(found)


def _factors_among(names: Sequence[str]) -> Names:
    return Names(sorted({part for name in names for part in factors_of(name)}), "term", "The table")


def on_columns(problem: Problem, kept: Sequence[int]) -> Problem:
    slopes = [j for j in kept if not problem.terms[j].is_intercept]
    if not problem.has_rows or not slopes:
        return Problem.from_moments(problem.moments.select(list(kept)))
    rows = problem.observations
    design = rows.design(problem.intercept).take_columns(np.array(slopes, dtype=np.intp))
    weighting = {"covariance": rows.covariance} if rows.covariance else {"weights": rows.weights}
    X = Argument(design, tuple(problem.names[j] for j in slopes))
    return Problem(X, rows.given_y, intercept=len(slopes) < len(kept), **weighting)


def without_bases(printout: Printout, data: Dataset) -> Dataset:
    """Stata leaves a factor's base level out even where R keeps every level."""
    rows = rows_for(printout, data.problem)
    kept = [
        j for j, name in enumerate(data.problem.names) if rows[j] is not None or "[" not in name
    ]
    if printout.program != STATA or len(kept) in (0, len(rows)) or data.problem.absorbed:
        return data
    problem = on_columns(data.problem, kept)
    same = data.rounded is data.problem
    rounded = problem if same else data.rounded and on_columns(data.rounded, kept)
    return replace(data, problem=problem, rounded=rounded)


def claims_of(printout: Printout, problem: Problem) -> tuple[Claims, list[str]]:
    """With a note on each coefficient that the printout has no value for."""
    rows, typed, notes = rows_for(printout, problem), printout.listing.values, []
    if isinstance(typed, np.ndarray):
        return Claims(problem, typed), []
    values = [ALIASED if row is None else typed[row] for row in rows]
    absent = [j for j, row in enumerate(rows) if row is None]
    if absent and printout.is_excerpt:
        exact = solution_of(problem).floats()
        values = [float(exact[j]) if j in absent else value for j, value in enumerate(values)]
        notes.append(f"The table does not show {listed(problem.names[j] for j in absent)}.")
    aliased = [j for j, value in enumerate(values) if is_left_out(value)]
    if aliased:
        names = listed(problem.names[j] for j in aliased)
        kept = sorted(set(range(problem.columns)) - set(aliased))
        if smaller := _without_redundant_columns(problem, kept):
            notes.append(
                f"NA is right for {names}: the other columns fit as well, and are checked alone."
            )
            problem, values, rows = smaller, [values[j] for j in kept], [rows[j] for j in kept]
        elif absent and not printout.is_excerpt:
            raise InputError(
                f"No value is given for {listed(problem.names[j] for j in absent)}. Give every "
                "coefficient, or leave what was not fitted out of the model."
            )
        else:
            notes.append(f"NA is taken as 0 for {names}, which the model cannot do without.")
            values = [0.0 if is_left_out(value) else value for value in values]
    places = {row: j for j, row in enumerate(rows)}
    stated = tuple(
        each if each.term is None else replace(each, term=places.get(each.term))
        for each in printout.stated
    )
    declared = replace(printout.declared, aliased=len(aliased))
    return Claims(problem, values, None, stated, declared, printout.listing.others), notes


def _without_redundant_columns(problem: Problem, kept: list[int]) -> Problem | None:
    if not problem.model.is_plain or not kept or problem.absorbed or problem.sparse:
        return None
    smaller = on_columns(problem, kept)
    if solution_of(smaller).rank == solution_of(problem).rank:
        return smaller
    is_all_it_spans = float_rank(smaller) == solution_of(smaller).rank == float_rank(problem)
    return smaller if is_all_it_spans else None


def float_rank(problem: Problem) -> int:
    """Without the dependences that only rounding breaks, as between x and a stored x − mean(x)."""
    values = scaled_solution_of(problem).bounds().spectrum.values
    return int(np.count_nonzero(values > _ROUNDING * values.max(initial=0)))
