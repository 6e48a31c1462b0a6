"""Print checked terms as text, LaTeX and Typst, in the order in which they were written."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from flint import fmpq

from lsqverify.symbolic.forms import transpose_of
from lsqverify.symbolic.kernel.terms import Expr, Statement, identity, summands, zero
from lsqverify.symbolic.kernel.values import Matrix
from lsqverify.symbolic.notation.legibility import run_together, shown_sizes
from lsqverify.symbolic.notation.tokens import ACCENTS, GREEK, LETTER


class Formula(NamedTuple):
    """One formula in three notations. `latex` and `typst` come without their dollar signs."""

    text: str
    latex: str
    typst: str

    def __str__(self) -> str:
        return self.text


_TEXT, _LATEX, _TYPST = range(3)
_SUM, _SERIES, _PRODUCT, _POWER, _ATOM = range(5)
ROOT, GRADIENT = "sqrt_", "grad_"
"""The starts of the names of a letter's square root, and of a function's gradient."""
_TYPST_ACCENTS = {"hat": "hat", "bar": "macron", "tilde": "tilde"}
_LOW_SIZES = dict(zip("npmk", "ₙₚₘₖ", strict=True))
_LOW, _HIGH = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"), str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
# Each # stands for the next argument.
_FORMS = {
    "transpose": ("#ᵀ", r"#^{\top}", "#^top"),
    "inv": ("#⁻¹", "#^{-1}", "#^(-1)"),
    "pinv": ("#⁺", "#^{+}", "#^(+)"),
    "sq": ("‖#‖²", r"\lVert # \rVert^{2}", "norm(#)^2"),
    "norm1": ("‖#‖₁", r"\lVert # \rVert_{1}", "norm(#)_1"),
    "norminf": ("‖#‖∞", r"\lVert # \rVert_{\infty}", "norm(#)_infinity"),
    "frobenius": ("‖#‖_F²", r"\lVert # \rVert_{F}^{2}", "norm(#)_F^2"),
    "root": ("#^(1/2)", "#^{1/2}", "#^(1 slash 2)"),
    "gradient": ("∇", r"\nabla ", "nabla "),
    "partial": ("∇_# ", r"\nabla_{#} ", "nabla_(#) "),
    "subscript": ("#_{#}", "#_{#}", "#_(#)"),
    "diagonal": ("#ᵢᵢ", "#_{ii}", "#_(i i)"),
    "semidefinite": ("# ⪰ #", r"# \succeq #", "# succ.eq #"),
    "definite": ("# ≻ #", r"# \succ #", "# succ #"),
    "abs": ("|#|", r"\lvert # \rvert", "abs(#)"),
    "row": ("#ᵢ", "#_{i}", "#_i"),
    "sum": ("∑ #", r"\sum_{i} #", "sum_i #"),
    "div": ("#/#", r"\frac{#}{#}", "frac(#, #)"),
    "call": ("#(#)", "#(#)", "#(#)"),
    "word": ("#", r"\mathrm{#}", 'upright("#")'),
    "ones": ("𝟏", r"\mathbf{1}", "bold(1)"),
    "minus": ("−", "-", "-"),
    "dot": ("·", r" \cdot ", " dot "),
    "=": ("# = #",) * 3,
    ">=": ("# ≥ #", r"# \geq #", "# >= #"),
    "<=": ("# ≤ #", r"# \leq #", "# <= #"),
    "<": ("# < #",) * 3,
    "⪯": ("# ⪯ #", r"# \preceq #", "# prec.eq #"),
    "≺": ("# ≺ #", r"# \prec #", "# prec #"),
    ">": ("# > #", "# > #", "# > #"),
    "!=": ("# ≠ #", r"# \neq #", "# != #"),
    "is": ("# #", r"# \text{ #}", '# " #"'),
    "shape": ("# × #", r"# \times #", "# times #"),
    "member": ("#: #", r"# \in \mathbb{R}^{#}", "# in RR^(#)"),
    "real": ("#: scalar", r"# \in \mathbb{R}", "# in RR"),
}
_BACKWARDS = {">=": "<=", ">": "<", "semidefinite": "⪯", "definite": "≺"}
_WORDS = {
    "invertible": "is invertible",
    "definite": "is positive definite",
    "semidefinite": "is positive semidefinite",
}


class _Printer(NamedTuple):
    style: int
    sized: bool
    """Whether I, 1 and 0 are shown with their sizes."""
    in_bars: bool = False
    """Inside a norm, where a bar that follows a factor would seem to close it."""

    def fill(self, form: str, *parts: str) -> str:
        pieces = _FORMS[form][self.style].split("#")
        return "".join(piece + part for piece, part in zip(pieces, (*parts, ""), strict=True))

    def name(self, name: str) -> str:
        if name.startswith(ROOT):
            return self.fill("root", self.name(name.removeprefix(ROOT)))
        if name.startswith(GRADIENT):
            function, _, unknown = name.removeprefix(GRADIENT).partition("_")
            mark = self.fill("partial", self.name(unknown)) if unknown else self.fill("gradient")
            return mark + self.name(function)
        match = LETTER.fullmatch(name)
        if not match:
            return self.fill("word", name.replace("_", r"\_") if self.style == _LATEX else name)
        base, accent, digits, word = match.groups()
        if self.style == _TEXT:
            mark = GREEK.get(base, base) + ACCENTS.get(accent, "")
            return mark + (f"_{word}" if word else (digits or "").translate(_LOW))
        full = base.replace("lam", "lambda")
        index = digits or (word and self.fill("word", word))
        if self.style == _LATEX:
            base = "\\" + full if base in GREEK else base
            letter = rf"\{accent}{{{base}}}" if accent else base
        else:
            letter = f"{_TYPST_ACCENTS[accent]}({full})" if accent else full
        return self.fill("subscript", letter, index) if index else letter

    def constant(self, sign: str, term: Expr) -> str:
        """I, 1 or 0, with its size if the formula would not show that."""
        if not self.sized or term.scalar:
            return sign
        if term.op == "zero":
            return self.fill("call", self.fill("word", "zeros"), ", ".join(term.shape))
        if self.style == _TEXT and term.rows in _LOW_SIZES:
            return sign + _LOW_SIZES[term.rows]
        return self.fill("subscript", sign, " + ".join(summands(term.rows)))

    def number(self, value: Fraction) -> str:
        sign = self.fill("minus") if value < 0 else ""
        top = str(abs(value.numerator))
        return sign + (
            top if value.denominator == 1 else self.fill("div", top, str(value.denominator))
        )

    def grid(self, rows: list[list[str]]) -> str:
        if self.style == _LATEX:
            body = r" \\ ".join(" & ".join(row) for row in rows)
            return rf"\begin{{bmatrix}} {body} \end{{bmatrix}}"
        body = "; ".join(", ".join(row) for row in rows)
        return f"[{body}]" if self.style == _TEXT else f'mat(delim: "[", {body})'

    def wrapped(self, term: Expr, level: int) -> str:
        text, own = self.ranked(term)
        if own >= level and self.style == _LATEX and level == _ATOM and text.endswith("matrix}"):
            return f"{{{text}}}"  # Without the braces, MathML puts a power beside the matrix.
        if own >= level:
            return text
        tall = self.style == _LATEX and re.search(r"\\(frac|sum|begin)", text)
        return rf"\left( {text} \right)" if tall else f"({text})"

    def term(self, term: Expr) -> str:
        return self.ranked(term)[0]

    def ranked(self, term: Expr) -> tuple[str, int]:
        """The notation, and how tightly it holds together."""
        args = term.args
        fraction = _SERIES if self.style == _TEXT else _PRODUCT
        match term.op:
            case "symbol" | "size" | "named":
                name, given = self.name(term.label), ", ".join(map(self.term, args[1:]))
                level = _POWER if term.label.startswith(ROOT) else _ATOM
                return self.fill("call", name, given) if given else name, level
            case "number":
                value = Fraction(term.label)
                level = _ATOM if value.denominator == 1 else fraction
                return self.number(value), _SUM if value < 0 else level
            case "identity" | "zero":
                sign = "0" if term.op == "zero" else "1" if term.scalar else "I"
                return self.constant(sign, term), _ATOM
            case "ones":
                return self.constant(self.fill("ones"), term), _ATOM
            case "neg":
                return self.fill("minus") + self.wrapped(args[0], _SERIES), _SUM
            case "add":
                return self.term(args[0]) + "".join(map(self.summand, args[1:])), _SUM
            case "mul" if (
                args[0].op == "row" and args[1] == Expr("row", identity(args[0].args[0].rows)).T
            ):
                return self.fill("diagonal", self.indexed(args[0].args[0])), _ATOM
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
            case "transpose" if args[0].op == "stack":
                return self.grid([self.cells(term)]), _ATOM
            case "transpose" | "inv" | "pinv":
                return self.fill(term.op, self.wrapped(args[0], _ATOM)), _POWER
            case "row":
                return self.fill("row", self.indexed(args[0])), _ATOM
            case "sq" | "norm1" | "norminf":
                form: str = "abs" if term.op == "norm1" and args[0].scalar else term.op
                form = form if "1" in args[0].shape else "frobenius"
                inside = self._replace(in_bars=True).term(args[0])
                barred = form == "abs" and "|" in (inside[0], inside[-1])  # || is a norm.
                return self.fill(form, f"({inside})" if barred else inside), _POWER
            case "sum":
                return self.fill("sum", self.wrapped(args[0], _PRODUCT)), _SERIES
            case "stack":
                return self.grid([self.cells(arg) for arg in args]), _ATOM
        return self.fill("call", self.fill("word", term.op), self.term(args[0])), _ATOM

    def indexed(self, term: Expr) -> str:
        plain = term.op == "identity" or (term.op in ("symbol", "named") and len(term.args) < 2)
        plain = plain and not self.sized and not re.search("[0-9_]", term.label)
        return self.term(term) if plain else f"({self.term(term)})"

    def cells(self, row: Expr) -> list[str]:
        if row.op == "transpose" and row.args[0].op == "stack":
            return [self.term(_upright(cell)) for cell in row.args[0].args]
        # In [n ∑ x; y] the space would seem to part two cells.
        return [re.sub(r"(?<=[^−+]) ∑", "·∑", self.term(row))]

    def summand(self, term: Expr) -> str:
        if term.op == "neg":
            return f" {self.fill('minus')} {self.wrapped(term.args[0], _SERIES)}"
        return f" + {self.wrapped(term, _SERIES)}"

    def product(self, left: Expr, right: Expr) -> tuple[str, int]:
        def side(term: Expr, level: int) -> str:
            # A 1 × 1 product that scales something else needs brackets to read as a scalar.
            chained = term.op == "mul" and any(not arg.scalar for arg in term.args)
            return self.wrapped(
                term, _ATOM if term.scalar and chained and left.cols != right.rows else level
            )

        trailing = right.op == "sum"
        first, second = side(left, _PRODUCT), side(right, _SERIES if trailing else _PRODUCT)
        gap = " " if self.style != _TEXT or trailing else ""
        digit = second[0] in "0123456789" or second.startswith(("\\frac", "frac"))
        barred = self.in_bars and second.startswith(("|", "‖", "\\lvert", "\\lVert"))
        word = self.style == _TEXT and not trailing and run_together(first, second)
        if digit or barred or word:
            gap = self.fill("dot")
        return first + gap + second, _SERIES if trailing else _PRODUCT

    def statement(self, statement: Statement) -> str:
        left, right, relation = statement.left, statement.right, statement.relation
        if relation == "invertible" and left.scalar:
            relation = "!="
        if relation == "invertible" or (relation in _WORDS and right.op == "zero"):
            return self.fill("is", self.term(statement.gap), _WORDS[relation])
        entrywise = relation in (">=", ">") and "1" not in left.shape
        if statement.backwards:
            left, right, relation = right, left, _BACKWARDS[relation]
        text = self.fill(relation, self.term(left), self.term(right))
        return self.fill("is", text, "entry by entry") if entrywise else text


def _upright(cell: Expr) -> Expr:
    """A block as it was written: a row of blocks is held as the stack of their transposes."""
    if cell.op == "transpose":
        return cell.args[0]
    return zero(cell.T.shape) if cell.op == "zero" else transpose_of(cell)


def _in_every_style(write: Callable[[_Printer], str], sized: bool = False) -> Formula:
    return Formula(*(write(_Printer(style, sized)) for style in (_TEXT, _LATEX, _TYPST)))


def formula(item: Expr | Statement) -> Formula:
    if isinstance(item, Expr):
        return _in_every_style(lambda p: p.term(item), shown_sizes(item) != (True, True))
    sized = shown_sizes(Expr("add", item.left, item.right)) != (True, True)
    return _in_every_style(lambda p: p.statement(item), sized)


def continued(statement: Statement) -> Formula:
    """The right side of an equation, for a line that carries on from the one above."""
    return _in_every_style(lambda p: p.fill("=", "", p.term(statement.right)).strip())


def declaration(symbol: Expr) -> Formula:
    def write(p: _Printer) -> str:
        name, rows = p.term(symbol), " + ".join(summands(symbol.rows))
        if symbol.scalar:
            text = p.fill("real", name)
        elif symbol.cols == "1":
            text = p.fill("member", name, f"{rows}-vector" if p.style == _TEXT else rows)
        else:
            text = p.fill("member", name, p.fill("shape", rows, " + ".join(summands(symbol.cols))))
        return p.fill("is", text, f"({symbol.kind})") if symbol.kind == "random" else text

    return _in_every_style(write)


def valued(term: Expr, value: Matrix, chances: Sequence[Any] = ()) -> Formula:
    """term = its exact value. `chances` are those of a random vector's outcomes."""

    def write(p: _Printer) -> str:
        rows = [[p.number(Fraction(int(x.p), int(x.q))) for x in row] for row in value.tolist()]
        single = value.nrows() == value.ncols() == 1
        text = p.fill("=", p.term(term), rows[0][0] if single else p.grid(rows))
        if term.indices:
            return p.fill("is", text, "(one for each i)")
        if term.kind != "random":
            return text
        if len(set(chances)) <= 1:
            return p.fill("is", text, "(each column is equally likely)")
        odds = ", ".join(str(fmpq(1) * chance / sum(chances)) for chance in chances)
        return p.fill("is", text, f"(the columns have probabilities {odds})")

    return _in_every_style(write)
