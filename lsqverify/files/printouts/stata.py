"""Stata's names for terms, and the model in its command line and headings."""

import re
from collections import Counter
from dataclasses import replace

from lsqverify.errors import InputError
from lsqverify.files.printouts.page import Page
from lsqverify.files.printouts.printout import StatedModel
from lsqverify.names import split_outside_brackets
from lsqverify.references.inference.estimators import USUAL_CLUSTERED
from lsqverify.verdicts.claims import Declared

_LEVELLED = re.compile(r"(\d+)[bon]*\.(.+)|(\w+)=(.+)")
_COMMAND = r"^\.? *(?:reg(?:r|re|res|ress)?|newey|areg|reghdfe|xtreg) +\w.*(?:\n> .*)*"
_WEIGHT = re.compile(r"\[ *([afip]?)w\w* *= *([^\]]+?) *\]")
_CONDITION_SPELLINGS = [
    (r"~=", "!="),
    (r"~", "!"),
    (r"\b(?:missing|mi)\(", "is.na("),
    (r"\bln\(", "log("),
    (r"(\w+) *(?:!=|<) *\.(?![\d])", r"!is.na(\1)"),
    # To Stata, a missing value is greater than any number.
    (
        r"""(^|[&|(] *)(\w+)( *(?:>=?|!=) *(?:-?[\d.]+|"[^"]*"))(?= *(?:[&|)]|$))""",
        r"\1(is.na(\2) | \2\3)",
    ),
    (r"\binlist\((\w+), *([^()]*)\)", r"(\1 %in% c(\2))"),
    (r"\binrange\((\w+), *([^(),]*), *([^(),]*)\)", r"(\1 >= \2 & \1 <= \3)"),
]


def term_of(name: str, levels: list[str] | None = None) -> str:
    """6.cyl#c.wt#c.wt is cyl[6]:wt^2. `levels` are for factors that are written without one."""
    parts: Counter[str] = Counter()
    for part in re.split(r" *# *", name):
        if levelled := _LEVELLED.fullmatch(part):
            part = f"{levelled[2] or levelled[3]}[{levelled[1] or levelled[4]}]"
        elif levels and not part.startswith("c."):
            part = f"{part}[{levels.pop(0)}]"
        parts[re.sub(r"^c?o?\.", "", part)] += 1
    return ":".join(part if power == 1 else f"{part}^{power}" for part, power in parts.items())


class StataNames:
    """Reads down the first column, where a factor's name stands over its levels."""

    def __init__(self, spaced: bool) -> None:
        """`spaced` tables end a factor with an empty row. The others indent its levels."""
        self._spaced, self._factor = spaced, ""

    def open(self, factor: str) -> None:
        self._factor = self._factor + factor if self._factor.endswith("#") else factor

    def of(self, left: str) -> tuple[str, str]:
        """The name to show, and the term."""
        name, factor = left.strip(), self._factor
        if factor.endswith("#"):  # a long name goes on in the next line
            name, factor = factor + name, ""
        if not factor or not (self._spaced or left.endswith("  ")):
            self._factor = ""
            return name, term_of(name)
        count = sum(not part.startswith("c.") for part in factor.split("#"))
        levels = [name] if count == 1 else name.split("#" if "#" in name else None)
        return f"{factor} {name}", term_of(factor, [level.strip() for level in levels])


def _as_r(condition: str) -> str:
    for pattern, ours in _CONDITION_SPELLINGS:
        condition = re.sub(pattern, ours, condition)
    return condition.strip()


def read_stata(page: Page, heading: str) -> tuple[StatedModel, Declared]:
    """The table's rows give the terms, and the command all else."""
    commands = list(re.finditer(_COMMAND, page.text, re.M))
    command = re.sub(r"\n> |///", "", commands[-1][0]) if commands else ""
    main = split_outside_brackets(command, ",")[0]
    options = command[len(main) + 1 :]
    weight = _WEIGHT.search(main)
    if weight and weight[1] in ("f", "i"):
        raise InputError(
            f"Stata's {weight[1]}weights are not supported: they count as rows. Repeat the rows, "
            "or check the coefficients alone, with --weights."
        )
    main = _WEIGHT.sub("", main)
    condition = re.search(r" if (.*?)(?= in \S+/|$)", main)
    span = re.search(r" in \S+/\S+", main)
    clusters = re.search(r"\bcl(?:uster)?[ (] *([\w ]+)\)", options) or page.has(
        r"adjusted for [\d,]+ clusters in ([\w ]+)\)"
    )
    absorbed = re.search(r"\ba(?:bsorb)?\(([\w ]+)\)", options) or page.has(
        r"(?:Group|Absorbed) variable: (\w+)"
    )
    is_weighted = bool(weight or page.has("sum of wgt is"))
    model = StatedModel(
        target=main.lstrip(". ").split()[1] if command else heading.partition("|")[0].strip(),
        weights=_as_r(weight[2]) if weight else None,
        weighted=is_weighted if command or is_weighted else None,
        where=(_as_r(condition[1]),) if condition else (),
        needs_rows_option=span[0].strip() if span else None,
        absorbed=tuple(absorbed[1].split()) if absorbed else (),
        has_effects=bool(absorbed),
        clusters=tuple(clusters[1].split()) if clusters else (),
    )
    page.strike_all(_COMMAND)
    declared = Declared(("classical",), law="t", usual_dof=True, wald=True, count_variance=False)
    declared = replace(declared, unit_mean_weights=True)
    return model, _with_errors(declared, model, f"{options}\n{page.text}", weight and weight[1])


def _with_errors(declared: Declared, model: StatedModel, text: str, weight: str | None) -> Declared:
    if re.search(r"(?i)\b(bootstrap|jackknife|linearized)\b", text):
        doubt = "bootstrap, jackknife and survey errors cannot be certified"
        return replace(declared, errors=(), doubt=doubt)
    if model.clusters:
        corrections = () if model.absorbed or model.clusters[1:] else (USUAL_CLUSTERED,)
        return replace(declared, errors=("cluster",), corrections=corrections)
    if lags := re.search(r"(?i)maximum lag *[=:] *(\d+)|\blag\((\d+)\)", text):
        count = int(lags[1] or lags[2])
        return replace(declared, errors=("HAC",), lags=count, corrections=("n/(n-k)",))
    if re.search("Newey", text):
        return replace(declared, errors=("HAC",), doubt="give the number of --lags")
    if leveraged := re.search(r"(?i)\bhc([23])\b", text):
        return replace(declared, errors=(f"HC{leveraged[1]}",))
    if weight == "p" or re.search(r"\bRobust\b|\bvce\(r|\A[^\n]*\br(o|obust)?\b(?!\()", text):
        return replace(declared, errors=("HC1",))
    return declared
