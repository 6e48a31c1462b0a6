"""What the user asked to have read and fitted."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Request:
    """Each field is the command-line option of the same name. None leaves it to the file."""

    # Where the table is, and how its cells are written.
    rhs: str | None = None
    sheet: str | None = None
    encoding: str = "utf-8-sig"
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    first_row: int = 1
    last_row: int | None = None
    reading: str | None = None
    date_format: str | None = None

    # Which rows and columns make the model.
    formula: str | None = None
    dialect: str | None = None
    target: str | None = None
    features: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    weights: str | None = None
    sigma: str | None = None
    categorical: tuple[str, ...] = ()
    baseline: tuple[tuple[str, str], ...] = ()
    where: tuple[str, ...] = ()
    subset: str | None = None
    drop_missing: bool = False
    degree: int | None = None
    intercept: bool | None = None

    # What is wanted besides the model. These are no options.
    groups: tuple[str, ...] = ()
    """Columns whose level in each row is wanted, as for clusters. A row must have them."""
    keep_rows: bool = False
    """However many they are."""
    hashed: bool = True
    """Not for a look at the first rows, as a hash reads the whole file."""

    @property
    def needs_rows(self) -> bool:
        return self.keep_rows or bool(self.groups)

    @property
    def chooses_rows(self) -> bool:
        return bool(self.where or self.subset or self.last_row or self.first_row > 1)

    def wants_row(self, row: int) -> bool:
        return self.first_row <= row and (self.last_row is None or row <= self.last_row)
