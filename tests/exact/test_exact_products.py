"""The BLAS kernel against sums of Fractions."""

import itertools
import multiprocessing
import signal
import sys
import threading
import time
from fractions import Fraction
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from hypothesis import given, settings
from hypothesis import strategies as st

import lsqverify as lv
from lsqverify.exact import blas, by_line, products
from lsqverify.exact.digits import join_places
from lsqverify.exact.matrix import PAIR, ExactMatrix
from lsqverify.exact.numbers import multiply
from lsqverify.exact.products import product


def spoilt(rng, values, entry):
    values[rng.integers(len(values)), rng.integers(values.shape[1])] = entry
    return values


def pairs(rng, shape):
    values = np.empty(shape, PAIR)
    values["high"] = np.rint(rng.normal(size=shape) * 2.0 ** rng.integers(0, 110))
    values["low"] = np.rint(rng.normal(size=shape) * 2.0**45)
    return values


KINDS = {
    "gaussian": lambda rng, shape: rng.normal(size=shape),
    "float32": lambda rng, shape: rng.normal(size=shape).astype(np.float32),
    "largest digits": lambda rng, shape: np.full(shape, np.nextafter(1, 0)),
    "ties": lambda rng, shape: rng.integers(-3, 4, shape) * 0.5,
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape) ** 3,
    "sparse": lambda rng, shape: rng.normal(size=shape) * (rng.random(shape) < 0.02),
    "subnormal": lambda rng, shape: rng.integers(-99, 99, shape) * 5e-324,
    "huge": lambda rng, shape: rng.uniform(-1, 1, shape) * 1.7e308,
    "any exponent": lambda rng, shape: (
        rng.normal(size=shape) * 10.0 ** rng.uniform(-320, 300, shape)
    ),
    "one tiny": lambda rng, shape: spoilt(rng, rng.normal(size=shape) * 1e200, 1e-300),
    "one huge": lambda rng, shape: spoilt(rng, rng.normal(size=shape) * 1e-200, -1e300),
    "long ints": lambda rng, shape: rng.integers(-(2**63), 2**63, shape).astype(object) * 2**46,
    "pairs": pairs,
}


def entry_of(value):
    if isinstance(value, np.void):
        return Fraction(value["high"]) + Fraction(value["low"])
    return Fraction(*value.as_integer_ratio())


def make(rng, kinds, rows, degree=1):
    """An ExactMatrix, and the same entries as Fractions."""
    parts, columns = [], []
    for kind in kinds:
        values = KINDS[kind](rng, (rows, int(rng.integers(1, 4))))
        units = [Fraction(1, 10) ** int(k) for k in rng.integers(0, 2, values.shape[1])]
        parts.append(ExactMatrix.scaled(values, units))
        for column, unit in zip(values.T, units, strict=True):
            plain = [entry_of(value) * unit for value in column]
            columns += [[value**k for value in plain] for k in range(1, degree + 1)]
    return ExactMatrix.hstack(parts).powers(degree), np.array(columns, dtype=object).T


def fractions_of(scaled):
    return [[Fraction(int(q.p), int(q.q)) for q in row] for row in scaled.rationals()]


@pytest.fixture
def always_blas(monkeypatch):
    """Small blocks and passes, so that a few rows take every route that millions do."""
    monkeypatch.setattr(products, "_INTEGER_WORK", 0)
    monkeypatch.setattr(by_line, "BLOCK_ROWS", 4)
    monkeypatch.setattr(by_line, "_CHUNK_DIGITS", 0)
    monkeypatch.setattr(by_line, "PASS_ROWS", 50)


@settings(max_examples=120)
@given(
    seed=st.integers(0, 2**32),
    kinds=st.lists(st.sampled_from(sorted(KINDS)), min_size=1, max_size=2),
    right_kind=st.none() | st.sampled_from(sorted(KINDS)),
    weight_kind=st.none() | st.sampled_from(sorted(KINDS)),
    rows=st.integers(8, 60),
    degree=st.sampled_from([1, 1, 2, 3]),
)
def test_product_is_exact(always_blas, seed, kinds, right_kind, weight_kind, rows, degree):
    rng = np.random.default_rng(seed)
    left, expected_left = make(rng, kinds, rows, degree)
    right, expected_right = make(rng, [right_kind], rows) if right_kind else (None, expected_left)
    weights = None
    if weight_kind:
        weights, expected_weights = make(rng, [weight_kind], rows)
        weights = weights.take_columns(np.array([0]))
        expected_right = expected_right * expected_weights[:, :1]
    assert (
        fractions_of(product(left, right, weights)) == (expected_left.T @ expected_right).tolist()
    )


@pytest.mark.parametrize("kind", ["gaussian", "heavy tails", "sparse", "one tiny", "one huge"])
def test_rows_outside_the_sample_are_not_lost(kind):
    values = KINDS[kind](np.random.default_rng(1), (9000, 2))
    exact = np.array([[Fraction(v) for v in row] for row in values.tolist()])
    assert fractions_of(product(ExactMatrix.scaled(values))) == (exact.T @ exact).tolist()


