"""Results of each kind, with names and messages that are markup in some format."""

from functools import cache

import numpy as np

import lsqverify as lv
from lsqverify.audits import Comparison

NAMES = (
    "<script>alert(1)</script>",
    r"$\bad{$",
    '#panic("x") @a',
    "a|b **c** [d](e) `f`",
    "&amp; 価格 ~~g~~ _h_",
    "bell\x07\nnext",
)
SOLVER = r"1. <b>$\x$</b> | #read()"
MESSAGE = '</details><img src="x.png"> ``` #panic() *y*'


def _solver(X, y):
    if X.shape[1] == 1:
        raise ValueError(MESSAGE)
    return np.linalg.solve(X.T @ X, X.T @ y)


_solver.__name__ = SOLVER


@cache
def results():
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(20, len(NAMES))) + 1e4, generator.normal(size=20)
    problem = lv.Problem(X, y, names=NAMES)
    options = {"stresses": ["conditioning", "single"], "examples": 150, "full_rank_only": True}
    audit = lv.audit(_solver, **options)
    return {
        "audit": audit,
        "comparison": Comparison((audit, lv.audit("recommended", **options))),
        "verdict": lv.check(problem, _solver(X, y)),
        "reference": lv.reference(problem),
        "derivation": lv.derive("lasso"),
    }
