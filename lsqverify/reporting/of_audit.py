"""The report of an audit, or of several side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from lsqverify.audits import Audit, Comparison, Finding, StressResult
from lsqverify.audits.envelope.sheet import HEADER
from lsqverify.audits.results.literals import LANGUAGES
from lsqverify.audits.results.words import typed
from lsqverify.audits.stored.nist import EXPLANATION, NistScore
from lsqverify.reporting.audit_figures import digit_map, envelope_figure, error_growth
from lsqverify.reporting.coefficients import answer_blocks
from lsqverify.reporting.model import (
    TONES,
    Block,
    Code,
    Facts,
    Fold,
    Inline,
    Paragraph,
    Report,
    Section,
    Span,
    Subheading,
    Table,
    marked,
)
from lsqverify.reporting.provenance import Provenance, call, digest
from lsqverify.strategies.domain import Domain
from lsqverify.verdicts.explanation import advice

_LONGEST_REPRODUCER = 6_000
_FINDINGS_EACH = 3
"""In full, for each of several solvers."""
_NAMED_COLUMNS = 3
"""With more solvers than this, columns are headed by number."""
_EVIDENCE = "A pass is evidence from the problems tried, and no proof about others."
SUMMARY_KEY = (
    "The power of κ is how fast the error grows with the condition number: near 1 for a stable "
    f"solver, and near 2 for the normal equations. {_EVIDENCE}"
)
GRID_KEY = (
    "✓ every problem passed; ✗ the share of problems that failed; ! failed as expected; "
    "ref. every problem was fairly refused; – not tried."
)


def build(result: Audit | Comparison, command: str | None) -> Report:
    comparison = result if isinstance(result, Comparison) else Comparison((result,))
    audits, first = comparison.audits, comparison.audits[0]
    if len(audits) == 1:
        title, conclusion = f"Audit of {first.solver}", f"{first.trust} {first.conclusion}"
        conclusion += "".join(f" The leading cause is {name}." for name in first.diagnosis[:1])
    else:
        passed = [audit.solver for audit in audits if audit.passed]
        title = f"Audit of {len(audits)} solvers"
        conclusion = (
            f"{len(passed) or 'None'} of {len(audits)} solvers of {comparison.tasks} passed"
        )
        conclusion += f" ({', '.join(passed)})." if 0 < len(passed) < len(audits) else "."

    def provenance() -> Provenance:
        cases = (trial.case for audit in audits for trial in audit.trials)
        parts = (value for case in cases for value in case.values.values())
        line = command or "\n".join(map(_call, audits))
        return Provenance(line, "the problems", digest(parts), first.seed)

    return Report(
        "audit",
        title,
        comparison.status,
        conclusion,
        lambda: _one(first) if len(audits) == 1 else _several(comparison),
        provenance,
        comparison.to_dict,
    )


def _call(audit: Audit) -> str:
    remark = f"  # solver: {audit.solver}"
    if audit.replayed:
        return call("lsqverify.audits.replay", "solver", "saved_file") + remark
    options, defaults = audit.options.to_dict(), audit.defaults.to_dict()
    chosen = {k: v for k, v in options.items() if v != defaults[k] or k in ("model", "seed")}
    return call("lv.audit", "solver", **chosen, nist=bool(audit.nist) or None) + remark


def _one(audit: Audit) -> Iterator[Section]:
    key = (
        "A weak pass is off by over 1%, on a problem too hard for the precision. A refusal is an "
        f"error raised where that is an honest answer. {_EVIDENCE}"
    )
    if safe := list(_envelope(audit)):
        yield Section("Where it is safe", safe)
    yield Section(
        "Results by stress",
        [*_causes(audit), _stress_table(audit), Paragraph([key], note=True), _standard(audit)],
    )
    if accuracy := [*error_growth([audit]), *digit_map(audit)]:
        yield Section("Accuracy", accuracy)
    yield from _nist([audit])
    if audit.findings:
        yield Section(
            "Findings", [_finding(audit, f, f is audit.findings[0]) for f in audit.findings]
        )


def _several(comparison: Comparison) -> Iterator[Section]:
    audits = comparison.audits
    yield Section("Solvers", [summary_table(audits), Paragraph([SUMMARY_KEY], note=True)])
    yield Section("Results by stress", [stress_grid(comparison), Paragraph([GRID_KEY], note=True)])
    if accuracy := list(error_growth(audits)):
        yield Section("Accuracy", accuracy)
    yield from _nist(audits)
    details: list[Block] = []
    for number, audit in enumerate(audits, 1):
        details += [
            Subheading(f"{number}. {audit.solver}"),
            Paragraph([f"{audit.trust} {audit.conclusion}"]),
        ]
        details += [*_envelope(audit, drawn=False), *_causes(audit)]
        details += [_finding(audit, found) for found in audit.findings[:_FINDINGS_EACH]]
        if rest := [each.headline for each in audit.findings[_FINDINGS_EACH:]]:
            also = f"Also: {'; '.join(rest)}. A report on this solver alone has each in full."
            details.append(Paragraph([also], note=True))
        details.append(Fold("Standard and map of digits", [_standard(audit), *digit_map(audit)]))
    yield Section("Each solver", details)


def _envelope(audit: Audit, drawn: bool = True) -> Iterator[Block]:
    if audit.data_sheet:
        yield Table.of([word.capitalize() for word in HEADER], [r.cells for r in audit.data_sheet])
    if drawn:
        yield from envelope_figure(audit)
    if audit.failed_stresses and audit.limits:
        yield Paragraph([audit.limits.sentence])
        if audit.pytest_line and audit.command_line:
            yield from (Code(audit.pytest_line, "python"), Code(audit.command_line, "sh"))


def _causes(audit: Audit) -> Iterator[Block]:
    for cause in audit.causes:
        yield Paragraph(
            [
                *(Span(f"{cause.label}, {cause.name}.", "strong"), f" {cause.detail} "),
                *(Span("Fix.", "strong"), f" {cause.fix}"),
            ]
        )


def _standard(audit: Audit) -> Facts:
    options = audit.options
    promised = options.promised_digits
    rows = [
        ("Solver", f"{audit.solver} ({audit.version})" if audit.version else audit.solver),
        ("Task", str(options.task)),
        ("To pass", f"{promised:g} correct digits" if promised else f"{options.expect} or better"),
    ]
    limits = {k: v for k, v in asdict(options.domain).items() if v != getattr(Domain(), k)}
    if limits:
        rows.append(("Domain", ", ".join(f"{name}={typed(v)}" for name, v in limits.items())))
    rows += [("Cut short", f"{s.name}: {s.cut_short}") for s in audit.stresses if s.cut_short]
    rows += [("Not tried", f"{s.name}: {s.skipped}") for s in audit.stresses if s.skipped]
    return Facts(rows)


def _status(status: str) -> Span:
    return marked(status, TONES.get(status, "muted"))


def _stress_table(audit: Audit) -> Table:
    def row(stress: StressResult) -> list[Inline]:
        counts = stress.failures, stress.strong_passes, stress.weak_passes, stress.refusals
        worst = next(reversed(stress.grades), "")
        return [
            stress.name,
            _status(stress.status),
            *(f"{n:,}" if n else "" for n in counts),
            worst,
        ]

    header = ("Stress", "Result", "Failed", "Passed", "Weak", "Refused", "Worst grade")
    tried = sorted((s for s in audit.stresses if s.trials), key=lambda s: s.status != "failed")
    return Table.of(header, list(map(row, tried)), left=2)


def summary_table(audits: Sequence[Audit]) -> Table:
    rows: list[list[Inline]] = [
        [
            f"{number}. {audit.solver}",
            _status(audit.status),
            audit.version,
            next(iter(audit.diagnosis), ""),
            f"{sum(stress.failures for stress in audit.stresses):,} of {len(audit.trials):,}",
            "" if audit.growth is None else f"{audit.growth:.1f}",
        ]
        for number, audit in enumerate(audits, 1)
    ]
    header = ("Solver", "Result", "Version", "Leading cause", "Failed", "Power of κ")
    return Table.of(header, rows, left=4, stacks=True)


def _columns(audits: Sequence[Audit]) -> list[str]:
    if len(audits) > _NAMED_COLUMNS:
        return [str(number) for number in range(1, len(audits) + 1)]
    return [audit.solver for audit in audits]


def stress_grid(comparison: Comparison) -> Table:
    def cell(result: StressResult | None) -> Span:
        if result is None or not result.trials:
            return Span("–", "muted")
        if result.failures:
            return marked(f"{result.percent_failed}%", TONES[result.status])
        return Span("✓", "good") if result.status == "passed" else Span("ref.", "muted")

    rows: list[list[Inline]] = [
        [name, *map(cell, results)]
        for name, results in comparison.table.items()
        if any(result and result.trials for result in results)
    ]
    return Table.of(("Stress", *_columns(comparison.audits)), rows)


def _beside_ceiling(score: NistScore) -> str:
    _, outcome, digits, ceiling = score.cells
    return f"{digits} / {ceiling}" if digits else outcome


def _nist(audits: Sequence[Audit]) -> Iterator[Section]:
    if not any(audit.nist for audit in audits):
        return
    if len(audits) == 1:
        rows = [score.cells for score in audits[0].nist]
        table = Table.of(("Set", "Grade", "Correct digits", "Ceiling"), rows, left=2)
    else:
        # Solvers of different tasks have different ceilings, so each score carries its own.
        columns = [name for name, a in zip(_columns(audits), audits, strict=True) if a.nist]
        sets = zip(*(audit.nist for audit in audits if audit.nist), strict=True)
        cells = [[scores[0].name, *map(_beside_ceiling, scores)] for scores in sets]
        table = Table.of(("Digits / ceiling", *columns), cells)
    yield Section("NIST's reference sets", [table, Paragraph([EXPLANATION], note=True)])


def _finding(audit: Audit, found: Finding, opened: bool = False) -> Fold:
    size = f"The smallest problem found is {found.case.rows:,} × {found.case.columns:,}."
    verdict = found.verdict
    if found.kind == "wrong-answer":
        said, tables = [f"{size} {verdict.summary()}", *advice(verdict)], [*answer_blocks(verdict)]
    else:
        said, tables = [found.message, *(f"{c.detail} {c.fix}" for c in verdict.causes)], []
    for cause in audit.causes:  # Each is explained once, above the findings.
        said = [f"{cause.label}: {cause.name}." if cause.fix in text else text for text in said]
    if found.warning and found.kind != "warned":
        said.append(f"The solver warned: {found.warning}")
    blocks = [*(Paragraph([text]) for text in said), *tables, *_reproducers(found)]
    mark = "✗" if found.fails else "!"
    return Fold(f"{mark} {found.severity.capitalize()} data: {found.headline}", blocks, opened)


def _reproducers(found: Finding) -> Iterator[Block]:
    if len(found.reproducer) > _LONGEST_REPRODUCER:
        yield Code("# Too long to print: it is in the report's .json form.", "python")
    elif found.request is None:
        yield Code(found.reproducer.rstrip(), "python")
    else:
        yield from (Paragraph(["Pipe this into the program:"]), Code(found.request.rstrip()))
        sources = [Code(found.literals(name).rstrip(), name) for name in LANGUAGES]
        yield Fold("The data in R, Octave, C and JavaScript", sources)
