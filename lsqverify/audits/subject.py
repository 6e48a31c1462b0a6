"""The solver under audit, as a record that any process can hold."""

from typing import NamedTuple

from lsqverify.audits.options import Options
from lsqverify.solvers.solver import Naming, Solver


class Subject(NamedTuple):
    name: str
    version: str
    options: Options
    naming: Naming = Naming()
    defaults: Options = Options()
    """The options that it would get with no keyword."""

    @classmethod
    def of(cls, solver: Solver, options: Options) -> "Subject":
        given, defaults = options.for_solver(solver), Options().for_solver(solver)
        return cls(solver.name, solver.version(), given, solver.naming, defaults)
