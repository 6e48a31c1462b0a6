"""Pick out the kernel's built-in facts that bear on some terms. Untrusted."""

from collections.abc import Iterator

from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.algebra import Letter, chain, flip, normal
from lsqverify.symbolic.kernel.rules import Fact
from lsqverify.symbolic.kernel.terms import Term


def _vector_of(entry: Letter) -> Term | None:
    """The v of an entry vᵢ."""
    for word in (entry.inside, flip(entry.inside)):
        if len(word) > 1 and word[0].term.op == "row" and not chain(word[1:]).indices:
            return chain(word[1:])
    return None


def sums_as_products(term: Term) -> Iterator[Fact]:
    """For each Σ vᵢ, Σ uᵢvᵢ or Σ wᵢuᵢvᵢ in the normal form, its matrix form."""
    for letter in sorted({letter for bag, _ in normal(term) for letter in bag}):
        if letter.term.op == "sum":
            ((entries, _),) = normal(letter.term.args[0])
            vectors = [vector for vector in map(_vector_of, entries) if vector]
            if len(vectors) == len(entries) == 1:
                yield rules.dot(Term("ones", shape=vectors[0].shape), vectors[0])
            elif len(vectors) == len(entries) <= 3:
                yield rules.dot(*sorted(vectors, key=lambda v: v.label.startswith("w")))


def axioms_for(*terms: Term) -> list[Fact]:
    facts: list[Fact] = []
    for part in dict.fromkeys(part for term in terms for part in term.walk()):
        inner = part.args[0] if part.args else part
        if part.op == "pinv":
            facts += rules.penrose(inner)
        elif part.op == "ones":
            facts.append(rules.count(part.rows))
        elif part.op == "peak":
            facts += rules.peak(inner)
        elif part.op == "mul" and [arg.op for arg in part.args] == ["norminf", "norm1"]:
            if inner.args[0].shape == part.args[1].args[0].shape:
                facts.append(rules.holder(inner.args[0], part.args[1].args[0]))
        elif part.op == "sum":
            facts += sums_as_products(part)
        elif part.op in ("E", "cov") and len(normal(inner)) == 1:
            ((_, word),) = normal(inner)
            random = [t for letter in word[:-1] for t in letter.term.walk() if t.kind == "random"]
            if len(word) > 1 and not random:
                facts += rules.moments(chain(word[:-1]), word[-1].term)
    return facts
