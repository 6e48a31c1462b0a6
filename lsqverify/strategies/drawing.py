"""Recipes from Hypothesis. It is slow to import, so this is loaded only when one is wanted."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import hypothesis
from hypothesis import strategies as st

from lsqverify.strategies.recipe import DIAL_BITS, Recipe

_DRAWN = 60
"""Recipes that Hypothesis draws for an audit. Each stress fills them with its own numbers."""


def _read_dials(bits: tuple[bool, ...]) -> Recipe:
    remaining = iter(bits)
    return Recipe(*(sum(next(remaining) << k for k in reversed(range(n))) for n in DIAL_BITS))


def recipes() -> st.SearchStrategy[Recipe]:
    # Only booleans are drawn. For any other type Hypothesis harvests constants from the imported
    # modules, which ties a seed to what is imported and writes a cache to .hypothesis/.
    return st.tuples(*[st.booleans()] * sum(DIAL_BITS)).map(_read_dials)


@lru_cache(maxsize=16)
def drawn(seed: int) -> tuple[Recipe, ...]:
    """Drawn before any solver is called, since Hypothesis reseeds NumPy's global generator."""
    found: list[Recipe] = []

    def keep(recipe: Recipe) -> None:
        found.append(recipe)

    def draw() -> None:
        # Every setting that shapes the draws is given, so the caller's profile cannot alter them.
        settings = hypothesis.settings(
            max_examples=_DRAWN,
            phases=(hypothesis.Phase.generate,),
            database=None,
            deadline=None,
            derandomize=False,
            backend="hypothesis",
            verbosity=hypothesis.Verbosity.quiet,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        hypothesis.seed(seed)(settings(hypothesis.given(recipes())(keep)))()

    # In a thread of its own, as Hypothesis refuses to run inside the caller's `@given` test.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(draw).result()
    return tuple(found)
