"""Standard errors, tests and the analysis of variance, certified."""
