"""The `lsqverify` entry point. Exit status: 0 passed, 1 failed, 2 bad input."""

import argparse
import json
import sys
from collections.abc import Sequence

from lsqverify import __version__
from lsqverify.cli import audit, derive, fit
from lsqverify.errors import LsqverifyError

INTERRUPTED = 130


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lsqverify", description="Tell whether a least-squares answer is right, and why not."
    )
    parser.add_argument("--version", action="version", version=f"lsqverify {__version__}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for module in (audit, fit, derive):
        module.add_parsers(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    try:
        outcome = args.run(args)
        if args.json:
            print(json.dumps(outcome.to_json(), indent=2, allow_nan=False))
        else:
            outcome.show()
    except LsqverifyError as error:
        print(f"lsqverify: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0 if outcome.passed else 1
