"""Show a proved equation as a chain of rewrites, each of which the kernel checks."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from lsqverify.symbolic.forms import (
    covariance,
    expanded,
    letters_of,
    parts_of,
    solved_for,
    symbols_in,
    to_term,
    transpose_of,
    unfolded,
)
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.algebra import Polynomial, normal, same
from lsqverify.symbolic.kernel.rules import Fact, Use
from lsqverify.symbolic.kernel.terms import Expr, Shape, Statement, number, zero
from lsqverify.symbolic.notation.printing import formula
from lsqverify.symbolic.proof import Proof
from lsqverify.symbolic.proving.axioms import axioms_for
from lsqverify.symbolic.proving.derived import MINUS
from lsqverify.symbolic.proving.rewriting import Completion, Lemma, Move
from lsqverify.symbolic.proving.search import multiplied

_LONGEST, _LINKS = 10, 12
"""Terms in a line, and lines for one side, beyond which a chain is no help to a reader."""
IN_ONE_STEP = "The sides differ by multiples of known equations, which the kernel adds up."
_REASONS = {
    "inverse": "Cancel an inverse:",
    "penrose": "Use the definition of the pseudoinverse:",
    "dot": "Write a sum as a product:",
    "diagonal_sum": "The diagonal entries add up to the trace:",
}
Link = tuple[Lemma, Polynomial, list[Move]]
"""A rule, what is left after it is applied, and where it was applied."""


class _Chain:
    """start = … = end, where `fact` is the equation between the two."""

    def __init__(self, proof: Proof, start: Expr, opening: str = "") -> None:
        self.proof, self.start, self.end, self.opening = proof, start, start, opening
        self.fact = rules.algebra(Statement("=", start, start))
        self._line = -1

    def link(
        self, term: Expr, uses: Sequence[Use], reason: str, cited: Sequence[Fact] = ()
    ) -> None:
        self.fact = rules.algebra(Statement("=", self.start, term), [Use(self.fact), *uses])
        if formula(term) != formula(self.end):
            continues = self._line == len(self.proof.entries)
            words = reason if self._line >= 0 else f"{self.opening} {reason}".strip()
            if [formula(fact.statement) for fact in cited] == [formula(self.fact.statement)]:
                words, cited = words.removesuffix(":").replace("Use", "This is known") + ".", []
            self.proof.step(self.fact, words, citing=cited, continues=continues)
            self._line = len(self.proof.entries)
        self.end = term

    def substitute(
        self, changes: dict[Expr, Expr], reason: str, cited: Sequence[Fact] = ()
    ) -> None:
        term = self.end.replace(changes)
        if term != self.end and (equal := self.proof.attempt(Statement("=", self.end, term))):
            self.link(expanded(term) if cited else term, [Use(equal)], reason, cited)

    def prepare(self) -> None:
        """The rewrites that a person makes before multiplying anything out."""
        self.link(unfolded(self.end), [], "Write out the definitions.")
        covariances = [part for part in parts_of(self.end) if part.label == "cov"]
        reason = "A fixed matrix acts on a covariance from both sides, and a fixed shift drops out."
        self.substitute({part: _covariance_rule(part) for part in covariances}, reason)
        for hypothesis in self.proof.scope.hypotheses:
            if hypothesis.relation == "=" and hypothesis.left.label == "cov":
                matches = [part for part in parts_of(self.end) if same(part, hypothesis.left)]
                changes = dict.fromkeys(matches, hypothesis.right)
                self.substitute(changes, "Use", [rules.assume(hypothesis)])
        if not covariances and (means := [p for p in parts_of(self.end) if p.op == "E"]):
            self.link(expanded(self.end), [], "Multiply out. An expectation is linear.")
            laws = [law for law in axioms_for(*means) if "expectation" in law.rules]
            parts = {
                part: law.statement.right
                for law in laws
                for part in parts_of(self.end)
                if same(part, law.statement.left)
            }
            reason = "Fixed factors come out of an expectation."
            if any(part.op == "tr" for part in parts_of(*parts.values())):
                reason += " A quadratic form is its own trace, whose factors can be rotated."
            self.substitute(parts, reason)

    def finish(self, term: Expr) -> None:
        """With a term that multiplies out to the same as the chain's end."""
        if self.end != self.start:
            self.link(term, [], "Regroup.")
            return
        if written := _written(normal(self.end), self.end.shape):
            self.link(written, [], "Multiply out.")
        self.link(term, [], "The other side multiplies out to the same.")

    def follow(self, links: list[Link], lemmas: dict[Lemma, list[Fact]]) -> None:
        shape, uses, cited = self.end.shape, list[Use](), list[Fact]()
        lone_inverse = self.end.op == "mul" and "inv" in (arg.op for arg in self.end.args)
        term = _written(normal(self.end), shape)
        if term and links and not (lone_inverse and len(links) == 1):
            self.link(term, [], "Multiply out.")
        for k, (rule, poly, moves) in enumerate(links, 1):
            uses += [move.scaled(Fraction(-1)).use(shape) for move in moves]
            cited += lemmas[rule]
            term = _written(poly, shape) if k <= _LINKS or k == len(links) else None
            if term or k == len(links):
                term = term or to_term(poly, shape)
                self.link(term, uses, _reason(cited), cited)
                uses, cited = [], []


