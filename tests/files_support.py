"""Helpers for the tests of files: the command line in-process, and an oracle in Fractions."""

import contextlib
import io
import json
from decimal import Decimal
from fractions import Fraction

from lsqverify.cli.main import main


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return status, out.getvalue(), err.getvalue()


def solved(*arguments):
    status, out, err = run("solve", *arguments, "--json")
    assert status == 0, err
    return json.loads(out)


def checked(*arguments):
    status, out, err = run("check", *arguments, "--json")
    assert status in (0, 1, 3), err
    result = json.loads(out)
    assert (result["passed"], result["weak"]) == (status != 1, status == 3)
    return result


def refusal(*arguments):
    status, out, err = run(*arguments)
    assert (status, out) == (2, "")
    return err


def values(result, key="value"):
    return [Fraction(Decimal(entry[key])) for entry in result["coefficients"]]


def names(result):
    return [entry["name"] for entry in result["coefficients"]]


def exact_fit(design, y, weights=None, ridge=0):
    """Gauss-Jordan on the normal equations. The first column is not penalised."""
    rows = [[*map(Fraction, row), Fraction(target)] for row, target in zip(design, y, strict=True)]
    weights = [Fraction(w) for w in weights or [1] * len(rows)]
    size = len(rows[0]) - 1
    system = [
        [
            sum(w * row[i] * row[j] for w, row in zip(weights, rows, strict=True))
            + Fraction(ridge) * (i == j > 0)
            for j in range(size + 1)
        ]
        for i in range(size)
    ]
    for i in range(size):
        system[i] = [entry / system[i][i] for entry in system[i]]
        for k in set(range(size)) - {i}:
            system[k] = [a - system[k][i] * b for a, b in zip(system[k], system[i], strict=True)]
    return [row[-1] for row in system]


def agree(got, expected, digits=49):
    return all(abs(a - b) * 10**digits <= abs(b) for a, b in zip(got, expected, strict=True))


def saved(folder, text, name="data.csv"):
    path = folder / name
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path
