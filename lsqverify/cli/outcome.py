"""What a command hands back to `main`, and the options that every command shares."""

import argparse
from collections.abc import Callable
from typing import Any, NamedTuple


class Outcome(NamedTuple):
    result: object
    """What `--report` renders."""
    show: Callable[[], None]
    """Prints the result for a person."""
    to_json: Callable[[], dict[str, Any]]
    passed: bool = True
    weak: bool = False
    """Nothing failed, but the answer cannot be relied on, or the audit ran out of time."""


def finish_parser(
    parser: argparse.ArgumentParser, run: Callable[[argparse.Namespace], Outcome]
) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument(
        "--report", metavar="FILE", help="write a report: .html, .md, .json, .pdf or .tex"
    )
    parser.set_defaults(run=run)
