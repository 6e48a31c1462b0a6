"""Show that a Lagrangian is convex, or say why the objective may have no minimum."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from lsqverify.errors import InputError
from lsqverify.symbolic.forms import inner_product, stacked, symbols_in
from lsqverify.symbolic.kernel.rules import Fact
from lsqverify.symbolic.kernel.terms import Expr, ShapeError, identity, number, places_of, that
from lsqverify.symbolic.minimising.calculus import degree, linear
from lsqverify.symbolic.minimising.curvature import leading
from lsqverify.symbolic.minimising.minimisation import Minimisation
from lsqverify.symbolic.notation.printing import formula, valued
from lsqverify.symbolic.proof import Proof
from lsqverify.symbolic.proving.axioms import with_matrices
from lsqverify.symbolic.proving.sampling import worlds

_TRIALS = 100
"""Sample values on which an objective that is not visibly convex is tried."""


class Convexity:
    """Refuses an objective that is not known to be convex."""

    def __init__(self, proof: Proof, model: Minimisation) -> None:
        self.proof, self.model = proof, model
        self.signs = [that(f.multiplier, ">=") for f in model.forces if f.kind == "inequality"]
        self.flat = degree(model.lagrangian, model.unknowns) < 2
        self.hessian: Fact | None = None
        """That half the Hessian is semidefinite, if that is known of it as a matrix."""
        for force in model.forces:
            if force.kind == "absolute" and not self._has_sign(force.weight):
                raise InputError(
                    f"The objective may not be convex: {formula(force.weight)}, the weight of an "
                    "absolute value, is not known to be nonnegative. Assume that it is (--assume)."
                )
        if not self.flat:
            self._prove()

    def form(self, moves: Sequence[Expr]) -> Expr:
        """The second-degree part at a move of each unknown, written so that its sign shows."""
        written = leading(self.model.lagrangian, dict(zip(self.model.unknowns, moves, strict=True)))
        if not self.hessian or self._has_sign(written):
            return written
        return inner_product(self.one_move(moves), self.hessian.gap * self.one_move(moves))

    def one_move(self, moves: Sequence[Expr]) -> Expr:
        """What the Hessian multiplies. In ‖Y − BX‖² it acts on the rows of B."""
        on_left = linear(self.model.gradients[0], self.model.unknowns[0]).on_left
        return stacked(moves) if on_left else moves[0].T

    def _has_sign(self, term: Expr) -> bool:
        return self.proof.prover(self.signs).sign(term) is not None

    def _prove(self) -> None:
        model, half = self.model, None
        if len(model.unknowns) == 1:
            half = linear(number(Fraction(1, 2)) * model.gradients[0], *model.unknowns).matrix
        for matrix in self._matrices(half):
            claim = that(half or matrix, "semidefinite")
            self.hessian = self.proof.attempt(claim, self.signs, form=matrix)
            if self.hessian:
                return
        if not self._has_sign(form := self.form(model.unknowns)):
            raise self._not_convex(half or form)

    def _matrices(self, half: Expr | None) -> Iterator[Expr]:
        """Half the Hessian multiplied out, and then in the objective's own brackets."""
        unknowns, pickers = self.model.unknowns, [identity(self.model.unknowns[0].rows)]
        if half:
            yield half
        else:
            pickers = [place.T for place in places_of(stacked(unknowns))]
        with suppress(ShapeError):  # Not every quadratic can be read as a matrix in this way.
            points = dict(zip(unknowns, pickers, strict=True))
            matrix = leading(with_matrices(self.model.lagrangian), points, as_matrix=True)
            if matrix.shape == (half.shape if half else (pickers[0].cols,) * 2):
                yield matrix

    def _not_convex(self, curvature: Expr) -> InputError:
        part = f"its second-degree part, {formula(curvature)},"
        trials = worlds(self.proof.scope.hypotheses + self.signs, [curvature], each=4)
        for world in islice(trials, _TRIALS):
            if not world.holds(that(curvature, "semidefinite")):
                values = ", ".join(valued(s, world.values[s]).text for s in symbols_in(curvature))
                return InputError(
                    f"The objective is not convex: {part} has a negative eigenvalue"
                    f"{' for ' + values if values else ''}, and then there is no minimum. Add a "
                    "hypothesis that rules this out (--assume)."
                )
        return InputError(
            f"Could not prove the objective convex: {part} is not visibly a sum of squares. Write "
            "the objective as one, or assume that this matrix is positive semidefinite (--assume)."
        )
