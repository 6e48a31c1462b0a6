"""A child process that is spoken to in lines, never blocks its caller and never outlives it."""

import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from queue import Empty, Full, Queue, SimpleQueue
from subprocess import DEVNULL, PIPE, Popen
from typing import IO

LONGEST_LINE = 1 << 22
"""Characters in a line of output. This bounds the memory that a runaway program can take."""

# Leads the child's process group and kills all of it once its own input ends. The system closes
# that pipe however this process dies, so even SIGKILL leaves nothing behind.
_WATCHDOG = ("/bin/sh", "-c", "read line; kill -9 0")


class LineProcess:
    def __init__(self, arguments: Sequence[str], longest_line: int = LONGEST_LINE) -> None:
        watchdog = None
        if sys.platform != "win32":
            watchdog = Popen(_WATCHDOG, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0)
        try:
            self._child = child = Popen(
                arguments,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                encoding="utf-8",
                errors="replace",
                process_group=watchdog.pid if watchdog else None,
            )
        except OSError:
            if watchdog:
                watchdog.communicate()
            raise
        self._input: SimpleQueue[str | None] = SimpleQueue()
        self._output: Queue[str] = Queue(maxsize=64)
        self.errors: deque[str] = deque(maxlen=5)
        """The last lines of standard error."""
        stopped = threading.Event()
        _spawn(_write, child.stdin, self._input)
        _spawn(_read_output, child.stdout, self._output, stopped, longest_line)
        self._error_reader = _spawn(_read_errors, child.stderr, self.errors)
        self._stop = weakref.finalize(self, _kill, child, watchdog, self._input, stopped)

    def send(self, text: str) -> None:
        self._input.put(text)

    def receive(self, timeout: float) -> str | None:
        """The next line, "" once the output has ended, or None if nothing came in time."""
        try:
            # Look up now and then: a descendant may hold the pipe open after the child's death.
            return self._output.get(timeout=min(timeout, 0.5))
        except Empty:
            return None if self._child.poll() is None or not self._output.empty() else ""

    def stop(self, grace: float = 0.0) -> int:
        """End the input, allow `grace` seconds, kill what is left and return the exit status."""
        self._input.put(None)
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(grace)
        self._stop()
        self._error_reader.join(1.0)
        return self._child.returncode


def _spawn(target: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, daemon=True)
    thread.start()
    return thread


def _write(pipe: IO[str], texts: SimpleQueue[str | None]) -> None:
    # A broken pipe means that the child is dead, which the reading side reports.
    with suppress(OSError), pipe:
        for text in iter(texts.get, None):
            pipe.write(text)
            pipe.flush()


def _read_output(pipe: IO[str], lines: Queue[str], stopped: threading.Event, longest: int) -> None:
    with pipe:
        line = None
        while line != "" and not stopped.is_set():
            line = pipe.readline(longest)
            while not stopped.is_set():
                with suppress(Full):
                    lines.put(line, timeout=0.1)
                    break


def _read_errors(pipe: IO[str], lines: deque[str]) -> None:
    with pipe:
        lines.extend(iter(partial(pipe.readline, 200), ""))


def _kill(
    child: Popen[str],
    watchdog: Popen[bytes] | None,
    texts: SimpleQueue[str | None],
    stopped: threading.Event,
) -> None:
    stopped.set()
    texts.put(None)
    child.kill()
    if watchdog:
        watchdog.communicate(b"\n")
    child.wait()


def how_it_ended(status: int) -> str:
    return f"on signal {-status}" if status < 0 else f"with status {status}"
