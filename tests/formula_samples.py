"""Random formulas, the design matrices that R and statsmodels make of them, and spoilt formulas."""

import json
import subprocess
import warnings

import numpy as np
import pandas as pd
import patsy

import lsqverify as lv
from lsqverify.names import coefficient_order

ROWS = 90
R_ATOMS = [
    ["x", "log(x)", "I(x^2)", "poly(x, 3)", "poly(x, 2, raw = TRUE)", "I(1/x)", "log(x + 1, 2)"],
    ["z", "scale(z)", "I(z - mean(z))", "I(z > 0)", "exp(-z/2)", "poly(scale(z), 2)", "pmax(z, 0)"],
    ["a", 'relevel(factor(a), ref = "mid")', "C(factor(a), contr.sum)", "ordered(a)"],
    ["b", "as.factor(b)", 'factor(b, levels = c("v", "u"))', 'I(b == "u")'],
    ["factor(k)", "k", "C(factor(k), contr.poly)", "I(k %in% c(4, 10))", "factor(k %/% 5)"],
    ["ok", "I(w * x - 2 * z)", "sqrt(w)", "scale(w, scale = FALSE)", "ifelse(w > 2, w, 0)"],
]
PYTHON_ATOMS = [
    ["x", "np.log(x)", "I(x ** 2)", "np.power(x, 3)", "I(1 / x)", "Q('x')"],
    ["z", "scale(z)", "center(z)", "standardize(z, ddof=1)", "I(z > 0)", "np.exp(-z / 2)"],
    ["a", "C(a)", "C(a, Treatment('mid'))", "C(a, Sum)", "C(a, Poly)", "C(a, Sum(omit='high'))"],
    ["b", "C(b, Treatment(reference=1))", "C(b, levels=['v', 'u'])", "I(b == 'u')"],
    ["C(k)", "k", "C(k, Poly)", "C(k, Treatment(6))", "C(k, Sum)", "C(k, Treatment(-1))"],
    ["ok", "I(w * x - 2 * z)", "np.sqrt(w)", "np.where(w > 2, w, 0)"],
]
_R_MATRICES = """
d <- read.csv(commandArgs(TRUE)[1])
d$ok <- as.logical(d$ok)
for (text in readLines(commandArgs(TRUE)[2])) {
    frame <- model.frame(as.formula(text), d, drop.unused.levels = TRUE)
    X <- model.matrix(attr(frame, "terms"), frame)
    y <- model.response(frame) - if (is.null(model.offset(frame))) 0 else model.offset(frame)
    cat(colnames(X), sep = "\\t")
    cat("\\n[", paste(sprintf("%.17g", cbind(X, y)), collapse = ","), "]\\n")
}
"""


def sample_frame():
    rng = np.random.default_rng(3)
    numbers = {
        "x": rng.uniform(1, 9, ROWS),
        "z": rng.normal(size=ROWS),
        "w": rng.uniform(1, 3, ROWS),
    }
    return pd.DataFrame(
        {
            "y": rng.uniform(1, 50, ROWS).round(2),
            **{name: column.round(3) for name, column in numbers.items()},
            "a": rng.choice(["low", "mid", "high"], ROWS),
            "b": rng.choice(["u", "v"], ROWS),
            "k": rng.choice([4, 6, 8, 10, 12], ROWS),
            "ok": rng.random(ROWS) < 0.5,
        }
    )


def random_formula(generator, dialect):
    in_r = dialect == "r"
    atoms = [generator.choice(spellings) for spellings in (R_ATOMS if in_r else PYTHON_ATOMS)]
    atoms = generator.sample(atoms, generator.randint(2, 4))

    def product(depth):
        parts = [operand(depth) for _ in range(generator.choice([1, 1, 2, 2, 3]))]
        operators = [":", ":", "*", "*", "/", *([" %in% "] if in_r else [])]
        return parts[0] + "".join(generator.choice(operators) + part for part in parts[1:])

    def operand(depth):
        if depth or generator.random() < 0.8:
            return generator.choice(atoms)
        power = generator.choice(["", "", "^2", "^3"])
        inner = " + ".join(product(depth + 1) for _ in range(generator.randint(2, 3)))
        return f"({inner}){power if in_r else power.replace('^', '**')}"

    right = " + ".join(product(0) for _ in range(generator.randint(1, 3)))
    if generator.random() < 0.2:
        right += f" - {':'.join(generator.sample(atoms, 2))}"
    if in_r and generator.random() < 0.2:
        right += " + offset(log(w))"
    right = generator.choice(["{}", "{}", "{}", "{} - 1", "0 + {}", "-1 + {} + 1"]).format(right)
    return f"{generator.choice(['y', 'log(y)' if in_r else 'np.log(y)', 'I(y - x)'])} ~ {right}"


def in_r(formulas, data_file):
    """The names, and the matrix [X y], of each."""
    script, listed = data_file.with_name("matrices.R"), data_file.with_name("formulas.txt")
    script.write_text(_R_MATRICES)
    listed.write_text("\n".join(formulas) + "\n")
    command = ["Rscript", script, data_file, listed]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    for names, cells in zip(lines[::2], lines[1::2], strict=True):
        yield names.split("\t") if names else [], np.reshape(json.loads(cells), (-1, ROWS)).T


def in_statsmodels(formula, frame):
    y, X = patsy.dmatrices(formula, frame, eval_env=patsy.EvalEnvironment([{"np": np}]))
    return X.design_info.column_names, np.c_[X, y]


def assert_same(problem, names, matrix, formula):
    assert len(names) == problem.columns, (formula, names, problem.names)
    order = coefficient_order(names, problem.names)
    assert order == list(range(len(names))), (formula, names, problem.names)
    ours = np.c_[problem.design(), problem.y]
    assert np.allclose(ours, matrix, rtol=0, atol=1e-12 * abs(matrix).max(axis=0) + 1e-300), formula


_PIECES = [
    *"~+-*/:^|()[],.'\"`=<>!&%$\\{};@#\0é 0129",
    *["**", "%in%", "I(", "C(", "poly(", "factor(", "scale(", "offset(", "log(", "c(", "1e999999"],
    *["TRUE", "raw=", "levels=", "Sum", "a", "x", "y", "^8", "1:3", "2024-01-01", "not ", " in "],
    *["__import__('os')", "lambda", "((((((((((", "/0", "mean(", "is.na(", "relevel(", "'mid'"],
]


def spoilt(generator, text):
    for _ in range(generator.randint(1, 3)):
        start = generator.randrange(len(text) + 1)
        end = start + generator.choice([0, 0, 1, 1, 2, 8])
        text = text[:start] + generator.choice(["", *generator.sample(_PIECES, 3)]) + text[end:]
    return text


_CONDITIONS = ["x > 2 & a != 'low'", "k %in% c(4, 6) | !ok", "1 < w <= 2 or b == 'u'", "a=mid"]


def fuzz_once(generator, frame):
    """Whether a spoilt formula or condition was read. Anything but a refusal is raised."""
    formula, where = random_formula(generator, generator.choice(["r", "statsmodels"])), None
    if generator.random() < 0.25:
        where = spoilt(generator, generator.choice(_CONDITIONS))
    else:
        formula = spoilt(generator, formula)
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            problem = lv.Problem.from_formula(formula, frame, where=where)
    except lv.InputError:
        return False
    except Exception as error:
        error.add_note(f"formula={formula!r}, where={where!r}")
        raise
    assert np.isfinite(problem.design()).all() or "e999" in formula, formula
    return True
