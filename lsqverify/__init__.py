"""Tell whether a least-squares answer is right, and why not."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lsqverify.display import Displayed
from lsqverify.errors import InputError, LimitError, LsqverifyError, UndefinedError

if TYPE_CHECKING:
    from lsqverify import audits, solvers, strategies, testing
    from lsqverify.audits import Audit, audit
    from lsqverify.problem.moments import Moments
    from lsqverify.problem.problem import Problem
    from lsqverify.references.certified import Reference
    from lsqverify.references.path import lambda_max, lasso_path
    from lsqverify.references.reference import reference
    from lsqverify.reporting import report
    from lsqverify.symbolic import Derivation, derive
    from lsqverify.verdicts.verdict import Verdict, check

__version__ = "0.2.0"
__all__ = [
    "Audit",
    "Derivation",
    "InputError",
    "LimitError",
    "LsqverifyError",
    "Moments",
    "Problem",
    "Reference",
    "UndefinedError",
    "Verdict",
    "audit",
    "audits",
    "check",
    "derive",
    "lambda_max",
    "lasso_path",
    "reference",
    "report",
    "solvers",
    "strategies",
    "testing",
]

# Each name loads on first use, so that a program pays only for the stages that it calls.
_HOMES = {
    "Audit": "audits",
    "audit": "audits",
    "Derivation": "symbolic",
    "derive": "symbolic",
    "Moments": "problem.moments",
    "Problem": "problem.problem",
    "Reference": "references.certified",
    "reference": "references.reference",
    "lambda_max": "references.path",
    "lasso_path": "references.path",
    "report": "reporting",
    "Verdict": "verdicts.verdict",
    "check": "verdicts.verdict",
}


def _load(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'lsqverify' has no attribute {name!r}")
    if name not in _HOMES:
        return import_module(f"lsqverify.{name}")
    globals()[name] = getattr(import_module(f"lsqverify.{_HOMES[name]}"), name)
    return globals()[name]


if not TYPE_CHECKING:  # a type checker that saw it would accept any misspelt name
    __getattr__ = _load


def __dir__() -> list[str]:
    return __all__


def _render(result: object, medium: str) -> str:
    from lsqverify.reporting import displayed

    return displayed(result, medium)


Displayed.render = _render
