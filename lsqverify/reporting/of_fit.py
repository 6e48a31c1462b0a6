"""The report of a fit: the command line's Fit, a Verdict or a Reference."""

from collections.abc import Iterator
from itertools import zip_longest
from math import ceil, floor

import numpy as np
from mpmath import mp

from lsqverify.files.source import Source
from lsqverify.fits.fit import Fit
from lsqverify.problem.problem import Problem
from lsqverify.references.certified import Reference
from lsqverify.references.conditioning import conditioning_of
from lsqverify.references.path import LassoPath
from lsqverify.reporting import terminal
from lsqverify.reporting.coefficients import (
    SHOWN,
    answer_blocks,
    digits_figure,
)
from lsqverify.reporting.model import (
    Axis,
    Block,
    Facts,
    Figure,
    Fold,
    Paragraph,
    Plot,
    Report,
    Section,
    Series,
    Span,
    Table,
)
from lsqverify.reporting.provenance import Provenance, call, digest
from lsqverify.reporting.solution import solution_sections, solution_text
from lsqverify.verdicts.explanation import advice, evidence_rows, is_printed
from lsqverify.verdicts.verdict import Verdict

_NOT_UNIQUE = (
    "These data have many minimisers, so no step that proves a minimiser unique applies to them."
)


def build(
    result: Fit | Verdict | Reference, command: str | None, derivation: bool = False
) -> Report:
    """`derivation` adds one for a printed answer too."""
    fit = result if isinstance(result, Fit) else None
    verdict = result if isinstance(result, Verdict) else fit.verdict if fit else None
    ref = result if isinstance(result, Reference) else fit.reference if fit else None
    problem = result.problem
    subject = f" to {fit.source.paths[0]}" if fit and len(fit.source.paths) == 1 else ""
    printed = verdict is not None and is_printed(verdict)
    if verdict is not None:
        title, conclusion = f"Check of a fit{subject}", verdict.summary()
        status = "weak" if verdict.weak else "passed" if verdict else "failed"
    else:
        assert ref is not None
        title, conclusion = f"Least-squares fit{subject}", ref.summary()
        status = "certified" if ref.certified else "not certified"

    def evidence() -> Iterator[Section]:
        if verdict is not None:
            said = [Paragraph([text]) for text in advice(verdict)]
            yield Section("The answer", [*said, *answer_blocks(verdict)])
            plotted = [] if verdict.coef is None or printed else [digits_figure(verdict)]
            heading = "What was checked" if printed else "Accuracy"
            yield Section(heading, [*plotted, Facts(evidence_rows(verdict))])
        elif ref is not None:
            solved = fit or Fit(Source((), "", "arrays", problem.rows), ref, None, "")
            for output, part in solved.parts.items():
                yield from solution_sections(part, "" if output is None else f" for {output}")
        solved_by = result.reference if isinstance(result, Fit) else result
        yield Section("Model and data", [_model(problem, solved_by.reported_rank, fit)])
        spectrum = [] if printed else _spectrum(problem)
        yield Section("Conditioning", [*_condition_notes(problem), *spectrum])
        if fit and fit.path is not None:
            yield Section("Lasso path", [_path(fit.path)])
        # Derivations are about real numbers.
        if (derivation or not printed) and not problem.is_complex:
            yield _derivation(problem, solved_by.unique)

    def provenance() -> Provenance:
        line = command or _call(verdict, ref)
        if fit:
            return Provenance(line, "the data files", fit.source.sha256)
        return Provenance(line, *_hashed(problem))

    return Report(
        "fit" if fit else "reference" if verdict is None else "verdict",
        title,
        status,
        conclusion,
        evidence,
        provenance,
        result.to_dict,
    )


def _hashed(problem: Problem) -> tuple[str, str]:
    """What is hashed, and its hash. That is the exact moments, unless they would be huge."""
    if absorbed := problem.absorbed:
        raw = Problem.of(absorbed.raw)
        codes = (effect.codes.astype(np.int64) for effect in absorbed.effects)
        return "the data as float64", digest((raw.X, raw.y, raw.weights, *codes))
    if problem.sparse:
        design = problem.sparse_design()
        stored = design.indptr.astype(np.int64), design.indices.astype(np.int64), design.data
        return "the sparse data as float64", digest((*stored, problem.y, problem.weights))
    if problem.has_rows and (problem.is_generalised or problem.columns > problem.rows):
        weighting = problem.covariance if problem.is_generalised else problem.weights
        return "the data as float64", digest((problem.X, problem.y, weighting))
    return "the exact moments", problem.moments.digest()


