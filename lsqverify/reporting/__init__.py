"""One model of a report, built from a result, and a thin renderer for each kind of file."""

from lsqverify.reporting.write import displayed, report, require_format, require_writable

__all__ = ["displayed", "report", "require_format", "require_writable"]
