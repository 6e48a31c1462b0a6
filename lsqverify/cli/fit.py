"""`lsqverify solve` and `lsqverify check`."""

import argparse
import glob
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsqverify.cli.fit_options import add_data_options, request_of
from lsqverify.cli.fit_settings import setting_files, settings_of
from lsqverify.cli.outcome import Outcome, finish_parser
from lsqverify.display import for_console
from lsqverify.errors import InputError
from lsqverify.files.request import Request

if TYPE_CHECKING:
    from lsqverify.files.dataset import Dataset
    from lsqverify.files.tables.header import Header
    from lsqverify.fits.error_options import ErrorOptions
    from lsqverify.fits.fit import Fit

DIGITS_CERTIFIED, DIGITS_SHOWN = 50, 17
_LOADS_KEPT = 2
"""Tables in a row often share their data, and one may need a second load for its baselines."""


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
        "0 passed, 1 failed, 2 bad input, 3 a weak pass: unreliable, or not checked in full.",
    )
    add = check.add_argument_group("the answer").add_argument
    add(
        "--coef",
        required=True,
        metavar="FILE_OR_LIST",
        help="values, names and values, or a printed regression table; - reads standard input",
    )
    add(
        "--precision",
        metavar="FORMAT",
        help="the arithmetic that the tool used: float64, float32, float16, bfloat16 or longdouble",
    )
    add("--expect", default="forward-stable", metavar="GRADE", help="the lowest grade that passes")
    add("--promised-digits", type=float, metavar="N", help="pass an answer with N correct digits")
    add("--derivation", action="store_true", help="derive the model in a printed table's report")
    add_data_options(check)
    finish_parser(check, run_check)
    for parser in (solve, check):
        parser.set_defaults(inputs=input_files)
        # Before Python 3.14, argparse takes the list in "--coef -1.5,2" for an option.
        parser._negative_number_matcher = re.compile(r"-(\.?\d|inf)")


def run_solve(args: argparse.Namespace) -> Outcome:
    from lsqverify.reporting.of_fit import fit_text

    errors = _error_options(args)
    data = _load(args, errors.needed_of(request_of(args)))
    fit = replace(_solve(args, data), errors=errors.keywords(data))
    digits = args.digits or DIGITS_SHOWN
    shown = replace(fit, error_digits=digits) if args.method == "exact" else fit
    return Outcome(fit, _shower(lambda: fit_text(shown, digits)), fit.to_dict)


def run_check(args: argparse.Namespace) -> Outcome:
    from lsqverify.files.dataset import header_of
    from lsqverify.files.printouts.coefficients import open_answer
    from lsqverify.fits.review import Reviewer, Standard
    from lsqverify.grading.grades import require_expectation
    from lsqverify.problem.formats import format_named
    from lsqverify.reporting.of_review import review_text

    require_expectation(args.expect, args.promised_digits)
    if args.precision is not None:
        format_named(args.precision)
    paths, options, errors = _data_files(args), request_of(args), _error_options(args)
    answer = open_answer(args.coef, options.encoding)  # before the data, which may take minutes
    header = header_of(paths, options)
    reviewer = Reviewer(
        options,
        header,
        lru_cache(_LOADS_KEPT)(partial(_load, args, header=header)),
        partial(_solve, args),
        Standard(args.precision, args.expect, args.promised_digits),
        can_keep_rows=header is not None and args.scheduler is None,
    )
    review = replace(reviewer.review(answer, errors), derivation=args.derivation)
    show = _shower(lambda: review_text(review))
    return Outcome(review, show, review.to_dict, review.passed, review.weak)


def _error_options(args: argparse.Namespace) -> "ErrorOptions":
    from lsqverify.fits.error_options import ErrorOptions

    return ErrorOptions.of(args.errors, args.cluster or (), args.lags)


def _load(args: argparse.Namespace, request: Request, header: "Header | None" = None) -> "Dataset":
    from lsqverify.files.dataset import load

    with _progress_bar() as progress:
        return load(
            _data_files(args), request, progress, args.scheduler, setting_files(args), header
        )


def _solve(args: argparse.Namespace, data: "Dataset") -> "Fit":
    from lsqverify.fits.fit import solve

    digits = DIGITS_CERTIFIED if args.digits is None else args.digits
    settings, path = settings_of(args, data.problem), getattr(args, "path", False)
    if args.save_moments:
        if settings.get("covariance") is not None:
            raise InputError("--save-moments is not supported with --covariance. Leave one out.")
        data.problem.moments.save(args.save_moments)
    return solve(data, digits=digits, method=args.method, path=path, **settings)


def _shower(text: Callable[[], str]) -> Callable[[], None]:
    return lambda: print(for_console(text()))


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
