"""Hypothesis draws the recipes, and climbs towards those that score highest."""

from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from queue import SimpleQueue

import hypothesis
from hypothesis.errors import Unsatisfiable

from lsqverify.strategies.recipe import Recipe, recipes


class _Abandoned(BaseException):
    """Ends the engine at once. Hypothesis would take an Exception for a failing example."""


def search(
    score: Callable[[Recipe], float | None], count: int, seed: int, engine: Executor
) -> None:
    """Call `score` until it has returned `count` numbers. None rejects a recipe.

    Hypothesis runs in the thread of `engine`, as it refuses to run inside the caller's `@given`
    test. Reuse that thread: each new one costs a full garbage collection. `score` runs in the
    caller's thread, with its signals and thread-local state.
    """
    asked: SimpleQueue[Recipe | None] = SimpleQueue()
    answers: SimpleQueue[float | _Abandoned | None] = SimpleQueue()

    def ask(recipe: Recipe) -> None:
        asked.put(recipe)
        answer = answers.get()
        if isinstance(answer, _Abandoned):
            raise answer
        hypothesis.target(hypothesis.reject() if answer is None else answer)

    def drive() -> None:
        # Every setting that shapes the search is given, so the caller's profile cannot alter it.
        settings = hypothesis.settings(
            max_examples=count,
            phases=(hypothesis.Phase.generate, hypothesis.Phase.target),
            database=None,
            deadline=None,
            derandomize=False,
            backend="hypothesis",
            verbosity=hypothesis.Verbosity.quiet,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        with suppress(Unsatisfiable):
            hypothesis.seed(seed)(settings(hypothesis.given(recipes())(ask)))()

    try:
        run = engine.submit(drive)
        run.add_done_callback(lambda _: asked.put(None))
        for recipe in iter(asked.get, None):
            answers.put(score(recipe))
        run.result()
    finally:
        answers.put(_Abandoned())
