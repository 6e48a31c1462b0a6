"""`lsqverify audit`."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsqverify.cli.outcome import Outcome, finish_parser
from lsqverify.errors import InputError

if TYPE_CHECKING:
    from lsqverify.audits import Comparison

SURVEY_EXAMPLES = 400
"""For each built-in solver, when none is named."""


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


_SWITCH: dict[str, Any] = {"action": "store_true"}
_LIST: dict[str, Any] = {"action": "extend", "type": _names, "metavar": "A,B"}
_KEYWORDS: dict[str, tuple[str, dict[str, Any]]] = {
    "model": ("ols (default), wls, ridge, polynomial, lasso, elastic-net or nnls", {}),
    "weights": ("the solver takes w after y", _SWITCH),
    "intercept": ("the solver fits a constant, and returns it first", _SWITCH),
    "polynomial": ("add this to the model: the solver takes x and a degree", _SWITCH),
    "through_origin": ("the polynomial has no constant", _SWITCH),
    "ridge": ("add a ridge penalty to the model", _SWITCH),
    "lasso": ("add a lasso penalty to the model", _SWITCH),
    "nonnegative": ("add this to the model: no slope may be negative", _SWITCH),
    "precision": ("float64 (default) or float32", {}),
    "penalty_scale": ("what the solver divides the squared error by: 1, 2, n or 2n", {}),
    "seed": ("the same seed gives the same audit (default 0)", {"type": int}),
    "examples": ("problems for each solver (default 1000)", {"type": int, "metavar": "N"}),
    "expect": ("the lowest grade that passes (default forward-stable)", {"metavar": "GRADE"}),
    "promised_digits": ("hold the solver to so many digits", {"type": float, "metavar": "N"}),
    "full_rank_only": ("leave out problems with dependent columns", _SWITCH),
    "max_condition": ("leave out larger condition numbers", {"type": float, "metavar": "K"}),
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

    yield args.replay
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
        passed=result.passed or not judged,
    )


def _check_combination(args: argparse.Namespace, named: int, keywords: dict[str, Any]) -> None:
    saves = [path for path in (args.save, args.save_counterexample) if path]
    if named and (args.export or args.grade):
        raise InputError("--export and --grade are for a tool that is run apart. Name no solver.")
    if args.grade and keywords:
        raise InputError("--grade takes its options from the folder. Give them to --export.")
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


def _survey(args: argparse.Namespace, named: int, keywords: dict[str, Any]) -> "Comparison":
    from rich.console import Console
    from rich.progress import Progress

    from lsqverify.audits import Options, survey
    from lsqverify.solvers.specimens import specimens_for

    solvers = args.solvers
    if not named:
        solvers = specimens_for(Options.from_keywords(keywords).task)
        keywords = {"examples": SURVEY_EXAMPLES, **keywords}
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        line = bar.add_task("Auditing", total=None)
        return survey(
            solvers,
            commands=args.command,
            protocol=args.protocol,
            replay=args.replay,
            nist=args.nist,
            workers=args.workers,
            timeout=args.timeout,
            progress=lambda done, total: bar.update(line, completed=done, total=total),
            **keywords,
        )
