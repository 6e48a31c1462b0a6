"""Audit the direct solvers of the real libraries."""

import re
import shutil
import subprocess
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from lsqverify.audits import Audit, survey

EXAMPLES = 300
_SOURCES = Path(__file__).resolve().parents[2] / "examples"
_EIGEN = Path("/usr/include/eigen3")
_PROGRAMS = {
    "R lm": "Rscript solver.R",
    "Octave backslash": "octave-cli --quiet solver.m",
    "Eigen colPivHouseholderQr": "./solver",
}
# "recommended" is lsqverify's own specimen. It shows that each division can be passed.
DIVISIONS = {
    "ols": [
        *("numpy.lstsq", "numpy.pinv", "scipy.lstsq", "scipy.lstsq.gelsy"),
        *("sklearn.LinearRegression", "statsmodels.OLS", "statsmodels.OLS.qr", "recommended"),
        *_PROGRAMS,
    ],
    "wls": ["sklearn.LinearRegression", "statsmodels.WLS", "recommended", "R lm"],
    "polynomial": [
        *("numpy.polyfit", "numpy.Polynomial.fit", "recommended", "R lm", "Octave backslash")
    ],
    "ridge": ["sklearn.Ridge", "sklearn.Ridge.svd", "recommended", "Octave backslash"],
    "lasso": ["sklearn.LassoLars", "recommended"],
    "nnls": ["scipy.nnls", "recommended"],
}


def _program_versions() -> dict[str, str]:
    def number(*command: str) -> str:
        said = subprocess.run(command, capture_output=True, text=True, check=True)
        return re.findall(r"\d+\.\d+\.\d+", said.stdout + said.stderr)[0]

    header = (_EIGEN / "Eigen/src/Core/util/Macros.h").read_text()
    eigen = ".".join(re.findall(r"#define EIGEN_(?:WORLD|MAJOR|MINOR)_VERSION (\d+)", header))
    versions = (
        f"R {number('Rscript', '--version')}",
        f"Octave {number('octave-cli', '--version')}",
        f"Eigen {eigen}",
    )
    return dict(zip(_PROGRAMS, versions, strict=True))


def audit_all() -> dict[str, list[Audit]]:
    missing = [name for name in ("Rscript", "octave-cli", "g++") if not shutil.which(name)]
    if missing or not _EIGEN.is_dir():
        raise SystemExit("On Debian, first: apt-get install r-base-core octave libeigen3-dev g++")
    versions, league = _program_versions(), {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        shutil.copytree(_SOURCES, ".", dirs_exist_ok=True)
        subprocess.run(["g++", "-O2", f"-I{_EIGEN}", "solver.cpp", "-o", "solver"], check=True)
        for model, names in DIVISIONS.items():
            print(f"Auditing {len(names)} solvers of {model}", flush=True)
            inside = [name for name in names if name not in _PROGRAMS]
            outside = [name for name in names if name in _PROGRAMS]
            commands = [_PROGRAMS[name] for name in outside]
            # A regression has a constant, and scikit-learn's estimators fit one by default.
            options = {"intercept": model != "nnls", "examples": EXAMPLES, "envelope": False}
            audits = survey(inside, model, commands=commands, timeout=60, **options).audits
            league[model] = [
                replace(audit, solver=name, version=versions.get(name, audit.version))
                for name, audit in zip(inside + outside, audits, strict=True)
            ]
    return league
