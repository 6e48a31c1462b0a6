"""One report of each kind, from generated data, by the commands that a user would type."""

import io
import shlex
import shutil
import tempfile
from contextlib import chdir, redirect_stdout
from pathlib import Path

import numpy as np

from lsqverify.cli.main import main

# In a folder of their own, so that no report holds a path of this machine.
COMMANDS = {
    "audit": ("audit cholesky --examples 400", ("md", "html")),
    "fit": ("check sensor.csv --degree 4 --coef coefficients.txt", ("md", "html", "pdf", "json")),
    "derivation": ("derive ridge", ("md", "html", "tex")),
}


def _write_data() -> None:
    """A calibration curve, fitted by the normal equations."""
    celsius = np.linspace(20, 30, 41)
    volts = np.round(np.sin(celsius / 3) + np.random.default_rng(0).normal(0, 0.01, 41), 4)
    table = np.column_stack([celsius, volts])
    np.savetxt("sensor.csv", table, "%g", ",", header="celsius,volts", comments="")
    powers = np.vander(celsius, 5, increasing=True)
    np.savetxt("coefficients.txt", np.linalg.solve(powers.T @ powers, powers.T @ volts), "%.17g")


def write(folder: Path) -> None:
    print("Writing the samples", flush=True)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        _write_data()
        for name, (command, endings) in COMMANDS.items():
            for ending in endings:
                with redirect_stdout(io.StringIO()):
                    status = main([*shlex.split(command), "--report", f"{name}.{ending}"])
                if status not in (0, 1):
                    raise SystemExit(f"lsqverify {command} ended with status {status}.")
        folder.mkdir(exist_ok=True)
        for path in Path().iterdir():
            shutil.copyfile(path, folder / path.name)
