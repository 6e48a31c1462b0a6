"""`report`: choose the renderer by the file's ending. Each loads only when it is used."""

import json
import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from lsqverify.errors import InputError
from lsqverify.saving import PathLike, stamped, write_whole

FORMAT_VERSION = 1
_RENDERERS = {".html": "html", ".md": "markdown", ".pdf": "pdf", ".tex": "latex"}


def require_writable(path: PathLike) -> None:
    folder = os.path.dirname(path) or "."
    if not os.path.isdir(folder):
        raise InputError(f"{path} is in a folder that does not exist. Make it first.")
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    try:
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another folder.") from None


def require_format(path: PathLike, derivation: bool) -> str:
    """The ending of `path`, if a report can be written in that format."""
    ending = Path(path).suffix.lower()
    if ending not in (*_RENDERERS, ".json"):
        raise InputError(
            f"Cannot tell a report's format from the name {str(path)!r}. End it in .html, .md, "
            ".json or .pdf, or in .tex for a derivation."
        )
    if ending == ".tex" and not derivation:
        raise InputError("Only a derivation is written as LaTeX. Use .pdf, .html, .md or .json.")
    if ending == ".pdf" and find_spec("typst") is None:
        raise InputError(
            "A PDF report needs the pdf extra. Install it with: pip install typst. Or write .html, "
            "which prints well from a browser."
        )
    return ending


def report(result: object, path: PathLike, *, command: str | None = None) -> Path:
    """Write an audit, a comparison, a verdict, a reference or a derivation as a report.

    The ending of `path` chooses the format: .html, .md, .json, .pdf, or .tex for a derivation.
    `command` is what the report gives as the way to reproduce it.
    """
    from lsqverify.reporting.build import build

    built = build(result, command)
    ending = require_format(path, derivation=built.kind == "derivation")
    require_writable(path)
    if ending == ".json":
        text = json.dumps(stamped("report", FORMAT_VERSION, built.to_dict()), allow_nan=False)
        write_whole(path, text + "\n")
    else:
        write_whole(path, import_module(f"{__package__}.{_RENDERERS[ending]}").render(built))
    return Path(path)


def displayed(result: Any, medium: str) -> str:
    """The conclusion and the first evidence: "html" for a notebook, or a verdict as "text"."""
    if medium == "text":
        from lsqverify.reporting.coefficients import verdict_text

        return verdict_text(result)
    from lsqverify.reporting.build import build
    from lsqverify.reporting.html import fragment

    return fragment(build(result))
