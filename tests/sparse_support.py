"""Small sparse problems, and ways to send them down the route of large ones."""

import numpy as np
import pytest
from scipy import sparse

from lsqverify import limits
from lsqverify.kernel.sparse import exact_values
from lsqverify.problem import sparse as sparse_rows


@pytest.fixture
def as_if_large(monkeypatch):
    """Nothing dense is allowed, however small."""
    monkeypatch.setattr(sparse_rows, "FEW_COLUMNS", 0)
    monkeypatch.setattr(limits, "SYSTEM_SIZE", 1)
    monkeypatch.setattr(limits, "DENSE_ENTRIES", 0)
    monkeypatch.setattr(exact_values, "SMALL_PART", 0)


@pytest.fixture
def sparse_first(monkeypatch):
    """As with 1,000 to 5,000 columns, where the dense kernel takes over if it must."""
    monkeypatch.setattr(sparse_rows, "FEW_COLUMNS", 0)
    monkeypatch.setattr(limits, "DENSE_ENTRIES", 0)


def differences(side):
    """Between the neighbours of a square grid."""
    step = sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(side - 1, side))
    same = sparse.eye_array(side)
    return sparse.vstack([sparse.kron(step, same, "csr"), sparse.kron(same, step, "csr")], "csr")


def anchored(side, points=(0,)):
    readings = sparse.eye_array(side * side, format="csr")[list(points)]
    return sparse.vstack([differences(side), readings], "csr")


def indicators(levels):
    return sparse.csr_array((np.ones(len(levels)), (np.arange(len(levels)), levels)))


def panel(rng, rows, firms, years, slopes=2):
    factors = rng.permutation(rows) % firms, rng.permutation(rows) % years
    x = sparse.csr_array(rng.normal(size=(rows, slopes)))
    return sparse.hstack([x, *map(indicators, factors)], "csr")
