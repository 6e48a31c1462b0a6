"""Name the cause of a failed answer, where the evidence fits one."""

from lsqverify.diagnosis.causes import Cause
from lsqverify.diagnosis.search import diagnose

__all__ = ["Cause", "diagnose"]
