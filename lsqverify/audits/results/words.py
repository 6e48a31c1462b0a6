"""The parts of an audit in words, for the terminal and for a failed test."""

import shlex
from collections.abc import Sequence
from typing import Any

from lsqverify.audits.envelope.search import LIMITING
from lsqverify.audits.envelope.sheet import short_number
from lsqverify.audits.options import Options
from lsqverify.audits.results.findings import Finding, Trial
from lsqverify.audits.subject import Subject
from lsqverify.phrases import counted


def trust(trials: Sequence[Trial], partial: bool) -> str:
    """Whether the solver can be relied on for the data that people have."""
    ordinary = [trial for trial in trials if trial.severity != "extreme"]
    tried = counted(len(ordinary), "realistic problem")
    if failed := [trial for trial in ordinary if trial.failure]:
        where = "even on plain" if any(t.severity == "plain" for t in failed) else "on realistic"
        outright = len([trial for trial in failed if trial.outright])
        harm = f"{outright:,} of them outright" if outright else "though none outright"
        share = f"{len(failed):,} of {tried}"
        return f"It cannot be trusted {where} data: it fails {share}, {harm}."
    if partial:
        return "Whether it can be trusted is still open. Raise time_budget, or lower examples."
    if not any(trial.grade for trial in ordinary):
        return "It answered no problem with realistic data, so this says nothing about them."
    rest = ": it fails only on extreme data" if any(trial.failure for trial in trials) else ""
    return f"It can be trusted on the {tried} tried{rest}."


def _holding_keywords(subject: Subject, envelope: dict[str, Any]) -> dict[str, Any]:
    """All that a test needs to repeat the audit inside its envelope."""
    left_out = {"model", "seed", "time_budget", *LIMITING}
    options = subject.options
    chosen = {name: getattr(options, name) for name in options.to_dict() if name not in left_out}
    return {n: v for n, v in (chosen | envelope).items() if v != getattr(subject.defaults, n)}


def typed(value: Any) -> str:
    """A keyword's value, as a person would write it in Python."""
    if isinstance(value, tuple):
        inner = ", ".join(map(typed, value))
        return f"[{inner}]" if isinstance(value[0], str) else f"({inner})"
    if isinstance(value, float) and float(short_number(value)) == value:
        return short_number(value)
    return f'"{value}"' if isinstance(value, str) else repr(value)


def pytest_line(subject: Subject, envelope: dict[str, Any]) -> str:
    words = [subject.naming.by_name or subject.naming.python, typed(subject.options.model)]
    words += [f"{name}={typed(v)}" for name, v in _holding_keywords(subject, envelope).items()]
    return f"lv.testing.assert_stable({', '.join(words)})"


def command_line(subject: Subject, envelope: dict[str, Any]) -> str:
    words = ["lsqverify", "audit", *subject.naming.shell]
    if subject.options.model != Options().model:
        words += ["--model", subject.options.model]
    for name, value in _holding_keywords(subject, envelope).items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            values = value if isinstance(value, tuple) else (value,)
            words += [f"--{flag}", ",".join(typed(each).strip('"') for each in values)]
    return shlex.join(words)


def in_brief(findings: Sequence[Finding]) -> str:
    """One line for each severity and kind of failure, and one for each note."""
    groups: dict[tuple[str, ...], list[Finding]] = {}
    for finding in findings:
        expected = "expected " if finding.expected else ""
        groups.setdefault((f"{expected}{finding.kind}", finding.severity), []).append(finding)
    lines = []
    for (kind, severity), group in groups.items():
        places = ", ".join(f"{finding.stress} ({finding.count:,})" for finding in group)
        said = "" if group[0].kind == "wrong-answer" else f" {group[0].message}"
        lines.append(f"Also {kind}, from {severity} data on: {places}.{said}")
    return "\n".join(lines)
