"""What the pages need from each entrant's audit, kept on disk so that a long run can be resumed."""

import hashlib
import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from entrants import Entrant
from threadpoolctl import threadpool_limits

from lsqverify.audits import Audit
from lsqverify.audits.envelope.search import Envelope
from lsqverify.reporting.audit_figures import growth_plot
from lsqverify.reporting.model import Plot

Result = TypeVar("Result")


@dataclass(frozen=True)
class Standing:
    version: str
    plain_digits: list[float]
    """The correct digits of the worst coefficient, for each plain problem."""
    passes_plain: bool
    limits: Envelope | None
    """None if it fails plain problems, and then no others are tried."""
    realistic: int
    failed: int
    outright: int
    """Both among the realistic problems."""
    causes: tuple[str, ...]
    findings: list[str]
    plot: Plot

    @classmethod
    def of(cls, audit: Audit, version: str) -> "Standing":
        realistic = [trial for trial in audit.trials if trial.severity != "extreme"]
        failed = [trial for trial in realistic if trial.failure]
        return cls(
            version,
            [trial.correct_digits for trial in audit.trials if trial.stress == "plain"],
            "plain" not in audit.failed_stresses,
            audit.limits,
            len(realistic),
            len(failed),
            len([trial for trial in failed if trial.outright]),
            audit.diagnosis,
            [f"{each.summary}\n{each.to_repeat}" for each in audit.findings if each.fails][:1],
            growth_plot(audit),
        )


def kept(cache: Path | None, name: str, key: Any, work: Callable[[], Result]) -> Result:
    """The result of `work`, from the cache if it is there. Empty it when any code has changed."""
    digest = hashlib.sha256(repr(key).encode()).hexdigest()[:12]
    path = cache / f"{name}-{digest}.pickle" if cache else None
    if path and path.exists():
        return pickle.loads(path.read_bytes())
    start = time.monotonic()
    with threadpool_limits(1):
        result = work()
    print(f"{name}: {time.monotonic() - start:.0f} s", flush=True)
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(result))
    return result


def standing_of(entrant: Entrant, cache: Path | None) -> Standing:
    def work() -> Standing:
        audit = entrant.audit(stresses="plain", envelope=False)
        return Standing.of(entrant.audit() if audit.passed else audit, entrant.version())

    return kept(cache, f"{entrant.name} audit", entrant, work)
