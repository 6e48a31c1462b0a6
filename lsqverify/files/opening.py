"""One refusal for any file that cannot be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lsqverify.errors import InputError, LsqverifyError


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
