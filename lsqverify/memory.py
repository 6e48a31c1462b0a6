"""Spare the process needless work on its memory."""

import atexit
import gc
from functools import cache

_LARGE_BLOCK = 30_000_000
"""Bytes. glibc takes no notice of a block over 32 MiB."""
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


@cache
def keep_freed_memory() -> None:
    """glibc hands freed memory back to the system, unless it has once freed a larger block.

    Each chunk of work would then wait for fresh pages, which can take a third of its time.
    """
    bytes(_LARGE_BLOCK)


def collect_garbage_seldom() -> None:
    """For a process of our own. Most of its objects are modules and problems, which are kept."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # so that the last collection passes over them too
