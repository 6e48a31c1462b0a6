"""Make each stress's problems inside a domain, as near to its edge as the stress would go."""

from functools import lru_cache

from numpy.linalg import LinAlgError

from lsqverify.errors import InputError
from lsqverify.solvers.task import Task
from lsqverify.strategies.build import Sketch, sketch
from lsqverify.strategies.case import Case
from lsqverify.strategies.domain import MAY_CONFLICT, Domain
from lsqverify.strategies.recipe import Draw, Recipe, Seed, drawn, sweep
from lsqverify.strategies.stresses import Stress

_STRENGTHS = (1, 1, 1, 0.5, 0.5, 0.2, 0.2, 0)
"""Of the recipe's severity, for each try. Every try has other random numbers."""
_HALVINGS = 6


# Solvers that are audited with one seed meet the same problems, each then solved once.
@lru_cache(maxsize=1500)
def case_for(task: Task, domain: Domain, stress: Stress, recipe: Recipe, seed: Seed) -> Case | None:
    """The recipe's problem or a milder one, unless the domain admits none of those tried."""
    for number, strength in enumerate(_STRENGTHS):
        found = _strongest(task, domain, stress, recipe, (*seed, number), strength)
        if found and (case := _finished(found)) and domain.admits(case):
            return case
    return None


def _finished(found: Sketch) -> Case | None:
    try:
        return found.finished()
    except InputError:
        if found.draw.task.switches.isdisjoint(MAY_CONFLICT):
            raise
        return None


def _strongest(
    task: Task, domain: Domain, stress: Stress, recipe: Recipe, seed: Seed, strength: float
) -> Sketch | None:
    def inside(share: float) -> Sketch | None:
        draw = Draw(task, domain.sizes(task), stress.name, recipe, seed, share)
        try:
            made = sketch(draw, stress.draft(draw), domain.magnitudes)
        except (OverflowError, LinAlgError):
            return None
        return made if domain.holds(task, made.traits) else None

    if best := inside(strength):
        return best
    if not (best := inside(0)):
        return None
    low, high = 0.0, strength
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if found := inside(middle):
            best, low = found, middle
        else:
            high = middle
    return best


def recipes_for(count: int, seed: int) -> list[Recipe]:
    """Hypothesis favours the ends of each dial, and an even sweep makes sure of the rest."""
    favoured = drawn(seed)[: count // 3]
    return [*sweep(count - len(favoured), seed), *favoured]
