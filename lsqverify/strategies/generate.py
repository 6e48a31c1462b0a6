"""Make each stress's problems inside a domain, as near to its edge as the stress would go."""

from functools import lru_cache
from math import inf
from typing import NamedTuple

from numpy.linalg import LinAlgError

from lsqverify.errors import InputError
from lsqverify.solvers.task import Task
from lsqverify.strategies.build import Sketch, sketch
from lsqverify.strategies.case import Case
from lsqverify.strategies.domain import MAY_CONFLICT, Domain
from lsqverify.strategies.recipe import Draw, Recipe, Seed, sweep
from lsqverify.strategies.stresses import Stress

_STRENGTHS = (1, 1, 1, 0.5, 0.5, 0.2, 0.2, 0)
"""Of the recipe's severity, for each try. Every try has other random numbers."""
_STEPS = 6
"""Of the search for the strength that puts a problem at the domain's edge."""
_CLOSE = 0.4
"""Decades inside a limit that count as being at it."""


# Solvers that are audited with one seed meet the same problems, each then solved once.
@lru_cache(maxsize=1500)
def case_for(task: Task, domain: Domain, stress: Stress, recipe: Recipe, seed: Seed) -> Case | None:
    """The recipe's problem or a milder one, unless the domain admits none of those tried."""
    for number, strength in enumerate(_STRENGTHS):
        try:
            found = _strongest(task, domain, stress, recipe, (*seed, number), strength)
        except (OverflowError, LinAlgError):  # The format cannot hold so strong a stress.
            continue
        if found and (case := _finished(found)) and domain.admits(case):
            vars(case)["origin"] = recipe, seed  # A copy would lose what has been measured.
            return case
    return None


def _finished(found: Sketch) -> Case | None:
    try:
        return found.finished()
    except InputError:
        if found.draw.task.switches.isdisjoint(MAY_CONFLICT):
            raise
        return None


class _Point(NamedTuple):
    strength: float
    decades: float
    sketch: Sketch


def _strongest(
    task: Task, domain: Domain, stress: Stress, recipe: Recipe, seed: Seed, strength: float
) -> Sketch | None:
    corner = domain.max_condition or inf, domain.max_unit_ratio or inf

    def at(share: float) -> _Point:
        draw = Draw(task, domain.sizes(task), stress.name, recipe, seed, share, corner)
        made = sketch(draw, stress.draft(draw), domain.magnitudes)
        return _Point(share, domain.decades_outside(task, made.traits), made)

    if (outside := at(strength)).decades <= 0:
        return outside.sketch
    if (inside := at(0)).decades > 0:
        return None
    for step in range(_STEPS):
        if inside.decades >= -_CLOSE:
            break
        # Decades grow about in line with the strength. Where they do not, halving makes progress.
        way = (-_CLOSE / 2 - inside.decades) / (outside.decades - inside.decades)
        way = way if way > 0 and step % 3 != 2 else 0.5
        between = at(inside.strength + way * (outside.strength - inside.strength))
        inside, outside = (between, outside) if between.decades <= 0 else (inside, between)
    return inside.sketch


def recipes_for(count: int, seed: int) -> list[Recipe]:
    """Hypothesis favours the ends of each dial, and an even sweep makes sure of the rest."""
    from lsqverify.strategies.drawing import drawn

    favoured = drawn(seed)[: count // 3]
    return [*sweep(count - len(favoured), seed), *favoured]
