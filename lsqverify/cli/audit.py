"""`lsqverify audit`."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsqverify.cli.outcome import Outcome, finish_parser
from lsqverify.errors import InputError

if TYPE_CHECKING:
    from lsqverify.audits import Comparison

SURVEY_EXAMPLES = 400
"""For each built-in solver, when none is named."""
_LOG_SECONDS = 5


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _pair(kind: Callable[[str], float]) -> Callable[[str], tuple[float, ...]]:
    def least_and_most(text: str) -> tuple[float, ...]:
        least, most = map(kind, text.split(","))
        return least, most

    return least_and_most


def _count(text: str) -> int:
    """Takes 1e5 too."""
    return int(number) if (number := float(text)).is_integer() else int(text)


_SWITCH: dict[str, Any] = {"action": "store_true"}
_LIST: dict[str, Any] = {"action": "extend", "type": _names, "metavar": "A,B"}
_EITHER: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
_RATIO: dict[str, Any] = {"type": float, "metavar": "K"}
_COUNTS: dict[str, Any] = {"type": _pair(_count), "metavar": "LEAST,MOST"}
_KEYWORDS: dict[str, tuple[str, dict[str, Any]]] = {
    "model": (
        "ols (default), wls, gls, ridge, tikhonov, polynomial, lasso, elastic-net, nnls, "
        "bounded or equality",
        {},
    ),
    "weights": ("the solver takes w after y", _SWITCH),
    "intercept": ("the solver fits a constant, and returns it first", _EITHER),
    "polynomial": ("add this to the model: the solver takes x and a degree", _SWITCH),
    "through_origin": ("the polynomial has no constant", _SWITCH),
    "ridge": ("add a ridge penalty to the model", _SWITCH),
    "lasso": ("add a lasso penalty to the model", _SWITCH),
    "nonnegative": ("add this to the model: no slope may be negative", _SWITCH),
    "covariance": ("add a covariance to the model: the solver takes V after y", _SWITCH),
    "tikhonov": ("add a Tikhonov penalty to the model: the solver takes L", _SWITCH),
    "prior": ("the solver takes a prior after L", _SWITCH),
    "standardize": ("the solver penalises each slope times its column's deviation", _SWITCH),
    "bounds": ("add bounds to the model: the solver takes lower and upper", _SWITCH),
    "equalities": ("add equalities to the model: the solver takes C and d", _SWITCH),
    "per_coefficient": ("each penalty is a vector, with an entry for each slope", _SWITCH),
    "sparse": ("X is always a sparse matrix; adds grids and indicator columns", _SWITCH),
    "outputs": ("the columns of y and of the answer (default 1)", {"type": int, "metavar": "K"}),
    "precision": (
        "float64 (default), float32, float16, bfloat16, longdouble, complex128 or complex64",
        {},
    ),
    "penalty_scale": ("what the solver divides the squared error by: 1, 2, n or 2n; or glmnet", {}),
    "seed": ("the same seed gives the same audit (default 0)", {"type": int}),
    "examples": ("problems for each solver (default 1000)", {"type": int, "metavar": "N"}),
    "expect": ("the lowest grade that passes (default forward-stable)", {"metavar": "GRADE"}),
    "promised_digits": ("hold the solver to so many digits", {"type": float, "metavar": "N"}),
    "full_rank_only": ("leave out problems with dependent columns", _SWITCH),
    "max_condition": ("leave out larger condition numbers", _RATIO),
    "max_unit_ratio": ("the most that one column's norm may be over another's", _RATIO),
    "max_offset": ("the most that a mean may be over its standard deviation", _RATIO),
    "max_weight_ratio": ("the most that one weight may be over another", _RATIO),
    "magnitudes": ("of each column and y", {"type": _pair(float), "metavar": "LEAST,MOST"}),
    "rows": ("the numbers of rows that the solver takes", _COUNTS),
    "columns": ("the same for the columns of X, without the intercept", _COUNTS),
    "wide": ("whether to try more coefficients than rows (default: yes)", _EITHER),
    "minimum_norm": ("of many minimisers, require the one of least norm", _SWITCH),
    "std_errors": ("the solver returns standard errors too", _SWITCH),
    "envelope": ("whether to find where a failing solver is safe (default: yes)", _EITHER),
    "time_budget": (
        "stop after so long; unless something has failed by then, exit with 3",
        {"type": float, "metavar": "SECONDS"},
    ),
    "layouts": ("forms of input: c, fortran, strided, integer, sparse", _LIST),
    "stresses": ("try only these stresses", _LIST),
    "skip": ("leave out these stresses", _LIST),
    "xfail": ("failures under these stresses are expected", _LIST),
}


def add_parsers(commands: Any) -> None:
    parser = commands.add_parser(
        "audit",
        help="search for problems that a solver gets wrong",
        description="Search for problems that a solver gets wrong, shrink them, and name the "
        "cause. With no solver, survey the built-in ones.",
    )
    parser.add_argument(
        "solvers",
        nargs="*",
        metavar="SOLVER",
        help="a known name, module:function or file.py:function",
    )
    parser.add_argument(
        "--command",
        action="append",
        default=[],
        help='a program that speaks the line protocol, such as "Rscript solver.R"',
    )
    parser.add_argument(
        "--protocol", type=int, default=1, choices=(1, 2), help="the version that programs read"
    )
    parser.add_argument("--workers", type=int, metavar="N", help="processes (default: all cores)")
    parser.add_argument(
        "--timeout", type=float, default=10.0, metavar="SECONDS", help="for each call (default 10)"
    )
    parser.add_argument(
        "--nist",
        nargs="?",
        const=True,
        default=False,
        metavar="DIR",
        help="also score NIST's 11 reference sets, from DIR or else downloaded once",
    )
    asked = parser.add_argument_group("what to ask of the solver")
    for name, (text, details) in _KEYWORDS.items():
        flag = f"--{name.replace('_', '-')}"
        asked.add_argument(flag, help=text, default=argparse.SUPPRESS, **details)
    files = parser.add_argument_group("files")
    files.add_argument(
        "--problems",
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="also try these data files",
    )
    files.add_argument(
        "--target", metavar="COLUMN", help="y in those files (default: as for solve)"
    )
    files.add_argument("--save", metavar="FILE", help="save the audit as a baseline for --replay")
    files.add_argument("--save-counterexample", metavar="FILE", help="save the first failure")
    instead = files.add_mutually_exclusive_group()
    instead.add_argument("--replay", metavar="FILE", help="solve the problems of a saved file")
    instead.add_argument("--export", metavar="DIR", help="write problems for a tool to solve")
    instead.add_argument("--grade", metavar="DIR", help="judge the answers in an exported folder")
    finish_parser(parser, run)
    parser.set_defaults(inputs=_inputs)


def _inputs(args: argparse.Namespace) -> Iterator[Path | str | None]:
    from lsqverify.solvers.command import split_command

    yield from (args.replay, *args.problems)
    for place in (solver.rpartition(":")[0] for solver in args.solvers):
        yield from (place, place.replace(".", "/") + ".py")
    for command in args.command:
        yield from (word.rpartition("=")[2] for word in split_command(command))
    for folder in (args.grade, args.nist):
        if isinstance(folder, str):
            for pattern in ("problems.json", "*.csv", "answers/*", "*.dat"):
                yield from Path(folder).glob(pattern)


def run(args: argparse.Namespace) -> Outcome:
    from lsqverify.audits import Comparison, grade
    from lsqverify.cli.audit_table import show

    keywords = {name: getattr(args, name) for name in _KEYWORDS if hasattr(args, name)}
    named = len(args.solvers) + len(args.command)
    _check_combination(args, named, keywords)
    if args.export:
        return _export(args.export, keywords)
    result = Comparison((grade(args.grade),)) if args.grade else _survey(args, named, keywords)
    first = result.audits[0]
    if args.save:
        first.save(args.save)
    if args.save_counterexample and first.findings and first.findings[0].fails:
        first.findings[0].save(args.save_counterexample)
    judged = bool(named or args.grade)
    return Outcome(
        first if len(result.audits) == 1 else result,
        lambda: show(result, in_full=judged),
        result.to_dict,
        passed=result.status != "failed" or not judged,
        weak=result.status == "partial" and judged,
    )


def _check_combination(args: argparse.Namespace, named: int, keywords: dict[str, Any]) -> None:
    saves = [path for path in (args.save, args.save_counterexample) if path]
    if named and (args.export or args.grade):
        raise InputError("--export and --grade are for a tool that is run apart. Name no solver.")
    if args.grade and keywords:
        raise InputError("--grade takes its options from the folder. Give them to --export.")
    if args.problems and (args.export or args.grade):
        raise InputError("--problems needs a solver that can be run, not --export or --grade.")
    if args.target and not args.problems:
        raise InputError("--target names a column of the files in --problems. Give those.")
    if args.replay and not named:
        raise InputError("--replay needs a solver. Name one, or give --command.")
    if saves and named != 1 and not args.grade:
        raise InputError("A saved file is about one solver. Name exactly one.")
    if args.export and args.report:
        raise InputError("--export has no result to report. Give --report with --grade.")
    if args.nist is not False and (args.export or args.grade):
        raise InputError("--nist needs a solver that can be run, not --export or --grade.")


def _export(folder: str, keywords: dict[str, Any]) -> Outcome:
    from lsqverify.audits import export

    paths = export(folder, **keywords)
    message = (
        f"Wrote {len(paths)} problems to {folder}, listed in index.csv. Put the coefficients for "
        "0001.csv in answers/0001.txt, and so on, then grade the folder with --grade."
    )
    return Outcome(paths, lambda: print(message), lambda: {"files": [str(p) for p in paths]})


def _own_problems(args: argparse.Namespace) -> Iterator[tuple[Any, Any]]:
    for path in args.problems:
        from lsqverify.files.dataset import load
        from lsqverify.files.request import Request

        problem = load([Path(path)], Request(target=args.target)).problem
        if not problem.has_rows:
            raise InputError(f"{path} is too large for an audit. Use lsqverify check for it.")
        yield problem.X, problem.y


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """A bar in a terminal, and a line now and then in a log."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            line = bar.add_task("Auditing", total=None)
            yield lambda done, total: bar.update(line, completed=min(done, total - 1), total=total)
        return
    due = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _LOG_SECONDS
            stage = f" of {total:,} problems" if done <= total else " problems, examining failures"
            print(f"Auditing: {done:,}{stage}", file=sys.stderr, flush=True)

    yield log


def _survey(args: argparse.Namespace, named: int, keywords: dict[str, Any]) -> "Comparison":
    from lsqverify.audits import Options, survey
    from lsqverify.solvers.specimens import specimens_for

    solvers = args.solvers
    if not named:
        solvers = specimens_for(Options.from_keywords(keywords).task)
        keywords = {"examples": SURVEY_EXAMPLES, "envelope": False, **keywords}
    problems = list(_own_problems(args))
    with _progress() as progress:
        return survey(
            solvers,
            commands=args.command,
            protocol=args.protocol,
            replay=args.replay,
            problems=problems,
            nist=args.nist,
            workers=args.workers,
            timeout=args.timeout,
            progress=progress,
            **keywords,
        )
