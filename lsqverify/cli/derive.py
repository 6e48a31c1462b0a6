"""`lsqverify derive`."""

import argparse
from typing import Any

from lsqverify.cli.outcome import Outcome, finish_parser
from lsqverify.errors import InputError


def add_parsers(commands: Any) -> None:
    parser = commands.add_parser(
        "derive",
        help="print a checked derivation, or settle a claim",
        description="Derive a named result or your own objective, or settle your own claim. "
        "With no arguments, list the named results.",
    )
    what = parser.add_mutually_exclusive_group()
    what.add_argument("name", nargs="?", metavar="NAME", help="a result, such as ridge")
    what.add_argument("--objective", metavar="TEXT", help='such as "sq(y - X*b) + lam*sq(b)"')
    what.add_argument("--claim", metavar="TEXT", help="such as \"(A*B)' = B'*A'\"")
    what.add_argument("--write", metavar="FOLDER", help="check every result, and write its page")
    repeated: dict[str, Any] = {"action": "append", "default": [], "metavar": "TEXT"}
    parser.add_argument("--declare", **repeated, help='shapes, such as "A: n x p; u, v: p"')
    parser.add_argument("--assume", **repeated, help='hypotheses, such as "A full column rank"')
    parser.add_argument("--unknown", metavar="LETTER", help="what to minimise over (default: b)")
    parser.add_argument("--degree", type=int, metavar="K", help="for polynomial (default: 2)")
    parser.add_argument(
        "--format", choices=("text", "markdown", "latex"), default="text", help="how to print it"
    )
    finish_parser(parser, run)


def run(args: argparse.Namespace) -> Outcome:
    from lsqverify.symbolic import derive

    keys = ("name", "objective", "claim", "declare", "assume", "unknown", "degree")
    options = {key: getattr(args, key) for key in keys if getattr(args, key) not in (None, [])}
    if not options:
        if args.report:
            raise InputError("--report needs a NAME, an --objective or a --claim.")
        return _listing() if args.write is None else _pages(args.write)
    if args.write is not None:
        raise InputError(f"--write takes the whole library, so --{min(options)} does not apply.")
    derivation = derive(**options)
    render = {"markdown": derivation.to_markdown, "latex": derivation.to_latex}
    printed = render[args.format]() if args.format in render else str(derivation)
    # The library's pages of counterexamples are meant to refute; only a user's claim can fail.
    passed = args.claim is None or bool(derivation)
    return Outcome(derivation, lambda: print(printed.rstrip()), derivation.to_dict, passed)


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
