"""Finding a column or a coefficient by a name that a person or another tool wrote."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from lsqverify.caching import cached_property
from lsqverify.errors import InputError
from lsqverify.phrases import first_few

_INTERCEPTS = {"intercept", "const", "constant", "cons", "bias"}
# How R and statsmodels wrap a column's name. The first argument is what they wrap.
_WRAPPER = re.compile(r"(?<![\w.])(?:I|C|Q|(?:as\.)?(?:factor|ordered)|relevel)\(")
_SPELLINGS = [
    (re.compile(pattern), ours)
    for pattern, ours in [
        (r"\s|`|\b(?:np|numpy)\.|\b[A-Za-z][\w.]*\$(?=[A-Za-z])|\b(?:degree|raw) ?=", ""),
        (r"\*\*", "^"),
        (r"\bpoly\(([^:]+?),\d+,T(?:RUE|rue)?\)\[?(\d+)\]?", r"\1^\2"),
        (r"\bpoly\(([^:]+?),1,T(?:RUE|rue)?\)", r"\1"),
        (r"\bpower\(([^:]+),(\d+)\)", r"\1^\2"),
        (r"\bsquare\(([\w.]+)\)", r"\1^2"),
        (r"\bstandardize\(", "scale("),
        (r"\^1(?=:|$)", ""),
        (r"\[T\.", "["),
        (r"\[(?:True|true)\]", "[TRUE]"),
        (r"(\[(?:S\.)?-?\d+)\.0\]", r"\1]"),
        (r"\.(?:(L)inear|(Q)uadratic|(C)ubic)(?=:|$)", r".\1\2\3"),
        (r"""[\[\]"']""", ""),
    ]
]
_COMPUTED = re.compile(
    r"(?<![\w.])(?:I|(?:np\.)?(?:log\w*|exp|sqrt|abs|sin|cos)|ifelse|poly|scale)\("
)
_SUM_CONTRAST = re.compile(r"([^:]+)\[S\.[^\]]*\]")
_NUMBERED = re.compile(r"(?:x|b|beta|v|xvariable|)(\d+)")
_LISTED = 12


def tidy(name: object) -> str:
    """The name on one line, without padding, and with its accents composed."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split())


def listed(names: Iterable[str]) -> str:
    return first_few([repr(name) for name in names], _LISTED)


def is_intercept(name: str) -> bool:
    return _bare(name) in _INTERCEPTS


def split_outside_brackets(text: str, separator: str) -> list[str]:
    """At each match of the pattern that is in no brackets and no quotes."""
    parts, start, depth = [], 0, 0
    for found in re.finditer(rf"""`[^`]*`|"[^"]*"|(?<!\w)'[^']*'|({separator})|[()\[\]]""", text):
        if found[1] and not depth:
            parts.append(text[start : found.start()])
            start = found.end()
        else:
            depth += {"(": 1, "[": 1, ")": -1, "]": -1}.get(found[0], 0)
    return [*parts, text[start:]]


def in_brackets(call: str) -> str:
    """What stands between the first bracket and the one that closes it, or else the end."""
    return split_outside_brackets(call.partition("(")[2], r"\)")[0]


def _unwrapped(name: str) -> str:
    """C(g, Sum) and relevel(factor(g), "b") are g, and I(x^2) is x^2."""
    while wrapper := _WRAPPER.search(name):
        inside = in_brackets(name[wrapper.start() :])
        rest = name[wrapper.end() + len(inside) :]
        if not rest:  # the bracket is never closed
            break
        name = name[: wrapper.start()] + split_outside_brackets(inside, ",")[0] + rest[1:]
    return name


def _factors(name: str) -> list[str]:
    """A term's factors, spelt alike for every tool. Levels keep their case and punctuation."""
    name = _unwrapped(name)
    for pattern, ours in _SPELLINGS:
        name = pattern.sub(ours, name)
    is_product = not set(name) & set("+-/()")
    return re.split("[:*×]" if is_product else ":", name)


def _bare_factors(name: str) -> list[str]:
    """Without case or punctuation, but for that of arithmetic: I(a + b) is not I(a - b)."""
    noise = r"[^\w^+*/<>=!-]|_" if _COMPUTED.search(name) else r"[^\w^]|_"
    # The indicator of a truth value is the value itself.
    factors = (re.sub(r"(?<=[^_])TRUE$", "", factor) for factor in _factors(name))
    return [re.sub(noise, "", unicodedata.normalize("NFKC", f).casefold()) for f in factors]


def _bare(name: str) -> str:
    return "".join(_bare_factors(name))


def _spellings(name: str) -> tuple[str, ...]:
    """Ever looser forms of a name."""
    plain = tidy(name)
    factors, bare = _factors(plain), _bare_factors(plain)
    joined = "".join(bare) or plain
    return (
        ":".join(sorted(factors)),
        plain.casefold(),
        ":".join(sorted(map(str.casefold, factors))),
        ":".join(sorted(bare)) if all(bare) else plain,
        "intercept" if joined in _INTERCEPTS else joined,
    )


def _numbered_contrasts(names: Sequence[str]) -> Iterator[tuple[int, str]]:
    """R numbers the columns of a sum contrast: g[S.a] and g[S.b] are its g1 and g2."""
    numbers: dict[str, dict[str, int]] = {}

    def numbered(column: re.Match[str]) -> str:
        known = numbers.setdefault(column[1], {})
        return f"{column[1]}{known.setdefault(column[0], len(known) + 1)}"

    for place, name in enumerate(names):
        if "[S." in name:
            yield place, _SUM_CONTRAST.sub(numbered, name)


class Names:
    """Looks names up, ignoring case, padding and punctuation where that leaves one match."""

    def __init__(self, names: Sequence[str], noun: str, owner: str) -> None:
        self._names, self._noun, self._owner = names, noun, owner
        self._exact: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            self._exact.setdefault(name, []).append(place)

    @cached_property
    def _loose(self) -> dict[tuple[int, str], list[int]]:
        places: dict[tuple[int, str], list[int]] = {}
        for place, name in [*enumerate(self._names), *_numbered_contrasts(self._names)]:
            for key in enumerate(_spellings(name)):
                if place not in places.setdefault(key, []):
                    places[key].append(place)
        return places

    def matches(self, name: str) -> list[int]:
        if name in self._exact:
            return self._exact[name]
        found = [self._loose[key] for key in enumerate(_spellings(name)) if key in self._loose]
        return found[0] if found else []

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
