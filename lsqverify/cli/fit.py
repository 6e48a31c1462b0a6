"""`lsqverify solve` and `lsqverify check`."""

import argparse
import glob
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsqverify.cli.fit_options import add_data_options, request_of
from lsqverify.cli.fit_settings import setting_files, settings_of
from lsqverify.cli.outcome import Outcome, finish_parser
from lsqverify.display import for_console
from lsqverify.errors import InputError

if TYPE_CHECKING:
    from lsqverify.fits.fit import Fit

DIGITS_CERTIFIED, DIGITS_SHOWN = 50, 17


def add_parsers(commands: Any) -> None:
    solve = commands.add_parser(
        "solve",
        help="the certified solution for a data file",
        description="Solve a least-squares problem in a file, with every digit certified.",
    )
    add_data_options(solve)
    solve.add_argument("--path", action="store_true", help="also give the exact lasso path")
    finish_parser(solve, run_solve)

    check = commands.add_parser(
        "check",
        help="how many digits of a fit are right",
        description="Judge the coefficients that a tool gave for the data in a file. Exit status: "
        "0 passed, 1 failed, 2 bad input, 3 passed but cannot be relied on.",
    )
    add = check.add_argument_group("the answer").add_argument
    add(
        "--coef",
        required=True,
        metavar="FILE_OR_LIST",
        help="values, names and values, or an R or statsmodels summary; - reads standard input",
    )
    add(
        "--precision",
        metavar="FORMAT",
        help="the arithmetic that the tool used: float64, float32, float16, bfloat16 or longdouble",
    )
    add("--expect", default="forward-stable", metavar="GRADE", help="the lowest grade that passes")
    add("--promised-digits", type=float, metavar="N", help="pass an answer with N correct digits")
    add_data_options(check)
    finish_parser(check, run_check)
    for parser in (solve, check):
        parser.set_defaults(inputs=input_files)
        # Before Python 3.14, argparse takes the list in "--coef -1.5,2" for an option.
        parser._negative_number_matcher = re.compile(r"-(\.?\d|inf)")


def run_solve(args: argparse.Namespace) -> Outcome:
    return _outcome(_solve(args, _data_files(args), path=args.path), args)


def run_check(args: argparse.Namespace) -> Outcome:
    from lsqverify.files.coefficient_table import read_coefficient_table
    from lsqverify.files.printouts.coefficients import names_a_file, read_coefficients
    from lsqverify.files.tables.formats import require_file
    from lsqverify.fits.fit import with_verdict
    from lsqverify.grading.grades import require_expectation
    from lsqverify.problem.formats import format_named
    from lsqverify.verdicts.claims import Claims
    from lsqverify.verdicts.verdict import judge

    require_expectation(args.expect, args.promised_digits)
    if args.precision is not None:
        format_named(args.precision)
    paths = _data_files(args)
    if names_a_file(args.coef) and not Path(args.coef).is_fifo():
        require_file(Path(args.coef))  # before the data, which may take minutes
    fit, encoding = _solve(args, paths), request_of(args).encoding
    standard = args.precision, args.expect, args.promised_digits
    if fit.problem.is_simple:
        fit = with_verdict(fit, read_coefficients(args.coef, encoding), *standard)
    else:
        claims = Claims(fit.problem, read_coefficient_table(args.coef, encoding, fit.problem))
        fit = replace(fit, verdict=judge(claims, *standard))
    return _outcome(fit, args)


def _solve(args: argparse.Namespace, paths: Sequence[Path], path: bool = False) -> "Fit":
    from lsqverify.files.dataset import load
    from lsqverify.fits.fit import solve

    digits = DIGITS_CERTIFIED if args.digits is None else args.digits
    with _progress_bar() as progress:
        data = load(paths, request_of(args), progress, args.scheduler, setting_files(args))
    settings = settings_of(args, data.problem)
    if args.save_moments:
        data.problem.moments.save(args.save_moments)
    return solve(data, digits=digits, method=args.method, path=path, **settings)


def _outcome(fit: "Fit", args: argparse.Namespace) -> Outcome:
    from lsqverify.reporting.of_fit import fit_text

    def show() -> None:
        print(for_console(fit_text(fit, args.digits or DIGITS_SHOWN)))

    if fit.verdict is None:
        return Outcome(fit, show, fit.to_dict)
    return Outcome(fit, show, fit.to_dict, fit.verdict.passed, fit.verdict.weak)


def input_files(args: argparse.Namespace) -> list[Path | str | None]:
    return [*_data_files(args), *setting_files(args), args.rhs, getattr(args, "coef", None)]


def _data_files(args: argparse.Namespace) -> list[Path]:
    """With the patterns expanded."""
    names: list[str] = []
    for pattern in args.data:
        found = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
        if not found:
            raise InputError(f"There is no file {pattern}.")
        names += found
    if len(set(map(os.path.realpath, names))) < len(names):
        raise InputError("A data file is given twice, which would double its rows. Give it once.")
    return [Path(name) for name in names]


@contextmanager
def _progress_bar() -> Iterator[Callable[[float], None]]:
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading", total=1, visible=False)
        yield lambda share: bar.update(task, completed=share, visible=True)
