"""The sparse problems that the benchmark times."""

import numpy as np
from scipy import sparse


def grid(side, seed=0):
    """Weighted differences between neighbours, and a direct reading of every 97th point."""
    rng = np.random.default_rng(seed)
    step, same = (
        sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(side - 1, side)),
        sparse.eye_array(side),
    )
    readings = sparse.eye_array(side * side, format="csr")[::97]
    X = sparse.vstack([sparse.kron(step, same, "csr"), sparse.kron(same, step, "csr"), readings])
    X = sparse.csr_array(sparse.diags_array(rng.uniform(0.5, 1.5, X.shape[0])) @ X)
    return X, rng.standard_normal(X.shape[0])


def panel(rows, firms, years, slopes=5, seed=0):
    """The slopes' columns, y, and each row's firm and year."""
    rng = np.random.default_rng(seed)
    firm, year = rng.permutation(rows) % firms, rng.integers(years, size=rows)
    x = rng.standard_normal((rows, slopes))
    y = x @ np.arange(1, slopes + 1) + rng.standard_normal(firms)[firm]
    return x, y + rng.standard_normal(years)[year] + rng.standard_normal(rows), firm, year


def fixed_effects(rows, firms, years):
    """Both sets of indicators are whole, so the columns depend on each other."""
    x, y, *factors = panel(rows, firms, years)
    indicators = [sparse.csr_array((np.ones(rows), (np.arange(rows), f))) for f in factors]
    return sparse.hstack([sparse.csr_array(x), *indicators], format="csr"), y
