"""An audit in words, for the terminal and for a failed test."""

import shlex
from typing import TYPE_CHECKING, Any

from lsqverify.audits.envelope.search import limiting_keywords
from lsqverify.audits.envelope.sheet import HEADER, short_number
from lsqverify.audits.options import Options
from lsqverify.audits.results.findings import Finding
from lsqverify.display import for_console

if TYPE_CHECKING:
    from lsqverify.audits.results.audit import Audit


def trust(audit: "Audit") -> str:
    """Whether the solver can be relied on for the data that people have."""
    ordinary = [trial for trial in audit.trials if trial.severity != "extreme"]
    failed = [trial for trial in ordinary if trial.failure]
    if not failed:
        if not any(trial.grade for trial in ordinary):
            return "It answered no problem with realistic data, so this says nothing about them."
        rest = ": it fails only on extreme data" if any(t.failure for t in audit.trials) else ""
        return f"It can be trusted on all {len(ordinary):,} realistic problems tried{rest}."
    where = (
        "even on plain" if any(trial.severity == "plain" for trial in failed) else "on realistic"
    )
    outright = len([trial for trial in failed if trial.outright])
    harm = f"{outright:,} of them outright" if outright else "though none outright"
    share = f"{len(failed):,} of {len(ordinary):,} realistic problems"
    return f"It cannot be trusted {where} data: it fails {share}, {harm}."


def _holding_keywords(audit: "Audit") -> dict[str, Any]:
    """All that a test needs to repeat the audit inside its envelope."""
    left_out = {"model", "seed", "time_budget", *limiting_keywords(audit.options)}
    chosen = {n: getattr(audit.options, n) for n in audit.options.to_dict() if n not in left_out}
    chosen |= audit.envelope or {}
    return {name: v for name, v in chosen.items() if v != getattr(audit.defaults, name)}


def typed(value: Any) -> str:
    if isinstance(value, tuple):
        inner = ", ".join(map(typed, value))
        return f"[{inner}]" if isinstance(value[0], str) else f"({inner})"
    if isinstance(value, float) and float(short_number(value)) == value:
        return short_number(value)
    return f'"{value}"' if isinstance(value, str) else repr(value)


def pytest_line(audit: "Audit") -> str:
    keywords = [f"{name}={typed(value)}" for name, value in _holding_keywords(audit).items()]
    passed = ", ".join(
        [audit.naming.by_name or audit.naming.python, typed(audit.options.model), *keywords]
    )
    return f"lv.testing.assert_stable({passed})"


def command_line(audit: "Audit") -> str:
    words = ["lsqverify", "audit", *audit.naming.shell]
    if audit.options.model != Options().model:
        words += ["--model", audit.options.model]
    for name, value in _holding_keywords(audit).items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            values = value if isinstance(value, tuple) else (value,)
            words += [f"--{flag}", ",".join(typed(each).strip('"') for each in values)]
    return shlex.join(words)


def _sheet(audit: "Audit") -> str:
    rows = [HEADER, *(row.cells for row in audit.data_sheet)]
    widths = [max(len(row[k]) for row in rows) for k in range(len(HEADER))]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )


def envelope_sentence(audit: "Audit") -> str:
    if audit.limits is None:
        return ""
    if audit.envelope is None:
        return f"It has no envelope: {audit.limits.basis}."
    return f"To hold it to its envelope ({audit.limits.basis}):"


def _others(findings: list[Finding]) -> list[str]:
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
    return lines


def as_text(audit: "Audit") -> str:
    opening = [f"{audit.conclusion} Seed {audit.seed}.", audit.trust]
    parts = ["\n".join(opening)]
    if audit.data_sheet:
        parts.append(_sheet(audit))
    if audit.failed_stresses and audit.limits:
        lines = (audit.pytest_line, audit.command_line) if audit.envelope is not None else ()
        parts.append("\n".join([envelope_sentence(audit), *(f"  {line}" for line in lines)]))
    shown = [finding for finding in audit.findings if finding.fails][:1]
    parts.append("\n".join(cause.in_words for cause in audit.causes))
    parts += [f"{finding.summary}\n{finding.to_repeat}" for finding in shown]
    parts.append("\n".join(_others([f for f in audit.findings if f not in shown])))
    return for_console("\n\n".join(filter(None, parts)))
