"""One refusal for any file that cannot be read, even if it crashes the library that reads it."""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from lsqverify.errors import InputError, LsqverifyError

_CHILD = """
import pickle, pkgutil, sys
reader, path, options = pickle.load(sys.stdin.buffer)
try:
    pickle.dump(pkgutil.resolve_name(reader)(path, **options), sys.stdout.buffer)
except Exception as error:
    sys.exit(str(error) or type(error).__name__)
"""


@contextmanager
def reading(path: Path, kind: str, remedy: str = "Save it again.") -> Iterator[None]:
    """Turn a library's complaint about a file, whose type nobody documents, into a refusal."""
    try:
        yield
    except (LsqverifyError, MemoryError):
        raise
    except Exception as error:
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"Cannot read {path} as {kind}: {reason.rstrip('.')}. {remedy}") from error


def read_apart(reader: str, path: Path, **options: str) -> Any:
    """What a function such as "scipy.io:loadmat" reads, in a process of its own.

    Such readers are written in C, and a damaged file can make them abort the process.
    """
    status = path.stat()
    return _read_once(reader, path, (status.st_size, status.st_mtime_ns), **options)


@lru_cache(maxsize=1)  # `check` opens its data again for each model that it tries
def _read_once(reader: str, path: Path, version: object, **options: str) -> Any:
    task = pickle.dumps((reader, path, options))
    # -P keeps the user's own modules in the current folder from being imported.
    child = subprocess.run([sys.executable, "-P", "-c", _CHILD], input=task, capture_output=True)
    if child.returncode:
        said = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ValueError(said if child.returncode == 1 else "it is damaged, and crashed its reader")
    return pickle.loads(child.stdout)
