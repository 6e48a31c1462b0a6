"""Audits in worker processes: on all cores, and safe from a solver that hangs or crashes."""

import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import partial
from math import inf
from typing import Unpack

from lsqverify.arguments import positive_number, whole_number
from lsqverify.audits.conduct import conduct
from lsqverify.audits.options import Keywords, Options
from lsqverify.audits.results.audit import Audit, Comparison
from lsqverify.audits.stored.own import OwnProblem
from lsqverify.audits.stored.saved import load_problems
from lsqverify.audits.subject import Subject
from lsqverify.audits.trials.attempt import Attempt, judge
from lsqverify.audits.trials.calling import Reply
from lsqverify.audits.trials.jobs import Job
from lsqverify.audits.workers.worker import SolverText, decode, encode
from lsqverify.errors import InputError, LsqverifyError
from lsqverify.saving import PathLike
from lsqverify.solvers.process import LineProcess, how_it_ended

LOADING_SECONDS = 120
_FIRST_CALL_FACTOR = 3
"""A first call may have to import or compile."""
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; import lsqverify.audits.workers.worker as w; w.main()"
)


def survey(
    solvers: Sequence[str] = (),
    model: str = "ols",
    *,
    commands: Sequence[str] = (),
    protocol: int = 1,
    replay: PathLike | None = None,
    problems: Sequence[OwnProblem] = (),
    nist: PathLike | bool = False,
    workers: int | None = None,
    timeout: float = 10.0,
    progress: Callable[[int, int], None] | None = None,
    **keywords: Unpack[Keywords],
) -> Comparison:
    """Audit solvers given as text, and programs given as commands, side by side.

    Each call has `timeout` seconds. `replay` names a saved file, which supplies the problems and
    the options. `progress` is told how many problems are done, and how many were planned. Shrinking
    and the search for an envelope take the first past the second.
    """
    sources = _sources(solvers, commands, protocol)
    workers = _cores() if workers is None else whole_number(workers, "workers", 1)
    timeout = positive_number(timeout, "timeout")
    if replay is not None and (keywords or problems or model != "ols"):
        given = ", ".join(keywords) or ("problems" if problems else "model")
        raise InputError(f"A replay takes its options from {replay}. Leave out {given}.")
    options, stored = (
        (Options.from_keywords({"model": model, **keywords}), [])
        if replay is None
        else load_problems(replay)
    )
    crew = _Crew(options, timeout)
    threads, conductors = ThreadPoolExecutor(workers), ThreadPoolExecutor(workers)

    def audit_of(source: SolverText, subject: Subject) -> Audit:
        def run(jobs: Sequence[Job]) -> list[list[Attempt]]:
            return [attempts for _, attempts in threads.map(partial(crew.run, source), jobs)]

        return conduct(subject, run, stored, problems, nist)

    try:
        # Loading starts the workers, so there is a load for each even with fewer solvers.
        loads = [*sources, *sources[:1] * (workers - len(sources))]
        subjects = [subject for subject, _ in threads.map(crew.run, loads)][: len(sources)]
        planned = sum(len(stored) or sum(p.count for p in s.options.plan()) for s in subjects)
        futures = [
            conductors.submit(audit_of, *pair) for pair in zip(sources, subjects, strict=True)
        ]
        while wait(futures, timeout=0.1, return_when=FIRST_EXCEPTION).not_done:
            for future in (future for future in futures if future.done()):
                future.result()  # Raises what stopped it.
            if progress:
                progress(crew.tried, planned)
        audits = tuple(future.result() for future in futures)
    except BaseException:
        crew.dismiss(grace=0)
        raise
    else:
        crew.dismiss(grace=1)
    finally:
        threads.shutdown(cancel_futures=True)
        conductors.shutdown(cancel_futures=True)
    return Comparison(audits)


def _sources(solvers: Sequence[str], commands: Sequence[str], protocol: int) -> list[SolverText]:
    sources = []
    for texts, is_command in ((solvers, False), (commands, True)):
        for text in texts if isinstance(texts, list | tuple) else [texts]:
            if not isinstance(text, str):
                raise InputError(
                    f"A survey loads each solver in another process, so it cannot take {text!r}. "
                    'Give a known name, "module:function" or "file.py:function", or call audit().'
                )
            sources.append(SolverText(text, is_command, protocol))
    if not sources:
        raise InputError("There is nothing to survey. Give a solver or a command.")
    return sources


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class _Crew:
    """One worker process for each thread that calls `run`, replaced when it is lost."""

    def __init__(self, options: Options, timeout: float) -> None:
        self._options, self._timeout = options, timeout
        self._processes: dict[int, LineProcess] = {}
        self._warm: set[tuple[LineProcess, SolverText]] = set()
        self._lock = threading.Lock()
        self._dismissed = False
        self.tried = 0

    def dismiss(self, grace: float) -> None:
        with self._lock:
            self._dismissed = True
            processes = list(self._processes.values())
        for process in processes:
            process.stop(grace)

    def _process(self) -> LineProcess:
        with self._lock:
            if self._dismissed:
                raise LsqverifyError("The survey was stopped.")
            if threading.get_ident() not in self._processes:
                command = [sys.executable, "-c", _START, *map(str, sys.path)]
                self._processes[threading.get_ident()] = LineProcess(command, sys.maxsize)
            return self._processes[threading.get_ident()]

    def run(self, source: SolverText, job: Job | None = None) -> tuple[Subject, list[Attempt]]:
        process = self._process()
        process.send(encode("job", (source, self._options, self._timeout, job)))
        subject, calling = None, None
        attempts: list[Attempt] = []
        allowed: float = LOADING_SECONDS
        deadline = time.monotonic() + allowed
        while not self._dismissed:
            line = process.receive(0.1)
            if line == "" or (line is None and time.monotonic() > deadline):
                break
            tag = line and line.partition(" ")[0]
            if line and tag == "calling":
                # A command has a clock of its own, and says more than this one could.
                allowed = self._timeout * (
                    1 if (process, source) in self._warm else _FIRST_CALL_FACTOR
                )
                self._warm.add((process, source))
                calling, deadline = line, inf if source.is_command else time.monotonic() + allowed
            elif tag == "returned":
                deadline = inf
            elif line and tag == "subject":
                subject, deadline = decode(line), inf
            elif line and tag == "attempt":
                attempts.append(decode(line))
                self.tried += 1
            elif line and tag == "error":
                raise decode(line)
            elif subject and tag == "done":
                return subject, attempts
        if self._dismissed:
            raise LsqverifyError("The survey was stopped.")
        with self._lock:
            del self._processes[threading.get_ident()]
        reply = _reply_of_lost(process, hung_after=allowed if line is None else None)
        if subject is None or calling is None:
            raise InputError(f"{source.text} could not be loaded. {reply.detail}")
        return subject, [*attempts, judge(decode(calling), reply, subject.options)]


def _reply_of_lost(process: LineProcess, hung_after: float | None) -> Reply:
    status = process.stop(grace=0 if hung_after else 1)
    if hung_after:
        return Reply(failure="hung", detail=f"There was no answer in {hung_after:g} s.")
    said = "".join(process.errors).strip()
    ending = f" Its standard error ended with {said!r}." if said else ""
    return Reply(failure="died", detail=f"The process ended {how_it_ended(status)}.{ending}")
