"""One fit as a program printed it."""

from dataclasses import dataclass, field

from lsqverify.files.printouts.listing import Listing
from lsqverify.verdicts.claims import Declared, Stated


@dataclass(frozen=True)
class StatedModel:
    """What the text says of its model, beside the names of the terms. None if it does not say."""

    formula: str | None = None
    target: str | None = None
    captions: tuple[str, ...] = ()
    """Words over a table's column, one of which may name the target."""
    dialect: str | None = None
    weights: str | None = None
    weighted: bool | None = None
    offset: str | None = None
    where: tuple[str, ...] = ()
    subset: str | None = None
    needs_rows_option: str | None = None
    """How the program chose its rows, where only the user can say which they are in the file."""
    derived_data: str | None = None
    """What the program was given, if that is made from a table, as d[train, ] is."""
    contrasts: tuple[tuple[str, str], ...] = ()
    """Variables, each with the name of its contrast in R."""
    absorbed: tuple[str, ...] = ()
    has_effects: bool = False
    """It absorbed effects, whether or not it names their columns."""
    clusters: tuple[str, ...] = ()
    degree: int | None = None
    intercept: bool | None = None


@dataclass(frozen=True)
class Printout:
    listing: Listing
    stated: tuple[Stated, ...] = ()
    """A `term` is a place in the listing."""
    model: StatedModel = field(default_factory=StatedModel)
    declared: Declared = field(default_factory=Declared)
    program: str | None = None
    """Its name, if the layout shows it. All of them compute in float64 and drop incomplete rows."""
    is_table: bool = False
    """Whether it would show an intercept if the model had one."""
    is_excerpt: bool = False
    """A journal's table may leave out the constant and the controls."""
    title: str = ""
    """Among several in one text."""
