"""The `lsqverify` entry point. Exit status: 0 passed, 1 failed, 2 bad input, 3 a weak pass."""

import argparse
import io
import json
import os
import shlex
import sys
from collections.abc import Sequence

from lsqverify import __version__
from lsqverify.cli import audit, derive, fit
from lsqverify.cli.outcome import Outcome
from lsqverify.cli.outputs import require_safe_outputs
from lsqverify.errors import LsqverifyError
from lsqverify.memory import collect_garbage_seldom
from lsqverify.reporting import report

PASSED, FAILED, BAD_INPUT, WEAK, INTERRUPTED = 0, 1, 2, 3, 130


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lsqverify", description="Tell whether a least-squares answer is right, and why not."
    )
    parser.add_argument("--version", action="version", version=f"lsqverify {__version__}")
    parser.set_defaults(inputs=lambda args: [])
    commands = parser.add_subparsers(
        title="commands", dest="command_name", required=True, metavar="COMMAND"
    )
    for module in (audit, fit, derive):
        module.add_parsers(commands)
    return parser


def start() -> int:
    """`main`, in a process that does nothing else."""
    collect_garbage_seldom()
    return main()


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    args = build_parser().parse_args(words)
    try:
        require_safe_outputs(args)
        outcome = args.run(args)
        _show(outcome, args.json)
        if args.report is not None:
            report(outcome.result, args.report, command=shlex.join(["lsqverify", *words]))
    except LsqverifyError as error:
        print(f"lsqverify: {error}", file=sys.stderr)
        return BAD_INPUT
    except MemoryError:
        print("lsqverify: There is not enough memory for this input.", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    if not outcome.passed:
        return FAILED
    return WEAK if outcome.weak else PASSED


def _show(outcome: Outcome, as_json: bool) -> None:
    """A reader that stops early, as `head` does, changes neither the status nor the report."""
    try:
        if as_json:
            print(json.dumps(outcome.to_json(), indent=2, allow_nan=False))
        else:
            outcome.show()
        sys.stdout.flush()
    except (BrokenPipeError, SystemExit):  # rich turns the first into the second.
        # Python flushes once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
