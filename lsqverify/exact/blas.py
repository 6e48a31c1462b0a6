"""What exactness assumes of the machine, and how work is shared among its cores."""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from lsqverify.errors import LsqverifyError

BLOCK_ROWS = 2040
"""Sums of this many products of digits stay below 2^53. Not 2048, which thrashes the cache."""

T = TypeVar("T")
_limit_lock = threading.RLock()
_thread_counts: list[int] = []
"""What BLAS had before each of the nested holds."""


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
        products = floats @ floats.T, floats @ floats.copy().T
    for product in products:
        if not np.array_equal(product.astype(np.int64) @ probe, expected):
            raise LsqverifyError(
                "NumPy's BLAS rounded a product that IEEE double arithmetic gives exactly, so "
                "nothing can be certified with it. Use OpenBLAS, MKL or Accelerate."
            )


@cache
def _controller() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def held_to_one_thread(wanted: bool = True) -> Iterator[None]:
    """Once woken, OpenBLAS's threads spin for a tenth of a second, and slow down our own."""
    if not wanted:
        yield
        return
    with _limit_lock:
        _thread_counts.append(
            max((b.num_threads for b in _controller().lib_controllers), default=1)
        )
        try:
            with _controller().limit(limits=1):
                yield
        finally:
            _thread_counts.pop()


def on_every_core(work: Callable[[], T], most: int, cancel: Callable[[], None]) -> list[T]:
    """Call `work` once on each thread that BLAS would have used, with BLAS held to one."""
    if most < 2:
        return [work()]
    with held_to_one_thread(), ThreadPoolExecutor(most) as pool:
        others = [pool.submit(work) for _ in range(min(most, _thread_counts[0]) - 1)]
        try:
            return [work(), *(other.result() for other in others)]
        finally:
            cancel()
