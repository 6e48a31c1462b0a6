"""For a tool that cannot be driven: problems go out as files, and answers come back as files."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np

from lsqverify.audits.options import Keywords, Options
from lsqverify.audits.results.audit import Audit
from lsqverify.audits.results.conclude import conclude, logs_of
from lsqverify.audits.stored.baseline import Stored
from lsqverify.audits.stored.saved import load_problems, save_problems
from lsqverify.audits.subject import Subject
from lsqverify.audits.trials.attempt import judge
from lsqverify.audits.trials.calling import EXCERPT, Reply, arguments
from lsqverify.audits.trials.jobs import Explore
from lsqverify.errors import InputError
from lsqverify.saving import PathLike, write_whole
from lsqverify.solvers.protocol import in_real_numbers
from lsqverify.solvers.solver import Array
from lsqverify.solvers.task import Task
from lsqverify.strategies.case import Case

MANIFEST = "problems.json"
_REFUSAL = re.compile(r"(?i:refused)|#(N/A|[A-Z/0]+[!?])")
"""The word, or a spreadsheet's error value, such as #NUM! or #DIV/0!."""
_EXAMPLES = 40
_LONGEST_ANSWER = 1 << 16


def export(folder: PathLike, model: str = "ols", **keywords: Unpack[Keywords]) -> list[Path]:
    """Write about 40 problems as CSV files into a new or empty folder, and return their paths."""
    options = Options.from_keywords({"model": model, "examples": _EXAMPLES, **keywords})
    if options.std_errors:
        raise InputError("An exported folder takes coefficients alone. Leave out std_errors.")
    options = replace(options, layouts=("c",), intercept=bool(options.intercept))
    problems = [
        Stored(part.stress, case)
        for part in options.plan()
        for case in Explore(options, part).cases()
    ]
    root = Path(folder)
    try:
        root.mkdir(parents=True, exist_ok=True)
        if any(root.iterdir()):
            raise InputError(f"{root} is not empty. Export to a new folder.")
        (root / "answers").mkdir()
    except OSError as error:
        raise InputError(f"Cannot make the folder {root}: {error.strerror}.") from error
    paths = [root / f"{number:04}.csv" for number in range(1, len(problems) + 1)]
    index: list[list[object]] = []
    for path, (stress, case, _) in zip(paths, problems, strict=True):
        numbers = _write_arrays(path, case, options.penalty_scale)
        index = index or [["file", "stress", "rows", "coefficients", *numbers]]
        index.append([path.name, stress, case.rows, case.columns, *numbers.values()])
    _write_csv(root / "index.csv", index)
    save_problems(root / MANIFEST, options, problems)
    return paths


def _write_arrays(path: Path, case: Case, penalty_scale: str) -> dict[str, object]:
    """The data go in one table, and any other array beside it. Returns the single numbers."""
    table = _columns("x", case.X)
    numbers = {}
    _, *others = zip(case.task.arguments, arguments(case, penalty_scale).items(), strict=True)
    for argument, (name, value) in others:
        if not argument.axes:
            numbers[name] = value
        elif argument.axes in (("rows",), ("rows", "outputs")):
            table |= _columns(name, value)
        else:
            rows = in_real_numbers(value).reshape(len(value), -1)
            _write_csv(path.with_stem(f"{path.stem}-{name}"), rows.tolist())
    _write_csv(path, [list(table), *np.column_stack(list(table.values())).tolist()])
    return numbers


def _columns(name: str, values: Array) -> dict[str, Array]:
    """A matrix's columns are numbered, and a complex column becomes two."""
    if values.ndim == 2:
        named = (_columns(f"{name}{j + 1}", column) for j, column in enumerate(values.T))
        return {name: column for each in named for name, column in each.items()}
    if np.iscomplexobj(values):
        return {f"{name}_re": values.real, f"{name}_im": values.imag}
    return {name: values}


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
            attempts[item.case] = judge(item.case, _read_answer(path, options.task), options)
        except InputError as error:
            raise InputError(f"{path} cannot be graded. {error}") from None
    logs = [
        replace(log, attempts=[attempts[item.case] for item in log.stored])
        for log in logs_of(problems)
    ]
    return conclude(Subject(f"the answers in {root}", "", options), logs)


def _read_answer(path: Path, task: Task) -> Reply:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_LONGEST_ANSWER)
    except FileNotFoundError:
        return Reply(failure="unanswered", detail=f"There is no file {path}.")
    except (OSError, UnicodeError) as error:
        raise InputError(f"It cannot be read as UTF-8 text: {error}.") from None
    if _REFUSAL.match(text.strip()):
        return Reply(failure="raised", detail=text.strip()[:EXCERPT])
    words = text.replace(",", " ").split()
    if task.is_complex:
        if len(words) % 2:
            raise InputError("Give the real and then the imaginary part of each coefficient.")
        pairs = zip(words[::2], words[1::2], strict=True)
        words = [f"{re}{'' if im[0] in '+-' else '+'}{im}j" for re, im in pairs]
    if task.outputs > 1 and not len(words) % task.outputs:
        return Reply(np.reshape(words, (-1, task.outputs)).tolist())
    return Reply(words)
