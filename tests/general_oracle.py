"""The general problem by brute force in Fractions, sharing no code with lsqverify."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
from oracle import Oracle, exact, fractions, least_norm, solutions


class GeneralOracle:
    """Takes the arguments of a real `Problem` with one output."""

    def __init__(
        self,
        X,
        y,
        ridge=0,
        lasso=0,
        tikhonov=None,
        prior=0,
        bounds=(-math.inf, math.inf),
        equalities=None,
        nonnegative=False,
        **plain,
    ):
        self.plain = plain = Oracle(X, y, **plain)
        self.size, self.slopes = plain.size, plain.penalised
        self.lasso = fractions(self._spread(lasso, 0))
        self.lower, self.upper = (
            self._spread(bounds[0], -math.inf),
            self._spread(bounds[1], math.inf),
        )
        if nonnegative:
            self.lower[self.slopes] = np.maximum(self.lower[self.slopes], 0)
        self.hessian, self.b = plain.gram + np.diag(fractions(self._spread(ridge, 0))), plain.b
        if tikhonov is not None:
            L = self._widened(tikhonov)
            self.hessian = self.hessian + L.T @ L
            self.b = self.b + L.T @ L @ fractions(self._spread(prior, 0))
        self.C, self.d = fractions(np.zeros((0, self.size))), fractions([])
        if equalities is not None:
            self.C, self.d = self._widened(equalities[0]), fractions(equalities[1])

    def _spread(self, values, at_intercept):
        spread = np.full(self.size, at_intercept, dtype=object)
        spread[self.slopes] = np.asarray(values, dtype=object)
        return spread

    def _widened(self, matrix):
        return fractions([self._spread(row, 0) for row in matrix])

    def value(self, coef):
        """The objective, less a constant."""
        return coef @ (self.hessian @ coef - 2 * self.b) + self.lasso @ abs(coef)

    def is_feasible(self, coef):
        inside = (self.lower <= coef).all() and (coef <= self.upper).all()
        return inside and (self.C @ coef == self.d).all()

    def _states(self, j):
        """A value at which to hold coefficient j, or None and the sign that it moves with."""
        ends = [exact(end) for end in (self.lower[j], self.upper[j]) if abs(end) != math.inf]
        held = {*ends, Fraction(0)} if self.lasso[j] else set(ends)
        signs = (1, -1) if self.lasso[j] else (0,)
        return [(value, 0) for value in held] + [(None, sign) for sign in signs]

    def nearest_minimiser(self, centre):
        """Try every face. The minimiser nearest the centre is the nearest stationary point of its
        own face. None if the constraints are infeasible."""
        found, count = [], len(self.C)
        for states in product(*map(self._states, range(self.size))):
            moving = np.array([value is None for value, _ in states])
            coef = fractions(
                [c if v is None else v for c, (v, _) in zip(centre, states, strict=True)]
            )
            slope = self.b - self.hessian @ coef - self.lasso * [sign for _, sign in states] / 2
            C, corner = self.C[:, moving], fractions(np.zeros((count, count)))
            system = np.block([[self.hessian[np.ix_(moving, moving)], C.T], [C, corner]])
            rhs = np.append(slope[moving], self.d - self.C @ coef)
            counted = np.append(self.slopes[moving], np.zeros(count, dtype=bool))
            step = least_norm(system, rhs[:, None], counted)
            if step is not None:
                coef[moving] += step[: moving.sum(), 0]
                if self.is_feasible(coef):
                    away = (coef - centre)[self.slopes]
                    found.append((self.value(coef), away @ away, tuple(coef)))
        return min(found)[2] if found else None

    def solve(self):
        """The minimiser of least norm and whether it is the only one, or None."""
        least = self.nearest_minimiser(fractions(np.zeros(self.size)))
        if least is None:
            return None
        # Any other minimiser is nearer to one of these, unless it lies at right angles to the push.
        push = fractions([Fraction(1009**j, 997**j) for j in range(self.size)])
        others = (self.nearest_minimiser(least + side) for side in (push, -push))
        return least, all(other == least for other in others)

    def is_optimal(self, coef):
        """The KKT conditions. The moving coefficients must settle the multipliers."""
        coef = fractions(coef)
        inside = (self.lower < coef) & (coef < self.upper) & ((coef != 0) | (self.lasso == 0))
        gradient, signs = 2 * (self.b - self.hessian @ coef), (coef > 0) * 1 - (coef < 0) * 1
        if len(self.C):
            C, rest = self.C[:, inside], (gradient - self.lasso * signs)[inside]
            gradient = gradient - self.C.T @ solutions(C @ C.T, (C @ rest)[:, None])[0][:, 0]
        up = np.where(coef >= 0, self.lasso, -self.lasso)
        down = np.where(coef > 0, self.lasso, -self.lasso)
        rises, falls = (
            (coef < self.upper) & (gradient > up),
            (coef > self.lower) & (gradient < down),
        )
        return self.is_feasible(coef) and not (rises | falls).any()


def complex_minimiser(X, y, weights=None, ridge=0, intercept=False, tikhonov=None, prior=0):
    """Pairs (Re, Im) of least norm, from the normal equations AᴴWAβ = AᴴWy."""
    X = np.asarray(X, complex)
    slopes = np.arange(X.shape[1] + intercept) >= intercept
    A = np.column_stack([np.ones(len(X))] * intercept + [X])
    w = fractions(np.ones(len(X)) if weights is None else weights)

    def parts(values):
        return fractions(np.real(values)), fractions(np.imag(values))

    def inner(left, right, weight):
        (a, b), (c, d) = parts(left), parts(right)
        a, b = a.T * weight, b.T * weight
        return np.array([a @ c + b @ d, a @ d - b @ c])

    H, b = inner(A, A, w), inner(A, y, w)
    H[0][slopes, slopes] += fractions(np.broadcast_to(np.asarray(ridge, object), X.shape[1]))
    if tikhonov is not None:
        (P, Q), (p, q) = inner(tikhonov, tikhonov, 1), parts(np.broadcast_to(prior, X.shape[1]))
        H[:, intercept:, intercept:] += np.array([P, Q])
        b[:, intercept:] += np.array([P @ p - Q @ q, P @ q + Q @ p])
    system = np.block([[H[0], -H[1]], [H[1], H[0]]])
    solution = least_norm(system, b.reshape(-1, 1), np.tile(slopes, 2))
    return tuple(zip(*solution.reshape(2, -1), strict=True))
