"""Search for the problems that a solver gets wrong."""

from lsqverify.audits.options import Options
from lsqverify.audits.results.audit import Audit, Comparison
from lsqverify.audits.results.findings import Finding, StressResult, Trial
from lsqverify.audits.run import audit, replay
from lsqverify.audits.stored.exchange import export, grade
from lsqverify.audits.workers.supervisor import survey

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
