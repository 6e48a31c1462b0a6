"""The process in which `survey` runs solvers, and the lines that it exchanges with its parent."""

import base64
import os
import pickle
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import IO, Any

from threadpoolctl import threadpool_limits

from lsqverify.audits.options import Options
from lsqverify.audits.subject import Subject
from lsqverify.audits.trials.attempt import Attempt
from lsqverify.audits.trials.calling import EXCERPT, Reply
from lsqverify.audits.trials.examiner import Examiner
from lsqverify.errors import LsqverifyError
from lsqverify.memory import collect_garbage_seldom
from lsqverify.solvers.command import command_solver
from lsqverify.solvers.resolve import resolve
from lsqverify.solvers.solver import Solver
from lsqverify.strategies.case import Case


@dataclass(frozen=True)
class SolverText:
    """A solver as text, which any process can load."""

    text: str
    is_command: bool = False
    protocol: int = 1

    def load(self, timeout: float) -> Solver:
        if self.is_command:
            return command_solver(self.text, timeout=timeout, protocol=self.protocol)
        return resolve(self.text)


def encode(tag: str, value: object = None) -> str:
    return f"{tag} {base64.b64encode(pickle.dumps(value)).decode()}\n"


def decode(line: str) -> Any:
    return pickle.loads(base64.b64decode(line.partition(" ")[2]))


class _Announcing(Examiner):
    """Says what it is about to solve, so that the parent knows which problem was the last."""

    def __init__(
        self, solver: Solver, options: Options, send: Callable[..., None], stray: IO[bytes]
    ) -> None:
        super().__init__(solver, options)
        self.subject = Subject.of(solver, options)
        self._send, self._stray = send, stray

    def ask(self, case: Case) -> Reply:
        self._send("calling", case)
        self._stray.truncate(0)
        reply = super().ask(case)
        self._send("returned")
        self._stray.seek(0)
        return replace(
            reply, printed=reply.printed or self._stray.read(EXCERPT).decode(errors="replace")
        )


def main() -> None:
    """Answer each line (source, options, timeout, job) with "subject", attempts, and "done"."""
    collect_garbage_seldom()
    with ExitStack() as stack:
        requests = stack.enter_context(open(os.dup(0), encoding="ascii"))
        replies = stack.enter_context(open(os.dup(1), "w", encoding="ascii"))
        # The solver gets streams of its own, so that even compiled code cannot touch the pipes.
        stray = stack.enter_context(tempfile.TemporaryFile("a+b", buffering=0))
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(stray.fileno(), 1)

        def send(tag: str, value: object = None) -> None:
            replies.write(encode(tag, value))
            replies.flush()

        def record(attempt: Attempt) -> None:
            _ = attempt.severity  # Worked out here, while the exact solution is at hand.
            send("attempt", attempt)

        examiners: dict[SolverText, _Announcing] = {}
        for line in requests:
            source, options, timeout, job = decode(line)
            try:
                if source not in examiners:
                    examiner = _Announcing(source.load(timeout), options, send, stray)
                    examiners[source] = stack.enter_context(closing(examiner))
                    threadpool_limits(1)  # Sums, and so audits, must not depend on thread counts.
                    sys.stdout.flush()
                send("subject", examiners[source].subject)
                if job is not None:
                    job.run(examiners[source], record)
                send("done")
            except LsqverifyError as error:
                send("error", error)
            except Exception:
                # Not from a call to the solver, so it must not be reported as the solver's death.
                send("error", RuntimeError(f"A worker failed.\n{traceback.format_exc()}"))
