"""Random regressions, fitted and printed by R and by statsmodels. Nothing here uses lsqverify."""

import random
import re
import subprocess
import warnings
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd

# Each term in R's spelling and in that of statsmodels.
TERMS = [
    ("dose", "dose"),
    ("income", "income"),
    ("ratio", "ratio"),
    ("site", "site"),
    ("smoker", "smoker"),
    ("factor(grade)", "C(grade)"),
    ("log(income)", "np.log(income)"),
    ("sqrt(dose)", "np.sqrt(dose)"),
    ("dose + I(dose^2)", "dose + I(dose ** 2)"),
    ("dose * ratio", "dose * ratio"),
    ("ratio * site", "ratio * site"),
    ("dose:smoker", "dose:C(smoker)"),
    ("poly(age, 2)", "standardize(age)"),
    ("poly(age, 3, raw = TRUE)", "age + I(age ** 2)"),
    ("scale(income)", "center(income)"),
    ("I(age > 45)", "I(age > 45)"),
    ("year", "year"),
    ("year + I(year^2)", "C(site, Sum)"),
    ("`body weight`", "Q('body weight')"),
    ("ordered(grade)", "C(site, Treatment('Oslo'))"),
]
COVARIANCES = [
    *(f'vcovHC(m, type = "HC{k}")' for k in range(4)),
    "vcov(m)",
    "vcovCL(m, cluster = ~firm)",
    'vcovCL(m, cluster = ~firm, type = "HC0")',
    "vcovCL(m, cluster = ~firm + period)",
    "NeweyWest(m, lag = 3, prewhite = FALSE)",
    "NeweyWest(m, lag = 1, prewhite = FALSE, adjust = TRUE)",
]


@dataclass
class Printed:
    data: Path
    answer: Path
    clusters: tuple[str, ...] = ()
    program: str = "R"


def draw_frame(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([36, 48, 60, 120, 400]))

    def levels(values):
        return rng.permutation(np.resize(values, n))

    frame = pd.DataFrame(
        {
            "dose": rng.uniform(0.1, 9, n).round(2),
            "income": rng.lognormal(10, 0.5, n).round(),
            "ratio": rng.normal(0, 10.0 ** rng.integers(-3, 1), n).round(6),
            "age": rng.integers(18, 80, n),
            "year": rng.integers(1990, 2024, n),
            "body weight": rng.normal(70, 9, n).round(1),
            "site": levels(["Lima", "Oslo", "Rome"]),
            "smoker": levels([True, False]),
            "grade": levels([4, 6, 8]),
            "firm": levels(np.arange(18)),
            "period": levels(np.arange(17)),
            "w": rng.uniform(0.2, 5, n).round(2),
        }
    )
    signal = 3 + 0.7 * frame.dose + 0.02 * frame.age + (frame.site == "Oslo")
    noise = rng.normal(size=n) * (1 + frame.dose / 5) * 10.0 ** rng.integers(-3, 1)
    scale = 10.0 ** rng.choice([0, 0, 0, -4, 3, 6])
    frame.insert(3, "cost", [float(f"{v:.7g}") for v in (abs(signal + noise) + 0.1) * scale])
    frame["score"] = (signal + rng.normal(size=n)).round(3)
    frame["twice"] = 2 * frame.dose
    return frame


def _terms(pick, spelling):
    chosen = [pair[spelling] for pair in pick.sample(TERMS, pick.randint(1, 3))]
    return " + ".join(chosen) + (" - 1" if pick.random() < 0.12 else "")


