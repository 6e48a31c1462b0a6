"""What exactness assumes of the machine, and how work is shared among its cores."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from lsqverify.errors import LsqverifyError

BLOCK_ROWS = 2040
"""Sums of this many products of digits stay below 2^53. Not 2048, which thrashes the cache."""
PASS_ROWS = 1000 * BLOCK_ROWS
"""Sums of this many fit an int64."""

T = TypeVar("T")
Job = TypeVar("Job")
_limit_lock = threading.RLock()
_thread_counts: list[int] = []
"""What each BLAS had before the hold, and empty outside one."""

if sys.platform != "win32":  # a child forked during another thread's hold would wait for ever
    os.register_at_fork(
        before=_limit_lock.acquire,
        after_in_parent=_limit_lock.release,
        after_in_child=_limit_lock.release,
    )


def require_gradual_underflow() -> None:
    # Any library built with -ffast-math can switch this off, at any time.
    if sys.float_info.min / 4 * 4 != sys.float_info.min:
        raise LsqverifyError(
            "This process flushes subnormal numbers to zero, so nothing can be certified in it. "
            "The usual cause is an imported library that was built with -ffast-math."
        )


@cache
def require_classical_products() -> None:
    """Refuse a BLAS that rounds the largest sums of digits, as one in reduced precision would."""
    generator = np.random.default_rng(0)
    digits = (1 << 21) - generator.integers(0, 1 << 10, (48, BLOCK_ROWS))
    probe = generator.integers(0, 1 << 62, 48) | 1
    expected = digits @ (probe @ digits)  # modulo 2^64, without BLAS
    floats = digits.astype(np.float64)
    with held_to_one_thread():
        in_pieces = np.sum([piece[:12] @ piece.T for piece in np.array_split(floats, 5, 1)], 0)
        products = floats @ floats.T, floats @ floats.copy().T, in_pieces
    for product in products:
        if not np.array_equal(product.astype(np.int64) @ probe, expected[: len(product)]):
            raise LsqverifyError(
                "NumPy's BLAS rounded a product that IEEE double arithmetic gives exactly, so "
                "nothing can be certified with it. Use OpenBLAS, MKL or Accelerate."
            )


@cache
def _controller() -> Any:
    return ThreadpoolController().select(user_api="blas")


@cache
def has_direct_kernel() -> bool:
    """Whether small products skip BLAS's copying of their factors. It affects only speed."""
    kernels = {library.get("architecture") for library in _controller().info()}
    return bool(kernels & {"SkylakeX", "Cooperlake", "SapphireRapids"})


@contextmanager
def held_to_one_thread(wanted: bool = True) -> Iterator[None]:
    """Once woken, OpenBLAS's threads spin for a tenth of a second, and slow down our own."""
    if not wanted:
        yield
        return
    with _limit_lock:
        if _thread_counts:  # only the outermost hold restores, however the inner ones end
            yield
            return
        libraries = _controller().lib_controllers
        counts = [library.num_threads for library in libraries]

        def restore() -> None:
            _thread_counts.clear()
            for library, count in zip(libraries, counts, strict=True):
                library.set_num_threads(count)

        try:
            _thread_counts.extend(counts)
            for library in libraries:
                library.set_num_threads(1)
            yield
            restore()
        except BaseException:  # unlike `finally`, this covers a Ctrl-C during the restoring
            restore()
            raise


def on_every_core(work: Callable[[Iterator[Job]], T], jobs: Sequence[Job]) -> list[T]:
    """Call `work` on each thread that BLAS would have used, with BLAS held to one.

    Each job goes to the first thread that asks for it.
    """
    if len(jobs) < 2:
        return [work(iter(jobs))]
    waiting = deque(jobs)
    results: list[T] = []
    errors: list[BaseException] = []

    def take_turns() -> Iterator[Job]:
        with suppress(IndexError):
            while True:
                yield waiting.popleft()

    def share() -> None:
        try:
            results.append(work(take_turns()))
        except BaseException as error:
            errors.append(error)
            waiting.clear()

    with held_to_one_thread():
        # threadpoolctl lets only one thread set OpenBLAS's limit, and ignores the others.
        held = all(library.num_threads == 1 for library in _controller().lib_controllers)
        count = min(len(jobs), max(_thread_counts, default=1)) if held else 1
        # Not a pool, which refuses work once the main thread has ended.
        others = [threading.Thread(target=share, daemon=True) for _ in range(count - 1)]
        try:
            with suppress(RuntimeError):  # no thread can start: this one does all the work
                for thread in others:
                    thread.start()
            share()
        finally:
            waiting.clear()
            for thread in filter(threading.Thread.is_alive, others):
                thread.join()
    if errors:
        raise errors[0]
    return results
