"""Hypothesis draws the recipes, and climbs towards those that score highest."""

import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue

import hypothesis
from hypothesis.errors import Unsatisfiable

from lsqverify.strategies.recipe import Recipe, recipes


class _Abandoned(BaseException):
    """Ends the engine at once. Hypothesis would take an Exception for a failing example."""


def search(score: Callable[[Recipe], float | None], count: int, seed: int) -> None:
    """Call `score` until it has returned `count` numbers. None rejects a recipe.

    The engine has a thread of its own, as it refuses to run inside the caller's `@given` test.
    `score` runs in the caller's thread, with its signals and thread-local state.
    """
    asked: SimpleQueue[Recipe | BaseException | None] = SimpleQueue()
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
        try:
            with suppress(Unsatisfiable, _Abandoned):
                hypothesis.seed(seed)(settings(hypothesis.given(recipes())(ask)))()
        except BaseException as error:
            asked.put(error)
        asked.put(None)

    engine = threading.Thread(target=drive, name="lsqverify-search", daemon=True)
    engine.start()
    try:
        while (item := asked.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            answers.put(score(item))
    finally:
        answers.put(_Abandoned())
        engine.join()
