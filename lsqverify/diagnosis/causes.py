"""What a cause is. Each is declared, with its name and its fix, beside the test that finds it."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Cutoff:
    """The sizes on either side of a cut, and what they are relative to."""

    dropped: float
    kept: float
    largest: float
    of_columns: bool = False
    """The sizes are the independent parts of unit columns, and not singular values."""


@dataclass(frozen=True)
class Cause:
    """An explanation that fits the evidence. It is an inference from answers, not a proof."""

    name: str
    detail: str
    fix: str
    another_problem: bool = False
    """The answer was shown to solve another problem."""
    cutoff: Cutoff | None = field(default=None, repr=False)
    reproduced: bool = False
    """Making this mistake gives this answer, and no other mistake that was tried does."""
    partner: "Cause | None" = field(default=None, repr=False)
    """A second mistake, without which this one does not give the answer."""

    @property
    def label(self) -> str:
        return "Cause" if self.reproduced else "Possible cause"

    @property
    def in_words(self) -> str:
        return f"{self.label}: {self.name}. {self.detail} {self.fix}"

    def saying(self, detail: str, cutoff: Cutoff | None = None) -> "Cause":
        return replace(self, detail=detail, cutoff=cutoff)


def mix_up(name: str, fix: str) -> Cause:
    """A cause that gives a good answer to a question that was not asked."""
    return Cause(name, "", fix, another_problem=True)


def loss(name: str, fix: str) -> Cause:
    """A cause that loses digits of the answer to the right question."""
    return Cause(name, "", fix)
