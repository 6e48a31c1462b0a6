"""A report as PDF. The Typst template receives it as JSON, so no text is ever read as markup."""

import json
import shutil
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typst
from matplotlib import get_data_path

from lsqverify.reporting.model import Math, Plot, Report, printable
from lsqverify.reporting.plots import svg

_FONTS = ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf")
"""The plots were laid out in these. matplotlib's folder also has a font of placeholder boxes,
which would be chosen ahead of the machine's own fonts."""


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
    with TemporaryDirectory() as fonts:
        for name in _FONTS:
            shutil.copy(Path(get_data_path(), "fonts", "ttf", name), fonts)
        inputs = {"report": json.dumps(content)}
        return compile_pdf(template, sys_inputs=inputs, font_paths=[fonts], timestamp=0)
