"""For a tool that cannot be driven: problems go out as files, and answers come back as files."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lsqverify.audits.options import Options
from lsqverify.audits.results.audit import Audit
from lsqverify.audits.results.conclude import Subject, conclude
from lsqverify.audits.stored.baseline import Stored
from lsqverify.audits.stored.saved import load_problems, save_problems
from lsqverify.audits.trials.attempt import judge
from lsqverify.audits.trials.calling import Reply, arguments
from lsqverify.audits.trials.examiner import jobs
from lsqverify.errors import InputError
from lsqverify.saving import PathLike, write_whole
from lsqverify.solvers.solver import PARAMETERS
from lsqverify.strategies.stresses import STRESSES

MANIFEST = "problems.json"
_REFUSAL = re.compile(r"(?i:refused)|#(N/A|[A-Z/0]+[!?])")
"""The word, or a spreadsheet's error value, such as #NUM! or #DIV/0!."""
_EXAMPLES = 40
_LONGEST_ANSWER = 1 << 16


def export(folder: PathLike, model: str = "ols", **keywords: Any) -> list[Path]:
    """Write about 40 problems as CSV files into a new or empty folder, and return their paths."""
    options = Options.from_keywords({"model": model, "examples": _EXAMPLES, **keywords})
    options, root = replace(options, layouts=("c",)), Path(folder)
    problems = [
        Stored(part.stress, case)
        for part in options.plan()
        for case in options.domain.sweep(
            options.task, STRESSES[part.stress], part.count, options.seed
        )
    ]
    try:
        root.mkdir(parents=True, exist_ok=True)
        if any(root.iterdir()):
            raise InputError(f"{root} is not empty. Export to a new folder.")
        (root / "answers").mkdir()
    except OSError as error:
        raise InputError(f"Cannot make the folder {root}: {error.strerror}.") from error
    parameters = PARAMETERS[options.task.model]
    index: list[list[object]] = [["file", "stress", "rows", "coefficients", *parameters]]
    paths = [root / f"{number:04}.csv" for number in range(1, len(problems) + 1)]
    for path, (stress, case, _) in zip(paths, problems, strict=True):
        given = arguments(case, options.penalty_scale)
        data = [name for name in given if name not in parameters]
        header = [*(f"x{j + 1}" for j in range(case.X.shape[1])), *data[1:]]
        _write_csv(path, [header, *np.column_stack([given[name] for name in data]).tolist()])
        index.append([path.name, stress, case.rows, case.columns, *map(given.get, parameters)])
    _write_csv(root / "index.csv", index)
    save_problems(root / MANIFEST, options, problems)
    return paths


def _write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    write_whole(path, text.getvalue())


def grade(folder: PathLike) -> Audit:
    """Judge the files answers/0001.txt, … of an exported folder. A missing answer fails."""
    root = Path(folder)
    options, problems = load_problems(root / MANIFEST)
    attempts = {}
    for number, item in enumerate(problems, 1):
        path = root / "answers" / f"{number:04}.txt"
        try:
            attempts[item.case] = judge(item.case, _read_answer(path), options)
        except InputError as error:
            raise InputError(f"{path} cannot be graded. {error}") from None
    logs = [(job, [attempts[item.case] for item in job.stored]) for job in jobs(options, problems)]
    return conclude(Subject(f"the answers in {root}", "", options), logs)


def _read_answer(path: Path) -> Reply:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_LONGEST_ANSWER)
    except FileNotFoundError:
        return Reply(failure="unanswered", detail=f"There is no file {path}.")
    except (OSError, UnicodeError) as error:
        raise InputError(f"It cannot be read as UTF-8 text: {error}.") from None
    if _REFUSAL.match(text.strip()):
        return Reply(failure="raised", detail=text.strip()[:300])
    return Reply(text.replace(",", " ").split())
