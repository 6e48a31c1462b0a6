"""Refuse, before the work starts, any output that could not be written or would destroy a file."""

import argparse
import os

from lsqverify.errors import InputError
from lsqverify.reporting import require_format, require_writable

_OPTIONS = ("--report", "--save", "--save-counterexample", "--save-moments")


def require_safe_outputs(args: argparse.Namespace) -> None:
    """A command that reads files lists them by the parser default `inputs`."""
    given = {option: getattr(args, option[2:].replace("-", "_"), None) for option in _OPTIONS}
    outputs = {option: path for option, path in given.items() if path is not None}
    named = args.inputs(args) if outputs else ()
    inputs = [name for name in named if name and os.path.exists(name)]
    taken: dict[str, str] = {}
    for option, path in outputs.items():
        if os.path.exists(path) and any(os.path.samefile(path, name) for name in inputs):
            raise InputError(f"{option} {path} would overwrite an input. Choose another name.")
        if (first := taken.setdefault(os.path.realpath(path), option)) != option:
            raise InputError(f"{first} and {option} name the same file. Choose two names.")
        require_writable(path)
    if not outputs.get("--save-moments", ".json").lower().endswith(".json"):
        raise InputError("--save-moments needs a name that ends in .json, to be read back by.")
    if args.report is not None:
        require_format(args.report)
