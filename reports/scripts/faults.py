"""The page of examined faults. Nothing is printed that was not just reproduced and looked up."""

import inspect
import subprocess
import tomllib
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
from by_fractions import minimiser
from versions import npm_folder, version_of

_R, _NODE = ["Rscript", "-"], ["node", "-"]
_INTRODUCTION = """\
# Faults in real solvers

Each script below was run to make this page, and each quotation was found in the installed library.
Each `exact` comes from [a calculation in fractions](scripts/by_fractions.py) that shares no code
with lsqverify, and has any intercept first. The audits' other failures are in
[counterexamples.md](counterexamples.md), and are not classified.
"""
_SECTIONS = {
    "bugs": (
        "Bugs",
        "A small problem, easy for a stable method, gets a wrong answer or a false error. The "
        "function's own documentation gives no hint of it.",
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


def _output(command: list[str], code: str) -> str:
    run = subprocess.run(command, input=code, capture_output=True, text=True, check=True)
    return "\n".join(map(str.rstrip, run.stdout.splitlines()))


def _place_of_quote(fault: dict) -> str:
    if "doc" in fault:
        text, place = resolve_name(fault["doc"]).__doc__, f"docstring of `{fault['doc']}`"
    elif "source" in fault:
        text = inspect.getsource(resolve_name(fault["source"]))
        place = f"source of `{fault['source']}`"
    elif "npm_file" in fault:
        text = (npm_folder(fault["library"]) / fault["npm_file"]).read_text(encoding="utf-8")
        place = f"package's `{fault['npm_file']}`"
    else:
        package, topic = fault["r_help"].split(":")
        text = _output(_R, f'tools::Rd2txt(tools::Rd_db("{package}")[["{topic}.Rd"]])')
        place = f"help page `{topic}`"
    if fault["quote"] not in " ".join(text.split()):
        raise SystemExit(f"The {place} has changed. Examine again: {fault['title']}")
    return place.replace(":", ".")


def _entry(fault: dict) -> str:
    names: dict = {}
    if "data" in fault:
        language, command = ("r", _R) if "r_help" in fault else ("javascript", _NODE)
        script = fault["script"]
        exec(fault["data"], names)
        printed = names["printed"] = _output(command, script)
    else:
        gap = "" if fault["script"].startswith(("import", "from")) else "\n"
        language, script = "python", "import numpy as np\n" + gap + fault["script"]
        exec(script, names)
        printed = f"got   = {names['got']}"
    fractions = minimiser(names["X"], names["y"], **fault.get("model", {}))
    names["exact"] = np.array(fractions, float)
    printed += f"\nexact = {names['exact']}"
    if not eval(fault["seen"], {"np": np, **names}):
        raise SystemExit(f"No longer seen. Examine again: {fault['title']}\n{printed}")
    return (
        f"### {fault['title']}\n\n{fault['text']}\n\n```{language}\n{script}```\n\n"
        f"With {version_of(fault['library'])}:\n\n```\n{printed}\n```\n\n"
        f"From the {_place_of_quote(fault)}:\n\n```\n{fault['quote']}\n```\n"
    )


def page() -> str:
    faults = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    parts = [_INTRODUCTION]
    with np.printoptions(precision=10):
        for key, (title, meaning) in _SECTIONS.items():
            parts += [f"## {title}\n\n{meaning}\n", *map(_entry, faults[key])]
    return "\n".join(parts)
