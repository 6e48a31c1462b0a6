"""Print checked terms as text, LaTeX and Typst, in the order in which they were written."""

import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from lsqverify.symbolic.kernel.terms import Statement, Term, number
from lsqverify.symbolic.kernel.values import Matrix


class Formula(NamedTuple):
    """One formula in three notations. `latex` and `typst` come without their dollar signs."""

    text: str
    latex: str
    typst: str

    def __str__(self) -> str:
        return self.text


_TEXT, _LATEX, _TYPST = range(3)
_SUM, _SERIES, _PRODUCT, _POWER, _ATOM = range(5)
_GREEK = (
    *("alpha", "beta", "gamma", "delta", "epsilon", "eta", "theta", "kappa", "lam", "mu", "nu"),
    *("rho", "sigma", "tau", "phi", "omega", "Gamma", "Delta", "Sigma", "Phi", "Omega"),
)
_NAME = re.compile(rf"({'|'.join(_GREEK)}|[A-Za-z])(hat|bar|tilde)?(?:_?([0-9]+)|_(\w+))?")
_ACCENTS = {"hat": ("\u0302", "hat"), "bar": ("\u0304", "macron"), "tilde": ("\u0303", "tilde")}
_LOW, _HIGH = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"), str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
# Each # stands for the next argument.
_FORMS = {
    "transpose": ("#ᵀ", r"#^{\top}", "#^top"),
    "inv": ("#⁻¹", "#^{-1}", "#^(-1)"),
    "pinv": ("#⁺", "#^{+}", "#^(+)"),
    "sq": ("‖#‖²", r"\lVert # \rVert^{2}", "norm(#)^2"),
    "norm1": ("‖#‖₁", r"\lVert # \rVert_{1}", "norm(#)_1"),
    "norminf": ("‖#‖∞", r"\lVert # \rVert_{\infty}", "norm(#)_infinity"),
    "abs": ("|#|", r"\lvert # \rvert", "abs(#)"),
    "row": ("#ᵢ", "#_{i}", "#_i"),
    "sum": ("Σ #", r"\sum_{i} #", "sum_i #"),
    "div": ("#/#", r"\frac{#}{#}", "frac(#, #)"),
    "call": ("#(#)", "#(#)", "#(#)"),
    "word": ("#", r"\mathrm{#}", 'upright("#")'),
    "ones": ("𝟏", r"\mathbf{1}", "bold(1)"),
    "minus": ("−", "-", "-"),
    "dot": ("·", r" \cdot ", " dot "),
    "=": ("# = #",) * 3,
    ">=": ("# ≥ #", r"# \geq #", "# >= #"),
    "<=": ("# ≤ #", r"# \leq #", "# <= #"),
    ">": ("# > #", "# > #", "# > #"),
    "!=": ("# ≠ #", r"# \neq #", "# != #"),
    "is": ("# #", r"# \text{ #}", '# " #"'),
    "shape": ("# × #", r"# \times #", "# times #"),
    "member": ("#: #", r"# \in \mathbb{R}^{#}", "# in RR^(#)"),
    "real": ("#: scalar", r"# \in \mathbb{R}", "# in RR"),
}
_WORDS = {
    "invertible": "is invertible",
    "definite": "is positive definite",
    "semidefinite": "is positive semidefinite",
}


