"""Cut a formula into tokens, giving plain text, Unicode, LaTeX, NumPy and MATLAB one spelling."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import NamedTuple

from lsqverify.errors import InputError
from lsqverify.limits import FORMULA_LENGTH, require_at_most

_GREEK_WORDS = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma
tau phi chi psi omega Gamma Delta Theta Lambda Pi Sigma Phi Psi Omega"""
GREEK = {
    word.replace("lambda", "lam"): unicodedata.lookup(
        f"GREEK {'CAPITAL' if word[0].isupper() else 'SMALL'} LETTER {word.replace('mbd', 'md')}"
    )
    for word in _GREEK_WORDS.split()
}
ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}
NAME = r"[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)?"
_STEM = "|".join(sorted([*GREEK, "lambda", "eps"], key=len, reverse=True))
LETTER = re.compile(rf"({_STEM}|[A-Za-z])(hat|bar|tilde)?(?:_?([0-9]+)|_([A-Za-z0-9]+))?")
"""A name that needs no declaration: its stem, its accent, and digits or a word as a subscript."""
_PIECE = re.compile(rf"({_STEM}|[A-Za-z])(?:_?(hat|bar|tilde))?(_?[0-9]+|_[A-Za-z0-9]+)?")

_SYNONYMS = {
    "tr": "trace Tr Trace",
    "inv": "inverse",
    "cov": "Cov var Var",
    "I": "eye identity Identity",
    "stack": "vstack vertcat",
    "hstack": "horzcat column_stack cbind",
    "sq": "sumsqr sumsq sum_squares",
    "inner": "vdot",
    "min": "minimize minimise argmin",
    "max": "maximize maximise argmax",
}
FUNCTIONS = {name: name for name in _SYNONYMS if name not in ("min", "max")} | {
    name: name
    for name in (
        *("pinv", "norm", "norm1", "norminf", "abs", "diag", "sum", "mean", "rank", "peak", "E"),
        *("sqrt", "sqrtm"),
        *("ones", "zeros", "transpose", "solve", "outer", "dot"),
    )
}
_SENTENCE_WORDS = """is are has have an and where given if when with for all over subject such that
to st positive negative nonnegative non semi definite semidefinite symmetric invertible nonsingular
full column columns row rows independent linearly orthogonal orthonormal idempotent projection
projector diagonal matrix spd psd pd entrywise entry by min max frac inf infty fro ord grad"""
_WORDS = frozenset(_SENTENCE_WORDS.split())
_ENDINGS = ("pinv", "inv", "diag", "Var", "Cov", "E")
"""The functions that may touch a letter before them, as in AE(y)."""
_UNSUPPORTED = ("ln", "log", "exp", "det", "sin", "cos", "eig", "vec", "kron", "svd", "sign")
_SPELLINGS = {other: name for name, others in _SYNONYMS.items() for other in others.split()}
_SIGNS = {
    "'": "’ ′ ᵀ .T .' ⊤ \\top \\intercal \\prime",
    "=": "==",
    "-": "− –",
    "*": "· ⋅ × \\cdot \\times",
    "||": "‖ ∥ \\| \\Vert \\lVert \\rVert",
    "|": "\\vert \\lvert \\rvert \\mid",
    ">=": "≥ \\ge \\geq",
    "<=": "≤ \\le \\leq",
    "!=": "≠ \\ne \\neq ~=",
    "⪰": ">> ≽ \\succeq",
    "⪯": "<< ≼ \\preceq",
    "≻": "\\succ",
    "≺": "\\prec",
    "~": "∼ \\sim",
    "†": "\\dagger",
    "⟨": "\\langle",
    "⟩": "\\rangle",
    "(": "\\{",
    ")": "\\}",
    ";": "\\\\",
    "sum": "∑ \\sum",
    "frac": "\\frac \\tfrac \\dfrac",
    "inf": "∞",
    "grad": "∇",
}
_SPELLINGS |= {other: sign for sign, others in _SIGNS.items() for other in others.split()}
_LONGEST_QUOTED = 120
RESERVED = frozenset({*FUNCTIONS, *_SPELLINGS, *_UNSUPPORTED})
_LOW = str.maketrans("₀₁₂₃₄₅₆₇₈₉ᵢⱼₙₚₘₖ", "0123456789ijnpmk")
_HIGH = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_FONTS = "mathbf|boldsymbol|bm|mathrm|mathbb|mathcal|mathsf|mathit|text|textrm|operatorname"
_ONE = rf"\\?(?:{_STEM}|[A-Za-z])"
# Applied in order. \0 ends a name without being a space, which would part the cells of [X Z].
_REWRITES = [
    (r"\\(?:left|right|[bB]igg?[lr]?|displaystyle|limits|q?quad)(?![A-Za-z])|\\[,;!:]|\$", " "),
    (r"\\(?:mathbf|mathbb|boldsymbol|bm) ?(?:\{1\}|1)|[𝟏𝟙]", "\0ones\0"),
    (rf"\\(?:{_FONTS})\*?(?: ?\{{([^{{}}]*)\}}| ?(?=[\\ ]))", "\0\\1\0"),
    (r"\\var(epsilon|phi|theta)", r"\\\1"),
    (rf"\\(?:wide)?(hat|bar|tilde|overline)[ \0{{]*?\{{[ \0]*({_ONE})[ \0]*\}}", "\0\\2\\1\0"),
    (rf"\\(?:wide)?(hat|bar|tilde|overline)[ \0]*({_ONE})\0?", "\0\\2\\1\0"),
    ("overline", "bar"),
    (r"\\begin\{[bp]matrix\}", "[&"),
    (r"\\end\{[bp]matrix\}", "]"),
    (r"\\?arg[ \0\\]*(min|max)", r"\1"),
    (rf"\\({_STEM}|min|max|sqrt|tr|ell)", "\0\\1"),
    (r"\b(?:np|numpy|scipy|sp|la|LA|cp)\.(?:linalg\.)?", "\0"),
    (r"\b(eye|identity)\((?:\w+\.shape\[.\]|(?:size|len|length|numel)\([^()]*\))\)", "I\0"),
    (r"\bs\. ?t\.?", " st "),
    (r"Σ(?=ᵢ|ⱼ|_\{?[ij])", "∑"),
    (r"(?<![0-9.A-Za-z_])11(?=['’ᵀ]|\^\{?(?:T|\\top))", "1*1"),
    ("½", "(1/2)"),
    ("𝔼", "E"),
    (r"\\infty", "inf\0"),
]
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+(?:\.(?![*^'/T])[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?)"
    r"|(?P<word>[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)*)"
    r"|\*\*|\.T(?![a-z])|\.[*^']|\|\||<<|>>|[<>=!~]=|\\[A-Za-z]+|\\[|\\{}]|[^\s\0]"
)


class Token(NamedTuple):
    text: str
    kind: str
    """"number", "name", "function", "word" (of a sentence) or "sign"; empty at the end."""
    spaced: bool
    """Whether a space comes before it."""


def quote(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_QUOTED else text[: _LONGEST_QUOTED - 3] + "...")


def _in_ascii(text: str) -> str:
    text = unicodedata.normalize("NFD", text).replace("=\u0338", "≠").replace("ϵ", "ε")
    if re.search(r"\\[A-Za-z]{3}", text):  # In LaTeX this is a space, and in MATLAB a division.
        text = re.sub(r"(?<!\\)\\ ", " ", text)
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    for name, letter in GREEK.items():
        text = text.replace(letter, f"\0{name}\0")
    for name, mark in ACCENTS.items():
        text = re.sub(rf"(?:\0({_STEM})\0|([A-Za-z])){mark}", f"\0\\1\\2{name}\0", text)
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺]+", lambda m: f"^{{{m[0].translate(_HIGH)}}}", text)
    text = re.sub("[₀-₉]+|[ᵢⱼ]+|[ₙₚₘₖ]", lambda m: f"_{m[0].translate(_LOW)}\0", text)
    text = re.sub(r"_\{[ \0]*([A-Za-z0-9]+)[ \0]*\}", "_\\1\0", text)
    return re.sub(r"\0+(?=_)|(?<=_)\0+|(?<=[a-z])\0+(?=[0-9](?![0-9.]))", "", text)


def spelling(name: str) -> str:
    """The one spelling of a letter: λ₁, lambda_1 and lam1 are all lam1."""
    name = _in_ascii(name).replace("\0", "").strip()
    if not (match := _PIECE.fullmatch(name)):
        return name
    stem, accent, subscript = match.groups(default="")
    stem = {"lambda": "lam", "eps": "epsilon"}.get(stem, stem)
    return stem + accent + re.sub("^_(?=[0-9]+$)", "", subscript)


def pieces(word: str) -> list[str]:
    """The letters that a word such as Xbeta is a product of. Empty if it is no such product."""
    found = [match[0] for match in _PIECE.finditer(word)]
    return [spelling(piece) for piece in found] if "".join(found) == word else []


def is_word(text: str) -> bool:
    """Whether it belongs to a sentence. BY and An are products."""
    return (
        text in _WORDS
        or text in ("SPD", "PSD")
        or (len(text) > 2 and text[0].lower() + text[1:] in _WORDS)
    )


def _word(word: str, known: Collection[str], called: bool) -> Iterator[tuple[str, str]]:
    name = _SPELLINGS.get(word, word)
    head, _, subscript = word.partition("_")
    head = _SPELLINGS.get(head, head)
    if spelling(word) in known:
        yield spelling(word), "name"
    elif name in FUNCTIONS and (called or name in ("I", "ones", "sum", "sqrt")):
        yield name, "function"
    elif is_word(name):
        yield name.lower(), "word"
    elif subscript and head in ("I", "ones", "sum", "min", "max"):
        yield from _word(head, (), called)
        yield "_", "sign"
        yield spelling(subscript), "name"
    elif name in ("rank", "tr"):
        yield name, "word"
    elif called and (tail := next((f for f in _ENDINGS if word.endswith(f)), "")):
        yield from _word(word.removesuffix(tail), known, called=False)
        yield _SPELLINGS.get(tail, tail), "function"
    elif word in _UNSUPPORTED or (
        called and re.fullmatch("[A-Za-z][a-z]{2,}", word) and not _PIECE.fullmatch(word)
    ):
        raise InputError(
            f"{quote(word)} is not a known function. Formulas are made of sums, products, "
            "transposes, inverses, tr, diag, norms, E and cov."
        )
    else:
        letters = pieces(word)
        plain = "".join("a" if re.fullmatch("[a-z]", letter) else " " for letter in letters)
        if not letters or "aaa" in plain:
            raise InputError(
                f"{quote(word)} reads neither as a letter nor as a product of letters. Declare "
                f"it, as in '{word[:20]}: p x p' (--declare), or write the product with *."
            )
        for letter in letters:
            if re.fullmatch("I(_.+)?", letter):
                yield from _word(letter, (), called=False)
            else:
                yield letter, "name"


def tokens(text: str, known: Collection[str] = ()) -> list[Token]:
    """`known` are the names of several letters that must not be read as products."""
    require_at_most(len(text), FORMULA_LENGTH, "The length of a formula", "Split it up.")
    if sample := re.search(r"\b(np|numpy)\.(var|cov)\b", text):
        raise InputError(
            f"{sample[0]} is a statistic of a sample, and Var is that of a distribution. Write the "
            "statistic out, as in sq(y - ybar)/n."
        )
    plain, found = _in_ascii(text.replace("\0", "?")), []
    plain = re.sub(r"(?<=\^)T(?=[A-Za-z])", "T\0", plain)
    for match in _TOKEN.finditer(plain):
        spaced = plain[: match.start()].rstrip("\0")[-1:].isspace()
        called = plain[match.end() :].lstrip(" \0")[:1] in ("(", "[", "{")
        sign = _SPELLINGS.get(match[0], match[0])
        if match["number"]:
            parts = [(match[0], "number")]
        elif match["word"] or (sign.isalpha() and sign.isascii()):
            parts = list(_word(match["word"] or sign, known, called))
        elif re.fullmatch(r"\\[A-Za-z]+", sign):  # MATLAB's V\y.
            parts = [("\\", "sign"), *_word(sign[1:], known, called)]
        else:
            parts = [(sign, "sign")]
        found += [Token(*part, spaced and k == 0) for k, part in enumerate(parts)]
    signed = any(each.kind == "number" and re.search("e[-+]", each.text) for each in found)
    if signed and any(each[:2] == ("e", "name") for each in found):
        raise InputError("With a letter e about, 2e-1 has two readings. Write 2*e - 1, or 0.2.")
    return [*found, Token("", "", False)]
