"""The page of examined faults. Nothing is printed that was not just reproduced and looked up."""

import inspect
import subprocess
import tomllib
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from lsqverify.solvers.known import library_version

_IMPORTS = "import numpy as np\nimport lsqverify as lv\n"
_INTRODUCTION = """\
# Faults in real solvers

Each script below was run to make this page, and each quotation was found in the installed library.
The audits' other failures are in [counterexamples.md](counterexamples.md), and are not classified.
"""
_SECTIONS = {
    "bugs": (
        "Bugs",
        "A small, well-conditioned problem gets a wrong answer with no warning. The cause is in "
        "the source, and the docstring does not mention it.",
    ),
    "documented": (
        "Documented behaviour",
        "The library does what its documentation says. The answer is still not the least-squares "
        "solution to the accuracy that the data allow.",
    ),
    "limits": (
        "Undocumented limits",
        "Worth knowing, but arguably outside what the method is for, so not counted as bugs.",
    ),
}


def _r(code: str) -> str:
    run = subprocess.run(["Rscript", "-"], input=code, capture_output=True, text=True, check=True)
    return run.stdout


def _place_of_quote(fault: dict) -> str:
    if "doc" in fault:
        text, place = resolve_name(fault["doc"]).__doc__, f"docstring of `{fault['doc']}`"
    elif "source" in fault:
        text = inspect.getsource(resolve_name(fault["source"]))
        place = f"source of `{fault['source']}`"
    else:
        text = _r(f'tools::Rd2txt(tools::Rd_db("stats")[["{fault["r_help"]}.Rd"]])')
        place = f"help page `{fault['r_help']}`"
    if fault["quote"] not in " ".join(text.split()):
        raise SystemExit(f"The {place} has changed. Examine again: {fault['title']}")
    return place.replace(":", ".")


def _entry(fault: dict) -> str:
    names: dict = {}
    if fault["library"] == "R":
        language, script = "r", fault["script"]
        version = _r('cat("R", format(getRversion()))')
        printed = names["printed"] = "\n".join(map(str.rstrip, _r(script).splitlines()))
    else:
        gap = "" if fault["script"].startswith(("import", "from")) else "\n"
        language, script = "python", _IMPORTS + gap + fault["script"]
        version = library_version(fault["library"])
        exec(script, names)
        with np.printoptions(precision=10):
            printed = f"got   = {names['got']}\nexact = {names['exact']}"
    if not eval(fault["seen"], names):
        raise SystemExit(f"No longer seen. Examine again: {fault['title']}\n{printed}")
    return (
        f"### {fault['title']}\n\n{fault['text']}\n\n```{language}\n{script}```\n\n"
        f"With {version}:\n\n```\n{printed}\n```\n\n"
        f"From the {_place_of_quote(fault)}:\n\n```\n{fault['quote']}\n```\n"
    )


def page() -> str:
    faults = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    parts = [_INTRODUCTION]
    for key, (title, meaning) in _SECTIONS.items():
        parts += [f"## {title}\n\n{meaning}\n", *map(_entry, faults[key])]
    return "\n".join(parts)
