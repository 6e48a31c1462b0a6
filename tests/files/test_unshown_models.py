"""Sound fits whose printouts show only part of their models. R prints them."""

import shutil
import subprocess

import pytest
from files_support import checked, refusal

SCRIPT = """
set.seed(1)
d <- data.frame(x = round(rnorm(40), 3), gaps = c(NA, NA, 1:38), on = runif(40) > 0.5,
                size = sample(c("low", "mid", "high"), 40, TRUE), y = round(rnorm(40), 3))
write.csv(d, "all.csv", row.names = FALSE)
train <- 1:30
write.csv(d[train, ], "train.csv", row.names = FALSE)
keep <- function(name, value) capture.output(value, file = name)
keep("train", summary(lm(y ~ x, d[train, ])))
keep("complete", summary(lm(y ~ x, na.omit(d))))
keep("dot", summary(lm(y ~ . - gaps, d)))
keep("numeric", summary(lm(y ~ as.numeric(on):x + as.numeric(x), d)))
keep("helmert", summary(lm(y ~ x + size, d, contrasts = list(size = "contr.helmert"))))
keep("ridge", MASS::lm.ridge(y ~ x + on, d, lambda = 3))
keep("origin", c("(Intercept)" = 0, coef(lm(y ~ x - 1, d))))
writeLines(paste("##", capture.output(summary(lm(exp(y) ~ x, d)))), "knitted")
d$size <- ordered(d$size, c("low", "mid", "high"))
keep("ordered", summary(lm(y ~ x + size, d)))
"""


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    folder = tmp_path_factory.mktemp("unshown")
    subprocess.run(["Rscript", "-"], input=SCRIPT, text=True, cwd=folder, check=True)
    return folder


@pytest.mark.parametrize(
    ("data", "answer", "options"),
    [
        ("train.csv", "train", []),
        ("all.csv", "train", ["--rows", "2-31"]),
        ("all.csv", "dot", []),
        ("all.csv", "knitted", []),
        ("all.csv", "numeric", []),
        ("all.csv", "ordered", ["--formula", "y ~ x + ordered(size, c('low', 'mid', 'high'))"]),
        ("all.csv", "ridge", ["--formula", "y ~ x + on", "--lm-ridge", "3"]),
        ("all.csv", "origin", ["--features", "x", "--no-intercept"]),
    ],
)
def test_a_sound_fit_passes(printed, data, answer, options):
    body = checked(printed / data, "--coef", printed / answer, *options)
    assert body["passed"] and not body["weak"]


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [("train", "--rows"), ("complete", "--rows"), ("ordered", "levels"), ("helmert", "Helmert")],
)
def test_what_is_not_shown_is_asked_for(printed, answer, remedy):
    assert remedy in refusal("check", printed / "all.csv", "--coef", printed / answer)


def test_the_wrong_rows_fail_once_they_are_chosen(printed):
    options = ("--coef", printed / "train", "--rows", "2-36")
    assert not checked(printed / "all.csv", *options)["passed"]


def test_a_name_that_json_repeats_is_refused(printed):
    answer = '{"intercept": 0, "x": 5, "x": 1}'
    assert "'x' twice" in refusal("check", printed / "all.csv", "--coef", answer)


def test_a_display_that_was_cut_short_is_named(printed):
    answer = "intercept 0.5\nx 1.5\n   ...   \ngaps 2.5\n"
    assert "left values out" in refusal("check", printed / "all.csv", "--coef", answer)
