"""The solvers of the league, and how each is called."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from versions import version_of

import lsqverify as lv
from lsqverify.solvers import command_solver
from lsqverify.solvers.resolve import resolve

_HERE = Path(__file__).resolve().parent
_EIGEN = "/usr/include/eigen3"
_SECONDS = 30
_BUILDS = {
    "./eigen": ["g++", "-O2", f"-I{_EIGEN}", "solver.cpp", "-o", "eigen"],
    "./gsl": ["cc", "-O2", "solver.c", "-o", "gsl", "-lgsl", "-lgslcblas", "-lm"],
}


@dataclass(frozen=True)
class Entrant:
    name: str
    model: str = "ols"
    declared: dict[str, Any] = field(default_factory=dict)
    """Keywords of its audit: what the library says that it is for."""
    language: str = "Python"
    library: str = ""
    """Whose version is shown, if the name does not start with it."""
    function: str = ""
    """In peers.py."""
    command: str = ""
    """Run among the files of examples/. With neither of these, the name is a known one."""
    protocol: int = 1

    @property
    def has_intercept(self) -> bool:
        """A regression has a constant, and most libraries that can fit one do so by default."""
        return self.model != "nnls"

    def version(self) -> str:
        return version_of(self.library or self.name)

    def audit(self, **keywords: Any) -> lv.audits.Audit:
        """Call it inside `workshop`."""
        if self.command in _BUILDS and not Path(self.command).exists():
            subprocess.run(_BUILDS[self.command], check=True)
        if self.command:
            solver = command_solver(self.command, timeout=_SECONDS, protocol=self.protocol)
        else:
            solver = resolve(f"peers:{self.function}" if self.function else self.name)
        options = {"intercept": self.has_intercept, **self.declared, **keywords}
        return lv.audit(replace(solver, name=self.name), self.model, **options)


@contextmanager
def workshop() -> Iterator[None]:
    """Work in a copy of examples/, so that no page holds a path of this machine."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(_HERE.parents[1] / "examples", ".", dirs_exist_ok=True)
        shutil.copy(_HERE / "peers.py", ".")
        yield


def _ml(name: str, solver: str, model: str, declared: dict[str, Any]) -> Entrant:
    library = name.split()[0]
    return Entrant(name, model, declared, "JavaScript", library, command=f"node solver.js {solver}")


def _glmnet(model: str) -> Entrant:
    declared = {"standardize": True, "penalty_scale": "glmnet", "columns": (2, 300)}
    command = "Rscript glmnet_v2.R 1e-7"
    return Entrant(f"glmnet {model}", model, declared, "R", "glmnet", command=command, protocol=2)


_FULL_RANK = {"full_rank_only": True}
_LINE = {"columns": (1, 1), **_FULL_RANK}
_SOME_COLUMN = {"columns": (1, 300)}
# A Kalman filter keeps several p × p matrices for each row.
_KALMAN = {"columns": (1, 20), "rows": (2, 2000), **_FULL_RANK}
DIVISIONS = {
    "Ordinary least squares": [
        Entrant("numpy.lstsq"),
        Entrant("numpy.pinv"),
        Entrant("scipy.lstsq"),
        Entrant("scipy.lstsq.gelsy"),
        Entrant("scipy.lsqr"),
        Entrant("scipy.lsmr"),
        Entrant("sklearn.LinearRegression"),
        Entrant("statsmodels.OLS"),
        Entrant("statsmodels.OLS.qr"),
        Entrant("statsmodels.RecursiveLS", "ols", _KALMAN, function="recursive_ls"),
        Entrant("polars-ols", "ols", _SOME_COLUMN, function="polars_least_squares"),
        Entrant("R lm", "ols", {}, "R", "R", command="Rscript solver.R"),
        Entrant(
            "Octave backslash", "ols", {}, "Octave", "Octave", command="octave-cli -q solver.m"
        ),
        Entrant("Eigen colPivHouseholderQr", "ols", {}, "C++", "Eigen", command="./eigen"),
        Entrant("GSL multifit_linear", "ols", {"wide": False}, "C", "GSL", command="./gsl"),
        _ml("ml-matrix solve", "solve", "ols", _FULL_RANK),
        _ml("ml-regression MultivariateLinearRegression", "multivariate", "ols", _SOME_COLUMN),
    ],
    "Straight lines": [
        Entrant("scipy.stats.linregress", "ols", _LINE, function="linregress"),
        Entrant(
            "statistics.linear_regression",
            declared=_LINE,
            library="Python",
            function="linear_regression",
        ),
        Entrant("DuckDB regr_slope", "ols", _LINE, "SQL", "duckdb", function="regr"),
        _ml("ml-regression SimpleLinearRegression", "line", "ols", _LINE),
    ],
    "Polynomials": [
        Entrant("numpy.polyfit", "polynomial"),
        Entrant("numpy.Polynomial.fit", "polynomial"),
        _ml("ml-regression PolynomialRegression", "polynomial", "polynomial", _FULL_RANK),
    ],
    "Ridge": [
        Entrant("sklearn.Ridge", "ridge"),
        Entrant("sklearn.Ridge.svd", "ridge"),
        _glmnet("ridge"),
    ],
    "Lasso": [
        Entrant("sklearn.Lasso", "lasso"),
        Entrant("sklearn.LassoLars", "lasso"),
        Entrant("statsmodels.fit_regularized", "lasso"),
        Entrant("celer.Lasso", "lasso", {"penalty_scale": "2n"}, function="celer_lasso"),
        _glmnet("lasso"),
    ],
    "Non-negative least squares": [
        Entrant("scipy.nnls", "nnls"),
        Entrant("scipy.lsq_linear", "nnls"),
        Entrant("scipy.lsq_linear.bvls", "nnls"),
        Entrant(
            "quadprog solve.QP", "nnls", _FULL_RANK, "R", "quadprog", command="Rscript quadprog.R"
        ),
    ],
}
ENTRANTS = {entrant.name: entrant for division in DIVISIONS.values() for entrant in division}