@pytest.mark.parametrize(
    ("rows", "columns", "kind", "weighted"),
    [
        (4477, 14, "gaussian", False),
        (4080, 34, "heavy tails", False),
        (4080, 17, "gaussian", True),
        (4100, 66, "gaussian", False),
        (2200, 58, "one tiny", False),
        (400, 100, "heavy tails", False),
        (400, 58, "gaussian", True),
        (400, 200, "gaussian", True),
    ],
)
def test_many_columns_multiply_exactly(rows, columns, kind, weighted, either_kernel):
    rng = np.random.default_rng(rows)
    values = KINDS[kind](rng, (rows, columns))
    weights = rng.integers(1, 2**30, (rows, 1)) if weighted else np.ones((rows, 1), dtype=int)
    given = ExactMatrix.scaled(weights.astype(float)) if weighted else None
    found = product(ExactMatrix.scaled(values), None, given).rationals()
    entries = [fmpq(*value.as_integer_ratio()) for value in values.flat]
    matrix, probe = fmpq_mat(rows, columns, entries), rng.integers(1, 2**62, (columns, 1)).tolist()
    mixed = zip((matrix * fmpq_mat(probe)).entries(), weights[:, 0].tolist(), strict=True)
    expected = matrix.transpose() * fmpq_mat([[value * weight] for value, weight in mixed])
    assert fmpq_mat(found.tolist()) * fmpq_mat(probe) == expected


def test_sums_by_place_do_not_overflow_a_pass(monkeypatch):
    monkeypatch.setattr(products, "_BY_PLACE_ORDER", 1)
    rows, value = 1_500_000, (2**21 - 1) * (2**22 + 1)  # two digits, both as large as digits get
    x = ExactMatrix.scaled(np.full((rows, 1), float(value)))
    assert fractions_of(product(x)) == [[rows * value**2]]


@pytest.mark.parametrize("degree", [1, 3])
def test_the_largest_digits_do_not_overflow_a_block_or_a_pass(degree):
    rows = 2_100_000
    value = (2**20 - 1) * 2**22 + 2**21 - 1  # its low digit is as large as a digit gets
    x = ExactMatrix.scaled(np.full((rows, 1), float(value))).powers(degree)
    powers = range(1, degree + 1)
    assert fractions_of(product(x)) == [[rows * value ** (i + j) for j in powers] for i in powers]


@pytest.mark.parametrize("bits", [0, 1, 21, 22, 43, 65, 66, 300, 1000])
def test_integer_matrices_multiply_exactly(bits):
    rng = np.random.default_rng(bits)
    extremes = np.array([2**bits - 1, 1 - 2**bits, 2**bits // 3, -1, 0], dtype=object)
    left, right = rng.choice(extremes, (20, 17)), rng.choice(extremes, (17, 30))
    assert products.matmul(left, right).tolist() == (left @ right).tolist()


def test_a_blas_that_rounds_is_refused(monkeypatch):
    # Blocks this long pass 2^53, which is how a BLAS in lower precision would look.
    monkeypatch.setattr(blas, "BLOCK_ROWS", 8 * blas.BLOCK_ROWS)
    with pytest.raises(lv.LsqverifyError, match="BLAS rounded"):
        blas.require_classical_products.__wrapped__()


@pytest.mark.parametrize("interrupted_call", range(1, 5))
def test_an_interrupt_leaves_the_blas_threads_as_they_were(monkeypatch, interrupted_call):
    counts, calls = [4, 4], itertools.count(1)

    def set_threads(index, count):
        counts[index] = count
        if next(calls) == interrupted_call:
            raise KeyboardInterrupt

    libraries = [
        SimpleNamespace(num_threads=4, set_num_threads=partial(set_threads, i)) for i in (0, 1)
    ]
    monkeypatch.setattr(blas, "_controller", lambda: SimpleNamespace(lib_controllers=libraries))
    with pytest.raises(KeyboardInterrupt), blas.held_to_one_thread():
        assert counts == [1, 1]
    assert counts == [4, 4] and not blas._thread_counts


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_while_another_thread_holds_blas_can_hold_it_too():
    held = threading.Event()

    def hold():
        with blas.held_to_one_thread():
            held.set()
            time.sleep(0.2)

    threading.Thread(target=hold).start()
    held.wait()
    child = multiprocessing.get_context("fork").Process(target=hold, daemon=True)
    child.start()
    child.join(20)
    assert child.exitcode == 0


def test_no_threads_are_added_to_a_blas_that_ignores_the_hold(monkeypatch):
    libraries = [SimpleNamespace(num_threads=4, set_num_threads=lambda count: None)]
    monkeypatch.setattr(blas, "_controller", lambda: SimpleNamespace(lib_controllers=libraries))
    assert blas.on_every_core(list, range(4)) == [[0, 1, 2, 3]]


def test_an_inner_hold_that_an_interrupt_abandoned_restores_nothing(monkeypatch):
    library = SimpleNamespace(num_threads=4)
    library.set_num_threads = partial(setattr, library, "num_threads")
    monkeypatch.setattr(blas, "_controller", lambda: SimpleNamespace(lib_controllers=[library]))
    with blas.held_to_one_thread():
        inner = blas.held_to_one_thread()
        inner.__enter__()
    inner.__exit__(None, None, None)
    assert library.num_threads == 4


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_an_interrupted_product_of_integers_does_not_crash():
    def interrupt(*_):
        raise KeyboardInterrupt

    def run():
        matrix = np.full((7, 7), 2**70, dtype=object)
        signal.signal(signal.SIGALRM, interrupt)
        for operation in (lambda: multiply(matrix, matrix), lambda: join_places(matrix)) * 1000:
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-4)
                for _ in range(1000):
                    operation()
                signal.setitimer(signal.ITIMER_REAL, 0)
            except KeyboardInterrupt:
                pass

    child = multiprocessing.get_context("fork").Process(target=run, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
