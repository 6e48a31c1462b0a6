"""Name the cause of a failed answer, where the evidence fits one."""

from lsqverify.verdicts.diagnosis.causes import Cause
from lsqverify.verdicts.diagnosis.search import diagnose

__all__ = ["Cause", "diagnose"]
