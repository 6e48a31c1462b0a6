import math
import random
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import pytest
from files_support import exact_fit, solved

from lsqverify import InputError, reference
from lsqverify.files.nist.sets import parse_nist, read_nist

SETS = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
SETS += [f"Wampler{k}" for k in range(1, 6)]

# Made up, in NIST's layout: y = 1 + 2x + 3x² exactly.
SAMPLE = """NIST/ITL StRD
Dataset Name:  Sample (Sample.dat)
Procedure:     Linear Least Squares Regression
Data:          1 Response Variable (y)
               4 Observations
Model:         Quadratic Class
               y = B0 + B1*x + B2*(x**2) + e
        B0        1.00000000000000     0.000000000000000
        B1        0.200000000000000E+01     0.000000000000000
        B2        3.00000000000000     0.000000000000000
     Standard Deviation   0.000000000000000
     R-Squared            1.00000000000000
Regression   2     168.5    84.25   Infinity
Data:    y       x
         1       0
         1.23    .1
         6       1
         17.     2
"""


def to_15_digits(ours, certified):
    """Within half a unit of the certified value's fifteenth digit."""
    if not certified:
        return Decimal(ours) == 0
    return abs(Decimal(ours) - certified) <= Decimal(5).scaleb(certified.adjusted() - 15)


def certified_by_position(path):
    """Read from the lines that the file's own header points to, without our parser."""
    rows = [line.split() for line in path.read_text().splitlines()[30:60] if line.strip()]
    last = {row[0]: row[-1] for row in rows}
    parameters = [row for row in rows if row[0][0] == "B"]
    statistics = {"residual_sd": "Standard", "r_squared": "R-Squared", "f_statistic": "Regression"}
    return (
        tuple(Decimal(row[1]) for row in parameters),
        tuple(Decimal(row[2]) for row in parameters),
        {key: Decimal(last[word]) for key, word in statistics.items()},
    )


@pytest.mark.parametrize("name", SETS)
def test_every_certified_value_to_15_digits(shared_data, name):
    path = shared_data / "nist" / f"{name}.dat"
    coefficients, errors, statistics = certified_by_position(path)
    result = solved(path)
    for ours, value, error in zip(result["coefficients"], coefficients, errors, strict=True):
        assert to_15_digits(ours["value"], value) and to_15_digits(ours["std_error"], error)
    for key, certified in statistics.items():
        if certified.is_infinite():
            assert result["statistics"][key] is None and "infinite" in result["undefined"][key]
        else:
            assert to_15_digits(result["statistics"][key], certified), key

    nist = read_nist(path)
    assert (nist.name, nist.coefficients, nist.std_errors) == (name, coefficients, errors)
    assert {key: getattr(nist, key) for key in statistics} == statistics
    assert list(reference(nist.problem()).decimals()) == [
        c["value"] for c in result["coefficients"]
    ]


def test_filip_in_float64_keeps_its_powers_exact(shared_data):
    path = shared_data / "nist" / "Filip.dat"
    y, x = zip(*(line.split() for line in path.read_text().splitlines()[60:142]), strict=True)
    typed, rounded = (
        exact_fit([[Fraction(read(v)) ** k for k in range(11)] for v in x], map(read, y))
        for read in (str, float)
    )
    worst = max(abs(b / a - 1) for a, b in zip(typed, rounded, strict=True))
    assert solved(path)["float64_digits"] == pytest.approx(-math.log10(worst), abs=0.06)


def test_the_model_comes_from_the_equation(tmp_path):
    assert list(reference(parse_nist(SAMPLE).problem()).exact()) == [1, 2, 3]
    (tmp_path / "renamed.txt").write_text(SAMPLE, newline="\r\n")
    assert solved(tmp_path / "renamed.txt")["columns"] == 3
    assert solved(tmp_path / "renamed.txt", "--degree", "1")["columns"] == 2


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("         17.     2\n", "", "states 4 observations and holds 3"),
        ("1.23 ", "1.2.3 ", "line 16"),
        ("Linear Least", "Nonlinear Least", "procedure"),
        ("B2*(x**2)", "B2*(x**3)", "model"),
        ("B1*x + ", "", "model"),
        ("B2*(x**2)", "exp(B2*x)", "model"),
        ("        B2   ", "        B3   ", "B0 to B2"),
    ],
)
def test_a_damaged_file_names_its_fault(old, new, cause):
    with pytest.raises(InputError, match=cause):
        parse_nist(SAMPLE.replace(old, new))


def test_fuzzed_files_are_read_whole_or_refused():
    generator, read, refused = random.Random(0), 0, 0
    pieces = [*"0123456789 .+-*()eEBxy=\n\0٣²", "...", "9" * 5000, "**999", "1e999", "Data: y x\n"]
    for _ in range(4000):
        text = SAMPLE
        for _ in range(generator.randint(1, 3)):
            at, other = generator.randrange(len(text)), generator.randrange(len(text))
            piece = generator.choice([generator.choice(pieces), "", text[other : other + 40]])
            text = text[:at] + piece + text[at + generator.choice([0, 1, 1, 30]) :]
        try:
            nist = parse_nist(text)
        except InputError:
            refused += 1
            continue
        problem = nist.problem()
        assert problem.columns == len(nist.coefficients) == len(nist.std_errors)
        last_row = text.split()[-len(nist.columns) :]
        assert problem.exact_rows()[1][-1] == Decimal(last_row[0])
        read += 1
    assert read > 400 and refused > 400


def test_the_reader_of_the_sets_loads_no_table_library():
    script = "import sys, lsqverify.files.nist.suite; sys.exit('pyarrow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
