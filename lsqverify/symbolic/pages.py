"""The library as Markdown pages, for proofs/."""

from pathlib import Path

from lsqverify.errors import InputError
from lsqverify.saving import PathLike, write_whole
from lsqverify.symbolic.entry import derive
from lsqverify.symbolic.library import LIBRARY

_INTRODUCTION = """\
# Checked derivations

These pages derive the standard results of least squares for any number of rows and columns.
A program checked every numbered formula; [the manual](../docs/proof-rules.md) lists the rules that
it trusts. The sentences between the formulas are explanation, and are not checked.

## How to read a page

- **Notation** gives the shapes and the definitions. All matrices are real, vectors are columns,
  ⊤ marks a transpose, I is an identity matrix, and a bold 1 is a column of ones. X has n rows
  (observations) and p columns (coefficients).
- ‖v‖² is the sum of the squared entries of v, ‖v‖₁ the sum of their absolute values, and ‖v‖∞ the
  largest absolute value. An inequality between vectors holds entry by entry.
- A symmetric matrix A is *positive semidefinite* if vᵀAv ≥ 0 for every v, and *positive definite*
  if vᵀAv > 0 for every v other than 0.
- **Hypotheses** are labelled H1, H2 and so on. Each step names those that its proof uses, and
  holds for all values of the letters that they leave free.
- **Conditions** are labelled C1, C2 and so on. They are what makes a point a minimum, such as the
  normal equations. A line that starts with = carries on from the line above.
- **Remarks** after the conclusion are not proved.
- The **worked example** satisfies all the hypotheses exactly, so they do not contradict each other.
- The objective is the sum of squares plus the penalty, with no factor ½ or 1/n.

## Results

| Page | What it shows |
| --- | --- |
"""


def library_pages() -> dict[str, str]:
    rows = (f"| [{name}]({name}.md) | {result.about} |\n" for name, result in LIBRARY.items())
    closing = "\nThe pages are generated. To regenerate them: `lsqverify derive --write proofs`.\n"
    pages = {f"{name}.md": derive(name).to_markdown() for name in LIBRARY}
    return {"README.md": _INTRODUCTION + "".join(rows) + closing} | pages


def write_library(folder: PathLike) -> list[Path]:
    """Check the whole library, then write its pages. Someone else's README is never replaced."""
    pages, target = library_pages(), Path(folder)
    index = target / "README.md"
    try:
        target.mkdir(parents=True, exist_ok=True)
        foreign = index.exists() and not index.read_bytes().startswith(b"# Checked derivations")
    except OSError as error:
        raise InputError(f"Cannot write into {target}: {error.strerror}.") from error
    if foreign:
        raise InputError(f"{index} is not an index of derivations. Choose another folder.")
    for name, page in pages.items():
        write_whole(target / name, page)
    return [target / name for name in pages]
