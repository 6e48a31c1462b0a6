"""Solvers to audit: the NumPy specimens, adapters for libraries, and other programs."""

from lsqverify.solvers.command import command_solver
from lsqverify.solvers.resolve import as_function

__all__ = ["as_function", "command_solver"]
