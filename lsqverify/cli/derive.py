"""`lsqverify derive`."""

import argparse
from typing import TYPE_CHECKING, Any

from lsqverify.cli.fit import input_files, run_solve
from lsqverify.cli.fit_options import add_data_options
from lsqverify.cli.outcome import Outcome, finish_parser
from lsqverify.errors import InputError

if TYPE_CHECKING:
    from lsqverify.symbolic import Derivation

DIGITS_SHOWN = 30
_DEFAULTS: dict[str, dict[str, Any]] = {
    "ridge": {"ridge": "1"},
    "ridge-dual": {"ridge": "1"},
    "lasso": {"lasso": "1"},
    "elastic-net": {"ridge": "1", "lasso": "1"},
    "nnls": {"nonnegative": True},
    "polynomial": {"degree": 2},
}
"""What a named result sets for --data, where the options leave it open."""
_PARTS = {
    "ridge": {"ridge"},
    "lasso": {"lasso"},
    "elastic-net": {"ridge", "lasso"},
    "nnls": {"nonnegative"},
    "bounded": {"lower", "upper"},
}


def add_parsers(commands: Any) -> None:
    parser = commands.add_parser(
        "derive",
        help="print a checked derivation, or settle a claim",
        description="Derive a named result or your own objective, or settle your own claim. "
        "With --data, end with the formula's value for those data, exactly and in floating point. "
        "With no arguments, list the named results.",
    )
    what = parser.add_mutually_exclusive_group()
    what.add_argument("name", nargs="?", metavar="NAME", help="a result, such as ridge")
    what.add_argument("--objective", metavar="TEXT", help='such as "||y - Xb||^2 + lambda ||b||^2"')
    what.add_argument("--claim", metavar="TEXT", help="such as \"(AB)' = B'A'\"")
    what.add_argument("--write", metavar="FOLDER", help="check every result, and write its page")
    repeated: dict[str, Any] = {"action": "append", "default": [], "metavar": "TEXT"}
    parser.add_argument("--declare", **repeated, help='shapes, such as "A: n x p; u, v: p"')
    parser.add_argument("--assume", **repeated, help='hypotheses, such as "A full column rank"')
    parser.add_argument("--unknown", metavar="LETTERS", help='what to minimise over, as in "a, b"')
    parser.add_argument(
        "--format", choices=("text", "markdown", "latex"), default="text", help="how to print it"
    )
    add_data_options(parser, "--data")
    finish_parser(parser, run)
    parser.set_defaults(inputs=lambda args: input_files(args) if args.data else ())


def _data_defaults() -> dict[str, Any]:
    parser = argparse.ArgumentParser()
    add_data_options(parser, "--data")
    return vars(parser.parse_args([]))


def run(args: argparse.Namespace) -> Outcome:
    from lsqverify.symbolic import derive

    keys = ("name", "objective", "claim", "declare", "assume", "unknown", "degree", "data")
    options = {key: getattr(args, key) for key in keys if getattr(args, key) not in (None, [])}
    for key, default in _data_defaults().items():
        if not args.data and key != "degree" and getattr(args, key) != default:
            raise InputError(f"--{key.replace('_', '-')} goes with --data.")
    if not options:
        if args.report:
            raise InputError("--report needs a NAME, an --objective or a --claim.")
        return _listing() if args.write is None else _pages(args.write)
    if args.write is not None:
        raise InputError(f"--write takes the whole library, so --{min(options)} does not apply.")
    derivation = _on_data(args, options) if options.pop("data", None) else derive(**options)
    render = {"markdown": derivation.to_markdown, "latex": derivation.to_latex}
    printed = render[args.format]() if args.format in render else str(derivation)
    # The library's pages of counterexamples are meant to refute; only a user's claim can fail.
    passed = args.claim is None or bool(derivation)
    return Outcome(derivation, lambda: print(printed.rstrip()), derivation.to_dict, passed)


def _on_data(args: argparse.Namespace, options: dict[str, Any]) -> "Derivation":
    from lsqverify.fits.fit import Fit
    from lsqverify.symbolic import derive
    from lsqverify.symbolic.ingredients import Ingredients

    if args.name != "polynomial":
        options.pop("degree", None)
    derivation = derive(**options) if options else None
    settings, defaults = vars(args) | {"path": False}, _data_defaults()
    if args.glmnet is None and args.lm_ridge is None:
        implied = _DEFAULTS.get(args.name, {})
        settings |= {key: implied[key] for key in implied if settings[key] == defaults[key]}
    fit = run_solve(argparse.Namespace(**settings)).result
    assert isinstance(fit, Fit)
    problem = fit.problem
    parts = {part for part, present in Ingredients.of(problem)._asdict().items() if present}
    # These pages leave out the intercept and all else, so data that have more get their own.
    if derivation is None or (args.name in _PARTS and _PARTS[args.name] < parts):
        derivation = derive(problem)
    return derivation.tried_on(problem, args.digits or DIGITS_SHOWN)


def _listing() -> Outcome:
    from lsqverify.symbolic import LIBRARY

    about = {name: result.about for name, result in LIBRARY.items()}
    width = max(map(len, about))
    lines = [f"{name:{width}}  {words}" for name, words in about.items()]
    return Outcome(about, lambda: print(*lines, sep="\n"), lambda: {"results": about})


def _pages(folder: str) -> Outcome:
    from lsqverify.symbolic.pages import write_library

    paths = [str(path) for path in write_library(folder)]
    message = f"Checked the library, and wrote {len(paths)} pages into {folder}."
    return Outcome(paths, lambda: print(message), lambda: {"pages": paths})
