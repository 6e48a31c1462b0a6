"""The solver under audit, as a record that any process can hold."""

from dataclasses import dataclass, field

from lsqverify.audits.options import Options
from lsqverify.solvers.solver import Naming, Solver


@dataclass(frozen=True, eq=False)
class Subject:
    solver: str
    """Its name."""
    version: str
    options: Options
    naming: Naming = field(default_factory=Naming)
    defaults: Options = field(default_factory=Options)
    """The options that it would get with no keyword."""

    @staticmethod
    def of(solver: Solver, options: Options) -> "Subject":
        given, defaults = options.for_solver(solver), Options().for_solver(solver)
        return Subject(solver.name, solver.version(), given, solver.naming, defaults)
