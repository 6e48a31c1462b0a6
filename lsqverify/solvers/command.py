"""A solver in another language, kept alive as a process and spoken to in the line protocol."""

import shlex
import shutil
import sys
import time
import warnings
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from lsqverify.arguments import positive_number, whole_number
from lsqverify.errors import InputError, LsqverifyError
from lsqverify.solvers.process import LineProcess, how_it_ended
from lsqverify.solvers.protocol import (
    ReplyLine,
    fits_version_1,
    read_numbers,
    read_reply,
    write_request,
)
from lsqverify.solvers.solver import Array, Naming, Solver, SolverDied, SolverHung
from lsqverify.solvers.task import Task

_START_UP_FACTOR = 3
"""The first answer may take this many timeouts, since an interpreter must load."""


class SolverRefused(LsqverifyError):
    """The program replied that it will not solve this problem."""


def split_command(command: str, windows: bool = sys.platform == "win32") -> list[str]:
    """On Windows a backslash belongs to a path, and only double quotes group words."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if windows:
        lexer.escape, lexer.quotes = "", '"'
    try:
        return list(lexer)
    except ValueError as error:
        raise InputError(f"The command {command!r} cannot be split into words: {error}.") from None


def command_solver(command: str, *, timeout: float = 10.0, protocol: int = 1) -> Solver:
    """The program that `command` starts, which has `timeout` seconds for each answer.

    The command is split into words as a shell would split it, but no shell runs it.
    `protocol` is the version of the line protocol that the program reads.
    """
    words = split_command(command)
    if not words:
        raise InputError('The command is empty. Give one such as "Rscript solver.R".')
    if shutil.which(words[0]) is None:
        raise InputError(
            f"The program {words[0]!r} was not found, or is not executable. Install it or give "
            "its path, such as ./solver for one in this folder."
        )
    timeout = positive_number(timeout, "timeout")
    whole_number(protocol, "protocol", 1, 2)

    def build(task: Task) -> _Conversation:
        if protocol == 1 and not fits_version_1(task):
            raise InputError(
                f"Version 1 of the protocol cannot state {task}. Make the program read version 2, "
                "which docs/protocol.md describes, and give --protocol 2."
            )
        return _Conversation(words, task, timeout, protocol)

    python, shell = f"lv.solvers.command_solver({command!r})", ("--command", command)
    naming = Naming(python, shell=shell, is_callable=False, protocol=protocol)
    if protocol != 1:
        python = f"{python[:-1]}, protocol={protocol})"
        naming = replace(naming, python=python, shell=(*shell, "--protocol", str(protocol)))
    # Text has no memory layout, so there is one form of input to try.
    return Solver(command, build, layouts=("c",), naming=naming)


class _Conversation:
    """The plain callable for one task. It starts the program whenever none is running."""

    def __init__(self, words: list[str], task: Task, timeout: float, protocol: int) -> None:
        self._words, self._task, self._timeout, self._protocol = words, task, timeout, protocol
        self._process: LineProcess | None = None
        self._requests = 0

    def __call__(self, *arguments: Any) -> Array | tuple[Array, Array]:
        """The coefficients, with their standard errors if the program gave any."""
        self._requests += 1
        tag = f"lsq{self._requests}"
        values = self._task.named(arguments)
        if self._task.sparse:  # The text lists every entry, and the program leaves out the zeros.
            values["X"] = values["X"].toarray()
        request = write_request(tag, self._task, values, self._protocol)
        allowed = self._timeout * (1 if self._process else _START_UP_FACTOR)
        process = self._process or self._start()
        # Forgotten until it has answered, so that one left in mid-reply is never used again.
        self._process = None
        try:
            process.send(request)
            *earlier, last = _await_answer(process, tag, allowed)
        except BaseException:
            process.stop()
            raise
        self._process = process
        for caution in (line for line in earlier if line.kind == "warn"):
            warnings.warn(caution.text, RuntimeWarning, stacklevel=2)
        if last.kind == "refuse":
            raise SolverRefused(last.text or "The program gave no reason.")
        coef = read_numbers(last.text, self._task)
        errors = [read_numbers(line.text, self._task) for line in earlier if line.kind == "errors"]
        return (coef, errors[-1]) if errors else coef

    def close(self) -> None:
        if self._process:
            self._process.stop(grace=1.0)
            self._process = None

    def _start(self) -> LineProcess:
        try:
            return LineProcess(self._words)
        except OSError as error:
            raise SolverDied(f"{self._words[0]!r} could not be started: {error}.") from None


def _await_answer(process: LineProcess, tag: str, allowed: float) -> list[ReplyLine]:
    """The lines of the reply, up to the one that ends the exchange."""
    deadline = time.monotonic() + allowed
    chatter: deque[str] = deque(maxlen=3)
    earlier: deque[ReplyLine] = deque(maxlen=10)
    while (left := deadline - time.monotonic()) > 0:
        line = process.receive(left)
        if line is None:
            continue
        if not line:
            how = how_it_ended(process.stop(grace=1.0))
            raise SolverDied(f"The program ended {how} before answering.{_said(chatter, process)}")
        reply = read_reply(tag, line)
        if reply is None:
            chatter.append(line[:200])
        elif reply.kind in ("warn", "errors"):
            earlier.append(reply)
        else:
            return [*earlier, reply]
    process.stop()
    raise SolverHung(
        f"The program gave no answer in {allowed:g} s. It must print a whole line that starts "
        f"'{tag} coef' or '{tag} refuse', and flush its output.{_said(chatter, process)}"
    )


def _said(chatter: Iterable[str], process: LineProcess) -> str:
    streams = {"output": "".join(chatter), "standard error": "".join(process.errors.copy())}
    return "".join(
        f" Its {name} ended with {text.strip()!r}." for name, text in streams.items() if text
    )
