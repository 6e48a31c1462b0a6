"""Saved files: written whole or not at all, and stamped with a format and a version."""

import json
import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lsqverify.errors import InputError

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
    write_whole(path, json.dumps(stamped(kind, version, body), allow_nan=False) + "\n")


def load_json(path: PathLike, kind: str, version: int) -> dict[str, Any]:
    """Read what `save_json` wrote, refusing another kind of file or another version."""
    try:
        body = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(body, dict) or body.get("format") != f"lsqverify-{kind}":
        raise InputError(f'{path} is not a saved {kind}: its "format" is not "lsqverify-{kind}".')
    if body.get("version") != version:
        raise InputError(
            f"{path} has {kind} format version {body.get('version')!r}, and this lsqverify reads "
            f"version {version}. Upgrade lsqverify."
        )
    return body
