"""References in a fresh process: what it loads, forked children, and threads that outlive it."""

import os
import subprocess
import sys

import pytest


def output_of(script):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment)
    return done.stdout.strip(), done.stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
def test_a_child_forked_while_a_thread_is_inside_a_cached_property():
    script = """
import os, signal, threading, warnings
import lsqverify as lv
from lsqverify.kernel.spans import ColumnSpace

inside, original = threading.Event(), ColumnSpace.__init__

def stall(*arguments):
    inside.set()
    threading.Event().wait()

def solve():
    return lv.reference(lv.Problem([1, 2], [3, 6])).to_numpy()

ColumnSpace.__init__ = stall
threading.Thread(target=solve, daemon=True).start()
inside.wait()
ColumnSpace.__init__ = original
warnings.simplefilter("ignore")
if os.fork():
    os.wait()
else:
    signal.alarm(20)
    print(solve(), flush=True)
"""
    assert output_of(script) == ("[3.]", "")


def test_a_large_product_in_a_thread_that_outlives_the_main_one():
    script = """
import threading
import numpy as np
import lsqverify as lv

def solve():
    threading.main_thread().join()
    X = np.random.default_rng(0).normal(size=(100_000, 4))
    print(lv.reference(lv.Problem(X, 2 * X[:, 0])).to_numpy())

threading.Thread(target=solve).start()
"""
    assert output_of(script) == ("[2. 0. 0. 0.]", "")


def test_a_dense_check_loads_no_heavy_library():
    script = """
import sys
import lsqverify as lv

assert lv.check(lv.Problem([1, 2], [3, 6]), [3.0]).passed
print([name for name in ("scipy.sparse", "scipy.linalg", "pandas", "sympy") if name in sys.modules])
"""
    assert output_of(script) == ("[]", "")
