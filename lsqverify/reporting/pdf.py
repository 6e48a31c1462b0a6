"""A report as PDF. The Typst template receives it as JSON, so no text is ever read as markup."""

import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import typst
from matplotlib import get_data_path

from lsqverify.reporting.model import Math, Plot, Report, printable
from lsqverify.reporting.plots import svg


def _plain(part: Any) -> Any:
    if isinstance(part, str):
        return printable(part)
    if isinstance(part, Math):
        return {"kind": "Math", "source": part.formula.typst}
    if isinstance(part, Plot):
        return svg([part])
    if is_dataclass(part):
        values = {field.name: _plain(getattr(part, field.name)) for field in fields(part)}
        return {"kind": type(part).__name__, **values}
    return list(map(_plain, part)) if isinstance(part, list | tuple) else part


def render(report: Report) -> bytes:
    content = _plain([report.title, *report.opening, report.sections()])
    template = files("lsqverify.reporting").joinpath("templates/report.typ").read_bytes()
    # Its stubs tie the types of the source and the fonts together.
    compile_pdf: Callable[..., bytes] = typst.compile
    return compile_pdf(
        template,
        sys_inputs={"report": json.dumps(content)},
        # The plots were laid out in DejaVu Sans, which matplotlib ships.
        font_paths=[str(Path(get_data_path(), "fonts", "ttf"))],
        timestamp=0,
    )
