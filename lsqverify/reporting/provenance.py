"""What it takes to make a report again. It holds no date, host name or path of its own."""

import hashlib
import platform
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.metadata import version

import numpy as np
from threadpoolctl import threadpool_info

from lsqverify import __version__

_LIBRARIES = ("numpy", "scipy", "python-flint", "mpmath", "sympy", "hypothesis")


def _versions() -> dict[str, str]:
    own = {"lsqverify": __version__, "Python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES}


def _blas() -> str:
    built = np.show_config(mode="dicts")["Build Dependencies"]["blas"]
    kernels = sorted({pool.get("architecture") or "" for pool in threadpool_info()} - {""})
    name = f"{built.get('name', 'unknown')} {built.get('version', '')}".strip()
    return name + "".join(f", {kernel} kernels" for kernel in kernels)


@dataclass(frozen=True)
class Provenance:
    command: str
    hashed: str
    """What `sha256` is the hash of."""
    sha256: str
    seed: int | None = None
    answer_sha256: str | None = None
    versions: dict[str, str] = field(default_factory=_versions)
    blas: str = field(default_factory=_blas)
    platform: str = field(default_factory=lambda: f"{platform.system()} {platform.machine()}")


def digest(parts: Iterable[object]) -> str:
    """Of arrays by their shapes and bytes, and of anything else by its text."""
    running = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            running.update(f"{part.shape}{part.dtype}".encode() + part.tobytes())
        else:
            running.update(f"{part!a};".encode())
    return running.hexdigest()


def call(function: str, *arguments: str, **keywords: object) -> str:
    """A line of Python, for a result that no command made. Keywords of None are left out."""
    named = [f"{name}={value!r}" for name, value in keywords.items() if value is not None]
    return f"{function}({', '.join([*arguments, *named])})"
