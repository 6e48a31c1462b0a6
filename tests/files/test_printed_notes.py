"""Numbers below a printout's notes are not passed over."""

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from files_support import run


def test_a_row_straight_under_the_notes_makes_the_pass_weak(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["x", "y"])
    data, answer = tmp_path / "data.csv", tmp_path / "summary.txt"
    frame.to_csv(data, index=False)
    summary = str(smf.ols("y ~ x", frame).fit().summary())
    for text, status in ((summary, 0), (f"{summary}\nx   0.5120   0.100   5.181   0.244", 3)):
        answer.write_text(text, "utf-8")
        assert run("check", data, "--coef", answer)[0] == status
