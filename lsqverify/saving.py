"""Saved files: written whole or not at all, and stamped with a format and a version."""

import json
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from lsqverify.errors import InputError

T = TypeVar("T")
PathLike = str | os.PathLike[str]


def write_whole(path: PathLike, content: str | bytes) -> None:
    target = Path(path)
    partial = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error
    finally:
        if partial.exists():
            partial.unlink()


def stamped(kind: str, version: int, body: Mapping[str, Any]) -> dict[str, Any]:
    return {"format": f"lsqverify-{kind}", "version": version, **body}


def save_json(path: PathLike, kind: str, version: int, body: Mapping[str, Any]) -> None:
    text = json.dumps(stamped(kind, version, body), allow_nan=False, default=vars)
    write_whole(path, text + "\n")


def load_json(path: PathLike, kind: str, version: int) -> dict[str, Any]:
    """Read what `save_json` wrote, refusing another kind of file or a later version."""
    try:
        body = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(body, dict) or body.get("format") != f"lsqverify-{kind}":
        raise InputError(f'{path} is not a saved {kind}: its "format" is not "lsqverify-{kind}".')
    if body.get("version") not in range(1, version + 1):
        raise InputError(
            f"{path} has {kind} format version {body.get('version')!r}, and this lsqverify reads "
            f"up to version {version}. Upgrade lsqverify."
        )
    return body


def validated(value: object, kind: type[T], name: str = "") -> T:
    """Parsed JSON as the dataclass or other type `kind`, or an error that says where it differs."""
    import msgspec  # Only reading needs it.

    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise InputError(f'In "{name}": {error}.' if name else f"{error}.") from None


@contextmanager
def damage_in(path: PathLike, place: str = "the file") -> Iterator[None]:
    """Report any InputError as damage to a saved file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path} is damaged, in {place}. {error} Save it again.") from None
