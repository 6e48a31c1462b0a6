"""`report`: choose the renderer by the file's ending. Each loads only when it is used."""

import os
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from lsqverify.errors import InputError
from lsqverify.reporting.model import Report
from lsqverify.saving import PathLike, save_json, write_whole

FORMAT_VERSION = 1
_RENDERERS = {".html": "html", ".md": "markdown", ".pdf": "pdf", ".tex": "latex"}
# By the name of a result's class, so that reporting on one stage does not load the others.
_BUILDERS = {
    "Audit": "of_audit",
    "Comparison": "of_audit",
    "Fit": "of_fit",
    "Verdict": "of_fit",
    "Reference": "of_fit",
    "Review": "of_review",
    "Derivation": "of_derivation",
}


def build(result: object, command: str | None = None) -> Report:
    for kind in type(result).__mro__:
        if kind.__name__ in _BUILDERS and kind.__module__.startswith("lsqverify."):
            builder = import_module(f"{__package__}.{_BUILDERS[kind.__name__]}")
            built: Report = builder.build(result, command)
            return built
    raise InputError(
        f"There is no report for a {type(result).__name__}. Give what audit, survey, check, "
        "reference or derive returned."
    )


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


def require_format(path: PathLike) -> str:
    """The ending of `path`, if a report can be written in that format."""
    ending = Path(path).suffix.lower()
    if ending not in (*_RENDERERS, ".json"):
        raise InputError(
            f"Cannot tell a report's format from the name {str(path)!r}. End it in .html, .md, "
            ".json, .pdf or .tex."
        )
    if ending == ".pdf" and find_spec("typst") is None:
        raise InputError(
            "A PDF report needs the pdf extra. Install it with: pip install typst. Or write .html, "
            "which prints well from a browser."
        )
    return ending


def report(result: object, path: PathLike, *, command: str | None = None) -> Path:
    """Write an audit, a comparison, a verdict, a reference or a derivation as a report.

    The ending of `path` chooses the format: .html, .md, .json, .pdf or .tex.
    `command` is what the report gives as the way to reproduce it.
    """
    built = build(result, command)
    ending = require_format(path)
    require_writable(path)
    if ending == ".json":
        save_json(path, "report", FORMAT_VERSION, built.to_dict())
    else:
        write_whole(path, import_module(f"{__package__}.{_RENDERERS[ending]}").render(built))
    return Path(path)


def displayed(result: Any, medium: str) -> str:
    """The start of a report as "html" for a notebook, a verdict's text, or a derivation's page."""
    if medium == "html":
        from lsqverify.reporting.html import fragment

        return fragment(build(result))
    if type(result).__name__ == "Derivation":
        from lsqverify.reporting.derivation_page import printed

        return printed(result, medium)
    from lsqverify.reporting.coefficients import verdict_text

    return verdict_text(result)
