"""The derivation for any mix of weights, penalties, constraints and a free intercept."""

from fractions import Fraction
from functools import partial
from typing import Any

from lsqverify.symbolic.derivation import Derivation
from lsqverify.symbolic.forms import expanded
from lsqverify.symbolic.ingredients import Ingredients
from lsqverify.symbolic.kernel import rules
from lsqverify.symbolic.kernel.rules import Fact, Use
from lsqverify.symbolic.kernel.terms import Expr, Statement, number, symbol, that, zero
from lsqverify.symbolic.kernel.values import World
from lsqverify.symbolic.library.minimisers import COVARIANCE, LINE, WEIGHTS
from lsqverify.symbolic.minimising.calculus import linear
from lsqverify.symbolic.minimising.conditions import MinimumProof
from lsqverify.symbolic.minimising.objectives import example_for, finish_by_conditions, minimise
from lsqverify.symbolic.proof import Proof
from lsqverify.symbolic.proving.draws import selection
from lsqverify.symbolic.proving.sampling import changed

_PICKER = "{} holds the rows of the identity for the coefficients with {} bound."


def _title(model: Ingredients) -> str:
    kind = "ridge regression" if model.ridge else "least squares"
    if model.lasso:
        kind = "elastic net" if model.ridge else "lasso"
    before = {
        "weighted": model.weighted,
        "generalised": model.covariance,
        "non-negative": model.nonnegative and not model.upper,
        "polynomial": model.polynomial,
    }
    after = {
        "a Tikhonov penalty": model.tikhonov,
        "bounds": model.lower or model.upper,
        "equality constraints": model.equalities,
        "an intercept": model.intercept,
        "absorbed effects": model.absorbed,
    }
    title = " ".join([*(word for word, holds in before.items() if holds), kind]).capitalize()
    extras = " and ".join(words for words, holds in after.items() if holds)
    return f"{title} with {extras}" if extras else title


def _summary(model: Ingredients) -> str:
    notes = {
        "X has a row for each observation and a column for each coefficient.": True,
        "Its first column is all ones, for the intercept.": model.intercept,
        "X and y are what is left of the data after fitting the absorbed effects to each column, "
        "so b holds the slopes alone.": model.absorbed,
        "The powers of each feature are columns of X.": model.polynomial,
        "Each output is fitted by itself, and y is any one of them.": model.several_outputs,
        "W holds the weights on its diagonal.": model.weighted,
        "V is the covariance matrix of the errors.": model.covariance,
        "D drops the first row, so Db is b without the intercept.": model.free_intercept,
        "The penalties include the columns' standard deviations.": model.standardized,
        _PICKER.format("F", "a lower"): model.lower == "some",
        _PICKER.format("G", "an upper"): model.upper == "some",
        "The conditions on s say that it holds the sign of each penalised coefficient that is not "
        "zero, and lies between -1 and 1 elsewhere.": model.lasso,
        "Each bound has a multiplier, which is zero unless the bound is reached.": (
            model.nonnegative or model.lower or model.upper
        ),
    }
    return " ".join(note for note, applies in notes.items() if applies)


def _example(model: Ingredients) -> dict[str, Any]:
    """Three points and a line. With a lasso or a sign constraint, its slope comes out as zero."""
    count, (ridge, lasso) = 1 if model.free_intercept else 2, model.penalties
    values: dict[str, Any] = LINE | WEIGHTS | COVARIANCE | {"D": [[0, 1]], "L": [[1, -1]]}
    values |= {"b0": [0, 1], "C": [[1, 1]], "d": 3, "F": [[0, 1]], "G": [[0, 1]]}
    values["l"] = [-1] * count if model.lower == "all" else -1
    values["u"] = [2, 1][-count:] if model.upper == "all" else 1
    if model.ridge:
        values[ridge] = 1 if model.ridge == "all" else [1, 2][:count]
    if model.lasso:
        values[lasso] = 6 if model.lasso == "all" else [6, 8][:count]
    return values | {"y": [4, 2, 1]} if model.lasso or model.nonnegative else values


def _on_the_support(minimum: MinimumProof, world: World) -> tuple[Fact, World]:
    """Once it is known which coefficients are zero, a linear system gives the others."""
    proof, (best,), (equation,) = minimum.proof, minimum.model.candidates, minimum.equations
    proof.part("The closed form on the support")
    chosen = proof.scope.symbols["S"] = symbol("S", (best.rows, "k"))
    placed = proof.condition(Statement("=", chosen * chosen.T * best, best))
    uses, gap = [Use(equation, left=chosen.T)], equation.gap
    for force in minimum.model.forces:
        if force.kind == "inequality":  # A bound that is not reached does not pull.
            rest = gap.replace({force.multiplier: zero(force.multiplier.shape)})
            uses.append(Use(proof.condition(that(expanded(chosen.T * (rest - gap)), "="))))
            gap = rest
    half = number(Fraction(1, 2))
    matrix, right, _ = linear(half * gap, best)
    uses = [use._replace(outer=half) for use in uses]
    small, target = chosen.T * matrix * chosen, chosen.T * right
    uses.append(Use(placed, left=chosen.T * matrix))
    kept = proof.step(
        proof.follows(Statement("=", small * (chosen.T * best), target), uses),
        "Let S be the columns of the identity at the k coefficients that are not zero. Keep those "
        "rows of the first condition, and halve them.",
    )
    undo, regular = chosen * Expr("inv", small), proof.condition(that(small, "invertible"))
    cancel = Use(rules.inverse(regular)[0], left=-chosen, right=chosen.T * best)
    uses = [Use(kept, left=undo), cancel, Use(placed, number(-1))]
    solved = rules.algebra(Statement("=", best, undo * target), uses)
    support = [j for j, entry in enumerate(world.value(best).entries()) if entry]
    world = changed(world, {chosen: selection(world.size(best.rows), support).transpose()})
    return proof.step(solved, "Multiply by the inverse, and put the zeros back."), world


def derive_model(model: Ingredients) -> Derivation:
    proof = Proof(_title(model), _summary(model), model.scope())
    letters = proof.scope.symbols
    example = {name: value for name, value in _example(model).items() if name in letters}
    if not (model.lasso or model.nonnegative) or model.lower or model.upper or model.equalities:
        return minimise(proof, example)
    minimum = MinimumProof(proof)
    enough = len(proof.conditions)
    solved, world = _on_the_support(minimum, example_for(minimum, example))
    return finish_by_conditions(minimum, world, solved, len(proof.conditions) - enough)


lasso = partial(derive_model, Ingredients(lasso="all"))
elastic_net = partial(derive_model, Ingredients(ridge="all", lasso="all"))
nnls = partial(derive_model, Ingredients(nonnegative=True))