def _reason(cited: list[Fact]) -> str:
    if not cited:
        return "Simplify block by block."
    if len(cited) > 1:
        return "Use"
    (fact,) = cited
    left, right = fact.statement.left, fact.statement.right
    if left.op == "mul" and right.op == "identity" and "inv" in (arg.op for arg in left.args):
        return _REASONS["inverse"]
    # A built-in law has one rule behind it: no algebra has touched it.
    return _REASONS.get(min(fact.rules), "Use") if len(fact.rules) == 1 else "Use"


def _lemma(proof: Proof, rule: Lemma) -> list[Fact]:
    """The equation behind a rule, to cite. One that the search derived becomes a step."""
    while len(rule.moves) == 1:  # It is only the transpose of another.
        rule = rule.moves[0].lemma
    if _has_blocks(rule.poly) or len(rule.poly) > _LONGEST:
        return []
    if not rule.moves:
        return [rule.replay()]
    left = to_term({rule.head: Fraction(1)}, rule.shape)
    equation = Statement("=", left, solved_for(rule.head, rule.poly, rule.shape))
    fact = rules.algebra(equation, [Use(rule.replay(), number(1 / rule.poly[rule.head]))])
    if fact.statement not in (entry.fact.statement for entry in proof.entries):
        if sources := _sources(rule):
            proof.step(fact, "A lemma. It comes from multiplying and combining", citing=sources)
        else:
            proof.step(fact, "A lemma on the blocks.")
    return [fact]


def _sources(rule: Lemma) -> list[Fact]:
    """The known equations that a derived one comes from."""
    seen, waiting = {rule: None}, [rule]
    while waiting:
        new = [move.lemma for move in waiting.pop().moves if move.lemma not in seen]
        seen |= dict.fromkeys(new)
        waiting += new
    return [lemma.replay() for lemma in seen if not lemma.moves and not _has_blocks(lemma.poly)]


def _links(completion: Completion, poly: Polynomial) -> Iterator[Link]:
    """One rule at a time, wherever it applies: those that lengthen a formula least come first."""
    completion.work = 0
    order = sorted(completion.rules, key=lambda rule: (len(rule.poly), len(rule.moves) > 1))
    while True:
        results = ((rule, *completion.reduce(poly, only=rule)) for rule in order)
        if not (link := next((result for result in results if result[2]), None)):
            return
        yield link
        poly = link[1]


def _has_blocks(poly: Polynomial) -> bool:
    letters = (letter for monomial in poly for letter in letters_of(monomial))
    return any(letter.block is not None or letter.flipped.block is not None for letter in letters)