class _Printer(NamedTuple):
    style: int

    def fill(self, form: str, *parts: str) -> str:
        pieces = _FORMS[form][self.style].split("#")
        return "".join(piece + part for piece, part in zip(pieces, (*parts, ""), strict=True))

    def name(self, name: str) -> str:
        match = _NAME.fullmatch(name)
        if not match:
            return self.fill("word", name.replace("_", r"\_") if self.style == _LATEX else name)
        base, accent, digits, word = match.groups()
        full = base.replace("lam", "lambda")
        if self.style == _TEXT:
            if base in _GREEK:
                case = "CAPITAL" if base[0].isupper() else "SMALL"
                base = unicodedata.lookup(f"GREEK {case} LETTER {full.upper().replace('MB', 'M')}")
            mark = _ACCENTS[accent][0] if accent else ""
            return base + mark + (f"_{word}" if word else (digits or "").translate(_LOW))
        index = digits or (word and self.fill("word", word))
        if self.style == _LATEX:
            base = "\\" + full if base in _GREEK else base
            return (rf"\{accent}{{{base}}}" if accent else base) + (
                f"_{{{index}}}" if index else ""
            )
        return (f"{_ACCENTS[accent][1]}({full})" if accent else full) + (
            f"_({index})" if index else ""
        )

    def number(self, value: Fraction) -> str:
        sign, top = self.fill("minus") * (value < 0), str(abs(value.numerator))
        return sign + (
            top if value.denominator == 1 else self.fill("div", top, str(value.denominator))
        )

    def grid(self, rows: list[list[str]]) -> str:
        if self.style == _LATEX:
            body = r" \\ ".join(" & ".join(row) for row in rows)
            return rf"\begin{{bmatrix}} {body} \end{{bmatrix}}"
        body = "; ".join(", ".join(row) for row in rows)
        return f"[{body}]" if self.style == _TEXT else f'mat(delim: "[", {body})'

    def wrapped(self, term: Term, level: int) -> str:
        text, own = self.ranked(term)
        if own >= level:
            return text
        tall = self.style == _LATEX and re.search(r"\\(frac|sum|begin)", text)
        return rf"\left( {text} \right)" if tall else f"({text})"

    def term(self, term: Term) -> str:
        return self.ranked(term)[0]

    def ranked(self, term: Term) -> tuple[str, int]:
        """The notation, and how tightly it holds together."""
        args = term.args
        fraction = _SERIES if self.style == _TEXT else _PRODUCT
        match term.op:
            case "symbol" | "size" | "named":
                name, given = self.name(term.label), ", ".join(map(self.term, args[1:]))
                return self.fill("call", name, given) if given else name, _ATOM
            case "number":
                value = Fraction(term.label)
                return self.number(
                    value
                ), _SUM if value < 0 else _ATOM if value.denominator == 1 else fraction
            case "identity" | "zero":
                return "0" if term.op == "zero" else "1" if term.scalar else "I", _ATOM
            case "ones":
                return self.fill("ones"), _ATOM
            case "neg":
                return self.fill("minus") + self.wrapped(args[0], _SERIES), _SUM
            case "add":
                return self.term(args[0]) + "".join(map(self.summand, args[1:])), _SUM
            case "mul":
                return self.product(*args)
            case "div" if self.style == _TEXT:
                top, bottom = self.wrapped(args[0], _PRODUCT), self.wrapped(args[1], _POWER)
                return self.fill("div", top, bottom), fraction
            case "div":
                return self.fill("div", *map(self.term, args)), fraction
            case "power":
                k = term.label
                high = (k.translate(_HIGH), f"^{{{k}}}", f"^({k})")[self.style]
                return self.wrapped(args[0], _ATOM) + high, _POWER
            case "transpose" | "inv" | "pinv":
                return self.fill(term.op, self.wrapped(args[0], _ATOM)), _POWER
            case "row":
                plain = len(args[0].label) == 1 and args[0].op == "symbol"
                return self.fill(
                    "row", self.term(args[0]) if plain else f"({self.term(args[0])})"
                ), _ATOM
            case "sq" | "norm1" | "norminf":
                form = "abs" if term.op == "norm1" and args[0].scalar else term.op
                return self.fill(form, self.term(args[0])), _POWER
            case "sum":
                return self.fill("sum", self.wrapped(args[0], _PRODUCT)), _SERIES
            case "stack":
                return self.grid([self.cells(arg) for arg in args]), _ATOM
        return self.fill("call", self.fill("word", term.op), self.term(args[0])), _ATOM

    def cells(self, row: Term) -> list[str]:
        inner = row.args[0] if row.op == "transpose" else row
        if inner is not row and inner.op == "stack" and all(arg.scalar for arg in inner.args):
            return list(map(self.term, inner.args))
        return [self.term(row)]

    def summand(self, term: Term) -> str:
        if term.op == "neg":
            return f" {self.fill('minus')} {self.wrapped(term.args[0], _SERIES)}"
        return f" + {self.wrapped(term, _SERIES)}"

    def product(self, left: Term, right: Term) -> tuple[str, int]:
        def side(term: Term, level: int) -> str:
            # A 1 × 1 product that scales something else needs brackets to read as a scalar.
            chained = term.op == "mul" and any(not arg.scalar for arg in term.args)
            return self.wrapped(
                term, _ATOM if term.scalar and chained and left.cols != right.rows else level
            )

        trailing = right.op == "sum"
        first, second = side(left, _PRODUCT), side(right, _SERIES if trailing else _PRODUCT)
        gap = " " if self.style != _TEXT or trailing else ""
        words = re.match("[A-Za-z]{2}", second) and right.op != "mul"
        named = self.style == _TEXT and (words or re.search(r"_\w+$|[A-Za-z]{3}$", first))
        if second[0] in "0123456789" or second.startswith(("\\frac", "frac")) or named:
            gap = self.fill("dot")
        return first + gap + second, _SERIES if trailing else _PRODUCT

    def statement(self, statement: Statement) -> str:
        left, right, relation = statement.left, statement.right, statement.relation
        if relation == "invertible" and left.scalar:
            relation = "!="
        if relation in _WORDS:
            return self.fill("is", self.term(statement.gap), _WORDS[relation])
        if relation == ">=" and left.op in ("number", "zero") and right != number(0):
            left, right, relation = right, left, "<="
        return self.fill(relation, self.term(left), self.term(right))


def _in_every_style(write: Callable[[_Printer], str]) -> Formula:
    return Formula(*(write(_Printer(style)) for style in (_TEXT, _LATEX, _TYPST)))


def formula(item: Term | Statement) -> Formula:
    return _in_every_style(lambda p: p.term(item) if isinstance(item, Term) else p.statement(item))


def declaration(symbol: Term) -> Formula:
    def write(p: _Printer) -> str:
        name, rows = p.term(symbol), symbol.rows
        if symbol.scalar:
            text = p.fill("real", name)
        elif symbol.cols == "1":
            text = p.fill("member", name, f"{rows}-vector" if p.style == _TEXT else rows)
        else:
            text = p.fill("member", name, p.fill("shape", *symbol.shape))
        return p.fill("is", text, f"({symbol.kind})") if symbol.kind == "random" else text

    return _in_every_style(write)


def valued(term: Term, value: Matrix) -> Formula:
    """term = its exact value."""

    def write(p: _Printer) -> str:
        rows = [[p.number(Fraction(int(x.p), int(x.q))) for x in row] for row in value.tolist()]
        single = value.nrows() == value.ncols() == 1
        text = p.fill("=", p.term(term), rows[0][0] if single else p.grid(rows))
        return (
            p.fill("is", text, "(each column is equally likely)") if term.kind == "random" else text
        )

    return _in_every_style(write)
