"""Hypotheses that complex data were treated as real. They get the problem in its real form."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lsqverify.diagnosis.causes import mix_up
from lsqverify.diagnosis.failure import FailedAnswer, Guess
from lsqverify.diagnosis.linear_algebra import finite
from lsqverify.exact.numbers import Floats

CONJUGATE = mix_up(
    "conjugate-missing", "Conjugate wherever a matrix is transposed: A.conj().T in NumPy."
)
IMAGINARY = mix_up(
    "imaginary-dropped", "Keep the data, every intermediate array and the answer in a complex type."
)


def _complex(values: Floats) -> NDArray[Any]:
    """From real and imaginary parts that alternate down the rows."""
    return values[::2] + 1j * values[1::2]


def _real_form(values: NDArray[Any]) -> Floats:
    return np.column_stack([values.real, values.imag]).ravel()


def missing_conjugates(failure: FailedAnswer) -> Iterator[Guess]:
    if not failure.problem.schema.is_embedded:
        return
    found = CONJUGATE.saying("The answer is the conjugate of the right one.")
    yield Guess(found, _real_form(_complex(failure.exact).conj()))
    if (rows := failure.rows) is None or not (rows.smooth and failure.narrow):
        return
    stacked = rows.stacked()
    scales = stacked.scales[::2]
    A, b = finite(_complex(stacked.matrix[:, ::2]) / scales), finite(_complex(stacked.target))

    def guess(words: str, scaled: NDArray[Any]) -> Guess:
        return Guess(CONJUGATE.saying(f"The answer {words}."), _real_form(scaled / scales))

    yield guess("is the fit of y on the conjugate of X", np.linalg.lstsq(A.conj(), b)[0])
    yield guess("is the fit of the conjugate of y", np.linalg.lstsq(A, b.conj())[0])
    U, s, Vh = np.linalg.svd(finite(A * scales), full_matrices=False)
    for words, left, right in (
        ("U", U.T, Vh.conj().T),
        ("V", U.conj().T, Vh.T),
        ("U and V", U.T, Vh.T),
    ):
        yield guess(
            f"comes from an SVD that did not conjugate {words}", right @ (left @ b / s) * scales
        )
    if len(A) < len(scales):
        return
    Q, R = np.linalg.qr(A)
    yield guess("comes from a QR that did not conjugate Q", np.linalg.solve(R, Q.T @ b))
    for words, left, right in (
        ("XᵀXβ = Xᵀy, with no conjugate", A.T, A.T),
        ("the normal equations with no conjugate on the right", A.conj().T, A.T),
        ("the normal equations with no conjugate on the left", A.T, A.conj().T),
    ):
        yield guess(f"solves {words}", np.linalg.solve(left @ A, right @ b))


def dropped_parts(failure: FailedAnswer) -> Iterator[Guess]:
    if not failure.problem.schema.is_embedded:
        return
    is_real = np.arange(len(failure.answer)) % 2 == 0
    found = IMAGINARY.saying("The answer is the real part of the right one.")
    yield Guess(found, np.where(is_real, failure.exact, 0))
    if not failure.answer[~is_real].any():
        found = IMAGINARY.saying("The answer is the best fit with real coefficients.")
        yield from failure.on_support(found, is_real)
    if (rows := failure.rows) is None:
        return
    in_real_row = np.arange(len(rows.y)) % 2 == 0
    design = np.where(in_real_row[:, None] == is_real, rows.design, 0)
    y = np.where(in_real_row, rows.y, 0)
    for words, other in (
        ("X and y", replace(rows, design=design, y=y)),
        ("X", replace(rows, design=design)),
        ("y", replace(rows, y=y)),
    ):
        yield from failure.suppose(
            IMAGINARY.saying(f"The answer is the fit for the real part of {words}."), other
        )