def fit_text(fit: Fit, digits: int) -> str:
    """For the terminal, with this many digits of each coefficient and statistic."""
    groups: list[list[Block]] = []
    for output, part in fit.parts.items():
        heading = [] if output is None else [Paragraph([f"Target {output!r}"])]
        coefficients, statistics = solution_text(part, digits)
        groups += [[*heading, *coefficients], statistics]
    groups += [[*_condition_notes(fit.problem)], [] if fit.path is None else [_path(fit.path)]]
    return f"{model_text(fit)}\n\n{terminal.render(*groups)}"


def model_text(fit: Fit) -> str:
    return terminal.render([_model(fit.problem, fit.reference.reported_rank, fit)])


def _model(problem: Problem, rank: int | None, fit: Fit | None) -> Facts:
    columns = f"{problem.columns:,}"
    size = ("Columns", columns) if rank is None else ("Rank", f"{rank:,} of {columns}")
    facts = [("Model", problem.describe()), size]
    if problem.absorbed:
        levels = ", ".join(f"{len(e.levels):,} of {e.name}" for e in problem.absorbed.effects)
        facts.append(
            ("Levels", f"{levels}; they take {problem.absorbed_rank:,} degrees of freedom")
        )
    if fit is None:
        return Facts([*facts, ("Rows", f"{problem.rows:,}")])
    return Facts([*facts, *fit.source.facts(), ("Rounding", fit.float64_note)])


def _call(verdict: Verdict | None, ref: Reference | None) -> str:
    if verdict is None:
        assert ref is not None
        return call("lv.reference", "problem", digits=ref.digits, method=ref.method)
    keywords = {key: getattr(verdict, key) for key in ("precision", "expect", "promised_digits")}
    return call("lv.check", "problem", "coef", **keywords)


def _condition_notes(problem: Problem) -> Iterator[Block]:
    return (Paragraph([line]) for line in str(conditioning_of(problem.parts[0])).split("\n"))


def _spectrum(problem: Problem) -> Iterator[Block]:
    conditioning = conditioning_of(problem.parts[0])
    # A complex matrix is held as a real one, which has each of its singular values twice.
    once = slice(None, None, 2 if problem.is_complex else 1)
    spectra = conditioning.singular_values[once], conditioning.scaled_singular_values[once]
    raw, scaled = (
        [(k, float(mp.log10(value / values[0]))) for k, value in enumerate(values, 1) if value]
        for values in spectra
    )
    if len(raw) < 2:
        return
    count, low = len(spectra[0]), floor(min(-1, *(value for _, value in raw + scaled)))
    plot = Plot(
        "Singular values",
        Axis("largest to smallest", (0.5, len(raw) + 0.5)),
        Axis("relative to the largest", (1.05 * low, -0.05 * low), decades=True),
        [
            Series("as given", raw, "ring"),
            *([Series("columns scaled", scaled, "dot")] if scaled else []),
        ],
    )
    listed = conditioning.to_dict()
    columns = listed["singular_values"][once], listed["scaled_singular_values"][once]
    pairs = zip_longest(*columns, fillvalue="")
    rows = [[str(k), *pair] for k, pair in enumerate(pairs, 1)]
    if count > SHOWN:
        rows[ceil(SHOWN / 2) : -(SHOWN // 2)] = [["…"] * 3]
    caption = "A solver may lose a digit for each decade that the singular values span."
    if problem.ridge:
        caption += " They are those of the design with the ridge's rows of √λ added."
    if zeros := count - len(raw):
        caption += f" Exactly zero, and not drawn: {zeros:,}."
    yield Figure([plot], caption, Table.of(("Singular value", "As given", "Columns scaled"), rows))


def _path(path: LassoPath) -> Table:
    rows = [
        [", ".join(at["entering"]), ", ".join(at["leaving"]), at["lasso"], at["l1_norm"]]
        for at in path.to_dict(10)["breakpoints"]
    ]
    return Table.of(("Enters", "Leaves", "Penalty", "L1 norm"), rows, left=2)


def _derivation(problem: Problem, unique: bool) -> Section:
    from lsqverify.reporting.of_derivation import results, steps  # Slow to load, and not for text.
    from lsqverify.symbolic import derive

    derivation = derive(problem)
    return Section(
        "Derivation of the model",
        [
            Paragraph([Span(f"{derivation.title}.", "strong"), f" {derivation.conclusion}"]),
            *results(derivation),
            *([] if unique else [Paragraph([_NOT_UNIQUE])]),
            Fold(f"The notation and the {len(derivation.steps)} checked steps", steps(derivation)),
        ],
    )
