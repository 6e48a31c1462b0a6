"""The named results, in reading order. Each is proved afresh in the process that asks for it."""

from collections.abc import Callable
from typing import NamedTuple

from lsqverify.symbolic.derivation import Derivation
from lsqverify.symbolic.library import (
    geometry,
    inferences,
    minimisers,
    models,
    power_sums,
    shrinkage,
    sparsity,
    statistics,
    textbook,
)


class Result(NamedTuple):
    about: str
    build: Callable[[], Derivation]


LIBRARY = {
    "rss": Result("The sum and matrix forms agree, and 1/n only rescales λ", power_sums.rss),
    "ols": Result("The normal equations and the closed form, by calculus", minimisers.ols),
    "orthogonality": Result("The normal equations, by Pythagoras", geometry.orthogonality),
    "pseudoinverse": Result("X⁺ = (XᵀX)⁻¹Xᵀ and X⁺X = I", geometry.pseudoinverse),
    "hat-matrix": Result("A symmetric projector of trace p", geometry.hat_matrix),
    "intercept": Result("Fitting the intercept by centring", geometry.intercept),
    "simple-regression": Result("The slope and intercept of a line", power_sums.simple_regression),
    "polynomial": Result("The normal equations in power sums", power_sums.polynomial),
    "wls": Result("Weighted least squares", minimisers.wls),
    "wls-scaling": Result("WLS is OLS on rows scaled by √w", geometry.wls_scaling),
    "gls": Result("Generalised least squares", minimisers.gls),
    "ridge": Result("Ridge regression", minimisers.ridge),
    "ridge-augmented": Result("Ridge is OLS with added rows", shrinkage.augmented),
    "ridge-dual": Result("Ridge from an n × n system", shrinkage.dual),
    "ridge-shrinkage": Result("The shrinkage factors d²/(d² + λ)", shrinkage.factors),
    "tikhonov": Result("Ridge with a penalty matrix", minimisers.tikhonov),
    "lasso": Result(
        "The KKT conditions suffice; the form on a signed support",
        models.lasso,
    ),
    "soft-thresholding": Result("The lasso in one variable", sparsity.soft_thresholding),
    "lambda-max": Result("The least λ at which the lasso gives zero", sparsity.lambda_max),
    "elastic-net": Result("Both penalties together", models.elastic_net),
    "nnls": Result("Non-negative least squares", models.nnls),
    "bounded": Result("Bounds on the coefficients", minimisers.bounded),
    "equality-constrained": Result("Lagrange multipliers", minimisers.equality_constrained),
    "least-norm": Result("The shortest exact fit", minimisers.least_norm),
    "several-outputs": Result("A matrix of coefficients", minimisers.several_outputs),
    "gauss-markov": Result("OLS is the best linear unbiased estimator", statistics.gauss_markov),
    "unbiased-variance": Result(
        "RSS/(n − p) estimates σ² without bias", inferences.unbiased_variance
    ),
    "sandwich": Result("The covariance of OLS for any errors", inferences.sandwich),
    "gls-efficiency": Result("GLS varies no more than OLS", inferences.gls_efficiency),
    "ridge-variance": Result("Ridge varies less than OLS", inferences.ridge_variance),
    "leverage": Result("Each leverage lies between 0 and 1", inferences.leverage),
    "added-column": Result("A new column never raises the RSS", inferences.added_column),
    "woodbury": Result("The inverse after a change of low rank", inferences.woodbury),
    "frisch-waugh-lovell": Result("Partialling out other columns", statistics.frisch_waugh_lovell),
    "leave-one-out": Result("Leave-one-out residuals from one fit", statistics.leave_one_out),
    "false-claims": Result("Textbook claims that are false", textbook.false_claims),
    "needed-hypotheses": Result("Why the hypotheses are needed", textbook.needed_hypotheses),
}