def _written(poly: Polynomial, shape: Shape) -> Expr | None:
    """As a short formula or a block matrix. None if it would be hard to read."""
    inner = {(bag, word[1:-1]): value for (bag, word), value in poly.items()}
    if not _has_blocks(poly):
        return to_term(poly, shape) if len(poly) <= _LONGEST else None
    whole = to_term(poly, shape)
    plain = whole.op in ("stack", "transpose") and not _has_blocks(inner)
    return whole if plain and len(poly) <= 2 * _LONGEST else None


def _covariance_rule(term: Expr) -> Expr:
    """cov(Az + a) = A·cov(z)·A', as a proposal."""
    letters = [letter for letter in symbols_in(term) if letter.kind == "random"]
    if len(letters) != 1 or letters[0].scalar or all(arg in letters for arg in term.args[1:]):
        return term
    (z,), factors = letters, []
    for side in (term.args[1], term.args[-1]):
        linear = normal(side - side.replace({z: zero(z.shape)}))
        ways = {
            (bag, word[:-1]): v for (bag, word), v in linear.items() if word and word[-1].term == z
        }
        if len(ways) < len(linear):
            return term
        factors.append(to_term(ways, (side.rows, z.rows)))
    flipped = to_term(normal(transpose_of(factors[1])), (z.rows, factors[1].rows))
    return factors[0] * covariance(z) * flipped


def without_moments(proof: Proof, term: Expr) -> Fact:
    """term = its value once the means and covariances are worked out, with the steps for that."""
    chain = _Chain(proof, term)
    chain.prepare()
    shorter = proof.prover().simplified(chain.end)
    if any(part.op == "E" for part in parts_of(chain.end)):
        chain.substitute({chain.end: shorter}, "Use the hypotheses.")
    return chain.fact


def prove_equation(proof: Proof, claim: Statement, opening: str) -> Fact | None:
    """Adds the steps to the proof. If there is no proof, some may have been added all the same."""
    left = _Chain(proof, claim.left, opening)
    right = _Chain(proof, claim.right, "Now the other side.")
    left.prepare()
    prepared = unfolded(claim.right)
    if any(part.label == "cov" for part in parts_of(prepared)):
        right.prepare()
    if not (found := proof.prover().certificate(left.end - right.end)):
        return None
    uses = [Use(left.fact), Use(right.fact, MINUS), Use(found.fact)]
    fact, reason = rules.algebra(claim, uses), "The two sides have come to the same thing."
    if found.regular:
        first, second = (multiplied(c.end, found.regular, found.on_left) for c in (left, right))
        left = _Chain(proof, first, "Multiply the left side by an invertible factor.")
        right = _Chain(proof, second, "Do the same to the right side.")
        reason = "The two products are equal, and the factor is invertible, so it cancels."
    routes = _until_they_meet(found.completion, normal(left.end), normal(right.end))
    if routes is None:
        reason = IN_ONE_STEP
    else:
        lemmas = {rule: _lemma(proof, rule) for route in routes for rule, _, _ in route}
        left.follow(routes[0], lemmas)
        right.follow(routes[1], lemmas)
        if not found.regular and same(left.end, claim.right):
            left.finish(claim.right)
    if formula(claim) not in (formula(entry.fact.statement) for entry in proof.entries):
        proof.step(fact, reason)
    return fact


def _until_they_meet(
    completion: Completion, first: Polynomial, second: Polynomial
) -> tuple[list[Link], list[Link]] | None:
    """The rewrites of each side, up to the first form that they share."""
    left, right = list(_links(completion, first)), list(_links(completion, second))
    forms = [second, *(poly for _, poly, _ in right)]
    for k, poly in enumerate([first, *(poly for _, poly, _ in left)]):
        if poly in forms:
            return left[:k], right[: forms.index(poly)]
    return None
