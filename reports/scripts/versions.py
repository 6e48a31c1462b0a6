"""The installed version of a library, in any of the league's languages."""

import json
import os
import platform
import re
import subprocess
from pathlib import Path

from lsqverify.solvers.known import library_version

_COMMANDS = {
    "R": ["Rscript", "--version"],
    "Octave": ["octave-cli", "--version"],
    "Eigen": ["grep", "Version", "/usr/share/pkgconfig/eigen3.pc"],
    "GSL": ["gsl-config", "--version"],
    "glmnet": ["Rscript", "-e", "packageVersion('glmnet')"],
    "quadprog": ["Rscript", "-e", "packageVersion('quadprog')"],
}


def npm_folder(package: str) -> Path:
    if "NODE_PATH" not in os.environ:
        raise SystemExit("Set NODE_PATH, as reports/README.md shows under 'To reproduce'.")
    return Path(os.environ["NODE_PATH"]) / package


def version_of(library: str) -> str:
    if library == "Python":
        number = platform.python_version()
    elif library.startswith("ml-"):
        number = json.loads((npm_folder(library) / "package.json").read_bytes())["version"]
    elif library in _COMMANDS:
        said = subprocess.run(_COMMANDS[library], capture_output=True, text=True, check=True)
        number = re.findall(r"\d+\.\d+\.\d+", said.stdout + said.stderr)[0]
    else:
        return library_version(library)
    return f"{library} {number}"
