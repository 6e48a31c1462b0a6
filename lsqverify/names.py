"""Finding a column or a coefficient by a name that a person or another tool wrote."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from lsqverify.errors import InputError

_INTERCEPTS = {"intercept", "const", "constant", "cons", "bias"}
# How R and the formula interfaces of statsmodels wrap a column's name.
_WRAPPERS = [
    (re.compile(r"^(?:C|Q|factor|as\.factor)\(([^,]+?)(?:,.*)?\)(?=[^)]*$)"), r"\1"),
    (re.compile(r"\[T\.(.*)\]$"), r"[\1]"),
    (re.compile(r"^poly\((.+?), *(?:degree *= *)?\d+, *raw *= *T(?:RUE)?\)(\d+)$"), r"\1^\2"),
    (re.compile(r"^(?:np|numpy)\.power\((.+), *(\d+)\)$"), r"\1^\2"),
    (re.compile(r"^I\((.*)\)$"), r"\1"),
    (re.compile(r"\*\*"), "^"),
    (re.compile(r"\^ *1$"), ""),
]
_NUMBERED = re.compile(r"(?:x|b|beta|v|)(\d+)")
_LISTED = 12


def tidy(name: object) -> str:
    """The name on one line, without padding, and with its accents composed."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split())


def listed(names: Iterable[str]) -> str:
    shown = [repr(name) for name in names]
    more = f" and {len(shown) - _LISTED:,} more" if len(shown) > _LISTED else ""
    return ", ".join(shown[:_LISTED]) + more


def is_intercept(name: str) -> bool:
    return _bare(name) in _INTERCEPTS


def _bare(name: str) -> str:
    for wrapper, inside in _WRAPPERS:
        name = wrapper.sub(inside, name)
    return re.sub(r"[^\w^]|_", "", unicodedata.normalize("NFKC", name).casefold())


def _spellings(name: str) -> tuple[str, ...]:
    """The name itself, then ever looser forms of it."""
    plain = tidy(name)
    bare = _bare(plain) or plain
    return name, plain.casefold(), bare, "intercept" if bare in _INTERCEPTS else bare


class Names:
    """Looks names up, ignoring case, padding and punctuation where that leaves one match."""

    def __init__(self, names: Sequence[str], noun: str, owner: str) -> None:
        self._names, self._noun, self._owner = names, noun, owner
        self._places: dict[tuple[int, str], list[int]] = {}
        for place, name in enumerate(names):
            for key in enumerate(_spellings(name)):
                self._places.setdefault(key, []).append(place)

    def matches(self, name: str) -> list[int]:
        keys = enumerate(_spellings(name))
        return next((self._places[key] for key in keys if key in self._places), [])

    def index(self, name: str, remedy: str = "") -> int:
        places = self.matches(name)
        if len(places) == 1:
            return places[0]
        if places:
            raise InputError(
                f"{self._owner} has {len(places)} {self._noun}s called {name!r}: "
                f"{listed(self._names[place] for place in places)}. Rename all but one."
            )
        folded = {known.casefold(): known for known in self._names}
        close = difflib.get_close_matches(name.casefold(), folded, n=1)
        guess = f" Did you mean {folded[close[0]]!r}?" if close else ""
        raise InputError(
            f"{self._owner} has no {self._noun} {name!r}.{guess} "
            f"Its {self._noun}s are {listed(self._names)}. {remedy}".rstrip()
        )


def coefficient_order(given: Sequence[str], names: Sequence[str]) -> list[int]:
    """For each of the model's coefficients, its place among the `given` names."""
    if _only_counts(given, names):
        return sorted(range(len(given)), key=lambda place: not is_intercept(given[place]))
    model = Names(names, "coefficient", "The model")
    places: dict[int, int] = {}
    for place, name in enumerate(given):
        remedy = "Fit it with an intercept." if is_intercept(name) else ""
        if places.setdefault(index := model.index(name, remedy), place) != place:
            raise InputError(f"The coefficient {names[index]!r} is given twice. Give it once.")
    if absent := [name for index, name in enumerate(names) if index not in places]:
        raise InputError(
            f"No value is given for {listed(absent)}. Give every coefficient, or leave what was "
            "not fitted out of the model."
        )
    return [places[index] for index in range(len(names))]


def _only_counts(given: Sequence[str], names: Sequence[str]) -> bool:
    """Whether one side's names are placeholders such as x1, x2 or B0, B1, which give an order."""
    model = Names(names, "coefficient", "The model")
    if len(given) != len(names) or all(model.matches(name) for name in given):
        return False
    if any(map(is_intercept, given)) and not is_intercept(names[0]):
        return False
    if _counts(given):
        return True
    if any(_NUMBERED.fullmatch(_bare(name)) for name in given):
        return False
    return _counts(names) and any(map(is_intercept, given)) == is_intercept(names[0])


def _counts(names: Sequence[str]) -> bool:
    found = [_NUMBERED.fullmatch(_bare(name)) for name in names if not is_intercept(name)]
    numbers = [int(match[1]) if match else -1 for match in found]
    return numbers in (list(range(len(found))), list(range(1, len(found) + 1)))
