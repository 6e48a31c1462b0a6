"""SymPy's gradient and Hessian of a quadratic. Untrusted: SymPy gets some of these wrong."""

from fractions import Fraction
from functools import reduce
from operator import mul
from typing import Any

from lsqverify.errors import InputError
from lsqverify.limits import FORMULA_TERMS, require_at_most
from lsqverify.symbolic.axioms import sums_as_products
from lsqverify.symbolic.forms import product_of, sum_of, to_term
from lsqverify.symbolic.kernel.algebra import Letter, Word, flip, normal
from lsqverify.symbolic.kernel.terms import SCALAR, Term, identity, number, zero
from lsqverify.symbolic.printing import formula


def _involves(letter: Letter, unknown: Term) -> bool:
    return unknown in letter.term.walk()


def _without_sums(objective: Term) -> Term:
    term = to_term(normal(objective), SCALAR)
    for fact in sums_as_products(objective):
        (((letter,), _),) = normal(fact.statement.left)
        term = term.replace(letter.term, fact.statement.right)
    return term


def _chain(varying: list[Letter], unknown: Term) -> Word:
    """One matrix product for the factors that hold the unknown, which stands at its ends."""
    name = formula(unknown).text
    words = [letter.inside or (letter,) for letter in varying]
    holders = [letter for word in words for letter in word if _involves(letter, unknown)]
    for letter in holders:
        if letter.term.op == "sum":
            raise InputError(
                f"A sum over the rows holds {name} in a term that is not quadratic, or has more "
                "than three factors. Write it with matrices, as in r'*diag(w)*r."
            )
        if letter.term not in (unknown, unknown.T):
            hint = " For an L1 penalty see `lsqverify derive lasso`." * (letter.term.op == "norm1")
            part = formula(letter.term)
            raise InputError(f"The objective is not quadratic in {name}: it contains {part}.{hint}")
    if len(holders) > 2:
        raise InputError(
            f"The objective is not quadratic in {name}: a term has degree {len(holders)}."
        )
    if len(words) == 1:
        return words[0]
    first, second = (word if word[0].term == unknown.T else flip(word) for word in words)
    return first + flip(second)


class _Translation:
    """SymPy sees only matrix products, the one form that it differentiates reliably."""

    def __init__(self, unknown: Term) -> None:
        import sympy  # Slow to load, and only objectives need it.

        self.sympy, self.unknown = sympy, unknown
        self.terms: dict[Any, Term] = {}
        self.variable = self._fresh(unknown)

    def _fresh(self, term: Term) -> Any:
        shape = (1 if name == "1" else self.sympy.Symbol(name) for name in term.shape)
        name = f"a{len(self.terms)}"
        atom = self.sympy.Symbol(name) if term.scalar else self.sympy.MatrixSymbol(name, *shape)
        self.terms[atom] = term
        return atom

    def atom(self, term: Term) -> Any:
        """Each occurrence gets its own name, as SymPy would fold WW into a power and then fail."""
        if term.op == "transpose":
            return self.atom(term.args[0]).T
        return self.variable if term == self.unknown else self._fresh(term)

    def back(self, expression: Any) -> Term:
        sympy = self.sympy
        if expression in self.terms:
            return self.terms[expression]
        if isinstance(expression, sympy.Rational):
            return number(Fraction(expression.p, expression.q))
        if isinstance(expression, sympy.Identity):
            return identity(str(expression.rows))
        if isinstance(expression, sympy.Transpose):
            return self.back(expression.arg).T
        parts = map(self.back, expression.args)
        return sum_of(parts) if isinstance(expression, sympy.Add) else product_of(parts)


def derivatives(objective: Term, unknown: Term) -> tuple[Term, Term]:
    """The gradient and the Hessian. Refuses an objective that is not quadratic."""
    pieces = []
    for (bag, _), value in normal(_without_sums(objective)).items():
        if varying := [letter for letter in bag if _involves(letter, unknown)]:
            fixed = [letter.term for letter in bag if letter not in varying]
            pieces.append((product_of([number(value), *fixed]), _chain(varying, unknown)))
    factors = sum(len(word) for _, word in pieces)
    require_at_most(
        factors,
        FORMULA_TERMS // 4,
        "The number of factors to differentiate",
        "Name parts of the objective by single letters.",
    )
    square = (unknown.rows, unknown.rows)
    gradient, hessian, translation = zero(unknown.shape), zero(square), _Translation(unknown)
    variable = translation.variable
    for coefficient, word in pieces:
        slope = reduce(mul, (translation.atom(letter.term) for letter in word)).diff(variable)
        gradient += coefficient * translation.back(slope)
        if slope.has(variable):
            hessian += coefficient * translation.back(slope.diff(variable))
    return to_term(normal(gradient), unknown.shape), to_term(normal(hessian), square)
