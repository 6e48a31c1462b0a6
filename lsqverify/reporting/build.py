"""From any result to its report."""

from importlib import import_module

from lsqverify.errors import InputError
from lsqverify.reporting.model import Report

# By where a result's class lives, so that reporting on one stage does not load the others.
_BUILDERS = {
    "lsqverify.audits.results.audit": "of_audit",
    "lsqverify.fits.fit": "of_fit",
    "lsqverify.fits.review": "of_review",
    "lsqverify.verdicts.verdict": "of_fit",
    "lsqverify.references.certified": "of_fit",
    "lsqverify.symbolic.derivation": "of_derivation",
}
_RESULTS = ("Audit", "Comparison", "Fit", "Review", "Verdict", "Reference", "Derivation")


def build(result: object, command: str | None = None) -> Report:
    for kind in type(result).__mro__:
        if kind.__name__ in _RESULTS and kind.__module__ in _BUILDERS:
            builder = import_module(f"{__package__}.{_BUILDERS[kind.__module__]}")
            built: Report = builder.build(result, command)
            return built
    raise InputError(
        f"There is no report for a {type(result).__name__}. Give what audit, survey, check, "
        "reference or derive returned."
    )
