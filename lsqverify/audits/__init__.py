"""Search for the problems that a solver gets wrong."""

from lsqverify.audits.exchange import export, grade
from lsqverify.audits.findings import Finding, StressResult, Trial
from lsqverify.audits.options import Options
from lsqverify.audits.results import Audit, Comparison
from lsqverify.audits.run import audit, replay
from lsqverify.audits.supervisor import survey

__all__ = [
    "Audit",
    "Comparison",
    "Finding",
    "Options",
    "StressResult",
    "Trial",
    "audit",
    "export",
    "grade",
    "replay",
    "survey",
]
