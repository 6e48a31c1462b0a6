"""The report of `lsqverify check`, which for a printed table is one to hand to an editor."""

from collections.abc import Iterator
from dataclasses import replace

from lsqverify.fits.review import Review
from lsqverify.reporting import of_fit, terminal
from lsqverify.reporting.model import Fold, Paragraph, Report, Section
from lsqverify.reporting.provenance import Provenance


def build(review: Review, command: str | None) -> Report:
    reports = [of_fit.build(fit, command, review.derivation) for fit in review.fits]
    worst = reports[review.worst]

    def evidence() -> Iterator[Section]:
        if len(reports) == 1:
            yield from worst.evidence()
            return
        for fit, report in zip(review.fits, reports, strict=True):
            first, *others = report.evidence()
            badge, conclusion = report.opening
            folded = [Fold(section.title, section.blocks) for section in others]
            yield Section(
                fit.title, [Paragraph([badge, f": {conclusion}"]), *first.blocks, *folded]
            )

    def provenance() -> Provenance:
        return replace(worst.provenance(), answer_sha256=review.answer.sha256)

    return replace(
        worst,
        conclusion=review.summary(),
        evidence=evidence,
        provenance=provenance,
        result=review.to_dict,
    )


def review_text(review: Review) -> str:
    """The conclusion comes first."""
    texts = [f"{fit.verdict}\n\n{of_fit.model_text(fit)}" for fit in review.fits]
    if len(texts) == 1:
        return texts[0]
    titled = (f"{fit.title}\n\n{text}" for fit, text in zip(review.fits, texts, strict=True))
    return "\n\n".join([terminal.render([Paragraph([review.summary()])]), *titled])