def r_lines(seed, printed, frame):
    """Save the data, and return the R code that writes this fit's printout."""
    pick = random.Random(seed)
    layout = pick.choice(["summary"] * 5 + ["coeftest"] * 3 + ["both", "responses"])
    terms, options, before = _terms(pick, 0), "", ""
    target = pick.choice(["cost", "cost", "score", "log(cost)"])
    covariance = pick.choice(COVARIANCES)
    if layout == "responses":
        target = "cbind(cost, score)"
    if pick.random() < 0.2:
        options += f", weights = {pick.choice(['w', '1/w', '1/dose^2'])}"
    if layout != "coeftest" and pick.random() < 0.2:  # coeftest prints no Call
        options += ", subset = " + pick.choice(["age > 25", 'firm != 3 & site != "Nice"'])
    if layout == "summary":
        extra = pick.random()
        options += ", offset = ratio" if extra < 0.06 else ""
        terms += " + offset(dose/2)" if 0.06 <= extra < 0.12 else ""
        terms += " + dose + twice" if 0.12 <= extra < 0.22 else ""
        frame = frame[:12].copy() if 0.22 <= extra < 0.3 else frame
    if pick.random() < 0.25:
        before += 'd$site <- relevel(factor(d$site), "Rome"); '
    elif pick.random() < 0.15 and "site" in terms:
        options += ', contrasts = list(site = "contr.sum")'
    if pick.random() < 0.15 and "grade" not in terms:
        before, terms = before + "d$grade <- factor(d$grade); ", f"grade + {terms}"
    if pick.random() < 0.15 and "vcovCL" not in covariance:
        frame.loc[frame.index[:2], ["cost", "score"]] = np.nan
    frame.to_csv(printed.data, index=False)
    test = f"print(coeftest(m, vcov = {covariance}{pick.choice(['', '', ', df = Inf'])}))"
    shown = {"coeftest": test, "both": f"print(summary(m)); {test}"}.get(
        layout, "print(summary(m))"
    )
    if test in shown:
        printed.clusters = tuple(re.findall("firm|period", covariance))
    return (
        f'd <- read.csv("{printed.data}", check.names = FALSE); {before}'
        f"options(width = {pick.choice([80, 80, 80, 55, 200])}); "
        f"m <- lm({target} ~ {terms}, data = d{options}); "
        f'sink("{printed.answer}"); {shown}; sink()'
    )


def statsmodels_text(seed, printed, frame):
    import statsmodels.api as sm
    import statsmodels.formula.api as smf

    pick = random.Random(seed)
    formula = f"{pick.choice(['cost', 'cost', 'score', 'np.log(cost)'])} ~ {_terms(pick, 1)}"
    kind = pick.choice(
        ["nonrobust"] * 4 + ["HC0", "HC1", "HC2", "HC3", "HAC", "cluster", "cluster"]
    )
    options = {}
    if kind == "HAC":
        options = {"maxlags": pick.randint(1, 6), "use_correction": pick.random() < 0.5}
    if kind == "cluster":
        printed.clusters = pick.choice([("firm",), ("firm",), ("firm", "period")])
        options = {"groups": frame[list(printed.clusters)].to_numpy().squeeze()}
    elif pick.random() < 0.15:
        frame.loc[frame.index[:2], ["cost", "score"]] = np.nan
    if pick.random() < 0.1:
        design = sm.add_constant(frame[["dose", "income", "year"]], prepend=pick.random() < 0.5)
        model = sm.OLS(frame.cost, design, missing="drop")
    elif pick.random() < 0.2:
        model = smf.wls(formula, frame, weights=pick.choice([frame.w, 1 / frame.w**2]))
    else:
        model = smf.ols(formula, frame)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = model.fit(cov_type=kind, cov_kwds=options, use_t=pick.choice([None, None, True]))
        summary = pick.choice([result.summary, result.summary, result.summary2])
        return str(summary(alpha=pick.choice([0.05, 0.05, 0.1, 0.01])))


def print_fits(folder, seeds):
    """Even seeds are R's, which one process fits."""
    fits, script = {}, ["suppressMessages({library(lmtest); library(sandwich)})"]
    for seed in seeds:
        frame = draw_frame(seed)
        fits[seed] = printed = Printed(folder / f"{seed}.csv", folder / f"{seed}.txt")
        if seed % 2:
            printed.program = "statsmodels"
            printed.answer.write_text(statsmodels_text(seed, printed, frame), encoding="utf-8")
            frame.to_csv(printed.data, index=False)
        else:
            script.append(r_lines(seed, printed, frame))
    if len(script) > 1:
        (folder / "fits.R").write_text("\n".join(script))
        subprocess.run(["Rscript", folder / "fits.R"], check=True, capture_output=True)
    return fits


def changed(text, line, column, typed, sign):
    """The text with one number moved by three units in its last place, and that number."""
    lines = text.split("\n")
    assert lines[line - 1][column - 1 :].startswith(typed)
    mantissa, e, exponent = typed.partition("e")
    value = Decimal(mantissa)
    moved = value + sign * Decimal(3).scaleb(value.as_tuple().exponent)
    new = f"{moved:f}{e}{exponent}"
    start = column - 1
    lines[line - 1] = lines[line - 1][:start] + new + lines[line - 1][start + len(typed) :]
    return "\n".join(lines), new
